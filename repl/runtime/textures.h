// The texture and surface objects over the runtime's buffers.
#pragma once

#include "device/texture.h"
#include "runtime/buffer.h"

// One slot of the runtime's table.
typedef struct TextureObject {
    Texture texture;       // a destroyed one keeps its handle, from which the next is made
    Buffer *buffer;        // NULL once that has been freed, or the object destroyed
    const Buffer *awaited; // the freed buffer of a shared one, while undo can bring that back
    bool is_live;
    bool is_shared; // it ends with its buffer
} TextureObject;

// `wanted` has HANDLE_OF_SURFACE or 0 for its handle, and is one that a card would accept. These
// give 0 if there are too many objects. The second gives the same handle for the same request, and
// that needs no destroying.
uint64_t textures_create(Runtime *runtime, Buffer *buffer, Texture wanted, Error *error);
uint64_t textures_share(Runtime *runtime, Buffer *buffer, Texture wanted, Error *error);
void textures_destroy(Runtime *runtime, uint64_t handle);

const TextureObject *textures_find(const Runtime *runtime, uint64_t handle); // NULL unless live
Buffer *textures_buffer(const Runtime *runtime, uint64_t handle);            // or NULL

// Before its memory is freed.
void textures_forget_buffer(Runtime *runtime, Buffer *buffer);

// Before that, if undo keeps a copy of it. Its shared objects then wait for one of the other two.
void textures_set_aside(Runtime *runtime, Buffer *buffer);
void textures_bring_back(Runtime *runtime, Buffer *buffer); // at its new address
void textures_stop_waiting(Runtime *runtime, const Buffer *buffer);
