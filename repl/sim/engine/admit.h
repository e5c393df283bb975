// What an access owes once it is known to be in bounds: its order among blocks, its events, and the
// written flags.
#pragma once

#include "sim/engine/place.h"

// Lanes that go to one region, and where in it.
typedef struct AccessPart {
    GangPlace place;
    const Mask *lanes;
    uint64_t low, high;
    const uint64_t *offsets; // if NULL, `affine` gives them
    Affine affine;
    bool fills_range; // the lanes cover every byte from `low` to `high`
} AccessPart;

static inline bool admit_is_observed(const RunningGrid *grid, const MemoryRegion *region) {
    if (!(grid->observed_spaces >> region->event.space & 1)) return false;
    return region->is_writable || grid->observers_take_turns;
}

// Most accesses are weak, to written memory, and unobserved.
static inline bool admit_is_needed(const Gang *gang, const Access *access,
                                   const MemoryRegion *region, uint64_t high) {
    const Worker *worker = gang->worker;
    return access->order != ORDER_WEAK || worker->deferred_regions ||
           admit_is_observed(worker->grid, region) ||
           (region->history && access->op != MEMORY_LOAD) ||
           (region->flags && high > region->written_prefix && worker->grid->launch->checked);
}

// False if the launch has been stopped. The lanes then wait at `op`.
bool admit_part(Gang *gang, const Op *op, const Access *access, const AccessPart *part);
