// Which boxes and cells of a grid there is room for, and how wide its parts are, in characters.
#pragma once

#include "view/grid.h"

typedef struct GridRoom {
    size_t columns;
    size_t whole_lines;  // a grid that needs no more is shown in full
    size_t elided_lines; // any other is cut down to these
    size_t most_lines;   // past these, it has only its first layer or row of boxes; 0 for no limit
} GridRoom;

// The boxes of a grid, or the cells of a box. A single row that is too long is folded into several,
// of which the last may be short.
typedef struct GridLevel {
    Excerpt x, y, z;
    uint64_t count;
    bool is_folded;
} GridLevel;

typedef struct GridLayout {
    const Grid *grid;
    GridLevel boxes, cells;
    size_t cell_width;  // each cell also has one column before it
    size_t left, right; // the margins
    bool is_tight;      // boxes touch, and cells touch their right walls
} GridLayout;

enum { GRID_GAP_WIDTH = 3 }; // of an ellipsis across, with the column before it

GridLayout grid_lay_out(const Grid *grid, GridRoom room, size_t value_width);

// The rank at three slots. One that is not below `count` is past the end of a folded row.
uint64_t grid_level_rank(const GridLevel *level, uint64_t x, uint64_t y, uint64_t z);
uint64_t grid_level_slots(const GridLevel *level);
uint64_t grid_level_rank_of_slot(const GridLevel *level, uint64_t slot); // x fastest
bool grid_layout_is_whole(const GridLayout *layout);

size_t grid_box_width(const GridLayout *layout); // with its walls
size_t grid_box_height(const GridLayout *layout);
size_t grid_digits(uint64_t number);

static inline bool grid_has_warps(const Grid *grid) {
    return grid->kind != GRID_ARRAY && dim3_volume(grid->cells) > WARP_LANES;
}

// Blocks of one row have threadIdx.x inside them, over the values.
static inline bool grid_is_strip(const GridLayout *layout) {
    return layout->grid->kind != GRID_ARRAY && layout->cells.y.size * layout->cells.z.size == 1;
}

// Rulers for a thread's x and y in the whole grid.
static inline bool grid_has_outer_axes(const GridLayout *layout) {
    const Grid *grid = layout->grid;
    return grid->kind == GRID_GLOBAL_INDEX && grid->cells.y > 1 && dim3_volume(grid->boxes) > 1 &&
           !layout->boxes.is_folded;
}

// The numbers on the rulers.
uint64_t grid_column_label(const GridLayout *layout, uint64_t column);
uint64_t grid_row_label(const GridLayout *layout, uint64_t row);
