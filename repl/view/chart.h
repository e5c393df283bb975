// Labelled rows of small cells: lanes over sectors or banks, lanes through time.
#pragma once

#include "view/drawing.h"
#include "view/grid.h"

typedef struct ChartCell {
    bool is_set;      // else it is a dot
    const char *text; // ASCII; NULL for a solid mark
    GridPaint paint;  // plain, series or alarm. A picture hatches a dot that is an alarm.
    unsigned series;
} ChartCell;

typedef struct ChartRow {
    const char *label;
    const ChartCell *cells; // NULL for a gap, whose `trailer` says what is left out
    const char *trailer;    // cut to the width; may be NULL
    double height;          // in a picture; 0 stands for 1
} ChartRow;

// Columns that do not fit a terminal go on in a further band, which leaves out its empty rows.
typedef struct Chart {
    const char *title; // may be NULL
    const char *corner;
    const char *const *headings; // any may be NULL, and in a solid chart so may the list
    size_t column_count;
    const ChartRow *rows;
    size_t row_count;
    bool is_solid; // cells are one character, with no space between them
} Chart;

// Where a picture has a chart.
typedef struct ChartPlace {
    double row, column; // of the first cell; the headings are in the row above
    double pitch;       // from one column to the next
    size_t group;       // every so many columns are set a little apart; 0 for none
} ChartPlace;

void chart_draw_text(Drawing *drawing, const Chart *chart); // under what the drawing has
// It leaves the title to the caller, and gives the row at which it ends.
double chart_draw_picture(Drawing *drawing, const Chart *chart, ChartPlace place);
double chart_column(ChartPlace place, size_t column); // where that one starts

void view_chart(View *view, const Chart *chart); // for text alone

// CSV and JSON leave out these two.
void view_remark(View *view, const char *text); // a paragraph on what was just shown
void view_source_line(View *view, const char *place, const char *text);
