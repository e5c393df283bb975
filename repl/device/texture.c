#include "device/texture.h"

#include "base/order.h"

static int compare_slot(const void *slot, const void *texture) {
    return ORDER(*(const uint32_t *)slot, texture_slot(((const Texture *)texture)->handle));
}

static const Texture *find_slot(const Launch *launch, uint32_t slot) {
    if (!launch->texture_count) return NULL;
    return bsearch(&slot, launch->textures, launch->texture_count, sizeof(Texture), compare_slot);
}

const Texture *launch_find_texture(const Launch *launch, uint64_t handle) {
    const Texture *texture = find_slot(launch, texture_slot(handle));
    return texture && texture->handle == handle ? texture : NULL;
}

const Texture *surface_of_fault(const Launch *launch, const Fault *fault) {
    return find_slot(launch, fault->address >> SURFACE_SLOT_SHIFT);
}
