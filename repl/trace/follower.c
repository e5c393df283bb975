// Follows values through registers, calls and shuffles.
#include "trace/follower_state.h"

static ScalarKind kind_of(PtxType type) {
    static const ScalarKind kinds[PTX_TYPE_COUNT] = {
        [PTX_U32] = SCALAR_U32, [PTX_S64] = SCALAR_I64, [PTX_U64] = SCALAR_U64,
        [PTX_B64] = SCALAR_I64, [PTX_F16] = SCALAR_F16, [PTX_BF16] = SCALAR_BF16,
        [PTX_F32] = SCALAR_F32, [PTX_F64] = SCALAR_F64};
    return kinds[type] == SCALAR_BOOL ? SCALAR_I32 : kinds[type];
}

static uint32_t join_operands(const FollowedStep *step) {
    const PtxInstruction *instruction = step->instruction;
    Terms *terms = &step->block->follower->terms;
    Term term = {.kind = kind_of(instruction->types[0])};
    size_t count = 0;
    for (size_t i = 1; i < instruction->operand_count; i++) {
        uint32_t part = follower_get(step, &instruction->operands[i]);
        if (!part) continue;
        uint32_t *place = &term.parts[MIN(count, TERM_PARTS - 1)];
        *place = terms_join(terms, *place, part);
        count++;
    }
    term.is_literal = instruction->opcode == PTX_OP_MOV && !count;
    // A float gets a term anyway, to tell a shuffle what its bits mean.
    return count || scalar_is_float(term.kind) ? terms_add(terms, term) : 0;
}

// Both registers get the same term, so that what is learnt of one holds for the other.
static void move(const FollowedStep *step, const PtxOperand *source) {
    const PtxOperand *result = step->instruction->operands;
    uint32_t term = follower_get(step, source);
    if (!term && source->kind == PTX_OPERAND_REGISTER) {
        term = terms_add(&step->block->follower->terms,
                         (Term){.kind = kind_of(step->instruction->types[0])});
        follower_set(step, source, term);
    }
    follower_set(step, result, term ? term : join_operands(step));
}

// A value of 64 bits goes in two halves, of which the second finds it offered already.
static void offer(const FollowedStep *step, uint64_t bits) {
    Follower *follower = step->block->follower;
    FollowedThread *thread = &step->block->threads[step->thread];
    const PtxOperand *operand = &step->instruction->operands[1];
    uint32_t id = follower_get(step, operand);
    if (!id) id = terms_add(&follower->terms, (Term){.kind = SCALAR_I32});
    follower_set(step, operand, id);
    Term term = follower->terms.all.items[id];
    if (term.kept && term.kept == thread->offered) return;
    if (scalar_size(term.kind) == sizeof bits) bits = thread->operand;
    uint64_t blocks_before = step->block->rank - follower->request->first_block;
    DataflowValue value = {DATAFLOW_LANES, blocks_before * follower->thread_count + step->thread,
                           scalar_load(term.kind, &bits), .is_known = true};
    thread->offered = follower_add_value(step, value, id, 0);
}

// call {(results), }callee{, (arguments)}{, prototype}
static const PtxOperand *call_list(const PtxInstruction *call, bool of_results) {
    size_t callee = ptx_callee(call) - call->operands;
    size_t at = of_results ? callee - 1 : callee + 1;
    if (at >= call->operand_count || call->operands[at].kind != PTX_OPERAND_LIST) return NULL;
    return &call->operands[at];
}

// Passes the arguments into the step's function, or its results out.
static void pass(const FollowedStep *step, const EventCall *call, bool are_results) {
    const PtxFunction *callee = step->instruction->function;
    const PtxOperand *list = call_list(call->instruction, are_results);
    size_t count = are_results ? callee->result_count : callee->param_count;
    for (size_t i = 0; list && i < MIN(count, list->count); i++) {
        if (list->items[i].kind != PTX_OPERAND_VARIABLE) continue;
        const PtxVariable *inner = are_results ? callee->results[i] : callee->params[i];
        const unsigned depths[] = {call->depth - 1, call->depth};
        const uint32_t offsets[] = {list->items[i].variable->offset, inner->offset};
        for (uint32_t at = 0; at < inner->size; at += sizeof(uint32_t)) {
            uint32_t term =
                *follower_frame_place(step, depths[are_results], offsets[are_results] + at);
            *follower_frame_place(step, depths[!are_results], offsets[!are_results] + at) = term;
        }
    }
}

// The operand whose bits the instruction's effect depends on, or NULL.
static const PtxOperand *operand_to_read(const PtxInstruction *instruction) {
    switch (instruction->opcode) {
    case PTX_OP_SELP: return &instruction->operands[3];
    case PTX_OP_ATOM: return &instruction->operands[2];
    case PTX_OP_SHFL:
    case PTX_OP_RED: return &instruction->operands[1];
    case PTX_OP_SUST: return follower_part(&instruction->operands[1], 0);
    case PTX_OP_MOV: return instruction->operands->count ? &instruction->operands[1] : NULL;
    default: return NULL;
    }
}

// What an address or a condition was computed from does not count as a source.
static void execute(const FollowedStep *step, uint64_t bits) {
    const PtxInstruction *instruction = step->instruction;
    const PtxOperand *result = ptx_result(instruction);
    PtxOpcode opcode = instruction->opcode;
    if (opcode == PTX_OP_SHFL) {
        offer(step, bits);
        return;
    }
    if (opcode != PTX_OP_SELP && operand_to_read(instruction))
        step->block->threads[step->thread].operand = bits;
    if (!result || opcode == PTX_OP_CALL || opcode == PTX_OP_ATOM) return;
    if (opcode == PTX_OP_SELP)
        move(step, &instruction->operands[bits & 1 ? 1 : 2]);
    else if (opcode == PTX_OP_MOV)
        move(step, &instruction->operands[1]);
    else if (opcode == PTX_OP_SETP || ptx_address(instruction))
        follower_set(step, result, 0);
    else
        follower_set(step, result, join_operands(step));
}

static bool mixes_lanes(const PtxInstruction *instruction) {
    if (instruction->opcode == PTX_OP_WMMA) return !ptx_address(instruction);
    return instruction->opcode == PTX_OP_MMA || instruction->opcode == PTX_OP_REDUX;
}

// Each lane's result may come from the operands of all.
static void mix_lanes(FollowedStep step, uint32_t first_thread, uint32_t mask) {
    uint32_t all = 0;
    LANES_EACH (lane, mask) {
        step.thread = first_thread + lane;
        all = terms_join(&step.block->follower->terms, all,
                         follower_get(&step, step.instruction->operands));
    }
    LANES_EACH (lane, mask) {
        step.thread = first_thread + lane;
        Term own = {{all}, .kind = kind_of(step.instruction->types[0])};
        follower_set(&step, step.instruction->operands,
                     terms_add(&step.block->follower->terms, own));
    }
}

static FollowedBlock *followed(Observer *observer, const EventBlock *block) {
    return ((Follower *)observer)->flow->is_cut ? NULL : block->state;
}

static void see_step(Observer *observer, EventBlock *block, const StepEvent *event) {
    const PtxInstruction *instruction = event->instruction;
    FollowedStep step = {followed(observer, block), instruction, .call = event->call};
    if (!step.block) return;
    uint32_t first = event->threads.first_warp * WARP_LANES;
    uint64_t bits[EVENT_MAX_THREADS] = {0};
    const PtxOperand *operand = operand_to_read(instruction);
    if (operand && !operand->count) event->read(event, operand, bits);
    LaneSet present = lane_set_of(&event->threads);
    LaneSet enabled = lanes_enabled(event);
    bool enters = event->call && instruction == instruction->function->instructions;
    LANE_SET_EACH (lane, &present) {
        step.thread = first + lane;
        if (enters) pass(&step, event->call, false);
        if (!lane_set_has(&enabled, lane)) continue;
        if (event->call && instruction->opcode == PTX_OP_RET) pass(&step, event->call, true);
        execute(&step, bits[lane]);
    }
    for (uint32_t warp = 0; mixes_lanes(instruction) && warp < EVENT_MAX_WARPS; warp++)
        mix_lanes(step, first + warp * WARP_LANES, event->threads.masks[warp]);
}

static void see_warp_sync(Observer *observer, EventBlock *block, const WarpSyncEvent *event) {
    FollowedBlock *state = followed(observer, block);
    if (!state) return;
    FollowedWarp *warp = &state->warps[event->warp];
    warp->tick++;
    warp->floor = warp->ceiling;
    if (!event->sources) return;
    FollowedThread *threads = state->threads + (size_t)event->warp * WARP_LANES;
    LANES_EACH (lane, event->lanes) {
        uint32_t source = event->sources[lane];
        uint32_t value = event->lanes >> source & 1 ? threads[source].offered : 0;
        threads[lane].received = terms_of_value(&state->follower->terms, value);
    }
}

static void see_step_result(Observer *observer, EventBlock *block, const StepEvent *event) {
    FollowedStep step = {followed(observer, block), event->instruction, .call = event->call};
    if (!step.block || event->instruction->opcode != PTX_OP_SHFL) return;
    const PtxOperand *result = event->instruction->operands;
    if (result->kind == PTX_OPERAND_PAIR) result = result->items;
    LaneSet lanes = lanes_enabled(event);
    LANE_SET_EACH (lane, &lanes) {
        step.thread = event->threads.first_warp * WARP_LANES + lane;
        follower_set(&step, result, step.block->threads[step.thread].received);
    }
}

static void see_access(Observer *observer, EventBlock *block, const AccessEvent *event) {
    FollowedBlock *state = followed(observer, block);
    if (state) follower_see_access(state, event);
}

static void see_barrier(Observer *observer, EventBlock *block, const BarrierRelease *event) {
    (void)event;
    FollowedBlock *state = followed(observer, block);
    if (!state) return;
    state->phase++;
    memset(state->warps, 0, sizeof state->warps);
}

static bool wants_block(Observer *observer, uint64_t rank) {
    const FollowRequest *request = ((Follower *)observer)->request;
    return rank - request->first_block < request->block_count;
}

static void begin_block(Observer *observer, EventBlock *block) {
    Follower *follower = (Follower *)observer;
    if (!wants_block(observer, block->rank)) return;
    size_t threads = warps_of(follower->thread_count) * WARP_LANES;
    FollowedBlock *state = mem_alloc(sizeof *state + threads * sizeof(FollowedThread));
    state->follower = follower;
    state->rank = block->rank;
    block->state = state;
}

static void end_block(Observer *observer, EventBlock *block) {
    (void)observer;
    FollowedBlock *state = block->state;
    if (!state) return;
    for (size_t depth = 0; depth < FOLLOWED_DEPTH; depth++) free(state->registers[depth]);
    free(state->frames.slots);
    free(state);
}

static Dataflow *start_flow(const DiagnosticContext *diagnostics, const FollowRequest *request) {
    const Launch *launch = diagnostics->launch;
    Dataflow *flow = mem_alloc(sizeof *flow);
    *flow = (Dataflow){mem_alloc(sizeof(Trace)), .first_block = request->first_block,
                       .block_count = request->block_count};
    *flow->trace = (Trace){.grid = launch->grid,
                           .block = launch->block,
                           .block_warps = warps_of(dim3_volume(launch->block))};
    flow->misses_other_blocks =
        launch->is_cooperative && request->block_count < dim3_volume(launch->grid);
    flow->trace->title = arena_strdup(&flow->trace->arena, diagnostics->title);
    VEC_PUSH(&flow->arrays, request->target);
    VEC_PUSH(&flow->arrays, (DataflowArray){"lanes", SPACE_LOCAL, .shape = {.rank = 1}});
    VEC_PUSH(&flow->values, (DataflowValue){0});
    return flow;
}

Follower *follower_open(const DiagnosticContext *diagnostics, const FollowRequest *request) {
    Dataflow *flow = start_flow(diagnostics, request);
    Follower *follower = mem_alloc(sizeof *follower);
    *follower =
        (Follower){.observer = {.spaces = 1 << SPACE_GLOBAL | 1 << SPACE_SHARED | 1 << SPACE_LOCAL |
                                          1 << SPACE_CONSTANT | 1 << SPACE_PARAM,
                                .serial = true,
                                .wants_block = wants_block,
                                .block_begin = begin_block,
                                .block_end = end_block,
                                .access = see_access,
                                .barrier_release = see_barrier,
                                .warp_sync = see_warp_sync,
                                .step = see_step,
                                .step_result = see_step_result},
                   .request = request,
                   .flow = flow,
                   .catalog = catalog_open(flow->trace, diagnostics),
                   .terms = {.flow = flow},
                   .register_count = 1,
                   .thread_count = dim3_volume(flow->trace->block)};
    for (size_t i = 0; i < diagnostics->ptx->function_count; i++)
        follower->register_count =
            MAX(follower->register_count, diagnostics->ptx->functions[i]->register_count);
    return follower;
}

Observer *follower_observer(Follower *follower) {
    return &follower->observer;
}

static void mark_live(Dataflow *flow) {
    for (size_t id = flow->values.count - 1; id > 0; id--) {
        DataflowValue *value = &flow->values.items[id];
        if (!value->is_initial && dataflow_is_global(flow, value->array)) value->is_live = true;
        for (uint32_t i = 0; value->is_live && i < value->source_count; i++)
            flow->values.items[dataflow_sources(flow, value)[i]].is_live = true;
    }
}

Dataflow *follower_finish(Follower *follower) {
    Dataflow *flow = follower->flow;
    catalog_close(&follower->catalog);
    VEC_FREE(&follower->terms.all);
    free(follower->latest.slots);
    free(follower);
    mark_live(flow);
    return flow;
}
