// A script that waits for the user, and what can be done to it meanwhile.
#pragma once

#include "commands/command.h"
#include "commands/course/script_text.h"

typedef struct Playback Playback;

// A class waits for its teacher after a failure, where another script would end.
bool stop_is_for_class(Playback *playback);
// For the playback itself, around that wait.
void stop_open(Playback *playback);
void stop_close(Playback *playback);

bool stop_can_wait(const Interpreter *interpreter); // there is a user to wait for
// Whether this stop is the last thing that runs unseen.
bool stop_ends_unseen_run(const Interpreter *interpreter);
// For `pause` and `ask`. If the first is true, wait for the user, and then call the second.
bool stop_begin(Interpreter *interpreter);
void stop_end(Interpreter *interpreter);
// Shows the prompt until Enter, or until the script is steered. False if the user stops the script.
bool stop_prompt(Interpreter *interpreter, const char *hint); // NULL for the usual one
// After Ctrl-C or Ctrl-D at a stop. True if the stop goes on, as it does in a class after Ctrl-C.
bool stop_survives_key(Interpreter *interpreter);

// Where a script is stopped, in its file as that is now.
typedef struct ScriptPlace {
    ScriptText *text;
    size_t offset;
    const char *path; // or NULL
} ScriptPlace;

// These three fail unless a script is stopped. The last two end the stop.
bool stop_place(Interpreter *interpreter, ScriptPlace *place, Error *error);
bool stop_skip(Interpreter *interpreter, Error *error);
bool stop_go_to(Interpreter *interpreter, size_t offset, Error *error); // of that place's text
