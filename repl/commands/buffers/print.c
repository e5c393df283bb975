// `print` and `echo`.
#include "commands/command.h"
#include "eval/whole.h"

static bool parse_echo(Parser *parser, Stmt *stmt) {
    if (parser_at_end(parser)) return true;
    stmt->items = expr_parse_items(parser, expr_parse);
    return stmt->items != NULL;
}

static bool run_echo(Invocation *call) {
    const Expr *items = call->stmt->items;
    Text line = {0};
    bool ok = true;
    for (size_t i = 0; ok && items && i < items->count; i++) {
        if (i) text_putc(&line, ' ');
        ok = command_put_word(call, items->operands[i], &line);
    }
    text_putc(&line, '\n');
    if (ok) view_text(call->view, "echo", line.chars);
    text_free(&line);
    return ok;
}

const Command command_echo = {
    .name = "echo",
    .group = GROUP_SESSION,
    .summary = "show a line of text",
    .usage = "echo \"TEXT\", VALUE, ...",
    .help = "The items are joined by spaces.",
    .example = "echo \"A warp has\", 1 << 5, \"threads.\"",
    .completes = COMPLETE_VALUES,
    .kind = STMT_ECHO,
    .parse = parse_echo,
    .run = run_echo,
};

static bool print_value(Invocation *call, const Expr *item, Value value) {
    if (value.string) {
        view_text(call->view, "echo", arena_printf(call->arena, "%s\n", value.string));
        return true;
    }
    if (value.type->kind == TYPE_VOID)
        return error_at(call->error, item->span, "`%.*s` has no value", SPAN_ARGS(item->span));
    if (!value_check_not_freed(call->evaluator, &value)) return false;
    if (!type_check_leaves(value.type, call->error)) return false;
    const char *name = command_span_text(call, item->span);
    if (value.bytes) {
        view_value(call->view, name, value.type, value.bytes);
        return true;
    }
    Array array = region_array(&value.region);
    return view_buffer(call->view, name, &array, value.region.origin, call->error);
}

static bool print_item(Invocation *call, Expr *item) {
    Value value;
    if (!whole_is_computed(call->evaluator, item))
        return eval_value(call->evaluator, item, &value) && print_value(call, item, value);
    if (!eval_whole(call->evaluator, item, &value)) return false;
    bool ok = print_value(call, item, value);
    whole_release(call->evaluator, item);
    return ok;
}

// One that starts with text is an `echo`.
static bool parse_print(Parser *parser, Stmt *stmt) {
    stmt->items = expr_parse_items(parser, expr_parse);
    if (!stmt->items) return false;
    if (stmt->items->operands[0]->kind == EXPR_STRING) stmt->kind = STMT_ECHO;
    return true;
}

static bool run_print(Invocation *call) {
    if (call->stmt->kind == STMT_ECHO) return run_echo(call);
    const Expr *items = call->stmt->items;
    for (size_t i = 0; i < items->count; i++)
        if (!print_item(call, items->operands[i])) return false;
    return true;
}

const Command command_print = {
    .name = "print",
    .group = GROUP_BUFFERS,
    .summary = "show a buffer, a part of one, or a value",
    .usage = "print EXPRESSION, ...",
    .help = "`a[2:6]` is elements 2 to 5, `A[1]` a row, `A[:][1]` a column and `p.x` a\n"
            "field of each element. In an expression a buffer stands for each of its\n"
            "elements, as in `abs(y - want)`. len, shape, sum, mean, min, max, argmin and\n"
            "argmax take a buffer, a part or such an expression. Long buffers are elided in\n"
            "text, never in CSV or JSON. The word `print` may be left out.",
    .example = "alloc int a[] = {3, 1, 4, 1, 5, 9}\nprint a[1:4]\nprint a * a, mean(a), sum(a > 2)",
    .completes = COMPLETE_VALUES,
    .kind = STMT_PRINT,
    .parse = parse_print,
    .run = run_print,
};
