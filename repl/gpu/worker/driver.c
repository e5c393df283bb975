#include "gpu/worker/driver.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include "base/mem.h"

Driver driver;

// The functions are asked for as this release had them, so one build serves every later driver.
enum { OLDEST_DRIVER = 12000 };

bool driver_find(int *version, Error *error) {
    cudaError_t status = cudaDriverGetVersion(version);
    if (status != cudaSuccess)
        return error_raise(error, ERROR_NO_GPU, (Span){0}, "%s", cudaGetErrorString(status));
    if (!*version)
        return error_raise(error, ERROR_NO_GPU, (Span){0},
                           "the NVIDIA driver's library, libcuda.so.1, cannot be loaded");
    if (*version >= OLDEST_DRIVER) return true;
    error_set(error, "the NVIDIA driver is for CUDA %d.%d, and curepl needs 12.0 or later",
              *version / 1000, *version % 1000 / 10);
    error_note(error, "Update the driver to release 525 or later.");
    return false;
}

// cudart has such a look-up too, but refuses it if the driver is of an earlier major release.
static bool find_functions(Error *error) {
    static const struct {
        const char *name;
        void **function;
    } functions[] = {
#define X(name) {#name, (void **)&driver.name},
        DRIVER_FUNCTIONS(X)
#undef X
    };
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    __typeof__(cuGetProcAddress) *find = library ? dlsym(library, "cuGetProcAddress_v2") : NULL;
    if (!find) return error_set(error, "%s", dlerror());
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        find(functions[i].name, functions[i].function, OLDEST_DRIVER,
             CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL);
        if (!*functions[i].function)
            return error_set(error, "the NVIDIA driver lacks %s", functions[i].name);
    }
    return true;
}

bool driver_start(Error *error) {
    if (!find_functions(error)) return false;
    CUresult result = driver.cuInit(0);
    if (!result) return true;
    bool has_no_card = result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY;
    error_raise(error, has_no_card ? ERROR_NO_GPU : ERROR_FAILED, (Span){0}, "%s",
                driver_explain(result));
    if (result == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)
        error_note(error, "The driver has been updated since the machine started. Restart it.");
    return false;
}

const char *driver_explain(CUresult result) {
    const char *text = NULL;
    driver.cuGetErrorString(result, &text);
    return text ? text : "unknown CUDA error";
}
