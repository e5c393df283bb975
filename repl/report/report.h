// A trace as one web page that needs nothing else. page.html, page.css and the scripts beside them
// are its template.
#pragma once

#include "trace/trace.h"

enum { REPORT_REQUEST_LIMIT = 2000000 };

// Source text to show, whether or not it ran.
typedef struct ReportListing {
    const char *name; // as the trace's lines have it
    unsigned first_line;
    const char *text;
} ReportListing;

// A figure, or words in its place.
typedef struct ReportSlide {
    const char *name, *summary; // "Line 6", "32-way conflict"
    bool is_problem;
    const char *svg, *text; // one of them is NULL
} ReportSlide;

typedef struct Report {
    const Trace *trace;
    const char *device;
    const ReportSlide *slides; // the page opens on the first
    size_t slide_count;
    const ReportListing *listings;
    size_t listing_count;
    // For each of the trace's arrays, a JSON list of what its elements now hold, or NULL.
    const char *const *values;
} Report;

// Fails if the trace is too large for a page, or the file is not ours to replace.
bool report_check(const Trace *trace, const char *path, Error *error);
bool report_write(const Report *report, const char *path, Error *error);
