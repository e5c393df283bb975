#include "runtime/family.h"

#include "analysis/evidence.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "ptx/ptx.h"
#include "runtime/device_calls.h"
#include "runtime/diagnostic_context.h"
#include "runtime/limits.h"
#include "runtime/state.h"
#include "runtime/streams.h"

enum { WORK_A_GRID = 1000 }; // what starting one costs, against a limit on work

// A grid that has ended, but whose children have not.
typedef struct ParentGrid {
    uint32_t number;
    char *title;
    Dim3 grid, block;
    const Module *module;
    const KernelSurvey *survey;
    GridStreams streams;
    bool holds_slot; // a child does until its own children have ended, but for its tail launches
} ParentGrid;

typedef struct Family {
    KernelRun *run;
    GridStart *start;
    const LaunchRequest *root;
    const PtxModule *ptx;   // of every grid but the request's own
    DeviceModule *module;   // the same
    DeviceModule *borrowed; // the same again, if it was loaded here
    Launch common;          // the request's, with the queue among what it may write
    DeviceQueue queue;
    NestedRaces *races; // or NULL
    VEC(ParentGrid) parents;
    uint64_t pending; // the slots that are in use
    uint32_t started;
    double deadline;
    bool is_over;
} Family;

// One grid on its way.
typedef struct FamilyMember {
    uint32_t number;
    KernelRun run;
    Footprint footprint;
    Launch *launch;
} FamilyMember;

bool family_is_needed(const KernelRun *run) {
    return run->request->child || run->footprint->survey->has_queue;
}

// Making a grid ready

static const char *name_launcher(const ParentGrid *parent, const QueuedWork *work, Arena *arena) {
    Text text = {0};
    describe_ranks(&text, parent->grid, parent->block, work->block, work->thread);
    const PtxInstruction *site = device_calls_site(parent->survey, work);
    SourceLine line;
    if (site && module_source_line(parent->module, site, &line))
        describe_full_line_number(&text, (ContextLine){line.name, line.line, line.text});
    return arena_take_text(arena, &text);
}

static bool is_subject(const Family *family, uint32_t number) {
    return number == family->run->request->child;
}

static bool is_watched(const Family *family, uint32_t number) {
    const KernelRun *run = family->run;
    if (!run->has_watcher || !run->request->watch) return false;
    return is_subject(family, number) || run->request->watches_children;
}

// It has the kernel, shape and arguments of `own`, and all else of the run's request.
static const LaunchRequest *request_for(const Family *family, const LaunchRequest *own,
                                        Arena *arena) {
    LaunchRequest request = *family->run->request;
    request.title = own->title;
    request.kernel = own->kernel;
    request.grid = own->grid;
    request.block = own->block;
    request.shared_bytes = own->shared_bytes;
    request.is_cooperative = own->is_cooperative;
    request.params = arena_copy(arena, own->params, own->kernel->function->param_bytes);
    request.elements = own->elements;
    return arena_copy(arena, &request, sizeof request);
}

static bool take_other_kernel(const Family *family, FamilyMember *member, const LaunchRequest *own,
                              Error *error) {
    KernelRun *run = &member->run;
    const LaunchRequest *request = request_for(family, own, run->arena);
    run->request = request;
    member->footprint.survey = survey_of(run->runtime, request->kernel, family->ptx);
    if (!footprint_list_variables(&member->footprint, run->runtime, run->arena, error))
        return false;
    Launch *launch = member->launch;
    launch->module = family->module;
    launch->kernel = member->footprint.survey->function;
    launch->grid = request->grid;
    launch->block = request->block;
    launch->shared_bytes = request->shared_bytes;
    launch->is_cooperative = request->is_cooperative;
    launch->params = request->params;
    launch->block_limit = 0;
    launch->variables = member->footprint.variables;
    launch->variable_count = member->footprint.survey->variables.count;
    launch->resident_blocks = limits_resident_blocks(runtime_info(run->runtime), request);
    if (!runtime_info(run->runtime)->is_simulator) return true;
    return limits_check_registers(run->runtime, request, error);
}

// `own` is what the host or the parent asked for.
static bool make_member(Family *family, FamilyMember *member, const LaunchRequest *own,
                        Arena *arena, Error *error) {
    const KernelRun *whole = family->run;
    member->number = family->started++;
    member->footprint = *whole->footprint;
    member->launch = arena_copy(arena, &family->common, sizeof(Launch));
    KernelRun *run = &member->run;
    *run = *whole;
    run->arena = arena;
    run->footprint = &member->footprint;
    run->has_watcher = is_watched(family, member->number);
    run->is_child = member->number > 0;
    run->checks = run->is_child ? NULL : whole->checks;
    run->result = (LaunchResult){0};
    run->family = (FamilyOutcome){0};
    if (is_subject(family, member->number)) return true;
    return take_other_kernel(family, member, own, error);
}

static DiagnosticContext *make_diagnostics(const Family *family, FamilyMember *member) {
    KernelRun *run = &member->run;
    DiagnosticContext *diagnostics =
        diagnostic_context_make(run->runtime, run->request, member->launch,
                                member->footprint.survey->module.ptx, run->arena);
    diagnostics->child = member->number;
    diagnostics->queue_variable = family->queue.variable;
    diagnostics->queue_memory = family->queue.memory;
    run->diagnostics = diagnostics;
    return diagnostics;
}

// Running it

// The limits on time and work are the family's. FINISHED if there is some of each left.
static LaunchStatus share_limits(const Family *family, Launch *launch) {
    const KernelRun *whole = family->run;
    if (interrupt_pending()) return LAUNCH_INTERRUPTED;
    if (whole->work_limit) {
        if (whole->result.work >= whole->work_limit) return LAUNCH_TIMED_OUT;
        launch->work_limit = whole->work_limit - whole->result.work;
    }
    if (!whole->timeout) return LAUNCH_FINISHED;
    launch->timeout = family->deadline - clock_seconds();
    return launch->timeout > 0 ? LAUNCH_FINISHED : LAUNCH_TIMED_OUT;
}

static bool start_member(Family *family, FamilyMember *member, VectorClock *after, Error *error) {
    KernelRun *run = &member->run;
    run->result.status = share_limits(family, member->launch);
    bool ok = true;
    if (run->result.status == LAUNCH_FINISHED && member->footprint.survey->has_queue) {
        uint32_t limit = family->queue.head.pending_limit;
        ok = device_queue_reset(&family->queue, limit - MIN(family->pending, limit), error);
    }
    if (ok && run->result.status == LAUNCH_FINISHED) {
        if (family->races)
            run->family_observer = nested_races_begin(family->races, run->diagnostics, after,
                                                      &family->run->family.findings, run->arena);
        ok = family->start(run, member->launch, error);
    }
    member->launch->timeout = family->run->timeout;
    return ok;
}

static bool check_calls(Family *family, FamilyMember *member, const GridStreams *streams,
                        Error *error) {
    CallingGrid caller = {&member->run, &family->queue, family->root};
    LaunchResult *result = &member->run.result;
    for (size_t i = 0; i < streams->items.count && !result->fault.message; i++)
        if (!device_calls_check(&caller, streams->items.items[i].work, &result->fault, error))
            return false;
    Findings *findings = &family->run->family.findings;
    bool tells_refusal = family->queue.head.refusals && !result->fault.message;
    if (tells_refusal && !device_calls_tell_refusal(&caller, findings, &result->fault, error))
        return false;
    if (result->fault.message) result->status = LAUNCH_FAULTED;
    return true;
}

static bool become_parent(Family *family, FamilyMember *member, Error *error) {
    const LaunchRequest *request = member->run.request;
    const KernelSurvey *survey = member->footprint.survey;
    uint8_t *slots = NULL;
    bool ok = !survey->has_queue || device_queue_read(&family->queue, &slots, error);
    size_t count = ok && slots ? device_queue_count(&family->queue) : 0;
    VEC_PUSH(&family->parents, (ParentGrid){.number = member->number,
                                            mem_strdup(request->title),
                                            request->grid,
                                            request->block,
                                            request->kernel->module,
                                            survey,
                                            .holds_slot = member->number > 0});
    GridStreams *streams = &family->parents.items[family->parents.count - 1].streams;
    streams_open(streams, slots, count, family->queue.head.slot_bytes, family->races);
    family->pending += streams_pending(streams);
    if (!ok || !survey->has_queue) return ok;
    return check_calls(family, member, streams, error);
}

// What it leaves

static void add_output(LaunchResult *whole, const LaunchResult *part) {
    size_t room = LAUNCH_OUTPUT_LIMIT - whole->output.length;
    if (part->output.length)
        text_append(&whole->output, part->output.chars, MIN(part->output.length, room));
    whole->output_overflowed |= part->output_overflowed || part->output.length > room;
}

static void add_result(Family *family, FamilyMember *member) {
    LaunchResult *whole = &family->run->result;
    LaunchResult *part = &member->run.result;
    add_output(whole, part);
    whole->seconds += part->seconds;
    whole->work += part->work + WORK_A_GRID;
    whole->was_parallel |= part->was_parallel;
    whole->has_strayed |= part->has_strayed;
    whole->events_lost |= part->events_lost;
    whole->has_told_stores = part->has_told_stores && (whole->has_told_stores || !member->number);
    if (part->status == LAUNCH_FINISHED) return;
    family->is_over = true;
    family->run->diagnostics = member->run.diagnostics;
    whole->status = part->status;
    whole->resident_blocks = part->resident_blocks;
    whole->fault = part->fault;
    part->fault.message = NULL;
    VEC_EACH (place, &part->places) VEC_PUSH(&whole->places, *place);
}

// The first grid's checks and unwritten reads stay the run's own.
static void add_first_findings(Family *family, const FamilyMember *member) {
    KernelRun *whole = family->run;
    whole->checks = member->run.checks;
    whole->diagnostics = member->run.diagnostics;
    VEC_EACH (read, &member->run.result.unwritten) VEC_PUSH(&whole->result.unwritten, *read);
}

static void add_child_findings(Family *family, const FamilyMember *member) {
    FamilyOutcome *outcome = &family->run->family;
    const KernelRun *run = &member->run;
    outcome->size.children++;
    outcome->size.threads += dim3_volume(run->request->grid) * dim3_volume(run->request->block);
    evidence_keep(run->diagnostics, &run->result, run->checks, &outcome->findings);
    if (!run->checks) return;
    if (!outcome->left_out) outcome->left_out = checks_left_out(run->checks);
    if (!error_is_set(&outcome->error)) checks_pass(run->checks, &outcome->error);
    checks_close(run->checks);
}

static bool run_member(Family *family, FamilyMember *member, VectorClock *after, Error *error) {
    bool ok = start_member(family, member, after, error);
    const LaunchRequest *request = family->run->request;
    bool ends_early = family->run->block_limit || (request->root && !request->runs_to_end);
    family->is_over = ends_early && is_subject(family, member->number);
    if (ok && member->run.result.status == LAUNCH_FINISHED && !family->is_over)
        ok = become_parent(family, member, error);
    if (member->number)
        add_child_findings(family, member);
    else
        add_first_findings(family, member);
    add_result(family, member);
    launch_result_free(&member->run.result);
    return ok;
}

static bool is_still_needed(const Family *family, const DiagnosticContext *diagnostics) {
    if (family->run->diagnostics == diagnostics) return true;
    VEC_EACH (finding, &family->run->family.findings.list) {
        if (finding->diagnostics == diagnostics) return true;
    }
    return false;
}

// Only what a message or a watcher will look at outlasts a child.
static bool run_child(Family *family, const QueuedWork *work, VectorClock *after, Error *error) {
    KernelRun *whole = family->run;
    const ParentGrid *parent = &family->parents.items[family->parents.count - 1];
    Arena *own_arena = mem_alloc(sizeof(Arena));
    Arena *arena = is_watched(family, family->started) ? whole->arena : own_arena;
    LaunchRequest own;
    FamilyMember member = {0};
    bool ok = device_calls_request(whole->runtime, &family->queue, family->root, work, arena, &own,
                                   error);
    if (ok) ok = make_member(family, &member, &own, arena, error);
    if (ok) {
        DiagnosticContext *diagnostics = make_diagnostics(family, &member);
        diagnostics->parent = parent->number;
        diagnostics->launcher = name_launcher(parent, work, arena);
        diagnostics->parent_title = arena_strdup(arena, parent->title);
        ok = run_member(family, &member, after, error);
    }
    if (ok && is_still_needed(family, member.run.diagnostics)) {
        VEC_PUSH(&whole->family.arenas, own_arena);
        return true;
    }
    arena_free(own_arena);
    free(own_arena);
    return ok;
}

// The family

static void release_slot(Family *family, ParentGrid *parent) {
    family->pending -= parent->holds_slot;
    parent->holds_slot = false;
}

static void drop_parent(Family *family) {
    ParentGrid *last = &family->parents.items[--family->parents.count];
    release_slot(family, last);
    if (family->parents.count) streams_end_launch(&last[-1].streams, last->streams.done);
    streams_close(&last->streams);
    free(last->title);
}

static bool run_children(Family *family, Error *error) {
    while (family->parents.count && !family->is_over) {
        ParentGrid *parent = &family->parents.items[family->parents.count - 1];
        GridStreams *streams = &parent->streams;
        VectorClock *after = NULL;
        family->pending -= streams_pending(streams);
        const QueuedWork *work = streams_next_launch(streams, &after);
        family->pending += streams_pending(streams);
        if (!work) {
            drop_parent(family);
            continue;
        }
        family->pending++;
        if (work->stream == QUEUE_STREAM_TAIL) release_slot(family, parent);
        bool ok = run_child(family, work, after, error);
        vector_clock_drop(&after);
        if (!ok) return false;
    }
    return true;
}

static bool run_first(Family *family, Error *error) {
    FamilyMember member = {0};
    if (!make_member(family, &member, family->root, family->run->arena, error)) return false;
    make_diagnostics(family, &member);
    return run_member(family, &member, NULL, error);
}

// The request's own grid may run a build with probes, and the others never do.
static bool load_module(Family *family, Error *error) {
    const KernelRun *run = family->run;
    Module *module = family->root->kernel->module;
    family->ptx = run->unoptimised ? run->unoptimised : module->ptx;
    if (module == run->request->kernel->module) {
        family->module = family->common.module;
    } else if (run->replica) {
        Device *device = run->replica->device;
        family->module = family->borrowed = device->ops->load(device, family->ptx);
    } else {
        family->module = runtime_load(run->runtime, module, error);
    }
    return family->module != NULL;
}

static void permit_queue(Family *family) {
    Launch *common = &family->common;
    DeviceAddress *writable =
        ARENA_ARRAY(family->run->arena, DeviceAddress, common->writable_count + 1);
    memcpy(writable, common->writable, common->writable_count * sizeof *writable);
    writable[common->writable_count++] = family->queue.memory;
    common->writable = writable;
}

static bool open_family(Family *family, uint64_t spare_memory, Error *error) {
    const KernelRun *run = family->run;
    if (!load_module(family, error)) return false;
    const KernelSurvey *survey = survey_of(run->runtime, family->root->kernel, family->ptx);
    if (!device_queue_open(&family->queue, run, family->root, survey, error)) return false;
    permit_queue(family);
    if (!run->has_checks || run->depth != CHECK_COMPILED) return true;
    const ChildQueue *head = &family->queue.head;
    QueueMarks marks = {head->slots + offsetof(QueuedWork, order), head->slot_bytes};
    family->races = nested_races_open(marks, spare_memory);
    return true;
}

static void close_family(Family *family) {
    FamilyOutcome *outcome = &family->run->family;
    while (family->parents.count) drop_parent(family);
    VEC_FREE(&family->parents);
    if (family->races && !outcome->left_out)
        outcome->left_out = nested_races_left_out(family->races);
    nested_races_close(family->races);
    device_queue_close(&family->queue);
    if (!family->borrowed) return;
    Device *device = family->run->replica->device;
    device->ops->unload(device, family->borrowed);
}

bool family_run(KernelRun *run, const Launch *launch, GridStart *start, uint64_t spare_memory,
                Error *error) {
    const LaunchRequest *request = run->request;
    Family family = {.run = run,
                     .start = start,
                     .root = request->root ? request->root : request,
                     .common = *launch,
                     .deadline = clock_seconds() + run->timeout};
    bool ok = open_family(&family, spare_memory, error);
    if (ok) ok = run_first(&family, error);
    if (ok) ok = run_children(&family, error);
    close_family(&family);
    return ok;
}

void family_outcome_free(FamilyOutcome *outcome) {
    findings_free(&outcome->findings);
    error_clear(&outcome->error);
    VEC_EACH (arena, &outcome->arenas) {
        arena_free(*arena);
        free(*arena);
    }
    VEC_FREE(&outcome->arenas);
    *outcome = (FamilyOutcome){0};
}
