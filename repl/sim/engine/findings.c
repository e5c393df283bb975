#include "sim/engine/findings.h"

#include "base/order.h"
#include "sim/engine/bundle.h"
#include "sim/engine/gang.h"
#include "sim/engine/turn.h"

static int compare_indices(Dim3 a, Dim3 b) {
    if (a.z != b.z) return ORDER(a.z, b.z);
    if (a.y != b.y) return ORDER(a.y, b.y);
    return ORDER(a.x, b.x);
}

static int compare_threads(Dim3 block, Dim3 thread, Dim3 other_block, Dim3 other_thread) {
    int order = compare_indices(block, other_block);
    return order ? order : compare_indices(thread, other_thread);
}

// Adds up the counts, and keeps the earlier. A deadlock may follow from another fault, so gives
// way.
static bool merge_fault(Fault *into, const Fault *from) {
    if (!from->thread_count) return false;
    uint64_t count = into->thread_count + from->thread_count;
    bool replaces = !into->thread_count ||
                    compare_threads(from->block, from->thread, into->block, into->thread) < 0;
    if (into->thread_count && (into->kind == FAULT_DEADLOCK) != (from->kind == FAULT_DEADLOCK)) {
        replaces = into->kind == FAULT_DEADLOCK;
        count = replaces ? from->thread_count : into->thread_count;
    }
    if (replaces) {
        free(into->message);
        *into = *from;
        if (from->message) into->message = mem_strdup(from->message);
    }
    into->thread_count = count;
    return replaces;
}

// The same for faults that end threads, of which only the first wave's count.
static bool merge_failure(const Launch *launch, Fault *into, const Fault *from) {
    if (!into->thread_count || !from->thread_count) return merge_fault(into, from);
    uint64_t known = wave_end(launch, dim3_rank(launch->grid, into->block));
    uint64_t offered = wave_end(launch, dim3_rank(launch->grid, from->block));
    if (offered > known) return false;
    if (offered < known) into->thread_count = 0;
    return merge_fault(into, from);
}

static Fault placed(const Gang *gang, const Op *op, Mask lanes, Fault fault) {
    fault.instruction = op->instruction;
    unsigned first = mask_first(&lanes);
    fault.block = bundle_block_index(gang, first);
    fault.thread = bundle_thread_index(gang, first);
    // The launch ends at once, before any other block has come as far.
    if (fault.kind == FAULT_ENDLESS_LOOP) lanes = mask_and(lanes, bundle_member_lanes(gang, first));
    fault.thread_count = mask_count(lanes);
    return fault;
}

void findings_fault(Gang *gang, const Op *op, Mask lanes, Fault fault) {
    RunningGrid *grid = gang->block->grid;
    fault = placed(gang, op, lanes, fault);
    LaunchResult *findings = &gang->worker->findings;
    if (merge_failure(grid->launch, &findings->fault, &fault)) findings->places.count = 0;
    grid_note_fault(grid, gang->block->rank);
    gang_exit(gang, op, lanes, true);
}

const Op *findings_fault_all(Gang *gang, const Op *op, FaultKind kind, const char *message) {
    findings_fault(gang, op, gang->active, (Fault){.kind = kind, .message = (char *)message});
    return NULL;
}

static void merge_unwritten(LaunchResult *into, const Fault *read) {
    VEC_EACH (known, &into->unwritten) {
        if (known->instruction != read->instruction) continue;
        merge_fault(known, read);
        return;
    }
    VEC_PUSH(&into->unwritten, *read);
}

void findings_unwritten(Gang *gang, const Op *op, Mask lanes, Fault fault) {
    fault = placed(gang, op, lanes, fault);
    merge_unwritten(&gang->worker->findings, &fault);
}

static void merge_place(LaunchResult *result, LaunchPlace place) {
    VEC_EACH (known, &result->places) {
        if (known->instruction != place.instruction) continue;
        place.thread_count = known->thread_count += place.thread_count;
        if (compare_threads(place.block, place.thread, known->block, known->thread) < 0)
            *known = place;
        return;
    }
    VEC_PUSH(&result->places, place);
}

static void add_places_of_member(LaunchResult *result, const Block *block, unsigned member) {
    for (const Gang *gang = block->gangs; gang < block->gangs + block->gang_count; gang++) {
        Mask own = bundle_member_lanes(gang, member * block->grid->block_threads);
        VEC_EACH (path, &gang->paths) {
            Mask lanes = mask_and(path->lanes, own);
            if (!mask_any(lanes)) continue;
            unsigned first = mask_first(&lanes);
            merge_place(result,
                        (LaunchPlace){path->op->instruction, bundle_block_index(gang, first),
                                      bundle_thread_index(gang, first), mask_count(lanes)});
        }
    }
}

void findings_add_places(LaunchResult *result, const Block *block) {
    for (unsigned member = 0; member < block->members; member++)
        add_places_of_member(result, block, member);
}

// Takes the places of `found`.
static void report_places(Worker *worker, LaunchResult *found, const Op *endless) {
    VEC_EACH (place, &found->places)
        merge_fault(&found->fault, &(Fault){.kind = FAULT_DEADLOCK,
                                            .instruction = place->instruction,
                                            .block = place->block,
                                            .thread = place->thread,
                                            .thread_count = place->thread_count});
    if (endless) {
        found->fault.kind = FAULT_ENDLESS_LOOP;
        found->fault.instruction = endless->instruction;
    }
    findings_merge(worker->grid->launch, &worker->findings, found);
    launch_result_free(found);
}

void findings_deadlock(Worker *worker, const Block *block) {
    for (unsigned member = 0; member < block->members; member++) {
        LaunchResult found = {0};
        add_places_of_member(&found, block, member);
        report_places(worker, &found, NULL);
    }
    grid_note_fault(worker->grid, block->rank);
}

// The threads that stand at the start of the loop that `jump` closes.
static void keep_places_in_loop(LaunchResult *found, const Op *jump) {
    VEC_EACH (place, &found->places) {
        if (place->instruction != jump[jump->target].instruction) continue;
        found->places.items[0] = *place;
        found->places.count = 1;
    }
}

void findings_stuck(Worker *worker) {
    RunningGrid *grid = worker->grid;
    if (grid->has_fault) return; // they wait for a thread that it ended
    LaunchResult found = {0};
    VEC_EACH (block, &grid->aside) findings_add_places(&found, *block);
    const Op *endless = grid->aside.items[0]->endless;
    if (endless) keep_places_in_loop(&found, endless);
    if (grid->unstarted_blocks) grid->result->resident_blocks = grid->aside.count;
    report_places(worker, &found, endless);
}

void findings_merge(const Launch *launch, LaunchResult *into, LaunchResult *from) {
    if (merge_failure(launch, &into->fault, &from->fault)) {
        into->places.count = 0;
        VEC_EACH (place, &from->places) VEC_PUSH(&into->places, *place);
    }
    VEC_EACH (read, &from->unwritten) merge_unwritten(into, read);
}

static int compare_places(const void *first, const void *second) {
    const LaunchPlace *a = first, *b = second;
    return compare_threads(a->block, a->thread, b->block, b->thread);
}

static int compare_faults(const void *a, const void *b) {
    uint32_t x = ((const Fault *)a)->instruction->range.offset,
             y = ((const Fault *)b)->instruction->range.offset;
    return ORDER(x, y);
}

void findings_sort(LaunchResult *result) {
    if (result->places.count)
        qsort(result->places.items, result->places.count, sizeof(LaunchPlace), compare_places);
    if (result->unwritten.count)
        qsort(result->unwritten.items, result->unwritten.count, sizeof(Fault), compare_faults);
}
