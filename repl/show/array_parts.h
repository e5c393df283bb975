// What the files behind array.h share.
#pragma once

#include "show/array.h"
#include "show/trace_text.h"
#include "trace/usage.h"

typedef struct Showing {
    Screen screen;
    TraceTarget target;
    ShowBy by;
    const Trace *trace;
    const char *path;
    const char *moment;         // or NULL
    const HeatCaption *caption; // or NULL
    Usage usage;                // unless it is by value
    Array values;               // if it is
} Showing;

static inline Use show_use_of(const Showing *showing, uint64_t element) {
    const Region *region = &showing->target.region;
    return usage_of(&showing->usage, target_offset_of(&showing->target, element),
                    region->type->size);
}

bool show_draw(Showing *showing);
// Lines on what was left untouched, what was written twice, and which threads were idle.
const char *show_findings(const Showing *showing);
