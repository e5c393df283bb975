// Arithmetic on values that are affine in threadIdx. What it says holds for the active lanes only.
#pragma once

#include "sim/engine/value.h"

typedef enum AffineRule {
    RULE_NONE,
    RULE_PARTIAL, // none for these two either
    RULE_DOWNWARD,
    RULE_COPY,
    RULE_ADD,
    RULE_SUB,
    RULE_NEG,
    RULE_NOT,
    RULE_MAD, // a missing addend is zero
    RULE_MAD_SIGNED,
    RULE_MAD_UNSIGNED,
    RULE_EXTEND_SIGNED,
    RULE_EXTEND_UNSIGNED,
    RULE_SHL,
    RULE_SHR_SIGNED,
    RULE_SHR_UNSIGNED,
    RULE_AND,
    RULE_OR,
    RULE_MIN,
    RULE_MAX,
    RULE_DIV,
    RULE_REM,
    RULE_COUNT,
} AffineRule;

// Values from `low` to `low + span`, extended to 64 bits.
typedef struct Range {
    uint64_t low, span;
} Range;

// Adds what one axis contributes to the least value and to the span.
ALWAYS_INLINE void affine_axis(const Extent *extent, int axis, uint64_t stride, Range *range) {
    range->low += stride * extent->low[axis];
    range->span += stride * extent->spans[axis];
}

// Mends what affine_axis gave for a stride below zero, and returns the stride's magnitude.
ALWAYS_INLINE uint64_t affine_falling_axis(const Extent *extent, int axis, uint64_t stride,
                                           Range *range) {
    if ((int64_t)stride >= 0) return stride;
    range->low += stride * extent->spans[axis];
    range->span -= 2 * stride * extent->spans[axis];
    return -stride;
}

// False if the value may wrap from one lane to another. Otherwise `affine` is extended to 64 bits.
ALWAYS_INLINE bool affine_range(const Extent *extent, Affine *affine, bool is_wide, bool is_signed,
                                Range *range) {
    enum { STRIDE_BITS = 48 };
    Range part = {0};
    uint64_t *strides = affine->strides;
    if (!is_wide) {
        strides[0] = (uint64_t)(int32_t)strides[0];
        strides[1] = (uint64_t)(int32_t)strides[1];
        strides[2] = (uint64_t)(int32_t)strides[2];
    }
    affine_axis(extent, 0, strides[0], &part);
    if (strides[1] | strides[2]) {
        affine_axis(extent, 1, strides[1], &part);
        affine_axis(extent, 2, strides[2], &part);
    }
    if (__builtin_expect((strides[0] | strides[1] | strides[2]) >> STRIDE_BITS != 0, false)) {
        uint64_t magnitudes = affine_falling_axis(extent, 0, strides[0], &part);
        magnitudes |= affine_falling_axis(extent, 1, strides[1], &part);
        magnitudes |= affine_falling_axis(extent, 2, strides[2], &part);
        if (magnitudes >> STRIDE_BITS) return false;
    }
    uint64_t top = is_wide ? UINT64_MAX : UINT32_MAX, bias = is_signed ? top / 2 + 1 : 0;
    uint64_t biased = (affine->base + part.low + bias) & top;
    *range = (Range){biased - bias, part.span};
    affine->base = range->low - part.low;
    return part.span <= top - biased;
}

// Whether the step from each thread to the next is always the same.
ALWAYS_INLINE bool affine_is_linear(const Gang *gang, const Affine *affine) {
    return affine->strides[1] == affine->strides[0] * gang->ranks[1] &&
           affine->strides[2] == affine->strides[0] * gang->ranks[2];
}

// What a linear value is in the first active lane.
ALWAYS_INLINE uint64_t affine_line_start(const Gang *gang, const Affine *affine) {
    return affine->base + affine->strides[0] * (gang->first_thread + gang->extent.rows.first);
}

ALWAYS_INLINE Affine affine_scale(Affine a, uint64_t factor) {
    return (Affine){a.base * factor,
                    {a.strides[0] * factor, a.strides[1] * factor, a.strides[2] * factor}};
}

ALWAYS_INLINE Affine affine_add(Affine a, Affine b) {
    return (Affine){
        a.base + b.base,
        {a.strides[0] + b.strides[0], a.strides[1] + b.strides[1], a.strides[2] + b.strides[2]}};
}

// For an op that has an `operation`. Where the rule cannot keep its result affine, it takes lanes.
Handler *affine_handler(AffineRule rule);
