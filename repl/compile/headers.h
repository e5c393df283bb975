// The names of CUDA's headers and of the standard library that need no #include. Some headers take
// seconds to compile, so a program gets just those whose names it uses. For other names, see
// includes.h.
#pragma once

#include "base/arena.h"
#include "base/table.h"
#include "base/text.h"

// For a header that NVRTC can take as it is included, the namespace that calls for it; else NULL.
const char *headers_namespace(Arena *arena, const char *header);
// Whether it belongs to one of CUDA's libraries, installed or not.
bool headers_is_library(const char *header);
bool headers_has_namespace(const char *name);
bool headers_has_type(const char *name); // that a buffer may well hold, beyond the built-in ones

// NVRTC needs stand-ins for some headers, and repairs to others.
typedef enum HeaderTarget { HEADERS_FOR_NVRTC, HEADERS_FOR_NVCC } HeaderTarget;

// `names` are those that the program uses, and `foreign` those among them that it does not define.
// `header_of` has the header of each further name that is known.
void headers_put_includes(Text *text, const Table *names, const Table *foreign,
                          const Table *header_of, HeaderTarget target);
// After the prelude's declarations.
void headers_put_std(Text *text, const Table *foreign, const Table *header_of);
bool headers_need_runtime(const Table *foreign); // textures, or cudart's types
// Whether it calls the runtime from device code, which takes relocatable code.
bool headers_need_device_runtime(const Table *foreign);
