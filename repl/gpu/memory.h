// The GPU's allocations. The shell owns them, and gives them again to each new worker.
//
// A slab can be mapped at many addresses. An allocation that lies apart has a mapping to itself.
// Packed ones share a mapping, at rising offsets with gaps between, and the gaps' memory serves
// other mappings. So no address is soon used again, and most small allocations need nothing of the
// driver.
#pragma once

#include "gpu/directory.h"
#include "gpu/slabs.h"

typedef struct Mapping Mapping;

// Start with memory_open.
typedef struct GpuMemory {
    Link *link;
    Slabs slabs;
    AddressPlan plan;
    Directory directory;
    HistoryClock clock;
    VEC(Mapping *) mappings;
    Mapping *open;              // the one that takes packed allocations, or NULL
    VEC(Allocation *) unzeroed; // new ones, of which the worker has not heard yet
    unsigned small_mappings;    // made for one small allocation each, and not yet earned back
    size_t host_copies;         // allocations that have one
    bool is_all_written;        // every allocation is known to be
    unsigned control_generation;
    unsigned generation; // of the worker that has all but the new allocations
} GpuMemory;

void memory_open(GpuMemory *memory, Link *link);
bool memory_alloc(GpuMemory *memory, uint64_t bytes, DeviceAddress *address, Error *error);
void memory_free(GpuMemory *memory, DeviceAddress address);
void memory_close(GpuMemory *memory); // after link_close

Allocation *memory_find(const GpuMemory *memory, DeviceAddress inside); // or at its end; else NULL
void memory_each(GpuMemory *memory, void (*visit)(void *context, Allocation *allocation),
                 void *context);

// A mapping costs about as much as a checked launch, which in turn is quicker for allocations that
// lie apart. So each such launch lets a few more small ones have their own.
void memory_note_checked_launch(GpuMemory *memory);

// Waits for a worker, and sees that it has every allocation.
bool memory_prepare(GpuMemory *memory, Error *error);

// Runs and empties `batch`, which must be safe to run twice: a lost worker gets a successor.
bool memory_run(GpuMemory *memory, CommandBatch *batch, Error *error);

void memory_set_all_written(GpuMemory *memory, Allocation *allocation, bool all_written);

// Adds the steps that bring a host copy up to date with some changed bytes and their flags.
void memory_update_host_copy(CommandBatch *batch, Allocation *allocation, uint64_t offset,
                             uint64_t bytes);
