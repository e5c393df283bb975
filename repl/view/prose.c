#include "view/prose.h"

#include "view/unicode.h"

enum { DEEPEST_HEADING = 6, DEEPEST_LIST = 4, LONGEST_NUMBER = 3, CODE_INDENT = 4 };

typedef struct ProseParser {
    Arena *arena;
    VEC(ProseBlock) blocks;
    ProseBlock open; // the block that `text` belongs to
    Text text;
    size_t indents[DEEPEST_LIST]; // of the marks of the lists that are open
    unsigned list_depth;
} ProseParser;

static void end_block(ProseParser *parser) {
    if (!parser->text.length) return;
    parser->open.text = arena_take_text(parser->arena, &parser->text);
    VEC_PUSH(&parser->blocks, parser->open);
}

static void begin_block(ProseParser *parser, ProseBlock block, const char *words) {
    end_block(parser);
    if (block.kind != PROSE_ITEM) parser->list_depth = 0;
    parser->open = block;
    text_puts(&parser->text, words);
}

static bool is_open(const ProseParser *parser, ProseKind kind) {
    return parser->text.length && parser->open.kind == kind;
}

static const char *past_spaces(const char *words) {
    return words + strspn(words, " ");
}

static bool take_heading(ProseParser *parser, const char *line, size_t offset) {
    size_t level = strspn(line, "#");
    if (!level || level > DEEPEST_HEADING || line[level] != ' ') return false;
    begin_block(parser, (ProseBlock){PROSE_HEADING, level, .offset = offset},
                past_spaces(line + level));
    end_block(parser);
    return true;
}

// The length of the "-" or "12." that makes `words` an item, or 0.
static size_t mark_length(const ProseParser *parser, const char *words) {
    if (text_starts_with(words, "- ") || text_starts_with(words, "* ")) return 1;
    size_t digits = strspn(words, "0123456789");
    if (!digits || digits > LONGEST_NUMBER) return 0;
    if (!text_starts_with(words + digits, ". ") && !text_starts_with(words + digits, ") "))
        return 0;
    // A sentence may end in a number that has moved to the next line.
    if (is_open(parser, PROSE_PARAGRAPH) && (digits > 1 || *words != '1')) return 0;
    return digits + 1;
}

static unsigned enter_list(ProseParser *parser, size_t indent) {
    while (parser->list_depth && parser->indents[parser->list_depth - 1] >= indent)
        parser->list_depth--;
    if (parser->list_depth < DEEPEST_LIST) parser->indents[parser->list_depth++] = indent;
    return parser->list_depth;
}

static bool take_item(ProseParser *parser, const char *line, size_t offset) {
    const char *words = past_spaces(line);
    bool may_nest = parser->list_depth && words - line < CODE_INDENT;
    if (words > line && !may_nest && !is_open(parser, PROSE_ITEM)) return false;
    size_t length = mark_length(parser, words);
    if (!length) return false;
    ProseBlock item = {PROSE_ITEM, enter_list(parser, words - line), .offset = offset};
    if (length > 1) item.number = arena_strndup(parser->arena, words, length);
    begin_block(parser, item, past_spaces(words + length));
    return true;
}

static void add_line(ProseParser *parser, const char *line, size_t offset) {
    const char *words = past_spaces(line);
    if (!*words) {
        end_block(parser);
        return;
    }
    if (take_heading(parser, line, offset) || take_item(parser, line, offset)) return;
    ProseKind kind = words > line ? PROSE_VERBATIM : PROSE_PARAGRAPH;
    if (kind == PROSE_VERBATIM && is_open(parser, kind))
        text_printf(&parser->text, "\n%s", line);
    else if (is_open(parser, kind) || is_open(parser, PROSE_ITEM))
        text_printf(&parser->text, " %s", words);
    else
        begin_block(parser, (ProseBlock){kind, .offset = offset}, line);
}

// What follows the `//` and one space, or "" for a line that is no comment.
static const char *comment_of(const char *line) {
    const char *start = past_spaces(line);
    if (!text_starts_with(start, "//")) return "";
    return start + 2 + (start[2] == ' ');
}

Prose prose_parse(Arena *arena, Span lines) {
    ProseParser parser = {.arena = arena};
    for (size_t at = 0; at < lines.length;) {
        const char *chars = span_chars(lines) + at;
        const char *newline = memchr(chars, '\n', lines.length - at);
        size_t length = newline ? (size_t)(newline - chars) : lines.length - at;
        Text line = {0};
        unicode_put_printable(&line, chars, length);
        add_line(&parser, comment_of(text_string(&line)), lines.offset + at);
        text_free(&line);
        at += length + 1;
    }
    end_block(&parser);
    Prose prose = {.count = parser.blocks.count};
    if (prose.count)
        prose.blocks = arena_copy(arena, parser.blocks.items, prose.count * sizeof *prose.blocks);
    VEC_FREE(&parser.blocks);
    text_free(&parser.text);
    return prose;
}
