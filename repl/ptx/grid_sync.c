#include "ptx/grid_sync.h"

#include <string.h>

#define SYNC_HEADER "cooperative_groups/details/sync.h"

static bool comes_from(const PtxInstruction *instruction, const char *header) {
    for (const PtxLocation *at = instruction->location; at; at = at->inlined_at)
        if (at->file && strstr(at->file, header)) return true;
    return false;
}

// Before Volta it is atomicAdd, which a -G build calls.
static bool is_atomic_add(const PtxInstruction *instruction) {
    if (instruction->opcode == PTX_OP_ATOM) return ptx_has_modifier(instruction, "add");
    if (instruction->opcode != PTX_OP_CALL) return false;
    const PtxOperand *callee = ptx_callee(instruction);
    return callee->kind == PTX_OPERAND_FUNCTION && strstr(callee->function->name, "atomicAdd");
}

// The same header has the barriers of tiles, which set bits in shared memory and add nothing.
static bool counts_in(const PtxInstruction *instruction) {
    return is_atomic_add(instruction) && comes_from(instruction, SYNC_HEADER);
}

static bool polls(const PtxInstruction *instruction) {
    if (instruction->opcode != PTX_OP_LD || ptx_has_modifier(instruction, "shared")) return false;
    if (!ptx_has_modifier(instruction, "gpu") && !ptx_has_modifier(instruction, "volatile"))
        return false;
    return comes_from(instruction, SYNC_HEADER);
}

bool ptx_is_grid_sync(const PtxInstruction *instruction) {
    return counts_in(instruction) || polls(instruction);
}

bool ptx_begins_grid_sync(const PtxInstruction *instruction) {
    if (!comes_from(instruction, SYNC_HEADER)) return false;
    const PtxFunction *function = instruction->function;
    const PtxInstruction *end = function->instructions + function->instruction_count;
    for (const PtxInstruction *at = instruction + 1; at < end && !ptx_is_barrier(at); at++)
        if (ptx_is_grid_sync(at)) return counts_in(at);
    return false;
}

bool ptx_is_grid_trap(const PtxInstruction *instruction) {
    return instruction->opcode == PTX_OP_TRAP && comes_from(instruction, "cooperative_groups");
}

static bool has_grid_sync(const PtxFunction *function) {
    for (size_t i = 0; i < function->instruction_count; i++)
        if (counts_in(&function->instructions[i])) return true;
    return false;
}

bool ptx_syncs_grid(const PtxModule *module, const PtxFunction *kernel) {
    if (!module->reads_grid_workspace) return false;
    PtxReach reach = ptx_reach(module, kernel);
    bool syncs = false;
    for (size_t i = 0; i < module->function_count && !syncs; i++)
        syncs = reach.functions[i] && has_grid_sync(module->functions[i]);
    ptx_reach_free(&reach);
    return syncs;
}
