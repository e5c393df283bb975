#include <inttypes.h>
#include <math.h>

#include "show/flow_sheet.h"

enum { MOST_TRACKS = 4 };

static const DataflowValue *value_of(const FlowSheet *sheet, uint32_t id) {
    return &sheet->rows.steps->flow->values.items[id];
}

static unsigned line_of(const FlowSheet *sheet, const FlowRow *row) {
    return sheet->rows.steps->flow->trace->lines.items[row->line].source.line;
}

// Whether a straight arrow starts where `link` does, and no arrow runs the other way.
static bool may_branch_off(const FlowLinks *links, const FlowLink *link) {
    bool has_straight = false;
    VEC_EACH (other, &links->all) {
        if (other->distance && (other->distance < 0) != (link->distance < 0)) return false;
        has_straight |= !other->distance && other->from == link->from;
    }
    return has_straight;
}

// On a terminal, an arrow that is not straight arrives beside the middle of its cell. It branches
// off a straight one, or else leaves beside the middle too.
static DrawingMark route(const FlowSheet *sheet, const FlowLinks *links, const FlowLink *link) {
    double side = (link->distance > 0) - (link->distance < 0);
    double start = flow_sheet_middle(sheet, link->from) - (may_branch_off(links, link) ? 0 : side);
    return (DrawingMark){MARK_ARROW, sheet->row, start,
                         .style = link->distance ? FLOW_THREAD_STYLE : STYLE_DIM,
                         .end = {.column = flow_sheet_middle(sheet, link->to) + side}};
}

static bool collide(const DrawingMark *a, const DrawingMark *b) {
    if (a->turn_row != b->turn_row || a->column == a->end.column) return false;
    if (a->column == b->column || a->end.column == b->end.column) return false;
    if (a->column == b->end.column && a->end.column == b->column) return false;
    return fmin(a->column, a->end.column) <= fmax(b->column, b->end.column) &&
           fmin(b->column, b->end.column) <= fmax(a->column, a->end.column);
}

// Gives each arrow a row to run across in. The result is how many that takes, or 0 if too many.
static size_t lay_tracks(const FlowSheet *sheet, const FlowLinks *links, DrawingMark *arrows) {
    size_t tracks = 1;
    for (size_t i = 0; i < links->all.count; i++) {
        if (links->all.items[i].from == SIZE_MAX) return 0;
        arrows[i] = route(sheet, links, &links->all.items[i]);
        arrows[i].turn_row = sheet->row;
        for (size_t other = 0; links->all.items[i].distance && other < i;) {
            bool collides = collide(&arrows[other], &arrows[i]);
            arrows[i].turn_row += collides;
            other = collides ? 0 : other + 1;
        }
        tracks = MAX(tracks, (size_t)(arrows[i].turn_row - sheet->row) + 1);
        if (tracks > MOST_TRACKS) return 0;
    }
    return tracks;
}

// Where arrows would be a tangle, each value has over it the index that it came from.
static void draw_numbers(FlowSheet *sheet, const FlowLinks *links) {
    Drawing *drawing = sheet->drawing;
    for (const FlowLink *link = links->all.items, *end = link + links->all.count; link < end;) {
        double middle = flow_sheet_middle(sheet, link->to);
        const char *number = NULL;
        for (size_t to = link->to; link < end && link->to == to; link++) {
            if (!link->distance)
                drawing_add(drawing,
                            (DrawingMark){MARK_ARROW, sheet->row, middle, .style = STYLE_DIM,
                                          .end = {sheet->row, middle}});
            else if (!number)
                number =
                    drawing_format(drawing, "%" PRIu64, value_of(sheet, link->source)->element);
            else if (!strchr(number, '+') && (double)strlen(number) + 1 < sheet->pitch)
                number = drawing_format(drawing, "%s+", number);
        }
        if (number) drawing_text(drawing, sheet->row, middle + 1, (Style)FLOW_THREAD_STYLE, number);
    }
    sheet->has_numbers = true;
}

// A terminal's arrows all start in the row above, so it says if some really come from further up.
static void name_far_source(FlowSheet *sheet, const FlowRow *row, const FlowLinks *links) {
    if (!row[-1].step) return; // inputs are stacked, and all are read
    VEC_EACH (link, &links->all) {
        uint32_t array = value_of(sheet, link->source)->array;
        if (array == row[-1].array) continue;
        const char *name = sheet->rows.steps->flow->arrays.items[array].name;
        sheet->far_source =
            drawing_format(sheet->drawing, "On line %u, arrows come from `%s`, further up.",
                           line_of(sheet, row), name);
        return;
    }
}

static void draw_text(FlowSheet *sheet, const FlowRow *row, const FlowLinks *links) {
    Drawing *drawing = sheet->drawing;
    DrawingMark *arrows = ARENA_ARRAY(&drawing->arena, DrawingMark, links->all.count);
    size_t tracks = lay_tracks(sheet, links, arrows);
    for (size_t i = 0; tracks && i < links->all.count; i++) {
        arrows[i].end.row = sheet->row + (double)tracks - 1;
        drawing_add(drawing, arrows[i]);
    }
    if (!tracks) draw_numbers(sheet, links);
    name_far_source(sheet, row, links);
    drawing_text(drawing, sheet->row, 0, STYLE_DIM,
                 drawing_format(drawing, "line %u", line_of(sheet, row)));
    sheet->row += MAX(tracks, 1);
}

static void add_label(FlowSheet *sheet, double row, Style style, const char *text) {
    drawing_add(sheet->drawing,
                (DrawingMark){MARK_TEXT, row, sheet->left - 2.5, .style = style, .text = text,
                              .align = ALIGN_LAST, .is_prose = true, .scale = 0.92f});
}

static void draw_label(FlowSheet *sheet, const FlowRow *row, const FlowLinks *links,
                       double height) {
    Drawing *drawing = sheet->drawing;
    double middle = sheet->row + height / 2 - 0.5;
    const char *line = drawing_format(drawing, "line %u", line_of(sheet, row));
    if (links->is_straight) {
        add_label(sheet, middle, STYLE_DIM, line);
        return;
    }
    const char *threads = drawing_format(drawing, "%zu thread%s", links->thread_count,
                                         text_plural(links->thread_count));
    if (links->has_idle) threads = drawing_format(drawing, "%zu useful", links->thread_count);
    if (!links->stride) {
        add_label(sheet, middle - 0.4, STYLE_PLAIN, threads);
        add_label(sheet, middle + 0.4, STYLE_DIM, line);
        return;
    }
    add_label(sheet, middle - 0.4, STYLE_PLAIN,
              drawing_format(drawing, "stride %" PRIu64, links->stride));
    add_label(sheet, middle + 0.4, STYLE_DIM, drawing_format(drawing, "%s, %s", threads, line));
}

// `end` is the place at which it arrives.
static void draw_link(FlowSheet *sheet, size_t index, const FlowLink *link, DrawingPlace end) {
    DrawingMark arrow = {MARK_ARROW, sheet->row - 0.45, .style = STYLE_PLAIN, .end = end,
                         .is_curved = true};
    if (link->from == SIZE_MAX) {
        arrow.column = end.column + (link->distance > 0 ? 0.7 : -0.7) * sheet->pitch;
        arrow.row = (arrow.row + end.row) / 2;
        arrow.is_curved = false;
        arrow.style = STYLE_DIM;
        sheet->has_stubs = true;
        drawing_add(sheet->drawing, arrow);
        return;
    }
    arrow.column = flow_sheet_middle(sheet, link->from);
    if (link->distance) arrow.style = STYLE_SERIES;
    const FlowRow *row = flow_shown_row(&sheet->rows, index);
    if (value_of(sheet, row->cells[link->to])->is_atomic && row->count > 1)
        arrow.style = STYLE_SERIES + link->to % STYLE_SERIES_COUNT;
    if (link->from_row + 1 < index) {
        // It passes between the cells of the rows on the way.
        DrawingPlace start = {sheet->bottoms[link->from_row] - 0.55,
                              arrow.column - sheet->pitch / 2 + 0.7};
        DrawingPlace side = {start.row + 0.3, arrow.column - sheet->pitch / 2};
        arrow.column = side.column;
        drawing_add(sheet->drawing, (DrawingMark){MARK_LINE, start.row, start.column, .end = side});
        drawing_add(sheet->drawing, (DrawingMark){MARK_LINE, side.row, side.column,
                                                  .end = {arrow.row, side.column}});
    }
    drawing_add(sheet->drawing, arrow);
}

// Lanes are their own threads, and an element that several threads wrote has no one thread.
static bool shows_threads(const FlowSheet *sheet, const FlowRow *row, const FlowLinks *links) {
    if (links->is_straight || row->array == DATAFLOW_LANES) return false;
    for (size_t i = 1; i < row->count; i++)
        if (value_of(sheet, row->values[i])->element ==
            value_of(sheet, row->values[i - 1])->element)
            return false;
    return true;
}

static void draw_threads(FlowSheet *sheet, const FlowRow *row, const FlowLinks *links,
                         double middle) {
    const Dataflow *flow = sheet->rows.steps->flow;
    for (size_t slot = 0; slot < sheet->rows.slot_count; slot++) {
        const DataflowValue *value = value_of(sheet, row->cells[slot]);
        if (sheet->rows.row_of[row->cells[slot]] != row - sheet->rows.all.items + 1) continue;
        if (flow_is_idle(links, value)) continue;
        uint64_t blocks_before = trace_block_of(flow->trace, value->thread) - flow->first_block;
        uint64_t thread = blocks_before * dim3_volume(flow->trace->block) +
                          trace_rank_of(flow->trace, value->thread);
        drawing_add(sheet->drawing,
                    (DrawingMark){MARK_DISC, middle, flow_sheet_middle(sheet, slot), .height = 0.96,
                                  .style = (Style)FLOW_THREAD_STYLE,
                                  .text = drawing_format(sheet->drawing, "%" PRIu64, thread),
                                  .scale = 0.82f});
    }
    sheet->has_threads = true;
}

// The most arrows that pass between two neighbouring slots, less one.
static size_t count_abreast(const FlowSheet *sheet, const FlowLinks *links) {
    size_t most = 1;
    for (size_t slot = 1; slot < sheet->rows.slot_count; slot++) {
        size_t count = 0;
        VEC_EACH (link, &links->all)
            if (link->from != SIZE_MAX) count += (link->from < slot) != (link->to < slot);
        most = MAX(most, count);
    }
    return most - 1;
}

static void draw_picture(FlowSheet *sheet, size_t index, const FlowLinks *links) {
    const FlowRow *row = flow_shown_row(&sheet->rows, index);
    bool has_threads = shows_threads(sheet, row, links);
    double height = sheet->rows.shown_count > 8 ? 1.8 : 2.1;
    height += 0.6 * has_threads + 0.24 * (double)MIN(count_abreast(sheet, links), 9);
    if (links->is_straight) height = 1.1;
    double bottom = sheet->row + height - 0.5;
    double end_row = bottom - (has_threads ? 0.98 : 0);
    VEC_EACH (link, &links->all)
        draw_link(sheet, index, link, (DrawingPlace){end_row, flow_sheet_middle(sheet, link->to)});
    if (has_threads) draw_threads(sheet, row, links, bottom - 0.48);
    draw_label(sheet, row, links, height);
    sheet->row += height;
}

void flow_draw_arrows(FlowSheet *sheet, size_t index, const FlowLinks *links) {
    const size_t *shown = sheet->rows.shown;
    if (!index || shown[index] != shown[index - 1] + 1) return; // the row above is not shown
    sheet->has_example |= links->example != SIZE_MAX;
    if (sheet->drawing->is_picture)
        draw_picture(sheet, index, links);
    else
        draw_text(sheet, flow_shown_row(&sheet->rows, index), links);
}
