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

size_t dataflow_fields(const Dataflow *flow, const DataflowValue *value,
                       DataflowField fields[DATAFLOW_FIELDS]) {
    const Type *type = flow->arrays.items[value->array].type;
    fields[0] = (DataflowField){value->number, value->is_known};
    if (!type) return value->is_known;
    if (type->kind == TYPE_SCALAR) return 1;
    if (type->size > DATAFLOW_STRUCT_BYTES || type_holds_pointers(type)) return 0;
    if (type_number_count(type) > DATAFLOW_FIELDS) return 0;
    Arena arena = {0};
    size_t count;
    const TypeLeaf *leaves = type_leaves(&arena, type, &count);
    for (size_t i = 0; i < count; i++) {
        unsigned bits = ((1u << scalar_size(leaves[i].scalar)) - 1) << leaves[i].offset;
        fields[i].number = scalar_load(leaves[i].scalar, value->bytes + leaves[i].offset);
        fields[i].is_known = (value->known_bytes & bits) == bits;
    }
    arena_free(&arena);
    return count;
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
