// One step back: to before the last change that was committed, with all that was appended to it.
#pragma once

#include "runtime/change.h"

// A freed buffer of more bytes is not kept.
enum { UNDO_FREED_LIMIT = 256 << 20 };

// These two end `change`. `what` is for messages: "the fill of a".
void undo_commit(Change *change, const char *what);
void undo_append(Change *change);

// For a step that cannot be taken back. `why` is not copied.
void undo_give_up(Runtime *runtime, const char *what, const char *why);

// Before a write too small to fail halfway: sees that undo still goes back to before it.
bool undo_cover(Runtime *runtime, KeepPolicy policy, Buffer *buffer, Error *error);

// Lets the last step stand, and starts one that is still empty.
void undo_start_step(Runtime *runtime, const char *what);
void undo_forget(Runtime *runtime); // there is then nothing to undo
// Frees `buffer` as part of such a step, so that undo brings it back, or says why it cannot.
void undo_free(Runtime *runtime, KeepPolicy policy, Buffer *buffer);
// `name` has lost its values, and undo is to say so. `why` is a sentence, and is not copied.
void undo_note_dropped(Runtime *runtime, const char *name, const char *why);

uint64_t undo_step_count(const Runtime *runtime); // it grows whenever a new step starts

typedef struct UndoneBuffer {
    Buffer *buffer;
    bool was_freed; // it is back at a new address
    DeviceAddress old_address;
} UndoneBuffer;

typedef struct Undone {
    const char *what;
    UndoneBuffer *buffers;
    size_t count;
    bool has_unnamed; // memory too, such as the heap of kernels
} Undone;

// The result lives in `arena`.
bool undo_run(Runtime *runtime, Arena *arena, Undone *undone, Error *error);
