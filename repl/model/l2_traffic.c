#include "model/l2_traffic.h"

#include <math.h>

enum {
    UNIT_LINES = 2,        // that DRAM gives for the price of one visit
    VISIT_BYTES = 1 << 20, // of other traffic, within which two requests share a visit
    NEAR_POSITIONS = 8,    // requests apart, within which two blocks ask at the same time
    LEAST_HOT_BLOCKS = 3,  // that update a place, for it to count as common to the grid
};

// Data that is used again in the same order is all there until it is somewhat larger than the
// card's `l2_bytes`, and none of it is once it fills both halves of the cache.
static const double all_there = 1.1, none_there = 1.7;

typedef struct Unit {
    uint64_t key;           // its number plus 1; 0 in an empty place
    float entered, visited; // the clock when it was first and last fetched into
    float used;             // the count of uses at its latest
    uint32_t block, position;
    uint8_t present, dirty;            // sectors
    uint8_t own_read, own_written;     // by `block`
    uint8_t visit_read, visit_written; // how many, in the latest visit
    uint8_t buffer;
    uint8_t hot_sector : 3;
    uint8_t own_lines : UNIT_LINES;
    uint8_t is_common : 1;           // to several blocks
    uint32_t updater;                // the last block that updated it
    uint32_t updaters;               // spread ones
    float slice_cycles, word_cycles; // of all updates, and of the atomics on `hot_sector`
} Unit;

// In sectors, unless named otherwise.
typedef enum Amount {
    OWN_READ,
    OWN_WRITTEN,
    ASKED_READ,
    ASKED_WRITTEN,
    MISSED,       // of OWN_READ
    SIMULTANEOUS, // the same, with what was still on its way for someone else
    FETCHED,
    DIRTIED,
    READ_CYCLES,
    WRITE_CYCLES,
    FILL_CYCLES, // to read the rest of sectors, if they are only partly written
    UPDATES,
    AMOUNTS
} Amount;

typedef struct Amounts {
    double of[AMOUNTS];
} Amounts;

typedef struct BufferUse {
    DeviceAddress start;
    uint64_t first_line, last_line;
    Amounts now, spread;
    Amounts earlier, later; // at the two latest marks in the stretch
    double hot_cycles;
} BufferUse;

struct L2Traffic {
    const CardTable *card;
    uint64_t blocks, concurrent;
    uint64_t spread_blocks, stretch_blocks;
    double clock; // bytes that have entered L2
    double uses;  // of lines, by any request
    uint32_t block;
    double block_lines; // different ones, that `block` has used
    Unit *units;
    size_t unit_count, capacity;
    VEC(BufferUse) buffers;
};

L2Traffic *l2_traffic_open(const CardTable *card, uint64_t blocks, uint64_t concurrent) {
    enum { FIRST_CAPACITY = 256 };
    L2Traffic *traffic = mem_alloc(sizeof *traffic);
    *traffic = (L2Traffic){card, blocks, concurrent, .capacity = FIRST_CAPACITY,
                           .units = mem_alloc(FIRST_CAPACITY * sizeof(Unit))};
    return traffic;
}

void l2_traffic_close(L2Traffic *traffic) {
    VEC_FREE(&traffic->buffers);
    free(traffic->units);
    free(traffic);
}

// Neighbours stay together, for the sake of the host's own cache.
static Unit *find_place(const L2Traffic *traffic, uint64_t key) {
    for (size_t at = ((key / 4 * 0x9E3779B97F4A7C15) >> 32) + key % 4;; at++) {
        Unit *unit = &traffic->units[at & (traffic->capacity - 1)];
        if (unit->key == key || !unit->key) return unit;
    }
}

static void grow(L2Traffic *traffic) {
    Unit *old = traffic->units;
    size_t count = traffic->capacity;
    traffic->capacity *= 4;
    traffic->units = mem_alloc(traffic->capacity * sizeof *old);
    for (size_t i = 0; i < count; i++)
        if (old[i].key) *find_place(traffic, old[i].key) = old[i];
    free(old);
}

static Unit *unit_of(L2Traffic *traffic, const RequestLine *line) {
    if (traffic->unit_count > traffic->capacity / 2) grow(traffic);
    uint64_t key = line->number / UNIT_LINES + 1;
    Unit *unit = find_place(traffic, key);
    if (unit->key) return unit;
    traffic->unit_count++;
    *unit = (Unit){key, .buffer = line->buffer};
    return unit;
}

// Any beyond the most count as the last.
static size_t buffer_of(L2Traffic *traffic, const EventRegion *region) {
    DeviceAddress start = region->is_heap ? 0 : region->start;
    size_t count = traffic->buffers.count;
    for (size_t i = 0; i < count; i++)
        if (traffic->buffers.items[i].start == start) return i;
    if (count == MOST_BUFFERS) return count - 1;
    VEC_PUSH(&traffic->buffers, (BufferUse){start, .first_line = UINT64_MAX});
    return count;
}

// A block that comes back to a place of its own finds what all the blocks beside it have done
// meanwhile. They are not in step, so some places last longer than others.
static bool has_left(const L2Traffic *traffic, const Unit *unit, bool is_own, bool writes) {
    double fetched = traffic->clock - unit->entered, capacity = traffic->card->l2_bytes;
    if (!is_own || unit->is_common) return fetched > capacity;
    double blocks = (double)traffic->concurrent;
    double luck = (double)(unit->key * 0x9E3779B97F4A7C15 >> 54) / 1024;
    if (fetched * blocks * luck > none_there * capacity) return true;
    // Every store reaches L2, where a line takes its whole room however little of it is written.
    double lines = fmin(traffic->uses - unit->used, traffic->block_lines);
    return writes && lines * blocks * LINE_BYTES > 2 * capacity;
}

static void age(L2Traffic *traffic, Unit *unit, const Requester *who, bool writes) {
    bool is_own = unit->block == who->block, is_gone = has_left(traffic, unit, is_own, writes);
    double since_visit = traffic->clock - unit->visited;
    if (is_gone || since_visit > VISIT_BYTES) unit->visit_read = 0;
    if (is_gone || since_visit > traffic->card->dirty_bytes) unit->visit_written = 0;
    if (is_gone) unit->present = unit->dirty = 0;
    if (is_gone || !is_own) unit->own_read = unit->own_written = 0;
    if (!is_own) unit->own_lines = 0;
    unit->is_common |= unit->block && !is_own;
    unit->block = who->block;
}

static void count_use(L2Traffic *traffic, Unit *unit, const RequestLine *line) {
    unsigned bit = 1 << line->number % UNIT_LINES;
    if (traffic->block != unit->block) traffic->block_lines = 0;
    traffic->block = unit->block;
    traffic->block_lines += !(unit->own_lines & bit);
    unit->own_lines |= bit;
    unit->used = (float)++traffic->uses;
}

// What `count` more sectors add to a visit to DRAM.
static double extend_visit(uint8_t *visited, unsigned count, double bytes_a_cycle, double least) {
    double each = SECTOR_BYTES / bytes_a_cycle;
    double before = *visited ? fmax(*visited * each, least) : 0;
    *visited = MIN(*visited + count, UINT8_MAX / 2);
    return fmax(*visited * each, least) - before;
}

// DRAM gives sectors in pairs.
static unsigned with_partners(unsigned sectors) {
    return ((sectors | sectors >> 1) & 0x55) * 3;
}

static double fetch(L2Traffic *traffic, Unit *unit, unsigned sectors, unsigned *count) {
    unsigned missing = with_partners(sectors) & ~unit->present;
    *count = __builtin_popcount(missing);
    if (!unit->present) unit->entered = (float)traffic->clock;
    unit->present |= missing;
    unit->visited = (float)traffic->clock;
    const CardTable *card = traffic->card;
    return extend_visit(&unit->visit_read, *count, card->dram_read_bytes, card->dram_read_visit);
}

static unsigned note_read(L2Traffic *traffic, Unit *unit, unsigned sectors, const Requester *who,
                          Amounts *amounts) {
    unsigned fresh = sectors & ~(unit->own_read | unit->own_written), count;
    if (!fresh) return 0;
    unit->own_read |= with_partners(fresh);
    double weighed = who->weight * __builtin_popcount(fresh);
    amounts->of[OWN_READ] += weighed;
    bool is_missing = fresh & ~unit->present;
    long apart = labs((long)unit->position - who->position);
    if (is_missing || apart <= (unit->is_common ? NEAR_POSITIONS : 0))
        amounts->of[SIMULTANEOUS] += weighed;
    if (!is_missing) return fresh;
    amounts->of[MISSED] += weighed;
    amounts->of[READ_CYCLES] += who->weight * fetch(traffic, unit, fresh & ~unit->present, &count);
    amounts->of[FETCHED] += who->weight * count;
    traffic->clock += who->weight * count * SECTOR_BYTES;
    unit->position = who->position;
    return fresh;
}

static unsigned note_write(L2Traffic *traffic, Unit *unit, unsigned sectors, const Requester *who,
                           Amounts *amounts) {
    const CardTable *card = traffic->card;
    unsigned fresh = sectors & ~unit->own_written, clean = sectors & ~unit->dirty;
    unit->own_written |= fresh;
    amounts->of[OWN_WRITTEN] += who->weight * __builtin_popcount(fresh);
    if (!clean) return fresh;
    unsigned count = __builtin_popcount(clean), missing = clean & ~unit->present, fetched;
    unit->dirty |= clean;
    amounts->of[DIRTIED] += who->weight * count;
    amounts->of[WRITE_CYCLES] +=
        who->weight *
        extend_visit(&unit->visit_written, count, card->dram_write_bytes, card->dram_write_visit);
    if (!missing) return fresh;
    amounts->of[FILL_CYCLES] += who->weight * fetch(traffic, unit, missing, &fetched);
    traffic->clock += who->weight * fetched * SECTOR_BYTES;
    return fresh;
}

// `turns` are those of an atomic, by sector.
static void note_updates(const CardTable *card, Unit *unit, const RequestLine *line,
                         const uint8_t *turns, const Requester *who) {
    unsigned shift = line->number % UNIT_LINES * LINE_SECTORS;
    if (!unit->updater) unit->hot_sector = shift + __builtin_ctz(line->sectors);
    unit->updaters += who->is_spread && unit->updater != who->block;
    unit->updater = who->block;
    unsigned count =
        turns ? turns[0] + turns[1] + turns[2] + turns[3] : __builtin_popcount(line->sectors);
    unit->slice_cycles += (float)(who->weight * count * card->slice_interval);
    if (!turns || unit->hot_sector / LINE_SECTORS * LINE_SECTORS != shift) return;
    unit->word_cycles +=
        (float)(who->weight * turns[unit->hot_sector - shift] * who->word_interval);
}

void l2_traffic_add(L2Traffic *traffic, const Requester *who, const EventRegion *region,
                    const MemoryRequest *request, RequestLines *lines) {
    size_t index = buffer_of(traffic, region);
    BufferUse *buffer = &traffic->buffers.items[index];
    bool reads = request->op != MEMORY_STORE, writes = request->op != MEMORY_LOAD;
    double asked = who->weight * request->asked_bytes / SECTOR_BYTES;
    buffer->now.of[ASKED_READ] += reads * asked;
    buffer->now.of[ASKED_WRITTEN] += writes * asked;
    buffer->now.of[UPDATES] += who->weight * request->updates;
    for (unsigned i = 0; i < request->line_count; i++) {
        RequestLine *line = &lines->items[i];
        line->buffer = index;
        buffer->first_line = MIN(buffer->first_line, line->number);
        buffer->last_line = MAX(buffer->last_line, line->number);
        Unit *unit = unit_of(traffic, line);
        unsigned shift = line->number % UNIT_LINES * LINE_SECTORS, sectors = line->sectors << shift;
        age(traffic, unit, who, writes);
        count_use(traffic, unit, line);
        if (reads) line->fresh = note_read(traffic, unit, sectors, who, &buffer->now) >> shift;
        if (!writes) continue;
        line->fresh = note_write(traffic, unit, sectors, who, &buffer->now) >> shift;
        note_updates(traffic->card, unit, line, reads ? lines->turns[i] : NULL, who);
    }
}

// Four units in a row go to two slices of L2 by turns. `scale` is for the places that the whole
// grid updates.
static void find_hot_spots(L2Traffic *traffic, double scale) {
    for (const Unit *unit = traffic->units; unit < traffic->units + traffic->capacity; unit++) {
        if (!unit->updater) continue;
        const Unit *twin = find_place(traffic, ((unit->key - 1) ^ 2) + 1);
        double cycles = fmaxf(unit->slice_cycles + twin->slice_cycles, unit->word_cycles);
        if (unit->updaters >= MAX(2, MIN(LEAST_HOT_BLOCKS, traffic->spread_blocks)))
            cycles *= scale;
        BufferUse *buffer = &traffic->buffers.items[unit->buffer];
        buffer->hot_cycles = fmax(buffer->hot_cycles, cycles);
    }
}

void l2_traffic_end_spread(L2Traffic *traffic, bool saw_all) {
    if (saw_all) traffic->blocks = traffic->concurrent = traffic->spread_blocks;
    find_hot_spots(traffic, (double)traffic->blocks / (double)MAX(traffic->spread_blocks, 1));
}

void l2_traffic_end_block(L2Traffic *traffic, bool is_spread) {
    traffic->spread_blocks += is_spread;
    traffic->stretch_blocks += !is_spread;
    bool is_mark = (traffic->stretch_blocks & (traffic->stretch_blocks - 1)) == 0;
    VEC_EACH (buffer, &traffic->buffers) {
        if (!traffic->stretch_blocks) {
            buffer->spread = buffer->later = buffer->now;
        } else if (is_mark && !is_spread) {
            buffer->earlier = buffer->later;
            buffer->later = buffer->now;
        }
    }
}

static double own_of(const Amounts *amounts) {
    return amounts->of[OWN_READ] + amounts->of[OWN_WRITTEN];
}

// The spread blocks tell how much `blocks` more would touch, and the stretch how much of it is new.
static Amounts extrapolate(const L2Traffic *traffic, const BufferUse *buffer, double blocks) {
    Amounts recent, total = buffer->now;
    for (Amount i = 0; i < AMOUNTS; i++) recent.of[i] = buffer->now.of[i] - buffer->earlier.of[i];
    if (!own_of(&recent)) recent = buffer->now;
    double own = own_of(&buffer->spread) / (double)MAX(traffic->spread_blocks, 1) * blocks;
    for (Amount i = 0; own > 0 && i < AMOUNTS; i++)
        total.of[i] += recent.of[i] / own_of(&recent) * own;
    return total;
}

static double extent_of(const BufferUse *buffer) {
    return (double)(buffer->last_line - buffer->first_line + 1) * LINE_SECTORS;
}

static double moved_of(const Amounts *amounts) {
    return fmax(amounts->of[FETCHED], amounts->of[DIRTIED]);
}

static double missed_in_order(const CardTable *card, double bytes) {
    return fmin(1, fmax(0, (bytes / card->l2_bytes - all_there) / (none_there - all_there)));
}

// Of what seems to be moved, the share that is. `reused` bytes compete for L2.
static double moved_share(const L2Traffic *traffic, const BufferUse *buffer, const Amounts *total,
                          double reused) {
    const CardTable *card = traffic->card;
    double extent = extent_of(buffer), moved = moved_of(total);
    if (moved <= extent) return 1;
    bool is_dense =
        total->of[READ_CYCLES] * card->dram_read_bytes < 1.2 * total->of[FETCHED] * SECTOR_BYTES;
    double missed = is_dense ? missed_in_order(card, reused) : fmax(0, 1 - card->l2_bytes / reused);
    double seen = fmin(moved_of(&buffer->now), traffic->card->l2_bytes / SECTOR_BYTES);
    if (seen < extent) missed = fmin(1, missed / (1 - seen / extent));
    double fetched = extent + (moved - extent) * missed;
    // Blocks too long for a stretch to be sampled are taken to share what they read at one time.
    double waves = (double)traffic->blocks / (double)traffic->concurrent;
    if (is_dense && !traffic->stretch_blocks && waves > 1) fetched = fmin(fetched, waves * extent);
    return fetched / moved;
}

// What the launch as a whole leaves of DRAM's work.
typedef struct GridShares {
    double reused;  // bytes that are used again after a while
    double cold;    // of the first use of everything
    double evicted; // of what is written, before the kernel ends
} GridShares;

static GridShares find_shares(const L2Traffic *traffic, const Amounts *totals, bool is_warm) {
    double reused = 0, touched = 0, dirtied = 0;
    for (size_t i = 0; i < traffic->buffers.count; i++) {
        double extent = extent_of(&traffic->buffers.items[i]), moved = moved_of(&totals[i]);
        if (moved > extent) reused += fmin(extent, moved - extent) * SECTOR_BYTES;
        touched += fmin(extent, moved) * SECTOR_BYTES;
        // A sector by itself takes up more of the cache, as it does of DRAM's time.
        dirtied += fmin(extent * SECTOR_BYTES,
                        totals[i].of[WRITE_CYCLES] * traffic->card->dram_write_bytes);
    }
    const CardTable *card = traffic->card;
    GridShares shares = {reused, 1, 1};
    if (is_warm) shares.cold = missed_in_order(card, touched);
    if (!is_warm) shares.evicted = fmax(0, 1 - card->dirty_bytes / fmax(dirtied, 1));
    return shares;
}

// Of what a wave of blocks reads, the share that no earlier wave has brought into L2.
static double new_in_wave(const L2Traffic *traffic, const BufferUse *buffer, const Amounts *total,
                          double moved) {
    double fetched = moved * total->of[FETCHED];
    double done = (double)(traffic->spread_blocks + traffic->stretch_blocks);
    double waves = (double)traffic->blocks / (double)traffic->concurrent;
    Amounts wave = extrapolate(traffic, buffer, fmax(0, (double)traffic->concurrent - done));
    double in_wave =
        fmin(wave.of[FETCHED], extent_of(buffer)) * fmin(1, (double)traffic->concurrent / done);
    in_wave = fmax(in_wave, fmin(extent_of(buffer), total->of[OWN_READ] / (double)traffic->blocks));
    return fmin(1, fetched / fmax(waves * in_wave, 1));
}

static void describe(const L2Traffic *traffic, size_t index, const Amounts *total,
                     GridShares shares, GridTraffic *grid) {
    const CardTable *card = traffic->card;
    const BufferUse *buffer = &traffic->buffers.items[index];
    BufferTraffic *result = &grid->buffers[index];
    const double *of = total->of;
    double share = shares.cold * moved_share(traffic, buffer, total, shares.reused);
    double read = share * of[READ_CYCLES], written = share * shares.evicted * of[WRITE_CYCLES];
    bool is_partial = of[ASKED_WRITTEN] < 0.9 * share * of[DIRTIED];
    double filled = is_partial ? share * of[FILL_CYCLES] : 0;
    grid->read_bytes += share * (of[FETCHED] + (filled ? of[DIRTIED] : 0)) * SECTOR_BYTES;
    grid->written_bytes += share * of[DIRTIED] * SECTOR_BYTES;
    if (of[OWN_READ] > 0) {
        result->read_cycles = read / of[OWN_READ];
        result->missed = share * of[MISSED] / of[OWN_READ];
        result->simultaneous = of[SIMULTANEOUS] / of[OWN_READ];
        result->first_blocks = new_in_wave(traffic, buffer, total, share);
    }
    if (of[OWN_WRITTEN] > 0) result->write_cycles = (written + filled) / of[OWN_WRITTEN];
    double dense = fmin(of[ASKED_READ], share * of[FETCHED]) / card->dram_read_bytes +
                   fmin(of[ASKED_WRITTEN], share * of[DIRTIED]) / card->dram_write_bytes;
    result->useful_share = fmin(1, dense * SECTOR_BYTES / fmax(read + written + filled, 1));
}

void l2_traffic_finish(L2Traffic *traffic, bool is_warm, GridTraffic *grid) {
    *grid = (GridTraffic){0};
    size_t count = traffic->buffers.count, hottest = 0;
    if (!count) return;
    find_hot_spots(traffic, 1);
    Amounts *totals = mem_alloc(count * sizeof *totals);
    uint64_t left = traffic->blocks - traffic->spread_blocks - traffic->stretch_blocks;
    const BufferUse *buffers = traffic->buffers.items;
    for (size_t i = 0; i < count; i++) {
        totals[i] = extrapolate(traffic, &buffers[i], (double)left);
        if (buffers[i].hot_cycles > buffers[hottest].hot_cycles) hottest = i;
    }
    GridShares shares = find_shares(traffic, totals, is_warm);
    for (size_t i = 0; i < count; i++) describe(traffic, i, &totals[i], shares, grid);
    grid->buffers[hottest].update_cycles =
        buffers[hottest].hot_cycles / fmax(totals[hottest].of[UPDATES], 1);
    free(totals);
}
