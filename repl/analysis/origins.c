#include "analysis/origins.h"

enum { MAX_PASSES = 8 };

uint64_t origins_of(const uint64_t *origins, const PtxOperand *operand) {
    uint64_t all = operand->kind == PTX_OPERAND_REGISTER ? origins[operand->index] : 0;
    for (size_t i = 0; i < operand->count; i++) all |= origins_of(origins, &operand->items[i]);
    return all;
}

static bool add_to_register(uint64_t *origins, const PtxOperand *operand, uint64_t added) {
    if (operand->kind != PTX_OPERAND_REGISTER) return false;
    bool is_new = added & ~origins[operand->index];
    origins[operand->index] |= added;
    return is_new;
}

bool origins_add(uint64_t *origins, const PtxOperand *result, uint64_t added) {
    bool changed = add_to_register(origins, result, added);
    for (size_t i = 0; i < result->count; i++)
        changed |= origins_add(origins, &result->items[i], added);
    return changed;
}

static bool follow(uint64_t *origins, const PtxInstruction *instruction, uint64_t added) {
    const PtxOperand *result = ptx_result(instruction);
    if (!result) return false;
    bool inherits = !added && instruction->opcode != PTX_OP_SETP && !ptx_address(instruction);
    for (size_t i = 1; inherits && i < instruction->operand_count; i++)
        added |= origins_of(origins, &instruction->operands[i]);
    return origins_add(origins, result, added);
}

uint64_t *origins_trace(const PtxFunction *function, OriginSeed *seed, const void *context) {
    uint64_t *origins = mem_alloc((function->register_count + 1) * sizeof *origins);
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        bool changed = false;
        for (size_t i = 0; i < function->instruction_count; i++) {
            const PtxInstruction *instruction = &function->instructions[i];
            changed |= follow(origins, instruction, seed(instruction, context));
        }
        if (!changed) return origins;
    }
    free(origins);
    return NULL;
}
