#include "analysis/explain.h"

#include <inttypes.h>

#include "analysis/describe.h"
#include "analysis/explain_access.h"
#include "analysis/explain_texture.h"
#include "analysis/sites.h"
#include "ptx/grid_sync.h"

enum { PLACES_SHOWN = 6 };

static void note_thread(const DiagnosticContext *diagnostics, const Fault *fault, const char *did,
                        Error *error) {
    if (!fault->instruction) return;
    describe_line(error, diagnostics, fault->instruction);
    if (!fault->thread_count) return;
    Text text = {0};
    describe_thread(&text, diagnostics, fault->block, fault->thread);
    text_printf(&text, " %s", did);
    describe_fault_count(&text, diagnostics, fault);
    error_note(error, "%s", text.chars);
    text_free(&text);
}

static bool is_barrier(const PtxInstruction *instruction) {
    return instruction && ptx_is_barrier(instruction);
}

static bool is_warp_operation(const PtxInstruction *instruction) {
    return instruction && !is_barrier(instruction) && ptx_has_modifier(instruction, "sync");
}

// A thread that polls stands at the start of its loop, which in a -G build is ahead of the load.
static bool leads_to_grid_sync(const PtxInstruction *instruction) {
    if (!instruction) return false;
    const PtxFunction *function = instruction->function;
    const PtxInstruction *end = function->instructions + function->instruction_count;
    for (const PtxInstruction *at = instruction; at < end && at->opcode != PTX_OP_BRA; at++)
        if (ptx_is_grid_sync(at)) return true;
    return false;
}

static bool is_waiting(const PtxInstruction *instruction) {
    if (leads_to_grid_sync(instruction)) return true;
    return is_barrier(instruction) || is_warp_operation(instruction);
}

static bool same_line(const DiagnosticContext *diagnostics, const PtxInstruction *a,
                      const PtxInstruction *b) {
    return !context_line_order(context_line(diagnostics, a), context_line(diagnostics, b));
}

// The threads at the line of place number `at`; 0 if an earlier place has that line.
static uint64_t threads_at_line(const DiagnosticContext *diagnostics, const LaunchResult *result,
                                size_t at) {
    const LaunchPlace *places = result->places.items;
    uint64_t count = 0;
    for (size_t i = 0; i < result->places.count; i++) {
        if (!same_line(diagnostics, places[i].instruction, places[at].instruction)) continue;
        if (i < at) return 0;
        count += places[i].thread_count;
    }
    return count;
}

static void note_places(const DiagnosticContext *diagnostics, const LaunchResult *result,
                        Error *error) {
    size_t lines = 0;
    for (size_t i = 0; i < result->places.count; i++) {
        const LaunchPlace *place = &result->places.items[i];
        uint64_t count = threads_at_line(diagnostics, result, i);
        if (!count || ++lines > PLACES_SHOWN) continue;
        Text text = {0};
        describe_thread(&text, diagnostics, place->block, place->thread);
        if (count > 1) text_printf(&text, " and %" PRIu64 " more", count - 1);
        text_puts(&text, count > 1 ? " were" : " was");
        if (is_waiting(place->instruction)) text_puts(&text, " waiting");
        bool has_line = context_line(diagnostics, place->instruction).name;
        text_puts(&text, has_line ? " here" : " in code that has no line");
        describe_line(error, diagnostics, place->instruction);
        error_note(error, "%s", text.chars);
        text_free(&text);
    }
    if (lines > PLACES_SHOWN)
        error_note(error, "Other threads were on %zu more line%s.", lines - PLACES_SHOWN,
                   text_plural(lines - PLACES_SHOWN));
}

static bool line_has_lock(const DiagnosticContext *diagnostics, const PtxInstruction *instruction) {
    for (size_t i = 0; instruction && i < instruction->function->instruction_count; i++) {
        const PtxInstruction *other = &instruction->function->instructions[i];
        bool swaps = ptx_has_modifier(other, "cas") || ptx_has_modifier(other, "exch");
        if (swaps && same_line(diagnostics, other, instruction)) return true;
    }
    return false;
}

static bool stood_at_grid_sync(const LaunchResult *result) {
    VEC_EACH (place, &result->places)
        if (leads_to_grid_sync(place->instruction)) return true;
    return false;
}

static void explain_deadlock(const DiagnosticContext *diagnostics, const LaunchResult *result,
                             Error *error) {
    error_set(error, "deadlock in %s", diagnostics->title);
    if (result->places.count)
        note_places(diagnostics, result, error);
    else
        note_thread(diagnostics, &result->fault, "waits for ever", error);
    bool polls = !is_waiting(result->fault.instruction);
    bool warp = is_warp_operation(result->fault.instruction);
    VEC_EACH (place, &result->places) {
        polls |= !is_waiting(place->instruction);
        warp |= is_warp_operation(place->instruction);
    }
    if (stood_at_grid_sync(result))
        error_note(error, GRID_SYNC_ADVICE);
    else if (result->resident_blocks)
        error_note(error,
                   "Only %" PRIu64 " of the %" PRIu64 " blocks fit on the GPU at once, and no "
                   "other starts until one of them ends. Blocks that wait for each other must all "
                   "fit: use fewer, or two launches.",
                   result->resident_blocks, dim3_volume(diagnostics->launch->grid));
    else if (polls && line_has_lock(diagnostics, result->fault.instruction))
        error_note(error, "These threads wait for a value that no running thread will write. If it "
                          "is a lock, every way out must give it back. If it is a guess at the old "
                          "value, take a new one in each round.");
    else if (polls && diagnostics->queue_memory)
        error_note(error, "These threads wait for a value that no running thread will write. A "
                          "child need not start before its parent ends, so read its results in a "
                          "kernel that is launched into cudaStreamTailLaunch.");
    else if (polls)
        error_note(error, "These threads wait for a value that no running thread will write.");
    else if (warp)
        error_note(error, "A warp operation waits for every lane in its mask. Name only the lanes "
                          "that reach it, or move it out of the branch.");
    else
        error_note(error, "A barrier waits for every thread of the block that has not exited. "
                          "Let them all reach the same one.");
}

static bool reaches_other_threads(const PtxInstruction *instruction) {
    if (instruction->space == PTX_PARAM || instruction->space == PTX_LOCAL) return false;
    return ptx_address(instruction) != NULL;
}

// A loop whose line has only plain loads may have been meant to wait.
static bool waits_on_plain_load(const DiagnosticContext *diagnostics, const PtxInstruction *jump) {
    const PtxFunction *function = jump->function;
    bool has_load = false;
    for (size_t i = 0; i < function->instruction_count; i++) {
        const PtxInstruction *access = &function->instructions[i];
        if (!reaches_other_threads(access) || !same_line(diagnostics, access, jump)) continue;
        if (access->opcode != PTX_OP_LD || ptx_has_modifier(access, "volatile")) return false;
        has_load = true;
    }
    return has_load;
}

// The jump back has the line of the loop's head, except in unoptimised code.
static const PtxInstruction *loop_head(const DiagnosticContext *diagnostics,
                                       const PtxInstruction *jump) {
    if (!diagnostics->ptx->is_debug || jump->opcode != PTX_OP_BRA) return jump;
    const PtxInstruction *head = &jump->function->instructions[jump->operands->index];
    while (head < jump && !site_is_work(head)) head++;
    return head;
}

static void explain_endless_loop(const DiagnosticContext *diagnostics, const Fault *fault,
                                 Error *error) {
    Fault first = *fault;
    first.thread_count = 1;
    first.instruction = loop_head(diagnostics, fault->instruction);
    error_set(error, "endless loop in %s", diagnostics->title);
    note_thread(diagnostics, &first, "goes round it for ever, since what it tests only repeats",
                error);
    if (waits_on_plain_load(diagnostics, first.instruction))
        error_note(error, "Check that the loop moves on. If it waits for another thread, read the "
                          "flag as volatile or with an atomic: the compiler does a plain read only "
                          "once.");
    else
        error_note(error, "Check that the loop's step changes what it tests, and that the test can "
                          "be false: a counter may stop moving, or wrap round before its bound.");
}

static void explain_assert(const DiagnosticContext *diagnostics, const Fault *fault, Error *error) {
    Text did = {0};
    text_printf(&did, "found `%s` false", fault->message ? fault->message : "the condition");
    error_set(error, "assertion failed in %s", diagnostics->title);
    note_thread(diagnostics, fault, did.chars, error);
    text_free(&did);
}

static bool lacks_mask(const PtxInstruction *instruction) {
    return instruction->opcode == PTX_OP_VOTE && !ptx_has_modifier(instruction, "sync");
}

static const char *cure_of_cause(FaultCause cause) {
    switch (cause) {
    case CAUSE_BAD_FREE: return "Let one thread free each pointer that malloc gave, once.";
    case CAUSE_CONSTANT_WRITE:
        return "Only the host can set a __constant__ variable. For one that kernels write, use "
               "__device__.";
    case CAUSE_LOCAL_ATOMIC:
        return "Each thread has its own local variables, and atomics work only on shared and "
               "global memory. To count across threads, put the variable there.";
    case CAUSE_PRIVATE_ARGUMENT:
        return "A child kernel can reach only global memory, and may start after its parent has "
               "ended. Pass the value itself, or keep the data in a buffer, a __device__ variable "
               "or memory from malloc.";
    case CAUSE_FOREIGN_HANDLE:
        return "Streams and events cannot be passed to a kernel. Create them in the kernel that "
               "uses them, with cudaStreamCreateWithFlags and cudaEventCreateWithFlags.";
    default: return NULL;
    }
}

static bool lacks_cooperation(const DiagnosticContext *diagnostics) {
    const Launch *launch = diagnostics->launch;
    if (!launch->kernel || launch->is_cooperative) return false;
    return ptx_syncs_grid(diagnostics->ptx, launch->kernel);
}

static void note_cooperative_launch(Error *error) {
    error_note(error, "grid.sync() needs all blocks to run at once, which `<<< >>>` does not "
                      "promise. Launch the kernel from the host with cudaLaunchCooperativeKernel.");
}

static void explain_trap(const DiagnosticContext *diagnostics, const Fault *fault, Error *error) {
    bool is_of_grid = fault->instruction && ptx_is_grid_trap(fault->instruction);
    if (is_of_grid && lacks_cooperation(diagnostics)) {
        error_set(error, "grid.sync() in %s, which is not a cooperative launch",
                  diagnostics->title);
        describe_line(error, diagnostics, fault->instruction);
        note_cooperative_launch(error);
        return;
    }
    error_set(error, "trap in %s", diagnostics->title);
    note_thread(diagnostics, fault, "executed a trap", error);
    error_note(error, "__trap() does that, and so may code whose behaviour the compiler found "
                      "to be undefined.");
}

static void explain_other(const DiagnosticContext *diagnostics, const Fault *fault, Error *error) {
    error_set(error, "%s failed: %s", diagnostics->title,
              fault->message ? fault->message : "device fault");
    note_thread(diagnostics, fault, "stopped here", error);
    if (cure_of_cause(fault->cause)) error_note(error, "%s", cure_of_cause(fault->cause));
    if (fault->instruction && lacks_mask(fault->instruction))
        error_note(error,
                   "__any, __all and __ballot are gone from current GPUs. Use __any_sync and "
                   "its kin, whose first argument names the lanes that take part.");
    if (!fault->instruction && lacks_cooperation(diagnostics)) note_cooperative_launch(error);
    if (!fault->instruction && !diagnostics->launch->checked)
        error_note(error, "With `set checks on`, the message names the thread and the line.");
}

static void explain_watchdog(const DiagnosticContext *diagnostics, Error *error) {
    error_set(error, "%s was ended by the display's watchdog", diagnostics->title);
    error_note(error, "On a GPU that drives a display, the system lets a kernel run for only a few "
                      "seconds. `set timeout` cannot change that.");
    error_note(error, "Look for a loop that never ends, or split the work into shorter launches.");
}

static void explain_fault(const DiagnosticContext *diagnostics, const LaunchResult *result,
                          Error *error) {
    const Fault *fault = &result->fault;
    switch (fault->kind) {
    case FAULT_OUT_OF_BOUNDS:
    case FAULT_MISALIGNED:
    case FAULT_NOT_WRITABLE:
    case FAULT_UNWRITTEN_READ:
        if (fault->instruction)
            explain_access(diagnostics, fault, error);
        else
            explain_other(diagnostics, fault, error);
        break;
    case FAULT_ASSERT: explain_assert(diagnostics, fault, error); break;
    case FAULT_TRAP: explain_trap(diagnostics, fault, error); break;
    case FAULT_STACK_OVERFLOW:
        error_set(error, "stack overflow in %s", diagnostics->title);
        note_thread(diagnostics, fault, "ran out of stack", error);
        error_note(error, "A thread's stack is small. Check that the recursion ends, or turn it "
                          "into a loop.");
        break;
    case FAULT_ENDLESS_LOOP: explain_endless_loop(diagnostics, fault, error); break;
    case FAULT_DEADLOCK: explain_deadlock(diagnostics, result, error); break;
    case FAULT_BAD_HANDLE: explain_bad_handle(diagnostics, fault, error); break;
    case FAULT_SURFACE: explain_surface_fault(diagnostics, fault, error); break;
    case FAULT_WATCHDOG: explain_watchdog(diagnostics, error); break;
    case FAULT_OTHER: explain_other(diagnostics, fault, error); break;
    }
}

void explain_failure(const DiagnosticContext *diagnostics, const LaunchResult *result,
                     Error *error) {
    if (result->status == LAUNCH_FAULTED) {
        explain_fault(diagnostics, result, error);
    } else if (result->status == LAUNCH_TIMED_OUT) {
        error_set(error, "%s ran past the time-out of %g s", diagnostics->title,
                  diagnostics->launch->timeout);
        note_places(diagnostics, result, error);
        error_note(error,
                   "Look for a loop that never ends, or allow more time with `set timeout`.");
    } else {
        error_set(error, "%s was interrupted", diagnostics->title);
        note_places(diagnostics, result, error);
    }
    if (result->status != LAUNCH_FAULTED && stood_at_grid_sync(result))
        error_note(error, "Some may wait for a block that will not come. " GRID_SYNC_ADVICE);
    describe_origin(error, diagnostics);
}
