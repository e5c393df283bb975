#include "trace/trace.h"

void trace_free(Trace *trace) {
    if (!trace) return;
    VEC_EACH (grid, &trace->family) {
        if (*grid != trace) trace_free(*grid);
    }
    VEC_FREE(&trace->family);
    VEC_FREE(&trace->lines);
    VEC_FREE(&trace->arrays);
    VEC_FREE(&trace->sites);
    VEC_FREE(&trace->runs);
    VEC_FREE(&trace->patterns);
    VEC_FREE(&trace->requests);
    VEC_FREE(&trace->steps);
    VEC_FREE(&trace->blocks);
    free(trace->chosen);
    error_clear(&trace->findings);
    arena_free(&trace->arena);
    free(trace);
}

bool trace_require_requests(const Trace *trace, Error *error) {
    if (!trace->lost_requests) return true;
    error_set(error, "%s made more accesses than a trace can hold", trace->title);
    error_note(error, "The limit is %d requests by a warp, in at most %d patterns of addresses.",
               TRACE_REQUEST_LIMIT, TRACE_PATTERN_LIMIT);
    error_note(error, "Narrow it, as in `trace ... where blockIdx.x == 0`. `access` and `branches` "
                      "have the whole launch.");
    return false;
}

const TraceArray *trace_find_buffer(const Trace *trace, DeviceAddress address) {
    VEC_EACH (array, &trace->arrays)
        if (array->space != SPACE_SHARED && array->address == address) return array;
    return NULL;
}

void trace_reshape(Trace *trace, DeviceAddress address, const Shape *shape) {
    VEC_EACH (grid, &trace->family) {
        if (*grid != trace) trace_reshape(*grid, address, shape);
    }
    const TraceArray *array = trace_find_buffer(trace, address);
    if (array) trace->arrays.items[array - trace->arrays.items].subject.shape = *shape;
}

const TraceArray *trace_find_shared(const Trace *trace, const char *name) {
    VEC_EACH (array, &trace->arrays)
        if (array->space == SPACE_SHARED && !strcmp(array->subject.name, name)) return array;
    return NULL;
}

uint32_t trace_lanes_of(const Trace *trace, uint64_t warp) {
    if (trace->chosen) return trace->chosen[warp];
    uint64_t rest = dim3_volume(trace->block) - warp % trace->block_warps * WARP_LANES;
    return rest >= WARP_LANES ? UINT32_MAX : (1u << rest) - 1;
}

static void put_block(Text *text, const Trace *trace, uint64_t block) {
    text_puts(text, " of block ");
    dim3_put_index(text, trace->grid, dim3_index(trace->grid, block));
}

void trace_put_thread(Text *text, const Trace *trace, uint64_t thread) {
    text_puts(text, "thread ");
    dim3_put_index(text, trace->block, dim3_index(trace->block, trace_rank_of(trace, thread)));
    put_block(text, trace, trace_block_of(trace, thread));
}

void trace_put_warp(Text *text, const Trace *trace, uint64_t warp) {
    text_printf(text, "warp %u", (unsigned)(warp % trace->block_warps));
    put_block(text, trace, warp / trace->block_warps);
}

const char *trace_array_name(const TraceArray *array) {
    return *array->subject.name ? array->subject.name : "(local arrays)";
}

const char *trace_op_name(MemoryOp op) {
    static const char *const names[] = {
        [MEMORY_LOAD] = "load", [MEMORY_STORE] = "store", [MEMORY_ATOMIC] = "atomic"};
    return names[op];
}

const char *trace_space_name(MemorySpace space) {
    static const char *const names[] = {[SPACE_GLOBAL] = "global",
                                        [SPACE_SHARED] = "shared",
                                        [SPACE_LOCAL] = "local",
                                        [SPACE_CONSTANT] = "constant",
                                        [SPACE_PARAM] = "param"};
    return names[space];
}
