// The source that NVRTC is given, and what it is made of. reach.h says what is wanted in it, and
// writer.h writes it.
#pragma once

#include "compile/store.h"
#include "cxx/insertion.h"

// Lines of the program that came from the user.
typedef struct ProgramPlace {
    const char *label; // in #line, and so in messages and PTX
    unsigned first_line, line_count;
    Span span;
    Declaration *declaration; // NULL for a piece of a Snippet
    bool is_verbatim;         // it has the lines and columns of `span`
} ProgramPlace;

// Where a probe can go.
typedef struct ProbeSite {
    const Declaration *declaration;
    InsertionPoint point;
    unsigned line;
    bool has_expression;
} ProbeSite;

#define PROGRAM_GENERATED "<generated>"

typedef struct SourceProgram {
    Store *store;
    const Unit *home; // whose names come first in the text that is wanted; or NULL
    uint64_t stamp;
    bool opens_records;
    bool needs_cxx20;
    bool launches; // its device code has a `<<< >>>`, so the kernels that it names are needed
    Arena arena;
    Declarations reached;
    Table names, foreign; // all that are used, and those that the user does not define
    Table labels, written;
    Table macros; // the declarations of those in force where the text ends
    bool has_headers;
    const Probe *probe;   // or NULL
    VEC(ProbeSite) sites; // its marks, by ID
    Text text;
    unsigned generated_lines;
    VEC(ProgramPlace) places;
} SourceProgram;

SourceProgram source_program_start(Store *store, const Unit *home);
void program_free(SourceProgram *program);

// NULL if the line is not the user's.
const ProgramPlace *program_place(const SourceProgram *program, const char *label, unsigned line);
// As messages name it: by a typed definition's name, or by its file's.
const char *program_name_of(const Declaration *declaration);
const char *program_place_name(const ProgramPlace *place);
