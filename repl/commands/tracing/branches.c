#include "show/branches.h"
#include "commands/tracing/index.h"
#include "commands/tracing/last_trace.h"

// Both are NULL for every line.
typedef struct BranchesArguments {
    Expr *block, *warp;
} BranchesArguments;

static bool parse(Parser *parser, Stmt *stmt) {
    BranchesArguments *arguments = COMMAND_ARGUMENTS(parser, stmt, BranchesArguments);
    if (!trace_refuse_launch(parser)) return false;
    if (parser_at_end(parser) || trace_is_at_picture_file(parser))
        return grammar_picture_file(parser, &stmt->file);
    if (parser->at[1].kind == TOKEN_END) {
        error_at(parser->error, parser->at->span,
                 "`branches` takes a block and a warp, or nothing");
        error_note(parser->error,
                   "`branches 0, warp 1` draws one warp, and `branches` lists every line.");
        return false;
    }
    arguments->block = index_parse(parser, "block");
    if (!arguments->block || !parser_expect(parser, ",")) return false;
    arguments->warp = index_parse(parser, "warp");
    return arguments->warp && grammar_picture_file(parser, &stmt->file);
}

static bool run(Invocation *call) {
    const BranchesArguments *arguments = call->stmt->arguments;
    const Trace *trace = trace_current(call);
    if (!trace) return false;
    const char *path = command_file_path(call);
    if (!arguments->block) return show_branches(command_screen(call), trace, path);
    uint64_t block, warp;
    if (!index_find(call->evaluator, arguments->block, trace->grid, "block", &block)) return false;
    if (!index_find_warp(call->evaluator, arguments->warp, trace, block, &warp)) return false;
    if (!trace_lanes_of(trace, warp))
        return error_set(call->error, "the trace has only the threads where %s", trace->choice);
    return show_branches_of_warp(command_screen(call), trace, warp, path);
}

const Command command_branches = {
    .name = "branches",
    .group = GROUP_THREADS,
    .summary = "show the active lanes and divergence, line by line",
    .usage = "branches [to \"FILE\"]\nbranches BLOCK, warp WARP [to \"FILE\"]",
    .help = "It reads the last trace. `splits` counts the times that a warp's lanes went\n"
            "both ways at a line, and `diverged` the warps that ever did. The picture is of\n"
            "the first warp that diverged, or of the one named. `to` draws it as an .svg\n"
            "or a .png.",
    .example =
        "alloc float x[40] = {0}, y[40] = {0}\ntrace saxpy<<<2, 32>>>(40, 2, x, y)\nbranches",
    .keywords = "warp to",
    .parse = parse,
    .run = run,
};
