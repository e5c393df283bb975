#include "commands/course/stop.h"

#include "base/interrupt.h"
#include "commands/course/playback_edit.h"

static ScriptText *newest_text(const Playback *playback) {
    return playback->edited ? playback->edited : playback->text;
}

bool stop_is_for_class(Playback *playback) {
    Interpreter *interpreter = playback->interpreter;
    if (!interpreter->options.pause || interpreter->expected_failures) return false;
    if (playback->is_lesson) return true;
    if (!session_settings(interpreter->session)->echo) return false;
    return script_text_survey(playback->text)->stop_ends.count > 0;
}

void stop_open(Playback *playback) {
    Interpreter *interpreter = playback->interpreter;
    for (Playback *each = playback; each; each = each->outer) {
        each->steering = STEER_NONE;
        each->is_steered = false;
    }
    view_hide(interpreter->view, false);
    interpreter->is_repeating = false;
    interpreter->is_stopped_in_debugger = interpreter->debugger != NULL;
    playback->stops_as_class = stop_is_for_class(playback);
    playback->is_stopped = playback->has_stopped = true;
}

void stop_close(Playback *playback) {
    Interpreter *interpreter = playback->interpreter;
    playback->is_stopped = false;
    playback->is_steered = playback->steering != STEER_NONE;
    interpreter->has_steered = interpreter->is_stopped_in_debugger = false;
    interpreter->is_unwinding = playback->steering == STEER_BACK;
    if (!playback->is_steered && execute_can_go_on(interpreter)) playback_look_for_edit(playback);
}

// The stop that a `skip` passes over may be in a script that the steered one has run.
static void end_skipping(Interpreter *interpreter) {
    for (Playback *each = interpreter->playback; each; each = each->outer) {
        if (each->steering != STEER_SKIP || each->is_stopped) continue;
        each->steering = STEER_NONE;
        view_hide(interpreter->view, false);
    }
}

bool stop_can_wait(const Interpreter *interpreter) {
    if (!interpreter->options.pause || view_is_hidden(interpreter->view)) return false;
    // A `pause` may itself be typed at a pause.
    return !interpreter->playback || !interpreter->playback->is_stopped;
}

bool stop_ends_unseen_run(const Interpreter *interpreter) {
    const Playback *playback = interpreter->playback;
    if (!playback) return false;
    if (playback->steering == STEER_SKIP) return true;
    return playback->steering == STEER_FORWARD &&
           playback->reading.lexer.offset == playback->target;
}

bool stop_begin(Interpreter *interpreter) {
    if (!stop_can_wait(interpreter)) {
        end_skipping(interpreter);
        return false;
    }
    if (interpreter->playback) stop_open(interpreter->playback);
    return true;
}

void stop_end(Interpreter *interpreter) {
    interpreter->files_may_have_changed = true;
    interpreter->quit_is_nested = true;
    Playback *playback = interpreter->playback;
    if (!playback) return;
    stop_close(playback);
    if (playback->is_steered) view_hide(interpreter->view, true);
}

static bool is_stopped_in_class(const Interpreter *interpreter) {
    return interpreter->playback && interpreter->playback->stops_as_class;
}

bool stop_survives_key(Interpreter *interpreter) {
    if (!is_stopped_in_class(interpreter)) return false;
    if (interrupt_pending()) {
        interrupt_clear();
        return true;
    }
    interpreter->has_quit = true;
    return false;
}

static void put_usual_hint(Text *hint, const Interpreter *interpreter) {
    if (!is_stopped_in_class(interpreter)) {
        text_puts(hint, "Enter goes on, and Ctrl-C stops. You can try statements first.");
        return;
    }
    Playback *playback = interpreter->playback;
    size_t step = script_text_step_at(playback->text, playback->start) + 1;
    size_t steps = playback->text->stop_ends.count;
    if (step <= steps) text_printf(hint, "%zu/%zu ", step, steps);
    text_puts(hint, "Enter goes on. Try statements, back, skip, goto, outline or quit.");
}

bool stop_prompt(Interpreter *interpreter, const char *hint) {
    const InterpreterOptions *options = &interpreter->options;
    Text usual = {0};
    put_usual_hint(&usual, interpreter);
    bool goes_on = options->pause(options->context, hint ? hint : usual.chars);
    text_free(&usual);
    while (!goes_on) {
        if (!stop_survives_key(interpreter)) return interpreter->has_quit;
        goes_on =
            options->pause(options->context, "Nothing is lost. Enter goes on, and `quit` leaves.");
    }
    return true;
}

static Playback *stopped_playback(Interpreter *interpreter, Error *error) {
    Playback *playback = interpreter->playback;
    if (playback && playback->is_stopped) return playback;
    error_set(error, "no script is waiting at a pause");
    error_note(error, "This is typed at `paused>`, in a lesson or a script from a file.");
    return NULL;
}

bool stop_place(Interpreter *interpreter, ScriptPlace *place, Error *error) {
    Playback *playback = stopped_playback(interpreter, error);
    if (!playback) return false;
    playback_look_for_edit(playback);
    *place = (ScriptPlace){newest_text(playback), playback_follow_edit(playback, playback->start),
                           playback->path};
    return true;
}

static void steer(Playback *playback, Steering steering, size_t target) {
    playback->steering = steering;
    playback->target = target;
    playback->interpreter->has_steered = true;
}

// The next stop, if the script ends with it. To skip that too would end the class unawares.
static const Span *find_closing_stop(const Playback *playback) {
    ScriptText *text = newest_text(playback);
    size_t next = script_text_step_at(text, playback_follow_edit(playback, playback->start)) + 1;
    if (next + 1 != text->stop_ends.count) return NULL;
    const Span *last = &text->statements.items[text->statements.count - 1];
    return last->offset < text->stop_ends.items[next] ? last : NULL;
}

bool stop_skip(Interpreter *interpreter, Error *error) {
    Playback *playback = stopped_playback(interpreter, error);
    if (!playback) return false;
    playback_look_for_edit(playback);
    const Command *command = playback->reading.last_command;
    bool is_at_step_end = command && command->is_stop;
    const Span *last = is_at_step_end ? find_closing_stop(playback) : NULL;
    steer(playback, last ? STEER_FORWARD : STEER_SKIP, last ? last->offset : 0);
    if (is_at_step_end) view_confirm(interpreter->view, "skip", NULL, "skipping a step");
    return true;
}

bool stop_go_to(Interpreter *interpreter, size_t offset, Error *error) {
    Playback *playback = stopped_playback(interpreter, error);
    if (!playback) return false;
    bool is_ahead = offset > playback_follow_edit(playback, playback->start);
    if (!is_ahead && !rewind_check(interpreter, &playback->origin, error)) return false;
    steer(playback, is_ahead ? STEER_FORWARD : STEER_BACK, offset);
    return true;
}
