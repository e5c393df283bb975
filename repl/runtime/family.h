// A family is a kernel that the host launches, and all the kernels that it leads to. Each leaves
// its launches in a queue, and they run once it has ended: one at a time, each with its own
// children before the next. That is one of the orders that CUDA allows, and it needs nothing of a
// device.
#pragma once

#include "runtime/run.h"

// Attaches the observers of one grid, whose diagnostic context is made, and runs it.
typedef bool GridStart(KernelRun *grid, Launch *launch, Error *error);

bool family_is_needed(const KernelRun *run);
// In place of starting `launch`, which is the request's. `run` is left with the result of the whole
// family, and with the diagnostic context of the grid that failed, or else of the first.
// `spare_memory` is for the race check.
bool family_run(KernelRun *run, const Launch *launch, GridStart *start, uint64_t spare_memory,
                Error *error);
void family_outcome_free(FamilyOutcome *outcome);
