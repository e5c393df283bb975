// What the checks read from a kernel's code. It is the same for every launch, so it is worked out
// when it is first asked for, and kept with the kernel.
#pragma once

#include "analysis/locals.h"
#include "analysis/sites.h"

// Start from zero.
typedef struct CodeNotes {
    Sites sites;
    LocalArray *local_arrays; // by site; NULL if no function has several
    bool has_sync;            // a barrier or a warp operation
    bool has_reductions;      // such as bar.red

    // See added_index.h.
    bool has_sought_slip;
    const PtxInstruction *slip; // or NULL
    int slip_axis;
} CodeNotes;

// Those of the context, with the first part filled in.
NEVER_NULL const CodeNotes *code_notes_of(const DiagnosticContext *diagnostics);
void code_notes_free(CodeNotes *notes);
