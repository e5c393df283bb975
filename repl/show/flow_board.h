// Draws one panel of a flow: a window on its matrix, with a title and rulers.
#pragma once

#include "show/flow_panels.h"
#include "view/drawing.h"

// The indices that are drawn along one axis. A cell stands for `step` of them.
typedef struct BoardAxis {
    int64_t first, count, step;
} BoardAxis;

typedef struct FlowBoard {
    const FlowPanels *panels;
    const FlowPanel *panel;
    BoardAxis down, across;
    double cell_width, cell_height;
    bool has_labels;
    const char *title, *caption;
    double margin;        // for the ruler on its left
    double width, height; // of all of it
    double top;           // of its cells, from its own
} FlowBoard;

// Fits it into so many columns and rows.
FlowBoard flow_board_fit(Drawing *drawing, const FlowPanels *panels, const FlowPanel *panel,
                         double columns, double rows);
void flow_board_draw(Drawing *drawing, const FlowBoard *board, DrawingPlace corner);

// What goes into the example is dark, unless that would hide which of it is halo.
static inline bool flow_board_outlines(const Drawing *drawing, const FlowPanels *panels) {
    return drawing->is_picture && panels->has_halo;
}

// A cell's mark, but for its place.
DrawingMark flow_board_mark(Drawing *drawing, const FlowPanels *panels, PanelRole role,
                            const PanelCell *cell);
