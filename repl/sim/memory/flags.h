// Which bytes of a region have been written: a prefix of them, and a bit for each later one.
// A launch's threads may test and set flags side by side. The rest is for between launches.
#pragma once

#include "sim/memory/region.h"

enum { FLAG_WORD_BYTES = 64 }; // of the region, that one word of flags is for

static inline uint64_t flags_bytes(uint64_t size) {
    return divide_up(size, FLAG_WORD_BYTES) * sizeof(uint64_t);
}

static inline uint64_t flags_below(uint64_t count) {
    return count < FLAG_WORD_BYTES ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static inline uint64_t flags_word(const MemoryRegion *region, uint64_t number) {
    uint64_t word = atomic_load_explicit(&region->flags[number], memory_order_relaxed);
    uint64_t start = number * FLAG_WORD_BYTES;
    return start < region->written_prefix ? word | flags_below(region->written_prefix - start)
                                          : word;
}

bool flags_have_all(const MemoryRegion *region, uint64_t offset, uint64_t size);
bool flags_have_any(const MemoryRegion *region, uint64_t offset, uint64_t size);
void flags_mark(const MemoryRegion *region, uint64_t offset, uint64_t size);

// These two have a byte, 0 or 1, for each flag. With NULL, the whole range is written.
void flags_read(const MemoryRegion *region, uint64_t offset, uint64_t size, uint8_t *flags);
void flags_write(MemoryRegion *region, uint64_t offset, uint64_t size, const uint8_t *flags);
// Lengthens the written prefix over flags that a kernel has set.
void flags_settle(MemoryRegion *region);
