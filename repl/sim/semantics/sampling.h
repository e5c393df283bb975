// Which texels a fetch takes, and with what weights, as an H100's texture unit finds them.
#pragma once

#include "device/texture.h"

// Weights have 8 bits of fraction. A fetch takes a quad of texels, or in three dimensions two, from
// each of at most two levels.
enum { WHOLE_WEIGHT = 256, QUAD_TEXELS = 4, SAMPLE_MAX_TEXELS = 16 };

typedef struct SampledTexel {
    DeviceAddress address; // 0 for the border
    uint32_t weight;
    uint32_t quad;
    uint8_t bytes[TEXEL_MAX_BYTES]; // for the caller to load
} SampledTexel;

// It has no texels where the fetch gives zeros.
typedef struct TextureSample {
    unsigned count;
    SampledTexel texels[SAMPLE_MAX_TEXELS];
} TextureSample;

// What an instruction does for all its threads.
typedef struct FetchForm {
    unsigned dimensions;
    bool is_cube;
    bool has_integer_coordinates;
    bool has_level;
    bool gathers; // the four texels of a quad, in the order of its results
} FetchForm;

typedef struct FetchPlace {
    uint32_t coordinates[3]; // floats or integers, as bits
    uint32_t layer;
    uint32_t level; // a float
} FetchPlace;

// A texture, ready for the fetches of one form.
typedef struct TextureView {
    FetchForm form;
    const Sampler *sampler;
    const TexelLayout *layout;
    AddressMode modes[3];
    bool is_normalized, is_seamless, filters;
} TextureView;

TextureView sampling_open(const Texture *texture, FetchForm form);
void sampling_locate(const TextureView *view, const FetchPlace *place, TextureSample *sample);
