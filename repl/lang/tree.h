// The tree of a statement. It is parsed whole, and then run. Running leaves notes on it, such as
// types, values and the kernel that was chosen, so that `export` has only to print it.
#pragma once

#include "base/shape.h"
#include "lang/expr.h"
#include "lang/statement.h"

typedef enum StmtKind {
    STMT_COMMAND,    // any other; its `arguments` are its own affair
    STMT_DEFINITION, // CUDA C++ for the compiler, in `span`
    STMT_DECLARE,    // `declarators`, of variables
    STMT_ALLOC,      // `declarators`, of buffers
    STMT_ASSIGN,     // `items`, each evaluated for its effect: assignments and calls
    STMT_PRINT,      // `items`
    STMT_ECHO,       // `items`, or NULL for an empty line
    STMT_FREE,       // `items`, each a name
    STMT_FILL,       // `target` = `source`
    STMT_COPY,       // `target` = `source`
    STMT_LOAD,       // `target`, from `file`
    STMT_SAVE,       // `target`, to `file`
    STMT_UNDO,
    STMT_LAUNCH,       // `launch`
    STMT_EXPECT_ERROR, // `body`, which is one statement
    STMT_FOR_IN,       // for `variable` in `items` or `range`, `body`
    STMT_LOOP,  // C's for (`init`; `condition`; `items`) `body`, and `while`; any may be left out
    STMT_IF,    // if (`condition`) `body` else `otherwise`
    STMT_ELSE,  // else `body`, on a line of its own after an `if` that has run
    STMT_BLOCK, // { `body` }
    STMT_BREAK,
    STMT_CONTINUE,
} StmtKind;

// kernel<template arguments><<<shape>>>(arguments)
typedef struct LaunchSyntax {
    Span span;
    Token name;                    // with no text where a shape stands alone
    TokenRange template_arguments; // with the angle brackets; empty if there are none
    Expr *shape;                   // an EXPR_LIST of 2 to 4, or NULL
    Expr *arguments;               // an EXPR_LIST, or NULL
    bool is_of_program;            // the word `launch`, which has none of those three
    Expr *child;                   // the number after `child`, or NULL

    // Notes.
    const struct Kernel *kernel;
    uint32_t shared_bytes;
    bool is_cooperative;
    int error_code; // the cudaError_t that a program would get, if it was refused
    bool is_kept;   // it ran, and its writes stand
} LaunchSyntax;

// *name[extent]... = initializer
typedef struct Declarator {
    const Token *name;
    const Type *type; // of an array, its elements'; NULL for `auto`
    bool is_const;
    Expr *extents[SHAPE_MAX_RANK]; // the first is NULL for `[]`
    int rank;
    Expr *initializer; // or NULL; in round brackets or braces, an EXPR_LIST
    bool is_call;      // round brackets
    Expr *model;       // after `like`, in place of extents and perhaps of `type`; or NULL
    struct Declarator *next;

    const struct Value *value; // a note: what the name then stood for
} Declarator;

typedef struct FileName {
    const char *name; // as written; NULL if the statement has none
    Span span;
    const char *start;  // of a name in parts: the first, to which `name` is joined when it runs
    Expr *parts;        // the others, as an EXPR_LIST; or NULL
    const char *member; // the array of an archive that `load` names, or NULL
    const char *path;   // a note: from the working directory
} FileName;

// first:end:step
typedef struct RangeSyntax {
    Expr *first, *end;
    Expr *step; // or NULL
} RangeSyntax;

typedef struct Stmt Stmt;

// One statement of a text. How it reads depends on the types, macros and names of the moment, which
// the statement before may change. So it is parsed when it is reached, and again if those change.
typedef struct BodyItem {
    Statement text;
    Stmt *tree; // or NULL
    Arena arena;
    uint64_t revision; // of the names that `tree` was parsed with
} BodyItem;

// The statements inside another.
typedef struct Body {
    Lexer rest; // what is yet to be cut into items; with no source, there is no body
    VEC(BodyItem *) items;
    Arena arena;
} Body;

struct Stmt {
    StmtKind kind;
    Span span;
    const struct Command *command;

    // Each kind uses those that its comment names. Commands use `launch` and `file` too.
    Declarator *declarators;
    Expr *items; // an EXPR_LIST
    Expr *target, *source;
    FileName file;
    LaunchSyntax *launch;
    const Token *variable;
    RangeSyntax range;
    Stmt *init; // a STMT_DECLARE or a STMT_ASSIGN
    Expr *condition;
    bool tests_last;   // the loop is `do` `body` while (`condition`)
    bool is_expansion; // the block is the statements that a macro gave, with no braces
    Body body, otherwise;
    void *arguments;

    // Notes.
    const struct FillNotes *fill;
    const struct Undone *undone;
    uint64_t passes;     // that a loop made
    bool has_step_notes; // before the first pass: its `items`, or the `condition` of a `do`
    bool has_assigned;
    bool was_planned;  // some passes ran without their statements
    bool makes_buffer; // the `target` of a copy or a load was a new name
};

// Whether the start or the condition of a loop or an `if` does.
bool stmt_heading_assigns(const Stmt *stmt);

Body body_over(Span text);
// Statement number `index`, which is cut from the text when it is first asked for. NULL at the end
// of the body, or with an error.
BodyItem *body_item(Body *body, size_t index, const NameLookup *names, Error *error);
void body_free(Body *body);
// Frees the tree of an item, and those of the statements inside it.
void body_item_forget_tree(BodyItem *item);
