#include "commands/tracing/show_at.h"

#include "commands/tracing/index.h"
#include "debugger/breakpoints.h"
#include "debugger/pointers.h"
#include "lang/device_expr.h"
#include "show/warp.h"

typedef struct ShowAtArguments {
    LineSyntax line;
    Expr *pass, *block; // each may be NULL
} ShowAtArguments;

// show-at = launch "at" line ("pass" expr)? ":" expr ("in" index)? ("to" file)?
bool show_at_parse(Parser *parser, Stmt *stmt) {
    ShowAtArguments *arguments = COMMAND_ARGUMENTS(parser, stmt, ShowAtArguments);
    if (!command_parse_grid(parser, stmt)) return false;
    if (!parser_accept(parser, "at")) {
        parser_complain(parser, "`at` and a line");
        error_note(parser->error, "As in `at 7 pass 2: tile`. To see what it leaves, `trace` the "
                                  "launch, and then `show` an array.");
        return false;
    }
    if (!question_parse_line(parser, &arguments->line)) return false;
    if (parser_accept(parser, "pass")) {
        arguments->pass = expr_parse(parser);
        if (!arguments->pass) return false;
    }
    if (!parser_expect(parser, ":")) return false;
    parser_stop_expanding(parser);
    stmt->target = question_parse_array(parser);
    if (!stmt->target) return false;
    if (parser_accept(parser, "in")) {
        arguments->block = index_parse(parser, "block");
        if (!arguments->block) return false;
    }
    return grammar_picture_file(parser, &stmt->file);
}

static bool show_there(Invocation *call, Debugger *debugger) {
    const ShowAtArguments *arguments = call->stmt->arguments;
    Evaluator *evaluator = call->evaluator;
    uint32_t pass = 1;
    uint64_t block = 0;
    if (arguments->pass && !probe_find_pass(evaluator, arguments->pass, &pass)) return false;
    if (arguments->block &&
        !index_find(evaluator, arguments->block, debugger->launch.grid, "block", &block))
        return false;
    if (!debugger_go_to_pass(debugger, evaluator, &arguments->line, pass, block)) return false;
    WarpValues values;
    bool ok = shared_pointers_read(&values, debugger, evaluator, &call->stmt->target, 1);
    if (ok) ok = show_warp_picture(command_screen(call), &values, command_file_path(call));
    warp_values_free(&values);
    return ok;
}

bool show_at_run(Invocation *call) {
    Debugger *debugger = debugger_open(call->evaluator, call->stmt->launch);
    bool ok = debugger && show_there(call, debugger);
    debugger_close(debugger);
    return ok;
}
