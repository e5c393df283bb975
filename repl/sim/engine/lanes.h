// Ops that run one of the SIMD operations on their sources.
#pragma once

#include "sim/engine/value.h"

// Runs any op that has an `operation`. It is worked out just once if all sources are uniform.
Handler lanes_run;
// The same for a 32-bit quotient or remainder. It multiplies by the reciprocal of a uniform
// divisor.
Handler lanes_run_division;

// Computes those warps into `out`, and gives what the LaneLoop does.
static inline bool lanes_compute(const Gang *gang, const Op *op, Lanes *out, unsigned warps) {
    const RegisterValue *a = op_loop_source(gang, op, 0), *b = op_loop_source(gang, op, 1),
                        *c = op_loop_source(gang, op, 2);
    return gang->simd->operations[op->operation].lanes(out, a, b, c, warps);
}

static inline LaneSpread op_spread(const Gang *gang, const Op *op) {
    return op_source(gang, op, 0)->spread | op_source(gang, op, 1)->spread |
           op_source(gang, op, 2)->spread;
}
