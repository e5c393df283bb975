// Texture and surface objects, as both devices know them.
//
// Their texels always lie in an allocation, row after row, those of a CUDA array too. So whatever
// copies, checks or shows a buffer does the same for them.
#pragma once

#include "device/launch.h"

// These three count as CUDA's cudaChannelFormatKind, cudaResourceType and cudaTextureAddressMode.
typedef enum TexelKind { TEXEL_SIGNED, TEXEL_UNSIGNED, TEXEL_FLOAT } TexelKind;
typedef enum TexelMemory {
    TEXELS_ARRAY,
    TEXELS_MIPMAP,
    TEXELS_LINEAR,
    TEXELS_PITCHED,
} TexelMemory;
typedef enum AddressMode {
    ADDRESS_WRAP,
    ADDRESS_CLAMP,
    ADDRESS_MIRROR,
    ADDRESS_BORDER,
} AddressMode;

// The flags of an array, with CUDA's values.
enum { ARRAY_LAYERED = 1, ARRAY_SURFACE = 2, ARRAY_CUBEMAP = 4, ARRAY_GATHER = 8 };

// Ours: tex1Dfetch can read this array too, as the linear memory that holds it.
enum { ARRAY_ALSO_LINEAR = 1 << 16 };

enum { CUBE_FACES = 6, TEXEL_MAX_BYTES = 16 };
// Linear and pitched memory must start on a multiple of the first, and a pitch be one of the
// second.
enum { TEXTURE_ALIGNMENT = 512, TEXTURE_PITCH_ALIGNMENT = 32 };

// An H100's limits.
enum {
    TEXELS_MOST_WIDTH = 131072,
    TEXELS_MOST_HEIGHT = 65536,
    TEXELS_MOST_SIDE = 32768, // of a layer, a face or a mipmap
    TEXELS_MOST_LAYERS = 2048,
    TEXELS_MOST_VOLUME_SIDE = 16384,
    TEXELS_MOST_LINEAR = 1 << 30,
    TEXELS_MOST_PITCHED_HEIGHT = 65000,
    TEXELS_MOST_PITCH = 2097120,
};

typedef struct TexelFormat {
    TexelKind kind;
    uint32_t channels, channel_bytes;
} TexelFormat;

// It has no padding, and so can be compared as bytes.
typedef struct TexelLayout {
    DeviceAddress address;
    TexelMemory memory;
    TexelFormat format;
    uint32_t width, height, depth; // 0 where there is no such dimension; `depth` counts layers too
    uint32_t pitch;                // of pitched memory
    uint32_t levels;               // of a mipmap, which lie one after another
    uint32_t flags;
} TexelLayout;

// What a cudaTextureDesc says. It has no padding either.
typedef struct Sampler {
    AddressMode address_modes[3];
    float border[4];
    float level_bias, least_level, most_level;
    uint16_t anisotropy;
    bool is_linear, blends_levels, blends_levels_fully;
    bool has_normalized_coordinates;
    bool reads_normalized; // integers come as floats between 0 or -1 and 1
    bool is_srgb, is_seamless;
    bool unused[7];
} Sampler;

struct Texture {
    uint64_t handle;
    DeviceAddress allocation; // the start of the one that holds its texels
    TexelLayout layout;
    Sampler sampler; // zero for a surface
};

// A handle is the same on both devices. It fits an `int`, as NVIDIA's do. Below its two flags it
// has the number of its slot's uses, and then the slot.
enum { HANDLE_MARK = 1 << 30, HANDLE_OF_SURFACE = 1 << 29, TEXTURE_SLOTS = 1 << 16 };

static inline uint32_t texture_slot(uint64_t handle) {
    return handle % TEXTURE_SLOTS;
}

static inline bool texture_is_surface(uint64_t handle) {
    return handle & HANDLE_OF_SURFACE;
}

static inline uint32_t texel_bytes(TexelFormat format) {
    return format.channels * format.channel_bytes;
}

static inline uint64_t texels_row_bytes(const TexelLayout *layout) {
    return (uint64_t)layout->width * texel_bytes(layout->format);
}

static inline uint32_t texels_pitch(const TexelLayout *layout) {
    return layout->memory == TEXELS_PITCHED ? layout->pitch : texels_row_bytes(layout);
}

static inline bool texels_are_in_array(const TexelLayout *layout) {
    return layout->memory == TEXELS_ARRAY || layout->memory == TEXELS_MIPMAP;
}

// Of a whole array, with all its levels.
static inline uint64_t texels_bytes(const TexelLayout *layout);

// One level of a mipmap, as an array of its own.
static inline TexelLayout texels_level(const TexelLayout *mipmap, uint32_t number) {
    TexelLayout level = *mipmap;
    level.memory = TEXELS_ARRAY;
    level.levels = 0;
    bool has_layers = level.flags & (ARRAY_LAYERED | ARRAY_CUBEMAP);
    for (uint32_t i = 0; i < number; i++) {
        level.address += texels_bytes(&level);
        if (level.width > 1) level.width /= 2;
        if (level.height > 1) level.height /= 2;
        if (level.depth > 1 && !has_layers) level.depth /= 2;
    }
    return level;
}

static inline uint64_t texels_bytes(const TexelLayout *layout) {
    if (layout->levels) return texels_level(layout, layout->levels).address - layout->address;
    return texels_row_bytes(layout) * MAX(layout->height, 1) * MAX(layout->depth, 1);
}

// Why a card would refuse its size, shape or place; or NULL.
const char *texels_find_fault(const TexelLayout *layout);

// A fetch of one class gives only zeros from a texture of another.
typedef enum TexelClass {
    CLASS_LINEAR,
    CLASS_ROWS,   // one dimension, in layers
    CLASS_PLANES, // any other one or two dimensions
    CLASS_VOLUME,
    CLASS_CUBE,
} TexelClass;

bool texels_serve(const TexelLayout *layout, TexelClass wanted);
bool texels_serve_surface(const TexelLayout *layout, unsigned dimensions, bool has_layer);

// The launch's object of that handle, or NULL.
const Texture *launch_find_texture(const Launch *launch, uint64_t handle);

// What the `address` of a FAULT_SURFACE holds: the coordinate that was wrong, and its surface.
typedef enum SurfaceAxis {
    SURFACE_X,
    SURFACE_Y,
    SURFACE_Z,
    SURFACE_MISALIGNED_X,
    SURFACE_SHAPE,  // the array has other dimensions than the instruction
    SURFACE_RAGGED, // the access is wider than a texel, and a row holds no whole number of them
} SurfaceAxis;

enum { SURFACE_AXIS_SHIFT = 32, SURFACE_SLOT_SHIFT = 40 };

static inline uint64_t surface_fault_address(uint64_t handle, SurfaceAxis axis, int32_t value) {
    uint64_t slot = texture_slot(handle);
    return slot << SURFACE_SLOT_SHIFT | (uint64_t)axis << SURFACE_AXIS_SHIFT | (uint32_t)value;
}

static inline SurfaceAxis surface_fault_axis(const Fault *fault) {
    return (uint8_t)(fault->address >> SURFACE_AXIS_SHIFT);
}

const Texture *surface_of_fault(const Launch *launch, const Fault *fault);
