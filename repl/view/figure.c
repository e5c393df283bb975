#include "view/figure.h"

#include "formats/picture_file.h"
#include "view/drawing_picture.h"
#include "view/drawing_text.h"
#include "view/output.h"

static Drawing draw_for_slide(Figure figure) {
    Drawing drawing = {DRAWING_SLIDE_COLUMNS, .is_picture = true};
    figure.draw(figure.subject, &drawing);
    return drawing;
}

static void show_unrecorded(View *view, const Drawing *drawing) {
    bool was_listening = transcript_listen(view_transcript(view), false);
    drawing_show(drawing, view);
    transcript_listen(view_transcript(view), was_listening);
}

// False if there is no notebook, or the picture cannot be made.
static bool display(View *view, Drawing *drawing) {
    if (!output_has_display(view)) return false;
    Text svg = {0};
    Error ignored = {0};
    bool ok = drawing_put_svg(&svg, drawing, &ignored);
    if (ok) output_display(view, "svg", &svg);
    error_clear(&ignored);
    text_free(&svg);
    return ok;
}

bool view_picture(View *view, Drawing *drawing) {
    transcript_add_figure(view_transcript(view), drawing);
    return display(view, drawing);
}

void view_drawing(View *view, Drawing *drawing) {
    if (!view_picture(view, drawing)) show_unrecorded(view, drawing);
}

bool view_drawing_save(View *view, Drawing *drawing, const char *path, Error *error) {
    if (!drawing_save(drawing, path, error)) return false;
    transcript_add_figure(view_transcript(view), drawing);
    return true;
}

static bool show_as_picture(View *view, Figure figure) {
    if (!output_has_display(view) && !transcript_wants_figures(view_transcript(view))) return false;
    Drawing drawing = draw_for_slide(figure);
    bool is_shown = view_picture(view, &drawing);
    drawing_free(&drawing);
    return is_shown;
}

void view_figure(View *view, Figure figure) {
    if (show_as_picture(view, figure)) return;
    Drawing drawing = {.room = view_width(view)};
    figure.draw(figure.subject, &drawing);
    show_unrecorded(view, &drawing);
    drawing_free(&drawing);
}

bool view_figure_save(View *view, Figure figure, const char *path, Error *error) {
    if (!picture_check_name(path, error)) return false;
    Drawing drawing = draw_for_slide(figure);
    bool ok = view_drawing_save(view, &drawing, path, error);
    drawing_free(&drawing);
    return ok;
}

bool view_figure_put_svg(Text *svg, Figure figure, Error *error) {
    Drawing drawing = draw_for_slide(figure);
    bool ok = drawing_put_svg(svg, &drawing, error);
    drawing_free(&drawing);
    return ok;
}
