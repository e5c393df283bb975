// Links curepl's own device runtime, device_runtime.cu, into PTX that calls CUDA's.
#pragma once

#include "compile/state.h"

// As ptx_parse. A call that the device runtime lacks stays external.
PtxModule *device_link_parse(Compiler *compiler, const char *text, size_t length, Error *error);
// "cudaMalloc" for the symbol of that function of CUDA's device runtime. NULL for any other.
const char *device_link_name(Arena *arena, const char *symbol);
