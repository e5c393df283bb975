// A figure on the terminal, in a file, or as a part of a page. Only text shows figures: in CSV and
// JSON a command shows a table instead. What is shown or saved goes into the transcript too.
#pragma once

#include "view/drawing.h"
#include "view/view.h"

void view_figure(View *view, Figure figure);
bool view_figure_save(View *view, Figure figure, const char *path, Error *error); // as .svg or .png
bool view_figure_put_svg(Text *svg, Figure figure, Error *error);

// The same for what is drawn already.
void view_drawing(View *view, Drawing *drawing);
bool view_drawing_save(View *view, Drawing *drawing, const char *path, Error *error);

// Gives it to the handout, and to a notebook. False if it has still to be shown as text.
bool view_picture(View *view, Drawing *drawing);
