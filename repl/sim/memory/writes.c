#include "sim/memory/writes.h"

#include "sim/memory/backups.h"
#include "sim/memory/flags.h"

static size_t target_count(const Launch *launch) {
    return launch->writable_count + launch->variable_count;
}

// The writable allocations and then the global variables. NULL for any other.
static SimAllocation *target_at(const SimMemory *memory, const Launch *launch, size_t index) {
    if (index < launch->writable_count)
        return memory_find_allocation(memory, launch->writable[index]);
    const LaunchVariable *variable = &launch->variables[index - launch->writable_count];
    SimAllocation *storage = memory_find_allocation(memory, variable->storage);
    return storage && storage->region.event.variable ? storage : NULL;
}

static bool stamps_parts(const Launch *launch, const SimAllocation *target) {
    return launch->checked && target->history.part_count > 1;
}

static void mark_foreseen(SimMemory *memory, const Launch *launch, bool is_foreseen) {
    for (size_t i = 0; i < launch->foreseen_count; i++) {
        SimAllocation *allocation = memory_find_allocation(memory, launch->foreseen[i]);
        if (allocation) allocation->is_foreseen = is_foreseen;
    }
}

void memory_permit_writes(SimMemory *memory, const Launch *launch) {
    memory->has_strayed = false;
    mark_foreseen(memory, launch, true);
    memory->is_all_writable = !launch->checked || launch->writes_anywhere;
    if (memory->is_all_writable) backups_complete_all(memory);
    for (size_t i = 0; i < target_count(launch); i++) {
        SimAllocation *target = target_at(memory, launch, i);
        if (!target) continue;
        target->region.is_writable = true;
        target->region.event.is_target = true;
        if (!stamps_parts(launch, target)) {
            backups_complete_of(target, memory);
            continue;
        }
        history_advance(&target->history);
        target->region.history = &target->history;
    }
}

void memory_settle_writes(SimMemory *memory, const Launch *launch) {
    mark_foreseen(memory, launch, false);
    if (memory->is_all_writable) memory->clock.era++;
    if (!launch->checked) heap_mark_all_written(&memory->heap);
    if (!launch->checked && launch->writes_anywhere) memory_mark_all_written(memory);
    for (size_t i = 0; i < target_count(launch); i++) {
        SimAllocation *target = target_at(memory, launch, i);
        if (!target) continue;
        MemoryRegion *region = &target->region;
        region->is_writable = false;
        region->event.is_target = false;
        region->history = NULL;
        if (!stamps_parts(launch, target)) history_mark(&target->history, 0, region->event.size);
        if (!launch->checked) flags_write(region, 0, region->event.size, NULL);
        flags_settle(region);
    }
}
