// Sets of the lanes of a gang: up to eight adjacent warps, which the simulator runs in step.
#pragma once

#include "device/event.h"

enum { GANG_WARPS = EVENT_MAX_WARPS, GANG_LANES = GANG_WARPS * WARP_LANES };
enum { MASK_WORDS = GANG_LANES / 64 };

// Whole masks are read and written by halves. A processor stalls on a load that is wider than the
// stores which it follows.
typedef __attribute__((vector_size(16))) uint64_t MaskHalf;

typedef union Mask {
    uint32_t warps[GANG_WARPS];
    uint64_t words[MASK_WORDS];
    MaskHalf halves[2];
} Mask;

// Declares `bit`, and visits each that is set in a 32-bit word, lowest first.
#define EACH_BIT(bit, word)                                                                        \
    for (uint32_t rest_##bit = (word), bit; /* NOLINT(bugprone-macro-parentheses) */               \
         rest_##bit && ((bit) = __builtin_ctz(rest_##bit), true); rest_##bit &= rest_##bit - 1)

// Visits a copy of the mask. `break` leaves only the warp.
#define EACH_LANE(lane, mask)                                                                      \
    for (Mask copy_##lane = (mask), *once_##lane = &copy_##lane; once_##lane; once_##lane = NULL)  \
        for (unsigned warp_##lane = 0; warp_##lane < GANG_WARPS; warp_##lane++)                    \
            for (uint32_t rest_##lane = copy_##lane.warps[warp_##lane],                            \
                          lane; /* NOLINT(bugprone-macro-parentheses) */                           \
                 rest_##lane &&                                                                    \
                 ((lane) = warp_##lane * WARP_LANES + __builtin_ctz(rest_##lane), true);           \
                 rest_##lane &= rest_##lane - 1)

static inline Mask mask_and(Mask a, Mask b) {
    return (Mask){.halves = {a.halves[0] & b.halves[0], a.halves[1] & b.halves[1]}};
}

static inline Mask mask_or(Mask a, Mask b) {
    return (Mask){.halves = {a.halves[0] | b.halves[0], a.halves[1] | b.halves[1]}};
}

static inline Mask mask_xor(Mask a, Mask b) {
    return (Mask){.halves = {a.halves[0] ^ b.halves[0], a.halves[1] ^ b.halves[1]}};
}

static inline Mask mask_without(Mask a, Mask b) {
    return (Mask){.halves = {a.halves[0] & ~b.halves[0], a.halves[1] & ~b.halves[1]}};
}

static inline Mask mask_filled(bool value) {
    MaskHalf half = {-(uint64_t)value, -(uint64_t)value};
    return (Mask){.halves = {half, half}};
}

static inline bool mask_any(Mask mask) {
    MaskHalf either = mask.halves[0] | mask.halves[1];
    return (either[0] | either[1]) != 0;
}

static inline bool mask_equal(Mask a, Mask b) {
    return !mask_any(mask_xor(a, b));
}

static inline bool mask_has(const Mask *mask, unsigned lane) {
    return mask->warps[lane / WARP_LANES] >> lane % WARP_LANES & 1;
}

static inline void mask_add(Mask *mask, unsigned lane) {
    mask->warps[lane / WARP_LANES] |= 1U << lane % WARP_LANES;
}

static inline Mask mask_of_lane(unsigned lane) {
    Mask mask = {0};
    mask_add(&mask, lane);
    return mask;
}

// Lanes 0 to count - 1.
static inline Mask mask_below(unsigned count) {
    extern const Mask mask_prefixes[GANG_LANES + 1];
    return mask_prefixes[count];
}

// A bit for each warp that has a lane.
static inline unsigned mask_warps(const Mask *mask) {
    typedef __attribute__((vector_size(16))) int32_t Warps;
    Warps low = ((Warps)mask->halves[0] == 0) & (Warps){1, 2, 4, 8};
    Warps high = ((Warps)mask->halves[1] == 0) & (Warps){16, 32, 64, 128};
    MaskHalf pairs = (MaskHalf)(low | high);
    uint64_t empty = pairs[0] | pairs[1];
    return (uint8_t) ~(empty | empty >> 32);
}

// These two are for a mask that is not empty.
static inline unsigned mask_first(const Mask *mask) {
    unsigned warp = __builtin_ctz(mask_warps(mask));
    return warp * WARP_LANES + __builtin_ctz(mask->warps[warp]);
}

static inline unsigned mask_last(const Mask *mask) {
    unsigned warp = 31 - __builtin_clz(mask_warps(mask));
    return warp * WARP_LANES + 31 - __builtin_clz(mask->warps[warp]);
}

static inline unsigned mask_count(Mask mask) {
    unsigned count = 0;
    for (int i = 0; i < MASK_WORDS; i++) count += __builtin_popcountll(mask.words[i]);
    return count;
}
