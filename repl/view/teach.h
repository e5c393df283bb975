// What a lesson shows between results: its prose, and its statements as if they were typed.
#pragma once

#include "view/prose.h"
#include "view/view.h"

// Wrapped to the width. A blank line comes first, and with `leaves_gap` last.
void view_prose_blocks(View *view, Prose prose, bool leaves_gap);
void view_prose(View *view, Span lines, bool leaves_gap); // that of the comments in `lines`
// `answer` is only for the handout.
void view_question(View *view, const char *text, const char *answer);
// One paragraph, of `kind` "answer" or "hint".
void view_prose_line(View *view, const char *kind, const char *text);
// After the prompts, of which `prompt` is the first. Only text has it.
void view_typed(View *view, const char *prompt, Span statement);
