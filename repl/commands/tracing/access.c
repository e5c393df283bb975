#include "show/access.h"
#include "commands/tracing/last_trace.h"
#include "lang/question.h"
#include "show/lanes.h"
#include "trace/summary.h"

static bool parse(Parser *parser, Stmt *stmt) {
    LineSyntax *line = COMMAND_ARGUMENTS(parser, stmt, LineSyntax);
    if (!trace_refuse_launch(parser)) return false;
    if (parser_at_end(parser) || trace_is_at_picture_file(parser))
        return grammar_picture_file(parser, &stmt->file);
    const Token *first = parser->at;
    line->name = question_accept_source_name(parser);
    line->number = expr_parse(parser);
    line->span = parser_span_from(parser, first);
    return line->number && grammar_picture_file(parser, &stmt->file);
}

static bool find_line(Invocation *call, const LineSyntax *asked, const Trace *trace,
                      uint32_t *found) {
    const char *name = asked->name;
    Expr *expr = asked->number;
    int64_t number;
    if (!eval_integer(call->evaluator, expr, "a line's number", &number)) return false;
    *found = UINT32_MAX;
    VEC_EACH (site, &trace->sites) {
        ContextLine line = trace->lines.items[site->line].source;
        if (line.line != number || site->line == *found) continue;
        if (name && strcmp(name, line.name) != 0) continue;
        if (*found != UINT32_MAX)
            return error_at(call->error, expr->span, "that could be %s or %s",
                            trace_line_label(call->arena, trace, *found),
                            trace_line_label(call->arena, trace, site->line));
        *found = site->line;
    }
    if (*found != UINT32_MAX) return true;
    error_at(call->error, asked->span, "that line touched no memory in %s", trace->title);
    error_note(call->error, "`access` alone lists the lines that did.");
    return false;
}

static bool find_worst_line(Invocation *call, const Trace *trace, uint32_t *found) {
    const AccessSummary *worst = summary_of_worst_access(trace, call->arena);
    if (!worst) return error_set(call->error, "%s touched no memory", trace->title);
    *found = worst->line;
    return true;
}

static bool run(Invocation *call) {
    const LineSyntax *asked = call->stmt->arguments;
    const Trace *trace = trace_current(call);
    if (!trace) return false;
    const char *path = command_file_path(call);
    if (!asked->number && !path) return show_access(command_screen(call), trace);
    uint32_t line;
    bool is_found =
        asked->number ? find_line(call, asked, trace, &line) : find_worst_line(call, trace, &line);
    return is_found && show_lanes(command_screen(call), trace, line, path);
}

const Command command_access = {
    .name = "access",
    .group = GROUP_THREADS,
    .summary = "count sectors and bank conflicts, line by line",
    .usage = "access\naccess [LINE] [to \"FILE\"]",
    .help = "It reads the last trace. A request is one warp's load or store. Global memory\n"
            "serves it in sectors of 32 bytes, and shared memory in wavefronts, each of\n"
            "which gives one word of each of its 32 banks. With a line, it draws the lanes\n"
            "of the warp that fared worst there. `to` draws a picture, as .svg or .png,\n"
            "and with no line takes the one that wasted the most.",
    .example =
        "alloc float x[65] = {0}, y[64] = {0}\ntrace saxpy<<<2, 32>>>(64, 2, x + 1, y)\naccess",
    .keywords = "to",
    .parse = parse,
    .run = run,
};
