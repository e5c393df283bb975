// What `help` says of CUDA's own words, from the files in scripts/glossary/.
//
// A file's first line names its subject. An entry starts with "# NAME, OTHER NAME: summary". Its
// text follows, and then its example, which is indented.
#pragma once

#include "base/arena.h"

typedef struct GlossaryEntry {
    const char *subject;
    const char **names; // ending in NULL
    const char *summary, *text, *example;
    const struct GlossaryEntry *next;
} GlossaryEntry;

const GlossaryEntry *glossary_read(Arena *arena);
// In either case, and in the plural too. NULL if there is none.
const GlossaryEntry *glossary_find(const GlossaryEntry *entries, const char *name);
