#include "analysis/screening/summary_cache.h"

enum { PROBES = 4, MOST_BYTES = 4 << 20 };

// Its log's bytes follow the words.
struct CachedSummary {
    uint64_t hash;
    size_t log_length, count;
    SummaryWord words[];
};

void summary_cache_open(SummaryCache *cache, unsigned slot_bits) {
    cache->slot_bits = slot_bits;
    cache->slots = mem_alloc(sizeof *cache->slots << cache->slot_bits);
}

static size_t slot_number(const SummaryCache *cache, const AccessLog *log, size_t probe) {
    return ((log->hash >> (64 - cache->slot_bits)) + probe) & bits_below(cache->slot_bits);
}

bool summary_cache_find(const SummaryCache *cache, const AccessLog *log, LogSummary *summary) {
    for (size_t probe = 0; probe < PROBES; probe++) {
        const CachedSummary *cached = atomic_load_explicit(
            &cache->slots[slot_number(cache, log, probe)], memory_order_acquire);
        if (!cached) return false;
        if (cached->hash != log->hash || cached->log_length != log->length) continue;
        if (memcmp(cached->words + cached->count, log->bytes, log->length) != 0) continue;
        *summary = (LogSummary){cached->words, cached->count};
        return true;
    }
    return false;
}

static _Atomic(CachedSummary *) *find_empty_slot(SummaryCache *cache, const AccessLog *log) {
    for (size_t probe = 0; probe < PROBES; probe++) {
        _Atomic(CachedSummary *) *slot = &cache->slots[slot_number(cache, log, probe)];
        if (!atomic_load_explicit(slot, memory_order_relaxed)) return slot;
    }
    return NULL;
}

void summary_cache_add(SummaryCache *cache, const AccessLog *log, LogSummary summary) {
    _Atomic(CachedSummary *) *slot = find_empty_slot(cache, log);
    size_t word_bytes = summary.count * sizeof *summary.words;
    size_t bytes = sizeof(CachedSummary) + word_bytes + log->length;
    if (!slot || cache->bytes + bytes > MOST_BYTES) return;
    cache->bytes += bytes;

    CachedSummary *cached = mem_resize(NULL, bytes);
    *cached = (CachedSummary){log->hash, log->length, summary.count};
    if (word_bytes) memcpy(cached->words, summary.words, word_bytes);
    memcpy(cached->words + summary.count, log->bytes, log->length);
    CachedSummary *empty = NULL;
    if (!atomic_compare_exchange_strong(slot, &empty, cached)) free(cached);
}

void summary_cache_close(SummaryCache *cache) {
    for (size_t i = 0; i < (size_t)1 << cache->slot_bits; i++)
        if (atomic_load_explicit(&cache->slots[i], memory_order_relaxed)) free(cache->slots[i]);
    free((void *)cache->slots);
}
