#include "view/palette.h"

#include <math.h>

// From dark violet through teal to yellow, rising evenly in lightness.
static Color heat_color(float heat) {
    static const Color stops[] = {0x40105a, 0x3b528b, 0x21908c, 0x5dc863, 0xf8e630};
    enum { LAST = COUNT_OF(stops) - 1 };
    float along = fminf(fmaxf(heat, 0), 1) * LAST;
    size_t below = MIN((size_t)along, LAST - 1);
    return color_blend(stops[below], stops[below + 1], along - (float)below);
}

Color palette_fill(Style style, float heat) {
    static const Color series[STYLE_SERIES_COUNT] = {0xa9d6f5, 0xf0a23c, 0xf9e493, 0x4aab93,
                                                     0xe4d2f2, 0x7f9fe0, 0xd3ecc4, 0xd98fb0};
    if (style >= STYLE_HEAT) return heat_color(heat);
    if (style >= STYLE_SERIES) return series[style - STYLE_SERIES];
    switch (style) {
    case STYLE_DIM: return 0xf2f4f6;
    case STYLE_ERROR: return 0xb8380f;
    case STYLE_WARNING: return 0xa3186e;
    case STYLE_MARKED: return 0x173f73;
    case STYLE_BOLD: return 0x3b4656;
    default: return 0xdfe4ea;
    }
}

Color palette_ink(Style style) {
    static const Color series[STYLE_SERIES_COUNT] = {0x1769a8, 0xb35f00, 0x857000, 0x0f7059,
                                                     0x7648a3, 0x3552a8, 0x48792c, 0xa33d6c};
    if (style >= STYLE_HEAT) return PALETTE_INK;
    if (style >= STYLE_SERIES) return series[style - STYLE_SERIES];
    if (style == STYLE_DIM) return PALETTE_FAINT_INK;
    if (style == STYLE_ERROR || style == STYLE_WARNING) return palette_fill(style, 0);
    return style == STYLE_MARKED ? palette_fill(style, 0) : PALETTE_INK;
}

Color palette_ink_on(Color fill) {
    return color_brightness(fill) < 0.5f ? PALETTE_PAPER : PALETTE_INK;
}
