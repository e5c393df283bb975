#include "view/grid_layout.h"

#include <string.h>

enum { LEAST_FOLD = 4, ARRAY_FOLD = 64 };

size_t grid_digits(uint64_t number) {
    size_t digits = 1;
    for (; number >= 10; number /= 10) digits++;
    return digits;
}

static GridLevel level_of(Dim3 size) {
    return (GridLevel){excerpt_whole(size.x), excerpt_whole(size.y), excerpt_whole(size.z),
                       dim3_volume(size), false};
}

static void fold(GridLevel *level, uint64_t across) {
    level->is_folded = across < level->count;
    level->x = excerpt_whole(MIN(across, level->count));
    level->y = excerpt_whole(divide_up(level->count, across));
}

uint64_t grid_level_rank(const GridLevel *level, uint64_t x, uint64_t y, uint64_t z) {
    uint64_t row = excerpt_index(level->z, z) * level->y.size + excerpt_index(level->y, y);
    return row * level->x.size + excerpt_index(level->x, x);
}

uint64_t grid_level_slots(const GridLevel *level) {
    return excerpt_count(level->x) * excerpt_count(level->y) * excerpt_count(level->z);
}

uint64_t grid_level_rank_of_slot(const GridLevel *level, uint64_t slot) {
    uint64_t across = excerpt_count(level->x), down = excerpt_count(level->y);
    return grid_level_rank(level, slot % across, slot / across % down, slot / across / down);
}

static bool has_gap(const GridLevel *level) {
    return excerpt_has_gap(level->x) || excerpt_has_gap(level->y) || excerpt_has_gap(level->z);
}

bool grid_layout_is_whole(const GridLayout *layout) {
    return !has_gap(&layout->boxes) && !has_gap(&layout->cells);
}

uint64_t grid_column_label(const GridLayout *layout, uint64_t column) {
    return (layout->cells.is_folded ? 0 : layout->grid->first_x) +
           column * MAX(layout->grid->step.x, 1);
}

uint64_t grid_row_label(const GridLayout *layout, uint64_t row) {
    if (layout->cells.is_folded)
        return layout->grid->first_x + grid_column_label(layout, row * layout->cells.x.size);
    return layout->grid->first_y + row * MAX(layout->grid->step.y, 1);
}

// Of the shortest title that the last box can have, such as "(3, 1)".
static size_t title_width(const Grid *grid) {
    Dim3 size = grid->boxes;
    if (dim3_dimensions(size) == 1) return grid_digits(size.x - 1);
    return grid_digits(size.x - 1) + grid_digits(size.y - 1) + strlen("(, )") +
           (size.z > 1 ? grid_digits(size.z - 1) + strlen(", ") : 0);
}

size_t grid_box_width(const GridLayout *layout) {
    Excerpt x = layout->cells.x;
    size_t inside =
        excerpt_count(x) * (layout->cell_width + 1) + excerpt_has_gap(x) * GRID_GAP_WIDTH;
    size_t title = title_width(layout->grid);
    if (layout->cells.z.size > 1)
        title = MAX(title, strlen("z = ") + grid_digits(layout->cells.z.size - 1));
    return MAX(inside + !layout->is_tight, title + 2) + 2;
}

static size_t lines_of(Excerpt excerpt, size_t each) {
    return excerpt_count(excerpt) * each + excerpt_has_gap(excerpt);
}

size_t grid_box_height(const GridLayout *layout) {
    const GridLevel *cells = &layout->cells;
    return lines_of(cells->z, lines_of(cells->y, 1) + (cells->z.size > 1)) + grid_is_strip(layout) +
           2;
}

static size_t height(const GridLayout *layout) {
    const GridLevel *boxes = &layout->boxes;
    return lines_of(boxes->z,
                    lines_of(boxes->y, grid_box_height(layout)) + 2 * (boxes->z.size > 1));
}

static size_t width(const GridLayout *layout) {
    Excerpt x = layout->boxes.x;
    size_t between = !layout->is_tight;
    return layout->left + excerpt_count(x) * (grid_box_width(layout) + between) - between +
           excerpt_has_gap(x) * GRID_GAP_WIDTH + layout->right;
}

static void set_margins(GridLayout *layout) {
    const Grid *grid = layout->grid;
    size_t label = grid_digits(grid_row_label(layout, layout->cells.y.size - 1));
    layout->left = (grid_is_strip(layout) ? strlen("threadIdx.x") : label) + 1;
    layout->right = 0;
    if (grid_has_outer_axes(layout))
        layout->right += 1 + grid_digits((uint64_t)grid->boxes.y * grid->cells.y - 1);
    if (!grid_has_warps(grid)) return;
    size_t warp = grid_digits((layout->cells.count - 1) / WARP_LANES);
    bool rows_share_warps = WARP_LANES % layout->cells.x.size != 0;
    layout->right += strlen(" | warp ") + warp + (rows_share_warps ? strlen("s-") + warp : 0);
}

// The first two thirds and the last third of what is kept. An ellipsis never stands for one row.
static Excerpt keep(uint64_t size, uint64_t count) {
    uint64_t tail = count > 1 ? MAX(count / 3, 1) : 0;
    return excerpt_of(size, count - tail, tail);
}

// A single row of boxes runs on like words, in rows of about the same length.
static void flow_boxes(GridLayout *layout, size_t columns) {
    uint64_t count = layout->boxes.count, across = MIN(count, columns);
    for (;; across--) {
        fold(&layout->boxes, across);
        set_margins(layout);
        if (across == 1 || width(layout) <= columns) break;
    }
    uint64_t bands = layout->boxes.y.size;
    fold(&layout->boxes, divide_up(count, bands));
}

static bool is_row(Dim3 size) {
    return dim3_dimensions(size) == 1;
}

// With nothing left out, whether that fits or not. `across` folds a single row of cells.
static GridLayout start(const Grid *grid, size_t columns, size_t value_width, uint64_t across,
                        int squeeze) {
    GridLayout layout = {grid, level_of(grid->boxes), level_of(grid->cells), value_width,
                         .is_tight = squeeze > 0};
    if (is_row(grid->cells)) fold(&layout.cells, across);
    // Squeezed further, cells are narrower than the ruler's numbers, of which only some are shown.
    size_t label =
        grid_digits(grid_column_label(&layout, layout.cells.x.size - 1)) + layout.cells.is_folded;
    if (squeeze < 2) layout.cell_width = MAX(value_width, label);
    set_margins(&layout);
    if (is_row(grid->boxes)) flow_boxes(&layout, columns);
    return layout;
}

static bool narrow(GridLayout *layout, Excerpt *excerpt, uint64_t least, size_t columns) {
    for (uint64_t count = MIN(excerpt->size, columns);; count--) {
        *excerpt = keep(excerpt->size, count);
        if (width(layout) <= columns) return true;
        if (count <= least) return false;
    }
}

// Leaves out boxes while enough remain to show the pattern, and after that cells too.
static void elide_across(GridLayout *layout, size_t columns) {
    static const struct {
        uint64_t boxes, cells;
        bool is_tight;
    } least[] = {{3, 3, false}, {3, 3, true}, {2, 3, false},
                 {2, 3, true},  {2, 2, true}, {1, 1, false}};
    for (size_t i = 0; i < COUNT_OF(least); i++) {
        layout->cells.x = excerpt_whole(layout->cells.x.size);
        layout->is_tight = least[i].is_tight;
        if (narrow(layout, &layout->boxes.x, least[i].boxes, columns) ||
            narrow(layout, &layout->cells.x, least[i].cells, columns))
            return;
    }
}

// Takes one from whichever dimension shows the most, a box or a slice counting as three rows.
static void elide_down(GridLayout *layout, size_t lines) {
    Excerpt *levels[] = {&layout->boxes.z, &layout->cells.z, &layout->boxes.y, &layout->cells.y};
    enum { ROWS = 3 };
    for (size_t i = 0; i < COUNT_OF(levels); i++) *levels[i] = keep(levels[i]->size, lines);
    while (height(layout) > lines) {
        Excerpt *most = NULL;
        uint64_t greatest = 0;
        for (size_t i = 0; i < COUNT_OF(levels); i++) {
            uint64_t count = excerpt_count(*levels[i]), weight = i == ROWS ? count : 3 * count - 2;
            if (count > (i == ROWS ? 3u : 2u) && weight > greatest)
                most = levels[i], greatest = weight;
        }
        if (!most) break;
        *most = keep(most->size, excerpt_count(*most) - 1);
    }
    if (excerpt_missing(layout->cells.y) == 1)
        layout->cells.y = excerpt_whole(layout->cells.y.size);
}

static void keep_first_boxes(GridLayout *layout, size_t lines) {
    GridLevel *boxes = &layout->boxes;
    if (height(layout) > lines) boxes->z = keep(boxes->z.size, 1);
    if (height(layout) > lines) boxes->y = keep(boxes->y.size, 1);
}

static bool is_short(const GridLayout *layout, size_t lines) {
    const GridLevel *boxes = &layout->boxes, *cells = &layout->cells;
    return MAX(MAX(boxes->y.size, boxes->z.size), MAX(cells->y.size, cells->z.size)) <= lines &&
           height(layout) <= lines;
}

GridLayout grid_lay_out(const Grid *grid, GridRoom room, size_t value_width) {
    uint64_t longest = grid->kind == GRID_ARRAY ? ARRAY_FOLD : WARP_LANES;
    for (uint64_t across = longest; across >= LEAST_FOLD; across /= 2) {
        for (int squeeze = 0; squeeze <= 2; squeeze++) {
            GridLayout layout = start(grid, room.columns, value_width, across, squeeze);
            if (width(&layout) <= room.columns && is_short(&layout, room.whole_lines))
                return layout;
        }
    }
    GridLayout layout = start(grid, room.columns, value_width, longest, 0);
    // A row of threads stays one warp, while a vector is folded until its rows fit.
    while (grid->kind == GRID_ARRAY && width(&layout) > room.columns && longest > 1)
        layout = start(grid, room.columns, value_width, longest /= 2, 0);
    elide_across(&layout, room.columns);
    if (is_short(&layout, room.whole_lines)) return layout;
    elide_down(&layout, room.elided_lines);
    if (room.most_lines) keep_first_boxes(&layout, room.most_lines);
    return layout;
}
