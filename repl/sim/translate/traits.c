#include "sim/translate/traits.h"

#include "sim/instructions/instructions.h"

static bool has_any_modifier(const PtxInstruction *instruction, const char *const *names) {
    for (; *names; names++)
        if (ptx_has_modifier(instruction, *names)) return true;
    return false;
}

static bool orders_memory(const PtxInstruction *instruction) {
    static const char *const orders[] = {"volatile", "acquire", "release", "acq_rel", "cv", NULL};
    return has_any_modifier(instruction, orders);
}

// Blocks of a bundle take turns op by op, so their atomics must give the same in any order.
static bool commutes(BundleTraits *traits, const PtxInstruction *atomic, const Op *op) {
    static const char *const operations[] = {"add", "min", "max", "and", "or", "xor", NULL};
    if (op->result_count || orders_memory(atomic)) return false;
    if (atomic->space == PTX_SHARED) return true;
    if (ptx_type_class(atomic->types[0]) == 'f' || !has_any_modifier(atomic, operations))
        return false;
    if (!traits->reduction) traits->reduction = atomic->name;
    return traits->reduction == atomic->name;
}

static bool is_plain_barrier(BundleTraits *traits, const PtxInstruction *barrier) {
    if (ptx_has_modifier(barrier, "warp")) {
        traits->has_warp_operations = true;
        return true;
    }
    traits->has_barriers = true;
    if (!ptx_has_modifier(barrier, "sync") || barrier->operand_count != 1) return false;
    return barrier->operands->kind == PTX_OPERAND_INTEGER && barrier->operands->value == 0;
}

static bool tells_blocks_apart(const PtxOperand *operand) {
    if (operand->kind != PTX_OPERAND_SPECIAL) return false;
    if (operand->index == PTX_SPECIAL_WARPID || operand->index == PTX_SPECIAL_SMID) return true;
    return operand->index >= PTX_SPECIAL_CLOCK && operand->index <= PTX_SPECIAL_GLOBALTIMER_HI;
}

static bool suits_bundles(BundleTraits *traits, const PtxInstruction *instruction, const Op *last) {
    for (size_t i = 0; i < instruction->operand_count; i++)
        if (tells_blocks_apart(&instruction->operands[i])) return false;
    switch (instruction->opcode) {
    case PTX_OP_LD:
    case PTX_OP_LDU:
    case PTX_OP_ST: return !orders_memory(instruction) && !ptx_has_modifier(instruction, "relaxed");
    case PTX_OP_ATOM:
    case PTX_OP_RED: return commutes(traits, instruction, last);
    case PTX_OP_BAR:
    case PTX_OP_BARRIER: return is_plain_barrier(traits, instruction);
    case PTX_OP_CALL: {
        const PtxOperand *callee = ptx_callee(instruction);
        return callee->kind == PTX_OPERAND_FUNCTION && callee->function->is_defined;
    }
    case PTX_OP_ACTIVEMASK:
    case PTX_OP_ADD:
    case PTX_OP_BRA:
    case PTX_OP_BRX:
    case PTX_OP_CVTA:
    case PTX_OP_EXIT:
    case PTX_OP_MOV:
    case PTX_OP_RET:
    case PTX_OP_TRAP: return true;
    default:
        traits->has_warp_operations |= last->flow == FLOW_PAUSE;
        return instruction_only_computes(instruction);
    }
}

void traits_note(Lowering *lowering, size_t first_op) {
    BundleTraits *traits = &lowering->program->traits;
    if (lowering->ops.count == first_op) return;
    const Op *last = &lowering->ops.items[lowering->ops.count - 1];
    if (!suits_bundles(traits, lowering->instruction, last)) traits->keeps_blocks_apart = true;
    // A block that is stuck at a warp operation would keep the others at their barrier.
    if (traits->has_barriers && traits->has_warp_operations) traits->keeps_blocks_apart = true;
}
