// How a terminal shows a drawing.
#pragma once

#include "view/drawing.h"
#include "view/view.h"

void drawing_show(const Drawing *drawing, View *view);
