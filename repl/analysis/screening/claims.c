#include "analysis/screening/claims.h"

enum { PAGE_WORDS = 1024, FEW_WORDS = 64 };

static uint64_t word_count(uint64_t bytes, unsigned granule_bits) {
    return divide_up(bytes, WORD_GRANULES << granule_bits);
}

Claims *claims_new(const EventRegion *region, unsigned granule_bits) {
    size_t page_count = divide_up(word_count(region->size, granule_bits), PAGE_WORDS);
    Claims *claims = mem_alloc(sizeof *claims + page_count * sizeof *claims->pages);
    claims->start = region->start;
    claims->size = region->size;
    claims->granule_bits = granule_bits;
    claims->page_count = page_count;
    return claims;
}

static ClaimWord *page_at(const Claims *claims, size_t number) {
    return atomic_load_explicit(&claims->pages[number], memory_order_acquire);
}

void claims_free(Claims *claims) {
    for (size_t i = 0; i < claims->page_count; i++)
        if (page_at(claims, i)) free((void *)page_at(claims, i));
    free(claims);
}

static size_t words_in_page(const Claims *claims, size_t number) {
    return MIN(word_count(claims->size, claims->granule_bits) - number * PAGE_WORDS, PAGE_WORDS);
}

static ClaimWord *add_page(Claims *claims, size_t number) {
    ClaimWord *page = calloc(words_in_page(claims, number), sizeof *page);
    ClaimWord *known = NULL;
    if (!page || atomic_compare_exchange_strong(&claims->pages[number], &known, page)) return page;
    free((void *)page);
    return known;
}

static uint64_t bits_of(const SummaryWord *word) {
    uint64_t first = word->by_class[CLASS_LOAD] | word->by_class[CLASS_STORE];
    uint64_t second = word->by_class[CLASS_COMMUTING] | word->by_class[CLASS_STORE];
    return first | second << WORD_GRANULES;
}

static uint64_t conflicting_with(uint64_t bits) {
    return bits << WORD_GRANULES | bits >> WORD_GRANULES;
}

bool claim_queue_flush(ClaimQueue *queue) {
    uint64_t conflicts = 0;
    for (size_t i = 0; i < queue->count; i++) {
        ClaimWord *word = queue->items[i].word;
        uint64_t bits = queue->items[i].bits;
        uint64_t old = atomic_load_explicit(word, memory_order_relaxed);
        while (bits & ~old && !atomic_compare_exchange_weak(word, &old, old | bits)) continue;
        conflicts |= old & conflicting_with(bits);
    }
    queue->count = 0;
    return !conflicts;
}

bool claims_add(Claims *claims, ClaimQueue *queue, AccessSummary summary, int64_t origin) {
    for (size_t i = 0; i < summary.count; i++) {
        uint64_t number = origin + summary.words[i].number;
        ClaimWord *page = page_at(claims, number / PAGE_WORDS);
        if (!page) page = add_page(claims, number / PAGE_WORDS);
        if (!page) return false;
        if (queue->count == CLAIM_QUEUE_LENGTH && !claim_queue_flush(queue)) return false;
        __builtin_prefetch((const void *)&page[number % PAGE_WORDS], 1);
        queue->items[queue->count].word = &page[number % PAGE_WORDS];
        queue->items[queue->count++].bits = bits_of(&summary.words[i]);
    }
    return true;
}

static uint32_t written_in(const ClaimWord *word) {
    return atomic_load_explicit(word, memory_order_relaxed) >> WORD_GRANULES;
}

// Those of a word's granules that were claimed for what commutes, and for nothing else.
static uint32_t commuting_in(const Claims *claims, uint64_t number) {
    const ClaimWord *page = page_at(claims, number / PAGE_WORDS);
    if (!page) return 0;
    uint64_t bits = atomic_load_explicit(&page[number % PAGE_WORDS], memory_order_relaxed);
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
    uint64_t page_bytes = (uint64_t)PAGE_WORDS * WORD_GRANULES << claims->granule_bits;
    for (size_t number = 0; number < claims->page_count; number++) {
        const ClaimWord *page = page_at(claims, number);
        if (!page) continue;
        uint64_t bits[PAGE_WORDS / 2];
        size_t count = words_in_page(claims, number);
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
