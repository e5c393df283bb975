// A class's answers to one exercise. Each file is checked by another process of this program, so
// whatever it does there, it can spoil only its own row.
#pragma once

#include "commands/command.h"

// `check` is the statement that checks one answer, and `pattern` is a shell's.
bool submissions_check(Invocation *call, const char *check, const char *pattern);

// For that process: the file that it is to check, or NULL in any other.
const char *submissions_assigned(void);
void submissions_report(const char *file, const Error *failure); // NULL if it passed
