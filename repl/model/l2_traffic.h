// What a whole grid asks of L2 and DRAM, from the blocks that were sampled.
//
// Their addresses go through a model of L2 that forgets in the order in which it fetched. How much
// each block adds, after its neighbours have run, is taken to hold for those that did not run. No
// buffer is fetched more than once, though, as far as L2 can hold what is used again.
#pragma once

#include "model/card.h"
#include "model/request.h"

typedef struct L2Traffic L2Traffic;

// Who makes a request.
typedef struct Requester {
    uint32_t block;       // from 1, in the order in which they ran
    bool is_spread;       // see sample.h
    uint32_t position;    // how many requests its warp had made
    double weight;        // how many requests this one stands for
    double word_interval; // between two such atomics on one word
} Requester;

enum { MOST_BUFFERS = 256 };

// Cycles are those of the whole card.
typedef struct BufferTraffic {
    double read_cycles, write_cycles; // of DRAM, for each fresh sector
    double useful_share;              // of those cycles, what dense accesses would need
    double missed;                    // of fresh sectors, the share that L2 does not have
    // Blocks that ask for the same sectors at once all wait for DRAM, though it gives them once.
    // That is so for this share of the fresh sectors, in this share of the blocks.
    double simultaneous, first_blocks;
    double update_cycles; // of the busiest slice of L2, for each update
} BufferTraffic;

typedef struct GridTraffic {
    BufferTraffic buffers[MOST_BUFFERS];
    double read_bytes, written_bytes; // in DRAM
} GridTraffic;

// `concurrent` blocks run at once.
NEVER_NULL L2Traffic *l2_traffic_open(const CardTable *card, uint64_t blocks, uint64_t concurrent);
// Sets the lines' `buffer` and `fresh`.
void l2_traffic_add(L2Traffic *traffic, const Requester *who, const EventRegion *region,
                    const MemoryRequest *request, RequestLines *lines);
void l2_traffic_end_block(L2Traffic *traffic, bool is_spread);
// With `saw_all`, the blocks that have run did the work of the whole grid.
void l2_traffic_end_spread(L2Traffic *traffic, bool saw_all);
// With `is_warm`, the same launch has just run.
void l2_traffic_finish(L2Traffic *traffic, bool is_warm, GridTraffic *grid);
void l2_traffic_close(L2Traffic *traffic);
