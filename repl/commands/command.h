// One record a command. It drives lookup, `help` and completion, so a new command is one record
// with its two functions, and one line of commands/table.h.
#pragma once

#include "commands/state.h"
#include "eval/eval.h"
#include "lang/grammar.h"
#include "show/screen.h"

// One statement being run. The evaluator shares `arena` and `error`.
typedef struct Invocation {
    Interpreter *interpreter;
    Session *session;
    Runtime *runtime;   // the session's
    Compiler *compiler; // likewise
    View *view;
    Arena *arena; // freed after the statement
    Error *error;
    Evaluator *evaluator;
    Stmt *stmt;      // NULL for what the command line asked for
    bool is_program; // the statement is a pasted program, with its `main`
} Invocation;

typedef enum CommandGroup {
    GROUP_BUFFERS,
    GROUP_KERNELS,
    GROUP_THREADS,
    GROUP_CHECKS,
    GROUP_CLASS,
    GROUP_SESSION,
} CommandGroup;

// What Tab offers after the command's word. Inside brackets it offers values, and inside quotes,
// paths.
enum {
    COMPLETE_VALUES = 1 << 0,
    COMPLETE_TYPES = 1 << 1,
    COMPLETE_KERNELS = 1 << 2,  // "scale "
    COMPLETE_LAUNCHES = 1 << 3, // "scale<<<"
    COMPLETE_COMMANDS = 1 << 4,
    COMPLETE_SETTINGS = 1 << 5,
    COMPLETE_CUDA = 1 << 6,              // threadIdx and the like
    COMPLETE_DEFINITIONS = 1 << 7,       // all that the user has defined
    COMPLETE_KERNEL_TO_STOP_AT = 1 << 8, // after `until`
    COMPLETE_GLOSSARY = 1 << 12,
};

typedef struct Command {
    const char *name;
    const char *alias; // or NULL
    CommandGroup group;
    const char *summary; // a few words, in lower case
    const char *usage;   // a line for each form
    const char *help;    // lines of at most 78 columns
    const char *example; // statements that succeed in a new session
    unsigned completes;
    const char *keywords; // that Tab offers too, separated by spaces
    bool has_no_word;     // it is known by its form, as a launch is; `name` is for `help` and JSON
    bool is_unlisted;     // `help` has it under another command
    bool takes_shape;     // its word may be followed by `<<<`
    bool keeps_macros;    // they are not expanded in its statement
    bool yields_to_names; // a value or a function that has its word as a name goes first
    bool is_unscripted;   // an exported script has only the statements that it ran, if any
    bool ignores_files;   // a source file that has changed is not compiled again for its sake
    bool is_stop;         // it waits for the user, and a lesson does not show it as typed
    bool steers;          // it is typed at a pause, and is about the script
    bool reads_file;      // any other command that names a file writes it
    bool acts_outside;    // of the session, so going back in a script does not repeat it
    StmtKind kind;

    // The commands of the mode that it enters, each in turn and then NULL. May be NULL.
    const struct Command *(*subcommand_at)(size_t index);
    void (*put_list)(Text *text); // what `help` shows after its text; may be NULL

    // Takes what follows its word, and changes nothing but `stmt`. NULL if nothing may follow.
    bool (*parse)(Parser *parser, Stmt *stmt);
    // If it fails with no error set, it has run other statements, which showed theirs.
    bool (*run)(Invocation *call);
} Command;

#define COMMAND(name) extern const Command command_##name;
#include "commands/table.h"
#undef COMMAND

const Command *command_at(const Interpreter *interpreter, size_t index); // each in turn, then NULL
const Command *command_find(const Interpreter *interpreter, const char *name); // or NULL

static inline Session *command_parser_session(const Parser *parser) {
    return parser->scope.context;
}

// For a statement's own `arguments`, which start as zero.
#define COMMAND_ARGUMENTS(parser, stmt, T) ((stmt)->arguments = ARENA_NEW((parser)->arena, T))
// The `parse` of commands that take only a file's name, a launch, or a definition's name (as a
// Token).
bool command_parse_file(Parser *parser, Stmt *stmt);
bool command_parse_launch(Parser *parser, Stmt *stmt);
bool command_parse_grid(Parser *parser, Stmt *stmt); // the same, and perhaps `child N`
bool command_parse_name(Parser *parser, Stmt *stmt);
bool command_parse_number(Parser *parser, Stmt *stmt); // which may be left out, into `source`

// Appends a string's text, or a single value as `print` shows it.
bool command_put_word(Invocation *call, Expr *item, Text *line);
// Works out a file's name that is given in parts, before the statement runs.
bool command_join_file_name(Invocation *call);
// The path from the working directory of the statement's file, or NULL if it has none.
const char *command_file_path(Invocation *call);
const char *command_path(Invocation *call, const char *name);
// That file names are relative to: a script's own, or the one that `cd` went to. Or NULL.
const char *command_folder(Invocation *call);

// Keeps a copy of the files that were given together, one of which may have a `main`.
void command_note_program_files(Interpreter *interpreter, const HostRequest *files);

// Rolls it back, and adds to the error what became of the buffers.
void command_roll_back(Invocation *call, Change *change);

static inline Screen command_screen(const Invocation *call) {
    return (Screen){call->view, call->runtime, call->arena, call->error};
}

const char *command_span_text(Invocation *call, Span span); // in the statement's arena
