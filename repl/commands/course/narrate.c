#include "commands/course/narrate.h"

#include "view/teach.h"
#include "view/transcript.h"

static Span between(Span script, size_t from, size_t to) {
    return (Span){script.source, from, to - from};
}

// A comment beside the statement before is no prose.
static void record_prose(View *view, Span script, size_t from, size_t to) {
    const char *text = script.source->text;
    while (from < to && from > script.offset && text[from - 1] != '\n') from++;
    if (from >= to || !memmem(text + from, to - from, "//", 2)) return;
    transcript_add(view_transcript(view), TRANSCRIPT_PROSE, text + from, to - from);
    if (text[to - 1] != '\n') transcript_add(view_transcript(view), TRANSCRIPT_PROSE, "\n", 1);
}

// A handout leaves out what steers the session, and has the statements of a script in place of
// `run`.
bool narrate_record(View *view, const Command *command, Span statement) {
    if (!command || command->is_stop) return false;
    if (command->is_unscripted && strcmp(command->name, "debug") != 0) return false;
    const char *after = span_chars(statement) + statement.length;
    size_t gap = strspn(after, " \t;");
    size_t comment = text_starts_with(after + gap, "//") ? gap + strcspn(after + gap, "\r\n") : 0;
    transcript_add(view_transcript(view), TRANSCRIPT_CODE, span_chars(statement),
                   statement.length + comment);
    return true;
}

static void offer_recall(Interpreter *interpreter, Span statement) {
    const InterpreterOptions *options = &interpreter->options;
    if (!options->recall || view_is_hidden(interpreter->view)) return;
    char *text = mem_strndup(span_chars(statement), statement.length);
    options->recall(options->context, text);
    free(text);
}

// Whole lines are shown, so that a comment stays beside its statement, and `a; b` stays together.
void narrate_statement(Interpreter *interpreter, const Command *command, Span script,
                       Span statement, size_t *shown) {
    size_t start = MAX(statement.offset, *shown), end = statement.offset + statement.length;
    bool echoes = session_settings(interpreter->session)->echo;
    bool is_typed = !command || !command->is_stop;
    if (echoes && is_typed) offer_recall(interpreter, statement);
    if (end <= *shown) return;
    record_prose(interpreter->view, script, *shown, start);
    if (echoes) {
        const char *text = script.source->text;
        const char *newline = memchr(text + end, '\n', script.offset + script.length - end);
        end = newline ? (size_t)(newline + 1 - text) : script.offset + script.length;
        view_prose(interpreter->view, between(script, *shown, start), is_typed);
        if (is_typed)
            view_typed(interpreter->view, interpreter->debugger ? "debug> " : "curepl> ",
                       between(script, start, end));
        Error reported_later = {0};
        view_flush(interpreter->view, &reported_later);
        error_clear(&reported_later);
    }
    *shown = end;
}

void narrate_end(Interpreter *interpreter, Span script, size_t shown) {
    record_prose(interpreter->view, script, shown, script.offset + script.length);
    if (session_settings(interpreter->session)->echo)
        view_prose(interpreter->view, between(script, shown, script.offset + script.length), true);
}
