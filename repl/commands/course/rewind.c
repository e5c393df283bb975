#include "commands/course/rewind.h"

#include "commands/execute.h"
#include "eval/prompt_program.h"
#include "eval/reset.h"
#include "view/transcript.h"

static const char *find_obstacle(Interpreter *interpreter) {
    if (interpreter->bodies || interpreter->is_watching) return "it runs inside a loop or a block";
    if (interpreter->debugger) return "it began in the debugger";
    if (prompt_program(interpreter->session)) return "a program had run before it";
    if (!journal_is_exact(interpreter->journal))
        return "the work that came before it cannot be done again exactly";
    return NULL;
}

ScriptOrigin rewind_note_origin(Interpreter *interpreter) {
    ScriptOrigin origin = {.settings = *session_settings(interpreter->session),
                           .obstacle = find_obstacle(interpreter)};
    origin.settings.echo = false;
    origin.transcript_parts = transcript_mark(view_transcript(interpreter->view));
    if (!origin.obstacle) journal_put_all(interpreter->journal, &origin.statements);
    return origin;
}

bool rewind_check(Interpreter *interpreter, const ScriptOrigin *origin, Error *error) {
    if (!origin->obstacle) return loaded_files_check(&interpreter->loaded_files, error);
    error_set(error, "cannot go back in this script: %s", origin->obstacle);
    error_note(error, "`lesson \"FILE\" from \"HEADING\"` gives it a session of its own.");
    return false;
}

static void apply_settings(Session *session, Settings settings) {
    *session_settings(session) = settings;
    compiler_set_options(session_compiler(session), settings.compiler);
}

RunStatus rewind_repeat(Interpreter *interpreter, const char *statements) {
    Source source = {"<typed earlier>", statements, strlen(statements), 0};
    bool was_repeating = interpreter->is_repeating;
    interpreter->is_repeating = true;
    RunStatus status = execute_text(interpreter, (Span){&source, 0, source.length}, true);
    interpreter->is_repeating = was_repeating;
    return status;
}

void rewind_to_origin(Interpreter *interpreter, const ScriptOrigin *origin) {
    Session *session = interpreter->session;
    debugger_close(interpreter->debugger);
    interpreter->debugger = NULL;
    // With checks off, nothing is kept for `undo`.
    session_settings(session)->checks = false;
    interpreter_forget(interpreter);
    session_restart(session);
    interpreter->loaded_files.next = 0;
    interpreter->last_if = LAST_IF_NONE;
    apply_settings(session, (Settings){.checks = true});
    rewind_repeat(interpreter, text_string(&origin->statements));
    apply_settings(session, origin->settings);
    transcript_truncate(view_transcript(interpreter->view), origin->transcript_parts);
}
