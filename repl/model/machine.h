// One SM while it replays traces, for replay.c and replay_memory.c. Each pipe serves in order of
// arrival. What the whole card shares is as much slower as there are SMs that use it.
#pragma once

#include "model/l1_cache.h"
#include "model/replay.h"

enum { SCHEDULERS = 4, SWAP_WORDS = 256 };

typedef struct SmModel {
    const ReplayPlan *plan;
    const CardTable *card;
    ReplayResult *result;
    double free_at[SCHEDULERS][PIPES]; // a pipe that is not a scheduler's own is in the first row
    L1Cache l1;
    double drained_at; // when the last store has arrived

    // DRAM's recent work, fading with time.
    double dram_seen_at, dram_reading, dram_writing;
    double local_missed; // the share of local memory that L2 cannot hold
} SmModel;

// Where a step stands.
typedef struct IssuedStep {
    unsigned scheduler, warp_slot;
    uint32_t site;
    uint32_t requests; // that it makes, such as one for each texel that is filtered
    double at;
    double block_place;   // from 0 to 1, in the order of the replay
    uint64_t alias;       // sets apart the addresses of a block that is replayed a second time
    double *swap_free_at; // of its block's words
} IssuedStep;

// When the pipe starts on it.
static inline double machine_reserve(SmModel *machine, const IssuedStep *issue, Pipe pipe,
                                     double at, double cycles) {
    bool is_own = pipe <= PIPE_ACCESS;
    double *free_at = &machine->free_at[is_own ? issue->scheduler : 0][pipe];
    double start = MAX(at, *free_at);
    *free_at = start + cycles;
    machine->result->scheduler_busy[is_own ? issue->scheduler : 0][pipe] += cycles;
    machine->result->sites[issue->site].busy[pipe] += (float)cycles;
    return start;
}

typedef struct AccessTimes {
    double goes_on; // the warp
    double done;    // the result is there
} AccessTimes;

AccessTimes machine_access(SmModel *machine, const IssuedStep *issue, const MemoryRequest *request,
                           const RequestLine *lines);
