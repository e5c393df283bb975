// Sets text in a picture. It knows the widths of the fonts, so an SVG needs none installed.
//
// All text is printable. In a font that is not fixed-width, what stands between `backticks` is
// code.
#pragma once

#include "base/arena.h"
#include "formats/picture.h"

#define TYPESET_LETTER_WIDTH 0.602f // of the fixed-width font, as a share of its size

float typeset_width(PictureFont font, const char *text);

// `start` is the middle of its left edge. What the picture borrows lives in `arena`.
void typeset_line(Picture *picture, Arena *arena, Point start, PictureFont font, Color color,
                  const char *text);

// Takes off `*rest` as many words as fit in `width`, and at least a character.
NEVER_NULL const char *typeset_take_line(Arena *arena, const char **rest, PictureFont font,
                                         float width);
