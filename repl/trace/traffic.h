// What one warp's request costs the memory system. tests/unit/data/h200_traffic.tsv holds the
// hardware's own counts, which this model has to equal.
#pragma once

#include "analysis/lanes.h"

enum { SECTOR_BYTES = 32, BANK_COUNT = 32, BANK_BYTES = 4 };

typedef struct WarpRequest {
    MemorySpace space;
    MemoryOp op;
    uint32_t mask, size;
    uint64_t addresses[WARP_LANES]; // within the space; aligned to `size`
} WarpRequest;

// In sectors for global and local memory, and in wavefronts for shared and constant memory.
typedef struct Traffic {
    uint32_t cost;
    uint32_t least; // that as many different bytes could cost
    uint32_t bytes; // different ones
} Traffic;

static inline bool traffic_is_in_sectors(MemorySpace space) {
    return space == SPACE_GLOBAL || space == SPACE_LOCAL;
}

Traffic traffic_of(const WarpRequest *request);
// As if it were in shared memory, whatever its space, and with no `bytes`.
Traffic traffic_in_banks(const WarpRequest *request);
