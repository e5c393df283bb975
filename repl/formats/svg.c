#include "formats/svg.h"

#include "formats/paint.h"

void svg_put_escaped(Text *markup, const char *text) {
    for (; *text; text++) {
        switch (*text) {
        case '<': text_puts(markup, "&lt;"); break;
        case '>': text_puts(markup, "&gt;"); break;
        case '&': text_puts(markup, "&amp;"); break;
        case '"': text_puts(markup, "&quot;"); break;
        default: text_putc(markup, *text);
        }
    }
}

// Ends the element.
static void put_paint(Text *svg, const PictureShape *shape, Color fill) {
    if (fill == COLOR_NONE)
        text_puts(svg, " fill=\"none\"");
    else
        text_printf(svg, " fill=\"#%06x\"", fill);
    if (shape->thickness > 0)
        text_printf(svg, " stroke=\"#%06x\" stroke-width=\"%g\"", shape->stroke, shape->thickness);
    if (shape->is_dashed) text_puts(svg, " stroke-dasharray=\"6 6\"");
    text_puts(svg, "/>\n");
}

static void put_box(Text *svg, const PictureShape *shape) {
    Point from = shape->points[0];
    Point to = shape->points[1];
    text_printf(svg, "<rect x=\"%.5g\" y=\"%.5g\" width=\"%.5g\" height=\"%.5g\"", from.x, from.y,
                to.x - from.x, to.y - from.y);
    if (shape->radius > 0) text_printf(svg, " rx=\"%.3g\"", shape->radius);
    put_paint(svg, shape, shape->fill);
}

static void put_path(Text *svg, const PictureShape *shape) {
    text_printf(svg, "<path d=\"M%.5g %.5g%c", shape->points[0].x, shape->points[0].y,
                shape->kind == SHAPE_CURVE ? 'C' : 'L');
    for (size_t i = 1; i < picture_point_count(shape); i++)
        text_printf(svg, " %.5g %.5g", shape->points[i].x, shape->points[i].y);
    text_putc(svg, '"');
    put_paint(svg, shape, shape->kind == SHAPE_POLYGON ? shape->fill : COLOR_NONE);
}

// Its length is fixed, so that it keeps its place where the reader has another font.
static void put_text(Text *svg, const PictureShape *shape) {
    text_printf(svg,
                "<text x=\"%.5g\" y=\"%.5g\" textLength=\"%.5g\" font-size=\"%.3g\" fill=\"#%06x\"",
                shape->points[0].x, picture_baseline(shape),
                shape->points[1].x - shape->points[0].x, shape->font.size, shape->fill);
    if (!shape->font.is_mono) text_puts(svg, " font-family=\"DejaVu Sans, Verdana, sans-serif\"");
    if (shape->font.is_bold) text_puts(svg, " font-weight=\"bold\"");
    text_puts(svg, " xml:space=\"preserve\">");
    svg_put_escaped(svg, shape->text);
    text_puts(svg, "</text>\n");
}

static bool put_image(Text *svg, const PictureShape *shape, Error *error) {
    const PictureImage *image = shape->image;
    char *bytes = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&bytes, &size);
    if (!memory) return error_set(error, "out of host memory");
    bool ok = paint_write_png(memory, image, error);
    fclose(memory);
    text_printf(svg,
                "<image x=\"%g\" y=\"%g\" width=\"%u\" height=\"%u\" "
                "image-rendering=\"optimizeSpeed\" style=\"image-rendering:pixelated\" "
                "xlink:href=\"data:image/png;base64,",
                shape->points[0].x, shape->points[0].y, image->width * image->scale,
                image->height * image->scale);
    text_put_base64(svg, bytes, size);
    text_puts(svg, "\"/>\n");
    free(bytes);
    return ok;
}

static void put_start(Text *svg, const Picture *picture) {
    text_printf(
        svg,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" "
        "width=\"%u\" height=\"%u\" viewBox=\"0 0 %u %u\" stroke-linecap=\"round\" "
        "font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" role=\"img\" aria-label=\"",
        picture->width, picture->height, picture->width, picture->height);
    svg_put_escaped(svg, picture->title ? picture->title : "");
    text_printf(svg, "\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"#%06x\"/>\n",
                picture->paper);
}

bool svg_put_picture(Text *svg, const Picture *picture, Error *error) {
    put_start(svg, picture);
    unsigned stage = 0;
    VEC_EACH (shape, &picture->shapes) {
        if (shape->stage != stage) {
            if (stage) text_puts(svg, "</g>\n");
            stage = shape->stage;
            if (stage) text_printf(svg, "<g data-stage=\"%u\">\n", stage);
        }
        if (shape->kind == SHAPE_BOX)
            put_box(svg, shape);
        else if (shape->kind == SHAPE_TEXT)
            put_text(svg, shape);
        else if (shape->kind != SHAPE_IMAGE)
            put_path(svg, shape);
        else if (!put_image(svg, shape, error))
            return false;
    }
    text_puts(svg, stage ? "</g>\n</svg>\n" : "</svg>\n");
    return true;
}
