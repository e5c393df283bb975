#include "sim/memory/flags.h"

#include "sim/memory/pages.h"

// The part of a range that one word of flags is for.
typedef struct FlagPiece {
    uint64_t number, mask;
    unsigned first, count;
} FlagPiece;

static inline FlagPiece piece_at(uint64_t offset, uint64_t end) {
    unsigned first = offset % FLAG_WORD_BYTES;
    unsigned count = MIN(FLAG_WORD_BYTES - first, end - offset);
    return (FlagPiece){offset / FLAG_WORD_BYTES, flags_below(count) << first, first, count};
}

static void put_word(const MemoryRegion *region, uint64_t number, uint64_t word) {
    atomic_store_explicit(&region->flags[number], word, memory_order_relaxed);
}

bool flags_have_all(const MemoryRegion *region, uint64_t offset, uint64_t size) {
    for (uint64_t at = MAX(offset, region->written_prefix); at < offset + size;) {
        FlagPiece piece = piece_at(at, offset + size);
        if (piece.mask & ~flags_word(region, piece.number)) return false;
        at += piece.count;
    }
    return true;
}

bool flags_have_any(const MemoryRegion *region, uint64_t offset, uint64_t size) {
    for (uint64_t at = offset; at < offset + size;) {
        FlagPiece piece = piece_at(at, offset + size);
        if (piece.mask & flags_word(region, piece.number)) return true;
        at += piece.count;
    }
    return false;
}

void flags_mark(const MemoryRegion *region, uint64_t offset, uint64_t size) {
    for (uint64_t at = offset; at < offset + size;) {
        FlagPiece piece = piece_at(at, offset + size);
        _Atomic uint64_t *word = &region->flags[piece.number];
        if (piece.count == FLAG_WORD_BYTES)
            put_word(region, piece.number, UINT64_MAX);
        else if (piece.mask & ~atomic_load_explicit(word, memory_order_relaxed))
            atomic_fetch_or_explicit(word, piece.mask, memory_order_relaxed);
        at += piece.count;
    }
}

static void unpack(uint64_t bits, uint8_t *flags, unsigned count) {
    if (!bits || bits == flags_below(count)) {
        memset(flags, bits != 0, count);
        return;
    }
    for (unsigned i = 0; i < count; i++) flags[i] = bits >> i & 1;
}

void flags_read(const MemoryRegion *region, uint64_t offset, uint64_t size, uint8_t *flags) {
    uint64_t known = MIN(size, region->written_prefix - MIN(offset, region->written_prefix));
    memset(flags, 1, known);
    for (uint64_t at = offset + known; at < offset + size;) {
        FlagPiece piece = piece_at(at, offset + size);
        uint64_t bits = (flags_word(region, piece.number) & piece.mask) >> piece.first;
        unpack(bits, flags + (at - offset), piece.count);
        at += piece.count;
    }
}

// The product gathers the lowest bits of eight bytes in its highest byte.
static uint64_t pack(const uint8_t *flags, unsigned count) {
    uint64_t bits = 0;
    unsigned done = 0;
    for (uint64_t eight; done + sizeof eight <= count; done += sizeof eight) {
        memcpy(&eight, flags + done, sizeof eight);
        bits |= eight * UINT64_C(0x0102040810204080) >> 56 << done;
    }
    for (; done < count; done++) bits |= (uint64_t)flags[done] << done;
    return bits;
}

static void write_with_gaps(MemoryRegion *region, uint64_t offset, uint64_t end,
                            const uint8_t *flags) {
    if (region->written_prefix > end) flags_mark(region, end, region->written_prefix - end);
    region->written_prefix = MIN(region->written_prefix, offset);
    for (uint64_t at = offset; at < end;) {
        FlagPiece piece = piece_at(at, end);
        uint64_t others = flags_word(region, piece.number) & ~piece.mask;
        uint64_t own = pack(flags + (at - offset), piece.count) << piece.first;
        put_word(region, piece.number, others | own);
        at += piece.count;
    }
}

// Flags under the prefix mean nothing, so their pages go back to the host.
static void lengthen_prefix(MemoryRegion *region, uint64_t end) {
    uint64_t from = region->written_prefix / 8 / HUGE_PAGE * HUGE_PAGE;
    uint64_t to = end / 8 / HUGE_PAGE * HUGE_PAGE;
    if (from < to) madvise((char *)region->flags + from, to - from, MADV_DONTNEED);
    region->written_prefix = end;
}

void flags_write(MemoryRegion *region, uint64_t offset, uint64_t size, const uint8_t *flags) {
    if (flags && memchr(flags, 0, size))
        write_with_gaps(region, offset, offset + size, flags);
    else if (offset > region->written_prefix)
        flags_mark(region, offset, size);
    else if (offset + size > region->written_prefix)
        lengthen_prefix(region, offset + size);
}

void flags_settle(MemoryRegion *region) {
    uint64_t size = region->event.size;
    uint64_t end = region->written_prefix;
    while (end < size) {
        uint64_t gaps = ~flags_word(region, end / FLAG_WORD_BYTES);
        end -= end % FLAG_WORD_BYTES;
        end += gaps ? __builtin_ctzll(gaps) : FLAG_WORD_BYTES;
        if (gaps) break;
    }
    lengthen_prefix(region, MIN(end, size));
}
