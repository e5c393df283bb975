#include "commands/course/script_text.h"

#include <strings.h>

#include "base/file.h"
#include "base/suggest.h"
#include "commands/interpreter.h"
#include "lang/statement.h"

enum { HEADINGS_NAMED = 12 };

ScriptText *script_text_copy(const Source *source) {
    ScriptText *text = mem_alloc(sizeof *text);
    text->source = *source_copy(&text->arena, source);
    return text;
}

ScriptText *script_text_read(const char *path, Error *error) {
    Text contents = {0};
    ScriptText *text = NULL;
    if (file_read_source(path, INTERPRETER_SOURCE_LIMIT, &contents, error))
        text = script_text_copy(&(Source){path, text_string(&contents), contents.length, 0});
    text_free(&contents);
    return text;
}

void script_text_free(ScriptText *text) {
    if (!text) return;
    VEC_FREE(&text->statements);
    VEC_FREE(&text->stop_ends);
    VEC_FREE(&text->headings);
    arena_free(&text->arena);
    free(text);
}

static void note_headings(ScriptText *text, size_t from, size_t to) {
    Prose prose = prose_parse(&text->arena, (Span){&text->source, from, to - from});
    for (size_t i = 0; i < prose.count; i++)
        if (prose.blocks[i].kind == PROSE_HEADING) VEC_PUSH(&text->headings, prose.blocks[i]);
}

static bool is_stop(const Statement *statement) {
    const Token *word = statement->tokens;
    if (token_is(word, "pause")) return statement->count == 1;
    return token_is(word, "ask") && word[1].kind == TOKEN_STRING;
}

// False at the end of the text.
static bool survey_statement(ScriptText *text, Lexer *lexer) {
    size_t from = lexer->offset;
    Arena arena = {0};
    Error ignored = {0};
    Statement statement = {0};
    StatementStatus status = statement_read(lexer, NULL, &arena, &statement, &ignored);
    bool has_more = status == STATEMENT_READ || status == STATEMENT_BAD;
    // Headings are still found after a bracket that is never closed.
    note_headings(text, from, has_more ? MAX(statement.span.offset, from) : text->source.length);
    if (status != STATEMENT_NONE) VEC_PUSH(&text->statements, statement.span);
    if (status == STATEMENT_READ && is_stop(&statement)) VEC_PUSH(&text->stop_ends, lexer->offset);
    error_clear(&ignored);
    arena_free(&arena);
    return has_more;
}

const ScriptText *script_text_survey(ScriptText *text) {
    Lexer lexer = lexer_over((Span){&text->source, 0, text->source.length});
    while (!text->is_surveyed) text->is_surveyed = !survey_statement(text, &lexer);
    return text;
}

size_t script_text_step_at(ScriptText *text, size_t offset) {
    script_text_survey(text);
    size_t step = 0;
    while (step < text->stop_ends.count && text->stop_ends.items[step] <= offset) step++;
    return step;
}

size_t script_text_step_start(ScriptText *text, size_t step) {
    return step ? script_text_survey(text)->stop_ends.items[step - 1] : 0;
}

size_t script_text_boundary(ScriptText *text, size_t offset) {
    script_text_survey(text);
    VEC_EACH (statement, &text->statements) {
        if (offset < statement->offset) break;
        if (offset < statement->offset + statement->length) return statement->offset;
    }
    return offset;
}

static bool matches(const ProseBlock *heading, const char *words, bool is_whole) {
    if (is_whole) return !strcasecmp(heading->text, words);
    return strcasestr(heading->text, words) != NULL;
}

static void name_headings(const ScriptText *text, const char *words, Error *error) {
    size_t named = 0;
    VEC_EACH (heading, &text->headings) {
        if (!matches(heading, words, false)) continue;
        if (named++ == HEADINGS_NAMED) break;
        error_note(error, "%td. %s", heading - text->headings.items + 1, heading->text);
    }
}

static void refuse_heading(const ScriptText *text, const char *words, Error *error) {
    error_set(error, "there is no heading \"%s\"", words);
    Suggestion suggestion = {.typed = words};
    VEC_EACH (heading, &text->headings) suggest_offer(&suggestion, heading->text);
    if (suggestion.best)
        error_note(error, "Did you mean \"%s\"?", suggestion.best);
    else if (text->headings.count)
        name_headings(text, "", error);
    else
        error_note(error, "This script has none. A comment such as `// # Tiling` makes one.");
}

static size_t count_matches(const ScriptText *text, const char *words, bool is_whole,
                            const ProseBlock **found) {
    size_t count = 0;
    VEC_EACH (heading, &text->headings) {
        if (!matches(heading, words, is_whole)) continue;
        *found = heading;
        count++;
    }
    return count;
}

const ProseBlock *script_text_heading(ScriptText *text, const char *words, Error *error) {
    script_text_survey(text);
    const ProseBlock *found = NULL;
    size_t count = count_matches(text, words, true, &found);
    if (!count) count = count_matches(text, words, false, &found);
    if (count == 1) return found;
    if (!count) {
        refuse_heading(text, words, error);
        return NULL;
    }
    error_set(error, "%zu headings have \"%s\"; give the number of one", count, words);
    name_headings(text, words, error);
    return NULL;
}
