// The special function unit of semantics/special.c again, in 32-bit steps with no branch, which a
// compiler can turn into vector code. Each function gives NaN for what it leaves to the reference.
#pragma once

#include "sim/semantics/segments.h"
#include "sim/simd/steps.h"

enum { ONE_BITS = 0x3F800000 };

// whole + part / 2^OFFSET_BITS, in the unit of its table.
typedef struct Interpolated {
    s32 whole, part;
} Interpolated;

// Vector code is slow to gather from a table. So a loop goes over a warp twice: first only to note
// the segments that it needs, which fetch_segments then lays out as lanes.
typedef struct Fetched {
    _Alignas(64) s32 bases[WARP_LANES], slopes[WARP_LANES], curves[WARP_LANES];
    u32 offsets[WARP_LANES]; // in the table, in bytes
    const Segment *table;
} Fetched;

typedef struct LookUp {
    enum { LOOK_DIRECTLY, LOOK_NOTING, LOOK_FETCHED } way;
    Fetched *fetched;
    size_t lane;
} LookUp;

STEP void fetch_segments(Fetched *fetched) {
    const char *table = (const char *)fetched->table;
    for (size_t i = 0; i < WARP_LANES; i += 4) {
        const u32 *offsets = fetched->offsets + i;
        const void *rows[] = {table + offsets[0], table + offsets[1], table + offsets[2],
                              table + offsets[3]};
        u32 padding[4];
        void *columns[] = {fetched->bases + i, fetched->slopes + i, fetched->curves + i, padding};
        transpose((u32 *const *)columns, (const u32 *const *)rows);
    }
}

STEP Segment look_up(LookUp look, const Segment *table, u32 number) {
    Fetched *fetched = look.fetched;
    if (look.way == LOOK_DIRECTLY) return table[number];
    if (look.way == LOOK_FETCHED)
        return (Segment){fetched->bases[look.lane], fetched->slopes[look.lane],
                         fetched->curves[look.lane]};
    fetched->table = table;
    fetched->offsets[look.lane] = number * sizeof *table;
    return (Segment){0};
}

// One partial product of the squarer, less the columns that it leaves out. Sixteen bits do for it.
STEP uint16_t partial_product(uint16_t low, uint16_t high, int bit) {
    return (u32)low * (uint16_t)(high & 0x100 << bit) >> 16;
}

// The offset's upper seven bits are squared in full, and the lower ten not at all.
STEP s32 square_of(u32 offset) {
    const uint16_t low = offset % 1024, high = offset >> 2 & 0x7F00, top = high >> 8;
    uint16_t sum = 2 * top * top;
    _Pragma("GCC unroll 7") for (int bit = 0; bit < 7; bit++) sum +=
        partial_product(low, high, bit);
    return sum;
}

// `place` has a segment's number above the bits of the offset. The products have too many bits, so
// the lowest eight are summed apart.
STEP Interpolated interpolate_at(LookUp look, const Segment *segments, u32 place, s32 bias) {
    const Segment segment = look_up(look, segments, place >> OFFSET_BITS);
    const s32 base = segment.base, slope = segment.slope, curve = segment.curve;
    const s32 offset = (s32)(place % (1 << OFFSET_BITS)), bend = curve * square_of(offset);
    s32 fine = slope * (offset & 0xFF) + (bend & 0x3F) * 4 + bias;
    s32 coarse = slope * (offset >> 8) + (bend >> 6) + (fine >> 8);
    return (Interpolated){base + (coarse >> 9), (coarse & 0x1FF) << 8 | (fine & 0xFF)};
}

// The bits of value × 2^exponent, cut toward zero, for a value of at least 2^23.
STEP u32 scaled_bits(s32 value, s32 exponent) {
    f32 nearest = (f32)value;
    return f32_bits(nearest) - ((s32)nearest > value) + ((u32)exponent << FRACTION_BITS);
}

STEP f32 cut_to_float(f64 value) {
    return (f32)f64_from(f64_bits(value) >> 29 << 29);
}

// These two choose by bits, for a compiler makes a branch round the work that `?:` may not need.
STEP f32 either(bool is_first, f32 first, f32 second) {
    u32 pick = -(u32)is_first;
    return f32_from((f32_bits(first) & pick) | (f32_bits(second) & ~pick));
}

STEP f32 unless(bool is_unknown, f32 value) {
    return f32_from(f32_bits(value) | -(u32)is_unknown);
}

// Whether it needs no scaling on its way through the unit, and is positive.
STEP bool is_moderate(f32 a) {
    return (a >= 0x1p-100F) & (a <= 0x1p100F);
}

STEP s32 exponent_in(f32 a) {
    return (s32)(f32_bits(a) >> FRACTION_BITS & 0xFF) - 127;
}

STEP u32 fraction_in(f32 a) {
    return f32_bits(a) & FRACTION_MASK;
}

STEP f32 unit_reciprocal(LookUp look, f32 a) {
    s32 value =
        interpolate_at(look, reciprocal_segments, fraction_in(a) << 1, RECIPROCAL_BIAS).whole;
    f32 result = copysignf(f32_from(scaled_bits(value, -exponent_in(a) - 26)), a);
    return unless(!is_moderate(fabsf(a)), result);
}

STEP s32 interpolate_root(LookUp look, const Segment *segments, f32 a) {
    u32 place = (f32_bits(a) ^ ONE_BITS) % (2 << FRACTION_BITS);
    return interpolate_at(look, segments, place, ROOT_BIAS).whole;
}

STEP f32 unit_reciprocal_root(LookUp look, f32 a) {
    bool is_power_of_four = (f32_bits(a) ^ ONE_BITS) % (2 << FRACTION_BITS) == 0;
    s32 value = MAX(interpolate_root(look, reciprocal_root_segments, a), is_power_of_four << 26);
    f32 result = f32_from(scaled_bits(value, -(exponent_in(a) >> 1) - 26));
    return either(f32_bits(a) == 0, INFINITY, unless(!is_moderate(a), result));
}

STEP f32 unit_root(LookUp look, f32 a) {
    s32 value = interpolate_root(look, root_segments, a);
    f32 result = f32_from(scaled_bits(value, (exponent_in(a) >> 1) - 25));
    return either(a == 0, a, unless(!is_moderate(a), result));
}

// This one leaves nothing to the reference.
STEP f32 unit_exp2(LookUp look, f32 a) {
    s32 fixed = (s32)(either(fabsf(a) < 256, a, 0) * (1 << FRACTION_BITS));
    fixed -= (fixed < 0) & ((fixed & FRACTION_MASK) != 0);
    s32 value = interpolate_at(look, exp2_segments, fixed & FRACTION_MASK, EXP2_BIAS).whole;
    u32 bits = scaled_bits(value, -25);
    s32 exponent = (s32)(bits >> FRACTION_BITS) + (fixed >> FRACTION_BITS);
    f32 result = f32_from(bits + (fixed & ~FRACTION_MASK));
    result = either((exponent < 1) | (a <= -256), 0, result);
    return unless(a != a, either((exponent > 254) | (a >= 256), INFINITY, result));
}

STEP f32 unit_log2(LookUp look, f32 a) {
    Interpolated table = interpolate_at(look, log2_segments, fraction_in(a), LOG2_BIAS);
    f64 value = exponent_in(a) + table.whole * 0x1p-26 + (table.part >> 7) * 0x1p-36;
    f32 result = either((f32)value < 0, -cut_to_float(-value - 0x1p-36), cut_to_float(value));
    return unless(!is_moderate(a), either(a == 1, 0, result));
}

STEP f32 sine_after(LookUp look, u32 quarters, f32 radians) {
    f32 turns = cut_to_float((f64)fabsf(radians) * 0x1.45F306p-3);
    bool is_known = (radians == 0) | (is_moderate(fabsf(radians)) & (turns < 0x1p24F));
    turns = either(is_known, turns, 0);
    u32 fixed = (s32)((turns - (f32)(s32)turns) * (4 << FRACTION_BITS));
    quarters += fixed >> FRACTION_BITS;
    Interpolated table =
        interpolate_at(look, sine_segments, (fixed ^ -(quarters & 1)) & FRACTION_MASK, 0);
    f32 sine = cut_to_float(table.whole * 0x1p-26 + table.part * 0x1p-43);
    return unless(!is_known, f32_from(f32_bits(sine) ^ quarters >> 1 << 31));
}

STEP f32 unit_sine(LookUp look, f32 radians) {
    return sine_after(look, f32_bits(radians) >> 31 << 1, radians);
}

STEP f32 unit_cosine(LookUp look, f32 radians) {
    return sine_after(look, 1, radians);
}
