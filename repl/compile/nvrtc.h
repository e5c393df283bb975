// NVRTC, found at run time and run in a helper process, so that Ctrl-C can abandon a compilation,
// a crash of the compiler costs nothing, and its memory is not the shell's.
//
// The helper is this same program. A constructor takes over before main, so a program that links
// this module has nothing to do for it. Slow compilations are kept on disk. Their key is the
// request, so source must include no header but CUDA's own.
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct Nvrtc Nvrtc;

// Zero but for `source` is a good request. Lists are NULL or NULL-terminated.
typedef struct NvrtcRequest {
    const char *source;
    const char *name; // of the source, for messages and .file
    int architecture; // compute capability times ten; the nearest that NVRTC knows is taken
    bool debug;       // -G instead of -lineinfo
    bool fast_math;
    bool assembles; // for exactly that architecture: the result has a cubin, and ptxas's report
    bool minimal;   // a quicker start, for source that needs no textures and nothing of cudart's
    const char *const *options;
    const char *const *expressions; // names to instantiate and mangle: "reduce<float>"
} NvrtcRequest;

typedef struct NvrtcResult {
    Arena arena;
    const char *ptx; // NULL if the source was refused
    const uint8_t *cubin;
    size_t cubin_size;
    const char *log;      // errors and warnings
    const char **lowered; // the mangled name for each expression
} NvrtcResult;

NEVER_NULL Nvrtc *nvrtc_open(void); // starts nothing
// From now on it uses an NVRTC of CUDA `major` or earlier. False, and no change, if there is none.
bool nvrtc_limit(Nvrtc *nvrtc, int major);
void nvrtc_warm_up(Nvrtc *nvrtc);         // starts the helper, and does not wait for it
int nvrtc_version(Nvrtc *nvrtc);          // as CUDA counts, 13000; 0 if there is no NVRTC
const char *nvrtc_library(Nvrtc *nvrtc);  // its path, or NULL
const char *nvrtc_builtins(Nvrtc *nvrtc); // the library that has its own header, or NULL
const char *const *nvrtc_include_folders(Nvrtc *nvrtc); // NULL or NULL-terminated
void nvrtc_keep_all(Nvrtc *nvrtc); // from now on, quick compilations are kept on disk too
// Ends its helper without waiting for that, so that several can end side by side before they close.
void nvrtc_stop(Nvrtc *nvrtc);
void nvrtc_close(Nvrtc *nvrtc);

// False if NVRTC is missing, crashed or was interrupted. Source that it refuses is a result with no
// PTX. Free `result` either way.
bool nvrtc_compile(Nvrtc *nvrtc, const NvrtcRequest *request, NvrtcResult *result, Error *error);
void nvrtc_result_free(NvrtcResult *result);

// Starts on a request without waiting, unless the helper is busy. The answers to the last few are
// kept for nvrtc_compile, which must be given only those that have begun.
void nvrtc_begin(Nvrtc *nvrtc, const NvrtcRequest *request);
bool nvrtc_has_begun(Nvrtc *nvrtc, const NvrtcRequest *request);
