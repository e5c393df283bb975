#include "commands/tracing/last_trace.h"

#include "debugger/pointers.h"

bool trace_refuse_launch(const Parser *parser) {
    const Token *token = parser->at;
    while (token->kind != TOKEN_END && !token_is(token, "<<<")) token++;
    if (token->kind == TOKEN_END) return true;
    error_at(parser->error, token->span, "this command reads the last trace, and takes no launch");
    error_note(parser->error,
               "Put `trace` before the launch, and then give the command without it.");
    return false;
}

bool trace_is_at_picture_file(const Parser *parser) {
    return token_is(parser->at, "to") && parser->at[1].kind == TOKEN_STRING;
}

static void warn_if_outdated(Invocation *call, const Trace *trace) {
    if (trace->kernel_version == compiler_kernel_version(call->compiler, trace->kernel)) return;
    Error *warning = error_append(session_warnings(call->session));
    error_set(warning, "this trace is of an older version of `%s`", trace->kernel);
    error_note(warning, "The kernel has changed since. Trace the launch again.");
}

const Trace *trace_current(Invocation *call) {
    if (call->interpreter->trace) warn_if_outdated(call, call->interpreter->trace);
    if (!call->interpreter->trace) {
        error_set(call->error, "no launch has been traced yet");
        error_note(call->error,
                   "Put `trace` before one, as in `trace vec_add<<<4, 8>>>(a, b, c, 30)`.");
    }
    return call->interpreter->trace;
}

static bool narrow(Invocation *call, Expr *expr, Value *value) {
    if (expr->kind == EXPR_NAME) return true;
    return narrow(call, expr->operands[0], value) && eval_selection(call->evaluator, expr, value);
}

static void note_shared_arrays(Invocation *call, const Trace *trace) {
    Text names = {0};
    VEC_EACH (array, &trace->arrays)
        if (array->space == SPACE_SHARED)
            text_printf(&names, "%s`%s`", names.length ? ", " : "", trace_array_name(array));
    if (names.length) error_note(call->error, "In shared memory, the trace has %s.", names.chars);
    text_free(&names);
}

static const TraceArray *find_shared(Invocation *call, const Trace *trace, const char *name) {
    const Buffer *buffer = names_buffer(call->session, name);
    if (buffer && trace_find_buffer(trace, buffer->address)) return NULL;
    return trace_find_shared(trace, name);
}

// The kernel that was traced may have been retired, and its buffers freed.
static Debugger *replay_to_end(Invocation *call) {
    LaunchRequest launch = call->interpreter->traced;
    launch.kernel = compiler_kernel(call->compiler, &launch.call, call->error);
    if (!launch.kernel) return NULL;
    launch_find_targets(call->runtime, &launch, call->arena);
    Debugger *debugger = debugger_open_bound(call->evaluator, &launch);
    if (debugger && debugger->replay.step_count) debugger->step = debugger->replay.step_count - 1;
    return debugger;
}

// A trace knows only arrays, so the debugger is asked where the kernel's pointer of that name
// points.
static bool find_pointee(Invocation *call, const Trace *trace, Expr *name, TraceTarget *target) {
    if (!call->interpreter->traced.kernel || !call->interpreter->traced.shared_bytes) return false;
    if (call->interpreter->traced.call.build || call->interpreter->traced.root) return false;
    if (names_has_value(call->session, name->text)) return false;
    if (trace->kernel_version != compiler_kernel_version(call->compiler, trace->kernel))
        return false;
    SharedSpan span = {0};
    Debugger *debugger = replay_to_end(call);
    if (debugger) {
        WarpValues values;
        bool is_read = warp_values_read(&values, debugger, call->evaluator, &name, 1);
        warp_values_free(&values);
        if (is_read) shared_pointer_find(&values, 0, call->evaluator, &span);
    }
    debugger_close(debugger);
    error_clear(call->error);
    const TraceArray *array =
        span.count && span.place.variable ? trace_find_shared(trace, span.place.variable) : NULL;
    if (array)
        *target = target_of_pointer(call->arena, array, name->text, span.place.offset, span.element,
                                    span.count);
    return array != NULL;
}

static bool find_in_shared(Invocation *call, const Trace *trace, Expr *name, TraceTarget *target) {
    const TraceArray *shared = find_shared(call, trace, name->text);
    if (!shared) return find_pointee(call, trace, name, target);
    *target = target_of_shared(call->arena, shared);
    return true;
}

bool trace_find_target(Invocation *call, Expr *expr, TraceTarget *target) {
    const Trace *trace = call->interpreter->trace;
    const char *name = command_span_text(call, expr->span);
    const Expr *base = expr_base(expr);
    bool may_be_shared = trace && base->kind == EXPR_NAME;
    if (may_be_shared && find_in_shared(call, trace, (Expr *)base, target)) {
        Value value = value_of_region(target->region, base->span);
        if (!narrow(call, expr, &value)) return false;
        target->region = value.region;
        target->name = name;
        return true;
    }
    Region region;
    if (!eval_region(call->evaluator, expr, &region)) {
        if (may_be_shared && !names_buffer(call->session, base->text))
            note_shared_arrays(call, trace);
        return false;
    }
    *target = target_of_region(trace, region, name);
    return true;
}

bool trace_require_same(Invocation *call, const Trace *trace, const TraceTarget *target) {
    if (target->array) return true;
    const char *name = target->region.buffer->name;
    VEC_EACH (array, &trace->arrays) {
        if (array->space != SPACE_GLOBAL || strcmp(array->subject.name, name) != 0) continue;
        error_set(call->error, "the trace is of an earlier `%s`, which has been replaced", name);
        error_note(call->error, "Trace the launch again.");
        return false;
    }
    return true;
}
