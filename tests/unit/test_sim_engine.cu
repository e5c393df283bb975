// The kernels of test_sim_engine.c. Each takes one buffer of zeros, and a number.
#define KERNEL(name) extern "C" __global__ void name(int *x, int n)
#define RANK (blockIdx.x * blockDim.x + threadIdx.x)

// Scheduling

KERNEL(lock_in_a_warp) {
    while (atomicCAS(&x[1], 0, 1) != 0) {
    }
    __threadfence();
    *(volatile int *)x = *(volatile int *)x + 1;
    __threadfence();
    atomicExch(&x[1], 0);
}

KERNEL(hand_down) {
    __shared__ volatile int whose;
    if (threadIdx.x == 0) whose = blockDim.x - 1;
    __syncthreads();
    while (whose != threadIdx.x) {
    }
    x[0] = x[0] * 3 + threadIdx.x;
    __threadfence_block();
    whose = threadIdx.x - 1;
}

KERNEL(wait_for_later_blocks) {
    if (threadIdx.x == 0) {
        atomicAdd(&x[1], 1);
        while (*(volatile int *)&x[1] < gridDim.x) {
        }
    }
    __syncthreads();
    atomicAdd(&x[0], *(volatile int *)&x[1]);
}

KERNEL(meet_from_two_places) {
    int lane = threadIdx.x % 32, other;
    if (lane & 1) {
        x[1 + threadIdx.x] = 1;
        other = __shfl_xor_sync(~0u, 100 + lane, 1);
    } else {
        other = __shfl_xor_sync(~0u, 200 + lane, 1);
        x[1 + threadIdx.x] = 2;
    }
    atomicAdd(x, other == (lane & 1 ? 200 : 100) + (lane ^ 1));
}

KERNEL(come_together) {
    int sum = 0;
    for (int i = 0; i < threadIdx.x % 7 + n; i++) {
        if ((i + threadIdx.x) % 3 == 0) continue;
        if (x[1 + i]) break;
        sum += i;
    }
    atomicAdd(x, __activemask() == ~0u && sum >= 0);
}

KERNEL(leave_before_a_barrier) {
    if (threadIdx.x % 3) return;
    atomicAdd(x, __syncthreads_count(threadIdx.x % 2));
}

KERNEL(produce_and_consume) {
    __shared__ int slots[32];
    for (int i = 1; i <= n; i++) {
        if (threadIdx.x >= 32) {
            slots[threadIdx.x - 32] = i;
            asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            atomicAdd(x, slots[threadIdx.x]);
            asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
}

// Calls and the heap

struct Shape {
    __device__ virtual int sides() = 0;
};
struct Triangle : Shape {
    __device__ int sides() override {
        return 3;
    }
};
struct Square : Shape {
    __device__ int sides() override {
        return 4;
    }
};

KERNEL(call_virtually) {
    Shape *shape = threadIdx.x % 4 ? (Shape *)new Triangle : new Square;
    atomicAdd(x, shape->sides());
    free(shape);
}

__device__ __noinline__ void fibonacci(int n, int *into) {
    int parts[2] = {n, 0};
    if (n > 1)
        for (int i = 0; i < 2; i++) fibonacci(n - 1 - i, &parts[i]);
    *into = parts[0] + parts[1];
}

KERNEL(recurse) {
    int value;
    fibonacci(threadIdx.x % 10 + n, &value);
    atomicAdd(x, value);
}

__device__ __forceinline__ int *stack_ints(size_t count) {
    int *ints;
    asm volatile("alloca.u64 %0, %1; cvta.local.u64 %0, %0;" : "=l"(ints) : "l"(count * 4));
    return ints;
}

KERNEL(allocate_on_the_stack) {
    int count = threadIdx.x + n;
    volatile int *ones = stack_ints(count), *twos = stack_ints(count);
    for (int i = 0; i < count; i++) ones[i] = 1, twos[i] = 2;
    for (int i = 0; i < count; i++) atomicAdd(x, ones[i] + twos[i]);
}

KERNEL(exhaust_the_heap) {
    for (int round = 0; round < 3; round++) {
        void *blocks[16];
        int count = 0;
        while (count < 16 && (blocks[count] = malloc(1 << 20))) count++;
        x[0] += count;
        while (count) free(blocks[--count]);
    }
}

// The order of blocks

KERNEL(show_the_order) {
    float value = RANK;
    for (int i = 0; i < 20 + blockIdx.x % 5 * 50; i++) value = value * 0.999f + 1;
    atomicAdd((float *)&x[0], value);
    atomicAdd(&x[16 + RANK % 64], RANK);
    atomicExch(&x[1], RANK);
    if (threadIdx.x == 0) printf("%d ", blockIdx.x);
    if (n && threadIdx.x == 3 && blockIdx.x % 9 == 0) x[128 + atomicAdd(&x[2], 1)] = blockIdx.x;
}

KERNEL(read_own_atomics) {
    for (int i = 0; i < n; i++) atomicAdd(&x[1 + blockIdx.x], 1);
    __syncthreads();
    if (threadIdx.x == 0) x[1 + gridDim.x + blockIdx.x] = x[1 + blockIdx.x];
}

// Faults

__constant__ int constants[8];

KERNEL(overrun_global) {
    x[RANK + n] = 1;
}
KERNEL(overrun_constant) {
    x[0] = constants[threadIdx.x + n];
}
KERNEL(misalign) {
    x[0] = *(int *)((char *)x + threadIdx.x * n);
}
KERNEL(point_anywhere) {
    *(int *)(((size_t)x[1] << 32 | (unsigned)x[0]) + RANK * 4) = 1;
}
KERNEL(read_next) {
    x[threadIdx.x] = x[threadIdx.x + n];
}

KERNEL(overrun_shared) {
    __shared__ int first[32], second[32];
    second[threadIdx.x] = first[threadIdx.x + n] = 1;
    __syncthreads();
    x[0] = first[1] + second[1];
}

KERNEL(overrun_local) {
    int own[8];
    for (int i = 0; i < 8; i++) own[i] = x[i];
    x[0] = own[threadIdx.x + n];
}

KERNEL(use_after_free) {
    volatile int *block = (int *)malloc(4);
    free((int *)block);
    x[0] = *block;
}

KERNEL(wait_at_two_barriers) {
    if (threadIdx.x < 32) {
        asm volatile("bar.sync 1, 64;");
    } else {
        asm volatile("bar.sync 2, 64;");
    }
}

KERNEL(fault_with_the_lock) {
    while (atomicCAS(&x[1], 0, 1) != 0) {
    }
    x[n] = 1;
    atomicExch(&x[1], 0);
}

KERNEL(spin) {
    while (*(volatile int *)x == 0 && clock64() >= 0) {
    }
}

KERNEL(sample) {
    *(float *)x = tex1D<float>((cudaTextureObject_t)n, 0.5f);
}

// Bundles. Each thread adds what it finds to one of the words.

#define BLOCK (blockIdx.y * gridDim.x + blockIdx.x)
#define THREAD ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x)
#define REPORT(value) atomicAdd(&x[(BLOCK * 61 + THREAD) % 4096], (value) * (2 * BLOCK + 1))

__device__ __noinline__ int steps_to_one(unsigned v) {
    int steps = 0;
    for (; v > 1; steps++) v = v & 1 ? v + 1 : v / 2;
    return steps;
}

KERNEL(work_apart) {
    int own[8];
    for (int i = 0; i < 8; i++) own[i] = i * THREAD + blockIdx.x;
    own[BLOCK % 8] = steps_to_one(BLOCK % 16 + THREAD % 3);
    int value = __shfl_xor_sync(~0u, own[(THREAD + n) % 8], 5);
    if (BLOCK % 5 != 2) REPORT(value);
}

KERNEL(work_together) {
    __shared__ int part[64], counts[4];
    int threads = blockDim.x * blockDim.y, t = THREAD;
    if (BLOCK % 7 == 3) return;
    part[t] = t + BLOCK;
    if (t < 4) counts[t] = 0;
    for (int half = threads >> 1 + BLOCK % 3; half; half /= 2) {
        __syncthreads();
        if (t < half) part[t] += part[t + half];
    }
    __syncthreads();
    atomicAdd(&counts[part[t] % 4], 1);
    __syncthreads();
    REPORT(part[0] + part[t * t % threads] + counts[t % 4]);
}

KERNEL(overrun_late) {
    __shared__ int part[32];
    part[THREAD + (BLOCK >= n ? 25 : 0)] = 1;
    REPORT(part[THREAD / 2]);
}

KERNEL(hang_late) {
    if (BLOCK >= n && THREAD < 5) {
        REPORT(__ballot_sync(~0u, 1));
    } else {
        REPORT(__shfl_sync(~0u, THREAD, 3));
    }
}

// Accesses by a base and an index. The lanes that skip it have indices that lead nowhere.

KERNEL(gather_with_a_stray) {
    int index = threadIdx.x == 77 ? n : threadIdx.x * threadIdx.x % 1000;
    if (threadIdx.x % 3 == 0) index = x[0] - 5000;
    x[1000 + threadIdx.x] = index;
    if (threadIdx.x % 3) x[2000 + threadIdx.x] = x[index];
}
