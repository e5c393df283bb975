// Draws a grid's boxes, with their cells, rulers and warps.
#include <inttypes.h>
#include <string.h>

#include "view/grid_sheet.h"
#include "view/unicode.h"

#define FORMAT(sheet, ...) arena_printf(&(sheet)->drawing.arena, __VA_ARGS__)

// One row of boxes.
typedef struct Band {
    uint64_t y, z; // slots
    size_t top;
    uint64_t box_count; // fewer than the others in the last of a folded row
} Band;

static void put_before(GridSheet *sheet, size_t row, size_t end, Style style, const char *text) {
    drawing_text(&sheet->drawing, row, end - MIN(unicode_width(text), end), style, text);
}

static void put_over_cell(GridSheet *sheet, size_t row, size_t end, const char *text) {
    size_t width = sheet->layout.cell_width;
    drawing_add(&sheet->drawing, (DrawingMark){MARK_TEXT, row, end - width, width, 1, STYLE_DIM,
                                               text, .align = ALIGN_AS_CELL});
}

static void put_gap(GridSheet *sheet, MarkKind kind, size_t row, size_t column) {
    drawing_add(&sheet->drawing,
                (DrawingMark){kind, row, column, .width = kind == MARK_GAP_ACROSS ? 2 : 1});
}

static size_t box_left(const GridLayout *layout, uint64_t slot) {
    Excerpt x = layout->boxes.x;
    return layout->left + slot * (grid_box_width(layout) + !layout->is_tight) +
           (slot >= x.head && excerpt_has_gap(x)) * GRID_GAP_WIDTH;
}

// The column after a cell's last.
static size_t cell_end(const GridLayout *layout, uint64_t box, uint64_t slot) {
    Excerpt x = layout->cells.x;
    return box_left(layout, box) + 1 + (slot + 1) * (layout->cell_width + 1) +
           (slot >= x.head && excerpt_has_gap(x)) * GRID_GAP_WIDTH;
}

// From the top of its box.
static size_t cell_row(const GridLayout *layout, uint64_t y, uint64_t z) {
    const GridLevel *cells = &layout->cells;
    size_t rule = cells->z.size > 1,
           slice = excerpt_count(cells->y) + excerpt_has_gap(cells->y) + rule;
    return 1 + grid_is_strip(layout) + z * slice + (z >= cells->z.head) + rule + y +
           (y >= cells->y.head);
}

// Numbers that are wider than the cells are shown for every second, fourth or eighth.
static void draw_ruler(GridSheet *sheet, const Band *band, size_t row, bool is_outer) {
    const GridLayout *layout = &sheet->layout;
    Excerpt x = layout->cells.x;
    uint64_t last = is_outer ? layout->boxes.x.size * x.size - 1
                             : grid_column_label(layout, x.size - 1),
             every = 1;
    while (every * (layout->cell_width + 1) <= grid_digits(last) + layout->cells.is_folded)
        every *= 2;
    for (uint64_t box = 0; box < band->box_count; box++) {
        uint64_t base = is_outer ? excerpt_index(layout->boxes.x, box) * x.size : 0;
        for (uint64_t slot = 0; slot < excerpt_count(x); slot++) {
            uint64_t column = excerpt_index(x, slot);
            if (column % every == 0)
                put_over_cell(sheet, row, cell_end(layout, box, slot),
                              FORMAT(sheet, "%s%" PRIu64, layout->cells.is_folded ? "+" : "",
                                     base + grid_column_label(layout, column)));
            if (excerpt_gap_follows(x, slot))
                put_gap(sheet, MARK_GAP_ACROSS, row, cell_end(layout, box, slot) + 1);
        }
    }
}

// With the longest of the `names` that leaves room for the `widest` index, so that all boxes agree.
static const char *titled(GridSheet *sheet, const char *const *names, const char *index,
                          size_t widest) {
    while (**names && strlen(*names) + widest + 4 > grid_box_width(&sheet->layout)) names++;
    return FORMAT(sheet, "%s%s", *names, index);
}

static const char *index_text(GridSheet *sheet, uint64_t box) {
    Text text = {0};
    dim3_put_index(&text, sheet->grid->boxes, dim3_index(sheet->grid->boxes, box));
    const char *index = arena_strdup(&sheet->drawing.arena, text.chars);
    text_free(&text);
    return index;
}

static const char *box_title(GridSheet *sheet, uint64_t box) {
    uint64_t count = sheet->layout.boxes.count;
    if (sheet->grid->kind == GRID_ARRAY)
        return count > 1 ? FORMAT(sheet, "[%" PRIu64 "]", box) : "";
    const char *full = dim3_dimensions(sheet->grid->boxes) == 1 ? "blockIdx.x = " : "blockIdx = ";
    return titled(sheet, (const char *[]){full, "block ", ""}, index_text(sheet, box),
                  strlen(index_text(sheet, count - 1)));
}

static const char *slice_title(GridSheet *sheet, uint64_t z) {
    if (sheet->grid->kind == GRID_ARRAY)
        return FORMAT(sheet, "[%" PRIu64 "]", z * MAX(sheet->grid->step.z, 1));
    return titled(sheet, (const char *[]){"threadIdx.z = ", "z = ", ""},
                  FORMAT(sheet, "%" PRIu64, z), grid_digits(sheet->grid->cells.z - 1));
}

static Style warp_style(uint64_t warp) {
    return STYLE_SERIES + warp % STYLE_SERIES_COUNT;
}

static void draw_cell(GridSheet *sheet, uint64_t box, uint64_t cell, size_t row, size_t end) {
    const Grid *grid = sheet->grid;
    DrawingMark mark = grid_sheet_mark(sheet, box, cell);
    mark.row = row;
    mark.width = sheet->layout.cell_width;
    mark.column = end - mark.width;
    sheet->shows_absent |= mark.style == STYLE_DIM && !*mark.text;
    if (grid->kind != GRID_ARRAY && mark.style == STYLE_PLAIN) {
        mark.style =
            warp_style(grid_has_warps(grid) ? cell / WARP_LANES : grid_series_of(grid->boxes, box));
    }
    mark.starts_group =
        grid_has_warps(grid) && cell % WARP_LANES == 0 && cell % sheet->layout.cells.x.size;
    mark.is_singled_out =
        grid->kind == GRID_GLOBAL_INDEX && box == sheet->marked_box && cell == sheet->marked_cell;
    drawing_add(&sheet->drawing, mark);
}

static void draw_slice(GridSheet *sheet, const Band *band, uint64_t slot, uint64_t z) {
    const GridLayout *layout = &sheet->layout;
    const GridLevel *cells = &layout->cells;
    uint64_t box = grid_level_rank(&layout->boxes, slot, band->y, band->z);
    for (uint64_t y = 0; y < excerpt_count(cells->y); y++) {
        size_t row = band->top + cell_row(layout, y, z);
        for (uint64_t x = 0; x < excerpt_count(cells->x); x++) {
            uint64_t cell = grid_level_rank(cells, x, y, z);
            size_t end = cell_end(layout, slot, x);
            if (cell >= cells->count) break;
            draw_cell(sheet, box, cell, row, end);
            if (excerpt_gap_follows(cells->x, x)) put_gap(sheet, MARK_GAP_ACROSS, row, end + 1);
            if (excerpt_gap_follows(cells->y, y)) put_gap(sheet, MARK_GAP_DOWN, row + 1, end - 1);
        }
    }
}

static void draw_box(GridSheet *sheet, const Band *band, uint64_t slot) {
    const GridLayout *layout = &sheet->layout;
    Excerpt slices = layout->cells.z;
    size_t left = box_left(layout, slot), width = grid_box_width(layout),
           height = grid_box_height(layout);
    const char *title = box_title(sheet, grid_level_rank(&layout->boxes, slot, band->y, band->z));
    drawing_add(&sheet->drawing, (DrawingMark){MARK_FRAME, band->top, left, width, height,
                                               STYLE_BOLD, .text = title});
    for (uint64_t z = 0; z < excerpt_count(slices); z++) {
        size_t row = band->top + cell_row(layout, 0, z) - 1;
        if (slices.size > 1)
            drawing_add(&sheet->drawing,
                        (DrawingMark){MARK_RULE, row, left, width, 1, STYLE_PLAIN,
                                      .text = slice_title(sheet, excerpt_index(slices, z))});
        if (z && excerpt_gap_follows(slices, z - 1))
            put_gap(sheet, MARK_GAP_DOWN, row - 1, left + width / 2);
        draw_slice(sheet, band, slot, z);
    }
    if (excerpt_gap_follows(layout->boxes.x, slot))
        put_gap(sheet, MARK_GAP_ACROSS, band->top + height / 2, left + width + !layout->is_tight);
}

typedef struct WarpRange {
    uint64_t first, last;
} WarpRange;

static WarpRange warps_of_row(const GridLevel *cells, uint64_t y, uint64_t z) {
    uint64_t first = grid_level_rank(cells, 0, y, z),
             end = MIN(first + cells->x.size, cells->count);
    return (WarpRange){first / WARP_LANES, (end - 1) / WARP_LANES};
}

// Rows of the same warp share one brace, across slices too.
static void draw_warps(GridSheet *sheet, const Band *band, size_t column) {
    const GridLayout *layout = &sheet->layout;
    uint64_t down = excerpt_count(layout->cells.y), rows = down * excerpt_count(layout->cells.z);
    for (uint64_t first = 0, last; first < rows; first = last + 1) {
        WarpRange warps = warps_of_row(&layout->cells, first % down, first / down);
        for (last = first; last + 1 < rows && warps.first == warps.last; last++)
            if (warps_of_row(&layout->cells, (last + 1) % down, (last + 1) / down).last !=
                warps.last)
                break;
        size_t top = cell_row(layout, first % down, first / down),
               bottom = cell_row(layout, last % down, last / down);
        Style style = warps.first == warps.last ? warp_style(warps.first) : STYLE_PLAIN;
        if (bottom > top)
            drawing_add(&sheet->drawing, (DrawingMark){MARK_BRACE, band->top + top, column, 1,
                                                       bottom - top + 1, .style = style});
        const char *label = warps.first == warps.last ? FORMAT(sheet, "warp %" PRIu64, warps.first)
                                                      : FORMAT(sheet, "warps %" PRIu64 "-%" PRIu64,
                                                               warps.first, warps.last);
        drawing_text(&sheet->drawing, band->top + top,
                     column + (layout->cells.x.size < WARP_LANES ? 2 : 0), style, label);
    }
}

// Numbers the rows, ending at column `end`.
static void draw_row_labels(GridSheet *sheet, const Band *band, size_t end, uint64_t base) {
    const GridLayout *layout = &sheet->layout;
    const GridLevel *cells = &layout->cells;
    for (uint64_t z = 0; z < excerpt_count(cells->z); z++)
        for (uint64_t y = 0; y < excerpt_count(cells->y); y++)
            put_before(sheet, band->top + cell_row(layout, y, z), end, STYLE_DIM,
                       FORMAT(sheet, "%" PRIu64,
                              base + grid_row_label(layout, excerpt_index(cells->y, y))));
}

static void draw_margins(GridSheet *sheet, const Band *band) {
    const GridLayout *layout = &sheet->layout;
    const Grid *grid = sheet->grid;
    size_t left = layout->left - 1,
           right = box_left(layout, band->box_count - 1) + grid_box_width(layout);
    if (grid_is_strip(layout)) {
        draw_ruler(sheet, band, band->top + 1, false);
        put_before(sheet, band->top + 1, left, STYLE_DIM, "threadIdx.x");
        put_before(sheet, band->top + 2, left, STYLE_PLAIN,
                   grid->kind == GRID_GLOBAL_INDEX ? "global" : "value");
        return;
    }
    draw_row_labels(sheet, band, left, 0);
    if (grid_has_outer_axes(layout)) {
        right += 1 + grid_digits((uint64_t)grid->boxes.y * grid->cells.y - 1);
        if (band->y == 0) put_before(sheet, band->top, right, STYLE_PLAIN, "y");
        draw_row_labels(sheet, band, right,
                        excerpt_index(layout->boxes.y, band->y) * grid->cells.y);
    }
    if (grid_has_warps(grid)) draw_warps(sheet, band, right + 1);
}

static void draw_missing(GridSheet *sheet, uint64_t count, const char *noun, const char *of) {
    size_t row = sheet->drawing.rows, column = sheet->layout.left + 2;
    put_gap(sheet, MARK_GAP_DOWN, row, column);
    drawing_text(&sheet->drawing, row, column + 2, STYLE_DIM,
                 FORMAT(sheet, "%" PRIu64 " more %s%s%s", count, noun, text_plural(count), of));
}

static void draw_layer(GridSheet *sheet, uint64_t z) {
    const GridLayout *layout = &sheet->layout;
    const GridLevel *boxes = &layout->boxes;
    Drawing *drawing = &sheet->drawing;
    Band full = {.box_count = excerpt_count(boxes->x)};
    if (boxes->z.size > 1)
        drawing_text(drawing, drawing->rows + (z > 0), 0, STYLE_BOLD,
                     FORMAT(sheet, "blockIdx.z = %" PRIu64, excerpt_index(boxes->z, z)));
    if (!grid_is_strip(layout)) draw_ruler(sheet, &full, drawing->rows, false);
    for (uint64_t y = 0; y < excerpt_count(boxes->y); y++) {
        Band band = {y, z, drawing->rows,
                     MIN(full.box_count, boxes->count - grid_level_rank(boxes, 0, y, z))};
        for (uint64_t x = 0; x < band.box_count; x++) draw_box(sheet, &band, x);
        draw_margins(sheet, &band);
        if (!excerpt_gap_follows(boxes->y, y)) continue;
        if (boxes->is_folded)
            draw_missing(sheet, excerpt_missing(boxes->y) * boxes->x.size,
                         sheet->grid->kind == GRID_ARRAY ? "part" : "block", "");
        else
            draw_missing(sheet, excerpt_missing(boxes->y), "row", " of blocks");
    }
    if (!grid_has_outer_axes(layout)) return;
    size_t row = drawing->rows;
    put_before(sheet, row, layout->left - 1, STYLE_PLAIN, "x");
    draw_ruler(sheet, &full, row, true);
}

static const char *axes_caption(const GridLayout *layout) {
    if (layout->grid->kind == GRID_ARRAY || grid_is_strip(layout)) return "";
    if (layout->cells.is_folded) return "threadIdx.x is the number on the left plus the one on top";
    return layout->cells.z.size > 1
               ? "threadIdx.x across, threadIdx.y down, and a slice for each threadIdx.z"
               : "threadIdx.x across, threadIdx.y down";
}

void grid_draw_boxes(GridSheet *sheet) {
    drawing_caption(&sheet->drawing, CAPTION_PROSE, STYLE_DIM, axes_caption(&sheet->layout));
    Excerpt layers = sheet->layout.boxes.z;
    for (uint64_t z = 0; z < excerpt_count(layers); z++) {
        draw_layer(sheet, z);
        if (excerpt_gap_follows(layers, z))
            draw_missing(sheet, excerpt_missing(layers), "layer", " of blocks");
    }
}
