#include "model/schedule.h"

#include <math.h>

enum {
    WINDOW = 160,         // steps that are looked at, from the first that has not been placed
    OTHER_REGISTERS = 14, // hold what lasts beyond the block, such as pointers and sums
    LEAST_WORDS = 8,
};

typedef struct Node {
    double height; // cycles from its start to the block's end
    double done;   // when its result is expected
    bool is_placed;
    unsigned words, users; // of its result, and the steps that have yet to use that
    uint32_t after; // the steps before this one that it may not pass; the last of them, plus 1
} Node;

typedef struct Scheduler {
    const MachineStep *steps;
    Node *nodes;
    uint32_t count;
    const MachineSite *sites;
    const CardTable *card;
    double now;
    int held_words, most_words;
} Scheduler;

static const PtxInstruction *instruction_of(const Scheduler *scheduler, uint32_t step) {
    return scheduler->sites[scheduler->steps[step].site].instruction;
}

static double latency_of(const Scheduler *scheduler, uint32_t step) {
    Operation operation = scheduler->steps[step].cost.operation;
    if (!operation_is_access(operation)) return scheduler->card->operations[operation].latency;
    if (operation == OPERATION_STORE) return 1;
    bool is_shared = instruction_of(scheduler, step)->space == PTX_SHARED;
    return is_shared ? scheduler->card->shared_latency : scheduler->card->l2_latency;
}

static unsigned result_words(const Scheduler *scheduler, uint32_t step) {
    const MachineSite *site = &scheduler->sites[scheduler->steps[step].site];
    const PtxInstruction *instruction = site->instruction;
    if (instruction->opcode == PTX_OP_SETP || instruction->space == PTX_PARAM) return 0;
    bool is_address = site->cost.operation != OPERATION_LOAD && instruction->types[0] == PTX_S64;
    if (is_address) return 0;
    unsigned bytes = ptx_type_size(instruction->types[0]) * instruction->vector;
    return divide_up(MAX(bytes, site->width), 4);
}

// The step that gives a value, or `count` if it comes from outside the block.
static uint32_t step_of(const Scheduler *scheduler, ValueSlot slot) {
    return slot && slot <= scheduler->count ? slot - 1 : scheduler->count;
}

static bool may_overlap(const PtxInstruction *a, const PtxInstruction *b) {
    if (a->space != b->space && a->space != PTX_GENERIC && b->space != PTX_GENERIC) return false;
    if (ptx_has_modifier(a, "nc") || ptx_has_modifier(b, "nc")) return false;
    const PtxOperand *first = ptx_address(a), *second = ptx_address(b);
    if (!first || !second || first->items->kind != second->items->kind) return true;
    bool has_same_base = first->items->index == second->items->index;
    return !has_same_base || first->value == second->value;
}

// Whether two accesses keep their order.
static bool conflict(const Scheduler *scheduler, uint32_t earlier, uint32_t later) {
    const PtxInstruction *a = instruction_of(scheduler, earlier);
    const PtxInstruction *b = instruction_of(scheduler, later);
    Operation first = scheduler->steps[earlier].cost.operation;
    if (!operation_is_access(first)) return false;
    if (first == OPERATION_LOAD && scheduler->steps[later].cost.operation == OPERATION_LOAD)
        return ptx_has_modifier(a, "volatile") && ptx_has_modifier(b, "volatile");
    return may_overlap(a, b);
}

static void find_obstacles(Scheduler *scheduler) {
    for (uint32_t step = 0; step < scheduler->count; step++) {
        if (!operation_is_access(scheduler->steps[step].cost.operation)) continue;
        uint32_t *after = &scheduler->nodes[step].after;
        for (uint32_t at = step; !*after && at > step - MIN(step, WINDOW); at--)
            if (conflict(scheduler, at - 1, step)) *after = at;
    }
}

static void find_heights(Scheduler *scheduler) {
    for (uint32_t step = scheduler->count; step--;) {
        Node *node = &scheduler->nodes[step];
        node->height += latency_of(scheduler, step);
        if (node->users) node->words = result_words(scheduler, step);
        for (uint32_t i = 0; i < scheduler->steps[step].source_count; i++) {
            Node *source = &scheduler->nodes[step_of(scheduler, scheduler->steps[step].sources[i])];
            source->height = MAX(source->height, node->height);
            source->users++;
        }
        if (!node->after) continue;
        Node *obstacle = &scheduler->nodes[node->after - 1];
        obstacle->height = MAX(obstacle->height, node->height);
    }
}

// When it could start, or a negative number if something else must come first.
static double earliest_start(const Scheduler *scheduler, uint32_t step) {
    const Node *node = &scheduler->nodes[step];
    if (node->after && !scheduler->nodes[node->after - 1].is_placed) return -1;
    double start = scheduler->now;
    for (uint32_t i = 0; i < scheduler->steps[step].source_count; i++) {
        const Node *source =
            &scheduler->nodes[step_of(scheduler, scheduler->steps[step].sources[i])];
        if (!source->is_placed) return -1;
        start = MAX(start, source->done);
    }
    return start;
}

static bool waits(const Scheduler *scheduler, uint32_t step) {
    return operation_kinds[scheduler->steps[step].cost.operation].waits;
}

static int added_words(const Scheduler *scheduler, uint32_t step) {
    int words = (int)scheduler->nodes[step].words;
    for (uint32_t i = 0; i < scheduler->steps[step].source_count; i++) {
        const Node *source =
            &scheduler->nodes[step_of(scheduler, scheduler->steps[step].sources[i])];
        if (source->users == 1) words -= (int)source->words;
    }
    return words;
}

// `first` has not been placed, and all before it have. Nothing passes a step that is waited for,
// and nothing takes the registers that an earlier load will need.
static uint32_t choose(const Scheduler *scheduler, uint32_t first) {
    uint32_t best = first, end = MIN(scheduler->count, first + WINDOW);
    double best_start = INFINITY;
    int room = scheduler->most_words - scheduler->held_words;
    for (uint32_t step = first; step < end && !waits(scheduler, step); step++) {
        const Node *node = &scheduler->nodes[step];
        if (node->is_placed) continue;
        double start = earliest_start(scheduler, step);
        bool is_better = start < best_start ||
                         (start == best_start && node->height > scheduler->nodes[best].height);
        if (start >= 0 && is_better &&
            (step == first || added_words(scheduler, step) <= MAX(room, 0))) {
            best = step;
            best_start = start;
        }
        if (scheduler->steps[step].cost.operation == OPERATION_LOAD) room -= (int)node->words;
    }
    return best;
}

static void place(Scheduler *scheduler, uint32_t step) {
    Node *node = &scheduler->nodes[step];
    double start = earliest_start(scheduler, step);
    scheduler->now = start + 1;
    node->done = start + latency_of(scheduler, step);
    node->is_placed = true;
    scheduler->held_words += (int)node->words;
    for (uint32_t i = 0; i < scheduler->steps[step].source_count; i++) {
        Node *source = &scheduler->nodes[step_of(scheduler, scheduler->steps[step].sources[i])];
        if (!--source->users) scheduler->held_words -= (int)source->words;
    }
}

void schedule_steps(MachineStep *steps, uint32_t count, const MachineSite *sites,
                    const CardTable *card, unsigned registers) {
    MachineStep *written = mem_alloc((count + 1) * sizeof *written);
    if (count) memcpy(written, steps, count * sizeof *steps);
    Scheduler scheduler = {
        written, mem_alloc((count + 1) * sizeof(Node)),
        count,   sites,
        card,    .most_words = MAX((int)registers - OTHER_REGISTERS, LEAST_WORDS)};
    scheduler.nodes[count].is_placed = true;
    find_obstacles(&scheduler);
    find_heights(&scheduler);
    for (uint32_t placed = 0, first = 0; placed < count; placed++) {
        while (scheduler.nodes[first].is_placed) first++;
        uint32_t step = choose(&scheduler, first);
        place(&scheduler, step);
        steps[placed] = written[step];
    }
    free(scheduler.nodes);
    free(written);
}
