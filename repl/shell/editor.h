// The user at a terminal, through GNU Readline. Readline's state is global, so there is one editor.
#pragma once

#include "commands/interpreter.h"

void editor_open(Interpreter *interpreter, bool color); // borrows it; a second call does nothing
void editor_close(void);

// Reads lines until they end between statements, and keeps them in the history as one entry. The
// caller frees it. NULL after Ctrl-D and, where a script is `paused`, after Ctrl-C on an empty
// line.
char *editor_read_entry(bool paused);

// One line, which the history does not keep. NULL after Ctrl-C and Ctrl-D.
char *editor_read_answer(void);

// The next prompt starts out with `entry`, which may be NULL and is not copied. Enter takes it, and
// typing a word replaces it.
void editor_offer(const char *entry);

// Keeps `entry` in the history, as if it had been typed.
void editor_remember(const char *entry);
void editor_recall(const char *entry); // likewise, but not in the history's file

// This needs no open editor. It uses the terminal even where results go to a file.
void editor_show(const char *text);
void editor_show_rule(const char *text, bool color); // likewise, as a line: "-- text --"
