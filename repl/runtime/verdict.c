#include "runtime/verdict.h"

#include <string.h>

#include "analysis/added_index.h"
#include "analysis/describe.h"
#include "analysis/evidence.h"
#include "analysis/explain.h"
#include "ptx/ptx.h"
#include "runtime/leads.h"
#include "runtime/notes.h"
#include "runtime/state.h"
#include "runtime/store_log.h"

Error *verdict_warnings(const KernelRun *run) {
    return run->request->warnings ? run->request->warnings : &run->runtime->warnings;
}

void verdict_leave_out(const KernelRun *run, const char *what_and_why) {
    const char **left_out = run->request->left_out;
    if (!left_out || !what_and_why) return;
    if (!*left_out)
        *left_out = what_and_why;
    else if (!strstr(*left_out, what_and_why))
        *left_out = arena_printf(run->arena, "%s; nor for %s", *left_out, what_and_why);
}

static bool printed_without_end(const LaunchResult *result) {
    if (result->status == LAUNCH_FINISHED) return false;
    if (result->output_overflowed) return true;
    return result->status == LAUNCH_FAULTED && result->fault.kind == FAULT_ENDLESS_LOOP;
}

// Of a kernel that had to be stopped, the start is enough to know it by.
static size_t output_worth_showing(const LaunchResult *result) {
    enum { START_BYTES = 2048 };
    const Text *output = &result->output;
    if (!printed_without_end(result) || output->length <= START_BYTES) return output->length;
    const char *last_break = memrchr(output->chars, '\n', START_BYTES);
    return last_break ? (size_t)(last_break + 1 - output->chars) : 0;
}

static void show_output(const KernelRun *run) {
    const RuntimeHooks *hooks = &run->runtime->hooks;
    const LaunchResult *result = &run->result;
    size_t length = output_worth_showing(result);
    if (length && run->request->output)
        text_append(run->request->output, result->output.chars, length);
    else if (length)
        hooks->output(hooks->context, result->output.chars, length);
    if (result->output_overflowed)
        error_set(error_append(verdict_warnings(run)),
                  "%s printed more than the device can hold (%d MiB at most), so some is missing",
                  run->request->title, LAUNCH_OUTPUT_LIMIT >> 20);
}

static void hand_over_fault(const KernelRun *run) {
    Fault *fault = run->request->fault;
    if (!fault) return;
    *fault = run->result.fault;
    fault->message = NULL;
}

static Evidence evidence_of(const KernelRun *run, const KernelRun *checker) {
    const KernelRun *as_written = run->as_written;
    Evidence evidence = {.diagnostics = run->diagnostics, .result = &run->result};
    if (run->request->kernel) // queued launches are judged together, without one
        evidence.drops_garbage = kernel_notes(run->request->kernel)->garbage == GARBAGE_DROPPED;
    if (checker) evidence.compiled = checker->checks;
    evidence.of_children[0] = &run->family.findings;
    if (checker && checker != run) evidence.of_children[1] = &checker->family.findings;
    if (as_written) evidence.as_written = as_written->checks;
    if (as_written) evidence.of_children_as_written = &as_written->family.findings;
    if (as_written) evidence.as_written_status = as_written->result.status;
    return evidence;
}

bool verdict_has_findings(const KernelRun *run) {
    Evidence evidence = evidence_of(run, run);
    Error findings = {0};
    bool has_any = evidence_explain(&evidence, &findings);
    error_clear(&findings);
    return has_any;
}

void verdict_warn(const KernelRun *run) {
    Evidence evidence = evidence_of(run, run);
    evidence_explain(&evidence, verdict_warnings(run));
}

// An address that is near nothing may be one that only the real device has, and a replica's heap
// may fill sooner than a GPU's.
bool verdict_trusts_fault(const KernelRun *as_written) {
    enum { NULL_REACH = 1 << 24 };
    const Fault *fault = &as_written->result.fault;
    if (as_written->result.status != LAUNCH_FAULTED) return false;
    if (fault->cause) return true;
    if (fault->kind != FAULT_OUT_OF_BOUNDS && fault->kind != FAULT_MISALIGNED) return false;
    if (fault->symbol || context_buffer_near(as_written->diagnostics, fault->address)) return true;
    return fault->address < NULL_REACH &&
           !ptx_find_function(as_written->diagnostics->ptx, "malloc");
}

// The optimiser turns code that it finds undefined into a trap, or a loop with no end. And a GPU
// tells no cause.
static bool as_written_explains_better(const KernelRun *run) {
    const KernelRun *as_written = run->as_written;
    if (run->result.status != LAUNCH_FAULTED) return false;
    if (!as_written || !verdict_trusts_fault(as_written)) return false;
    FaultKind kind = run->result.fault.kind;
    return kind == FAULT_TRAP || kind == FAULT_ENDLESS_LOOP || as_written->result.fault.cause;
}

static bool fail(const KernelRun *run, Error *error) {
    const KernelRun *as_written = run->as_written;
    if (run->result.status == LAUNCH_FAULTED) hand_over_fault(run);
    if (as_written_explains_better(run))
        explain_failure(as_written->diagnostics, &as_written->result, error);
    else
        explain_failure(run->diagnostics, &run->result, error);
    if (run->result.status == LAUNCH_INTERRUPTED) error->kind = ERROR_INTERRUPTED;
    Evidence evidence = evidence_of(run, NULL);
    evidence_explain(&evidence, verdict_warnings(run));
    return false;
}

static bool fail_as_written(const KernelRun *as_written, Error *error) {
    KernelRun failed = *as_written;
    failed.as_written = as_written;
    return fail(&failed, error);
}

bool verdict_allows_launch(const KernelRun *as_written, Error *error) {
    const LaunchResult *result = &as_written->result;
    if (result->status != LAUNCH_FAULTED || result->fault.kind != FAULT_ENDLESS_LOOP) return true;
    show_output(as_written);
    return fail_as_written(as_written, error);
}

// A stray read that the optimiser has dropped left the results alone, and is a warning.
static bool pass_as_written(const KernelRun *as_written, Error *warnings, Error *error) {
    if (!as_written || !verdict_trusts_fault(as_written)) return true;
    const Fault *fault = &as_written->result.fault;
    bool is_warning = fault->op == MEMORY_LOAD && fault->kind != FAULT_OTHER;
    Error *message = error_append(is_warning ? warnings : error);
    if (is_warning)
        explain_failure(as_written->diagnostics, &as_written->result, message);
    else
        fail_as_written(as_written, message);
    error_note(message, "The optimiser hides this. A build with -G does it, and so may any other.");
    return is_warning;
}

static void hand_over_leads(const KernelRun *run) {
    const KernelRun *as_written = run->as_written;
    if (!as_written || as_written->result.status != LAUNCH_FINISHED) return;
    if (as_written->family.size.children) return; // what one grid leaves alone, another may do
    if (run->request->unrun_lines)
        checks_put_unrun_lines(as_written->checks, run->request->unrun_lines);
    Text leads = {0};
    checks_put_leads(as_written->checks, &leads);
    if (leads.length)
        leads_keep(run->runtime, run->request->title, leads.chars, &run->footprint->targets);
    text_free(&leads);
}

// The log names the arguments that the kernel has a store to, even if no thread came to it.
static void finish_stores(const KernelRun *run) {
    const LaunchRequest *request = run->request;
    if (!request->stores) return;
    BufferSet expected = {0};
    for (size_t i = 0; i < request->target_count; i++)
        if (buffer_set_has(&run->footprint->targets, request->targets[i]))
            buffer_set_add(&expected, request->targets[i]);
    store_log_finish(request->stores, &expected);
    buffer_set_free(&expected);
}

static bool pass_checks(const KernelRun *checker, Error *error) {
    if (!checks_pass(checker->checks, error)) return false;
    const Error *of_child = &checker->family.error;
    if (!error_is_set(of_child)) return true;
    error_set(error, "%s", of_child->message);
    text_puts(&error->notes, text_string(&of_child->notes));
    return false;
}

bool verdict_give(const KernelRun *run, const KernelRun *checker, Error *error) {
    show_output(run);
    if (run->result.status != LAUNCH_FINISHED) return fail(run, error);
    const Checks *checks = checker ? checker->checks : NULL;
    if (checks && !pass_checks(checker, error)) return false;
    Error *findings = run->request->mode.is_strict ? error : verdict_warnings(run);
    if (!pass_as_written(run->as_written, findings, error)) return false;
    Evidence evidence = evidence_of(run, checker);
    bool has_findings = evidence_explain(&evidence, findings);
    // A faulty kernel may write other elements on a GPU than it did in the dry run.
    bool has_simulated_stores = checks && (checker == run || !has_findings);
    if (run->counts_stores ? run->result.has_told_stores : has_simulated_stores) finish_stores(run);
    if (!has_findings && run->is_checked) {
        added_index_warn(run->diagnostics, findings);
        if (!error_is_set(error)) hand_over_leads(run);
    }
    if (checks) verdict_leave_out(run, checks_left_out(checks));
    if (checks) verdict_leave_out(run, checker->family.left_out);
    if (run->as_written) verdict_leave_out(run, checks_left_out(run->as_written->checks));
    return !error_is_set(error);
}
