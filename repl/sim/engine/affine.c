#include "sim/engine/affine.h"

#include "sim/engine/lanes.h"

ALWAYS_INLINE bool multiply_add(Affine a, Affine b, Affine c, Affine *out) {
    if (affine_is_uniform(&b)) {
        *out = affine_add(affine_scale(a, b.base), c);
        return true;
    }
    *out = affine_add(affine_scale(b, a.base), c);
    return affine_is_uniform(&a);
}

ALWAYS_INLINE bool extend(const Extent *extent, Affine *a, bool is_signed) {
    Range range;
    if (!affine_is_uniform(a)) return affine_range(extent, a, false, is_signed, &range);
    a->base = is_signed ? (uint64_t)(int32_t)a->base : (uint32_t)a->base;
    return true;
}

// Affine if no lane's bits are shifted out, and uniform if all that differ are.
ALWAYS_INLINE bool shift_right(const Extent *extent, Affine a, unsigned count, bool is_wide,
                               bool is_signed, Affine *out) {
    Range range;
    if (count >= (is_wide ? 64 : 32) || !affine_range(extent, &a, is_wide, is_signed, &range))
        return false;
    int64_t low = (int64_t)range.low >> count;
    if (low < 0 && !is_signed) return false;
    *out = (Affine){.base = low};
    if (low == (int64_t)(range.low + range.span) >> count) return true;
    if ((a.strides[0] | a.strides[1] | a.strides[2]) % (UINT64_C(1) << count)) return false;
    out->base += (int64_t)(a.base - range.low) >> count;
    for (int i = 0; i < 3; i++) out->strides[i] = (int64_t)a.strides[i] >> count;
    return true;
}

// The bits in which lanes may differ, and the value of the others.
typedef struct Bits {
    uint64_t varying, fixed;
} Bits;

ALWAYS_INLINE Bits bits_of(const Extent *extent, Affine a, bool is_wide) {
    Range range;
    if (!affine_range(extent, &a, is_wide, false, &range)) return (Bits){UINT64_MAX, 0};
    uint64_t differing = range.low ^ (range.low + range.span);
    uint64_t steps = a.strides[0] | a.strides[1] | a.strides[2];
    uint64_t varying = differing ? UINT64_MAX >> __builtin_clzll(differing) & (steps | -steps) : 0;
    return (Bits){varying, range.low & ~varying};
}

ALWAYS_INLINE bool mask_bits(const Extent *extent, Affine a, uint64_t mask, bool is_wide,
                             Affine *out) {
    Bits bits = bits_of(extent, a, is_wide);
    *out = (Affine){.base = bits.fixed & mask};
    if (!(bits.varying & mask)) return true;
    *out = a;
    out->base -= bits.fixed & ~mask;
    return !(bits.varying & ~mask);
}

// Compilers write a sum as an `or` when they know that no bit is in both terms.
ALWAYS_INLINE bool are_disjoint(const Extent *extent, Affine a, Affine b, bool is_wide) {
    Bits x = bits_of(extent, a, is_wide), y = bits_of(extent, b, is_wide);
    return !((x.varying | x.fixed) & (y.varying | y.fixed));
}

ALWAYS_INLINE bool extreme(const Extent *extent, Affine a, Affine b, bool wants_less, Affine *out) {
    Range x, y = {(int32_t)b.base, 0};
    if (!affine_range(extent, &a, false, true, &x)) return false;
    if (!affine_is_uniform(&b) && !affine_range(extent, &b, false, true, &y)) return false;
    bool a_is_less = (int64_t)(x.low + x.span) <= (int64_t)y.low;
    *out = a_is_less == wants_less ? a : b;
    return a_is_less || (int64_t)(y.low + y.span) <= (int64_t)x.low;
}

// If all lanes have one quotient, their remainders are affine. Here it is signed and unsigned
// alike.
ALWAYS_INLINE bool divide(const Extent *extent, Affine a, int32_t divisor, bool wants_remainder,
                          Affine *out) {
    Range range;
    if (divisor <= 0 || !affine_range(extent, &a, false, true, &range) || (int64_t)range.low < 0)
        return false;
    uint64_t quotient = (uint32_t)range.low / divisor, multiple = quotient * divisor;
    a.base -= multiple;
    *out = wants_remainder ? a : (Affine){.base = quotient};
    return range.low + range.span - multiple < (uint64_t)divisor;
}

ALWAYS_INLINE bool apply(const Gang *gang, const Op *op, AffineRule rule, Affine *out) {
    const Extent *extent = &gang->extent;
    Affine a, b, c;
    affine_copy(&a, &op_source(gang, op, 0)->affine);
    affine_copy(&b, &op_source(gang, op, 1)->affine);
    affine_copy(&c, &op_source(gang, op, 2)->affine);
    bool is_wide = op->sources[0].width == WIDTH_WIDE;
    bool is_signed =
        rule == RULE_MAD_SIGNED || rule == RULE_EXTEND_SIGNED || rule == RULE_SHR_SIGNED;
    switch (rule) {
    case RULE_COPY: *out = a; return true;
    case RULE_ADD: *out = affine_add(a, b); return true;
    case RULE_SUB: *out = affine_add(a, affine_scale(b, -1)); return true;
    case RULE_NEG: *out = affine_scale(a, -1); return true;
    case RULE_NOT: *out = affine_add(affine_scale(a, -1), (Affine){.base = -1}); return true;
    case RULE_MAD: return multiply_add(a, b, c, out);
    case RULE_MAD_SIGNED:
    case RULE_MAD_UNSIGNED:
        return extend(extent, &a, is_signed) && extend(extent, &b, is_signed) &&
               multiply_add(a, b, c, out);
    case RULE_EXTEND_SIGNED:
    case RULE_EXTEND_UNSIGNED: *out = a; return extend(extent, out, is_signed);
    case RULE_SHL:
        *out = affine_scale(a, (uint32_t)b.base < 64 ? UINT64_C(1) << (uint32_t)b.base : 0);
        return affine_is_uniform(&b);
    case RULE_SHR_SIGNED:
    case RULE_SHR_UNSIGNED:
        return affine_is_uniform(&b) && shift_right(extent, a, b.base, is_wide, is_signed, out);
    case RULE_AND: return affine_is_uniform(&b) && mask_bits(extent, a, b.base, is_wide, out);
    case RULE_OR: *out = affine_add(a, b); return are_disjoint(extent, a, b, is_wide);
    case RULE_MIN:
    case RULE_MAX: return extreme(extent, a, b, rule == RULE_MIN, out);
    case RULE_DIV:
    case RULE_REM:
        return affine_is_uniform(&b) && divide(extent, a, (int32_t)b.base, rule == RULE_REM, out);
    default: return false;
    }
}

// The later rules take longer than it does to compute a uniform result outright.
ALWAYS_INLINE const Op *run_by_rule(Gang *gang, const Op *op, AffineRule rule) {
    Handler *otherwise = rule == RULE_DIV || rule == RULE_REM ? lanes_run_division : lanes_run;
    LaneSpread spread = op_spread(gang, op);
    if (spread & SPREAD_LANES || (spread == SPREAD_UNIFORM && rule > RULE_SHL))
        return otherwise(gang, op);
    Affine out;
    if (!apply(gang, op, rule, &out)) return otherwise(gang, op);
    op_put_affine(gang, op, out);
    return op + 1;
}

// clang-format off
#define RULES(X) \
    X(COPY) X(ADD) X(SUB) X(NEG) X(NOT) X(MAD) X(MAD_SIGNED) X(MAD_UNSIGNED) X(EXTEND_SIGNED) \
    X(EXTEND_UNSIGNED) X(SHL) X(SHR_SIGNED) X(SHR_UNSIGNED) X(AND) X(OR) X(MIN) X(MAX) X(DIV) X(REM)
// clang-format on

#define X(rule)                                                                                    \
    static const Op *run_##rule(Gang *gang, const Op *op) {                                        \
        return run_by_rule(gang, op, RULE_##rule);                                                 \
    }
RULES(X)
#undef X

Handler *affine_handler(AffineRule rule) {
#define X(rule) [RULE_##rule] = run_##rule,
    static Handler *const handlers[RULE_COUNT] = {RULES(X)};
#undef X
    return handlers[rule] ? handlers[rule] : lanes_run;
}
