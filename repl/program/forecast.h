// How long a program's launches would take on the default card, for a program on the simulator.
//
// A launch that repeats is estimated once. Of a kernel's launches of about one size that all
// differ, the first few are estimated and then ever fewer, and the rest are taken to be like the
// latest.
#pragma once

#include "base/table.h"
#include "runtime/launch.h"

// Start with `runtime`.
typedef struct LaunchForecasts {
    Runtime *runtime;
    Table known, families;
    Arena arena;
} LaunchForecasts;

typedef enum ForecastKind {
    FORECAST_ROUGH,   // a small sample, guessed registers, and no heed to the arguments
    FORECAST_CAREFUL, // for a program that reads its events
    FORECAST_LIBRARY, // the kernel stands in for a library's, which would reach the roofline
} ForecastKind;

// Before the launch runs: the seconds that it adds to a stream. One that fails adds none of its
// own.
double forecast_launch(LaunchForecasts *forecasts, const LaunchRequest *request, ForecastKind kind);
void forecast_free(LaunchForecasts *forecasts);
