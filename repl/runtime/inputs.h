// What the buffers of a launch held before it, kept on the host. A replica that is filled from them
// runs that launch again, whatever has been written since.
#pragma once

#include "runtime/kept_inputs.h"
#include "runtime/launch.h"

enum { INPUTS_BYTE_LIMIT = 256 << 20 };

// Call it just before the launch.
bool inputs_keep(LaunchInputs *inputs, Runtime *runtime, const LaunchRequest *request,
                 Error *error);
void inputs_free(LaunchInputs *inputs);

// Fails if they were not kept, or if one of the buffers is gone.
bool inputs_require(const LaunchInputs *inputs, Runtime *runtime, Error *error);
