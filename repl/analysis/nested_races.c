#include "analysis/nested_races.h"

#include "analysis/grid_shadow.h"
#include "analysis/ordering.h"
#include "ptx/ptx.h"

typedef struct FamilyGrid {
    const char *title;
    Dim3 grid, block;
    uint32_t parent;
    uint64_t whole; // a block's number that stands for all of its own, which follow it
} FamilyGrid;

// What the threads of one or more events have in common.
typedef struct AccessStep {
    const PtxInstruction *instruction;
    uint64_t block; // its number in the family
    uint32_t grid, time;
    MemoryOp op;
    bool is_strong, has_value;
} AccessStep;

struct NestedRaces {
    Observer observer;
    QueueMarks marks;
    GridShadow shadow;
    Signals signals;
    VEC(FamilyGrid) grids;
    VEC(AccessStep) steps;
    uint64_t block_count;
    bool is_lost;
    Arena titles;

    // Of the grid that is running.
    const DiagnosticContext *diagnostics;
    VectorClock *after;
    VEC(VectorClock *) requests; // by slot
    VEC(Dim3) indices;           // the threadIdx of each rank
    Findings *findings;
    Arena *arena;
};

enum { RECENT_STEPS = 64 };

typedef struct NestedBlock {
    Ordering ordering;
    uint32_t recent[RECENT_STEPS]; // by a hash of the instruction, so that a loop adds no more
} NestedBlock;

// One thread's access to one word.
typedef struct CellVisit {
    NestedRaces *races;
    const Ordering *ordering;
    const AccessEvent *event;
    CellAccess access;
    uint64_t offset;      // of its first byte, in the region
    const uint8_t *value; // of that byte and the rest, if they are known
} CellVisit;

// Messages

static void explain(const DiagnosticContext *diagnostics, const Finding *race, Error *warning) {
    error_set(warning, "race in global memory between %s and %s", race->text, diagnostics->title);
    ContextLine first = context_line(diagnostics, race->first.instruction);
    ContextLine second = context_line(diagnostics, race->second.instruction);
    describe_context_line(warning, first);
    if (context_line_order(first, second)) describe_context_line(warning, second);
    error_note(warning, "%s", race->name);
}

static bool is_ancestor(const NestedRaces *races, uint32_t grid) {
    uint32_t at = races->diagnostics->child;
    while (at > grid) at = races->grids.items[at].parent;
    return at == grid;
}

static const char *advice_for(const NestedRaces *races, const AccessStep *earlier) {
    if (!is_ancestor(races, earlier->grid))
        return "Kernels in different streams run in any order, and each block has a default stream "
               "of its own. Give both one stream, join the streams with an event, or launch the "
               "second into cudaStreamTailLaunch.";
    if (earlier->op == MEMORY_LOAD)
        return "A kernel cannot wait for its children, so it may never see what they write. Read "
               "their results in a kernel that is launched into cudaStreamTailLaunch.";
    return "A child is sure to see only what came before its launch: in the launching thread, or "
           "in its block before a __syncthreads(). Another block must call __threadfence() and "
           "then set a flag. A launch into cudaStreamTailLaunch waits for the whole grid.";
}

static void put_party(Text *text, const NestedRaces *races, CellAccess access) {
    const AccessStep *step = &races->steps.items[access.step];
    const FamilyGrid *grid = &races->grids.items[step->grid];
    describe_ranks(text, grid->grid, grid->block, step->block - grid->whole - 1, access.thread);
    text_printf(text, " of %s", grid->title);
    bool is_namesake =
        step->grid != races->diagnostics->child && !strcmp(grid->title, races->diagnostics->title);
    if (is_namesake) text_printf(text, " (child %u)", step->grid);
    text_printf(text, " %s", describe_verb(step->op));
}

static void report(const CellVisit *visit, CellAccess old) {
    NestedRaces *races = visit->races;
    const DiagnosticContext *diagnostics = races->diagnostics;
    const AccessStep *earlier = &races->steps.items[old.step];
    const AccessEvent *event = visit->event;
    if (!findings_want(races->findings, FINDING_NESTED_RACE, earlier->instruction,
                       event->instruction, 0))
        return;
    Finding race = {.explain = explain,
                    .diagnostics = diagnostics,
                    .kind = FINDING_NESTED_RACE,
                    .first = {earlier->instruction, .op = earlier->op},
                    .second = {event->instruction, .op = event->op},
                    .cause = finding_cause_in(event->region),
                    .region = *event->region};
    const char *other = is_ancestor(races, earlier->grid) ? "a parent" : "another child";
    strncpy(race.text, other, sizeof race.text - 1);

    MemoryObject subject = finding_subject(diagnostics, &race);
    Text text = {0};
    put_party(&text, races, old);
    text_putc(&text, ' ');
    object_put_element(&text, &subject, (int64_t)visit->offset, MIN(event->size, CELL_BYTES));
    describe_full_line_number(&text, context_line(diagnostics, earlier->instruction));
    text_puts(&text, " and ");
    put_party(&text, races, visit->access);
    text_puts(&text, " it");
    describe_full_line_number(&text, context_line(diagnostics, event->instruction));
    text_printf(&text, ", in no fixed order\n%s", advice_for(races, earlier));
    race.name = arena_take_text(races->arena, &text);
    findings_add(races->findings, &race);
}

// Accesses

static bool is_ordered(const CellVisit *visit, CellAccess old) {
    const AccessStep *step = &visit->races->steps.items[old.step];
    uint64_t whole = visit->races->grids.items[step->grid].whole;
    uint32_t thread = visit->access.thread;
    bool is_strong = visit->event->order != ORDER_WEAK;
    if (ordering_knows(visit->ordering, thread, is_strong, whole, 0, 0)) return true;
    return ordering_knows(visit->ordering, thread, is_strong, step->block, old.thread, step->time);
}

static bool is_of_this_grid(const CellVisit *visit, CellAccess old) {
    return visit->races->steps.items[old.step].grid == visit->races->diagnostics->child;
}

static bool races_with(const CellVisit *visit, CellAccess old) {
    if (!(old.bytes & visit->access.bytes) || is_of_this_grid(visit, old)) return false;
    bool was_strong = visit->races->steps.items[old.step].is_strong;
    if (was_strong && visit->event->order != ORDER_WEAK) return false;
    return !is_ordered(visit, old);
}

static size_t first_byte(CellAccess access) {
    return __builtin_ctz(access.bytes);
}

// As when several set `found = 1`.
static bool repeats_value(const CellVisit *visit, const WrittenCell *cell) {
    if (!visit->value || !visit->races->steps.items[cell->access.step].has_value) return false;
    if (cell->access.bytes != visit->access.bytes) return false;
    size_t size = __builtin_popcount(visit->access.bytes);
    return !memcmp(cell->value + first_byte(visit->access), visit->value, size);
}

static bool is_needless(const CellVisit *visit, CellAccess read) {
    if (!read.step) return true;
    if (!is_of_this_grid(visit, read)) return is_ordered(visit, read);
    if (read.thread != visit->access.thread) return false;
    return visit->races->steps.items[read.step].block == visit->ordering->block;
}

// False if there is no room.
static bool keep_read(const CellVisit *visit, ReadCell *cell) {
    size_t place = is_needless(visit, cell->accesses[0]) ? 0 : 1;
    CellAccess old = cell->accesses[place];
    cell->accesses[place] = visit->access;
    if (!place || is_of_this_grid(visit, old) || is_needless(visit, old)) return true;
    return grid_shadow_keep_older(&visit->races->shadow, cell, old);
}

// The write then stands for the older reads.
static void check_reads(const CellVisit *visit, ReadCell *cell) {
    for (size_t i = 0; i < COUNT_OF(cell->accesses); i++)
        if (races_with(visit, cell->accesses[i])) report(visit, cell->accesses[i]);
    while (cell->older) {
        const OlderRead *read = &visit->races->shadow.older_reads.items[cell->older - 1];
        if (races_with(visit, read->access)) report(visit, read->access);
        cell->older = read->next;
    }
}

static void keep_write(const CellVisit *visit, WrittenCell *cell) {
    cell->access = visit->access;
    if (visit->value)
        memcpy(cell->value + first_byte(visit->access), visit->value,
               __builtin_popcount(visit->access.bytes));
}

static bool visit_cell(const CellVisit *visit, DeviceAddress address) {
    bool is_write = visit->event->op != MEMORY_LOAD;
    CellPage *page = grid_shadow_page(&visit->races->shadow, address, is_write);
    if (!page) return false;
    size_t at = address / CELL_BYTES % PAGE_CELLS;
    WrittenCell *written = page->writes ? &page->writes[at] : NULL;
    if (written && races_with(visit, written->access) && !repeats_value(visit, written))
        report(visit, written->access);
    if (!is_write) return keep_read(visit, &page->reads[at]);
    if (page->reads) check_reads(visit, &page->reads[at]);
    keep_write(visit, written);
    return true;
}

// 0 if there is no room for another.
static uint32_t find_step(NestedRaces *races, NestedBlock *state, const AccessEvent *event) {
    const Ordering *ordering = &state->ordering;
    uint32_t *recent = &state->recent[event->instruction->range.offset % RECENT_STEPS];
    AccessStep step = {event->instruction,   ordering->block, races->diagnostics->child,
                       ordering->now,        event->op,       event->order != ORDER_WEAK,
                       event->values != NULL};
    const AccessStep *known = &races->steps.items[*recent];
    bool is_alike = known->time == step.time && known->op == step.op;
    if (known->instruction == step.instruction && is_alike) return *recent;
    if (races->steps.count == UINT32_MAX) return 0;
    if (!grid_shadow_spend(&races->shadow, 2 * sizeof step)) return 0;
    VEC_PUSH(&races->steps, step);
    return *recent = races->steps.count - 1;
}

static bool visit_lanes(NestedRaces *races, NestedBlock *state, const AccessEvent *event) {
    CellVisit visit = {races, &state->ordering, event, .access = {find_step(races, state, event)}};
    if (!visit.access.step) return false;
    AccessLanes lanes;
    lanes_of_access(&lanes, event, races->indices.items);
    uint32_t first = event->threads.first_warp * WARP_LANES;
    uint32_t piece = MIN(event->size, CELL_BYTES);
    for (uint32_t i = 0; i < lanes.count; i++) {
        visit.access.thread = lanes.threads[i];
        size_t value_at = (size_t)(lanes.threads[i] - first) * event->size;
        for (uint32_t done = 0; done < event->size; done += piece) {
            visit.offset = lanes.offsets[i] + done;
            DeviceAddress address = event->region->start + visit.offset;
            visit.access.bytes = bits_below(piece) << address % CELL_BYTES & bits_below(CELL_BYTES);
            visit.value = event->values ? event->values + value_at + done : NULL;
            if (!visit_cell(&visit, address)) return false;
        }
    }
    return true;
}

static void note_requests(NestedRaces *races, Ordering *ordering, const AccessEvent *event) {
    AccessLanes lanes;
    lanes_of_access(&lanes, event, races->indices.items);
    for (uint32_t i = 0; i < lanes.count; i++) {
        DeviceAddress address = event->region->start + lanes.offsets[i];
        if (address < races->marks.first) continue;
        size_t slot = (address - races->marks.first) / races->marks.stride;
        while (races->requests.count <= slot) VEC_PUSH(&races->requests, NULL);
        vector_clock_take(&races->requests.items[slot],
                          ordering_known_by(ordering, lanes.threads[i]));
    }
}

static bool may_be_written(const NestedRaces *races, const EventRegion *region) {
    if (region->space != SPACE_GLOBAL) return false;
    if (region->variable || region->is_heap || region->is_target) return true;
    return races->diagnostics->launch->writes_anywhere;
}

static void see_access(Observer *observer, EventBlock *block, const AccessEvent *event) {
    NestedRaces *races = (NestedRaces *)observer;
    NestedBlock *state = block->state;
    if (races->is_lost) return;
    if (context_is_of_runtime(races->diagnostics, event)) {
        bool is_in_slots = event->region->start == races->diagnostics->queue_memory;
        if (is_in_slots && event->op == MEMORY_ATOMIC)
            note_requests(races, &state->ordering, event);
        return;
    }
    if (may_be_written(races, event->region) && !visit_lanes(races, state, event))
        races->is_lost = true;
    if (event->order != ORDER_WEAK)
        ordering_strong_access(&state->ordering, event, races->indices.items);
}

// Synchronisation

static Ordering *ordering_of(const EventBlock *block) {
    return &((NestedBlock *)block->state)->ordering;
}

static void see_barrier(Observer *observer, EventBlock *block, const BarrierRelease *release) {
    (void)observer;
    ordering_barrier(ordering_of(block), release);
}

static void see_warp_sync(Observer *observer, EventBlock *block, const WarpSyncEvent *event) {
    (void)observer;
    for (uint32_t rest = event->lanes; rest;)
        ordering_warp_sync(ordering_of(block), event->warp, lanes_take_group(event, &rest),
                           event->orders_memory);
}

static void see_fence(Observer *observer, EventBlock *block, const FenceEvent *fence) {
    (void)observer;
    ordering_fence(ordering_of(block), fence);
}

static void begin_block(Observer *observer, EventBlock *block) {
    NestedRaces *races = (NestedRaces *)observer;
    uint64_t number = races->grids.items[races->diagnostics->child].whole + 1 + block->rank;
    NestedBlock *state = mem_alloc(sizeof *state);
    state->ordering = ordering_start(number, races->indices.count, 1, &races->signals);
    vector_clock_add(&state->ordering.known, races->after);
    block->state = state;
}

static void end_block(Observer *observer, EventBlock *block) {
    ((NestedRaces *)observer)->is_lost |= ordering_of(block)->overflowed;
    ordering_free(ordering_of(block));
    free(block->state);
}

// Grids

NestedRaces *nested_races_open(QueueMarks marks, uint64_t memory) {
    NestedRaces *races = mem_alloc(sizeof *races);
    races->observer = (Observer){.spaces = 1u << SPACE_GLOBAL | 1u << SPACE_SHARED,
                                 .serial = true,
                                 .block_begin = begin_block,
                                 .block_end = end_block,
                                 .access = see_access,
                                 .barrier_release = see_barrier,
                                 .warp_sync = see_warp_sync,
                                 .fence = see_fence};
    races->marks = marks;
    races->shadow.budget = memory;
    VEC_PUSH(&races->steps, (AccessStep){0});
    return races;
}

static void forget_grid(NestedRaces *races) {
    vector_clock_drop(&races->after);
    VEC_EACH (request, &races->requests) vector_clock_drop(request);
    races->requests.count = 0;
    races->indices.count = 0;
}

Observer *nested_races_begin(NestedRaces *races, const DiagnosticContext *diagnostics,
                             VectorClock *after, Findings *findings, Arena *arena) {
    const Launch *launch = diagnostics->launch;
    forget_grid(races);
    VEC_PUSH(&races->grids,
             (FamilyGrid){arena_strdup(&races->titles, diagnostics->title), launch->grid,
                          launch->block, diagnostics->parent, races->block_count});
    races->block_count += 1 + dim3_volume(launch->grid);
    for (uint32_t rank = 0; rank < dim3_volume(launch->block); rank++)
        VEC_PUSH(&races->indices, dim3_index(launch->block, rank));
    races->diagnostics = diagnostics;
    races->findings = findings;
    races->arena = arena;
    vector_clock_add(&races->after, after);
    return &races->observer;
}

VectorClock *nested_races_at_end(NestedRaces *races) {
    VectorClock *end = vector_clock_of_block(races->grids.items[races->grids.count - 1].whole, 1);
    vector_clock_add(&end, races->after);
    return end;
}

VectorClock *nested_races_at_request(NestedRaces *races, size_t slot) {
    VectorClock *before = NULL;
    if (slot < races->requests.count) vector_clock_add(&before, races->requests.items[slot]);
    return before;
}

const char *nested_races_left_out(const NestedRaces *races) {
    return races->is_lost ? "races between kernels: the launch is too large to follow" : NULL;
}

void nested_races_close(NestedRaces *races) {
    if (!races) return;
    forget_grid(races);
    grid_shadow_free(&races->shadow);
    signals_free(&races->signals);
    VEC_FREE(&races->grids);
    VEC_FREE(&races->steps);
    VEC_FREE(&races->requests);
    VEC_FREE(&races->indices);
    arena_free(&races->titles);
    free(races);
}
