// Inside a View: its streams and their state. For the files of this folder alone.
#pragma once

#include "view/line.h"
#include "view/transcript.h"
#include "view/view.h"

typedef struct OutputStream {
    FILE *file;
    bool is_terminal, color;
    bool mid_line;   // a printf left the last line open
    bool keeps_line; // it was the host's, whose next statement may go on with it
} OutputStream;

// What drawings are made of. Each is one column wide, but for `ellipsis`.
typedef struct Glyphs {
    const char *across, *down, *top_left, *top_right, *bottom_left, *bottom_right;
    const char *tee_left, *tee_right, *dashed_across, *dashed_down;
    const char *brace_top, *brace_middle, *brace_bottom;
    const char *ellipsis, *ellipsis_down, *absent, *bar_full, *bar_empty;
    const char *hatched, *disc;
    const char *upper_half; // or NULL
    const char *joints[16]; // of lines, by their arms: 1 is up, 2 down, 4 left and 8 right
} Glyphs;

typedef struct ProgressBar {
    char *label;
    double started, drawn; // `drawn` is 0 while it is not on the screen
} ProgressBar;

// The JSON object of a statement that has not ended.
typedef struct JsonRecord {
    Text pending; // the start of the object, less what has been sent
    size_t result_count;
    bool partly_sent, implicit;
    Text header, output, warnings, errors;
} JsonRecord;

struct View {
    ViewFormat format;
    OutputStream out, err;
    const Glyphs *glyphs;
    unsigned default_width;
    int write_errno;
    bool quiet, expecting_errors, is_hidden;
    unsigned depth; // statements begun and not ended
    VEC(JsonRecord) records;
    struct {
        Source source;
        size_t offset;
        unsigned line;
    } last_statement;
    Transcript transcript;
    ViewDisplay display;
    ProgressBar bar;
    bool has_pager;
    bool has_inner; // the outermost statement has run others
    Text held;      // for `out`: see pager.h
};

unsigned output_width(const View *view, const OutputStream *stream);
void output_write(View *view, OutputStream *stream, const char *chars, size_t length);
void output_close_line(View *view, OutputStream *stream);

static inline bool output_has_display(const View *view) {
    return view->display.show && !view->is_hidden;
}

void output_display(View *view, const char *kind, const Text *markup); // after what is pending

static inline Line output_new_line(const OutputStream *stream) {
    return (Line){.color = stream->color};
}

void output_line(View *view, OutputStream *stream, Line *line); // leaves `line` empty
// Printable text on `out`, wrapped to the width. Every line is indented by `indent`.
void output_paragraph(View *view, Style style, size_t indent, const char *string);

// For long results. Sends `text` to `out` once it is large, and is false after Ctrl-C or a failed
// write.
bool output_stream(View *view, Text *text, Error *error);
void output_finish(View *view, Text *text); // sends the rest, and frees it

static inline void output_erase_progress(View *view) {
    if (view->bar.drawn == 0) return;
    view->bar.drawn = 0;
    fputs("\r\033[K", view->err.file);
    fflush(view->err.file);
}
