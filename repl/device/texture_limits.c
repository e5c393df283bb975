// The sizes and shapes that a card accepts. Our own runtime library has this file too.
#include "device/texture.h"

static const char *find_in_memory(const TexelLayout *layout) {
    if (layout->address % TEXTURE_ALIGNMENT)
        return "a texture's memory must start on a multiple of 512 bytes, as an allocation does";
    if (layout->memory == TEXELS_LINEAR)
        return layout->width > TEXELS_MOST_LINEAR ? "linear memory can have 2^30 texels" : NULL;
    if (layout->pitch % TEXTURE_PITCH_ALIGNMENT)
        return "a texture's pitch must be a multiple of 32 bytes, as cudaMallocPitch gives";
    bool fits = layout->width <= TEXELS_MOST_WIDTH && layout->height <= TEXELS_MOST_PITCHED_HEIGHT;
    if (fits && layout->pitch <= TEXELS_MOST_PITCH) return NULL;
    return "pitched memory can have 65000 rows of 131072 texels, under 2 MiB apart";
}

static const char *find_in_layers(const TexelLayout *layout) {
    if (!layout->depth) return "it needs a depth, which counts its layers or faces";
    if (MAX(layout->width, layout->height) > TEXELS_MOST_SIDE || layout->depth > TEXELS_MOST_LAYERS)
        return "there can be 2048 layers, of 32768 texels each way";
    if (!(layout->flags & ARRAY_CUBEMAP)) return NULL;
    if (layout->width != layout->height) return "a cubemap's faces are square";
    if (layout->flags & ARRAY_LAYERED)
        return layout->depth % CUBE_FACES ? "each layer of a cubemap has six faces" : NULL;
    return layout->depth != CUBE_FACES ? "a cubemap has six faces" : NULL;
}

// A narrower one may be deeper.
static const char *find_in_volume(const TexelLayout *layout) {
    if (!layout->height) return "an array with a depth needs a height too, unless it is layered";
    uint32_t side = MAX(layout->width, layout->height);
    uint32_t most_depth = TEXELS_MOST_VOLUME_SIDE * (side <= TEXELS_MOST_VOLUME_SIDE / 2 ? 2 : 1);
    if (side <= TEXELS_MOST_VOLUME_SIDE && layout->depth <= most_depth) return NULL;
    return "a 3D array can have 16384 texels each way";
}

const char *texels_find_fault(const TexelLayout *layout) {
    if (!texels_are_in_array(layout)) return find_in_memory(layout);
    if (!layout->width) return "an array needs a width";
    if (layout->flags & ARRAY_GATHER && (!layout->height || layout->depth))
        return "only a 2D array can be made for gathering";
    if (layout->flags & (ARRAY_LAYERED | ARRAY_CUBEMAP)) return find_in_layers(layout);
    if (layout->depth) return find_in_volume(layout);
    if (layout->width > TEXELS_MOST_WIDTH || layout->height > TEXELS_MOST_HEIGHT)
        return "an array can have 65536 rows of 131072 texels";
    bool is_narrower = layout->levels || layout->flags & ARRAY_GATHER;
    if (layout->flags & ARRAY_SURFACE && !layout->height) is_narrower = true;
    if (!is_narrower || MAX(layout->width, layout->height) <= TEXELS_MOST_SIDE) return NULL;
    return "a 1D surface, a mipmap or an array for gathering can have 32768 texels each way";
}
