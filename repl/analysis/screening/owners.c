#include "analysis/screening/owners.h"

enum { LAST_TIME = (1 << 18) - 1, LANE_BITS = 5 };

void owner_clock_start(OwnerClock *clock) {
    clock->now = 1;
    clock->barrier_time = 1;
    clock->has_accesses = false;
    clock->met_warps = 0;
}

// It takes the place of the same lanes' last meeting, or else of the oldest.
static void note_meeting(OwnerClock *clock, uint32_t warp, uint32_t lanes) {
    WarpMeeting *meetings = clock->meetings[warp];
    if (!(clock->met_warps >> warp & 1)) memset(meetings, 0, sizeof clock->meetings[warp]);
    clock->met_warps |= 1u << warp;
    WarpMeeting *place = meetings;
    for (size_t i = 1; i < OWNERS_SYNCS_KEPT && place->lanes != lanes; i++)
        if (meetings[i].lanes == lanes || meetings[i].time < place->time) place = &meetings[i];
    *place = (WarpMeeting){lanes, clock->now};
}

bool owner_clock_sync(OwnerClock *clock, const AccessEntry *entry) {
    clock->now += clock->has_accesses;
    clock->has_accesses = false;
    if (entry->kind == ENTRY_BARRIER) clock->barrier_time = clock->now;
    for (uint32_t i = 0; i < EVENT_MAX_WARPS; i++)
        if (entry->threads.masks[i])
            note_meeting(clock, entry->threads.first_warp + i, entry->threads.masks[i]);
    return clock->now <= LAST_TIME;
}

static bool has_met(const OwnerClock *clock, OwnerGroup group, uint32_t thread) {
    uint32_t warp = thread / WARP_LANES;
    if (!(clock->met_warps >> warp & 1)) return false;
    if (group.spread > LANE_BITS || group.thread / WARP_LANES != warp) return false;
    uint32_t own = 1u << thread % WARP_LANES;
    uint32_t met = own;
    for (size_t i = 0; i < OWNERS_SYNCS_KEPT; i++) {
        WarpMeeting meeting = clock->meetings[warp][i];
        if (meeting.time > group.time && meeting.lanes & own) met |= meeting.lanes;
    }
    uint32_t width = 1u << group.spread;
    uint32_t members = bits_below(width) << (group.thread % WARP_LANES & -width);
    return !(members & ~met);
}

static inline bool comes_before(const OwnerClock *clock, OwnerGroup group, uint32_t thread) {
    if (group.time < clock->barrier_time) return true;
    if (!group.spread && group.thread == thread) return true;
    return has_met(clock, group, thread);
}

bool owners_add(GranuleOwners *owners, OwnerClock *clock, AccessClass class, uint32_t thread) {
    OwnerGroup joined = {.time = clock->now, .thread = thread};
    for (AccessClass other = 0; other < CLASS_COUNT; other++) {
        OwnerGroup group = owners->by_class[other];
        if (comes_before(clock, group, thread)) continue;
        if (classes_conflict(class, other)) return false;
        unsigned differing_bits = 31 - __builtin_clz((group.thread ^ thread) << 1 | 1);
        joined.spread = MAX(group.spread, differing_bits);
    }
    owners->by_class[class] = joined;
    clock->has_accesses = true;
    return true;
}
