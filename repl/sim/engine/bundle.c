#include "sim/engine/bundle.h"

enum {
    MOST_SHARED_BYTES = 32 << 10,
    // Between barriers, threads of a few blocks lie too scattered for the saving to pay.
    LEAST_WITH_BARRIERS = 4,
};

static bool may_bundle(const RunningGrid *grid) {
    const Launch *launch = grid->launch;
    const BundleTraits *traits = &grid->program->traits;
    if (traits->keeps_blocks_apart || launch->is_serial || launch->work_limit) return false;
    if (launch->block.z > 1 || grid->block_threads % WARP_LANES) return false;
    if (!launch->observer_count) return true;
    return launch->is_screened && !traits->has_barriers && !grid->shared_bytes;
}

unsigned bundle_capacity(const RunningGrid *grid) {
    if (!may_bundle(grid)) return 1;
    unsigned count = GANG_WARPS;
    while (count > 1 && (count * grid->block_threads > GANG_LANES ||
                         count * grid->shared_bytes > MOST_SHARED_BYTES))
        count /= 2;
    return grid->program->traits.has_barriers && count < LEAST_WITH_BARRIERS ? 1 : count;
}

static unsigned member_of(const Gang *gang, unsigned lane) {
    return gang->block->members > 1 ? gang->indices[2][lane] : 0;
}

Dim3 bundle_block_index(const Gang *gang, unsigned lane) {
    Dim3 index = gang->block->index;
    index.x += member_of(gang, lane);
    return index;
}

Dim3 bundle_thread_index(const Gang *gang, unsigned lane) {
    uint32_t z = gang->indices[2][lane] - member_of(gang, lane);
    return (Dim3){gang->indices[0][lane], gang->indices[1][lane], z};
}

Mask bundle_member_lanes(const Gang *gang, unsigned lane) {
    if (gang->block->members == 1) return mask_filled(true);
    unsigned threads = gang->grid->block_threads, first = member_of(gang, lane) * threads;
    return mask_without(mask_below(first + threads), mask_below(first));
}
