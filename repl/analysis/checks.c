#include "analysis/checks.h"

#include "analysis/check.h"
#include "analysis/explain_race.h"
#include "analysis/lanes.h"

static Check *(*const makers[CHECKS_MAX_OBSERVERS])(const Inspection *) = {
#define MAKER(name) check_##name,
    CHECKS(MAKER)
#undef MAKER
};

struct Checks {
    Inspection inspection;
    Check *items[CHECKS_MAX_OBSERVERS];
    size_t count;
    Check *coverage, *screening; // among them, or NULL
    Check *second_look;          // or NULL
};

static Dim3 *make_indices(const Launch *launch) {
    Dim3 block = launch->block;
    uint32_t count = dim3_volume(block);
    if (dim3_volume(launch->grid) > 1) count = MAX(count, EVENT_MAX_THREADS);
    Dim3 *indices = mem_resize(NULL, count * sizeof *indices);
    Dim3 index = {0};
    for (uint32_t rank = 0; rank < count; rank++) {
        indices[rank] = index;
        if (++index.x < block.x) continue;
        index.x = 0;
        if (++index.y < block.y) continue;
        index.y = 0;
        index.z++;
    }
    return indices;
}

Checks *checks_open(const DiagnosticContext *diagnostics, CheckDepth depth, uint64_t memory) {
    const Launch *launch = diagnostics->launch;
    const CodeNotes *code = code_notes_of(diagnostics);
    Checks *checks = mem_alloc(sizeof *checks);
    uint32_t threads = dim3_volume(launch->block);
    Inspection *inspection = &checks->inspection;
    *inspection = (Inspection){.diagnostics = diagnostics,
                               .launch = launch,
                               .depth = depth,
                               .sites = code->sites,
                               .code = code,
                               .memory = memory,
                               .block_threads = threads,
                               .has_shared = launch->kernel->shared_bytes || launch->shared_bytes,
                               .indices = make_indices(launch)};
    if (depth != CHECK_COMPILED) inspection->racing_loads = contested_new();
    for (size_t i = 0; i < COUNT_OF(makers); i++) {
        Check *check = makers[i](inspection);
        if (!check) continue;
        check->inspection = inspection;
        checks->items[checks->count++] = check;
        if (i == CHECK_NUMBER_coverage) checks->coverage = check;
        if (i == CHECK_NUMBER_screening) checks->screening = check;
    }
    return checks;
}

size_t checks_observers(Checks *checks, Observer *observers[CHECKS_MAX_OBSERVERS]) {
    if (checks->second_look) {
        observers[0] = &checks->second_look->observer;
        return 1;
    }
    for (size_t i = 0; i < checks->count; i++) observers[i] = &checks->items[i]->observer;
    return checks->count;
}

bool checks_want_second_look(Checks *checks) {
    Inspection *inspection = &checks->inspection;
    if (!inspection->racing_loads || !inspection->racing_loads->loads.count) return false;
    inspection->contested = inspection->racing_loads;
    checks->second_look = check_undefined(inspection);
    checks->second_look->inspection = inspection;
    return true;
}

void checks_tell_stores(const Checks *checks,
                        void (*tell)(void *context, const StoredBytes *stored), void *context) {
    check_screening_tell_stores(checks->screening, tell, context);
}

bool checks_pass(const Checks *checks, Error *error) {
    for (size_t i = 0; i < checks->count; i++) {
        VEC_EACH (finding, &checks->items[i]->findings.list) {
            if (finding->kind != FINDING_BOUNDS) continue;
            finding->explain(checks->inspection.diagnostics, finding, error);
            describe_origin(error, checks->inspection.diagnostics);
            return false;
        }
    }
    return true;
}

static bool is_harmless(const Checks *checks, const Finding *finding) {
    if (!checks->inspection.racing_loads || !finding_is_race(finding->kind)) return false;
    const ThreadAccess *reader =
        finding->first.op == MEMORY_LOAD ? &finding->first : &finding->second;
    if (reader->op != MEMORY_LOAD) return false;
    if (!checks->second_look) return true;
    VEC_EACH (used, &checks->second_look->findings.list) {
        if (site_same_source(used->first.instruction, reader->instruction, true)) return false;
    }
    return true;
}

void checks_gather(const Checks *checks, Findings *warnings) {
    for (size_t i = 0; i < checks->count; i++) {
        VEC_EACH (finding, &checks->items[i]->findings.list) {
            if (finding->kind != FINDING_BOUNDS && !is_harmless(checks, finding))
                VEC_PUSH(&warnings->list, *finding);
        }
    }
}

const DiagnosticContext *checks_diagnostics(const Checks *checks) {
    return checks->inspection.diagnostics;
}

CheckDepth checks_depth(const Checks *checks) {
    return checks->inspection.depth;
}

bool checks_found(const Checks *checks, FindingKind kind) {
    for (size_t i = 0; i < checks->count; i++) {
        VEC_EACH (finding, &checks->items[i]->findings.list) {
            if (finding->kind == kind) return true;
        }
    }
    return false;
}

uint64_t checks_blocks_with_garbage(const Checks *checks) {
    uint64_t blocks = 0;
    for (size_t i = 0; i < checks->count; i++) {
        VEC_EACH (finding, &checks->items[i]->findings.list) {
            if (finding_is_garbage(finding->kind)) blocks = MAX(blocks, finding->first.block + 1);
        }
    }
    return blocks;
}

bool checks_saw_garbage_dropped(const Checks *checks) {
    for (size_t i = 0; i < checks->count; i++)
        if (checks->items[i]->has_followed_garbage) return !checks_blocks_with_garbage(checks);
    return false;
}

bool checks_found_race_between_blocks(const Checks *checks) {
    for (size_t i = 0; i < checks->count; i++) {
        VEC_EACH (finding, &checks->items[i]->findings.list) {
            if (finding_is_race(finding->kind) && finding->weight == RACE_BETWEEN_BLOCKS)
                return true;
        }
    }
    return false;
}

bool checks_found_only_harmless(const Checks *checks, FindingKind race_kind) {
    if (!checks->second_look || checks->inspection.contested->is_full) return false;
    bool has_any = false;
    for (size_t i = 0; i < checks->count; i++) {
        VEC_EACH (finding, &checks->items[i]->findings.list) {
            if (finding->kind != race_kind) continue;
            if (!is_harmless(checks, finding)) return false;
            has_any = true;
        }
    }
    return has_any;
}

void checks_put_leads(const Checks *checks, Text *leads) {
    for (size_t i = 0; i < checks->count; i++) {
        const Check *check = checks->items[i];
        if (check->put_leads) check->put_leads(check, leads);
    }
}

void checks_put_unrun_lines(const Checks *checks, Text *lines) {
    if (checks->coverage) check_coverage_put_lines(checks->coverage, lines);
}

const char *checks_left_out(const Checks *checks) {
    for (size_t i = 0; i < checks->count; i++)
        if (checks->items[i]->left_out) return checks->items[i]->left_out;
    return NULL;
}

static void close_check(Check *check) {
    if (check->close) check->close(check);
    findings_free(&check->findings);
    free(check);
}

void checks_close(Checks *checks) {
    if (!checks) return;
    for (size_t i = 0; i < checks->count; i++) close_check(checks->items[i]);
    if (checks->second_look) close_check(checks->second_look);
    contested_free(checks->inspection.racing_loads);
    free(checks->inspection.indices);
    free(checks);
}
