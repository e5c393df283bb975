// The summaries of logs that have no race. Most blocks of a launch have the same few logs, so each
// is worked out once. Any host thread may find and add.
#pragma once

#include <stdatomic.h>

#include "analysis/screening/summary.h"

typedef struct CachedSummary CachedSummary;

typedef struct SummaryCache {
    _Atomic(CachedSummary *) *slots;
    unsigned slot_bits;
    atomic_size_t bytes;
} SummaryCache;

void summary_cache_open(SummaryCache *cache, unsigned slot_bits);
bool summary_cache_find(const SummaryCache *cache, const AccessLog *log, LogSummary *summary);
// It may be left out, if the cache is full.
void summary_cache_add(SummaryCache *cache, const AccessLog *log, LogSummary summary);
void summary_cache_close(SummaryCache *cache);
