// What the program has allowed the kernels that its kernels launch.
#pragma once

#include <stddef.h>

typedef struct ChildLimits {
    size_t pending_launches; // 0 for CUDA's default
    size_t shared_bytes;     // the most that cudaFuncSetAttribute has given any kernel
} ChildLimits;

extern ChildLimits child_limits;
