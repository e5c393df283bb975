#include "runtime/runtime.h"

#include <string.h>

#include "runtime/copies.h"
#include "runtime/device_choice.h"
#include "runtime/leads.h"
#include "runtime/mirrors.h"
#include "runtime/registry.h"
#include "runtime/survey.h"

// Code is compiled for this where no device has said what it is.
enum { DEFAULT_ARCHITECTURE = 90 };

Compiler *runtime_compiler(Runtime *runtime) {
    return runtime->compiler;
}

Error *runtime_warnings(Runtime *runtime) {
    return &runtime->warnings;
}

DeviceModule *runtime_load(Runtime *runtime, Module *module, Error *error) {
    Device *device = runtime_wait_for_device(runtime, error);
    if (!device) return NULL;
    if (!module->loaded) module->loaded = device->ops->load(device, module->ptx);
    return module->loaded;
}

void runtime_empty_heap(Runtime *runtime) {
    if (!runtime->info || !runtime->info->is_simulator) return;
    Error impossible = {0}; // nothing is allocated
    runtime->device->ops->write_heap(runtime->device, &(HeapImage){0}, &impossible);
    error_clear(&impossible);
}

static int architecture(void *context) {
    // Whatever then needs the device reports why there is none.
    Error ignored = {0};
    const DeviceInfo *info = runtime_wait_for_info(context, &ignored);
    error_clear(&ignored);
    return info ? info->architecture : DEFAULT_ARCHITECTURE;
}

static void retire(void *context, Module *module) {
    Runtime *runtime = context;
    survey_forget_module(runtime, module);
    leads_forget_module(runtime, module);
    outcomes_forget(&runtime->outcomes);
    if (module->loaded) runtime->device->ops->unload(runtime->device, module->loaded);
    free(module->notes);
}

static bool explain_name(void *context, const char *name, Error *error) {
    const RuntimeHooks *hooks = &((Runtime *)context)->hooks;
    return hooks->explain_name && hooks->explain_name(hooks->context, name, error);
}

static bool check_room(void *context, const char *name, uint64_t bytes, Error *error) {
    const DeviceInfo *info = runtime_wait_for_info(context, error);
    if (!info) return false;
    if (bytes <= info->memory_bytes) return true;
    Text sizes = {0};
    text_put_bytes(&sizes, bytes);
    text_puts(&sizes, ", and the device has ");
    text_put_bytes(&sizes, info->memory_bytes);
    error_raise(error, ERROR_LIMIT, (Span){0}, "out of memory: `%s` needs %s", name, sizes.chars);
    text_free(&sizes);
    return false;
}

Runtime *runtime_open(const char *device, RuntimeHooks hooks, Error *error) {
    Runtime *runtime = mem_alloc(sizeof *runtime);
    runtime->hooks = hooks;
    if (!device_choice_open(runtime, device, error)) {
        free(runtime);
        return NULL;
    }
    runtime->compiler = compiler_open((CompilerHooks){.architecture = architecture,
                                                      .retire = retire,
                                                      .context = runtime,
                                                      .explain = explain_name,
                                                      .check_room = check_room});
    compiler_warm_up(runtime->compiler);
    return runtime;
}

void runtime_close(Runtime *runtime) {
    compiler_close(runtime->compiler);
    copies_close(runtime);
    leads_close(runtime);
    registry_close(runtime);
    // Closing a device frees all its memory at once.
    runtime->device->ops->close(runtime->device);
    mirrors_close(runtime);
    if (runtime->replica_device) runtime->replica_device->ops->close(runtime->replica_device);
    error_clear(&runtime->warnings);
    text_free(&runtime->device_label);
    text_free(&runtime->last_queued);
    table_free(&runtime->surveys);
    outcomes_forget(&runtime->outcomes);
    arena_free(&runtime->types);
    free(runtime);
}
