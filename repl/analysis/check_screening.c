// Stands in for the checks of races and of unwritten shared memory in a screened launch. It only
// decides whether they could find anything, which takes far less than saying what.
//
// A block logs its accesses to each region: to a shared one from barrier to barrier, and to a
// global one from start to end. The log's summary tells whether the block's own threads may race.
// It is then set against what the block has written of its shared memory, or against other blocks'
// claims.
#include <pthread.h>

#include "analysis/screening/claims.h"
#include "analysis/screening/summary_cache.h"

enum { MOST_REGIONS = 64, LARGEST_ACCESS = 32, LONG_LOG = 256 << 10 };
enum { MOST_SHARED_GRANULE_BITS = 2, MOST_GLOBAL_GRANULE_BITS = 4 };
static const uint64_t atomics_commute = 1; // any other tag is a size and a value

// What the kernel's code suggests of one space. A wrong guess can only raise doubts.
typedef struct SpaceTraits {
    unsigned granule_bits;
    bool has_atomics;
    SummaryCache cache;
} SpaceTraits;

typedef struct Screening {
    Check check;
    SpaceTraits spaces[2]; // global and shared
    pthread_mutex_t lock;
    VEC(Claims *) claims;
} Screening;

// One region, as the running block has used it.
typedef struct RegionUse {
    const EventRegion *region;
    AccessLog log;
    unsigned classes;  // a bit for each since the log was last closed
    uint64_t barriers; // that the block had passed at the latest access
    Summariser summariser;

    // In global memory.
    Claims *claims;
    ClaimQueue queue;
    int64_t origin;

    // In shared memory.
    uint32_t *written; // a bit for each granule
    size_t word_count, full_words;
    uint64_t commuting; // as in Claims
    bool has_lost_entries;
} RegionUse;

// It passes from block to block.
typedef struct ScreeningScratch {
    RegionUse *uses[MOST_REGIONS];
    size_t use_count;
    uint64_t open_uses[2]; // by space, a bit for each that has `classes`
    uint64_t barriers;
} ScreeningScratch;

static void doubt(const Screening *screening, const EventRegion *region) {
    launch_doubt(screening->check.inspection->launch,
                 region->space == SPACE_SHARED ? DOUBT_SHARED : DOUBT_OTHER);
}

static Claims *claims_of(Screening *screening, const EventRegion *region) {
    Claims *found = NULL;
    pthread_mutex_lock(&screening->lock);
    VEC_EACH (claims, &screening->claims)
        if ((*claims)->start == region->start) found = *claims;
    if (!found) {
        found = claims_new(screening->check.inspection->launch, region,
                           screening->spaces[SPACE_GLOBAL].granule_bits);
        if (found) VEC_PUSH(&screening->claims, found);
    }
    pthread_mutex_unlock(&screening->lock);
    return found;
}

// What is no variable is reserved for cooperative groups, and starts as zero.
static void forget_written(RegionUse *use) {
    uint64_t granules = divide_up(use->region->size, 1u << use->summariser.granule_bits);
    memset(use->written, 0, use->word_count * sizeof *use->written);
    if (granules % WORD_GRANULES)
        use->written[use->word_count - 1] = UINT32_MAX << granules % WORD_GRANULES;
    use->full_words = use->region->variable ? 0 : use->word_count;
}

static RegionUse *new_use(Screening *screening, const EventRegion *region, Claims *claims) {
    unsigned granule_bits = screening->spaces[region->space].granule_bits;
    RegionUse *use = mem_alloc(sizeof *use);
    use->region = region;
    use->summariser.inspection = screening->check.inspection;
    use->summariser.granule_bits = granule_bits;
    use->summariser.is_shared = region->space == SPACE_SHARED;
    use->claims = claims;
    use->queue.claims = claims;
    if (claims) return use;
    use->word_count = divide_up(region->size, WORD_GRANULES << granule_bits);
    use->written = mem_alloc(use->word_count * sizeof *use->written);
    forget_written(use);
    return use;
}

// All extern __shared__ arrays are one memory.
static bool is_alias(const EventRegion *a, const EventRegion *b) {
    if (a->space != SPACE_SHARED || b->space != SPACE_SHARED) return false;
    return a->shared_offset == b->shared_offset;
}

// MOST_REGIONS for one that cannot be followed. An address on the heap may be given out twice.
static size_t find_use(Screening *screening, ScreeningScratch *scratch, const EventRegion *region) {
    for (size_t i = 0; i < scratch->use_count; i++)
        if (scratch->uses[i]->region == region) return i;
    for (size_t i = 0; i < scratch->use_count; i++)
        if (is_alias(scratch->uses[i]->region, region)) return i;
    if (region->is_heap || scratch->use_count == MOST_REGIONS) return MOST_REGIONS;
    Claims *claims = region->space == SPACE_GLOBAL ? claims_of(screening, region) : NULL;
    if (region->space == SPACE_GLOBAL && !claims) return MOST_REGIONS;
    scratch->uses[scratch->use_count] = new_use(screening, region, claims);
    return scratch->use_count++;
}

// As the event's offsets and values count them.
static size_t first_lane_of(const AccessEvent *access) {
    return lanes_first(&access->threads) - access->threads.first_warp * WARP_LANES;
}

// Of up to four bytes. Only whether two of one size are equal matters.
static uint32_t value_at(const uint8_t *bytes, uint32_t size) {
    uint32_t value = 0;
    if (size == sizeof value)
        memcpy(&value, bytes, sizeof value);
    else
        value = bytes[0] | bytes[size - 1] << 8;
    return value;
}

static bool stores_one_value(const AccessEvent *access, uint32_t value) {
    for (size_t warp = 0; warp < EVENT_MAX_WARPS; warp++) {
        const uint8_t *values = access->values + warp * WARP_LANES * access->size;
        uint32_t lanes = access->threads.masks[warp];
        if (lanes == UINT32_MAX) {
            if (memcmp(values, values + access->size, (WARP_LANES - 1) * access->size) != 0)
                return false;
            lanes = 1;
        }
        LANES_EACH (lane, lanes)
            if (value_at(values + lane * access->size, access->size) != value) return false;
    }
    return true;
}

static uint64_t commuting_of(const RegionUse *use) {
    if (!use->claims) return use->commuting;
    return atomic_load_explicit(&use->claims->commuting, memory_order_relaxed);
}

// Only one sort of access can count as commuting in a region, and the first to ask has it.
static bool may_commute(RegionUse *use, uint64_t tag) {
    uint64_t known = commuting_of(use);
    if (known) return known == tag;
    if (!use->claims) {
        use->commuting = tag;
        return true;
    }
    return atomic_compare_exchange_strong(&use->claims->commuting, &known, tag) || known == tag;
}

// Threads may store the same value to one place, as in `found = 1`.
static bool is_same_store(RegionUse *use, const AccessEvent *access) {
    if (access->order != ORDER_WEAK || !access->values || access->size > sizeof(uint32_t))
        return false;
    // It is only worth a look where threads are likely to meet.
    if (access->strides[0] == access->size) return false;
    if (!use->claims && (access->offsets || access->strides[0])) return false;
    uint32_t value = value_at(access->values + first_lane_of(access) * access->size, access->size);
    uint64_t tag = (uint64_t)access->size << 32 | value;
    uint64_t known = commuting_of(use);
    if (known && known != tag) return false;
    return stores_one_value(access, value) && may_commute(use, tag);
}

// Counting an access as a store is always safe, since that conflicts with all.
static AccessClass classify(const Screening *screening, RegionUse *use, const AccessEvent *access) {
    if (access->op == MEMORY_LOAD) return CLASS_LOAD;
    if (access->op == MEMORY_ATOMIC) {
        if (use->claims && access->scope == SCOPE_BLOCK) return CLASS_STORE;
        return may_commute(use, atomics_commute) ? CLASS_COMMUTING : CLASS_STORE;
    }
    if (screening->spaces[access->region->space].has_atomics) return CLASS_STORE;
    return is_same_store(use, access) ? CLASS_COMMUTING : CLASS_STORE;
}

// Shared memory that is all written, and is only loaded or only updated, needs no summary.
static bool is_trivial(const RegionUse *use) {
    if (use->claims || use->full_words < use->word_count) return false;
    return use->classes == 1 << CLASS_LOAD || use->classes == 1 << CLASS_COMMUTING;
}

static void shorten_log(const Screening *screening, RegionUse *use) {
    if (is_trivial(use)) {
        access_log_clear(&use->log);
        use->has_lost_entries = true;
        return;
    }
    summariser_add_piece(&use->summariser, &use->log);
    if (use->summariser.has_doubts) doubt(screening, use->region);
}

// The start of the word of granules in which the access begins.
static int64_t origin_of(const RegionUse *use, const AccessEvent *access) {
    uint64_t offset = access->offsets ? access->offsets[first_lane_of(access)] : access->low;
    return (int64_t)offset & -((int64_t)WORD_GRANULES << use->summariser.granule_bits);
}

static inline void log_access(const Screening *screening, ScreeningScratch *scratch, size_t number,
                              const AccessEvent *access, AccessClass class) {
    RegionUse *use = scratch->uses[number];
    if (!use->classes) {
        scratch->open_uses[access->region->space] |= UINT64_C(1) << number;
        if (use->claims) use->origin = origin_of(use, access);
    } else if (use->barriers != scratch->barriers) {
        access_log_add_barrier(&use->log);
    }
    use->barriers = scratch->barriers;
    use->classes |= 1u << class;
    access_log_add(&use->log, access, class, use->origin);
    if (use->log.length > LONG_LOG) shorten_log(screening, use);
}

// Where other blocks have made the same claim, whatever conflicts with this one conflicts with
// them.
static void log_unclaimed(const Screening *screening, ScreeningScratch *scratch, size_t number,
                          const AccessEvent *access) {
    AccessEvent rest = *access;
    claims_drop_commuting(scratch->uses[number]->claims, access, &rest.threads);
    if (lanes_extent(&rest.threads)) log_access(screening, scratch, number, &rest, CLASS_COMMUTING);
}

static void see_access(Observer *observer, EventBlock *block, const AccessEvent *access) {
    Screening *screening = (Screening *)observer;
    if (!block->scratch) block->scratch = mem_alloc(sizeof(ScreeningScratch));
    ScreeningScratch *scratch = block->scratch;
    size_t number = find_use(screening, scratch, access->region);
    if (number == MOST_REGIONS || access->size > LARGEST_ACCESS) {
        doubt(screening, access->region);
        return;
    }
    AccessClass class = classify(screening, scratch->uses[number], access);
    if (class == CLASS_COMMUTING && scratch->uses[number]->claims)
        log_unclaimed(screening, scratch, number, access);
    else
        log_access(screening, scratch, number, access, class);
}

static bool summarise(Screening *screening, RegionUse *use, LogSummary *summary) {
    SummaryCache *cache = &screening->spaces[use->region->space].cache;
    bool is_whole = !use->summariser.pieces;
    if (is_whole && summary_cache_find(cache, &use->log, summary)) return true;
    if (!summariser_finish(&use->summariser, &use->log, summary)) return false;
    if (is_whole) summary_cache_add(cache, &use->log, *summary);
    return true;
}

// False if it reads what nothing has written.
static bool add_written(RegionUse *use, LogSummary summary) {
    if (use->full_words == use->word_count) return true;
    uint32_t unwritten = 0;
    for (const SummaryWord *word = summary.words; word < summary.words + summary.count; word++) {
        uint32_t *written = &use->written[word->number];
        unwritten |= word->needed & ~*written;
        *written |= word->by_class[CLASS_STORE] | word->by_class[CLASS_COMMUTING];
    }
    while (use->full_words < use->word_count && use->written[use->full_words] == UINT32_MAX)
        use->full_words++;
    return !unwritten;
}

static bool is_clean(Screening *screening, RegionUse *use) {
    if (is_trivial(use)) return true;
    LogSummary summary;
    if (use->has_lost_entries || !summarise(screening, use, &summary)) return false;
    if (!use->claims) return add_written(use, summary);
    int64_t origin = use->origin >> (use->summariser.granule_bits + WORD_GRANULE_BITS);
    return claim_queue_add(&use->queue, summary, origin);
}

static void close_logs(Screening *screening, ScreeningScratch *scratch, MemorySpace space) {
    for (uint64_t rest = scratch->open_uses[space]; rest; rest &= rest - 1) {
        RegionUse *use = scratch->uses[__builtin_ctzll(rest)];
        if (!is_clean(screening, use)) doubt(screening, use->region);
        access_log_clear(&use->log);
        use->classes = 0;
        use->commuting = 0;
        use->has_lost_entries = false;
    }
    scratch->open_uses[space] = 0;
}

static void see_barrier(Observer *observer, EventBlock *block, const BarrierRelease *release) {
    ScreeningScratch *scratch = block->scratch;
    if (!scratch || !release->whole_block) return;
    close_logs((Screening *)observer, scratch, SPACE_SHARED);
    scratch->barriers++;
}

static void see_warp_sync(Observer *observer, EventBlock *block, const WarpSyncEvent *event) {
    const ScreeningScratch *scratch = block->scratch;
    if (!scratch || !event->orders_memory) return;
    uint64_t open = scratch->open_uses[SPACE_GLOBAL] | scratch->open_uses[SPACE_SHARED];
    for (; open; open &= open - 1) {
        RegionUse *use = scratch->uses[__builtin_ctzll(open)];
        if (use->barriers != scratch->barriers) continue;
        for (uint32_t rest = event->lanes; rest;)
            access_log_add_warp_sync(&use->log, event->warp, lanes_take_group(event, &rest));
        if (use->log.length > LONG_LOG) shorten_log((Screening *)observer, use);
    }
}

static void end_block(Observer *observer, EventBlock *block) {
    Screening *screening = (Screening *)observer;
    ScreeningScratch *scratch = block->scratch;
    if (!scratch) return;
    close_logs(screening, scratch, SPACE_GLOBAL);
    if (!block->shared_bytes) return;
    close_logs(screening, scratch, SPACE_SHARED);
    for (size_t i = 0; i < scratch->use_count; i++)
        if (scratch->uses[i]->written) forget_written(scratch->uses[i]);
}

static void release_scratch(Observer *observer, void *released) {
    ScreeningScratch *scratch = released;
    for (size_t i = 0; i < scratch->use_count; i++) {
        RegionUse *use = scratch->uses[i];
        if (use->claims && !claim_queue_close(&use->queue))
            doubt((Screening *)observer, use->region);
        access_log_free(&use->log);
        summariser_free(&use->summariser);
        free(use->written);
        free(use);
    }
    free(scratch);
}

void check_screening_tell_stores(const Check *check,
                                 void (*tell)(void *context, const StoredBytes *stored),
                                 void *context) {
    VEC_EACH (claims, &((const Screening *)check)->claims)
        claims_tell_stores(*claims, tell, context);
}

static void close_check(Check *check) {
    Screening *screening = (Screening *)check;
    VEC_EACH (claims, &screening->claims) claims_free(*claims);
    VEC_FREE(&screening->claims);
    for (size_t i = 0; i < COUNT_OF(screening->spaces); i++)
        summary_cache_close(&screening->spaces[i].cache);
    pthread_mutex_destroy(&screening->lock);
}

// The fewest bytes that a thread may write with it, as a power of two; 0 if it writes none.
static unsigned written_bytes(const PtxInstruction *instruction) {
    switch (instruction->opcode) {
    case PTX_OP_ST:
    case PTX_OP_ATOM:
    case PTX_OP_RED: return ptx_type_size(instruction->types[0]) * instruction->vector;
    case PTX_OP_CP:
    case PTX_OP_STMATRIX: return 4;
    case PTX_OP_WMMA: return ptx_has_modifier(instruction, "store") ? 2 : 0;
    case PTX_OP_SUST: return 1;
    default: return 0;
    }
}

// A small launch would spend longer on a large cache than it saves.
static unsigned cache_bits_for(const Inspection *inspection, PtxSpace space) {
    enum { FEW_BLOCKS = 64 };
    if (dim3_volume(inspection->launch->grid) > FEW_BLOCKS) return 11;
    return space == PTX_SHARED && inspection->has_shared ? 7 : 4;
}

static void open_space(SpaceTraits *traits, const Inspection *inspection, PtxSpace space,
                       unsigned most_granule_bits) {
    unsigned sizes = 1u << most_granule_bits;
    for (size_t i = 0; i < inspection->sites.count; i++) {
        const PtxInstruction *instruction = inspection->sites.items[i].instruction;
        if (instruction->space != space && instruction->space != PTX_GENERIC) continue;
        sizes |= written_bytes(instruction);
        if (instruction->opcode == PTX_OP_ATOM || instruction->opcode == PTX_OP_RED)
            traits->has_atomics = true;
    }
    traits->granule_bits = __builtin_ctz(sizes);
    summary_cache_open(&traits->cache, cache_bits_for(inspection, space));
}

Check *check_screening(const Inspection *inspection) {
    if (!inspection->launch->screens_shared) return NULL;
    Screening *screening = mem_alloc(sizeof *screening);
    screening->check.observer = (Observer){.spaces = 1u << SPACE_SHARED,
                                           .block_end = end_block,
                                           .release_scratch = release_scratch,
                                           .access = see_access,
                                           .barrier_release = see_barrier,
                                           .warp_sync = see_warp_sync};
    if (inspection->launch->is_screened) screening->check.observer.spaces |= 1u << SPACE_GLOBAL;
    screening->check.close = close_check;
    open_space(&screening->spaces[SPACE_GLOBAL], inspection, PTX_GLOBAL, MOST_GLOBAL_GRANULE_BITS);
    open_space(&screening->spaces[SPACE_SHARED], inspection, PTX_SHARED, MOST_SHARED_GRANULE_BITS);
    pthread_mutex_init(&screening->lock, NULL);
    return &screening->check;
}
