#include "sim/engine/place.h"

#include <string.h>

#include "sim/engine/findings.h"

GangPlace place_of_local(const Gang *gang, uint64_t address) {
    Frame *frame = gang->frame;
    unsigned depth = address_depth(address);
    while (frame->depth > depth) frame = frame->caller;
    if (frame->depth != depth || address_number(address) >= frame->function->region_count)
        return (GangPlace){0};
    frame->is_touched = true;
    const MemoryRegion *region = &frame->function->regions[address_number(address)];
    return (GangPlace){region, region->event.start + ((uint64_t)depth << DEPTH_SHIFT),
                       (uintptr_t)frame->memory + region->frame_offset,
                       frame->function->frame_bytes, false};
}

static const MemoryRegion *nearest_shared(const Program *program, uint64_t address) {
    int64_t number = (int32_t)(address - SHARED_ORIGIN) >> program->shared_shift;
    if (!program->shared.count) return NULL;
    return &program->shared.items[MIN((uint64_t)MAX(number, 0), program->shared.count - 1)];
}

static GangPlace nearest_place(const Gang *gang, uint64_t address) {
    const RunningGrid *grid = gang->block->grid;
    const Program *program = grid->program;
    switch (address >> WINDOW_SHIFT) {
    case WINDOW_GLOBAL:
        if (address >= HEAP_START) return place_of(gang, heap_find(&grid->memory->heap, address));
        if (region_holds(&grid->memory->heap.foreign, address))
            return place_of(gang, &grid->memory->heap.foreign);
        return place_of(gang, memory_nearest(grid->memory, address));
    case WINDOW_CONSTANT: return place_of(gang, memory_nearest(grid->memory, address));
    case WINDOW_SHARED: return place_of(gang, nearest_shared(program, address));
    case WINDOW_LOCAL: return place_of_local(gang, address);
    case WINDOW_PARAM:
        if (address_number(address) >= program->kernel->ptx->param_count) return (GangPlace){0};
        return place_of(gang, &program->params[address_number(address)]);
    default: return (GangPlace){0};
    }
}

static bool is_in_space(const Access *access, MemorySpace space) {
    switch (access->space) {
    // The compiler takes a pointer that a kernel finds in a buffer for a global one.
    case PTX_GLOBAL: return space == SPACE_GLOBAL || space == SPACE_CONSTANT;
    case PTX_SHARED: return space == SPACE_SHARED;
    case PTX_CONST: return space == SPACE_CONSTANT;
    case PTX_LOCAL:
    case PTX_PARAM: return space == SPACE_LOCAL || space == SPACE_PARAM;
    default: return true;
    }
}

static bool is_allowed(const Gang *gang, const Access *access, const MemoryRegion *region) {
    if (!is_in_space(access, region->event.space)) return false;
    if (access->op == MEMORY_ATOMIC && region->event.space == SPACE_LOCAL) return false;
    if (access->op == MEMORY_LOAD) return true;
    if (region->event.is_heap) return !gang->grid->launch->guards_heap;
    if (region->is_writable) return true;
    return region->event.space == SPACE_GLOBAL && gang->block->grid->memory->is_all_writable;
}

bool place_look_up(Gang *gang, const Access *access, uint64_t address) {
    GangPlace place = nearest_place(gang, address);
    if (!place.region || !is_allowed(gang, access, place.region)) return false;
    // Frames come and go, and another block may free what came from the heap.
    bool lasts = address >> WINDOW_SHIFT != WINDOW_LOCAL && !place.region->event.is_heap;
    AccessSite *site = &gang->sites[access->number];
    site->place = place;
    site->size = lasts ? place.region->event.size : 0;
    return true;
}

static bool is_of_module(const PtxModule *module, const PtxVariable *variable) {
    if (variable->space == PTX_LOCAL) return true;
    return variable->index < module->variable_count &&
           module->variables[variable->index] == variable;
}

Fault place_describe(const Gang *gang, const Access *access, const GangPlace *place, FaultKind kind,
                     uint64_t address) {
    static const MemorySpace spaces[] = {SPACE_GLOBAL, SPACE_GLOBAL,   SPACE_SHARED,
                                         SPACE_LOCAL,  SPACE_CONSTANT, SPACE_PARAM};
    Fault fault = {.kind = kind,
                   .space = spaces[access->space],
                   .op = access->op,
                   .size = access->size,
                   .address = address};
    if (address >> WINDOW_SHIFT == WINDOW_CONSTANT) fault.address %= WINDOW_START(1);
    if (!place->region || !is_in_space(access, place->region->event.space)) return fault;
    const PtxModule *module = gang->block->grid->program->module;
    const PtxVariable *variable = place->region->event.variable;
    fault.space = place->region->event.space;
    if (variable && is_of_module(module, variable)) {
        fault.symbol = variable->name;
        fault.symbol_size = place->region->event.size;
        fault.address = address - place->start;
    }
    return fault;
}

static void find_heap_cause(const MemoryRegion *block, Fault *fault) {
    enum { REACH = 8 << 20 };
    if (!block->event.is_heap) return;
    fault->heap_offset = (int64_t)(fault->address - block->event.start);
    fault->symbol_size = block->event.size;
    // A later block that takes the place of a freed one lies far from it.
    bool is_near = fault->heap_offset >= -REACH && fault->heap_offset < 3 * (int64_t)REACH;
    fault->cause = block->event.size && is_near ? CAUSE_HEAP_OVERRUN : CAUSE_HEAP_FREED;
}

// Of an access that is in no region which it may use.
static void find_stray_cause(const Access *access, const GangPlace *place, uint64_t address,
                             Fault *fault) {
    if (place->region && is_in_space(access, place->region->event.space)) {
        find_heap_cause(place->region, fault);
        return;
    }
    if (address >> WINDOW_SHIFT == WINDOW_LOCAL && address_offset_is_small(address))
        fault->cause = CAUSE_STALE_LOCAL;
    if (address - SHARED_ORIGIN <= UINT32_MAX && access->space != PTX_SHARED)
        fault->cause = CAUSE_STALE_SHARED;
}

// Of an access that is inside a region, and does what that memory does not allow.
static void find_misuse(Fault *fault) {
    if (fault->space == SPACE_GLOBAL) {
        fault->kind = FAULT_NOT_WRITABLE;
        return;
    }
    fault->kind = FAULT_OTHER;
    fault->message = "a write to a constant parameter";
    if (fault->space == SPACE_CONSTANT) {
        fault->cause = CAUSE_CONSTANT_WRITE;
        fault->message = "a write to constant memory";
    } else if (fault->space == SPACE_LOCAL) {
        fault->cause = CAUSE_LOCAL_ATOMIC;
        fault->message = "an atomic on local memory";
    }
}

void place_refuse(Gang *gang, const Op *op, const Access *access, uint64_t address, Mask lanes) {
    const GangPlace nearest = nearest_place(gang, address), *place = &nearest;
    Fault fault = place_describe(gang, access, place, FAULT_OUT_OF_BOUNDS, address);
    if (!place_holds(place, address, access->size) ||
        !is_in_space(access, place->region->event.space))
        find_stray_cause(access, place, address, &fault);
    else if (address & (access->alignment - 1))
        fault.kind = FAULT_MISALIGNED;
    else
        find_misuse(&fault);
    gang->worker->fuel -= mask_count(lanes);
    findings_fault(gang, op, lanes, fault);
}

FramePlace place_in_frame(const Gang *gang, const GangPlace *place) {
    if (!place->lane_stride) return (FramePlace){0};
    const Frame *frame = gang->frame;
    while (frame->depth > address_depth(place->start)) frame = frame->caller;
    return (FramePlace){frame->function->ptx, frame->depth, place->region->frame_offset};
}

FramePlace access_frame_place(const Gang *gang, uint64_t address) {
    GangPlace place = nearest_place(gang, address);
    if (!place_holds(&place, address, 1)) return (FramePlace){0};
    FramePlace found = place_in_frame(gang, &place);
    found.offset += address - place.start;
    return found;
}

bool access_peek(Gang *gang, unsigned lane, uint64_t address, void *to, size_t size) {
    GangPlace place = nearest_place(gang, address);
    if (!place_holds(&place, address, size)) return false;
    memcpy(to, (const void *)(place.bytes + address - place.start + lane * place.lane_stride),
           size);
    return true;
}
