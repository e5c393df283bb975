// The colours of pictures: dark ink on white. They differ in lightness as well as in hue, so they
// can be told apart in grey print and with any kind of colour blindness.
#pragma once

#include "formats/picture.h"
#include "view/line.h"

enum {
    PALETTE_PAPER = 0xffffff,
    PALETTE_INK = 0x1b2430,
    PALETTE_FAINT_INK = 0x56606c,
    PALETTE_WALL = 0x8a94a0,
};

Color palette_fill(Style style, float heat); // `heat` is from 0 to 1, for a style of heat
Color palette_ink(Style style);              // of text and lines on the paper
Color palette_ink_on(Color fill);
