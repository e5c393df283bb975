// Races in shared memory. Each block has its own shadow, so blocks are checked side by side.
//
// Most shared loads lie between two barriers with no store near them, and cannot race. So a load is
// only noted, in constant time, until a store comes to its part of the memory.
#include <pthread.h>

#include "analysis/event_log.h"
#include "analysis/shadow.h"

// Passed on from block to block. Time goes on, which makes the old records dead.
typedef struct BlockState {
    Detector detector;
    Shadow shadow;
    EventLog loads;
    unsigned part_shift;                // shared memory is seen as up to 64 parts of this many bits
    uint64_t stored_parts, noted_parts; // since the last barrier
    bool gave_up;
    struct BlockState *next_idle;
} BlockState;

typedef struct SharedRaces {
    Check check;
    pthread_mutex_t lock;
    BlockState *idle;
} SharedRaces;

static void forget_interval(BlockState *state) {
    state->loads.length = 0;
    state->stored_parts = state->noted_parts = 0;
}

static void begin_block(Observer *observer, EventBlock *block) {
    SharedRaces *races = (SharedRaces *)observer;
    const Inspection *inspection = races->check.inspection;
    pthread_mutex_lock(&races->lock);
    BlockState *state = races->idle;
    if (state) races->idle = state->next_idle;
    pthread_mutex_unlock(&races->lock);
    if (!state) state = mem_alloc(sizeof *state);
    uint32_t now = state->detector.ordering.now;
    if (now > INT32_MAX || state->gave_up) {
        shadow_free(&state->shadow);
        now = 0;
    }
    state->shadow.size = block->shared_bytes;
    state->detector = (Detector){
        inspection, ordering_start(block->rank, inspection->block_threads, now + 1, NULL),
        .is_shared = true};
    while (block->shared_bytes >> state->part_shift >= 64) state->part_shift++;
    state->gave_up = false;
    forget_interval(state);
    block->state = state;
}

static void end_block(Observer *observer, EventBlock *block) {
    SharedRaces *races = (SharedRaces *)observer;
    BlockState *state = block->state;
    if (state->gave_up && block->has_turn)
        races->check.left_out = "races in shared memory: a block synchronised too often to follow";
    check_end_block(&races->check, block, &state->detector.findings);
    ordering_free(&state->detector.ordering);
    pthread_mutex_lock(&races->lock);
    state->next_idle = races->idle;
    races->idle = state;
    pthread_mutex_unlock(&races->lock);
}

static void record(BlockState *state, const AccessEvent *access, uint32_t time) {
    state->gave_up = state->gave_up || !shadow_access(&state->shadow, &state->detector, access,
                                                      access->region->shared_offset, time);
}

static void record_noted_loads(BlockState *state) {
    uint32_t threads = state->detector.inspection->block_threads;
    size_t cursor = 0;
    for (const LoggedEvent *load; (load = event_log_next(&state->loads, &cursor, threads));)
        record(state, &load->access, load->time);
    state->loads.length = 0;
    state->noted_parts = 0;
}

static uint64_t parts_of(const BlockState *state, const AccessEvent *access) {
    uint64_t start = access->region->shared_offset;
    unsigned first = (start + access->low) >> state->part_shift;
    unsigned last = (start + MIN(access->high, access->region->size) - 1) >> state->part_shift;
    return UINT64_MAX << first & UINT64_MAX >> (63 - last);
}

static void see_shared(BlockState *state, const AccessEvent *access) {
    const Detector *detector = &state->detector;
    uint64_t parts = parts_of(state, access);
    if (access->op == MEMORY_LOAD && !(parts & state->stored_parts)) {
        event_log_add(&state->loads,
                      &(LoggedEvent){LOGGED_ACCESS, detector->ordering.now, .access = *access},
                      detector->inspection->block_threads);
        state->noted_parts |= parts;
        if (event_log_is_long(&state->loads)) record_noted_loads(state);
        return;
    }
    if (access->op != MEMORY_LOAD) state->stored_parts |= parts;
    if (parts & state->noted_parts) record_noted_loads(state);
    record(state, access, detector->ordering.now);
}

static void see_access(Observer *observer, EventBlock *block, const AccessEvent *access) {
    BlockState *state = block->state;
    if (access->region->space == SPACE_SHARED) see_shared(state, access);
    if (access->order != ORDER_WEAK)
        ordering_strong_access(&state->detector.ordering, access,
                               ((Check *)observer)->inspection->indices);
}

static void see_barrier(Observer *observer, EventBlock *block, const BarrierRelease *release) {
    (void)observer;
    BlockState *state = block->state;
    ordering_barrier(&state->detector.ordering, release);
    if (release->whole_block) forget_interval(state);
}

static void see_warp_sync(Observer *observer, EventBlock *block, const WarpSyncEvent *event) {
    (void)observer;
    BlockState *state = block->state;
    for (uint32_t rest = event->lanes; rest;)
        ordering_warp_sync(&state->detector.ordering, event->warp, lanes_take_group(event, &rest),
                           event->orders_memory);
}

static void see_fence(Observer *observer, EventBlock *block, const FenceEvent *fence) {
    (void)observer;
    BlockState *state = block->state;
    ordering_fence(&state->detector.ordering, fence);
}

static void close_check(Check *check) {
    SharedRaces *races = (SharedRaces *)check;
    for (BlockState *state = races->idle, *next; state; state = next) {
        next = state->next_idle;
        shadow_free(&state->shadow);
        event_log_free(&state->loads);
        free(state);
    }
    pthread_mutex_destroy(&races->lock);
}

Check *check_shared_races(const Inspection *inspection) {
    if (inspection->launch->screens_shared) return NULL;
    if (!inspection->has_shared || inspection->block_threads == 1) return NULL;
    SharedRaces *races = mem_alloc(sizeof *races);
    races->check.observer = (Observer){.spaces = 1u << SPACE_SHARED | 1u << SPACE_GLOBAL,
                                       .block_begin = begin_block,
                                       .block_end = end_block,
                                       .access = see_access,
                                       .barrier_release = see_barrier,
                                       .warp_sync = see_warp_sync,
                                       .fence = see_fence};
    races->check.close = close_check;
    pthread_mutex_init(&races->lock, NULL);
    return &races->check;
}
