#include "program/kernels.h"

#include <driver_types.h>
#include <stdio.h>

#include "compile/embedded.h"
#include "measure/demand.h"
#include "measure/occupancy.h"
#include "program/api_launch.h"
#include "program/pages.h"
#include "runtime/limits.h"
#include "runtime/notes.h"

ProgramKernel *kernels_at(RunningProgram *program, uint32_t number) {
    if (number < program->kernels.count) return &program->kernels.items[number];
    Error error = {0};
    error_set(&error, "the program has overwritten the memory of the CUDA runtime");
    program_fail(program, &error);
    return NULL;
}

static bool are_same_but_for_blanks(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, " ");
        b += strspn(b, " ");
        if (*a != *b) return false;
        if (!*a) return true;
    }
}

bool kernels_is_called(const Kernel *kernel, const char *name) {
    const char *full = kernel->name;
    size_t length = strcspn(full, "<");
    size_t asked = strcspn(name, "<");
    if (name[asked] && !are_same_but_for_blanks(full + length, name + asked)) return false;
    if (asked > length || strncmp(full + length - asked, name, asked) != 0) return false;
    return asked == length || full[length - asked - 1] == ':';
}

uint64_t kernels_count_passes(const RunningProgram *program, const char *name) {
    uint64_t count = 0;
    VEC_EACH (entry, &program->kernels) {
        if (kernels_is_called(entry->kernel, name)) count += entry->passes;
    }
    return count;
}

bool kernels_reset_variables(RunningProgram *program, Error *error) {
    const Module *module;
    for (size_t i = 0; (module = hostbuild_module(program->host, i)); i++)
        if (!buffer_reset_variables(program->runtime, module, error)) return false;
    return true;
}

static const Kernel *compile_library_kernel(RunningProgram *program, const char *name,
                                            Error *error) {
    lessons_remark(&program->lessons,
                   "cuBLAS calls run curepl's own plain kernels, so their times are not cuBLAS's");
    Snippet snippet = {0};
    text_puts(&snippet.text, embedded_find("repl/program/blas.cu")->text);
    Compiler *compiler = runtime_compiler(program->runtime);
    const Kernel *kernel = compiler_generate(compiler, &snippet, name, NULL, NULL, error);
    snippet_free(&snippet);
    if (kernel) kernel->module->holds++;
    return kernel;
}

static bool has_system_scope(const PtxFunction *function) {
    for (size_t i = 0; i < function->instruction_count; i++)
        if (ptx_has_modifier(&function->instructions[i], "sys")) return true;
    return false;
}

int kernels_serve_find(RunningProgram *program) {
    const char *name = program->payload;
    bool is_library = program->request.is_library;
    Error error = {0};
    const Kernel *kernel = is_library ? compile_library_kernel(program, name, &error)
                                      : hostbuild_kernel(program->host, name, &error);
    if (!kernel) return program_fail(program, &error);
    const PtxFunction *function = kernel->function;
    ProgramKernel found = {.registered = is_library ? NULL : mem_strdup(name), .kernel = kernel};
    found.talks_to_host = has_system_scope(function);
    if (function->shared_bytes < API_DEFAULT_SHARED_BYTES)
        found.most_shared_bytes = API_DEFAULT_SHARED_BYTES - function->shared_bytes;
    program->reply.values[0] = program->kernels.count;
    program->reply.values[1] = function->param_count;
    VEC_PUSH(&program->kernels, found);
    if (function->param_bytes > PROTOCOL_MAX_PAYLOAD) {
        error_set(&error, "the parameters of `%s` take more than 32 KiB", kernel->name);
        return program_fail(program, &error);
    }
    ProtocolParam *params = (ProtocolParam *)program_data(program);
    for (size_t i = 0; i < function->param_count; i++)
        params[i] = (ProtocolParam){function->params[i]->offset, function->params[i]->size};
    return 0;
}

int kernels_serve_find_variable(RunningProgram *program) {
    Error error = {0};
    Module *module;
    const Variable *variable = hostbuild_variable(program->host, program->payload, &module, &error);
    if (!variable) return program_fail(program, &error);
    Buffer *buffer = buffer_of_symbol(program->runtime, module, variable->symbol, &error);
    if (!buffer) return program_fail(program, &error);
    if (program->request.is_managed) {
        ProgramAllocation *allocation = allocations_adopt(&program->allocations, buffer);
        pages_add(program, allocation, false);
        VEC_PUSH(&program->managed_variables, allocation);
    }
    program->reply.values[0] = buffer->address;
    program->reply.values[1] = buffer->bytes;
    return 0;
}

// The simulator answers as an H100 does, so that a program sizes its launches as it would there.
static DeviceInfo describe_card(const RunningProgram *program) {
    DeviceInfo info = *runtime_info(program->runtime);
    if (!info.is_simulator) return info;
    const Architecture *architecture = architecture_or_hopper(info.architecture);
    info.multiprocessors = H100_MULTIPROCESSORS;
    info.multiprocessor_threads = architecture->threads;
    info.multiprocessor_blocks = architecture->blocks;
    info.multiprocessor_registers = MULTIPROCESSOR_REGISTERS;
    info.multiprocessor_shared_bytes = architecture->shared_kib << 10;
    info.reserved_shared_bytes = 1 << 10;
    info.constant_bytes = 64 << 10;
    info.cache_bytes = 50 << 20;
    info.clock_khz = 1980000;
    info.memory_clock_khz = 2619000;
    info.memory_bus_bits = 5120;
    return info;
}

int kernels_serve_describe_card(RunningProgram *program) {
    ProtocolCard *card = (ProtocolCard *)program_data(program);
    *card = (ProtocolCard){.info = describe_card(program)};
    snprintf(card->name, sizeof card->name, "%s%s", card->info.is_simulator ? "curepl " : "",
             card->info.name);
    card->info.name = NULL;
    return 0;
}

static uint32_t resident_blocks(const ProtocolResources *resources, uint32_t threads,
                                uint64_t dynamic_bytes) {
    const Architecture *architecture = architecture_or_hopper((int)resources->architecture);
    uint64_t shared_bytes = resources->shared_bytes + dynamic_bytes;
    return occupancy_of(architecture, threads, resources->registers, shared_bytes).blocks;
}

bool kernels_assemble(RunningProgram *program, ProgramKernel *entry, Error *error) {
    if (entry->is_assembled) return true;
    const Kernel *kernel = entry->kernel;
    const DeviceInfo *info = runtime_info(program->runtime);
    Text log = {0};
    Demand demand;
    bool ok = hostbuild_assemble(program->host, entry->registered, &log, error);
    if (ok) ok = demand_read(kernel->module->ptx, kernel->function, log.chars, &demand, error);
    text_free(&log);
    if (!ok) return false;
    entry->resources = (ProtocolResources){.registers = demand.registers,
                                           .shared_bytes = demand.shared_bytes,
                                           .local_bytes = demand.local_bytes,
                                           .constant_bytes = demand.constant_bytes,
                                           .architecture = info->architecture};
    uint64_t threads = dim3_volume(kernel->function->max_threads);
    if (!threads) threads = info->max_block_threads;
    while (threads > WARP_LANES && !resident_blocks(&entry->resources, threads, 0))
        threads -= WARP_LANES;
    entry->resources.max_block_threads = threads;
    entry->is_assembled = true;
    kernel_notes(kernel)->registers = MAX(demand.registers, 1);
    return true;
}

int kernels_serve_resources(RunningProgram *program) {
    const ProtocolLaunch *launch = &program->request.launch;
    ProgramKernel *entry = kernels_at(program, launch->kernel);
    Error error = {0};
    if (!entry || !entry->registered) return API_WOULD_CRASH;
    if (!kernels_assemble(program, entry, &error)) return program_fail(program, &error);
    ProtocolResources resources = entry->resources;
    resources.max_dynamic_shared_bytes = entry->most_shared_bytes;
    bool fits = launch->block.x && launch->block.x <= resources.max_block_threads;
    if (fits && launch->shared_bytes <= entry->most_shared_bytes)
        resources.resident_blocks =
            resident_blocks(&resources, launch->block.x, launch->shared_bytes);
    memcpy(program_data(program), &resources, sizeof resources);
    return 0;
}

int kernels_serve_allow_shared(RunningProgram *program) {
    const ProtocolRequest *request = &program->request;
    ProgramKernel *entry = kernels_at(program, request->launch.kernel);
    if (!entry) return API_WOULD_CRASH;
    Error lesson = {0};
    if (!limits_check_shared(runtime_info(program->runtime), (int64_t)request->launch.shared_bytes,
                             entry->kernel->function->shared_bytes, &lesson))
        return lessons_of_check(&program->lessons, request->site, cudaErrorInvalidValue, &lesson);
    entry->most_shared_bytes = request->launch.shared_bytes;
    return 0;
}

void kernels_free(RunningProgram *program) {
    VEC_EACH (entry, &program->kernels) {
        if (!entry->registered) entry->kernel->module->holds--;
        free(entry->registered);
    }
    VEC_FREE(&program->kernels);
    VEC_FREE(&program->managed_variables);
}
