// The figures of the last trace, for its report, with what matters most first.
#pragma once

#include "commands/command.h"
#include "report/report.h"

// They live in the statement's arena.
bool slides_make(Invocation *call, Report *report);
