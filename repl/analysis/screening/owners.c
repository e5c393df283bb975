#include "analysis/screening/owners.h"

enum { LAST_TIME = UINT32_MAX >> OWNER_TIME_AT, LANE_BITS = 5 };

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

static uint32_t thread_of(OwnerGroup group) {
    return group % (1u << OWNER_TIME_AT) >> OWNER_THREAD_AT;
}

static uint32_t spread_of(OwnerGroup group) {
    return group % (1u << OWNER_THREAD_AT);
}

static bool has_met(const OwnerClock *clock, OwnerGroup group, uint32_t thread) {
    uint32_t warp = thread / WARP_LANES;
    if (!(clock->met_warps >> warp & 1)) return false;
    if (spread_of(group) > LANE_BITS || thread_of(group) / WARP_LANES != warp) return false;
    uint32_t own = 1u << thread % WARP_LANES;
    uint32_t met = own;
    for (size_t i = 0; i < OWNERS_SYNCS_KEPT; i++) {
        WarpMeeting meeting = clock->meetings[warp][i];
        if (meeting.time > group >> OWNER_TIME_AT && meeting.lanes & own) met |= meeting.lanes;
    }
    uint32_t width = 1u << spread_of(group);
    uint32_t members = bits_below(width) << (thread_of(group) % WARP_LANES & -width);
    return !(members & ~met);
}

bool owners_add_among_others(GranuleOwners *owners, const OwnerClock *clock, AccessClass class,
                             uint32_t thread) {
    uint32_t spread = 0;
    for (AccessClass other = 0; other < CLASS_COUNT; other++) {
        OwnerGroup group = owners->by_class[other];
        if (owner_group_is_past(group, clock, thread) || has_met(clock, group, thread)) continue;
        if (classes_conflict(class, other)) return false;
        uint32_t differing_bits = 31 - __builtin_clz((thread_of(group) ^ thread) << 1 | 1);
        spread = MAX(spread_of(group), differing_bits);
    }
    owners->by_class[class] = clock->now << OWNER_TIME_AT | thread << OWNER_THREAD_AT | spread;
    return true;
}
