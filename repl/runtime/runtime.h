// A device with its allocations, launches, checks and undo. It knows nothing of statements or of
// the prompt's names, and never prints.
//
// Its other headers: buffer.h and region.h (memory), launch.h and limits.h (kernels), change.h and
// undo.h (going back), replica.h and difference.h (a copy on the simulator).
#pragma once

#include "compile/compiler.h"
#include "device/device.h"

typedef struct Runtime Runtime;

typedef struct RuntimeHooks {
    Progress (*progress)(void *context, const char *label);
    void (*output)(void *context, const char *chars, size_t length); // of device printf
    // Adds a note if a name that the compiler does not know is one of the caller's. May be NULL.
    bool (*explain_name)(void *context, const char *name, Error *error);
    void *context;
} RuntimeHooks;

bool runtime_is_device_name(const char *name); // "auto", "gpu", "gpu:N" or "sim"

// Returns at once: the GPU and the compiler start in the background.
Runtime *runtime_open(const char *device, RuntimeHooks hooks, Error *error);
void runtime_close(Runtime *runtime);

NEVER_NULL Compiler *runtime_compiler(Runtime *runtime); // which compiles for this device
NEVER_NULL Error *runtime_warnings(Runtime *runtime); // a chain, which the caller shows and clears

// These two wait for the device. Under "auto", a GPU that does not work gives way to the simulator,
// with a warning. The first answers sooner, so that compiling can begin, but after it the device
// may still change.
const DeviceInfo *runtime_wait_for_info(Runtime *runtime, Error *error);
Device *runtime_wait_for_device(Runtime *runtime, Error *error);

// These three do not wait.
const DeviceInfo *runtime_info(const Runtime *runtime); // NULL until the device has answered
bool runtime_is_ready(const Runtime *runtime);          // the device has answered, and will stay
// "NVIDIA H100", "the simulator (no NVIDIA driver is installed)"
NEVER_NULL const char *runtime_device_label(const Runtime *runtime);

// Frees what kernels have got from malloc, on the simulator. A GPU cannot.
void runtime_empty_heap(Runtime *runtime);

// The device's form of `module`, loaded on first use.
DeviceModule *runtime_load(Runtime *runtime, Module *module, Error *error);
