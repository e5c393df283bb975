// The simulator's global and constant memory: allocations, and which of their bytes are written.
#pragma once

#include <stdatomic.h>

#include "device/addresses.h"
#include "device/device.h"
#include "sim/memory/heap.h"

typedef struct SimAllocation {
    AddressExtent extent;
    MemoryRegion region;
    MemoryRegion constant; // the same bytes as constant memory, at the same offset in that window
    WriteHistory history;
    MemoryDigest digest;
    uint64_t digest_time; // see digest.h; 0 for none
    bool is_foreseen;     // by the launch at hand

    // See backups.h.
    VEC(struct SimAllocation *) backups; // of this one
    struct SimAllocation *original;      // if this one is a backup
    uint64_t backup_time;                // in the original's history
    size_t backup_place;                 // among the memory's
} SimAllocation;

typedef struct SimMemory {
    AddressPlan plan;
    HistoryClock clock;
    uint64_t private_count; // of private addresses given out
    uint64_t used_bytes, capacity;
    bool has_address_limit; // as `ulimit -v` sets
    bool is_all_written;    // every allocation is known to be
    Heap heap;
    VEC(SimAllocation *) backups; // that are not complete

    // In the launch at hand.
    uint64_t grid_workspace; // the address of a cooperative one's; else 0
    bool is_all_writable;
    atomic_bool has_strayed; // into an allocation that is not foreseen
    VEC(const MemoryRegion *)
    variables; // those that only the simulator can tell a stray address for
} SimMemory;

void memory_init(SimMemory *memory);
void memory_destroy(SimMemory *memory);

// Zero and unwritten. With an `address` of 0, one is chosen.
SimAllocation *memory_add(SimMemory *memory, uint64_t size, uint64_t address, Error *error);
// An address that no other device gives out, for a variable that a module keeps to itself.
uint64_t memory_private_address(SimMemory *memory);
void memory_drop(SimMemory *memory, uint64_t address);
// The caller then owns the allocation at `address`, which is NULL if there is none.
SimAllocation *memory_take_out(SimMemory *memory, uint64_t address);
bool memory_put_back(SimMemory *memory, SimAllocation *allocation); // false if its place is taken
void memory_free_allocation(SimAllocation *allocation);

// The allocation that holds a global address or ends there, if any.
SimAllocation *memory_find_allocation(const SimMemory *memory, uint64_t address);
// The one that holds the whole range.
SimAllocation *memory_range(const SimMemory *memory, uint64_t address, uint64_t size, Error *error);
// The region that a global or constant address is in, or the variable that it is near, if any.
const MemoryRegion *memory_nearest(SimMemory *memory, uint64_t address);

void memory_mark_all_written(SimMemory *memory);

// Bytes and flags. The ranges may overlap.
void memory_copy(MemoryRegion *to, uint64_t offset, const MemoryRegion *from, uint64_t from_offset,
                 uint64_t size);
