// Starting afresh, on the same device and with the same settings.
#pragma once

#include "eval/session.h"

// No scope may be open. The prompt's buffers are freed as one step, which `undo` can take back.
void session_reset(Session *session);
// After that: empties the kernels' heap, and what `undo`, rand() and cudaGetLastError() remember.
void session_restart(Session *session);
