#include "model/remedies.h"

#include <math.h>

#include "base/order.h"

// A remedy must make the launch this much faster, and is not tried for less than this share of
// what warps wait for or of what bounds them.
static const double least_gain = 1.1, least_share = 0.05;
enum { MOST_TRIED = 3 };

typedef struct Search {
    const ReplayPlan *plan;
    const GridPace *pace;
    double effort;
    Estimate *estimate;
    Pipe busiest;
    double waited, busy; // sums over the sites
} Search;

static Remedy remedy_for_access(const MachineSite *site, const SiteCounts *counts) {
    bool is_wasteful = counts->cost > 1.3 * counts->least;
    if (site->cost.operation == OPERATION_ATOMIC) return REMEDY_FEWER_ATOMICS;
    switch (counts->space) {
    case SPACE_LOCAL: return REMEDY_REGISTERS;
    case SPACE_SHARED: return is_wasteful ? REMEDY_PAD : REMEDY_NONE;
    case SPACE_CONSTANT: return is_wasteful ? REMEDY_ONE_CONSTANT : REMEDY_NONE;
    default: break;
    }
    return is_wasteful ? REMEDY_COALESCE : REMEDY_NONE;
}

static Remedy remedy_for(const MachineSite *site, const SiteCounts *counts) {
    if (counts->requests) return remedy_for_access(site, counts);
    if (site->instruction->types[0] == PTX_F64 || site->instruction->types[1] == PTX_F64)
        return REMEDY_FLOAT;
    switch (site->cost.operation) {
    case OPERATION_DIVIDE:
    case OPERATION_DIVIDE_AGAIN:
    case OPERATION_DIVIDE_LONG: return REMEDY_FIXED_DIVISOR;
    case OPERATION_DIVIDE_FLOAT:
    case OPERATION_ROOT_FLOAT: return REMEDY_FAST_MATH;
    default: return REMEDY_NONE;
    }
}

// The part of a warp that does a block's last steps, or a guard's, has no other way to take.
static bool is_divergent(const MachineSite *site, const SiteCounts *counts) {
    return counts->lanes < 0.8 * counts->full_lanes && !operation_is_access(site->cost.operation);
}

typedef struct Candidate {
    Remedy remedy;
    double share, site_share;
    uint32_t site;
} Candidate;

static void add_share(Candidate *candidate, uint32_t site, double share) {
    candidate->share += share;
    if (share <= candidate->site_share) return;
    candidate->site_share = share;
    candidate->site = site;
}

static int compare_shares(const void *a, const void *b) {
    return ORDER(((const Candidate *)b)->share, ((const Candidate *)a)->share);
}

static void find_candidates(const Search *search, Candidate *candidates) {
    const ReplayPlan *plan = search->plan;
    for (Remedy remedy = 0; remedy < REMEDIES; remedy++)
        candidates[remedy] = (Candidate){.remedy = remedy};
    for (uint32_t i = 0; i < plan->code->site_count; i++) {
        const MachineSite *site = &plan->code->sites[i];
        const SiteCounts *counts = &plan->sample->sites[i];
        const SiteTimes *times = &search->pace->sites[i];
        double share =
            fmax(times->waited / search->waited, times->busy[search->busiest] / search->busy);
        add_share(&candidates[remedy_for(site, counts)], i, share);
        if (sample_rereads(plan->sample, plan->code, i))
            add_share(&candidates[REMEDY_TILE], i, share);
        if (is_divergent(site, counts)) add_share(&candidates[REMEDY_CONVERGE], i, share);
    }
    candidates[REMEDY_NONE].share = 0;
    qsort(candidates, REMEDIES, sizeof *candidates, compare_shares);
}

static void suggest(const Search *search, RemedyAdvice suggestion, double cycles) {
    Estimate *estimate = search->estimate;
    suggestion.seconds = estimate->launch_seconds + cycles / search->plan->card->hertz;
    if (suggestion.seconds * least_gain > estimate->seconds) return;
    size_t at = estimate->suggestion_count++;
    for (; at && estimate->suggestions[at - 1].seconds > suggestion.seconds; at--)
        estimate->suggestions[at] = estimate->suggestions[at - 1];
    estimate->suggestions[at] = suggestion;
}

static double cycles_of(const Search *search, ReplayPlan plan) {
    GridPace pace = pace_find(plan, search->effort);
    free(pace.sites);
    return pace.cycles;
}

static void try_candidate(const Search *search, const Candidate *candidate) {
    ReplayPlan plan = *search->plan;
    plan.remedy = candidate->remedy;
    const SiteCounts *counts = &plan.sample->sites[candidate->site];
    RemedyAdvice suggestion = {candidate->remedy,
                               .instruction = plan.code->sites[candidate->site].instruction};
    if (candidate->remedy == REMEDY_CONVERGE) {
        suggestion.found = counts->lanes / counts->warps;
        suggestion.least = counts->full_lanes / counts->warps;
    } else if (candidate->remedy == REMEDY_TILE) {
        suggestion.found = sample_rereads(plan.sample, plan.code, candidate->site);
    } else if (counts->requests) {
        suggestion.found = counts->cost / counts->requests;
        suggestion.least = counts->least / counts->requests;
    }
    suggest(search, suggestion, cycles_of(search, plan));
}

// If the same work were spread over every scheduler of the card, with nothing to wait for.
static double cycles_at_best(const Search *search, Pipe left_out) {
    const GridPlacement *layout = &search->plan->layout;
    const CardTable *card = search->plan->card;
    double sms = (double)layout->blocks / (double)layout->sm_blocks / card->multiprocessors;
    double schedulers = fmin(1, (double)(layout->sm_blocks * layout->block_warps) / 4);
    double most = 0;
    for (Pipe pipe = 0; pipe < PIPES; pipe++) {
        double share = pipe <= PIPE_LINK ? sms : 1;
        if (pipe <= PIPE_ACCESS) share *= schedulers;
        if (pipe != left_out) most = fmax(most, search->pace->busy[pipe] * share);
    }
    return most + card->dram_latency + card->l2_latency;
}

static void try_other_shapes(const Search *search) {
    const Estimate *estimate = search->estimate;
    const GridPlacement *layout = &estimate->layout;
    const Occupancy *occupancy = &estimate->occupancy;
    double full = (double)occupancy->room[RESOURCE_WARPS] * estimate->sms;
    // More threads would only start more slowly, or print more.
    if (estimate->bound == BOUND_LAUNCH || estimate->bound == BOUND_SERVICES) return;
    if (estimate->bound == BOUND_BLOCKS) {
        suggest(search, (RemedyAdvice){.remedy = REMEDY_LARGER_BLOCKS},
                cycles_at_best(search, PIPE_BLOCKS));
    } else if ((double)layout->blocks < full / 2) {
        double spread = search->pace->cycles * (double)layout->blocks / full;
        suggest(search, (RemedyAdvice){.remedy = REMEDY_MORE_THREADS},
                fmax(spread, cycles_at_best(search, PIPES)));
    } else if (occupancy->share < 0.75) {
        ReplayPlan plan = *search->plan;
        plan.layout.resident = plan.layout.most_blocks = occupancy->room[RESOURCE_WARPS];
        plan.layout.most_warps = plan.layout.resident * layout->block_warps;
        suggest(search, (RemedyAdvice){.remedy = REMEDY_OCCUPANCY}, cycles_of(search, plan));
    } else if (estimate->bound == BOUND_LATENCY || estimate->bound == BOUND_DRAM) {
        suggest(search, (RemedyAdvice){.remedy = REMEDY_MORE_LOADS},
                cycles_at_best(search, PIPE_BLOCKS));
    }
}

void remedies_suggest(const ReplayPlan *plan, const GridPace *pace, double effort,
                      Estimate *estimate) {
    Search search = {plan, pace, effort, estimate, .waited = 1e-9, .busy = 1e-9};
    for (Pipe pipe = 0; pipe < PIPE_BLOCKS; pipe++)
        if (pace->busy[pipe] > pace->busy[search.busiest]) search.busiest = pipe;
    for (uint32_t i = 0; i < plan->code->site_count; i++) {
        search.waited += pace->sites[i].waited;
        search.busy += pace->sites[i].busy[search.busiest];
    }
    Candidate candidates[REMEDIES];
    find_candidates(&search, candidates);
    for (size_t i = 0; i < MOST_TRIED && candidates[i].share > least_share; i++)
        try_candidate(&search, &candidates[i]);
    try_other_shapes(&search);
}
