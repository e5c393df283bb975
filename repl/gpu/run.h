// Running a user's kernel on the GPU, and seeing it to its end.
#pragma once

#include "gpu/state.h"

typedef struct MarkedTarget {
    Allocation *allocation;
    uint64_t offset; // of its marks, among the launch's
    uint64_t time;   // of its history, before the launch
} MarkedTarget;

// See marks.h.
typedef struct StoreMarks {
    DeviceAddress start; // 0 if the launch keeps none
    uint64_t bytes;
    DeviceAddress own_memory; // if the control block is too small for them; else 0
    VEC(MarkedTarget) targets;
} StoreMarks;

// One launch on its way. Start with the members before `image`.
typedef struct Run {
    Gpu *gpu;
    const Launch *launch;
    LaunchResult *result;
    DeviceAddress log; // of a traced launch; else 0
    Image *image;
    unsigned tracked_count; // of allocations whose stores tell their parts
    bool *written_parts;    // as in the control block
    StoreMarks marks;
    Status status;
    double deadline;  // for what is asked of the worker while the kernel runs; else 0
    bool has_started; // the kernel may have changed memory
} Run;

bool run_once(Run *run, Error *error);

// Whether an unchecked launch could start with nothing to send first, if memory is as it was at the
// last launch.
bool run_is_prepared(const Gpu *gpu, const Launch *launch);

// The steps of run_once, for a caller that launches many times. `body` adds launches to batches
// and has run_batch send them. It is called again if the worker turns out to have died before.
typedef Outcome RunBody(Run *run, void *context, Error *error);
bool run_with(Run *run, RunBody *body, void *context, Error *error);
// Gives the kernel the constants and the arrays that have changed.
void run_add_updates(const Run *run, CommandBatch *batch);
void run_add_launch(const Run *run, CommandBatch *batch);
// Empties the batch. A fault or a stop is OUTCOME_DONE, and is told by the result's status.
Outcome run_batch(Run *run, CommandBatch *batch, Error *error);
