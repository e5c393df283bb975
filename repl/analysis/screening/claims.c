#include "analysis/screening/claims.h"

#include <sys/mman.h>

#include "base/huge_pages.h"

enum { PAGE_WORDS = 512, FEW_WORDS = 64, FEW_PAGES = 16 };

static uint64_t granule_count(const Claims *claims) {
    return divide_up(claims->size, UINT64_C(1) << claims->granule_bits);
}

static uint64_t word_count(const Claims *claims) {
    return divide_up(granule_count(claims), WORD_GRANULES);
}

// Where the launch will touch little of them, the system gives each page as it is touched.
static ClaimWord *map_words(const Claims *claims, const Launch *launch) {
    size_t bytes = word_count(claims) * sizeof(ClaimWord);
    if (claims->page_count <= FEW_PAGES) return mem_alloc(bytes);
    void *words = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (words == MAP_FAILED) return NULL;
    if (!launch_hardly_touches(launch, claims->size)) huge_pages_prefer(words, bytes);
    return words;
}

Claims *claims_new(const Launch *launch, const EventRegion *region, unsigned granule_bits) {
    size_t page_count =
        divide_up(region->size, (uint64_t)PAGE_WORDS * WORD_GRANULES << granule_bits);
    Claims *claims = mem_alloc(sizeof *claims + page_count * sizeof *claims->has_claims);
    claims->start = region->start;
    claims->size = region->size;
    claims->granule_bits = granule_bits;
    claims->page_count = page_count;
    claims->words = map_words(claims, launch);
    if (claims->words) return claims;
    free(claims);
    return NULL;
}

void claims_free(Claims *claims) {
    if (claims->page_count <= FEW_PAGES)
        free((void *)claims->words);
    else
        munmap((void *)claims->words, word_count(claims) * sizeof(ClaimWord));
    free(claims);
}

static uint64_t bits_of(const SummaryWord *word) {
    uint64_t first = word->by_class[CLASS_LOAD] | word->by_class[CLASS_STORE];
    uint64_t second = word->by_class[CLASS_COMMUTING] | word->by_class[CLASS_STORE];
    return first | second << WORD_GRANULES;
}

static uint64_t conflicting_with(uint64_t bits) {
    return bits << WORD_GRANULES | bits >> WORD_GRANULES;
}

static unsigned count_written(uint64_t bits) {
    uint32_t written = bits >> WORD_GRANULES;
    if (written == UINT32_MAX) return WORD_GRANULES;
    return written & (written - 1) ? __builtin_popcount(written) : written != 0;
}

// Reading a new page first would cost a second page fault, so the first guess is that it is 0.
static bool flush(ClaimQueue *queue) {
    Claims *claims = queue->claims;
    uint64_t conflicts = 0;
    for (size_t i = 0; i < queue->count; i++) {
        ClaimWord *word = &claims->words[queue->items[i].number];
        atomic_bool *has_claims = &claims->has_claims[queue->items[i].number / PAGE_WORDS];
        uint64_t bits = queue->items[i].bits;
        uint64_t old = 0;
        if (atomic_load_explicit(has_claims, memory_order_relaxed))
            old = atomic_load_explicit(word, memory_order_relaxed);
        else
            atomic_store_explicit(has_claims, true, memory_order_relaxed);
        while (bits & ~old && !atomic_compare_exchange_weak(word, &old, old | bits)) continue;
        conflicts |= old & conflicting_with(bits);
        queue->written += count_written(bits & ~old);
    }
    queue->count = 0;
    return !conflicts;
}

// Other blocks can drop what commutes only once they see its claim, so that is not kept waiting.
bool claim_queue_add(ClaimQueue *queue, LogSummary summary, int64_t origin) {
    uint32_t commuting = 0;
    for (const SummaryWord *word = summary.words; word < summary.words + summary.count; word++) {
        if (queue->count == CLAIM_QUEUE_LENGTH && !flush(queue)) return false;
        uint64_t number = origin + word->number;
        __builtin_prefetch((const void *)&queue->claims->words[number], 1);
        queue->items[queue->count].number = number;
        queue->items[queue->count++].bits = bits_of(word);
        commuting |= word->by_class[CLASS_COMMUTING];
    }
    return !commuting || flush(queue);
}

bool claim_queue_close(ClaimQueue *queue) {
    bool is_clean = flush(queue);
    queue->claims->written += queue->written;
    return is_clean;
}

static uint32_t written_in(const ClaimWord *word) {
    return atomic_load_explicit(word, memory_order_relaxed) >> WORD_GRANULES;
}

// Those of a word's granules that were claimed for what commutes, and for nothing else.
static uint32_t commuting_in(const Claims *claims, uint64_t number) {
    if (!atomic_load_explicit(&claims->has_claims[number / PAGE_WORDS], memory_order_relaxed))
        return 0;
    uint64_t bits = atomic_load_explicit(&claims->words[number], memory_order_relaxed);
    return bits >> WORD_GRANULES & ~bits;
}

static bool all_commute(const Claims *claims, uint64_t low, uint64_t high) {
    uint64_t granule = low >> claims->granule_bits;
    uint64_t end = divide_up(high, UINT64_C(1) << claims->granule_bits);
    if (end - granule > FEW_WORDS * WORD_GRANULES) return false;
    while (granule < end) {
        unsigned skipped = granule % WORD_GRANULES;
        unsigned count = MIN(WORD_GRANULES - skipped, end - granule);
        if (bits_below(count) << skipped & ~commuting_in(claims, granule / WORD_GRANULES))
            return false;
        granule += count;
    }
    return true;
}

void claims_drop_commuting(const Claims *claims, const AccessEvent *access, EventThreads *threads) {
    if (all_commute(claims, access->low, MIN(access->high, claims->size))) {
        memset(threads->masks, 0, sizeof threads->masks);
        return;
    }
    if (!access->offsets || access->size != 1u << claims->granule_bits) return;
    for (size_t warp = 0; warp < EVENT_MAX_WARPS; warp++) {
        uint32_t claimed = 0;
        LANES_EACH (lane, threads->masks[warp]) {
            uint64_t granule = access->offsets[warp * WARP_LANES + lane] >> claims->granule_bits;
            uint32_t word = commuting_in(claims, granule / WORD_GRANULES);
            claimed |= (word >> granule % WORD_GRANULES & 1) << lane;
        }
        threads->masks[warp] &= ~claimed;
    }
}

void claims_tell_stores(const Claims *claims,
                        void (*tell)(void *context, const StoredBytes *stored), void *context) {
    if (claims->written == granule_count(claims)) {
        tell(context, &(StoredBytes){.start = claims->start, .bytes = claims->size});
        return;
    }
    uint64_t page_bytes = (uint64_t)PAGE_WORDS * WORD_GRANULES << claims->granule_bits;
    for (size_t number = 0; number < claims->page_count; number++) {
        if (!claims->has_claims[number]) continue;
        const ClaimWord *page = claims->words + number * PAGE_WORDS;
        uint64_t bits[PAGE_WORDS / 2];
        size_t count = MIN(word_count(claims) - number * PAGE_WORDS, PAGE_WORDS);
        for (size_t i = 0; i < count; i += 2) {
            uint64_t later = i + 1 < count ? written_in(&page[i + 1]) : 0;
            bits[i / 2] = written_in(&page[i]) | later << WORD_GRANULES;
        }
        uint64_t offset = number * page_bytes;
        tell(context, &(StoredBytes){.start = claims->start,
                                     .offset = offset,
                                     .bytes = MIN(page_bytes, claims->size - offset),
                                     .bits = bits,
                                     .unit_bits = claims->granule_bits});
    }
}
