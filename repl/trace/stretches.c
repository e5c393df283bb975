#include "trace/stretches.h"

static bool has_line(const TraceRun *run) {
    for (uint32_t i = 0; i < run->count; i++)
        if (run->lines[i]) return true;
    return false;
}

// That of the most instructions in a row.
static uint32_t busiest_line(const TraceRun *run) {
    uint32_t busiest = 0;
    uint32_t most = 0;
    uint32_t line = 0;
    uint32_t length = 0;
    for (uint32_t i = 0; i < run->count; i++) {
        if (!run->lines[i]) continue;
        length = run->lines[i] == line ? length + 1 : 1;
        line = run->lines[i];
        if (length < most) continue;
        most = length;
        busiest = line;
    }
    return busiest;
}

Stretches stretches_of_warp(const Trace *trace, uint64_t warp) {
    Stretches stretches = {0};
    VEC_EACH (step, &trace->steps) {
        const TraceRun *run = &trace->runs.items[step->run];
        if (step->warp != warp || !has_line(run)) continue;
        if (!stretches.count || stretches.items[stretches.count - 1].mask != step->mask)
            VEC_PUSH(&stretches, (Stretch){step->mask, .first = UINT32_MAX});
        Stretch *stretch = &stretches.items[stretches.count - 1];
        stretch->instructions += run->count;
        if (run->count > stretch->longest_run) {
            stretch->longest_run = run->count;
            stretch->busiest = busiest_line(run);
        }
        for (uint32_t i = 0; i < run->count; i++) {
            if (run->lines[i]) stretch->first = MIN(stretch->first, run->lines[i]);
            stretch->last = MAX(stretch->last, run->lines[i]);
        }
    }

    return stretches;
}

uint64_t stretches_busiest_warp(const Trace *trace) {
    uint32_t changes[WARP_LANES] = {0}; // for each warp of the block
    uint32_t masks[WARP_LANES] = {0};
    uint32_t most = 0;
    uint64_t block = UINT64_MAX;
    uint64_t busiest = trace->steps.items->warp;
    VEC_EACH (step, &trace->steps) {
        if (step->warp >= trace->steps_end) break;
        if (step->warp / trace->block_warps != block) {
            if (most) break;
            block = step->warp / trace->block_warps;
            memset(masks, 0, sizeof masks);
        }
        uint32_t warp = step->warp % trace->block_warps;
        if (masks[warp] && masks[warp] != step->mask) changes[warp]++;
        masks[warp] = step->mask;
        if (changes[warp] < most) continue;
        if (changes[warp] == most && step->warp > busiest) continue;
        most = changes[warp];
        busiest = step->warp;
    }
    return busiest;
}
