#include "show/flow.h"
#include "commands/tracing/index.h"
#include "commands/tracing/last_trace.h"
#include "commands/tracing/rerun.h"

typedef struct FlowArguments {
    Expr *block; // or NULL
} FlowArguments;

// name ("in" index)? ("to" file)?
static bool parse(Parser *parser, Stmt *stmt) {
    FlowArguments *arguments = COMMAND_ARGUMENTS(parser, stmt, FlowArguments);
    if (!trace_refuse_launch(parser)) return false;
    if (parser->at->kind != TOKEN_NAME || trace_is_at_picture_file(parser))
        return parser_fail(parser, "the name of a buffer or a __shared__ array");
    stmt->target = grammar_buffer(parser);
    if (!stmt->target) return false;
    if (stmt->target->kind != EXPR_NAME) {
        error_at(parser->error, stmt->target->span, "`flow` takes a whole array");
        error_note(parser->error, "`flow %s in BLOCK` draws the part that one block uses.",
                   expr_base(stmt->target)->text);
        return false;
    }
    if (parser_accept(parser, "in")) {
        arguments->block = index_parse(parser, "block");
        if (!arguments->block) return false;
    }
    return grammar_picture_file(parser, &stmt->file);
}

static bool explain_no_steps(Invocation *call, const Dataflow *flow, const char *name) {
    const Trace *trace = flow->trace;
    Text who = {0};
    text_puts(&who, flow->block_count < dim3_volume(trace->grid) ? "block " : trace->title);
    if (flow->block_count < dim3_volume(trace->grid))
        dim3_put_index(&who, trace->grid, dim3_index(trace->grid, flow->first_block));
    error_at(call->error, call->stmt->target->span,
             "%s wrote neither `%s` nor anything that came from it", who.chars, name);
    if (flow->block_count < dim3_volume(trace->grid))
        error_note(call->error, "`flow %s in BLOCK` takes another block.", name);
    text_free(&who);
    return false;
}

static bool run(Invocation *call) {
    const FlowArguments *arguments = call->stmt->arguments;
    const Trace *trace = trace_current(call);
    TraceTarget target;
    if (!trace || !trace_find_target(call, call->stmt->target, &target)) return false;
    if (!trace_require_same(call, trace, &target)) return false;
    if (!target.array)
        return error_at(call->error, call->stmt->target->span, "%s did not touch `%s`",
                        trace->title, target.name);
    uint64_t block = RERUN_ANY_BLOCK;
    if (arguments->block &&
        !index_find(call->evaluator, arguments->block, trace->grid, "block", &block))
        return false;

    Dataflow *flow = rerun_follow(call, &target, block);
    if (!flow) return false;
    FlowSteps steps = flow_steps_find(call->arena, flow);
    bool ok = steps.count ? show_flow(command_screen(call), &steps, command_file_path(call))
                          : explain_no_steps(call, flow, target.name);
    if (ok && flow->is_cut && !screen_is_text(command_screen(call)))
        error_set(error_append(session_warnings(call->session)),
                  "the block does more than can be followed, so its later steps are missing");
    dataflow_free(flow);
    return ok;
}

const Command command_flow = {
    .name = "flow",
    .group = GROUP_THREADS,
    .summary = "draw how values move through an array, step by step",
    .usage = "flow ARRAY [in BLOCK] [to \"FILE\"]",
    .help = "It reads the last trace, and takes a buffer or a __shared__ array. A vector is\n"
            "drawn barrier by barrier and shuffle by shuffle, with arrows from what each\n"
            "thread read to what it wrote. A tile is drawn beside the part of the input that\n"
            "it came from, with its halo, phase by phase. FILE is an .svg or a .png.",
    .example = "alloc int in[] = {3, 1, 7, 0, 4, 1, 6, 3}, out[8]\ntrace scan_naive<<<1, 8>>>(in, "
               "out, 8)\nflow sums",
    .completes = COMPLETE_VALUES,
    .keywords = "in to",
    .yields_to_names = true,
    .parse = parse,
    .run = run,
};
