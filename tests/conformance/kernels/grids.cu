// Cooperative launches, and the barrier of a whole grid.
#include <cooperative_groups.h>

#include "case.cuh"

namespace cg = cooperative_groups;

CASE(ordinary_launch, 2, 32) {
    out(cg::this_grid().is_valid());
}

CASE(cooperative_ranks, 3x2x2, 5x3x2) {
    cg::grid_group grid = cg::this_grid();
    out(grid.is_valid(), grid.thread_rank(), grid.block_rank(), grid.num_threads(),
        grid.num_blocks(), grid.block_index().y, grid.dim_blocks().z);
    grid.sync();
}

// It has no race. Yet nvcc 13.0's -G build is wrong on Hopper from the third step, unless a
// __syncthreads() follows each grid.sync().
#ifndef __CUDACC_DEBUG__
CASE(cooperative_relaxation, 12, 96) {
    cg::grid_group grid = cg::this_grid();
    float *cells = (float *)scratch;
    unsigned count = grid.num_threads();
    cells[t] = float_noise(t);
    for (int step = 0; step < 5; step++) {
        grid.sync();
        float mean = __fadd_rn(cells[(t + 97) % count], cells[(t + count - 300) % count]) / 2;
        cg::sync(grid);
        cells[t] = mean;
        out(mean);
    }
}
#endif

// More blocks than a GPU has multiprocessors, with shared memory that must outlast the barrier.
CASE(cooperative_totals, 270, 8) {
    __shared__ unsigned own[8];
    own[threadIdx.x] = noise(t);
    atomicAdd(&scratch[t % 7], noise(t));
    cg::this_grid().sync();
    out(scratch[blockIdx.x % 7], own[7 - threadIdx.x]);
}

CASE(cooperative_arrive_and_wait, 5, 33) {
    cg::grid_group grid = cg::this_grid();
    scratch[t] = noise(t);
    auto token = grid.barrier_arrive();
    out(noise(t + 1));
    grid.barrier_wait(static_cast<decltype(token) &&>(token));
    out(scratch[164 - t]);
}
