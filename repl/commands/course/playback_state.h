// A Playback, for the files that play a script.
#pragma once

#include "commands/course/rewind.h"
#include "commands/course/stop.h"
#include "commands/execute.h"

// What the user did at a stop, or in place of a statement that failed.
typedef struct Aside {
    Span statement;
    bool replaces_it;
    char *statements;
} Aside;

typedef enum Steering {
    STEER_NONE,
    STEER_SKIP,    // unseen, up to the next stop
    STEER_FORWARD, // unseen, up to the target
    STEER_BACK,    // to the origin, and then forward
} Steering;

struct Playback {
    Interpreter *interpreter;
    struct Playback *outer; // of the script that runs this one, or is stopped meanwhile
    const char *path;
    bool is_lesson;
    ScriptOrigin origin;

    ScriptText *text;
    ScriptText *edited; // a newer version, which waits for the statement to end; or NULL
    TextReading reading;
    size_t start; // of the statement that is running, or that ran last

    bool is_stopped;
    bool stops_as_class; // Ctrl-C does not end it
    bool has_stopped;    // during that statement
    Steering steering;
    size_t target;     // in the newest version
    bool is_steered;   // since the last stop, so statements that have run are being repeated
    size_t furthest;   // the end of the last statement that has ever run
    Table done;        // the texts of those that have; its keys are in `arena`
    VEC(Aside) asides; // in their order
    Arena arena;
};
