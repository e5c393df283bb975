// What is typed at a pause to steer a script: `back`, `skip`, `goto` and `outline`.
#include "commands/course/steer.h"

#include "commands/course/stop.h"
#include "eval/host_advice.h"
#include "view/chart.h"

static bool run_back(Invocation *call) {
    ScriptPlace place;
    if (!stop_place(call->interpreter, &place, call->error)) return false;
    int64_t count = 1;
    Expr *given = call->stmt->source;
    if (given && !eval_integer(call->evaluator, given, "a number of steps", &count)) return false;
    if (given && count < 0)
        return error_at(call->error, given->span, "`back` takes 0 or more; `skip` goes forward");
    size_t step = script_text_step_at(place.text, place.offset);
    size_t wanted = step - MIN((size_t)count, step);
    size_t start = script_text_step_start(place.text, wanted);
    if (!stop_go_to(call->interpreter, start, call->error)) return false;
    view_confirm(call->view, "back", FIELDS({"step", cell_count(wanted + 1)}),
                 wanted ? "back to step %zu" : "back to step %zu, the first", wanted + 1);
    return true;
}

const Command command_back = {
    .name = "back",
    .group = GROUP_CLASS,
    .summary = "at a pause, go back a step",
    .usage = "back [STEPS]",
    .help = "It shows the step before this one again, with the buffers, variables, kernels\n"
            "and settings that it had. `back 0` starts this step again. The script is run\n"
            "again to get there, but writes no file and runs no `shell` a second time. It\n"
            "asks before it runs a program's main() again.",
    .example = "expect error \"pause\" back",
    .yields_to_names = true,
    .is_unscripted = true,
    .ignores_files = true,
    .steers = true,
    .parse = command_parse_number,
    .run = run_back,
};

static bool run_skip(Invocation *call) {
    return stop_skip(call->interpreter, call->error);
}

const Command command_skip = {
    .name = "skip",
    .group = GROUP_CLASS,
    .summary = "at a pause, pass over the next step",
    .usage = "skip",
    .help = "That step runs unseen, so that later ones find what they need. After an error\n"
            "or Ctrl-C, it passes over the one statement that did not finish.",
    .example = "expect error \"pause\" skip",
    .yields_to_names = true,
    .is_unscripted = true,
    .ignores_files = true,
    .steers = true,
    .run = run_skip,
};

const Token *steer_parse_heading(Parser *parser) {
    if (parser->at->kind == TOKEN_NUMBER) return parser->at++;
    return parser_take(parser, TOKEN_STRING, "a heading in double quotes, or its number");
}

static const ProseBlock *heading_by_number(ScriptText *text, const char *digits, Error *error) {
    size_t count = script_text_survey(text)->headings.count;
    char *end;
    uint64_t number = strtoull(digits, &end, 10);
    if (!*end && number && number <= count) return &text->headings.items[number - 1];
    error_set(error, "there is no heading %s: the script has %zu", digits, count);
    return NULL;
}

const ProseBlock *steer_find_heading(Invocation *call, ScriptText *text, const Token *heading) {
    const ProseBlock *found = heading->kind == TOKEN_STRING
                                  ? script_text_heading(text, heading->text, call->error)
                                  : heading_by_number(text, heading->text, call->error);
    if (!found) error_locate(call->error, heading->span);
    return found;
}

static bool parse_goto(Parser *parser, Stmt *stmt) {
    const Token *word = parser->at - 1;
    if (parser->at->kind == TOKEN_NAME) {
        host_advice_give(word->text, word->span, parser->error);
        error_note(parser->error, "A lesson's heading goes in quotes: `goto \"%s\"`.",
                   parser->at->text);
        return false;
    }
    stmt->arguments = (void *)steer_parse_heading(parser);
    return stmt->arguments != NULL;
}

static bool run_goto(Invocation *call) {
    ScriptPlace place;
    if (!stop_place(call->interpreter, &place, call->error)) return false;
    const ProseBlock *heading = steer_find_heading(call, place.text, call->stmt->arguments);
    return heading && stop_go_to(call->interpreter, heading->offset, call->error);
}

const Command command_goto = {
    .name = "goto",
    .group = GROUP_CLASS,
    .summary = "at a pause, go to a heading",
    .usage = "goto \"HEADING\"\ngoto NUMBER",
    .help = "A part of the heading will do, in either case, or its number in `outline`.\n"
            "Forward is as with `skip`, and backward as with `back`.",
    .example = "expect error \"pause\" goto \"Tiling\"",
    .keeps_macros = true,
    .is_unscripted = true,
    .ignores_files = true,
    .steers = true,
    .parse = parse_goto,
    .run = run_goto,
};

static bool show_outline(Invocation *call, ScriptPlace place) {
    static const Column columns[] = {
        {.name = "number"}, {.name = "heading"}, {.name = "step"}, {.name = "place"}};
    const ScriptText *text = script_text_survey(place.text);
    size_t count = text->headings.count;
    Cell *cells = ARENA_ARRAY(call->arena, Cell, count * COUNT_OF(columns));
    Cell *cell = cells;
    for (size_t i = 0; i < count; i++) {
        const ProseBlock *heading = &text->headings.items[i];
        bool is_last_begun = i + 1 == count || heading[1].offset > place.offset;
        bool is_here = heading->offset <= place.offset && is_last_begun;
        int indent = 2 * ((int)heading->level - 1);
        *cell++ = cell_count(i + 1);
        *cell++ = cell_text(arena_printf(call->arena, "%*s%s", indent, "", heading->text));
        *cell++ = cell_count(script_text_step_at(place.text, heading->offset) + 1);
        *cell++ = cell_text(is_here ? "<- you are here" : NULL);
    }
    ViewTable table = {.name = "outline",
                       .columns = columns,
                       .column_count = COUNT_OF(columns),
                       .row_count = count,
                       .if_empty = "This script has no headings.",
                       .cells = cells};
    return view_table(call->view, &table, call->error);
}

static bool run_outline(Invocation *call) {
    ScriptPlace place;
    if (!stop_place(call->interpreter, &place, call->error)) return false;
    if (!show_outline(call, place)) return false;
    size_t step = script_text_step_at(place.text, place.offset) + 1;
    Position position = span_position((Span){&place.text->source, place.offset, 0});
    view_remark(call->view, arena_printf(call->arena, "This is step %zu of %zu, at line %u.", step,
                                         MAX(step, place.text->stop_ends.count), position.line));
    return true;
}

const Command command_outline = {
    .name = "outline",
    .group = GROUP_CLASS,
    .summary = "at a pause, list the headings and show the place",
    .usage = "outline",
    .help = "Each heading has its number, for `goto`, and the step that it is in. A step\n"
            "ends at a `pause` or an `ask`.",
    .example = "expect error \"pause\" outline",
    .yields_to_names = true,
    .is_unscripted = true,
    .ignores_files = true,
    .steers = true,
    .run = run_outline,
};
