// The device memory that holds copies of buffers, and that is given up when room is short.
#pragma once

#include "runtime/state.h"

// New device memory, for which the copies are given up if nothing else makes room.
bool copies_allocate(Runtime *runtime, uint64_t bytes, DeviceAddress *address, Error *error);

// Gives `snapshot` a copy of its buffer. That costs only as much as is written: a GPU's spare holds
// the rest already, and the simulator puts each part off until it is needed.
bool copies_take(Runtime *runtime, Snapshot *snapshot, Error *error);
void copies_complete(Runtime *runtime, DeviceAddress copy); // for a kernel to read
// Puts the buffer back as it was. Half of that would be worse than none, so Ctrl-C waits for it.
bool copies_restore(Runtime *runtime, const Snapshot *snapshot, Error *error);
void copies_release(Runtime *runtime, const Snapshot *snapshot); // its memory becomes spare
void copies_drop_spares(Runtime *runtime, Buffer *buffer);
void copies_trim_spares(Runtime *runtime); // gives them all up if they take much memory

// The same two for the kernels' heap. An image may be NULL.
bool copies_restore_heap(Runtime *runtime, const HeapImage *image, Error *error);
void copies_release_heap(HeapImage *image);

// The snapshots that `undo` restores.
Snapshot *copies_find_for_undo(Runtime *runtime, const Buffer *buffer); // or NULL
void copies_keep_for_undo(Runtime *runtime, Snapshot snapshot);
void copies_forget_for_undo(Runtime *runtime, const Buffer *buffer); // if it has one
void copies_clear_undo(Runtime *runtime);

void copies_close(Runtime *runtime); // leaves the device's memory to the device
