// Commands gathered in the shell, to be sent to the worker together.
#pragma once

#include "base/arena.h"
#include "gpu/protocol.h"

enum { BATCH_PIECE = MAILBOX_DATA / 2 }; // the most data that one step may have

typedef struct Step {
    WorkerCommand command; // once done, as the worker left it
    const void *in;        // `command.data_size` bytes to send, or
    void *out;             // the place for as many that come back
    const int *send;       // a descriptor to send along
    int *receive;          // the place for one that comes back
} Step;

// Zero is the empty batch. It borrows what its steps point to; `arena` is there to keep that.
typedef struct CommandBatch {
    VEC(Step) steps;
    size_t next; // the first step that is not done
    // By clock_seconds, or 0 for none. Where streams run one after another, as they may under
    // Windows, a copy that was to pass a kernel blocks the worker until that has ended.
    double deadline;
    Arena arena;
} CommandBatch;

void batch_add(CommandBatch *batch, WorkerCommand command);
void batch_ask(CommandBatch *batch, WorkerCommand command, void *out, size_t size);
void batch_tell(CommandBatch *batch, WorkerCommand command, const void *in,
                size_t size); // copies `in`
void batch_set(CommandBatch *batch, DeviceAddress to, uint8_t value, uint64_t bytes);
void batch_copy(CommandBatch *batch, DeviceAddress to, DeviceAddress from, uint64_t bytes);
void batch_upload(CommandBatch *batch, DeviceAddress to, const void *from, uint64_t bytes);
void batch_download(CommandBatch *batch, void *to, DeviceAddress from, uint64_t bytes);
void batch_wait(CommandBatch *batch);
void batch_free(CommandBatch *batch); // leaves it empty

static inline Step *batch_last(const CommandBatch *batch) {
    return &batch->steps.items[batch->steps.count - 1];
}
