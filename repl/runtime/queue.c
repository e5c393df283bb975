#include "runtime/queue.h"

#include <inttypes.h>

#include "runtime/state.h"
#include "runtime/verdict.h"

bool queue_accepts(const KernelRun *run) {
    const LaunchRequest *request = run->request;
    if (!request->may_queue || run->is_checked || run->timeout) return false;
    if (request->watch || run->footprint->survey->has_queue) return false;
    return run->runtime->device->ops->enqueue != NULL;
}

bool queue_add(KernelRun *run, Error *error) {
    Runtime *runtime = run->runtime;
    const Launch *launch = run_prepare(run, error);
    if (!launch || !runtime->device->ops->enqueue(runtime->device, launch, error)) return false;
    runtime->queued_count++;
    text_truncate(&runtime->last_queued, 0);
    text_puts(&runtime->last_queued, run->request->title);
    return true;
}

bool launch_wait(Runtime *runtime, Text *output, Fault *fault, Error *error) {
    if (!runtime->queued_count) return true;
    Text title = {0};
    if (runtime->queued_count > 1)
        text_printf(&title, "one of the %" PRIu64 " launches up to ", runtime->queued_count);
    text_puts(&title, runtime->last_queued.chars);
    runtime->queued_count = 0;

    // The hardware names no instruction, so the title is all that a message needs.
    LaunchRequest request = {.title = title.chars, .output = output, .fault = fault};
    DiagnosticContext diagnostics = {.title = title.chars, .launch = &(Launch){0}};
    KernelRun run = {.runtime = runtime, .request = &request, .diagnostics = &diagnostics};
    runtime->device->ops->finish(runtime->device, &run.result);
    runtime->kernel_seconds += run.result.seconds;
    bool ok = verdict_give(&run, NULL, error);
    run_free(&run);
    text_free(&title);
    return ok;
}

double launch_clock(const Runtime *runtime) {
    return runtime->kernel_seconds;
}
