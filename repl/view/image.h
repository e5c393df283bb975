// Pixels in their own colours, on a terminal or in a picture.
#pragma once

#include "formats/picture.h"
#include "view/view.h"

typedef struct ViewImage {
    const char *title;
    const Color *pixels; // row by row
    uint32_t width, height;
    bool has_missing;  // pixels, which are VIEW_IMAGE_MISSING
    const char *notes; // a paragraph to go under it
} ViewImage;

enum { VIEW_IMAGE_MISSING = 0xff00ff };

// The most pixels that there is room for across, and down.
uint32_t view_image_columns(const View *view);
enum { VIEW_IMAGE_ROWS = 64, VIEW_IMAGE_SAVED_SIDE = 2048 };

// A small one is enlarged. With no colour, shades stand for brightness.
void view_image(View *view, const ViewImage *image);
bool view_image_save(View *view, const ViewImage *image, const char *path,
                     Error *error); // as .svg or .png
