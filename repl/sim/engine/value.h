// Reading and writing registers, for the active lanes of a gang.
#pragma once

#include "sim/engine/state.h"

// For the steps of a handler, so that an Affine or a Mask stays in the host's registers.
#define ALWAYS_INLINE static inline __attribute__((always_inline))

static inline RegisterValue *value_at(const Gang *gang, const Operand *operand) {
    return &gang->values[operand->slot];
}

// These two are quicker than value_at. The index is below 3.
static inline RegisterValue *op_source(const Gang *gang, const Op *op, size_t index) {
    return (RegisterValue *)((char *)gang->values + op->source_offsets[index]);
}

static inline RegisterValue *op_result(const Gang *gang, const Op *op) {
    return (RegisterValue *)((char *)gang->values + op->result_offset);
}

static inline bool affine_is_uniform(const Affine *affine) {
    return !(affine->strides[0] | affine->strides[1] | affine->strides[2]);
}

// A word at a time: a wider load of words that were just stored one by one stalls the processor.
static inline void affine_copy(Affine *to, const Affine *from) {
    to->base = from->base;
    to->strides[0] = from->strides[0];
    to->strides[1] = from->strides[1];
    to->strides[2] = from->strides[2];
}

static inline bool value_is_uniform(const RegisterValue *value) {
    return value->spread == SPREAD_UNIFORM;
}

static inline void value_set_affine(RegisterValue *value, const Affine *affine) {
    affine_copy(&value->affine, affine);
    value->spread = affine_is_uniform(affine) ? SPREAD_UNIFORM : SPREAD_AFFINE;
}

static inline uint64_t affine_at(const Gang *gang, const Affine *affine, unsigned lane) {
    return affine->base + affine->strides[0] * gang->indices[0][lane] +
           affine->strides[1] * gang->indices[1][lane] +
           affine->strides[2] * gang->indices[2][lane];
}

// Zero-extended if it is narrow.
static inline uint64_t value_lane(const Gang *gang, const RegisterValue *value, Width width,
                                  unsigned lane) {
    if (width == WIDTH_PREDICATE) return mask_has(&value->mask, lane);
    if (value->spread == SPREAD_LANES)
        return width ? value->lanes->wide[lane] : value->lanes->narrow[lane];
    uint64_t bits = affine_at(gang, &value->affine, lane);
    return width ? bits : (uint32_t)bits;
}

static inline uint64_t operand_lane(const Gang *gang, const Operand *operand, unsigned lane) {
    return value_lane(gang, value_at(gang, operand), operand->width, lane);
}

static inline const SimdWidth *loops_for(const Gang *gang, const Operand *operand) {
    return &gang->simd->widths[operand->width == WIDTH_WIDE];
}

// It may build the lanes in `scratch`.
static inline const Lanes *operand_lanes(const Gang *gang, const Operand *operand, Lanes *scratch) {
    const RegisterValue *value = value_at(gang, operand);
    if (value->spread == SPREAD_LANES) return value->lanes;
    loops_for(gang, operand)->expand(scratch, &value->affine, gang->indices, gang->warps);
    return scratch;
}

// One of the first three sources, as a SIMD loop takes it.
static inline const RegisterValue *op_loop_source(const Gang *gang, const Op *op, size_t index) {
    const RegisterValue *value = op_source(gang, op, index);
    if (value->spread != SPREAD_AFFINE) return value;
    const RegisterValue *expanded = &gang->worker->expanded[index];
    operand_lanes(gang, &op->sources[index], expanded->lanes);
    return expanded;
}

void value_read_warp(const Gang *gang, const RegisterValue *value, Width width, unsigned warp,
                     uint64_t *out);

// A result may be built in fresh lanes, which result_put_lanes then takes.
NEVER_NULL Lanes *lanes_new(void);

static inline Lanes *lanes_take(Block *block) {
    return block->spare_lanes.count ? block->spare_lanes.items[--block->spare_lanes.count]
                                    : lanes_new();
}

void lanes_give(Block *block, Lanes *lanes);

// If no waiting lane can need a register, a write need not keep those lanes, and so may be affine.
static inline bool result_is_shared(const Gang *gang, const Operand *result) {
    return gang->parked.to && result->live.from < gang->parked.to &&
           gang->parked.from < result->live.to;
}

// The register's own lanes, with anything in them.
static inline Lanes *value_room(const Gang *gang, RegisterValue *value) {
    if (!value->lanes) value->lanes = lanes_take(gang->block);
    return value->lanes;
}

// The same, with its value in them.
Lanes *value_own_lanes(Gang *gang, RegisterValue *value, Width width);

void result_put_lanes(Gang *gang, const Operand *result, Lanes *lanes);
void result_merge_affine(Gang *gang, const Operand *result, const Affine *affine);

// Puts an op's first result.
ALWAYS_INLINE void op_put_affine(Gang *gang, const Op *op, Affine affine) {
    if (!result_is_shared(gang, op->results)) {
        value_set_affine(op_result(gang, op), &affine);
        return;
    }
    Affine copy;
    affine_copy(&copy, &affine);
    result_merge_affine(gang, op->results, &copy);
}

ALWAYS_INLINE void value_put_mask(const Gang *gang, RegisterValue *value, Mask mask) {
    value->mask = mask_or(mask_and(mask, gang->active), mask_without(value->mask, gang->active));
}

ALWAYS_INLINE void op_put_mask(Gang *gang, const Op *op, Mask mask) {
    value_put_mask(gang, op_result(gang, op), mask);
}

// These take any width, and are slower.
void result_put_uniform(Gang *gang, const Operand *result, uint64_t bits);
void result_put_each(Gang *gang, const Operand *result, const uint64_t *by_lane);
// For lanes that are not running.
void value_write_warp(Gang *gang, RegisterValue *value, Width width, unsigned warp, uint32_t lanes,
                      const uint64_t *in);
