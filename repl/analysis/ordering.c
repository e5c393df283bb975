#include "analysis/ordering.h"

#include "ptx/ptx.h"

// Threads that meet: a lane mask for each of `count` warps, from `first`.
typedef struct Group {
    uint32_t first, count;
    const uint32_t *masks;
} Group;

Ordering ordering_start(uint64_t block, uint32_t thread_count, uint32_t now,
                        Signals *launch_signals) {
    return (Ordering){.block = block,
                      .thread_count = thread_count,
                      .now = now,
                      .barrier_time = now,
                      .launch_signals = launch_signals};
}

static uint32_t tick(Ordering *ordering) {
    if (ordering->now == UINT32_MAX)
        ordering->overflowed = true;
    else
        ordering->now++;
    return ordering->now;
}

static ThreadOrder *thread_at(Ordering *ordering, uint32_t thread) {
    if (!ordering->threads)
        ordering->threads =
            mem_alloc(mem_align_up(ordering->thread_count, WARP_LANES) * sizeof(ThreadOrder));
    ordering->threads_differ = true;
    return &ordering->threads[thread];
}

// Moves all that the lanes know into `pooled`, which is then no thread's but the group's.
static void pool_warp(Ordering *ordering, uint32_t warp, uint32_t lanes, ThreadOrder *pooled) {
    uint32_t times[2][WARP_LANES] = {0};
    bool has_fenced[2] = {0};
    LANES_EACH (lane, lanes) {
        ThreadOrder *thread = thread_at(ordering, warp * WARP_LANES + lane);
        vector_clock_take(&pooled->known, thread->known);
        vector_clock_take(&pooled->known, thread->glimpsed);
        for (int scope = 0; ordering->has_signals && scope < 2; scope++) {
            vector_clock_take(&pooled->fenced[scope].earlier, thread->fenced[scope].earlier);
            times[scope][lane] = thread->fenced[scope].time;
            has_fenced[scope] |= thread->fenced[scope].time != 0;
        }
        *thread = (ThreadOrder){0};
    }
    for (int scope = 0; scope < 2; scope++)
        if (has_fenced[scope])
            vector_clock_take(&pooled->fenced[scope].earlier,
                              vector_clock_of_lanes(ordering->block, warp, times[scope]));
}

static void forget(ThreadOrder *thread) {
    vector_clock_drop(&thread->known);
    vector_clock_drop(&thread->glimpsed);
    for (int scope = 0; scope < 2; scope++) vector_clock_drop(&thread->fenced[scope].earlier);
}

static VectorClock *lanes_until(const Ordering *ordering, uint32_t warp, uint32_t lanes,
                                uint32_t time) {
    uint32_t times[WARP_LANES] = {0};
    LANES_EACH (lane, lanes) times[lane] = time;
    return vector_clock_of_lanes(ordering->block, warp, times);
}

static void meet(Ordering *ordering, Group group, bool orders_memory) {
    ThreadOrder pooled = {0};
    uint32_t time = tick(ordering);
    for (uint32_t i = 0; i < group.count; i++) {
        uint32_t warp = group.first + i, lanes = group.masks[i];
        pool_warp(ordering, warp, lanes, &pooled);
        if (orders_memory && lanes)
            vector_clock_take(&pooled.known, lanes_until(ordering, warp, lanes, time));
    }
    for (uint32_t i = 0; i < group.count; i++) {
        LANES_EACH (lane, group.masks[i]) {
            ThreadOrder *thread = thread_at(ordering, (group.first + i) * WARP_LANES + lane);
            vector_clock_add(&thread->known, pooled.known);
            for (int scope = 0; ordering->has_signals && scope < 2; scope++)
                vector_clock_add(&thread->fenced[scope].earlier, pooled.fenced[scope].earlier);
        }
    }
    forget(&pooled);
}

static uint32_t warp_count(const Ordering *ordering) {
    return warps_of(ordering->thread_count);
}

// A grid.sync() is a release and an acquire too, but taken as such it would cost each block a join
// of every block's time. So each releases only its own, and then takes the whole in place of what
// it knew. No block is more than two grid.sync() calls ahead of another, so four addresses serve.
static uint64_t grid_signal(const Ordering *ordering) {
    return 1 + ordering->grid_syncs % 4;
}

static void arrive_in_grid(Ordering *ordering) {
    VectorClock *own = vector_clock_of_block(ordering->block, ordering->barrier_time);
    ordering->grid_syncs++;
    ordering->known_on_arrival = ordering->known;
    if (!signals_release(ordering->launch_signals, grid_signal(ordering), own))
        ordering->overflowed = true;
    vector_clock_drop(&own);
}

static void pass_grid_sync(Ordering *ordering) {
    if (ordering->known == ordering->known_on_arrival) vector_clock_drop(&ordering->known);
    vector_clock_add(&ordering->known,
                     signals_find(ordering->launch_signals, grid_signal(ordering)));
    ordering->has_polled_grid = false;
}

void ordering_barrier(Ordering *ordering, const BarrierRelease *release) {
    if (!release->whole_block) {
        meet(ordering, (Group){0, warp_count(ordering), release->arrived}, true);
        return;
    }
    ordering->barrier_time = tick(ordering);
    if (ordering->has_polled_grid) pass_grid_sync(ordering);
    if (!ordering->threads_differ) return;
    ThreadOrder pooled = {0};
    for (uint32_t warp = 0; warp < warp_count(ordering); warp++)
        pool_warp(ordering, warp, UINT32_MAX, &pooled);
    // Without signals, threads have learnt only of each other, which the barrier now covers.
    if (ordering->has_signals) vector_clock_add(&ordering->known, pooled.known);
    for (int scope = 0; scope < 2; scope++)
        vector_clock_add(&ordering->fenced[scope], pooled.fenced[scope].earlier);
    forget(&pooled);
    ordering->threads_differ = false;
}

static bool has_news(const ThreadOrder *thread, const ThreadOrder *other) {
    if (thread->glimpsed || thread->known != other->known) return true;
    for (int scope = 0; scope < 2; scope++) {
        if (thread->fenced[scope].time) return true;
        if (thread->fenced[scope].earlier != other->fenced[scope].earlier) return true;
    }
    return false;
}

static bool any_has_news(const Ordering *ordering, uint32_t warp, uint32_t lanes) {
    if (!ordering->has_signals || !ordering->threads_differ) return false;
    const ThreadOrder *threads = ordering->threads + (size_t)warp * WARP_LANES;
    LANES_EACH (lane, lanes)
        if (has_news(&threads[lane], &threads[__builtin_ctz(lanes)])) return true;
    return false;
}

// A shuffle or a vote orders no access of its own lanes, but it may pass on the news of a flag.
void ordering_warp_sync(Ordering *ordering, uint32_t warp, uint32_t lanes, bool orders_memory) {
    if (orders_memory || any_has_news(ordering, warp, lanes))
        meet(ordering, (Group){warp, 1, &lanes}, orders_memory);
}

static VectorClock *known_by_block(const Ordering *ordering) {
    VectorClock *known = vector_clock_of_block(ordering->block, ordering->barrier_time);
    vector_clock_add(&known, ordering->known);
    return known;
}

static void fence_thread(Ordering *ordering, uint32_t rank, const FenceEvent *fence,
                         VectorClock *common) {
    ThreadOrder *thread = thread_at(ordering, rank);
    if (fence->order != ORDER_RELEASE) {
        vector_clock_take(&thread->known, thread->glimpsed);
        thread->glimpsed = NULL;
    }
    if (fence->order == ORDER_ACQUIRE) return;
    FenceRelease *fenced = &thread->fenced[fence->scope];
    vector_clock_add(&fenced->earlier, common);
    vector_clock_add(&fenced->earlier, thread->known);
    fenced->time = ordering->now;
}

void ordering_fence(Ordering *ordering, const FenceEvent *fence) {
    VectorClock *common = known_by_block(ordering);
    ordering->has_signals = true;
    tick(ordering);
    for (uint32_t i = 0; i < EVENT_MAX_WARPS; i++) {
        uint32_t first = (fence->threads.first_warp + i) * WARP_LANES;
        LANES_EACH (lane, fence->threads.masks[i])
            fence_thread(ordering, first + lane, fence, common);
    }
    vector_clock_drop(&common);
}

// All that a strong write by this thread now releases. The thread keeps it, for its next one.
static VectorClock *ready_to_release(Ordering *ordering, uint32_t rank, MemoryScope scope) {
    FenceRelease *fenced = &thread_at(ordering, rank)->fenced[scope];
    if (fenced->time)
        vector_clock_take(&fenced->earlier, lanes_until(ordering, rank / WARP_LANES,
                                                        1u << rank % WARP_LANES, fenced->time));
    fenced->time = 0;
    vector_clock_add(&fenced->earlier, ordering->fenced[scope]);
    return fenced->earlier;
}

static Signals *widest_signals(Ordering *ordering, const AccessEvent *access) {
    bool is_wide = ordering->launch_signals && access->region->space == SPACE_GLOBAL &&
                   access->scope == SCOPE_DEVICE;
    return is_wide ? ordering->launch_signals : &ordering->own_signals;
}

static void release(Ordering *ordering, const AccessEvent *access, uint32_t rank,
                    uint64_t address) {
    for (MemoryScope scope = SCOPE_BLOCK; scope <= SCOPE_DEVICE; scope++) {
        Signals *signals =
            scope == SCOPE_DEVICE ? widest_signals(ordering, access) : &ordering->own_signals;
        if (!signals_release(signals, address, ready_to_release(ordering, rank, scope)))
            ordering->overflowed = true;
    }
}

static void acquire(Ordering *ordering, const AccessEvent *access, uint32_t rank, uint64_t address,
                    bool at_once) {
    Signals *tables[] = {&ordering->own_signals, widest_signals(ordering, access)};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        VectorClock *released = signals_find(tables[i], address);
        if (!released) continue;
        ThreadOrder *thread = thread_at(ordering, rank);
        vector_clock_add(at_once ? &thread->known : &thread->glimpsed, released);
        ordering->has_signals = true;
    }
}

static bool draws_ticket(const AccessEvent *access) {
    const PtxInstruction *atomic = access->instruction;
    return access->op == MEMORY_ATOMIC &&
           (ptx_has_modifier(atomic, "add") || ptx_has_modifier(atomic, "inc") ||
            ptx_has_modifier(atomic, "dec"));
}

void ordering_strong_access(Ordering *ordering, const AccessEvent *access, const Dim3 *indices) {
    if (ordering->launch_signals && access->region->is_grid_workspace) {
        ordering->has_polled_grid = access->op == MEMORY_LOAD;
        if (access->op == MEMORY_ATOMIC) arrive_in_grid(ordering);
        return;
    }
    bool reads = access->op != MEMORY_STORE && !access->result_unused;
    bool writes = access->op != MEMORY_LOAD;
    if (writes && access->order >= ORDER_RELEASE)
        ordering_fence(ordering, &(FenceEvent){access->instruction, access->threads, ORDER_RELEASE,
                                               access->scope});
    if (!ordering->has_signals && !(reads && widest_signals(ordering, access)->count)) return;
    bool at_once =
        access->order == ORDER_ACQUIRE || access->order == ORDER_ACQ_REL || draws_ticket(access);
    const EventRegion *region = access->region;
    uint64_t start = region->space == SPACE_SHARED ? region->shared_offset : region->start;
    AccessLanes lanes;
    lanes_of_access(&lanes, access, indices);
    for (uint32_t i = 0; i < lanes.count; i++) {
        uint64_t address = start + lanes.offsets[i];
        if (reads) acquire(ordering, access, lanes.threads[i], address, at_once);
        if (writes && ordering->has_signals) release(ordering, access, lanes.threads[i], address);
    }
}

VectorClock *ordering_known_by(Ordering *ordering, uint32_t thread) {
    VectorClock *known = known_by_block(ordering);
    if (ordering->threads_differ) vector_clock_add(&known, ordering->threads[thread].known);
    vector_clock_take(&known, lanes_until(ordering, thread / WARP_LANES, 1u << thread % WARP_LANES,
                                          tick(ordering)));
    return known;
}

bool ordering_knows(const Ordering *ordering, uint32_t thread, bool is_strong, uint64_t block,
                    uint32_t other, uint32_t time) {
    if (vector_clock_has(ordering->known, block, other, time)) return true;
    if (!ordering->threads_differ) return false;
    const ThreadOrder *own = &ordering->threads[thread];
    return vector_clock_has(own->known, block, other, time) ||
           (is_strong && vector_clock_has(own->glimpsed, block, other, time));
}

void ordering_free(Ordering *ordering) {
    for (uint32_t i = 0; ordering->threads_differ && i < ordering->thread_count; i++)
        forget(&ordering->threads[i]);
    free(ordering->threads);
    vector_clock_drop(&ordering->known);
    for (int scope = 0; scope < 2; scope++) vector_clock_drop(&ordering->fenced[scope]);
    signals_free(&ordering->own_signals);
    ordering->threads = NULL;
    ordering->threads_differ = false;
}
