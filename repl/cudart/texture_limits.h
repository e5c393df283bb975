// The largest textures and surfaces, as a device's properties and attributes tell them.
#pragma once

#include <cuda_runtime_api.h>

void texture_limits_put(struct cudaDeviceProp *properties);
int texture_limits_find(enum cudaDeviceAttr attribute); // 0 for any other
