#include "show/flow_tree.h"

#include <inttypes.h>
#include <math.h>

#include "show/flow_sheet.h"
#include "show/flow_text.h"
#include "view/unicode.h"

// What a cell is, in the order of the legend.
typedef enum CellRole {
    ROLE_GLOBAL,
    ROLE_SHARED,
    ROLE_LANES,
    ROLE_HALO,
    ROLE_IDLE,
    ROLE_KEPT,
    ROLE_COUNT
} CellRole;

static const struct {
    Style style;
    const char *meaning;
    bool is_hatched;
} roles[ROLE_COUNT] = {[ROLE_GLOBAL] = {STYLE_SERIES + 2, .meaning = "global memory"},
                       [ROLE_SHARED] = {STYLE_SERIES, .meaning = "shared memory"},
                       [ROLE_LANES] = {STYLE_SERIES + 6, .meaning = "registers"},
                       [ROLE_HALO] = {STYLE_SERIES + 1, "halo", .is_hatched = true},
                       [ROLE_IDLE] = {STYLE_DIM, "written, but never used", .is_hatched = true},
                       [ROLE_KEPT] = {STYLE_DIM, .meaning = "unchanged"}};

enum { MOST_ROWS = 14, FEWER_ROWS = 9 };
static const float INDEX_SCALE = 0.74f;

typedef struct Tree {
    FlowSheet sheet;
    int64_t core_start, core_end; // the columns of a tile that are no halo
    bool has_role[ROLE_COUNT];
    bool has_barrier;
    float scale; // of the values' type
} Tree;

static const DataflowValue *value_of(const Tree *tree, uint32_t id) {
    return &tree->sheet.rows.steps->flow->values.items[id];
}

// A tile has a halo if its results each read several of its elements, and line up with its middle.
static void find_halo(Tree *tree) {
    const FlowRows *rows = &tree->sheet.rows;
    const FlowRow *last = &rows->all.items[rows->all.count - 1];
    tree->core_start = INT64_MIN;
    tree->core_end = INT64_MAX;
    if (rows->steps->feeds_itself || last->count < 2 || rows->all.count < 2) return;
    const DataflowValue *middle = value_of(tree, last->values[last->count / 2]);
    size_t read = 0;
    for (uint32_t i = 0; i < middle->source_count; i++)
        read +=
            value_of(tree, dataflow_sources(rows->steps->flow, middle)[i])->array == last[-1].array;
    if (read < 2 || read >= last[-1].count ||
        !(last[-1].step ? last->is_aligned : last[-1].is_aligned))
        return;
    if (last[-1].count >= last->count + read) return;
    tree->core_start = (int64_t)value_of(tree, last->values[0])->element - last->base;
    tree->core_end =
        (int64_t)value_of(tree, last->values[last->count - 1])->element - last->base + 1;
}

static CellRole role_of(const Tree *tree, const FlowRow *row, size_t slot, const FlowLinks *links) {
    const FlowRows *rows = &tree->sheet.rows;
    uint32_t id = row->cells[slot];
    if (row->step && rows->row_of[id] != row - rows->all.items + 1) return ROLE_KEPT;
    if (flow_is_idle(links, value_of(tree, id))) return ROLE_IDLE;
    if (rows->columns[slot] < tree->core_start || rows->columns[slot] >= tree->core_end)
        return ROLE_HALO;
    if (row->array == DATAFLOW_LANES) return ROLE_LANES;
    return dataflow_is_global(rows->steps->flow, row->array) ? ROLE_GLOBAL : ROLE_SHARED;
}

static const char *index_text(Drawing *drawing, const DataflowValue *value) {
    return drawing_format(drawing, "%" PRIu64, value->element);
}

// The widest text of any row that is shown, in columns.
static double widest_text(Tree *tree) {
    Drawing *drawing = tree->sheet.drawing;
    const FlowRows *rows = &tree->sheet.rows;
    double widest = 1;
    for (size_t index = 0; index < rows->shown_count; index++) {
        const FlowRow *row = flow_shown_row(rows, index);
        double digits =
            (double)strlen(index_text(drawing, value_of(tree, row->values[row->count - 1])));
        widest = fmax(widest, drawing->is_picture ? digits * INDEX_SCALE : digits);
        for (size_t i = 0; i < row->count; i++)
            widest = fmax(widest, (double)strlen(flow_number(drawing, rows->steps->flow,
                                                             value_of(tree, row->values[i]))));
    }
    return widest;
}

static void place_slots(FlowSheet *sheet) {
    const FlowRows *rows = &sheet->rows;
    sheet->lefts = ARENA_ARRAY(&sheet->drawing->arena, double, rows->slot_count + 1);
    sheet->lefts[0] = sheet->left;
    for (size_t slot = 1; slot <= rows->slot_count; slot++) {
        bool follows_gap =
            slot < rows->slot_count && rows->columns[slot] != rows->columns[slot - 1] + 1;
        sheet->lefts[slot] = sheet->lefts[slot - 1] + sheet->pitch + follows_gap * sheet->gap;
    }
}

// A picture may be a little wider than a slide, if it then has every column.
static void lay_out_picture(Tree *tree) {
    FlowSheet *sheet = &tree->sheet;
    double room = (double)sheet->drawing->room - 18;
    double count = (double)flow_rows_count_columns(&sheet->rows);
    sheet->gap = 2.2;
    double widest = widest_text(tree);
    sheet->pitch = fmax(widest + 0.9, 3.3);
    if (count * sheet->pitch <= 1.3 * room) {
        sheet->pitch =
            fmax(sheet->pitch, fmin(room / count, sheet->rows.shown_count > 7 ? 11 : 7.5));
        room = count * sheet->pitch + 8 * sheet->gap;
    } else {
        sheet->pitch = fmax(sheet->pitch + 0.5, 4.8);
    }
    tree->scale = fmin((sheet->pitch - 0.9) / widest, 1.15);
    flow_rows_choose_columns(&sheet->rows, room / sheet->pitch, sheet->gap / sheet->pitch);
}

static void lay_out_text(Tree *tree) {
    FlowSheet *sheet = &tree->sheet;
    Drawing *drawing = sheet->drawing;
    size_t label = strlen("line 100");
    VEC_EACH (row, &sheet->rows.all)
        label = MAX(label,
                    unicode_width(flow_array_name(drawing, sheet->rows.steps->flow, row->array)));
    sheet->left = (double)label + 1;
    sheet->gap = 3;
    sheet->pitch = fmax(widest_text(tree) + 1, 4);
    double room = (double)drawing->room - sheet->left - 3;
    flow_rows_choose_columns(&sheet->rows, room / sheet->pitch, sheet->gap / sheet->pitch);
}

static void draw_cell(Tree *tree, const FlowRow *row, size_t slot, CellRole role, bool has_index) {
    FlowSheet *sheet = &tree->sheet;
    Drawing *drawing = sheet->drawing;
    const DataflowValue *value = value_of(tree, row->cells[slot]);
    const char *number = flow_number(drawing, sheet->rows.steps->flow, value);
    double middle = flow_sheet_middle(sheet, slot);
    DrawingMark index = {MARK_TEXT,
                         sheet->row,
                         middle,
                         .style = STYLE_DIM,
                         .text = index_text(drawing, value),
                         .align = ALIGN_MIDDLE,
                         .scale = INDEX_SCALE};
    DrawingMark text = {MARK_TEXT,      sheet->row + has_index, middle, .style = roles[role].style,
                        .text = number, .align = ALIGN_MIDDLE};
    tree->has_role[role] = true;
    if (drawing->is_picture) {
        double height = has_index ? 1.75 : 1.15;
        drawing_add(drawing, (DrawingMark){MARK_PATCH, sheet->row, sheet->lefts[slot] + 0.1,
                                           sheet->pitch - 0.2, height, roles[role].style,
                                           .text = " ", .is_hatched = roles[role].is_hatched});
        index.row -= 0.08;
        index.style = role == ROLE_HALO ? STYLE_PLAIN : STYLE_DIM;
        text.row = sheet->row + height - 1.08;
        text.scale = tree->scale;
        text.style = role >= ROLE_IDLE ? STYLE_DIM : STYLE_PLAIN;
    } else if (role >= ROLE_IDLE) {
        text.style = STYLE_DIM;
    } else if (!*number) {
        text.text = "#";
    }
    if (has_index) drawing_add(drawing, index);
    drawing_add(drawing, text);
}

static void draw_gaps(const FlowSheet *sheet, const FlowRow *row, double at) {
    const FlowRows *rows = &sheet->rows;
    for (size_t slot = 1; slot < rows->slot_count; slot++) {
        if (rows->columns[slot] == rows->columns[slot - 1] + 1) continue;
        if (!row->cells[slot] || !row->cells[slot - 1]) continue;
        drawing_add(sheet->drawing,
                    (DrawingMark){MARK_GAP_ACROSS, at, sheet->lefts[slot] - sheet->gap,
                                  .width = sheet->gap});
    }
}

// Whether the row above has given the indices of all its cells already.
static bool repeats_indices(const FlowRows *rows, size_t index) {
    const FlowRow *row = flow_shown_row(rows, index);
    if (!index || flow_shown_row(rows, index - 1)->base != row->base) return false;
    for (size_t slot = 0; slot < rows->slot_count; slot++)
        if (row->cells[slot] && !flow_shown_row(rows, index - 1)->cells[slot]) return false;
    return true;
}

static void draw_row(Tree *tree, size_t index, const FlowLinks *links) {
    FlowSheet *sheet = &tree->sheet;
    Drawing *drawing = sheet->drawing;
    const FlowRow *row = flow_shown_row(&sheet->rows, index);
    bool has_index = !repeats_indices(&sheet->rows, index);
    for (size_t slot = 0; slot < sheet->rows.slot_count; slot++)
        if (row->cells[slot])
            draw_cell(tree, row, slot, role_of(tree, row, slot, links), has_index);
    double height = 1 + has_index;
    if (drawing->is_picture) height = has_index ? 1.75 : 1.15;
    double at = sheet->row + height - (drawing->is_picture ? 1.08 : 1);
    draw_gaps(sheet, row, at);
    const char *name = flow_array_name(drawing, sheet->rows.steps->flow, row->array);
    if (drawing->is_picture)
        drawing_add(drawing, (DrawingMark){MARK_TEXT, at, sheet->left - 2.5, .style = STYLE_BOLD,
                                           .text = name, .align = ALIGN_LAST});
    else
        drawing_text(drawing, at, 0, STYLE_BOLD, name);
    sheet->row += height;
    sheet->bottoms[index] = sheet->row;
}

static bool barrier_follows(const FlowRows *rows, const FlowRow *row) {
    for (const FlowRow *next = row + 1; row->step && next < rows->all.items + rows->all.count;
         next++)
        if (next->step) return next->step->phase != row->step->phase;
    return false;
}

static void draw_barrier(Tree *tree) {
    FlowSheet *sheet = &tree->sheet;
    double right = sheet->lefts[sheet->rows.slot_count];
    DrawingMark line = {MARK_LINE,
                        sheet->row - 1,
                        right,
                        .style = STYLE_DIM,
                        .end = {sheet->row - 1, right + 1},
                        .is_dashed = true};
    if (sheet->drawing->is_picture) {
        line.row = line.end.row = sheet->row - 0.32;
        line.column = sheet->left - 1;
        line.end.column = right;
    }
    drawing_add(sheet->drawing, line);
    tree->has_barrier = true;
}

static void draw_missing_rows(FlowSheet *sheet, size_t count) {
    Drawing *drawing = sheet->drawing;
    sheet->row += drawing->is_picture ? 0.4 : 0;
    drawing_add(drawing, (DrawingMark){MARK_GAP_DOWN, sheet->row, .column = sheet->left + 1});
    drawing_add(drawing,
                (DrawingMark){
                    MARK_TEXT, sheet->row, sheet->left + 3, .style = STYLE_DIM, .is_prose = true,
                    .text = drawing_format(drawing, "%zu more row%s", count, text_plural(count))});
    sheet->row += 1;
}

static void draw_rows(Tree *tree) {
    FlowSheet *sheet = &tree->sheet;
    Drawing *drawing = sheet->drawing;
    size_t count = sheet->rows.shown_count;
    sheet->bottoms = ARENA_ARRAY(&drawing->arena, double, count);
    for (size_t index = 0; index < count; index++) {
        const FlowRow *row = flow_shown_row(&sheet->rows, index);
        FlowLinks links = {0};
        if (row->step) {
            links = flow_links_find(&sheet->rows, index, drawing->is_picture ? 3 : 2);
            drawing->stage += index > 0;
            flow_draw_arrows(sheet, index, &links);
        } else if (index && drawing->is_picture) {
            sheet->row += flow_shown_row(&sheet->rows, index - 1)->step ? 1 : 0.5;
        }
        draw_row(tree, index, &links);
        VEC_FREE(&links.all);
        if (barrier_follows(&sheet->rows, row)) draw_barrier(tree);
        size_t missing =
            index + 1 < count ? sheet->rows.shown[index + 1] - sheet->rows.shown[index] - 1 : 0;
        if (missing) draw_missing_rows(sheet, missing);
    }
}

static void say(Drawing *drawing, const char *text) {
    drawing_caption(drawing, CAPTION_PROSE, STYLE_DIM, text);
}

static void add_legend(const Tree *tree) {
    const FlowSheet *sheet = &tree->sheet;
    Drawing *drawing = sheet->drawing;
    for (CellRole role = 0; drawing->is_picture && role < ROLE_COUNT; role++)
        if (tree->has_role[role])
            drawing_key(drawing,
                        (DrawingMark){MARK_PATCH, .style = roles[role].style,
                                      .is_hatched = roles[role].is_hatched},
                        roles[role].meaning);
    if (sheet->has_threads)
        drawing_key(drawing,
                    (DrawingMark){MARK_DISC, .style = (Style)FLOW_THREAD_STYLE, .text = "0",
                                  .scale = 0.82f},
                    "thread");
    if (sheet->has_stubs)
        drawing_key(drawing, (DrawingMark){MARK_ARROW, .style = STYLE_DIM},
                    "from a column that is left out");
    if (tree->has_barrier)
        drawing_key(drawing, (DrawingMark){MARK_LINE, .style = STYLE_DIM, .is_dashed = true},
                    "barrier");
    if (!drawing->is_picture && tree->has_role[ROLE_HALO])
        say(drawing, "What lies to either side of the last row is the halo.");
    if (sheet->has_numbers)
        say(drawing, "Between rows, a number is the index that the value below also came from.");
    if (sheet->far_source) say(drawing, sheet->far_source);
    if (sheet->has_example)
        say(drawing, "Each value reads many, so the arrows of only one are drawn.");
}

static const char *title_of(Drawing *drawing, const FlowSteps *steps) {
    const char *name = steps->flow->arrays.items[steps->subject].name;
    if (steps->feeds_itself) return drawing_format(drawing, "How `%s` changes, step by step", name);
    if (steps->items[steps->count - 1].array == steps->subject)
        return drawing_format(drawing, "Where `%s` comes from", name);
    return drawing_format(drawing, "Where `%s` comes from, and where it goes", name);
}

void flow_tree_draw(Drawing *drawing, const FlowSteps *steps) {
    // A launch that is small enough to have all its columns is worth all its rows too.
    bool is_large = steps->items->count > WARP_LANES || steps->count > MOST_ROWS;
    Tree tree = {.sheet = {drawing, .rows = flow_rows_make(&drawing->arena, steps,
                                                           is_large ? FEWER_ROWS : MOST_ROWS)}};
    flow_add_heading(drawing, steps, title_of(drawing, steps));
    find_halo(&tree);
    if (drawing->is_picture)
        lay_out_picture(&tree);
    else
        lay_out_text(&tree);
    place_slots(&tree.sheet);
    draw_rows(&tree);
    add_legend(&tree);
    flow_name_fields(drawing, steps);
    flow_add_notes(drawing, steps);
    flow_rows_free(&tree.sheet.rows);
}
