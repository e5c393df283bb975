#include "show/flow_links.h"

#include <inttypes.h>

#include "base/order.h"

enum { FEW_STEPS = 2 };

// In a step of one warp, all lanes run whether or not they have anything to do.
static bool has_idle(const FlowSteps *steps, const FlowStep *step) {
    size_t live = 0;
    for (size_t i = 0; i < step->count; i++) live += flow_step_value(steps, step, i)->is_live;
    bool is_within_warp = step->array == DATAFLOW_LANES || flow_step_value(steps, step, 0)->level;
    return is_within_warp && live && live < step->count;
}

static size_t count_threads(const FlowSteps *steps, const FlowStep *step, const FlowLinks *links) {
    uint64_t *threads = mem_alloc(step->count * sizeof *threads);
    size_t count = 0;
    for (size_t i = 0; i < step->count; i++)
        if (!flow_is_idle(links, flow_step_value(steps, step, i)))
            threads[count++] = flow_step_value(steps, step, i)->thread;
    qsort(threads, count, sizeof *threads, order_uint64);
    size_t different = 0;
    for (size_t i = 0; i < count; i++) different += !i || threads[i] != threads[i - 1];
    free(threads);
    return different;
}

// Finds the nearest row above that has the source. False if none has its array.
static bool find_start(const FlowRows *rows, size_t index, int64_t column, FlowLink *link) {
    const DataflowValue *source = &rows->steps->flow->values.items[link->source];
    const FlowRow *writer =
        rows->row_of[link->source] ? &rows->all.items[rows->row_of[link->source] - 1] : NULL;
    if (writer == flow_shown_row(rows, index)) return false;
    for (link->from_row = index; link->from_row-- > 0;) {
        const FlowRow *above = flow_shown_row(rows, link->from_row);
        if (above->array != source->array || (writer && writer->base != above->base)) continue;
        int64_t start = (int64_t)source->element - above->base;
        link->distance = start - column;
        link->from = flow_rows_slot_of(rows, start);
        if (link->from == SIZE_MAX || above->cells[link->from] == link->source) return true;
        // A struct that is stored field by field has several values in one cell.
        if (above == writer) return true;
    }
    return false;
}

static void note_distance(FlowLinks *links, int64_t distance, bool *strides_differ) {
    if (!distance) return;
    links->is_straight = false;
    if (links->stride && links->stride != (uint64_t)imaxabs(distance)) *strides_differ = true;
    links->stride = imaxabs(distance);
}

static bool has_hidden_source(const FlowLinks *links, size_t slot) {
    VEC_EACH (link, &links->all)
        if (link->to == slot && link->from == SIZE_MAX) return true;
    return false;
}

// One a little way in, whose sources are all shown if there is such a one.
static void keep_example(FlowLinks *links) {
    size_t at = links->all.count / 3;
    while (at && has_hidden_source(links, links->all.items[at].to)) at--;
    links->example = links->all.items[at].to;
    size_t kept = 0;
    VEC_EACH (link, &links->all)
        if (link->to == links->example) links->all.items[kept++] = *link;
    links->all.count = kept;
}

FlowLinks flow_links_find(const FlowRows *rows, size_t index, size_t most) {
    const FlowRow *row = flow_shown_row(rows, index);
    const FlowSteps *steps = rows->steps;
    FlowLinks links = {.example = SIZE_MAX,
                       .is_straight = steps->count > FEW_STEPS,
                       .has_idle = has_idle(steps, row->step)};
    links.thread_count = count_threads(steps, row->step, &links);
    bool strides_differ = false;
    bool is_crowded = false;
    for (size_t i = 0; i < row->count; i++) {
        const DataflowValue *value = flow_step_value(steps, row->step, i);
        if (flow_is_idle(&links, value)) continue;
        int64_t column = (int64_t)value->element - row->base;
        FlowLink link = {.to = flow_rows_slot_of(rows, column)};
        size_t found = 0;
        for (uint32_t k = 0; k < value->source_count; k++) {
            link.source = dataflow_sources(steps->flow, value)[k];
            if (!find_start(rows, index, column, &link)) continue;
            note_distance(&links, link.distance, &strides_differ);
            if (!value->is_copy || link.from_row + 1 != index) links.is_straight = false;
            if (link.to != SIZE_MAX) VEC_PUSH(&links.all, link);
            found++;
        }
        is_crowded |= found > most;
    }
    bool is_tree =
        steps->feeds_itself || (index && flow_shown_row(rows, index - 1)->array == DATAFLOW_LANES);
    if (strides_differ || !is_tree) links.stride = 0;
    if (is_crowded && links.all.count && row->count > 1) keep_example(&links);
    return links;
}
