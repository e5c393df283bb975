// What usually mends a compile error.
#pragma once

#include "compile/program.h"

void hint_add(SourceProgram *program, const char *message, Error *error);
// For code that has a texture or surface reference.
void hint_add_texture_objects(bool is_surface, Error *error);
