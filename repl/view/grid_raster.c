// Draws every element of a large array as a patch of colour, for a picture.
#include <inttypes.h>
#include <math.h>

#include "base/interrupt.h"
#include "view/grid_sheet.h"
#include "view/palette.h"

enum { MOST_CELLS = 1 << 24, LONGEST_SIDE = 1 << 14, SAMPLE_CELLS = 1 << 14, USUAL_PIXELS = 1024 };

// Slices and boxes are stacked, and a single row is folded to about a square.
static uint64_t row_length(const Grid *grid) {
    uint64_t count = dim3_volume(grid->boxes) * dim3_volume(grid->cells), length = 1;
    if (count != grid->cells.x) return grid->cells.x;
    while (length * length < count) length *= 2;
    return length;
}

static bool paint(GridSheet *sheet, Color *pixels, Error *error) {
    const Grid *grid = sheet->grid;
    uint64_t count = dim3_volume(grid->cells);
    uint64_t *ranks = ARENA_ARRAY(&sheet->drawing.arena, uint64_t, SAMPLE_CELLS);
    GridCell *cells = ARENA_ARRAY(&sheet->drawing.arena, GridCell, SAMPLE_CELLS);
    for (uint64_t box = 0; box < dim3_volume(grid->boxes); box++) {
        for (uint64_t first = 0; first < count; first += SAMPLE_CELLS) {
            GridSample sample = {&box, ranks, 1, MIN(count - first, SAMPLE_CELLS)};
            for (size_t i = 0; i < sample.cell_count; i++)
                ranks[i] = first + i, cells[i] = (GridCell){0};
            if (interrupt_pending()) return error_interrupted(error);
            if (!grid->read(grid->context, &sample, cells, error)) return false;
            for (size_t i = 0; i < sample.cell_count; i++) {
                *pixels++ = palette_fill(grid_cell_style(&cells[i]), cells[i].heat);
                sheet->shows_absent |= cells[i].paint == GRID_FAINT;
            }
        }
    }
    return true;
}

// In elements, of which a dot of the picture may stand for several.
static void describe(GridSheet *sheet, uint64_t width) {
    const Grid *grid = sheet->grid;
    Dim3 extent = grid->extent;
    Text text = {0};
    if (extent.y > 1 || extent.z > 1) {
        if (extent.z > 1) text_printf(&text, "%u slices, one under another, of ", extent.z);
        text_printf(&text, "%u x %u elements, from the top left", extent.y, extent.x);
    } else {
        text_printf(&text, "%u elements, folded into rows of %" PRIu64, extent.x,
                    width * grid->step.x);
    }
    if (dim3_volume(grid->step) > 1)
        text_printf(&text, ", drawn %u:1", MAX(grid->step.x, grid->step.y));
    text_printf(&text, ". A cell holds %s.", grid->subject);
    drawing_caption(&sheet->drawing, CAPTION_PROSE, STYLE_DIM, text.chars);
    text_free(&text);
}

bool grid_draw_raster(GridSheet *sheet, Error *error) {
    const Grid *grid = sheet->grid;
    Drawing *drawing = &sheet->drawing;
    uint64_t count = dim3_volume(grid->boxes) * dim3_volume(grid->cells);
    uint64_t width = row_length(grid), height = divide_up(count, width);
    if (count > MOST_CELLS || MAX(width, height) > LONGEST_SIDE)
        return error_set(
            error,
            "a picture holds at most %d elements, and %d on a side, but this one would be %" PRIu64
            " by %" PRIu64,
            MOST_CELLS, LONGEST_SIDE, width, height);
    Color *pixels = ARENA_ARRAY(&drawing->arena, Color, width * height);
    for (uint64_t i = count; i < width * height; i++) pixels[i] = 0xffffff;
    if (!paint(sheet, pixels, error)) return false;
    PictureImage *image = ARENA_NEW(&drawing->arena, PictureImage);
    *image =
        (PictureImage){pixels, width, height, .scale = MAX(USUAL_PIXELS / MAX(width, height), 1)};
    grid_draw_heading(sheet);
    drawing_add(drawing, (DrawingMark){MARK_RASTER, .image = image});
    describe(sheet, width);
    grid_draw_keys(sheet);
    return true;
}
