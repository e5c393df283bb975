// The runtime's buffers and sources, as the DiagnosticContext that messages about a launch are made
// from.
#pragma once

#include "runtime/launch.h"

// It lives in `arena`, and borrows `request` and `launch`.
NEVER_NULL DiagnosticContext *diagnostic_context_make(Runtime *runtime,
                                                      const LaunchRequest *request,
                                                      const Launch *launch, const PtxModule *ptx,
                                                      Arena *arena);
