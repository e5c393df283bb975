// When each part of an allocation was last written. A copy of one whole allocation to another then
// moves only the parts that may differ, which makes the copy for `undo` as cheap as the launch.
#pragma once

#include <stdatomic.h>

#include "base/mem.h"

enum { HISTORY_MAX_PARTS = 4096 };

// One for each device. Start from zero.
typedef struct HistoryClock {
    uint64_t era; // add one when unchecked code has run, since it may have written anywhere
} HistoryClock;

typedef struct WriteHistory {
    const HistoryClock *clock;
    uint64_t serial, first_era;
    uint64_t bytes;
    unsigned part_bits, part_count;
    uint64_t now;            // it grows with every write
    uint64_t whole_time;     // when all of it was last written
    _Atomic uint64_t *times; // of each part; 0 for never

    // It was last a copy of this allocation, at these times of the two histories.
    struct {
        uint64_t serial, era, its_time, own_time;
    } original;
} WriteHistory;

void history_open(WriteHistory *history, const HistoryClock *clock,
                  uint64_t bytes); // of new memory
void history_close(WriteHistory *history);

void history_mark(WriteHistory *history, uint64_t offset, uint64_t bytes);

// Before a launch whose threads set the times of the parts that they write.
static inline void history_advance(WriteHistory *history) {
    history->now++;
}

typedef struct ByteRange {
    uint64_t offset, bytes;
} ByteRange;

typedef VEC(ByteRange) ByteRanges;

// Where two allocations of one size may differ, in bytes or in written flags. The caller frees it.
// If they are on different devices, no unchecked code may run on that of `to`.
ByteRanges history_differences(const WriteHistory *to, const WriteHistory *from);
// After those have been copied and marked.
void history_note_equal(WriteHistory *to, WriteHistory *from);
