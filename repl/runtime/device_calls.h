// What a grid has asked of the device runtime, in the user's terms: the kernels, the lines, and
// what is wrong.
#pragma once

#include "runtime/device_queue.h"

// A grid that has just ended.
typedef struct CallingGrid {
    const KernelRun *run;
    const DeviceQueue *queue;
    const LaunchRequest *root;
} CallingGrid;

// The launch that `work` asks for, which borrows its parameters. The title lives in `arena`.
bool device_calls_request(Runtime *runtime, const DeviceQueue *queue, const LaunchRequest *root,
                          const QueuedWork *work, Arena *arena, LaunchRequest *request,
                          Error *error);
// The instruction that made the call, in the PTX of that survey. It may be NULL.
const PtxInstruction *device_calls_site(const KernelSurvey *survey, const QueuedWork *work);

// Sets `fault` if the call's behaviour is undefined. False after Ctrl-C.
bool device_calls_check(const CallingGrid *caller, const QueuedWork *work, Fault *fault,
                        Error *error);
// The grid has had calls refused. That is a finding, or a fault if the threads' errors are lost.
bool device_calls_tell_refusal(const CallingGrid *caller, Findings *findings, Fault *fault,
                               Error *error);
