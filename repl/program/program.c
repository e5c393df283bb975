#include "program/program.h"

#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "program/ending.h"
#include "program/kernels.h"
#include "program/latest.h"
#include "program/launcher.h"
#include "program/pages.h"
#include "program/requests.h"
#include "program/textures.h"

static bool start_process(RunningProgram *program, Error *error) {
    const ProgramOptions *options = &program->options;
    if (!program_process_open(&program->process, options, error)) return false;
    ChannelMemory *memory = program->process.channel.memory;
    memory->logs_calls = options->is_inspected;

    VEC(const char *) arguments = {0};
    VEC_PUSH(&arguments, hostbuild_name(program->host));
    for (size_t i = 0; options->arguments && options->arguments[i]; i++)
        VEC_PUSH(&arguments, options->arguments[i]);
    VEC_PUSH(&arguments, NULL);
    bool ok = program_process_start(&program->process, hostbuild_executable(program->host),
                                    (char *const *)arguments.items, error);
    VEC_FREE(&arguments);
    return ok;
}

RunningProgram *program_start(Runtime *runtime, HostProgram *host, const ProgramOptions *options,
                              Error *error) {
    RunningProgram *program = mem_alloc(sizeof *program);
    program->runtime = runtime;
    program->host = host;
    program->options = *options;
    program->lessons =
        (ProgramLessons){.host = host, .options = &program->options, .process = &program->process};
    program->allocations = (ProgramAllocations){.runtime = runtime,
                                                .lessons = &program->lessons,
                                                .keeps_freed = options->is_inspected,
                                                .before_release = latest_before_release,
                                                .context = program};
    program->timeline.runtime = runtime;
    program->forecasts.runtime = runtime;
    program->pages.epoch = 1;
    program->latest.before = (Change){.runtime = runtime, .policy = KEEP_IF_ROOM};
    bool ok = start_process(program, error);
    if (ok) ok = kernels_reset_variables(program, error);
    program->options.arguments = NULL;
    if (ok) return program;
    program_close(program);
    return NULL;
}

static void stop_in_host_code(RunningProgram *program, Error *why) {
    program_process_stop(&program->process);
    ending_after_stop(program, why);
}

static void stop_for_interrupt(RunningProgram *program) {
    Error why = {0};
    error_raise(&why, ERROR_INTERRUPTED, (Span){0}, "%s was interrupted",
                hostbuild_name(program->host));
    program_process_stop(&program->process);
    // Finding the line is work of its own, which Ctrl-C would cut short.
    interrupt_clear();
    ending_after_stop(program, &why);
    interrupt_raise();
}

static void stop_for_timeout(RunningProgram *program) {
    Error why = {0};
    error_set(&why, "%s ran past the time-out of %g s", hostbuild_name(program->host),
              program->mode.timeout);
    error_note(&why, "Look for a loop that never ends, or allow more time with `set timeout`.");
    stop_in_host_code(program, &why);
}

// False if there will be no more. The program has then been reaped.
static bool await_request(RunningProgram *program) {
    enum { POLL_MILLISECONDS = 20 };
    ProgramProcess *process = &program->process;
    double quiet_since = 0;
    while (!interrupt_pending()) {
        if (program->deadline && clock_seconds() > program->deadline) {
            stop_for_timeout(program);
            return false;
        }
        ChannelNews news = channel_await_request(&process->channel, POLL_MILLISECONDS);
        program_process_pass_output(process);
        if (news == CHANNEL_READY) return true;
        if (program_process_has_exited(process)) {
            if (channel_await_request(&process->channel, 0) == CHANNEL_READY) return true;
            program_process_reap(process);
            return false;
        }
        if (!quiet_since) quiet_since = clock_seconds();
        double quiet = clock_seconds() - quiet_since;
        // The socket closes a moment before the process ends, unless the program closed it.
        if (news == CHANNEL_CLOSED) usleep(quiet < 0.1 ? 100 : POLL_MILLISECONDS * 1000);
    }
    stop_for_interrupt(program);
    return false;
}

static bool take_request(RunningProgram *program) {
    if (!await_request(program)) return false;
    if (channel_take(&program->process.channel, &program->request, program->payload)) return true;
    Error why = {0};
    error_set(&why, "the program has overwritten the memory of the CUDA runtime");
    stop_in_host_code(program, &why);
    return false;
}

// A program that waits for a reply is told to exit, and first fetches its kernels' output.
static void stop_after_failure(RunningProgram *program) {
    enum { PATIENCE_MILLISECONDS = 500 };
    Channel *channel = &program->process.channel;
    while (program->reply.has_output && program->request.wants_reply) {
        if (channel_await_request(channel, PATIENCE_MILLISECONDS) != CHANNEL_READY) break;
        if (!channel_take(channel, &program->request, program->payload)) break;
        requests_serve(program);
        requests_reply(program);
    }
    if (program->request.wants_reply) channel_await_request(channel, PATIENCE_MILLISECONDS);
    program_process_stop(&program->process);
}

static void finish(RunningProgram *program) {
    ProgramLessons *lessons = &program->lessons;
    if (program->process.pid) stop_after_failure(program);
    program_process_pass_output(&program->process);
    launcher_finish(program);
    if (!lessons_have_failed(lessons)) ending_after_exit(program);
    Error error = {0};
    if (program->options.is_inspected && pages_end_epoch(program, &error))
        latest_keep_inputs(program, &error);
    lessons_fail(lessons, 0, &error);
    if (lessons_have_failed(lessons)) program->exit_status = 1;
}

static bool end(RunningProgram *program, Error *error) {
    finish(program);
    if (!lessons_have_failed(&program->lessons)) return true;
    return error_move(error, &program->lessons.failure);
}

static void leave_pause(RunningProgram *program) {
    if (program->pause == PAUSE_BEFORE_LAUNCH) requests_serve(program);
    program->pause = PAUSE_NONE;
    program_process_signal(&program->process, SIGCONT);
    requests_reply(program);
}

bool program_run(RunningProgram *program, LaunchMode mode, const ProgramStop *stop, Error *error) {
    launch_forget_repeats(program->runtime);
    program->mode = mode;
    program->lessons.is_strict = mode.is_strict;
    program->deadline = mode.timeout ? clock_seconds() + mode.timeout : 0;
    // A program that a launch may stop must not have run on past it.
    bool is_unchecked = program->mode.checking == CHECKING_OFF;
    program->process.channel.memory->queues_launches = is_unchecked && !stop;
    program->stop = stop ? *stop : (ProgramStop){0};
    program_process_enter_foreground(&program->process);
    if (program->pause) leave_pause(program);
    while (!program->pause && !lessons_have_failed(&program->lessons) && take_request(program)) {
        requests_serve(program);
        if (!program->pause) requests_reply(program);
    }
    program_process_leave_foreground();
    program->stop = (ProgramStop){0};
    if (!program->pause) return end(program, error);
    program_process_signal(&program->process, SIGSTOP);
    program_process_pass_output(&program->process);
    return true;
}

bool program_has_ended(const RunningProgram *program) {
    return !program->process.pid;
}

bool program_has_ignored_fault(const RunningProgram *program) {
    return program->has_ignored_fault;
}

int program_exit_status(const RunningProgram *program) {
    return program->exit_status;
}

void program_close(RunningProgram *program) {
    if (!program) return;
    program_process_close(&program->process);
    latest_forget(program);
    program_textures_end_all(program);
    allocations_close(&program->allocations);
    kernels_free(program);
    VEC_FREE(&program->pages.written);
    free(program->pages.staging);
    VEC_FREE(&program->pending);
    timeline_free(&program->timeline);
    forecast_free(&program->forecasts);
    call_log_free(&program->calls);
    lessons_free(&program->lessons);
    text_free(&program->output);
    table_free(&program->types);
    arena_free(&program->arena);
    free(program);
}
