// Finds what keeps a program's blocks from running as a bundle.
#pragma once

#include "sim/instructions/lowering.h"

// For an instruction that has just been lowered, to the ops from `first_op` on.
void traits_note(Lowering *lowering, size_t first_op);
