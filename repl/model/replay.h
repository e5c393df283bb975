// Runs the traces of some blocks on a model of one SM, step by step.
#pragma once

#include "model/sample.h"

// A way to make a kernel faster. A replay can make believe that one of the first kinds was taken.
typedef enum Remedy {
    REMEDY_NONE,
    REMEDY_COALESCE,
    REMEDY_PAD,
    REMEDY_FEWER_ATOMICS,
    REMEDY_REGISTERS,
    REMEDY_ONE_CONSTANT,
    REMEDY_FLOAT,
    REMEDY_FAST_MATH,
    REMEDY_FIXED_DIVISOR,
    REMEDY_CONVERGE,
    REMEDY_TILE,

    REMEDY_OCCUPANCY,
    REMEDY_MORE_THREADS,
    REMEDY_LARGER_BLOCKS,
    REMEDY_MORE_LOADS,
    REMEDIES
} Remedy;

typedef struct ReplayPlan {
    const CardTable *card;
    const MachineCode *code;
    const LaunchSample *sample;
    GridPlacement layout;
    double l1_bytes;
    const SampledBlock *const *blocks; // in the order in which they start; one may come again
    size_t block_count;
    double thinning; // how many cycles of the card each cycle of the traces stands for
    Remedy remedy;
} ReplayPlan;

// In cycles.
typedef struct SiteTimes {
    float busy[PIPES];
    float waited; // by warps, for it or for its result
} SiteTimes;

typedef struct ReplayResult {
    double cycles;
    // Of the blocks that ended while others were still to start: their work, and how long they and
    // their warps held their places.
    double steady_work, steady_block_cycles, steady_warp_cycles;
    double scheduler_busy[4][PIPES];
    SiteTimes *sites; // the caller frees them
} ReplayResult;

ReplayResult replay_run(const ReplayPlan *plan);
