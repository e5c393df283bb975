// What one warp did: its runs of instructions, and their requests to memory.
//
// A long trace is thinned. It is cut into windows of about equally many instructions, and only one
// window in each `period` is kept, so that every phase of a kernel has its share.
#pragma once

#include "model/request.h"

typedef struct WarpRun {
    uint32_t site;
    uint32_t request_count : 26;
    uint32_t lanes : 6;
} WarpRun;

typedef struct TraceWindow {
    uint64_t number;
    size_t runs, requests, lines; // that it has
    uint64_t work;
} TraceWindow;

// Start with a `period` of 1. Work counts instructions and lines.
typedef struct WarpTrace {
    uint64_t period;
    uint64_t phase; // the windows that are kept are those whose number plus this is a multiple
    uint64_t instructions;
    uint64_t kept_work;
    bool is_keeping; // the latest run
    VEC(TraceWindow) windows;
    VEC(WarpRun) runs;
    VEC(MemoryRequest) requests;
    VEC(RequestLine) lines;
} WarpTrace;

void warp_trace_add_run(WarpTrace *trace, WarpRun run, uint32_t instructions, uint64_t most_work);
// For a trace that is keeping.
void warp_trace_add_request(WarpTrace *trace, const MemoryRequest *request,
                            const RequestLine *lines);
void warp_trace_thin(WarpTrace *trace, uint64_t period); // a power of two
void warp_trace_free(WarpTrace *trace);
