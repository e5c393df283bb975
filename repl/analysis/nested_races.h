// Races between the grids of one family: a kernel that the host launched, and all that it leads to.
// Those inside one grid are check_global_races.c's.
//
// The grids run one at a time, in an order that their streams allow. What orders them is told as
// vector clocks, in which each block of the family has a number of its own.
#pragma once

#include "analysis/findings.h"
#include "analysis/vector_clock.h"

typedef struct NestedRaces NestedRaces;

// A thread has asked for some work once it has written the word at `first`, `first + stride`...
typedef struct QueueMarks {
    DeviceAddress first;
    uint64_t stride;
} QueueMarks;

// Its shadow takes at most `memory` bytes.
NEVER_NULL NestedRaces *nested_races_open(QueueMarks marks, uint64_t memory);
void nested_races_close(NestedRaces *races); // NULL is fine

// For the grid of `diagnostics`, whose threads all come after `after`. Grids come in the order of
// their numbers. What is found goes to `findings`, with its text in `arena`.
NEVER_NULL Observer *nested_races_begin(NestedRaces *races, const DiagnosticContext *diagnostics,
                                        VectorClock *after, Findings *findings, Arena *arena);
// Once that grid has ended, each gives a new reference: to all that comes before its end, and to
// all that came before the request in one of the queue's slots.
VectorClock *nested_races_at_end(NestedRaces *races);
VectorClock *nested_races_at_request(NestedRaces *races, size_t slot);

const char *nested_races_left_out(const NestedRaces *races); // as checks_left_out
