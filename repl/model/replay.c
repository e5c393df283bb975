#include "model/replay.h"

#include <math.h>

#include "model/machine.h"

typedef struct ReadyValue {
    double at;
    uint32_t site; // that gives it
} ReadyValue;

typedef struct StepRequests {
    const MemoryRequest *first;
    const RequestLine *lines;
    uint32_t count;
} StepRequests;

typedef struct ResidentBlock ResidentBlock;

typedef struct Warp {
    ResidentBlock *block;
    unsigned slot, scheduler;
    double now;
    bool is_at_barrier;

    const WarpRun *run, *last_run; // what is left of its trace
    const MemoryRequest *request;
    const RequestLine *line;

    const MachineBlock *code;
    const MachineSchedule *schedule;
    const MachineStep *step, *last_step;
    unsigned lanes, most_lanes;
    StepRequests *requests; // by access
    ReadyValue *values;     // by slot
} Warp;

struct ResidentBlock {
    size_t number; // in the plan
    double place;  // the same, from 0 to 1
    double since;  // when its place fell free
    double ended_at, warp_cycles;
    unsigned live_warps, waiting_warps;
    uint64_t alias;
    Warp *warps;
    double swap_free_at[SWAP_WORDS];
};

typedef struct QueuedWarp {
    double at;
    Warp *warp;
} QueuedWarp;

typedef struct Replay {
    SmModel machine;
    size_t next_block;
    unsigned live_warps;
    ResidentBlock *blocks; // `most_blocks` of them
    Arena arena;
    QueuedWarp *queue; // a heap of those that can run, with the earliest first
    size_t queued;
} Replay;

static void enqueue(Replay *replay, Warp *warp) {
    size_t at = replay->queued++;
    for (; at && replay->queue[(at - 1) / 2].at > warp->now; at = (at - 1) / 2)
        replay->queue[at] = replay->queue[(at - 1) / 2];
    replay->queue[at] = (QueuedWarp){warp->now, warp};
}

// Puts `entry` in the place of the earliest, which is returned.
static Warp *replace_earliest(Replay *replay, QueuedWarp entry) {
    QueuedWarp *queue = replay->queue;
    Warp *earliest = queue->warp;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < replay->queued; at = child) {
        child += child + 1 < replay->queued && queue[child + 1].at < queue[child].at;
        if (queue[child].at > entry.at) break;
        queue[at] = queue[child];
    }
    queue[at] = entry;
    return earliest;
}

static Warp *dequeue(Replay *replay) {
    if (!replay->queued) return NULL;
    replay->queued--;
    return replace_earliest(replay, replay->queue[replay->queued]);
}

static void make_warps(Replay *replay, ResidentBlock *block) {
    const ReplayPlan *plan = replay->machine.plan;
    size_t number = block - replay->blocks, count = plan->layout.block_warps;
    // The blocks of an SM do not all give their first warp to one scheduler.
    size_t first_scheduler = count % SCHEDULERS ? number * count : number;
    block->warps = ARENA_ARRAY(&replay->arena, Warp, count);
    for (size_t i = 0; i < count; i++)
        block->warps[i] = (Warp){
            block, number * count + i, (first_scheduler + i) % SCHEDULERS,
            .requests = ARENA_ARRAY(&replay->arena, StepRequests, plan->code->most_accesses + 1),
            .values = ARENA_ARRAY(&replay->arena, ReadyValue, plan->code->slot_count)};
}

static void start_block(Replay *replay, ResidentBlock *block, double at) {
    SmModel *machine = &replay->machine;
    const ReplayPlan *plan = machine->plan;
    if (!block->warps) make_warps(replay, block);
    block->number = replay->next_block++;
    const SampledBlock *sampled = plan->blocks[block->number];
    block->place = ((double)block->number + 0.5) / (double)plan->block_count;
    block->alias = 0;
    for (size_t i = 0; i < block->number; i++) block->alias += plan->blocks[i] == sampled;
    double users = (double)plan->layout.blocks / (double)plan->layout.sm_blocks;
    // A block starts only once, however much of its trace is left out.
    double interval = machine->card->block_interval * users / plan->thinning;
    double latency = machine->card->block_latency / plan->thinning;
    double start = machine_reserve(machine, &(IssuedStep){0}, PIPE_BLOCKS, at, interval);
    block->since = at > 0 ? at : start - latency;
    if (at > 0) start += latency;
    block->ended_at = start;
    block->warp_cycles = 0;
    block->live_warps = plan->layout.block_warps;
    replay->live_warps += block->live_warps;
    for (unsigned i = 0; i < plan->layout.block_warps; i++) {
        const WarpTrace *trace = &sampled->warps[i];
        Warp *warp = &block->warps[i];
        warp->now = start;
        warp->run = warp->last_run = trace->runs.items;
        if (trace->runs.count) warp->last_run += trace->runs.count;
        warp->request = trace->requests.items;
        warp->line = trace->lines.items;
        warp->schedule = NULL;
        warp->step = warp->last_step = NULL;
        warp->most_lanes = 1;
        enqueue(replay, warp);
    }
}

static void start_what_fits(Replay *replay, double at) {
    const ReplayPlan *plan = replay->machine.plan;
    for (unsigned i = 0; i < plan->layout.most_blocks && replay->next_block < plan->block_count;
         i++) {
        if (replay->live_warps + plan->layout.block_warps > plan->layout.most_warps) return;
        if (!replay->blocks[i].live_warps) start_block(replay, &replay->blocks[i], at);
    }
}

static void end_block(Replay *replay, ResidentBlock *block) {
    const ReplayPlan *plan = replay->machine.plan;
    ReplayResult *result = replay->machine.result;
    result->cycles = fmax(result->cycles, block->ended_at);
    if (replay->next_block == plan->block_count) return;
    result->steady_block_cycles += block->ended_at - block->since;
    result->steady_warp_cycles += block->warp_cycles;
    result->steady_work += plan->blocks[block->number]->kept_work;
}

static void release_barrier(Replay *replay, ResidentBlock *block) {
    if (block->waiting_warps < block->live_warps) return;
    const ReplayPlan *plan = replay->machine.plan;
    double at = block->ended_at;
    for (unsigned i = 0; i < plan->layout.block_warps; i++)
        if (block->warps[i].is_at_barrier) at = fmax(at, block->warps[i].now);
    for (Warp *warp = block->warps; warp < block->warps + plan->layout.block_warps; warp++) {
        if (!warp->is_at_barrier) continue;
        warp->is_at_barrier = false;
        warp->now = at;
        enqueue(replay, warp);
    }
    block->waiting_warps = 0;
}

static void end_warp(Replay *replay, Warp *warp) {
    ResidentBlock *block = warp->block;
    block->ended_at = fmax(block->ended_at, warp->now);
    block->warp_cycles += warp->now - block->since;
    replay->live_warps--;
    if (--block->live_warps)
        release_barrier(replay, block);
    else
        end_block(replay, block);
    start_what_fits(replay, fmax(warp->now, 1));
}

// The runs that make up one pass through a block, from `run` on.
static const WarpRun *skip_pass(const Warp *warp, const WarpRun *run) {
    do run++;
    while (run < warp->last_run && run->site > run[-1].site && run->site < warp->code->end);
    return run;
}

static bool fills_unrolled(const Warp *warp) {
    const WarpRun *run = warp->run;
    for (unsigned copy = 0; copy < warp->code->copies; copy++, run = skip_pass(warp, run))
        if (run == warp->last_run || run->site != warp->code->start) return false;
    return true;
}

static void take_pass(const MachineCode *code, Warp *warp, StepRequests *requests) {
    for (const WarpRun *end = skip_pass(warp, warp->run); warp->run < end; warp->run++) {
        for (uint32_t i = 0; i < warp->run->request_count; i++, warp->request++) {
            const MachineSite *site = &code->sites[warp->request->site];
            if (site->block == warp->code) {
                StepRequests *taken = &requests[site->access];
                if (!taken->count) *taken = (StepRequests){warp->request, warp->line, 0};
                taken->count += taken->first + taken->count == warp->request;
            }
            warp->line += warp->request->line_count;
        }
    }
}

// False if its trace has ended.
static bool enter_next_block(const MachineCode *code, Warp *warp) {
    for (uint32_t i = 0; warp->schedule && i < warp->schedule->export_count; i++)
        warp->values[warp->schedule->exports[i].to] = warp->values[warp->schedule->exports[i].from];
    if (warp->run == warp->last_run) return false;
    const MachineBlock *block = warp->code = code->sites[warp->run->site].block;
    unsigned copies = block->copies > 1 && fills_unrolled(warp) ? block->copies : 1;
    warp->lanes = warp->run->lanes;
    warp->most_lanes = MAX(warp->most_lanes, warp->lanes);
    memset(warp->requests, 0, (size_t)copies * block->access_count * sizeof *warp->requests);
    for (unsigned copy = 0; copy < copies; copy++)
        take_pass(code, warp, warp->requests + (size_t)copy * block->access_count);
    warp->schedule = copies > 1 ? &block->unrolled : &block->once;
    warp->step = warp->schedule->steps;
    warp->last_step = warp->step + warp->schedule->step_count;
    return true;
}

static MachineCost cost_after(Remedy remedy, MachineCost cost, const PtxInstruction *instruction) {
    Operation operation = cost.operation;
    if (remedy == REMEDY_FLOAT) {
        bool has_double = instruction->types[0] == PTX_F64 || instruction->types[1] == PTX_F64;
        if (operation == OPERATION_DIVIDE_DOUBLE)
            return (MachineCost){OPERATION_DIVIDE_FLOAT, 1, 0};
        if (operation == OPERATION_ROOT_DOUBLE) return (MachineCost){OPERATION_ROOT_FLOAT, 1, 0};
        if (has_double && !operation_is_access(operation))
            return (MachineCost){OPERATION_FLOAT, 1, 0};
    }
    if (remedy == REMEDY_FAST_MATH &&
        (operation == OPERATION_DIVIDE_FLOAT || operation == OPERATION_ROOT_FLOAT))
        return (MachineCost){OPERATION_SPECIAL, 1, 1};
    if (remedy == REMEDY_FIXED_DIVISOR && operation >= OPERATION_DIVIDE &&
        operation <= OPERATION_DIVIDE_LONG)
        return (MachineCost){OPERATION_MULTIPLY_HIGH, operation == OPERATION_DIVIDE_LONG ? 4 : 1,
                             3};
    return cost;
}

static double operands_ready(SmModel *machine, const Warp *warp) {
    const MachineStep *step = warp->step;
    ReadyValue latest = {warp->now, 0};
    double delay = 0;
    if (step->cost.operation == OPERATION_BRANCH)
        delay =
            machine->card->predicate_latency - machine->card->operations[OPERATION_LOGIC].latency;
    for (uint32_t i = 0; i < step->source_count; i++) {
        const ReadyValue *value = &warp->values[step->sources[i]];
        if (value->at + delay > latest.at) latest = (ReadyValue){value->at + delay, value->site};
    }
    machine->result->sites[latest.site].waited += (float)(latest.at - warp->now);
    return latest.at;
}

static AccessTimes run_access(SmModel *machine, const Warp *warp, const MachineStep *step,
                              IssuedStep *issue) {
    AccessTimes times = {issue->at, issue->at};
    if (step->cost.operation == OPERATION_TEXTURE)
        times.done += machine->card->operations[OPERATION_TEXTURE].latency;
    const StepRequests *requests = &warp->requests[step->access];
    const RequestLine *lines = requests->lines;
    issue->requests = requests->count;
    // The simulator moves a fragment piece by piece, and a card in four accesses.
    bool is_fragment = machine->plan->code->sites[step->site].instruction->opcode == PTX_OP_WMMA;
    uint32_t pieces = is_fragment ? divide_up(requests->count, 4) : 1;
    for (uint32_t i = 0; i < requests->count; i++) {
        const MemoryRequest *request = &requests->first[i];
        AccessTimes part = i % pieces ? times : machine_access(machine, issue, request, lines);
        times = (AccessTimes){fmax(times.goes_on, part.goes_on), fmax(times.done, part.done)};
        if (request->line_count) lines += request->line_count;
    }
    return times;
}

static bool jumps(const Warp *warp) {
    return warp->run < warp->last_run && warp->run->site != warp->code->end;
}

// A special function's argument may be compared, and then scaled before and after.
static double scaling_latency(const CardTable *card, unsigned helpers) {
    double multiply = card->operations[OPERATION_FLOAT].latency;
    return helpers > 1 ? card->predicate_latency + (helpers - 1) * multiply : helpers * multiply;
}

// `share` is of the lanes that are taken to be needed.
static AccessTimes run_operation(SmModel *machine, const Warp *warp, const IssuedStep *issue,
                                 MachineCost cost, double share) {
    const OperationKind *kind = &operation_kinds[cost.operation];
    OperationTiming timing = machine->card->operations[cost.operation];
    double each = timing.interval * (kind->pipe <= PIPE_ACCESS ? SCHEDULERS : 1);
    if (kind->pipe == PIPE_SERVICE)
        each *= warp->lanes * (double)machine->plan->layout.blocks /
                (double)machine->plan->layout.sm_blocks;
    double start = issue->at;
    if (kind->pipe != PIPE_ISSUE)
        start = machine_reserve(machine, issue, kind->pipe, start, each * cost.count * share);
    double done = start + timing.latency + (cost.count - 1) * each;
    if (cost.operation == OPERATION_SPECIAL) done += scaling_latency(machine->card, cost.helpers);
    if (cost.operation == OPERATION_BRANCH && jumps(warp)) done += machine->card->jump_latency;
    if (cost.operation == OPERATION_FENCE) done = fmax(done, machine->drained_at);
    return (AccessTimes){kind->waits ? done : start, done};
}

static void run_step(SmModel *machine, Warp *warp) {
    const ReplayPlan *plan = machine->plan;
    const MachineStep *step = warp->step++;
    MachineCost cost = step->cost;
    if (plan->remedy)
        cost = cost_after(plan->remedy, cost, plan->code->sites[step->site].instruction);
    double share = plan->remedy == REMEDY_CONVERGE ? (double)warp->lanes / warp->most_lanes : 1;
    double slots = code_instructions(cost) * share;
    IssuedStep issue = {warp->scheduler,
                        warp->slot,
                        step->site,
                        .alias = warp->block->alias,
                        .block_place = warp->block->place,
                        .swap_free_at = warp->block->swap_free_at};
    issue.at = machine_reserve(machine, &issue, PIPE_ISSUE, warp->now, slots);
    AccessTimes times = step->access == NO_ACCESS
                            ? run_operation(machine, warp, &issue, cost, share)
                            : run_access(machine, warp, step, &issue);
    if (share < 1 && step->access == NO_ACCESS)
        times.done = issue.at + (times.done - issue.at) * share;
    warp->values[step->result] = (ReadyValue){times.done, step->site};
    double now = fmax(issue.at + slots, times.goes_on);
    machine->result->sites[step->site].waited += (float)(now - warp->now);
    warp->now = now;
    warp->is_at_barrier = cost.operation == OPERATION_BARRIER;
}

// Runs a warp until another is due, and gives that one; or NULL when all have ended.
static Warp *run_warp(Replay *replay, Warp *warp) {
    SmModel *machine = &replay->machine;
    for (;;) {
        while (warp->step == warp->last_step) {
            if (enter_next_block(machine->plan->code, warp)) continue;
            end_warp(replay, warp);
            return dequeue(replay);
        }
        warp->now = operands_ready(machine, warp);
        if (replay->queued && replay->queue->at < warp->now)
            return replace_earliest(replay, (QueuedWarp){warp->now, warp});
        run_step(machine, warp);
        if (!warp->is_at_barrier) continue;
        warp->block->waiting_warps++;
        release_barrier(replay, warp->block);
        return dequeue(replay);
    }
}

static double local_missed(const ReplayPlan *plan) {
    const GridPlacement *layout = &plan->layout;
    uint64_t blocks = MIN(layout->blocks, (uint64_t)layout->resident * plan->card->multiprocessors);
    double bytes = (double)(blocks * layout->block_warps * plan->sample->local_words) * LINE_BYTES;
    return fmax(0, 1 - plan->card->l2_bytes / fmax(bytes, 1));
}

ReplayResult replay_run(const ReplayPlan *plan) {
    const MachineCode *code = plan->code;
    ReplayResult result = {.sites = mem_alloc((code->site_count + 1) * sizeof(SiteTimes))};
    Replay replay = {.machine = {plan, plan->card, &result, .l1 = l1_cache_make(plan->l1_bytes),
                                 .local_missed = local_missed(plan)}};
    replay.queue = ARENA_ARRAY(&replay.arena, QueuedWarp, plan->layout.most_warps);
    replay.blocks = ARENA_ARRAY(&replay.arena, ResidentBlock, plan->layout.most_blocks);
    start_what_fits(&replay, 0);
    for (Warp *warp = dequeue(&replay); warp;) warp = run_warp(&replay, warp);
    result.cycles = fmax(result.cycles, replay.machine.drained_at);
    l1_cache_free(&replay.machine.l1);
    arena_free(&replay.arena);
    return result;
}
