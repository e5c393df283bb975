// The values that a fetch makes of its texels, with an H100's roundings.
#pragma once

#include "sim/semantics/sampling.h"

// The border colour, as the bytes of a texel.
void filtering_border(const Texture *texture, uint8_t bytes[TEXEL_MAX_BYTES]);

// These take a sample whose texels have been loaded. A channel that the texture lacks is zero.
uint32_t filtering_blend(const TextureView *view, const TextureSample *sample, unsigned channel);
uint32_t filtering_gather(const TextureView *view, const SampledTexel *texel, unsigned channel);
