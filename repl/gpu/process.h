// The shell's hold on one worker process.
#pragma once

#include <sys/types.h>

#include "gpu/batch.h"

// Zero is no process.
typedef struct Process {
    pid_t pid;
    int socket;
    int output, errors; // files that take what the driver prints
    Mailbox *mailbox;
    bool has_greeted;
    bool is_lost; // an answer that it gave now would be taken for that to a later batch
} Process;

bool process_start(Process *process, int ordinal, AddressRange range, Error *error);

// Waits for the mailbox's WorkerHello. OUTCOME_BUSY after Ctrl-C.
Outcome process_greet(Process *process);

// Goes on with `batch` until it is done or some step is not. A worker that is silent for long after
// Ctrl-C, or after the batch's deadline, counts as OUTCOME_LOST.
Outcome process_advance(Process *process, CommandBatch *batch);

const char *process_explain(const Process *process, Outcome outcome);

// Moves what the worker has printed to `file` into `text`. False if there was more than `limit`.
bool process_take_text(int file, size_t limit, Text *text);

// Gives its id, for the caller to wait for. Until that, its kernel may still be running.
pid_t process_kill(Process *process);
void process_reap(pid_t pid);
