#include "sim/engine/lanes.h"

// Warps in which all lanes are active are computed in place. Only the others have to be merged.
static void compute_and_merge(Gang *gang, const Op *op) {
    RegisterValue *result = op_result(gang, op);
    Lanes *own = value_own_lanes(gang, result, op->results->width);
    const RegisterValue *a = op_loop_source(gang, op, 0), *b = op_loop_source(gang, op, 1),
                        *c = op_loop_source(gang, op, 2);
    LaneLoop *loop = gang->simd->operations[op->operation].lanes;
    Mask waiting = mask_without(gang->live, gang->active);
    unsigned mixed = gang->warps & mask_warps(&waiting);
    if (mixed != gang->warps) loop(own, a, b, c, gang->warps & ~mixed);
    if (!mixed) return;
    RegisterValue fresh = {.lanes = &gang->worker->offsets, .spread = SPREAD_LANES};
    if (op->flow == FLOW_COPY && op->sources->width == op->results->width) {
        loops_for(gang, op->results)->select(own, a, result, &gang->active, mixed);
        return;
    }
    loop(fresh.lanes, a, b, c, mixed);
    loops_for(gang, op->results)->select(own, &fresh, result, &gang->active, mixed);
}

__attribute__((noinline)) static const Op *run_generally(Gang *gang, const Op *op) {
    if (result_is_shared(gang, op->results)) {
        compute_and_merge(gang, op);
        return op + 1;
    }
    RegisterValue *result = op_result(gang, op);
    lanes_compute(gang, op, value_room(gang, result), gang->warps);
    result->spread = SPREAD_LANES;
    return op + 1;
}

const Op *lanes_run_division(Gang *gang, const Op *op) {
    const RegisterValue *divisor = op_source(gang, op, 1);
    if (value_is_uniform(op_source(gang, op, 0)) || !value_is_uniform(divisor))
        return lanes_run(gang, op);
    if ((int32_t)divisor->affine.base < 2) return lanes_run(gang, op);
    double inverse = 1.0 / (int32_t)divisor->affine.base;
    RegisterValue reciprocal = {0};
    memcpy(&reciprocal.affine.base, &inverse, sizeof inverse);
    const SimdOperation *by =
        &gang->simd->operations[op->operation - OPERATION_div_s32 + OPERATION_div_by_s32];
    Lanes *out = lanes_take(gang->block);
    by->lanes(out, op_loop_source(gang, op, 0), divisor, &reciprocal, gang->warps);
    result_put_lanes(gang, op->results, out);
    return op + 1;
}

const Op *lanes_run(Gang *gang, const Op *op) {
    const RegisterValue *a = op_source(gang, op, 0), *b = op_source(gang, op, 1),
                        *c = op_source(gang, op, 2);
    const SimdOperation *operation = &gang->simd->operations[op->operation];
    LaneSpread spread = a->spread | b->spread | c->spread;
    if (spread == SPREAD_UNIFORM) {
        uint64_t bits = operation->scalar(a->affine.base, b->affine.base, c->affine.base);
        op_put_affine(gang, op, (Affine){.base = bits});
        return op + 1;
    }
    RegisterValue *result = op_result(gang, op);
    if (spread != SPREAD_LANES || !result->lanes || result_is_shared(gang, op->results))
        return run_generally(gang, op);
    operation->lanes(result->lanes, a, b, c, gang->warps);
    result->spread = SPREAD_LANES;
    return op + 1;
}
