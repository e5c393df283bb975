// The lanes of a warp, joined to the sectors or the banks that they reach.
#pragma once

#include "trace/trace.h"
#include "view/drawing.h"

// Of the sites that do the same to one array on one line, as in an unrolled loop, one is drawn.
bool access_figure_has(const Trace *trace, const TraceSite *site, uint32_t line);
// "A[3][17]", for an address of a WarpRequest.
const char *access_element_at(Arena *arena, const TraceArray *array, uint64_t address,
                              uint64_t size);

// For the warp that fared worst at each access of that line. It lives in `arena`.
Figure access_figure(Arena *arena, const Trace *trace, uint32_t line);
