// The traced launch in its own shape.
#pragma once

#include "show/trace_text.h"

// How many accesses each thread made. To `path`, if that is not NULL.
bool show_threads(Screen screen, const Trace *trace, const char *path);
// Its threads with their global indices, as an <svg> element.
bool show_put_launch_map(Text *svg, const Trace *trace, Error *error);
// Where and when a GPU ran each block.
bool show_blocks(Screen screen, const Trace *trace);
