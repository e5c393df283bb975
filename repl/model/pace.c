#include "model/pace.h"

#include <math.h>

#include "base/order.h"

enum { MOST_REPLAYED_WAVES = 8 };

// The sampled blocks that stand for the grid, from the lightest to the heaviest.
typedef struct Population {
    const SampledBlock **blocks;
    size_t count;
    double mean_work, mean_kept_work;
    const SampledBlock *heaviest; // of all that were sampled
} Population;

static int compare_work(const void *a, const void *b) {
    const SampledBlock *left = *(const SampledBlock *const *)a,
                       *right = *(const SampledBlock *const *)b;
    return left->work == right->work ? ORDER(left->rank, right->rank)
                                     : ORDER(left->work, right->work);
}

// The first and the last block are often special, and were not drawn by chance.
static Population take_population(const ReplayPlan *plan) {
    const LaunchSample *sample = plan->sample;
    bool is_whole = sample->blocks.count == plan->layout.blocks;
    Population population = {
        (const SampledBlock **)mem_alloc(sample->blocks.count * sizeof(void *)),
        .heaviest = sample->blocks.items};
    VEC_EACH (block, &sample->blocks) {
        if (block->work > population.heaviest->work) population.heaviest = block;
        bool is_at_end = !block->rank || block->rank + 1 == plan->layout.blocks;
        if (is_at_end && !is_whole && population.count) continue;
        population.blocks[population.count++] = block;
        population.mean_work += block->work;
        population.mean_kept_work += block->kept_work;
    }
    population.mean_work /= (double)population.count;
    population.mean_kept_work /= (double)population.count;
    qsort((void *)population.blocks, population.count, sizeof(void *), compare_work);
    return population;
}

static size_t common_divisor(size_t a, size_t b) {
    return b ? common_divisor(b, a % b) : a;
}

// Evenly from the light to the heavy, and shuffled.
static void choose_typical(const Population *population, const SampledBlock **chosen,
                           size_t count) {
    size_t step = (size_t)(0.618 * (double)count) + 1;
    while (common_divisor(step, count) > 1) step++;
    for (size_t i = 0; i < count; i++)
        chosen[i] =
            population->blocks[(2 * (i * step % count) + 1) * population->count / (2 * count)];
}

static double busiest(const ReplayResult *result, Pipe pipe) {
    double most = 0;
    for (size_t i = 0; i < COUNT_OF(result->scheduler_busy); i++)
        most = fmax(most, result->scheduler_busy[i][pipe]);
    return most;
}

// Of an SM that gets the plan's blocks and then more, up to `work` in all.
static GridPace replay_up_to(const ReplayPlan *plan, double work) {
    double true_work = 0, kept_work = 0;
    for (size_t i = 0; i < plan->block_count; i++) {
        true_work += plan->blocks[i]->work;
        kept_work += plan->blocks[i]->kept_work;
    }
    kept_work = fmax(kept_work, 1);
    if (!work) work = fmax(true_work, 1);
    ReplayResult result = replay_run(plan);
    double thinning = fmax(true_work, 1) / kept_work;
    GridPace pace = {result.cycles * thinning, .sites = result.sites};
    if (result.steady_work > 0 && work > true_work) {
        double cycles = fmax(result.steady_block_cycles / plan->layout.most_blocks,
                             result.steady_warp_cycles / plan->layout.most_warps);
        double rate = cycles / result.steady_work;
        pace.cycles += rate * (work - true_work);
    }
    for (Pipe pipe = 0; pipe < PIPES; pipe++) {
        pace.busy[pipe] = busiest(&result, pipe) * work / kept_work;
        if (pipe == PIPE_BLOCKS)
            pace.busy[pipe] = (double)plan->layout.blocks * plan->card->block_interval;
        pace.cycles = fmax(pace.cycles, pace.busy[pipe]);
    }
    return pace;
}

static size_t blocks_to_replay(const ReplayPlan *plan, const Population *population,
                               double effort) {
    double wave_work = fmax(population->mean_kept_work, 1) * plan->layout.resident;
    double waves = fmin(MOST_REPLAYED_WAVES, floor(REPLAYED_WORK * effort / wave_work));
    size_t count = (size_t)fmax(waves, LEAST_REPLAYED_WAVES) * plan->layout.resident;
    return MIN(count, plan->layout.sm_blocks);
}

// A block that is much heavier than the rest may end after them. It starts when its turn comes.
static void allow_for_heaviest(ReplayPlan plan, const Population *population, GridPace *pace) {
    const double much = 1.1;
    if (population->heaviest->work < much * population->mean_work) return;
    plan.block_count = MIN(plan.block_count, plan.layout.resident);
    const SampledBlock **chosen =
        (const SampledBlock **)mem_alloc(plan.block_count * sizeof(void *));
    chosen[0] = population->heaviest;
    if (plan.block_count > 1) choose_typical(population, chosen + 1, plan.block_count - 1);
    plan.blocks = chosen;
    GridPace heavy = replay_up_to(&plan, 0);
    double first_wave = (double)plan.layout.resident * plan.card->multiprocessors;
    double before =
        fmax(0, (double)population->heaviest->rank - first_wave) / (double)plan.layout.blocks;
    heavy.cycles += before * pace->cycles;
    if (heavy.cycles > pace->cycles) {
        for (Pipe pipe = 0; pipe < PIPES; pipe++)
            heavy.busy[pipe] = fmax(heavy.busy[pipe], pace->busy[pipe]);
        free(pace->sites);
        *pace = heavy;
    } else {
        free(heavy.sites);
    }
    free((void *)chosen);
}

GridPace pace_find(ReplayPlan plan, double effort) {
    Population population = take_population(&plan);
    plan.block_count = blocks_to_replay(&plan, &population, effort);
    const SampledBlock **chosen =
        (const SampledBlock **)mem_alloc(plan.block_count * sizeof(void *));
    choose_typical(&population, chosen, plan.block_count);
    plan.blocks = chosen;
    bool is_whole = plan.block_count == plan.layout.sm_blocks;
    GridPace pace =
        replay_up_to(&plan, is_whole ? 0 : population.mean_work * (double)plan.layout.sm_blocks);
    allow_for_heaviest(plan, &population, &pace);
    free((void *)chosen);
    free((void *)population.blocks);
    return pace;
}
