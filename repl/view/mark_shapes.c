#include "view/mark_shapes.h"

#include <math.h>

#include "view/palette.h"
#include "view/typeset.h"
#include "view/unicode.h"

enum { COLUMN = DRAWING_COLUMN_PIXELS, ROW = DRAWING_ROW_PIXELS };

typedef struct Pen {
    Picture *picture;
    Arena *arena;
    const DrawingMark *mark;
    Point corner, far; // of the mark's characters
} Pen;

static Point middle_of(double row, double column) {
    return (Point){(column + 0.5) * COLUMN, (row + 0.5) * ROW};
}

static Point moved(Point point, float x, float y) {
    return (Point){point.x + x, point.y + y};
}

static Point between(Point from, Point to) {
    return (Point){(from.x + to.x) / 2, (from.y + to.y) / 2};
}

static void add_box(Pen *pen, Point from, Point to, Color fill, float radius) {
    VEC_PUSH(&pen->picture->shapes, (PictureShape){SHAPE_BOX, {from, to}, fill, .radius = radius});
}

static void add_outline(Pen *pen, Point from, Point to, Color color, float thickness,
                        float radius) {
    VEC_PUSH(&pen->picture->shapes, (PictureShape){SHAPE_BOX,
                                                   {from, to},
                                                   COLOR_NONE,
                                                   color,
                                                   thickness,
                                                   radius,
                                                   .is_dashed = pen->mark->is_dashed});
}

static void add_line(Pen *pen, Point from, Point to, Color color, float thickness) {
    VEC_PUSH(&pen->picture->shapes, (PictureShape){SHAPE_LINE,
                                                   {from, to},
                                                   .stroke = color,
                                                   .thickness = thickness,
                                                   .is_dashed = pen->mark->is_dashed});
}

static PictureFont font_of(const DrawingMark *mark) {
    float scale = mark->scale > 0 ? mark->scale : 1;
    bool is_bold = mark->style == STYLE_BOLD || mark->is_singled_out;
    return (PictureFont){scale * COLUMN / TYPESET_LETTER_WIDTH, !mark->is_prose, is_bold};
}

// `share` of its width lies left of `anchor`.
static void add_text(Pen *pen, Point anchor, float share, Color color) {
    PictureFont font = font_of(pen->mark);
    anchor.x -= share * typeset_width(font, pen->mark->text);
    typeset_line(pen->picture, pen->arena, anchor, font, color, pen->mark->text);
}

static void add_dots(Pen *pen, Point middle, Point step) {
    for (int i = -1; i <= 1; i++) {
        Point at = moved(middle, (float)i * step.x, (float)i * step.y);
        add_box(pen, moved(at, -1.4f, -1.4f), moved(at, 1.4f, 1.4f), PALETTE_FAINT_INK, 1.4f);
    }
}

// Lines that rise to the right. They run on from one patch into the next.
static void add_hatching(Pen *pen, Point from, Point to, Color color) {
    enum { SPACING = 8 };
    for (int line = (int)ceilf((from.x + from.y) / SPACING);; line++) {
        float sum = (float)line * SPACING;
        if (sum >= to.x + to.y) return;
        float left = fmaxf(from.x, sum - to.y);
        float right = fminf(to.x, sum - from.y);
        add_line(pen, (Point){left, sum - left}, (Point){right, sum - right}, color, 1);
    }
}

static void add_patch(Pen *pen, Point from, Point to) {
    const DrawingMark *mark = pen->mark;
    float side = fminf(to.x - from.x, to.y - from.y);
    float inset = side < 14 ? 0.5f : 1;
    if (side < 7) inset = -0.15f; // gaps would wash out the colour, and so would seams
    float radius = side < 14 ? 0 : fminf(side / 7, 5);
    from = moved(from, inset, inset);
    to = moved(to, -inset, -inset);
    Color fill = palette_fill(mark->style, mark->heat);
    if (mark->is_singled_out && mark->kind == MARK_CELL) fill = palette_fill(STYLE_MARKED, 0);
    // Hatching marks what is lost, so a dark style only tints it.
    if (mark->is_hatched && color_brightness(fill) < 0.5f)
        fill = color_blend(fill, PALETTE_PAPER, 0.88f);
    add_box(pen, from, to, fill, radius);
    if (mark->is_hatched)
        add_hatching(pen, moved(from, inset, inset), moved(to, -inset, -inset),
                     color_blend(fill, palette_ink(mark->style), *mark->text ? 0.25f : 0.5f));
    add_text(pen, between(from, to), 0.5f,
             mark->style == STYLE_DIM ? PALETTE_FAINT_INK : palette_ink_on(fill));
    if (mark->is_singled_out) add_outline(pen, from, to, PALETTE_INK, 2.5f, radius);
}

static void add_cell(Pen *pen) {
    const DrawingMark *mark = pen->mark;
    Point from = moved(pen->corner, -COLUMN / 2.0f, 0);
    Point to = moved(pen->far, COLUMN / 2.0f, 0);
    add_patch(pen, from, to);
    if (!*mark->text && mark->style == STYLE_DIM) add_dots(pen, between(from, to), (Point){0});
    if (mark->starts_group) add_line(pen, from, (Point){from.x, to.y}, PALETTE_INK, 2.5f);
}

// It is drawn out to hold a long text.
static void add_disc(Pen *pen) {
    const DrawingMark *mark = pen->mark;
    Point middle = middle_of(mark->row, mark->column);
    float radius = (float)mark->height * ROW / 2;
    float reach = fmaxf(radius, typeset_width(font_of(mark), mark->text) / 2 + 4);
    Color fill = *mark->text ? palette_fill(mark->style, 0) : palette_ink(mark->style);
    add_box(pen, moved(middle, -reach, -radius), moved(middle, reach, radius), fill, radius);
    add_text(pen, middle, 0.5f, palette_ink_on(fill));
}

static Color line_color(Style style) {
    return style == STYLE_DIM ? color_blend(PALETTE_WALL, PALETTE_PAPER, 0.3f) : palette_ink(style);
}

static float line_thickness(Style style) {
    if (style == STYLE_MARKED) return 3.2f;
    return style == STYLE_DIM ? 1.2f : 1.7f;
}

static void add_arrow(Pen *pen) {
    const DrawingMark *mark = pen->mark;
    Point from = middle_of(mark->row, mark->column);
    Point tip = middle_of(mark->end.row, mark->end.column);
    float length = hypotf(tip.x - from.x, tip.y - from.y);
    if (length < 1) return;
    Point heading = {(tip.x - from.x) / length, (tip.y - from.y) / length};
    if (mark->is_curved) heading = (Point){0, 1};
    float head = fminf(9, length);
    Point neck = moved(tip, -head * heading.x, -head * heading.y);
    Color color = line_color(mark->style);
    float thickness = line_thickness(mark->style);
    if (mark->is_curved) {
        // Long arrows side by side stay apart only if they are nearly straight.
        float bend = (neck.y - from.y) * fmaxf(0.6f - fabsf(neck.x - from.x) / 500, 0.16f);
        VEC_PUSH(&pen->picture->shapes,
                 (PictureShape){SHAPE_CURVE,
                                {from, moved(from, 0, bend), moved(neck, 0, -bend), neck},
                                .stroke = color,
                                .thickness = thickness});
    } else {
        add_line(pen, from, neck, color, thickness);
    }
    Point side = {-heading.y * head * 0.42f, heading.x * head * 0.42f};
    VEC_PUSH(&pen->picture->shapes,
             (PictureShape){SHAPE_POLYGON,
                            {tip, moved(neck, side.x, side.y), moved(neck, -side.x, -side.y)},
                            .fill = color});
}

// A frame, or a rule, which is a frame one row high.
static void add_frame(Pen *pen) {
    const DrawingMark *mark = pen->mark;
    Point from = middle_of(mark->row, mark->column);
    Point to = middle_of(mark->row + mark->height - 1, mark->column + mark->width - 1);
    if (mark->kind == MARK_FRAME)
        add_outline(pen, from, to, PALETTE_WALL, 1.5f, 8);
    else
        add_line(pen, from, to, PALETTE_WALL, 1);
    if (!*mark->text) return;
    Point start = moved(from, 1.5f * COLUMN, 0);
    float length = (float)unicode_width(mark->text) * COLUMN;
    add_box(pen, moved(start, -5, -3), moved(start, length + 5, 3), PALETTE_PAPER, 0);
    add_text(pen, start, 0, palette_ink(mark->style));
}

static void add_label(Pen *pen) {
    const DrawingMark *mark = pen->mark;
    if (mark->align == ALIGN_AS_CELL) {
        add_text(pen, between(pen->corner, pen->far), 0.5f, palette_ink(mark->style));
        return;
    }
    float share = (float)mark->align / ALIGN_LAST;
    Point anchor = moved(pen->corner, share * COLUMN, ROW / 2.0f);
    add_text(pen, anchor, share, palette_ink(mark->style));
}

static void add_raster(Pen *pen) {
    const PictureImage *image = pen->mark->image;
    Point far = moved(pen->corner, image->width * image->scale, image->height * image->scale);
    VEC_PUSH(&pen->picture->shapes,
             (PictureShape){SHAPE_IMAGE, {pen->corner, far}, .image = image});
}

static void add_shapes(Pen *pen) {
    const DrawingMark *mark = pen->mark;
    Point middle = middle_of(mark->row, mark->column);
    switch (mark->kind) {
    case MARK_TEXT: add_label(pen); break;
    case MARK_CELL: add_cell(pen); break;
    case MARK_PATCH: add_patch(pen, pen->corner, pen->far); break;
    case MARK_DISC: add_disc(pen); break;
    case MARK_LINE:
        add_line(pen, middle, middle_of(mark->end.row, mark->end.column), line_color(mark->style),
                 line_thickness(mark->style));
        break;
    case MARK_ARROW: add_arrow(pen); break;
    case MARK_FRAME:
    case MARK_RULE: add_frame(pen); break;
    case MARK_BRACE:
        add_box(pen, moved(pen->corner, 0, 2), moved(pen->far, -2, -2),
                palette_fill(mark->style, 0), 4);
        break;
    case MARK_GAP_ACROSS: add_dots(pen, between(pen->corner, pen->far), (Point){6, 0}); break;
    case MARK_GAP_DOWN: add_dots(pen, middle, (Point){0, 6}); break;
    case MARK_OUTLINE:
        add_outline(pen, pen->corner, pen->far, line_color(mark->style),
                    line_thickness(mark->style), 3);
        break;
    case MARK_RASTER: add_raster(pen); break;
    }
}

void mark_add_shapes(Picture *picture, Arena *arena, const DrawingMark *mark) {
    Point corner = {mark->column * COLUMN, mark->row * ROW};
    Pen pen = {picture, arena, mark, corner,
               moved(corner, mark->width * COLUMN, mark->height * ROW)};
    size_t first = picture->shapes.count;
    add_shapes(&pen);
    for (size_t i = first; i < picture->shapes.count; i++)
        picture->shapes.items[i].stage = mark->stage;
}
