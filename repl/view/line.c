#include "view/line.h"

#include <string.h>

#include "view/unicode.h"

// The terminal's own sixteen colours, which suit its background. The series has no red or green.
static void switch_style(Line *line, Style style) {
    static const char *const codes[STYLE_HEAT + STYLE_HEAT_COUNT] = {
        [STYLE_PLAIN] = "",
        [STYLE_DIM] = ";2",
        [STYLE_BOLD] = ";1",
        [STYLE_ERROR] = ";1;31",
        [STYLE_WARNING] = ";1;35",
        [STYLE_CARET] = ";1;32",
        [STYLE_MARKED] = ";1;7",
        [STYLE_SERIES] = ";36",
        ";33",
        ";94",
        ";95",
        ";38;5;172",
        ";38;5;72",
        ";38;5;141",
        ";38;5;102",
        [STYLE_HEAT] = ";97;48;5;53",
        ";97;48;5;54",
        ";97;48;5;25",
        ";97;48;5;30",
        ";30;48;5;36",
        ";30;48;5;77",
        ";30;48;5;148",
        ";30;48;5;226",
    };
    if (line->color && style != line->style) text_printf(&line->text, "\033[0%sm", codes[style]);
    line->style = style;
}

void line_append(Line *line, Style style, const char *chars, size_t length) {
    size_t ink = length;
    bool spaces_show = line->color && style >= STYLE_HEAT;
    while (ink && !spaces_show && chars[ink - 1] == ' ') ink--;
    if (ink) {
        if (line->spaces && (line->style == STYLE_MARKED || line->style >= STYLE_HEAT))
            switch_style(line, STYLE_PLAIN);
        text_repeat(&line->text, " ", line->spaces);
        switch_style(line, style);
        text_append(&line->text, chars, ink);
        line->columns += unicode_columns(chars, ink);
        line->spaces = 0;
    }
    line_skip(line, length - ink);
}

void line_put(Line *line, Style style, const char *string) {
    line_append(line, style, string, strlen(string));
}

void line_printf(Line *line, Style style, const char *format, ...) {
    Text text = {0};
    va_list args;
    va_start(args, format);
    text_vprintf(&text, format, args);
    va_end(args);
    line_append(line, style, text.chars, text.length);
    text_free(&text);
}

void line_put_right(Line *line, Style style, const char *string, size_t width) {
    size_t used = unicode_width(string);
    line_skip(line, width - MIN(used, width));
    line_put(line, style, string);
}

void line_skip(Line *line, size_t columns) {
    line->spaces += columns;
    line->columns += columns;
}

void line_skip_to(Line *line, size_t column) {
    if (column > line->columns) line_skip(line, column - line->columns);
}

void line_fill_to(Line *line, Style style, const char *glyph, size_t column) {
    for (size_t at = line->columns; at < column; at++) line_put(line, style, glyph);
}

void line_finish(Line *line, Text *text) {
    switch_style(line, STYLE_PLAIN);
    text_append(text, line->text.chars, line->text.length);
    text_putc(text, '\n');
    text_free(&line->text);
    *line = (Line){.color = line->color};
}
