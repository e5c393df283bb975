// How a drawing becomes a picture. The page is cut to fit what is on it, so nothing falls off.
#pragma once

#include "view/drawing.h"

bool drawing_save(Drawing *drawing, const char *path, Error *error); // as .svg or .png
bool drawing_put_svg(Text *svg, Drawing *drawing, Error *error);
