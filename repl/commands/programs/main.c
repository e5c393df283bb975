// `main` and `resume`.
#include <inttypes.h>
#include <strings.h>

#include "base/interrupt.h"
#include "commands/execute.h"
#include "commands/programs/program_run.h"
#include "view/teach.h"
#include "view/transcript.h"

// until KERNEL [pass N]
typedef struct UntilSyntax {
    LaunchSyntax *kernel; // NULL if there is no `until`
    Expr *pass;           // or NULL
} UntilSyntax;

static bool parse_until(Parser *parser, Stmt *stmt) {
    UntilSyntax *until = COMMAND_ARGUMENTS(parser, stmt, UntilSyntax);
    if (!parser_accept(parser, "until")) return true;
    until->kernel = grammar_kernel(parser);
    if (!until->kernel) return false;
    if (!parser_accept(parser, "pass")) return true;
    until->pass = expr_parse(parser);
    return until->pass != NULL;
}

// main(ARGUMENT, ...) [until ...]
static bool parse_main(Parser *parser, Stmt *stmt) {
    if (!parser_accept(parser, "(")) return parser_fail(parser, "`()`, or arguments in brackets");
    stmt->items = expr_parse_list(parser, ")");
    return stmt->items && parse_until(parser, stmt);
}

static bool check_kernel(Invocation *call, const Token *name) {
    if (compiler_name_kind(call->compiler, name->text) == NAME_KERNEL) return true;
    // The compiler has the words for a name that is no kernel.
    if (compiler_kernel(call->compiler, &(KernelCall){.name = name->text}, call->error))
        return true;
    error_locate(call->error, name->span);
    return false;
}

static const char *name_of(Invocation *call, const LaunchSyntax *kernel) {
    TokenRange arguments = kernel->template_arguments;
    Text name = {0};
    text_puts(&name, kernel->name.text);
    for (const Token *token = arguments.first; token != arguments.end; token++)
        text_printf(&name, "%s%s", token->spelling, token_is(token, ",") ? " " : "");
    return arena_take_text(call->arena, &name);
}

// `stop->kernel` is left NULL if there is no `until`, and `stop->pass` 0 if it names no pass.
static bool read_stop(Invocation *call, ProgramStop *stop) {
    const UntilSyntax *until = call->stmt->arguments;
    if (!until->kernel) return true;
    if (!check_kernel(call, &until->kernel->name)) return false;
    stop->kernel = name_of(call, until->kernel);
    if (!until->pass) return true;
    int64_t pass;
    if (!eval_integer(call->evaluator, until->pass, "a pass", &pass)) return false;
    if (pass < 1) return error_at(call->error, until->pass->span, "passes are counted from 1");
    stop->pass = pass;
    return true;
}

static bool go_on(Invocation *call, ProgramStop stop) {
    if (!stop.kernel) return program_run_until(call, NULL);
    uint64_t reached = program_pass_count(prompt_program(call->session), stop.kernel);
    if (!stop.pass) stop.pass = reached + 1;
    if (stop.pass > reached) return program_run_until(call, &stop);
    error_set(call->error, "the program has come to pass %" PRIu64 " of %s already", reached,
              stop.kernel);
    error_note(call->error, "Passes count from its start. `main() until` starts it again.");
    return false;
}

static const char *read_argument(Invocation *call, Expr *item) {
    Value value;
    if (!eval_value(call->evaluator, item, &value)) return NULL;
    if (value.string) return value.string;
    Scalar number;
    if (!value_scalar(call->evaluator, &value, &number)) return NULL;
    return cell_string(call->arena, cell_number(number));
}

// Its host code may write files, and nothing else can make its buffers, so the user must choose.
static bool may_run_again(Invocation *call) {
    const InterpreterOptions *options = &call->interpreter->options;
    bool was_hidden = view_hide(call->view, false);
    bool was_listening = transcript_listen(view_transcript(call->view), false);
    view_prose_line(call->view, "question",
                    "To get there, main() must run again, and will write any files "
                    "of its own again. Run it? (yes or no)");
    transcript_listen(view_transcript(call->view), was_listening);
    char *line =
        view_flush(call->view, call->error) ? options->read_answer(options->context) : NULL;
    view_hide(call->view, was_hidden);
    bool agrees = line && (!strcasecmp(line, "y") || !strcasecmp(line, "yes"));
    free(line);
    interrupt_clear();
    return agrees;
}

static bool run_main(Invocation *call) {
    if (call->interpreter->options.is_grading)
        return error_set(call->error, "`main` does not run while a solution is checked");
    if (call->interpreter->is_repeating && !may_run_again(call)) return execute_leaves_undone(call);
    const Expr *items = call->stmt->items;
    const char **arguments = ARENA_ARRAY(call->arena, const char *, items->count + 1);
    for (size_t i = 0; i < items->count; i++) {
        arguments[i] = read_argument(call, items->operands[i]);
        if (!arguments[i]) return false;
    }
    // An edited file is compiled again by this, and may have gained the kernel to stop at.
    HostProgram *host =
        hostbuild_latest(call->compiler, &call->interpreter->program_files, call->error);
    ProgramStop stop = {0};
    if (!host || !read_stop(call, &stop)) {
        hostbuild_free(host);
        return false;
    }
    return program_run_start(call, host, arguments) && go_on(call, stop);
}

const Command command_main = {
    .name = "main",
    .group = GROUP_KERNELS,
    .summary = "run a whole program: main(), or main() until KERNEL",
    .usage = "main(\"ARGUMENT\", ...) [until KERNEL [pass N]]",
    .help = "It runs the `main` that was pasted or compiled last, with every check. `until`\n"
            "stops it just before a launch of that kernel. While it is stopped, and after\n"
            "it has ended, its allocations are buffers, and the word `launch` stands for\n"
            "that launch, or for its last: `trace launch`, `map launch at 3: i`.",
    .example = "__global__ void count(int *p) { p[threadIdx.x] = threadIdx.x; }\n"
               "int main() { int *d; cudaMalloc(&d, 4 * sizeof(int)); count<<<1, 4>>>(d); }\n"
               "main()\nprint d",
    .completes = COMPLETE_KERNEL_TO_STOP_AT,
    .keywords = "until pass",
    .yields_to_names = true,
    .parse = parse_main,
    .run = run_main,
};

static bool run_resume(Invocation *call) {
    const RunningProgram *program = prompt_program(call->session);
    if (!program || program_has_ended(program)) {
        error_set(call->error, program ? "the program has ended" : "no program is running");
        error_note(call->error, "`main() until KERNEL` starts one, and stops it at a launch.");
        return false;
    }
    ProgramStop stop = {0};
    return read_stop(call, &stop) && go_on(call, stop);
}

const Command command_resume = {
    .name = "resume",
    .group = GROUP_KERNELS,
    .summary = "let a stopped program go on",
    .usage = "resume [until KERNEL [pass N]]",
    .help = "It goes on with the buffers as they are now. If `launch`, `trace launch` or\n"
            "`check launch` has made the launch at which it stands, it is not made again.\n"
            "Passes count from the program's start.",
    .example = "__global__ void count(int *p) { p[threadIdx.x] = threadIdx.x; }\n"
               "int main() { int *d; cudaMalloc(&d, 4 * sizeof(int)); count<<<1, 4>>>(d); }\n"
               "main() until count\nresume",
    .completes = COMPLETE_KERNEL_TO_STOP_AT,
    .keywords = "until pass",
    .yields_to_names = true,
    .parse = parse_until,
    .run = run_resume,
};
