// Enters and leaves the debugger.
#include "commands/debug/commands.h"

static const Command *const commands[] = {
#define ADDRESS(name) &debug_##name,
    DEBUG_COMMANDS(ADDRESS)
#undef ADDRESS
};

static const Command *subcommand_at(size_t index) {
    return index < COUNT_OF(commands) ? commands[index] : NULL;
}

static bool run_quit(Invocation *call) {
    Debugger *debugger = call->interpreter->debugger;
    view_confirm(call->view, "debug_end",
                 FIELDS({"kernel", cell_text(debugger->launch.kernel->name)}),
                 "left the debugger; no buffer was changed");
    debugger_close(debugger);
    call->interpreter->debugger = NULL;
    return true;
}

const Command debug_quit = {.name = "quit",
                            .alias = "q exit",
                            .usage = "quit",
                            .summary = "leave the debugger",
                            .run = run_quit};

static bool run(Invocation *call) {
    Debugger *debugger = debugger_open(call->evaluator, call->stmt->launch);
    if (!debugger) return false;
    call->interpreter->debugger = debugger;
    const LaunchRequest *launch = &debugger->launch;
    view_confirm(call->view, "debug", FIELDS({"kernel", cell_text(launch->kernel->name)}),
                 "debugging %s on a copy\nTry step, next, back, break, continue, focus, print, "
                 "locals, help or quit.",
                 launch->title);
    if (launch_may_have_children(call->runtime, launch->kernel))
        view_confirm(call->view, "children", NULL,
                     "Its children start when it has ended. `debug LAUNCH child N` follows one.");
    return debug_show_stop(call);
}

const Command command_debug = {
    .name = "debug",
    .group = GROUP_THREADS,
    .summary = "step a warp through a kernel, forwards and backwards",
    .usage = "debug LAUNCH [child N]",
    .help = "It runs on the simulator, on a copy of the buffers, and follows one warp with\n"
            "its lanes side by side. At the prompt, an empty line repeats the last\n"
            "command. `child` chooses a kernel that the launch leads to, by the number\n"
            "that `trace` gives it. Until `quit`, these are the commands:",
    .example = "alloc float x[40] = {0}, y[40] = {0}\ndebug saxpy<<<2, 32>>>(40, 2, x, y)\nbreak 3 "
               "if i == 36\ncontinue\nprint i, i < n\nquit",
    .completes = COMPLETE_LAUNCHES,
    .subcommand_at = subcommand_at,
    .is_unscripted = true,
    .parse = command_parse_grid,
    .run = run,
};
