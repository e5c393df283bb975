// Weighs what the runs of one launch have found, and gives the warnings.
//
// The compiled code is what gave the results, so its findings stand. The program as it was written
// adds the kinds that the optimiser hid, and clears a read whose value it shows to be thrown away.
#pragma once

#include "analysis/checks.h"

typedef struct Evidence {
    const DiagnosticContext *diagnostics; // of the compiled code's run
    const LaunchResult *result;
    const Checks *compiled;   // or NULL
    const Checks *as_written; // or NULL
    LaunchStatus as_written_status;
    bool drops_garbage; // the kernel was seen to, though `as_written` may not show it
    // What evidence_keep kept of children: in the run, in a second that had the checks, and as it
    // was written. Any may be NULL.
    const Findings *of_children[2], *of_children_as_written;
} Evidence;

// Adds what a child's run has found to `kept`, which then refers to `diagnostics`. `checks` may be
// NULL.
void evidence_keep(const DiagnosticContext *diagnostics, const LaunchResult *result,
                   const Checks *checks, Findings *kept);

// Appends to the chain `warnings`. Of a launch that failed, it tells only what may be the cause.
// Returns whether there was any.
bool evidence_explain(const Evidence *evidence, Error *warnings);
