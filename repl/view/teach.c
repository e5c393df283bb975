#include "view/teach.h"

#include "view/output.h"
#include "view/unicode.h"

enum { LIST_INDENT = 2 };

static void show_line(View *view, Style style, const char *prefix, const char *string) {
    Line line = output_new_line(&view->out);
    line_put(&line, STYLE_CARET, prefix);
    line_put(&line, style, string);
    output_line(view, &view->out, &line);
}

static void show_gap(View *view) {
    show_line(view, STYLE_PLAIN, "", "");
}

// Its further lines hang under its first word.
static void show_item(View *view, const ProseBlock *item) {
    Line line = output_new_line(&view->out);
    line_skip(&line, (size_t)item->level * LIST_INDENT);
    line_put(&line, STYLE_PLAIN, item->number ? item->number : "-");
    size_t indent = line.columns + 1;
    for (const char *rest = item->text; *rest; rest += strspn(rest, " ")) {
        size_t length = unicode_wrap(rest, view_width(view) - indent);
        line_skip_to(&line, indent);
        line_append(&line, STYLE_PLAIN, rest, length);
        output_line(view, &view->out, &line);
        rest += length;
    }
}

static void show_block(View *view, const ProseBlock *block) {
    switch (block->kind) {
    case PROSE_PARAGRAPH: output_paragraph(view, STYLE_PLAIN, 0, block->text); break;
    case PROSE_ITEM: show_item(view, block); break;
    case PROSE_VERBATIM: view_text(view, "prose", block->text); break;
    case PROSE_HEADING:
        output_paragraph(view, block->level == 1 ? STYLE_BOLD : STYLE_CARET, 0, block->text);
        break;
    }
}

// An item stays with what leads to it, and a subheading with what follows it.
static bool needs_gap(const ProseBlock *before, const ProseBlock *block) {
    if (block->kind == PROSE_HEADING) return true;
    if (before->kind == PROSE_HEADING) return before->level == 1;
    return block->kind != PROSE_ITEM || before->kind == PROSE_VERBATIM;
}

static void show_json_block(View *view, const ProseBlock *block) {
    Text text = {0};
    if (block->kind == PROSE_ITEM) {
        text_repeat(&text, "  ", block->level - 1);
        text_printf(&text, "%s ", block->number ? block->number : "-");
    }
    text_puts(&text, block->text);
    view_text(view, "prose", text.chars);
    text_free(&text);
}

void view_prose_blocks(View *view, Prose prose, bool leaves_gap) {
    if (view->format == VIEW_CSV) return;
    for (size_t i = 0; i < prose.count; i++) {
        const ProseBlock *block = &prose.blocks[i];
        if (view->format == VIEW_JSON) {
            show_json_block(view, block);
            continue;
        }
        if (!i || needs_gap(block - 1, block)) show_gap(view);
        show_block(view, block);
    }
    if (prose.count && leaves_gap && view->format == VIEW_TEXT) show_gap(view);
}

void view_prose(View *view, Span lines, bool leaves_gap) {
    Arena arena = {0};
    view_prose_blocks(view, prose_parse(&arena, lines), leaves_gap);
    arena_free(&arena);
}

static void show_paragraph(View *view, const char *kind, Style style, const char *text) {
    Text printable = {0};
    unicode_put_printable(&printable, text, strlen(text));
    if (view->format == VIEW_TEXT)
        output_paragraph(view, style, 0, text_string(&printable));
    else
        view_text(view, kind, text_string(&printable));
    text_free(&printable);
}

void view_question(View *view, const char *text, const char *answer) {
    transcript_add(&view->transcript, TRANSCRIPT_QUESTION, text, strlen(text));
    transcript_add(&view->transcript, TRANSCRIPT_ANSWER, answer, strlen(answer));
    if (view->format == VIEW_TEXT) show_gap(view);
    show_paragraph(view, "question", STYLE_WARNING, text);
}

void view_prose_line(View *view, const char *kind, const char *text) {
    show_paragraph(view, kind, STYLE_PLAIN, text);
}

void view_typed(View *view, const char *prompt, Span statement) {
    if (view->format != VIEW_TEXT) return;
    for (size_t at = 0; at < statement.length; prompt = "   ...> ") {
        const char *chars = span_chars(statement) + at;
        const char *newline = memchr(chars, '\n', statement.length - at);
        size_t length = newline ? (size_t)(newline - chars) : statement.length - at;
        Text line = {0};
        unicode_put_printable(&line, chars, length);
        show_line(view, STYLE_BOLD, prompt, text_string(&line));
        text_free(&line);
        at += length + 1;
    }
}
