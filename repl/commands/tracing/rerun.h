// Runs the traced launch again on the simulator, with the data that it had, to follow its values.
// A trace has no values, so this is the same for either device.
#pragma once

#include "commands/command.h"
#include "show/target.h"
#include "trace/dataflow.h"

#define RERUN_ANY_BLOCK UINT64_MAX

// `target` is all of an array. NULL after an error.
Dataflow *rerun_follow(Invocation *call, const TraceTarget *target, uint64_t block);
