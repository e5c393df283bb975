#include "gpu/queue.h"

#include "gpu/run.h"

// The driver holds a few times this many, so the worker never blocks and can be told of Ctrl-C.
enum { BATCH_LAUNCHES = 256 };

static void send_batch(Gpu *gpu) {
    LaunchQueue *queue = &gpu->queue;
    Run run = {gpu, &(Launch){0}, &queue->result, .image = queue->image, .has_started = true};
    Error error = {0};
    if (run_batch(&run, &queue->batch, &error) != OUTCOME_DONE) {
        queue->result.status = error_is_interrupt(&error) ? LAUNCH_INTERRUPTED : LAUNCH_FAULTED;
        queue->result.fault = (Fault){FAULT_OTHER, .message = mem_strdup(error.message)};
    }
    error_clear(&error);
    queue->unsent = 0;
    if (queue->result.status != LAUNCH_FINISHED) queue->image = NULL;
}

void queue_drain(Gpu *gpu) {
    LaunchQueue *queue = &gpu->queue;
    if (!queue->image) return;
    double seconds = 0;
    batch_add(&queue->batch, (WorkerCommand){COMMAND_RECORD, .id = 1});
    card_textures_add_write_backs(&gpu->textures, &queue->batch);
    batch_wait(&queue->batch);
    batch_ask(&queue->batch, (WorkerCommand){COMMAND_ELAPSED, .id = 0}, &seconds, sizeof seconds);
    send_batch(gpu);
    queue->result.seconds += seconds;
    queue->image = NULL;
}

static Outcome add_to_batch(Run *run, void *unused, Error *error) {
    (void)unused;
    (void)error;
    LaunchQueue *queue = &run->gpu->queue;
    if (queue->image && !queue->unsent) batch_wait(&queue->batch);
    run_add_updates(run, &queue->batch);
    if (!queue->image) batch_add(&queue->batch, (WorkerCommand){COMMAND_RECORD, .id = 0});
    run_add_launch(run, &queue->batch);
    if (!queue->image || run->image->prints) queue->image = run->image;
    queue->unsent++;
    return OUTCOME_DONE;
}

// Host copies must follow each launch, so there is nothing to gain.
static bool launch_at_once(Gpu *gpu, const Launch *launch, Error *error) {
    LaunchResult *result = &gpu->queue.result;
    double earlier = result->seconds;
    result->seconds = 0;
    bool ok = run_once(&(Run){gpu, launch, .result = result}, error);
    result->seconds += earlier;
    return ok;
}

bool queue_launch(Gpu *gpu, const Launch *launch, Error *error) {
    LaunchQueue *queue = &gpu->queue;
    if (queue->image && !run_is_prepared(gpu, launch)) queue_drain(gpu);
    if (queue->result.status != LAUNCH_FINISHED) return true;
    if (gpu->memory.host_copies) return launch_at_once(gpu, launch, error);
    Run run = {gpu, launch, .result = &queue->result};
    if (!run_with(&run, add_to_batch, NULL, error)) return false;
    if (queue->unsent == BATCH_LAUNCHES) send_batch(gpu);
    return true;
}

void queue_finish(Gpu *gpu, LaunchResult *result) {
    queue_drain(gpu);
    *result = gpu->queue.result;
    gpu->queue.result = (LaunchResult){0};
}
