#include "trace/flow_steps.h"

// For each value: whether it is one of `array`, or comes from one.
static bool *find_downstream(Arena *arena, const Dataflow *flow, uint32_t array) {
    bool *is_downstream = ARENA_ARRAY(arena, bool, flow->values.count);
    for (size_t id = 1; id < flow->values.count; id++) {
        const DataflowValue *value = &flow->values.items[id];
        is_downstream[id] = value->array == array;
        for (uint32_t i = 0; !is_downstream[id] && i < value->source_count; i++)
            is_downstream[id] = is_downstream[dataflow_sources(flow, value)[i]];
    }
    return is_downstream;
}

static bool *find_upstream(Arena *arena, const Dataflow *flow, uint32_t array) {
    bool *is_upstream = ARENA_ARRAY(arena, bool, flow->values.count);
    for (size_t id = flow->values.count - 1; id > 0; id--) {
        const DataflowValue *value = &flow->values.items[id];
        if (value->array == array) is_upstream[id] = true;
        for (uint32_t i = 0; is_upstream[id] && i < value->source_count; i++)
            is_upstream[dataflow_sources(flow, value)[i]] = true;
    }
    return is_upstream;
}

static uint32_t choose_subject(Arena *arena, const Dataflow *flow) {
    const bool *is_downstream = find_downstream(arena, flow, DATAFLOW_TARGET);
    uint32_t subject = DATAFLOW_TARGET;
    for (size_t id = flow->values.count - 1; id > 0; id--) {
        const DataflowValue *value = &flow->values.items[id];
        if (value->is_initial || value->array == DATAFLOW_LANES || !is_downstream[id]) continue;
        if (value->array == DATAFLOW_TARGET) return DATAFLOW_TARGET;
        subject = value->array;
    }
    return subject;
}

// Only from what the blocks wrote, so an update in place or a count does not feed itself.
static bool feeds_itself(Arena *arena, const Dataflow *flow, uint32_t subject) {
    bool *is_derived = ARENA_ARRAY(arena, bool, flow->values.count);
    for (size_t id = 1; id < flow->values.count; id++) {
        const DataflowValue *value = &flow->values.items[id];
        for (uint32_t i = 0; !is_derived[id] && i < value->source_count; i++)
            is_derived[id] = is_derived[dataflow_sources(flow, value)[i]];
        if (value->array != subject || value->is_initial) continue;
        if (is_derived[id] && !value->is_atomic) return true;
        is_derived[id] = true;
    }
    return false;
}

static int compare_steps(const DataflowValue *a, const DataflowValue *b) {
    if (a->phase != b->phase) return a->phase < b->phase ? -1 : 1;
    if (a->level != b->level) return a->level < b->level ? -1 : 1;
    if (a->array != b->array) return a->array < b->array ? -1 : 1;
    return 0;
}

static int compare_values(const void *left, const void *right, void *flow) {
    const DataflowValue *values = ((Dataflow *)flow)->values.items;
    const DataflowValue *a = &values[*(const uint32_t *)left];
    const DataflowValue *b = &values[*(const uint32_t *)right];
    if (compare_steps(a, b)) return compare_steps(a, b);
    if (a->element != b->element) return a->element < b->element ? -1 : 1;
    return a < b ? -1 : a > b;
}

// A step is kept whole if any of its values comes from the subject, or goes into it.
FlowSteps flow_steps_find(Arena *arena, Dataflow *flow) {
    uint32_t subject = choose_subject(arena, flow);
    const bool *is_downstream = find_downstream(arena, flow, subject);
    const bool *is_upstream = find_upstream(arena, flow, subject);
    bool *array_is_upstream = ARENA_ARRAY(arena, bool, flow->arrays.count);
    uint32_t *written = ARENA_ARRAY(arena, uint32_t, flow->values.count);
    size_t count = 0;
    for (size_t id = 1; id < flow->values.count; id++) {
        array_is_upstream[flow->values.items[id].array] |= is_upstream[id];
        if (!flow->values.items[id].is_initial) written[count++] = id;
    }
    qsort_r(written, count, sizeof *written, compare_values, flow);

    VEC(FlowStep) items = {0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        const DataflowValue *value = &flow->values.items[written[first]];
        bool is_kept = false;
        for (; end < count && !compare_steps(value, &flow->values.items[written[end]]); end++)
            is_kept |= is_downstream[written[end]] || is_upstream[written[end]];
        if (is_kept)
            VEC_PUSH(&items, (FlowStep){value->array, value->phase, written + first, end - first});
    }
    FlowSteps steps = {flow,
                       subject,
                       feeds_itself(arena, flow, subject),
                       array_is_upstream,
                       arena_copy(arena, items.items, items.count * sizeof(FlowStep)),
                       items.count};
    VEC_FREE(&items);
    return steps;
}
