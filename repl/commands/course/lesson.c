#include <inttypes.h>

#include "commands/course/course.h"
#include "commands/course/playback.h"
#include "commands/course/steer.h"
#include "view/chart.h"

static bool run_lessons(Invocation *call) {
    if (!course_list(call, &course_lessons)) return false;
    view_remark(call->view,
                "`lesson 1` starts the first, and `exercises` lists things to try yourself.");
    return true;
}

static void point_onward(Invocation *call, uint64_t number, RunStatus status) {
    Text text = {0};
    text_printf(&text, "Lesson %" PRIu64 " has %s, and your own session is back.", number,
                status == RUN_INTERRUPTED ? "stopped" : "ended");
    if (status == RUN_FAILED && call->interpreter->options.pause)
        text_puts(&text, " A step failed, perhaps through a change made at a pause.");
    if (status != RUN_OK)
        text_printf(&text, " `lesson %" PRIu64 "` starts it afresh.", number);
    else if (course_at(&course_lessons, number + 1))
        text_printf(&text, " Next is `lesson %" PRIu64 "`.", number + 1);
    view_remark(call->view, arena_take_text(call->arena, &text));
}

// lesson = choice ("from" heading)?
static bool parse_lesson(Parser *parser, Stmt *stmt) {
    if (!course_parse_choice(parser, stmt)) return false;
    if (!parser_accept(parser, "from")) return true;
    stmt->arguments = (void *)steer_parse_heading(parser);
    return stmt->arguments != NULL;
}

// `*number` is left alone for a teacher's own.
static ScriptText *read_lesson(Invocation *call, const char *path, uint64_t *number) {
    if (path) return script_text_read(path, call->error);
    const Source *file = course_find(call, &course_lessons, number);
    if (!file) return NULL;
    Source lesson = *file;
    lesson.name = arena_printf(call->arena, "<lesson %" PRIu64 ">", *number);
    return script_text_copy(&lesson);
}

static bool find_start(Invocation *call, PlaybackRequest *request) {
    if (!call->stmt->arguments) return true;
    const ProseBlock *heading = steer_find_heading(call, request->text, call->stmt->arguments);
    if (heading) request->from = heading->offset;
    return heading != NULL;
}

static bool run_lesson(Invocation *call) {
    const char *path = command_file_path(call);
    if (!path && !call->stmt->source) return run_lessons(call);
    if (view_is_hidden(call->view)) return true; // it would leave nothing in this session
    uint64_t number = 0;
    PlaybackRequest request = {read_lesson(call, path, &number), path, .is_lesson = true};
    if (!request.text) return false;
    Interpreter *aside = find_start(call, &request) ? course_enter(call) : NULL;
    if (!aside) {
        script_text_free(request.text);
        return false;
    }
    Interpreter *interpreter = call->interpreter;
    bool was_quiet = view_quiet(call->view, false);
    RunStatus status = playback_run(interpreter, request);
    view_quiet(call->view, was_quiet);
    if (number) point_onward(call, number, interpreter->has_quit ? RUN_INTERRUPTED : status);
    return course_leave(call, aside, status);
}

const Command command_lessons = {
    .name = "lessons",
    .group = GROUP_CLASS,
    .summary = "list the lessons of the course",
    .usage = "lessons",
    .help = "They go from a first kernel to a tiled matrix product, and need no GPU.",
    .example = "lessons",
    .run = run_lessons,
};

const Command command_lesson = {
    .name = "lesson",
    .group = GROUP_CLASS,
    .summary = "take a lesson",
    .usage = "lesson NUMBER [from \"HEADING\"]\nlesson \"FILE\" [from \"HEADING\"]",
    .help = "It shows each statement as if typed. On a terminal it pauses, and you can try\n"
            "statements of your own before Enter goes on. It has a session to itself, so\n"
            "your buffers and kernels are as you left them when it ends. With `from`, what\n"
            "comes before that heading is run unseen.",
    .example = "lesson 1",
    .is_unscripted = true,
    .keywords = "from",
    .acts_outside = true,
    .parse = parse_lesson,
    .run = run_lesson,
};
