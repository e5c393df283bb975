// What CUDA's runtime makes of a launch, in the manner of api.h.
#pragma once

#include "program/api.h"

// A block's static and dynamic shared memory, unless cudaFuncSetAttribute has allowed it more.
enum { API_DEFAULT_SHARED_BYTES = 48 << 10 };

// `most_shared_bytes` is of dynamic shared memory.
int api_check_launch(Runtime *runtime, const LaunchRequest *request, uint64_t most_shared_bytes,
                     Error *lesson);

// Adds the host's part in `fault` to `error`, which is what launch_run gave. The code is the sticky
// error that a GPU gives, or 0 if only curepl's checks would notice the fault.
int api_explain_fault(Runtime *runtime, const LaunchRequest *request, const Fault *fault,
                      Error *error);
int api_code_of_fault(FaultKind kind);
