#include "model/l1_cache.h"

#include "model/request.h"

enum { WAYS = 8 };

L1Cache l1_cache_make(double bytes) {
    size_t sets = MAX(1, (size_t)(bytes / (WAYS * LINE_BYTES)));
    return (L1Cache){mem_alloc(sets * WAYS * sizeof(CachedLine)), sets};
}

// A set is kept in order of use.
CachedLine *l1_cache_use(L1Cache *cache, uint64_t key) {
    uint64_t hash = key * 0x9E3779B97F4A7C15 >> 32;
    CachedLine *set = cache->lines + (hash * cache->sets >> 32) * WAYS;
    unsigned way = 0;
    while (way < WAYS - 1 && set[way].key != key) way++;
    CachedLine line = set[way].key == key ? set[way] : (CachedLine){.key = key};
    for (; way; way--) set[way] = set[way - 1];
    set[0] = line;
    return set;
}

void l1_cache_free(L1Cache *cache) {
    free(cache->lines);
}
