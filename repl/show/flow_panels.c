#include "show/flow_panels.h"

#include <inttypes.h>

#include "base/order.h"
#include "show/flow_text.h"

enum { MOST_INPUTS = 3, MOST_RESULTS = 2, LONGEST_ROW = 32 };

typedef struct PanelMaker {
    FlowPanels panels;
    Dataflow *flow;
    Arena *arena;
    uint32_t *cell_of; // for each initial value, its place among its panel's cells plus one
} PanelMaker;

static const DataflowValue *value_of(const PanelMaker *maker, uint32_t id) {
    return &maker->flow->values.items[id];
}

Subscripts flow_panels_locate(const FlowPanels *panels, uint32_t value) {
    const DataflowValue *located = &panels->steps->flow->values.items[value];
    MatrixSize size = panels->sizes[located->array];
    uint64_t row = located->element / size.columns;
    return (Subscripts){(int64_t)(row / size.rows), (int64_t)(row % size.rows),
                        (int64_t)(located->element % size.columns)};
}

// The distance between the starts of the runs of elements that were used, if they all agree.
static uint64_t pitch_of(const Dataflow *flow, uint32_t array) {
    VEC(uint64_t) used = {0};
    for (size_t id = 1; id < flow->values.count; id++)
        if (flow->values.items[id].array == array) VEC_PUSH(&used, flow->values.items[id].element);
    if (!used.count) return 0;
    qsort(used.items, used.count, sizeof(uint64_t), order_uint64);
    uint64_t pitch = 0;
    uint64_t start = used.items[0];
    size_t runs = 1;
    for (size_t i = 1; i < used.count; i++) {
        if (used.items[i] <= used.items[i - 1] + 1) continue;
        // A stencil's first and last rows may start a little later than the others.
        if (runs++ <= 2) pitch = used.items[i] - start;
        start = used.items[i];
    }
    bool has_rows = runs > 2 && runs * 2 <= used.count;
    VEC_FREE(&used);
    return has_rows ? pitch : 0;
}

// How far apart a flat tile keeps elements that are neighbours in its input, down or across.
static uint64_t pitch_of_tile(const PanelMaker *maker, const FlowStep *step) {
    const FlowSteps *steps = maker->panels.steps;
    const DataflowValue *middle = flow_step_value(steps, step, step->count / 2);
    if (middle->source_count != 1) return 0;
    uint32_t origin = *dataflow_sources(maker->flow, middle);
    Subscripts at = flow_panels_locate(&maker->panels, origin);
    uint64_t pitch = 0;
    for (size_t i = 0; i < step->count; i++) {
        const DataflowValue *other = flow_step_value(steps, step, i);
        if (other->source_count != 1) continue;
        uint32_t source = *dataflow_sources(maker->flow, other);
        Subscripts near = flow_panels_locate(&maker->panels, source);
        if (value_of(maker, source)->array != value_of(maker, origin)->array || near.z != at.z)
            continue;
        uint64_t distance = imaxabs((int64_t)(other->element - middle->element));
        if (imaxabs(near.y - at.y) + imaxabs(near.x - at.x) == 1 && distance > 1)
            pitch = pitch ? MIN(pitch, distance) : distance;
    }
    return maker->panels.sizes[value_of(maker, origin)->array].rows > 1 ? pitch : 0;
}

static MatrixSize size_of(const Shape *shape, uint64_t pitch) {
    if (shape->rank > 1)
        return (MatrixSize){shape->extents[shape->rank - 2], shape->extents[shape->rank - 1],
                            false};
    uint64_t count = MAX(shape_count(shape), 1);
    if (!pitch) return (MatrixSize){1, count, false};
    return (MatrixSize){divide_up(count, pitch), pitch, true};
}

static void find_sizes(PanelMaker *maker) {
    const FlowSteps *steps = maker->panels.steps;
    MatrixSize *sizes = ARENA_ARRAY(maker->arena, MatrixSize, maker->flow->arrays.count);
    maker->panels.sizes = sizes;
    for (uint32_t array = 0; array < maker->flow->arrays.count; array++) {
        const Shape *shape = &maker->flow->arrays.items[array].shape;
        bool may_be_matrix = shape->rank == 1 && dataflow_is_global(maker->flow, array);
        sizes[array] = size_of(shape, may_be_matrix ? pitch_of(maker->flow, array) : 0);
    }
    if (dataflow_is_global(maker->flow, steps->subject)) return;
    for (const FlowStep *step = steps->items; step < steps->items + steps->count; step++) {
        if (step->array != steps->subject) continue;
        sizes[step->array] =
            size_of(&maker->flow->arrays.items[step->array].shape, pitch_of_tile(maker, step));
        return;
    }
}

// NULL if there are too many of that role.
static FlowPanel *panel_of(PanelMaker *maker, PanelRole role, uint32_t array) {
    size_t count = 0;
    VEC_EACH (panel, &maker->panels.all) {
        if (panel->role == role && panel->array == array) return panel;
        count += panel->role == role;
    }
    if (count == (role == PANEL_INPUT ? MOST_INPUTS : MOST_RESULTS)) return NULL;
    VEC_PUSH(&maker->panels.all, (FlowPanel){role, .array = array});
    return &maker->panels.all.items[maker->panels.all.count - 1];
}

static PanelCell cell_of(const PanelMaker *maker, uint32_t value, unsigned phase) {
    return (PanelCell){flow_panels_locate(&maker->panels, value), value, .phase = phase};
}

// Adds the inputs of `cell` to their panels.
static void add_inputs(PanelMaker *maker, PanelCell *cell) {
    ValueList inputs = {0};
    dataflow_trace_back(maker->flow, cell->value, DATAFLOW_INPUTS, &inputs);
    cell->is_constant = !inputs.count;
    if (inputs.count == 1) cell->origin = inputs.items[0];
    VEC_EACH (input, &inputs) {
        if (maker->cell_of[*input] ||
            !dataflow_is_global(maker->flow, value_of(maker, *input)->array))
            continue;
        FlowPanel *panel = panel_of(maker, PANEL_INPUT, value_of(maker, *input)->array);
        if (!panel) continue;
        VEC_PUSH(&panel->cells, cell_of(maker, *input, cell->phase));
        maker->cell_of[*input] = panel->cells.count;
    }
    VEC_FREE(&inputs);
}

static void add_tile(PanelMaker *maker, const FlowStep *step) {
    FlowPanel tile = {PANEL_TILE, step->array, flow_step_line(maker->panels.steps, step),
                      .phase = maker->panels.phase_count++};
    for (size_t i = 0; i < step->count; i++) {
        PanelCell cell = cell_of(maker, step->values[i], tile.phase);
        // What a later step of a tile that feeds itself came from is in the panels before it.
        if (!tile.phase || !maker->panels.steps->feeds_itself) add_inputs(maker, &cell);
        VEC_PUSH(&tile.cells, cell);
    }
    VEC_PUSH(&maker->panels.all, tile);
}

static void add_results(PanelMaker *maker, const FlowStep *step) {
    for (size_t i = 0; i < step->count; i++) {
        PanelCell cell = cell_of(maker, step->values[i], 0);
        if (step->array == maker->panels.steps->subject) add_inputs(maker, &cell);
        FlowPanel *panel = panel_of(maker, PANEL_RESULT, step->array);
        if (!panel) return;
        panel->line = value_of(maker, cell.value)->line;
        VEC_PUSH(&panel->cells, cell);
    }
}

// With no tile to go by, an input's phase is that in which it was first read.
static void number_phases_of_reads(PanelMaker *maker) {
    uint32_t last = 0;
    for (uint32_t id = 1; id < maker->flow->values.count; id++) {
        if (!maker->cell_of[id]) continue;
        const DataflowValue *value = value_of(maker, id);
        if (!maker->panels.phase_count || value->phase != last) maker->panels.phase_count++;
        last = value->phase;
        panel_of(maker, PANEL_INPUT, value->array)->cells.items[maker->cell_of[id] - 1].phase =
            maker->panels.phase_count - 1;
    }
}

static void find_extent(FlowPanel *panel) {
    panel->least = (Subscripts){INT64_MAX, INT64_MAX, INT64_MAX};
    panel->most = (Subscripts){-1, -1, -1};
    VEC_EACH (cell, &panel->cells) {
        panel->least.z = MIN(panel->least.z, cell->at.z);
        panel->most.z = MAX(panel->most.z, cell->at.z);
    }
    // Of the slices that have cells, the nearest to the middle.
    int64_t middle = (panel->least.z + panel->most.z) / 2;
    panel->slice = panel->least.z;
    VEC_EACH (cell, &panel->cells)
        if (cell->at.z <= middle) panel->slice = MAX(panel->slice, cell->at.z);
    VEC_EACH (cell, &panel->cells) {
        if (cell->at.z != panel->slice) continue;
        panel->least = (Subscripts){panel->least.z, MIN(panel->least.y, cell->at.y),
                                    MIN(panel->least.x, cell->at.x)};
        panel->most = (Subscripts){panel->most.z, MAX(panel->most.y, cell->at.y),
                                   MAX(panel->most.x, cell->at.x)};
    }
}

// It lies off the diagonal, so that a transpose shows.
static uint32_t choose_example(const FlowPanel *result) {
    int64_t y = result->least.y + (result->most.y - result->least.y) / 3;
    int64_t x = result->most.x - (result->most.x - result->least.x) / 3;
    int64_t nearest = INT64_MAX;
    uint32_t example = 0;
    VEC_EACH (cell, &result->cells) {
        int64_t distance = imaxabs(cell->at.y - y) + imaxabs(cell->at.x - x);
        if (cell->at.z != result->slice || distance > nearest) continue;
        nearest = distance;
        example = cell->value;
    }
    return example;
}

static void mark_example(PanelMaker *maker, const FlowPanel *result) {
    uint32_t example = maker->panels.example = choose_example(result);
    ValueList ancestors = {0};
    dataflow_trace_back(maker->flow, example, DATAFLOW_ANYWHERE, &ancestors);
    VEC_FREE(&ancestors);
    VEC_EACH (panel, &maker->panels.all)
        VEC_EACH (cell, &panel->cells)
            cell->is_example = cell->value == example ||
                               value_of(maker, cell->value)->visit == maker->flow->visits;
}

// From a result to the middle of what it reads in `array`. False if it reads fewer than three
// there.
static bool find_shift(PanelMaker *maker, const PanelCell *result, uint32_t array,
                       Subscripts *shift) {
    ValueList read = {0};
    dataflow_trace_back(maker->flow, result->value, array, &read);
    Subscripts sum = {0};
    VEC_EACH (id, &read) {
        Subscripts at = flow_panels_locate(&maker->panels, *id);
        sum = (Subscripts){sum.z + at.z, sum.y + at.y, sum.x + at.x};
    }
    int64_t count = (int64_t)read.count;
    VEC_FREE(&read);
    if (count < 3) return false;
    *shift = (Subscripts){sum.z / count - result->at.z, sum.y / count - result->at.y,
                          sum.x / count - result->at.x};
    return true;
}

// Whether the latest search came by any of them.
static bool has_visited(const PanelMaker *maker, const ValueList *values) {
    VEC_EACH (id, values)
        if (value_of(maker, *id)->visit == maker->flow->visits) return true;
    return false;
}

// In a stencil, most results read a neighbourhood that lies at the same shift from themselves, and
// those overlap. A matrix product's may lie at one shift too, but are then separate rows or
// columns.
static bool find_stencil(PanelMaker *maker, const FlowPanel *result, uint32_t array,
                         Subscripts *shift) {
    const PanelCell *example = result->cells.items;
    while (!example->is_example) example++;
    if (!find_shift(maker, example, array, shift)) return false;
    size_t agreeing = 0;
    bool overlaps = false;
    ValueList neighbourhood = {0};
    dataflow_trace_back(maker->flow, example->value, array, &neighbourhood);
    VEC_EACH (cell, &result->cells) {
        Subscripts other;
        if (!find_shift(maker, cell, array, &other)) continue;
        if (memcmp(&other, shift, sizeof other) != 0) continue;
        agreeing++;
        if (cell->value != example->value) overlaps |= has_visited(maker, &neighbourhood);
    }
    VEC_FREE(&neighbourhood);
    return overlaps && 3 * agreeing >= result->cells.count;
}

static bool lies_outside(Subscripts at, Subscripts shift, const FlowPanel *result) {
    if (at.z - shift.z < result->least.z || at.z - shift.z > result->most.z) return true;
    if (at.y - shift.y < result->least.y || at.y - shift.y > result->most.y) return true;
    return at.x - shift.x < result->least.x || at.x - shift.x > result->most.x;
}

// The halo is what lies outside the results, once they are shifted onto the panel.
static void mark_halo(PanelMaker *maker, const FlowPanel *result) {
    uint32_t array = UINT32_MAX;
    bool is_stencil = false;
    Subscripts shift = {0};
    VEC_EACH (panel, &maker->panels.all) {
        if (panel->role == PANEL_RESULT) continue;
        if (panel->array != array) is_stencil = find_stencil(maker, result, panel->array, &shift);
        array = panel->array;
        maker->panels.has_halo |= is_stencil;
        VEC_EACH (cell, &panel->cells)
            cell->is_halo = is_stencil && lies_outside(cell->at, shift, result);
    }
}

// A few rows that feed each other are a double buffer, and not a matrix.
static bool is_matrix(const PanelMaker *maker) {
    const FlowSteps *steps = maker->panels.steps;
    MatrixSize size = maker->panels.sizes[steps->subject];
    if (size.rows == 1 || size.columns == 1 || maker->flow->block_count > 1) return false;
    return !steps->feeds_itself ||
           (size.rows > 2 && !size.is_inferred && size.rows * size.columns > LONGEST_ROW);
}

static int compare_panels(const void *left, const void *right, void *flow) {
    const FlowPanel *a = left;
    const FlowPanel *b = right;
    if (a->role != b->role) return (int)a->role - (int)b->role;
    if (a->phase != b->phase) return a->phase < b->phase ? -1 : 1;
    const DataflowArray *arrays = ((const Dataflow *)flow)->arrays.items;
    return strcmp(arrays[a->array].name, arrays[b->array].name);
}

FlowPanels flow_panels_make(Arena *arena, const FlowSteps *steps) {
    PanelMaker maker = {{.steps = steps},
                        steps->flow,
                        arena,
                        ARENA_ARRAY(arena, uint32_t, steps->flow->values.count)};
    find_sizes(&maker);
    if (!is_matrix(&maker)) return maker.panels;
    for (const FlowStep *step = steps->items; step < steps->items + steps->count; step++) {
        if (dataflow_is_global(maker.flow, step->array))
            add_results(&maker, step);
        else if (step->array == steps->subject)
            add_tile(&maker, step);
    }
    if (!maker.panels.all.count) return maker.panels;
    if (!maker.panels.phase_count) number_phases_of_reads(&maker);
    qsort_r(maker.panels.all.items, maker.panels.all.count, sizeof(FlowPanel), compare_panels,
            maker.flow);
    const FlowPanel *result = NULL;
    VEC_EACH (panel, &maker.panels.all) {
        find_extent(panel);
        if (panel->role == PANEL_RESULT && (!result || panel->array == steps->subject))
            result = panel;
    }
    if (!result) return maker.panels;
    mark_example(&maker, result);
    mark_halo(&maker, result);
    return maker.panels;
}

void flow_panels_free(FlowPanels *panels) {
    VEC_EACH (panel, &panels->all) VEC_FREE(&panel->cells);
    VEC_FREE(&panels->all);
}
