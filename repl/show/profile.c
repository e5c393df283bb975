#include "show/profile.h"

#include <inttypes.h>

#include "base/order.h"
#include "show/profile_words.h"
#include "show/quantity.h"
#include "show/roofline.h"
#include "view/chart.h"

enum { MOST_LINES_SHOWN = 3, MOST_SUGGESTIONS_SHOWN = 2 };

const char *show_bound_name(Bound bound) {
    static const char *const names[BOUNDS] = {
        [BOUND_DRAM] = "dram",
        [BOUND_L2] = "l2",
        [BOUND_L1] = "l1",
        [BOUND_SHARED] = "shared",
        [BOUND_CONSTANT] = "constant",
        [BOUND_ATOMICS] = "atomics",
        [BOUND_ISSUE] = "issue",
        [BOUND_FLOAT] = "float",
        [BOUND_INTEGER] = "integer",
        [BOUND_DOUBLE] = "double",
        [BOUND_SPECIAL] = "special",
        [BOUND_TENSOR] = "tensor",
        [BOUND_BARRIERS] = "barriers",
        [BOUND_SERVICES] = "printf",
        [BOUND_BLOCKS] = "blocks",
        [BOUND_LATENCY] = "latency",
        [BOUND_DEPENDENCIES] = "dependencies",
        [BOUND_LAUNCH] = "launch",
    };
    return names[bound];
}

typedef struct CostlyLine {
    SourceLine source;
    double share;
} CostlyLine;

typedef struct Explanation {
    Screen screen;
    const Kernel *kernel;
    const LaunchProfile *profile;
    const Estimate *estimate;
    VEC(CostlyLine) lines; // the costliest first
} Explanation;

static int compare_lines(const void *a, const void *b) {
    const CostlyLine *left = a, *right = b;
    if (left->share != right->share) return ORDER(right->share, left->share);
    return ORDER(left->source.line, right->source.line);
}

static void add_to_line(Explanation *explanation, SourceLine source, double share) {
    VEC_EACH (line, &explanation->lines) {
        if (line->source.line != source.line || strcmp(line->source.name, source.name) != 0)
            continue;
        line->share += share;
        return;
    }
    VEC_PUSH(&explanation->lines, (CostlyLine){source, share});
}

static void find_lines(Explanation *explanation) {
    const Estimate *estimate = explanation->estimate;
    for (size_t i = 0; i < estimate->instruction_count; i++) {
        SourceLine source;
        if (module_source_line(explanation->kernel->module, estimate->instructions[i].instruction,
                               &source))
            add_to_line(explanation, source, estimate->instructions[i].share);
    }
    if (explanation->lines.count)
        qsort(explanation->lines.items, explanation->lines.count, sizeof(CostlyLine),
              compare_lines);
}

static const char *place_of(const Explanation *explanation, const PtxInstruction *instruction) {
    SourceLine source;
    if (!instruction || !module_source_line(explanation->kernel->module, instruction, &source))
        return NULL;
    return arena_printf(explanation->screen.arena, "%s:%u", source.name, source.line);
}

static const char *unindented(const char *text) {
    return text ? text + strspn(text, " \t") : "";
}

static void tell_time(const Explanation *explanation) {
    const LaunchProfile *profile = explanation->profile;
    Screen screen = explanation->screen;
    const char *time = show_seconds(screen.arena, profile->seconds);
    if (profile->is_measured)
        show_remark(screen, "%s took %s on this %s (measured; model: %s).", profile->title, time,
                    profile->card, show_seconds(screen.arena, explanation->estimate->seconds));
    else
        show_remark(screen, "%s would take about %s on an %s (estimated).", profile->title, time,
                    profile->card);
    double ratio = explanation->estimate->seconds / profile->seconds;
    if (explanation->estimate->omissions & OMITS_CHILD_GRIDS)
        view_remark(screen.view,
                    "The model sees only its own grid, and not the kernels that it launches.");
    else if (ratio < 0.5 || ratio > 2)
        view_remark(screen.view, "The model is far out, so what follows may miss the true cause.");
    view_remark(screen.view, profile_words_of_bound(screen.arena, profile));
}

static void tell_lines(const Explanation *explanation) {
    const double least_share = 0.05;
    Screen screen = explanation->screen;
    if (!explanation->lines.count || explanation->estimate->bound == BOUND_LAUNCH) return;
    view_remark(screen.view, "The lines that cost most, by the same estimate:");
    for (size_t i = 0; i < MIN(explanation->lines.count, MOST_LINES_SHOWN); i++) {
        const CostlyLine *line = &explanation->lines.items[i];
        if (i && line->share < least_share) break;
        view_source_line(screen.view,
                         arena_printf(screen.arena, "%3.0f%%  %s:%u", 100 * line->share,
                                      line->source.name, line->source.line),
                         unindented(line->source.text));
    }
}

static double gain_of(const Estimate *estimate, const RemedyAdvice *suggestion) {
    return estimate->seconds / suggestion->seconds;
}

static void tell_suggestions(const Explanation *explanation) {
    const Estimate *estimate = explanation->estimate;
    Screen screen = explanation->screen;
    if (!estimate->suggestion_count) view_remark(screen.view, profile_words_of_no_remedy(estimate));
    for (size_t i = 0; i < MIN(estimate->suggestion_count, MOST_SUGGESTIONS_SHOWN); i++) {
        const RemedyAdvice *suggestion = &estimate->suggestions[i];
        const char *place = place_of(explanation, suggestion->instruction);
        double gain = gain_of(estimate, suggestion);
        // A waste at one place was replayed without it. Another shape is given the best case.
        show_remark(screen, "To try%s%s, for %s %.*f times the speed: %s", place ? " at " : "",
                    place ? place : "", suggestion->instruction ? "about" : "up to", gain < 9.95,
                    gain, profile_words_of_remedy(screen.arena, estimate, suggestion));
    }
}

static void tell_basis(const Explanation *explanation) {
    const Estimate *estimate = explanation->estimate;
    Text text = {0};
    text_printf(&text, "%u registers, room for %u warp%s an SM, %s L2", estimate->demand.registers,
                estimate->occupancy.warps, estimate->occupancy.warps == 1 ? "" : "s",
                explanation->profile->is_cold ? "cold" : "warm");
    if (estimate->blocks_run < estimate->layout.blocks)
        text_printf(&text, "; %" PRIu64 " of %" PRIu64 " blocks sampled", estimate->blocks_run,
                    estimate->layout.blocks);
    show_remark(explanation->screen, "(%s)", text.chars);
    text_free(&text);
}

static bool show_rows(Screen screen, const char *name, const Column *columns, size_t column_count,
                      const Cell *cells, const Cell *end) {
    ViewTable table = {.name = name,
                       .columns = columns,
                       .column_count = column_count,
                       .row_count = (end - cells) / column_count,
                       .cells = cells};
    return view_table(screen.view, &table, screen.error);
}

static bool list_limits(const Explanation *explanation) {
    static const Column columns[] = {{.name = "limit"}, {.name = "estimated_share"}};
    Bound limits[BOUNDS];
    Cell cells[BOUNDS * COUNT_OF(columns)], *cell = cells;
    for (size_t i = 0, count = roofline_rank_limits(explanation->profile, limits); i < count; i++) {
        *cell++ = cell_text(show_bound_name(limits[i]));
        *cell++ = cell_real(roofline_share(explanation->profile, limits[i]));
    }
    return show_rows(explanation->screen, "limits", columns, COUNT_OF(columns), cells, cell);
}

static bool list_lines(const Explanation *explanation) {
    static const Column columns[] = {
        {.name = "file"}, {.name = "line"}, {.name = "estimated_share"}, {.name = "source"}};
    Cell *cells = ARENA_ARRAY(explanation->screen.arena, Cell,
                              explanation->lines.count * COUNT_OF(columns) + 1);
    Cell *cell = cells;
    VEC_EACH (line, &explanation->lines) {
        *cell++ = cell_text(line->source.name);
        *cell++ = cell_count(line->source.line);
        *cell++ = cell_real(line->share);
        *cell++ = cell_text(unindented(line->source.text));
    }
    return show_rows(explanation->screen, "lines", columns, COUNT_OF(columns), cells, cell);
}

static bool list_suggestions(const Explanation *explanation) {
    static const Column columns[] = {
        {.name = "remedy"}, {.name = "place"}, {.name = "estimated_gain"}, {.name = "advice"}};
    const Estimate *estimate = explanation->estimate;
    Cell cells[REMEDIES * COUNT_OF(columns)], *cell = cells;
    for (size_t i = 0; i < estimate->suggestion_count; i++) {
        const RemedyAdvice *suggestion = &estimate->suggestions[i];
        *cell++ = cell_text(profile_remedy_name(suggestion->remedy));
        *cell++ = cell_text(place_of(explanation, suggestion->instruction));
        *cell++ = cell_real(gain_of(estimate, suggestion));
        *cell++ =
            cell_text(profile_words_of_remedy(explanation->screen.arena, estimate, suggestion));
    }
    return show_rows(explanation->screen, "advice", columns, COUNT_OF(columns), cells, cell);
}

static bool tell(const Explanation *explanation) {
    tell_time(explanation);
    view_text(explanation->screen.view, "profile", "\n");
    if (!show_figure(explanation->screen, roofline_figure(explanation->profile), NULL))
        return false;
    view_text(explanation->screen.view, "profile", "\n");
    tell_lines(explanation);
    tell_suggestions(explanation);
    tell_basis(explanation);
    return true;
}

bool show_profile(Screen screen, const Kernel *kernel, const LaunchProfile *profile,
                  const char *path) {
    Explanation explanation = {screen, kernel, profile, .estimate = &profile->estimate};
    find_lines(&explanation);
    bool ok = screen_is_text(screen) ? tell(&explanation)
                                     : list_limits(&explanation) && list_lines(&explanation) &&
                                           list_suggestions(&explanation);
    VEC_FREE(&explanation.lines);
    return ok && (!path || show_figure(screen, roofline_figure(profile), path));
}

void show_omissions(Screen screen, const LaunchProfile *profile) {
    static const struct {
        Omission omission;
        const char *words;
    } notes[] = {
        {OMITS_SPILLS, "leaves out the registers that are spilled, or saved by calls"},
        {OMITS_WAITING,
         "is rough: it does not see how long threads wait at a lock, a flag or a compare-and-swap"},
        {OMITS_GRID_BARRIER,
         "leaves out the time that blocks wait for the slowest at a barrier of the grid"},
        {OMITS_SLEEP, "leaves out how long threads sleep, or wait for the clock"},
        {OMITS_QUEUE, "takes the blocks to get even parts of the work that they fetch by atomics"},
        {OMITS_CHILD_GRIDS, "leaves out the kernels that it launches"},
        {OMITS_REGISTERS, "guesses at its registers, since the assembler could not be asked"},
    };
    for (size_t i = 0; i < COUNT_OF(notes); i++)
        if (profile->estimate.omissions & notes[i].omission)
            view_note(screen.view, arena_printf(screen.arena, "the estimate for %s %s",
                                                profile->title, notes[i].words));
    if (!profile->has_own_table)
        view_note(screen.view, "the model has no table for this card, so it explains the time as "
                               "an H100 of this size would spend it");
}
