// A line of styled text under construction, which knows how wide it is.
#pragma once

#include "base/text.h"

enum { STYLE_SERIES_COUNT = 8, STYLE_HEAT_COUNT = 8 };

typedef enum Style {
    STYLE_PLAIN,
    STYLE_DIM,
    STYLE_BOLD,
    STYLE_ERROR,
    STYLE_WARNING,
    STYLE_CARET,
    STYLE_MARKED,
    STYLE_SERIES, // the first of STYLE_SERIES_COUNT colours that tell neighbours apart
    STYLE_HEAT = STYLE_SERIES + STYLE_SERIES_COUNT, // the coldest of STYLE_HEAT_COUNT backgrounds
} Style;

// Spaces are held back until something follows them, so no line ends in any.
typedef struct Line {
    Text text;
    size_t columns, spaces;
    bool color;
    Style style; // in force at the end of `text`
} Line;

// The strings are printable: see unicode.h.
void line_append(Line *line, Style style, const char *chars, size_t length);
void line_put(Line *line, Style style, const char *string);
void line_printf(Line *line, Style style, const char *format, ...) PRINTF_LIKE(3, 4);
void line_put_right(Line *line, Style style, const char *string, size_t width);
void line_skip(Line *line, size_t columns);
void line_skip_to(Line *line, size_t column); // unless it is past it
void line_fill_to(Line *line, Style style, const char *glyph, size_t column);

// Appends the line and a newline to `text`, and leaves `line` empty.
void line_finish(Line *line, Text *text);
