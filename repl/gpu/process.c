#include "gpu/process.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"

enum { LISTEN_MILLISECONDS = 20 };

static void close_all(const int *fds, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fds[i] >= 0) close(fds[i]);
}

// The worker appends, so the shell can empty the file under it.
static int make_log(void) {
    int fd = protocol_make_file("", 0);
    if (fd >= 0) fcntl(fd, F_SETFL, O_APPEND);
    return fd;
}

static void release(Process *process) {
    close_all((int[]){process->socket, process->output, process->errors}, 3);
    if (process->mailbox != MAP_FAILED) munmap(process->mailbox, sizeof(Mailbox));
    *process = (Process){0};
}

// In a build it lies beside the shell, and in an installation under libexec.
static bool find_worker(Text *path, Error *error) {
    const char *places[] = {".", CUREPL_LIBEXEC};
    char *folder = file_program_folder();
    bool is_found = false;
    for (size_t i = 0; folder && !is_found && i < COUNT_OF(places); i++) {
        text_free(path);
        text_printf(path, "%s/%s/" WORKER_NAME, folder, places[i]);
        is_found = access(path->chars, F_OK) == 0;
    }
    free(folder);
    if (is_found) return true;
    error_set(error,
              "its worker, " WORKER_NAME ", is neither beside curepl nor in " CUREPL_LIBEXEC);
    error_note(error, "Copy both programs together, or install them with `cmake --install`.");
    return false;
}

static bool start(Process *process, const char *path, int ordinal, AddressRange range,
                  Error *error) {
    int sockets[] = {-1, -1}, file = protocol_make_file("", 0);
    *process = (Process){.output = make_log(), .errors = make_log(), .mailbox = MAP_FAILED};
    if (file >= 0 && process->output >= 0 && process->errors >= 0 &&
        !socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) &&
        !ftruncate(file, sizeof(Mailbox)))
        process->mailbox = mmap(NULL, sizeof(Mailbox), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    int failure = errno;
    process->socket = sockets[0];
    if (process->mailbox != MAP_FAILED) {
        process->mailbox->ordinal = ordinal;
        process->mailbox->hello.range = range;
        snprintf(process->mailbox->version, sizeof process->mailbox->version, CUREPL_VERSION);
        char *arguments[] = {WORKER_NAME, NULL};
        const int fds[] = {-1, process->output,
                           process->errors, [WORKER_SOCKET] = sockets[1], [WORKER_MAILBOX] = file};
        failure = child_start(&process->pid, path, arguments, environ, fds, COUNT_OF(fds));
    }
    close_all((int[]){sockets[1], file}, 2);
    if (process->pid) return true;
    release(process);
    return error_set(error, "cannot start the GPU's worker process: %s", strerror(failure));
}

bool process_start(Process *process, int ordinal, AddressRange range, Error *error) {
    Text path = {0};
    bool has_started =
        find_worker(&path, error) && start(process, path.chars, ordinal, range, error);
    text_free(&path);
    return has_started;
}

Outcome process_greet(Process *process) {
    while (!process->has_greeted) {
        int fd;
        Ring ring = protocol_listen(process->socket, LISTEN_MILLISECONDS, &fd);
        if (ring == RING_NEVER) return OUTCOME_LOST;
        if (ring == RING_NOT_YET && interrupt_pending()) return OUTCOME_BUSY;
        if (ring == RING_HEARD && process->mailbox->outcome) return process->mailbox->outcome;
        process->has_greeted = ring == RING_HEARD;
    }
    return OUTCOME_DONE;
}

// A ring carries one descriptor, so a step that has one is the last in the mailbox.
static const Step *pack(Mailbox *mailbox, const CommandBatch *batch) {
    const Step *step = &batch->steps.items[batch->next];
    mailbox->count = mailbox->next = 0;
    for (size_t used = 0;; step++) {
        WorkerCommand *command = &mailbox->commands[mailbox->count++];
        *command = step->command;
        command->data_offset = used;
        if (step->in) memcpy(mailbox->data + used, step->in, command->data_size);
        used = mem_align_up(used + command->data_size, 64);
        if (step == batch_last(batch) || step->send || step->receive ||
            mailbox->count == MAILBOX_COMMANDS || used + step[1].command.data_size > MAILBOX_DATA)
            return step;
    }
}

static void unpack(const Mailbox *mailbox, CommandBatch *batch) {
    for (uint32_t i = 0; i < mailbox->next; i++) {
        Step *step = &batch->steps.items[batch->next++];
        step->command = mailbox->commands[i];
        if (step->out)
            memcpy(step->out, mailbox->data + step->command.data_offset, step->command.data_size);
    }
}

static bool await_answer(const Process *process, double deadline, int *fd) {
    const double after_interrupt_seconds = 0.2, after_deadline_seconds = 1;
    double give_up = deadline ? MAX(deadline, clock_seconds()) + after_deadline_seconds : INFINITY;
    for (;;) {
        Ring ring = protocol_listen(process->socket, LISTEN_MILLISECONDS, fd);
        if (ring != RING_NOT_YET) return ring == RING_HEARD;
        double now = clock_seconds();
        if (interrupt_pending()) give_up = MIN(give_up, now + after_interrupt_seconds);
        if (now > give_up) return false;
    }
}

Outcome process_advance(Process *process, CommandBatch *batch) {
    if (process->is_lost) return OUTCOME_LOST;
    while (batch->next < batch->steps.count) {
        const Step *last = pack(process->mailbox, batch);
        int fd = -1;
        bool answered = protocol_ring(process->socket, last->send ? *last->send : -1) &&
                        await_answer(process, batch->deadline, &fd);
        unpack(process->mailbox, batch);
        process->is_lost = !answered;
        if (!answered) return OUTCOME_LOST;
        if (process->mailbox->outcome == OUTCOME_BUSY)
            batch->steps.items[batch->next].command.is_repeated = true;
        if (last->receive) *last->receive = fd;
        if (process->mailbox->outcome) return process->mailbox->outcome;
    }
    return OUTCOME_DONE;
}

const char *process_explain(const Process *process, Outcome outcome) {
    return outcome == OUTCOME_LOST ? "the GPU's worker process died" : process->mailbox->message;
}

bool process_take_text(int file, size_t limit, Text *text) {
    size_t size = MAX(lseek(file, 0, SEEK_END), 0);
    protocol_read_file(file, MIN(size, limit), text);
    return (!size || ftruncate(file, 0) == 0) && size <= limit;
}

pid_t process_kill(Process *process) {
    pid_t pid = process->pid;
    if (!pid) return 0;
    kill(pid, SIGKILL);
    release(process);
    return pid;
}

void process_reap(pid_t pid) {
    if (pid) child_wait(pid, NULL);
}
