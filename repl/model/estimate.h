// How long a launch would take on a card, and why.
//
// The simulator runs a sample of the blocks (sample.h). Their warps' traces are replayed, as the
// machine code that ptxas would make (code.h), on one SM that has its share of L2 and DRAM
// (replay.h). That SM's pace gives the time of the grid.
#pragma once

#include "model/replay.h"

// What can set the time.
typedef enum Bound {
    // These are something that is busy.
    BOUND_DRAM,
    BOUND_L2,
    BOUND_L1,
    BOUND_SHARED,
    BOUND_CONSTANT,
    BOUND_ATOMICS,
    BOUND_ISSUE,
    BOUND_FLOAT,
    BOUND_INTEGER,
    BOUND_DOUBLE,
    BOUND_SPECIAL,
    BOUND_TENSOR,
    BOUND_BARRIERS,
    BOUND_SERVICES,
    BOUND_BLOCKS,
    // These are something that is waited for.
    BOUND_LATENCY,
    BOUND_DEPENDENCIES,
    BOUND_LAUNCH,
    BOUNDS
} Bound;

typedef struct InstructionShare {
    const PtxInstruction *instruction;
    double share; // of what bounds the launch
} InstructionShare;

typedef struct RemedyAdvice {
    Remedy remedy;
    const PtxInstruction *instruction; // where it matters most, or NULL
    double found, least;               // of what it would cut down there, for each request or warp
    double seconds;                    // that the launch would then take
} RemedyAdvice;

// What the model saw, and takes no account of.
typedef enum Omission {
    OMITS_SPILLS = 1,
    OMITS_WAITING = 2, // of threads for each other, at a lock or a flag
    OMITS_GRID_BARRIER = 4,
    OMITS_CHILD_GRIDS = 8,
    OMITS_REGISTERS = 16, // they were guessed
    OMITS_SLEEP = 32,     // or a loop that watches the clock
    OMITS_QUEUE = 64,     // how the blocks divide the work that they take from one
} Omission;

typedef struct Estimate {
    double seconds; // between two events
    double launch_seconds;
    Bound bound;
    double shares[BOUNDS]; // of the time, in the busiest SM

    GridPlacement layout;
    uint64_t blocks_run;
    unsigned busy_sms, sms;
    Demand demand;
    Occupancy occupancy;

    double dram_bytes, flops;
    Operation arithmetic;          // of most of the flops
    double peak_bytes, peak_flops; // a second

    InstructionShare *instructions;
    size_t instruction_count;
    RemedyAdvice suggestions[REMEDIES]; // the best first
    size_t suggestion_count;
    unsigned omissions;
} Estimate;

typedef struct EstimateOptions {
    const CardTable *card;
    Demand demand;
    bool is_warm;  // L2 holds what the same launch left there
    double effort; // 1 at the prompt
    bool runs_all; // every block, for a kernel whose blocks wait for each other
    bool suggests;
} EstimateOptions;

typedef struct Estimator Estimator;

// Give its observer to the launch, on a simulator, and then finish. The estimate lives in `arena`.
NEVER_NULL Estimator *estimator_open(const PtxModule *module, const Launch *launch,
                                     const EstimateOptions *options);
Observer *estimator_observer(Estimator *estimator);
void estimator_finish(Estimator *estimator, Estimate *estimate, Arena *arena);
void estimator_close(Estimator *estimator); // NULL is fine
