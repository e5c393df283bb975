// A block's sixteen barriers.
#pragma once

#include "sim/engine/state.h"

typedef enum BarrierKind {
    BARRIER_SYNC,
    BARRIER_ARRIVE,
    BARRIER_POPC, // these three have a result, and a predicate as their third source
    BARRIER_AND,
    BARRIER_OR,
} BarrierKind;

// The op's detail is its BarrierKind. Its sources are the barrier's number and the count of
// threads, which is 0 for the whole block.
Handler barrier_run;
// For a BARRIER_SYNC of the whole block, whose number is a constant below BARRIERS.
Handler barrier_run_plain;

// Releases the threads of every barrier that is complete. False if none was.
bool barrier_resolve(Block *block);
