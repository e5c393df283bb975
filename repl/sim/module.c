#include "sim/module.h"

#include <string.h>

#include "sim/memory/flags.h"
#include "sim/translate/translate.h"

SimModule *module_load(const PtxModule *ptx) {
    SimModule *module = mem_alloc(sizeof *module);
    module->ptx = ptx;
    module->addresses = mem_alloc((ptx->variable_count + 1) * sizeof(uint64_t));
    return module;
}

static void forget_places(SimModule *module, SimMemory *memory) {
    VEC_EACH (program, &module->programs) translate_free(*program);
    VEC_FREE(&module->programs);
    VEC_EACH (own, &module->own) memory_drop(memory, (*own)->extent.start);
    VEC_FREE(&module->own);
    memset(module->addresses, 0, module->ptx->variable_count * sizeof *module->addresses);
}

void module_unload(SimModule *module, SimMemory *memory) {
    forget_places(module, memory);
    free(module->addresses);
    free(module);
}

static MemoryRegion *region_for(SimAllocation *allocation, const PtxVariable *variable) {
    return variable->space == PTX_CONST ? &allocation->constant : &allocation->region;
}

static void initialise(const SimModule *module, SimAllocation *own) {
    const PtxVariable *variable = own->region.event.variable;
    ptx_put_initial_value(own->region.bytes, variable, module->addresses);
    flags_write(&own->region, 0, variable->size, NULL);
}

static bool needs_place(const SimModule *module, const PtxVariable *variable) {
    if (module->addresses[variable->index] || variable->is_extern) return false;
    return variable->space == PTX_CONST || variable->space == PTX_GLOBAL;
}

static bool place_variables(SimModule *module, SimMemory *memory, const PtxReach *reach,
                            Error *error) {
    size_t first = module->own.count;
    for (size_t i = 0; i < module->ptx->variable_count; i++) {
        const PtxVariable *variable = module->ptx->variables[i];
        if (!reach->variables[i] || !needs_place(module, variable)) continue;
        SimAllocation *own =
            memory_add(memory, variable->size, memory_private_address(memory), error);
        if (!own) {
            forget_places(module, memory);
            return false;
        }
        own->region.event.variable = variable;
        own->constant.event.variable = variable;
        own->region.is_writable = variable->space == PTX_GLOBAL;
        module->addresses[i] = region_for(own, variable)->event.start;
        VEC_PUSH(&module->own, own);
    }
    for (size_t i = first; i < module->own.count; i++) initialise(module, module->own.items[i]);
    return true;
}

static Program *find_program(SimMemory *memory, const Launch *launch, ExtraEvents extra_events,
                             Error *error) {
    SimModule *module = sim_module_of(launch);
    VEC_EACH (known, &module->programs)
        if ((*known)->kernel->ptx == launch->kernel &&
            !memcmp(&(*known)->extra_events, &extra_events, sizeof extra_events))
            return *known;
    PtxReach reach = ptx_reach(module->ptx, launch->kernel);
    Program *program = NULL;
    if (place_variables(module, memory, &reach, error)) {
        program =
            translate_kernel(module->ptx, launch->kernel, &reach, module->addresses, extra_events);
        VEC_PUSH(&module->programs, program);
    }
    ptx_reach_free(&reach);
    return program;
}

// One of a launch's variables. It is NULL if the module lacks it or the storage cannot hold it.
typedef struct Stored {
    const PtxVariable *variable;
    MemoryRegion *region;
    const MemoryRegion *storage; // the same bytes as global memory
} Stored;

static Stored find_stored(const SimMemory *memory, const Launch *launch, size_t index) {
    const LaunchVariable *named = &launch->variables[index];
    const PtxVariable *variable = ptx_find_variable(sim_module_of(launch)->ptx, named->symbol);
    SimAllocation *storage = memory_find_allocation(memory, named->storage);
    if (!variable || !storage || storage->extent.bytes < variable->size) return (Stored){0};
    return (Stored){variable, region_for(storage, variable), &storage->region};
}

// False if a variable already lies somewhere else.
static bool place_in_storage(const SimMemory *memory, const Launch *launch) {
    for (size_t i = 0; i < launch->variable_count; i++) {
        Stored stored = find_stored(memory, launch, i);
        if (!stored.variable) continue;
        uint64_t *address = &sim_module_of(launch)->addresses[stored.variable->index];
        if (*address && *address != stored.region->event.start) return false;
        *address = stored.region->event.start;
    }
    return true;
}

Program *module_begin_launch(SimMemory *memory, const Launch *launch, ExtraEvents extra_events,
                             Error *error) {
    SimModule *module = sim_module_of(launch);
    if (!place_in_storage(memory, launch)) {
        forget_places(module, memory);
        place_in_storage(memory, launch);
    }
    Program *program = find_program(memory, launch, extra_events, error);
    if (!program) return NULL;

    VEC_EACH (own, &module->own)
        VEC_PUSH(&memory->variables, region_for(*own, (*own)->region.event.variable));
    for (size_t i = 0; i < launch->variable_count; i++) {
        Stored stored = find_stored(memory, launch, i);
        if (!stored.variable) continue;
        stored.region->event.variable = stored.variable;
        if (stored.variable->space != PTX_CONST) continue;
        VEC_PUSH(&memory->variables, stored.region);
        stored.region->flags = stored.storage->flags;
        stored.region->written_prefix = stored.storage->written_prefix;
    }
    return program;
}

void module_end_launch(SimMemory *memory, const Launch *launch) {
    memory->variables.count = 0;
    for (size_t i = 0; i < launch->variable_count; i++) {
        Stored stored = find_stored(memory, launch, i);
        if (!stored.variable) continue;
        stored.region->event.variable = NULL;
        if (stored.variable->space == PTX_CONST) stored.region->flags = NULL;
    }
}
