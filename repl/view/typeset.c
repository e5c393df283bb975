#include "view/typeset.h"

#include "view/unicode.h"

// Of the printable ASCII characters in DejaVu Sans, plain and bold, in hundredths of its size.
static const uint8_t advances[2][95] = {
    {32, 40, 46, 84, 64, 95, 78, 27, 39, 39, 50, 84, 32, 36,  32, 34, 64, 64, 64,
     64, 64, 64, 64, 64, 64, 64, 34, 34, 84, 84, 84, 53, 100, 68, 69, 70, 77, 63,
     58, 77, 75, 29, 29, 66, 56, 86, 75, 79, 60, 79, 69, 63,  61, 73, 68, 99, 69,
     61, 69, 39, 34, 39, 84, 50, 50, 61, 63, 55, 63, 62, 35,  63, 63, 28, 28, 58,
     28, 97, 63, 61, 63, 63, 41, 52, 39, 63, 59, 82, 59, 59,  52, 64, 34, 64, 84},
    {35, 46,  52, 84, 70, 100, 87, 31,  46, 46, 52, 84, 38, 42,  38, 37, 70, 70,  70,
     70, 70,  70, 70, 70, 70,  70, 40,  40, 84, 84, 84, 58, 100, 77, 76, 73, 83,  68,
     68, 82,  84, 37, 37, 77,  64, 100, 84, 85, 73, 85, 77, 72,  68, 81, 77, 110, 77,
     72, 73,  46, 37, 46, 84,  50, 50,  67, 72, 59, 72, 68, 44,  72, 71, 34, 34,  67,
     34, 104, 71, 69, 72, 72,  49, 60,  48, 71, 65, 92, 65, 65,  58, 71, 37, 71,  84}};

static float advance_of(PictureFont font, Character c) {
    float columns = (float)unicode_character_width(c);
    if (font.is_mono) return columns * TYPESET_LETTER_WIDTH * font.size;
    if (c.code < ' ' || c.code > '~') return columns * 0.84f * font.size;
    return (float)advances[font.is_bold][c.code - ' '] / 100 * font.size;
}

// A place in a text, and the font that is in force there.
typedef struct Cursor {
    const char *at;
    PictureFont font;
    bool has_markup;
    float width; // so far
} Cursor;

static Cursor cursor_at(PictureFont font, const char *text) {
    return (Cursor){text, font, !font.is_mono, 0};
}

// A backtick with no partner is only a character.
static bool is_at_markup(const Cursor *cursor) {
    if (!cursor->has_markup || *cursor->at != '`') return false;
    return cursor->font.is_mono || strchr(cursor->at + 1, '`');
}

static void advance(Cursor *cursor) {
    if (is_at_markup(cursor)) {
        cursor->font.is_mono = !cursor->font.is_mono;
        cursor->at++;
        return;
    }
    Character c = unicode_decode(cursor->at, strnlen(cursor->at, 4));
    cursor->width += advance_of(cursor->font, c);
    cursor->at += c.length;
}

float typeset_width(PictureFont font, const char *text) {
    Cursor cursor = cursor_at(font, text);
    while (*cursor.at) advance(&cursor);
    return cursor.width;
}

// Spaces at either end of a run are left out, since not every reader of SVG keeps them.
void typeset_line(Picture *picture, Arena *arena, Point start, PictureFont font, Color color,
                  const char *text) {
    Cursor cursor = cursor_at(font, text);
    while (*cursor.at) {
        if (*cursor.at == ' ' || is_at_markup(&cursor)) {
            advance(&cursor);
            continue;
        }
        Cursor first = cursor;
        Cursor end = cursor;
        while (*cursor.at && !is_at_markup(&cursor) && strncmp(cursor.at, "  ", 2) != 0) {
            bool is_space = *cursor.at == ' ';
            advance(&cursor);
            if (!is_space) end = cursor;
        }
        VEC_PUSH(&picture->shapes,
                 (PictureShape){SHAPE_TEXT,
                                {{start.x + first.width, start.y}, {start.x + end.width, start.y}},
                                color,
                                .font = first.font,
                                .text = arena_strndup(arena, first.at, end.at - first.at)});
    }
}

const char *typeset_take_line(Arena *arena, const char **rest, PictureFont font, float width) {
    const char *text = *rest;
    Cursor cursor = cursor_at(font, text);
    Cursor fitting = cursor;
    Cursor last_space = cursor;
    while (*cursor.at) {
        if (*cursor.at == ' ') last_space = cursor;
        advance(&cursor);
        if (cursor.width > width && fitting.width > 0) break;
        fitting = cursor;
    }
    Cursor end = *fitting.at && last_space.width > width / 3 ? last_space : fitting;
    const char *tick = end.has_markup && end.font.is_mono ? "`" : "";
    const char *next = end.at + strspn(end.at, " ");
    *rest = *tick ? arena_printf(arena, "`%s", next) : next;
    return arena_printf(arena, "%.*s%s", (int)(end.at - text), text, tick);
}
