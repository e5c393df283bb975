#include "view/image.h"

#include "formats/picture_file.h"
#include "view/figure.h"
#include "view/output.h"

enum { ENLARGED_SIDE = 16, SAVED_SIDE = 768 };

uint32_t view_image_columns(const View *view) {
    return MAX(view_width(view), 16) - 1;
}

static void put_color(Text *text, int layer, Color color) {
    text_printf(text, "\033[%d;2;%u;%u;%um", layer, color >> 16, color >> 8 & 0xff, color & 0xff);
}

static char shade_of(Color color) {
    static const char shades[] = "_.:-=+#@";
    unsigned brightness = (3 * (color >> 16) + 6 * (color >> 8 & 0xff) + (color & 0xff)) / 10;
    return shades[brightness * strlen(shades) / 256];
}

// A character is about twice as high as it is wide, so it shows two pixels.
static void put_pair(const View *view, const ViewImage *image, Text *line, Color upper,
                     Color lower) {
    enum { INK = 38, PAPER = 48 };
    Color blend = color_blend(upper, lower, 0.5f);
    if (!view->out.color) {
        bool is_missing = upper == VIEW_IMAGE_MISSING || lower == VIEW_IMAGE_MISSING;
        text_putc(line, image->has_missing && is_missing ? '?' : shade_of(blend));
    } else if (view->glyphs->upper_half) {
        put_color(line, INK, upper);
        put_color(line, PAPER, lower);
        text_puts(line, view->glyphs->upper_half);
    } else {
        put_color(line, PAPER, blend);
        text_putc(line, ' ');
    }
}

static void show_text(View *view, const ViewImage *image) {
    output_paragraph(view, STYLE_BOLD, 0, image->title);
    uint32_t scale = MAX(image->width, image->height) <= ENLARGED_SIDE ? 2 : 1;
    if (image->width * scale > view_image_columns(view)) scale = 1;
    for (uint32_t y = 0; y < image->height * scale; y += 2) {
        const Color *upper = image->pixels + (size_t)(y / scale) * image->width;
        const Color *lower =
            image->pixels + (size_t)MIN((y + 1) / scale, image->height - 1) * image->width;
        Text line = {0};
        for (uint32_t x = 0; x < image->width * scale; x++)
            put_pair(view, image, &line, upper[x / scale], lower[x / scale]);
        text_puts(&line, view->out.color ? "\033[0m\n" : "\n");
        output_write(view, &view->out, line.chars, line.length);
        text_free(&line);
    }
    output_paragraph(view, STYLE_DIM, 0, image->notes);
    if (!view->out.color)
        output_paragraph(view, STYLE_DIM, 0,
                         "With no colour, _ is the darkest and @ the brightest.");
}

static Drawing drawing_of(const ViewImage *image) {
    Drawing drawing = {.is_picture = true};
    PictureImage *raster = ARENA_NEW(&drawing.arena, PictureImage);
    *raster = (PictureImage){image->pixels, image->width, image->height,
                             MAX(SAVED_SIDE / MAX(image->width, image->height), 1)};
    drawing_caption(&drawing, CAPTION_CODE_TITLE, STYLE_BOLD, image->title);
    drawing_add(&drawing, (DrawingMark){MARK_RASTER, .image = raster});
    drawing_caption(&drawing, CAPTION_PROSE, STYLE_DIM, image->notes);
    return drawing;
}

void view_image(View *view, const ViewImage *image) {
    Drawing drawing = drawing_of(image);
    bool is_shown = view_picture(view, &drawing);
    drawing_free(&drawing);
    if (is_shown) return;
    bool was_listening = transcript_listen(&view->transcript, false);
    show_text(view, image);
    transcript_listen(&view->transcript, was_listening);
}

bool view_image_save(View *view, const ViewImage *image, const char *path, Error *error) {
    if (!picture_check_name(path, error)) return false;
    Drawing drawing = drawing_of(image);
    bool ok = view_drawing_save(view, &drawing, path, error);
    drawing_free(&drawing);
    return ok;
}
