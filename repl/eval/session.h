// All that statements act on: a runtime, the prompt's names, and the settings. It never prints.
#pragma once

#include "eval/host_memory.h"
#include "runtime/launch.h"
#include "runtime/undo.h"

typedef struct Session Session;

typedef struct Settings {
    bool checks;
    bool strict;       // a warning from a check fails the statement
    bool echo;         // a script shows its comments and statements
    double timeout;    // seconds; 0 for none
    bool api;          // show the CUDA calls behind each statement
    bool guards_words; // the prompt sees a macro from a file only if its name is in capitals
    CompilerOptions compiler;
} Settings;

typedef struct SessionHooks {
    Progress (*progress)(void *context, const char *label);
    void (*output)(void *context, const char *chars, size_t length); // of device printf
    void (*print)(void *context, const char *chars, size_t length, bool is_stderr); // the host's
    void *context;
} SessionHooks;

// What cudaGetLastError and cudaDeviceSynchronize will give. Each is a cudaError_t.
typedef struct CudaStatus {
    int last_error;
    const char *culprit; // of that: "cudaMemcpy", "a launch"
    int fault;           // of the last launch
} CudaStatus;

// The state of rand(), which gives the numbers that it gives in a program.
typedef struct HostRandom {
    struct random_data data;
    int32_t state[32];
} HostRandom;

// The loops that are running.
typedef struct SessionLoops {
    int depth;
    uint64_t serial;   // of the outermost one, from 1
    bool is_repeating; // one is past its first pass
    VEC(Span) warned;  // the conversions that they have warned of
} SessionLoops;

// Returns at once: the GPU and the compiler start in the background.
Session *session_open(const char *device, SessionHooks hooks, Error *error);
void session_close(Session *session);

NEVER_NULL Runtime *session_runtime(Session *session);
NEVER_NULL Compiler *session_compiler(Session *session);
NEVER_NULL Settings *session_settings(Session *session);
NEVER_NULL Error *session_warnings(Session *session); // a chain, shown after each statement
NEVER_NULL HostMemory *session_host_memory(Session *session);
NEVER_NULL CudaStatus *session_cuda_status(Session *session);
NEVER_NULL HostRandom *session_random(Session *session);
NEVER_NULL SessionLoops *session_loops(Session *session);

void session_print(Session *session, const char *chars, size_t length, bool is_stderr);

// As the settings have them.
LaunchMode session_launch_mode(const Session *session);
Change session_begin_change(const Session *session);
