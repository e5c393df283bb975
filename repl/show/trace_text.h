// The lines, warps and threads of a trace, by name.
#pragma once

#include "show/screen.h"
#include "trace/trace.h"

// Whether the lines come from more than one definition or file, so that a number is not enough.
bool trace_has_many_sources(const Trace *trace);
const char *trace_line_label(Arena *arena, const Trace *trace, uint32_t line); // "3", "blur:3"
const char *trace_line_text(const TraceLine *line);                            // unindented
const char *trace_space_title(MemorySpace space); // "Global", "Shared"...
const char *trace_warp_text(Arena *arena, const Trace *trace, uint64_t warp);
const char *trace_thread_text(Arena *arena, const Trace *trace, uint64_t thread);

void show_trace_line(Screen screen, const TraceLine *line);
void show_thread_cells(Cell *cells, const Trace *trace, uint64_t thread); // as view_thread_cells
