// The prose in a script's `//` comments, as blocks that the terminal or a page can set.
//
// The marks are Markdown's: "# " to "###### " start a heading, and "- ", "* " or "1. " an item of a
// list. An indented line goes on with the item above it, and elsewhere stands as it is.
#pragma once

#include "base/source.h"

typedef enum ProseKind { PROSE_PARAGRAPH, PROSE_HEADING, PROSE_ITEM, PROSE_VERBATIM } ProseKind;

typedef struct ProseBlock {
    ProseKind kind;
    unsigned level;     // from 1: of a heading, or how deep an item's list lies
    const char *number; // of an item in a numbered list, as written: "2."; else NULL
    const char *text;   // printable, with no mark. Only verbatim text has line breaks.
    size_t offset;      // of its first line in the source
} ProseBlock;

typedef struct Prose {
    const ProseBlock *blocks;
    size_t count;
} Prose;

// Passes over all but the `//` comments that have a line to themselves. The result is in `arena`.
Prose prose_parse(Arena *arena, Span lines);
