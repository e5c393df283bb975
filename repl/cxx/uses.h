// The names that some code uses, once each, and how it uses them.
#pragma once

#include "base/table.h"
#include "cxx/macro.h"

typedef struct NameUse {
    const char *name;
    bool is_free;       // at least once, it follows no `.` or `->`
    bool is_declared;   // as in `int N`, so it is not meant for a macro from elsewhere
    bool is_designator; // as in `{.x = 1}`
} NameUse;

typedef struct Uses {
    const NameUse *items;
    size_t count;
    bool launches; // it has a `<<<`
} Uses;

// Start with {.arena = arena}, where the result will live.
typedef struct UseSet {
    Arena *arena;
    const Macro *macro; // whose parameters are no uses; or NULL
    Table places;       // in `uses`, plus one
    VEC(NameUse) uses;
    bool launches;
} UseSet;

void uses_add_tokens(UseSet *set, TokenRange tokens);
void uses_add_text(UseSet *set, const char *text);
Uses uses_finish(UseSet *set);

Uses uses_of_text(Arena *arena, const char *text);
bool uses_have(Uses uses, const char *name);
