#include <cooperative_groups.h>

namespace cg = cooperative_groups;

__global__ void plain(int *out) {
    out[threadIdx.x] = cg::this_grid().thread_rank();
}

__global__ void __cluster_dims__(2, 1, 1) clustered() {
    cg::this_cluster().sync();
}

__global__ void warp_group() {
    asm volatile("wgmma.fence.sync.aligned;");
}
