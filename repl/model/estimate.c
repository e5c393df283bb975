#include "model/estimate.h"

#include <math.h>

#include "model/remedies.h"

// What is busy for this share of a kernel's own time bounds it. Else the warps are waiting.
static const double busy_enough = 0.6;

struct Estimator {
    EstimateOptions options;
    Occupancy occupancy;
    ReplayPlan plan;
    MachineCode code;
    BlockSampler *sampler;
    unsigned omissions;
    Arena arena;
};

// L1 has what is left beside shared memory, which grows in steps.
static double l1_bytes_left(const CardTable *card, uint64_t shared_bytes) {
    static const unsigned steps_kib[] = {8, 16, 32, 64, 100, 132, 164, 196, 228};
    const double least = 16 << 10;
    size_t step = 0;
    while (step + 1 < COUNT_OF(steps_kib) && steps_kib[step] * 1024ULL < shared_bytes) step++;
    return fmax(least, card->l1_bytes - (steps_kib[step] - steps_kib[0]) * 1024.0);
}

Estimator *estimator_open(const PtxModule *module, const Launch *launch,
                          const EstimateOptions *options) {
    enum { RESERVED_BYTES = 1024 };
    const CardTable *card = options->card;
    const Architecture *architecture = architecture_find(card->architecture);
    if (!architecture) architecture = architecture_find(known_cards[0].card->architecture);
    uint64_t threads = dim3_volume(launch->block), blocks = dim3_volume(launch->grid);
    uint64_t shared_bytes = launch->kernel->shared_bytes + launch->shared_bytes;
    Estimator *estimator = mem_alloc(sizeof *estimator);
    estimator->options = *options;
    estimator->occupancy =
        occupancy_of(architecture, threads, options->demand.registers, shared_bytes);
    estimator->code =
        code_assemble(module, launch->kernel, card, &options->demand, &estimator->arena);
    GridPlacement layout =
        sample_place_grid(card, blocks, warps_of(threads), &estimator->occupancy);
    estimator->plan = (ReplayPlan){
        card, &estimator->code, .layout = layout,
        .l1_bytes = l1_bytes_left(card, layout.resident * (shared_bytes + RESERVED_BYTES))};
    bool runs_all = options->runs_all || launch->is_cooperative;
    estimator->sampler =
        sampler_open(launch, &estimator->code, card, layout, options->effort, runs_all);
    if (options->demand.spill_loads) estimator->omissions |= OMITS_SPILLS;
    if (launch->is_cooperative) estimator->omissions |= OMITS_GRID_BARRIER;
    if (options->runs_all) estimator->omissions |= OMITS_WAITING;
    return estimator;
}

Observer *estimator_observer(Estimator *estimator) {
    return sampler_observer(estimator->sampler);
}

void estimator_close(Estimator *estimator) {
    if (!estimator) return;
    sampler_close(estimator->sampler);
    arena_free(&estimator->arena);
    free(estimator);
}

static const Bound bounds_of_pipes[PIPES] = {[PIPE_ISSUE] = BOUND_ISSUE,
                                             [PIPE_FLOAT] = BOUND_FLOAT,
                                             [PIPE_MULTIPLY] = BOUND_INTEGER,
                                             [PIPE_LOGIC] = BOUND_INTEGER,
                                             [PIPE_DOUBLE] = BOUND_DOUBLE,
                                             [PIPE_SPECIAL] = BOUND_SPECIAL,
                                             [PIPE_TENSOR] = BOUND_TENSOR,
                                             [PIPE_ACCESS] = BOUND_L1,
                                             [PIPE_L1] = BOUND_L1,
                                             [PIPE_CONSTANT] = BOUND_CONSTANT,
                                             [PIPE_BARRIER] = BOUND_BARRIERS,
                                             [PIPE_LINK] = BOUND_L2,
                                             [PIPE_L2] = BOUND_L2,
                                             [PIPE_DRAM] = BOUND_DRAM,
                                             [PIPE_ATOMIC] = BOUND_ATOMICS,
                                             [PIPE_SERVICE] = BOUND_SERVICES,
                                             [PIPE_BLOCKS] = BOUND_BLOCKS};

static Bound wait_for(const MachineSite *site, const SiteCounts *counts) {
    Operation operation = site->cost.operation;
    if (operation == OPERATION_BARRIER) return BOUND_BARRIERS;
    if (operation_kinds[operation].pipe == PIPE_SERVICE) return BOUND_SERVICES;
    if (operation == OPERATION_ATOMIC && counts->space == SPACE_SHARED) return BOUND_ATOMICS;
    bool is_far = operation_is_access(operation) && traffic_is_in_sectors(counts->space);
    return is_far || operation == OPERATION_FENCE ? BOUND_LATENCY : BOUND_DEPENDENCIES;
}

// L1 and shared memory are one unit, which goes by the name of its greater use.
static Bound name_of_l1(const ReplayPlan *plan, const GridPace *pace) {
    double for_cache = 0;
    for (uint32_t i = 0; i < plan->code->site_count; i++) {
        const SiteCounts *counts = &plan->sample->sites[i];
        bool is_cached = counts->requests && traffic_is_in_sectors(counts->space);
        for_cache += is_cached ? pace->sites[i].busy[PIPE_L1] : -pace->sites[i].busy[PIPE_L1];
    }
    return for_cache >= 0 ? BOUND_L1 : BOUND_SHARED;
}

// Gives the pipe that bounds it, or PIPES if it is bound by waiting.
static Pipe find_bound(const ReplayPlan *plan, const GridPace *pace, Estimate *estimate) {
    double cycles = estimate->seconds * plan->card->hertz, waits[BOUNDS] = {0};
    Bound l1 = name_of_l1(plan, pace);
    Pipe busiest = 0;
    for (Pipe pipe = 0; pipe < PIPES; pipe++) {
        Bound bound = bounds_of_pipes[pipe] == BOUND_L1 ? l1 : bounds_of_pipes[pipe];
        estimate->shares[bound] = fmax(estimate->shares[bound], pace->busy[pipe] / cycles);
        // A pipe that is nearly as busy as the issue of instructions says more.
        double weight = busiest == PIPE_ISSUE ? 1.15 : 1;
        if (pipe && pace->busy[pipe] * weight <= pace->busy[busiest]) continue;
        busiest = pipe;
        estimate->bound = bound;
    }
    estimate->shares[BOUND_LAUNCH] = estimate->launch_seconds / estimate->seconds;
    bool is_busy = pace->busy[busiest] >= busy_enough * pace->cycles;
    if (!is_busy) {
        for (uint32_t i = 0; i < plan->code->site_count; i++)
            waits[wait_for(&plan->code->sites[i], &plan->sample->sites[i])] +=
                pace->sites[i].waited;
        estimate->bound = BOUND_DEPENDENCIES;
        for (Bound bound = 0; bound < BOUNDS; bound++)
            if (waits[bound] > waits[estimate->bound]) estimate->bound = bound;
        estimate->shares[estimate->bound] = (pace->cycles - pace->busy[busiest]) / cycles;
    }
    if (estimate->shares[BOUND_LAUNCH] > 0.5) estimate->bound = BOUND_LAUNCH;
    return is_busy && busiest != PIPE_BLOCKS ? busiest : PIPES;
}

static void blame_instructions(const MachineCode *code, const GridPace *pace, Pipe pipe,
                               Estimate *estimate, Arena *arena) {
    estimate->instructions = ARENA_ARRAY(arena, InstructionShare, code->site_count + 1);
    double total = 0;
    for (uint32_t i = 0; i < code->site_count; i++) {
        double cost = pipe == PIPES ? pace->sites[i].waited : pace->sites[i].busy[pipe];
        if (cost <= 0) continue;
        estimate->instructions[estimate->instruction_count++] =
            (InstructionShare){code->sites[i].instruction, cost};
        total += cost;
    }
    for (size_t i = 0; i < estimate->instruction_count; i++)
        estimate->instructions[i].share /= total;
}

static Operation arithmetic_of(const MachineSite *site) {
    if (site->cost.operation == OPERATION_TENSOR || site->cost.operation == OPERATION_HALF)
        return site->cost.operation;
    return site->instruction->types[0] == PTX_F64 ? OPERATION_DOUBLE : OPERATION_FLOAT;
}

static void count_work(const ReplayPlan *plan, Estimate *estimate) {
    const LaunchSample *sample = plan->sample;
    double scale =
        sample->shares_work ? 1 : (double)plan->layout.blocks / (double)sample->blocks.count;
    double flops[OPERATION_COUNT] = {0};
    for (uint32_t i = 0; i < plan->code->site_count; i++) {
        const MachineSite *site = &plan->code->sites[i];
        flops[arithmetic_of(site)] +=
            scale * sample->sites[i].lanes * operation_flops(site->instruction);
    }
    estimate->arithmetic = OPERATION_FLOAT;
    for (Operation operation = 0; operation < OPERATION_COUNT; operation++) {
        estimate->flops += flops[operation];
        if (flops[operation] > flops[estimate->arithmetic]) estimate->arithmetic = operation;
    }
    estimate->dram_bytes = sample->traffic.read_bytes + sample->traffic.written_bytes;
    estimate->peak_bytes = card_bytes_per_second(plan->card);
    estimate->peak_flops = card_flops_per_second(plan->card, estimate->arithmetic);
}

static bool watches_clock(const ReplayPlan *plan, uint32_t site) {
    enum { MANY_READS = 16 };
    const PtxInstruction *instruction = plan->code->sites[site].instruction;
    if (instruction->opcode != PTX_OP_MOV) return false;
    const PtxOperand *source = &instruction->operands[1];
    if (source->kind != PTX_OPERAND_SPECIAL) return false;
    if (source->index < PTX_SPECIAL_CLOCK || source->index > PTX_SPECIAL_GLOBALTIMER_HI)
        return false;
    double warps = (double)plan->sample->blocks.count * plan->layout.block_warps;
    return plan->sample->sites[site].warps > MANY_READS * warps;
}

static unsigned find_omissions(const ReplayPlan *plan) {
    unsigned omissions = plan->sample->shares_work ? OMITS_QUEUE : 0;
    for (uint32_t i = 0; i < plan->code->site_count; i++) {
        const PtxInstruction *instruction = plan->code->sites[i].instruction;
        if (!plan->sample->sites[i].warps) continue;
        const PtxOperand *callee = ptx_callee(instruction);
        bool is_nested = plan->code->sites[i].cost.operation == OPERATION_CALL && callee &&
                         !instruction->function->is_kernel;
        if (is_nested) omissions |= OMITS_SPILLS;
        if (ptx_has_modifier(instruction, "cas")) omissions |= OMITS_WAITING;
        if (instruction->opcode == PTX_OP_NANOSLEEP || watches_clock(plan, i))
            omissions |= OMITS_SLEEP;
    }
    return omissions;
}

void estimator_finish(Estimator *estimator, Estimate *estimate, Arena *arena) {
    const EstimateOptions *options = &estimator->options;
    const CardTable *card = options->card;
    ReplayPlan *plan = &estimator->plan;
    plan->sample = sampler_finish(estimator->sampler, options->is_warm);
    GridPace pace = pace_find(*plan, options->effort);
    *estimate = (Estimate){.seconds = card->launch_seconds + pace.cycles / card->hertz,
                           .launch_seconds = card->launch_seconds,
                           .layout = plan->layout,
                           .blocks_run = plan->sample->blocks_run,
                           .busy_sms = MIN(plan->layout.blocks, card->multiprocessors),
                           .sms = card->multiprocessors,
                           .demand = options->demand,
                           .occupancy = estimator->occupancy,
                           .omissions = estimator->omissions | find_omissions(plan)};
    Pipe pipe = find_bound(plan, &pace, estimate);
    blame_instructions(plan->code, &pace, pipe, estimate, arena);
    count_work(plan, estimate);
    if (options->suggests) remedies_suggest(plan, &pace, options->effort, estimate);
    free(pace.sites);
}
