#include "sim/engine/access.h"

#include "sim/engine/admit.h"
#include "sim/engine/affine.h"

// False unless the access may go to `address`, which is generic, and as far as `span` bytes on.
ALWAYS_INLINE bool find_place(Gang *gang, const Access *access, uint64_t address, uint64_t span,
                              GangPlace *place) {
    const MemoryRegion *last = gang->worker->last_regions[access->number];
    if (last && region_holds(last, address)) {
        *place = place_of(gang, last);
    } else {
        GangPlace found;
        if (!place_look_up(gang, access, address, &found)) return false;
        *place = (GangPlace){found.region, found.start, found.bytes, found.lane_stride};
    }
    return place_holds(place, address, span + access->size) && !(address & (access->alignment - 1));
}

// A GPU keeps only 32 bits of an address in the shared space, so an unsigned index may wrap.
ALWAYS_INLINE uint64_t generic_address(const Access *access, uint64_t given) {
    given += access->displacement;
    return access->space == PTX_SHARED ? SHARED_ORIGIN + (int32_t)given : given;
}

bool access_resolve_list(Gang *gang, const Op *op, const Access *access, const uint64_t *addresses,
                         Mask lanes, Target *target) {
    Worker *worker = gang->worker;
    uint64_t *offsets = worker->offsets.wide, *pointers = worker->pointers.wide;

    *target = (Target){.form = TARGET_LIST, .offsets = pointers};
    worker->fuel -= 4;
    Mask refused = {0};
    for (bool is_first = true; mask_any(lanes); is_first = false) {
        unsigned first = mask_first(&lanes);
        uint64_t address = generic_address(access, addresses[first]);
        GangPlace place;
        if (!find_place(gang, access, address, 0, &place)) {
            mask_add(&refused, first);
            lanes = mask_without(lanes, refused);
            continue;
        }
        Mask fits = {0};
        uint64_t size = MAX(place.region->event.size, access->size);
        gang->simd->locate(offsets, &fits, addresses, place.start - address + addresses[first],
                           size - access->size, access->alignment - 1, mask_warps(&lanes));
        fits = mask_and(fits, lanes);
        if (!mask_any(fits)) continue; // another block has just freed the region
        lanes = mask_without(lanes, fits);
        AccessPart part = {.place = place, .lanes = &fits, .high = size, .offsets = offsets};
        if (!admit_part(gang, op, access, &part)) return false;
        if (is_first && !mask_any(lanes) && !place.lane_stride) {
            *target = (Target){.form = TARGET_LIST, .base = place.bytes, .offsets = offsets};
        } else {
            EACH_LANE (lane, fits)
                pointers[lane] = place.bytes + offsets[lane] + lane * place.lane_stride;
        }
    }
    if (mask_any(refused))
        place_refuse(gang, op, access, generic_address(access, addresses[mask_first(&refused)]),
                     refused);
    return gang->warps != 0;
}

// Whether the step from each thread to the next is always the same.
ALWAYS_INLINE bool is_linear(const Affine *affine, const Dim3 *size) {
    return (size->y == 1 || affine->strides[1] == affine->strides[0] * size->x) &&
           (size->z == 1 || affine->strides[2] == affine->strides[0] * size->x * size->y);
}

ALWAYS_INLINE void aim(Gang *gang, const GangPlace *place, Affine host, Target *target) {
    const Extent *extent = &gang->extent;
    const Dim3 *size = &gang->block->grid->launch->block;
    host.base += place->bytes;
    if (place->lane_stride) {
        uint64_t step = place->lane_stride;
        host = affine_add(host, (Affine){-step * gang->first_thread,
                                         {step, step * size->x, step * size->x * size->y}});
    }
    target->base = host.base;
    target->form = affine_is_uniform(&host) ? TARGET_UNIFORM : TARGET_ROWS;
    Rows *rows = &target->rows;
    affine_copy(&rows->address, &host);
    unsigned first = rows->first = extent->first;
    rows->end = extent->last + 1;
    bool is_one_row = is_linear(&host, size);
    rows->index.x = is_one_row ? gang->first_thread + first : gang->indices[0][first];
    rows->index.y = is_one_row ? 0 : gang->indices[1][first];
    rows->index.z = is_one_row ? 0 : gang->indices[2][first];
    rows->width = is_one_row ? MAX_BLOCK_THREADS : size->x;
    rows->height = size->y;
    if (target->form == TARGET_ROWS && !extent->is_dense) target_list(gang, target);
}

void target_list(Gang *gang, Target *target) {
    if (target->form == TARGET_LIST) return;
    uint64_t *pointers = gang->worker->pointers.wide;
    gang->simd->widths[WIDTH_WIDE].expand(pointers, &target->rows.address, gang->indices,
                                          gang->warps);
    *target = (Target){.form = TARGET_LIST, .offsets = pointers};
}

static bool admit_affine(Gang *gang, const Op *op, const Access *access, AccessPart *part) {
    const Extent *extent = &gang->extent;
    part->fills_range =
        extent->is_dense && part->affine.strides[0] == access->size &&
        part->high - part->low == (uint64_t)(extent->last + 1 - extent->first) * access->size &&
        is_linear(&part->affine, &gang->block->grid->launch->block);
    return admit_part(gang, op, access, part);
}

// Affine addresses are tested all at once, by the least and the greatest that they can be.
bool access_resolve(Gang *gang, const Op *op, const Access *access, const RegisterValue *address,
                    Width width, Target *target) {
    Affine affine;
    Range range;
    GangPlace place;
    affine_copy(&affine, &address->affine);

    if (!address->lanes &&
        affine_range(&gang->extent, &affine, width == WIDTH_WIDE, false, &range) &&
        !((affine.strides[0] | affine.strides[1] | affine.strides[2]) & (access->alignment - 1)) &&
        find_place(gang, access, generic_address(access, range.low), range.span, &place)) {
        uint64_t low = generic_address(access, range.low) - place.start;
        uint64_t high = low + range.span + access->size;
        affine.base += low - range.low;
        if (admit_is_needed(gang, access, place.region, high)) {
            AccessPart part = {.place = place, .lanes = &gang->active, .low = low, .high = high};
            affine_copy(&part.affine, &affine);
            if (!admit_affine(gang, op, access, &part)) return false;
        }
        aim(gang, &place, affine, target);
        return true;
    }
    uint64_t *addresses = gang->worker->addresses.wide;
    if (address->lanes && width == WIDTH_WIDE) {
        addresses = address->lanes->wide;
    } else {
        EACH_BIT (warp, gang->warps)
            value_read_warp(gang, address, width, warp, addresses + (size_t)warp * WARP_LANES);
    }
    return access_resolve_list(gang, op, access, addresses, gang->active, target);
}
