// Settles a grid's layout and fetches its cells. Each depends on the other, since wider values
// leave room for fewer, so the cells of every possible layout are fetched together.
#include <math.h>
#include <string.h>

#include "base/order.h"
#include "view/grid_sheet.h"
#include "view/unicode.h"

enum { WIDEST_VALUE = 48 };

typedef VEC(uint64_t) Ranks;

static size_t find_rank(const uint64_t *ranks, size_t count, uint64_t rank) {
    const uint64_t *found = count ? bsearch(&rank, ranks, count, sizeof rank, order_uint64) : NULL;
    return found ? (size_t)(found - ranks) : count;
}

static void gather(Ranks *ranks, const GridLevel *level) {
    size_t sorted = ranks->count;
    for (uint64_t slot = 0; slot < grid_level_slots(level); slot++) {
        uint64_t rank = grid_level_rank_of_slot(level, slot);
        if (rank < level->count && find_rank(ranks->items, sorted, rank) == sorted)
            VEC_PUSH(ranks, rank);
    }
    if (ranks->count > sorted) qsort(ranks->items, ranks->count, sizeof(uint64_t), order_uint64);
}

static const uint64_t *settle(Arena *arena, Ranks *ranks, size_t *count) {
    const uint64_t *copy = arena_copy(arena, ranks->items, ranks->count * sizeof *copy);
    *count = ranks->count;
    VEC_FREE(ranks);
    return copy;
}

static bool fetch(GridSheet *sheet, Error *error) {
    Arena *arena = &sheet->drawing.arena;
    GridSample *sample = &sheet->sample;
    Ranks boxes = {0}, cells = {0};
    for (size_t width = 1; width <= WIDEST_VALUE; width++) {
        GridLayout layout = grid_lay_out(sheet->grid, sheet->room, width);
        gather(&boxes, &layout.boxes);
        gather(&cells, &layout.cells);
    }
    sample->boxes = settle(arena, &boxes, &sample->box_count);
    sample->cells = settle(arena, &cells, &sample->cell_count);
    sheet->cells = ARENA_ARRAY(arena, GridCell, sample->box_count * sample->cell_count);
    sheet->labels = ARENA_ARRAY(arena, const char *, sample->box_count * sample->cell_count);
    return sheet->grid->read(sheet->grid->context, sample, sheet->cells, error);
}

static bool as_scalar(Cell cell, Scalar *scalar) {
    if (cell.kind == CELL_NUMBER) *scalar = cell.number;
    if (cell.kind != CELL_ELEMENT) return cell.kind == CELL_NUMBER;
    const Type *type = cell.element.type;
    if (type->kind != TYPE_SCALAR ||
        (cell.element.written && memchr(cell.element.written, 0, type->size)))
        return false;
    *scalar = scalar_load(type->scalar, cell.element.bytes);
    return true;
}

static const char *make_label(GridSheet *sheet, Cell value) {
    Arena *arena = &sheet->drawing.arena;
    Scalar scalar = {SCALAR_I32, .i = 0};
    if (as_scalar(value, &scalar) && scalar.kind == SCALAR_BOOL) {
        sheet->shows_truth = true;
        return scalar.u ? "1" : "0";
    }
    Text text = {0};
    cell_put(&text, value);
    if (text.length && unicode_width(text.chars) > WIDEST_VALUE) {
        text_truncate(&text, unicode_prefix(text.chars, text.length, WIDEST_VALUE - 3));
        text_puts(&text, "...");
    }
    const char *label = arena_take_text(arena, &text);
    if (!scalar_is_float(scalar.kind) || (scalar.f == trunc(scalar.f) && fabs(scalar.f) < 1e15))
        return label;
    bool is_long = fabs(scalar.f) >= 1e3 && fabs(scalar.f) < 1e7;
    const char *rounded = arena_printf(arena, is_long ? "%.1f" : "%.4g", scalar.f);
    if (strlen(rounded) >= strlen(label)) return label;
    sheet->shows_rounded = true;
    return rounded;
}

unsigned grid_series_of(Dim3 boxes, uint64_t rank) {
    if (dim3_volume(boxes) <= STYLE_SERIES_COUNT) return rank;
    Dim3 index = dim3_index(boxes, rank);
    return (index.x + 3 * index.y + 5 * index.z) % STYLE_SERIES_COUNT;
}

Style grid_cell_style(const GridCell *cell) {
    switch (cell->paint) {
    case GRID_SERIES: return STYLE_SERIES + cell->series % STYLE_SERIES_COUNT;
    case GRID_HEAT:
        return STYLE_HEAT +
               (int)fminf(fmaxf(cell->heat, 0) * STYLE_HEAT_COUNT, STYLE_HEAT_COUNT - 1);
    case GRID_FAINT: return STYLE_DIM;
    case GRID_ALARM: return STYLE_WARNING;
    default: return STYLE_PLAIN;
    }
}

static DrawingMark mark_of(const GridCell *cell, const char *label) {
    return (DrawingMark){MARK_CELL, .style = grid_cell_style(cell), .text = label,
                         .heat = cell->heat};
}

DrawingMark grid_cell_mark(GridSheet *sheet, const GridCell *cell) {
    return mark_of(cell, make_label(sheet, cell->value));
}

DrawingMark grid_sheet_mark(GridSheet *sheet, uint64_t box, uint64_t cell) {
    const GridSample *sample = &sheet->sample;
    size_t at = find_rank(sample->boxes, sample->box_count, box) * sample->cell_count +
                find_rank(sample->cells, sample->cell_count, cell);
    if (!sheet->labels[at]) sheet->labels[at] = make_label(sheet, sheet->cells[at].value);
    DrawingMark mark = mark_of(&sheet->cells[at], sheet->labels[at]);
    Scalar scalar;
    if (mark.style == STYLE_PLAIN && as_scalar(sheet->cells[at].value, &scalar) &&
        scalar.kind == SCALAR_BOOL && !scalar.u)
        mark.style = STYLE_DIM;
    return mark;
}

static bool values_fit(GridSheet *sheet, size_t width) {
    const GridLevel *boxes = &sheet->layout.boxes, *cells = &sheet->layout.cells;
    for (uint64_t i = 0; i < grid_level_slots(boxes); i++) {
        uint64_t box = grid_level_rank_of_slot(boxes, i);
        for (uint64_t j = 0; box < boxes->count && j < grid_level_slots(cells); j++) {
            uint64_t cell = grid_level_rank_of_slot(cells, j);
            if (cell < cells->count &&
                unicode_width(grid_sheet_mark(sheet, box, cell).text) > width)
                return false;
        }
    }
    return true;
}

// One with no zero in its formula where there is such a thread, and off the corner of its block.
static uint64_t pick_example(const GridLevel *level, uint64_t x) {
    uint64_t rank =
        grid_level_rank(level, MIN(x, excerpt_count(level->x) - 1),
                        MIN(1, excerpt_count(level->y) - 1), MIN(1, excerpt_count(level->z) - 1));
    if (level->is_folded)
        rank = grid_level_rank(level, MIN(x, excerpt_count(level->x) - 1),
                               excerpt_count(level->x) == 1, 0);
    return rank;
}

bool grid_sheet_prepare(GridSheet *sheet, Error *error) {
    if (!fetch(sheet, error)) return false;
    size_t width = 1;
    do sheet->layout = grid_lay_out(sheet->grid, sheet->room, width);
    while (!values_fit(sheet, width) && width++ < WIDEST_VALUE);
    sheet->marked_box = pick_example(&sheet->layout.boxes, 1);
    sheet->marked_cell = pick_example(&sheet->layout.cells, 2);
    return true;
}
