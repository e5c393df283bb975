#include "runtime/registry.h"

#include <search.h>

enum { FREED_KEPT = 1 << 16 };

static const char *variable_key(const Buffer *buffer) {
    return (const char *)&buffer->key;
}

static void link_buffer(Runtime *runtime, Buffer *buffer) {
    buffer->older = runtime->newest;
    buffer->newer = NULL;
    if (buffer->older)
        buffer->older->newer = buffer;
    else
        runtime->oldest = buffer;
    runtime->newest = buffer;
    runtime->buffer_count++;
}

static void unlink_buffer(Runtime *runtime, const Buffer *buffer) {
    if (buffer->older)
        buffer->older->newer = buffer->newer;
    else
        runtime->oldest = buffer->newer;
    if (buffer->newer)
        buffer->newer->older = buffer->older;
    else
        runtime->newest = buffer->older;
    runtime->buffer_count--;
}

void registry_add(Runtime *runtime, Buffer *buffer) {
    if (!buffer->is_hidden) link_buffer(runtime, buffer);
    tsearch(buffer, &runtime->by_address, buffer_compare_addresses);
    if (buffer->symbol)
        *table_place(&runtime->variables, variable_key(buffer), sizeof buffer->key) = buffer;
    runtime->buffer_bytes += buffer->bytes;
}

void registry_remove(Runtime *runtime, Buffer *buffer) {
    textures_forget_buffer(runtime, buffer);
    if (!buffer->is_hidden) unlink_buffer(runtime, buffer);
    tdelete(buffer, &runtime->by_address, buffer_compare_addresses);
    if (buffer->symbol) table_remove(&runtime->variables, variable_key(buffer), sizeof buffer->key);
    runtime->buffer_bytes -= buffer->bytes;
}

Buffer *registry_find(Runtime *runtime, DeviceAddress address) {
    Buffer point = {.address = address};
    Buffer **found = tfind(&point, &runtime->by_address, buffer_compare_addresses);
    return found ? *found : NULL;
}

Buffer *registry_copy_record(const Buffer *buffer) {
    Buffer *copy = mem_alloc(sizeof *copy);
    *copy = *buffer;
    copy->name = mem_strdup(buffer->name);
    if (buffer->symbol) copy->symbol = mem_strdup(buffer->symbol);
    return copy;
}

void registry_remember_freed(Runtime *runtime, const Buffer *buffer) {
    if (runtime->freed.count < FREED_KEPT) VEC_PUSH(&runtime->freed, NULL);
    Buffer **place = &runtime->freed.items[runtime->frees++ % FREED_KEPT];
    registry_free_record(*place);
    *place = registry_copy_record(buffer);
}

const Buffer *registry_freed(const Runtime *runtime, size_t age) {
    return runtime->freed.items[(runtime->frees - 1 - age) % FREED_KEPT];
}

void registry_end_freshness(Runtime *runtime) {
    Buffer *buffer = runtime->newest;
    for (; buffer && buffer->serial > runtime->stale_up_to; buffer = buffer->older)
        buffer->is_fresh = false;
    runtime->stale_up_to = runtime->serials;
}

void registry_free_record(Buffer *buffer) {
    if (!buffer) return;
    free(buffer->name);
    free(buffer->symbol);
    free(buffer);
}

static void free_node(void *buffer) {
    registry_free_record(buffer);
}

void registry_close(Runtime *runtime) {
    tdestroy(runtime->by_address, free_node);
    table_free(&runtime->variables);
    VEC_EACH (buffer, &runtime->freed) registry_free_record(*buffer);
    VEC_FREE(&runtime->freed);
    VEC_FREE(&runtime->textures);
    VEC_FREE(&runtime->free_textures);
    registry_free_record(runtime->scratch);
    registry_free_record(runtime->child_queue);
}
