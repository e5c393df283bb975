// What the calls for CUDA arrays share with those for other memory.
#pragma once

#include "cudart/call.h"

// The allocation gets the name that the build has just told of.
cudaError_t memory_allocate(void **pointer, ProtocolAllocation allocation);
cudaError_t memory_release(uint64_t address);
