// Plays a script, and lets the user steer it at its stops: back, forward, or through an edit.
#pragma once

#include "commands/command.h"
#include "commands/course/script_text.h"

typedef struct PlaybackRequest {
    ScriptText *text; // which the playback takes
    const char *path; // or NULL for a built-in lesson
    bool is_lesson;
    size_t from; // what comes before this offset is run unseen
} PlaybackRequest;

RunStatus playback_run(Interpreter *interpreter, PlaybackRequest request);
// One that cannot be read is reported in `error`, and not shown.
RunStatus playback_run_file(Interpreter *interpreter, const char *path, Error *error);
