// The launches that a device refuses, each with the name of its limit. The errors have no place.
#pragma once

#include "runtime/launch.h"

bool limits_check_grid(const DeviceInfo *info, Dim3 grid, Error *error);
bool limits_check_block(const DeviceInfo *info, Dim3 block, Error *error);
bool limits_check_shared(const DeviceInfo *info, int64_t dynamic_bytes, uint64_t static_bytes,
                         Error *error);
bool limits_check_params(const Kernel *kernel, Error *error);
// The simulator has no registers, so the assembler is asked where the block may have too many.
bool limits_check_registers(Runtime *runtime, const LaunchRequest *request, Error *error);
// A cooperative launch cannot use the device runtime.
bool limits_check_childless(Runtime *runtime, const Kernel *kernel, Error *error);
// All blocks of a cooperative launch must be resident at once. The simulator counts as an H100.
bool limits_check_residency(Runtime *runtime, const LaunchRequest *request, Error *error);
// On a replica beside a GPU, as many blocks may wait for each other as that card holds. Else 0.
uint64_t limits_resident_blocks(const DeviceInfo *info, const LaunchRequest *request);
// The others that depend on the kernel.
bool limits_check_kernel(const DeviceInfo *info, const LaunchRequest *request, Error *error);
