// One block's accesses to one region, and the synchronisation between them, in a form that can be
// compared with memcmp. Offsets count from an origin, so blocks that do the same in different
// places have equal logs.
#pragma once

#include "analysis/lanes.h"

// Two accesses to a byte by different threads conflict, unless both load or both commute.
typedef enum AccessClass {
    CLASS_LOAD,
    CLASS_STORE,
    CLASS_COMMUTING, // atomics, or else stores that all have one value
    CLASS_COUNT
} AccessClass;

static inline bool classes_conflict(AccessClass a, AccessClass b) {
    return a != b || a == CLASS_STORE;
}

// Beside these, the kind of an entry may be an AccessClass.
enum { ENTRY_BARRIER = CLASS_COUNT, ENTRY_WARP_SYNC };

// As in an AccessEvent. It has no padding.
typedef struct AccessEntry {
    const PtxInstruction *instruction;
    int64_t base, strides[3];
    EventThreads threads;
    uint8_t kind;
    uint8_t size;
    uint8_t listed_warps; // an offset follows for each lane of this many warps
    bool reads;
    int64_t offsets[];
} AccessEntry;

_Static_assert(sizeof(AccessEntry) == 80, "equal entries must have equal bytes");

// Zero is the empty log.
typedef struct AccessLog {
    char *bytes;
    size_t length, capacity;
    size_t last;   // where the latest entry starts
    uint64_t hash; // of a few words of each access
} AccessLog;

void access_log_grow(AccessLog *log, size_t bytes);
void access_log_add_offsets(AccessLog *log, const AccessEvent *access, int64_t origin);
void access_log_add_barrier(AccessLog *log);
void access_log_add_warp_sync(AccessLog *log, uint32_t warp, uint32_t lanes);
void access_log_free(AccessLog *log);

static inline void access_log_clear(AccessLog *log) {
    log->length = 0;
    log->hash = 0;
}

static inline void *access_log_extend(AccessLog *log, size_t bytes) {
    if (log->length + bytes > log->capacity) access_log_grow(log, bytes);
    log->length += bytes;
    return log->bytes + log->length - bytes;
}

static inline void access_log_mix(AccessLog *log, uint64_t word) {
    log->hash = (log->hash + (log->hash >> 29) + word) * UINT64_C(0x9E3779B97F4A7C15);
}

static inline void access_log_add(AccessLog *log, const AccessEvent *access, AccessClass class,
                                  int64_t origin) {
    log->last = log->length;
    AccessEntry *entry = access_log_extend(log, sizeof *entry);
    entry->instruction = access->instruction;
    entry->threads.first_warp = access->threads.first_warp;
    memcpy(entry->threads.masks, access->threads.masks, sizeof entry->threads.masks);
    entry->kind = class;
    entry->size = access->size;
    entry->reads = access->op != MEMORY_STORE;
    LaneSet lanes = lane_set_of(&access->threads);
    uint64_t sum = lanes.words[0] + 3 * lanes.words[1] + 5 * lanes.words[2] + 7 * lanes.words[3];
    access_log_mix(log, sum + (uintptr_t)access->instruction);
    if (access->offsets) {
        access_log_add_offsets(log, access, origin);
        return;
    }
    entry->listed_warps = 0;
    entry->base = access->base - origin;
    for (int axis = 0; axis < 3; axis++) entry->strides[axis] = access->strides[axis];
    access_log_mix(log, entry->base + ((uint64_t)entry->strides[0] << 32));
}

static inline const AccessEntry *access_log_after(const AccessEntry *entry) {
    return (const AccessEntry *)(entry->offsets + (size_t)entry->listed_warps * WARP_LANES);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ACCESS_LOG_EACH(entry, log)                                                                \
    for (const AccessEntry *entry = (const AccessEntry *)(log)->bytes;                             \
         (size_t)((const char *)entry - (log)->bytes) < (log)->length;                             \
         entry = access_log_after(entry))
// NOLINTEND(bugprone-macro-parentheses)

// Whether each of its threads goes where it went in the earlier entry. It may miss some that do.
bool access_entry_repeats(const AccessEntry *entry, const AccessEntry *earlier);

// `lane` counts from the entry's first warp, and `indices` has the threadIdx of each rank.
static inline int64_t access_entry_offset(const AccessEntry *entry, const Dim3 *indices,
                                          unsigned lane) {
    if (entry->listed_warps) return entry->offsets[lane];
    const Dim3 *index = &indices[entry->threads.first_warp * WARP_LANES + lane];
    return entry->base + entry->strides[0] * index->x + entry->strides[1] * index->y +
           entry->strides[2] * index->z;
}
