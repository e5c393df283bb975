// The addresses of variables.
#include "sim/engine/gang.h"
#include "sim/instructions/instructions.h"

static const Op *run_local_address(Gang *gang, const Op *op) {
    uint64_t address = value_at(gang, op->sources)->affine.base;
    result_put_uniform(gang, op->results, address + ((uint64_t)gang->frame->depth << DEPTH_SHIFT));
    return op + 1;
}

Operand address_lower_variable(Lowering *lowering, const PtxVariable *variable, int64_t offset) {
    uint64_t address = lowering->program->addresses[variable->index];
    if (!variable->type) lower_refuse(lowering, "texture and surface references");
    if (!address)
        lower_refuse(lowering, arena_printf(&lowering->program->arena,
                                            "`%s`, which is not defined here", variable->name));
    return address_lower(lowering, address + offset);
}

Operand address_lower(Lowering *lowering, uint64_t address) {
    Operand constant = lower_constant(lowering, address, WIDTH_WIDE);
    if (address >> WINDOW_SHIFT != WINDOW_LOCAL || lowering->function->ptx->is_kernel)
        return constant;
    Operand value = lower_temporary(lowering, WIDTH_WIDE);
    lower_emit(lowering, run_local_address, OPERANDS(value), OPERANDS(constant), NULL);
    return value;
}

bool address_lower_local(Lowering *lowering, const PtxOperand *base, int64_t offset,
                         Operand *address) {
    const Function *function = lowering->function;
    if (!function->first_local || base->kind != PTX_OPERAND_REGISTER) return false;
    if (strcmp(function->ptx->registers[base->index].name, "%SP") != 0) return false;
    const PtxLocal *local = ptx_local_at(function->ptx, offset);
    if (!local) return false;
    const MemoryRegion *region =
        &function->regions[function->first_local + (local - function->ptx->locals)];
    *address = address_lower(lowering, region->event.start + offset - local->variable.offset);
    return true;
}
