// Errors and warnings.
#include <string.h>

#include "view/json.h"
#include "view/unicode.h"

static void put_printable(Line *line, Style style, const char *chars, size_t length) {
    Text text = {0};
    unicode_put_printable(&text, chars, length);
    line_put(line, style, text_string(&text));
    text_free(&text);
}

// A source line, cut to what can be shown: the text before the caret, over it, and after it.
typedef struct Quotation {
    Text before, marked, after;
} Quotation;

static void keep_start(Text *text, size_t columns) {
    if (unicode_columns(text->chars, text->length) <= columns) return;
    text_truncate(text, unicode_prefix(text->chars, text->length, columns - MIN(columns, 3)));
    text_puts(text, "...");
}

static void keep_end(Text *text, size_t columns) {
    size_t width = unicode_columns(text->chars, text->length);
    if (width <= columns) return;
    Text end = {0};
    // One more is dropped in case the cut falls inside a wide character.
    size_t dropped = unicode_prefix(text->chars, text->length, width - columns + 4);
    text_printf(&end, "...%s", text->chars + dropped);
    text_free(text);
    *text = end;
}

static Quotation quote(const Error *error, size_t room) {
    const char *chars = error->line_text;
    size_t length = strlen(chars), start = MIN(error->caret_offset, length);
    size_t end = MIN(start + error->caret_length, length);
    Quotation q = {0};
    unicode_put_printable(&q.before, chars, start);
    unicode_put_printable(&q.marked, chars + start, end - start);
    unicode_put_printable(&q.after, chars + end, length - end);

    size_t rest = unicode_width(text_string(&q.marked)) + unicode_width(text_string(&q.after));
    keep_end(&q.before, room - MIN(MAX(rest, 1), room / 2));
    room -= unicode_width(text_string(&q.before));
    size_t marked = unicode_width(text_string(&q.marked));
    if (rest > room && marked + 3 > room) {
        text_puts(&q.marked, text_string(&q.after));
        text_truncate(&q.after, 0);
        keep_start(&q.marked, room);
    } else {
        keep_start(&q.after, room - marked);
    }
    return q;
}

static void show_source(View *view, const Error *error) {
    // A log has no edge, so there only lines far longer than anyone types are cut.
    enum { LOG_WIDTH = 200 };
    size_t width = view->err.is_terminal ? output_width(view, &view->err) : LOG_WIDTH;
    Line line = output_new_line(&view->err);
    line_printf(&line, STYLE_DIM, "  %u | ", error->line);
    size_t margin = line.columns;
    Quotation q = quote(error, MAX(width, margin + 16) - margin);
    line_put(&line, STYLE_PLAIN, text_string(&q.before));
    size_t start = line.columns;
    line_put(&line, STYLE_BOLD, text_string(&q.marked));
    size_t end = line.columns;
    line_put(&line, STYLE_PLAIN, text_string(&q.after));
    output_line(view, &view->err, &line);

    line_put_right(&line, STYLE_DIM, "| ", margin);
    line_skip_to(&line, start);
    line_put(&line, STYLE_CARET, "^");
    line_fill_to(&line, STYLE_CARET, "~", end);
    output_line(view, &view->err, &line);
    text_free(&q.before);
    text_free(&q.marked);
    text_free(&q.after);
}

// Finishes `line` with these words. On a terminal, it breaks between them.
static void show_words(View *view, Line *line, Style style, const char *words, size_t length) {
    enum { HANG = 4, NARROWEST = 20 };
    size_t width = view->err.is_terminal ? output_width(view, &view->err) : SIZE_MAX;
    Text text = {0};
    unicode_put_printable(&text, words, length);
    const char *rest = text_string(&text);
    for (bool is_first = true; is_first || *rest; is_first = false) {
        if (!is_first) line_skip(line, HANG);
        size_t taken = unicode_wrap(rest, MAX(width, line->columns + NARROWEST) - line->columns);
        line_append(line, style, rest, taken);
        output_line(view, &view->err, line);
        rest += taken + strspn(rest + taken, " ");
    }
    text_free(&text);
}

static void show(View *view, const Error *error, const char *label, Style style) {
    Line line = output_new_line(&view->err);
    // The terminal has echoed ^C in the middle of a line.
    if (error_is_interrupt(error) && view->err.is_terminal) output_line(view, &view->err, &line);
    if (error->file) {
        put_printable(&line, STYLE_BOLD, error->file, strlen(error->file));
        if (error->line) line_printf(&line, STYLE_BOLD, ":%u", error->line);
        if (error->column) line_printf(&line, STYLE_BOLD, ":%u", error->column);
        line_put(&line, STYLE_BOLD, ": ");
    }
    line_printf(&line, style, "%s: ", label);
    show_words(view, &line, STYLE_BOLD, error->message, strlen(error->message));
    if (error->line_text) show_source(view, error);
    for (const char *note = text_string(&error->notes); *note;) {
        size_t length = strcspn(note, "\n");
        line_skip(&line, 2);
        show_words(view, &line, STYLE_PLAIN, note, length);
        note += length + (note[length] == '\n');
    }
}

static Cell place_cell(const Error *error, unsigned number) {
    return error->file && number ? cell_count(number) : (Cell){0};
}

static void put_json(Text *list, const Error *error, const Field *more) {
    text_puts(list, list->length ? ",{\"message\":" : "{\"message\":");
    json_put_string(list, error->message);
    json_put_fields(list, FIELDS({"file", cell_text(error->file)},
                                 {"line", place_cell(error, error->line)},
                                 {"column", place_cell(error, error->column)}));
    text_puts(list, ",\"notes\":[");
    for (const char *note = text_string(&error->notes); *note;) {
        size_t length = strcspn(note, "\n");
        json_put_chars(list, note, length);
        note += length + (note[length] == '\n');
        if (*note) text_putc(list, ',');
    }
    text_putc(list, ']');
    json_put_fields(list, more);
    text_putc(list, '}');
}

void view_error(View *view, const Error *error) {
    if (!error_is_set(error)) return;
    bool is_json = view->format == VIEW_JSON;
    for (; error && error_is_set(error); error = error->next) {
        bool expected = view->expecting_errors && !error_is_interrupt(error);
        bool was_hidden = view_hide(view, view->is_hidden && expected);
        show(view, error, expected ? "expected error" : "error",
             expected ? STYLE_CARET : STYLE_ERROR);
        view_hide(view, was_hidden);
        if (is_json)
            put_json(&json_enter(view)->errors, error, FIELDS({"expected", cell_bool(expected)}));
    }
    if (is_json) json_leave(view, false);
}

void view_warning(View *view, const Error *warning) {
    if (!error_is_set(warning)) return;
    bool is_json = view->format == VIEW_JSON;
    for (; warning && error_is_set(warning); warning = warning->next) {
        show(view, warning, "warning", STYLE_WARNING);
        if (is_json) put_json(&json_enter(view)->warnings, warning, NULL);
    }
    if (is_json) json_leave(view, true);
}

bool view_expect_errors(View *view, bool expected) {
    bool before = view->expecting_errors;
    view->expecting_errors = expected;
    return before;
}
