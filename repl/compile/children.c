// The kernels that kernels launch, which no launch at the prompt has asked the compiler about.
#include "compile/signature.h"
#include "compile/types.h"
#include "ptx/ptx.h"

// The definition that it most likely comes from, or NULL.
static const Declaration *find_declaration(Compiler *compiler, const char *name, size_t count) {
    Declarations found = {0};
    store_look_up(&compiler->store, arena_strndup(&compiler->scratch, name, strcspn(name, "<")),
                  &found);
    const Declaration *match = NULL;
    size_t matches = 0;
    VEC_EACH (each, &found) {
        if (!(*each)->kernel || (*each)->kernel->parameter_count != count) continue;
        match = *each;
        matches++;
    }
    VEC_FREE(&found);
    return matches == 1 ? match : NULL;
}

// A type that cannot be made out counts as bytes. NULL after Ctrl-C.
static const Type *find_type(Compiler *compiler, const Declaration *declaration,
                             const Mangled *mangled, size_t size, Error *error) {
    const Unit *home = declaration ? declaration->unit : NULL;
    const Type *type = mangled ? types_from(compiler, home, mangled, error) : NULL;
    if (error_is_interrupt(error)) return NULL;
    error_clear(error);
    if (type && type->size == size) return type;
    return type_array(&compiler->types, type_of_scalar(SCALAR_U8), size);
}

const Kernel *compiler_child_kernel(Compiler *compiler, Module *module, const PtxFunction *function,
                                    Error *error) {
    Build *build = (Build *)module;
    const Kernel *known = signature_known_kernel(build, function);
    if (known) return known;
    const Mangled *name = mangled_read(&build->arena, function->name);
    size_t count = function->param_count;
    KernelParam *params = ARENA_ARRAY(&build->arena, KernelParam, count);
    Kernel kernel = {name ? name->text : function->name, .params = params, count, module, function};

    const Declaration *declaration = find_declaration(compiler, kernel.name, count);
    const Mangled *types = mangled_read_parameters(&compiler->scratch, function->name);
    for (size_t i = 0; i < count; i++) {
        const char *written = declaration ? declaration->kernel->parameters[i].name : "";
        const Mangled *type = types && types->count == count ? types->items[i] : NULL;
        params[i].name = arena_strdup(&build->arena, written);
        params[i].type = find_type(compiler, declaration, type, function->params[i]->size, error);
        if (!params[i].type) return NULL;
    }
    return signature_keep_kernel(build, &kernel);
}
