// Other processes: starting one, and waiting for it.
#pragma once

#include <stddef.h>
#include <sys/types.h>

// The child's descriptor i is `fds[i]`, or /dev/null where that is -1. It has a process group of
// its own, out of the reach of the terminal's Ctrl-C. Gives an errno, and sets `*pid` only if that
// is 0.
int child_start(pid_t *pid, const char *path, char *const arguments[], char *const environment[],
                const int *fds, size_t count);

// The same, with this process's environment and in `folder`, unless that is NULL. It
// has a session of its own, so it can read the terminal though Ctrl-C does not reach it, and it
// starts with every signal's default action.
int child_start_in_session(pid_t *pid, const char *path, char *const arguments[],
                           const char *folder, const int *fds, size_t count);

// A command for /bin/sh, in the foreground: it has the terminal, and Ctrl-C reaches it.
typedef struct ShellCommand {
    const char *text;
    const char *argument; // its $1, or NULL
    const char *folder;   // NULL for the working directory
    int input, output;    // descriptors; -1 for /dev/null
} ShellCommand;

// Each gives an errno.
int child_start_shell(pid_t *pid, const ShellCommand *command);
int child_run_shell(const ShellCommand *command, int *status);

// Waits through any signal. Gives an errno. `status` may be NULL.
int child_wait(pid_t pid, int *status);
