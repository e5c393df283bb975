#include "analysis/findings.h"

#include "analysis/sites.h"
#include "base/table.h"

enum { MAX_FINDINGS = 512 };

static bool is_about(const Finding *finding, const PtxInstruction *a, const PtxInstruction *b) {
    const PtxInstruction *first = finding->first.instruction, *second = finding->second.instruction;
    return (site_same_source(first, a, true) && site_same_source(second, b, true)) ||
           (site_same_source(first, b, true) && site_same_source(second, a, true));
}

static Finding *find(Findings *findings, FindingKind kind, const PtxInstruction *a,
                     const PtxInstruction *b) {
    size_t count = findings->list.count;
    for (size_t i = 0, at = findings->latest; i < count; i++, at = at + 1 == count ? 0 : at + 1) {
        Finding *known = &findings->list.items[at];
        if (known->kind != kind || !is_about(known, a, b)) continue;
        findings->latest = at;
        return known;
    }
    return NULL;
}

bool findings_want(Findings *findings, FindingKind kind, const PtxInstruction *a,
                   const PtxInstruction *b, int weight) {
    if (findings->list.count == MAX_FINDINGS) return false;
    const Finding *known = find(findings, kind, a, b);
    return !known || known->weight < weight;
}

void findings_add(Findings *findings, const Finding *finding) {
    Finding *known =
        find(findings, finding->kind, finding->first.instruction, finding->second.instruction);
    if (!known && findings->list.count < MAX_FINDINGS) VEC_PUSH(&findings->list, *finding);
    if (known && known->weight < finding->weight) *known = *finding;
}

void findings_move(Findings *to, Findings *from) {
    VEC_EACH (finding, &from->list) findings_add(to, finding);
    findings_free(from);
}

void findings_free(Findings *findings) {
    VEC_FREE(&findings->list);
    findings->latest = 0;
}

uint64_t finding_cause_in(const EventRegion *region) {
    const PtxVariable *variable = region->variable;
    if (!variable) return region->start;
    return table_hash(variable->name, strlen(variable->name));
}

void finding_put_thread(Text *text, const DiagnosticContext *diagnostics,
                        const ThreadAccess *party) {
    describe_thread(text, diagnostics, dim3_index(diagnostics->launch->grid, party->block),
                    dim3_index(diagnostics->launch->block, party->thread));
}

MemoryObject finding_subject(const DiagnosticContext *diagnostics, const Finding *finding) {
    const EventRegion *region = &finding->region;
    if (region->variable)
        return object_of_symbol(diagnostics, region->variable->name, region->size,
                                finding->first.instruction);
    const ContextBuffer *buffer =
        region->is_heap ? NULL : context_buffer_near(diagnostics, region->start);
    if (buffer) return object_of_buffer(buffer);
    return (MemoryObject){"(bytes from malloc)", .element_size = 1, .shape = {1, {region->size}}};
}
