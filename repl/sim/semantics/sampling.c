#include "sim/semantics/sampling.h"

#include <math.h>

#include "sim/semantics/special.h"

enum { WEIGHT_BITS = 8, BORDER = -1 };

// Where a coordinate lies along one axis: between a texel and the next.
typedef struct AxisPosition {
    int32_t index;
    uint32_t fraction; // the weight of the next
} AxisPosition;

// One level of one layer, or of one cube.
typedef struct Image {
    DeviceAddress address;
    uint32_t extents[3];
    uint32_t texel_bytes, pitch;
    unsigned precision; // how many bits of a normalised coordinate's fraction count
} Image;

TextureView sampling_open(const Texture *texture, FetchForm form) {
    const Sampler *sampler = &texture->sampler;
    TextureView view = {.form = form,
                        .sampler = sampler,
                        .layout = &texture->layout,
                        .is_normalized = sampler->has_normalized_coordinates,
                        .is_seamless = form.is_cube && sampler->is_seamless,
                        .filters = sampler->is_linear || form.gathers};
    if (form.is_cube) view.is_normalized = true;
    if (form.has_integer_coordinates) view.filters = false;
    for (int axis = 0; axis < 3; axis++) {
        AddressMode mode = sampler->address_modes[axis];
        bool repeats = mode == ADDRESS_WRAP || mode == ADDRESS_MIRROR;
        view.modes[axis] = repeats && !view.is_normalized ? ADDRESS_CLAMP : mode;
        if (view.is_seamless) view.modes[axis] = ADDRESS_CLAMP;
    }
    if (texture->layout.levels > 1) view.is_normalized = true;
    if (!texture->layout.height && texture->layout.depth) view.modes[1] = ADDRESS_CLAMP;
    return view;
}

// It is the same along every axis.
static inline unsigned precision_of(const TexelLayout *whole, const TexelLayout *level) {
    uint32_t side = MAX(level->width, level->height);
    uint32_t depth = level->flags & (ARRAY_LAYERED | ARRAY_CUBEMAP) ? 0 : level->depth;
    if (side <= 8192 && depth <= 2048) return 21;
    bool is_plain = !whole->depth && !whole->levels && !(whole->flags & ARRAY_GATHER);
    return MAX(side, depth) <= (is_plain ? 65536 : 16384) ? 22 : 23;
}

static inline Image image_of(const TextureView *view, const TexelLayout *level, uint32_t layer) {
    Image image = {level->address,
                   {level->width, MAX(level->height, 1), MAX(level->depth, 1)},
                   texel_bytes(level->format),
                   texels_pitch(level),
                   precision_of(view->layout, level)};
    if (!(level->flags & ARRAY_LAYERED)) return image;
    uint32_t planes = view->form.is_cube ? CUBE_FACES : 1;
    uint64_t first_plane = (uint64_t)MIN(layer, level->depth / planes - 1) * planes;
    image.address += first_plane * image.extents[1] * image.pitch;
    image.extents[2] = planes;
    return image;
}

static inline DeviceAddress address_of(const Image *image, int32_t x, int32_t y, int32_t z) {
    if ((x | y | z) < 0) return 0;
    uint64_t row = (uint64_t)z * image->extents[1] + y;
    return image->address + row * image->pitch + (uint64_t)x * image->texel_bytes;
}

// The unit takes a NaN or a subnormal for zero.
static inline double coordinate_of(uint32_t bits) {
    if (format_is_nan(FORMAT_F32, bits)) return 0;
    return float_of_bits(format_flush(FORMAT_F32, bits));
}

static inline int64_t round_down(double value) {
    int64_t whole = (int64_t)value;
    return whole - ((double)whole > value);
}

// In halves of a weight's last place.
static inline int64_t scale(const TextureView *view, const Image *image, int axis,
                            double coordinate) {
    const double far = 1 << 24; // all floats beyond it are even
    coordinate = MIN(MAX(coordinate, -far), far);
    if (!view->is_normalized) return round_down(coordinate * (2 * WHOLE_WEIGHT));
    unsigned bits = image->precision;
    int64_t one = INT64_C(1) << bits;
    int64_t fixed = round_down(coordinate * (double)one);
    if (view->modes[axis] == ADDRESS_WRAP || view->modes[axis] == ADDRESS_MIRROR)
        fixed &= 2 * one - 1;
    else
        fixed = MIN(MAX(fixed, -one), 2 * one);
    return fixed * image->extents[axis] >> (bits - WEIGHT_BITS - 1);
}

// Filtering goes from the middle of one texel to that of the next, and rounds to the nearest
// weight.
static inline AxisPosition locate(const TextureView *view, const Image *image, int axis,
                                  double coordinate) {
    int64_t halves = scale(view, image, axis, coordinate);
    if (!view->filters) return (AxisPosition){(int32_t)(halves >> (WEIGHT_BITS + 1)), 0};
    int64_t position = ((halves + 1) >> 1) - WHOLE_WEIGHT / 2;
    bool is_beyond = position < 0 || position > (int64_t)(image->extents[axis] - 1) * WHOLE_WEIGHT;
    if (is_beyond && view->modes[axis] == ADDRESS_CLAMP && !view->is_seamless)
        position &= -WHOLE_WEIGHT;
    return (AxisPosition){(int32_t)(position >> WEIGHT_BITS), position & (WHOLE_WEIGHT - 1)};
}

// The texel that stands for an index, or BORDER.
static inline int32_t confine(AddressMode mode, int32_t index, uint32_t extent) {
    int32_t count = (int32_t)extent;
    if (index >= 0 && index < count) return index;
    if (mode == ADDRESS_BORDER) return BORDER;
    if (mode == ADDRESS_CLAMP) return index < 0 ? 0 : count - 1;
    if (mode == ADDRESS_WRAP) return (index + count) % count;
    int32_t folded = (index + 2 * count) % (2 * count);
    return folded < count ? folded : 2 * count - 1 - folded;
}

static inline uint32_t share_of(uint32_t weight, uint32_t fraction) {
    return (weight * fraction + WHOLE_WEIGHT / 2) >> WEIGHT_BITS;
}

// Each weight is rounded, and they still add up. Bit 0 of a corner's number is x, and bit 1 is y.
static inline void split_weight(uint32_t weight, const AxisPosition *at,
                                uint32_t weights[QUAD_TEXELS]) {
    uint32_t right = share_of(weight, at[0].fraction);
    uint32_t left = weight - right;
    weights[0] = share_of(left, WHOLE_WEIGHT - at[1].fraction);
    weights[2] = left - weights[0];
    weights[3] = share_of(right, at[1].fraction);
    weights[1] = right - weights[3];
}

static inline void add_texel(TextureSample *sample, DeviceAddress address, uint32_t weight,
                             uint32_t quad) {
    SampledTexel *texel = &sample->texels[sample->count++];
    texel->address = address;
    texel->weight = weight;
    texel->quad = quad;
}

// A corner whose weight only rounds to zero is taken all the same.
static inline void add_corners(const TextureView *view, const AxisPosition *at,
                               const DeviceAddress *corners, const uint32_t *weights,
                               TextureSample *sample) {
    static const unsigned gathered[QUAD_TEXELS] = {2, 3, 1, 0};
    uint32_t quad = sample->count;
    if (view->form.gathers) {
        for (int i = 0; i < QUAD_TEXELS; i++)
            add_texel(sample, corners[gathered[i]], WHOLE_WEIGHT, i);
        return;
    }
    add_texel(sample, corners[0], weights[0], quad);
    if (at[0].fraction) add_texel(sample, corners[1], weights[1], quad);
    if (at[1].fraction) add_texel(sample, corners[2], weights[2], quad);
    if (at[0].fraction && at[1].fraction) add_texel(sample, corners[3], weights[3], quad);
}

static inline void add_quad(const TextureView *view, const Image *image, const AxisPosition *at,
                            int32_t z, uint32_t weight, TextureSample *sample) {
    int32_t x = confine(view->modes[0], at[0].index, image->extents[0]);
    int32_t y = confine(view->modes[1], at[1].index, image->extents[1]);
    if (!(at[0].fraction | at[1].fraction) && !view->form.gathers) {
        add_texel(sample, address_of(image, x, y, z), weight, sample->count);
        return;
    }
    int32_t next_x = confine(view->modes[0], at[0].index + 1, image->extents[0]);
    int32_t next_y = confine(view->modes[1], at[1].index + 1, image->extents[1]);
    DeviceAddress corners[] = {address_of(image, x, y, z), address_of(image, next_x, y, z),
                               address_of(image, x, next_y, z),
                               address_of(image, next_x, next_y, z)};
    uint32_t weights[QUAD_TEXELS];
    split_weight(weight, at, weights);
    add_corners(view, at, corners, weights, sample);
}

// For each face, the axes of a direction that give its x and its y, and their signs.
static const struct {
    int axes[2], signs[2];
} faces[CUBE_FACES] = {{{2, 1}, {-1, -1}}, {{2, 1}, {1, -1}}, {{0, 2}, {1, 1}},
                       {{0, 2}, {1, -1}},  {{0, 1}, {1, -1}}, {{0, 1}, {-1, -1}}};

static double length_of(double component) {
    return isnan(component) ? -1 : fabs(component);
}

// Gives the face that a direction points at, and the two coordinates on it.
static int project(const double direction[3], double on_face[2]) {
    int major = 2;
    for (int axis = 1; axis >= 0; axis--)
        if (length_of(direction[axis]) > length_of(direction[major])) major = axis;
    int face = 2 * major + (direction[major] < 0);
    for (int i = 0; i < 2; i++) on_face[i] = faces[face].signs[i] * direction[faces[face].axes[i]];
    return face;
}

// The assembler makes the longest component 1, with an approximate reciprocal.
static void normalize(const uint32_t coordinates[3], double direction[3]) {
    float longest = NAN;
    for (int i = 0; i < 3; i++) longest = fmaxf(longest, fabsf(float_of_bits(coordinates[i])));
    float factor = special_reciprocal(longest);
    for (int i = 0; i < 3; i++)
        direction[i] = float_of_bits(
            format_flush(FORMAT_F32, bits_of_float(float_of_bits(coordinates[i]) * factor)));
}

// A texel beyond one edge of a face lies on the next face. Beyond a corner there is none.
static DeviceAddress cube_texel(const Image *image, int face, int32_t x, int32_t y) {
    int32_t size = (int32_t)image->extents[0];
    bool is_beyond_x = x < 0 || x >= size;
    bool is_beyond_y = y < 0 || y >= size;
    if (is_beyond_x && is_beyond_y) return 0;
    if (!is_beyond_x && !is_beyond_y) return address_of(image, x, y, face);
    double direction[3], on_face[2];
    direction[face / 2] = face % 2 ? -size : size;
    direction[faces[face].axes[0]] = faces[face].signs[0] * (2 * x + 1 - size);
    direction[faces[face].axes[1]] = faces[face].signs[1] * (2 * y + 1 - size);
    face = project(direction, on_face);
    x = confine(ADDRESS_CLAMP, (int32_t)(on_face[0] + size) / 2, size);
    y = confine(ADDRESS_CLAMP, (int32_t)(on_face[1] + size) / 2, size);
    return address_of(image, x, y, face);
}

// The three texels at a corner share the weight of the fourth, and all of them are taken.
static void add_seamless_quad(const TextureView *view, const Image *image, const AxisPosition *at,
                              int face, uint32_t weight, TextureSample *sample) {
    DeviceAddress corners[QUAD_TEXELS];
    uint32_t weights[QUAD_TEXELS];
    split_weight(weight, at, weights);
    bool is_at_corner = false;
    for (int i = 0; i < QUAD_TEXELS; i++)
        corners[i] = cube_texel(image, face, at[0].index + i % 2, at[1].index + i / 2);
    for (int i = 0; i < QUAD_TEXELS; i++) {
        if (corners[i]) continue;
        uint32_t third = (weights[i] + 1) / 3;
        weights[i ^ 1] += third;
        weights[i ^ 2] += third;
        weights[i ^ 3] += weights[i] - 2 * third;
        weights[i] = 0;
        corners[i] = corners[i ^ 3];
        is_at_corner = true;
    }
    static const AxisPosition between[] = {{.fraction = 1}, {.fraction = 1}};
    add_corners(view, is_at_corner ? between : at, corners, weights, sample);
}

static void sample_cube(const TextureView *view, const Image *image, const FetchPlace *place,
                        uint32_t weight, TextureSample *sample) {
    double direction[3], on_face[2];
    normalize(place->coordinates, direction);
    int face = project(direction, on_face);
    AxisPosition at[2];
    for (int axis = 0; axis < 2; axis++) {
        // Adding 1 must not round it up.
        double coarse = isnan(on_face[axis]) ? 0 : floor(on_face[axis] * 0x1p32) * 0x1p-32;
        at[axis] = locate(view, image, axis, (MIN(MAX(coarse, -1), 1) + 1) / 2);
    }
    if (view->is_seamless && view->filters)
        add_seamless_quad(view, image, at, face, weight, sample);
    else
        add_quad(view, image, at, face, weight, sample);
}

// One dimension is sampled as two, at a y of zero.
static inline void sample_level(const TextureView *view, const TexelLayout *level,
                                const FetchPlace *place, uint32_t weight, TextureSample *sample) {
    Image image = image_of(view, level, place->layer);
    if (view->form.is_cube) {
        sample_cube(view, &image, place, weight, sample);
        return;
    }
    AxisPosition at[] = {locate(view, &image, 0, coordinate_of(place->coordinates[0])),
                         locate(view, &image, 1, coordinate_of(place->coordinates[1]))};
    if (view->form.dimensions < 3) {
        add_quad(view, &image, at, 0, weight, sample);
        return;
    }
    AxisPosition z = locate(view, &image, 2, coordinate_of(place->coordinates[2]));
    uint32_t behind = weight - share_of(weight, WHOLE_WEIGHT - z.fraction);
    if (behind < weight)
        add_quad(view, &image, at, confine(view->modes[2], z.index, image.extents[2]),
                 weight - behind, sample);
    if (!behind) return;
    add_quad(view, &image, at, confine(view->modes[2], z.index + 1, image.extents[2]), behind,
             sample);
}

// With 8 bits of fraction, cut off.
static int32_t fixed_level(double level) {
    const double far = 64;
    return (int32_t)(MIN(MAX(level, -far), far) * WHOLE_WEIGHT);
}

// With anisotropy, two levels are blended only around half way, unless that is turned off.
static int32_t sharpen_level(const Sampler *sampler, int32_t level) {
    if (sampler->anisotropy <= 1 || sampler->blends_levels_fully) return level;
    int32_t quarters = sampler->anisotropy < 4 ? 6 : sampler->anisotropy < 8 ? 7 : 8;
    int32_t start = (WHOLE_WEIGHT * (quarters - 4) / quarters + 1) / 2;
    int32_t fraction = level & (WHOLE_WEIGHT - 1);
    return level - fraction + MIN(MAX(fraction - start, 0) * quarters / 4, WHOLE_WEIGHT);
}

static void sample_mipmap(const TextureView *view, const FetchPlace *place, TextureSample *sample) {
    const Sampler *sampler = view->sampler;
    int32_t level = 0;
    if (view->form.has_level)
        level = sharpen_level(sampler, fixed_level(coordinate_of(place->level)) +
                                           fixed_level(sampler->level_bias));
    level = MAX(MIN(level, fixed_level(sampler->most_level)), fixed_level(sampler->least_level));
    level = MIN(MAX(level, 0), (int32_t)(view->layout->levels - 1) * WHOLE_WEIGHT);
    if (!sampler->blends_levels) level = (level + WHOLE_WEIGHT / 2) & -WHOLE_WEIGHT;

    uint32_t fraction = level % WHOLE_WEIGHT;
    TexelLayout finer = texels_level(view->layout, level / WHOLE_WEIGHT);
    sample_level(view, &finer, place, WHOLE_WEIGHT - fraction, sample);
    if (!fraction) return;
    TexelLayout coarser = texels_level(&finer, 1);
    sample_level(view, &coarser, place, fraction, sample);
}

// Outside the texture it gives zeros, whatever the address mode.
static void fetch_by_index(const TextureView *view, const FetchPlace *place,
                           TextureSample *sample) {
    Image image = image_of(view, view->layout, place->layer);
    const uint32_t *at = place->coordinates;
    if (at[0] >= image.extents[0] || at[1] >= image.extents[1] || at[2] >= image.extents[2]) return;
    add_texel(sample, address_of(&image, (int32_t)at[0], (int32_t)at[1], (int32_t)at[2]),
              WHOLE_WEIGHT, 0);
}

void sampling_locate(const TextureView *view, const FetchPlace *place, TextureSample *sample) {
    sample->count = 0;
    if (view->form.has_integer_coordinates)
        fetch_by_index(view, place, sample);
    else if (view->layout->levels && !view->form.gathers)
        sample_mipmap(view, place, sample);
    else
        sample_level(view, view->layout, place, WHOLE_WEIGHT, sample);
}
