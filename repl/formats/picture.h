// A picture made of boxes, paths, text and images, to be saved as SVG or PNG.
#pragma once

#include "base/error.h"

typedef uint32_t Color; // 0xRRGGBB

enum { COLOR_NONE = 1 << 24 };

static inline Color color_blend(Color from, Color to, float share) {
    Color blend = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        float a = (float)(from >> shift & 0xff), b = (float)(to >> shift & 0xff);
        blend |= (Color)(a + (b - a) * share + 0.5f)
                 << shift; // NOLINT(bugprone-incorrect-roundings)
    }
    return blend;
}

// From 0 for black to 1 for white.
static inline float color_brightness(Color color) {
    return (float)(3 * (color >> 16) + 6 * (color >> 8 & 0xff) + (color & 0xff)) / 2550;
}

// In pixels, from the top left.
typedef struct Point {
    float x, y;
} Point;

typedef struct PictureImage {
    const Color *pixels;
    uint32_t width, height;
    uint32_t scale; // the side of each, in the picture's pixels
} PictureImage;

// DejaVu Sans, or DejaVu Sans Mono.
typedef struct PictureFont {
    float size;
    bool is_mono, is_bold;
} PictureFont;

typedef enum PictureShapeKind {
    SHAPE_BOX,     // between two corners
    SHAPE_LINE,    // between two points
    SHAPE_CURVE,   // a cubic Bezier curve of four points
    SHAPE_POLYGON, // of three points
    SHAPE_TEXT,    // from the middle of its left edge to that of its right
    SHAPE_IMAGE,   // between two corners
} PictureShapeKind;

// It borrows its text or image. The text is UTF-8 with no control characters.
typedef struct PictureShape {
    PictureShapeKind kind;
    Point points[4];
    Color fill, stroke; // a line or a curve has no fill
    float thickness;    // of the stroke; 0 for none
    float radius;       // of a box's corners
    bool is_dashed;
    PictureFont font;
    const char *text;
    const PictureImage *image;
    unsigned stage; // a page that plays the picture shows it from this step on
} PictureShape;

// Later shapes cover earlier ones.
typedef struct Picture {
    uint32_t width, height;
    Color paper;
    const char *title; // for those who cannot see it; may be NULL
    VEC(PictureShape) shapes;
} Picture;

static inline size_t picture_point_count(const PictureShape *shape) {
    if (shape->kind == SHAPE_CURVE) return 4;
    return shape->kind == SHAPE_POLYGON ? 3 : 2;
}

// Digits are centred about a third of the font's size above it.
static inline float picture_baseline(const PictureShape *text) {
    return text->points[0].y + text->font.size * 0.36f;
}

static inline void picture_free(Picture *picture) {
    VEC_FREE(&picture->shapes);
}
