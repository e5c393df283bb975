#include "runtime/buffer.h"

#include <inttypes.h>

#include "runtime/copies.h"
#include "runtime/registry.h"

enum { SCRATCH_LEAST_BYTES = 1 << 20 };

// More than any device has, and far from overflowing a signed offset.
static const uint64_t most_bytes = (uint64_t)1 << 48;

static char *name_or_number(const char *name, uint64_t serial) {
    if (name) return mem_strdup(name);
    Text text = {0};
    text_printf(&text, "allocation%" PRIu64, serial);
    return text_release(&text);
}

Buffer *buffer_allocate(Runtime *runtime, const char *name, const Type *type, const Shape *shape,
                        Error *error) {
    if (!type) type = type_of_scalar(SCALAR_U8);
    uint64_t bytes;
    if (__builtin_mul_overflow(shape_count(shape), type->size, &bytes) || bytes > most_bytes) {
        error_set(error, "`%s` would be larger than the memory of any device", name ? name : "it");
        return NULL;
    }
    if (!runtime_wait_for_device(runtime, error)) return NULL;
    DeviceAddress address;
    if (!copies_allocate(runtime, bytes, &address, error)) return NULL;

    Buffer *buffer = mem_alloc(sizeof *buffer);
    buffer->serial = ++runtime->serials;
    buffer->name = name_or_number(name, buffer->serial);
    buffer->type = type_keep(&runtime->types, type);
    buffer->shape = *shape;
    buffer->device = runtime->device;
    buffer->address = address;
    buffer->bytes = bytes;
    buffer->is_fresh = true;
    return buffer;
}

// For one that is not registered.
static void release(Runtime *runtime, Buffer *buffer) {
    copies_forget_for_undo(runtime, buffer);
    copies_drop_spares(runtime, buffer);
    runtime->device->ops->free(runtime->device, buffer->address);
    registry_free_record(buffer);
}

Buffer *buffer_create(Runtime *runtime, const char *name, const Type *type, const Shape *shape,
                      Error *error) {
    Buffer *buffer = buffer_allocate(runtime, name, type, shape, error);
    if (buffer) registry_add(runtime, buffer);
    return buffer;
}

void buffer_relabel(Runtime *runtime, Buffer *buffer, const char *name, const Type *type,
                    const Shape *shape) {
    char *old_name = buffer->name;
    buffer->name = mem_strdup(name);
    free(old_name);
    buffer->type = type_keep(&runtime->types, type);
    buffer->shape = *shape;
}

void buffer_discard(Runtime *runtime, Buffer *buffer) {
    registry_remove(runtime, buffer);
    release(runtime, buffer);
}

void buffer_free(Runtime *runtime, Buffer *buffer) {
    registry_remember_freed(runtime, buffer);
    buffer_discard(runtime, buffer);
}

Buffer *buffer_oldest(Runtime *runtime) {
    return runtime->oldest;
}

size_t buffer_count(const Runtime *runtime) {
    return runtime->buffer_count;
}

Buffer *buffer_at(Runtime *runtime, DeviceAddress address) {
    return registry_find(runtime, address);
}

const Buffer *buffer_freed_at(const Runtime *runtime, DeviceAddress address) {
    for (size_t age = 0; age < runtime->freed.count; age++) {
        const Buffer *buffer = registry_freed(runtime, age);
        if (address - buffer->address <= buffer->bytes) return buffer;
    }
    return NULL;
}

Buffer *buffer_reserve_scratch(Runtime *runtime, uint64_t bytes, Error *error) {
    bytes = MAX(bytes, SCRATCH_LEAST_BYTES);
    Buffer *old = runtime->scratch;
    if (old && old->bytes >= bytes && old->bytes / 16 <= bytes) return old;
    if (old) release(runtime, old);
    runtime->scratch = buffer_allocate(runtime, "result", NULL, &(Shape){1, {bytes}}, error);
    return runtime->scratch;
}

Buffer *buffer_scratch(Runtime *runtime) {
    return runtime->scratch;
}

Buffer *buffer_reserve_queue(Runtime *runtime, uint64_t bytes, Error *error) {
    Buffer *old = runtime->child_queue;
    if (old && old->bytes >= bytes && old->bytes / 16 <= bytes) return old;
    if (old) release(runtime, old);
    runtime->child_queue = NULL;
    Buffer *queue = buffer_allocate(runtime, "pending launches", NULL, &(Shape){1, {bytes}}, error);
    if (!queue) return NULL;
    queue->is_fresh = false;
    if (queue->device->ops->fill(queue->device, queue->address, &(uint8_t){0}, 1, bytes, error))
        return runtime->child_queue = queue;
    release(runtime, queue);
    return NULL;
}
