#include "compile/signature.h"

#include "compile/device_link.h"
#include "compile/types.h"
#include "ptx/ptx.h"

// The name goes inside the brackets of a type such as `float (*)[4]`.
static void put_param(Text *text, const KernelParam *param) {
    const char *type = param->type->name;
    const char *nested = strstr(type, "(*)");
    size_t split = nested ? (size_t)(nested - type) + strlen("(*") : strlen(type);
    text_append(text, type, split);
    if (*param->name && type[split - 1] != '*') text_putc(text, ' ');
    text_puts(text, param->name);
    text_puts(text, type + split);
}

static const char *signature_of(Arena *arena, const Kernel *kernel) {
    Text params = {0};
    for (size_t i = 0; i < kernel->param_count; i++) {
        if (i) text_puts(&params, ", ");
        put_param(&params, &kernel->params[i]);
    }
    const char *signature = arena_printf(arena, "%s(%s)", kernel->name, text_string(&params));
    text_free(&params);
    return signature;
}

// One that is no constant is left out, and the argument must then be given.
static bool read_default(Compiler *compiler, Build *build, const Unit *home, const char *written,
                         KernelParam *param, Error *error) {
    const void *bytes = types_constant(compiler, home, param->type, written, error);
    if (error_is_interrupt(error)) return false;
    error_clear(error);
    if (bytes) param->default_value = arena_copy(&build->arena, bytes, param->type->size);
    return true;
}

static bool read_params(Compiler *compiler, Build *build, const Declaration *declaration,
                        const Mangled *function_type, Kernel *kernel, Error *error) {
    kernel->param_count = kernel->function->param_count;
    if (function_type->count <= kernel->param_count)
        return error_set(error, "the parameters of `%s` cannot be made out", kernel->name);
    KernelParam *params = ARENA_ARRAY(&build->arena, KernelParam, kernel->param_count);
    kernel->params = params;
    const KernelHead *head = declaration->kernel;
    const Unit *home = declaration->unit;
    for (size_t i = 0; i < kernel->param_count; i++) {
        Parameter written =
            i < head->parameter_count ? head->parameters[i] : (Parameter){.name = ""};
        params[i].name = arena_strdup(&build->arena, written.name);
        params[i].type = types_from(compiler, home, function_type->items[i + 1], error);
        if (!params[i].type) return false;
        if (!written.default_text) continue;
        if (!read_default(compiler, build, home, written.default_text, &params[i], error))
            return false;
    }
    return true;
}

// CUDA's own external functions have plain names.
static bool check_callees(Compiler *compiler, const Kernel *kernel, Error *error) {
    const PtxModule *ptx = kernel->module->ptx;
    PtxReach reach = ptx_reach_with_children(ptx, kernel->function);
    const Mangled *missing = NULL;
    const char *lacking = NULL;
    for (size_t i = 0; i < ptx->function_count && !missing; i++) {
        const PtxFunction *callee = ptx->functions[i];
        if (!reach.functions[i] || callee->is_defined || callee->alias_of) continue;
        if (!lacking) lacking = device_link_name(&compiler->scratch, callee->name);
        if (text_starts_with(callee->name, "_Z"))
            missing = mangled_read(&compiler->scratch, callee->name);
    }
    ptx_reach_free(&reach);
    if (lacking)
        return error_set(error, "`%s` calls %s, which under curepl only the host can call",
                         kernel->name, lacking);
    if (!missing) return true;
    error_set(error, "`%s` calls `%s`, which is declared but has no body", kernel->name,
              missing->text);
    error_note(error, "Define it with the same parameters, or `compile` the file that does.");
    return false;
}

// What a Probe adds to a kernel.
static bool read_probed(Compiler *compiler, const Unit *home, Build *build, Kernel *kernel,
                        Error *error) {
    const PtxModule *ptx = build->module.ptx;
    const Type **told = ARENA_ARRAY(&build->arena, const Type *, PROBE_MAX_TOLD);
    for (size_t i = 0; i < ptx->function_count; i++) {
        const char *symbol = ptx->functions[i]->name;
        const Mangled *name =
            strstr(symbol, "curepl_tell") ? mangled_read(&compiler->scratch, symbol) : NULL;
        if (!name || name->count != 2 || name->items[0]->number >= PROBE_MAX_TOLD) continue;
        const Type *type = types_from(compiler, home, name->items[1], error);
        if (!type) return false;
        const Type **place = &told[name->items[0]->number];
        if (*place && !type_compatible(*place, type))
            return error_set(error,
                             "on that line the expression has more than one type: `%s` and `%s`",
                             (*place)->name, type->name);
        *place = type;
    }
    // Code that no thread can reach is gone, and any type will do for what is never told.
    for (size_t i = 0; i < PROBE_MAX_TOLD; i++)
        if (!told[i]) told[i] = type_of_scalar(SCALAR_I32);
    kernel->told = told;
    kernel->marks = build->marks;
    kernel->mark_count = build->mark_count;
    return true;
}

const Kernel *signature_known_kernel(const Build *build, const PtxFunction *function) {
    VEC_EACH (known, &build->kernels) {
        if ((*known)->function == function) return *known;
    }
    return NULL;
}

const Kernel *signature_keep_kernel(Build *build, Kernel *kernel) {
    kernel->signature = signature_of(&build->arena, kernel);
    VEC_PUSH(&build->kernels, arena_copy(&build->arena, kernel, sizeof *kernel));
    return build->kernels.items[build->kernels.count - 1];
}

const Kernel *signature_read_kernel(Compiler *compiler, Build *build, KernelAnswers asked,
                                    const Declarations *candidates, bool is_probed, Error *error) {
    const char *symbol = build->answers[asked.symbol];
    Kernel kernel = {.module = &build->module,
                     .function = ptx_find_function(build->module.ptx, symbol)};
    const Kernel *known = signature_known_kernel(build, kernel.function);
    if (known) return known;
    const Mangled *list = build_types(compiler, build, asked.type, error);
    if (!list) return NULL;
    const Declaration *chosen = candidates->items[list->items[1]->items[0]->number];
    const Mangled *name = chosen->is_template ? mangled_read(&build->arena, symbol) : NULL;
    kernel.name =
        name ? name->text
             : arena_printf(&build->arena, "%s%s", chosen->scope, declaration_name(chosen));
    if (!kernel.function || !kernel.function->is_defined) {
        error_set(error, "`%s` is declared, but has no body", kernel.name);
        return NULL;
    }
    if (!check_callees(compiler, &kernel, error)) return NULL;
    if (!read_params(compiler, build, chosen, list->items[0]->items[0], &kernel, error))
        return NULL;
    if (is_probed && !read_probed(compiler, chosen->unit, build, &kernel, error)) return NULL;
    return signature_keep_kernel(build, &kernel);
}

// Its parameters are the generator's own, which knows what they are.
const Kernel *signature_of_generated(Build *build, const char *name, const char *symbol) {
    const PtxFunction *function = ptx_find_function(build->module.ptx, symbol);
    const Kernel *known = signature_known_kernel(build, function);
    if (known) return known;
    KernelParam *params = ARENA_ARRAY(&build->arena, KernelParam, function->param_count);
    for (size_t i = 0; i < function->param_count; i++)
        params[i] = (KernelParam){"", .type = type_array(&build->arena, type_of_scalar(SCALAR_U8),
                                                         function->params[i]->size)};
    return signature_keep_kernel(build,
                                 &(Kernel){arena_strdup(&build->arena, name), .params = params,
                                           function->param_count, &build->module, function});
}
