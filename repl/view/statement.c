// Statements, and the short things that they show: confirmations, text and single values.
#include <string.h>

#include "base/interrupt.h"
#include "view/json.h"
#include "view/pager.h"
#include "view/unicode.h"

void view_begin(View *view, Span statement, const char *command) {
    pager_release(view, false);
    view->has_inner = view->depth > 0;
    view->depth++;
    if (view->format == VIEW_JSON) json_begin_statement(view, statement, command);
}

void view_end(View *view, bool ok) {
    if (view->format == VIEW_JSON) json_end_statement(view, ok);
    output_erase_progress(view);
    pager_release(view, true);
    // The launches of one loop may build a line together.
    if (--view->depth == 0) {
        if (!view->out.keeps_line) output_close_line(view, &view->out);
        if (!view->err.keeps_line) output_close_line(view, &view->err);
    }
    Error kept_for_later = {0};
    view_flush(view, &kept_for_later);
    error_clear(&kept_for_later);
}

bool view_quiet(View *view, bool quiet) {
    bool before = view->quiet;
    view->quiet = quiet;
    return before;
}

static void show_dim_lines(View *view, const char *lines) {
    Line line = output_new_line(&view->out);
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        Text printable = {0};
        unicode_put_printable(&printable, lines, length);
        if (view->out.is_terminal) {
            output_paragraph(view, STYLE_DIM, 0, text_string(&printable));
        } else {
            line_put(&line, STYLE_DIM, text_string(&printable));
            output_line(view, &view->out, &line);
        }
        text_free(&printable);
        lines += length + (lines[length] == '\n');
    }
}

bool view_shows_confirmations(const View *view) {
    return view->format == VIEW_JSON || (view->format == VIEW_TEXT && !view->quiet);
}

void view_confirm(View *view, const char *kind, const Field *fields, const char *format, ...) {
    if (!view_shows_confirmations(view)) return;
    Text message = {0};
    va_list args;
    va_start(args, format);
    text_vprintf(&message, format, args);
    va_end(args);
    if (view->format == VIEW_JSON) {
        Text *result = json_begin_result(view, kind);
        json_put_fields(result, fields);
        json_put_fields(result, FIELDS({"message", cell_text(message.chars)}));
        json_end_result(view, true);
    } else {
        show_dim_lines(view, message.chars);
    }
    text_free(&message);
}

void view_note(View *view, const char *text) {
    Text printable = {0};
    text_puts(&printable, "note: ");
    unicode_put_printable(&printable, text, strlen(text));
    Line line = output_new_line(&view->err);
    line_put(&line, STYLE_DIM, printable.chars);
    output_line(view, &view->err, &line);
    text_free(&printable);
}

void view_note_guess(View *view, const char *file, const char *encoding) {
    Text note = {0};
    text_printf(&note, "read %s as %s, which is a guess; saving it as UTF-8 settles it", file,
                encoding);
    view_note(view, note.chars);
    text_free(&note);
}

static OutputStream *text_stream(View *view) {
    return view->format == VIEW_CSV ? &view->err : &view->out;
}

// In pieces, so that Ctrl-C can stop a flood.
static void write_raw(View *view, OutputStream *stream, const char *chars, size_t length) {
    enum { PIECE = 4096 };
    for (size_t at = 0; at < length && !(at && interrupt_pending()); at += PIECE) {
        size_t piece = MIN(length - at, PIECE);
        output_write(view, stream, chars + at, piece);
        stream->mid_line = chars[at + piece - 1] != '\n';
    }
}

void view_text(View *view, const char *kind, const char *text) {
    if (view->format == VIEW_JSON) {
        json_put_fields(json_begin_result(view, kind), FIELDS({"text", cell_text(text)}));
        json_end_result(view, true);
        return;
    }
    output_close_line(view, text_stream(view));
    write_raw(view, text_stream(view), *text ? text : "\n", MAX(strlen(text), 1));
    output_close_line(view, text_stream(view));
}

void view_device_output(View *view, const char *chars, size_t length) {
    if (!length) return;
    if (view->format == VIEW_JSON) {
        text_append(&json_enter(view)->output, chars, length);
        json_leave(view, true);
    } else {
        // A running kernel or program does not wait for a reader.
        bool has_pager = view->has_pager;
        pager_release(view, false);
        view->has_pager = false;
        write_raw(view, text_stream(view), chars, length);
        view->has_pager = has_pager;
    }
}

void view_host_output(View *view, const char *chars, size_t length, bool is_stderr) {
    if (view->format == VIEW_JSON) {
        view_device_output(view, chars, length);
        return;
    }
    OutputStream *stream = is_stderr ? &view->err : text_stream(view);
    write_raw(view, stream, chars, length);
    stream->keeps_line = stream->mid_line;
}

void view_close_lines(View *view) {
    output_close_line(view, &view->out);
    output_close_line(view, &view->err);
    fflush(view->out.file);
}

void view_value(View *view, const char *name, const Type *type, const void *bytes) {
    Cell value = cell_element(type, bytes);
    if (view->format == VIEW_JSON) {
        json_put_fields(
            json_begin_result(view, "value"),
            FIELDS({"name", cell_text(name)}, {"type", cell_text(type->name)}, {"value", value}));
        json_end_result(view, true);
        return;
    }
    Text text = {0};
    if (view->format == VIEW_CSV)
        cell_put_csv_fields(&text, value);
    else
        cell_put(&text, value);
    text_putc(&text, '\n');
    output_close_line(view, &view->out);
    output_finish(view, &text);
}
