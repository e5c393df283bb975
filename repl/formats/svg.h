// A picture as an <svg> element, which is a whole file, and can stand in a web page as it is.
#pragma once

#include "formats/picture.h"

bool svg_put_picture(Text *svg, const Picture *picture, Error *error);
// As the text of an element or the value of an attribute, in SVG or HTML.
void svg_put_escaped(Text *markup, const char *text);
