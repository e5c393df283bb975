// An SM's L1 cache: lines of four sectors, in sets that drop what was used longest ago.
#pragma once

#include "base/mem.h"

typedef struct CachedLine {
    uint64_t key; // 0 if it is empty
    unsigned sectors;
    double arrives_at; // the latest of them
    double leaves_at;  // what has been stored, on its way to L2
} CachedLine;

typedef struct L1Cache {
    CachedLine *lines;
    size_t sets;
} L1Cache;

L1Cache l1_cache_make(double bytes);
// The line, which is empty if it was not there. `key` is not 0.
CachedLine *l1_cache_use(L1Cache *cache, uint64_t key);
void l1_cache_free(L1Cache *cache);
