#include "view/figure.h"

#include "formats/picture_file.h"
#include "view/drawing_picture.h"
#include "view/drawing_text.h"
#include "view/transcript.h"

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

void view_drawing(View *view, Drawing *drawing) {
    show_unrecorded(view, drawing);
    transcript_add_figure(view_transcript(view), drawing);
}

bool view_drawing_save(View *view, Drawing *drawing, const char *path, Error *error) {
    if (!drawing_save(drawing, path, error)) return false;
    transcript_add_figure(view_transcript(view), drawing);
    return true;
}

void view_figure(View *view, Figure figure) {
    Drawing drawing = {.room = view_width(view)};
    figure.draw(figure.subject, &drawing);
    show_unrecorded(view, &drawing);
    drawing_free(&drawing);
    if (!transcript_wants_figures(view_transcript(view))) return;
    drawing = draw_for_slide(figure);
    transcript_add_figure(view_transcript(view), &drawing);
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
