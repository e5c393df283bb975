// A flow as matrices: the parts of the inputs that a block reads, its tile phase by phase, and the
// part of the result that it writes.
#pragma once

#include "trace/flow_steps.h"

typedef enum PanelRole { PANEL_INPUT, PANEL_TILE, PANEL_RESULT } PanelRole;

// An element's subscripts. `z` counts the slices before the last two.
typedef struct Subscripts {
    int64_t z, y, x;
} Subscripts;

typedef struct PanelCell {
    Subscripts at;
    uint32_t value;
    uint32_t origin; // the one input that it came from, or 0
    unsigned phase;  // counted among those that the figure has
    bool is_halo;
    bool is_constant; // it came from no input
    bool is_example;  // it is the one result that is followed, or goes into that
} PanelCell;

typedef struct FlowPanel {
    PanelRole role;
    uint32_t array;
    uint32_t line; // that wrote it, or 0
    unsigned phase;
    VEC(PanelCell) cells;
    int64_t slice;          // the one that is drawn
    Subscripts least, most; // of its cells in that slice
} FlowPanel;

// The rows and columns of an array. Those of a flat one are inferred from how it is used.
typedef struct MatrixSize {
    uint64_t rows, columns;
    bool is_inferred;
} MatrixSize;

typedef struct FlowPanels {
    const FlowSteps *steps;
    MatrixSize *sizes; // for each array
    VEC(FlowPanel) all;
    unsigned phase_count;
    bool has_halo;
    uint32_t example; // the result that is followed, or 0
} FlowPanels;

// There are none if the subject is better drawn as a row. What is not freed lives in `arena`.
FlowPanels flow_panels_make(Arena *arena, const FlowSteps *steps);
void flow_panels_free(FlowPanels *panels);

Subscripts flow_panels_locate(const FlowPanels *panels, uint32_t value);
