// What the prompt can see of a program that was started with `is_inspected`.
#pragma once

#include "program/program.h"

// Calls `visit` for each of its allocations, live or kept after it was freed, from the oldest. They
// last until the program next runs.
void program_visit_buffers(const RunningProgram *program,
                           void (*visit)(void *context, Buffer *buffer), void *context);
// Of one of those: "global", "pinned", "managed" or "freed".
const char *program_buffer_space(const RunningProgram *program, const Buffer *buffer);

// A call that was made again and again from one line is one of these.
typedef struct ProgramCall {
    const char *function;
    const char *place;  // "vec.cu:12", or NULL
    const char *detail; // "4 KiB from the host to d_a", or ""
    bool varies;        // some had other details
    int code;           // the last cudaError_t that was not success, or 0
    uint64_t count;
    double seconds; // that the device takes over all of them; 0 if they give it no work
    bool is_launch;
} ProgramCall;

size_t program_call_count(const RunningProgram *program);
ProgramCall program_call_at(RunningProgram *program, size_t index);

// How many launches of the kernels called `kernel` it has come to, with one at which it is paused.
uint64_t program_pass_count(const RunningProgram *program, const char *kernel);

// The latest launch is the one at which the program is paused, or else the last that it made.

// "vec_add<<<4, 256>>>", in `arena`, or NULL if there is none. `*place` is as in a call.
const char *program_latest_title(RunningProgram *program, Arena *arena, const char **place);
// The request has no mode. Its kernel is as the prompt now defines it. It lives in `arena`, and
// lasts until the program next runs.
bool program_latest_launch(RunningProgram *program, Arena *arena, LaunchRequest *request,
                           Error *error);
// Checks that it can start, and gives the buffers the data that it started with. `change` keeps
// what they held.
bool program_prepare_launch(RunningProgram *program, const LaunchRequest *request, Change *change,
                            Error *error);

bool program_is_before_launch(const RunningProgram *program); // paused, and it has not yet run
// The caller has run that launch in the program's place. This takes `change`, which is the run's.
void program_accept_launch(RunningProgram *program, Change *change);
