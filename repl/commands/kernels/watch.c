// `watch`.
#include <poll.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "commands/execute.h"
#include "commands/kernels/follow.h"

// Polling sees every way of saving, also through links, mounts and network file systems.
enum { POLL_MILLISECONDS = 10 };
// How long a file may be missing or empty before that is taken to be what was saved.
static const double longest_gap = 0.5;

// False after Ctrl-C.
static bool rest(void) {
    if (!interrupt_pending()) poll(NULL, 0, POLL_MILLISECONDS);
    return !interrupt_pending();
}

// A save is over when the files have stood still for one rest. False after Ctrl-C.
static bool wait_for_save(Compiler *compiler) {
    SourceFilesState state = compiler_survey_files(compiler);
    while (!state.were_saved) {
        if (!rest()) return false;
        state = compiler_survey_files(compiler);
    }
    double began = clock_seconds();
    for (uint64_t stamp = state.stamp; rest(); stamp = state.stamp) {
        state = compiler_survey_files(compiler);
        bool awaits_text = state.is_incomplete && clock_seconds() - began < longest_gap;
        if (state.stamp == stamp && !awaits_text) return true;
    }
    return false;
}

static bool report_round(Invocation *call, uint64_t round, RunStatus status) {
    SourceFilesState files = compiler_survey_files(call->compiler);
    if (!files.count) {
        error_set(call->error, "there is no file to watch");
        error_note(call->error, "`compile \"FILE.cu\"` first.");
        return false;
    }
    size_t others = files.count - 1;
    const char *what =
        files.latest ? arena_printf(call->arena, "\"%s\"", files.latest) : "a header";
    if (others) what = arena_printf(call->arena, "%s and %zu more", what, others);
    const char *line = arena_printf(call->arena, "-- run %ju %s; watching %s until Ctrl-C --",
                                    (uintmax_t)round, status == RUN_OK ? "passed" : "FAILED", what);
    // A program that reads the JSON sees each round end, as a statement of its own.
    view_begin(call->view, (Span){0}, "watch");
    view_text(call->view, "watch", line);
    view_end(call->view, status == RUN_OK);
    return view_flush(call->view, call->error);
}

// False if it ends for any reason but Ctrl-C, `quit` or `debug`.
static bool run_rounds(Invocation *call) {
    Interpreter *interpreter = call->interpreter;
    for (uint64_t round = 1;; round++) {
        Body body = body_over(*(const Span *)call->stmt->arguments);
        RunStatus status = execute_body(call, &body);
        body_free(&body);
        if (status == RUN_INTERRUPTED || !execute_can_go_on(interpreter)) return true;
        if (interpreter->debugger) return true;
        if (!report_round(call, round, status)) return false;
        if (!wait_for_save(call->compiler)) return true;
        follow_confirm(call, compiler_follow_files(call->compiler));
    }
}

static bool run(Invocation *call) {
    Interpreter *interpreter = call->interpreter;
    if (interpreter->loop || interpreter->is_watching || interpreter->options.is_grading)
        return error_set(call->error, "`watch` cannot stand inside a loop, a `watch` or a check");
    if (view_is_hidden(call->view)) return true;
    if (!execute_enter(call)) return false;
    interpreter->is_watching = true;
    bool ok = run_rounds(call);
    interpreter->is_watching = false;
    // A terminal has echoed ^C.
    if (interrupt_pending() && interpreter->options.pause) view_text(call->view, "watch", "");
    interrupt_clear();
    if (ok) view_text(call->view, "watch", "stopped watching");
    return execute_leave(call, ok ? RUN_OK : RUN_FAILED);
}

// watch = "{" statements "}" | statement
static bool parse(Parser *parser, Stmt *stmt) {
    Span *statements = COMMAND_ARGUMENTS(parser, stmt, Span);
    const Lexer *braced = &stmt->body.rest;
    if (braced->source) {
        *statements = (Span){braced->source, braced->offset, braced->end - braced->offset};
        return true;
    }
    if (parser_at_end(parser)) return parser_fail(parser, "statements in `{` and `}`");
    const Token *first = parser->at;
    while (!parser_at_end(parser)) parser->at++;
    *statements = parser_span_from(parser, first);
    return true;
}

const Command command_watch = {
    .name = "watch",
    .group = GROUP_KERNELS,
    .summary = "run statements again whenever a source file is saved",
    .usage = "watch { STATEMENTS }\nwatch STATEMENT",
    .help = "It runs them at once, and again at each save of a compiled file or one of its\n"
            "headers, until Ctrl-C. A failure ends only that run. Buffers keep what each\n"
            "run left, so start with a `fill` or a `copy` if the kernel works in place.",
    .example = "alloc float a[] = {1, 2, 3}, c[3]\n"
               "expect error \"no file\" watch { vec_add<<<1, 32>>>(a, a, c, 3); print c }",
    .completes = COMPLETE_COMMANDS | COMPLETE_LAUNCHES,
    .keeps_macros = true,
    .yields_to_names = true,
    .is_unscripted = true,
    .parse = parse,
    .run = run,
};
