#include "sim/semantics/special.h"

#include <float.h>
#include <math.h>

#include "sim/semantics/segments.h"

// About offset² / 2^SQUARE_DROPS.
static int64_t square(uint64_t offset) {
    uint64_t sum = 0;
    for (int i = SQUARE_DROPS / 2 + 1; i < OFFSET_BITS; i++) {
        uint64_t bit = offset & 1U << i, below = offset & ((1U << i) - 1);
        sum += bit * (bit + 2 * below) >> SQUARE_DROPS;
    }
    return (int64_t)sum;
}

// The value at `fraction` of the way through 2^`index_bits` segments.
static int64_t interpolate(const Segment *segments, int index_bits, uint32_t fraction) {
    const Segment *segment = &segments[fraction >> (FRACTION_BITS - index_bits)];
    int64_t offset = (fraction << index_bits & FRACTION_MASK) >> (FRACTION_BITS - OFFSET_BITS);
    return ((int64_t)segment->base << OFFSET_BITS) + segment->slope * offset +
           segment->curve * (square(offset) << (SQUARE_DROPS - OFFSET_BITS));
}

// value × 2^exponent, cut toward zero. `value` is below 2^53, and not negative.
static float scaled(int64_t value, int exponent) {
    if (!value) return 0;
    int64_t wide = (int64_t)bits_of_double((double)value) >> (52 - FRACTION_BITS);
    int64_t bits = wide + (int64_t)(exponent + FLT_MAX_EXP - DBL_MAX_EXP) * (1 << FRACTION_BITS);
    if (bits <= FRACTION_MASK) return 0;
    return float_of_bits(MIN((uint64_t)bits, format_infinity(FORMAT_F32)));
}

static uint32_t fraction_of(float x) {
    return bits_of_float(x) & FRACTION_MASK;
}

static int exponent_of(float x) {
    return (int)(bits_of_float(x) >> FRACTION_BITS & 0xFF) - format_bias(FORMAT_F32);
}

static float flush(float x) {
    return fabsf(x) < FLT_MIN ? copysignf(0, x) : x;
}

static bool is_ordinary(float x) {
    return x >= FLT_MIN && x <= FLT_MAX;
}

float special_reciprocal(float x) {
    if (!is_ordinary(fabsf(x))) return 1 / flush(x);
    int64_t value = interpolate(reciprocal_segments, 7, fraction_of(x)) + RECIPROCAL_BIAS;
    return copysignf(scaled(value, -exponent_of(x) - UNIT), x);
}

// `x` is 4^`half_exponent` times a number in [1, 4), whose entry in `segments` this gives.
static int64_t look_up_root(const Segment *segments, float x, int *half_exponent) {
    int is_odd = exponent_of(x) & 1;
    *half_exponent = (exponent_of(x) - is_odd) / 2;
    return interpolate(segments + 64 * is_odd, 6, fraction_of(x)) + ROOT_BIAS;
}

float special_reciprocal_root(float x) {
    if (!is_ordinary(x)) return 1 / sqrtf(flush(x));
    int half;
    int64_t value = look_up_root(reciprocal_root_segments, x, &half);
    bool is_exact = !fraction_of(x) && exponent_of(x) == 2 * half;
    return is_exact ? scaled(1, -half) : scaled(value, -half - UNIT);
}

float special_root(float x) {
    if (!is_ordinary(x)) return sqrtf(flush(x));
    int half;
    int64_t value = look_up_root(root_segments, x, &half);
    return scaled(value, half + 1 - UNIT);
}

float special_exp2(float x) {
    if (!(fabsf(x) < 256)) return x < 0 ? 0 : x * INFINITY;
    int64_t fixed = (int64_t)(x * (1 << FRACTION_BITS));
    // A negative fraction is complemented, which leaves it one too low.
    fixed -= fixed < 0 && fixed & FRACTION_MASK;
    int64_t value = interpolate(exp2_segments, 6, fixed & FRACTION_MASK) + EXP2_BIAS;
    return scaled(value, (int)(fixed >> FRACTION_BITS) + 1 - UNIT);
}

float special_log2(float x) {
    enum { KEPT = 36 }; // bits after the point
    if (!is_ordinary(x) || x == 1) return log2f(flush(x));
    int64_t value = (interpolate(log2_segments, 6, fraction_of(x)) + LOG2_BIAS) >> (UNIT - KEPT);
    value += exponent_of(x) * (INT64_C(1) << KEPT);
    return value < 0 ? -scaled(~value, -KEPT) : scaled(value, -KEPT);
}

static float sine_after(unsigned quarters, float turns) {
    if (!isfinite(turns)) return NAN;
    turns = fabsf(turns);
    uint64_t fixed = turns < 0x1p24F ? (uint64_t)(turns * (4 << FRACTION_BITS)) : 0;
    quarters += fixed >> FRACTION_BITS;
    uint32_t fraction = (quarters & 1 ? ~fixed : fixed) & FRACTION_MASK;
    float sine = scaled(interpolate(sine_segments, 6, fraction), -UNIT);
    return quarters & 2 ? -sine : sine;
}

float special_sine(float turns) {
    return sine_after(signbit(turns) ? 2 : 0, turns);
}

float special_cosine(float turns) {
    return sine_after(1, turns);
}

float special_tanh(float x) {
    static const struct {
        uint8_t first, index_bits;
    } powers[] = {{0, 0},  {1, 0},  {2, 0},  {3, 1},  {5, 1}, {7, 2},
                  {11, 2}, {15, 2}, {19, 3}, {27, 4}, {43, 3}};
    if (!(fabsf(x) >= 0x1p-8F)) return x;
    if (fabsf(x) >= 8) return copysignf(1, x);
    int exponent = exponent_of(x), power = exponent + 8;
    int64_t value =
        interpolate(tanh_segments + powers[power].first, powers[power].index_bits, fraction_of(x));
    return copysignf(scaled(value, MIN(exponent + 1, 0) - UNIT), x);
}
