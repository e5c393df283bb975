#include "commands/command.h"
#include "commands/execute.h"
#include "eval/bind.h"

static Cell keep_value(Arena *arena, const HostVariable *variable) {
    const Type *type = variable->type;
    if (type->kind == TYPE_SCALAR) return cell_number(scalar_load(type->scalar, variable->bytes));
    return cell_text(cell_string(arena, cell_element(type, variable->bytes)));
}

// A row outlives its statement, and the loop variables that it names.
static void keep_labels(Invocation *call, Arena *arena, BenchRow *row) {
    for (const LoopScope *loop = call->interpreter->loop; loop; loop = loop->outer) {
        if (!loop->name) continue;
        const HostVariable *variable = names_variable(call->session, loop->name);
        if (!variable) continue;
        BenchLabel label = {arena_strdup(arena, loop->name), keep_value(arena, variable),
                            row->labels};
        row->labels = arena_copy(arena, &label, sizeof label);
    }
    row->turn = "";
    for (const BenchLabel *label = row->labels; label; label = label->inner)
        row->turn = arena_printf(arena, "%s %s", row->turn, cell_string(arena, label->value));
}

static bool measure(Invocation *call, const LaunchRequest *request, Benchmark *benchmark) {
    Change change = {.runtime = call->runtime, .policy = KEEP_ALWAYS};
    if (!benchmark_run(request, &change, benchmark, call->arena, call->error)) {
        command_roll_back(call, &change);
        return false;
    }
    change_roll_back(&change, NULL);
    return ceilings_apply(&call->interpreter->ceilings, call->runtime, call->compiler, benchmark,
                          call->error);
}

static void tell_of_children(Invocation *call, const LaunchRequest *request) {
    const char *what = "its counts take in theirs";
    if (!runtime_info(call->runtime)->is_simulator)
        what = "its time is the sum of its own and theirs, one at a time and with a warm cache. "
               "CUDA's own runtime would overlap them, and add the delays of launching them";
    const char *notice =
        arena_printf(call->arena, "`%s` launches kernels, and %s.", request->kernel->name, what);
    if (execute_is_news(call->interpreter, notice)) view_text(call->view, "children", notice);
}

static bool add_row(Invocation *call, const LaunchRequest *request, bool is_cold) {
    BenchTable *table = &call->interpreter->benches;
    BenchRow row = {.title = arena_strdup(&table->arena, request->title),
                    .kernel = arena_strdup(&table->arena, request->kernel->name),
                    .grid = request->grid,
                    .block = request->block,
                    .result.is_cold = is_cold};
    keep_labels(call, &table->arena, &row);
    if (!measure(call, request, &row.result)) return false;
    if (row.result.children) tell_of_children(call, request);
    VEC_PUSH(&table->rows, row);
    tuning_add_launch(call, request);
    return true;
}

typedef struct BenchArguments {
    bool is_cold;
    bool is_copy;
    Expr *size; // of a copy, or NULL
    LaunchSyntax **launches;
    size_t launch_count;
} BenchArguments;

// These words are not reserved: a kernel may have one as its name.
static bool accept_word(Parser *parser, const char *word) {
    return !grammar_is_launch(parser->at) && parser_accept(parser, word);
}

static bool take_launches(Parser *parser, BenchArguments *arguments) {
    size_t most = 1;
    for (const Token *token = parser->at; token->kind != TOKEN_END; token++)
        most += token_is(token, "<<<");
    arguments->launches = ARENA_ARRAY(parser->arena, LaunchSyntax *, most);
    do {
        LaunchSyntax *launch = grammar_launch(parser);
        if (!launch) return false;
        arguments->launches[arguments->launch_count++] = launch;
    } while (parser_accept(parser, ","));
    return true;
}

static bool parse(Parser *parser, Stmt *stmt) {
    BenchArguments *arguments = COMMAND_ARGUMENTS(parser, stmt, BenchArguments);
    arguments->is_cold = accept_word(parser, "cold") || !accept_word(parser, "warm");
    arguments->is_copy = accept_word(parser, "copy");
    if (!arguments->is_copy) return take_launches(parser, arguments);
    if (parser_at_end(parser)) return true;
    arguments->size = expr_parse(parser);
    return arguments->size != NULL;
}

static bool bench_launches(Invocation *call, const BenchArguments *arguments) {
    size_t count = arguments->launch_count;
    LaunchRequest *requests = ARENA_ARRAY(call->arena, LaunchRequest, count);
    Evaluator lasting = *call->evaluator;
    lasting.arena = tuning_arena(call);
    for (size_t i = 0; i < count; i++)
        if (!bind_launch(&lasting, arguments->launches[i], &requests[i])) return false;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) ok = add_row(call, &requests[i], arguments->is_cold);
    // A loop shows all its rows when it ends.
    if (call->interpreter->loop) return ok;
    return show_benches(command_screen(call), &call->interpreter->benches) && ok;
}

static bool find_size(Invocation *call, Expr *expr, int64_t *bytes) {
    *bytes = 64 << 20;
    if (!expr) return true;
    Value value;
    if (!eval_value(call->evaluator, expr, &value)) return false;
    if (value_is_array(&value))
        *bytes = (int64_t)(region_count(&value.region) * value.type->size);
    else if (!value_integer(call->evaluator, &value, "a size in bytes", bytes))
        return false;
    if (*bytes < 1) return error_at(call->error, expr->span, "a copy needs at least 1 byte");
    return true;
}

static bool bench_copies(Invocation *call, Expr *size, bool is_cold) {
    int64_t bytes;
    if (!find_size(call, size, &bytes)) return false;
    Device *device = runtime_wait_for_device(call->runtime, call->error);
    if (!device) return false;
    if (runtime_info(call->runtime)->is_simulator) {
        const char *text =
            arena_printf(call->arena, "A copy of %s is not timed: the simulator has no bus.",
                         cell_string(call->arena, cell_bytes(bytes)));
        view_text(call->view, "bench", text);
        return true;
    }
    Spread times[TIMED_COPIES];
    for (size_t i = 0; i < TIMED_COPIES; i++)
        if (!timed_copy_measure(device, &timed_copies[i], bytes, is_cold, &times[i], call->error))
            return false;
    return show_transfers(command_screen(call), bytes, is_cold, times);
}

static bool run(Invocation *call) {
    const BenchArguments *arguments = call->stmt->arguments;
    if (arguments->is_copy) return bench_copies(call, arguments->size, arguments->is_cold);
    return bench_launches(call, arguments);
}

const Command command_bench = {
    .name = "bench",
    .group = GROUP_CHECKS,
    .summary = "time launches, or copies to and from the host",
    .usage = "bench [cold|warm] LAUNCH, ...\nbench copy [BUFFER or BYTES]",
    .help = "On a GPU it times the unchecked kernel with device events, and gives the\n"
            "median, the spread, and bytes and operations a second beside what the card can\n"
            "reach. L2 is emptied before each run, unless it is `warm`. The simulator gives\n"
            "counts instead. Several launches, or all those of a `for`, make one table.\n"
            "Every buffer is left as it was.\n\n"
            "In a loop, an `expect` that follows sees what the launch wrote. If it fails,\n"
            "the row is marked and cannot win, and the loop fails once it is over.",
    .example = "alloc float a[4096] = {0}, b[4096]\n"
               "for B in {16, 64} { bench copy_coalesced<<<4096 / B, B>>>(a, b, 4096) }",
    .completes = COMPLETE_LAUNCHES,
    .keywords = "cold warm copy",
    .parse = parse,
    .run = run,
};
