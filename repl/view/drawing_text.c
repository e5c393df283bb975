#include "view/drawing_text.h"

#include <math.h>

#include "view/output.h"
#include "view/unicode.h"

enum { PROSE_COLUMNS = 100 };
enum { UP = 1, DOWN = 2, LEFT = 4, RIGHT = 8 };

// What starts at one place on the screen. It hides as many places as it is wide.
typedef struct Spot {
    const char *text;
    Style style;
    unsigned arms; // of the lines that meet there
} Spot;

typedef struct TextRaster {
    const View *view;
    Spot *spots;
    long rows, columns;
} TextRaster;

// A mark's place, in whole characters.
typedef struct Box {
    long row, column, width, height;
} Box;

static Spot *spot_at(TextRaster *raster, long row, long column) {
    if (row < 0 || row >= raster->rows) return NULL;
    if (column < 0 || column >= raster->columns) return NULL;
    return &raster->spots[row * raster->columns + column];
}

static void put(TextRaster *raster, long row, long column, Style style, const char *text) {
    Spot *spot = spot_at(raster, row, column);
    if (spot && *text) *spot = (Spot){text, style, 0};
}

static void put_aligned(TextRaster *raster, const DrawingMark *mark, Box box, MarkAlign align) {
    long length = unicode_width(mark->text);
    if (align == ALIGN_MIDDLE) box.column -= length / 2;
    if (align == ALIGN_LAST) box.column -= length - 1;
    if (align == ALIGN_AS_CELL) box.column += box.width - length;
    put(raster, box.row, MAX(box.column, 0), mark->style, mark->text);
}

// A line between two corners, with its title near the left one.
static void put_edge(TextRaster *raster, Box box, const char *const glyphs[3], Style style,
                     const char *title) {
    long last = box.column + box.width - 1;
    for (long at = box.column + 1; at < last; at++) put(raster, box.row, at, STYLE_DIM, glyphs[1]);
    put(raster, box.row, last, STYLE_DIM, glyphs[2]);
    put(raster, box.row, box.column, STYLE_DIM, glyphs[0]);
    long length = unicode_width(title);
    if (!length) return;
    long start = box.column + 2 + (length + 6 <= box.width);
    put(raster, box.row, start - 1, STYLE_PLAIN, " ");
    put(raster, box.row, start, style, title);
    put(raster, box.row, start + length, STYLE_PLAIN, " ");
}

static void put_frame(TextRaster *raster, const DrawingMark *mark, Box box) {
    const Glyphs *g = raster->view->glyphs;
    Box bottom = {box.row + box.height - 1, box.column, box.width, 1};
    put_edge(raster, box, (const char *[]){g->top_left, g->across, g->top_right}, mark->style,
             mark->text);
    put_edge(raster, bottom, (const char *[]){g->bottom_left, g->across, g->bottom_right},
             mark->style, "");
    for (long row = box.row + 1; row < bottom.row; row++) {
        put(raster, row, box.column, STYLE_DIM, g->down);
        put(raster, row, box.column + box.width - 1, STYLE_DIM, g->down);
    }
}

static void put_brace(TextRaster *raster, const DrawingMark *mark, Box box) {
    const Glyphs *g = raster->view->glyphs;
    for (long i = 0; i < box.height; i++) {
        const char *glyph = g->brace_middle;
        if (i + 1 == box.height) glyph = g->brace_bottom;
        if (i == 0) glyph = g->brace_top;
        put(raster, box.row + i, box.column, mark->style, glyph);
    }
}

static void put_cell(TextRaster *raster, const DrawingMark *mark, Box box) {
    static const char *const shades[STYLE_HEAT_COUNT] = {"_", ".", ":", "-", "=", "+", "#", "@"};
    const View *view = raster->view;
    long end = box.column + box.width;
    bool is_heat = mark->style >= STYLE_HEAT;
    const char *text = mark->text;
    if (!*text && !is_heat) text = mark->style == STYLE_DIM ? view->glyphs->absent : "#";
    const char *filler = " ";
    if (!*text && is_heat && !view->out.color) filler = shades[mark->style - STYLE_HEAT];
    long start = end - (long)unicode_width(text);
    for (long at = box.column - 1; is_heat && at < start; at++)
        put(raster, box.row, at, mark->style, filler);
    put(raster, box.row, start, mark->is_singled_out ? STYLE_MARKED : mark->style, text);
    if (mark->starts_group)
        put(raster, box.row, box.column - 1, STYLE_PLAIN, view->glyphs->dashed_down);
    if (!mark->is_singled_out) return;
    put(raster, box.row, start - 1, STYLE_MARKED, "[");
    put(raster, box.row, end, STYLE_MARKED, "]");
}

static void put_patch(TextRaster *raster, const DrawingMark *mark, Box box) {
    if (*mark->text) {
        Box middle = {box.row + box.height / 2, box.column + box.width / 2, 1, 1};
        put_aligned(raster, mark, middle, ALIGN_MIDDLE);
        if (!mark->is_singled_out) return;
        long length = unicode_width(mark->text);
        put(raster, middle.row, middle.column - length / 2 - 1, mark->style, "[");
        put(raster, middle.row, middle.column - length / 2 + length, mark->style, "]");
        return;
    }
    const Glyphs *g = raster->view->glyphs;
    const char *glyph = mark->style == STYLE_DIM ? g->absent : g->bar_full;
    if (mark->is_hatched) glyph = g->hatched;
    for (long row = box.row; row < box.row + box.height; row++)
        for (long at = box.column; at < box.column + box.width; at++)
            put(raster, row, at, mark->style, glyph);
}

static void add_arms(TextRaster *raster, long row, long column, Style style, unsigned arms) {
    Spot *spot = spot_at(raster, row, column);
    if (!spot) return;
    arms |= spot->arms;
    // Where lines only cross, the upright one is on top.
    if (arms == (UP | DOWN | LEFT | RIGHT)) arms = UP | DOWN;
    *spot = (Spot){raster->view->glyphs->joints[arms], style, arms};
}

static void put_arrow(TextRaster *raster, const DrawingMark *mark, Box box) {
    long last_row = lround(mark->end.row);
    long last = lround(mark->end.column);
    long turn = last == box.column ? last_row + 1 : lround(mark->turn_row);
    for (long row = box.row; row <= last_row; row++) {
        if (row != turn)
            add_arms(raster, row, row < turn ? box.column : last, mark->style, UP | DOWN);
    }
    if (last == box.column) return;
    bool goes_right = last > box.column;
    add_arms(raster, turn, box.column, mark->style, UP | (goes_right ? RIGHT : LEFT));
    add_arms(raster, turn, last, mark->style, DOWN | (goes_right ? LEFT : RIGHT));
    for (long at = MIN(box.column, last) + 1; at < MAX(box.column, last); at++)
        add_arms(raster, turn, at, mark->style, LEFT | RIGHT);
}

static void put_line(TextRaster *raster, const DrawingMark *mark, Box box) {
    const Glyphs *g = raster->view->glyphs;
    long down = lround(mark->end.row) - box.row;
    long across = lround(mark->end.column) - box.column;
    const char *glyph = g->absent;
    if (!down) glyph = mark->is_dashed ? g->dashed_across : g->across;
    if (!across) glyph = mark->is_dashed ? g->dashed_down : g->down;
    long steps = MAX(labs(down), labs(across));
    for (long step = 0; step <= steps; step++) {
        double share = (double)step / (double)MAX(steps, 1);
        put(raster, box.row + lround(share * down), box.column + lround(share * across),
            mark->style, glyph);
    }
}

static void put_mark(TextRaster *raster, const DrawingMark *mark) {
    const Glyphs *g = raster->view->glyphs;
    Box box = {lround(mark->row), lround(mark->column), lround(mark->width), lround(mark->height)};
    switch (mark->kind) {
    case MARK_TEXT: put_aligned(raster, mark, box, mark->align); break;
    case MARK_CELL: put_cell(raster, mark, box); break;
    case MARK_PATCH: put_patch(raster, mark, box); break;
    case MARK_DISC:
        put(raster, box.row, box.column, mark->style, *mark->text ? "" : g->disc);
        put_aligned(raster, mark, box, ALIGN_MIDDLE);
        break;
    case MARK_LINE: put_line(raster, mark, box); break;
    case MARK_ARROW: put_arrow(raster, mark, box); break;
    case MARK_FRAME: put_frame(raster, mark, box); break;
    case MARK_RULE:
        put_edge(raster, box, (const char *[]){g->tee_left, g->dashed_across, g->tee_right},
                 mark->style, mark->text);
        break;
    case MARK_BRACE: put_brace(raster, mark, box); break;
    case MARK_GAP_ACROSS: put(raster, box.row, box.column, STYLE_DIM, g->ellipsis); break;
    case MARK_GAP_DOWN: put(raster, box.row, box.column, STYLE_DIM, g->ellipsis_down); break;
    case MARK_OUTLINE:
    case MARK_RASTER: break;
    }
}

static void show_marks(const Drawing *drawing, View *view) {
    TextRaster raster = {view, .rows = drawing->rows, .columns = drawing->columns + 1};
    raster.spots = mem_alloc((raster.rows * raster.columns + 1) * sizeof *raster.spots);
    VEC_EACH (mark, &drawing->marks) put_mark(&raster, mark);
    Line line = output_new_line(&view->out);
    for (long row = 0; row < raster.rows; row++) {
        for (long column = 0; column < raster.columns; column++) {
            Spot spot = *spot_at(&raster, row, column);
            if (!spot.text || (size_t)column < line.columns) continue;
            line_skip_to(&line, column);
            line_put(&line, spot.style, spot.text);
        }
        output_line(view, &view->out, &line);
    }
    free(raster.spots);
}

static void add_paragraph(Drawing *lines, const Caption *caption) {
    char *text = arena_strdup(&lines->arena, caption->text);
    for (char *tick; caption->kind == CAPTION_TITLE && (tick = strchr(text, '`'));)
        memmove(tick, tick + 1, strlen(tick));
    size_t columns = caption->kind == CAPTION_CODE ? lines->room : MIN(lines->room, PROSE_COLUMNS);
    size_t indent = 0;
    for (const char *rest = text; *rest; indent = caption->hang) {
        size_t length = unicode_wrap(rest, columns - indent);
        drawing_text(lines, lines->rows, indent, caption->style,
                     arena_strndup(&lines->arena, rest, length));
        rest += length + strspn(rest + length, " ");
    }
}

// `column` is where the key before it ended, or 0. Gives where this one does.
static size_t add_key(Drawing *lines, const Caption *key, size_t column) {
    DrawingMark sample = key->sample;
    size_t length = unicode_width(key->text);
    size_t width = (size_t)sample.width + (length ? 1 + length : 0);
    bool continues = column && column + 3 + width <= MIN(lines->room, PROSE_COLUMNS);
    size_t start = continues ? column + 3 : 1;
    sample.row = lines->rows - continues;
    sample.column = start;
    sample.end = (DrawingPlace){sample.row, sample.column + sample.width - 1};
    drawing_add(lines, sample);
    size_t text_column = start + (size_t)sample.width + 1;
    drawing_text(lines, sample.row, text_column, key->style,
                 drawing_cut(lines, key->text, lines->room - MIN(text_column, lines->room)));
    return start + width;
}

static void show_captions(const Drawing *drawing, View *view, bool is_above) {
    Drawing lines = {.room = drawing->room};
    size_t key_end = 0;
    VEC_EACH (caption, &drawing->captions) {
        if (caption->is_above != is_above) continue;
        key_end = caption->kind == CAPTION_KEY ? add_key(&lines, caption, key_end) : 0;
        if (caption->kind == CAPTION_SPACE)
            lines.rows++;
        else if (caption->kind != CAPTION_KEY)
            add_paragraph(&lines, caption);
    }
    show_marks(&lines, view);
    drawing_free(&lines);
}

void drawing_show(const Drawing *drawing, View *view) {
    show_captions(drawing, view, true);
    show_marks(drawing, view);
    show_captions(drawing, view, false);
}
