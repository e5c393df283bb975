// What flow_tree.c, which draws the rows, shares with flow_arrows.c, which draws between them.
#pragma once

#include <math.h>

#include "show/flow_links.h"
#include "view/drawing.h"

typedef struct FlowSheet {
    Drawing *drawing;
    FlowRows rows;
    double left, pitch, gap; // in columns: of the first slot, of each, and of those left out
    double *lefts;           // of each slot
    double *bottoms;         // of each shown row that has been drawn
    double row;              // where the next thing goes

    // For the legend.
    const char *far_source; // a sentence, or NULL
    bool has_threads, has_numbers, has_stubs, has_example;
} FlowSheet;

// The column of the character in the middle of a slot.
static inline double flow_sheet_middle(const FlowSheet *sheet, size_t slot) {
    if (sheet->drawing->is_picture) return sheet->lefts[slot] + sheet->pitch / 2 - 0.5;
    return sheet->lefts[slot] + floor((sheet->pitch - 1) / 2);
}

enum { FLOW_THREAD_STYLE = STYLE_SERIES + 1 };

// What leads into shown row `index`, with its label. It moves the sheet's `row` on.
void flow_draw_arrows(FlowSheet *sheet, size_t index, const FlowLinks *links);
