// The observer that records what the model needs of a launch, and chooses the blocks that run.
//
// First come blocks that are spread evenly over the grid, with its first and its last. Their warps
// are traced. Then comes a stretch of neighbours, which tells how much data they share. Both end
// when a budget of work is spent, so the same launch always gives the same sample.
#pragma once

#include "measure/occupancy.h"
#include "model/code.h"
#include "model/l2_traffic.h"
#include "model/warp_trace.h"

enum { MOST_BLOCK_WARPS = 32 };

// How a launch lies on a card.
typedef struct GridPlacement {
    uint64_t blocks;
    unsigned block_warps;
    unsigned resident; // whole blocks that an SM has room for
    // A warp's slot and registers fall free when it ends, and a block's shared memory when all
    // have.
    unsigned most_warps, most_blocks;
    uint64_t sm_blocks; // that the busiest SM gets in all
} GridPlacement;

GridPlacement sample_place_grid(const CardTable *card, uint64_t blocks, unsigned block_warps,
                                const Occupancy *occupancy);

typedef struct SampledBlock {
    uint64_t rank;
    double work; // as a trace counts it, before thinning
    double kept_work;
    uint64_t atomics; // on global memory
    WarpTrace *warps;
} SampledBlock;

// Of the spread blocks. Requests are counted only where traces were kept.
typedef struct SiteCounts {
    double warps, lanes; // that ran it
    double full_lanes;   // that those warps have
    double cost, least;  // of its requests: sectors, wavefronts, or addresses in constant memory
    double requests;
    uint8_t buffer;      // of its latest request to global memory
    uint32_t run_length; // if a run starts here
    MemorySpace space;
} SiteCounts;

// In bytes, of the requests that were kept.
typedef struct BufferReuse {
    double loaded;              // by each thread, each time
    double first_read, written; // once for each block
} BufferReuse;

typedef struct LaunchSample {
    VEC(SampledBlock) blocks; // the spread ones
    uint64_t blocks_run;
    SiteCounts *sites;
    GridTraffic traffic;
    BufferReuse reuse[MOST_BUFFERS];
    uint64_t local_words; // that a thread uses
    // The blocks take their work from a queue, so the first that ran did it all. It is the only one
    // in `blocks`, with an even part of that work.
    bool shares_work;
} LaunchSample;

// How often a block reads each element of the buffer that a site reads, or 0 if a copy of it would
// be of no use there.
double sample_rereads(const LaunchSample *sample, const MachineCode *code, uint32_t site);

typedef struct BlockSampler BlockSampler;

// `effort` scales the budget, and is 1 at the prompt. With `runs_all`, every block runs, in order.
NEVER_NULL BlockSampler *sampler_open(const Launch *launch, const MachineCode *code,
                                      const CardTable *card, GridPlacement layout, double effort,
                                      bool runs_all);
Observer *sampler_observer(BlockSampler *sampler);
// After the launch. The result lasts as long as the sampler.
const LaunchSample *sampler_finish(BlockSampler *sampler, bool is_warm);
void sampler_close(BlockSampler *sampler); // NULL is fine

// The work of all the traces that one SM replays.
enum { REPLAYED_WORK = 1200000, LEAST_REPLAYED_WAVES = 3 };
