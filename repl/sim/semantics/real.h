// Binary floating point of any format and rounding, in integers, so that nothing depends on the
// host's rounding mode or NaNs. Private to this folder.
#pragma once

#include <string.h>

#include "ptx/ptx.h"

typedef __int128 Wide;
typedef unsigned __int128 UnsignedWide;

typedef enum Rounding {
    ROUND_NEAREST, // ties to even
    ROUND_ZERO,
    ROUND_DOWN,
    ROUND_UP,
    ROUND_AWAY, // to nearest, ties away from zero
    ROUND_CUT,  // toward zero, but an overflow is infinite
} Rounding;

typedef struct Format {
    uint8_t exponent_bits, fraction_bits;
    bool lacks_infinity; // e4m3, whose last exponent holds numbers and a single NaN
} Format;

#define FORMAT_F16 ((Format){5, 10, false})
#define FORMAT_F32 ((Format){8, 23, false})
#define FORMAT_F64 ((Format){11, 52, false})

// Of one element, if the type is a pair.
static inline Format format_of(PtxType type) {
    static const Format formats[PTX_TYPE_COUNT] = {
        [PTX_F16] = {5, 10, false},   [PTX_F16X2] = {5, 10, false}, [PTX_BF16] = {8, 7, false},
        [PTX_BF16X2] = {8, 7, false}, [PTX_E4M3] = {4, 3, true},    [PTX_E4M3X2] = {4, 3, true},
        [PTX_E5M2] = {5, 2, false},   [PTX_E5M2X2] = {5, 2, false}, [PTX_TF32] = {8, 10, false},
        [PTX_F64] = {11, 52, false}};
    return formats[type].exponent_bits ? formats[type] : FORMAT_F32;
}

static inline unsigned format_bits(Format format) {
    return 1U + format.exponent_bits + format.fraction_bits;
}

static inline uint64_t format_sign(Format format) {
    return UINT64_C(1) << (format_bits(format) - 1);
}

static inline int format_bias(Format format) {
    return (1 << (format.exponent_bits - 1)) - 1;
}

static inline uint64_t format_one(Format format) {
    return (uint64_t)format_bias(format) << format.fraction_bits;
}

static inline uint64_t format_magnitude(Format format, uint64_t bits) {
    return bits & (format_sign(format) - 1);
}

static inline uint64_t format_infinity(Format format) {
    return format_sign(format) - (UINT64_C(1) << format.fraction_bits);
}

static inline uint64_t format_largest(Format format) {
    return format.lacks_infinity ? format_sign(format) - 2 : format_infinity(format) - 1;
}

// The NaN that the hardware makes.
static inline uint64_t format_nan(Format format) {
    return format_bits(format) == 64 ? 0xFFF8000000000000 : format_sign(format) - 1;
}

static inline uint64_t format_quiet(Format format, uint64_t nan) {
    return nan | UINT64_C(1) << (format.fraction_bits - 1);
}

static inline bool format_is_nan(Format format, uint64_t bits) {
    return format_magnitude(format, bits) > format_largest(format) + !format.lacks_infinity;
}

// A subnormal becomes the zero of its sign.
static inline uint64_t format_flush(Format format, uint64_t bits) {
    return bits & format_infinity(format) ? bits : bits & format_sign(format);
}

uint64_t format_saturate(Format format, uint64_t bits); // .sat: into [+0, 1], and NaN to +0
uint64_t format_relu(Format format, uint64_t bits);     // .relu: what is negative becomes +0

typedef enum RealKind { REAL_FINITE, REAL_INFINITE, REAL_NAN } RealKind;

// ±significand × 2^exponent. In an inexact result the lowest bit stands for all that was lost, and
// lies far below the last place of any format.
typedef struct Real {
    UnsignedWide significand;
    int exponent;
    RealKind kind;
    bool negative;
} Real;

Real real_unpack(Format format, uint64_t bits);
uint64_t real_pack(Format format, Real value, Rounding rounding);
// The same, but a result that is below the normal range is zero, as with .ftz.
uint64_t real_pack_flushed(Format format, Real value, Rounding rounding);

Real real_of_integer(Wide value);
Wide real_to_integer(Real value, Rounding rounding); // no further than about ±2^100; not for NaN
Real real_round_to_integral(Real value, Rounding rounding);

// Their operands come from real_unpack, except that a sum may also take a product.
Real real_add(Real a, Real b, Rounding rounding); // the rounding decides the sign of a zero
Real real_multiply(Real a, Real b);
Real real_divide(Real a, Real b);
Real real_square_root(Real a);

static inline float float_of_bits(uint64_t bits) {
    uint32_t word = bits;
    float value;
    memcpy(&value, &word, sizeof value);
    return value;
}

static inline double double_of_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t bits_of_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return value != value ? format_nan(FORMAT_F32) : bits;
}

static inline uint64_t bits_of_double(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return value != value ? format_nan(FORMAT_F64) : bits;
}
