// Whole files: reading them, and writing them so that a failure leaves no half of one.
#pragma once

#include <stdio.h>

#include "base/error.h"

// Appends the file to `contents`. One of more than `limit` bytes is an error.
bool file_read(const char *path, size_t limit, Text *contents, Error *error);
// Likewise, decoded as decoder.h describes. A zero character is an error.
bool file_read_text(const char *path, size_t limit, Text *text, Error *error);
// Likewise for a source file or a script, which it also protects, and treats as notebook.h says.
bool file_read_source(const char *path, size_t limit, Text *text, Error *error);

// From now on no FileWriter replaces this file, whatever path or link names it.
void file_protect(const char *path);
bool file_check_unprotected(const char *path, Error *error);

// Output goes to a temporary file beside the target, which it replaces on commit. Until then it has
// no name, where the file system allows, so a killed process leaves nothing. A target that is no
// regular file (a pipe), or that takes the standard output or error, is written directly.
typedef struct FileWriter {
    FILE *stream;
    char *path;      // as the user gave it
    char *target;    // what is replaced; NULL if it is written directly
    char *temporary; // NULL while it has no name
} FileWriter;

bool file_writer_open(FileWriter *writer, const char *path, Error *error);
bool file_writer_commit(FileWriter *writer, Error *error); // reports any failed write, and closes
void file_writer_abandon(FileWriter *writer);
bool file_write(const char *path, const char *bytes, size_t size, Error *error); // all at once

// The folder that holds the running program, with links followed. NULL if that cannot be told. The
// caller frees it.
char *file_program_folder(void);

// The folder above the bin/ or libexec/curepl/ that it is installed in, or NULL. The caller frees
// it.
char *file_program_prefix(void);

// curepl's folder under an XDG base, made if need be: ("XDG_STATE_HOME", ".local/state").
// NULL if there is none to be had. The caller frees it.
char *file_user_folder(const char *variable, const char *under_home);
