#include "commands/timing/timed.h"

static bool add_row(Invocation *call, const LaunchRequest *request, bool is_cold) {
    Benchmark result = {.is_cold = is_cold};
    if (!timed_measure(call, request, &result)) return false;
    if (!ceilings_apply(&call->interpreter->ceilings, call->runtime, call->compiler, &result,
                        call->error))
        return false;
    timed_add_row(call, request, result, NULL);
    return true;
}

static bool run(Invocation *call) {
    const TimedArguments *arguments = call->stmt->arguments;
    if (arguments->is_copy) return timed_copies_show(call, arguments);
    const LaunchRequest *requests = timed_bind(call, arguments);
    if (!requests) return false;
    bool ok = true;
    for (size_t i = 0; ok && i < arguments->launch_count; i++)
        ok = add_row(call, &requests[i], arguments->is_cold);
    // A loop shows all its rows when it ends.
    if (call->interpreter->loop) return ok;
    return show_benches(command_screen(call), &call->interpreter->benches) && ok;
}

const Command command_bench = {
    .name = "bench",
    .group = GROUP_CHECKS,
    .summary = "time launches, or copies to and from the host",
    .usage = "bench [cold|warm] LAUNCH, ...\nbench copy [BUFFER or BYTES]",
    .help = "On a GPU it times the unchecked kernel with device events, and gives the\n"
            "median, the spread, and bytes and operations a second beside what the card can\n"
            "reach. L2 is emptied before each run, unless it is `warm`. The simulator gives\n"
            "counts instead, and `profile` an estimate. Several launches, or all those of a\n"
            "`for`, make one table. Every buffer is left as it was.\n\n"
            "In a loop, an `expect` that follows sees what the launch wrote. If it fails,\n"
            "the row is marked and cannot win, and the loop fails once it is over.",
    .example = "alloc float a[4096] = {0}, b[4096]\n"
               "for B in {16, 64} { bench copy_coalesced<<<4096 / B, B>>>(a, b, 4096) }",
    .completes = COMPLETE_LAUNCHES,
    .keywords = "cold warm copy",
    .parse = timed_parse,
    .run = run,
};
