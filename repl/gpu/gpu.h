// The GPU as a Device. CUDA runs in a worker, the program curepl-gpu, which can be thrown away.
// This process holds the memory and never initialises the driver.
#pragma once

#include "device/device.h"

// What can be told in about a millisecond, without the driver.
typedef struct GpuProbe {
    bool found;     // a card seems to be there; only the device's `info` can tell that it works
    char text[128]; // its name ("NVIDIA GPU" if the system does not say), or why there is none
} GpuProbe;

// Call it before gpu_open: a starting worker holds locks that would make it wait.
GpuProbe gpu_probe(int ordinal);

// Returns at once, with the worker starting behind it. Any failure is reported by `info`.
NEVER_NULL Device *gpu_open(int ordinal);
