#include "program/ending.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>

#include "model/card.h"

static uint64_t site_of_crash(RunningProgram *program) {
    return lessons_site_in(&program->lessons, &program->process.channel.memory->crash.stack);
}

void ending_after_stop(RunningProgram *program, Error *why) {
    lessons_fail(&program->lessons, site_of_crash(program), why);
}

static void explain_segmentation_fault(const ProtocolCrash *crash, Error *error) {
    enum { NULL_REACH = 1 << 20 };
    if (text_starts_with(crash->function, "cudaMalloc")) {
        error_note(error, "%.*s sets a pointer, and so takes its address: `&p`.",
                   PROTOCOL_NAME_BYTES, crash->function);
    } else if (*crash->function) {
        error_note(error, "%.*s was given host memory that is too small, or a bad pointer.",
                   PROTOCOL_NAME_BYTES, crash->function);
    } else if (crash->is_stack_overflow) {
        error_note(error, "Its stack overflowed. Allocate a large array with malloc or "
                          "std::vector, and check that any recursion ends.");
    } else if (crash->address && crash->address < NULL_REACH) {
        error_note(error, "It used address %" PRIu64 ", through a null pointer.", crash->address);
    } else {
        error_note(error, "It used a pointer that is null, not set, or outside its array.");
    }
}

static void explain_signal(RunningProgram *program, int number) {
    const char *name = hostbuild_name(program->host);
    Error error = {0};
    if (number == SIGSEGV) {
        error_set(&error, "%s crashed with a segmentation fault", name);
        explain_segmentation_fault(&program->process.channel.memory->crash, &error);
    } else if (number == SIGABRT) {
        error_set(&error, "%s aborted", name);
    } else if (number == SIGFPE) {
        error_set(&error, "%s crashed on an integer division by zero", name);
    } else {
        error_set(&error, "%s was ended by signal %d (%s)", name, number, strsignal(number));
    }
    lessons_fail(&program->lessons, site_of_crash(program), &error);
}

static void tell_of_lost_output(RunningProgram *program) {
    if (!program->output.length) return;
    Error lesson = {0};
    error_set(&lesson, "the program ended without synchronising, so this kernel's printf is lost");
    error_note(&lesson, "A launch returns at once, and its output appears when the host waits for "
                        "it. Call cudaDeviceSynchronize() before main returns.");
    lessons_warn(&program->lessons, program->output_site, &lesson);
}

static void remark_on_timers(RunningProgram *program) {
    bool has_events = program->timeline.was_read;
    bool has_clock = program->last_launch_site && hostbuild_uses_clock(program->host);
    if (!has_events && !has_clock) return;
    Text remark = {0};
    if (runtime_info(program->runtime)->is_simulator) {
        if (has_events)
            text_printf(&remark,
                        "the events' times are estimates for an %s, which does one thing at a time",
                        known_cards[0].title);
        if (has_events && has_clock) text_puts(&remark, "; ");
        if (has_clock) text_puts(&remark, "host timers measured the simulator, and not a GPU");
    } else {
        if (has_events)
            text_puts(&remark, "events timed the untouched kernels and copies, one at a time");
        if (has_events && has_clock) text_puts(&remark, "; ");
        if (has_clock) text_puts(&remark, "host timers include curepl's own work");
        if (has_clock && program->mode.checking != CHECKING_OFF)
            text_puts(&remark, " and its checks");
    }
    lessons_remark(&program->lessons, remark.chars);
    text_free(&remark);
}

static void remark_on_checks(ProgramLessons *lessons) {
    if (!lessons->left_out) return;
    lessons_remark(lessons, arena_printf(&lessons->arena, "some launches were not checked for %s",
                                         lessons->left_out));
}

void ending_after_exit(RunningProgram *program) {
    int status = program->process.wait_status;
    // The reader of its output has left, as `head` does. A shell gives this status, and no message.
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE) {
        program->exit_status = 128 + SIGPIPE;
        return;
    }
    if (WIFSIGNALED(status)) {
        explain_signal(program, WTERMSIG(status));
        return;
    }
    for (ProgramAllocation *each = program->allocations.oldest; each; each = each->newer)
        allocations_review_transfers(&program->allocations, each);
    tell_of_lost_output(program);
    remark_on_timers(program);
    remark_on_checks(&program->lessons);
    program->exit_status = WEXITSTATUS(status);
    bool is_unseen = program->has_faulted && !program->process.channel.memory->has_seen_error;
    program->has_ignored_fault = is_unseen && !program->exit_status;
    if (program->has_ignored_fault) program->exit_status = 1;
}
