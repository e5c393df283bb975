#include "view/drawing.h"

#include <math.h>

#include "view/unicode.h"

static void take_in(Drawing *drawing, double rows, double columns) {
    drawing->rows = MAX(drawing->rows, (size_t)fmax(ceil(rows), 0));
    drawing->columns = MAX(drawing->columns, (size_t)fmax(ceil(columns), 0));
}

void drawing_add(Drawing *drawing, DrawingMark mark) {
    if (!mark.text) mark.text = "";
    if (mark.height == 0) mark.height = 1;
    if (mark.width == 0) mark.width = MAX(unicode_width(mark.text), 1);
    mark.stage = drawing->stage;
    take_in(drawing, mark.row + mark.height, mark.column + mark.width);
    take_in(drawing, mark.end.row + 1, mark.end.column + 1);
    VEC_PUSH(&drawing->marks, mark);
}

void drawing_text(Drawing *drawing, double row, double column, Style style, const char *text) {
    drawing_add(drawing, (DrawingMark){MARK_TEXT, row, column, .style = style, .text = text});
}

static char *printable(Drawing *drawing, const char *text) {
    Text safe = {0};
    unicode_put_printable(&safe, text, strlen(text));
    return arena_take_text(&drawing->arena, &safe);
}

void drawing_paragraph(Drawing *drawing, Style style, const char *text) {
    for (const char *rest = printable(drawing, text); *rest;) {
        size_t length = unicode_wrap(rest, drawing->room);
        drawing_text(drawing, drawing->rows, 0, style,
                     arena_strndup(&drawing->arena, rest, length));
        rest += length + strspn(rest + length, " ");
    }
}

const char *drawing_format(Drawing *drawing, const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    const char *safe = printable(drawing, text_string(&text));
    text_free(&text);
    return safe;
}

const char *drawing_cut(Drawing *drawing, const char *text, size_t columns) {
    const char *safe = printable(drawing, text);
    if (unicode_width(safe) <= columns) return safe;
    size_t kept = unicode_prefix(safe, strlen(safe), columns - MIN(columns, 2));
    return arena_printf(&drawing->arena, "%.*s..", (int)kept, safe);
}

static void add_caption(Drawing *drawing, Caption caption) {
    caption.text = printable(drawing, caption.text);
    caption.is_above = !drawing->marks.count;
    VEC_PUSH(&drawing->captions, caption);
}

void drawing_caption(Drawing *drawing, CaptionKind kind, Style style, const char *text) {
    size_t hang = kind == CAPTION_PROSE ? 0 : 2;
    if (*text) add_caption(drawing, (Caption){kind, style, text, .hang = hang});
}

void drawing_hanging_caption(Drawing *drawing, Style style, const char *code, size_t hang) {
    add_caption(drawing, (Caption){CAPTION_CODE, style, code, .hang = hang});
}

void drawing_key(Drawing *drawing, DrawingMark sample, const char *meaning) {
    if (!sample.text) sample.text = "";
    sample.width = MAX(unicode_width(sample.text), sample.kind == MARK_LINE ? 2 : 1);
    sample.height = 1;
    add_caption(drawing, (Caption){CAPTION_KEY, STYLE_DIM, meaning, .sample = sample});
}

void drawing_space(Drawing *drawing) {
    add_caption(drawing, (Caption){CAPTION_SPACE, .text = ""});
}

void drawing_free(Drawing *drawing) {
    VEC_FREE(&drawing->marks);
    VEC_FREE(&drawing->captions);
    arena_free(&drawing->arena);
}
