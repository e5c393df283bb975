#include "commands/course/playback.h"

#include "base/interrupt.h"
#include "commands/course/narrate.h"
#include "commands/course/playback_edit.h"
#include "commands/course/stop.h"

// Asides

static void drop_asides_from(Playback *playback, size_t offset) {
    while (playback->asides.count) {
        Aside *last = &playback->asides.items[playback->asides.count - 1];
        if (last->statement.offset < offset) return;
        free(last->statements);
        playback->asides.count--;
    }
}

// All that the session has done since `mark` belongs to the present statement.
static void note_aside(Playback *playback, JournalMark mark, bool replaces_it) {
    Text statements = {0};
    journal_put_since(playback->interpreter->journal, mark, &statements);
    drop_asides_from(playback, playback->start);
    Span statement = {&playback->text->source, playback->start,
                      playback->reading.lexer.offset - playback->start};
    VEC_PUSH(&playback->asides, (Aside){statement, replaces_it, text_release(&statements)});
}

static const Aside *find_aside(const Playback *playback) {
    VEC_EACH (aside, &playback->asides)
        if (aside->statement.offset == playback->start) return aside;
    return NULL;
}

// Moving the place

static void read_from(Playback *playback, size_t offset) {
    playback->reading = execute_reading(playback->interpreter, &playback->text->source, offset);
}

static void go_back(Playback *playback) {
    Interpreter *interpreter = playback->interpreter;
    interpreter->is_unwinding = false;
    interpreter->script = playback->path;
    view_hide(interpreter->view, true);
    drop_asides_from(playback, playback->target);
    rewind_to_origin(interpreter, &playback->origin);
    read_from(playback, 0);
    playback->steering = STEER_FORWARD;
    playback->is_steered = true;
}

static void arrive(Playback *playback) {
    TextReading *reading = &playback->reading;
    if (reading->shown < playback->target) {
        narrate_end(playback->interpreter, (Span){reading->text.source, 0, playback->target},
                    reading->shown);
        reading->shown = playback->target;
    }
    playback->steering = STEER_NONE;
    view_hide(playback->interpreter->view, false);
}

// The present statement is to run again. `is_stale` says that the session is not as it should find
// it.
static void try_again(Playback *playback, bool is_stale) {
    drop_asides_from(playback, playback->start);
    Error obstacle = {0};
    if (is_stale && rewind_check(playback->interpreter, &playback->origin, &obstacle)) {
        playback->steering = STEER_BACK;
        playback->target = playback->start;
    } else {
        read_from(playback, playback->start);
    }
    view_warning(playback->interpreter->view, &obstacle);
    error_clear(&obstacle);
}

static EditEffect take_edit(Playback *playback) {
    if (!playback->edited) return (EditEffect){0};
    View *view = playback->interpreter->view;
    bool was_hidden = view_hide(view, false);
    view_confirm(view, "reread", FIELDS({"file", cell_text(playback->path)}),
                 "\"%s\" has changed: read it again", playback->path);
    view_hide(view, was_hidden);
    return playback_take_edit(playback);
}

static void leave_stop(Playback *playback) {
    EditEffect edit = take_edit(playback);
    if (playback->steering != STEER_NONE) return;
    if (edit.hits_statement)
        try_again(playback, edit.is_above);
    else if (edit.is_above)
        view_note(playback->interpreter->view,
                  "what changed above this place runs when you go back, as with `back 0`");
}

// Failures

static const char *hint_for(const Playback *playback, RunStatus status) {
    if (status == RUN_INTERRUPTED)
        return "Nothing is lost. Enter runs it again, and `skip` goes on without it.";
    if (!playback->path)
        return "Enter goes on. `back` takes back what you changed at the last pause.";
    return "Mend it in the file (`edit` opens it) or here (Up). Then Enter goes on.";
}

// `mark` is from before the statement.
static void wait_after_failure(Playback *playback, RunStatus status, JournalMark mark) {
    Interpreter *interpreter = playback->interpreter;
    bool may_have_effects = playback->reading.last_has_body;
    interrupt_clear();
    uint64_t sources = compiler_survey_files(session_compiler(interpreter->session)).stamp;
    stop_open(playback);
    stop_prompt(interpreter, hint_for(playback, status));
    stop_close(playback);
    interpreter->files_may_have_changed = true;
    interpreter->quit_is_nested = true;
    if (interpreter->has_quit) return;
    note_aside(playback, mark, true);

    SourceFilesState files = compiler_survey_files(session_compiler(interpreter->session));
    bool is_mended = playback->edited || (files.were_saved && files.stamp != sources);
    EditEffect edit = take_edit(playback);
    if (playback->steering == STEER_SKIP)
        playback->steering = STEER_NONE; // only this statement is passed over
    else if (playback->steering != STEER_NONE)
        view_hide(interpreter->view, true);
    else if (is_mended || status == RUN_INTERRUPTED)
        try_again(playback, edit.is_above || may_have_effects);
}

// Playing

static const char *present_text(const Playback *playback) {
    return playback->text->source.text + playback->start;
}

// Its first line is enough to tell it from one that an edit has put there.
static bool has_run(const Playback *playback) {
    if (playback->start >= playback->furthest) return false;
    const char *text = present_text(playback);
    return table_find(&playback->done, text, strcspn(text, "\n")) != NULL;
}

static void note_run(Playback *playback) {
    playback->furthest = MAX(playback->furthest, playback->reading.lexer.offset);
    if (has_run(playback)) return;
    const char *text = present_text(playback);
    table_add(&playback->done, arena_strndup(&playback->arena, text, strcspn(text, "\n")));
}

// False at the end of the text.
static bool run_statement(Playback *playback, RunStatus *status) {
    Interpreter *interpreter = playback->interpreter;
    const Aside *aside = find_aside(playback);
    if (aside && aside->replaces_it) {
        read_from(playback, aside->statement.offset + aside->statement.length);
    } else {
        bool is_outer_repeating = interpreter->is_repeating;
        if (playback->is_steered && has_run(playback)) interpreter->is_repeating = true;
        bool has_more = execute_next(&playback->reading, status);
        if (!is_outer_repeating) interpreter->is_repeating = false;
        if (!has_more) return false;
    }
    if (aside && *status == RUN_OK) rewind_repeat(interpreter, aside->statements);
    return true;
}

// False at the end of the text. A failure that the user has dealt with gives RUN_OK.
static bool play_next(Playback *playback, RunStatus *status) {
    Interpreter *interpreter = playback->interpreter;
    if (playback->steering == STEER_BACK) go_back(playback);
    playback->start = execute_next_offset(&playback->reading);
    if (playback->steering == STEER_FORWARD && playback->start >= playback->target)
        arrive(playback);

    JournalMark mark = journal_mark(interpreter->journal);
    playback->has_stopped = false;
    if (!run_statement(playback, status)) return false;
    if (!interpreter->options.pause || interpreter->has_quit) return true;
    if (*status != RUN_OK && !interpreter->is_unwinding) {
        if (interpreter->is_too_deep || !stop_is_for_class(playback)) return true;
        wait_after_failure(playback, *status, mark);
        *status = RUN_OK;
        return true;
    }
    *status = RUN_OK;
    note_run(playback);
    const Command *command = playback->reading.last_command;
    bool was_stop = playback->has_stopped && command && command->is_stop;
    if (was_stop) note_aside(playback, mark, false);
    if (playback->has_stopped) leave_stop(playback);
    return true;
}

static bool can_go_on(const Playback *playback) {
    const Interpreter *interpreter = playback->interpreter;
    if (interpreter->has_quit || view_write_errno(interpreter->view)) return false;
    return playback->steering == STEER_BACK || !interpreter->jump;
}

static RunStatus play(Playback *playback) {
    Interpreter *interpreter = playback->interpreter;
    RunStatus tolerated = interpreter->options.keep_going ? RUN_FAILED : RUN_OK;
    RunStatus worst = RUN_OK;
    while (worst <= tolerated && can_go_on(playback)) {
        RunStatus status = RUN_OK;
        if (!play_next(playback, &status)) break;
        worst = MAX(worst, status);
        if (interpreter->is_too_deep && worst != RUN_OK) break;
    }
    // A statement that was left failed still fails the script.
    VEC_EACH (aside, &playback->asides)
        if (aside->replaces_it) worst = MAX(worst, RUN_FAILED);
    return worst;
}

static void close_playback(Playback *playback) {
    drop_asides_from(playback, 0);
    VEC_FREE(&playback->asides);
    table_free(&playback->done);
    arena_free(&playback->arena);
    text_free(&playback->origin.statements);
    script_text_free(playback->text);
    script_text_free(playback->edited);
}

// This spares other scripts a copy of the journal.
static bool may_stop(const Playback *playback) {
    const char *text = playback->text->source.text;
    return playback->is_lesson || strstr(text, "pause") || strstr(text, "ask");
}

RunStatus playback_run(Interpreter *interpreter, PlaybackRequest request) {
    Playback playback = {.interpreter = interpreter,
                         .outer = interpreter->playback,
                         .path = request.path,
                         .is_lesson = request.is_lesson,
                         .text = request.text};
    if (interpreter->options.pause && may_stop(&playback))
        playback.origin = rewind_note_origin(interpreter);
    read_from(&playback, 0);
    if (request.from) {
        playback.steering = STEER_FORWARD;
        playback.target = request.from;
        view_hide(interpreter->view, true);
    }
    // `set echo on` holds for the rest of one script.
    Settings *settings = session_settings(interpreter->session);
    bool outer_echo = settings->echo;
    const char *outer_script = interpreter->script;
    settings->echo = false;
    interpreter->script = request.path;
    interpreter->playback = &playback;

    RunStatus status = play(&playback);

    if (playback.steering != STEER_NONE) view_hide(interpreter->view, false);
    interpreter->is_unwinding = false;
    interpreter->playback = playback.outer;
    interpreter->script = outer_script;
    settings->echo = outer_echo;
    close_playback(&playback);
    return status;
}

RunStatus playback_run_file(Interpreter *interpreter, const char *path, Error *error) {
    ScriptText *text = script_text_read(path, error);
    if (!text) return RUN_FAILED;
    return playback_run(interpreter, (PlaybackRequest){.text = text, .path = path});
}
