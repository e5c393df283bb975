#include "trace/dataflow.h"

#include <inttypes.h>

void dataflow_free(Dataflow *flow) {
    if (!flow) return;
    trace_free(flow->trace);
    VEC_FREE(&flow->arrays);
    VEC_FREE(&flow->values);
    VEC_FREE(&flow->sources);
    free(flow);
}

void dataflow_trace_back(Dataflow *flow, uint32_t value, uint32_t array, ValueList *found) {
    ValueList pending = {0};
    VEC_PUSH(&pending, value);
    flow->visits++;
    while (pending.count) {
        const DataflowValue *later = &flow->values.items[pending.items[--pending.count]];
        for (uint32_t i = 0; i < later->source_count; i++) {
            uint32_t id = dataflow_sources(flow, later)[i];
            DataflowValue *source = &flow->values.items[id];
            if (source->visit == flow->visits) continue;
            source->visit = flow->visits;
            bool is_end = array == DATAFLOW_INPUTS ? source->is_initial : source->array == array;
            if (is_end || array == DATAFLOW_ANYWHERE) VEC_PUSH(found, id);
            if (!is_end) VEC_PUSH(&pending, id);
        }
    }
    VEC_FREE(&pending);
}

void dataflow_put_place(Text *text, const Dataflow *flow, const DataflowValue *value) {
    const DataflowArray *array = &flow->arrays.items[value->array];
    if (value->array == DATAFLOW_LANES) {
        text_printf(text, "lanes[%" PRIu64 "]", value->element);
        return;
    }
    text_puts(text, array->name);
    shape_put_index(text, &array->shape, (int64_t)value->element);
}
