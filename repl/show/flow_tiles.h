// Draws the panels of a flow side by side.
#pragma once

#include "show/flow_panels.h"
#include "view/drawing.h"

void flow_tiles_draw(Drawing *drawing, const FlowPanels *panels);
