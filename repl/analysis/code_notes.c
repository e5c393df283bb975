#include "analysis/code_notes.h"

static LocalArray *find_local_arrays(const Sites *sites) {
    LocalArray *arrays = NULL;
    for (size_t at = 0, count; at < sites->count; at += count) {
        const PtxFunction *function = sites->items[at].instruction->function;
        LocalArray *found = locals_find(function);
        count = function->instruction_count;
        if (found && !arrays) arrays = mem_alloc(sites->count * sizeof *arrays);
        for (size_t i = 0; found && i < count; i++) arrays[at + i] = found[i];
        free(found);
    }
    return arrays;
}

const CodeNotes *code_notes_of(const DiagnosticContext *diagnostics) {
    CodeNotes *notes = diagnostics->code_notes;
    if (notes->sites.items) return notes;
    notes->sites = sites_survey(diagnostics->ptx, diagnostics->launch->kernel);
    if (diagnostics->ptx->is_debug) sites_mark_users(&notes->sites, diagnostics);
    notes->local_arrays = find_local_arrays(&notes->sites);
    notes->has_sync = sites_have(&notes->sites, "sync");
    notes->has_reductions = sites_have(&notes->sites, "red");
    return notes;
}

void code_notes_free(CodeNotes *notes) {
    sites_free(&notes->sites);
    free(notes->local_arrays);
}
