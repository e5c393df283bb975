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

static void find_means(Population *population) {
    for (size_t i = 0; i < population->count; i++) {
        population->mean_work += population->blocks[i]->work;
        population->mean_kept_work += population->blocks[i]->kept_work;
    }
    population->mean_work /= (double)population->count;
    population->mean_kept_work /= (double)population->count;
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
    }
    find_means(&population);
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
    ReplayPlan thinned = *plan;
    thinned.thinning = fmax(true_work, 1) / kept_work;
    ReplayResult result = replay_run(&thinned);
    GridPace pace = {result.cycles * thinned.thinning, .sites = result.sites};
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

// Of a grid whose blocks are all like those of `population`.
static GridPace replay_grid(ReplayPlan plan, const Population *population, double effort) {
    plan.block_count = blocks_to_replay(&plan, population, effort);
    const SampledBlock **chosen =
        (const SampledBlock **)mem_alloc(plan.block_count * sizeof(void *));
    choose_typical(population, chosen, plan.block_count);
    plan.blocks = chosen;
    bool is_whole = plan.block_count == plan.layout.sm_blocks;
    double work = is_whole ? 0 : population->mean_work * (double)plan.layout.sm_blocks;
    GridPace pace = replay_up_to(&plan, work);
    allow_for_heaviest(plan, population, &pace);
    free((void *)chosen);
    return pace;
}

// How many of the lightest blocks lie under a wide gap in work, or 0 if there is none.
static size_t count_under_gap(const Population *population) {
    const double wide = 16;
    for (size_t i = population->count - 1; i > 0; i--)
        if (population->blocks[i]->work > wide * population->blocks[i - 1]->work) return i;
    return 0;
}

// Of the part of the grid that `count` blocks from `first` on stand for.
static GridPace replay_part(ReplayPlan plan, const Population *whole, size_t first, size_t count,
                            double effort) {
    Population part = {whole->blocks + first, count, .heaviest = whole->blocks[first + count - 1]};
    if (first) part.heaviest = whole->heaviest;
    find_means(&part);
    double share = (double)count / (double)whole->count;
    plan.layout.blocks = (uint64_t)ceil(share * (double)plan.layout.blocks);
    plan.layout.sm_blocks = divide_up(plan.layout.blocks, plan.card->multiprocessors);
    return replay_grid(plan, &part, effort);
}

// The longer of the two tells which instructions cost most.
static GridPace one_after_other(GridPace first, GridPace second) {
    GridPace longer = first.cycles > second.cycles ? first : second;
    GridPace shorter = first.cycles > second.cycles ? second : first;
    longer.cycles += shorter.cycles;
    for (Pipe pipe = 0; pipe < PIPES; pipe++) longer.busy[pipe] += shorter.busy[pipe];
    free(shorter.sites);
    return longer;
}

GridPace pace_find(ReplayPlan plan, double effort) {
    Population population = take_population(&plan);
    size_t light = count_under_gap(&population);
    bool is_whole = blocks_to_replay(&plan, &population, effort) == plan.layout.sm_blocks;
    GridPace pace;
    // In a few waves only the light ones would end, and their pace says nothing of the heavy.
    if (light && !is_whole)
        pace = one_after_other(
            replay_part(plan, &population, 0, light, effort),
            replay_part(plan, &population, light, population.count - light, effort));
    else
        pace = replay_grid(plan, &population, effort);
    free((void *)population.blocks);
    return pace;
}
