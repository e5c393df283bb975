// L2 and DRAM: latencies, rates by the pattern of access, and contended atomics.
#pragma once

#include "harness.cuh"

constexpr int HOPS = 1024;

// A ring of `hops` places for each thread.
struct Rings {
    size_t lane_bytes, hop_bytes, hops;

    __device__ char **place(char *area, size_t hop) const {
        size_t row = hop % hops * gridDim.x + blockIdx.x;
        return (char **)(area + row * hop_bytes + threadIdx.x * lane_bytes);
    }
};

__global__ void make_rings(char *area, Rings rings) {
    for (size_t hop = 0; hop < rings.hops; hop++)
        *rings.place(area, hop) = (char *)rings.place(area, hop + 1);
}

template <bool SKIPS_L1>
__global__ void chase(unsigned long long *cycles, char *area, Rings rings, int hops) {
    char **at = rings.place(area, 0);
    Stopwatch watch(cycles);
#pragma unroll 16
    for (int i = 0; i < hops; i++) {
        if (SKIPS_L1)
            asm volatile("ld.global.cg.u64 %0, [%0];" : "+l"(at));
        else
            asm volatile("ld.global.u64 %0, [%0];" : "+l"(at));
    }
    if (!at) *area = 0;
}

// In the slowest block.
template <bool SKIPS_L1>
double hop_cycles(int blocks, int threads, Rings rings, int hops, Cache cache) {
    make_rings<<<blocks, threads>>>(bench.to, rings);
    auto work = [&] { chase<SKIPS_L1><<<blocks, threads>>>(bench.cycles, bench.to, rings, hops); };
    return cycles_counted(work, cache) / hops;
}

inline void measure_latencies() {
    constexpr int LONG = 64 * HOPS, SCATTERED_HOPS = 256;
    constexpr double SLOWEST_OF_32 = 3.06; // of exponential delays, beyond the mean, in means
    double l1 = hop_cycles<false>(1, 1, {0, LINE, 16}, LONG, WARM);
    size_t lines = 64;
    while (hop_cycles<false>(1, 1, {0, LINE, lines + 64}, LONG, WARM) < 2 * l1) lines += 64;
    print("l1_bytes", lines * LINE);
    print("l1_latency", l1);

    int sms = bench.card.multiProcessorCount;
    Rings together = {8, 4096 + LINE, HOPS},
          apart = {4096 + LINE, WARP * (4096 + LINE), SCATTERED_HOPS};
    print("l2_latency", hop_cycles<true>(sms, 16, {8, 4096 + LINE, 64}, HOPS, WARM));
    double dram = hop_cycles<true>(sms, 16, together, HOPS, COLD);
    print("dram_latency", dram);
    auto added = [](int threads, Rings rings) {
        return hop_cycles<true>(1, threads, rings, SCATTERED_HOPS, COLD) -
               hop_cycles<true>(1, threads, rings, SCATTERED_HOPS, WARM);
    };
    print("dram_jitter", (added(WARP, apart) - added(1, apart)) / SLOWEST_OF_32);
}

enum Use { READ, WRITE, COPY, ATOMIC };

// Groups of `run` threads go to neighbouring elements, in order or at random among `count`.
struct Pattern {
    unsigned count; // a power of two
    unsigned run;   // a power of two; 0 for in order

    __device__ unsigned element(unsigned i) const {
        if (!run) return i & (count - 1);
        unsigned hash = (i & -run) * 0x9E3779B1;
        hash = (hash ^ hash >> 16) * 0x85EBCA77;
        return ((hash ^ hash >> 13) * run + (i & (run - 1))) & (count - 1);
    }
};

__device__ inline float1 load_past_l1(const float1 *from) {
    return {__ldcg(&from->x)};
}

__device__ inline float4 load_past_l1(const float4 *from) {
    return __ldcg(from);
}

__device__ inline float sum_of(float1 value) {
    return value.x;
}

__device__ inline float sum_of(float4 value) {
    return value.x + value.y + value.z + value.w;
}

// Each thread has `AT_ONCE` accesses on their way.
template <Use USE, class T, int AT_ONCE>
__global__ void stream(T *from, T *to, Pattern pattern, int rounds) {
    unsigned i = thread_rank(), threads = gridDim.x * blockDim.x;
    float any = 0;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        T values[AT_ONCE] = {};
        for (int k = 0; k < AT_ONCE && (USE == READ || USE == COPY); k++)
            values[k] = load_past_l1(&from[pattern.element(i + k * threads)]);
        for (int k = 0; k < AT_ONCE; k++, i += threads) {
            if (USE == READ) any += sum_of(values[k]);
            if (USE == WRITE || USE == COPY) to[pattern.element(i)] = values[k];
            if (USE == ATOMIC) atomicAdd(&to[pattern.element(i)].x, 1.0f);
        }
    }
    if (any != 0) to->x = any;
}

// For each thread's access.
template <Use USE, class T, int AT_ONCE = 4>
double access_cycles(size_t bytes, unsigned run, int blocks, int threads = 256) {
    constexpr int ROUNDS = 32;
    Pattern pattern = {unsigned(bytes / sizeof(T)), run};
    auto work = [&](int size) {
        stream<USE, T, AT_ONCE>
            <<<blocks, threads>>>((T *)bench.from, (T *)bench.to, pattern, size * ROUNDS);
    };
    return cycles_added(COLD, work) / (double(blocks) * threads * AT_ONCE * ROUNDS);
}

template <Use USE> __global__ void stream_once(float4 *from, float4 *to) {
    float4 value = from[thread_rank()];
    if (USE == COPY || sum_of(value) != 0) to[thread_rank()] = value;
}

template <Use USE> void stream_bytes(size_t bytes) {
    stream_once<USE>
        <<<bytes / sizeof(float4) / 256, 256>>>((float4 *)bench.from, (float4 *)bench.to);
}

template <Use USE> void print_l2_cost(const char *name, int blocks) {
    double sector = access_cycles<USE, float1>(8 * MIB, 1, blocks);
    double line = USE == ATOMIC ? 32 * access_cycles<USE, float1>(8 * MIB, 32, blocks)
                                : 8 * access_cycles<USE, float4>(8 * MIB, 8, blocks);
    double each = (line - sector) / (LINE / SECTOR - 1);
    print(name, sector - each, each);
}

// With one load in flight for each thread, a round takes one latency.
template <Use USE> double queue_cycles(int blocks, double cycles_a_byte) {
    int sms = bench.card.multiProcessorCount;
    double each = access_cycles<USE, float1, 1>(AREA, 0, blocks);
    double idle = access_cycles<USE, float1, 1>(AREA, 0, sms, WARP) * sms * WARP;
    double busy = sizeof(float1) * cycles_a_byte / each;
    return (each * blocks * 256 - idle) * (1 - busy) / busy;
}

inline void measure_rates() {
    int full = bench.card.multiProcessorCount * bench.card.maxThreadsPerMultiProcessor / 256;
    print("link_line_interval", access_cycles<READ, float1>(8 * MIB, 1, 1, FULL_BLOCK));
    print("link_sector_interval", 2 * access_cycles<WRITE, float4>(8 * MIB, 0, 1, FULL_BLOCK));
    print_l2_cost<READ>("l2_read", full);
    print_l2_cost<WRITE>("l2_write", full);
    print_l2_cost<ATOMIC>("l2_atomic", full);

    double read =
        cycles_added(COLD, [](int size) { stream_bytes<READ>(size * 256 * MIB); }) / (256 * MIB);
    double copy =
        cycles_added(COLD, [](int size) { stream_bytes<COPY>(size * 256 * MIB); }) / (256 * MIB);
    print("dram_read_bytes", 1 / read);
    print("dram_write_bytes", 1 / (copy - read));
    print("dram_read_queue", queue_cycles<READ>(full, read));
    print("dram_mixed_queue", queue_cycles<COPY>(full, copy));

    // A warm copy starts by writing back what the one before has left.
    auto short_copy = [] { stream_bytes<COPY>(64 * MIB); };
    double left = (seconds_of(WARM, short_copy) - seconds_of(COLD, short_copy)) * bench.hertz;
    print("dirty_bytes", std::max(left, 0.0) / (copy - read));

    // Of random reads in an area, the share that L2 holds costs DRAM nothing.
    double small = access_cycles<READ, float1>(128 * MIB, 1, full);
    double large = access_cycles<READ, float1>(256 * MIB, 1, full);
    double visit = 2 * large - small;
    print("l2_bytes", 128 * MIB * (1 - small / visit));
    print("dram_read_visit", visit);
    print("dram_write_visit", 2 * access_cycles<WRITE, float4>(AREA, 2, full));
}

// The first `lanes` of each warp add to words that are `stride` apart.
template <class T> __global__ void contend(T *words, int lanes, int stride) {
    int lane = threadIdx.x % WARP;
    if (lane < lanes) atomicAdd(&words[lane * stride], T(lane));
}

template <class T> double atomic_cycles(int lanes, int stride) {
    constexpr int BLOCKS = 1024;
    auto work = [&](int size) { contend<<<size * BLOCKS, 256>>>((T *)bench.to, lanes, stride); };
    return cycles_added(WARM, work) / (BLOCKS * 256 / WARP * lanes);
}

inline void measure_contention() {
    // These sixteen sectors lie in two slices.
    print("slice_interval", 2 * atomic_cycles<int>(16, SECTOR / sizeof(int)));
    print("integer_interval", atomic_cycles<int>(WARP, 0));
    print("float_interval", atomic_cycles<float>(WARP, 0));
}
