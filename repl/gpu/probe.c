#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "gpu/gpu.h"

static bool read_model(const char *path, char *model, size_t size) {
    FILE *file = fopen(path, "re");
    if (!file) return false;
    char line[128];
    bool found = fgets(line, sizeof line, file) && strncmp(line, "Model:", 6) == 0;
    fclose(file);
    if (!found) return false;
    const char *name = line + 6 + strspn(line + 6, " \t");
    snprintf(model, size, "%.*s", (int)strcspn(name, "\n"), name);
    return strcmp(model, "Unknown") != 0;
}

// CUDA numbers the cards in an order of its own, so a name is certain only if all of them have it.
static void name_card(GpuProbe *probe, const glob_t *cards) {
    char first[sizeof probe->text], other[sizeof probe->text];
    bool certain = cards->gl_pathc && read_model(cards->gl_pathv[0], first, sizeof first);
    for (size_t i = 1; certain && i < cards->gl_pathc; i++)
        certain = read_model(cards->gl_pathv[i], other, sizeof other) && strcmp(first, other) == 0;
    snprintf(probe->text, sizeof probe->text, "%s", certain ? first : "NVIDIA GPU");
}

static bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

// This has the dynamic linker search for the library, and complain if there is none, but not load
// it.
static bool has_driver_library(void) {
    dlerror();
    return dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) || !dlerror();
}

static const char *why_none(const GpuProbe *probe) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (probe->is_doubtful && !has_driver_library()) return "no NVIDIA driver was found";
    if (visible && (!*visible || *visible == '-')) return "CUDA_VISIBLE_DEVICES hides every GPU";
    return NULL;
}

// Windows has /dev/dxg for any maker's card, and elsewhere the driver's first user makes its files.
static bool has_device_file(void) {
    if (exists("/dev/nvidiactl") || exists("/dev/nvhost-ctrl"))
        return true; // the second is Jetson's
    return exists("/dev/dxg") && has_driver_library();
}

GpuProbe gpu_probe(int ordinal) {
    GpuProbe probe = {.is_doubtful = !has_device_file()};
    const char *reason = why_none(&probe);
    if (reason) {
        snprintf(probe.text, sizeof probe.text, "%s", reason);
        return probe;
    }
    glob_t cards = {0};
    glob("/proc/driver/nvidia/gpus/*/information", 0, NULL, &cards);
    probe.found = !cards.gl_pathc || (size_t)ordinal < cards.gl_pathc;
    if (probe.found)
        name_card(&probe, &cards);
    else
        snprintf(probe.text, sizeof probe.text, "there is no GPU %d: this machine has %zu", ordinal,
                 (size_t)cards.gl_pathc);
    globfree(&cards);
    return probe;
}

Device *gpu_find(int ordinal, GpuProbe *probe) {
    *probe = gpu_probe(ordinal);
    if (!probe->found) return NULL;
    Device *device = gpu_open(ordinal);
    if (!probe->is_doubtful) return device;
    Error error = {0};
    const DeviceInfo *info = device->ops->info(device, &error);
    if (info) snprintf(probe->text, sizeof probe->text, "%s", info->name);
    if (error.kind == ERROR_NO_GPU) {
        snprintf(probe->text, sizeof probe->text, "%s", error.message);
        probe->found = false;
        device->ops->close(device);
    }
    error_clear(&error);
    return probe->found ? device : NULL;
}
