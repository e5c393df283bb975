// Prints the table of constants for the card that it runs on, as repl/model/cards keeps them. The
// card must be otherwise idle. It takes a few seconds and 2.3 GiB:
//
//     nvcc -std=c++17 -arch=native --extended-lambda tools/measure_card/main.cu -o measure_card
//     ./measure_card > repl/model/cards/NAME.inc
#include "far_memory.cuh"
#include "near_memory.cuh"
#include "operations.cuh"

__global__ void nothing() {}

__global__ void spin_and_tell(unsigned long long *cycles, long long length) {
    long long start = clock64(), now;
    do now = clock64();
    while (now - start < length);
    if (thread_rank() == 0) *cycles = now - start;
}

static void measure_launches() {
    constexpr int QUEUED = 50, BLOCKS = 65536, WAVES = 16, THREADS = 512;
    print("launch_seconds", seconds_in_rounds([] { nothing<<<1, 1>>>(); }));
    auto queue = [](int size) {
        for (int i = 0; i < size * QUEUED; i++) nothing<<<1, 1>>>();
    };
    print("queued_launch_seconds", cycles_added(WARM, queue) / QUEUED / bench.hertz);
    print("block_interval",
          cycles_added(WARM, [](int size) { nothing<<<size * BLOCKS, 256>>>(); }) / BLOCKS);

    int wave = bench.card.multiProcessorCount * bench.card.maxThreadsPerMultiProcessor / THREADS;
    auto waves = [&](int size) {
        spin_and_tell<<<size * WAVES * wave, THREADS>>>(bench.cycles, 1000);
    };
    print("block_latency", cycles_added(WARM, waves) / WAVES - cycles_counted([&] { waves(1); }));
}

static double copy_seconds(void *to, const void *from, size_t bytes) {
    return seconds_of(
        WARM, [&] { cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault); }, 7);
}

static void measure_copies() {
    constexpr size_t FEW = 4096, MANY = 16 * MIB;
    std::vector<char> pageable(MANY, 1);
    char *pinned;
    require(cudaMallocHost(&pinned, MANY));
    for (bool is_to_host : {false, true})
        for (bool is_pinned : {false, true}) {
            char *from = is_pinned ? pinned : pageable.data(), *to = bench.to;
            if (is_to_host) std::swap(from, to);
            double few = copy_seconds(to, from, FEW), many = copy_seconds(to, from, MANY);
            printf(".copy_seconds[%s][%s] = {%.4g, %.4g},\n",
                   is_to_host ? "COPY_TO_HOST" : "COPY_TO_DEVICE", is_pinned ? "true" : "false",
                   few, (many - few) / (MANY - FEW));
        }
    print("device_copy_seconds", copy_seconds(bench.to, bench.from, FEW));
}

template <class T> static void allocate_zeros(T **pointer, size_t bytes) {
    require(cudaMalloc(pointer, bytes));
    require(cudaMemset(*pointer, 0, bytes));
}

int main() {
    require(cudaGetDeviceProperties(&bench.card, 0));
    allocate_zeros(&bench.from, AREA);
    allocate_zeros(&bench.to, AREA);
    allocate_zeros(&bench.ballast, 4 * bench.card.l2CacheSize);
    allocate_zeros(&bench.cycles, sizeof *bench.cycles);
    constexpr long long LONG_SPIN = 20000000;
    bench.hertz = LONG_SPIN / seconds_of(
                                  WARM, [] { spin<<<1, 1>>>(LONG_SPIN); }, 5);

    printf("// Printed by tools/measure_card. model/card.h says what each figure is.\n");
    printf(".name = \"%s\",\n", bench.card.name);
    print("architecture", 10 * bench.card.major + bench.card.minor);
    print("multiprocessors", bench.card.multiProcessorCount);
    print("hertz", bench.hertz);
    measure_launches();
    measure_operations();
    measure_branches();
    measure_services();
    measure_near_memory();
    measure_latencies();
    measure_rates();
    measure_contention();
    measure_copies();
}
