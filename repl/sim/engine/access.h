// From the addresses that a gang's lanes give to host memory. Every access comes through here, to
// be tested, put in order with other blocks, and told to the observers.
#pragma once

#include "sim/engine/place.h"

// In the first three, `address` gives each lane's host address. A load may then find lanes among
// the rows that are not active, but whose addresses are good.
typedef enum TargetForm {
    TARGET_UNIFORM,
    TARGET_LINE, // the step from each lane to the next is always the same
    TARGET_ROWS,
    TARGET_INDEXED, // each goes to address.base + scale * indices[lane]
    TARGET_LIST,    // each goes to address.base + offsets[lane]
} TargetForm;

// What it points to lasts until the worker's next access.
typedef struct Target {
    TargetForm form;
    Affine address;
    uint64_t ahead; // of rows: how much further on a later access is likely to be
    const int32_t *indices;
    uint64_t scale;
    const uint64_t *offsets;
} Target;

// The op's first source is the address. If the access has a `scale`, the second is a narrow index,
// which is multiplied by that and added.
//
// Lanes that fault stop being active. False if the op cannot go on, and should return NULL.
bool access_resolve(Gang *gang, const Op *op, const Access *access, Target *target);
// The same for addresses by lane, of which only those of `lanes` count. The form is TARGET_LIST.
bool access_resolve_list(Gang *gang, const Op *op, const Access *access, const uint64_t *addresses,
                         Mask lanes, Target *target);
// Turns any form into TARGET_LIST.
void target_list(Gang *gang, Target *target);

static inline uint8_t *target_bytes(const Target *target, unsigned lane) {
    return (uint8_t *)(target->address.base + target->offsets[lane]);
}
