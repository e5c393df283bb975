#include "hostbuild/device_half.h"

#include "compile/adopted.h"
#include "compile/child_queue.h"
#include "hostbuild/inputs.h"
#include "hostbuild/kernel_names.h"
#include "hostbuild/tool.h"
#include "ptx/ptx.h"

static const Source *find_source(void *job, const char *name) {
    return inputs_find_source(job, name);
}

static Module *build_module(DeviceHalf *half, const InputFile *file,
                            const KernelInstance *instances, const Kernel **kernels, Error *error) {
    size_t count = file->kernels.count;
    if (!file->ptx) {
        InstanceRequest request = {file->path, instances, .count = count};
        return instances_build(half->compiler, &request, kernels, error);
    }
    const char **symbols = ARENA_ARRAY(&half->job->arena, const char *, count);
    for (size_t i = 0; i < count; i++) symbols[i] = file->kernels.items[i].registered;
    AdoptedPtx adopted = {file->ptx, symbols, instances, count, find_source, half->job};
    return adopted_build(half->compiler, &adopted, kernels, error);
}

// Two of nvcc's files register a template's instance under one name, which is harmless. They also
// do so with static kernels, whose bodies may differ.
static bool add_kernel(DeviceHalf *half, const char *name, RegisteredKernel kernel, Error *error) {
    void **place = table_place(&half->kernels, name, strlen(name));
    const RegisteredKernel *other = *place;
    if (other && !*kernel.instance.template_arguments)
        return error_set(error, "%s and %s need nvcc, and both have a kernel named `%s`",
                         other->file->name, kernel.file->name, kernel.instance.name);
    *place = arena_copy(&half->job->arena, &kernel, sizeof kernel);
    return true;
}

static bool build_file(DeviceHalf *half, const InputFile *file, Error *error) {
    Arena *arena = &half->job->arena;
    size_t count = file->kernels.count;
    KernelInstance *instances = ARENA_ARRAY(arena, KernelInstance, count);
    const Kernel **kernels = ARENA_ARRAY(arena, const Kernel *, count);
    for (size_t i = 0; i < count; i++)
        instances[i] = kernel_names_read(arena, file, &file->kernels.items[i]);
    Module *module = build_module(half, file, instances, kernels, error);
    if (!module) return false;
    module->holds++;
    half->modules[file - half->job->files.items] = module;
    for (size_t i = 0; i < count; i++) {
        RegisteredKernel kernel = {file, instances[i], kernels[i]};
        if (!add_kernel(half, file->kernels.items[i].registered, kernel, error)) return false;
    }
    return true;
}

bool device_half_build(DeviceHalf *half, InputFile **refused, Error *error) {
    half->modules = ARENA_ARRAY(&half->job->arena, Module *, half->job->files.count);
    VEC_EACH (file, &half->job->files) {
        if (file->kind != FILE_CUDA || build_file(half, file, error)) continue;
        if (!file->ptx) *refused = file;
        return false;
    }
    return true;
}

void device_half_release(DeviceHalf *half) {
    for (size_t i = 0; half->modules && i < half->job->files.count; i++)
        if (half->modules[i]) half->modules[i]->holds--;
    half->modules = NULL;
    table_free(&half->kernels);
}

const RegisteredKernel *device_half_kernel(const DeviceHalf *half, const char *name, Error *error) {
    const RegisteredKernel *registered = table_get(&half->kernels, name);
    if (registered) return registered;
    error_set(error, "the program launched a kernel that is in none of its source files");
    error_note(error,
               "Device code in an object file or a library cannot be run. Give its .cu file.");
    return NULL;
}

const Kernel *device_half_variant(DeviceHalf *half, const RegisteredKernel *registered, bool debug,
                                  const Probe *probe, Error *error) {
    const InputFile *file = registered->file;
    if (file->ptx && !probe) return registered->kernel;
    if (file->ptx) {
        error_set(error, "`%s` cannot be stepped through, or asked for a value at a line",
                  registered->kernel->name);
        error_note(error, "nvcc had to build %s. `trace`, `check` and `profile` still work.",
                   file->name);
        return NULL;
    }
    InstanceRequest request = {file->path, &registered->instance, 1, debug, probe};
    const Kernel *kernel = NULL;
    return instances_build(half->compiler, &request, &kernel, error) ? kernel : NULL;
}

// Only the one kernel, since a library instantiates dozens.
static bool assemble_with_nvcc(BuildJob *job, const RegisteredKernel *registered, Text *log,
                               Error *error) {
    const char *ptx = registered->kernel->module->ptx_text;
    const char *path = workspace_put(&job->workspace, ptx, strlen(ptx), ".ptx", error);
    if (!path || !workspace_start_build(&job->workspace, error)) return false;
    Arena *arena = &job->arena;
    BuildTool tool = {.temporary_folder = job->workspace.scratch};
    tool_add(&tool, job->toolchain.nvcc, "-ccbin", job->toolchain.cxx, "-cubin", path);
    tool_add(&tool, arena_printf(arena, "-arch=sm_%d", job->architecture));
    const char *entry = registered->kernel->function->name;
    // Code that launches a kernel cannot be assembled without it.
    bool is_whole = ptx_find_variable(registered->kernel->module->ptx, CHILD_QUEUE_VARIABLE);
    tool_add(&tool, is_whole ? "-Xptxas=-v" : arena_printf(arena, "-Xptxas=-v,-e,%s", entry));
    tool_add(&tool, "-o", job_scratch_path(job, registered->file, ".cubin"));
    bool ok = tool_run(&tool, error);
    if (ok && !tool.succeeded) {
        ok = error_set(error, "nvcc cannot assemble `%s`", registered->kernel->name);
        error_note(error, "%s", text_string(&tool.output));
    }
    text_puts(log, text_string(&tool.output));
    tool_free(&tool);
    workspace_end_build(&job->workspace);
    return ok;
}

bool device_half_assemble(DeviceHalf *half, const RegisteredKernel *registered, Text *log,
                          Error *error) {
    if (registered->file->ptx) return assemble_with_nvcc(half->job, registered, log, error);
    Text cubin = {0};
    bool ok = compiler_assemble(half->compiler, registered->kernel, half->job->architecture, &cubin,
                                log, error);
    text_free(&cubin);
    return ok;
}

// Our stubs register "FILE:NAME", and nvcc's the variable's symbol.
const Variable *device_half_variable(const DeviceHalf *half, const char *name, Module **module,
                                     Error *error) {
    char *colon;
    size_t number = strtoul(name, &colon, 10);
    bool has_number = *colon == ':';
    if (has_number) name = colon + 1;
    for (size_t i = 0; i < half->job->files.count; i++) {
        if (has_number ? i != number : !half->job->files.items[i].ptx) continue;
        *module = half->modules[i];
        const Variable *variable = *module ? instances_find_variable(*module, name) : NULL;
        if (variable) return variable;
    }
    error_set(error, "host code has the variable `%s`, but device code does not", name);
    return NULL;
}
