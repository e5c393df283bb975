// The use of an undefined value, in a program as it was written. This file follows control flow,
// calls and shuffles; tracker_compute.c and tracker_memory.c follow the rest.
#include "analysis/tracker.h"

static void copy_parameter(const TrackedStep *step, FramePlace to, FramePlace from, size_t size) {
    UndefinedStack *stack = &step->group->stack;
    UndefinedCell *targets = undefined_frame_bytes(stack, to, size);
    const UndefinedCell *sources = undefined_frame_bytes(stack, from, size);
    for (size_t i = 0; i < size; i++) {
        LaneSet undefined = sources[i].undefined;
        lane_set_keep(&undefined, &step->lanes);
        undefined_cell_define(&targets[i], &step->lanes);
        LANE_SET_EACH (lane, &undefined) {
            Undefined value = undefined_cell_get(&sources[i], lane);
            undefined_cell_set(&targets[i], lane, &value);
        }
    }
}

// call {(results), }callee{, (arguments)}{, prototype}
static const PtxOperand *call_list(const PtxInstruction *call, bool of_results) {
    static const PtxOperand none;
    size_t callee = ptx_callee(call) - call->operands;
    size_t at = of_results ? callee - 1 : callee + 1;
    if (at >= call->operand_count || call->operands[at].kind != PTX_OPERAND_LIST) return &none;
    return &call->operands[at];
}

// Passes the arguments into the step's function, or its results out.
static void pass_parameters(const TrackedStep *step, bool are_results) {
    const PtxFunction *callee = step->frame->function;
    const PtxInstruction *call = step->call->instruction;
    const PtxOperand *list = call_list(call, are_results);
    size_t count = are_results ? callee->result_count : callee->param_count;
    for (size_t i = 0; i < MIN(count, list->count); i++) {
        const PtxVariable *inner = are_results ? callee->results[i] : callee->params[i];
        const PtxVariable *outer = list->items[i].variable;
        FramePlace inside = {callee, step->call->depth, inner->offset};
        FramePlace outside = {call->function, step->call->depth - 1, outer->offset};
        copy_parameter(step, are_results ? outside : inside, are_results ? inside : outside,
                       MIN(inner->size, outer->size));
    }
}

// printf, malloc and the like have no code to follow.
static void define_external_results(const TrackedStep *step) {
    const PtxOperand *results = call_list(step->instruction, true);
    for (size_t i = 0; i < results->count; i++) {
        const PtxVariable *result = results->items[i].variable;
        FramePlace place = {step->frame->function, step->call ? step->call->depth : 0,
                            result->offset};
        UndefinedCell *cells = undefined_frame_bytes(&step->group->stack, place, result->size);
        for (size_t at = 0; at < result->size; at++)
            undefined_cell_define(&cells[at], &step->lanes);
    }
}

// Where the ways of a branch meet again, if all that they do is to set registers. Else NULL.
static const PtxInstruction *find_join(const PtxInstruction *branch) {
    const PtxFunction *function = branch->function;
    size_t join = branch - function->instructions + 1;
    for (size_t at = join - 1; at < join; at++) {
        const PtxInstruction *instruction = &function->instructions[at];
        if (instruction->opcode == PTX_OP_BRA && instruction->operands->index > at)
            join = MAX(join, instruction->operands->index);
        else if (!ptx_result(instruction) || instruction->opcode == PTX_OP_ATOM)
            return NULL;
    }
    return join < function->instruction_count ? &function->instructions[join] : NULL;
}

// `a > b ? a : b` uses `a` no more than fmaxf does. CUDA's own functions branch on their arguments
// too, and their results tell.
static void branch_on_undefined(const TrackedStep *step, LaneSet lanes) {
    const PtxInstruction *branch = step->instruction;
    TrackedGroup *group = step->group;
    const PtxInstruction *join = branch->opcode == PTX_OP_BRA ? find_join(branch) : NULL;
    if (!join) {
        if (sites_find(&step->tracker->inspection->sites, branch)->is_users)
            tracker_use_operand(step, &branch->guard, USE_BRANCH);
        return;
    }
    if (!group->joins) {
        group->branches = mem_alloc(EVENT_MAX_THREADS * sizeof(PtxInstruction *));
        group->joins = mem_alloc(EVENT_MAX_THREADS * sizeof(PtxInstruction *));
    }
    lane_set_remove(&lanes, &group->choosing.undefined);
    LANE_SET_EACH (lane, &lanes) {
        Undefined value = tracked_operand(step, &branch->guard, lane);
        value.bits = UINT64_MAX;
        value.is_significant = true;
        undefined_cell_set(&group->choosing, lane, &value);
        group->branches[lane] = branch;
        group->joins[lane] = join;
    }
}

// Whatever either way sets is undefined, whichever was taken.
static void finish_choices(const TrackedStep *step) {
    TrackedGroup *group = step->group;
    LaneSet lanes = group->choosing.undefined;
    lane_set_keep(&lanes, &step->lanes);
    LANE_SET_EACH (lane, &lanes) {
        if (step->instruction < group->joins[lane]) continue;
        Undefined value = undefined_cell_get(&group->choosing, lane);
        for (const PtxInstruction *at = group->branches[lane]; at < group->joins[lane]; at++)
            if (ptx_result(at)) tracked_put(step, at->operands, lane, value);
        undefined_cell_set(&group->choosing, lane, &(Undefined){0});
    }
}

static void apply_guard(TrackedStep *step, const StepEvent *event) {
    const PtxOperand *guard = &step->instruction->guard;
    LaneSet undefined = tracked_undefined(step, guard);
    if (lane_set_any(&undefined)) branch_on_undefined(step, undefined);
    if (step->instruction->opcode != PTX_OP_BRA) step->lanes = lanes_enabled(event);
}

static void offer_to_shuffle(const TrackedStep *step) {
    const PtxOperand *source = &step->instruction->operands[1];
    TrackedGroup *group = step->group;
    LaneSet undefined = tracked_undefined(step, source);
    undefined_cell_define(&group->offered, &step->lanes);
    LANE_SET_EACH (lane, &undefined) {
        Undefined value = tracked_operand(step, source, lane);
        undefined_cell_set(&group->offered, lane, &value);
    }
    const PtxInstruction *place = tracked_place(step);
    LANE_SET_EACH (lane, &step->lanes) group->shuffles[lane] = place;
    tracker_use_operand(step, source + 1, USE_ADDRESS);
}

// The access itself is told later.
static void prepare_access(const TrackedStep *step) {
    const PtxInstruction *instruction = step->instruction;
    const PtxOperand *result = ptx_result(instruction);
    for (size_t i = result != NULL; i < instruction->operand_count; i++) {
        const PtxOperand *operand = &instruction->operands[i];
        if (operand->kind == PTX_OPERAND_ADDRESS)
            tracker_use_operand(step, operand, USE_ADDRESS);
        else if (instruction->opcode != PTX_OP_ST)
            tracker_use_operand(step, operand, USE_RESULT);
    }
    const PtxOperand *address = ptx_address(instruction);
    if (address->count > 1) tracker_use_operand(step, &address->items[1], USE_ADDRESS); // a texel's
    if (result) tracked_define(step, result, &step->lanes);
}

static void see_step(Observer *observer, EventBlock *block, const StepEvent *event) {
    (void)observer;
    const PtxInstruction *instruction = event->instruction;
    TrackedStep step = tracked_step(block->state, instruction, event->call, &event->threads);
    if (instruction == instruction->function->instructions) {
        undefined_frame_enter(&step.group->stack, step.frame, &step.lanes);
        if (step.call) pass_parameters(&step, false);
    }
    if (lane_set_any(&step.group->choosing.undefined)) finish_choices(&step);
    if (instruction->guard.kind) apply_guard(&step, event);

    if (instruction->opcode == PTX_OP_RET) {
        if (step.call) pass_parameters(&step, true);
    } else if (instruction->opcode == PTX_OP_CALL) {
        define_external_results(&step);
    } else if (instruction->opcode == PTX_OP_SHFL) {
        offer_to_shuffle(&step);
    } else if (ptx_address(instruction)) {
        prepare_access(&step);
    } else if (ptx_result(instruction)) {
        tracker_compute(&step, event);
    }
}

static void see_warp_sync(Observer *observer, EventBlock *block, const WarpSyncEvent *event) {
    (void)observer;
    if (!event->sources) return;
    Tracker *tracker = block->state;
    TrackedGroup *group = &tracker->groups[event->warp / EVENT_MAX_WARPS];
    unsigned first = event->warp % EVENT_MAX_WARPS * WARP_LANES;
    LANES_EACH (lane, event->lanes) {
        unsigned source = event->sources[lane];
        Undefined value = undefined_cell_get(&group->offered, first + source);
        bool is_absent = source != lane && !((event->lanes & event->masks[lane]) >> source & 1);
        tracker->has_read_garbage |= is_absent;
        if (is_absent)
            value = (Undefined){.bits = tracker->inspection->contested ? 0 : UINT64_MAX,
                                .instruction = group->shuffles[first + lane],
                                .detail = source,
                                .mask = event->masks[lane],
                                .thread = event->warp * WARP_LANES + lane,
                                .kind = FINDING_ABSENT_LANE,
                                .is_significant = true};
        undefined_cell_set(&group->received, first + lane, &value);
    }
}

static void see_step_result(Observer *observer, EventBlock *block, const StepEvent *event) {
    (void)observer;
    if (event->instruction->opcode != PTX_OP_SHFL) return;
    TrackedStep step = tracked_step(block->state, event->instruction, event->call, &event->threads);
    const PtxOperand *result = event->instruction->operands;
    LaneSet undefined = step.group->received.undefined;
    lane_set_keep(&undefined, &step.lanes);
    tracked_define(&step, result, &step.lanes);
    LANE_SET_EACH (lane, &undefined)
        tracked_put(&step, operand_part(result, 0), lane,
                    undefined_cell_get(&step.group->received, lane));
}

static void see_access(Observer *observer, EventBlock *block, const AccessEvent *event) {
    (void)observer;
    tracker_access(block->state, event);
}

// The bytes between the arguments are unset, and are not printed.
static void see_print(Observer *observer, EventBlock *block, const PrintfEvent *event) {
    (void)observer;
    if (!event->arguments.function) return;
    unsigned lane = event->thread % EVENT_MAX_THREADS;
    EventThreads threads = {.first_warp = (event->thread - lane) / WARP_LANES};
    TrackedStep step = tracked_step(block->state, event->instruction, event->call, &threads);
    const UndefinedCell *cells =
        undefined_frame_bytes(&step.group->stack, event->arguments, event->argument_bytes);
    for (uint32_t i = 0; i < event->argument_bytes; i++) {
        Undefined value = undefined_cell_get(&cells[i], lane);
        if (value.instruction) tracker_use(&step, &value, USE_PRINTED);
    }
}

static void begin_block(Observer *observer, EventBlock *block) {
    const Inspection *inspection = ((Check *)observer)->inspection;
    Tracker *tracker = mem_alloc(sizeof *tracker + block->shared_bytes);
    tracker->inspection = inspection;
    tracker->block = block->rank;
    tracker->shared_bytes = block->shared_bytes;
    if (inspection->contested) memset(tracker->shared_states, BYTE_DEFINED, block->shared_bytes);
    for (size_t i = 0; i < TRACKER_GROUPS; i++)
        tracker->groups[i].stack =
            (UndefinedStack){.function_count = inspection->diagnostics->ptx->function_count,
                             .starts_defined = inspection->contested != NULL};
    block->state = tracker;
}

static void end_block(Observer *observer, EventBlock *block) {
    Tracker *tracker = block->state;
    Check *check = (Check *)observer;
    if (block->has_turn) check->has_followed_garbage |= tracker->has_read_garbage;
    check_end_block(check, block, &tracker->findings);
    for (TrackedGroup *group = tracker->groups; group < tracker->groups + TRACKER_GROUPS; group++) {
        undefined_stack_free(&group->stack);
        free(group->offered.values);
        free(group->received.values);
        free(group->choosing.values);
        free(group->branches);
        free(group->joins);
    }
    free(tracker->shared_values);
    free(tracker);
}

Check *check_undefined(const Inspection *inspection) {
    if (inspection->depth == CHECK_COMPILED) return NULL;
    Check *check = mem_alloc(sizeof *check);
    check->observer = (Observer){.spaces = ~0u,
                                 .block_begin = begin_block,
                                 .block_end = end_block,
                                 .access = see_access,
                                 .warp_sync = see_warp_sync,
                                 .step = see_step,
                                 .step_result = see_step_result,
                                 .print = see_print};
    return check;
}
