#include "analysis/screening/summary.h"

enum { FIRST_SLOT_BITS = 6, MEMORY_SHARE = 32, MOST_BYTES = 1 << 30 };
static const int64_t no_pattern = 0;

// One entry on its way into the summary.
typedef struct Walk {
    Summariser *summariser;
    const AccessEntry *entry;
    uint32_t granules; // those of a thread's access that count, from its first
    bool needs_written;
    size_t place; // of the word that was used last; SIZE_MAX at first
} Walk;

static uint32_t *find_slot(const Summariser *summariser, int64_t number) {
    size_t at = (uint64_t)number * UINT64_C(0x9E3779B97F4A7C15) >> (64 - summariser->slot_bits);
    for (;; at = (at + 1) & bits_below(summariser->slot_bits)) {
        uint32_t *slot = &summariser->slots[at];
        if (!*slot || summariser->words.items[*slot - 1].number == number) return slot;
    }
}

static void take_slot(Summariser *summariser, uint32_t *slot, size_t place) {
    *slot = place + 1;
    summariser->details.items[place].slot = slot - summariser->slots;
}

static void grow_slots(Summariser *summariser) {
    summariser->slot_bits = MAX(summariser->slot_bits + 1, FIRST_SLOT_BITS);
    free(summariser->slots);
    summariser->slots = mem_alloc(sizeof(uint32_t) << summariser->slot_bits);
    for (size_t i = 0; i < summariser->words.count; i++)
        take_slot(summariser, find_slot(summariser, summariser->words.items[i].number), i);
}

static size_t add_word(Summariser *summariser, uint32_t *slot, int64_t number, int64_t pattern) {
    size_t place = summariser->words.count;
    VEC_PUSH(&summariser->words, (SummaryWord){.number = number});
    VEC_PUSH(&summariser->details,
             (WordDetails){.pattern = pattern, .first_piece = summariser->pieces});
    take_slot(summariser, slot, place);
    if (place >> (summariser->slot_bits - 1)) grow_slots(summariser);
    return place;
}

static inline size_t find_word(Walk *walk, int64_t number, int64_t pattern) {
    Summariser *summariser = walk->summariser;
    if (walk->place != SIZE_MAX && summariser->words.items[walk->place].number == number)
        return walk->place;
    uint32_t *slot = find_slot(summariser, number);
    walk->place = *slot ? *slot - 1 : add_word(summariser, slot, number, pattern);
    return walk->place;
}

// The second pass is one piece behind the first, so it cannot go back further.
static void contest(Summariser *summariser, WordDetails *details) {
    if (details->first_piece + 1 < summariser->pieces) summariser->has_doubts = true;
    VEC_PUSH(&summariser->owners, (WordOwners){0});
    details->owners = summariser->owners.count;
}

static inline void mark_word(Walk *walk, int64_t number, uint32_t bits, int64_t pattern) {
    size_t place = find_word(walk, number, pattern);
    SummaryWord *word = &walk->summariser->words.items[place];
    WordDetails *details = &walk->summariser->details.items[place];
    AccessClass class = walk->entry->kind;
    uint32_t written = word->by_class[CLASS_STORE] | word->by_class[CLASS_COMMUTING];
    uint32_t conflicting = word->by_class[CLASS_STORE];
    if (class != CLASS_LOAD) conflicting |= word->by_class[CLASS_LOAD];
    if (class != CLASS_COMMUTING) conflicting |= word->by_class[CLASS_COMMUTING];

    if (details->pattern != pattern) details->pattern = no_pattern;
    bool is_contested = bits & conflicting && details->pattern == no_pattern;
    if (is_contested && !details->owners) contest(walk->summariser, details);
    if (walk->needs_written) word->needed |= bits & ~written;
    word->by_class[class] |= bits;
}

// `granules` has a bit for each, from the one at `offset`, which is where `thread` goes.
static inline void mark(Walk *walk, int64_t offset, uint32_t granules, uint32_t thread) {
    int64_t size = walk->entry->size;
    int64_t pattern = (offset - thread * size) * (UINT8_MAX + 1) + size;
    int64_t first = offset >> walk->summariser->granule_bits;
    uint64_t bits = (uint64_t)granules << (first & (WORD_GRANULES - 1));
    int64_t number = first >> WORD_GRANULE_BITS;
    if ((uint32_t)bits) mark_word(walk, number, bits, pattern);
    if (bits >> WORD_GRANULES) mark_word(walk, number + 1, bits >> WORD_GRANULES, pattern);
}

// An access must lie in one granule, or else fill some. A store must fill them.
static bool fits_granules(const Walk *walk, int64_t offsets) {
    const AccessEntry *entry = walk->entry;
    int64_t granule = INT64_C(1) << walk->summariser->granule_bits;
    if (entry->size >= granule) return !((offsets | entry->size) & (granule - 1));
    bool is_aligned = !((offsets | entry->size) & (entry->size - 1));
    return is_aligned && entry->kind == CLASS_LOAD;
}

// Both of these return all offsets' bits together.
static int64_t mark_lanes(Walk *walk, uint32_t warp) {
    const AccessEntry *entry = walk->entry;
    const Dim3 *indices = walk->summariser->inspection->indices;
    uint32_t first = entry->threads.first_warp * WARP_LANES;
    int64_t offsets = 0;
    LANES_EACH (bit, entry->threads.masks[warp]) {
        uint32_t lane = warp * WARP_LANES + bit;
        int64_t offset = access_entry_offset(entry, indices, lane);
        mark(walk, offset, walk->granules, first + lane);
        offsets |= offset;
    }
    return offsets;
}

// For threads that have a granule each, side by side in each row of the block.
static int64_t mark_rows(Walk *walk, uint32_t warp) {
    const AccessEntry *entry = walk->entry;
    const Inspection *inspection = walk->summariser->inspection;
    uint32_t first = entry->threads.first_warp * WARP_LANES;
    int64_t offsets = 0;
    for (uint64_t rest = entry->threads.masks[warp]; rest;) {
        uint32_t bit = __builtin_ctzll(rest);
        uint32_t lane = warp * WARP_LANES + bit;
        uint32_t width = inspection->launch->block.x - inspection->indices[first + lane].x;
        uint32_t row = rest >> bit & bits_below(width);
        int64_t offset = access_entry_offset(entry, inspection->indices, lane);
        mark(walk, offset, row, first + lane);
        offsets |= offset;
        rest &= ~((uint64_t)row << bit);
    }
    return offsets;
}

// A load that was widened has parts that the source never asked for.
static uint32_t granules_of(const Site *site, const AccessEntry *entry, unsigned granule_bits) {
    uint32_t count = MAX(entry->size >> granule_bits, 1);
    uint32_t parts = entry->instruction->vector;
    if (site->needed == UINT8_MAX || count % parts) return bits_below(count);
    uint32_t granules = 0;
    for (uint32_t i = 0; i < parts; i++)
        if (site->needed >> i & 1) granules |= bits_below(count / parts) << i * (count / parts);
    return granules ? granules : bits_below(count);
}

// False if no check looks at the entry.
static bool start_walk(Walk *walk, Summariser *summariser, const AccessEntry *entry) {
    const Site *site = sites_find(&summariser->inspection->sites, entry->instruction);
    *walk = (Walk){.summariser = summariser,
                   .entry = entry,
                   .granules = granules_of(site, entry, summariser->granule_bits),
                   .place = SIZE_MAX};
    if (summariser->is_shared && entry->reads) walk->needs_written = !site_may_read_unwritten(site);
    return !site_may_be_hoisted(site);
}

static void mark_entry(Summariser *summariser, const AccessEntry *entry) {
    Walk walk;
    if (!start_walk(&walk, summariser, entry)) return;
    bool has_rows =
        entry->strides[0] == entry->size && entry->size == 1 << summariser->granule_bits;
    int64_t offsets = 0;
    for (uint32_t warp = 0; warp < EVENT_MAX_WARPS; warp++)
        offsets |= has_rows ? mark_rows(&walk, warp) : mark_lanes(&walk, warp);
    if (!fits_granules(&walk, offsets)) summariser->has_doubts = true;
}

static bool is_too_large(const Summariser *summariser) {
    size_t bytes = summariser->words.count * (sizeof(SummaryWord) + sizeof(WordDetails)) +
                   summariser->owners.count * sizeof(WordOwners);
    return bytes > MIN(summariser->inspection->memory / MEMORY_SHARE, MOST_BYTES);
}

static void make_first_pass(Summariser *summariser, const AccessLog *log) {
    ACCESS_LOG_EACH(entry, log)
    if (entry->kind < CLASS_COUNT) mark_entry(summariser, entry);
    if (is_too_large(summariser)) summariser->has_doubts = true;
}

static void follow_thread(Walk *walk, int64_t offset, uint32_t thread) {
    Summariser *summariser = walk->summariser;
    LANES_EACH (bit, walk->granules) {
        int64_t granule = (offset >> summariser->granule_bits) + bit;
        size_t place = find_word(walk, granule >> WORD_GRANULE_BITS, no_pattern);
        uint32_t owners = summariser->details.items[place].owners;
        if (!owners) continue;
        GranuleOwners *own =
            &summariser->owners.items[owners - 1].granules[granule & (WORD_GRANULES - 1)];
        if (!owners_add(own, &summariser->clock, walk->entry->kind, thread))
            summariser->has_doubts = true;
    }
}

static void follow_entry(Summariser *summariser, const AccessEntry *entry) {
    Walk walk;
    if (!start_walk(&walk, summariser, entry)) return;
    const Dim3 *indices = summariser->inspection->indices;
    uint32_t first = entry->threads.first_warp * WARP_LANES;
    for (uint32_t warp = 0; warp < EVENT_MAX_WARPS; warp++) {
        LANES_EACH (bit, entry->threads.masks[warp]) {
            uint32_t lane = warp * WARP_LANES + bit;
            follow_thread(&walk, access_entry_offset(entry, indices, lane), first + lane);
        }
    }
}

static void make_second_pass(Summariser *summariser, const AccessLog *log) {
    if (!summariser->owners.count) return;
    ACCESS_LOG_EACH(entry, log) {
        if (summariser->has_doubts) return;
        if (entry->kind < CLASS_COUNT)
            follow_entry(summariser, entry);
        else if (!owner_clock_sync(&summariser->clock, entry))
            summariser->has_doubts = true;
    }
}

static void start(Summariser *summariser) {
    if (!summariser->slots) grow_slots(summariser);
    VEC_EACH (details, &summariser->details) summariser->slots[details->slot] = 0;
    summariser->words.count = 0;
    summariser->details.count = 0;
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

bool summariser_finish(Summariser *summariser, const AccessLog *log, AccessSummary *summary) {
    advance(summariser, log);
    make_second_pass(summariser, log);
    summariser->pieces = 0;
    *summary = (AccessSummary){summariser->words.items, summariser->words.count};
    return !summariser->has_doubts;
}

void summariser_free(Summariser *summariser) {
    VEC_FREE(&summariser->words);
    VEC_FREE(&summariser->details);
    VEC_FREE(&summariser->owners);
    free(summariser->slots);
    access_log_free(&summariser->behind);
}
