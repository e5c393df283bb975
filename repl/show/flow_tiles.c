#include "show/flow_tiles.h"

#include <math.h>

#include "show/flow_board.h"
#include "show/flow_text.h"
#include "view/excerpt.h"

enum { MOST_BOARDS = 9 };

// Boards that stand side by side.
typedef struct Shelf {
    const FlowPanel *panels[MOST_BOARDS];
    size_t count;
    size_t gap_before; // the board before which some are left out, or 0
    bool has_arrows;   // from each kind of board to the next
} Shelf;

typedef struct TileSheet {
    Drawing *drawing;
    const FlowPanels *panels;
    bool has_two_shelves, has_labels;
} TileSheet;

static unsigned most_tiles(const TileSheet *sheet) {
    return sheet->drawing->is_picture ? 4 : 3;
}

static void add_to_shelf(Shelf *shelf, const TileSheet *sheet, PanelRole role) {
    const FlowPanels *panels = sheet->panels;
    Excerpt tiles = excerpt_of(panels->phase_count, most_tiles(sheet) - 1, 1);
    VEC_EACH (panel, &panels->all) {
        if (panel->role != role) continue;
        bool is_past_head = role == PANEL_TILE && panel->phase >= tiles.head;
        if (is_past_head && panel->phase + 1 < tiles.size) continue;
        if (is_past_head) shelf->gap_before = shelf->count;
        shelf->panels[shelf->count++] = panel;
    }
}

// A tile gets more room than the others.
static double share_of(const FlowPanel *panel) {
    return panel->role == PANEL_TILE ? 1.35 : 1;
}

static unsigned stage_of(const TileSheet *sheet, const FlowPanel *panel) {
    const FlowPanels *panels = sheet->panels;
    if (panel->role == PANEL_INPUT) return 0;
    unsigned tiles = dataflow_is_global(panels->steps->flow, panels->steps->subject)
                         ? 0
                         : MIN(panels->phase_count, most_tiles(sheet));
    return panel->role == PANEL_TILE ? MIN(panel->phase + 1, tiles) : tiles + 1;
}

static void draw_arrow(const TileSheet *sheet, const FlowPanel *to, DrawingPlace start,
                       double length) {
    Drawing *drawing = sheet->drawing;
    if (!drawing->is_picture) {
        drawing_text(drawing, floor(start.row), start.column + 1, STYLE_PLAIN, ">");
        return;
    }
    const Trace *trace = sheet->panels->steps->flow->trace;
    drawing_add(drawing, (DrawingMark){MARK_ARROW, start.row, start.column + 0.6,
                                       .end = {start.row, start.column + length - 1.2}});
    drawing_add(drawing,
                (DrawingMark){MARK_TEXT, start.row - 0.7, start.column + length / 2 - 0.4,
                              .style = STYLE_DIM, .align = ALIGN_MIDDLE,
                              .text = drawing_format(drawing, "line %u",
                                                     trace->lines.items[to->line].source.line),
                              .is_prose = true, .scale = 0.86f});
}

// The room that one board leaves goes to the others.
static double fit_boards(const TileSheet *sheet, const Shelf *shelf, double room, double rows,
                         FlowBoard *boards) {
    Drawing *drawing = sheet->drawing;
    double spare = room;
    double shares = 0;
    for (size_t i = 0; i < shelf->count; i++) shares += share_of(shelf->panels[i]);
    for (size_t i = shelf->count; i-- > 0;) {
        const FlowPanel *panel = shelf->panels[i];
        double columns = room * share_of(panel) / shares;
        if (!drawing->is_picture) columns = fmin(fmax(floor(columns), 21), (double)drawing->room);
        boards[i] = flow_board_fit(drawing, sheet->panels, panel, columns, rows);
        spare -= boards[i].width;
        if (!shelf->has_arrows) continue; // phases are all drawn alike
        room -= boards[i].width;
        shares -= share_of(panel);
    }
    return spare;
}

// On a terminal, what does not fit the width goes on below.
static void draw_shelf(TileSheet *sheet, const Shelf *shelf, double rows) {
    Drawing *drawing = sheet->drawing;
    double gap = 3;
    if (drawing->is_picture) gap = shelf->has_arrows ? 8.5 : 4;
    FlowBoard boards[MOST_BOARDS];
    double spare = fit_boards(
        sheet, shelf, (double)drawing->room - gap * ((double)shelf->count - 1), rows, boards);
    DrawingPlace at = {drawing->rows ? (double)drawing->rows + 1 : 0, 0};
    if (drawing->is_picture)
        at = (DrawingPlace){at.row - 0.6, sheet->has_two_shelves ? fmax(spare, 0) / 2 : 0};
    double middle = INFINITY;
    for (size_t i = 0; i < shelf->count; i++)
        middle = fmin(middle, (boards[i].top + boards[i].height) / 2 - 0.5);
    for (size_t i = 0; i < shelf->count; i++) {
        const FlowPanel *panel = shelf->panels[i];
        drawing->stage = stage_of(sheet, panel);
        bool wraps =
            i && !drawing->is_picture && at.column + boards[i].width > (double)drawing->room;
        if (wraps) at = (DrawingPlace){(double)drawing->rows + 1, 0};
        if (i && !wraps && shelf->has_arrows && panel->role != shelf->panels[i - 1]->role)
            draw_arrow(sheet, panel, (DrawingPlace){at.row + middle, at.column - gap}, gap);
        if (i && !wraps && i == shelf->gap_before)
            drawing_add(drawing, (DrawingMark){MARK_GAP_ACROSS, at.row + middle,
                                               at.column - gap + 1, .width = 2});
        flow_board_draw(drawing, &boards[i], at);
        sheet->has_labels |= boards[i].has_labels && panel->role == PANEL_TILE;
        at.column += boards[i].width + gap;
    }
}

static void add_key(const TileSheet *sheet, PanelRole role, PanelCell cell, const char *meaning) {
    drawing_key(sheet->drawing, flow_board_mark(sheet->drawing, sheet->panels, role, &cell),
                meaning);
}

static void add_phase_keys(const TileSheet *sheet) {
    const FlowPanels *panels = sheet->panels;
    if (panels->phase_count <= 1) {
        add_key(sheet, PANEL_INPUT, (PanelCell){0}, "read by the block");
        return;
    }
    const char *noun = panels->steps->feeds_itself ? "step" : "phase";
    for (unsigned phase = 0; phase < MIN(panels->phase_count, most_tiles(sheet)); phase++) {
        bool is_cut = phase + 1 == most_tiles(sheet) && panels->phase_count > most_tiles(sheet);
        const char *rest =
            is_cut ? drawing_format(sheet->drawing, ", and so on to %u", panels->phase_count) : "";
        add_key(sheet, PANEL_INPUT, (PanelCell){.phase = phase},
                drawing_format(sheet->drawing, "%s %u%s", noun, phase + 1, rest));
    }
}

static void add_legend(const TileSheet *sheet) {
    const FlowPanels *panels = sheet->panels;
    Drawing *drawing = sheet->drawing;
    bool has_halo = false;
    bool has_constant = false;
    VEC_EACH (panel, &panels->all) {
        VEC_EACH (cell, &panel->cells) {
            has_constant |= cell->is_constant && panel->role == PANEL_TILE;
            has_halo |= cell->is_halo;
        }
    }
    if (panels->all.items->role != PANEL_RESULT) add_phase_keys(sheet);
    if (has_halo)
        add_key(sheet, PANEL_TILE, (PanelCell){.is_halo = true},
                sheet->has_labels && !drawing->is_picture ? "or h: halo" : "halo");
    if (has_constant) add_key(sheet, PANEL_TILE, (PanelCell){.is_constant = true}, "from no input");
    if (!panels->example) return;
    if (drawing->is_picture) add_key(sheet, PANEL_RESULT, (PanelCell){0}, "written by the block");
    Text example = {0};
    dataflow_put_place(&example, panels->steps->flow,
                       &panels->steps->flow->values.items[panels->example]);
    DrawingMark sample =
        flow_board_mark(drawing, panels, PANEL_RESULT, &(PanelCell){.is_example = true});
    if (flow_board_outlines(drawing, panels))
        sample = (DrawingMark){MARK_OUTLINE, .style = STYLE_MARKED};
    drawing_key(drawing, sample,
                drawing_format(drawing,
                               drawing->is_picture ? "`%s`, and all that goes into it"
                                                   : "%s, and all that goes into it",
                               example.chars));
    text_free(&example);
    if (sheet->has_labels && !panels->steps->feeds_itself)
        drawing_caption(drawing, CAPTION_PROSE, STYLE_DIM,
                        "An element of the tile shows the row and column that it came from.");
}

static const char *title_of(Drawing *drawing, const FlowPanels *panels) {
    const FlowSteps *steps = panels->steps;
    const char *name = steps->flow->arrays.items[steps->subject].name;
    const char *how = panels->phase_count > 1 ? ", phase by phase" : "";
    if (panels->all.items->role == PANEL_RESULT)
        return drawing_format(drawing, "The part of `%s` that one block writes", name);
    if (dataflow_is_global(steps->flow, steps->subject))
        return drawing_format(drawing, "What one block reads to make its part of `%s`%s", name,
                              how);
    if (steps->feeds_itself) return drawing_format(drawing, "How `%s` changes, step by step", name);
    return drawing_format(drawing, "Where each element of `%s` comes from%s", name, how);
}

// Several tiles get a shelf of their own, under the inputs and the results.
void flow_tiles_draw(Drawing *drawing, const FlowPanels *panels) {
    TileSheet sheet = {drawing, .panels = panels};
    flow_add_heading(drawing, panels->steps, title_of(drawing, panels));
    Shelf tiles = {0};
    add_to_shelf(&tiles, &sheet, PANEL_TILE);
    sheet.has_two_shelves = tiles.count > 1;
    Shelf first = {.has_arrows = true};
    add_to_shelf(&first, &sheet, PANEL_INPUT);
    if (tiles.count == 1) add_to_shelf(&first, &sheet, PANEL_TILE);
    add_to_shelf(&first, &sheet, PANEL_RESULT);
    double rows = drawing->is_picture ? 15 : 18;
    if (tiles.count > 1) rows = drawing->is_picture ? 9 : 10;
    draw_shelf(&sheet, &first, rows);
    if (tiles.count > 1) draw_shelf(&sheet, &tiles, rows);
    add_legend(&sheet);
    flow_add_notes(drawing, panels->steps);
}
