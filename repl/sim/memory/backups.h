// A copy of an allocation that is made as late as can be: a part at a time, just before that part
// of the original is first written. So it costs what is written, the launch's threads share the
// work, and each finds the part in its cache.
//
// The original's history tells which parts are still owed: those not written since the backup
// began.
#pragma once

#include "sim/memory/memory.h"

// They have the same size, and are no backups. What `copy` held is lost.
void backup_begin(SimAllocation *copy, SimAllocation *original, SimMemory *memory);
// Each of these takes any allocation, and does nothing unless it is a backup.
void backup_cancel(SimAllocation *copy, SimMemory *memory); // it then holds anything
void backup_complete(SimAllocation *copy, SimMemory *memory);
void backup_before_read(SimAllocation *copy, uint64_t offset, uint64_t bytes);

// For any allocation, before its history is marked.
void backups_before_write(SimAllocation *allocation, uint64_t offset, uint64_t bytes,
                          SimMemory *memory);
// Before writes that the history will not follow part by part: to one allocation, or to any.
void backups_complete_of(SimAllocation *original, SimMemory *memory);
void backups_complete_all(SimMemory *memory);

// For the threads of a launch, before they write to a part of the history. The region is an
// allocation's.
void backups_stamp_part(const MemoryRegion *region, uint64_t part);

static inline bool backups_is_stamped(const WriteHistory *history, uint64_t part) {
    return atomic_load_explicit(&history->times[part], memory_order_acquire) == history->now;
}
