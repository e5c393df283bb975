// Where the lanes of the warp that fared worst at a line fall among the sectors or the banks.
#pragma once

#include "show/trace_text.h"

// To `path`, if that is not NULL.
bool show_lanes(Screen screen, const Trace *trace, uint32_t line, const char *path);
