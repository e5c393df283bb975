#include "analysis/evidence.h"

#include "analysis/causes.h"
#include "analysis/code_notes.h"
#include "analysis/explain_undefined.h"

static Finding finding_of_read(const DiagnosticContext *diagnostics, const Fault *read) {
    const ContextBuffer *buffer = context_buffer_near(diagnostics, read->address);
    DeviceAddress start = buffer ? buffer->address : 0;
    ThreadAccess reader = {read->instruction, dim3_rank(diagnostics->launch->grid, read->block),
                           dim3_rank(diagnostics->launch->block, read->thread), read->op};
    return (Finding){.explain = explain_undefined,
                     .kind = FINDING_UNWRITTEN_GLOBAL,
                     .first = reader,
                     .cause = start,
                     .region = {.start = start},
                     .offset = read->address - start,
                     .count = read->thread_count,
                     .size = read->size};
}

static void gather_unwritten(const Evidence *evidence, Findings *findings) {
    if (!evidence->result->unwritten.count) return;
    const DiagnosticContext *diagnostics = evidence->diagnostics;
    const Sites *sites = &code_notes_of(diagnostics)->sites;
    VEC_EACH (read, &evidence->result->unwritten) {
        if (read->instruction && site_may_copy_padding(sites_find(sites, read->instruction)))
            continue;
        VEC_PUSH(&findings->list, finding_of_read(diagnostics, read));
    }
}

void evidence_keep(const DiagnosticContext *diagnostics, const LaunchResult *result,
                   const Checks *checks, Findings *kept) {
    Findings found = {0};
    if (checks) checks_gather(checks, &found);
    // Unoptimised code reads what it then throws away, and has a check that follows such values.
    if (!checks || checks_depth(checks) == CHECK_COMPILED)
        gather_unwritten(&(Evidence){diagnostics, .result = result}, &found);
    VEC_EACH (finding, &found.list) finding->diagnostics = diagnostics;
    findings_move(kept, &found);
}

static void add_all(Findings *to, const Findings *from) {
    if (!from) return;
    VEC_EACH (finding, &from->list) VEC_PUSH(&to->list, *finding);
}

static bool has_kind(const Findings *findings, FindingKind kind) {
    VEC_EACH (finding, &findings->list) {
        if (finding->kind == kind) return true;
    }
    return false;
}

// A child's racing loads get no second look, and its garbage is judged only in a whole run.
static bool is_cleared(const Evidence *evidence, const Findings *as_written,
                       const Finding *finding) {
    FindingKind kind = finding->kind;
    bool is_of_child = finding->diagnostics != NULL;
    bool is_whole = evidence->as_written && evidence->as_written_status == LAUNCH_FINISHED;
    if (finding_is_race(kind))
        return is_whole && !is_of_child && checks_found_only_harmless(evidence->as_written, kind);
    if (has_kind(as_written, kind)) return false;
    if (finding_is_garbage(kind)) return is_whole || (evidence->drops_garbage && !is_of_child);
    return is_whole && kind == FINDING_UNWRITTEN_GLOBAL;
}

// Once threads have faulted, others miss what they would have written and wait where they would
// have come. These do not follow from that, or are why an address was wrong.
static bool is_ones_own(const Finding *finding) {
    if (finding->use.how == USE_ADDRESS) return true;
    FindingKind kind = finding->kind;
    return kind == FINDING_UNSET || kind == FINDING_DIVISION || kind == FINDING_SHIFT;
}

bool evidence_explain(const Evidence *evidence, Error *warnings) {
    Findings compiled = {0}, as_written = {0};
    bool has_finished = evidence->result->status == LAUNCH_FINISHED;
    if (has_finished && evidence->compiled) checks_gather(evidence->compiled, &compiled);
    if (has_finished) gather_unwritten(evidence, &compiled);
    if (evidence->as_written) checks_gather(evidence->as_written, &as_written);
    for (size_t i = 0; has_finished && i < COUNT_OF(evidence->of_children); i++)
        add_all(&compiled, evidence->of_children[i]);
    add_all(&as_written, evidence->of_children_as_written);

    Causes causes = {0};
    VEC_EACH (finding, &compiled.list) {
        if (!is_cleared(evidence, &as_written, finding))
            causes_add(&causes, evidence->diagnostics, finding);
    }
    bool has_failed = !has_finished || evidence->as_written_status == LAUNCH_FAULTED;
    VEC_EACH (finding, &as_written.list) {
        if (has_kind(&compiled, finding->kind)) continue;
        if (has_failed && !is_ones_own(finding)) continue;
        causes_add(&causes, checks_diagnostics(evidence->as_written), finding);
    }
    causes_explain(&causes, warnings);
    bool has_any = causes.findings.count;
    causes_free(&causes);
    findings_free(&compiled);
    findings_free(&as_written);
    return has_any;
}
