#include "show/branches.h"

#include <inttypes.h>
#include <math.h>

#include "show/branches_figure.h"
#include "trace/stretches.h"
#include "trace/summary.h"
#include "view/chart.h"

static bool show_totals(Screen screen, const Trace *trace) {
    const Column columns[] = {{.name = "file", .text_hides = !trace_has_many_sources(trace)},
                              {.name = "line"},
                              {.name = "instructions"},
                              {.name = "lanes"},
                              {.name = "branches", .text_hides = true},
                              {.name = "splits"},
                              {.name = "diverged"},
                              {.name = "source", .text_cuts = true}};
    Cell *cells = ARENA_ARRAY(screen.arena, Cell, trace->lines.count * COUNT_OF(columns));
    Cell *cell = cells;
    bool is_text = screen_is_text(screen);
    VEC_EACH (line, &trace->lines) {
        if (!line->instructions || !line->source.line) continue;
        double lanes = (double)line->lanes / (double)line->instructions;
        bool is_blank = is_text && !line->branches;
        *cell++ = cell_text(line->source.name);
        *cell++ = cell_count(line->source.line);
        *cell++ = cell_count(line->instructions);
        *cell++ = cell_real(is_text ? round(10 * lanes) / 10 : lanes);
        *cell++ = cell_count(line->branches);
        *cell++ = is_blank ? cell_text(NULL) : cell_count(line->splits);
        *cell++ = is_blank ? cell_text(NULL) : cell_count(line->split_warps);
        *cell++ = cell_text(trace_line_text(line));
    }
    ViewTable table = {.name = "branches",
                       .columns = columns,
                       .column_count = COUNT_OF(columns),
                       .row_count = (cell - cells) / COUNT_OF(columns),
                       .if_empty = "The traced launch ran no code.",
                       .cells = cells};
    if (!view_table(screen.view, &table, screen.error)) return false;
    view_remark(screen.view, "A warp runs an instruction at a time, in `lanes` of its 32 lanes on "
                             "average. Where it splits, it runs each side in turn.");
    VEC_EACH (line, &trace->lines) {
        const char *advice = summary_of_branches(trace, line, screen.arena);
        if (!advice) continue;
        const char *label = trace_line_label(screen.arena, trace, line - trace->lines.items);
        show_remark(screen, "Line %s: %s", label, advice);
    }
    return true;
}

static bool tabulate(Screen screen, const Trace *trace, const Stretches *stretches) {
    static const Column columns[] = {{.name = "step"},      {.name = "first_line"},
                                     {.name = "last_line"}, {.name = "instructions"},
                                     {.name = "lanes"},     {.name = "mask"}};
    Cell *cells = ARENA_ARRAY(screen.arena, Cell, stretches->count * COUNT_OF(columns));
    Cell *cell = cells;
    VEC_EACH (stretch, stretches) {
        *cell++ = cell_count(stretch - stretches->items);
        *cell++ = cell_count(trace->lines.items[stretch->first].source.line);
        *cell++ = cell_count(trace->lines.items[stretch->last].source.line);
        *cell++ = cell_count(stretch->instructions);
        *cell++ = cell_count(__builtin_popcount(stretch->mask));
        *cell++ = cell_count(stretch->mask);
    }
    return view_table(screen.view,
                      &(ViewTable){.name = "steps",
                                   .columns = columns,
                                   .column_count = COUNT_OF(columns),
                                   .row_count = stretches->count,
                                   .cells = cells},
                      screen.error);
}

bool show_branches_of_warp(Screen screen, const Trace *trace, uint64_t warp, const char *path) {
    bool ok;
    if (path || screen_is_text(screen)) {
        ok = show_figure(screen, branches_figure(screen.arena, trace, warp), path);
    } else {
        Stretches stretches = stretches_of_warp(trace, warp);
        ok = tabulate(screen, trace, &stretches);
        VEC_FREE(&stretches);
    }
    if (warp >= trace->steps_end) {
        Error *warning = error_append(runtime_warnings(screen.runtime));
        error_set(warning, "the trace reached its limit of %d steps before this warp ended",
                  TRACE_STEP_LIMIT);
        error_note(warning,
                   "Narrow it, as in `trace ... where blockIdx.x == 0 && threadIdx.x < 32`.");
    }
    return ok;
}

bool show_branches(Screen screen, const Trace *trace, const char *path) {
    if (path && !trace->steps.count) return error_set(screen.error, "%s ran no code", trace->title);
    if (!path && !show_totals(screen, trace)) return false;
    if (!path && (!screen_is_text(screen) || !trace->steps.count)) return true;
    return show_branches_of_warp(screen, trace, stretches_busiest_warp(trace), path);
}
