// In a large launch of small blocks, one gang runs several neighbours as a bundle. Their threads
// are stacked along z, so blockIdx.x is affine and the cost of each op is shared as in a large
// block. Each has its own shared memory. A barrier waits for them all, which none of them can tell.
#pragma once

#include "sim/engine/state.h"

// The most blocks that a bundle of this launch may have: a power of two.
unsigned bundle_capacity(const RunningGrid *grid);

// A lane's own blockIdx and threadIdx.
Dim3 bundle_block_index(const Gang *gang, unsigned lane);
Dim3 bundle_thread_index(const Gang *gang, unsigned lane);
// The lanes of the block that the lane is in.
Mask bundle_member_lanes(const Gang *gang, unsigned lane);
