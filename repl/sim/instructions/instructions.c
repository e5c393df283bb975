#include "sim/instructions/instructions.h"

static void ignore(Lowering *lowering) {
    (void)lowering;
}

static void lower_cache_policy(Lowering *lowering) {
    move_emit(lowering, lower_result(lowering, lower_operand(lowering, 0), PTX_B64),
              lower_constant(lowering, 0, WIDTH_WIDE));
}

static void lower_wmma(Lowering *lowering) {
    bool computes = ptx_has_modifier(lowering->instruction, "mma");
    (computes ? compute_lower : matrix_lower_access)(lowering);
}

#define CLUSTERS "thread block clusters"

// All other opcodes compute.
static const struct {
    void (*lower)(Lowering *lowering);
    const char *missing_feature;
} opcodes[PTX_OP_COUNT] = {
    [PTX_OP_ACTIVEMASK] = {.lower = move_lower_active_mask},
    [PTX_OP_ADD] = {.lower = compute_lower_sum},
    [PTX_OP_ALLOCA] = {.lower = stack_lower_allocation},
    [PTX_OP_APPLYPRIORITY] = {.lower = ignore},
    [PTX_OP_ATOM] = {.lower = atomic_lower},
    [PTX_OP_BAR] = {.lower = sync_lower_barrier},
    [PTX_OP_BARRIER] = {.lower = sync_lower_barrier},
    [PTX_OP_BRA] = {.lower = control_lower_branch},
    [PTX_OP_BRKPT] = {.lower = control_lower_trap},
    [PTX_OP_BRX] = {.lower = control_lower_table},
    [PTX_OP_CALL] = {.lower = call_lower},
    [PTX_OP_CP] = {.lower = async_lower_copy},
    [PTX_OP_CREATEPOLICY] = {.lower = lower_cache_policy},
    [PTX_OP_CVTA] = {.lower = move_lower_conversion},
    [PTX_OP_DISCARD] = {.lower = ignore},
    [PTX_OP_EXIT] = {.lower = control_lower_exit},
    [PTX_OP_FENCE] = {.lower = sync_lower_fence},
    [PTX_OP_GRIDDEPCONTROL] = {.lower = ignore},
    [PTX_OP_ISSPACEP] = {.lower = move_lower_space_test},
    [PTX_OP_LD] = {.lower = transfer_lower_load},
    [PTX_OP_LDMATRIX] = {.lower = matrix_lower_access},
    [PTX_OP_LDU] = {.lower = transfer_lower_load},
    [PTX_OP_MBARRIER] = {.lower = mbarrier_lower},
    [PTX_OP_MEMBAR] = {.lower = sync_lower_fence},
    [PTX_OP_MOV] = {.lower = move_lower},
    [PTX_OP_NANOSLEEP] = {.lower = sync_lower_sleep},
    [PTX_OP_PMEVENT] = {.lower = ignore},
    [PTX_OP_PREFETCH] = {.lower = ignore},
    [PTX_OP_PREFETCHU] = {.lower = ignore},
    [PTX_OP_RED] = {.lower = atomic_lower},
    [PTX_OP_RET] = {.lower = call_lower_return},
    [PTX_OP_SETMAXNREG] = {.lower = ignore},
    [PTX_OP_ST] = {.lower = transfer_lower_store},
    [PTX_OP_STACKRESTORE] = {.lower = stack_lower_restore},
    [PTX_OP_STACKSAVE] = {.lower = stack_lower_save},
    [PTX_OP_STMATRIX] = {.lower = matrix_lower_access},
    [PTX_OP_SULD] = {.lower = texture_lower_surface},
    [PTX_OP_SUST] = {.lower = texture_lower_surface},
    [PTX_OP_TEX] = {.lower = texture_lower_fetch},
    [PTX_OP_TLD4] = {.lower = texture_lower_fetch},
    [PTX_OP_TRAP] = {.lower = control_lower_trap},
    [PTX_OP_WMMA] = {.lower = lower_wmma},

    [PTX_OP_GETCTARANK] = {.missing_feature = CLUSTERS},
    [PTX_OP_MAPA] = {.missing_feature = CLUSTERS},
    [PTX_OP_TENSORMAP] = {.missing_feature = "tensor maps"},
    [PTX_OP_WGMMA] = {.missing_feature = "wgmma instructions"},
};

bool instruction_only_computes(const PtxInstruction *instruction) {
    return !opcodes[instruction->opcode].lower;
}

static void lower_unguarded(Lowering *lowering) {
    PtxOpcode opcode = lowering->instruction->opcode;
    if (opcodes[opcode].missing_feature) {
        lower_refuse(lowering, opcodes[opcode].missing_feature);
    } else {
        (opcodes[opcode].lower ? opcodes[opcode].lower : compute_lower)(lowering);
    }
    if (lowering->program->extra_events.steps) step_lower_result(lowering);
}

// A guard becomes a branch around the instruction.
void instruction_lower(Lowering *lowering) {
    const PtxInstruction *instruction = lowering->instruction;
    if (!instruction->guard.kind || instruction->opcode == PTX_OP_BRA) {
        lower_unguarded(lowering);
        return;
    }
    PtxOperand guard = instruction->guard;
    guard.negated = false;
    size_t skip = control_emit_branch(lowering, lower_source(lowering, &guard, PTX_PRED),
                                      instruction->guard.negated);
    lower_unguarded(lowering);
    lowering->ops.items[skip].target = (int32_t)lowering->ops.count;
}
