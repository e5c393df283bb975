// Which threads of a block have used some granules, for those that a summary finds contested.
//
// It knows only of block barriers and __syncwarp, and may take accesses that are ordered for ones
// that are not, but never the reverse.
#pragma once

#include "analysis/screening/access_log.h"

// Some threads. From its top: when the last of them came, the rank of one, and in how many of the
// lowest bits their ranks differ. Zero is none.
typedef uint32_t OwnerGroup;

enum { OWNER_THREAD_AT = 4, OWNER_TIME_AT = 14 };

typedef struct GranuleOwners {
    OwnerGroup by_class[CLASS_COUNT];
} GranuleOwners;

enum { OWNERS_MAX_WARPS = 32, OWNERS_SYNCS_KEPT = 4 };

typedef struct WarpMeeting {
    uint32_t lanes, time;
} WarpMeeting;

typedef struct OwnerClock {
    uint32_t now, barrier_time;
    bool has_accesses;  // at this time; set it before adding any
    uint32_t met_warps; // a bit for each whose `meetings` are set
    WarpMeeting meetings[OWNERS_MAX_WARPS][OWNERS_SYNCS_KEPT];
} OwnerClock;

void owner_clock_start(OwnerClock *clock);
// For a barrier's entry or a warp's. False if time has run out.
bool owner_clock_sync(OwnerClock *clock, const AccessEntry *entry);

bool owners_add_among_others(GranuleOwners *owners, const OwnerClock *clock, AccessClass class,
                             uint32_t thread);

// Whether they all came before the last barrier, or are that very thread.
static inline bool owner_group_is_past(OwnerGroup group, const OwnerClock *clock, uint32_t thread) {
    bool is_old = group >> OWNER_TIME_AT < clock->barrier_time;
    bool is_own = group % (1u << OWNER_TIME_AT) == thread << OWNER_THREAD_AT;
    return is_old | is_own;
}

// False if the access may race with an earlier one.
static inline bool owners_add(GranuleOwners *owners, const OwnerClock *clock, AccessClass class,
                              uint32_t thread) {
    bool are_past = true;
    for (AccessClass other = 0; other < CLASS_COUNT; other++)
        are_past &= owner_group_is_past(owners->by_class[other], clock, thread);
    if (!are_past) return owners_add_among_others(owners, clock, class, thread);
    owners->by_class[class] = clock->now << OWNER_TIME_AT | thread << OWNER_THREAD_AT;
    return true;
}
