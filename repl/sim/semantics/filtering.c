#include "sim/semantics/filtering.h"

#include <math.h>

#include "sim/semantics/real.h"

// What an H100 makes of each sRGB byte, in units of 2^-14.
static const uint16_t srgb_values[256] = {
    0,     5,     10,    15,    20,    25,    30,    35,    40,    45,    50,    55,    60,
    66,    72,    78,    85,    92,    99,    107,   115,   123,   131,   140,   150,   159,
    169,   180,   190,   201,   213,   224,   236,   250,   262,   276,   290,   304,   318,
    332,   348,   364,   380,   396,   412,   430,   448,   466,   484,   504,   524,   544,
    564,   584,   604,   624,   648,   672,   692,   716,   740,   764,   788,   816,   840,
    864,   896,   920,   944,   976,   1000,  1032,  1064,  1088,  1120,  1152,  1184,  1216,
    1248,  1280,  1312,  1352,  1384,  1416,  1456,  1488,  1528,  1560,  1600,  1640,  1672,
    1712,  1752,  1792,  1832,  1872,  1920,  1952,  2000,  2048,  2080,  2128,  2176,  2224,
    2272,  2320,  2368,  2416,  2464,  2512,  2560,  2608,  2656,  2704,  2752,  2816,  2864,
    2912,  2976,  3024,  3072,  3136,  3184,  3248,  3296,  3360,  3424,  3472,  3536,  3600,
    3664,  3712,  3776,  3840,  3904,  3968,  4032,  4096,  4160,  4224,  4288,  4352,  4416,
    4512,  4576,  4640,  4704,  4768,  4864,  4928,  4992,  5056,  5152,  5216,  5280,  5376,
    5440,  5536,  5600,  5696,  5760,  5824,  5920,  6016,  6080,  6176,  6240,  6336,  6400,
    6496,  6592,  6688,  6752,  6848,  6944,  7008,  7104,  7200,  7296,  7392,  7488,  7584,
    7680,  7744,  7872,  7936,  8064,  8128,  8256,  8320,  8448,  8512,  8640,  8768,  8832,
    8960,  9024,  9152,  9280,  9344,  9472,  9600,  9664,  9792,  9920,  9984,  10112, 10240,
    10304, 10432, 10560, 10688, 10816, 10880, 11008, 11136, 11264, 11392, 11456, 11584, 11712,
    11840, 11968, 12096, 12224, 12352, 12480, 12608, 12736, 12864, 12992, 13120, 13248, 13376,
    13504, 13632, 13760, 13888, 14016, 14144, 14272, 14400, 14528, 14656, 14848, 14976, 15104,
    15232, 15360, 15488, 15616, 15744, 16000, 16128, 16256, 16384};

static inline uint32_t channel_of(const SampledTexel *texel, TexelFormat format, unsigned channel) {
    const uint8_t *bytes = texel->bytes + (size_t)channel * format.channel_bytes;
    bool is_signed = format.kind == TEXEL_SIGNED;
    if (format.channel_bytes == 1) return is_signed ? (uint32_t)(int8_t)*bytes : *bytes;
    if (format.channel_bytes == 2) {
        uint16_t narrow;
        memcpy(&narrow, bytes, sizeof narrow);
        return is_signed ? (uint32_t)(int16_t)narrow : narrow;
    }
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

// The last of two or four channels is alpha.
static bool is_srgb(const Sampler *sampler, TexelFormat format, size_t channel) {
    if (!sampler->is_srgb || format.kind != TEXEL_UNSIGNED) return false;
    return format.channel_bytes == 1 && (!channel || channel + 1 < format.channels);
}

static uint32_t half_of_srgb(uint32_t byte) {
    Real value = real_unpack(FORMAT_F32, bits_of_float(ldexpf(srgb_values[byte], -14)));
    return real_pack(FORMAT_F16, value, ROUND_ZERO);
}

// A NaN keeps its payload.
static uint32_t widen_half(uint32_t half) {
    uint32_t sign = (half & 0x8000) << 16;
    uint32_t magnitude = half & 0x7FFF;
    if (magnitude >= 0x7C00) return sign | 0x7F800000 | magnitude << 13;
    return sign | bits_of_float(float_of_bits(magnitude << 13) * 0x1p112f);
}

static int32_t largest_of(TexelFormat format) {
    return (1 << (8 * format.channel_bytes - (format.kind == TEXEL_SIGNED))) - 1;
}

static uint32_t normalize(int32_t value, int32_t largest) {
    return bits_of_float((float)MAX(value, -largest) / (float)largest);
}

static uint32_t convert(const TextureView *view, const SampledTexel *texel, unsigned channel) {
    TexelFormat format = view->layout->format;
    uint32_t bits = channel_of(texel, format, channel);
    if (format.channel_bytes == 4) return bits;
    if (format.kind == TEXEL_FLOAT) return widen_half(bits);
    if (!view->sampler->reads_normalized) return bits;
    if (is_srgb(view->sampler, format, channel)) return widen_half(half_of_srgb(bits));
    return normalize((int32_t)bits, largest_of(format));
}

// The result has 16 bits, to which the sum of bytes is stretched.
static uint32_t blend_integers(TexelFormat format, const SampledTexel *texels, unsigned count,
                               unsigned channel) {
    int32_t sum = 0;
    for (unsigned i = 0; i < count; i++)
        sum += (int32_t)texels[i].weight * (int32_t)channel_of(&texels[i], format, channel);
    bool is_signed = format.kind == TEXEL_SIGNED;
    if (format.channel_bytes == 1 && is_signed)
        return normalize(sum + (((sum >> 4) + (sum >> 12) + 4) >> 3), INT16_MAX);
    if (format.channel_bytes == 1) sum *= 257;
    return normalize((sum + WHOLE_WEIGHT / 2) >> 8, is_signed ? INT16_MAX : UINT16_MAX);
}

// Floats are blended as integers. Those of one quad are shifted to its largest exponent, and keep
// four bits more than a significand. The sums of quads are added at an exponent that is rounded up
// to a multiple of four, less one, and so keep from none to three bits more than that.
enum { GUARD_BITS = 4, COARSE_BITS = 3, FLOAT_BIAS = 127 };
// sRGB values keep only eight bits, and each run of eight bytes has the exponent of its last.
enum { SRGB_LOST_BITS = 0x7F, SRGB_RUN = 8 };

typedef struct FloatSum {
    int64_t sum;
    int exponent;             // biased as a float's
    const uint32_t *ceilings; // of sRGB values, whose exponents count in place of theirs; else NULL
    bool has_nan, has_infinity[2];
    bool has_positive; // so that a zero is not -0
} FloatSum;

static inline int exponent_of(Format format, uint32_t bits) {
    int biased = (int)(format_magnitude(format, bits) >> format.fraction_bits);
    return MAX(biased, 1) - format_bias(format) + FLOAT_BIAS;
}

// A subnormal float counts as zero, and a subnormal half does not.
static inline int64_t significand_of(Format format, uint32_t bits) {
    int64_t leading = INT64_C(1) << format.fraction_bits;
    int64_t magnitude = (int64_t)format_magnitude(format, bits);
    if (magnitude >= leading) return leading | (magnitude & (leading - 1));
    return format_bits(format) == 16 ? magnitude : 0;
}

static inline void add_quad(FloatSum *total, Format format, const uint32_t *values,
                            const SampledTexel *texels, unsigned first, unsigned end) {
    const uint32_t *scales = total->ceilings ? total->ceilings : values;
    int64_t kept = total->ceilings ? ~SRGB_LOST_BITS : -1;
    int exponent = 0;
    for (unsigned i = first; i < end; i++)
        if (texels[i].weight) exponent = MAX(exponent, exponent_of(format, scales[i]));
    int64_t sum = 0;
    for (unsigned i = first; i < end; i++) {
        bool is_negative = values[i] & format_sign(format);
        total->has_positive |= !is_negative || significand_of(format, values[i]);
        total->has_nan |= format_is_nan(format, values[i]);
        total->has_infinity[is_negative] |=
            format_magnitude(format, values[i]) == format_infinity(format);
        if (!texels[i].weight) continue;
        int shift = MIN(exponent - exponent_of(format, values[i]), 63);
        int64_t shifted = significand_of(format, values[i]) << GUARD_BITS >> shift;
        int64_t part = (shifted & kept) * texels[i].weight;
        sum += is_negative ? -part : part;
    }
    int common = MAX(total->exponent, exponent | COARSE_BITS);
    total->sum = total->sum >> MIN(common - total->exponent, 63) & kept;
    total->sum += sum * (1 << COARSE_BITS) >> MIN(common - exponent, 63) & kept;
    total->exponent = common;
}

// Ties go away from zero.
static inline uint32_t round_sum(Format format, const FloatSum *total) {
    if (!total->sum) return total->has_positive ? 0 : format_sign(format);
    uint32_t sign = total->sum < 0 ? format_sign(format) : 0;
    uint64_t magnitude = llabs(total->sum);
    int extra = GUARD_BITS + 8 + COARSE_BITS;
    int shift = 63 - __builtin_clzll(magnitude) - format.fraction_bits;
    int exponent = total->exponent - FLOAT_BIAS + format_bias(format) + shift - extra;
    if (exponent < 1 && format_bits(format) == 16) {
        shift += 1 - exponent;
        exponent = 1;
    }
    uint64_t rounded = shift > 0 ? ((magnitude >> (shift - 1)) + 1) >> 1 : magnitude << -shift;
    int64_t bits = (exponent - 1) * (INT64_C(1) << format.fraction_bits) + (int64_t)rounded;
    if (format_bits(format) == 32 && bits >> format.fraction_bits < 1) return sign;
    return sign | bits;
}

static inline uint32_t blend_floats(Format format, const uint32_t *values,
                                    const SampledTexel *texels, unsigned count,
                                    const uint32_t *ceilings) {
    FloatSum total = {.ceilings = ceilings};
    for (unsigned first = 0, end = 0; first < count; first = end) {
        while (end < count && texels[end].quad == texels[first].quad) end++;
        add_quad(&total, format, values, texels, first, end);
    }
    if (total.has_nan || (total.has_infinity[0] && total.has_infinity[1]))
        return format_nan(format);
    if (total.has_infinity[0]) return format_infinity(format);
    if (total.has_infinity[1]) return format_infinity(format) | format_sign(format);
    return round_sum(format, &total);
}

static uint32_t filter(const TextureView *view, const SampledTexel *texels, unsigned count,
                       unsigned channel) {
    TexelFormat format = view->layout->format;
    bool is_float = format.kind == TEXEL_FLOAT;
    if (!is_float && !view->sampler->reads_normalized) return channel_of(texels, format, channel);
    if (!is_float && !is_srgb(view->sampler, format, channel))
        return blend_integers(format, texels, count, channel);
    uint32_t values[SAMPLE_MAX_TEXELS], ceilings[SAMPLE_MAX_TEXELS];
    for (unsigned i = 0; i < count; i++) {
        values[i] = channel_of(&texels[i], format, channel);
        if (is_float) continue;
        ceilings[i] = half_of_srgb(values[i] | (SRGB_RUN - 1));
        values[i] = half_of_srgb(values[i]);
    }
    if (format.channel_bytes < 4)
        return widen_half(
            blend_floats(FORMAT_F16, values, texels, count, is_float ? NULL : ceilings));
    if (count > 1) return blend_floats(FORMAT_F32, values, texels, count, NULL);
    return bits_of_float(float_of_bits(format_flush(FORMAT_F32, values[0])));
}

uint32_t filtering_blend(const TextureView *view, const TextureSample *sample, unsigned channel) {
    if (!sample->count || channel >= view->layout->format.channels) return 0;
    bool blends_levels = view->layout->levels && view->sampler->blends_levels;
    if (!view->filters && !blends_levels && view->sampler->anisotropy <= 1)
        return convert(view, sample->texels, channel);
    return filter(view, sample->texels, sample->count, channel);
}

uint32_t filtering_gather(const TextureView *view, const SampledTexel *texel, unsigned channel) {
    return channel < view->layout->format.channels ? filter(view, texel, 1, channel) : 0;
}

// The colour keeps four bits more than the format has, and then a tie goes towards zero.
static uint32_t normalized_border(TexelFormat format, float colour) {
    if (isnan(colour) || (colour < 0 && format.kind == TEXEL_UNSIGNED)) return 0;
    int bits = 8 * (int)format.channel_bytes - (format.kind == TEXEL_SIGNED) + 4;
    int64_t fixed = (int64_t)ldexp(MIN(fabsf(colour), 1), bits);
    int64_t magnitude = (fixed * largest_of(format) + (INT64_C(1) << (bits - 1)) - 1) >> bits;
    return colour < 0 ? -magnitude : magnitude;
}

static uint32_t srgb_border(float colour) {
    if (!(colour > 0)) return 0;
    double encoded = colour < 0.0031308 ? 12.92 * colour : 1.055 * pow(colour, 1 / 2.4) - 0.055;
    return (uint32_t)(MIN(encoded, 1) * UINT8_MAX + 0.5);
}

static uint32_t half_border(uint32_t bits) {
    if (!format_is_nan(FORMAT_F32, bits))
        return real_pack(FORMAT_F16, real_unpack(FORMAT_F32, bits), ROUND_ZERO);
    return (bits >> 16 & 0x8000) | (bits >> 13 & 0x7FFF);
}

// Integers take the low bits of the float, unconverted.
void filtering_border(const Texture *texture, uint8_t bytes[TEXEL_MAX_BYTES]) {
    TexelFormat format = texture->layout.format;
    for (size_t channel = 0; channel < format.channels; channel++) {
        const float *colour = &texture->sampler.border[channel];
        uint32_t bits;
        memcpy(&bits, colour, sizeof bits);
        if (texture->sampler.reads_normalized)
            bits = is_srgb(&texture->sampler, format, channel) ? srgb_border(*colour)
                                                               : normalized_border(format, *colour);
        else if (format.kind == TEXEL_FLOAT && format.channel_bytes == 2)
            bits = half_border(bits);
        memcpy(bytes + channel * format.channel_bytes, &bits, format.channel_bytes);
    }
}
