// The active lanes and the divergence of a trace.
#pragma once

#include "show/trace_text.h"

// These two draw only the picture, to `path`, if that is not NULL.

// Line by line, and in text with a picture of the warp that diverged most.
bool show_branches(Screen screen, const Trace *trace, const char *path);
// The lanes of one warp through time. It is named by its rank in the grid.
bool show_branches_of_warp(Screen screen, const Trace *trace, uint64_t warp, const char *path);
