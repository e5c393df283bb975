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

// Adds what one axis contributes to the least value and to the span, and returns its stride.
ALWAYS_INLINE uint64_t affine_axis(const Extent *extent, int axis, uint64_t stride, bool is_wide,
                                   Range *range, uint64_t *magnitudes) {
    if (!is_wide) stride = (uint64_t)(int32_t)stride;
    bool falls = (int64_t)stride < 0;
    uint64_t magnitude = falls ? -stride : stride, span = magnitude * extent->spans[axis];
    range->low += stride * extent->low[axis] - (falls ? span : 0);
    range->span += span;
    *magnitudes |= magnitude;
    return stride;
}

// False if the value may wrap from one lane to another. Otherwise `affine` is extended to 64 bits.
ALWAYS_INLINE bool affine_range(const Extent *extent, Affine *affine, bool is_wide, bool is_signed,
                                Range *range) {
    Range part = {0};
    uint64_t magnitudes = 0, *strides = affine->strides;
    strides[0] = affine_axis(extent, 0, strides[0], is_wide, &part, &magnitudes);
    if (strides[1] | strides[2]) {
        strides[1] = affine_axis(extent, 1, strides[1], is_wide, &part, &magnitudes);
        strides[2] = affine_axis(extent, 2, strides[2], is_wide, &part, &magnitudes);
    }
    uint64_t top = is_wide ? UINT64_MAX : UINT32_MAX, bias = is_signed ? top / 2 + 1 : 0;
    uint64_t biased = (affine->base + part.low + bias) & top;
    *range = (Range){biased - bias, part.span};
    affine->base = range->low - part.low;
    return !(magnitudes >> 48) && part.span <= top - biased;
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
