// A trace's totals by source line, with what they mean.
#pragma once

#include "trace/trace.h"

// The accesses of one line, of one kind, to one space.
typedef struct AccessSummary {
    uint32_t line;
    MemorySpace space;
    MemoryOp op;
    uint64_t requests, cost, least, bytes;
    const TraceSite *worst; // the one that wasted the most
    const char *arrays;     // "a, b"
    const char *verdict;    // "coalesced", "32-way bank conflict"
    const char *advice;     // what goes wrong and the usual cure, or NULL if all is well
} AccessSummary;

// In order of line, space and kind. They live in `arena`.
const AccessSummary *summary_of_accesses(const Trace *trace, Arena *arena, size_t *count);

// The sectors or wavefronts that it took beyond the fewest possible.
static inline uint64_t summary_excess(const AccessSummary *summary) {
    return summary->cost - summary->least;
}

// The access whose excess is the greatest, or NULL if the launch touched no memory.
const AccessSummary *summary_of_worst_access(const Trace *trace, Arena *arena);

// Whether most warps split on this line, and often.
bool summary_branches_matter(const Trace *trace, const TraceLine *line);

// What divergence costs on this line and the usual cure, or NULL if no warp split there.
const char *summary_of_branches(const Trace *trace, const TraceLine *line, Arena *arena);

// The bytes from a lane's address to the next one's, if most lanes agree on that.
bool summary_stride(const WarpRequest *request, int64_t *stride);
