// One warp's lanes against time.
#pragma once

#include "trace/trace.h"
#include "view/drawing.h"

// The warp is named by its rank in the grid. The figure lives in `arena`.
Figure branches_figure(Arena *arena, const Trace *trace, uint64_t warp);
