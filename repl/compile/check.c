#include "compile/check.h"

#include "compile/module.h"
#include "compile/reach.h"
#include "cxx/lexer.h"

enum {
    MAX_ROUNDS = 16, // of leaving kernels out
    // NVRTC's time grows faster than the number of kernels that it is asked about.
    MOST_KERNELS_ASKED = 64,
};

bool check_is_plain_kernel(Compiler *compiler, const Declaration *declaration) {
    if (!declaration->kernel || declaration->is_template) return false;
    Declarations found = {0};
    store_resolve(&compiler->store, declaration->unit, declaration_name(declaration), &found);
    bool is_overloaded = false;
    VEC_EACH (other, &found) {
        if (*other == declaration || (*other)->role == ROLE_PROTOTYPE) continue;
        is_overloaded |= !strcmp((*other)->scope, declaration->scope);
    }
    VEC_FREE(&found);
    return !is_overloaded;
}

bool check_is_root(const Declaration *declaration) {
    if (!store_is_in_force(declaration) || declaration->is_directive) return false;
    if (declaration->is_left_out) return false;
    if (store_is_typed(declaration)) return declaration->role != ROLE_USING_NAMESPACE;
    if (declaration->role == ROLE_PROTOTYPE) return false;
    if (declaration->kind == NAME_KERNEL || declaration->kind == NAME_VARIABLE) return true;
    return declaration->role == ROLE_CHECK && declaration->is_marked;
}

CompileRequest check_request(Compiler *compiler, const Unit *unit, const Declaration *wanted,
                             KernelAnswers *asked) {
    CompileRequest request = {.home = unit};
    VEC_EACH (each, &unit->declarations) {
        if (!check_is_root(*each)) continue;
        VEC_PUSH(&request.roots, *each);
        if (unit->is_large || !check_is_plain_kernel(compiler, *each)) continue;
        KernelAnswers own = ask_by_name(compiler, &request, *each, (Span){0});
        if (asked && *each == wanted) *asked = own;
    }
    return request;
}

// Kernels that can never be compiled

// What a kernel does that curepl cannot run, if that starts at `token`.
static const char *obstacle_at(const Token *token) {
    if (!token_is(token + 1, "::")) return NULL;
    if (token_in(token, "torch at c10")) return "uses PyTorch's types";
    bool is_policy = token_is(token, "thrust") && token_in(token + 2, "seq device");
    return is_policy ? "calls Thrust's algorithms" : NULL;
}

bool check_can_run(const Declaration *kernel, Error *error) {
    if (kernel->kind != NAME_KERNEL || store_is_typed(kernel)) return true;
    Arena arena = {0};
    TokenRange tokens = lexer_scan(&arena, kernel->text);
    const char *obstacle = NULL;
    for (const Token *at = tokens.first; at < tokens.end && !obstacle; at++)
        obstacle = obstacle_at(at);
    arena_free(&arena);
    if (!obstacle) return true;
    return error_set(error, "`%s` %s, which curepl cannot run", declaration_name(kernel), obstacle);
}

static void leave_out_what_cannot_run(Unit *unit, Error *warnings) {
    VEC_EACH (each, &unit->declarations) {
        Error reason = {0};
        (*each)->is_left_out = !check_can_run(*each, &reason);
        if ((*each)->is_left_out && (*each)->kernel) {
            error_locate(&reason, (Span){(*each)->span.source, (*each)->span.offset, 0});
            error_move(error_append(warnings), &reason);
        }
        error_clear(&reason);
    }
}

// Kernels that have errors

static bool needs_any(Compiler *compiler, Declaration *kernel, const Declarations *wanted) {
    SourceProgram program = source_program_start(&compiler->store, kernel->unit);
    reach_want(&program, kernel);
    reach_close(&program);
    bool needs_one = false;
    VEC_EACH (each, wanted) needs_one |= (*each)->reached_in == program.stamp;
    program_free(&program);
    return needs_one;
}

// Leaves out the kernels that need what is at fault, and names them under the last of `errors`.
// False if that would leave none, or there are none to leave out.
static bool leave_out_kernels(Compiler *compiler, Unit *unit, const Declarations *at_fault,
                              Error *errors) {
    Text names = {0};
    size_t count = 0;
    bool has_other = false;
    VEC_EACH (each, &unit->declarations) {
        Declaration *kernel = *each;
        if (kernel->kind != NAME_KERNEL || !check_is_root(kernel)) continue;
        kernel->is_left_out = kernel->has_errors = needs_any(compiler, kernel, at_fault);
        has_other |= kernel->kernel && !kernel->is_left_out;
        if (kernel->is_left_out)
            text_printf(&names, "%s`%s`", count++ ? ", " : "", declaration_name(kernel));
    }
    bool helps = count && has_other;
    if (helps)
        error_note(error_last(errors), "So %s %s left out. The file's other kernels work.",
                   names.chars, count == 1 ? "is" : "are");
    text_free(&names);
    return helps;
}

static bool build_unit(Compiler *compiler, Unit *unit, Declarations *at_fault, Error *error) {
    CompileRequest request = check_request(compiler, unit, NULL, NULL);
    request.at_fault = at_fault;
    bool ok = !request.roots.count || module_build(compiler, &request, error);
    request_free(&request);
    if (ok || unit->shares_names || !ask_is_unresolved(error)) return ok;
    unit->shares_names = true;
    error_clear(error);
    return build_unit(compiler, unit, at_fault, error);
}

// The errors of all rounds go to `errors`.
static bool build_what_compiles(Compiler *compiler, Unit *unit, Error *errors) {
    bool ok = false;
    bool goes_on = true;
    for (int round = 0; goes_on && round < MAX_ROUNDS; round++) {
        Declarations at_fault = {0};
        Error error = {0};
        ok = build_unit(compiler, unit, &at_fault, &error);
        // After a syntax error, those in later declarations may be only its wake.
        if (error.kind == ERROR_CXX_SYNTAX) at_fault.count = MIN(at_fault.count, 1);
        goes_on =
            !ok && unit->kind == UNIT_FILE && leave_out_kernels(compiler, unit, &at_fault, &error);
        if (error_is_interrupt(&error)) error_clear(errors);
        if (!ok) error_move(error_append(errors), &error);
        VEC_FREE(&at_fault);
    }
    return ok;
}

bool check_unit(Compiler *compiler, Unit *unit, Error *error) {
    size_t kernels = 0;
    VEC_EACH (each, &unit->declarations) kernels += (*each)->kernel != NULL;
    unit->is_large = kernels > MOST_KERNELS_ASKED;
    unit->shares_names = unit->is_large;

    Error warnings = {0};
    leave_out_what_cannot_run(unit, &warnings);
    if (unit->previous) error_clear(&warnings);
    bool ok = build_what_compiles(compiler, unit, error);
    // While a file is being edited, the launch of a kernel gives its errors.
    if (ok && unit->previous) error_clear(error);
    if (ok && error_is_set(error)) error_move(error_append(&warnings), error);
    if (ok && error_is_set(&warnings)) error_move(error_append(&compiler->warnings), &warnings);
    error_clear(&warnings);
    return ok;
}
