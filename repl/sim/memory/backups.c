#include "sim/memory/backups.h"

#include <sched.h>
#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include "sim/memory/flags.h"
#include "sim/memory/pages.h"

enum { CACHED_BYTES = 4 << 20 };
static const uint64_t being_copied = UINT64_MAX; // in place of a part's time

// No one is likely to read a large backup, so it is written around the caches.
static void copy_bytes(uint8_t *to, const uint8_t *from, uint64_t bytes, bool is_large) {
    uint64_t done = 0;
#if defined(__SSE2__)
    for (; is_large && done + CACHE_LINE <= bytes; done += CACHE_LINE) {
        for (size_t i = 0; i < CACHE_LINE / sizeof(__m128i); i++)
            _mm_stream_si128((__m128i *)(to + done) + i, ((const __m128i *)(from + done))[i]);
    }
    _mm_sfence();
#else
    (void)is_large;
#endif
    memcpy(to + done, from + done, bytes - done);
}

static void copy_part(const SimAllocation *copy, uint64_t part) {
    const MemoryRegion *from = &copy->original->region;
    unsigned part_bits = copy->history.part_bits;
    uint64_t start = part << part_bits;
    uint64_t end = MIN(start + (UINT64_C(1) << part_bits), copy->extent.bytes);
    copy_bytes(copy->region.bytes + start, from->bytes + start, end - start,
               copy->extent.bytes > CACHED_BYTES);
    if (end <= copy->region.written_prefix) return;
    for (uint64_t word = start / FLAG_WORD_BYTES; word * FLAG_WORD_BYTES < end; word++)
        atomic_store_explicit(&copy->region.flags[word], flags_word(from, word),
                              memory_order_relaxed);
}

static bool is_owed(const SimAllocation *copy, uint64_t part_time) {
    return MAX(part_time, copy->original->history.whole_time) <= copy->backup_time;
}

void backup_before_read(SimAllocation *copy, uint64_t offset, uint64_t bytes) {
    if (!copy->original || !bytes) return;
    const WriteHistory *history = &copy->original->history;
    uint64_t last = (offset + bytes - 1) >> history->part_bits;
    for (uint64_t part = offset >> history->part_bits; part <= last; part++)
        if (is_owed(copy, history->times[part])) copy_part(copy, part);
}

void backup_begin(SimAllocation *copy, SimAllocation *original, SimMemory *memory) {
    history_mark(&copy->history, 0, copy->extent.bytes);
    history_note_equal(&copy->history, &original->history);
    copy->region.written_prefix = original->region.written_prefix;
    copy->original = original;
    copy->backup_time = original->history.now;
    VEC_PUSH(&original->backups, copy);
    copy->backup_place = memory->backups.count;
    VEC_PUSH(&memory->backups, copy);
}

static void unlink_backup(SimAllocation *copy, SimMemory *memory) {
    VEC_EACH (each, &copy->original->backups) {
        if (*each != copy) continue;
        VEC_REMOVE(&copy->original->backups, each);
        break;
    }
    SimAllocation *last = memory->backups.items[--memory->backups.count];
    memory->backups.items[copy->backup_place] = last;
    last->backup_place = copy->backup_place;
    copy->original = NULL;
}

void backup_cancel(SimAllocation *copy, SimMemory *memory) {
    if (!copy->original) return;
    unlink_backup(copy, memory);
    history_mark(&copy->history, 0, copy->extent.bytes);
}

void backup_complete(SimAllocation *copy, SimMemory *memory) {
    if (!copy->original) return;
    backup_before_read(copy, 0, copy->extent.bytes);
    unlink_backup(copy, memory);
}

void backups_before_write(SimAllocation *allocation, uint64_t offset, uint64_t bytes,
                          SimMemory *memory) {
    backup_complete(allocation, memory);
    VEC_EACH (copy, &allocation->backups) backup_before_read(*copy, offset, bytes);
}

void backups_complete_of(SimAllocation *original, SimMemory *memory) {
    while (original->backups.count) backup_complete(original->backups.items[0], memory);
}

void backups_complete_all(SimMemory *memory) {
    while (memory->backups.count) backup_complete(memory->backups.items[0], memory);
}

void backups_stamp_part(const MemoryRegion *region, uint64_t part) {
    const SimAllocation *original =
        (const SimAllocation *)((const char *)region - offsetof(SimAllocation, region));
    _Atomic uint64_t *time = &original->history.times[part];
    uint64_t now = original->history.now;
    for (uint64_t old = *time; old != now; old = *time) {
        if (old == being_copied || !atomic_compare_exchange_strong(time, &old, being_copied)) {
            sched_yield();
            continue;
        }
        VEC_EACH (copy, &original->backups)
            if (is_owed(*copy, old)) copy_part(*copy, part);
        *time = now;
    }
}
