// What the commands that make buffers share.
#pragma once

#include "commands/command.h"

// Gives a new buffer its name, in place of whatever had that, and says so.
void new_buffer_add(Invocation *call, Buffer *buffer);

// For `copy` and `load`: a buffer or a part, or a name that has no value yet and will be a new
// buffer.
Expr *new_buffer_parse_target(Parser *parser);
bool new_buffer_is_named_by(Invocation *call, const Expr *target);
void new_buffer_note(Invocation *call, Expr *target, Buffer *buffer); // as if it had been evaluated

// Whether the name stands for memory that no new buffer may take the place of: a device variable,
// a host array, a program's buffer, or what a pointer leads to.
bool new_buffer_is_in_place(Session *session, const char *name);
