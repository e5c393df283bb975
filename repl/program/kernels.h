// A program's kernels and variables, which it asks for by their registered names.
#pragma once

#include "program/state.h"

// NULL for a number that was never given out; the program is then stopped.
ProgramKernel *kernels_at(RunningProgram *program, uint32_t number);
// "scale", "demo::scale" and "scale<float>" all name `demo::scale<float>`.
bool kernels_is_called(const Kernel *kernel, const char *name);
uint64_t kernels_count_passes(const RunningProgram *program, const char *name);
bool kernels_reset_variables(RunningProgram *program, Error *error); // to their initial values
void kernels_free(RunningProgram *program);

// Finds its resources, which the occupancy calls and the limits on a launch then share.
bool kernels_assemble(RunningProgram *program, ProgramKernel *entry, Error *error);

int kernels_serve_find(RunningProgram *program);
int kernels_serve_find_variable(RunningProgram *program);
int kernels_serve_resources(RunningProgram *program);
int kernels_serve_allow_shared(RunningProgram *program);
int kernels_serve_describe_card(RunningProgram *program);
