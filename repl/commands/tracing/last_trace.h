// What the commands that read the last trace share.
#pragma once

#include "commands/command.h"
#include "show/target.h"

// Fails if a launch is among the statement's tokens.
bool trace_refuse_launch(const Parser *parser);
// Whether `to "FILE"` comes next, and not a variable of that name.
bool trace_is_at_picture_file(const Parser *parser);
// NULL, with an error, if there is none.
const Trace *trace_current(Invocation *call);

// A buffer of that name comes before a shared array, unless the traced launch did not touch it.
bool trace_find_target(Invocation *call, Expr *expr, TraceTarget *target);
// Fails if the traced launch used another buffer of that name.
bool trace_require_same(Invocation *call, const Trace *trace, const TraceTarget *target);
