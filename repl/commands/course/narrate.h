// `set echo on`: a script that shows its comments as prose, and its statements as if typed. With
// or without it, both go into the transcript.
#pragma once

#include "commands/command.h"

// `*shown` is the offset in the script up to which it has been shown, or passed over. `command` is
// NULL for a statement that cannot be read.
void narrate_statement(Interpreter *interpreter, const Command *command, Span script,
                       Span statement, size_t *shown);
// Adds the statement to the transcript, if a handout is to have it and what it shows.
bool narrate_record(View *view, const Command *command, Span statement);
void narrate_end(Interpreter *interpreter, Span script, size_t shown);
