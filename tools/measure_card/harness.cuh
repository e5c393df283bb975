// What the microbenchmarks share: memory, clocks, and the printing of the table.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

constexpr int WARP = 32, FULL_BLOCK = 1024, LINE = 128, SECTOR = 32;
constexpr size_t MIB = 1 << 20, AREA = 1024 * MIB;

struct Bench {
    cudaDeviceProp card;
    double hertz;
    char *from, *to;            // AREA bytes each
    uint4 *ballast;             // that is read to empty L2
    unsigned long long *cycles; // the most that any block has counted
};

inline Bench bench;

inline void require(cudaError_t code) {
    if (!code) return;
    fprintf(stderr, "measure_card: %s\n", cudaGetErrorString(code));
    exit(1);
}

inline void print(const char *name, double value) {
    printf(".%s = %.4g,\n", name, value);
}

inline void print(const char *name, double first, double second) {
    printf(".%s = {%.4g, %.4g},\n", name, first, second);
}

__device__ inline unsigned thread_rank() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// Counts a block's cycles while it lives.
struct Stopwatch {
    unsigned long long *most;
    long long start;

    __device__ explicit Stopwatch(unsigned long long *most) : most(most) {
        __syncthreads();
        start = clock64();
    }

    __device__ ~Stopwatch() {
        __syncthreads();
        if (threadIdx.x == 0) atomicMax(most, clock64() - start);
    }
};

__global__ void spin(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
}

__global__ void sweep(uint4 *ballast, size_t count) {
    unsigned any = 0;
    for (size_t i = thread_rank(); i < count; i += gridDim.x * blockDim.x) any |= ballast[i].x;
    if (any) ballast->y = any;
}

enum Cache { WARM, COLD };

inline void prepare(Cache cache) {
    size_t count = 4 * bench.card.l2CacheSize / sizeof(uint4);
    if (cache == COLD) sweep<<<1024, 256>>>(bench.ballast, count);
}

inline double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

// Between two events, as `bench` takes it. The card spins while the host queues the work.
template <class Work> double seconds_of(Cache cache, Work work, int runs = 15) {
    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    std::vector<double> times;
    work();
    for (int run = 0; run < runs; run++) {
        spin<<<1, 1>>>(2000000);
        prepare(cache);
        cudaEventRecord(start);
        work();
        cudaEventRecord(end);
        require(cudaDeviceSynchronize());
        float milliseconds;
        cudaEventElapsedTime(&milliseconds, start, end);
        times.push_back(milliseconds * 1e-3);
    }
    require(cudaGetLastError());
    cudaEventDestroy(start);
    cudaEventDestroy(end);
    return median(times);
}

// For a short kernel. `bench` queues many runs of one at a time, which makes each a little longer.
// The events' clock is coarse, so this is the mean of the middle half.
template <class Work> double seconds_in_rounds(Work work) {
    constexpr int ROUNDS = 8, RUNS = 100;
    std::vector<cudaEvent_t> events(2 * RUNS);
    for (cudaEvent_t &event : events) cudaEventCreate(&event);
    std::vector<float> times(ROUNDS * RUNS);
    work();
    for (int round = 0; round < ROUNDS; round++) {
        spin<<<1, 1>>>(8000000);
        for (int run = 0; run < RUNS; run++) {
            prepare(COLD);
            cudaEventRecord(events[2 * run]);
            work();
            cudaEventRecord(events[2 * run + 1]);
        }
        require(cudaDeviceSynchronize());
        for (int run = 0; run < RUNS; run++)
            cudaEventElapsedTime(&times[round * RUNS + run], events[2 * run], events[2 * run + 1]);
    }
    for (cudaEvent_t event : events) cudaEventDestroy(event);
    std::sort(times.begin(), times.end());
    auto first = times.begin() + times.size() / 4, last = times.end() - times.size() / 4;
    return std::accumulate(first, last, 0.0) * 1e-3 / (last - first);
}

// What a launch of twice the size adds, which leaves out the cost of launching.
template <class Work> double cycles_added(Cache cache, Work work_of_size) {
    double once = seconds_of(cache, [&] { work_of_size(1); });
    return (seconds_of(cache, [&] { work_of_size(2); }) - once) * bench.hertz;
}

// Of a kernel that has a Stopwatch.
template <class Work> double cycles_counted(Work work, Cache cache = WARM) {
    work();
    cudaMemset(bench.cycles, 0, sizeof *bench.cycles);
    prepare(cache);
    work();
    unsigned long long cycles;
    require(cudaMemcpy(&cycles, bench.cycles, sizeof cycles, cudaMemcpyDeviceToHost));
    return cycles;
}
