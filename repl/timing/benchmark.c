#include "timing/benchmark.h"

#include "ptx/ptx.h"
#include "trace/recorder.h"

// Counting slows a kernel down many times over, and more so with each buffer.
static const double most_seconds_to_count = 0.5;
enum { MOST_BUFFERS = 16 };

typedef struct Measuring {
    const LaunchRequest *request;
    Change *change;
    Runtime *runtime;
    Arena *arena;
    Error *error;
    Device *device;
    Benchmark *benchmark;
    Recorder *recorder; // on the simulator
    Launch launch;      // on a GPU
    Work work;
} Measuring;

static void take_counts(Recorder *recorder, Benchmark *benchmark) {
    Trace *trace = recorder_finish(recorder);
    VEC_EACH (line, &trace->lines) benchmark->counts[COUNT_INSTRUCTIONS] += line->instructions;
    VEC_EACH (site, &trace->sites) {
        MemorySpace space = trace->arrays.items[site->array].space;
        if (traffic_is_in_sectors(space)) benchmark->counts[COUNT_SECTORS] += site->cost;
        if (space == SPACE_SHARED) benchmark->counts[COUNT_WAVEFRONTS] += site->cost;
    }
    trace_free(trace);
}

static Observer *watch(void *context, const DiagnosticContext *diagnostics) {
    Measuring *measuring = context;
    if (!diagnostics->child) measuring->launch = *diagnostics->launch;
    if (!runtime_info(measuring->runtime)->is_simulator) return NULL;
    Benchmark *benchmark = measuring->benchmark;
    if (measuring->recorder) take_counts(measuring->recorder, benchmark);
    if (!diagnostics->child) memset(benchmark->counts, 0, sizeof benchmark->counts);
    measuring->recorder = recorder_open(diagnostics, NULL, false);
    return recorder_observer(measuring->recorder);
}

static const WorkBuffer *find_counted(const Work *work, const Buffer *buffer) {
    for (size_t i = 0; i < work->buffer_count; i++)
        if (work->buffers[i].start == buffer->address) return &work->buffers[i];
    return NULL;
}

// Every run must start from the same data. Putting a buffer back disturbs a warm cache, so that is
// left out for one that the kernel is known not to read, or not to write.
static Timing plan_restores(const Measuring *measuring, const Benchmark *benchmark) {
    TimingRestore *restores =
        ARENA_ARRAY(measuring->arena, TimingRestore, measuring->change->snapshots.count);
    Timing timing = {.cold_cache = benchmark->is_cold, .restores = restores};
    VEC_EACH (snapshot, &measuring->change->snapshots) {
        const Buffer *buffer = snapshot->buffer;
        const WorkBuffer *use =
            benchmark->is_counted ? find_counted(&measuring->work, buffer) : NULL;
        if (snapshot->copy && (!use || (use->read && use->written)))
            restores[timing.restore_count++] =
                (TimingRestore){buffer->address, snapshot->copy, buffer->bytes};
    }
    return timing;
}

static bool check_status(const Measuring *measuring, LaunchStatus status) {
    if (status == LAUNCH_FINISHED) return true;
    if (status == LAUNCH_INTERRUPTED) return error_interrupted(measuring->error);
    return error_set(measuring->error, "%s %s while it was being timed", measuring->request->title,
                     status == LAUNCH_TIMED_OUT ? "ran out of time" : "failed");
}

static bool time_runs(Measuring *measuring, const Benchmark *benchmark, double *seconds,
                      size_t count) {
    Device *device = measuring->device;
    Timing timing = plan_restores(measuring, benchmark);
    timing.seconds = seconds;
    timing.count = count;
    LaunchResult result = {0};
    bool ok =
        device->ops->time_launch(device, &measuring->launch, &timing, &result, measuring->error);
    if (ok) ok = check_status(measuring, result.status);
    launch_result_free(&result);
    return ok;
}

// Those that the arguments point into, in structs too. False if there are too many.
static bool find_buffers(Measuring *measuring) {
    const uint8_t *params = measuring->request->params;
    Work *work = &measuring->work;
    work->buffers = ARENA_ARRAY(measuring->arena, WorkBuffer, MOST_BUFFERS);
    for (size_t at = 0; at + 8 <= measuring->launch.kernel->param_bytes; at += 8) {
        Buffer *buffer = buffer_at(measuring->runtime, scalar_load(SCALAR_U64, params + at).u);
        if (!buffer || find_counted(work, buffer)) continue;
        if (work->buffer_count == MOST_BUFFERS) return false;
        work->buffers[work->buffer_count++] = (WorkBuffer){buffer->address, .size = buffer->bytes};
    }
    return true;
}

static bool count_work(Measuring *measuring, Benchmark *benchmark) {
    const Work *work = &measuring->work;
    if (!find_buffers(measuring)) return true;
    if (!change_restore(measuring->change, measuring->error)) return false;
    Error failure = {0};
    benchmark->is_counted = work_count(measuring->device, measuring->request->kernel->module->ptx,
                                       &measuring->launch, &measuring->work, &failure);
    bool ok = !error_is_interrupt(&failure) || error_interrupted(measuring->error);
    if (ok && !benchmark->is_counted)
        error_set(error_append(runtime_warnings(measuring->runtime)),
                  "the work of %s was not counted: %s", measuring->request->title, failure.message);
    error_clear(&failure);
    for (size_t i = 0; i < work->buffer_count; i++)
        benchmark->bytes += work->buffers[i].read + work->buffers[i].written;
    for (Precision precision = 0; precision < PRECISIONS; precision++) {
        benchmark->flops += work->flops[precision];
        if (work->flops[precision] > work->flops[benchmark->precision])
            benchmark->precision = precision;
    }
    return ok;
}

static bool take_times(Measuring *measuring, Benchmark *benchmark) {
    double first, seconds[SPREAD_WARM_UPS + SPREAD_MOST_RUNS];
    measuring->launch.checked = false;
    measuring->launch.observer_count = 0;
    if (!time_runs(measuring, benchmark, &first, 1)) return false;
    bool is_quick = first < most_seconds_to_count;
    // A warm cache needs to know which buffers can be left alone between runs.
    bool counts = is_quick && (!benchmark->is_only_timed || !benchmark->is_cold);
    if (counts && !count_work(measuring, benchmark)) return false;
    size_t warm_ups = is_quick ? SPREAD_WARM_UPS : 0;
    size_t runs = spread_runs_for(first);
    if (!time_runs(measuring, benchmark, seconds, warm_ups + runs)) return false;
    benchmark->time = spread_of(seconds + warm_ups, runs);
    return true;
}

static bool time_family_once(const Measuring *measuring, double *seconds) {
    Text unwanted = {0};
    Error warnings = {0};
    LaunchRequest request = *measuring->request;
    request.mode = (LaunchMode){CHECKING_OFF, .timeout = request.mode.timeout};
    request.output = &unwanted;
    request.warnings = &warnings;
    double before = launch_clock(measuring->runtime);
    bool ok = change_restore(measuring->change, measuring->error) &&
              launch_run(measuring->runtime, &request, measuring->change, measuring->arena,
                         measuring->error);
    *seconds = launch_clock(measuring->runtime) - before;
    error_clear(&warnings);
    text_free(&unwanted);
    return ok;
}

// Serving its queue takes far longer than its kernels do, so it gets few runs.
static bool time_family(const Measuring *measuring, Benchmark *benchmark) {
    enum { RUNS = 5 };
    double seconds[1 + RUNS];
    for (size_t i = 0; i < COUNT_OF(seconds); i++)
        if (!time_family_once(measuring, &seconds[i])) return false;
    benchmark->time = spread_of(seconds + 1, RUNS);
    benchmark->is_cold = false;
    return true;
}

bool benchmark_run(const LaunchRequest *request, Change *change, Benchmark *benchmark, Arena *arena,
                   Error *error) {
    Runtime *runtime = change->runtime;
    Measuring measuring = {request, change, runtime,
                           arena,   error,  .device = runtime_wait_for_device(runtime, error)};
    if (!measuring.device) return false;
    measuring.benchmark = benchmark;
    Text unwanted = {0};
    LaunchRequest watched = *request;
    watched.mode.checking = MIN(watched.mode.checking, CHECKING_BOUNDS);
    watched.watch = watch;
    watched.watches_children = true;
    watched.context = &measuring;
    FamilySize family = {0};
    watched.family = &family;
    watched.output = &unwanted;
    bool ok = launch_run(runtime, &watched, change, arena, error);
    text_free(&unwanted);
    if (measuring.recorder) take_counts(measuring.recorder, benchmark);
    if (!ok) return false;
    benchmark->children = family.children;
    if (runtime_info(runtime)->is_simulator) return true;
    if (launch_may_have_children(runtime, request->kernel))
        return time_family(&measuring, benchmark);
    return take_times(&measuring, benchmark);
}
