// The region that an address leads to, and what is wrong with an access that may not go there.
#pragma once

#include "sim/engine/value.h"

typedef struct Access {
    MemoryOp op;
    PtxSpace space;
    MemoryOrder order;
    MemoryScope scope;
    uint32_t size, alignment;
    int64_t displacement; // added to each address
    uint32_t scale;       // of its index, if it has one: see access_resolve
    bool index_is_signed;
    uint32_t number; // among the program's accesses
    bool result_unused;
    bool overwrites; // an atomic that makes no use of the old value
    bool may_defer;  // an atomic that can be put off until the turn
} Access;

static inline GangPlace place_of(const Gang *gang, const MemoryRegion *region) {
    if (!region) return (GangPlace){0};
    bool is_shared = region->event.space == SPACE_SHARED;
    const uint8_t *bytes =
        is_shared ? gang->block->shared + region->event.shared_offset : region->bytes;
    return (GangPlace){region, region->event.start, (uintptr_t)bytes, 0, is_shared};
}

static inline bool place_holds(const GangPlace *place, uint64_t address, uint64_t size) {
    return place->region && size <= place->region->event.size &&
           address - place->start <= place->region->event.size - size;
}

// False unless the access may use the region nearest to `address`, which then becomes its site's.
bool place_look_up(Gang *gang, const Access *access, uint64_t address);
GangPlace place_of_local(const Gang *gang, uint64_t address);
FramePlace place_in_frame(const Gang *gang, const GangPlace *place);

Fault place_describe(const Gang *gang, const Access *access, const GangPlace *place, FaultKind kind,
                     uint64_t address);
// Ends the threads of `lanes` with a fault. `address` is that of the first.
void place_refuse(Gang *gang, const Op *op, const Access *access, uint64_t address, Mask lanes);

FramePlace access_frame_place(const Gang *gang, uint64_t address); // for observers
// A read by the runtime on behalf of one thread, which no observer sees.
bool access_peek(Gang *gang, unsigned lane, uint64_t address, void *to, size_t size);
