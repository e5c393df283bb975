// One launch, put through the model of a card.
#pragma once

#include "model/estimate.h"
#include "runtime/launch.h"

// A sample of its blocks runs, with their bounds checked, on the simulator or beside a GPU on a
// replica. No buffer changes, and what it prints is dropped. With no registers in `options`, the
// assembler is asked.
bool profile_estimate(Runtime *runtime, const LaunchRequest *request, EstimateOptions options,
                      Estimate *estimate, Arena *arena, Error *error);
Demand profile_guess_demand(const Kernel *kernel); // without the assembler
