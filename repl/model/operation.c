#include "model/operation.h"

const OperationKind operation_kinds[OPERATION_COUNT] = {
#define X(name, pipe, instructions, waits) {PIPE_##pipe, instructions, waits},
    OPERATIONS(X)
#undef X
};

static const MachineCost no_cost = {OPERATION_ADD, 0, 0};

static MachineCost one(Operation operation) {
    return (MachineCost){operation, 1, 0};
}

static bool is_float(PtxType type) {
    return ptx_type_class(type) == 'f';
}

static unsigned words_of(PtxType type) {
    return ptx_type_bits(type) > 32 ? 2 : 1;
}

// An instruction has room for only the upper half of a double. Any other takes two moves.
static unsigned moves_for_numbers(const PtxInstruction *instruction) {
    unsigned moves = 0;
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const PtxOperand *operand = &instruction->operands[i];
        if (operand->kind == PTX_OPERAND_DOUBLE && (uint32_t)operand->value) moves += 2;
    }
    return moves;
}

static MachineCost float_arithmetic(const PtxInstruction *instruction) {
    PtxType type = instruction->types[0];
    if (type == PTX_F64) return (MachineCost){OPERATION_DOUBLE, 1, moves_for_numbers(instruction)};
    return one(type == PTX_F32 ? OPERATION_FLOAT : OPERATION_HALF);
}

static MachineCost multiplication(const PtxInstruction *instruction) {
    PtxType type = instruction->types[0];
    if (is_float(type)) return float_arithmetic(instruction);
    bool is_high = ptx_has_modifier(instruction, "hi") || ptx_has_modifier(instruction, "wide");
    if (words_of(type) == 1) return one(is_high ? OPERATION_MULTIPLY_HIGH : OPERATION_MULTIPLY);
    return is_high ? (MachineCost){OPERATION_MULTIPLY_HIGH, 4, 3}
                   : (MachineCost){OPERATION_MULTIPLY, 4, 0};
}

// Unless it may flush them to zero, subnormal numbers are scaled before and after.
static MachineCost approximation(const PtxInstruction *instruction) {
    if (instruction->types[0] == PTX_F64) return one(OPERATION_SPECIAL);
    return (MachineCost){OPERATION_SPECIAL, 1, ptx_has_modifier(instruction, "ftz") ? 0 : 3};
}

static MachineCost division(const PtxInstruction *instruction) {
    PtxType type = instruction->types[0];
    if (!is_float(type)) return one(words_of(type) == 2 ? OPERATION_DIVIDE_LONG : OPERATION_DIVIDE);
    bool is_root = instruction->opcode == PTX_OP_SQRT || instruction->opcode == PTX_OP_RSQRT;
    bool is_exact =
        !ptx_has_modifier(instruction, "approx") && !ptx_has_modifier(instruction, "full");
    if (type == PTX_F64 && !ptx_has_modifier(instruction, "ftz"))
        return one(is_root ? OPERATION_ROOT_DOUBLE : OPERATION_DIVIDE_DOUBLE);
    if (is_exact) return one(is_root ? OPERATION_ROOT_FLOAT : OPERATION_DIVIDE_FLOAT);
    MachineCost cost = approximation(instruction);
    cost.helpers += instruction->opcode == PTX_OP_DIV;
    return cost;
}

static MachineCost conversion(const PtxInstruction *instruction) {
    PtxType to = instruction->types[0], from = instruction->types[1];
    if (!is_float(to) && !is_float(from)) {
        bool is_free = ptx_type_bits(to) <= ptx_type_bits(from) || ptx_type_class(from) == 'u';
        return is_free ? no_cost : one(OPERATION_LOGIC);
    }
    if (to == PTX_F32 && ptx_has_modifier(instruction, "sat")) return one(OPERATION_FLOAT);
    if (words_of(to) == 2 || words_of(from) == 2) return one(OPERATION_CONVERT);
    if (!is_float(to) || to == from) return one(OPERATION_CONVERT);
    return one(OPERATION_LOGIC);
}

static MachineCost move(const PtxInstruction *instruction) {
    const PtxOperand *source = &instruction->operands[instruction->operand_count - 1];
    if (source->kind == PTX_OPERAND_DOUBLE) return (MachineCost){OPERATION_ADD, 2, 0};
    if (source->kind != PTX_OPERAND_SPECIAL) return no_cost;
    bool is_size = (source->index >= PTX_SPECIAL_NTID_X && source->index <= PTX_SPECIAL_NTID_Z) ||
                   (source->index >= PTX_SPECIAL_NCTAID_X && source->index <= PTX_SPECIAL_NCTAID_Z);
    return one(is_size ? OPERATION_ADD : OPERATION_INDEX);
}

static MachineCost call(const PtxInstruction *instruction) {
    const PtxOperand *callee = ptx_callee(instruction);
    if (!callee || callee->kind != PTX_OPERAND_FUNCTION) return one(OPERATION_CALL);
    if (ptx_is_allocator(callee->function)) return one(OPERATION_ALLOCATE);
    return one(strcmp(callee->function->name, "vprintf") ? OPERATION_CALL : OPERATION_PRINT);
}

// m times n times k, from a modifier such as m16n8k16.
static unsigned product_volume(const PtxInstruction *instruction) {
    for (size_t i = 0; i < instruction->modifier_count; i++) {
        const char *at = instruction->modifiers[i];
        unsigned long volume = 1;
        for (const char *letter = "mnk"; *letter && *at == *letter; letter++) {
            char *end;
            volume *= strtoul(at + 1, &end, 10);
            at = end;
        }
        if (!*at && volume > 1) return volume;
    }
    return 0;
}

static bool is_product(const PtxInstruction *instruction) {
    if (instruction->opcode == PTX_OP_MMA) return true;
    return instruction->opcode == PTX_OP_WMMA && ptx_has_modifier(instruction, "mma");
}

static MachineCost tensor(const PtxInstruction *instruction) {
    enum { VOLUME = 16 * 8 * 16, HALF_BITS = 16 };
    if (!is_product(instruction))
        return one(ptx_has_modifier(instruction, "load") ? OPERATION_LOAD : OPERATION_STORE);
    unsigned bits = instruction->types[2] ? ptx_type_bits(instruction->types[1]) : HALF_BITS;
    unsigned count = product_volume(instruction) * bits / (VOLUME * HALF_BITS);
    return (MachineCost){OPERATION_TENSOR, MAX(count, 1), 0};
}

static MachineCost comparison(const PtxInstruction *instruction) {
    PtxType type = instruction->types[0];
    if (type != PTX_F64) return (MachineCost){OPERATION_LOGIC, words_of(type), 0};
    return (MachineCost){OPERATION_DOUBLE, 1, instruction->opcode == PTX_OP_SETP ? 0 : 5};
}

static MachineCost copy(const PtxInstruction *instruction) {
    return one(ptx_address(instruction) ? OPERATION_LOAD : OPERATION_ADD);
}

MachineCost operation_of(const PtxInstruction *instruction) {
    PtxType type = instruction->types[0];
    switch (instruction->opcode) {
    case PTX_OP_ADD:
    case PTX_OP_SUB:
        return is_float(type) ? float_arithmetic(instruction)
                              : (MachineCost){OPERATION_ADD, words_of(type), 0};
    case PTX_OP_MUL:
    case PTX_OP_MAD:
    case PTX_OP_FMA:
    case PTX_OP_MUL24:
    case PTX_OP_MAD24:
    case PTX_OP_DP2A:
    case PTX_OP_DP4A: return multiplication(instruction);
    case PTX_OP_ABS:
    case PTX_OP_NEG: return is_float(type) ? no_cost : one(OPERATION_ADD);
    case PTX_OP_DIV:
    case PTX_OP_REM:
    case PTX_OP_RCP:
    case PTX_OP_SQRT:
    case PTX_OP_RSQRT: return division(instruction);
    case PTX_OP_EX2:
    case PTX_OP_LG2: return approximation(instruction);
    case PTX_OP_SIN:
    case PTX_OP_COS: return (MachineCost){OPERATION_SPECIAL, 1, 1};
    case PTX_OP_TANH:
    case PTX_OP_POPC:
    case PTX_OP_CLZ:
    case PTX_OP_BFIND:
    case PTX_OP_BREV: return (MachineCost){OPERATION_SPECIAL, words_of(type), 0};
    case PTX_OP_SETP:
    case PTX_OP_MIN:
    case PTX_OP_MAX: return comparison(instruction);
    case PTX_OP_SHL: return (MachineCost){OPERATION_ADD, words_of(type), 0};
    case PTX_OP_CVT: return conversion(instruction);
    case PTX_OP_MOV: return move(instruction);
    case PTX_OP_CVTA: return no_cost;
    case PTX_OP_LD:
    case PTX_OP_LDU:
    case PTX_OP_LDMATRIX:
        return instruction->space == PTX_PARAM ? one(OPERATION_ADD) : one(OPERATION_LOAD);
    case PTX_OP_ST:
    case PTX_OP_STMATRIX:
        return one(instruction->space == PTX_PARAM ? OPERATION_ADD : OPERATION_STORE);
    case PTX_OP_CP: return copy(instruction);
    case PTX_OP_ATOM:
    case PTX_OP_RED: return one(OPERATION_ATOMIC);
    case PTX_OP_TEX:
    case PTX_OP_TLD4:
    case PTX_OP_SULD:
    case PTX_OP_SUST:
    case PTX_OP_SURED: return one(OPERATION_TEXTURE);
    case PTX_OP_MMA:
    case PTX_OP_WMMA: return tensor(instruction);
    case PTX_OP_SHFL: return one(OPERATION_SHUFFLE);
    case PTX_OP_VOTE: return one(OPERATION_VOTE);
    case PTX_OP_REDUX: return one(OPERATION_REDUCE);
    case PTX_OP_MATCH: return one(OPERATION_MATCH);
    case PTX_OP_BAR:
    case PTX_OP_BARRIER: {
        bool waits = ptx_is_barrier(instruction) && !ptx_has_modifier(instruction, "arrive");
        return one(waits ? OPERATION_BARRIER : OPERATION_ADD);
    }
    case PTX_OP_MEMBAR:
    case PTX_OP_FENCE:
        return one(ptx_has_modifier(instruction, "cta") ? OPERATION_BRANCH : OPERATION_FENCE);
    case PTX_OP_CALL: return call(instruction);
    case PTX_OP_RET: return one(instruction->function->is_kernel ? OPERATION_ADD : OPERATION_CALL);
    case PTX_OP_BRA:
    case PTX_OP_BRX: return one(OPERATION_BRANCH);
    default: return (MachineCost){OPERATION_LOGIC, words_of(type), 0};
    }
}

unsigned operation_flops(const PtxInstruction *instruction) {
    if (is_product(instruction)) return 2 * product_volume(instruction) / WARP_LANES;
    PtxType type = instruction->types[0];
    if (!is_float(type)) return 0;
    unsigned parts = type == PTX_F16X2 || type == PTX_BF16X2 ? 2 : 1;
    switch (instruction->opcode) {
    case PTX_OP_FMA:
    case PTX_OP_MAD: return 2 * parts;
    case PTX_OP_ADD:
    case PTX_OP_SUB:
    case PTX_OP_MUL:
    case PTX_OP_DIV: return parts;
    default: return 0;
    }
}
