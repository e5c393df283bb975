#include "compile/instances.h"

#include "compile/entry.h"
#include "compile/instance_choice.h"
#include "compile/module.h"
#include "compile/signature.h"
#include "compile/types.h"
#include "ptx/ptx.h"

static const Unit *find_home(Compiler *compiler, const char *path) {
    if (!path) return entry_find_unit(&compiler->store);
    const Unit *home = NULL;
    VEC_EACH (unit, &compiler->store.files) {
        if ((*unit)->path && !strcmp((*unit)->path, path)) home = *unit;
    }
    return home;
}

static void want_variables(const Unit *home, CompileRequest *request) {
    VEC_EACH (each, &home->declarations) {
        bool is_variable = (*each)->kind == NAME_VARIABLE && (*each)->role == ROLE_DEFINITION;
        if (is_variable && store_is_in_force(*each)) VEC_PUSH(&request->roots, *each);
    }
}

// CUDA's own external functions have plain names.
static bool lacks_function(const PtxModule *ptx) {
    for (size_t i = 0; i < ptx->function_count; i++) {
        const PtxFunction *function = ptx->functions[i];
        if (!function->is_defined && !function->alias_of && text_starts_with(function->name, "_Z"))
            return true;
    }
    return false;
}

// A method that is defined in another file is reached by no name. Gives whether there are any.
static bool want_methods_of_other_files(const Store *store, CompileRequest *request) {
    size_t count = request->roots.count;
    VEC_EACH (unit, &store->files) {
        if (*unit == request->home) continue;
        VEC_EACH (each, &(*unit)->declarations) {
            bool is_method = (*each)->role == ROLE_ADDITION && (*each)->kind != NAME_KERNEL;
            if (is_method && (*each)->is_marked && store_is_in_force(*each))
                VEC_PUSH(&request->roots, *each);
        }
    }
    return request->roots.count > count;
}

// The request's first roots are the instances' declarations, in order.
static bool read_kernels(Compiler *compiler, Build *build, const CompileRequest *request,
                         const KernelAnswers *asked, size_t count, const Kernel **kernels,
                         Error *error) {
    for (size_t i = 0; i < count; i++) {
        Declarations chosen = {&request->roots.items[i], 1, 1};
        kernels[i] =
            signature_read_kernel(compiler, build, asked[i], &chosen, request->probe, error);
        if (!kernels[i]) return false;
    }
    return true;
}

static Module *build_module(Compiler *compiler, const InstanceRequest *wanted, bool shares_names,
                            const Kernel **kernels, Error *error) {
    CompileRequest request = {find_home(compiler, wanted->path), .debug = wanted->debug,
                              .probe = wanted->probe};
    KernelAnswers *asked = ARENA_ARRAY(&compiler->scratch, KernelAnswers, wanted->count);
    bool ok = true;
    for (size_t i = 0; ok && i < wanted->count; i++)
        ok =
            instance_ask(compiler, &request, &wanted->instances[i], shares_names, &asked[i], error);
    if (request.home) want_variables(request.home, &request);
    Build *build = ok ? module_build(compiler, &request, error) : NULL;
    bool is_incomplete = build && lacks_function(build->module.ptx);
    if (is_incomplete && want_methods_of_other_files(&compiler->store, &request))
        build = module_build(compiler, &request, error);
    ok = build && read_kernels(compiler, build, &request, asked, wanted->count, kernels, error);
    request_free(&request);
    return ok ? &build->module : NULL;
}

// A program that has not changed is to start without NVRTC.
static void keep_all_compilations(Compiler *compiler) {
    nvrtc_keep_all(compiler->nvrtc);
    nvrtc_keep_all(compiler_second_nvrtc(compiler));
}

void instances_warm_up(Compiler *compiler) {
    keep_all_compilations(compiler);
    nvrtc_warm_up(compiler->nvrtc);
    nvrtc_warm_up(compiler->second_nvrtc);
}

Module *instances_build(Compiler *compiler, const InstanceRequest *request, const Kernel **kernels,
                        Error *error) {
    keep_all_compilations(compiler);
    Module *module = build_module(compiler, request, false, kernels, error);
    if (module || !ask_is_unresolved(error)) return module;
    error_clear(error);
    return build_module(compiler, request, true, kernels, error);
}

const Type *instances_find_type(Compiler *compiler, const char *path, const char *mangled,
                                Error *error) {
    const Mangled *type = mangled_read_type(&compiler->scratch, mangled);
    return type ? types_from(compiler, find_home(compiler, path), type, error) : NULL;
}

static const PtxVariable *find_in_ptx(const PtxModule *ptx, const char *name) {
    const PtxVariable *found = ptx_find_variable(ptx, name);
    Arena arena = {0};
    for (size_t i = 0; !found && i < ptx->variable_count; i++) {
        const Mangled *written = mangled_read(&arena, ptx->variables[i]->name);
        if (written && !strcmp(written->text, name)) found = ptx->variables[i];
    }
    arena_free(&arena);
    return found;
}

const Variable *instances_find_variable(Module *module, const char *name) {
    for (size_t i = 0; i < module->variable_count; i++)
        if (!strcmp(module->variables[i].name, name)) return &module->variables[i];
    const PtxVariable *found = find_in_ptx(module->ptx, name);
    if (!found) return NULL;
    Arena *arena = &((Build *)module)->arena;
    const Mangled *written = mangled_read(arena, found->name);
    Variable variable = {
        .name = written ? written->text : found->name,
        .symbol = found->name,
        .type = type_array(arena, type_of_scalar(SCALAR_U8), found->size),
        .is_constant = found->space == PTX_CONST,
    };
    return arena_copy(arena, &variable, sizeof variable);
}
