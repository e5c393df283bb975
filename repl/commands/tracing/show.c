#include "commands/tracing/index.h"
#include "commands/tracing/last_trace.h"
#include "commands/tracing/show_at.h"
#include "eval/whole.h"
#include "show/array.h"
#include "show/family.h"
#include "show/image.h"
#include "show/launch.h"

static bool take_way(Parser *parser, ShowBy *by) {
    for (*by = 0; *by < SHOW_WAYS; ++*by)
        if (parser_accept(parser, show_by_word(*by))) return true;
    return parser_fail(parser, "`value`, `writer`, `reader` or `count`");
}

typedef struct ShowArguments {
    enum { SHOWS_ARRAY, SHOWS_THREADS, SHOWS_BLOCKS } subject;
    ShowBy by;
    bool has_way; // `by` was written
    Expr *block;  // or NULL
} ShowArguments;

// expr ("by" way)? ("in" index)?
static bool parse_array(Parser *parser, Stmt *stmt, ShowArguments *arguments) {
    stmt->target = parser_at_end(parser) ? grammar_buffer(parser) : expr_parse(parser);
    if (!stmt->target) return false;
    arguments->has_way = parser_accept(parser, "by");
    if (arguments->has_way && !take_way(parser, &arguments->by)) return false;
    if (!parser_accept(parser, "in")) return true;
    arguments->block = index_parse(parser, "block");
    return arguments->block != NULL;
}

static bool parse(Parser *parser, Stmt *stmt) {
    bool is_programs = token_is(parser->at, "launch") && token_in(parser->at + 1, "at child");
    if (is_programs || grammar_is_launch(parser->at)) return show_at_parse(parser, stmt);
    ShowArguments *arguments = COMMAND_ARGUMENTS(parser, stmt, ShowArguments);
    if (!trace_refuse_launch(parser)) return false;
    bool is_buffer = names_buffer(command_parser_session(parser), parser->at->text) != NULL;
    if (!is_buffer && parser_accept(parser, "blocks")) {
        arguments->subject = SHOWS_BLOCKS;
        return true;
    }
    if (!is_buffer && parser_accept(parser, "threads"))
        arguments->subject = SHOWS_THREADS;
    else if (!parse_array(parser, stmt, arguments))
        return false;
    return grammar_picture_file(parser, &stmt->file);
}

static bool find_trace(Invocation *call, Expr *block, ArrayPicture *picture) {
    if (picture->by == SHOW_VALUE && !picture->target.is_shared && !block) return true;
    picture->trace = trace_current(call);
    if (!picture->trace) return false;
    if (!trace_require_same(call, picture->trace, &picture->target)) return false;
    if (!block) return true;
    return index_find(call->evaluator, block, picture->trace->grid, "block", &picture->block);
}

static bool is_of_whole_family(const ArrayPicture *picture) {
    const Trace *trace = picture->trace;
    if (!trace || picture->by == SHOW_VALUE || picture->target.is_shared) return false;
    return trace->family.count && !trace->child && picture->block == ALL_BLOCKS;
}

static bool draw(Invocation *call, const ShowArguments *arguments, TraceTarget target) {
    ArrayPicture picture = {.target = target,
                            .by = arguments->by,
                            .block = ALL_BLOCKS,
                            .path = command_file_path(call)};
    if (!find_trace(call, arguments->block, &picture)) return false;
    Screen screen = command_screen(call);
    bool is_image = !arguments->has_way && !picture.trace && show_is_image(&target.region);
    if (is_image && (picture.path || screen_is_text(screen)))
        return show_image(screen, target.name, &target.region, picture.path);
    if (is_of_whole_family(&picture)) return show_family_array(screen, &picture);
    return show_array(screen, &picture);
}

static bool draw_computed(Invocation *call, const ShowArguments *arguments) {
    Expr *expr = call->stmt->target;
    if (arguments->by != SHOW_VALUE || arguments->block)
        return error_at(call->error, expr->span,
                        "an expression has only values: no thread touched it");
    Value value;
    if (!eval_whole(call->evaluator, expr, &value)) return false;
    const char *name = command_span_text(call, expr->span);
    bool ok = draw(call, arguments, target_of_region(NULL, value.region, name));
    whole_release(call->evaluator, expr);
    return ok;
}

static bool run_for_array(Invocation *call, const ShowArguments *arguments) {
    Expr *expr = call->stmt->target;
    if (whole_is_computed(call->evaluator, expr)) return draw_computed(call, arguments);
    TraceTarget target;
    return trace_find_target(call, expr, &target) && draw(call, arguments, target);
}

static bool run(Invocation *call) {
    if (call->stmt->launch) return show_at_run(call);
    const ShowArguments *arguments = call->stmt->arguments;
    if (arguments->subject == SHOWS_ARRAY) return run_for_array(call, arguments);
    const Trace *trace = trace_current(call);
    if (!trace) return false;
    if (arguments->subject == SHOWS_BLOCKS) return show_blocks(command_screen(call), trace);
    return show_threads(command_screen(call), trace, command_file_path(call));
}

const Command command_show = {
    .name = "show",
    .group = GROUP_THREADS,
    .summary = "draw a buffer by its values, or by who touched it",
    .usage = "show EXPRESSION [to \"FILE\"]\n"
             "show BUFFER [by value|writer|reader|count] [in BLOCK] [to \"FILE\"]\n"
             "show LAUNCH at LINE [pass N]: ARRAY [in BLOCK] [to \"FILE\"]\nshow threads "
             "[to \"FILE\"]\nshow blocks",
    .help = "By value it is a heat map, of a buffer or of such as `y - want`. With no `by`,\n"
            "[height][width][3] or [4] is drawn as an image.\n\n"
            "The other ways read the last trace, and also take the traced launch's\n"
            "__shared__ arrays. `show threads` draws how many accesses each thread\n"
            "made, and `show blocks` where and when a GPU ran each block. FILE is a .png or\n"
            "an .svg.\n\n"
            "With `at`, it draws a kernel's array as it is when a block reaches that line\n"
            "for the first time, or the Nth. No buffer is changed.",
    .example = "alloc float a[30] = {0}, b[30] = {0}, c[30]\ntrace vec_add<<<3, 8>>>(a, b, c, "
               "30)\nshow c by writer",
    .completes = COMPLETE_VALUES | COMPLETE_LAUNCHES,
    .keywords = "by value writer reader count threads blocks at pass in to",
    .parse = parse,
    .run = run,
};
