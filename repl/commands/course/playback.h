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

bool playback_can_stop(const Interpreter *interpreter); // there is a user to wait for
// For `pause` and `ask`. If the first is true, wait for the user, and then call the second.
bool playback_begin_stop(Interpreter *interpreter);
void playback_end_stop(Interpreter *interpreter);
// Shows the prompt until Enter, or until the script is steered. False if the user stops the script.
bool playback_prompt(Interpreter *interpreter, const char *hint); // NULL for the usual one
// After Ctrl-C or Ctrl-D at a stop. True if the stop goes on, as it does in a class after Ctrl-C.
bool playback_survives_key(Interpreter *interpreter);

// Where a script is stopped, in its file as that is now.
typedef struct ScriptPlace {
    ScriptText *text;
    size_t offset;
} ScriptPlace;

// These three fail unless a script is stopped. The last two end the stop.
bool playback_place(Interpreter *interpreter, ScriptPlace *place, Error *error);
bool playback_skip(Interpreter *interpreter, Error *error);
bool playback_go_to(Interpreter *interpreter, size_t offset, Error *error); // of that place's text
