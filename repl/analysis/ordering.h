// Which earlier accesses a block's threads are ordered after: the happens-before relation.
//
// Time is the block's own, and moves on at every barrier, __syncwarp and fence. A fence followed by
// a strong write releases what its thread knew; a strong read followed by a fence acquires it.
//
// Two habits that the CUDA samples teach count as ordered, though PTX asks for one more fence: a
// barrier after a fence releases for the whole block, and a barrier after a strong read, or drawing
// a ticket with atomicInc or atomicAdd, acquires.
#pragma once

#include "analysis/lanes.h"
#include "analysis/signals.h"

// What a fence has made ready to release: `earlier`, and its thread's own accesses before `time`.
typedef struct FenceRelease {
    VectorClock *earlier;
    uint32_t time;
} FenceRelease;

typedef struct ThreadOrder {
    VectorClock *known;
    VectorClock *glimpsed;  // through a strong read that no fence has followed yet
    FenceRelease fenced[2]; // by MemoryScope
} ThreadOrder;

typedef struct Ordering {
    uint64_t block;
    uint32_t thread_count;
    uint32_t now;
    uint32_t barrier_time; // every access before it is ordered before the whole block
    bool has_signals;      // a fence or a flag has been used
    bool overflowed;       // it has lost track, and its answers are worthless

    VectorClock *known, *fenced[2]; // by every thread
    ThreadOrder *threads;           // NULL until a thread knows more than the block
    bool threads_differ;
    Signals own_signals;     // in shared memory, or released to this block alone
    Signals *launch_signals; // may be NULL: they then count as the block's own

    uint32_t grid_syncs; // that the block has arrived at
    bool has_polled_grid;
    const VectorClock *known_on_arrival; // only to be compared with `known`
} Ordering;

// `now` is 1 or more.
Ordering ordering_start(uint64_t block, uint32_t thread_count, uint32_t now,
                        Signals *launch_signals);
void ordering_free(Ordering *ordering);

void ordering_barrier(Ordering *ordering, const BarrierRelease *release);
void ordering_warp_sync(Ordering *ordering, uint32_t warp, uint32_t lanes, bool orders_memory);
void ordering_fence(Ordering *ordering, const FenceEvent *fence);
// Call it after the access itself has been recorded.
void ordering_strong_access(Ordering *ordering, const AccessEvent *access, const Dim3 *indices);

// All that comes before what the thread does next, as a new reference.
VectorClock *ordering_known_by(Ordering *ordering, uint32_t thread);

// Whether what thread `other` of `block` did at `time` comes before what `thread` does now. A
// volatile or atomic access needs no fence to see what its thread has glimpsed.
bool ordering_knows(const Ordering *ordering, uint32_t thread, bool is_strong, uint64_t block,
                    uint32_t other, uint32_t time);
