// The rows that tie PTX instructions to their functions, and the helpers that those share. Private
// to this folder.
#pragma once

#include "sim/semantics/real.h"
#include "sim/semantics/semantics.h"

// clang-format off
#define MODIFIERS(X) \
    X(FTZ, "ftz") X(NOFTZ, "noftz") X(SAT, "sat") X(SATFINITE, "satfinite") X(RELU, "relu") \
    X(NAN, "NaN") X(XORSIGN, "xorsign") X(ABS, "abs") X(APPROX, "approx") X(FULL, "full") \
    X(LO, "lo") X(HI, "hi") X(WIDE, "wide") X(CC, "cc") X(SHIFTAMT, "shiftamt") \
    X(CLAMP, "clamp") X(WRAP, "wrap") X(LEFT, "l") X(RIGHT, "r") X(PACK, "pack") \
    X(AND, "and") X(OR, "or") X(XOR, "xor") X(ADD, "add") X(MIN, "min") X(MAX, "max") \
    X(INC, "inc") X(DEC, "dec") X(EXCH, "exch") X(CAS, "cas") X(POPC, "popc") \
    X(F4E, "f4e") X(B4E, "b4e") X(RC8, "rc8") X(ECL, "ecl") X(ECR, "ecr") X(RC16, "rc16") \
    X(FINITE, "finite") X(INFINITE, "infinite") X(NUMBER, "number") X(NOTANUMBER, "notanumber") \
    X(NORMAL, "normal") X(SUBNORMAL, "subnormal") X(PO, "po") X(SHR7, "shr7") X(SHR15, "shr15") \
    X(SYNC, "sync") X(ALIGNED, "aligned") X(UP, "up") X(DOWN, "down") X(BFLY, "bfly") \
    X(IDX, "idx") X(ALL, "all") X(ANY, "any") X(UNI, "uni") X(BALLOT, "ballot") \
    X(MMA, "mma") X(ROW, "row") X(COL, "col") X(TRANS, "trans")

typedef enum Modifier {
#define X(name, text) MOD_##name,
    MODIFIERS(X)
#undef X
    MOD_INTEGRAL, // the rounding is one of .rni, .rzi, .rmi and .rpi
    MOD_NEGATE_PRODUCT, // these two are signs that stand before operands
    MOD_NEGATE_ADDEND,
    MOD_FOLDED, // ptxas knows the last source of this approximate instruction
    MOD_COUNT
} Modifier;
// clang-format on

// A comparison is the set of the orders for which it holds.
enum { ORDER_LESS = 1, ORDER_EQUAL = 2, ORDER_GREATER = 4, ORDER_NONE = 8 };

#define TYPE(name) (UINT64_C(1) << PTX_##name)
#define TYPES_INT32 (TYPE(U32) | TYPE(S32))
#define TYPES_INT32_64 (TYPES_INT32 | TYPE(U64) | TYPE(S64))
#define TYPES_INT (TYPES_INT32_64 | TYPE(U16) | TYPE(S16))
#define TYPES_INT_PAIR (TYPE(U16X2) | TYPE(S16X2))
#define TYPES_BITS32_64 (TYPE(B32) | TYPE(B64))
#define TYPES_BITS (TYPES_BITS32_64 | TYPE(B16))
#define TYPES_F32_64 (TYPE(F32) | TYPE(F64))
#define TYPES_HALF (TYPE(F16) | TYPE(F16X2) | TYPE(BF16) | TYPE(BF16X2))
#define TYPES_FLOAT (TYPES_F32_64 | TYPES_HALF)

// An instruction takes the first row that fits it. A list ends with PTX_OP_UNKNOWN.
typedef struct Form {
    PtxOpcode opcode;
    uint64_t types, second_types; // what its first two types may be; 0 if it has none
    uint8_t sources;              // the fewest that it may have
    LaneFunction *lane;
    WarpFunction *warp;
    // Reads what else the function needs, or refuses the instruction. May be NULL.
    bool (*prepare)(const PtxInstruction *instruction, Semantics *semantics);
} Form;

extern const Form integer_forms[], bit_forms[], approximate_forms[], floating_forms[],
    compare_forms[], convert_forms[], video_forms[], warp_forms[], matrix_forms[];

// Adds a modifier to `semantics`. False if it is not known.
bool form_take_modifier(Semantics *semantics, const char *modifier);
bool form_parse_shape(const char *modifier, MatrixShape *shape); // "m16n8k16", "m8n8"

static inline bool has(const Semantics *semantics, Modifier modifier) {
    return semantics->modifiers >> modifier & 1;
}

static inline void set_modifier(Semantics *semantics, Modifier modifier, bool condition) {
    semantics->modifiers |= (uint64_t)condition << modifier;
}

static inline bool type_is(PtxType type, uint64_t types) {
    return types >> type & 1;
}

static inline bool is_signed(PtxType type) {
    return type_is(type, TYPE(S2) | TYPE(S4) | TYPE(S8) | TYPE(S16) | TYPE(S32) | TYPE(S64) |
                             TYPE(S16X2));
}

static inline bool is_pair(PtxType type) {
    return type_is(type, TYPES_INT_PAIR | TYPE(F16X2) | TYPE(BF16X2) | TYPE(E4M3X2) | TYPE(E5M2X2) |
                             TYPE(F32X2));
}

static inline uint64_t low_mask(unsigned bits) {
    return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

// The low `bits` (1 to 64) of `value`, as a number.
static inline Wide extend(uint64_t value, unsigned bits, bool with_sign) {
    value &= low_mask(bits);
    return with_sign && value >> (bits - 1) ? (Wide)value - ((Wide)1 << bits) : (Wide)value;
}

static inline Wide integer_of(PtxType type, uint64_t value) {
    return extend(value, ptx_type_bits(type), is_signed(type));
}

static inline uint64_t wrap_to(PtxType type, Wide value) {
    return (uint64_t)integer_of(type, (uint64_t)value);
}

static inline Wide saturate(Wide value, unsigned bits, bool with_sign) {
    Wide highest = low_mask(bits - with_sign), lowest = with_sign ? -highest - 1 : 0;
    return value < lowest ? lowest : value > highest ? highest : value;
}

static inline unsigned order_of(Wide a, Wide b) {
    return a < b ? ORDER_LESS : a > b ? ORDER_GREATER : ORDER_EQUAL;
}
