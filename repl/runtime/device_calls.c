#include "runtime/device_calls.h"

#include <inttypes.h>

#include "ptx/ptx.h"
#include "runtime/limits.h"

#define OWN_NAMESPACE "curepl::" // of the device runtime's kernels

bool device_calls_request(Runtime *runtime, const DeviceQueue *queue, const LaunchRequest *root,
                          const QueuedWork *work, Arena *arena, LaunchRequest *request,
                          Error *error) {
    Module *module = root->kernel->module;
    const PtxFunction *launched = device_queue_kernel(queue, work->subject);
    const PtxFunction *function = launched ? ptx_find_function(module->ptx, launched->name) : NULL;
    if (!function) return error_set(error, "%s launched a kernel that is not known", root->title);
    *request = (LaunchRequest){
        .kernel = compiler_child_kernel(runtime_compiler(runtime), module, function, error),
        .grid = queued_size(work->grid),
        .block = queued_size(work->threads),
        .shared_bytes = work->shared_bytes,
        .params = work + 1};
    if (!request->kernel) return false;
    if (text_starts_with(request->kernel->name, OWN_NAMESPACE))
        request->title = request->kernel->name + strlen(OWN_NAMESPACE);
    else
        launch_make_title(request, arena);
    return true;
}

const PtxInstruction *device_calls_site(const KernelSurvey *survey, const QueuedWork *work) {
    return work->site < survey->runtime_calls.count ? survey->runtime_calls.items[work->site]
                                                    : NULL;
}

static Fault fault_at(const CallingGrid *caller, const QueuedWork *work, FaultCause cause,
                      Text *message) {
    const LaunchRequest *request = caller->run->request;
    return (Fault){.kind = FAULT_OTHER,
                   .cause = cause,
                   .instruction = device_calls_site(caller->run->footprint->survey, work),
                   .block = dim3_index(request->grid, work->block),
                   .thread = dim3_index(request->block, work->thread),
                   .thread_count = 1,
                   .message = text_release(message)};
}

// Undefined behaviour

static bool has_foreign_handle(const DeviceQueue *queue, const QueuedWork *work) {
    if (work->kind != QUEUED_LAUNCH && !device_queue_has_handle(queue, work->subject)) return true;
    if (work->stream <= QUEUE_STREAM_FIRE_AND_FORGET) return false;
    return !device_queue_has_handle(queue, work->stream);
}

// Says which pointer among the arguments leads to local or shared memory, if any does.
static void put_private_pointer(Text *text, const LaunchRequest *child, const uint8_t *kinds,
                                Arena *arena) {
    const Kernel *kernel = child->kernel;
    for (size_t i = 0; i < kernel->param_count; i++) {
        const KernelParam *param = &kernel->params[i];
        size_t count;
        const TypeLeaf *leaves = type_leaves(arena, param->type, &count);
        for (const TypeLeaf *leaf = leaves; leaf < leaves + count; leaf++) {
            if (!leaf->is_pointer) continue;
            QueuedWord kind = kinds[(kernel->function->params[i]->offset + leaf->offset) / 8];
            if (kind == WORD_ELSEWHERE) continue;
            text_printf(text, "it gave %s a pointer to %s", child->title,
                        kind == WORD_LOCAL ? "a local variable" : "shared memory");
            if (*param->name) text_printf(text, " for `%s%s`", param->name, leaf->path);
            return;
        }
    }
}

static bool may_have_private_pointer(const QueuedWork *work, const uint8_t *kinds) {
    for (size_t i = 0; i < work->param_bytes / 8; i++)
        if (kinds[i] != WORD_ELSEWHERE) return true;
    return false;
}

bool device_calls_check(const CallingGrid *caller, const QueuedWork *work, Fault *fault,
                        Error *error) {
    Text message = {0};
    if (has_foreign_handle(caller->queue, work)) {
        text_puts(&message, "it used a stream or an event that its grid had not created");
        *fault = fault_at(caller, work, CAUSE_FOREIGN_HANDLE, &message);
        return true;
    }
    const uint8_t *kinds = (const uint8_t *)work + QUEUE_WORDS_AT(caller->queue->head.param_room);
    if (!may_have_private_pointer(work, kinds)) return true;
    Arena arena = {0};
    LaunchRequest child;
    bool ok = device_calls_request(caller->run->runtime, caller->queue, caller->root, work, &arena,
                                   &child, error);
    if (ok) put_private_pointer(&message, &child, kinds, &arena);
    if (message.length) *fault = fault_at(caller, work, CAUSE_PRIVATE_ARGUMENT, &message);
    arena_free(&arena);
    return ok;
}

// Refusals

static void put_bad_shape(Text *text, const DeviceInfo *info, const LaunchRequest *child) {
    Error why = {0};
    bool has_shape =
        limits_check_block(info, child->block, &why) && limits_check_grid(info, child->grid, &why);
    if (has_shape && limits_check_kernel(info, child, &why))
        error_set(&why, "its shared memory is over 48 KiB, and the host has not allowed it more "
                        "with cudaFuncSetAttribute");
    text_printf(text, "%s was not launched: %s", child->title, why.message);
    const char *notes = text_string(&why.notes);
    if (*notes) text_printf(text, "\n%.*s", (int)strlen(notes) - 1, notes);
    error_clear(&why);
}

static const char *plain_reason(QueueRefusal refusal) {
    switch (refusal) {
    case REFUSED_KERNEL: return "That function is not a kernel of this file.";
    case REFUSED_STREAM_FLAGS: return "A kernel creates a stream with cudaStreamNonBlocking.";
    case REFUSED_EVENT_FLAGS: return "A kernel must create an event with cudaEventDisableTiming.";
    case REFUSED_STREAM:
        return "cudaStreamTailLaunch and cudaStreamFireAndForget cannot be used with events.";
    case REFUSED_DIRECTION: return "A kernel can copy only with cudaMemcpyDeviceToDevice.";
    case REFUSED_MEMORY: return "The kernels' heap of 8 MiB has no room for that.";
    default: return "One of its arguments is not valid.";
    }
}

static bool put_reason(Text *text, const CallingGrid *caller, Error *error) {
    const KernelRun *run = caller->run;
    const ChildQueue *head = &caller->queue->head;
    const QueuedWork *work = &head->first_refused;
    if (work->refusal == REFUSED_FULL) {
        text_printf(
            text,
            "At most %u launches can be waiting or running, and a child need not start before its "
            "parent ends. Launch fewer and larger grids. In a program, main() can raise "
            "cudaLimitDevRuntimePendingLaunchCount with cudaDeviceSetLimit.",
            head->pending_limit);
        return true;
    }
    if (work->refusal != REFUSED_SHAPE) {
        text_puts(text, plain_reason(work->refusal));
        return true;
    }
    LaunchRequest child;
    if (!device_calls_request(run->runtime, caller->queue, caller->root, work, run->arena, &child,
                              error))
        return false;
    put_bad_shape(text, runtime_info(run->runtime), &child);
    return true;
}

static void explain_refusal(const DiagnosticContext *diagnostics, const Finding *finding,
                            Error *warning) {
    error_set(warning, "the device runtime refused a call in %s", diagnostics->title);
    describe_line(warning, diagnostics, finding->first.instruction);
    error_note(warning, "%s", finding->name);
    error_note(warning, "The kernel goes on without it, and cudaGetLastError() there tells of it.");
}

bool device_calls_tell_refusal(const CallingGrid *caller, Findings *findings, Fault *fault,
                               Error *error) {
    const KernelRun *run = caller->run;
    const ChildQueue *head = &caller->queue->head;
    const QueuedWork *work = &head->first_refused;
    bool has_lost_errors = head->erring_threads > QUEUE_ERROR_THREADS;
    const PtxInstruction *site = device_calls_site(run->footprint->survey, work);
    if (!has_lost_errors && !findings_want(findings, FINDING_REFUSED_CALL, site, NULL, 0))
        return true;

    Text text = {0};
    if (has_lost_errors)
        text_printf(&text, "over %d threads had calls refused, which is more than can be told. ",
                    QUEUE_ERROR_THREADS);
    bool ok = put_reason(&text, caller, error);
    if (ok && has_lost_errors)
        *fault = fault_at(caller, work, CAUSE_MANY_REFUSALS, &text);
    else if (ok)
        findings_add(findings, &(Finding){.explain = explain_refusal,
                                          .diagnostics = run->diagnostics,
                                          .kind = FINDING_REFUSED_CALL,
                                          .first = {site, work->block, work->thread},
                                          .name = arena_take_text(run->arena, &text)});
    text_free(&text);
    return ok;
}
