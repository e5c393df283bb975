// The latency of each kind of instruction, from one warp's dependent chain, and its interval, from
// 32 warps with four chains each.
#pragma once

#include <mma.h>

#include "harness.cuh"

constexpr int STEPS = 2048, UNROLLED = 64;

template <int CHAINS, class T, class Step>
__global__ void chain(unsigned long long *cycles, T *out, T a, T b, Step step) {
    T x[CHAINS];
    for (int k = 0; k < CHAINS; k++) x[k] = a + T(threadIdx.x + k);
    b += T(threadIdx.x / FULL_BLOCK); // so that the compiler keeps it in each lane
    Stopwatch watch(cycles);
#pragma unroll 1
    for (int i = 0; i < STEPS / UNROLLED; i++)
#pragma unroll
        for (int j = 0; j < UNROLLED; j++) x[j % CHAINS] = step(x[j % CHAINS], a, b);
    for (int k = 1; k < CHAINS; k++) x[0] += x[k];
    out[threadIdx.x] = x[0];
}

struct OperationCycles {
    double latency, interval;
};

// `step` has `count` of the operation.
template <class T, class Step> OperationCycles time_chain(T a, T b, int count, Step step) {
    T *out = (T *)bench.to;
    double alone = cycles_counted([&] { chain<1><<<1, WARP>>>(bench.cycles, out, a, b, step); });
    double full =
        cycles_counted([&] { chain<4><<<1, FULL_BLOCK>>>(bench.cycles, out, a, b, step); });
    return {alone / STEPS / count, full / STEPS / count / (FULL_BLOCK / WARP)};
}

inline void print_operation(const char *name, OperationCycles cycles) {
    printf(".operations[OPERATION_%s] = {%.4g, %.4g},\n", name, cycles.latency, cycles.interval);
}

#define CHAIN(T, first, second, count, ...)                                                        \
    time_chain<T>(first, second, count, [=] __device__(T x, T a, T b) -> T {                       \
        __VA_ARGS__;                                                                               \
        return x;                                                                                  \
    })
#define PTX(constraint, text) asm volatile(text : "+" constraint(x) : constraint(a), constraint(b))

__device__ __noinline__ unsigned called(unsigned x) {
    return x * x;
}

__global__ void multiply_tiles(unsigned long long *cycles, float *out) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> sum;
    load_matrix_sync(a, (half *)out, 16);
    load_matrix_sync(b, (half *)out, 16);
    fill_fragment(sum, 0);
    Stopwatch watch(cycles);
    for (int i = 0; i < STEPS; i++) mma_sync(sum, a, b, sum);
    store_matrix_sync(out + 1024, sum, 16, mem_row_major);
}

// That tile is two of the model's products, side by side.
inline OperationCycles time_tensor() {
    auto run = [](int threads) {
        return cycles_counted(
                   [&] { multiply_tiles<<<1, threads>>>(bench.cycles, (float *)bench.to); }) /
               STEPS;
    };
    double interval = run(FULL_BLOCK) / (FULL_BLOCK / WARP) / 2;
    return {run(WARP) - 4 * interval, interval};
}

inline OperationCycles time_texture() {
    cudaResourceDesc resource = {cudaResourceTypePitch2D};
    resource.res.pitch2D = {bench.from, cudaCreateChannelDesc<float>(), 1024, 16, 4096};
    cudaTextureDesc sampling = {};
    sampling.filterMode = cudaFilterModeLinear;
    cudaTextureObject_t texture;
    require(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    return CHAIN(float, 1, 1, 1, x = tex2D<float>(texture, x, b));
}

inline void measure_operations() {
    using Long = unsigned long long;
    print_operation("ADD",
                    CHAIN(unsigned, 1, 3, 2, PTX("r", "add.u32 %0, %0, %2; xor.b32 %0, %0, %1;")));
    print_operation("FLOAT", CHAIN(float, 1, 0.5f, 1, x = fmaf(x, b, a)));
    print_operation("HALF", CHAIN(unsigned, 1, 3, 1, PTX("r", "fma.rn.f16x2 %0, %0, %2, %1;")));
    print_operation("MULTIPLY", CHAIN(unsigned, 1, 3, 1, x = x * x + a));
    print_operation("MULTIPLY_HIGH", CHAIN(unsigned, 1, 3, 1, x = __umulhi(x, b)));
    print_operation("LOGIC", CHAIN(unsigned, 1, 3, 2, x ^= x << b));
    print_operation("DOUBLE", CHAIN(double, 1, 0.5, 1, x = fma(x, b, a)));
    print_operation("SPECIAL", CHAIN(float, 1, 1, 1, PTX("f", "ex2.approx.ftz.f32 %0, %0;")));
    print_operation("CONVERT", CHAIN(int, 1, 3, 1, x = __float2int_rz(__int_as_float(x))));
    print_operation("TENSOR", time_tensor());
    OperationCycles shuffle = CHAIN(unsigned, 1, 3, 1, x = __shfl_xor_sync(~0u, x, b));
    print_operation("SHUFFLE", shuffle);
    print_operation("INDEX", shuffle); // no chain can be made of it; it goes the same way
    print_operation("VOTE", CHAIN(unsigned, 1, 3, 1, x = __ballot_sync(~0u, x > a)));
    print_operation("REDUCE", CHAIN(unsigned, 1, 3, 1, x = __reduce_add_sync(~0u, x) + b));
    print_operation("MATCH", CHAIN(unsigned, 1, 3, 1, x = __match_any_sync(~0u, x)));
    print_operation("DIVIDE", CHAIN(unsigned, 1000000, 3, 1, x = a / x + b));
    print_operation("DIVIDE_AGAIN", CHAIN(int, 1000000, 77, 1, x = x % b + a));
    print_operation("DIVIDE_LONG", CHAIN(Long, 1ull << 47, 3, 1, x = a / x + b));
    print_operation("DIVIDE_FLOAT", CHAIN(float, 3, 1, 1, x = a / x));
    print_operation("ROOT_FLOAT", CHAIN(float, 3, 1, 1, x = sqrtf(x)));
    print_operation("DIVIDE_DOUBLE", CHAIN(double, 3, 1, 1, x = a / x));
    print_operation("ROOT_DOUBLE", CHAIN(double, 3, 1, 1, x = sqrt(x)));
    print_operation("CALL", CHAIN(unsigned, 1, 3, 2, x = called(x))); // and the return
    print_operation("FENCE", CHAIN(unsigned, 1, 3, 1, __threadfence()));
    print_operation("BARRIER", CHAIN(unsigned, 1, 3, 1, __syncthreads()));
    print_operation("TEXTURE", time_texture());
}

// A loop whose test waits for an addition, unless a chain of `BESIDE` others hides that.
template <int BESIDE> __global__ void loop(unsigned long long *cycles, float *out, float one) {
    float x = 0, y = 0;
    Stopwatch watch(cycles);
#pragma unroll 1
    while (x < STEPS) {
        x += one;
        for (int i = 0; i < BESIDE; i++) y += one;
    }
    *out = x + y;
}

// The same chain, with branches that are never taken. Each addition is done during one.
__global__ void fall_through(unsigned long long *cycles, float *out, float one) {
    float x = 0;
    Stopwatch watch(cycles);
#pragma unroll 1
    for (int i = 0; i < STEPS / UNROLLED; i++)
#pragma unroll
        for (int j = 0; j < UNROLLED; j++) {
            x += one;
            if (x < 0) goto done;
        }
done:
    *out = x;
}

inline void measure_branches() {
    constexpr int BESIDE = 16;
    float *out = (float *)bench.to;
    double add = CHAIN(float, 1, 1, 1, x += b).latency;
    double taken = cycles_counted([&] { loop<0><<<1, 1>>>(bench.cycles, out, 1); }) / STEPS;
    double early = cycles_counted([&] { loop<BESIDE><<<1, 1>>>(bench.cycles, out, 1); }) / STEPS;
    double passed = cycles_counted([&] { fall_through<<<1, 1>>>(bench.cycles, out, 1); }) / STEPS;
    double both = early - (BESIDE - 1) * add - 1;
    double jump = std::min(taken - add - passed, both - 1);
    print_operation("BRANCH", {both - jump, 0});
    print("predicate_latency", taken - add - both);
    print("jump_latency", jump);
}

__global__ void say(int times) {
    for (int i = 0; i < times; i++) printf("%.0s", "");
}

__global__ void allocate(int times, void **out) {
    for (int i = 0; i < times; i++) free(*out = malloc(64));
}

inline void measure_services() {
    auto saying = [](int threads) {
        return cycles_added(WARM, [&](int times) { say<<<1, threads>>>(times); });
    };
    auto allocating = [](int threads) {
        return cycles_added(
                   WARM, [&](int times) { allocate<<<1, threads>>>(times, (void **)bench.to); }) /
               2;
    };
    print_operation("PRINT", {saying(1), saying(FULL_BLOCK) / FULL_BLOCK});
    print_operation("ALLOCATE", {allocating(1), allocating(FULL_BLOCK) / FULL_BLOCK});
}
