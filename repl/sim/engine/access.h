// From the addresses that a gang's lanes give to host memory. Every access comes through here, to
// be tested, put in order with other blocks, and told to the observers.
#pragma once

#include "sim/engine/place.h"

typedef enum TargetForm {
    TARGET_UNIFORM, // all lanes go to `base`
    TARGET_ROWS,
    TARGET_LIST, // each goes to base + offsets[lane]
} TargetForm;

typedef struct Target {
    TargetForm form;
    uintptr_t base;
    const uint64_t *offsets; // they last until the worker's next access
    Rows rows;
} Target;

// Lanes that fault stop being active. False if the op cannot go on, and should return NULL.
bool access_resolve(Gang *gang, const Op *op, const Access *access, const RegisterValue *address,
                    Width width, Target *target);
// The same for addresses by lane, of which only those of `lanes` count. The form is TARGET_LIST.
bool access_resolve_list(Gang *gang, const Op *op, const Access *access, const uint64_t *addresses,
                         Mask lanes, Target *target);
// Turns any form into TARGET_LIST.
void target_list(Gang *gang, Target *target);

static inline uint8_t *target_bytes(const Target *target, unsigned lane) {
    return (uint8_t *)(target->base + target->offsets[lane]);
}
