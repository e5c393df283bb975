#include "analysis/screening/access_log.h"

void access_log_grow(AccessLog *log, size_t bytes) {
    enum { LEAST_BYTES = 512 };
    log->capacity = MAX(2 * (log->length + bytes), LEAST_BYTES);
    log->bytes = mem_resize(log->bytes, log->capacity);
}

static AccessEntry *latest_entry(const AccessLog *log) {
    return (AccessEntry *)(log->bytes + log->last);
}

// Idle lanes get 0, since what they hold would tell equal logs apart.
static void copy_warp(int64_t *restrict to, const uint64_t *restrict from, uint32_t lanes,
                      int64_t origin) {
    if (lanes == UINT32_MAX) {
        for (size_t lane = 0; lane < WARP_LANES; lane++) to[lane] = (int64_t)from[lane] - origin;
        return;
    }
    memset(to, 0, WARP_LANES * sizeof *to);
    LANES_EACH (lane, lanes) to[lane] = (int64_t)from[lane] - origin;
}

void access_log_add_offsets(AccessLog *log, const AccessEvent *access, int64_t origin) {
    uint32_t extent = lanes_extent(&access->threads);
    size_t warps = warps_of(extent);
    access_log_extend(log, warps * WARP_LANES * sizeof(int64_t));
    AccessEntry *entry = latest_entry(log);
    entry->listed_warps = warps;
    entry->base = 0;
    memset(entry->strides, 0, sizeof entry->strides);
    for (size_t warp = 0; warp < warps; warp++)
        copy_warp(entry->offsets + warp * WARP_LANES, access->offsets + warp * WARP_LANES,
                  access->threads.masks[warp], origin);
    access_log_mix(log, entry->offsets[extent - 1]);
    access_log_mix(log, entry->offsets[extent / 3]);
}

static AccessEntry *add_empty_entry(AccessLog *log, unsigned kind) {
    log->last = log->length;
    AccessEntry *entry = access_log_extend(log, sizeof *entry);
    *entry = (AccessEntry){.kind = kind};
    return entry;
}

void access_log_add_barrier(AccessLog *log) {
    add_empty_entry(log, ENTRY_BARRIER);
}

static bool can_join_latest(const AccessLog *log, uint32_t warp, uint32_t lanes) {
    if (!log->length) return false;
    const AccessEntry *entry = latest_entry(log);
    if (entry->kind != ENTRY_WARP_SYNC) return false;
    uint32_t position = warp - entry->threads.first_warp;
    if (position >= EVENT_MAX_WARPS) return false;
    return !entry->threads.masks[position] || entry->threads.masks[position] == lanes;
}

// Neighbouring warps that synchronise one after another share an entry.
void access_log_add_warp_sync(AccessLog *log, uint32_t warp, uint32_t lanes) {
    if (!can_join_latest(log, warp, lanes))
        add_empty_entry(log, ENTRY_WARP_SYNC)->threads.first_warp = warp - warp % EVENT_MAX_WARPS;
    EventThreads *threads = &latest_entry(log)->threads;
    threads->masks[warp - threads->first_warp] = lanes;
}

bool access_entry_repeats(const AccessEntry *entry, const AccessEntry *earlier) {
    if (entry->base != earlier->base || entry->size != earlier->size) return false;
    if (entry->threads.first_warp != earlier->threads.first_warp) return false;
    if (!entry->listed_warps != !earlier->listed_warps) return false;
    if (memcmp(entry->strides, earlier->strides, sizeof entry->strides) != 0) return false;
    for (size_t warp = 0; warp < EVENT_MAX_WARPS; warp++)
        if (entry->threads.masks[warp] & ~earlier->threads.masks[warp]) return false;
    for (size_t warp = 0; warp < entry->listed_warps; warp++) {
        LANES_EACH (bit, entry->threads.masks[warp]) {
            size_t lane = warp * WARP_LANES + bit;
            if (entry->offsets[lane] != earlier->offsets[lane]) return false;
        }
    }
    return true;
}

void access_log_free(AccessLog *log) {
    free(log->bytes);
    *log = (AccessLog){0};
}
