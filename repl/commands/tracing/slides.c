#include "commands/tracing/slides.h"

#include "commands/tracing/rerun.h"
#include "show/access_figure.h"
#include "show/branches_figure.h"
#include "show/flow.h"
#include "show/launch.h"
#include "show/trace_text.h"
#include "trace/stretches.h"
#include "trace/summary.h"
#include "view/figure.h"

enum { MOST_ACCESSES = 6, MOST_FLOWS = 3, MOST_FINDINGS = 4 };

typedef struct Deck {
    Invocation *call;
    const Trace *trace;
    VEC(ReportSlide) slides;
    const AccessSummary *accesses; // with the greatest excess first
    size_t access_count;
    bool *has_slide; // for each line
    size_t drawn_lines;
} Deck;

static bool add_figure(Deck *deck, ReportSlide slide, Figure figure) {
    Text svg = {0};
    bool ok = view_figure_put_svg(&svg, figure, deck->call->error);
    slide.svg = arena_take_text(deck->call->arena, &svg);
    VEC_PUSH(&deck->slides, slide);
    return ok;
}

static void add_findings(Deck *deck) {
    const Error *finding = &deck->trace->findings;
    for (int count = 0; finding && error_is_set(finding) && count < MOST_FINDINGS; count++) {
        VEC_PUSH(&deck->slides, (ReportSlide){"Mistake", finding->message, .is_problem = true,
                                              .text = text_string(&finding->notes)});
        finding = finding->next;
    }
}

static int compare_excess(const void *left, const void *right) {
    const AccessSummary *a = left;
    const AccessSummary *b = right;
    if (summary_excess(a) != summary_excess(b))
        return summary_excess(a) > summary_excess(b) ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

static bool add_accesses(Deck *deck, bool only_problems) {
    Arena *arena = deck->call->arena;
    for (const AccessSummary *at = deck->accesses; at < deck->accesses + deck->access_count; at++) {
        bool is_problem = at->advice && 2 * at->cost >= 3 * at->least;
        if (deck->has_slide[at->line] || (only_problems && !is_problem)) continue;
        if (deck->drawn_lines == MOST_ACCESSES) break;
        deck->drawn_lines++;
        deck->has_slide[at->line] = true;
        const char *line = trace_line_label(arena, deck->trace, at->line);
        ReportSlide slide = {arena_printf(arena, "Line %s", line), at->verdict,
                             .is_problem = is_problem};
        if (!add_figure(deck, slide, access_figure(arena, deck->trace, at->line))) return false;
    }
    return true;
}

static bool diverges(const Trace *trace) {
    VEC_EACH (line, &trace->lines)
        if (summary_branches_matter(trace, line)) return true;
    return false;
}

static bool add_branches(Deck *deck) {
    if (!deck->trace->steps.count) return true;
    bool is_problem = diverges(deck->trace);
    ReportSlide slide = {"Branches", is_problem ? "warps split often" : "lanes against time",
                         .is_problem = is_problem};
    return add_figure(
        deck, slide,
        branches_figure(deck->call->arena, deck->trace, stretches_busiest_warp(deck->trace)));
}

// A flow that cannot be had gets a slide that says why.
static bool add_flow(Deck *deck, const TraceTarget *target) {
    Invocation *call = deck->call;
    ReportSlide slide = {"Flow", .summary = target->name};
    Dataflow *flow = rerun_follow(call, target, RERUN_ANY_BLOCK);
    if (!flow) {
        if (error_is_interrupt(call->error)) return false;
        slide.text = arena_printf(call->arena, "It cannot be drawn: %s.", call->error->message);
        error_clear(call->error);
        VEC_PUSH(&deck->slides, slide);
        return true;
    }
    FlowSteps steps = flow_steps_find(call->arena, flow);
    bool ok = !steps.count || add_figure(deck, slide, flow_figure(&steps));
    dataflow_free(flow);
    return ok;
}

static bool is_written(const Trace *trace, const TraceArray *array) {
    VEC_EACH (site, &trace->sites)
        if (&trace->arrays.items[site->array] == array && site->op != MEMORY_LOAD) return true;
    return false;
}

// Those of the shared arrays, or if there is none, of the results.
static bool add_flows(Deck *deck) {
    Invocation *call = deck->call;
    size_t count = 0;
    VEC_EACH (array, &deck->trace->arrays) {
        if (array->space != SPACE_SHARED || count == MOST_FLOWS) continue;
        if (!*array->subject.name || shape_count(&array->subject.shape) < 2) continue;
        count++;
        TraceTarget target = target_of_shared(call->arena, array);
        if (!add_flow(deck, &target)) return false;
    }
    if (count) return true;
    VEC_EACH (array, &deck->trace->arrays) {
        Buffer *buffer =
            array->space == SPACE_GLOBAL ? buffer_at(call->runtime, array->address) : NULL;
        if (!buffer || !is_written(deck->trace, array) || count == MOST_FLOWS) continue;
        count++;
        TraceTarget target = target_of_region(deck->trace, region_of(buffer), buffer->name);
        if (!add_flow(deck, &target)) return false;
    }
    return true;
}

static bool add_map(Deck *deck) {
    Text svg = {0};
    bool ok = show_put_launch_map(&svg, deck->trace, deck->call->error);
    VEC_PUSH(&deck->slides, (ReportSlide){"Map", "blocks, warps and threads",
                                          .svg = arena_take_text(deck->call->arena, &svg)});
    return ok;
}

static bool add_all(Deck *deck) {
    add_findings(deck);
    if (!add_accesses(deck, true)) return false;
    if (diverges(deck->trace) && !add_branches(deck)) return false;
    if (!add_flows(deck) || !add_accesses(deck, false)) return false;
    if (!diverges(deck->trace) && !add_branches(deck)) return false;
    return add_map(deck);
}

bool slides_make(Invocation *call, Report *report) {
    const Trace *trace = report->trace;
    Deck deck = {call, trace, .has_slide = ARENA_ARRAY(call->arena, bool, trace->lines.count)};
    const AccessSummary *by_line = summary_of_accesses(trace, call->arena, &deck.access_count);
    AccessSummary *accesses = arena_copy(call->arena, by_line, deck.access_count * sizeof *by_line);
    qsort(accesses, deck.access_count, sizeof *accesses, compare_excess);
    deck.accesses = accesses;
    bool ok = add_all(&deck);
    report->slides =
        arena_copy(call->arena, deck.slides.items, deck.slides.count * sizeof(ReportSlide));
    report->slide_count = deck.slides.count;
    VEC_FREE(&deck.slides);
    return ok;
}
