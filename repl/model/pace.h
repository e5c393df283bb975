// The time of a whole grid, from replays of a few of its blocks.
#pragma once

#include "model/replay.h"

// In cycles of the busiest SM.
typedef struct GridPace {
    double cycles;
    double busy[PIPES];
    SiteTimes *sites; // in proportion only; the caller frees them
} GridPace;

// `plan` needs no blocks.
GridPace pace_find(ReplayPlan plan, double effort);
