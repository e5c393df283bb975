// From the registers that lowering names to the slots of a frame.
#pragma once

#include "sim/instructions/lowering.h"

// Replaces each register that is only ever a copy of a constant. Its op loses its handler.
void registers_fold_constants(Arena *scratch, Lowering *lowering);
// Takes the handler from each pure op whose result nothing reads.
void registers_drop_unused(Arena *scratch, Lowering *lowering);
// A NaN that only goes into more arithmetic need not be turned into the GPU's.
void registers_loosen_nans(Arena *scratch, Lowering *lowering);
// Gives each operand its slot, and each result its liveness. The ops are in their final order.
void registers_assign(Arena *scratch, Lowering *lowering, Function *function);
