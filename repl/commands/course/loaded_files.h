// What `load` has read, so that going back in a class gives the same values although the file has
// changed since.
#pragma once

#include <sys/stat.h>

#include "base/error.h"

enum { LOADED_FILES_BUDGET = 256 << 20 }; // bytes, for all the copies

typedef struct LoadedFile {
    char *path; // absolute
    int copy;   // a descriptor, or -1
    struct stat status;
} LoadedFile;

// Zero is none.
typedef struct LoadedFiles {
    VEC(LoadedFile) files; // in the order of the loads
    size_t next;           // those before it have been loaded into the session as it is now
} LoadedFiles;

// It has just been loaded, and takes the place of those from `next` on.
void loaded_files_add(LoadedFiles *loaded, const char *path, bool wants_copy);
// For a load that is being repeated: a path that has the old contents, in `arena`; or NULL.
const char *loaded_files_repeat(LoadedFiles *loaded, const char *path, Arena *arena);
// Fails if one that has no copy has changed.
bool loaded_files_check(const LoadedFiles *loaded, Error *error);
void loaded_files_free(LoadedFiles *loaded);
