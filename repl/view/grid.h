// Drawings of threads or elements in their own shape: boxes of cells, in up to three dimensions
// each.
//
// The view decides what there is room for and asks for those cells alone, in one call. Grids are
// for text and pictures; in CSV and JSON a command shows a table instead.
#pragma once

#include "view/view.h"

typedef enum GridKind {
    GRID_ARRAY,        // cells are elements, x along the last subscript
    GRID_THREADS,      // boxes are blocks and cells are threads, with their warps told apart
    GRID_GLOBAL_INDEX, // the same, each cell holding its rank in the grid, with the formula worked
} GridKind;

typedef enum GridPaint {
    GRID_PLAIN,  // a thread takes its warp's colour
    GRID_SERIES, // by `series`; numbers that are neighbours get different colours
    GRID_HEAT,   // by `heat`; with an empty value, a shade stands in for the colour
    GRID_FAINT,  // with an empty value, a dot: nothing is there
    GRID_ALARM,
} GridPaint;

typedef struct GridCell {
    Cell value; // a fraction is rounded to four digits, and a bool is 0 or 1
    GridPaint paint;
    unsigned series;
    float heat; // 0 to 1
} GridCell;

// The same cells of each of some boxes. Both lists are of ranks, x fastest, in rising order.
typedef struct GridSample {
    const uint64_t *boxes, *cells;
    size_t box_count, cell_count;
} GridSample;

// An entry of the legend.
typedef struct GridKey {
    GridCell cell;
    const char *meaning;
} GridKey;

typedef struct Grid {
    GridKind kind;
    const char *title;
    Dim3 boxes, cells; // no size is 0; an array is one box, or one along x for each first subscript
    const char *subject; // what a cell holds: "threadIdx.x % 4". May be NULL for an array.
    const char *absent;  // what a dot means, said if there is one: "never reached line 3"
    Dim3 step;           // the elements that one cell of an array stands for, if more than one
    Dim3 extent;         // of such an array, in elements; z counts all of its slices
    uint64_t first_x, first_y; // the subscripts at which a slice starts
    const GridKey *keys;
    size_t key_count;
    const char *notes; // lines to go under it, or NULL

    // Fills the zeroed `cells`, box by box. What they borrow must last until the next call. A
    // picture of a large array is asked for in several samples.
    bool (*read)(void *context, const GridSample *sample, GridCell *cells, Error *error);
    void *context;
} Grid;

// Boxes that touch get different ones, and so do any few.
unsigned grid_series_of(Dim3 boxes, uint64_t rank);

bool view_grid(View *view, const Grid *grid, Error *error);

// As .svg or .png. An array too large to label is drawn whole, in its colours alone.
bool view_grid_save(View *view, const Grid *grid, const char *path, Error *error);
bool view_grid_put_svg(Text *svg, const Grid *grid, Error *error);

// The columns that every table of threads starts with: blockIdx.x .y .z, threadIdx.x .y .z, warp
// and lane. Text folds the dimensions that the launch does not use.
enum { VIEW_THREAD_COLUMNS = 8 };
void view_thread_columns(Column *columns, Dim3 grid_size, Dim3 block_size);
void view_thread_cells(Cell *cells, Dim3 block_size, Dim3 block, Dim3 thread);
