#include "commands/tracing/trace.h"

#include <inttypes.h>

#include "commands/kernels/launch.h"
#include "debugger/debugger.h"
#include "lang/device_expr.h"
#include "probe/survey.h"
#include "runtime/inputs.h"
#include "show/family.h"
#include "trace/family.h"

static void keep_findings(Trace *trace, const Error *finding) {
    for (; finding && error_is_set(finding); finding = finding->next) {
        if (finding->kind == ERROR_SIMULATED) continue;
        Error *copy = error_append(&trace->findings);
        error_set(copy, "%s", finding->message);
        text_puts(&copy->notes, text_string(&finding->notes));
    }
}

static void keep_trace(Invocation *call, Trace *trace, const Kernel *kernel, Expr *condition) {
    trace->kernel = arena_strndup(&trace->arena, kernel->name, strcspn(kernel->name, "<"));
    trace->kernel_version = compiler_kernel_version(call->compiler, trace->kernel);
    if (condition)
        trace->choice = arena_strdup(&trace->arena, command_span_text(call, condition->span));
    keep_findings(trace, call->error);
    keep_findings(trace, session_warnings(call->session));
    interpreter_forget_trace(call->interpreter);
    call->interpreter->trace = trace;
    if (trace->lost_requests)
        trace_require_requests(trace, error_append(session_warnings(call->session)));
    if (error_is_set(call->error)) return;
    uint64_t requests = 0;
    VEC_EACH (site, &trace->sites) requests += site->requests;
    VEC_EACH (grid, &trace->family) {
        if (*grid == trace) continue;
        VEC_EACH (site, &(*grid)->sites) requests += site->requests;
    }
    view_confirm(
        call->view, "trace",
        FIELDS({"requests", cell_count(requests)}, {"complete", cell_bool(!trace->lost_requests)}),
        "traced %" PRIu64 " request%s to memory: see who, touched, show, flow, access, branches",
        requests, text_plural(requests));
}

bool trace_launch(Invocation *call, LaunchRequest *request, Expr *condition) {
    FamilyRecorder recorder = {.subject = request->child, request->grid, request->block};
    if (condition) {
        recorder.chosen = survey_choose_lanes(call->evaluator, request, condition);
        if (!recorder.chosen) return false;
    }
    LaunchRequest whole = request->root ? *request->root : *request;
    whole.watch = family_recorder_watch;
    whole.watches_children = true;
    whole.context = &recorder;
    bool ok = launch_and_confirm(call, &whole);
    Trace *trace = family_recorder_finish(&recorder);
    if (!trace) {
        free(recorder.chosen);
        if (!ok) return false;
        return error_set(call->error, "the launch ran, but its child %u was another this time",
                         request->child);
    }
    trace->chosen = recorder.chosen;
    keep_trace(call, trace, request->kernel, condition);
    if (!ok || !view_shows_confirmations(call->view)) return ok;
    return show_family(command_screen(call), trace);
}

static bool parse(Parser *parser, Stmt *stmt) {
    if (!command_parse_grid(parser, stmt)) return false;
    if (!parser_accept(parser, "where")) return true;
    stmt->condition = device_expr_parse(parser, ",", "a condition");
    return stmt->condition != NULL;
}

static bool run(Invocation *call) {
    Interpreter *interpreter = call->interpreter;
    Arena arena = {0};
    LaunchRequest bound;
    if (!debugger_bind(call->evaluator, &arena, call->stmt->launch, &bound)) {
        arena_adopt(call->arena, &arena);
        return false;
    }
    const Trace *before = interpreter->trace;
    LaunchRequest request = bound;
    LaunchInputs inputs = {0};
    bool ok = inputs_keep(&inputs, call->runtime, bound.root ? bound.root : &bound, call->error);
    if (ok) ok = trace_launch(call, &request, call->stmt->condition);
    bool is_traced = interpreter->trace != before;
    arena_adopt(is_traced ? &interpreter->trace->arena : call->arena, &arena);
    if (is_traced) {
        bound.kernel->module->holds++;
        interpreter->traced = bound;
        interpreter->traced_inputs = inputs;
    } else {
        inputs_free(&inputs);
    }
    if (is_traced && !ok)
        error_note(call->error, "It was traced up to there, for `who`, `show` and the rest.");
    return ok;
}

const Command command_trace = {
    .name = "trace",
    .group = GROUP_THREADS,
    .summary = "launch, and record what every thread does",
    .usage = "trace LAUNCH [child N] [where CONDITION]",
    .help = "`who`, `touched`, `show`, `flow`, `access`, `branches` and `report` then read\n"
            "the record. A launch that fails is traced up to its fault. `where` narrows the\n"
            "record to the threads that meet a condition; all of them still run.\n\n"
            "The kernels that a kernel launches are recorded too, and numbered. `child`\n"
            "chooses the one that the other commands describe.",
    .example = "alloc float a[30] = {0}, b[30] = {0}, c[30]\ntrace vec_add<<<4, 8>>>(a, b, c, "
               "30)\nwho c[9]",
    .completes = COMPLETE_LAUNCHES | COMPLETE_CUDA,
    .keywords = "child where",
    .parse = parse,
    .run = run,
};
