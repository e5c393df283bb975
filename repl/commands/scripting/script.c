// The commands that scripts are put together with: `run`, `pause` and `quit`.
#include "commands/course/playback.h"
#include "commands/course/stop.h"
#include "commands/execute.h"
#include "commands/kernels/define.h"

static bool run_run(Invocation *call) {
    const char *path = command_file_path(call);
    if (define_is_source_file(path)) return define_file(call, path, NULL);
    return execute_enter(call) &&
           execute_leave(call, playback_run_file(call->interpreter, path, call->error));
}

const Command command_run = {
    .name = "run",
    .group = GROUP_SESSION,
    .summary = "replay a script",
    .usage = "run \"FILE\"",
    .help = "The script shares this session's names, and stops at its first failed\n"
            "statement. File names in it are relative to its own folder.",
    .example = "run \"/dev/null\"",
    .is_unscripted = true,
    .reads_file = true,
    .parse = command_parse_file,
    .run = run_run,
};

static bool run_pause(Invocation *call) {
    Interpreter *interpreter = call->interpreter;
    if (!view_flush(call->view, call->error)) return false;
    if (!stop_begin(interpreter)) return true;
    bool goes_on = stop_prompt(interpreter, NULL);
    stop_end(interpreter);
    return goes_on || error_interrupted(call->error);
}

const Command command_pause = {
    .name = "pause",
    .group = GROUP_CLASS,
    .summary = "wait for Enter",
    .usage = "pause",
    .help = "It waits only on a terminal, so the same script also runs unattended.\n"
            "Meanwhile you can type statements, or steer the script with `back`, `skip` and\n"
            "`goto`. If its file is edited, it is read again. `quit` stops the script, and\n"
            "so does Ctrl-C unless it is a lesson.",
    .example = "echo \"Ready?\"\npause",
    .is_unscripted = true,
    .is_stop = true,
    .run = run_pause,
};

static bool parse_quit(Parser *parser, Stmt *stmt) {
    (void)stmt;
    return !parser_accept(parser, "(") || parser_expect(parser, ")");
}

static bool run_quit(Invocation *call) {
    Interpreter *interpreter = call->interpreter;
    interpreter->has_quit = true;
    interpreter->quit_is_nested = interpreter->depth > interpreter->bodies;
    return true;
}

const Command command_quit = {
    .name = "quit",
    .alias = "exit",
    .group = GROUP_SESSION,
    .summary = "leave",
    .usage = "quit",
    .help = "So do `exit` and Ctrl-D. In a lesson, or in a script that was run from the\n"
            "prompt, it leaves only that.",
    .example = "quit",
    .is_unscripted = true,
    .ignores_files = true,
    .parse = parse_quit,
    .run = run_quit,
};
