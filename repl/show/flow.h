// How values moved through an array, as a figure or a table.
#pragma once

#include "show/screen.h"
#include "trace/flow_steps.h"

Figure flow_figure(const FlowSteps *steps); // which has some
// To `path`, if that is not NULL.
bool show_flow(Screen screen, const FlowSteps *steps, const char *path);
