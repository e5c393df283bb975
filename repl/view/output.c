#include "view/output.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/interrupt.h"
#include "view/pager.h"
#include "view/unicode.h"

enum { LEAST_WIDTH = 20, GREATEST_WIDTH = 500, SEND_BYTES = 16 << 10 };

unsigned output_width(const View *view, const OutputStream *stream) {
    struct winsize size = {0};
    if (stream->is_terminal) ioctl(fileno(stream->file), TIOCGWINSZ, &size);
    unsigned width = size.ws_col ? size.ws_col : view->default_width;
    return MAX(MIN(width, GREATEST_WIDTH), LEAST_WIDTH);
}

unsigned view_width(const View *view) {
    return output_width(view, &view->out);
}

bool view_has_color(const View *view) {
    return view->out.color;
}

// Ctrl-C may break off a write to a slow reader, which is no fault of the stream.
static void note_failure(View *view, OutputStream *stream) {
    if (stream == &view->out && errno != EINTR && !view->write_errno)
        view->write_errno = errno ? errno : EIO;
    clearerr(stream->file);
}

static void flush(View *view, OutputStream *stream) {
    if (stream == &view->out) pager_release(view, true);
    if (fflush(stream->file) != 0) note_failure(view, stream);
}

static bool check_written(const View *view, Error *error) {
    if (!view->write_errno) return true;
    return error_set(error, "cannot write the output: %s", strerror(view->write_errno));
}

bool view_flush(View *view, Error *error) {
    flush(view, &view->out);
    return check_written(view, error);
}

void view_step_aside(View *view) {
    output_erase_progress(view);
    flush(view, &view->out);
}

void view_clear_screen(View *view) {
    if (view->format != VIEW_TEXT || !view->out.is_terminal) return;
    static const char home_and_erase[] = "\033[H\033[2J";
    output_write(view, &view->out, home_and_erase, strlen(home_and_erase));
    view->out.mid_line = false;
}

int view_write_errno(const View *view) {
    return view->write_errno;
}

void output_write(View *view, OutputStream *stream, const char *chars, size_t length) {
    bool is_err = stream == &view->err;
    if (view->transcript.is_listening && view->format == VIEW_TEXT)
        transcript_add(&view->transcript, TRANSCRIPT_OUTPUT, chars, length);
    if (!length || view->is_hidden || (!is_err && view->write_errno)) return;
    if (!is_err && pager_hold(view, chars, length)) return;
    output_erase_progress(view);
    if (is_err) flush(view, &view->out);
    if (fwrite(chars, 1, length, stream->file) != length) note_failure(view, stream);
    if (is_err) flush(view, stream);
}

void output_close_line(View *view, OutputStream *stream) {
    if (stream->mid_line) output_write(view, stream, "\n", 1);
    stream->mid_line = stream->keeps_line = false;
}

void output_display(View *view, const char *kind, const Text *markup) {
    output_close_line(view, &view->out);
    flush(view, &view->out);
    view->display.show(view->display.context, kind, markup);
}

bool view_hide(View *view, bool is_hidden) {
    bool before = view->is_hidden;
    if (is_hidden == before) return before;
    output_close_line(view, &view->out);
    output_close_line(view, &view->err);
    view->is_hidden = is_hidden;
    return before;
}

bool view_is_hidden(const View *view) {
    return view->is_hidden;
}

void output_line(View *view, OutputStream *stream, Line *line) {
    Text text = {0};
    line_finish(line, &text);
    output_close_line(view, &view->out);
    output_close_line(view, &view->err);
    output_write(view, stream, text.chars, text.length);
    text_free(&text);
}

void output_paragraph(View *view, Style style, size_t indent, const char *string) {
    Line line = output_new_line(&view->out);
    size_t room = view_width(view) - indent;
    do {
        size_t length = unicode_wrap(string, room);
        line_skip(&line, indent);
        line_append(&line, style, string, length);
        output_line(view, &view->out, &line);
        string += length + strspn(string + length, " ");
    } while (*string);
}

bool output_stream(View *view, Text *text, Error *error) {
    if (text->length < SEND_BYTES) return true;
    output_write(view, &view->out, text->chars, text->length);
    text_truncate(text, 0);
    return interrupt_pending() ? error_interrupted(error) : check_written(view, error);
}

void output_finish(View *view, Text *text) {
    output_write(view, &view->out, text->chars, text->length);
    text_free(text);
}
