// `who` and `touched`.
#include "commands/tracing/index.h"
#include "commands/tracing/last_trace.h"
#include "show/family.h"
#include "show/touches.h"

// The `arguments` are the block's index, or NULL.
static bool parse_who(Parser *parser, Stmt *stmt) {
    if (!trace_refuse_launch(parser)) return false;
    stmt->target = grammar_buffer(parser);
    if (!stmt->target) return false;
    if (!parser_accept(parser, "in")) return true;
    stmt->arguments = index_parse(parser, "block");
    return stmt->arguments != NULL;
}

static bool run_who(Invocation *call) {
    const Trace *trace = trace_current(call);
    TraceTarget target;
    if (!trace || !trace_find_target(call, call->stmt->target, &target)) return false;
    if (!trace_require_same(call, trace, &target)) return false;

    Expr *block_index = call->stmt->arguments;
    if (trace->family.count && !block_index && !target.is_shared)
        return show_family_touches(command_screen(call), trace, &target);
    TouchFilter filter = touch_filter(NULL, USE_ALL);
    if (block_index) {
        uint64_t block;
        if (!index_find(call->evaluator, block_index, trace->grid, "block", &block)) return false;
        touch_filter_block(&filter, trace, block);
    }
    return show_touches_of_target(command_screen(call), trace, &target, filter);
}

const Command command_who = {
    .name = "who",
    .group = GROUP_THREADS,
    .summary = "list the threads that touched an element",
    .usage = "who ELEMENTS [in BLOCK]",
    .help = "It reads the last trace. ELEMENTS is an element, a slice or all of a buffer, or\n"
            "of one of the kernel's __shared__ arrays, which every block has its own of.",
    .example =
        "alloc float x[64] = {0}, y[64] = {0}\ntrace saxpy<<<2, 32>>>(64, 2, x, y)\nwho y[40]",
    .completes = COMPLETE_VALUES,
    .keywords = "in",
    .parse = parse_who,
    .run = run_who,
};

typedef struct TouchedArguments {
    Expr *block;
    Expr *warp, *thread; // at most one of them
} TouchedArguments;

static bool parse_touched(Parser *parser, Stmt *stmt) {
    TouchedArguments *arguments = COMMAND_ARGUMENTS(parser, stmt, TouchedArguments);
    if (!trace_refuse_launch(parser)) return false;
    arguments->block = index_parse(parser, "block");
    if (!arguments->block) return false;
    if (!parser_accept(parser, ",")) return true;
    if (token_is(parser->at, "warp") && parser->at[1].kind != TOKEN_END)
        arguments->warp = index_parse(parser, "warp");
    else
        arguments->thread = index_parse(parser, "thread");
    return arguments->warp || arguments->thread;
}

static bool find_threads(Invocation *call, const Trace *trace, TouchFilter *filter) {
    const TouchedArguments *arguments = call->stmt->arguments;
    uint64_t block, rank;
    if (!index_find(call->evaluator, arguments->block, trace->grid, "block", &block)) return false;
    touch_filter_block(filter, trace, block);
    if (arguments->warp) {
        if (!index_find_warp(call->evaluator, arguments->warp, trace, block, &rank)) return false;
        filter->first_thread = rank * WARP_LANES;
        filter->end_thread = filter->first_thread + WARP_LANES;
    } else if (arguments->thread) {
        if (!index_find(call->evaluator, arguments->thread, trace->block, "thread", &rank))
            return false;
        filter->first_thread += rank;
        filter->end_thread = filter->first_thread + 1;
    }
    return true;
}

static bool run_touched(Invocation *call) {
    const Trace *trace = trace_current(call);
    TouchFilter filter = touch_filter(NULL, USE_ALL);
    if (!trace || !find_threads(call, trace, &filter)) return false;
    return show_touches_of_threads(command_screen(call), trace, filter);
}

const Command command_touched = {
    .name = "touched",
    .group = GROUP_THREADS,
    .summary = "list what a thread, warp or block touched",
    .usage = "touched BLOCK, THREAD\ntouched BLOCK, warp WARP\ntouched BLOCK",
    .help = "It reads the last trace. BLOCK and THREAD are numbers, counted x fastest, or\n"
            "coordinates: (1, 2) or a dim3. A thread's accesses are in its own order.",
    .example =
        "alloc float x[64] = {0}, y[64] = {0}\ntrace saxpy<<<2, 32>>>(64, 2, x, y)\ntouched 1, 3",
    .completes = COMPLETE_VALUES,
    .keywords = "warp",
    .parse = parse_touched,
    .run = run_touched,
};
