// One version of a script, with the places that a class is steered by.
//
// A stop is a `pause` or an `ask` that is inside no other statement. A step is what leads up to
// one.
#pragma once

#include "base/error.h"
#include "view/prose.h"

typedef struct ScriptText {
    Source source;
    Arena arena;
    bool is_surveyed; // the rest has been found
    VEC(Span) statements;
    VEC(size_t) stop_ends;
    VEC(ProseBlock) headings;
} ScriptText;

ScriptText *script_text_read(const char *path, Error *error);
NEVER_NULL ScriptText *script_text_copy(const Source *source);
void script_text_free(ScriptText *text); // NULL is fine

NEVER_NULL const ScriptText *script_text_survey(ScriptText *text);

// Steps count from 0.
size_t script_text_step_at(ScriptText *text, size_t offset);
size_t script_text_step_start(ScriptText *text, size_t step);
// The start of the statement that `offset` is inside, or else `offset`.
size_t script_text_boundary(ScriptText *text, size_t offset);

// The heading that has these words, in either case: all of it, or else a part of only one.
const ProseBlock *script_text_heading(ScriptText *text, const char *words, Error *error);
