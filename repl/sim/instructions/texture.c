// Texture fetches, and the loads and stores of surfaces. Each texel is an access to global memory.
#include <string.h>

#include "ptx/texture.h"
#include "sim/engine/events.h"
#include "sim/engine/findings.h"
#include "sim/instructions/instructions.h"
#include "sim/semantics/filtering.h"

// The sources. A surface's values follow the coordinates, and so does a fetch's level.
enum { HANDLE, LAYER, COORDINATES, LEVEL = COORDINATES + 3, VALUES = LEVEL };
enum { CHANNELS = 4 };

typedef uint64_t LaneWords[GANG_LANES];

typedef struct Fetch {
    Access access;
    FetchForm form;
    TexelClass wanted;
    unsigned gathered_channel;
    bool has_gradients;
} Fetch;

typedef enum BoundaryMode { BOUNDARY_TRAP, BOUNDARY_CLAMP, BOUNDARY_ZERO } BoundaryMode;

typedef struct SurfaceAccess {
    Access access;
    unsigned dimensions;
    bool has_layer;
    BoundaryMode mode;
    uint32_t part_bytes; // of each value
} SurfaceAccess;

static void read_sources(const Gang *gang, const Op *op, LaneWords *sources) {
    for (size_t i = 0; i < op->source_count; i++) {
        const Operand *source = &op->sources[i];
        EACH_BIT (warp, gang->warps)
            value_read_warp(gang, value_at(gang, source), source->width, warp,
                            sources[i] + (size_t)warp * WARP_LANES);
    }
}

// Takes from `left` the lanes that have the same handle as its first. NULL if they have faulted.
static const Texture *take_object(Gang *gang, const Op *op, const uint64_t *handles, Mask *left,
                                  Mask *lanes) {
    uint64_t handle = handles[mask_first(left)];
    *lanes = *left;
    if (!value_is_uniform(value_at(gang, &op->sources[HANDLE]))) {
        *lanes = (Mask){0};
        EACH_LANE (lane, *left)
            if (handles[lane] == handle) mask_add(lanes, lane);
    }
    *left = mask_without(*left, *lanes);
    const Texture *texture = launch_find_texture(gang->block->grid->launch, handle);
    if (texture && texture_is_surface(handle) == ptx_accesses_surface(op->instruction))
        return texture;
    findings_fault(gang, op, *lanes, (Fault){.kind = FAULT_BAD_HANDLE, .address = handle});
    return NULL;
}

static inline void copy_texel(uint8_t *to, const uint8_t *from, uint32_t size) {
    if (size == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, size);
}

// Loads texel number `index` of each lane that has so many.
static bool load_texels(Gang *gang, const Op *op, const Texture *texture, Mask lanes,
                        TextureSample *samples, unsigned index) {
    Access access = ((const Fetch *)op->detail)->access;
    access.size = access.alignment = texel_bytes(texture->layout.format);
    uint64_t addresses[GANG_LANES] = {0};
    Mask loading = {0}, bordering = {0};
    EACH_LANE (lane, mask_and(lanes, gang->active)) {
        if (index >= samples[lane].count) continue;
        addresses[lane] = samples[lane].texels[index].address;
        mask_add(addresses[lane] ? &loading : &bordering, lane);
    }
    if (mask_any(bordering)) {
        uint8_t border[TEXEL_MAX_BYTES];
        filtering_border(texture, border);
        EACH_LANE (lane, bordering)
            copy_texel(samples[lane].texels[index].bytes, border, access.size);
    }
    Target target;
    if (!access_resolve_list(gang, op, &access, addresses, loading, &target)) return false;
    EACH_LANE (lane, mask_and(loading, gang->active))
        copy_texel(samples[lane].texels[index].bytes, target_bytes(&target, lane), access.size);
    return true;
}

static void give_values(const Fetch *fetch, const TextureView *view, Mask lanes,
                        const TextureSample *samples, LaneWords *results) {
    if (fetch->form.gathers) {
        EACH_LANE (lane, lanes)
            for (unsigned i = 0; i < QUAD_TEXELS; i++)
                results[i][lane] =
                    filtering_gather(view, &samples[lane].texels[i], fetch->gathered_channel);
        return;
    }
    for (unsigned channel = 0; channel < view->layout->format.channels; channel++)
        EACH_LANE (lane, lanes)
            results[channel][lane] = filtering_blend(view, &samples[lane], channel);
}

static bool needs_gradients(const Fetch *fetch, const Texture *texture) {
    if (!fetch->has_gradients) return false;
    return texture->layout.levels > 1 || texture->sampler.anisotropy > 1;
}

// False if the op cannot go on. A texture of the wrong class gives zeros.
static bool fetch_from(Gang *gang, const Op *op, const Texture *texture, Mask lanes,
                       LaneWords *sources, LaneWords *results) {
    const Fetch *fetch = op->detail;
    events_texture(gang, op, lanes, texture, fetch->wanted);
    if (!texels_serve(&texture->layout, fetch->wanted)) return true;
    if (needs_gradients(fetch, texture)) {
        char *message = "the simulator does not support gradients with mipmaps or anisotropy";
        findings_fault(gang, op, lanes, (Fault){.kind = FAULT_OTHER, .message = message});
        return true;
    }
    TextureView view = sampling_open(texture, fetch->form);
    TextureSample samples[GANG_LANES];
    unsigned most_texels = 0;
    EACH_LANE (lane, lanes) {
        LaneWords *at = &sources[COORDINATES];
        FetchPlace place = {{at[0][lane], at[1][lane], at[2][lane]},
                            .layer = sources[LAYER][lane],
                            .level = sources[LEVEL][lane]};
        sampling_locate(&view, &place, &samples[lane]);
        most_texels = MAX(most_texels, samples[lane].count);
    }
    for (unsigned i = 0; i < most_texels; i++)
        if (!load_texels(gang, op, texture, lanes, samples, i)) return false;
    give_values(fetch, &view, mask_and(lanes, gang->active), samples, results);
    return true;
}

static const Op *run_fetch(Gang *gang, const Op *op) {
    LaneWords sources[LEVEL + 1], results[CHANNELS] = {0};
    read_sources(gang, op, sources);
    for (Mask left = gang->active, lanes; mask_any(left);) {
        const Texture *texture = take_object(gang, op, sources[HANDLE], &left, &lanes);
        if (texture && !fetch_from(gang, op, texture, lanes, sources, results)) return NULL;
        gang->worker->fuel -= 32;
    }
    if (!gang->warps) return NULL;
    for (size_t i = 0; i < CHANNELS; i++) result_put_each(gang, &op->results[i], results[i]);
    // Every texel is resident.
    if (op->result_count > CHANNELS) result_put_uniform(gang, &op->results[CHANNELS], true);
    return op + 1;
}

// Gives 0 where there is nothing to access, and then sets `*fault` if that is one.
static DeviceAddress locate_bytes(const SurfaceAccess *form, const Texture *surface,
                                  LaneWords *sources, unsigned lane, uint64_t *fault) {
    const TexelLayout *layout = &surface->layout;
    const uint32_t extents[] = {texels_row_bytes(layout), MAX(layout->height, 1),
                                MAX(layout->depth, 1)};
    if (!texels_serve_surface(layout, form->dimensions, form->has_layer)) {
        *fault = surface_fault_address(surface->handle, SURFACE_SHAPE, 0);
        return 0;
    }
    uint64_t offset = 0;
    bool is_inside = true;
    for (int axis = SURFACE_Z; axis >= SURFACE_X; axis--) {
        bool is_layer = axis == SURFACE_Z && form->has_layer;
        int32_t given = (int32_t)sources[is_layer ? LAYER : COORDINATES + axis][lane];
        uint32_t size = axis == SURFACE_X ? form->access.size : 1;
        if (given & (size - 1)) {
            *fault = surface_fault_address(surface->handle, SURFACE_MISALIGNED_X, given);
            return 0;
        }
        uint32_t end = extents[axis] & -size;
        int64_t coordinate = is_layer ? (int64_t)(uint32_t)given : given;
        if (form->mode == BOUNDARY_CLAMP) coordinate = MAX(MIN(coordinate, (int64_t)end - size), 0);
        is_inside &= coordinate >= 0 && coordinate < end;
        if (!is_inside && form->mode == BOUNDARY_TRAP) {
            *fault = surface_fault_address(surface->handle, axis, given);
            return 0;
        }
        offset = offset * extents[axis] + coordinate;
    }
    if (!is_inside) return 0;
    if ((layout->address + offset) % form->access.size == 0) return layout->address + offset;
    *fault = surface_fault_address(surface->handle, SURFACE_RAGGED, 0);
    return 0;
}

// Gives those of the lanes that have something to access.
static Mask locate_all(Gang *gang, const Op *op, const Texture *surface, Mask lanes,
                       LaneWords *sources, uint64_t *addresses) {
    const SurfaceAccess *form = op->detail;
    Fault first = {.kind = FAULT_SURFACE, .op = form->access.op, .size = form->access.size};
    Mask inside = {0}, faulted = {0};
    EACH_LANE (lane, lanes) {
        uint64_t fault = UINT64_MAX;
        addresses[lane] = locate_bytes(form, surface, sources, lane, &fault);
        if (addresses[lane]) mask_add(&inside, lane);
        if (fault == UINT64_MAX) continue;
        if (!mask_any(faulted)) first.address = fault;
        mask_add(&faulted, lane);
    }
    if (mask_any(faulted)) findings_fault(gang, op, faulted, first);
    return inside;
}

static const Op *run_surface(Gang *gang, const Op *op) {
    const SurfaceAccess *form = op->detail;
    LaneWords sources[VALUES + CHANNELS], results[CHANNELS] = {0}, addresses = {0};
    read_sources(gang, op, sources);
    Mask inside = {0};
    for (Mask left = gang->active, lanes; mask_any(left);) {
        const Texture *surface = take_object(gang, op, sources[HANDLE], &left, &lanes);
        if (surface)
            inside = mask_or(inside, locate_all(gang, op, surface, lanes, sources, addresses));
        gang->worker->fuel -= 16;
    }
    Target target;
    if (!access_resolve_list(gang, op, &form->access, addresses, inside, &target)) return NULL;
    bool is_store = form->access.op == MEMORY_STORE;
    for (size_t part = 0; part < form->access.size / form->part_bytes; part++) {
        EACH_LANE (lane, mask_and(inside, gang->active)) {
            uint8_t *bytes = target_bytes(&target, lane) + part * form->part_bytes;
            if (is_store)
                copy_texel(bytes, (uint8_t *)&sources[VALUES + part][lane], form->part_bytes);
            else
                copy_texel((uint8_t *)&results[part][lane], bytes, form->part_bytes);
        }
    }
    for (size_t i = 0; i < op->result_count; i++)
        result_put_each(gang, &op->results[i], results[i]);
    return op + 1;
}

// What the instruction lacks is zero.
static Operands lower_place(Lowering *lowering, const PtxTexelAddress *address, PtxType type) {
    Operand zero = lower_constant(lowering, 0, WIDTH_NARROW);
    Operands sources = {.count = LEVEL};
    sources.items[HANDLE] = lower_source(lowering, address->handle, PTX_U64);
    sources.items[LAYER] = address->layer ? lower_source(lowering, address->layer, PTX_U32) : zero;
    for (unsigned axis = 0; axis < 3; axis++) {
        bool is_given = axis < address->dimensions;
        sources.items[COORDINATES + axis] =
            is_given ? lower_source(lowering, &address->coordinates[axis], type) : zero;
    }
    return sources;
}

static Access global_access(Lowering *lowering, MemoryOp op, uint32_t size) {
    Access access = transfer_access(lowering, op, size);
    access.space = PTX_GLOBAL;
    return access;
}

static TexelClass class_of(const PtxInstruction *instruction, const PtxTexelAddress *address) {
    if (address->is_cube) return CLASS_CUBE;
    if (address->dimensions == 3) return CLASS_VOLUME;
    if (address->dimensions == 1 && address->layer) return CLASS_ROWS;
    return ptx_fetches_linear_memory(instruction) ? CLASS_LINEAR : CLASS_PLANES;
}

static Fetch make_fetch(Lowering *lowering, const PtxTexelAddress *address) {
    static const char *const channels[CHANNELS] = {"r", "g", "b", "a"};
    const PtxInstruction *instruction = lowering->instruction;
    Fetch fetch = {.access = global_access(lowering, MEMORY_LOAD, 0),
                   .form = {.dimensions = address->dimensions,
                            .is_cube = address->is_cube,
                            .has_integer_coordinates = instruction->types[1] == PTX_S32,
                            .has_level = ptx_has_modifier(instruction, "level"),
                            .gathers = instruction->opcode == PTX_OP_TLD4},
                   .wanted = class_of(instruction, address),
                   .has_gradients = ptx_has_modifier(instruction, "grad")};
    for (unsigned i = 0; i < CHANNELS; i++)
        if (ptx_has_modifier(instruction, channels[i])) fetch.gathered_channel = i;
    return fetch;
}

// tex {values}|resident, [handle, {coordinates}], and then a level or two gradients
void texture_lower_fetch(Lowering *lowering) {
    const PtxInstruction *instruction = lowering->instruction;
    PtxTexelAddress address;
    if (!ptx_texel_address(instruction, &address) || ptx_type_bits(instruction->types[0]) != 32) {
        lower_refuse(lowering, NULL);
        return;
    }
    Fetch fetch = make_fetch(lowering, &address);
    Operands sources = lower_place(lowering, &address, instruction->types[1]);
    Operand level = lower_constant(lowering, 0, WIDTH_NARROW);
    if (fetch.form.has_level) level = lower_source(lowering, lower_operand(lowering, 2), PTX_F32);
    lower_append(lowering, &sources, level);

    Operands results = {0};
    const PtxOperand *result = lower_operand(lowering, 0);
    bool has_predicate = result->kind == PTX_OPERAND_PAIR;
    lower_results(lowering, &results, has_predicate ? result->items : result,
                  instruction->types[0]);
    bool has_offsets =
        instruction->operand_count > 2U + fetch.form.has_level + 2 * fetch.has_gradients;
    bool has_integer_level = fetch.form.has_level && fetch.form.has_integer_coordinates;
    if (results.count != CHANNELS || has_offsets || has_integer_level) lower_refuse(lowering, NULL);
    if (has_predicate) lower_results(lowering, &results, &result->items[1], PTX_PRED);
    lower_emit(lowering, run_fetch, &results, &sources, LOWER_DETAIL(lowering, fetch));
}

// suld.b {values}, [handle, {coordinates}] and sust.b [handle, {coordinates}], {values}
void texture_lower_surface(Lowering *lowering) {
    const PtxInstruction *instruction = lowering->instruction;
    PtxTexelAddress address;
    PtxType type = instruction->types[0];
    if (!ptx_surface_address(instruction, &address) || !type || instruction->vector > CHANNELS) {
        lower_refuse(lowering, NULL);
        return;
    }
    MemoryOp op = instruction->opcode == PTX_OP_SUST ? MEMORY_STORE : MEMORY_LOAD;
    SurfaceAccess form = {
        .access = global_access(lowering, op, ptx_type_size(type) * instruction->vector),
        .dimensions = address.dimensions,
        .has_layer = address.layer != NULL,
        .part_bytes = ptx_type_size(type)};
    if (ptx_has_modifier(instruction, "clamp")) form.mode = BOUNDARY_CLAMP;
    if (ptx_has_modifier(instruction, "zero")) form.mode = BOUNDARY_ZERO;
    Operands sources = lower_place(lowering, &address, PTX_S32), results = {0};
    if (op == MEMORY_STORE)
        lower_sources(lowering, &sources, lower_operand(lowering, 1), type);
    else
        lower_results(lowering, &results, lower_operand(lowering, 0), type);
    if (results.count + sources.count - VALUES != instruction->vector) lower_refuse(lowering, NULL);
    lower_emit(lowering, run_surface, &results, &sources, LOWER_DETAIL(lowering, form));
}
