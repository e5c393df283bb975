// The GPU's physical memory. It comes in slabs, which the shell holds as exported descriptors.
// Small allocations share a slab, and a large one has its own, or a chain of them.
#pragma once

#include "gpu/link.h"

enum { SLAB_UNIT = 512, SHARED_SLAB_BYTES = 8 << 20, SLAB_SMALL_BYTES = 2 << 20 };
enum { CONTROL_SLAB = 0 }; // the id of the control block's, which is the worker's own

typedef struct Slab {
    uint32_t id;
    uint64_t bytes, free_bytes;
    uint64_t *used;       // a bit for each unit of a shared slab; else NULL
    uint64_t too_many;    // bytes that found no room in it, since something last left it; or 0
    size_t mapping_count; // the caller's
    struct Slab *rest;   // has the bytes of a very large allocation that follow this one's; or NULL
    bool is_exported;    // if not, its memory goes with the worker
    int fd;              // or -1
    unsigned generation; // of the worker that has it; 0 until one has made it
} Slab;

// Start with `link`.
typedef struct Slabs {
    Link *link;
    VEC(Slab *) by_id; // NULL where an id is spare
    VEC(uint32_t) spare_ids;
    uint32_t last_shared; // the id of the latest to give room. It stays even when it is empty
} Slabs;

// Takes `bytes`, a multiple of the unit. A new slab is not on the card until slabs_give.
NEVER_NULL Slab *slabs_take(Slabs *slabs, uint64_t bytes, uint64_t *offset);
// The same in one shared slab, at `*offset` or later. False if there is no room.
bool slab_take_from(Slab *slab, uint64_t bytes, uint64_t *offset);
void slab_put_back(Slab *slab, uint64_t offset, uint64_t bytes);

// These two are of the whole chain.
uint64_t slab_total_bytes(const Slab *slab);
bool slab_outlives_worker(const Slab *slab);

// Sees that the worker has it, but not its `rest`.
Outcome slabs_give(Slabs *slabs, Slab *slab, Error *error);
// For one that is no longer mapped. Adds the step that frees it, unless it is worth keeping.
void slabs_release(Slabs *slabs, Slab *slab, CommandBatch *batch);
void slabs_close(Slabs *slabs);
