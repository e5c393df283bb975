// How grid.sync() of cooperative groups looks in PTX. No instruction stands for it: the first
// thread of each block counts itself in, and polls, in a workspace whose address a cooperative
// launch puts into %envreg1 and %envreg2. After any other launch those are zero, and it traps.
#pragma once

#include "ptx/ptx.h"

enum { GRID_WORKSPACE_BYTES = 8 };

// Whether it counts in or polls.
bool ptx_is_grid_sync(const PtxInstruction *instruction);
// Whether it is the block's barrier before that, or in a -G build the call of that barrier.
bool ptx_begins_grid_sync(const PtxInstruction *instruction);
// Whether it is the trap of a kernel that has no workspace.
bool ptx_is_grid_trap(const PtxInstruction *instruction);
// Whether a grid.sync() lies within the kernel's reach.
bool ptx_syncs_grid(const PtxModule *module, const PtxFunction *kernel);
