// What this machine has to build host code with.
#pragma once

#include "compile/toolkit.h"
#include "hostbuild/tool.h"

typedef struct Toolchain {
    Toolkit toolkit;         // its arena has all the strings
    const char *cxx;         // CXX, or the system's
    const char *nvcc;        // or NULL
    bool has_gold;           // the linker that is three times as quick as the usual one
    const char *identity;    // changes when one of these programs does
    WordList system_folders; // real paths, which the user's code is not in
} Toolchain;

// Looks at files only, as toolkit_find does. Free `toolchain` either way.
bool toolchain_find(Toolchain *toolchain, int newest_cuda, Error *error);
void toolchain_free(Toolchain *toolchain);

void toolchain_add_system_folder(Toolchain *toolchain, const char *folder);
// Whether this file is the system's or CUDA's, and not the user's.
bool toolchain_is_system(const Toolchain *toolchain, const char *path);
