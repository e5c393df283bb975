// Where NVRTC and CUDA's headers are on this machine.
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct Toolkit {
    Arena arena;
    int newest_major;           // that it was allowed to be
    const char *found_by;       // "CUDA_HOME", "a Python package"
    const char *library;        // libnvrtc.so.N
    const char *builtins;       // the library that NVRTC opens in its turn; NULL if it is missing
    int version;                // as CUDA counts: 13000
    VEC(const char *) includes; // with none, kernels that need no header still compile
} Toolkit;

enum { TOOLKIT_ANY = 13 };

// The latest major release whose code that card and driver can run. Within one, any minor release
// will do: see gpu/worker/jit.c.
int toolkit_newest_for(int architecture, int driver_version);
// Fails with the reason and the cure, for when every toolkit is later than that.
bool toolkit_refuse(int architecture, int driver_version, Error *error);

// Takes the first of CUDA `newest_major` or earlier. It looks at files only, and opens no library.
// Free `toolkit` either way.
bool toolkit_find(Toolkit *toolkit, int newest_major, Error *error);
void toolkit_free(Toolkit *toolkit);
