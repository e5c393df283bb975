// Taking jumps and branches. As an op does, each gives the next op, or NULL.
#pragma once

#include "sim/engine/events.h"
#include "sim/engine/gang.h"
#include "sim/engine/spin.h"
#include "sim/engine/value.h"

static inline const Op *branch_jump(Gang *gang, const Op *op) {
    return op->target > 0 ? op + op->target : spin_jump_back(gang, op);
}

// `taken` may have lanes that are not active. When lanes part, those with the earlier op go on.
ALWAYS_INLINE const Op *branch_take(Gang *gang, const Op *op, Mask taken) {
    taken = mask_and(taken, gang->active);
    if (gang->grid->observes_branches && op->instruction->opcode == PTX_OP_BRA)
        events_branch(gang, op, taken);
    if (!mask_any(taken)) return op + 1;
    Mask others = mask_without(gang->active, taken);
    if (!mask_any(others)) return branch_jump(gang, op);
    Mask waiting = op->target > 0 ? taken : others;
    gang_split(gang, &waiting, op + MAX(op->target, 1), PATH_READY);
    return op->target > 0 ? op + 1 : spin_jump_back(gang, op);
}

// For when all active lanes go the same way.
ALWAYS_INLINE const Op *branch_take_together(Gang *gang, const Op *op, bool is_taken) {
    if (gang->grid->observes_branches) return branch_take(gang, op, mask_filled(is_taken));
    return is_taken ? branch_jump(gang, op) : op + 1;
}
