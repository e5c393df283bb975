#include "device/history.h"

enum { LEAST_PART_BITS = 14 };

void history_open(WriteHistory *history, const HistoryClock *clock, uint64_t bytes) {
    static uint64_t serials;
    unsigned bits = LEAST_PART_BITS;
    while (bytes > (uint64_t)HISTORY_MAX_PARTS << bits) bits++;
    *history = (WriteHistory){.clock = clock,
                              .serial = ++serials,
                              .first_era = clock->era,
                              .bytes = bytes,
                              .part_bits = bits,
                              .part_count = divide_up(bytes, UINT64_C(1) << bits)};
    history->times = mem_alloc((history->part_count + 1) * sizeof *history->times);
}

void history_close(WriteHistory *history) {
    free((void *)history->times);
}

static void stamp(const WriteHistory *history, uint64_t offset, uint64_t bytes) {
    uint64_t last = (offset + bytes - 1) >> history->part_bits;
    for (uint64_t part = offset >> history->part_bits; part <= last; part++)
        atomic_store_explicit(&history->times[part], history->now, memory_order_relaxed);
}

void history_mark(WriteHistory *history, uint64_t offset, uint64_t bytes) {
    history_advance(history);
    if (bytes == history->bytes)
        history->whole_time = history->now;
    else if (bytes)
        stamp(history, offset, bytes);
}

static bool is_copy_of(const WriteHistory *copy, const WriteHistory *original) {
    return copy->original.serial == original->serial;
}

static bool is_later(const WriteHistory *history, unsigned part, uint64_t time) {
    return atomic_load_explicit(&history->times[part], memory_order_relaxed) > time;
}

static void add_part(ByteRanges *ranges, const WriteHistory *history, unsigned part) {
    uint64_t offset = (uint64_t)part << history->part_bits;
    uint64_t bytes = MIN(UINT64_C(1) << history->part_bits, history->bytes - offset);
    ByteRange *last = ranges->count ? &ranges->items[ranges->count - 1] : NULL;
    if (last && last->offset + last->bytes == offset)
        last->bytes += bytes;
    else
        VEC_PUSH(ranges, (ByteRange){offset, bytes});
}

// Two allocations that were never copied were equal when they were new.
ByteRanges history_differences(const WriteHistory *to, const WriteHistory *from) {
    const WriteHistory *copy = is_copy_of(from, to) ? from : to;
    const WriteHistory *original = copy == to ? from : to;
    uint64_t era = to->clock == from->clock ? MIN(to->first_era, from->first_era) : from->first_era;
    uint64_t copy_time = 0;
    uint64_t original_time = 0;
    if (is_copy_of(copy, original)) {
        era = copy->original.era;
        copy_time = copy->original.own_time;
        original_time = copy->original.its_time;
    }

    ByteRanges ranges = {0};
    bool was_all_written = copy->whole_time > copy_time || original->whole_time > original_time;
    if (was_all_written || era != from->clock->era) {
        VEC_PUSH(&ranges, (ByteRange){0, to->bytes});
        return ranges;
    }
    for (unsigned part = 0; part < to->part_count; part++)
        if (is_later(copy, part, copy_time) || is_later(original, part, original_time))
            add_part(&ranges, to, part);
    return ranges;
}

void history_note_equal(WriteHistory *to, WriteHistory *from) {
    WriteHistory *copy = is_copy_of(from, to) ? from : to;
    const WriteHistory *original = copy == to ? from : to;
    copy->original.serial = original->serial;
    copy->original.era = from->clock->era;
    copy->original.its_time = original->now;
    copy->original.own_time = copy->now;
}
