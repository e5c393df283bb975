#include "program/inspect.h"

#include "program/api_launch.h"
#include "program/kernels.h"
#include "program/launcher.h"
#include "ptx/ptx.h"

void program_visit_buffers(const RunningProgram *program,
                           void (*visit)(void *context, Buffer *buffer), void *context) {
    allocations_visit(&program->allocations, visit, context);
}

const char *program_buffer_space(const RunningProgram *program, const Buffer *buffer) {
    const ProgramAllocation *allocation = allocations_of(&program->allocations, buffer);
    if (allocation->is_freed) return "freed";
    if (allocation->memory == PROTOCOL_PINNED) return "pinned";
    return allocation->memory == PROTOCOL_MANAGED ? "managed" : "global";
}

uint64_t program_pass_count(const RunningProgram *program, const char *kernel) {
    return kernels_count_passes(program, kernel);
}

size_t program_call_count(const RunningProgram *program) {
    return program->calls.calls.count;
}

static double seconds_of(RunningProgram *program, const LoggedCall *call) {
    if (call->timed_launches)
        return call->launch_seconds * (double)call->launches / (double)call->timed_launches;
    LoggedCopies copies = call->copied;
    if (!copies.bytes) return 0;
    uint64_t each = divide_up(copies.bytes, call->count);
    return (double)call->count *
           timeline_copy_seconds(&program->timeline, copies.kind, copies.is_pinned, each);
}

ProgramCall program_call_at(RunningProgram *program, size_t index) {
    const LoggedCall *call = program->calls.calls.items[index];
    return (ProgramCall){.function = call->function,
                         .place = lessons_place(&program->lessons, call->site),
                         .detail = call->detail,
                         .varies = call->varies,
                         .code = call->code,
                         .count = call->count,
                         .seconds = seconds_of(program, call),
                         .is_launch = call->launches > 0};
}

static const Kernel *build_variant(void *context, bool debug, const Probe *probe, Error *error) {
    RunningProgram *program = context;
    const ProgramKernel *entry = &program->kernels.items[program->latest.shape.kernel];
    return hostbuild_kernel_variant(program->host, entry->registered, debug, probe, error);
}

static bool take_same_arguments(const Kernel *a, const Kernel *b) {
    if (a->param_count != b->param_count) return false;
    for (size_t i = 0; i < a->param_count; i++) {
        if (a->function->params[i]->offset != b->function->params[i]->offset) return false;
        if (!type_compatible(a->params[i].type, b->params[i].type)) return false;
    }
    return true;
}

const char *program_latest_title(RunningProgram *program, Arena *arena, const char **place) {
    const LatestLaunch *latest = &program->latest;
    if (!latest->is_known) return NULL;
    const Kernel *kernel = program->kernels.items[latest->shape.kernel].kernel;
    *place = lessons_place(&program->lessons, latest->site);
    return launcher_make_request(program->runtime, kernel, &latest->shape, latest->params, arena)
        .title;
}

bool program_latest_launch(RunningProgram *program, Arena *arena, LaunchRequest *request,
                           Error *error) {
    const LatestLaunch *latest = &program->latest;
    if (!latest->is_known)
        return error_set(error, "%s has launched no kernel", hostbuild_name(program->host));
    const Kernel *original = program->kernels.items[latest->shape.kernel].kernel;
    const Kernel *kernel = build_variant(program, false, NULL, error);
    if (!kernel) return false;
    if (!take_same_arguments(kernel, original)) {
        error_set(error, "`%s` has had other parameters since the program ran", kernel->name);
        error_note(error, "Run main() again.");
        return false;
    }
    *request =
        launcher_make_request(program->runtime, kernel, &latest->shape, latest->params, arena);
    request->call =
        (KernelCall){.name = original->name, .build = build_variant, .context = program};
    return true;
}

bool program_prepare_launch(RunningProgram *program, const LaunchRequest *request, Change *change,
                            Error *error) {
    const LatestLaunch *latest = &program->latest;
    const ProgramKernel *entry = &program->kernels.items[latest->shape.kernel];
    if (api_check_launch(program->runtime, request, entry->most_shared_bytes, error)) return false;
    const char *lost = latest->lost ? latest->lost : change_why_unkept(&latest->before);
    if (lost) {
        error_set(error, "the data of the program's last launch is gone: %s", lost);
        error_note(error, "Stop the program before it, with `main() until %s`.",
                   entry->kernel->name);
        return false;
    }
    VEC_EACH (snapshot, &latest->before.snapshots) {
        if (!change_keep(change, snapshot->buffer, error)) return false;
    }
    if (latest->before.heap && !change_keep_heap(change, error)) return false;
    return change_restore(&latest->before, error);
}

void program_accept_launch(RunningProgram *program, Change *change) {
    launcher_accept(program, change);
}

bool program_is_before_launch(const RunningProgram *program) {
    return program->pause == PAUSE_BEFORE_LAUNCH;
}
