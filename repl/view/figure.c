#include "view/figure.h"

#include "formats/picture_file.h"
#include "view/drawing_picture.h"
#include "view/drawing_text.h"

static Drawing draw_for_slide(Figure figure) {
    Drawing drawing = {DRAWING_SLIDE_COLUMNS, .is_picture = true};
    figure.draw(figure.subject, &drawing);
    return drawing;
}

void view_figure(View *view, Figure figure) {
    Drawing drawing = {.room = view_width(view)};
    figure.draw(figure.subject, &drawing);
    drawing_show(&drawing, view);
    drawing_free(&drawing);
}

bool view_figure_save(Figure figure, const char *path, Error *error) {
    if (!picture_check_name(path, error)) return false;
    Drawing drawing = draw_for_slide(figure);
    bool ok = drawing_save(&drawing, path, error);
    drawing_free(&drawing);
    return ok;
}

bool view_figure_put_svg(Text *svg, Figure figure, Error *error) {
    Drawing drawing = draw_for_slide(figure);
    bool ok = drawing_put_svg(svg, &drawing, error);
    drawing_free(&drawing);
    return ok;
}
