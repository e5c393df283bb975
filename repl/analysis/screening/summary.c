#include "analysis/screening/summary.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { FIRST_SLOT_BITS = 4, MEMORY_SHARE = 32, MOST_BYTES = 1 << 30, RECENT_ENTRIES = 8 };

// One entry on its way into the summary.
typedef struct Walk {
    const AccessEntry *entry;
    uint32_t granules; // those of a thread's access that count, from its first
    bool needs_written;
    bool is_repeat; // each thread goes where it went in an earlier entry
} Walk;

// The granules of one word that neighbouring threads use.
typedef struct Gathered {
    int64_t number;
    uint32_t bits, revisited;
} Gathered;

static inline uint32_t *find_slot(const Summariser *summariser, int64_t number) {
    size_t at = (uint64_t)number * UINT64_C(0x9E3779B97F4A7C15) >> (64 - summariser->slot_bits);
    for (;; at = (at + 1) & (((size_t)1 << summariser->slot_bits) - 1)) {
        uint32_t *slot = &summariser->slots[at];
        if (!*slot || summariser->words[*slot - 1].number == number) return slot;
    }
}

static void grow(Summariser *summariser) {
    unsigned bits = MAX(summariser->slot_bits + 1, FIRST_SLOT_BITS);
    summariser->slot_bits = bits;
    summariser->words = mem_resize(summariser->words, sizeof(SummaryWord) << (bits - 2));
    free(summariser->slots);
    summariser->slots = mem_alloc(sizeof(uint32_t) << bits);
    for (size_t place = 0; place < summariser->word_count; place++) {
        uint32_t *slot = find_slot(summariser, summariser->words[place].number);
        *slot = place + 1;
        summariser->words[place].slot = slot - summariser->slots;
    }
}

// The second pass is one piece behind the first, so it cannot go back further.
static void contest(Summariser *summariser, SummaryWord *word) {
    if (word->first_piece + 1 < summariser->pieces) summariser->has_doubts = true;
    VEC_PUSH(&summariser->owners, (WordOwners){0});
    word->owners = summariser->owners.count;
}

static void merge(Summariser *summariser, SummaryWord *word, const Walk *walk, Gathered gathered) {
    AccessClass class = walk->entry->kind;
    uint32_t loaded = word->by_class[CLASS_LOAD];
    uint32_t stored = word->by_class[CLASS_STORE];
    uint32_t commuting = word->by_class[CLASS_COMMUTING];
    if (walk->needs_written) word->needed |= gathered.bits & ~(stored | commuting);
    if (!walk->is_repeat)
        word->revisited |= gathered.revisited | (gathered.bits & (loaded | stored | commuting));
    word->by_class[class] |= gathered.bits;
    if (class == CLASS_LOAD) loaded |= gathered.bits;
    if (class == CLASS_STORE) stored |= gathered.bits;
    if (class == CLASS_COMMUTING) commuting |= gathered.bits;
    if (word->revisited & (stored | (loaded & commuting)) && !word->owners)
        contest(summariser, word);
}

ALWAYS_INLINE void put(Summariser *summariser, const Walk *walk, Gathered gathered) {
    if (!gathered.bits) return;
    if (summariser->word_count >> (summariser->slot_bits - 2)) grow(summariser);
    uint32_t *slot = find_slot(summariser, gathered.number);
    if (*slot) {
        merge(summariser, &summariser->words[*slot - 1], walk, gathered);
        return;
    }
    SummaryWord *word = &summariser->words[summariser->word_count];
    *slot = ++summariser->word_count;
    *word = (SummaryWord){.number = gathered.number,
                          .needed = walk->needs_written ? gathered.bits : 0,
                          .slot = slot - summariser->slots,
                          .first_piece = summariser->pieces};
    if (gathered.revisited)
        merge(summariser, word, walk, gathered);
    else
        word->by_class[walk->entry->kind] = gathered.bits;
}

// `granules` has a bit for each, from the one at `offset`.
ALWAYS_INLINE void gather(Summariser *summariser, const Walk *walk, Gathered *gathered,
                          int64_t offset, uint32_t granules) {
    int64_t first = offset >> summariser->granule_bits;
    int64_t number = first >> WORD_GRANULE_BITS;
    uint64_t bits = (uint64_t)granules << (first & (WORD_GRANULES - 1));
    for (; bits; bits >>= WORD_GRANULES, number++) {
        if (number != gathered->number) {
            put(summariser, walk, *gathered);
            *gathered = (Gathered){.number = number};
        }
        gathered->revisited |= gathered->bits & bits;
        gathered->bits |= bits;
    }
}

// An access must lie in one granule, or else fill some. A store must fill them.
static bool fits_granules(const AccessEntry *entry, int64_t all_offsets, unsigned granule_bits) {
    int64_t granule = INT64_C(1) << granule_bits;
    if (entry->size >= granule) return !((all_offsets | entry->size) & (granule - 1));
    bool is_aligned = !((all_offsets | entry->size) & (entry->size - 1));
    return is_aligned && entry->kind == CLASS_LOAD;
}

// For threads that have a granule each, side by side in each row of the block. Like the next, it
// returns the bits of all offsets together.
static int64_t mark_rows(Summariser *summariser, const Walk *walk) {
    const AccessEntry *entry = walk->entry;
    const Dim3 *indices = summariser->inspection->indices;
    uint32_t row_width = summariser->inspection->launch->block.x;
    Gathered gathered = {0};
    int64_t all_offsets = 0;
    for (uint32_t warp = 0; warp < EVENT_MAX_WARPS; warp++) {
        for (uint64_t rest = entry->threads.masks[warp]; rest;) {
            uint32_t bit = __builtin_ctzll(rest);
            uint32_t lane = warp * WARP_LANES + bit;
            uint32_t x = indices[entry->threads.first_warp * WARP_LANES + lane].x;
            uint32_t row = rest >> bit & bits_below(row_width - x);
            int64_t offset = access_entry_offset(entry, indices, lane);
            gather(summariser, walk, &gathered, offset, row);
            all_offsets |= offset;
            rest &= ~((uint64_t)row << bit);
        }
    }
    put(summariser, walk, gathered);
    return all_offsets;
}

static int64_t mark_lanes(Summariser *summariser, const Walk *walk) {
    const AccessEntry *entry = walk->entry;
    const Dim3 *indices = summariser->inspection->indices;
    Gathered gathered = {0};
    int64_t all_offsets = 0;
    for (uint32_t warp = 0; warp < EVENT_MAX_WARPS; warp++) {
        LANES_EACH (bit, entry->threads.masks[warp]) {
            int64_t offset = access_entry_offset(entry, indices, warp * WARP_LANES + bit);
            gather(summariser, walk, &gathered, offset, walk->granules);
            all_offsets |= offset;
        }
    }
    put(summariser, walk, gathered);
    return all_offsets;
}

static void mark_entry(Summariser *summariser, const Walk *walk) {
    const AccessEntry *entry = walk->entry;
    bool has_rows =
        entry->strides[0] == entry->size && entry->size == 1 << summariser->granule_bits;
    int64_t all_offsets = has_rows ? mark_rows(summariser, walk) : mark_lanes(summariser, walk);
    if (!fits_granules(entry, all_offsets, summariser->granule_bits)) summariser->has_doubts = true;
}

// A load that was widened has parts that the source never asked for, and one that may have been
// hoisted out of its condition does not count at all.
static uint32_t granules_of(const Summariser *summariser, const AccessEntry *entry) {
    const Site *site = sites_find(&summariser->inspection->sites, entry->instruction);
    if (site_may_be_hoisted(site)) return 0;
    uint32_t count = MAX(entry->size >> summariser->granule_bits, 1);
    uint32_t parts = entry->instruction->vector;
    if (site->needed == UINT8_MAX || count % parts) return bits_below(count);
    uint32_t granules = 0;
    for (uint32_t i = 0; i < parts; i++)
        if (site->needed >> i & 1) granules |= bits_below(count / parts) << i * (count / parts);
    return granules ? granules : bits_below(count);
}

// The latest accesses, or as many of them as are no repeats.
typedef struct RecentEntries {
    const AccessEntry *items[RECENT_ENTRIES];
    size_t count;
} RecentEntries;

static void remember(RecentEntries *recent, const AccessEntry *entry) {
    recent->items[recent->count++ % RECENT_ENTRIES] = entry;
}

static bool is_repeat(const Summariser *summariser, const RecentEntries *recent, const Walk *walk) {
    for (size_t i = 0; i < MIN(recent->count, RECENT_ENTRIES); i++) {
        if (!access_entry_repeats(walk->entry, recent->items[i])) continue;
        if (!(walk->granules & ~granules_of(summariser, recent->items[i]))) return true;
    }
    return false;
}

static bool is_too_large(const Summariser *summariser) {
    size_t bytes = summariser->word_count * sizeof(SummaryWord) +
                   summariser->owners.count * sizeof(WordOwners);
    return bytes > MIN(summariser->inspection->memory / MEMORY_SHARE, MOST_BYTES);
}

static void make_first_pass(Summariser *summariser, const AccessLog *log) {
    RecentEntries recent = {0};
    ACCESS_LOG_EACH (entry, &summariser->behind)
        if (entry->kind < CLASS_COUNT) remember(&recent, entry);
    ACCESS_LOG_EACH (entry, log) {
        if (entry->kind >= CLASS_COUNT) continue;
        const Site *site = sites_find(&summariser->inspection->sites, entry->instruction);
        Walk walk = {entry, .granules = granules_of(summariser, entry)};
        if (!walk.granules) continue;
        walk.needs_written = summariser->is_shared && entry->reads && !site->may_read_unwritten;
        walk.is_repeat = is_repeat(summariser, &recent, &walk);
        if (!walk.is_repeat) remember(&recent, entry);
        mark_entry(summariser, &walk);
    }
    if (is_too_large(summariser)) summariser->has_doubts = true;
}

// NULL unless the word is contested.
static WordOwners *owners_of(const Summariser *summariser, int64_t number) {
    uint32_t place = summariser->words[*find_slot(summariser, number) - 1].owners;
    return place ? &summariser->owners.items[place - 1] : NULL;
}

// False if it may race with an earlier entry.
static bool follow_entry(Summariser *summariser, const AccessEntry *entry) {
    const Inspection *inspection = summariser->inspection;
    unsigned granule_bits = summariser->granule_bits;
    uint32_t granules = granules_of(summariser, entry);
    uint32_t first_thread = entry->threads.first_warp * WARP_LANES;
    int64_t number = INT64_MAX;
    WordOwners *owners = NULL;
    LaneSet lanes = lane_set_of(&entry->threads);
    summariser->clock.has_accesses = true;
    LANE_SET_EACH (lane, &lanes) {
        int64_t first = access_entry_offset(entry, inspection->indices, lane) >> granule_bits;
        LANES_EACH (bit, granules) {
            int64_t granule = first + bit;
            if (granule >> WORD_GRANULE_BITS != number) {
                number = granule >> WORD_GRANULE_BITS;
                owners = owners_of(summariser, number);
            }
            if (!owners) continue;
            GranuleOwners *own = &owners->granules[granule & (WORD_GRANULES - 1)];
            if (!owners_add(own, &summariser->clock, entry->kind, first_thread + lane))
                return false;
        }
    }
    return true;
}

static void make_second_pass(Summariser *summariser, const AccessLog *log) {
    if (!summariser->owners.count) return;
    ACCESS_LOG_EACH (entry, log) {
        if (summariser->has_doubts) return;
        if (entry->kind < CLASS_COUNT)
            summariser->has_doubts = !follow_entry(summariser, entry);
        else
            summariser->has_doubts = !owner_clock_sync(&summariser->clock, entry);
    }
}

static void start(Summariser *summariser) {
    if (!summariser->slots) grow(summariser);
    while (summariser->word_count)
        summariser->slots[summariser->words[--summariser->word_count].slot] = 0;
    summariser->owners.count = 0;
    access_log_clear(&summariser->behind);
    owner_clock_start(&summariser->clock);
}

static void advance(Summariser *summariser, const AccessLog *log) {
    if (summariser->has_doubts) return;
    if (!summariser->pieces) start(summariser);
    make_first_pass(summariser, log);
    make_second_pass(summariser, &summariser->behind);
}

void summariser_add_piece(Summariser *summariser, AccessLog *piece) {
    advance(summariser, piece);
    summariser->pieces++;
    AccessLog spare = summariser->behind;
    summariser->behind = *piece;
    *piece = spare;
    access_log_clear(piece);
}

bool summariser_finish(Summariser *summariser, const AccessLog *log, LogSummary *summary) {
    advance(summariser, log);
    make_second_pass(summariser, log);
    summariser->pieces = 0;
    *summary = (LogSummary){summariser->words, summariser->word_count};
    return !summariser->has_doubts;
}

void summariser_free(Summariser *summariser) {
    free(summariser->words);
    VEC_FREE(&summariser->owners);
    free(summariser->slots);
    access_log_free(&summariser->behind);
}
