#include "analysis/causes.h"

#include "analysis/explain_race.h"
#include "analysis/origins.h"
#include "base/order.h"
#include "ptx/ptx.h"

enum { MAX_WARNINGS = 20, MAX_LINES_NAMED = 8 };

void causes_add(Causes *causes, const DiagnosticContext *diagnostics, const Finding *finding) {
    if (finding->diagnostics) diagnostics = finding->diagnostics;
    ContextLine first = context_line(diagnostics, finding->first.instruction), second = first;
    if (finding->second.instruction)
        second = context_line(diagnostics, finding->second.instruction);
    PlacedFinding placed = {diagnostics, *finding, {first, second}, 0};
    if (context_line_order(first, second) > 0) {
        placed = (PlacedFinding){diagnostics, *finding, {second, first}, 0};
        placed.finding.first = finding->second;
        placed.finding.second = finding->first;
    }
    VEC_PUSH(&causes->findings, placed);
}

static uint32_t text_offset(const ThreadAccess *party) {
    return party->instruction ? party->instruction->range.offset : 0;
}

// The order does not depend on the device.
static int compare_findings(const void *left, const void *right) {
    const PlacedFinding *a = left, *b = right;
    const ThreadAccess *x = &a->finding.first, *y = &b->finding.first;
    const int orders[] = {ORDER(a->finding.kind, b->finding.kind),
                          ORDER(b->finding.weight, a->finding.weight),
                          context_line_order(a->lines[0], b->lines[0]),
                          context_line_order(a->lines[1], b->lines[1]),
                          ORDER(x->block, y->block),
                          ORDER(x->thread, y->thread),
                          ORDER(text_offset(x), text_offset(y))};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i]) return orders[i];
    return 0;
}

static bool has_line(const PlacedFinding *placed, ContextLine line) {
    return !context_line_order(placed->lines[0], line) ||
           !context_line_order(placed->lines[1], line);
}

static bool share_a_line(const PlacedFinding *a, const PlacedFinding *b) {
    return has_line(a, b->lines[0]) || has_line(a, b->lines[1]);
}

static bool have_one_cause(const PlacedFinding *a, const PlacedFinding *b) {
    if (a->finding.kind != b->finding.kind) return false;
    return share_a_line(a, b) || (a->finding.cause && a->finding.cause == b->finding.cause);
}

static void join(Causes *causes, size_t a, size_t b) {
    VEC_EACH (placed, &causes->findings) {
        if (placed->leader == MAX(a, b)) placed->leader = MIN(a, b);
    }
}

static void choose_leaders(Causes *causes) {
    PlacedFinding *all = causes->findings.items;
    for (size_t i = 0; i < causes->findings.count; i++) {
        all[i].leader = i;
        for (size_t j = 0; j < i; j++) {
            if (all[j].leader != all[i].leader && have_one_cause(&all[i], &all[j]))
                join(causes, all[i].leader, all[j].leader);
        }
    }
}

static uint64_t seed_load(const PtxInstruction *instruction, const void *load) {
    return instruction == load;
}

static bool takes_address_from(const PtxInstruction *access, const PtxInstruction *load) {
    if (access->function != load->function || access <= load || !ptx_address(access)) return false;
    uint64_t *origins = origins_trace(load->function, seed_load, load);
    bool takes = origins && origins_of(origins, ptx_address(access));
    free(origins);
    return takes;
}

// Threads that race for an index may get the same one, and then race for its element.
static bool gives_index(const Finding *cause, const Finding *effect) {
    const ThreadAccess *reader = cause->first.op == MEMORY_LOAD ? &cause->first : &cause->second;
    if (reader->op != MEMORY_LOAD) return false;
    return takes_address_from(effect->first.instruction, reader->instruction) &&
           takes_address_from(effect->second.instruction, reader->instruction);
}

static bool reaches_address_of(const PlacedFinding *cause, const PlacedFinding *effect) {
    const Finding *undefined = &cause->finding;
    if (!undefined->use.instruction || undefined->use.how != USE_ADDRESS) return false;
    return has_line(effect, context_line(cause->diagnostics, undefined->use.instruction));
}

// Whether the mistake of `cause` is enough to explain `effect`.
static bool explains(const PlacedFinding *cause, const PlacedFinding *effect) {
    FindingKind kind = effect->finding.kind;
    bool is_in_block = kind == FINDING_UNWRITTEN_SHARED ||
                       (finding_is_race(kind) && effect->finding.weight != RACE_BETWEEN_BLOCKS);
    bool is_unwritten = kind == FINDING_UNWRITTEN_SHARED || kind == FINDING_UNWRITTEN_GLOBAL;
    switch (cause->finding.kind) {
    case FINDING_BARRIER: return is_in_block;
    case FINDING_SHARED_NAMES:
        return kind == FINDING_SHARED_RACE || kind == FINDING_UNWRITTEN_SHARED;
    case FINDING_EARLY_READ: return is_in_block && cause->finding.cause == effect->finding.cause;
    case FINDING_STALE_TEXEL:
        return kind == FINDING_GLOBAL_RACE && cause->finding.cause == effect->finding.cause;
    case FINDING_LOCAL_POINTER: return kind == FINDING_UNSET;
    case FINDING_MASK: return kind == FINDING_ABSENT_LANE;
    case FINDING_ABSENT_LANE: return finding_is_race(kind) && reaches_address_of(cause, effect);
    case FINDING_NESTED_RACE:
        return kind == FINDING_UNWRITTEN_GLOBAL && share_a_line(cause, effect);
    case FINDING_GLOBAL_RACE:
    case FINDING_SHARED_RACE:
        if (finding_is_race(kind)) return gives_index(&cause->finding, &effect->finding);
        // A read that comes before another thread's write finds nothing written. `+=` would anyway.
        return is_unwritten && cause->finding.cause == effect->finding.cause &&
               share_a_line(cause, effect) &&
               (kind == FINDING_UNWRITTEN_SHARED ||
                context_line_order(cause->lines[0], cause->lines[1]));
    default: return false;
    }
}

static bool is_symptom(const Causes *causes, const PlacedFinding *placed) {
    VEC_EACH (other, &causes->findings) {
        // Garbage makes NaNs.
        if (placed->finding.kind == FINDING_NONFINITE && other->finding.kind < FINDING_NONFINITE)
            return true;
        if (explains(other, placed)) return true;
    }
    return false;
}

static void drop_symptoms(Causes *causes) {
    Causes kept = {0};
    VEC_EACH (placed, &causes->findings) {
        if (!is_symptom(causes, placed)) VEC_PUSH(&kept.findings, *placed);
    }
    causes_free(causes);
    *causes = kept;
}

// The first line of the leader's cause that comes after `after` and is not the leader's own.
static ContextLine next_other_line(const Causes *causes, const PlacedFinding *leader,
                                   ContextLine after) {
    ContextLine next = {0};
    VEC_EACH (placed, &causes->findings) {
        for (size_t i = 0; placed->leader == leader->leader && i < 2; i++) {
            ContextLine line = placed->lines[i];
            if (has_line(leader, line) || context_line_order(line, after) <= 0) continue;
            if (!next.name || context_line_order(line, next) < 0) next = line;
        }
    }
    return next;
}

static void note_other_lines(const Causes *causes, const PlacedFinding *leader, Error *warning) {
    Text list = {0};
    size_t count = 0;
    ContextLine line = next_other_line(causes, leader, (ContextLine){0});
    for (; line.name && count < MAX_LINES_NAMED; count++) {
        ContextLine next = next_other_line(causes, leader, line);
        if (count) text_puts(&list, next.name ? ", " : " and ");
        if (!leader->lines[0].name || strcmp(line.name, leader->lines[0].name) != 0)
            text_printf(&list, "%s:", line.name);
        text_printf(&list, "%u", line.line);
        line = next;
    }
    if (count)
        error_note(warning, "The same happens on line%s %s%s.", text_plural(count), list.chars,
                   line.name ? " and more" : "");
    text_free(&list);
}

void causes_explain(Causes *causes, Error *warnings) {
    drop_symptoms(causes);
    if (!causes->findings.count) return;
    PlacedFinding *all = causes->findings.items;
    qsort(all, causes->findings.count, sizeof *all, compare_findings);
    choose_leaders(causes);
    size_t told = 0;
    for (size_t i = 0; i < causes->findings.count; i++) {
        if (all[i].leader != i || ++told > MAX_WARNINGS) continue;
        Error *warning = error_append(warnings);
        all[i].finding.explain(all[i].diagnostics, &all[i].finding, warning);
        note_other_lines(causes, &all[i], warning);
        describe_origin(warning, all[i].diagnostics);
    }
    if (told > MAX_WARNINGS)
        error_set(error_append(warnings), "%s has more mistakes than these %d: mend them first",
                  all->diagnostics->title, MAX_WARNINGS);
}

void causes_free(Causes *causes) {
    VEC_FREE(&causes->findings);
}
