#include "view/chart.h"

#include "view/drawing_text.h"
#include "view/output.h"
#include "view/unicode.h"

typedef struct Band {
    Drawing *drawing;
    const Chart *chart;
    size_t label_width, cell_width; // a cell's includes the space before it
    size_t first, end;              // columns
} Band;

static Style style_of(const ChartCell *cell) {
    if (cell->paint == GRID_ALARM) return STYLE_ERROR;
    if (!cell->is_set) return STYLE_DIM;
    return cell->paint == GRID_SERIES ? STYLE_SERIES + cell->series % STYLE_SERIES_COUNT
                                      : STYLE_PLAIN;
}

// So that it ends just before column `end`, if there is room.
static void put_before(Drawing *drawing, size_t row, size_t end, Style style, const char *text) {
    text = drawing_format(drawing, "%s", text);
    drawing_text(drawing, row, end - MIN(unicode_width(text), end), style, text);
}

static size_t cell_end(const Band *band, size_t column) {
    return band->label_width + 2 + (column - band->first + 1) * band->cell_width;
}

static void draw_headings(const Band *band) {
    const Chart *chart = band->chart;
    size_t row = band->drawing->rows;
    put_before(band->drawing, row, band->label_width, STYLE_DIM, chart->corner);
    for (size_t column = band->first; column < band->end; column++) {
        const char *heading = chart->headings[column];
        if (!heading) continue;
        size_t overhang = chart->is_solid ? strlen(heading) - 1 : 0;
        put_before(band->drawing, row, cell_end(band, column) + overhang, STYLE_DIM, heading);
    }
}

static void draw_wall(Drawing *drawing, size_t row, size_t column) {
    drawing_add(drawing,
                (DrawingMark){MARK_LINE, row, column, .style = STYLE_DIM, .end = {row, column}});
}

static void draw_cells(const Band *band, size_t row, const ChartCell *cells) {
    for (size_t column = band->first; column < band->end; column++) {
        const ChartCell *cell = &cells[column];
        size_t end = cell_end(band, column);
        Style style = cell->is_set ? style_of(cell) : STYLE_DIM;
        if (cell->is_set && cell->text)
            put_before(band->drawing, row, end, style, cell->text);
        else
            drawing_add(band->drawing, (DrawingMark){MARK_PATCH, row, end - 1, .style = style});
    }
}

static void draw_row(const Band *band, const ChartRow *row) {
    Drawing *drawing = band->drawing;
    size_t at = drawing->rows;
    size_t used = band->label_width + 1;
    if (row->cells) {
        size_t wall = cell_end(band, band->end - 1) + !band->chart->is_solid;
        put_before(drawing, at, band->label_width, STYLE_PLAIN, row->label);
        draw_wall(drawing, at, band->label_width + 1);
        draw_cells(band, at, row->cells);
        draw_wall(drawing, at, wall);
        used = wall + 2;
    } else {
        drawing_add(drawing, (DrawingMark){MARK_GAP_DOWN, at, .column = band->label_width - 1});
    }
    if (row->trailer && used < drawing->room)
        drawing_text(drawing, at, used, row->cells ? STYLE_PLAIN : STYLE_DIM,
                     drawing_cut(drawing, row->trailer, drawing->room - used));
}

static bool is_empty(const Band *band, const ChartRow *row) {
    for (size_t column = band->first; row->cells && column < band->end; column++)
        if (row->cells[column].is_set) return false;
    return row->cells || band->first;
}

static Band measure(Drawing *drawing, const Chart *chart) {
    Band band = {drawing, chart, unicode_width(chart->corner), 1, 0, chart->column_count};
    for (const ChartRow *row = chart->rows; row < chart->rows + chart->row_count; row++) {
        if (!row->cells) continue;
        band.label_width = MAX(band.label_width, unicode_width(row->label));
        for (size_t column = 0; !chart->is_solid && column < chart->column_count; column++) {
            const char *text = row->cells[column].text, *heading = chart->headings[column];
            band.cell_width = MAX(band.cell_width,
                                  1 + MAX(text ? strlen(text) : 1, heading ? strlen(heading) : 1));
        }
    }
    while (!chart->is_solid && band.end > 1 &&
           band.label_width + 4 + band.end * band.cell_width > drawing->room)
        band.end = (band.end + 1) / 2;
    return band;
}

void chart_draw_text(Drawing *drawing, const Chart *chart) {
    if (chart->title) {
        drawing->rows++;
        drawing_paragraph(drawing, STYLE_BOLD, chart->title);
    }
    Band band = measure(drawing, chart);
    for (size_t across = band.end; band.first < chart->column_count; band.first += across) {
        band.end = MIN(band.first + across, chart->column_count);
        if (chart->headings) draw_headings(&band);
        for (size_t row = 0; row < chart->row_count; row++)
            if (!row || across == chart->column_count || !is_empty(&band, &chart->rows[row]))
                draw_row(&band, &chart->rows[row]);
    }
}

double chart_column(ChartPlace place, size_t column) {
    size_t groups = place.group ? column / place.group : 0;
    return place.column + (double)column * place.pitch +
           (double)groups * (place.group > 1 ? 1.2 : 0.8);
}

static void paint_label(Drawing *drawing, double row, ChartPlace place, Style style,
                        const char *text) {
    drawing_add(drawing, (DrawingMark){MARK_TEXT, row, place.column - 1.8, .style = style,
                                       .text = drawing_format(drawing, "%s", text),
                                       .align = ALIGN_LAST, .is_prose = true});
}

static void paint_headings(Drawing *drawing, const Chart *chart, ChartPlace place) {
    paint_label(drawing, place.row - 1, place, STYLE_DIM, chart->corner);
    for (size_t column = 0; column < chart->column_count; column++) {
        if (!chart->headings[column]) continue;
        drawing_add(drawing, (DrawingMark){MARK_TEXT, place.row - 1, chart_column(place, column),
                                           place.pitch, 1, STYLE_DIM, chart->headings[column],
                                           .align = ALIGN_AS_CELL, .scale = 0.9f});
    }
}

static void paint_cells(Drawing *drawing, const Chart *chart, ChartPlace place, const ChartRow *row,
                        double height) {
    const float scale = 0.9f;
    for (size_t column = 0; column < chart->column_count; column++) {
        const ChartCell *cell = &row->cells[column];
        bool has_text =
            cell->text && (double)MAX(strlen(cell->text), 2) * scale + 0.3 <= place.pitch;
        drawing_add(drawing,
                    (DrawingMark){MARK_PATCH, place.row, chart_column(place, column), place.pitch,
                                  height, style_of(cell), has_text ? cell->text : NULL,
                                  .scale = scale,
                                  .is_hatched = !cell->is_set && cell->paint == GRID_ALARM});
    }
}

double chart_draw_picture(Drawing *drawing, const Chart *chart, ChartPlace place) {
    if (chart->headings) paint_headings(drawing, chart, place);
    double right = chart_column(place, chart->column_count) + 1;
    for (const ChartRow *row = chart->rows; row < chart->rows + chart->row_count; row++) {
        double height = row->height > 0 ? row->height : 1;
        double middle = place.row + (height - 1) / 2;
        if (!row->cells) {
            drawing_add(drawing, (DrawingMark){MARK_GAP_DOWN, middle, .column = place.column - 2});
            drawing_add(drawing, (DrawingMark){MARK_TEXT, middle, place.column, .style = STYLE_DIM,
                                               .text = row->trailer, .is_prose = true});
            place.row += height;
            continue;
        }
        paint_label(drawing, middle, place, STYLE_PLAIN, row->label);
        paint_cells(drawing, chart, place, row, height);
        if (row->trailer)
            drawing_text(drawing, middle, right, STYLE_PLAIN,
                         drawing_cut(drawing, row->trailer, MAX((double)drawing->room - right, 8)));
        place.row += height;
    }
    return place.row;
}

void view_chart(View *view, const Chart *chart) {
    Drawing drawing = {.room = view_width(view)};
    chart_draw_text(&drawing, chart);
    drawing_show(&drawing, view);
    drawing_free(&drawing);
}

static void put_printable(Line *line, Style style, const char *string) {
    Text text = {0};
    unicode_put_printable(&text, string, strlen(string));
    line_put(line, style, text_string(&text));
    text_free(&text);
}

void view_source_line(View *view, const char *place, const char *text) {
    if (view->format != VIEW_TEXT) return;
    Line line = output_new_line(&view->out);
    put_printable(&line, STYLE_DIM, place);
    line_skip(&line, 4);
    put_printable(&line, STYLE_PLAIN, text);
    output_line(view, &view->out, &line);
}

void view_remark(View *view, const char *text) {
    if (view->format != VIEW_TEXT) return;
    Text printable = {0};
    unicode_put_printable(&printable, text, strlen(text));
    output_paragraph(view, STYLE_PLAIN, 0, text_string(&printable));
    text_free(&printable);
}
