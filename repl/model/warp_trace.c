#include "model/warp_trace.h"

enum { WINDOW_INSTRUCTIONS = 1024, LEAST_WINDOWS = 3 };

static bool is_kept(const WarpTrace *trace, uint64_t window) {
    return ((window + trace->phase) & (trace->period - 1)) == 0;
}

#define MOVE_DOWN(vec, to, from, count)                                                            \
    if (count) memmove((vec).items + (to), (vec).items + (from), (count) * sizeof *(vec).items)

void warp_trace_thin(WarpTrace *trace, uint64_t period) {
    if (period <= trace->period) return;
    trace->period = period;
    TraceWindow kept = {0}, seen = {0};
    size_t windows = 0;
    VEC_EACH (window, &trace->windows) {
        if (is_kept(trace, window->number)) {
            MOVE_DOWN(trace->runs, kept.runs, seen.runs, window->runs);
            MOVE_DOWN(trace->requests, kept.requests, seen.requests, window->requests);
            MOVE_DOWN(trace->lines, kept.lines, seen.lines, window->lines);
            kept.runs += window->runs;
            kept.requests += window->requests;
            kept.lines += window->lines;
            kept.work += window->work;
            trace->windows.items[windows++] = *window;
        }
        seen.runs += window->runs;
        seen.requests += window->requests;
        seen.lines += window->lines;
    }
    trace->windows.count = windows;
    trace->runs.count = kept.runs;
    trace->requests.count = kept.requests;
    trace->lines.count = kept.lines;
    trace->kept_work = kept.work;
}

static TraceWindow *last_window(WarpTrace *trace) {
    return trace->windows.count ? &trace->windows.items[trace->windows.count - 1] : NULL;
}

void warp_trace_add_run(WarpTrace *trace, WarpRun run, uint32_t instructions, uint64_t most_work) {
    uint64_t number = trace->instructions / WINDOW_INSTRUCTIONS;
    trace->instructions += instructions;
    trace->is_keeping = is_kept(trace, number);
    if (!trace->is_keeping) return;
    if (!trace->windows.count || last_window(trace)->number != number) {
        if (trace->kept_work > most_work && trace->windows.count > LEAST_WINDOWS)
            warp_trace_thin(trace, 2 * trace->period);
        trace->is_keeping = is_kept(trace, number);
        if (!trace->is_keeping) return;
        VEC_PUSH(&trace->windows, (TraceWindow){.number = number});
    }
    VEC_PUSH(&trace->runs, run);
    last_window(trace)->runs++;
    last_window(trace)->work += instructions;
    trace->kept_work += instructions;
}

void warp_trace_add_request(WarpTrace *trace, const MemoryRequest *request,
                            const RequestLine *lines) {
    TraceWindow *window = last_window(trace);
    VEC_PUSH(&trace->requests, *request);
    for (unsigned i = 0; i < request->line_count; i++) VEC_PUSH(&trace->lines, lines[i]);
    trace->runs.items[trace->runs.count - 1].request_count++;
    window->requests++;
    window->lines += request->line_count;
    window->work += request->line_count;
    trace->kept_work += request->line_count;
}

void warp_trace_free(WarpTrace *trace) {
    VEC_FREE(&trace->windows);
    VEC_FREE(&trace->runs);
    VEC_FREE(&trace->requests);
    VEC_FREE(&trace->lines);
}
