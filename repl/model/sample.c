#include "model/sample.h"

#include <math.h>

enum { MOST_SPREAD_BLOCKS = 256, LEAST_SPREAD_BLOCKS = 3, STRETCH_WAVES = 2 };

// In units of about what it takes to simulate an instruction of a warp.
enum { SPREAD_BUDGET = 16000000, STRETCH_BUDGET = 10000000 };
enum { BLOCK_COST = 100, REQUEST_COST = 10, LINE_COST = 6 };

typedef enum BlockRole { ROLE_SPREAD, ROLE_STRETCH, ROLE_IGNORED } BlockRole;

typedef struct RunningBlock {
    BlockRole role;
    uint32_t number; // from 1
    double spent, work;
    uint64_t atomics;
    WarpTrace *warps;
    uint32_t positions[MOST_BLOCK_WARPS];
    uint8_t polls[MOST_BLOCK_WARPS]; // in a row
} RunningBlock;

struct BlockSampler {
    Observer observer;
    const MachineCode *code;
    const CardTable *card;
    GridPlacement layout;
    double effort;
    uint64_t most_warp_work;
    uint64_t least_stretch; // blocks that reach from one to its neighbour in every direction
    unsigned block_threads;
    Dim3 *indices; // of each thread
    L2Traffic *l2;
    bool has_swapped;

    BlockRole role; // of the blocks that begin now
    uint64_t draws;
    VEC(uint64_t) spread_ranks;
    uint64_t stretch_rank, stretch_blocks;
    double spent, spread_spent; // of the budget
    LaunchSample sample;
};

GridPlacement sample_place_grid(const CardTable *card, uint64_t blocks, unsigned block_warps,
                                const Occupancy *occupancy) {
    const uint32_t *room = occupancy->room;
    unsigned by_warps = MAX(1, MIN(room[RESOURCE_WARPS], room[RESOURCE_REGISTERS]));
    unsigned by_blocks = MAX(1, MIN(room[RESOURCE_BLOCKS], room[RESOURCE_SHARED]));
    return (GridPlacement){.blocks = blocks,
                           .block_warps = block_warps,
                           .resident = MIN(by_warps, by_blocks),
                           .most_warps = by_warps * block_warps,
                           .most_blocks = by_blocks,
                           .sm_blocks = divide_up(blocks, card->multiprocessors)};
}

static bool is_spread(const BlockSampler *sampler, uint64_t rank) {
    VEC_EACH (each, &sampler->spread_ranks)
        if (*each == rank) return true;
    return false;
}

// Multiples of the golden ratio fill a range evenly, however many are taken, and keep in step with
// no pattern of the grid.
static uint64_t draw_rank(BlockSampler *sampler) {
    uint64_t blocks = sampler->layout.blocks, draw = sampler->draws++;
    if (draw == 1) return blocks - 1;
    if (draw == 2) return 0;
    uint64_t rank = (uint64_t)(fmod((double)(draw + 1) * 0.6180339887498949, 1) * (double)blocks);
    while (is_spread(sampler, rank)) rank = (rank + 1) % blocks;
    return rank;
}

// Whether the first block made far more atomics than any later one, though each of them asked too.
static bool looks_like_queue(const BlockSampler *sampler) {
    enum { FAR_MORE = 16 };
    const SampledBlock *first = sampler->sample.blocks.items;
    if (!first || first->atomics <= FAR_MORE) return false;
    for (size_t i = 1; i < sampler->sample.blocks.count; i++) {
        const SampledBlock *later = first + i;
        if (!later->atomics || later->atomics * FAR_MORE > first->atomics) return false;
    }
    return true;
}

static bool wants_more_spread(const BlockSampler *sampler) {
    size_t count = sampler->spread_ranks.count;
    if (count == MIN(MOST_SPREAD_BLOCKS, sampler->layout.blocks)) return false;
    if (count < LEAST_SPREAD_BLOCKS && looks_like_queue(sampler)) return true;
    double budget = SPREAD_BUDGET * sampler->effort;
    return sampler->spent < (count < LEAST_SPREAD_BLOCKS ? 2 * budget : budget);
}

static bool wants_more_stretch(const BlockSampler *sampler) {
    if (sampler->sample.shares_work) return false;
    if (sampler->stretch_blocks >= sampler->least_stretch) return false;
    double each = sampler->spread_spent / (double)MAX(sampler->spread_ranks.count, 1);
    double spent = sampler->spent - sampler->spread_spent;
    return spent + 2 * each < STRETCH_BUDGET * sampler->effort;
}

static void end_spread(BlockSampler *sampler) {
    sampler->role = ROLE_STRETCH;
    sampler->spread_spent = sampler->spent;
    bool ran_in_turn = sampler->spread_ranks.count >= LEAST_SPREAD_BLOCKS;
    sampler->sample.shares_work = ran_in_turn && looks_like_queue(sampler);
    l2_traffic_end_spread(sampler->l2, sampler->sample.shares_work);
}

static bool next_block(Observer *observer, uint64_t *rank) {
    BlockSampler *sampler = (BlockSampler *)observer;
    if (sampler->role == ROLE_SPREAD && wants_more_spread(sampler)) {
        do *rank = draw_rank(sampler);
        while (is_spread(sampler, *rank));
        VEC_PUSH(&sampler->spread_ranks, *rank);
        return true;
    }
    if (sampler->role == ROLE_SPREAD) end_spread(sampler);
    if (!wants_more_stretch(sampler)) return false;
    do *rank = sampler->stretch_rank++ % sampler->layout.blocks;
    while (is_spread(sampler, *rank));
    sampler->stretch_blocks++;
    return true;
}

// Where every block runs, an odd share of them is traced, so as to keep out of step with the grid.
static BlockRole role_of(const BlockSampler *sampler, uint64_t rank) {
    if (sampler->observer.next_block) return sampler->role;
    uint64_t step = divide_up(sampler->layout.blocks, MOST_SPREAD_BLOCKS) | 1;
    return rank % step == 0 ? ROLE_SPREAD : ROLE_IGNORED;
}

static void block_begin(Observer *observer, EventBlock *view) {
    BlockSampler *sampler = (BlockSampler *)observer;
    RunningBlock *block = view->state = mem_alloc(sizeof *block);
    block->role = role_of(sampler, view->rank);
    block->number = ++sampler->sample.blocks_run;
    sampler->spent += BLOCK_COST;
    if (block->role != ROLE_SPREAD) return;
    block->warps = mem_alloc(sampler->layout.block_warps * sizeof *block->warps);
    for (unsigned i = 0; i < sampler->layout.block_warps; i++)
        block->warps[i] = (WarpTrace){.period = 1, .phase = block->number - 1};
}

static void block_end(Observer *observer, EventBlock *view) {
    BlockSampler *sampler = (BlockSampler *)observer;
    RunningBlock *block = view->state;
    sampler->spent += block->spent;
    if (block->role != ROLE_IGNORED) l2_traffic_end_block(sampler->l2, block->role == ROLE_SPREAD);
    if (block->warps)
        VEC_PUSH(&sampler->sample.blocks,
                 (SampledBlock){view->rank, block->work, .atomics = block->atomics,
                                .warps = block->warps});
    free(block);
}

// How long the simulator polls says nothing of a card, so only the first two passes count.
static bool is_polling(const BlockSampler *sampler, RunningBlock *block, unsigned warp,
                       uint32_t site) {
    block->polls[warp] =
        sampler->code->sites[site].block->is_poll ? MIN(block->polls[warp] + 1, 3) : 0;
    if (block->polls[warp] < 3) return false;
    block->warps[warp].is_keeping = false;
    return true;
}

static void on_run(Observer *observer, EventBlock *view, const RunEvent *event) {
    BlockSampler *sampler = (BlockSampler *)observer;
    RunningBlock *block = view->state;
    uint32_t site = code_site(sampler->code, event->instruction);
    SiteCounts *counts = &sampler->sample.sites[site];
    block->spent += event->count;
    for (unsigned i = 0; i < EVENT_MAX_WARPS; i++) {
        unsigned lanes = __builtin_popcount(event->threads.masks[i]),
                 warp = event->threads.first_warp + i;
        if (!lanes) continue;
        block->spent += event->count;
        if (!block->warps || is_polling(sampler, block, warp, site)) continue;
        block->work += event->count;
        counts->warps++;
        counts->lanes += lanes;
        counts->full_lanes += MIN(WARP_LANES, sampler->block_threads - warp * WARP_LANES);
        warp_trace_add_run(&block->warps[warp], (WarpRun){site, .lanes = lanes}, event->count,
                           sampler->most_warp_work);
    }
    counts->run_length = event->count;
}

static void find_addresses(const BlockSampler *sampler, const AccessEvent *event, unsigned warp,
                           WarpRequest *lanes) {
    const EventRegion *region = event->region;
    uint64_t start = region->space == SPACE_SHARED ? region->shared_offset : 0;
    if (region->space == SPACE_GLOBAL) start = region->start;
    if (event->offsets) {
        const uint64_t *offsets =
            event->offsets + (size_t)(warp - event->threads.first_warp) * WARP_LANES;
        LANES_EACH (lane, lanes->mask) lanes->addresses[lane] = start + offsets[lane];
        return;
    }
    const Dim3 *indices = sampler->indices + (size_t)warp * WARP_LANES;
    LANES_EACH (lane, lanes->mask)
        lanes->addresses[lane] = start + event->base + event->strides[0] * indices[lane].x +
                                 event->strides[1] * indices[lane].y +
                                 event->strides[2] * indices[lane].z;
}

// Shared memory counts the lanes that add 1 to a word, and adds that once.
static bool is_increment(const PtxInstruction *instruction) {
    const PtxOperand *value = &instruction->operands[instruction->operand_count - 1];
    if (ptx_type_bits(instruction->types[0]) != 32 || !ptx_has_modifier(instruction, "add"))
        return false;
    return value->kind == PTX_OPERAND_INTEGER && value->value == 1;
}

// An exchange after a compare-and-swap opens a lock. The next holder has to hear of that, read
// something, wait for its store to arrive, and open the lock in turn.
static double word_interval(BlockSampler *sampler, const PtxInstruction *atomic) {
    enum { TRIPS_OF_A_LOCK = 4 };
    const CardTable *card = sampler->card;
    sampler->has_swapped |= ptx_has_modifier(atomic, "cas");
    if (sampler->has_swapped && ptx_has_modifier(atomic, "exch"))
        return TRIPS_OF_A_LOCK * card->l2_latency;
    return ptx_type_class(atomic->types[0]) == 'f' ? card->float_interval : card->integer_interval;
}

static void count_request(SiteCounts *counts, const MemoryRequest *request,
                          const RequestLine *lines) {
    bool is_in_sectors = traffic_is_in_sectors(request->space);
    counts->space = request->space;
    counts->requests++;
    if (request->space == SPACE_GLOBAL) counts->buffer = lines->buffer;
    counts->cost += is_in_sectors ? request->sectors : request->wavefronts;
    counts->least += is_in_sectors ? request->least_sectors : request->least_wavefronts;
}

// L2 is asked for sectors in pairs, and only the first that is used of a pair is fresh.
static void count_reuse(BufferReuse *reuse, const WarpRequest *lanes, const MemoryRequest *request,
                        const RequestLine *lines) {
    for (const RequestLine *line = lines; line < lines + request->line_count; line++) {
        unsigned pairs = __builtin_popcount((line->fresh | line->fresh >> 1) & 5);
        if (request->op == MEMORY_LOAD)
            reuse->first_read += pairs * 2 * SECTOR_BYTES;
        else
            reuse->written += __builtin_popcount(line->fresh) * SECTOR_BYTES;
    }
    if (request->op == MEMORY_LOAD) reuse->loaded += __builtin_popcount(lanes->mask) * lanes->size;
}

double sample_rereads(const LaunchSample *sample, const MachineCode *code, uint32_t site) {
    const SiteCounts *counts = &sample->sites[site];
    if (!counts->requests || counts->space != SPACE_GLOBAL) return 0;
    if (code->sites[site].cost.operation != OPERATION_LOAD || code->sites[site].skips_l1) return 0;
    const BufferReuse *reuse = &sample->reuse[counts->buffer];
    double touched = fmax(reuse->first_read, reuse->written);
    return touched > 0 && reuse->loaded >= 2 * touched ? reuse->loaded / touched : 0;
}

static void add_request(BlockSampler *sampler, RunningBlock *block, const AccessEvent *event,
                        unsigned warp, WarpRequest *lanes) {
    WarpTrace *trace = block->warps ? &block->warps[warp] : NULL;
    bool is_kept = trace && trace->is_keeping;
    // A block that takes more than the whole budget is followed only where its traces are kept.
    bool is_thinned = trace && block->spent > SPREAD_BUDGET * sampler->effort / 2;
    if (!is_kept && (lanes->space != SPACE_GLOBAL || is_thinned)) return;
    find_addresses(sampler, event, warp, lanes);
    MemoryRequest request = {code_site(sampler->code, event->instruction), lanes->space,
                             .op = lanes->op};
    RequestLines lines;
    request_find_lines(lanes, &request, &lines);
    block->spent += REQUEST_COST + LINE_COST * request.line_count;
    if (lanes->space == SPACE_GLOBAL) {
        Requester who = {block->number, trace != NULL, block->positions[warp]++,
                         is_thinned ? (double)trace->period : 1,
                         lanes->op == MEMORY_ATOMIC ? word_interval(sampler, event->instruction)
                                                    : 0};
        l2_traffic_add(sampler->l2, &who, event->region, &request, &lines);
    }
    if (!is_kept) return;
    if (lanes->space == SPACE_GLOBAL)
        count_reuse(&sampler->sample.reuse[lines.items->buffer], lanes, &request, lines.items);
    if (lanes->space == SPACE_LOCAL)
        sampler->sample.local_words =
            MAX(sampler->sample.local_words, event->region->size / BANK_BYTES);
    if (lanes->op == MEMORY_ATOMIC && is_increment(event->instruction)) lanes->op = MEMORY_LOAD;
    request_find_wavefronts(lanes, &request);
    count_request(&sampler->sample.sites[request.site], &request, lines.items);
    warp_trace_add_request(trace, &request, lines.items);
}

static void on_access(Observer *observer, EventBlock *view, const AccessEvent *event) {
    BlockSampler *sampler = (BlockSampler *)observer;
    RunningBlock *block = view->state;
    const MachineSite *site = &sampler->code->sites[code_site(sampler->code, event->instruction)];
    if (block->role == ROLE_IGNORED || site->access == NO_ACCESS) return;
    WarpRequest lanes;
    for (unsigned i = 0; i < EVENT_MAX_WARPS; i++) {
        uint32_t mask = event->threads.masks[i];
        if (!mask) continue;
        block->atomics += event->op == MEMORY_ATOMIC && event->region->space == SPACE_GLOBAL;
        lanes.space = event->region->space;
        lanes.op = event->op;
        lanes.mask = site->is_aggregated ? mask & -mask : mask;
        lanes.size = MIN(MAX(event->size, site->width), SECTOR_BYTES);
        add_request(sampler, block, event, event->threads.first_warp + i, &lanes);
    }
}

BlockSampler *sampler_open(const Launch *launch, const MachineCode *code, const CardTable *card,
                           GridPlacement layout, double effort, bool runs_all) {
    uint64_t concurrent = MIN(layout.blocks, (uint64_t)layout.resident * card->multiprocessors);
    uint64_t replayed = MIN(layout.sm_blocks, (uint64_t)LEAST_REPLAYED_WAVES * layout.resident);
    Dim3 grid = launch->grid;
    uint64_t reach = grid.z > 1 ? (uint64_t)grid.x * grid.y : grid.y > 1 ? grid.x : 1;
    BlockSampler *sampler = mem_alloc(sizeof *sampler);
    *sampler = (BlockSampler){
        .observer = {.spaces = 1 << SPACE_GLOBAL | 1 << SPACE_SHARED | 1 << SPACE_LOCAL |
                               1 << SPACE_CONSTANT,
                     .serial = true,
                     .next_block = runs_all ? NULL : next_block,
                     .block_begin = block_begin,
                     .block_end = block_end,
                     .run = on_run,
                     .access = on_access},
        .code = code,
        .card = card,
        .layout = layout,
        .effort = effort,
        .most_warp_work = (uint64_t)(REPLAYED_WORK * effort) / (replayed * layout.block_warps),
        .least_stretch = MAX(STRETCH_WAVES * concurrent, 8 * reach),
        .block_threads = dim3_volume(launch->block),
        .l2 = l2_traffic_open(card, layout.blocks, concurrent),
        .stretch_rank = layout.blocks / 3,
        .sample.sites = mem_alloc((code->site_count + 1) * sizeof(SiteCounts))};
    sampler->indices = mem_alloc(sampler->block_threads * sizeof(Dim3));
    for (unsigned rank = 0; rank < sampler->block_threads; rank++)
        sampler->indices[rank] = dim3_index(launch->block, rank);
    return sampler;
}

Observer *sampler_observer(BlockSampler *sampler) {
    return &sampler->observer;
}

// All traces get one period. A block's work gains its lines, in the proportion that was kept.
static void even_out(LaunchSample *sample, unsigned warps) {
    uint64_t period = 1;
    VEC_EACH (block, &sample->blocks) {
        for (const WarpTrace *trace = block->warps; trace < block->warps + warps; trace++) {
            period = MAX(period, trace->period);
            uint64_t kept = trace->kept_work - trace->lines.count;
            if (kept)
                block->work +=
                    (double)trace->lines.count / (double)kept * (double)trace->instructions;
        }
    }
    VEC_EACH (block, &sample->blocks) {
        for (WarpTrace *trace = block->warps; trace < block->warps + warps; trace++) {
            warp_trace_thin(trace, period);
            block->kept_work += (double)trace->kept_work;
        }
    }
}

// Each instruction of a run has been executed as often as its first.
static void spread_counts(SiteCounts *sites, uint32_t count) {
    for (SiteCounts *first = sites; first < sites + count; first++) {
        for (SiteCounts *site = first + 1; site < first + first->run_length; site++) {
            site->warps = first->warps;
            site->lanes = first->lanes;
            site->full_lanes = first->full_lanes;
        }
    }
}

static void keep_blocks(BlockSampler *sampler, size_t count) {
    while (sampler->sample.blocks.count > count) {
        SampledBlock *block = &sampler->sample.blocks.items[--sampler->sample.blocks.count];
        for (unsigned i = 0; i < sampler->layout.block_warps; i++)
            warp_trace_free(&block->warps[i]);
        free(block->warps);
    }
}

const LaunchSample *sampler_finish(BlockSampler *sampler, bool is_warm) {
    LaunchSample *sample = &sampler->sample;
    if (sampler->role == ROLE_SPREAD) end_spread(sampler);
    even_out(sample, sampler->layout.block_warps);
    if (sample->shares_work) {
        keep_blocks(sampler, 1);
        sample->blocks.items->work /= (double)sampler->layout.blocks;
    }
    spread_counts(sample->sites, sampler->code->site_count);
    l2_traffic_finish(sampler->l2, is_warm, &sample->traffic);
    return sample;
}

void sampler_close(BlockSampler *sampler) {
    if (!sampler) return;
    keep_blocks(sampler, 0);
    VEC_FREE(&sampler->sample.blocks);
    VEC_FREE(&sampler->spread_ranks);
    l2_traffic_close(sampler->l2);
    free(sampler->sample.sites);
    free(sampler->indices);
    free(sampler);
}
