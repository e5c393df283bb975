#include "report/handout.h"

#include <inttypes.h>

#include "base/generated.h"
#include "formats/svg.h"
#include "report/template.h"
#include "view/prose.h"
#include "view/unicode.h"

enum { DEEPEST_LIST = 8 };

typedef struct Handout {
    Arena arena;
    Text body;
    const char *title; // the first heading, or NULL
    bool is_numbered[DEEPEST_LIST];
    unsigned depth; // of the lists that are open, each with an item open
} Handout;

// What stands between `backticks` is code.
static void put_sentence(Handout *handout, const char *text) {
    for (const char *open, *close; (open = strchr(text, '`')) && (close = strchr(open + 1, '`'));
         text = close + 1) {
        svg_put_escaped(&handout->body, arena_strndup(&handout->arena, text, open - text));
        text_puts(&handout->body, "<code>");
        svg_put_escaped(&handout->body, arena_strndup(&handout->arena, open + 1, close - open - 1));
        text_puts(&handout->body, "</code>");
    }
    svg_put_escaped(&handout->body, text);
}

static void put_element(Handout *handout, const char *tag, const char *attributes,
                        const char *text) {
    text_printf(&handout->body, "<%s%s>", tag, attributes);
    put_sentence(handout, text);
    text_printf(&handout->body, "</%s>\n", tag);
}

static void close_lists(Handout *handout, unsigned depth) {
    while (handout->depth > depth)
        text_puts(&handout->body,
                  handout->is_numbered[--handout->depth] ? "</li></ol>\n" : "</li></ul>\n");
}

static void put_item(Handout *handout, const ProseBlock *item) {
    unsigned level = MIN(MIN(item->level, handout->depth + 1), DEEPEST_LIST);
    bool is_numbered = item->number != NULL;
    close_lists(handout, level - (handout->is_numbered[level - 1] != is_numbered));
    if (handout->depth == level)
        text_puts(&handout->body, "</li>\n");
    else
        text_puts(&handout->body, is_numbered ? "<ol>" : "<ul>");
    handout->is_numbered[level - 1] = is_numbered;
    handout->depth = level;
    if (is_numbered)
        text_printf(&handout->body, "<li value=\"%lu\">", strtoul(item->number, NULL, 10));
    else
        text_puts(&handout->body, "<li>");
    put_sentence(handout, item->text);
}

// The length of the terminal's command for a colour, if `chars` starts with one; else 0.
static size_t colour_length(const char *chars) {
    if (!text_starts_with(chars, "\033[")) return 0;
    size_t length = 2 + strspn(chars + 2, "0123456789;");
    return chars[length] == 'm' ? length + 1 : 0;
}

// With no colours, and no line break at the end.
static void put_lines(Handout *handout, const char *kind, const char *chars, size_t length) {
    Text plain = {0};
    for (size_t at = 0; at < length;) {
        size_t run = MAX(strcspn(chars + at, "\033\r\n"), 1);
        if (colour_length(chars + at))
            run = colour_length(chars + at);
        else if (chars[at] == '\n' && at + 1 < length)
            text_putc(&plain, '\n');
        else if (chars[at] != '\n' && chars[at] != '\r')
            unicode_put_printable(&plain, chars + at, run);
        at += run;
    }
    text_printf(&handout->body, "<pre class=\"%s\">", kind);
    svg_put_escaped(&handout->body, text_string(&plain));
    text_puts(&handout->body, "</pre>\n");
    text_free(&plain);
}

static void put_block(Handout *handout, const ProseBlock *block) {
    if (block->kind == PROSE_ITEM) {
        put_item(handout, block);
        return;
    }
    close_lists(handout, 0);
    if (block->kind == PROSE_VERBATIM)
        put_lines(handout, "verbatim", block->text, strlen(block->text));
    if (block->kind == PROSE_PARAGRAPH) put_element(handout, "p", "", block->text);
    if (block->kind != PROSE_HEADING) return;
    if (!handout->title) handout->title = block->text;
    put_element(handout, arena_printf(&handout->arena, "h%u", block->level), "", block->text);
}

static void put_prose(Handout *handout, const Text *lines) {
    Source source = {"", lines->chars, lines->length, 0};
    Prose prose = prose_parse(&handout->arena, (Span){&source, 0, source.length});
    for (size_t i = 0; i < prose.count; i++) put_block(handout, &prose.blocks[i]);
    close_lists(handout, 0);
}

static void put_paragraph(Handout *handout, const char *attributes, const Text *text) {
    Text printable = {0};
    unicode_put_printable(&printable, text->chars, text->length);
    put_element(handout, "p", attributes, text_string(&printable));
    text_free(&printable);
}

static void put_answer(Handout *handout, const Text *answer) {
    text_puts(&handout->body, "<details><summary>Answer</summary>\n");
    put_paragraph(handout, "", answer);
    text_puts(&handout->body, "</details>\n");
}

static void put_part(Handout *handout, const TranscriptPart *part) {
    const Text *text = &part->text;
    switch (part->kind) {
    case TRANSCRIPT_PROSE: put_prose(handout, text); break;
    case TRANSCRIPT_QUESTION: put_paragraph(handout, " class=\"question\"", text); break;
    case TRANSCRIPT_ANSWER: put_answer(handout, text); break;
    case TRANSCRIPT_CODE: put_lines(handout, "code", text->chars, text->length); break;
    case TRANSCRIPT_OUTPUT: put_lines(handout, "output", text->chars, text->length); break;
    case TRANSCRIPT_FIGURE:
        text_printf(&handout->body, "<figure>%s</figure>\n", text->chars);
        break;
    }
    if (part->left_out)
        text_printf(&handout->body, "<pre class=\"output\">... and %" PRIu64 " more bytes</pre>\n",
                    part->left_out);
}

bool handout_write(const Transcript *transcript, const char *path, Error *error) {
    if (transcript_is_full(transcript)) {
        error_set(error, "the session has shown more than a handout can hold, which is %d MiB",
                  TRANSCRIPT_LIMIT >> 20);
        error_note(error, "`reset` starts afresh.");
        return false;
    }
    Handout handout = {0};
    VEC_EACH (part, &transcript->parts) put_part(&handout, part);
    Text page = {0};
    template_fill(&page, "handout.html", handout.title ? handout.title : "A curepl session",
                  text_string(&handout.body));
    bool ok = generated_write(path, &page, error);
    text_free(&page);
    text_free(&handout.body);
    arena_free(&handout.arena);
    return ok;
}
