// What the rows of operations.h are written with: steps on one lane, mostly free of branches.
#pragma once

#include <float.h>
#include <math.h>
#include <string.h>

#include "sim/simd/simd.h"

// No iteration depends on another, which GCC would otherwise test at run time.
// NOLINTBEGIN(bugprone-macro-parentheses)
#if defined(__clang__)
#define ACROSS(i, count) for (size_t i = 0; i < (count); i++)
#else
#define ACROSS(i, count) _Pragma("GCC ivdep") for (size_t i = 0; i < (count); i++)
#endif
// NOLINTEND(bugprone-macro-parentheses)

// For one that a compiler might not inline, and whose loop would then not be vector code.
#define STEP static inline __attribute__((always_inline))

#define REINTERPRET(name, From, To)                                                                \
    static inline To name(From value) {                                                            \
        To result;                                                                                 \
        memcpy(&result, &value, sizeof result);                                                    \
        return result;                                                                             \
    }
REINTERPRET(f32_bits, f32, u32)
REINTERPRET(f32_from, u32, f32)
REINTERPRET(f64_bits, f64, u64)
REINTERPRET(f64_from, u64, f64)

typedef __attribute__((vector_size(16))) u64 Pair;
typedef __attribute__((vector_size(16), aligned(4))) u32 Quad;

// Four words from each of four places, to one from each in four others.
STEP void transpose(u32 *const *to, const u32 *const *from) {
    const Quad a = *(const Quad *)from[0], b = *(const Quad *)from[1], c = *(const Quad *)from[2],
               d = *(const Quad *)from[3];
    const Quad ab_low = {a[0], b[0], a[1], b[1]}, ab_high = {a[2], b[2], a[3], b[3]};
    const Quad cd_low = {c[0], d[0], c[1], d[1]}, cd_high = {c[2], d[2], c[3], d[3]};
    const Pair p = (Pair)ab_low, q = (Pair)cd_low, r = (Pair)ab_high, s = (Pair)cd_high;
    *(Quad *)to[0] = (Quad)(Pair){p[0], q[0]};
    *(Quad *)to[1] = (Quad)(Pair){p[1], q[1]};
    *(Quad *)to[2] = (Quad)(Pair){r[0], s[0]};
    *(Quad *)to[3] = (Quad)(Pair){r[1], s[1]};
}

static inline f32 with_gpu_nan(f32 value) {
    return f32_from(isnan(value) ? 0x7FFFFFFF : f32_bits(value));
}

static inline bool precedes(f32 a, f32 b) { // as <, but -0 precedes +0
    return (a < b) | ((a == b) & ((s32)f32_bits(a) < (s32)f32_bits(b)));
}

static inline s32 clamp_s32(f32 value) {
    f32 inside = value >= 0x1p31F || isnan(value) ? 0 : MAX(value, -0x1p31F);
    return value >= 0x1p31F ? INT32_MAX : (s32)inside;
}

static inline u32 clamp_u32(f32 value) {
    f32 inside = value > 0 && value < 0x1p32F ? value : 0;
    return value >= 0x1p32F ? UINT32_MAX : (u32)inside;
}

static inline s32 clamp_double_s32(f64 value) {
    return (s32)(value > INT32_MIN ? MIN(value, INT32_MAX) : INT32_MIN);
}

// A double holds a 32-bit quotient closely enough to truncate, and SIMD units can divide doubles.
static inline u32 quotient_s32(s32 a, s32 b) {
    s32 quotient = (s32)((f64)a / (b == 0 || b == -1 ? 1 : b));
    return b == -1 ? -(u32)quotient : (u32)quotient;
}

static inline u32 quotient_u32(u32 a, u32 b) {
    return b < 2 ? a : (u32)(s32)((f64)a / MAX(b, 2));
}

// With the reciprocal of a divisor of at least 2. The half keeps the product from a whole number.
static inline s32 quotient_by(f64 a, f64 reciprocal) {
    return (s32)((a + copysign(0.5, a)) * reciprocal);
}

static inline u64 quotient_s64(s64 a, s64 b) {
    return b == -1 ? -(u64)a : (u64)(a / b);
}

static inline u32 reverse_bits(u32 a) {
    a = (a & 0x55555555) << 1 | (a >> 1 & 0x55555555);
    a = (a & 0x33333333) << 2 | (a >> 2 & 0x33333333);
    return __builtin_bswap32((a & 0x0F0F0F0F) << 4 | (a >> 4 & 0x0F0F0F0F));
}

static inline u32 pick_byte(u32 a, u32 b, u32 selector) {
    u32 byte = (selector & 4 ? b : a) >> (selector & 3) * 8 & 0xFF;
    return selector & 8 ? (byte >> 7) * 0xFF : byte;
}

static inline u32 permute_bytes(u32 a, u32 b, u32 c) {
    return pick_byte(a, b, c) | pick_byte(a, b, c >> 4) << 8 | pick_byte(a, b, c >> 8) << 16 |
           pick_byte(a, b, c >> 12) << 24;
}

static inline f32 widen_half(u32 half) {
    u32 magnitude = (half & 0x7FFF) << 13;
    u32 finite = f32_bits(f32_from(magnitude) * 0x1p112F);
    return f32_from((half & 0x8000) << 16 |
                    (magnitude >= 0x7C00 << 13 ? magnitude | 0x7F800000 : finite));
}

// Adding 2^42 times the value's own power of two leaves it just the bits that a half has.
static inline u32 round_to_half(f64 value) {
    f64 magnitude = fabs(value) < 0x1p16 ? fabs(value) : 0x1p16;
    f64 bias = f64_from(f64_bits(MAX(magnitude, 0x1p-14)) >> 52 << 52) * 0x1p42;
    u32 bits = f32_bits((f32)(magnitude + bias - bias) * 0x1p-112F) >> 13;
    return isnan(value) ? 0x7FFF : bits | (u32)(f64_bits(value) >> 48 & 0x8000);
}

// A double rounds these in a way that never changes the half that they then round to.
static inline u32 half_fma(u32 a, u32 b, u32 c) {
    return round_to_half((f64)widen_half(a) * widen_half(b) + widen_half(c));
}

static inline u32 halves_fma(u32 a, u32 b, u32 c) {
    return half_fma(a, b, c) | half_fma(a >> 16, b >> 16, c >> 16) << 16;
}

enum { HALF_ONES = 0x3C003C00 };
#define HALF_SIGNS 0x80008000U

static inline u32 round_to_bfloat(f32 value) {
    u32 bits = f32_bits(value);
    return isnan(value) ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}
