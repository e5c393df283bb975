#include "show/flow_board.h"

#include <inttypes.h>
#include <math.h>

#include "show/flow_text.h"
#include "view/unicode.h"

enum { WHOLE_SIDE = 64, LABELLED_CELLS = 144 };
static const double ASPECT = (double)DRAWING_COLUMN_PIXELS / DRAWING_ROW_PIXELS;
static const float SMALL_TYPE = 0.86f;

// All of a small array, and else what is used with a margin round it.
static BoardAxis window_of(int64_t least, int64_t most, int64_t size, int64_t whole, int64_t margin,
                           int64_t room) {
    if (most - least < room) margin = MIN(margin, (room - (most - least + 1)) / 2);
    int64_t first = size <= whole ? 0 : MAX(least - margin, 0);
    int64_t end = size <= whole ? size : MIN(most + 1 + margin, size);
    BoardAxis axis = {first, MAX(end, most + 1) - first, 1};
    while (axis.count > room * axis.step) axis.step *= 2;
    axis.first -= axis.first % axis.step;
    axis.count = (int64_t)divide_up(MAX(end, most + 1) - axis.first, axis.step);
    return axis;
}

// So that a matrix keeps its proportions, unless too little would be left of it.
static void match_step(BoardAxis *axis, BoardAxis other) {
    enum { FEWEST_CELLS = 16 };
    int64_t end = axis->first + axis->count * axis->step;
    if (other.step <= axis->step || end - axis->first < FEWEST_CELLS * other.step) return;
    axis->step = other.step;
    axis->first -= axis->first % axis->step;
    axis->count = (int64_t)divide_up(end - axis->first, axis->step);
}

static const char *label_of(Drawing *drawing, const FlowBoard *board, const PanelCell *cell) {
    const Dataflow *flow = board->panels->steps->flow;
    const DataflowValue *value = &flow->values.items[cell->value];
    bool tells_origin = board->panel->role == PANEL_TILE && !board->panels->steps->feeds_itself;
    if (!tells_origin || !cell->origin) return flow_number(drawing, flow, value);
    Subscripts at = flow_panels_locate(board->panels, cell->origin);
    if (board->panels->sizes[flow->values.items[cell->origin].array].rows == 1)
        return drawing_format(drawing, "[%" PRId64 "]", at.x);
    return drawing_format(drawing, "%" PRId64 ",%" PRId64, at.y, at.x);
}

// 0 if its cells are not to be labelled.
static double widest_label(Drawing *drawing, const FlowBoard *board) {
    if (board->panel->array != board->panels->steps->subject || board->panel->role == PANEL_INPUT)
        return 0;
    if (board->down.count * board->across.count > LABELLED_CELLS ||
        board->down.step * board->across.step > 1)
        return 0;
    size_t widest = 0;
    VEC_EACH (cell, &board->panel->cells)
        widest = MAX(widest, strlen(label_of(drawing, board, cell)));
    return (double)widest;
}

static void put_subscript(Text *text, const char *name, int64_t shift) {
    text_printf(text, "[%s", name);
    if (shift) text_printf(text, " %c %" PRId64, shift < 0 ? '-' : '+', imaxabs(shift));
    text_putc(text, ']');
}

static Subscripts shift_of(const FlowPanels *panels, const PanelCell *cell, bool is_turned) {
    Subscripts from = flow_panels_locate(panels, cell->origin);
    if (is_turned) return (Subscripts){from.z, from.y - cell->at.x, from.x - cell->at.y};
    return (Subscripts){from.z, from.y - cell->at.y, from.x - cell->at.x};
}

// "[y][x] from in[y + 15][x - 1]", if that holds for most of a tile. Else NULL.
static const char *formula_of(Drawing *drawing, const FlowBoard *board, bool is_turned) {
    const FlowPanel *tile = board->panel;
    const Dataflow *flow = board->panels->steps->flow;
    const PanelCell *model = NULL;
    size_t lead = 0;
    VEC_EACH (cell, &tile->cells) {
        if (!cell->origin || cell->at.z != tile->slice) continue;
        if (!lead) model = cell;
        Subscripts ours = shift_of(board->panels, cell, is_turned);
        Subscripts theirs = shift_of(board->panels, model, is_turned);
        lead = memcmp(&ours, &theirs, sizeof ours) ? lead - 1 : lead + 1;
    }
    if (lead < 2) return NULL;
    Subscripts shift = shift_of(board->panels, model, is_turned);
    uint32_t array = flow->values.items[model->origin].array;
    Text text = {0};
    text_printf(&text, "%s%s", drawing->is_picture ? "from " : "",
                flow_array_name(drawing, flow, array));
    if (flow->arrays.items[array].shape.rank > 2) text_printf(&text, "[%" PRId64 "]", shift.z);
    put_subscript(&text, is_turned ? "x" : "y", shift.y);
    put_subscript(&text, is_turned ? "y" : "x", shift.x);
    return arena_take_text(&drawing->arena, &text);
}

static void name_board(Drawing *drawing, FlowBoard *board) {
    const FlowPanel *panel = board->panel;
    const Dataflow *flow = board->panels->steps->flow;
    const Shape *shape = &flow->arrays.items[panel->array].shape;
    MatrixSize size = board->panels->sizes[panel->array];
    const char *name = flow_array_name(drawing, flow, panel->array);
    if (shape->rank > 2) name = drawing_format(drawing, "%s[%" PRId64 "]", name, panel->slice);
    board->title = name;
    board->caption = drawing_format(drawing, "%" PRIu64 " x %" PRIu64 "%s", size.rows, size.columns,
                                    size.is_inferred ? ", flat" : "");
    if (panel->role != PANEL_TILE) return;
    const char *formula = formula_of(drawing, board, false);
    if (!formula) formula = formula_of(drawing, board, true);
    if (formula) board->caption = formula;
    const char *noun = board->panels->steps->feeds_itself ? "step" : "phase";
    board->title = drawing_format(drawing, "%s[y][x]", name);
    if (board->panels->phase_count > 1)
        board->title = drawing_format(drawing, "%s, %s %u", board->title, noun, panel->phase + 1);
}

static void size_picture(FlowBoard *board, double label, double columns, double rows) {
    double across = (double)board->across.count;
    double down = (double)board->down.count;
    board->cell_width = fmin(fmin(columns / across, rows / down / ASPECT), label > 0 ? 5.5 : 3);
    board->cell_height = board->cell_width * ASPECT;
    double needed = label * SMALL_TYPE + 0.5;
    board->has_labels = label > 0 && needed * across <= columns && board->cell_height >= 0.75;
    if (board->has_labels) board->cell_width = fmax(board->cell_width, needed);
}

static void size_text(FlowBoard *board, double label, double columns) {
    double across = (double)board->across.count;
    board->has_labels = label > 0 && (label + 2) * across <= columns;
    board->cell_width = 2 * across <= columns ? 2 : 1;
    if (board->has_labels) board->cell_width = label + 2;
    board->cell_height = 1;
}

// The longest side that is drawn whole. Where no halo has to be made out, that is as long as leaves
// the block's part plain to see.
static int64_t whole_side(const Drawing *drawing, const FlowPanels *panels,
                          const FlowPanel *panel) {
    enum { TEXT_SIDE = 8, TILE_SIDE = 4096, MOST_BLOCKS_ACROSS = 16 };
    if (panel->role == PANEL_TILE) return panels->sizes[panel->array].is_inferred ? 0 : TILE_SIDE;
    if (!drawing->is_picture) return TEXT_SIDE;
    if (!dataflow_is_global(panels->steps->flow, panels->steps->subject))
        return panels->phase_count > 1 ? WHOLE_SIDE / 4 : WHOLE_SIDE;
    const FlowPanel *result = &panels->all.items[panels->all.count - 1];
    int64_t side = MIN(result->most.y - result->least.y, result->most.x - result->least.x) + 1;
    return panels->has_halo ? WHOLE_SIDE : MAX(MOST_BLOCKS_ACROSS * side, WHOLE_SIDE);
}

FlowBoard flow_board_fit(Drawing *drawing, const FlowPanels *panels, const FlowPanel *panel,
                         double columns, double rows) {
    MatrixSize size = panels->sizes[panel->array];
    bool is_picture = drawing->is_picture;
    int64_t whole = whole_side(drawing, panels, panel);
    int64_t margin = is_picture ? 3 : 1;
    if (panel->role == PANEL_TILE) margin = 0;
    FlowBoard board = {panels, panel, .top = is_picture ? 2.75 : 3};
    board.down = window_of(panel->least.y, panel->most.y, (int64_t)size.rows, whole, margin,
                           is_picture ? 72 : (int64_t)rows);
    size_t digits = strlen(drawing_format(drawing, "%" PRId64, panel->most.y));
    board.margin = (double)digits * (is_picture ? SMALL_TYPE : 1) + 1;
    columns = fmax(columns - board.margin, 4);
    board.across = window_of(panel->least.x, panel->most.x, (int64_t)size.columns, whole, margin,
                             is_picture ? 72 : (int64_t)columns);
    if (is_picture) {
        match_step(&board.down, board.across);
        match_step(&board.across, board.down);
        size_picture(&board, widest_label(drawing, &board), columns, rows);
    } else {
        size_text(&board, widest_label(drawing, &board), columns);
    }
    name_board(drawing, &board);
    double caption = (double)unicode_width(board.caption) * (is_picture ? SMALL_TYPE : 1);
    double words = fmax((double)unicode_width(board.title), caption);
    board.width = board.margin + fmax(board.cell_width * (double)board.across.count, words);
    board.height = board.top + board.cell_height * (double)board.down.count;
    return board;
}

DrawingMark flow_board_mark(Drawing *drawing, const FlowPanels *panels, PanelRole role,
                            const PanelCell *cell) {
    // The halo and the result have series of their own.
    static const unsigned series[] = {0, 5, 2, 7, 4, 6};
    bool has_phases = panels->phase_count > 1 && role != PANEL_RESULT;
    DrawingMark mark = {MARK_PATCH, .style = STYLE_SERIES + series[cell->phase % COUNT_OF(series)],
                        .scale = SMALL_TYPE};
    if (has_phases && !drawing->is_picture)
        mark.text = drawing_format(drawing, "%u", (cell->phase + 1) % 10);
    if (role == PANEL_RESULT) mark.style = STYLE_SERIES + 3;
    if (cell->is_halo)
        mark = (DrawingMark){MARK_PATCH, .style = STYLE_SERIES + 1, .scale = SMALL_TYPE,
                             .is_hatched = true};
    if (cell->is_constant && role == PANEL_TILE)
        mark = (DrawingMark){MARK_PATCH, .style = STYLE_PLAIN,
                             .text = drawing->is_picture ? NULL : "c", .scale = SMALL_TYPE,
                             .is_hatched = true};
    if (cell->is_example && !flow_board_outlines(drawing, panels))
        mark = (DrawingMark){MARK_PATCH, .style = drawing->is_picture ? STYLE_MARKED : STYLE_BOLD,
                             .text = drawing->is_picture ? NULL : "*", .scale = SMALL_TYPE};
    return mark;
}

static int weight_of(const PanelCell *cell) {
    return cell ? 1 + cell->is_halo + 2 * cell->is_example : 0;
}

// For each cell that is drawn, the most telling of those that it stands for, or NULL.
static const PanelCell **gather(Drawing *drawing, const FlowBoard *board) {
    const PanelCell **cells =
        ARENA_ARRAY(&drawing->arena, const PanelCell *, board->down.count * board->across.count);
    VEC_EACH (cell, &board->panel->cells) {
        if (cell->at.z != board->panel->slice) continue;
        int64_t row = (cell->at.y - board->down.first) / board->down.step;
        int64_t column = (cell->at.x - board->across.first) / board->across.step;
        const PanelCell **place = &cells[row * board->across.count + column];
        if (weight_of(cell) >= weight_of(*place)) *place = cell;
    }
    return cells;
}

static DrawingMark mark_of(Drawing *drawing, const FlowBoard *board, const PanelCell *cell) {
    if (!cell) return (DrawingMark){MARK_PATCH, .style = STYLE_DIM};
    DrawingMark mark = flow_board_mark(drawing, board->panels, board->panel->role, cell);
    if (!board->has_labels) {
        if (mark.text && board->cell_width == 2)
            mark.text = drawing_format(drawing, "%s%s", mark.text, mark.text);
        return mark;
    }
    const char *label = label_of(drawing, board, cell);
    const char *sign = " ";
    if (cell->is_halo) sign = "h";
    if (cell->is_constant && board->panel->role == PANEL_TILE) sign = "c";
    mark.text = drawing->is_picture
                    ? label
                    : drawing_format(drawing, "%s%s", label, cell->is_example ? "*" : sign);
    return mark;
}

static bool is_example_at(const FlowBoard *board, const PanelCell **cells, int64_t row,
                          int64_t column) {
    if (row < 0 || row >= board->down.count || column < 0 || column >= board->across.count)
        return false;
    const PanelCell *cell = cells[row * board->across.count + column];
    return cell && cell->is_example;
}

static void draw_edge(Drawing *drawing, DrawingPlace from, double rows, double columns) {
    drawing_add(drawing,
                (DrawingMark){MARK_LINE, from.row - 0.5, from.column - 0.5, .style = STYLE_MARKED,
                              .end = {from.row - 0.5 + rows, from.column - 0.5 + columns}});
}

static void outline_example(Drawing *drawing, const FlowBoard *board, const PanelCell **cells,
                            DrawingPlace corner) {
    for (int64_t row = 0; row <= board->down.count; row++) {
        for (int64_t column = 0; column <= board->across.count; column++) {
            DrawingPlace at = {corner.row + (double)row * board->cell_height,
                               corner.column + (double)column * board->cell_width};
            bool is_inside = is_example_at(board, cells, row, column);
            if (is_inside != is_example_at(board, cells, row - 1, column))
                draw_edge(drawing, at, 0, board->cell_width);
            if (is_inside != is_example_at(board, cells, row, column - 1))
                draw_edge(drawing, at, board->cell_height, 0);
        }
    }
}

static void draw_cells(Drawing *drawing, const FlowBoard *board, DrawingPlace corner) {
    const PanelCell **cells = gather(drawing, board);
    bool are_tiny = board->cell_width < 0.7; // so that they run together
    if (are_tiny)
        drawing_add(drawing, (DrawingMark){MARK_PATCH, corner.row, corner.column,
                                           board->cell_width * (double)board->across.count,
                                           board->height - board->top, .style = STYLE_DIM});
    for (int64_t row = 0; row < board->down.count; row++) {
        for (int64_t column = 0; column < board->across.count; column++) {
            const PanelCell *cell = cells[row * board->across.count + column];
            if (!cell && are_tiny) continue;
            DrawingMark mark = mark_of(drawing, board, cell);
            mark.row = corner.row + (double)row * board->cell_height;
            mark.column = corner.column + (double)column * board->cell_width;
            mark.width = board->cell_width;
            mark.height = board->cell_height;
            if (!cell && !drawing->is_picture) {
                mark.column += floor(mark.width / 2);
                mark.width = 1;
            }
            drawing_add(drawing, mark);
        }
    }
    bool is_hard_to_see = flow_board_outlines(drawing, board->panels) || are_tiny;
    if (drawing->is_picture && is_hard_to_see) outline_example(drawing, board, cells, corner);
}

static double offset_of(BoardAxis axis, int64_t index, double cell) {
    int64_t cells = (index - axis.first) / axis.step;
    return (double)cells * cell;
}

// Numbers the first and the last row and column that are used, and those between if there is room.
static void draw_rulers(Drawing *drawing, const FlowBoard *board, DrawingPlace corner) {
    const FlowPanel *panel = board->panel;
    double scale = drawing->is_picture ? SMALL_TYPE : 1;
    DrawingMark mark = {MARK_TEXT, .style = STYLE_DIM, .align = ALIGN_LAST, .scale = SMALL_TYPE};
    double taken = -INFINITY;
    for (int64_t y = panel->least.y; y <= panel->most.y;
         y = board->has_labels ? y + 1 : MAX(y + 1, panel->most.y)) {
        mark.row = corner.row + offset_of(board->down, y, board->cell_height) +
                   (board->cell_height - 1) / 2;
        mark.column = corner.column - (drawing->is_picture ? 1.4 : 2);
        mark.text = drawing_format(drawing, "%" PRId64, y);
        if (mark.row < taken) continue;
        drawing_add(drawing, mark);
        taken = mark.row + 0.7;
    }
    taken = -INFINITY;
    mark.align = ALIGN_MIDDLE;
    mark.row = corner.row - 0.88;
    for (int64_t x = panel->least.x; x <= panel->most.x;
         x = board->has_labels ? x + 1 : MAX(x + 1, panel->most.x)) {
        mark.column = corner.column + offset_of(board->across, x, board->cell_width) +
                      (board->cell_width - 1) / 2;
        mark.text = drawing_format(drawing, "%" PRId64, x);
        double reach = (double)strlen(mark.text) * scale / 2;
        if (mark.column - reach < taken) continue;
        drawing_add(drawing, mark);
        taken = mark.column + reach + 0.6;
    }
}

void flow_board_draw(Drawing *drawing, const FlowBoard *board, DrawingPlace corner) {
    DrawingPlace cells = {corner.row + board->top, corner.column + board->margin};
    drawing_text(drawing, corner.row, cells.column, STYLE_BOLD, board->title);
    drawing_add(drawing,
                (DrawingMark){MARK_TEXT, corner.row + 0.88, cells.column, .style = STYLE_PLAIN,
                              .text = board->caption, .scale = SMALL_TYPE});
    draw_rulers(drawing, board, cells);
    draw_cells(drawing, board, cells);
}
