#include "runtime/run.h"

#include "base/interrupt.h"
#include "ptx/ptx.h"
#include "runtime/copies.h"
#include "runtime/diagnostic_context.h"
#include "runtime/family.h"
#include "runtime/limits.h"
#include "runtime/registry.h"
#include "runtime/state.h"
#include "runtime/store_log.h"

static Device *device_of(const KernelRun *run) {
    return run->replica ? run->replica->device : run->runtime->device;
}

static const PtxModule *ptx_of(const KernelRun *run) {
    return run->unoptimised ? run->unoptimised : run->request->kernel->module->ptx;
}

static const PtxFunction *function_of(const KernelRun *run) {
    const PtxFunction *function = run->request->kernel->function;
    return run->unoptimised ? ptx_find_function(run->unoptimised, function->name) : function;
}

// The scratch buffer, if the kernel may write it.
static Buffer *scratch_of(const KernelRun *run) {
    return run->request->is_generated ? run->runtime->scratch : NULL;
}

static bool prepare_replica(KernelRun *run, Launch *launch, Error *error) {
    if (run->byte_limit && footprint_bytes(run->footprint) > run->byte_limit)
        return error_raise(error, ERROR_LIMIT, (Span){0}, "its buffers are too large to copy");
    if (!replica_start(run->replica, ptx_of(run), error)) return false;
    launch->module = run->replica->module;
    VEC_EACH (buffer, &run->footprint->used) {
        if (!replica_add(run->replica, *buffer, error)) return false;
    }
    Buffer *scratch = scratch_of(run);
    return !scratch || replica_add(run->replica, scratch, error);
}

static bool may_change_heap(const KernelRun *run) {
    const KernelSurvey *survey = run->footprint->survey;
    if (survey->follows_pointers || run->footprint->writes_heap) return true;
    if (run->runtime->info->is_simulator) return survey->calls_allocator;
    // A GPU cannot guard its heap, and cannot take back a call of the allocator.
    if (survey->calls_allocator) return false;
    return run->is_checked && run->runtime->has_used_heap;
}

static bool prepare_device(KernelRun *run, Launch *launch, Error *error) {
    launch->module = runtime_load(run->runtime, run->request->kernel->module, error);
    if (!launch->module) return false;
    VEC_EACH (target, &run->footprint->targets) {
        if (!change_keep(run->change, *target, error)) return false;
    }
    if (run->request->moved_to) copies_complete(run->runtime, run->request->moved_to);
    const KernelSurvey *survey = run->footprint->survey;
    if (!run->is_checked || run->change->policy == KEEP_NEVER) {
        // With no copies the launch cannot start over, so it may write whatever it reaches.
        launch->writes_anywhere = run->is_checked || survey->follows_pointers;
        run->change->follows_pointers |= survey->follows_pointers;
        registry_end_freshness(run->runtime);
    }
    run->runtime->has_used_heap |= survey->calls_allocator;
    return !may_change_heap(run) || change_keep_heap(run->change, error);
}

static Launch *make_launch(const KernelRun *run) {
    const LaunchRequest *request = run->request;
    const RuntimeHooks *hooks = &run->runtime->hooks;
    const Footprint *footprint = run->footprint;

    DeviceAddress *writable = ARENA_ARRAY(run->arena, DeviceAddress, footprint->targets.count + 1);
    size_t count = 0;
    VEC_EACH (target, &footprint->targets) writable[count++] = (*target)->address;
    if (scratch_of(run)) writable[count++] = scratch_of(run)->address;

    DeviceAddress *foreseen = ARENA_ARRAY(run->arena, DeviceAddress, footprint->used.count);
    for (size_t i = 0; i < footprint->used.count; i++)
        foreseen[i] = footprint->used.items[i]->address;

    Launch launch = {.kernel = function_of(run),
                     .grid = request->grid,
                     .block = request->block,
                     .shared_bytes = request->shared_bytes,
                     .is_cooperative = request->is_cooperative,
                     .params = request->params,
                     .variables = footprint->variables,
                     .variable_count = footprint->survey->variables.count,
                     .textures = footprint->textures,
                     .texture_count = footprint->texture_count,
                     .checked = run->is_checked,
                     .writable = writable,
                     .writable_count = count,
                     .timeout = run->timeout,
                     .work_limit = run->work_limit,
                     .block_limit = run->block_limit,
                     .resident_blocks = limits_resident_blocks(runtime_info(run->runtime), request),
                     .is_serial = run->is_serial,
                     .is_screened = run->is_screened,
                     .screens_shared = run->screens_shared,
                     .doubts = ARENA_NEW(run->arena, atomic_uint),
                     .foreseen = foreseen,
                     .foreseen_count = footprint->used.count,
                     .progress = hooks->progress(hooks->context, request->title)};
    return arena_copy(run->arena, &launch, sizeof launch);
}

// What the simulator has left, beside the buffers and their copies for undo.
static uint64_t spare_memory(const KernelRun *run) {
    Device *device = device_of(run);
    Error ignored = {0};
    const DeviceInfo *info = device->ops->info(device, &ignored);
    error_clear(&ignored);
    if (!info) return 0;
    uint64_t used = footprint_bytes(run->footprint);
    if (!run->replica) used += run->runtime->buffer_bytes;
    return info->memory_bytes - MIN(used, info->memory_bytes);
}

static void log_stored(void *log, const StoredBytes *stored) {
    store_log_add(log, stored);
}

static Observer *start_store_log(const KernelRun *run, StoreSource source) {
    const LaunchRequest *request = run->request;
    if (run->is_child) return store_log_resume(request->stores, request->block);
    return store_log_start(request->stores, run->runtime, request->block, source);
}

static void attach_observers(KernelRun *run, Launch *launch) {
    const LaunchRequest *request = run->request;
    Observer **observers = ARENA_ARRAY(run->arena, Observer *, CHECKS_MAX_OBSERVERS + 3);
    launch->observers = observers;
    if (run->has_checks) {
        if (!run->checks)
            run->checks = checks_open(run->diagnostics, run->depth, spare_memory(run));
        launch->observer_count = checks_observers(run->checks, observers);
    }
    if (run->has_checks && !run->unoptimised && request->stores)
        observers[launch->observer_count++] =
            start_store_log(run, run->is_screened ? STORES_WATCHED_AND_TOLD : STORES_WATCHED);
    if (run->counts_stores) {
        start_store_log(run, STORES_TOLD);
        launch->stored = log_stored;
        launch->stored_context = request->stores;
    }
    if (run->family_observer) observers[launch->observer_count++] = run->family_observer;
    if (!run->has_watcher || !request->watch) return;
    Observer *watcher = request->watch(request->context, run->diagnostics);
    if (watcher) observers[launch->observer_count++] = watcher;
}

Launch *run_prepare(KernelRun *run, Error *error) {
    Launch *launch = make_launch(run);
    if (run->replica) return prepare_replica(run, launch, error) ? launch : NULL;
    return prepare_device(run, launch, error) ? launch : NULL;
}

static bool start_grid(KernelRun *run, Launch *launch, Error *error) {
    attach_observers(run, launch);
    Device *device = device_of(run);
    return device->ops->launch(device, launch, &run->result, error);
}

static bool can_start_over(const KernelRun *run) {
    if (run->replica) return true;
    return !run->change->unkept.count && !run->request->moved;
}

static void start_over(KernelRun *run) {
    run_free(run);
    if (!run->replica) change_roll_back(run->change, NULL);
}

// Any pointer or integer may lead to memory from malloc, and most launches never write there.
static bool should_guard_heap(const KernelRun *run) {
    if (run->replica || !run->is_checked || !run->runtime->info->is_simulator) return false;
    if (run->change->heap || run->change->policy == KEEP_NEVER) return false;
    return can_start_over(run);
}

static bool was_stopped_at_heap(const KernelRun *run) {
    const Fault *fault = &run->result.fault;
    if (run->result.status != LAUNCH_FAULTED || fault->kind != FAULT_NOT_WRITABLE) return false;
    return !fault->symbol && !buffer_at(run->runtime, fault->address);
}

static bool start_launch(KernelRun *run, Launch *launch, Error *error) {
    if (family_is_needed(run)) return family_run(run, launch, start_grid, spare_memory(run), error);
    run->diagnostics =
        diagnostic_context_make(run->runtime, run->request, launch, ptx_of(run), run->arena);
    return start_grid(run, launch, error);
}

// A kernel that turns out to write to the heap starts again, with a copy of that kept too.
static bool attempt(KernelRun *run, Error *error) {
    Launch *launch = run_prepare(run, error);
    if (!launch) return false;
    launch->guards_heap = should_guard_heap(run);
    if (!start_launch(run, launch, error)) return false;
    if (!launch->guards_heap || !was_stopped_at_heap(run)) return true;
    start_over(run);
    run->footprint->writes_heap = true;
    return attempt(run, error);
}

// The buffer that the kernel was stopped for touching, though it had every right to.
static Buffer *unforeseen_buffer(const KernelRun *run) {
    const Fault *fault = &run->result.fault;
    if (run->result.status != LAUNCH_FAULTED || fault->symbol) return NULL;
    Buffer *buffer = buffer_at(run->runtime, fault->address);
    if (fault->kind == FAULT_NOT_WRITABLE) return buffer && !buffer->is_constant ? buffer : NULL;
    bool may_be_missing = fault->kind == FAULT_OUT_OF_BOUNDS || fault->kind == FAULT_OTHER;
    if (!may_be_missing || !run->replica) return NULL;
    return replica_has(run->replica, buffer) ? NULL : buffer;
}

// A kernel can reach a buffer that its signature does not show, through a cast or a pointer in
// memory. The device stops it there, and the launch starts again with that buffer too.
static bool run_within_reach(KernelRun *run, Error *error) {
    enum { ONE_BY_ONE = 2 };
    for (int tries = 0; attempt(run, error); tries++) {
        Buffer *reached = unforeseen_buffer(run);
        if (!reached || tries > ONE_BY_ONE || !can_start_over(run)) return true;
        start_over(run);
        footprint_add_target(run->footprint, reached);
        if (tries == ONE_BY_ONE) footprint_add_everything(run->footprint, run->runtime);
    }
    return false;
}

// What a race between blocks leaves depends on the host's threads, unless they run one at a time.
static bool may_vary(const KernelRun *run) {
    LaunchStatus status = run->result.status;
    if (status != LAUNCH_FINISHED && status != LAUNCH_FAULTED) return false;
    return run->result.was_parallel && run->checks && checks_found_race_between_blocks(run->checks);
}

static bool run_to_one_outcome(KernelRun *run, Error *error) {
    if (!run_within_reach(run, error)) return false;
    if (!may_vary(run) || !can_start_over(run)) return true;
    start_over(run);
    run->is_serial = true;
    return run_within_reach(run, error);
}

// A watcher wants every event, and only once.
static bool wants_screening(const KernelRun *run) {
    if (!run->has_checks || run->depth != CHECK_COMPILED || run->request->moved) return false;
    if (family_is_needed(run)) return false;
    return !run->has_watcher || !run->request->watch;
}

// 0 if the result of a screened run stands.
static unsigned doubts_of(const KernelRun *run) {
    if (run->result.status == LAUNCH_TIMED_OUT) return 0;
    if (run->result.status == LAUNCH_INTERRUPTED && interrupt_pending()) return 0;
    if (unforeseen_buffer(run)) return DOUBT_SHARED | DOUBT_OTHER;
    return launch_doubts(run->diagnostics->launch);
}

// Screens all, or shared memory alone. If that gives doubts, the run is taken back.
//
// It keeps the buffers in a change of its own, which it can roll back whatever the caller keeps.
// Whoever wants no copies is not made to copy more than the launch was expected to write.
static unsigned screen(KernelRun *run, bool screens_all) {
    Change *callers = run->change;
    Change own = {.runtime = run->runtime, .policy = KEEP_ALWAYS};
    bool may_reach_further = run->replica || callers->policy != KEEP_NEVER;
    Error ignored = {0};
    run->change = &own;
    run->is_screened = screens_all;
    run->screens_shared = true;
    bool has_run = may_reach_further ? run_to_one_outcome(run, &ignored) : attempt(run, &ignored);
    unsigned doubts = has_run ? doubts_of(run) : DOUBT_SHARED | DOUBT_OTHER;
    if (doubts)
        start_over(run);
    else if (!run->replica)
        change_merge_into(&own, callers);
    run->is_screened = false;
    run->screens_shared = false;
    run->change = callers;
    error_clear(&ignored);
    return doubts;
}

// Each run puts exact checks in the place of those that had doubts. Screening follows neither a
// grid's barrier nor the heap.
static bool passes_screening(KernelRun *run) {
    const LaunchRequest *request = run->request;
    const KernelSurvey *survey = run->footprint->survey;
    unsigned doubts = DOUBT_OTHER;
    if (!survey->syncs_grid && !survey->calls_allocator) doubts = screen(run, true);
    if (!doubts) {
        if (request->stores) checks_tell_stores(run->checks, log_stored, request->stores);
        return true;
    }
    bool has_shared = request->kernel->function->shared_bytes || request->shared_bytes;
    if (doubts & DOUBT_SHARED || !has_shared) return false;
    return !screen(run, false);
}

bool run_start(KernelRun *run, Error *error) {
    if (wants_screening(run) && passes_screening(run)) return true;
    return run_to_one_outcome(run, error);
}

bool run_repeat(KernelRun *run, Error *error) {
    launch_result_free(&run->result);
    family_outcome_free(&run->family);
    return attempt(run, error);
}

void run_free(KernelRun *run) {
    launch_result_free(&run->result);
    family_outcome_free(&run->family);
    checks_close(run->checks);
    run->checks = NULL;
}
