// Going back in a script. No state is kept for that: the session is emptied, and all that led up to
// the place is run again, unseen and with nothing done outside the session.
#pragma once

#include "commands/state.h"

// What the session was when a script began.
typedef struct ScriptOrigin {
    Text statements; // that make it
    Settings settings;
    const char *obstacle; // why they would not make it as it was, or NULL
    size_t transcript_parts;
} ScriptOrigin;

ScriptOrigin rewind_note_origin(Interpreter *interpreter);
bool rewind_check(Interpreter *interpreter, const ScriptOrigin *origin, Error *error);
void rewind_to_origin(Interpreter *interpreter, const ScriptOrigin *origin);
// Runs statements from the journal again.
RunStatus rewind_repeat(Interpreter *interpreter, const char *statements);
