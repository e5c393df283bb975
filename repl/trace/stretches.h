// A warp's active lanes through time.
#pragma once

#include "trace/trace.h"

// A time during which they stayed the same.
typedef struct Stretch {
    uint32_t mask;
    uint32_t first, last; // the least and the greatest line
    uint32_t busiest;     // the line that has most of its longest run
    uint32_t longest_run;
    uint64_t instructions;
} Stretch;

typedef VEC(Stretch) Stretches;

Stretches stretches_of_warp(const Trace *trace, uint64_t warp); // the caller frees them
// The warp, of the first block that has one, whose lanes changed most often. The trace has steps.
uint64_t stretches_busiest_warp(const Trace *trace);
