#include "runtime/copies.h"

#include "base/interrupt.h"
#include "runtime/registry.h"
#include "runtime/textures.h"

enum { BLANK_PIECE_BYTES = 64 << 20 };
enum { SPARE_SHARE = 8 }; // spares keep no more than one part in this many of the device's memory

void copies_drop_spares(Runtime *runtime, Buffer *buffer) {
    for (size_t i = 0; i < COUNT_OF(buffer->spares); i++) {
        if (!buffer->spares[i]) continue;
        runtime->device->ops->free(runtime->device, buffer->spares[i]);
        runtime->undo.spare_bytes -= buffer->bytes;
        buffer->spares[i] = 0;
    }
    table_remove(&runtime->undo.spare_holders, BUFFER_KEY(buffer));
}

static void drop_all_spares(Runtime *runtime) {
    Table holders = runtime->undo.spare_holders;
    runtime->undo.spare_holders = (Table){0};
    for (size_t i = 0; i < holders.capacity; i++)
        if (holders.slots[i].key) copies_drop_spares(runtime, holders.slots[i].value);
    table_free(&holders);
}

void copies_trim_spares(Runtime *runtime) {
    uint64_t bytes = runtime->undo.spare_bytes;
    if (bytes && bytes > runtime->info->memory_bytes / SPARE_SHARE) drop_all_spares(runtime);
}

static bool keep_spare(Runtime *runtime, Buffer *buffer, DeviceAddress copy) {
    for (size_t i = 0; i < COUNT_OF(buffer->spares); i++) {
        if (buffer->spares[i]) continue;
        buffer->spares[i] = copy;
        runtime->undo.spare_bytes += buffer->bytes;
        *table_place(&runtime->undo.spare_holders, BUFFER_KEY(buffer)) = buffer;
        return true;
    }
    return false;
}

void copies_complete(Runtime *runtime, DeviceAddress copy) {
    Device *device = runtime->device;
    if (device->ops->end_backup) device->ops->end_backup(device, copy, true);
}

void copies_release(Runtime *runtime, const Snapshot *snapshot) {
    Device *device = runtime->device;
    if (snapshot->copy && device->ops->end_backup)
        device->ops->end_backup(device, snapshot->copy, false);
    bool is_of_use = snapshot->copy && !snapshot->is_freed;
    if (is_of_use && keep_spare(runtime, snapshot->buffer, snapshot->copy)) return;
    if (snapshot->copy) device->ops->free(device, snapshot->copy);
    if (!snapshot->is_freed) return;
    textures_stop_waiting(runtime, snapshot->buffer);
    registry_free_record(snapshot->buffer);
}

bool copies_restore_heap(Runtime *runtime, const HeapImage *image, Error *error) {
    if (!image || runtime->device->ops->write_heap(runtime->device, image, error)) return true;
    if (error->kind != ERROR_LIMIT) return false;
    error_set(error_append(&runtime->warnings), "memory from malloc was not put back: %s",
              error->message);
    error_clear(error);
    return true;
}

void copies_release_heap(HeapImage *image) {
    if (image) heap_image_free(image);
    free(image);
}

// The table holds one more than each snapshot's position.
static void note_position(UndoState *undo, size_t position) {
    const Buffer *buffer = undo->snapshots.items[position].buffer;
    void **place = table_place(&undo->covered, BUFFER_KEY(buffer));
    *place = (void *)(uintptr_t)(position + 1);
}

Snapshot *copies_find_for_undo(Runtime *runtime, const Buffer *buffer) {
    UndoState *undo = &runtime->undo;
    uintptr_t found = (uintptr_t)table_find(&undo->covered, BUFFER_KEY(buffer));
    return found ? &undo->snapshots.items[found - 1] : NULL;
}

void copies_keep_for_undo(Runtime *runtime, Snapshot snapshot) {
    UndoState *undo = &runtime->undo;
    VEC_PUSH(&undo->snapshots, snapshot);
    note_position(undo, undo->snapshots.count - 1);
}

void copies_forget_for_undo(Runtime *runtime, const Buffer *buffer) {
    UndoState *undo = &runtime->undo;
    Snapshot *snapshot = copies_find_for_undo(runtime, buffer);
    if (!snapshot) return;
    table_remove(&undo->covered, BUFFER_KEY(buffer));
    copies_release(runtime, snapshot);
    *snapshot = undo->snapshots.items[--undo->snapshots.count];
    size_t position = snapshot - undo->snapshots.items;
    if (position < undo->snapshots.count) note_position(undo, position);
}

void copies_clear_undo(Runtime *runtime) {
    UndoState *undo = &runtime->undo;
    table_free(&undo->covered);
    VEC_EACH (snapshot, &undo->snapshots) copies_release(runtime, snapshot);
    undo->snapshots.count = 0;
    copies_release_heap(undo->heap);
    undo->heap = NULL;
}

static bool undo_holds_memory(const UndoState *undo) {
    VEC_EACH (snapshot, &undo->snapshots) {
        if (snapshot->copy) return true;
    }
    return false;
}

// False if nothing is held that could help.
static bool make_room(Runtime *runtime, uint64_t bytes) {
    UndoState *undo = &runtime->undo;
    if (!undo->spare_bytes) {
        if (!undo_holds_memory(undo)) return false;
        // A request that could never be met must not cost the user their undo.
        if (runtime->buffer_bytes + bytes > runtime->info->memory_bytes) return false;
        copies_clear_undo(runtime);
        undo->lost = "its copy was given up to make room";
    }
    drop_all_spares(runtime);
    return true;
}

bool copies_allocate(Runtime *runtime, uint64_t bytes, DeviceAddress *address, Error *error) {
    for (;;) {
        *address = 0;
        if (runtime->device->ops->alloc(runtime->device, bytes, address, error)) return true;
        if (error_is_interrupt(error) || !make_room(runtime, bytes)) return false;
        error_clear(error);
    }
}

static bool find_room(Runtime *runtime, Buffer *buffer, DeviceAddress *address, Error *error) {
    for (size_t i = 0; i < COUNT_OF(buffer->spares); i++) {
        if (!buffer->spares[i]) continue;
        *address = buffer->spares[i];
        buffer->spares[i] = 0;
        runtime->undo.spare_bytes -= buffer->bytes;
        return true;
    }
    return copies_allocate(runtime, buffer->bytes, address, error);
}

bool copies_take(Runtime *runtime, Snapshot *snapshot, Error *error) {
    Buffer *buffer = snapshot->buffer;
    Device *device = runtime->device;
    DeviceAddress copy;
    if (!find_room(runtime, buffer, &copy, error)) return false;
    if (device->ops->back_up) {
        device->ops->back_up(device, copy, buffer->address);
    } else if (!device->ops->copy(device, copy, buffer->address, buffer->bytes, error)) {
        device->ops->free(device, copy);
        return false;
    }
    snapshot->copy = copy;
    return true;
}

// New memory is zero and unwritten, so a piece of it makes a buffer fresh again.
static bool make_fresh(Buffer *buffer, Error *error) {
    Device *device = buffer->device;
    uint64_t piece = MIN(buffer->bytes, BLANK_PIECE_BYTES);
    DeviceAddress blank = 0;
    if (!device->ops->alloc(device, piece, &blank, error)) return false;
    bool ok = true;
    for (uint64_t at = 0; ok && at < buffer->bytes; at += piece) {
        uint64_t size = MIN(piece, buffer->bytes - at);
        ok = device->ops->copy(device, buffer->address + at, blank, size, error);
    }
    device->ops->free(device, blank);
    buffer->is_fresh = ok;
    return ok;
}

static bool try_restore(Device *device, const Snapshot *snapshot, Error *error) {
    Buffer *buffer = snapshot->buffer;
    if (!snapshot->copy) return make_fresh(buffer, error);
    return device->ops->copy(device, buffer->address, snapshot->copy, buffer->bytes, error);
}

bool copies_restore(Runtime *runtime, const Snapshot *snapshot, Error *error) {
    if (!snapshot->copy) runtime->stale_up_to = 0;
    bool was_interrupted = false;
    bool ok;
    do {
        was_interrupted |= interrupt_pending();
        interrupt_clear();
        error_clear(error);
        ok = try_restore(runtime->device, snapshot, error);
    } while (!ok && error_is_interrupt(error));
    if (was_interrupted) interrupt_raise();
    return ok;
}

void copies_close(Runtime *runtime) {
    UndoState *undo = &runtime->undo;
    copies_clear_undo(runtime);
    VEC_FREE(&undo->snapshots);
    table_free(&undo->spare_holders);
    text_free(&undo->dropped);
    free(undo->what);
}
