// What the commands that read a trace say where kernels have launched kernels.
#pragma once

#include "show/array.h"
#include "show/trace_text.h"

// Lists the grids, for `trace`. It shows nothing for a trace of one.
bool show_family(Screen screen, const Trace *trace);
// As show_touches_of_target, for each grid that touched the buffer's elements.
bool show_family_touches(Screen screen, const Trace *trace, const TraceTarget *target);
// As show_array by writer, reader or count, for a buffer and all the grids together.
bool show_family_array(Screen screen, const ArrayPicture *picture);
