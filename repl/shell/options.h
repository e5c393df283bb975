// The command line.
#pragma once

#include "commands/interpreter.h"
#include "view/view.h"

typedef enum InputKind { INPUT_FILE, INPUT_STATEMENTS, INPUT_STANDARD, INPUT_PROGRAM } InputKind;

typedef struct Input {
    InputKind kind;
    const char *text; // the path, or the statements
} Input;

// It borrows from argv.
typedef struct Options {
    InterpreterOptions interpreter;
    ViewOptions view;
    VEC(Input) inputs; // in the order in which they run
    bool interactive;  // the prompt follows them
    bool doctor;       // in place of any inputs
    bool serves;       // the Python module, likewise
    bool has_work;     // files or statements were named
    // With --run, whose program takes the place of its first file. Each list ends in a NULL.
    bool runs_program;
    VEC(const char *) program_files;
    VEC(const char *) program_arguments;
    VEC(char *) program_flags;
    const char *answer; // what --help or --version prints, in place of all else
} Options;

// `on_terminal` tells whether standard input is one. Free the options even after a failure.
bool options_parse(Options *options, int argc, char **argv, bool on_terminal, Error *error);
void options_free(Options *options);
