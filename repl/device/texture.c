#include "device/texture.h"

#include "base/order.h"

static TexelClass class_of(const TexelLayout *layout) {
    if (layout->memory == TEXELS_LINEAR) return CLASS_LINEAR;
    if (layout->flags & ARRAY_CUBEMAP) return CLASS_CUBE;
    if (layout->flags & ARRAY_LAYERED) return layout->height ? CLASS_PLANES : CLASS_ROWS;
    return layout->depth ? CLASS_VOLUME : CLASS_PLANES;
}

bool texels_serve(const TexelLayout *layout, TexelClass wanted) {
    if (wanted == CLASS_LINEAR && layout->flags & ARRAY_ALSO_LINEAR) return true;
    return class_of(layout) == wanted;
}

bool texels_serve_surface(const TexelLayout *layout, unsigned dimensions, bool has_layer) {
    bool is_volume = class_of(layout) == CLASS_VOLUME;
    if (dimensions == 3) return is_volume;
    if (dimensions == 1) return !layout->height;
    return layout->height && !(has_layer && is_volume);
}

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
