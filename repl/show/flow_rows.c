#include "show/flow_rows.h"

#include "base/order.h"
#include "show/flow_text.h"
#include "view/excerpt.h"

enum { MOST_INPUTS = 3, MOST_FOLLOWED = 8 };

typedef VEC(int64_t) Numbers;

static const DataflowValue *value_of(const FlowRows *rows, uint32_t id) {
    return &rows->steps->flow->values.items[id];
}

static int64_t least_of(const FlowRows *rows, const FlowRow *row) {
    return (int64_t)value_of(rows, row->values[0])->element;
}

static int64_t most_of(const FlowRows *rows, const FlowRow *row) {
    return (int64_t)value_of(rows, row->values[row->count - 1])->element;
}

static int compare_numbers(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static int compare_elements(const void *left, const void *right, void *rows) {
    return order_uint64(&value_of(rows, *(const uint32_t *)left)->element,
                        &value_of(rows, *(const uint32_t *)right)->element);
}

// Gives the row the base that most of the votes are for, or else `otherwise`.
static void elect_base(FlowRow *row, Numbers *votes, int64_t otherwise) {
    row->base = otherwise;
    if (votes->count) qsort(votes->items, votes->count, sizeof(int64_t), compare_numbers);
    for (size_t first = 0, end = 0; first < votes->count && !row->is_aligned; first = end) {
        while (end < votes->count && votes->items[end] == votes->items[first]) end++;
        row->is_aligned = 2 * (end - first) > votes->count;
        if (row->is_aligned) row->base = votes->items[first];
    }
    VEC_FREE(votes);
}

static const FlowRow *latest_row(const FlowRows *rows, uint32_t array) {
    for (size_t i = rows->all.count; i-- > 0;)
        if (rows->all.items[i].array == array) return &rows->all.items[i];
    return NULL;
}

// The middle one of its sources in `array`, or the lower of two, or the first of a loop that
// strides over whole blocks. NULL if it has none.
static const DataflowValue *middle_source(const FlowRows *rows, const DataflowValue *value,
                                          uint32_t array) {
    ValueList found = {0};
    for (uint32_t i = 0; i < value->source_count; i++) {
        uint32_t id = dataflow_sources(rows->steps->flow, value)[i];
        if (value_of(rows, id)->array == array) VEC_PUSH(&found, id);
    }
    if (!found.count) return NULL;
    qsort_r(found.items, found.count, sizeof(uint32_t), compare_elements, (void *)rows);
    const DataflowValue *middle = value_of(rows, found.items[(found.count - 1) / 2]);
    const DataflowValue *first = value_of(rows, found.items[0]);
    const DataflowValue *second = value_of(rows, found.items[found.count > 1]);
    VEC_FREE(&found);
    uint64_t threads = dim3_volume(rows->steps->flow->trace->block);
    bool strides = second->element - first->element >= MAX(threads, 2);
    return strides ? first : middle;
}

// The latest row that wrote one of the sources of `row`, or NULL.
static const FlowRow *source_row(const FlowRows *rows, const FlowRow *row) {
    uint32_t latest = 0;
    for (size_t i = 0; i < row->count; i++) {
        const DataflowValue *value = value_of(rows, row->values[i]);
        for (uint32_t k = 0; k < value->source_count; k++)
            latest = MAX(latest, rows->row_of[dataflow_sources(rows->steps->flow, value)[k]]);
    }
    return latest ? &rows->all.items[latest - 1] : NULL;
}

// Steps that take turns between the two halves of an array are drawn under each other.
static void align_step(const FlowRows *rows, FlowRow *row) {
    const FlowRow *before = latest_row(rows, row->array);
    if (before) {
        bool is_apart = least_of(rows, row) > most_of(rows, before) ||
                        most_of(rows, row) < least_of(rows, before);
        row->base = before->base;
        if (is_apart && row->count == before->count && row->count > 1)
            row->base += least_of(rows, row) - least_of(rows, before);
        return;
    }
    const FlowRow *source = source_row(rows, row);
    row->base = least_of(rows, row);
    if (!source) return;
    Numbers votes = {0};
    for (size_t i = 0; i < row->count; i++) {
        const DataflowValue *value = value_of(rows, row->values[i]);
        const DataflowValue *middle = middle_source(rows, value, source->array);
        if (middle) VEC_PUSH(&votes, (int64_t)(value->element - middle->element) + source->base);
    }
    elect_base(row, &votes, row->base - (least_of(rows, source) - source->base));
}

static void align_input(const FlowRows *rows, FlowRow *input, const FlowRow *reader) {
    Numbers votes = {0};
    for (size_t i = 0; i < reader->count; i++) {
        const DataflowValue *value = value_of(rows, reader->values[i]);
        const DataflowValue *middle = middle_source(rows, value, input->array);
        if (middle) VEC_PUSH(&votes, (int64_t)(middle->element - value->element) + reader->base);
    }
    elect_base(input, &votes, least_of(rows, input) - (least_of(rows, reader) - reader->base));
}

static const FlowStep *first_step_of(const FlowSteps *steps, uint32_t array) {
    for (size_t i = 0; i < steps->count; i++)
        if (steps->items[i].array == array) return &steps->items[i];
    return NULL;
}

static FlowRow make_input(const FlowRows *rows, uint32_t array, ValueList *values) {
    qsort_r(values->items, values->count, sizeof(uint32_t), compare_elements, (void *)rows);
    size_t count = 0;
    VEC_EACH (id, values)
        if (!count || *id != values->items[count - 1]) values->items[count++] = *id;
    FlowRow row = {array,
                   .values = arena_copy(rows->arena, values->items, count * sizeof(uint32_t)),
                   .count = count};
    VEC_FREE(values);
    return row;
}

// What an array held at first has one row, before the step that first writes it.
static void add_start(FlowRows *rows, const FlowRow *row) {
    const Dataflow *flow = rows->steps->flow;
    if (latest_row(rows, row->array) || value_of(rows, row->values[0])->is_atomic) return;
    ValueList values = {0};
    for (uint32_t id = 1; id < flow->values.count; id++)
        if (value_of(rows, id)->is_initial && value_of(rows, id)->array == row->array)
            VEC_PUSH(&values, id);
    if (!values.count) return;
    FlowRow start = make_input(rows, row->array, &values);
    start.base = row->base;
    VEC_PUSH(&rows->all, start);
}

static int compare_names(const void *left, const void *right, void *flow) {
    const DataflowArray *arrays = ((const Dataflow *)flow)->arrays.items;
    return strcmp(arrays[((const FlowRow *)left)->array].name,
                  arrays[((const FlowRow *)right)->array].name);
}

// An array that is only read has a row before each step that reads it.
static void add_inputs(FlowRows *rows, const FlowRow *row) {
    const Dataflow *flow = rows->steps->flow;
    size_t added = 0;
    for (uint32_t array = 0; array < flow->arrays.count && added < MOST_INPUTS; array++) {
        ValueList values = {0};
        for (size_t i = 0; i < row->count && array != row->array; i++) {
            const DataflowValue *value = value_of(rows, row->values[i]);
            for (uint32_t k = 0; k < value->source_count; k++) {
                uint32_t id = dataflow_sources(flow, value)[k];
                if (value_of(rows, id)->is_initial && value_of(rows, id)->array == array)
                    VEC_PUSH(&values, id);
            }
        }
        const FlowStep *writer = values.count ? first_step_of(rows->steps, array) : NULL;
        if (!values.count || (writer && writer < row->step)) {
            VEC_FREE(&values);
            continue;
        }
        FlowRow input = make_input(rows, array, &values);
        align_input(rows, &input, row);
        VEC_PUSH(&rows->all, input);
        added++;
    }
    if (added)
        qsort_r(rows->all.items + rows->all.count - added, added, sizeof *row, compare_names,
                (void *)flow);
}

// Keeps the first and the last few of each run of rows that one line wrote to one array.
static void shorten_runs(FlowRows *rows, size_t longest) {
    const FlowRow *all = rows->all.items;
    rows->shown_count = 0;
    for (size_t first = 0, end = 0; first < rows->all.count; first = end) {
        while (end < rows->all.count && all[end].array == all[first].array &&
               all[end].line == all[first].line)
            end++;
        Excerpt kept = excerpt_of(end - first, (longest + 1) / 2, longest / 2);
        if (excerpt_missing(kept) == 1) kept = excerpt_whole(end - first);
        for (size_t slot = 0; slot < excerpt_count(kept); slot++)
            rows->shown[rows->shown_count++] = first + excerpt_index(kept, slot);
    }
}

static void choose_rows(FlowRows *rows, size_t most) {
    enum { SHORTEST_RUN = 3 };
    rows->shown = ARENA_ARRAY(rows->arena, size_t, rows->all.count);
    for (size_t longest = most; longest >= SHORTEST_RUN; longest--) {
        shorten_runs(rows, longest);
        if (rows->shown_count <= most) return;
    }
    Excerpt kept = excerpt_of(rows->shown_count, (most + 1) / 2, most / 2);
    for (size_t slot = 0; slot < excerpt_count(kept); slot++)
        rows->shown[slot] = rows->shown[excerpt_index(kept, slot)];
    rows->shown_count = excerpt_count(kept);
}

FlowRows flow_rows_make(Arena *arena, const FlowSteps *steps, size_t most_rows) {
    FlowRows rows = {steps, arena,
                     .row_of = ARENA_ARRAY(arena, uint32_t, steps->flow->values.count)};
    for (const FlowStep *step = steps->items; step < steps->items + steps->count; step++) {
        FlowRow row = {step->array, step, step->values, .count = step->count,
                       .line = flow_step_line(steps, step)};
        align_step(&rows, &row);
        if (steps->is_upstream[step->array]) {
            add_start(&rows, &row);
            add_inputs(&rows, &row);
        }
        VEC_PUSH(&rows.all, row);
        for (size_t i = 0; i < row.count; i++) rows.row_of[row.values[i]] = rows.all.count;
    }
    choose_rows(&rows, most_rows);
    return rows;
}

void flow_rows_free(FlowRows *rows) {
    VEC_FREE(&rows->all);
}

// In rising order. Short stretches that no row uses are taken in, to keep the spacing true.
static Numbers used_columns(const FlowRows *rows) {
    enum { BRIDGED = 4 };
    Numbers used = {0};
    for (size_t index = 0; index < rows->shown_count; index++) {
        const FlowRow *row = flow_shown_row(rows, index);
        for (size_t i = 0; i < row->count; i++)
            VEC_PUSH(&used, (int64_t)value_of(rows, row->values[i])->element - row->base);
    }
    if (used.count) qsort(used.items, used.count, sizeof(int64_t), compare_numbers);
    Numbers columns = {0};
    for (size_t i = 0; i < used.count; i++) {
        int64_t next = used.items[i];
        if (i && used.items[i] - used.items[i - 1] <= BRIDGED) next = used.items[i - 1] + 1;
        for (; next <= used.items[i]; next++) VEC_PUSH(&columns, next);
    }
    VEC_FREE(&used);
    return columns;
}

size_t flow_rows_count_columns(const FlowRows *rows) {
    Numbers columns = used_columns(rows);
    size_t count = columns.count;
    VEC_FREE(&columns);
    return count;
}

typedef struct ColumnChoice {
    Numbers used;
    bool *is_chosen;
    double room, gap; // what is left, and what a gap takes
} ColumnChoice;

static bool has_chosen_neighbour(const ColumnChoice *choice, size_t at, int side) {
    size_t next = at + side;
    if (next >= choice->used.count) return false;
    return choice->is_chosen[next] && choice->used.items[next] == choice->used.items[at] + side;
}

static void choose_at(ColumnChoice *choice, size_t at) {
    if (at >= choice->used.count || choice->is_chosen[at]) return;
    int joined = has_chosen_neighbour(choice, at, -1) + has_chosen_neighbour(choice, at, 1);
    double cost = 1 + (1 - joined) * choice->gap;
    if (cost > choice->room) return;
    choice->room -= cost;
    choice->is_chosen[at] = true;
}

static void choose(ColumnChoice *choice, int64_t column) {
    if (!choice->used.count) return;
    const int64_t *found =
        bsearch(&column, choice->used.items, choice->used.count, sizeof column, compare_numbers);
    if (found) choose_at(choice, found - choice->used.items);
}

// The columns that one result comes from, step by step: enough to show every stride of a tree.
static void choose_ancestors(const FlowRows *rows, ColumnChoice *choice) {
    const FlowRow *last = &rows->all.items[rows->all.count - 1];
    for (uint32_t id = last->values[last->count - 1]; id && rows->row_of[id];) {
        const DataflowValue *value = value_of(rows, id);
        const FlowRow *row = &rows->all.items[rows->row_of[id] - 1];
        int64_t column = (int64_t)value->element - row->base;
        choose(choice, column);
        id = 0;
        for (uint32_t i = 0; i < MIN(value->source_count, MOST_FOLLOWED); i++) {
            uint32_t source = dataflow_sources(rows->steps->flow, value)[i];
            // An input is looked for in the row just above.
            size_t place =
                rows->row_of[source] ? rows->row_of[source] : (size_t)(row - rows->all.items);
            const FlowRow *above = place ? &rows->all.items[place - 1] : NULL;
            if (!above || above->array != value_of(rows, source)->array) continue;
            int64_t source_column = (int64_t)value_of(rows, source)->element - above->base;
            choose(choice, source_column);
            if (!id || source_column == column) id = source;
        }
    }
}

size_t flow_rows_slot_of(const FlowRows *rows, int64_t column) {
    const int64_t *found =
        bsearch(&column, rows->columns, rows->slot_count, sizeof column, compare_numbers);
    return found ? (size_t)(found - rows->columns) : SIZE_MAX;
}

static void fill_cells(const FlowRows *rows, FlowRow *row) {
    row->cells = ARENA_ARRAY(rows->arena, uint32_t, rows->slot_count);
    bool carries = first_step_of(rows->steps, row->array) != NULL;
    for (const FlowRow *earlier = carries ? rows->all.items : row; earlier <= row; earlier++) {
        if (earlier->array != row->array || earlier->base != row->base) continue;
        for (size_t i = 0; i < earlier->count; i++) {
            size_t slot = flow_rows_slot_of(
                rows, (int64_t)value_of(rows, earlier->values[i])->element - row->base);
            if (slot != SIZE_MAX) row->cells[slot] = earlier->values[i];
        }
    }
}

void flow_rows_choose_columns(FlowRows *rows, double room, double gap) {
    ColumnChoice choice = {used_columns(rows), .room = MAX(room, 1) + gap, .gap = gap};
    size_t count = choice.used.count;
    choice.is_chosen = ARENA_ARRAY(rows->arena, bool, count);
    if ((double)count > room) {
        choose_at(&choice, 0);
        choose_at(&choice, count - 1);
        choose_ancestors(rows, &choice);
    }
    // A tree is told by its start, and a tile by both its ends.
    bool is_tree = rows->steps->feeds_itself || rows->all.items[rows->all.count - 1].count == 1;
    size_t head_share = is_tree ? 8 : 1;
    for (size_t i = 0; i < count; i++) {
        choose_at(&choice, i);
        if ((double)count > room) choose_at(&choice, count - 1 - i / head_share);
    }
    rows->columns = ARENA_ARRAY(rows->arena, int64_t, count);
    for (size_t i = 0; i < count; i++)
        if (choice.is_chosen[i]) rows->columns[rows->slot_count++] = choice.used.items[i];
    rows->has_gaps = rows->slot_count < count;
    VEC_FREE(&choice.used);
    for (size_t index = 0; index < rows->shown_count; index++)
        fill_cells(rows, flow_shown_row(rows, index));
}
