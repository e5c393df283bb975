// The data of inputs.h, which a replica reads.
#pragma once

#include "device/launch.h"

typedef struct KeptInput {
    char *name;
    uint64_t serial;
    DeviceAddress address;
    uint64_t bytes;
    uint8_t *values;  // NULL if nothing had been written
    uint8_t *written; // a flag a byte; NULL if all or nothing had been
} KeptInput;

// Zero is the empty one.
typedef struct LaunchInputs {
    VEC(KeptInput) buffers;
    bool is_too_large; // so none was kept
} LaunchInputs;

static inline const KeptInput *inputs_find(const LaunchInputs *inputs, DeviceAddress address) {
    VEC_EACH (input, &inputs->buffers)
        if (input->address == address) return input;
    return NULL;
}
