#include "runtime/device_choice.h"

#include <string.h>

#include "gpu/gpu.h"
#include "runtime/state.h"
#include "sim/sim.h"

bool runtime_is_device_name(const char *name) {
    if (!strcmp(name, "auto") || !strcmp(name, "sim") || !strcmp(name, "gpu")) return true;
    if (!text_starts_with(name, "gpu:")) return false;
    const char *ordinal = name + strlen("gpu:");
    size_t digits = strspn(ordinal, "0123456789");
    return digits > 0 && digits < 5 && !ordinal[digits];
}

static bool use_simulator(Runtime *runtime, const char *why, Error *error) {
    Device *simulator = sim_open(error);
    if (!simulator) return false;
    if (runtime->device) runtime->device->ops->close(runtime->device);
    runtime->device = simulator;
    runtime->may_fall_back = false;
    text_truncate(&runtime->device_label, 0);
    text_printf(&runtime->device_label, "the simulator (%s)", why);
    return true;
}

// `error` says why the GPU is of no use.
static bool fall_back(Runtime *runtime, Error *error) {
    if (!runtime->may_fall_back || error_is_interrupt(error)) return false;
    if (!use_simulator(runtime, error->message, error)) return false;
    Error *warning = error_append(&runtime->warnings);
    error_set(warning, "the GPU cannot be used, so kernels run on %s",
              runtime_device_label(runtime));
    text_puts(&warning->notes, text_string(&error->notes));
    error_clear(error);
    runtime->info = runtime->device->ops->info(runtime->device, error);
    return true;
}

static bool has_compiler(Runtime *runtime, const DeviceInfo *info, Error *error) {
    if (info->is_simulator) return true;
    return compiler_serve_card(runtime->compiler, info->architecture, info->driver_version, error);
}

const DeviceInfo *runtime_wait_for_info(Runtime *runtime, Error *error) {
    if (runtime->info) return runtime->info;
    const DeviceInfo *info = runtime->device->ops->info(runtime->device, error);
    if (info && has_compiler(runtime, info, error))
        runtime->info = info;
    else
        fall_back(runtime, error);
    return runtime->info;
}

// A card that is full, or that another program has to itself, answers and then refuses all work.
static bool does_work(Device *device, Error *error) {
    DeviceAddress address = 0;
    if (!device->ops->alloc(device, 1, &address, error)) return false;
    uint8_t byte;
    bool ok = device->ops->read(device, address, &byte, NULL, 1, error);
    device->ops->free(device, address);
    return ok;
}

Device *runtime_wait_for_device(Runtime *runtime, Error *error) {
    if (!runtime_wait_for_info(runtime, error)) return NULL;
    if (runtime->may_fall_back && !does_work(runtime->device, error)) {
        if (!fall_back(runtime, error)) return NULL;
    }
    runtime->may_fall_back = false;
    return runtime->device;
}

const DeviceInfo *runtime_info(const Runtime *runtime) {
    return runtime->info;
}

bool runtime_is_ready(const Runtime *runtime) {
    return runtime->info && !runtime->may_fall_back;
}

const char *runtime_device_label(const Runtime *runtime) {
    return text_string(&runtime->device_label);
}

bool device_choice_open(Runtime *runtime, const char *name, Error *error) {
    if (!strcmp(name, "sim")) return use_simulator(runtime, "as asked", error);
    const char *colon = strchr(name, ':');
    int ordinal = colon ? (int)strtol(colon + 1, NULL, 10) : 0;
    GpuProbe probe;
    runtime->may_fall_back = !strcmp(name, "auto");
    runtime->device = gpu_find(ordinal, &probe);
    if (runtime->device) {
        text_puts(&runtime->device_label, probe.text);
        return true;
    }
    if (runtime->may_fall_back) return use_simulator(runtime, probe.text, error);
    error_set(error, "cannot use the GPU: %s", probe.text);
    error_note(error, "`--device sim` runs kernels on the simulator.");
    return false;
}
