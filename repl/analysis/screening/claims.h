// How the blocks of a launch have used the granules of one allocation, in two bits each: one for a
// load, the other for an access that commutes, and both for a store.
//
// Each block claims all that it has used at once, when it has ended. So a claim that conflicts with
// an earlier one is a conflict between blocks, whichever came first, and no block needs a turn.
#pragma once

#include <stdatomic.h>

#include "analysis/screening/summary.h"

typedef _Atomic uint64_t ClaimWord; // the first bits of its granules, and then the second

typedef struct Claims {
    DeviceAddress start;
    uint64_t size;
    unsigned granule_bits;
    _Atomic uint64_t commuting; // what commutes in this allocation; 0 until something does
    ClaimWord *words;
    size_t page_count;
    _Atomic uint64_t written; // granules, of queues that have been closed
    atomic_bool has_claims[]; // for each page of words
} Claims;

enum { CLAIM_QUEUE_LENGTH = 64 };

// One host thread's claims in one allocation. An atomic operation waits for all earlier stores, so
// they are made many at a time. Start with the first member.
typedef struct ClaimQueue {
    Claims *claims;
    uint64_t written; // granules that it was the first to claim so
    size_t count;
    struct {
        uint64_t number, bits;
    } items[CLAIM_QUEUE_LENGTH];
} ClaimQueue;

// NULL if the host has no room.
Claims *claims_new(const Launch *launch, const EventRegion *region, unsigned granule_bits);
void claims_free(Claims *claims);

// Both are false if a claim conflicts. `origin` counts words.
bool claim_queue_add(ClaimQueue *queue, LogSummary summary, int64_t origin);
bool claim_queue_close(ClaimQueue *queue);

// Takes out of `threads` those whose granules other blocks have claimed for what commutes.
void claims_drop_commuting(const Claims *claims, const AccessEvent *access, EventThreads *threads);

// Tells what has been stored to or updated, after the last claim.
void claims_tell_stores(const Claims *claims,
                        void (*tell)(void *context, const StoredBytes *stored), void *context);
