// Draws a flow with time running down: an array's values step by step, with arrows from what each
// thread read to what it wrote.
#pragma once

#include "trace/flow_steps.h"
#include "view/drawing.h"

void flow_tree_draw(Drawing *drawing, const FlowSteps *steps);
