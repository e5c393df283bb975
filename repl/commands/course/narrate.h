// `set echo on`: a script that shows its comments as prose, and its statements as if typed.
#pragma once

#include "commands/command.h"

// `*shown` is the offset in the script up to which it has been shown, or passed over. `command` is
// NULL for a statement that cannot be read.
void narrate_statement(Interpreter *interpreter, const Command *command, Span script,
                       Span statement, size_t *shown);
void narrate_end(Interpreter *interpreter, Span script, size_t shown);
