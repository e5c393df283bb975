// The words that both kinds of figure of a flow use.
#pragma once

#include "trace/flow_steps.h"
#include "view/drawing.h"

// In a few characters, and "?" if it is not known. An element that is no number has none.
const char *flow_number(Drawing *drawing, const Dataflow *flow, const DataflowValue *value);
const char *flow_array_name(Drawing *drawing, const Dataflow *flow, uint32_t array);
// The line that wrote most of a step's values.
uint32_t flow_step_line(const FlowSteps *steps, const FlowStep *step);

void flow_add_heading(Drawing *drawing, const FlowSteps *steps, const char *title);
// The source lines that wrote the values, and what the figure lacks.
void flow_add_notes(Drawing *drawing, const FlowSteps *steps);
void flow_name_fields(Drawing *drawing, const FlowSteps *steps); // if the subject has structs
