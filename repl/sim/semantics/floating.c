// Floating-point arithmetic that rounds as IEEE 754 says.
#include "sim/semantics/floating.h"

uint64_t floating_apply(const Semantics *s, ElementFunction *function, const uint64_t *in) {
    Format format = format_of(s->types[0]);
    unsigned bits = format_bits(format), end = is_pair(s->types[0]) ? 2 * bits : bits;
    uint64_t result = 0;
    for (unsigned shift = 0; shift < end; shift += bits) {
        uint64_t elements[3] = {0};
        for (size_t i = 0; i < MIN(s->source_count, COUNT_OF(elements)); i++) {
            elements[i] = in[i] >> shift & low_mask(bits);
            if (has(s, MOD_FTZ)) elements[i] = format_flush(format, elements[i]);
        }
        uint64_t element = function(s, format, elements);
        if (has(s, MOD_SAT)) element = format_saturate(format, element);
        if (has(s, MOD_RELU)) element = format_relu(format, element);
        result |= element << shift;
    }
    return result;
}

static uint64_t pack(const Semantics *s, Format format, Real value) {
    return (has(s, MOD_FTZ) ? real_pack_flushed : real_pack)(format, value, s->rounding);
}

// A double result keeps the payload of the first NaN among these operands. Narrower ones do not.
static uint64_t keep_nan(Format format, uint64_t result, uint64_t a, uint64_t b, uint64_t c) {
    if (format_bits(format) < 64 || !format_is_nan(format, result)) return result;
    return format_quiet(format, format_is_nan(format, a)   ? a
                                : format_is_nan(format, b) ? b
                                : format_is_nan(format, c) ? c
                                                           : result);
}

static Real negated_if(bool condition, Real value) {
    value.negative ^= condition;
    return value;
}

uint64_t floating_add(const Semantics *s, Format format, const uint64_t *in) {
    Real b = negated_if(s->opcode == PTX_OP_SUB, real_unpack(format, in[1]));
    uint64_t sum = pack(s, format, real_add(real_unpack(format, in[0]), b, s->rounding));
    return keep_nan(format, sum, in[1], in[0], 0);
}

uint64_t floating_multiply(const Semantics *s, Format format, const uint64_t *in) {
    Real product = real_multiply(real_unpack(format, in[0]), real_unpack(format, in[1]));
    return keep_nan(format, pack(s, format, product), in[1], in[0], 0);
}

uint64_t floating_fma(const Semantics *s, Format format, const uint64_t *in) {
    Real product = real_multiply(real_unpack(format, in[0]), real_unpack(format, in[1]));
    Real sum =
        real_add(negated_if(has(s, MOD_NEGATE_PRODUCT), product),
                 negated_if(has(s, MOD_NEGATE_ADDEND), real_unpack(format, in[2])), s->rounding);
    return keep_nan(format, pack(s, format, sum), in[1], in[2], in[0]);
}

static uint64_t divide(const Semantics *s, Format format, const uint64_t *in) {
    Real quotient = real_divide(real_unpack(format, in[0]), real_unpack(format, in[1]));
    return keep_nan(format, pack(s, format, quotient), in[0], in[1], 0);
}

static uint64_t reciprocal(const Semantics *s, Format format, const uint64_t *in) {
    return divide(s, format, (uint64_t[]){format_one(format), in[0]});
}

static uint64_t square_root(const Semantics *s, Format format, const uint64_t *in) {
    Real root = real_square_root(real_unpack(format, in[0]));
    return keep_nan(format, pack(s, format, root), in[0], 0, 0);
}

// The hardware does these with its adder, so they treat a NaN as a sum does.
static uint64_t change_sign(const Semantics *s, Format format, const uint64_t *in) {
    if (format_is_nan(format, in[0])) return keep_nan(format, format_nan(format), in[0], 0, 0);
    return s->opcode == PTX_OP_NEG ? in[0] ^ format_sign(format) : format_magnitude(format, in[0]);
}

// Numbers in their order, with -0 before +0.
static int64_t rank_of(Format format, uint64_t bits) {
    int64_t magnitude = (int64_t)format_magnitude(format, bits);
    return bits & format_sign(format) ? ~magnitude : magnitude;
}

uint64_t floating_extreme(const Semantics *s, Format format, const uint64_t *in) {
    uint64_t a = in[0], b = in[1], sign = 0;
    bool a_is_nan = format_is_nan(format, a), b_is_nan = format_is_nan(format, b);
    if (has(s, MOD_NAN) ? a_is_nan || b_is_nan : a_is_nan && b_is_nan)
        return keep_nan(format, format_nan(format), b, a, 0);
    if (has(s, MOD_XORSIGN)) {
        sign = (a ^ b) & format_sign(format);
        a = format_magnitude(format, a);
        b = format_magnitude(format, b);
    }
    bool wants_less = s->opcode == PTX_OP_MIN || has(s, MOD_MIN);
    bool takes_a =
        b_is_nan || (!a_is_nan && (rank_of(format, a) < rank_of(format, b)) == wants_less);
    return sign | (takes_a ? a : b);
}

static uint64_t extreme_of_three(const Semantics *s, Format format, const uint64_t *in) {
    uint64_t values[3];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = has(s, MOD_ABS) ? format_magnitude(format, in[i]) : in[i];
    values[1] = floating_extreme(s, format, values);
    return floating_extreme(s, format, values + 1);
}

// In add.f32.f16 and its kin, all sources but the last are of the narrower type.
static void mixed_lane(const Semantics *s, const uint64_t *in, uint64_t *out) {
    Format narrow = format_of(s->types[1]);
    size_t last = s->source_count - 1;
    uint64_t sources[3] = {0};
    for (size_t i = 0; i < last; i++) {
        Real value = real_unpack(narrow, in[i] & low_mask(format_bits(narrow)));
        sources[i] = real_pack(FORMAT_F32, value, s->rounding);
    }
    sources[last] = in[last];
    out[0] = floating_apply(s, s->opcode == PTX_OP_FMA ? floating_fma : floating_add, sources);
}

static bool has_few_sources(const PtxInstruction *instruction, Semantics *semantics) {
    (void)instruction;
    return semantics->source_count <= 3;
}

static uint64_t copy_sign(const Semantics *s, Format format, const uint64_t *in) {
    (void)s;
    return (in[0] & format_sign(format)) | format_magnitude(format, in[1]);
}

static uint64_t classify(const Semantics *s, Format format, const uint64_t *in) {
    uint64_t magnitude = format_magnitude(format, in[0]), infinity = format_infinity(format);
    bool is_subnormal = format_flush(format, magnitude) != magnitude;
    if (has(s, MOD_FINITE)) return magnitude < infinity;
    if (has(s, MOD_INFINITE)) return magnitude == infinity;
    if (has(s, MOD_NUMBER)) return magnitude <= infinity;
    if (has(s, MOD_NOTANUMBER)) return magnitude > infinity;
    if (has(s, MOD_NORMAL)) return magnitude < infinity && !is_subnormal; // zero counts as normal
    return is_subnormal;
}

// clang-format off
ELEMENTWISE(floating_fma)
static ELEMENTWISE(floating_add)
static ELEMENTWISE(floating_multiply)
static ELEMENTWISE(floating_extreme)
static ELEMENTWISE(extreme_of_three)
static ELEMENTWISE(divide)
static ELEMENTWISE(reciprocal)
static ELEMENTWISE(square_root)
static ELEMENTWISE(change_sign)
static ELEMENTWISE(copy_sign)
static ELEMENTWISE(classify)

const Form floating_forms[] = {
    {PTX_OP_ADD, TYPES_FLOAT | TYPE(F32X2), 0, 2, .lane = floating_add_lane},
    {PTX_OP_SUB, TYPES_FLOAT | TYPE(F32X2), 0, 2, .lane = floating_add_lane},
    {PTX_OP_MUL, TYPES_FLOAT | TYPE(F32X2), 0, 2, .lane = floating_multiply_lane},
    {PTX_OP_FMA, TYPES_FLOAT | TYPE(F32X2), 0, 3, .lane = floating_fma_lane},
    {PTX_OP_ADD, TYPE(F32), TYPE(F16) | TYPE(BF16), 2, mixed_lane, .prepare = has_few_sources},
    {PTX_OP_SUB, TYPE(F32), TYPE(F16) | TYPE(BF16), 2, mixed_lane, .prepare = has_few_sources},
    {PTX_OP_FMA, TYPE(F32), TYPE(F16) | TYPE(BF16), 3, mixed_lane, .prepare = has_few_sources},
    {PTX_OP_MAD, TYPES_F32_64, 0, 3, .lane = floating_fma_lane},
    {PTX_OP_DIV, TYPES_F32_64, 0, 2, .lane = divide_lane},
    {PTX_OP_RCP, TYPES_F32_64, 0, 1, .lane = reciprocal_lane},
    {PTX_OP_SQRT, TYPES_F32_64, 0, 1, .lane = square_root_lane},
    {PTX_OP_NEG, TYPES_FLOAT, 0, 1, .lane = change_sign_lane},
    {PTX_OP_ABS, TYPES_FLOAT, 0, 1, .lane = change_sign_lane},
    {PTX_OP_MIN, TYPE(F32), 0, 3, .lane = extreme_of_three_lane},
    {PTX_OP_MAX, TYPE(F32), 0, 3, .lane = extreme_of_three_lane},
    {PTX_OP_MIN, TYPES_FLOAT, 0, 2, .lane = floating_extreme_lane},
    {PTX_OP_MAX, TYPES_FLOAT, 0, 2, .lane = floating_extreme_lane},
    {PTX_OP_COPYSIGN, TYPES_F32_64, 0, 2, .lane = copy_sign_lane},
    {PTX_OP_TESTP, TYPES_F32_64, 0, 1, .lane = classify_lane},
    {0},
};
// clang-format on
