#include "compile/reach.h"

#include "compile/headers.h"

void reach_want(SourceProgram *program, Declaration *declaration) {
    if (declaration->reached_in == program->stamp) return;
    declaration->reached_in = program->stamp;
    VEC_PUSH(&program->reached, declaration);
}

// Unless device code launches kernels, one is needed only by its own prototypes and
// specialisations. A member's name can only mean a macro.
static bool is_meant(const SourceProgram *program, const Declaration *candidate,
                     const Declaration *user, const NameUse *use) {
    if (candidate->kind == NAME_KERNEL) {
        if (program->launches && user && use->is_free && !use->is_declared) return true;
        if (!user || user->kind != NAME_KERNEL) return false;
        bool are_both_definitions = candidate->kernel && user->kernel;
        return !are_both_definitions && !strcmp(declaration_name(user), use->name);
    }
    if (!candidate->is_directive) return use->is_free;
    if (user && user->unit == candidate->unit) return true;
    return use->is_free && !use->is_declared;
}

static void keep_meant(const SourceProgram *program, Declarations *found, size_t start,
                       const Declaration *user, const NameUse *use) {
    size_t kept = start;
    for (size_t i = start; i < found->count; i++)
        if (is_meant(program, found->items[i], user, use)) found->items[kept++] = found->items[i];
    found->count = kept;
}

void reach_resolve(SourceProgram *program, const Declaration *user, const NameUse *use,
                   Declarations *found) {
    const Unit *from = user ? user->unit : program->home;
    size_t start = found->count;
    store_resolve(program->store, from, use->name, found);
    bool looked_at_home = !user && from;
    if (looked_at_home && found->count == start)
        store_resolve(program->store, NULL, use->name, found);
    keep_meant(program, found, start, user, use);
}

bool reach_means_macro(SourceProgram *program, const Declaration *user, const NameUse *use) {
    Declarations meant = {0};
    reach_resolve(program, user, use, &meant);
    bool is_macro = false;
    VEC_EACH (each, &meant) is_macro |= (*each)->is_directive;
    VEC_FREE(&meant);
    return is_macro;
}

static bool is_global_definition(const Declaration *declaration) {
    if (*declaration->scope) return false;
    if (declaration->role == ROLE_HEADER) return false;
    if (declaration->kind == NAME_NONE) return false; // an #undef
    return declaration->unit->kind != UNIT_PRELUDE;
}

static void want_from_prelude(SourceProgram *program, const NameUse *use, bool is_defined) {
    bool is_users = is_defined || use->is_declared;
    Declarations found = {0};
    store_resolve_prelude(program->store, use->name, &found);
    VEC_EACH (each, &found) {
        bool is_in_std = *(*each)->scope;
        if (is_in_std && !table_get(&program->names, "std")) continue;
        if (!is_in_std && is_users) continue;
        reach_want(program, *each);
    }
    VEC_FREE(&found);
}

static bool needs_cxx20(const NameUse *use) {
    if (use->is_designator) return true;
    return !use->is_declared && word_matches(use->name, "concept requires consteval");
}

static void want_uses(SourceProgram *program, const Declaration *user, Uses uses,
                      bool sees_macros) {
    Declarations found = {0};
    for (const NameUse *use = uses.items; use < uses.items + uses.count; use++) {
        bool is_defined = false;
        found.count = 0;
        reach_resolve(program, user, use, &found);
        VEC_EACH (each, &found) {
            if (!sees_macros && (*each)->macro) continue;
            reach_want(program, *each);
            is_defined |= is_global_definition(*each);
        }
        table_add(&program->names, use->name);
        program->needs_cxx20 |= needs_cxx20(use);
        if (!use->is_free) continue;
        if (!is_defined && !use->is_declared) table_add(&program->foreign, use->name);
        want_from_prelude(program, use, is_defined);
    }
    VEC_FREE(&found);
}

void reach_want_names_in(SourceProgram *program, const char *text) {
    want_uses(program, NULL, uses_of_text(&program->arena, text), true);
}

void reach_want_generated(SourceProgram *program, const char *text) {
    want_uses(program, NULL, uses_of_text(&program->arena, text), false);
}

void reach_want_snippet(SourceProgram *program, const Snippet *snippet) {
    const char *chars = text_string(&snippet->text);
    reach_want_generated(program, chars);
    VEC_EACH (piece, &snippet->pieces) {
        if (!piece->sees_macros) continue;
        reach_want_names_in(program,
                            arena_strndup(&program->arena, chars + piece->offset, piece->length));
    }
}

// An operator on a type of the user's is needed only where that type is.
static bool operator_applies(SourceProgram *program, const Declaration *function) {
    Declarations found = {0};
    const Uses *uses = &function->parameter_uses;
    for (size_t i = 0; i < uses->count; i++)
        reach_resolve(program, function, &uses->items[i], &found);
    bool has_own_type = false;
    bool applies = false;
    VEC_EACH (each, &found) {
        if (!(*each)->records) continue;
        has_own_type = true;
        applies |= (*each)->reached_in == program->stamp;
    }
    VEC_FREE(&found);
    if (has_own_type) return applies;
    // An operator on a type such as `half` would bring in that type's header, even if unused.
    for (size_t i = 0; i < uses->count; i++) {
        const char *name = uses->items[i].name;
        bool needs_header =
            word_matches(name, "half* __half* __nv_* cuComplex cuFloatComplex cuDoubleComplex "
                               "cufft* curand* cuda");
        if (needs_header && !table_get(&program->names, name)) return false;
    }
    return true;
}

static bool namespace_applies(SourceProgram *program, const Declaration *directive,
                              bool has_own_code) {
    const char *name = declaration_name(directive);
    Declarations found = {0};
    store_resolve(program->store, directive->unit, name, &found);
    bool is_users = found.count && found.items[0]->role != ROLE_HEADER;
    VEC_FREE(&found);
    if (is_users || !strcmp(name, "std")) return true;
    // CUDA's namespaces bring in slow headers, which a mere expression should not wait for.
    return has_own_code && headers_has_namespace(name);
}

static bool ambient_applies(SourceProgram *program, const Declaration *ambient, bool has_own_code) {
    if (ambient->role == ROLE_SETTING) return true;
    if (ambient->role == ROLE_OPERATOR) return operator_applies(program, ambient);
    return namespace_applies(program, ambient, has_own_code);
}

static void want_ambient(SourceProgram *program, const Unit *unit, bool has_own_code) {
    VEC_EACH (each, &unit->ambient) {
        if (!store_is_in_force(*each) || (*each)->reached_in == program->stamp) continue;
        if (ambient_applies(program, *each, has_own_code)) reach_want(program, *each);
    }
}

static bool is_code(const Declaration *declaration) {
    if (declaration->kind == NAME_KERNEL || declaration->kind == NAME_FUNCTION) return true;
    return declaration->records || declaration->unit->is_new;
}

// All typed text counts as one unit here.
static void want_ambient_if_used(SourceProgram *program, const Unit *unit) {
    bool is_typed = unit->kind == UNIT_TYPED;
    bool is_used = is_typed && !program->home;
    bool has_code = false;
    VEC_EACH (each, &program->reached) {
        bool is_own = is_typed ? (*each)->unit->kind == UNIT_TYPED : (*each)->unit == unit;
        is_used |= is_own;
        has_code |= is_own && is_code(*each);
    }
    if (is_used) want_ambient(program, unit, has_code);
}

static void want_all_ambient(SourceProgram *program) {
    VEC_EACH (unit, &program->store->with_ambient) want_ambient_if_used(program, *unit);
    if (program->home && program->home->kind == UNIT_BUILTIN)
        want_ambient(program, program->home, true);
}

// A name from `std` may have been seen before `std` itself was, so look at all names again.
static void want_standard(SourceProgram *program) {
    const Table *names = &program->names;
    if (!table_get(names, "std")) return;
    for (size_t i = 0; i < names->capacity; i++)
        if (names->slots[i].key)
            want_from_prelude(program, &(NameUse){.name = names->slots[i].key}, true);
}

void reach_close(SourceProgram *program) {
    size_t done = 0;
    do {
        while (done < program->reached.count) {
            const Declaration *user = program->reached.items[done++];
            want_uses(program, user, user->uses, true);
            if (!user->uses.launches || program->launches) continue;
            // The names so far may mean kernels too.
            program->launches = true;
            done = 0;
        }
        want_all_ambient(program);
        want_standard(program);
    } while (done < program->reached.count);
}
