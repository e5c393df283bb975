// The shapes that stand for each kind of mark in a picture.
#pragma once

#include "view/drawing.h"

// What the picture borrows lives in `arena`.
void mark_add_shapes(Picture *picture, Arena *arena, const DrawingMark *mark);
