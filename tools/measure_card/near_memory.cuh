// The memories inside an SM: shared memory, L1, and the constant cache.
#pragma once

#include "harness.cuh"

constexpr int ACCESSES = 2048, BURST = 16;

enum SharedUse { SHARED_CHASE, SHARED_STORE, SHARED_FLOAT_ATOMIC };

// Lanes lie `stride` words apart. `zero` keeps the compiler from knowing the addresses.
template <SharedUse USE>
__global__ void use_shared(unsigned long long *cycles, unsigned *out, int stride, int zero) {
    __shared__ unsigned words[2048];
    unsigned *own = words + threadIdx.x % WARP * stride;
    unsigned at = *own = __cvta_generic_to_shared(own);
    Stopwatch watch(cycles);
    for (int i = 0; i < ACCESSES / BURST; i++, own += zero)
#pragma unroll
        for (int k = 0; k < BURST; k++) {
            if (USE == SHARED_CHASE) asm volatile("ld.shared.u32 %0, [%0];" : "+r"(at));
            if (USE == SHARED_STORE) ((volatile unsigned *)own)[k * WARP] = i;
            if (USE == SHARED_FLOAT_ATOMIC) atomicAdd((float *)own, 1.0f);
        }
    out[threadIdx.x] = at + words[zero];
}

template <SharedUse USE> double shared_cycles(int threads, int stride) {
    auto work = [&] {
        use_shared<USE><<<1, threads>>>(bench.cycles, (unsigned *)bench.to, stride, 0);
    };
    return cycles_counted(work) / ACCESSES / (threads / WARP);
}

template <bool STORES>
__global__ void use_l1(unsigned long long *cycles, float *words, int stride, int zero) {
    float *own = words + threadIdx.x % WARP * stride, sum = 0;
    Stopwatch watch(cycles);
    for (int i = 0; i < ACCESSES / BURST; i++, own += zero)
#pragma unroll
        for (int k = 0; k < BURST; k++) {
            if (STORES)
                own[k * WARP] = 0;
            else
                sum += own[k * WARP];
        }
    if (sum != 0) *words = sum;
}

template <bool STORES> double l1_cycles(int stride) {
    auto work = [&] {
        use_l1<STORES><<<1, FULL_BLOCK>>>(bench.cycles, (float *)bench.from, stride, 0);
    };
    return cycles_counted(work) / ACCESSES / (FULL_BLOCK / WARP);
}

__constant__ unsigned constants[WARP];

__global__ void use_constant(unsigned long long *cycles, unsigned *out, int addresses) {
    unsigned own = threadIdx.x % addresses, zero = 0;
    Stopwatch watch(cycles);
#pragma unroll BURST
    for (int i = 0; i < ACCESSES; i++) zero = constants[own + zero];
    out[threadIdx.x] = zero;
}

inline double constant_cycles(int threads, int addresses) {
    auto work = [&] {
        use_constant<<<1, threads>>>(bench.cycles, (unsigned *)bench.to, addresses);
    };
    return cycles_counted(work) / ACCESSES / (threads / WARP);
}

inline void measure_near_memory() {
    print("shared_latency", shared_cycles<SHARED_CHASE>(WARP, 1));
    print("access_interval", shared_cycles<SHARED_STORE>(WARP, 1));
    print("wavefront_interval", shared_cycles<SHARED_STORE>(WARP, WARP) / WARP);
    print("swap_latency", shared_cycles<SHARED_FLOAT_ATOMIC>(WARP, 0) / WARP);
    print("swap_interval", shared_cycles<SHARED_FLOAT_ATOMIC>(FULL_BLOCK, 0) / WARP);

    // Each lane has a line and a bank of its own.
    print("l1_load_interval", l1_cycles<false>(1));
    print("l1_line_interval", l1_cycles<false>(WARP + 1) / WARP);
    print("l1_store_interval", l1_cycles<true>(WARP + 1) / WARP);

    double each = (constant_cycles(WARP, WARP) - constant_cycles(WARP, 1)) / (WARP - 1);
    print("constant_latency", constant_cycles(WARP, 1) - each, each);
    print("constant_interval", constant_cycles(FULL_BLOCK, WARP) / WARP);
}
