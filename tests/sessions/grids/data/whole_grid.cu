#include <cooperative_groups.h>

namespace cg = cooperative_groups;

__global__ void rotate(int *a, int rounds) {
    cg::grid_group grid = cg::this_grid();
    int i = grid.thread_rank();
    for (int r = 0; r < rounds; r++) {
        int next = a[(i + 1) % grid.size()];
        grid.sync();
        a[i] = next;
        grid.sync();
    }
}

__global__ void one_too_few(int *a) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    a[i] = i;
    cg::this_grid().sync();
    int next = a[(i + 32) % 128];
    a[i] = next;
}

__global__ void returns_early(int *a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    a[i] = i;
    cg::this_grid().sync();
}

__global__ void keeps_a_tile(int *a) {
    __shared__ int tile[5000];
    tile[threadIdx.x] = 1;
    cg::this_grid().sync();
    if (blockIdx.x == 0) a[threadIdx.x] = tile[31 - threadIdx.x];
}
