#include "view/drawing_picture.h"

#include <math.h>

#include "formats/picture_file.h"
#include "formats/svg.h"
#include "view/mark_shapes.h"
#include "view/palette.h"
#include "view/typeset.h"

enum { MARGIN = 28, LEAST_MEASURE = 820, KEY_HEIGHT = 32, TALL = 700 };

typedef struct Bounds {
    Point least, most;
} Bounds;

// A picture that is being filled from the top down.
typedef struct Page {
    Picture picture;
    Arena *arena;
    float measure; // the width that captions are wrapped to
    float x, y;
    float key_end; // of the last caption, if that was a key; else 0
} Page;

static Bounds bounds_of(const Picture *picture) {
    if (!picture->shapes.count) return (Bounds){0};
    Bounds bounds = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    VEC_EACH (shape, &picture->shapes) {
        float reach = shape->kind == SHAPE_TEXT ? shape->font.size * 0.6f : 0;
        for (size_t i = 0; i < picture_point_count(shape); i++) {
            Point point = shape->points[i];
            bounds.least.x = fminf(bounds.least.x, point.x);
            bounds.least.y = fminf(bounds.least.y, point.y - reach);
            bounds.most.x = fmaxf(bounds.most.x, point.x);
            bounds.most.y = fmaxf(bounds.most.y, point.y + reach);
        }
    }
    return bounds;
}

// Takes all of `part`, with its origin at `place`.
static void paste(Page *page, Picture *part, Point place) {
    VEC_EACH (shape, &part->shapes) {
        for (size_t i = 0; i < picture_point_count(shape); i++) {
            shape->points[i].x += place.x;
            shape->points[i].y += place.y;
        }
        VEC_PUSH(&page->picture.shapes, *shape);
    }
    picture_free(part);
}

static PictureFont font_of(const Caption *caption) {
    bool is_mono = caption->kind == CAPTION_CODE || caption->kind == CAPTION_CODE_TITLE;
    bool is_title = caption->kind == CAPTION_TITLE || caption->kind == CAPTION_CODE_TITLE;
    return (PictureFont){is_title ? 25 : 17, is_mono, caption->style == STYLE_BOLD};
}

static void add_paragraph(Page *page, const Caption *caption, float indent) {
    PictureFont font = font_of(caption);
    float height = font.size * 1.5f;
    float x = indent;
    for (const char *rest = caption->text; *rest;) {
        const char *line = typeset_take_line(page->arena, &rest, font, page->measure - x);
        typeset_line(&page->picture, page->arena, (Point){page->x + x, page->y + height / 2}, font,
                     palette_ink(caption->style), line);
        page->y += height;
        if (caption->kind == CAPTION_CODE)
            x = (float)caption->hang * font.size * TYPESET_LETTER_WIDTH;
    }
}

static void add_key(Page *page, const Caption *key) {
    enum { GAP = 9, KEY_GAP = 26 };
    DrawingMark sample = key->sample;
    if (sample.kind == MARK_CELL) sample.width = fmax(sample.width, 1.6);
    if (sample.kind == MARK_PATCH || sample.kind == MARK_OUTLINE)
        sample.width = fmax(sample.width + 1, 2.6);
    sample.end = (DrawingPlace){0, 3};
    Picture part = {0};
    mark_add_shapes(&part, page->arena, &sample);
    Bounds bounds = bounds_of(&part);
    float sample_width = bounds.most.x - bounds.least.x + GAP;
    float width = sample_width + typeset_width(font_of(key), key->text);

    float x = page->key_end + KEY_GAP;
    if (page->key_end > 0 && x + width <= page->measure)
        page->y -= KEY_HEIGHT;
    else
        x = 0;
    paste(page, &part, (Point){page->x + x - bounds.least.x, page->y});
    float top = page->y;
    Caption meaning = *key;
    meaning.style = STYLE_PLAIN;
    add_paragraph(page, &meaning, x + sample_width);
    page->y = fmaxf(page->y, top + KEY_HEIGHT);
    page->key_end = x + width;
}

static void add_captions(Page *page, const Drawing *drawing, bool is_above) {
    VEC_EACH (caption, &drawing->captions) {
        if (caption->is_above != is_above) continue;
        if (caption->kind == CAPTION_KEY) {
            add_key(page, caption);
            continue;
        }
        page->key_end = 0;
        if (caption->kind == CAPTION_SPACE) page->y += 8;
        add_paragraph(page, caption, 0);
        if (!page->picture.title && *caption->text) page->picture.title = caption->text;
    }
}

static Picture picture_of(Drawing *drawing) {
    Picture marks = {0};
    VEC_EACH (mark, &drawing->marks) mark_add_shapes(&marks, &drawing->arena, mark);
    Bounds bounds = bounds_of(&marks);
    Page page = {{.paper = PALETTE_PAPER},
                 &drawing->arena,
                 .measure = fmaxf(bounds.most.x - bounds.least.x, LEAST_MEASURE),
                 .x = MARGIN,
                 .y = MARGIN - 8};
    add_captions(&page, drawing, true);
    page.y += 16;
    paste(&page, &marks, (Point){roundf(MARGIN - bounds.least.x), roundf(page.y - bounds.least.y)});
    // A slide is wider than it is high, so beside a tall drawing there is more room than under it.
    Point size = {bounds.most.x - bounds.least.x, bounds.most.y - bounds.least.y};
    if (size.y > TALL && size.y > 1.25f * size.x) {
        page.x += size.x + 2 * MARGIN;
        page.measure = LEAST_MEASURE;
    } else {
        page.y += size.y + 18;
    }
    add_captions(&page, drawing, false);

    Point far = bounds_of(&page.picture).most;
    page.picture.width = (uint32_t)ceilf(far.x) + MARGIN;
    page.picture.height = (uint32_t)ceilf(far.y) + MARGIN;
    return page.picture;
}

bool drawing_save(Drawing *drawing, const char *path, Error *error) {
    Picture picture = picture_of(drawing);
    bool ok = picture_save(&picture, path, error);
    picture_free(&picture);
    return ok;
}

bool drawing_put_svg(Text *svg, Drawing *drawing, Error *error) {
    Picture picture = picture_of(drawing);
    bool ok = svg_put_picture(svg, &picture, error);
    picture_free(&picture);
    return ok;
}
