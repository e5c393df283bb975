// One launch, measured: times on a GPU, and counts on the simulator.
#pragma once

#include "measure/spread.h"
#include "measure/work.h"
#include "runtime/launch.h"

typedef enum BenchCount { COUNT_INSTRUCTIONS, COUNT_SECTORS, COUNT_WAVEFRONTS, COUNTS } BenchCount;

typedef struct Benchmark {
    bool is_cold;       // L2 is emptied before each run
    bool is_only_timed; // its work need not be counted

    uint64_t children; // that it launched. Its counts or its times are then the sums of all grids'.

    uint64_t counts[COUNTS]; // the simulator's; all the rest are a GPU's

    Spread time;
    bool is_counted; // a slow kernel's work is not
    uint64_t bytes, flops;
    Precision precision; // of most of its operations
    // A second, or 0 if it is not known. ceiling.h sets them.
    double bytes_ceiling, flops_ceiling;
} Benchmark;

// Start `benchmark` with its first two members. The launch first runs as any does, so that a faulty
// kernel is explained and never timed. The caller rolls `change` back, whose policy is KEEP_ALWAYS.
bool benchmark_run(const LaunchRequest *request, Change *change, Benchmark *benchmark, Arena *arena,
                   Error *error);
