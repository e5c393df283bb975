#include "gpu/run.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "gpu/findings.h"
#include "gpu/marks.h"
#include "gpu/tools.h"
#include "gpu/writes.h"

enum {
    PRINT_BUFFER_BYTES = 64 << 20,
    LEAST_STACK_BYTES = 2 << 10,
    RECURSIVE_STACK_BYTES = 16 << 10,
};

// How long a kernel has to stop by itself before its worker is killed, and how long the other
// threads may go on after a fault, since they may be waiting for the thread that it ended.
static const double stop_seconds = 0.024, after_fault_seconds = 2;
// In a cooperative launch they most likely are, and all of them have started.
static const double cooperative_seconds = 0.1;

static Outcome refuse_block(const Run *run, const Image *plain, Error *error) {
    const KernelResources *resources = &plain->resources;
    error_raise(error, ERROR_LAUNCH_RESOURCES, (Span){0},
                "too many resources requested for launch: a block of this kernel can have at "
                "most %u threads",
                resources->max_block_threads);
    if (!dim3_volume(run->launch->kernel->max_threads))
        error_note(error,
                   "Each thread needs %u registers, and a block has %u. Use a smaller block.",
                   resources->registers, run->gpu->link.hello.info.multiprocessor_registers);
    return OUTCOME_FAILED;
}

static Outcome load_form(Run *run, ImageForm form, Error *error) {
    form.is_cooperative = run->launch->is_cooperative;
    run->image = image_of(&run->gpu->link, run->launch, form);
    return image_load(&run->gpu->link, run->image, error);
}

// Those that share a multiprocessor, in whole warps, if the launch needs several blocks on one.
static uint32_t threads_side_by_side(const Run *run) {
    const Launch *launch = run->launch;
    if (!launch->is_cooperative) return 0;
    uint64_t blocks =
        divide_up(dim3_volume(launch->grid), run->gpu->link.hello.info.multiprocessors);
    return blocks > 1 ? blocks * mem_align_up(dim3_volume(launch->block), WARP_LANES) : 0;
}

// The grid is known to fit as NVRTC assembles the kernel. Checks take more, and the driver's
// assembler may too.
static Outcome choose_resident_image(Run *run, ImageForm tight, Error *error) {
    if (tight.kind != FORM_PLAIN) return load_form(run, tight, error);
    Outcome outcome = load_form(run, (ImageForm){.kind = FORM_PLAIN}, error);
    if (outcome) return outcome;
    bool fits = run->image->resources.registers <= registers_for_threads(tight.resident_threads);
    return fits ? OUTCOME_DONE : load_form(run, tight, error);
}

// Checks take registers. If a block that fits without them no longer does, they are spilled.
static Outcome choose_image(Run *run, Error *error) {
    const Launch *launch = run->launch;
    uint32_t threads = dim3_volume(launch->block);
    run->gpu->likely_form = launch->checked ? FORM_CHECKED : FORM_PLAIN;
    FormKind kind = run->log ? FORM_TRACED : run->gpu->likely_form;
    uint32_t together = threads_side_by_side(run);
    if (together)
        return choose_resident_image(run, (ImageForm){kind, .resident_threads = together}, error);
    const ImageForm forms[] = {
        {.kind = kind}, {.kind = FORM_PLAIN}, {kind, .resident_threads = threads}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        Outcome outcome = load_form(run, forms[i], error);
        if (outcome) return outcome;
        bool fits = threads <= run->image->resources.max_block_threads;
        if (fits && forms[i].kind == kind) return OUTCOME_DONE;
        if (!fits && i) break;
    }
    return refuse_block(run, run->image, error);
}

// The driver takes a size for printf's buffer only before the first kernel that prints.
static Outcome set_print_buffer(Gpu *gpu, const PtxModule *ptx, Error *error) {
    if (gpu->context.has_print_buffer || !ptx_find_function(ptx, "vprintf")) return OUTCOME_DONE;
    CommandBatch batch = {0};
    batch_add(&batch, (WorkerCommand){COMMAND_PRINTF, .bytes = PRINT_BUFFER_BYTES});
    Outcome outcome = link_run(&gpu->link, &batch, error);
    if (outcome && outcome != OUTCOME_FAILED && outcome != OUTCOME_NO_MEMORY) return outcome;
    error_clear(error);
    gpu->context.has_print_buffer = true;
    return OUTCOME_DONE;
}

// The driver cannot size the stack of a recursive kernel. Every thread that could be resident gets
// its stack at once, so a full card may afford less than is asked.
static Outcome set_stack(Gpu *gpu, const Image *image, Error *error) {
    uint32_t largest = image->rewritten.largest_frame;
    uint32_t frames = image->resources.local_bytes + largest;
    if (!image->rewritten.may_recurse || gpu->context.stack_image == image->id) return OUTCOME_DONE;
    for (uint32_t spare = RECURSIVE_STACK_BYTES;; spare /= 2) {
        uint32_t below_top = largest + spare;
        CommandBatch batch = {0};
        batch_add(&batch,
                  (WorkerCommand){COMMAND_STACK, .bytes = mem_align_up(frames + spare, 16)});
        batch_upload(&batch, CONTROL_AT(gpu->link.hello.range, stack_bytes), &below_top,
                     sizeof below_top);
        Outcome outcome = link_run(&gpu->link, &batch, error);
        if (!outcome) gpu->context.stack_image = image->id;
        if (outcome != OUTCOME_NO_MEMORY || spare == LEAST_STACK_BYTES) return outcome;
        error_clear(error);
    }
}

bool run_is_prepared(const Gpu *gpu, const Launch *launch) {
    const Image *image =
        image_find(launch, (ImageForm){FORM_PLAIN, .is_cooperative = launch->is_cooperative});
    if (!image || image->loaded != gpu->link.generation) return false;
    if (!card_textures_are_ready(&gpu->textures, launch)) return false;
    return !image->rewritten.may_recurse || gpu->context.stack_image == image->id;
}

static Outcome prepare(Run *run, Error *error) {
    Gpu *gpu = run->gpu;
    if (!memory_prepare(&gpu->memory, error)) return OUTCOME_FAILED;
    if (gpu->context.generation != gpu->link.generation)
        gpu->context = (ContextState){.generation = gpu->link.generation};
    Outcome outcome = set_print_buffer(gpu, gpu_module_of(run->launch)->ptx, error);
    if (!outcome) outcome = choose_image(run, error);
    if (!outcome) outcome = set_stack(gpu, run->image, error);
    if (!outcome) outcome = card_textures_make(&gpu->textures, run->launch, error);
    if (!outcome && run->launch->checked)
        outcome = tools_scan_flags(gpu, !writes_are_few(run->launch), error);
    return outcome;
}

void run_add_launch(const Run *run, CommandBatch *batch) {
    const Launch *launch = run->launch;
    const PtxFunction *kernel = launch->kernel;
    uint32_t *offsets = ARENA_ARRAY(&batch->arena, uint32_t, kernel->param_count + 1);
    for (size_t i = 0; i < kernel->param_count; i++) offsets[i] = kernel->params[i]->offset;
    if (!launch->checked || run->image->rewritten.writes_unseen)
        card_textures_expect_writes(&run->gpu->textures, launch);
    LaunchHeader header = {launch->grid, launch->block, launch->shared_bytes, kernel->param_count,
                           launch->is_cooperative};
    uint8_t *params = image_add_launch(run->image, batch, header, offsets, kernel->param_bytes);
    if (kernel->param_bytes) memcpy(params, launch->params, kernel->param_bytes);
}

static void take_output(Run *run) {
    LaunchResult *result = run->result;
    size_t room = LAUNCH_OUTPUT_LIMIT - result->output.length;
    if (run->image->prints &&
        !process_take_text(run->gpu->link.process.output, room, &result->output))
        result->output_overflowed = true;
}

static LaunchStatus reason_to_stop(double deadline) {
    if (interrupt_pending()) return LAUNCH_INTERRUPTED;
    return clock_seconds() > deadline ? LAUNCH_TIMED_OUT : LAUNCH_FINISHED;
}

// Asks the threads to give up. Those of a kernel that will not are ended with their worker.
static void stop(Run *run, LaunchStatus status) {
    Link *link = &run->gpu->link;
    Outcome outcome = OUTCOME_BUSY;
    run->deadline = clock_seconds();
    CommandBatch batch = {.deadline = run->deadline};
    if (run->image->form.kind != FORM_PLAIN) {
        DeviceAddress flag = CONTROL_AT(link->hello.range, status.stop);
        batch_tell(&batch, (WorkerCommand){COMMAND_UPLOAD, .aside = true, .to = flag},
                   &(uint32_t){1}, sizeof(uint32_t));
        batch_wait(&batch);
        for (double end = clock_seconds() + stop_seconds;
             outcome == OUTCOME_BUSY && clock_seconds() < end;)
            outcome = process_advance(&link->process, &batch);
        batch_free(&batch);
        run->gpu->context.is_control_used = true;
        if (outcome <= OUTCOME_BUSY && findings_peek(run)) findings_fetch(run, true);
    }
    run->result->status = status;
    take_output(run);
    if (outcome) link_replace(link);
}

static bool has_reached_launch(const CommandBatch *batch) {
    for (size_t i = 0; i < batch->next; i++)
        if (batch->steps.items[i].command.kind == COMMAND_LAUNCH) return true;
    return false;
}

static Outcome watch(Run *run, CommandBatch *batch) {
    const Launch *launch = run->launch;
    run->deadline = launch->timeout ? clock_seconds() + launch->timeout : INFINITY;
    double patience = launch->is_cooperative ? cooperative_seconds : after_fault_seconds;
    double give_up = INFINITY;
    for (;;) {
        Outcome outcome = process_advance(&run->gpu->link.process, batch);
        run->has_started |= has_reached_launch(batch);
        if (outcome != OUTCOME_BUSY) return outcome;
        if (launch->checked && isinf(give_up) && findings_peek(run) && run->status.fault.words[0])
            give_up = clock_seconds() + patience;
        LaunchStatus status =
            clock_seconds() > give_up ? LAUNCH_FAULTED : reason_to_stop(run->deadline);
        if (status != LAUNCH_FINISHED) {
            stop(run, status);
            return OUTCOME_BUSY;
        }
        progress_report(launch->progress, 0, 0);
    }
}

Outcome run_batch(Run *run, CommandBatch *batch, Error *error) {
    Link *link = &run->gpu->link;
    Outcome outcome = watch(run, batch);
    run->deadline = 0;
    if (outcome) run->gpu->dropped_batches++;
    if (outcome) card_textures_doubt(&run->gpu->textures);
    batch_free(batch);
    if (outcome == OUTCOME_BUSY) return OUTCOME_DONE;
    take_output(run);
    if (outcome == OUTCOME_DONE) return outcome;
    if (!run->has_started || outcome < OUTCOME_BROKEN) {
        link_fail(link, outcome, error);
        return outcome;
    }
    if (outcome == OUTCOME_LOST && interrupt_pending())
        run->result->status = LAUNCH_INTERRUPTED;
    else
        findings_from_driver(run, process_explain(&link->process, outcome));
    link_replace(link);
    return OUTCOME_DONE;
}

void run_add_updates(const Run *run, CommandBatch *batch) {
    Gpu *gpu = run->gpu;
    card_textures_add_updates(&gpu->textures, run->launch, batch);
    VEC_EACH (variable, &run->image->variables) {
        const Allocation *storage =
            variable->constant ? memory_find(&gpu->memory, variable->storage) : NULL;
        if (!storage) continue;
        const uint64_t state[] = {storage->history.serial, storage->history.now,
                                  gpu->dropped_batches};
        if (memcmp(variable->copied, state, sizeof state) == 0) continue;
        memcpy(variable->copied, state, sizeof state);
        batch_copy(batch, variable->constant, variable->storage,
                   MIN(variable->ptx->size, storage->bytes));
    }
}

static Outcome settle(Run *run, Outcome outcome, Error *error) {
    CommandBatch batch = {0};
    writes_settle(run, &batch);
    if (outcome || !batch.steps.count) {
        batch_free(&batch);
        return outcome;
    }
    batch_wait(&batch);
    return link_run(&run->gpu->link, &batch, error);
}

static Outcome attempt(Run *run, RunBody *body, void *context, Error *error) {
    Outcome outcome = prepare(run, error);
    if (outcome) return outcome;
    run->gpu->context.has_heap |= run->image->rewritten.calls_allocator;
    writes_permit(run);
    return settle(run, body(run, context, error), error);
}

bool run_with(Run *run, RunBody *body, void *context, Error *error) {
    run->gpu->link.progress = run->launch->progress;
    Outcome outcome = attempt(run, body, context, error);
    if (outcome == OUTCOME_LOST && !run->has_started && !error_is_interrupt(error)) {
        error_clear(error);
        outcome = attempt(run, body, context, error);
    }
    if (outcome == OUTCOME_NO_MEMORY) {
        error_set(error, "out of memory: the GPU has no room to start the kernel");
        error_note(error,
                   "Its code, and the local memory of its threads, need some. Free a buffer.");
    }
    run->gpu->link.progress = (Progress){0};
    free(run->written_parts);
    return outcome == OUTCOME_DONE;
}

// A batch that was dropped may have held changes to the directory.
static void repair_directory(Gpu *gpu, CommandBatch *batch) {
    if (gpu->directory_drops == gpu->dropped_batches) return;
    gpu->directory_drops = gpu->dropped_batches;
    directory_reset(&gpu->memory.directory, gpu->link.hello.range, batch);
}

static Outcome launch_once(Run *run, void *unused, Error *error) {
    (void)unused;
    Gpu *gpu = run->gpu;
    bool checked = run->launch->checked;
    CommandBatch batch = {0};
    if (checked) {
        findings_add_reset(gpu, &batch);
        repair_directory(gpu, &batch);
        marks_add_reset(run, &batch);
        writes_add_reset(run, &batch);
    }
    if (run->log)
        batch_upload(&batch, CONTROL_AT(gpu->link.hello.range, log), &run->log, sizeof run->log);
    run_add_updates(run, &batch);
    batch_add(&batch, (WorkerCommand){COMMAND_RECORD, .id = 0});
    run_add_launch(run, &batch);
    batch_add(&batch, (WorkerCommand){COMMAND_RECORD, .id = 1});
    card_textures_add_write_backs(&gpu->textures, &batch);
    batch_ask(&batch,
              (WorkerCommand){COMMAND_WAIT, .from = CONTROL_AT(gpu->link.hello.range, status)},
              &run->status, checked ? sizeof run->status : 0);
    batch_ask(&batch, (WorkerCommand){COMMAND_ELAPSED, .id = 0}, &run->result->seconds,
              sizeof(double));
    writes_add_fetch(run, &batch);
    double start = clock_seconds();
    Outcome outcome = run_batch(run, &batch, error);
    if (run->result->status != LAUNCH_FINISHED)
        run->result->seconds = clock_seconds() - start;
    else if (!outcome && checked)
        findings_fetch(run, false);
    return outcome;
}

bool run_once(Run *run, Error *error) {
    marks_open(run);
    bool ok = run_with(run, launch_once, NULL, error);
    if (ok) marks_tell(run);
    marks_close(run);
    return ok;
}
