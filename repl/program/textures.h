// A program's texture and surface objects.
#pragma once

#include "program/state.h"

int program_textures_serve_create(RunningProgram *program);
int program_textures_serve_destroy(RunningProgram *program);

// Gives a CUDA array's buffer the type of its texels, and its shape.
void program_textures_label_array(RunningProgram *program, ProgramAllocation *array,
                                  const TexelLayout *layout);

// What the program has destroyed stays until this, for the sake of its latest launch.
void program_textures_end_destroyed(RunningProgram *program);
void program_textures_retire_all(RunningProgram *program); // as if it had destroyed each
void program_textures_end_all(RunningProgram *program);
