// Runs statements, and shows how each one ended.
#pragma once

#include "commands/command.h"
#include "commands/kernels/paste.h"

// Of scripts, loops and blocks inside each other.
enum { EXECUTE_DEPTH_LIMIT = 64 };

// Runs each statement in `text`, up to the first that fails unless `keep_going`.
RunStatus execute_text(Interpreter *interpreter, Span text, bool keep_going);
// Runs the statements inside another, up to the first that fails, or a `break` or `continue`.
RunStatus execute_body(Invocation *call, Body *body);
// Its heading has been evaluated, and `body` is next unless it is NULL. execute_body calls this.
void execute_note_heading(Invocation *call, const Body *body);

// A text that is being run, a statement at a time.
typedef struct TextReading {
    Interpreter *interpreter;
    Span text;
    Lexer lexer;
    Paste paste;
    size_t shown;                // by `set echo on`
    const Command *last_command; // NULL if that statement could not be read
    bool last_has_body;
} TextReading;

TextReading execute_reading(Interpreter *interpreter, const Source *source, size_t offset);
size_t execute_next_offset(const TextReading *reading);     // of the next statement, or the end
bool execute_next(TextReading *reading, RunStatus *status); // false at the end of the text

// Runs `handler` as a statement of its own, which has no text.
RunStatus execute_handler(Interpreter *interpreter, const char *name,
                          bool (*handler)(Invocation *call, const void *argument),
                          const void *argument);

// Runs the one statement in `body` as a part of `call`, in whose `error` a failure is left.
bool execute_within(Invocation *call, Body *body);
// Keeps `error` as the last failure. `stmt` is NULL for a statement that could not be read.
void execute_note_failure(Interpreter *interpreter, const Stmt *stmt, const Error *error);
// Shows the warnings so far, which otherwise wait for the end of the statement.
void execute_show_warnings(Interpreter *interpreter);

bool execute_can_go_on(const Interpreter *interpreter); // not after `quit`, or with no output left

// Whether a script is going back over this statement, which would act outside the session.
bool execute_leaves_undone(Invocation *call);

// False if the loop that is running has said `text` before.
bool execute_is_news(Interpreter *interpreter, const char *text);

// A handler calls these around the statements that it runs.
bool execute_enter(Invocation *call);
bool execute_leave(Invocation *call, RunStatus status); // the handler's result
