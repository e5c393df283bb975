// Which threads of a block have used some granules, for those that a summary finds contested.
//
// It knows only of block barriers and __syncwarp, and may take accesses that are ordered for ones
// that are not, but never the reverse.
#pragma once

#include "analysis/screening/access_log.h"

// Some threads, and when the last of them came. Zero is none.
typedef struct OwnerGroup {
    uint32_t time : 18;
    uint32_t thread : 10; // one of them
    uint32_t spread : 4;  // their ranks differ only in this many of the lowest bits
} OwnerGroup;

typedef struct GranuleOwners {
    OwnerGroup by_class[CLASS_COUNT];
} GranuleOwners;

enum { OWNERS_MAX_WARPS = 32, OWNERS_SYNCS_KEPT = 4 };

typedef struct WarpMeeting {
    uint32_t lanes, time;
} WarpMeeting;

typedef struct OwnerClock {
    uint32_t now, barrier_time;
    bool has_accesses;  // at this time
    uint32_t met_warps; // a bit for each whose `meetings` are set
    WarpMeeting meetings[OWNERS_MAX_WARPS][OWNERS_SYNCS_KEPT];
} OwnerClock;

void owner_clock_start(OwnerClock *clock);
// For a barrier's entry or a warp's. False if time has run out.
bool owner_clock_sync(OwnerClock *clock, const AccessEntry *entry);

// False if the access may race with an earlier one.
bool owners_add(GranuleOwners *owners, OwnerClock *clock, AccessClass class, uint32_t thread);
