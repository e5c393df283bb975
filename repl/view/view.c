// Opening a view, from the options and the environment.
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "view/output.h"

enum { USUAL_WIDTH = 80 };

// clang-format off
static const Glyphs unicode_glyphs = {
    "─", "│", "┌", "┐", "└", "┘",
    "├", "┤", "╌", "╎",
    "╮", "│", "╯",
    "…", "⋮", "·", "█", "░",
    "▒", "●", "▀",
    {" ", "│", "│", "│", "─", "╯", "╮", "┤", "─", "╰", "╭", "├", "─", "┴", "┬", "┼"},
};
static const Glyphs ascii_glyphs = {
    "-", "|", "+", "+", "+", "+",
    "+", "+", "-", "|",
    "\\", "|", "/",
    "..", ":", ".", "#", ".",
    "/", "o", NULL,
    {" ", "|", "|", "|", "-", "'", ".", "+", "-", "'", ".", "+", "-", "+", "+", "+"},
};
// clang-format on

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

// The name decides, so that a terminal is believed even where its locale is not installed.
static bool locale_is_utf8(void) {
    const char *name = variable("LC_ALL");
    if (!name) name = variable("LC_CTYPE");
    if (!name) name = variable("LANG");
    return name && (strcasestr(name, "utf-8") || strcasestr(name, "utf8"));
}

static OutputStream open_stream(FILE *file, ViewColor color) {
    const char *term = variable("TERM");
    int fd = fileno(file);
    bool is_terminal = fd >= 0 && isatty(fd) && !(term && !strcmp(term, "dumb"));
    bool by_default = is_terminal && !variable("NO_COLOR");
    return (OutputStream){file, is_terminal,
                          .color =
                              color == VIEW_COLOR_AUTO ? by_default : color == VIEW_COLOR_ALWAYS};
}

View *view_open(const ViewOptions *options) {
    const char *columns = variable("COLUMNS");
    long width = columns ? strtol(columns, NULL, 10) : 0;
    View *view = mem_alloc(sizeof *view);
    view->format = options->format;
    view->out = open_stream(options->out, options->color);
    view->err = open_stream(options->err, options->color);
    view->out.color &= view->format == VIEW_TEXT;
    view->glyphs = locale_is_utf8() ? &unicode_glyphs : &ascii_glyphs;
    view->default_width = width > 0 ? MIN(width, INT_MAX) : USUAL_WIDTH;
    return view;
}

void view_close(View *view) {
    if (!view) return;
    while (view->depth) view_end(view, false);
    view_close_lines(view);
    output_erase_progress(view);
    fflush(view->out.file);
    VEC_FREE(&view->records);
    transcript_truncate(&view->transcript, 0);
    free(view->bar.label);
    free(view);
}

Transcript *view_transcript(View *view) {
    return &view->transcript;
}

void view_set_format(View *view, ViewFormat format) {
    view->format = format;
}

void view_set_display(View *view, ViewDisplay display) {
    view->display = display;
}

ViewFormat view_format(const View *view) {
    return view->format;
}
