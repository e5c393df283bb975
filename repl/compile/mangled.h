// Mangled names (the Itanium C++ ABI's), in which the compiler gives its answers about types.
#pragma once

#include "base/arena.h"

typedef enum MangledKind {
    MANGLED_NAME, // of a type, built in or not, or of a function or variable
    MANGLED_POINTER,
    MANGLED_ARRAY,
    MANGLED_FUNCTION,
    MANGLED_VALUE,
    MANGLED_PACK, // never among `items`, where its members stand in its place
} MangledKind;

typedef struct Mangled {
    MangledKind kind;
    const char *text; // as C++ spells it, without an outermost `const`: "ns::Vec<float, 3>"
    bool is_const;
    uint64_t number; // a value, or an array's length
    // A name's template arguments; a function's result and parameters; else the one target.
    const struct Mangled *const *items;
    size_t count;
} Mangled;

// The name in `symbol`, without a function's parameters. NULL if it cannot be read.
const Mangled *mangled_read(Arena *arena, const char *symbol);
// A kernel's parameters, as the items of the result. NULL if they cannot be read.
const Mangled *mangled_read_parameters(Arena *arena, const char *symbol);
const Mangled *mangled_read_type(Arena *arena, const char *name); // likewise, as `typeid` gives it
