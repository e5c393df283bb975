// Most addresses are a base plus a narrow index times a constant. An access that is given those
// needs no op to add them up, and has half as many bits to test in each lane.
#include "sim/instructions/instructions.h"

enum { MAX_SCALE_BITS = 20 };

typedef struct Scaled {
    Operand index;
    uint64_t scale;
    bool is_signed;
} Scaled;

static bool read_product(const Lowering *lowering, const Op *op, bool is_signed, Scaled *out) {
    *out = (Scaled){.index = op->sources[0], .is_signed = is_signed};
    return lower_literal(lowering, op->sources[1], &out->scale) && out->scale &&
           out->scale >> MAX_SCALE_BITS == 0;
}

static bool shift(const Lowering *lowering, const Op *op, Scaled *scaled) {
    uint64_t count;
    if (!lower_literal(lowering, op->sources[1], &count) || count >= MAX_SCALE_BITS) return false;
    scaled->scale <<= count;
    return scaled->scale >> MAX_SCALE_BITS == 0;
}

static bool find_widened(const Lowering *lowering, Operand term, Scaled *out) {
    const Op *op = lower_definition(lowering, term);
    switch (op ? op->operation : OPERATION_COUNT) {
    case OPERATION_mul_wide_s32: return read_product(lowering, op, true, out);
    case OPERATION_mul_wide_u32: return read_product(lowering, op, false, out);
    case OPERATION_extend_s32: *out = (Scaled){op->sources[0], 1, true}; return true;
    case OPERATION_extend_u32: *out = (Scaled){op->sources[0], 1, false}; return true;
    default: return false;
    }
}

static bool find_scaled(const Lowering *lowering, Operand term, Scaled *out) {
    const Op *op = lower_definition(lowering, term);
    switch (op ? op->operation : OPERATION_COUNT) {
    case OPERATION_mul32: return read_product(lowering, op, true, out);
    case OPERATION_shl32: *out = (Scaled){op->sources[0], 1, true}; return shift(lowering, op, out);
    case OPERATION_shl64:
        return find_widened(lowering, op->sources[0], out) && shift(lowering, op, out);
    default: return find_widened(lowering, term, out);
    }
}

// The source of the op that is the base, or NULL.
static const Operand *find_base(const Lowering *lowering, const Op *op, Scaled *out) {
    switch (op->operation) {
    case OPERATION_add32:
    case OPERATION_add64:
        if (find_scaled(lowering, op->sources[1], out)) return &op->sources[0];
        return find_scaled(lowering, op->sources[0], out) ? &op->sources[1] : NULL;
    case OPERATION_mad32:
    case OPERATION_mad_wide_s32:
    case OPERATION_mad_wide_u32: {
        bool is_signed = op->operation != OPERATION_mad_wide_u32;
        return read_product(lowering, op, is_signed, out) ? &op->sources[2] : NULL;
    }
    default: return NULL;
    }
}

void indexing_lower_address(Lowering *lowering, Operand address, Access *access, Operand *sources) {
    sources[0] = address;
    sources[1] = lower_constant(lowering, 0, WIDTH_NARROW);
    // Only a shared address wraps as a narrow sum does.
    if (address.width != WIDTH_WIDE && access->space != PTX_SHARED) return;
    const Op *sum = lower_definition(lowering, address);
    Scaled scaled;
    const Operand *base = sum ? find_base(lowering, sum, &scaled) : NULL;
    if (!base) return;
    sources[0] = *base;
    sources[1] = scaled.index;
    access->scale = scaled.scale;
    access->index_is_signed = scaled.is_signed;
}
