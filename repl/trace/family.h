// Records the grids of a launch whose kernel launches kernels. Each has a Trace of its own.
#pragma once

#include "trace/recorder.h"

// Start with the first three members.
typedef struct FamilyRecorder {
    uint32_t subject; // the number of the grid that is asked about
    Dim3 grid, block; // that `chosen` is for
    uint32_t *chosen; // as in a Trace, for that grid. With it, no other is recorded.
    VEC(Recorder *) recorders;
    uint64_t untraced;
} FamilyRecorder;

// For LaunchRequest.watch, with a FamilyRecorder as its context.
Observer *family_recorder_watch(void *context, const DiagnosticContext *diagnostics);
// The subject's trace, with the others as its relatives, and with no `chosen`. If the launch ended
// before that grid, it is the last one's. NULL if none began.
Trace *family_recorder_finish(FamilyRecorder *family);
