#include "gpu/timing.h"

#include "base/interrupt.h"
#include "gpu/run.h"
#include "gpu/tools.h"
#include "gpu/transfer.h"

enum { MAX_ROUND = WORKER_EVENTS / 2, SWEPT_CACHES = 4 };

// Runs are timed in rounds. The GPU pauses while a round is queued, so no run waits for the host.
typedef struct Stopwatch {
    Gpu *gpu;
    const Timing *timing;
    DeviceAddress ballast; // read to empty the cache, or 0
    uint64_t ballast_bytes;
    Run *run;           // what is timed is this launch, or else
    WorkerCommand copy; // this
} Stopwatch;

static bool stopwatch_open(Stopwatch *watch, Error *error) {
    if (!watch->timing->cold_cache) return true;
    watch->ballast_bytes = (uint64_t)SWEPT_CACHES * watch->gpu->link.hello.info.cache_bytes + 256;
    return memory_alloc(&watch->gpu->memory, watch->ballast_bytes, &watch->ballast, error);
}

static void add_round(const Stopwatch *watch, CommandBatch *batch, double *seconds,
                      uint32_t count) {
    const Timing *timing = watch->timing;
    double queueing_seconds = 30e-6 + 10e-6 * timing->restore_count;
    CardTextures *textures = &watch->gpu->textures;
    if (watch->run) run_add_updates(watch->run, batch);
    tools_add_pause(watch->gpu, batch, queueing_seconds * (count + 1));
    for (uint32_t i = 0; i < count; i++) {
        for (size_t j = 0; j < timing->restore_count; j++)
            batch_copy(batch, timing->restores[j].to, timing->restores[j].from,
                       timing->restores[j].bytes);
        if (watch->run && timing->restore_count) {
            card_textures_doubt(textures);
            card_textures_add_updates(textures, watch->run->launch, batch);
        }
        if (watch->ballast)
            tools_add_sweep(watch->gpu, batch, watch->ballast, watch->ballast_bytes);
        batch_add(batch, (WorkerCommand){COMMAND_RECORD, .id = 2 * i});
        if (watch->run)
            run_add_launch(watch->run, batch);
        else
            batch_add(batch, watch->copy);
        batch_add(batch, (WorkerCommand){COMMAND_RECORD, .id = 2 * i + 1});
    }
    card_textures_add_write_backs(textures, batch);
    batch_wait(batch);
    for (uint32_t i = 0; i < count; i++)
        batch_ask(batch, (WorkerCommand){COMMAND_ELAPSED, .id = 2 * i}, &seconds[i],
                  sizeof *seconds);
}

// A round is kept short, so that Ctrl-C is noticed between two and need not kill the worker.
static Outcome time_rounds(Run *run, void *context, Error *error) {
    const double round_seconds = 0.01;
    Stopwatch *watch = context;
    const Timing *timing = watch->timing;
    Outcome outcome = tools_load(watch->gpu, TOOL_PAUSE, error);
    if (!outcome && watch->ballast) outcome = tools_load(watch->gpu, TOOL_SWEEP, error);
    for (size_t done = 0, count = 1; !outcome && done < timing->count;) {
        CommandBatch batch = {0};
        add_round(watch, &batch, timing->seconds + done, count);
        outcome = run ? run_batch(run, &batch, error) : link_run(&watch->gpu->link, &batch, error);
        if (outcome || (run && run->result->status != LAUNCH_FINISHED)) break;
        done += count;
        if (run) run->result->seconds = timing->seconds[done - 1];
        count = (size_t)MIN(round_seconds / (timing->seconds[done - 1] + 1e-9) + 1, MAX_ROUND);
        count = MIN(count, timing->count - done);
        if (!count || !interrupt_pending()) continue;
        if (run) run->result->status = LAUNCH_INTERRUPTED;
        return run || error_interrupted(error) ? OUTCOME_DONE : OUTCOME_BUSY;
    }
    return outcome;
}

bool timing_of_launch(Gpu *gpu, const Launch *launch, const Timing *timing, LaunchResult *result,
                      Error *error) {
    Launch unchecked = *launch;
    unchecked.checked = false;
    unchecked.observer_count = 0;
    Run run = {.gpu = gpu, .launch = &unchecked, .result = result};
    Stopwatch watch = {gpu, timing, .run = &run};
    bool ok = stopwatch_open(&watch, error) && run_with(&run, time_rounds, &watch, error);
    text_free(&result->output);
    result->output_overflowed = false;
    memory_free(&gpu->memory, watch.ballast);
    return ok;
}

static bool time_with_host(Stopwatch *watch, bool pinned, uint64_t *host_end, Error *error) {
    Link *link = &watch->gpu->link;
    CommandBatch batch = {0};
    batch_add(&batch,
              (WorkerCommand){COMMAND_HOST_ALLOC, .bytes = watch->copy.bytes, .value = pinned});
    Outcome outcome = link_finish(link, &batch, error);
    WorkerCommand host = batch_last(&batch)->command;
    batch_free(&batch);
    if (outcome == OUTCOME_NO_MEMORY) error_set(error, "out of memory on the host");
    if (outcome) return false;
    *host_end = host.to;
    unsigned generation = link->generation;
    outcome = time_rounds(NULL, watch, error);
    host.kind = COMMAND_HOST_FREE;
    if (link->generation == generation) batch_add(&batch, host);
    link_insist(link, &batch);
    return outcome == OUTCOME_DONE;
}

bool timing_of_copy(Gpu *gpu, CopyKind kind, bool pinned, uint64_t bytes, const Timing *timing,
                    Error *error) {
    GpuMemory *memory = &gpu->memory;
    DeviceAddress to = 0, from = 0;
    Stopwatch watch = {.gpu = gpu, .timing = timing};
    bool ok = (kind == COPY_TO_HOST || memory_alloc(memory, bytes, &to, error)) &&
              (kind == COPY_TO_DEVICE || memory_alloc(memory, bytes, &from, error)) &&
              stopwatch_open(&watch, error) && memory_prepare(memory, error) &&
              (!from || transfer_fill(memory, from, "some nonzero data", 17, bytes / 17, error));
    watch.copy = (WorkerCommand){COMMAND_COPY, .to = to, .from = from, .bytes = bytes};
    if (ok && kind == COPY_ON_DEVICE)
        ok = time_rounds(NULL, &watch, error) == OUTCOME_DONE;
    else if (ok)
        ok = time_with_host(&watch, pinned, to ? &watch.copy.from : &watch.copy.to, error);
    memory_free(memory, watch.ballast);
    memory_free(memory, from);
    memory_free(memory, to);
    return ok;
}
