#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/mem.h"

typedef struct ChildImage {
    const char *path;
    char *const *arguments, *const *environment;
    short flags; // of posix_spawn
    const char *folder;
} ChildImage;

static int spawn(pid_t *pid, const posix_spawn_file_actions_t *actions, const ChildImage *image) {
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, image->flags);
    sigset_t every_signal;
    sigfillset(&every_signal);
    posix_spawnattr_setsigdefault(&attributes, &every_signal);
    pid_t child;
    int failure = posix_spawn(&child, image->path, actions, &attributes, image->arguments,
                              image->environment);
    posix_spawnattr_destroy(&attributes);
    if (!failure) *pid = child;
    return failure;
}

static int start(pid_t *pid, const ChildImage *image, const int *fds, size_t count) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    VEC(int) copies = {0};
    int failure = image->folder ? posix_spawn_file_actions_addchdir_np(&actions, image->folder) : 0;
    for (int i = 0; !failure && i < (int)count; i++) {
        if (fds[i] < 0) {
            failure = posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0);
            continue;
        }
        // A copy above the child's descriptors cannot be overwritten on the way.
        int copy = fcntl(fds[i], F_DUPFD_CLOEXEC, (int)count);
        failure = copy < 0 ? errno : posix_spawn_file_actions_adddup2(&actions, copy, i);
        if (copy >= 0) VEC_PUSH(&copies, copy);
    }
    if (!failure) failure = spawn(pid, &actions, image);
    VEC_EACH (copy, &copies) close(*copy);
    VEC_FREE(&copies);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

int child_start(pid_t *pid, const char *path, char *const arguments[], char *const environment[],
                const int *fds, size_t count) {
    ChildImage image = {path, arguments, environment, POSIX_SPAWN_SETPGROUP, NULL};
    return start(pid, &image, fds, count);
}

int child_start_in_session(pid_t *pid, const char *path, char *const arguments[],
                           const char *folder, const int *fds, size_t count) {
    ChildImage image = {path, arguments, environ, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF,
                        folder};
    return start(pid, &image, fds, count);
}

int child_start_shell(pid_t *pid, const ShellCommand *command) {
    char *arguments[] = {"sh", "-c", (char *)command->text, "sh", (char *)command->argument, NULL};
    ChildImage image = {"/bin/sh", arguments, environ, .folder = command->folder};
    const int fds[] = {command->input, command->output};
    int failure = start(pid, &image, fds, COUNT_OF(fds));
    // The terminal has not given it a Ctrl-C that came before it was there.
    if (!failure && interrupt_pending()) kill(*pid, SIGINT);
    return failure;
}

int child_run_shell(const ShellCommand *command, int *status) {
    pid_t child;
    int failure = child_start_shell(&child, command);
    return failure ? failure : child_wait(child, status);
}

int child_wait(pid_t pid, int *status) {
    while (waitpid(pid, status, 0) < 0)
        if (errno != EINTR) return errno;
    return 0;
}
