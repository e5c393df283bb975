// What follower.c, which follows registers, shares with follower_memory.c.
#pragma once

#include "trace/catalog.h"
#include "trace/follower.h"
#include "trace/terms.h"

enum { FOLLOWED_DEPTH = 16 }; // deeper calls share their registers

struct Follower {
    Observer observer;
    const FollowRequest *request;
    Dataflow *flow;
    Catalog catalog;
    Terms terms;
    NumberMap latest;      // the value of each element
    size_t register_count; // the most that a function has
    uint32_t thread_count;
};

typedef struct FollowedThread {
    // The bits of an atomic's or a surface store's operand, or of a value that was split; or the
    // bytes that a copy read.
    uint64_t operand;
    uint32_t offered, received; // by a shuffle: a value, and a term
    uint32_t copied_array;      // where an asynchronous copy has just read
    uint64_t copied_offset;
} FollowedThread;

typedef struct FollowedWarp {
    uint32_t tick;
    uint32_t floor, ceiling; // the least level that a value may have, and the one above all so far
} FollowedWarp;

typedef struct FollowedBlock {
    Follower *follower;
    uint64_t rank;
    uint32_t phase;
    uint32_t *registers[FOLLOWED_DEPTH]; // terms, by register and thread
    NumberMap frames;                    // terms in parameters and local memory
    FollowedWarp warps[WARP_LANES];
    FollowedThread threads[];
} FollowedBlock;

// One thread at one instruction.
typedef struct FollowedStep {
    FollowedBlock *block;
    const PtxInstruction *instruction;
    const EventCall *call; // NULL in the kernel
    uint32_t thread;
} FollowedStep;

static inline uint32_t *follower_register(const FollowedStep *step, uint32_t index) {
    const Follower *follower = step->block->follower;
    unsigned depth = step->call ? step->call->depth : 0;
    uint32_t **registers = &step->block->registers[MIN(depth, FOLLOWED_DEPTH - 1)];
    if (!*registers)
        *registers =
            mem_alloc(follower->register_count * follower->thread_count * sizeof(uint32_t));
    return &(*registers)[(size_t)index * follower->thread_count + step->thread];
}

// Of a vector, or else the operand itself.
static inline const PtxOperand *follower_part(const PtxOperand *operand, size_t index) {
    return operand->count ? &operand->items[index] : operand;
}

// Of all the registers in it.
static inline uint32_t follower_get(const FollowedStep *step, const PtxOperand *operand) {
    if (operand->kind == PTX_OPERAND_REGISTER) return *follower_register(step, operand->index);
    uint32_t term = 0;
    for (size_t i = 0; i < operand->count; i++)
        term =
            terms_join(&step->block->follower->terms, term, follower_get(step, &operand->items[i]));
    return term;
}

static inline void follower_set(const FollowedStep *step, const PtxOperand *result, uint32_t term) {
    if (result->kind == PTX_OPERAND_REGISTER) *follower_register(step, result->index) = term;
    for (size_t i = 0; i < result->count; i++) follower_set(step, &result->items[i], term);
}

static inline uint32_t *follower_frame_place(const FollowedStep *step, unsigned depth,
                                             uint32_t offset) {
    uint64_t key = (uint64_t)step->thread << 48 | (uint64_t)depth << 32 | offset;
    return number_map_place(&step->block->frames, key);
}

// follower_memory.c

// Adds `value`, which has its place and its number, as what the thread made from `term`. `replaced`
// is the value that was there, or 0. Gives 0 past the limit.
uint32_t follower_add_value(const FollowedStep *step, DataflowValue value, uint32_t term,
                            uint32_t replaced);
void follower_see_access(FollowedBlock *block, const AccessEvent *event);
