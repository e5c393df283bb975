// The generic address space. Every allocation and variable is a region, apart from all others, so
// a stray address still tells which was meant.
#pragma once

#include "device/event.h"
#include "device/history.h"

// The top four bits of an address.
typedef enum Window {
    WINDOW_GLOBAL,
    WINDOW_CONSTANT,
    WINDOW_SHARED,
    WINDOW_LOCAL,
    WINDOW_PARAM,
    WINDOW_CODE, // which is PTX_FUNCTION_TAG
} Window;

enum { WINDOW_SHIFT = 60 };
#define WINDOW_START(window) ((uint64_t)(window) << WINDOW_SHIFT)

// Only shared memory has addresses of its own, since they must fit 32 bits. This is its address 0.
#define SHARED_ORIGIN (WINDOW_START(WINDOW_SHARED) + (UINT64_C(1) << 59))
#define HEAP_START (UINT64_C(1) << 59)

// A local address holds the depth of a frame and the number of one of its regions. A parameter's
// holds its number in the same place. The region starts half way to the next.
enum { REGION_SHIFT = 36, DEPTH_SHIFT = 48, MAX_REGION_NUMBERS = 1 << 12 };

static inline uint64_t numbered_address(Window window, uint64_t number) {
    return WINDOW_START(window) + (number << REGION_SHIFT) + (UINT64_C(1) << (REGION_SHIFT - 1));
}

static inline size_t address_number(uint64_t address) {
    return (address >> REGION_SHIFT) % MAX_REGION_NUMBERS;
}

// Whether it lies in the first megabyte of a numbered region, as few stray numbers do.
static inline bool address_offset_is_small(uint64_t address) {
    return address % (UINT64_C(1) << REGION_SHIFT) >> 20 == 1 << (REGION_SHIFT - 1 - 20);
}

static inline unsigned address_depth(uint64_t address) {
    return address % WINDOW_START(1) >> DEPTH_SHIFT;
}

typedef struct MemoryRegion {
    EventRegion event; // `start` is generic; for a local region, it is that at depth 0
    uint8_t *bytes;    // NULL if each block or thread has its own
    uint32_t frame_offset;
    bool is_writable;            // in this launch
    const WriteHistory *history; // that this launch stamps with its writes, or NULL

    // See flags.h.
    uint64_t written_prefix;
    _Atomic uint64_t *flags;
} MemoryRegion;

static inline bool region_holds(const MemoryRegion *region, uint64_t address) {
    return address - region->event.start < region->event.size;
}
