#include "runtime/textures.h"

#include <string.h>

#include "runtime/state.h"

static TextureObject *take_slot(Runtime *runtime) {
    if (runtime->free_textures.count)
        return &runtime->textures
                    .items[runtime->free_textures.items[--runtime->free_textures.count]];
    if (runtime->textures.count == TEXTURE_SLOTS) return NULL;
    TextureObject fresh = {.texture.handle = runtime->textures.count};
    VEC_PUSH(&runtime->textures, fresh);
    return &runtime->textures.items[runtime->textures.count - 1];
}

uint64_t textures_create(Runtime *runtime, Buffer *buffer, Texture wanted, Error *error) {
    TextureObject *object = take_slot(runtime);
    if (!object) {
        error_raise(error, ERROR_LIMIT, (Span){0},
                    "there can be only %d texture and surface objects at one time", TEXTURE_SLOTS);
        return 0;
    }
    uint64_t next_use = (object->texture.handle + TEXTURE_SLOTS) % HANDLE_OF_SURFACE;
    wanted.handle |= HANDLE_MARK | next_use;
    wanted.allocation = buffer->address;
    *object = (TextureObject){wanted, buffer, .is_live = true};
    buffer->texture_count++;
    return wanted.handle;
}

static bool is_same(const Texture *a, const Texture *b) {
    if (texture_is_surface(a->handle) != texture_is_surface(b->handle)) return false;
    if (memcmp(&a->layout, &b->layout, sizeof a->layout) != 0) return false;
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a border's very bits count
    return memcmp(&a->sampler, &b->sampler, sizeof a->sampler) == 0;
}

uint64_t textures_share(Runtime *runtime, Buffer *buffer, Texture wanted, Error *error) {
    VEC_EACH (object, &runtime->textures) {
        if (object->buffer != buffer || !object->is_shared) continue;
        if (is_same(&object->texture, &wanted)) return object->texture.handle;
    }
    uint64_t handle = textures_create(runtime, buffer, wanted, error);
    if (handle) runtime->textures.items[texture_slot(handle)].is_shared = true;
    return handle;
}

const TextureObject *textures_find(const Runtime *runtime, uint64_t handle) {
    if (texture_slot(handle) >= runtime->textures.count) return NULL;
    const TextureObject *object = &runtime->textures.items[texture_slot(handle)];
    return object->is_live && object->texture.handle == handle ? object : NULL;
}

Buffer *textures_buffer(const Runtime *runtime, uint64_t handle) {
    const TextureObject *object = textures_find(runtime, handle);
    return object ? object->buffer : NULL;
}

static void detach(Runtime *runtime, TextureObject *object) {
    if (!object->buffer) return;
    Device *device = runtime->device;
    if (device->ops->drop_texture) device->ops->drop_texture(device, object->texture.handle);
    object->buffer->texture_count--;
    object->buffer = NULL;
}

void textures_destroy(Runtime *runtime, uint64_t handle) {
    if (!textures_find(runtime, handle)) return;
    TextureObject *object = &runtime->textures.items[texture_slot(handle)];
    detach(runtime, object);
    object->awaited = NULL;
    object->is_live = false;
    VEC_PUSH(&runtime->free_textures, texture_slot(handle));
}

void textures_forget_buffer(Runtime *runtime, Buffer *buffer) {
    for (TextureObject *object = runtime->textures.items; buffer->texture_count; object++) {
        if (object->buffer != buffer) continue;
        detach(runtime, object);
        if (object->is_shared) textures_destroy(runtime, object->texture.handle);
    }
}

void textures_set_aside(Runtime *runtime, Buffer *buffer) {
    VEC_EACH (object, &runtime->textures) {
        if (object->buffer != buffer || !object->is_shared) continue;
        detach(runtime, object);
        object->awaited = buffer;
    }
}

void textures_bring_back(Runtime *runtime, Buffer *buffer) {
    VEC_EACH (object, &runtime->textures) {
        if (object->awaited != buffer) continue;
        Texture *texture = &object->texture;
        texture->layout.address += buffer->address - texture->allocation;
        texture->allocation = buffer->address;
        object->awaited = NULL;
        object->buffer = buffer;
        buffer->texture_count++;
    }
}

void textures_stop_waiting(Runtime *runtime, const Buffer *buffer) {
    VEC_EACH (object, &runtime->textures) {
        if (object->awaited == buffer) textures_destroy(runtime, object->texture.handle);
    }
}
