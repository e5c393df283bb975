#include "trace/family.h"

static void forget_all(FamilyRecorder *family) {
    VEC_EACH (recorder, &family->recorders) trace_free(recorder_finish(*recorder));
    VEC_FREE(&family->recorders);
    family->untraced = 0;
}

// On a GPU, children may come in another order than when the threads were chosen.
static bool has_chosen_shape(const FamilyRecorder *family, const Launch *launch) {
    if (memcmp(&launch->grid, &family->grid, sizeof(Dim3)) != 0) return false;
    return !memcmp(&launch->block, &family->block, sizeof(Dim3));
}

static bool wants_grid(const FamilyRecorder *family, const DiagnosticContext *diagnostics) {
    bool is_subject = diagnostics->child == family->subject;
    if (family->chosen) return is_subject && has_chosen_shape(family, diagnostics->launch);
    return is_subject || family->recorders.count < TRACE_GRID_LIMIT;
}

Observer *family_recorder_watch(void *context, const DiagnosticContext *diagnostics) {
    FamilyRecorder *family = context;
    if (!diagnostics->child) forget_all(family);
    if (!wants_grid(family, diagnostics)) {
        family->untraced++;
        return NULL;
    }
    Recorder *recorder = recorder_open(diagnostics, family->chosen, true);
    VEC_PUSH(&family->recorders, recorder);
    return recorder_observer(recorder);
}

Trace *family_recorder_finish(FamilyRecorder *family) {
    VEC(Trace *) traces = {0};
    Trace *subject = NULL;
    VEC_EACH (recorder, &family->recorders) {
        Trace *trace = recorder_finish(*recorder);
        if (!subject || subject->child != family->subject) subject = trace;
        VEC_PUSH(&traces, trace);
    }
    VEC_EACH (trace, &traces) {
        if (traces.count > 1) VEC_PUSH(&subject->family, *trace);
    }
    if (subject) subject->untraced_grids = family->untraced;
    VEC_FREE(&traces);
    VEC_FREE(&family->recorders);
    return subject;
}
