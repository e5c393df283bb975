// Shows a grid, or saves it as a picture.
#include "formats/picture_file.h"
#include "view/drawing_picture.h"
#include "view/figure.h"
#include "view/grid_sheet.h"

static void draw(GridSheet *sheet) {
    sheet->drawing.room = sheet->room.columns;
    grid_draw_heading(sheet);
    grid_draw_boxes(sheet);
    grid_draw_legend(sheet);
}

bool view_grid(View *view, const Grid *grid, Error *error) {
    GridSheet sheet = {grid, .room = {view_width(view), .whole_lines = 72, .elided_lines = 36}};
    bool ok = grid_sheet_prepare(&sheet, error);
    if (ok) {
        draw(&sheet);
        view_drawing(view, &sheet.drawing);
    }
    drawing_free(&sheet.drawing);
    return ok;
}

// Threads run on in rows as wide as a slide, or as a warp. What has its own shape gets more room to
// keep it, and an array gets the most, since it is drawn without its labels if they do not fit.
static GridRoom picture_room(const Grid *grid) {
    bool flows = dim3_dimensions(grid->boxes) == 1 && dim3_dimensions(grid->cells) == 1;
    if (grid->kind == GRID_ARRAY) return (GridRoom){flows ? 160 : 240, 100, 44, 0};
    if (flows && grid->cells.x < WARP_LANES) return (GridRoom){DRAWING_SLIDE_COLUMNS, 28, 20, 0};
    return (GridRoom){flows ? 156 : 172, dim3_dimensions(grid->boxes) == 3 ? 36 : 26, 22, 27};
}

static bool draw_picture(GridSheet *sheet, const Grid *grid, Error *error) {
    *sheet = (GridSheet){grid, .room = picture_room(grid), .drawing = {.is_picture = true}};
    if (!grid_sheet_prepare(sheet, error)) return false;
    if (grid->kind == GRID_ARRAY && !grid_layout_is_whole(&sheet->layout))
        return grid_draw_raster(sheet, error);
    draw(sheet);
    return true;
}

bool view_grid_save(View *view, const Grid *grid, const char *path, Error *error) {
    if (!picture_check_name(path, error)) return false;
    GridSheet sheet;
    bool ok =
        draw_picture(&sheet, grid, error) && view_drawing_save(view, &sheet.drawing, path, error);
    drawing_free(&sheet.drawing);
    return ok;
}

bool view_grid_put_svg(Text *svg, const Grid *grid, Error *error) {
    GridSheet sheet;
    bool ok = draw_picture(&sheet, grid, error) && drawing_put_svg(svg, &sheet.drawing, error);
    drawing_free(&sheet.drawing);
    return ok;
}
