// A flow as rows of cells, one a step, under the rows of what it reads. The rows of different
// arrays are shifted so that most values come from straight above.
#pragma once

#include "trace/flow_steps.h"

typedef struct FlowRow {
    uint32_t array;
    const FlowStep *step; // NULL for values that were there before
    const uint32_t *values;
    size_t count;
    int64_t base;    // the element in column 0
    bool is_aligned; // most of its values, or of those that read it, stay in their column
    uint32_t line;   // of a step
    uint32_t *cells; // for each slot, the value that is there after this row, or 0
} FlowRow;

typedef struct FlowRows {
    const FlowSteps *steps;
    Arena *arena;
    VEC(FlowRow) all;
    uint32_t *row_of; // of each value that a step wrote, counting from 1; else 0
    size_t *shown;    // the indices of the rows that there is room for
    size_t shown_count;
    int64_t *columns; // that are shown, in rising order; a place among them is a slot
    size_t slot_count;
    bool has_gaps;
} FlowRows;

FlowRows flow_rows_make(Arena *arena, const FlowSteps *steps, size_t most_rows);
void flow_rows_free(FlowRows *rows);

static inline FlowRow *flow_shown_row(const FlowRows *rows, size_t index) {
    return &rows->all.items[rows->shown[index]];
}

// Chooses the columns and fills the cells. A gap between slots takes `gap` of a slot's room.
void flow_rows_choose_columns(FlowRows *rows, double room, double gap);
size_t flow_rows_count_columns(const FlowRows *rows);           // if all were shown
size_t flow_rows_slot_of(const FlowRows *rows, int64_t column); // SIZE_MAX if it is not shown
