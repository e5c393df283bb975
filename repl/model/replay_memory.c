// The way of a request through L1, L2 and DRAM.
#include <math.h>

#include "model/machine.h"

// How long a store may have to queue before its warp is held up, and the time over which DRAM's
// load is felt. Estimates hardly depend on them.
enum { STORE_QUEUE_CYCLES = 1000, ACCESS_QUEUE_CYCLES = 64, DRAM_MEMORY_CYCLES = 2000 };
enum { DRAM_PAGE_LINES = 16 };

// A request on its way.
typedef struct Passage {
    SmModel *machine;
    const IssuedStep *issue;
    const MemoryRequest *request;
    double at;     // when L1 takes it
    double weight; // of its lines, which is less than 1 if they are taken to be coalesced
} Passage;

// In (0, 1), and the same for the same `key`.
static double chance(uint64_t key) {
    key = (key ^ key >> 31) * 0x9E3779B97F4A7C15;
    key = (key ^ key >> 29) * 0xBF58476D1CE4E5B9;
    return ((double)(key >> 40) + 0.5) / (1 << 24);
}

static double reserve_shared(const Passage *passage, Pipe pipe, double at, double cycles) {
    const GridPlacement *layout = &passage->machine->plan->layout;
    double users = (double)layout->blocks / (double)layout->sm_blocks;
    return machine_reserve(passage->machine, passage->issue, pipe, at, cycles * users);
}

static double reserve_dram(const Passage *passage, double at, double cycles, bool is_write) {
    SmModel *machine = passage->machine;
    double start = reserve_shared(passage, PIPE_DRAM, at, cycles);
    double end = machine->free_at[0][PIPE_DRAM];
    double kept = DRAM_MEMORY_CYCLES / (DRAM_MEMORY_CYCLES + end - machine->dram_seen_at);
    machine->dram_seen_at = end;
    *(is_write ? &machine->dram_writing : &machine->dram_reading) +=
        (end - start) / DRAM_MEMORY_CYCLES;
    machine->dram_reading *= kept;
    machine->dram_writing *= kept;
    return start;
}

// Requests meet at random in DRAM's banks, so the wait grows as in any queue. The pipe itself holds
// them back when it is nearly full.
static double dram_latency(const SmModel *machine, uint64_t key) {
    const double most_busy = 0.8;
    const CardTable *card = machine->card;
    double busy = machine->dram_reading + machine->dram_writing;
    double mixed = fmin(1, 2 * machine->dram_writing / fmax(busy, 1e-9));
    double queue = card->dram_read_queue + mixed * (card->dram_mixed_queue - card->dram_read_queue);
    busy = fmin(busy, most_busy);
    double jitter = -log(chance(key / DRAM_PAGE_LINES)) - 1;
    return card->dram_latency + card->dram_jitter * jitter + queue * busy / (1 - busy);
}

static BufferTraffic traffic_of_line(const Passage *passage, const RequestLine *line) {
    const SmModel *machine = passage->machine;
    if (passage->request->space == SPACE_GLOBAL) {
        BufferTraffic traffic = machine->plan->sample->traffic.buffers[line->buffer];
        if (machine->plan->remedy != REMEDY_COALESCE) return traffic;
        traffic.read_cycles *= traffic.useful_share;
        traffic.write_cycles *= traffic.useful_share;
        return traffic;
    }
    const CardTable *card = machine->card;
    double sectors = __builtin_popcount(line->sectors), missed = machine->local_missed;
    return (BufferTraffic){.read_cycles = missed * fmax(SECTOR_BYTES / card->dram_read_bytes,
                                                        card->dram_read_visit / sectors),
                           .write_cycles = missed * fmax(SECTOR_BYTES / card->dram_write_bytes,
                                                         card->dram_write_visit / sectors),
                           .missed = missed};
}

static unsigned fresh_sectors(const Passage *passage, const RequestLine *line, unsigned moved) {
    return __builtin_popcount(passage->request->space == SPACE_LOCAL ? moved : line->fresh);
}

static uint64_t key_of(const Passage *passage, const RequestLine *line) {
    bool is_local = passage->request->space == SPACE_LOCAL;
    uint64_t owner = is_local ? 2 * passage->issue->warp_slot + 1 : 2 * passage->issue->alias;
    return line->number + 1 + (owner << 48);
}

static double reserve_l2(const Passage *passage, LinearCost cost, double link_cycles,
                         unsigned sectors) {
    double weight = passage->weight;
    double sent = machine_reserve(passage->machine, passage->issue, PIPE_LINK, passage->at,
                                  link_cycles * weight);
    return reserve_shared(passage, PIPE_L2, sent, linear_cost(cost, sectors) * weight);
}

// When sectors that L2 was asked for `at` reach the SM.
static double read_behind_l2(const Passage *passage, const RequestLine *line, unsigned sectors,
                             double at) {
    const SmModel *machine = passage->machine;
    double from_l2 = sectors ? at + machine->card->l2_latency : at;
    unsigned fresh = fresh_sectors(passage, line, sectors);
    if (!fresh) return from_l2;
    BufferTraffic traffic = traffic_of_line(passage, line);
    double start = reserve_dram(passage, at, fresh * traffic.read_cycles, false);
    uint64_t key = key_of(passage, line);
    bool is_first = passage->issue->block_place < traffic.first_blocks;
    if (chance(~key) > fmax(traffic.missed, is_first ? traffic.simultaneous : 0)) return from_l2;
    return fmax(from_l2, start + dram_latency(machine, key));
}

// The sectors that the first warp of a block to need them found fresh may come first to another.
static double load_line(const Passage *passage, const RequestLine *line, bool skips_l1) {
    SmModel *machine = passage->machine;
    CachedLine uncached = {0};
    CachedLine *cached = skips_l1 ? &uncached : l1_cache_use(&machine->l1, key_of(passage, line));
    unsigned missing = line->sectors & ~cached->sectors;
    if (!missing && !line->fresh) return cached->arrives_at;
    double at = passage->at;
    if (missing)
        at = reserve_l2(passage, machine->card->l2_read, machine->card->link_line_interval,
                        __builtin_popcount(missing));
    double arrives_at = read_behind_l2(passage, line, missing, at);
    cached->sectors |= missing;
    cached->arrives_at = fmax(cached->arrives_at, arrives_at);
    return cached->arrives_at;
}

static double write_behind_l2(const Passage *passage, const RequestLine *line, double at) {
    unsigned fresh = fresh_sectors(passage, line, line->sectors);
    if (!fresh) return at;
    return reserve_dram(passage, at, fresh * traffic_of_line(passage, line).write_cycles, true);
}

// A store joins an earlier one to the same sectors that has not yet left.
static double store_line(const Passage *passage, const RequestLine *line) {
    SmModel *machine = passage->machine;
    const CardTable *card = machine->card;
    CachedLine *cached = l1_cache_use(&machine->l1, key_of(passage, line));
    bool joins = cached->leaves_at > passage->at && !(line->sectors & ~cached->sectors);
    cached->sectors |= line->sectors;
    if (joins) return passage->at;
    unsigned sectors = __builtin_popcount(line->sectors);
    double at = reserve_l2(passage, card->l2_write, sectors * card->link_sector_interval, sectors);
    cached->leaves_at = machine->free_at[0][PIPE_LINK];
    return write_behind_l2(passage, line, at);
}

static double update_line(const Passage *passage, const RequestLine *line) {
    const CardTable *card = passage->machine->card;
    unsigned sectors = __builtin_popcount(line->sectors);
    double at = reserve_l2(passage, card->l2_atomic, sectors * card->link_sector_interval, sectors);
    write_behind_l2(passage, line, at);
    return read_behind_l2(passage, line, line->sectors, at);
}

static double reserve_hot_spot(const Passage *passage, const RequestLine *line) {
    const ReplayPlan *plan = passage->machine->plan;
    double cycles = traffic_of_line(passage, line).update_cycles * passage->request->updates;
    if (plan->remedy == REMEDY_FEWER_ATOMICS) cycles /= plan->layout.block_warps * WARP_LANES;
    return cycles > 0 ? reserve_shared(passage, PIPE_ATOMIC, passage->at, cycles) : passage->at;
}

static double enter_l1(SmModel *machine, const IssuedStep *issue, double wavefronts,
                       double cycles) {
    const CardTable *card = machine->card;
    double own = fmax(card->access_interval, wavefronts * card->wavefront_interval);
    double at = machine_reserve(machine, issue, PIPE_ACCESS, issue->at, own);
    return machine_reserve(machine, issue, PIPE_L1, at, cycles);
}

static double l1_cycles(const Passage *passage, double wavefronts) {
    const CardTable *card = passage->machine->card;
    const MachineSite *site = &passage->machine->plan->code->sites[passage->issue->site];
    double each =
        passage->request->op == MEMORY_STORE ? card->l1_store_interval : card->l1_line_interval;
    double least = card->l1_load_interval;
    if (site->cost.operation == OPERATION_TEXTURE)
        least = card->operations[OPERATION_TEXTURE].interval / passage->issue->requests;
    return fmax(fmax(wavefronts, least), passage->request->line_count * passage->weight * each);
}

static AccessTimes access_cached(SmModel *machine, const IssuedStep *issue,
                                 const MemoryRequest *request, const RequestLine *lines) {
    const CardTable *card = machine->card;
    const MachineSite *site = &machine->plan->code->sites[issue->site];
    Passage passage = {machine, issue, request, .weight = 1};
    double wavefronts = request->wavefronts;
    if (machine->plan->remedy == REMEDY_COALESCE && request->space == SPACE_GLOBAL) {
        passage.weight = (double)request->least_sectors / request->sectors;
        wavefronts = request->least_wavefronts;
    }
    passage.at = enter_l1(machine, issue, wavefronts, l1_cycles(&passage, wavefronts));
    bool is_texture = site->cost.operation == OPERATION_TEXTURE;
    double latency = is_texture ? card->operations[OPERATION_TEXTURE].latency : card->l1_latency;
    double last = passage.at;
    bool is_uncached = site->skips_l1;
    for (const RequestLine *line = lines; line < lines + request->line_count; line++) {
        if (request->op == MEMORY_LOAD) last = fmax(last, load_line(&passage, line, is_uncached));
        if (request->op == MEMORY_STORE) last = fmax(last, store_line(&passage, line));
        if (request->op == MEMORY_ATOMIC) last = fmax(last, update_line(&passage, line));
    }
    AccessTimes times = {passage.at - ACCESS_QUEUE_CYCLES,
                         fmax(last, passage.at + latency) +
                             (wavefronts - 1) * card->wavefront_interval};
    if (request->op == MEMORY_LOAD) return times;
    double taken = reserve_hot_spot(&passage, lines);
    times.goes_on = fmax(times.goes_on, fmax(taken, last) - STORE_QUEUE_CYCLES);
    times.done = fmax(times.done, taken + card->l2_latency);
    machine->drained_at = fmax(machine->drained_at, times.done);
    return times;
}

// Shared memory has atomics only for 32-bit integers. The others try until their word is unchanged.
static bool is_swap_loop(const PtxInstruction *instruction) {
    if (ptx_has_modifier(instruction, "cas") || ptx_has_modifier(instruction, "exch")) return false;
    return ptx_type_class(instruction->types[0]) == 'f' ||
           ptx_type_bits(instruction->types[0]) > 32;
}

static AccessTimes swap_in_loop(SmModel *machine, const IssuedStep *issue,
                                const MemoryRequest *request, double rounds) {
    enum { ACCESSES_A_ROUND = 4 };
    const CardTable *card = machine->card;
    double at = enter_l1(machine, issue, 1, rounds * ACCESSES_A_ROUND);
    double *free_at = &issue->swap_free_at[request->word];
    if (machine->plan->remedy != REMEDY_FEWER_ATOMICS) at = fmax(at, *free_at);
    *free_at = at + rounds * card->swap_interval;
    double done = at + rounds * card->swap_latency;
    return (AccessTimes){done, done};
}

static AccessTimes access_shared(SmModel *machine, const IssuedStep *issue,
                                 const MemoryRequest *request) {
    const CardTable *card = machine->card;
    bool is_atomic = request->op == MEMORY_ATOMIC;
    bool is_mended = machine->plan->remedy == (is_atomic ? REMEDY_FEWER_ATOMICS : REMEDY_PAD);
    double wavefronts = is_mended ? request->least_wavefronts : request->wavefronts;
    if (is_atomic && is_swap_loop(machine->plan->code->sites[issue->site].instruction))
        return swap_in_loop(machine, issue, request, wavefronts);
    double at = enter_l1(machine, issue, wavefronts, wavefronts);
    return (AccessTimes){at - ACCESS_QUEUE_CYCLES,
                         at + card->shared_latency + (wavefronts - 1) * card->wavefront_interval};
}

static AccessTimes access_constant(SmModel *machine, const IssuedStep *issue,
                                   const MemoryRequest *request) {
    const CardTable *card = machine->card;
    double addresses = machine->plan->remedy == REMEDY_ONE_CONSTANT ? 1 : request->wavefronts;
    double at = machine_reserve(machine, issue, PIPE_CONSTANT, issue->at,
                                addresses * card->constant_interval);
    return (AccessTimes){at - ACCESS_QUEUE_CYCLES,
                         at + linear_cost(card->constant_latency, addresses)};
}

// With a tile, a block reads each sector once, and then finds it in shared memory.
static bool is_in_tile(const ReplayPlan *plan, const MemoryRequest *request,
                       const RequestLine *lines) {
    if (!sample_rereads(plan->sample, plan->code, request->site)) return false;
    for (unsigned i = 0; i < request->line_count; i++)
        if (lines[i].fresh) return false;
    return true;
}

AccessTimes machine_access(SmModel *machine, const IssuedStep *issue, const MemoryRequest *request,
                           const RequestLine *lines) {
    Remedy remedy = machine->plan->remedy;
    if (remedy == REMEDY_REGISTERS && request->space == SPACE_LOCAL)
        return (AccessTimes){issue->at, issue->at};
    if (remedy == REMEDY_TILE && is_in_tile(machine->plan, request, lines)) {
        MemoryRequest in_tile = {.wavefronts = request->least_wavefronts};
        return access_shared(machine, issue, &in_tile);
    }
    if (request->space == SPACE_SHARED) return access_shared(machine, issue, request);
    if (request->space == SPACE_CONSTANT) return access_constant(machine, issue, request);
    return access_cached(machine, issue, request, lines);
}
