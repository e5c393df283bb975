// The driver API, looked up at run time so that the worker starts without libcuda.
#pragma once

#include <cuda.h>

#include "base/error.h"

// clang-format off
#define DRIVER_FUNCTIONS(X) \
    X(cuGetErrorString) X(cuInit) X(cuDriverGetVersion) X(cuDeviceGetCount) X(cuDeviceGet) \
    X(cuDeviceGetName) X(cuDeviceGetAttribute) X(cuDeviceTotalMem) X(cuDevicePrimaryCtxRetain) \
    X(cuCtxSetCurrent) X(cuCtxSetLimit) X(cuStreamCreate) X(cuStreamQuery) X(cuStreamSynchronize) \
    X(cuEventCreate) X(cuEventRecord) X(cuEventElapsedTime) X(cuMemGetInfo) \
    X(cuMemAddressReserve) X(cuMemAddressFree) X(cuMemGetAllocationGranularity) X(cuMemCreate) \
    X(cuMemRelease) X(cuMemExportToShareableHandle) X(cuMemImportFromShareableHandle) X(cuMemMap) \
    X(cuMemUnmap) X(cuMemSetAccess) X(cuMemAllocHost) X(cuMemFreeHost) X(cuMemsetD8Async) \
    X(cuMemsetD16Async) X(cuMemsetD32Async) X(cuMemcpyAsync) X(cuMemcpyHtoDAsync) \
    X(cuArray3DCreate) X(cuArrayDestroy) X(cuMipmappedArrayCreate) X(cuMipmappedArrayGetLevel) \
    X(cuMipmappedArrayDestroy) X(cuMemcpy3DAsync) X(cuTexObjectCreate) X(cuTexObjectDestroy) \
    X(cuSurfObjectCreate) X(cuSurfObjectDestroy) \
    X(cuMemcpyDtoHAsync) X(cuLinkCreate) X(cuLinkAddData) X(cuLinkComplete) X(cuLinkDestroy) \
    X(cuModuleLoadDataEx) X(cuModuleUnload) X(cuModuleGetFunction) X(cuModuleGetGlobal) \
    X(cuFuncGetAttribute) X(cuFuncSetAttribute) X(cuLaunchKernel) X(cuLaunchCooperativeKernel)
// clang-format on

typedef struct Driver {
#define X(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    DRIVER_FUNCTIONS(X)
#undef X
} Driver;

extern Driver driver;

// In place of a result: one of the worker's own waits is not over. CUDA_ERROR_NOT_READY will not
// do, since under Windows that is how the driver says that it is short of memory.
#define WORKER_BUSY ((CUresult)(CUDA_ERROR_UNKNOWN + 1))

// Has cudart load the driver's library, which is quick. `version` is as CUDA counts: 12020.
bool driver_find(int *version, Error *error);
bool driver_start(Error *error); // fills in `driver`, and initialises CUDA
const char *driver_explain(CUresult result);
