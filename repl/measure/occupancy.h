// How many blocks of a kernel a multiprocessor holds at once, for a named architecture.
#pragma once

#include "base/mem.h"

// One multiprocessor's capacity.
typedef struct Architecture {
    int number; // compute capability times ten
    const char *cards;
    uint32_t threads, blocks, shared_kib;
} Architecture;

enum { MULTIPROCESSOR_REGISTERS = 65536, H100_MULTIPROCESSORS = 132 };

const Architecture *architecture_at(size_t index); // each in turn, then NULL
const Architecture *architecture_find(int number); // or NULL
NEVER_NULL const Architecture *architecture_or_hopper(int number);

typedef enum Resource {
    RESOURCE_WARPS,
    RESOURCE_BLOCKS,
    RESOURCE_REGISTERS,
    RESOURCE_SHARED,
    RESOURCE_COUNT
} Resource;

typedef struct Occupancy {
    uint32_t room[RESOURCE_COUNT]; // the blocks that each resource alone would allow
    uint32_t blocks, warps;        // resident; 0 if a block does not fit
    double share;                  // of the warps that a multiprocessor can hold
} Occupancy;

// `registers` are a thread's, and `shared_bytes` a block's, static and dynamic together.
Occupancy occupancy_of(const Architecture *architecture, uint32_t block_threads, uint32_t registers,
                       uint64_t shared_bytes);
