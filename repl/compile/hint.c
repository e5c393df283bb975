#include "compile/hint.h"

#include "base/suggest.h"
#include "compile/cure.h"

static const char *const cuda_words[] = {
    "threadIdx",      "blockIdx",
    "blockDim",       "gridDim",
    "warpSize",       "__global__",
    "__device__",     "__shared__",
    "__constant__",   "__restrict__",
    "__syncthreads",  "__syncwarp",
    "__threadfence",  "__threadfence_block",
    "__shfl_sync",    "__shfl_down_sync",
    "__shfl_up_sync", "__shfl_xor_sync",
    "__ballot_sync",  "__any_sync",
    "__all_sync",     "__activemask",
    "__popc",         "__ldg",
    "atomicAdd",      "atomicSub",
    "atomicExch",     "atomicMin",
    "atomicMax",      "atomicInc",
    "atomicDec",      "atomicCAS",
    "atomicAnd",      "atomicOr",
    "atomicXor",      "printf",
    "assert",         "sqrtf",
    "rsqrtf",         "fabsf",
    "fminf",          "fmaxf",
    "expf",           "logf",
    "powf",           "sinf",
    "cosf",           "make_float2",
    "make_float3",    "make_float4",
    "float",          "double",
    "unsigned",       "const",
    "void",           "size_t",
    "return",         "while",
    "dim3",
};

static const struct {
    const char *names, *advice;
} absent[] = {
    {"__shfl __shfl_up __shfl_down __shfl_xor __any __all __ballot", NULL},
    {"atomicMul atomicDiv", "CUDA has no such atomic. Write a loop around atomicCAS."},
    {"cout cerr endl", "A kernel prints with printf."},
    {"rand srand drand48",
     "A kernel has no rand(). `fill a = random(42)` makes random numbers, and so does curand."},
    {"vector string map", "The standard containers are for the host. Pass a pointer and a length."},
    {"cudaMemcpy cudaMemset cudaStreamCreate cudaEventCreate",
     "That call belongs in host code. A kernel has its form that ends in Async or WithFlags."},
    {"cudaDeviceSynchronize cudaThreadSynchronize cudaStreamSynchronize cudaEventSynchronize",
     "Since CUDA 12 a kernel cannot wait for those that it launches. Put the work that needs their "
     "results into a kernel of its own, and launch that with `finish<<<1, 1, 0, "
     "cudaStreamTailLaunch>>>(...)`: it starts when this grid and its children have ended."},
};

// The text between the first two quotes after `lead`, if the message has `lead`.
static const char *quoted_after(Arena *arena, const char *message, const char *lead) {
    const char *start = strstr(message, lead);
    const char *open = start ? strchr(start, '"') : NULL;
    return open ? arena_strndup(arena, open + 1, strcspn(open + 1, "\"")) : NULL;
}

void hint_add_texture_objects(bool is_surface, Error *error) {
    const char *kind = is_surface ? "Surface" : "Texture";
    error_note(error, "%s references were removed in CUDA 12. A kernel now takes an object:", kind);
    if (is_surface)
        error_note(
            error,
            "  __global__ void k(cudaSurfaceObject_t s) { surf2Dwrite(1.0f, s, 4 * x, y); }");
    else
        error_note(
            error,
            "  __global__ void k(cudaTextureObject_t t) { float v = tex2D<float>(t, x, y); }");
    error_note(error,
               "cudaCreate%sObject makes one, and so does `%s(a)` at the prompt: see `help %s`.",
               kind, is_surface ? "surface" : "texture", is_surface ? "surface" : "texture");
}

static bool explain_absent(const char *name, Error *error) {
    if (word_matches(name, "texture surface")) {
        hint_add_texture_objects(*name == 's', error);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(absent); i++) {
        if (!word_matches(name, absent[i].names)) continue;
        if (absent[i].advice)
            error_note(error, "%s", absent[i].advice);
        else
            error_note(error,
                       "`%s` is gone from current GPUs. Use `%s_sync(0xffffffff, ...)`, whose "
                       "first argument names the lanes that take part.",
                       name, name);
        return true;
    }
    return false;
}

static bool explain_host(SourceProgram *program, const char *name, Error *error) {
    const Declaration *host = store_find_host(program->store, name);
    if (!host) return false;
    Uses words = uses_of_text(&program->arena, host->text);
    if (host->parameter_types)
        error_note(
            error,
            "`%s` is a host function. Put `__device__` before it, so that a kernel can call it.",
            name);
    else if (uses_have(words, "texture") || uses_have(words, "surface"))
        hint_add_texture_objects(uses_have(words, "surface"), error);
    else if (host->is_set_aside)
        error_note(error, "`%s` was set aside, since it needs host code.", name);
    else
        error_note(
            error,
            "`%s` is a host variable. Pass it as an argument, or make it `const` or `__device__`.",
            name);
    return true;
}

// Such methods are left out of what the compiler sees.
static void explain_host_method(SourceProgram *program, const char *name, Error *error) {
    const char *listed = arena_printf(&program->arena, " %s ", name);
    VEC_EACH (each, &program->reached) {
        if (!(*each)->host_methods || !strstr((*each)->host_methods, listed)) continue;
        error_note(error,
                   "`%s::%s` is a host function. Put `__device__` before it, so that a kernel can "
                   "call it.",
                   declaration_name(*each), name);
        return;
    }
}

static void explain_missing_method(SourceProgram *program, const char *message, Error *error) {
    Arena *arena = &program->arena;
    const char *name = quoted_after(arena, message, "has no member");
    const char *sign = quoted_after(arena, message, "no operator");
    if (sign) name = arena_printf(arena, "operator%s", sign);
    if (strstr(message, "no suitable constructor")) name = quoted_after(arena, message, " to \"");
    if (name) explain_host_method(program, name, error);
}

static bool explain_kernel(SourceProgram *program, const char *name, Error *error) {
    Declarations found = {0};
    store_look_up(program->store, name, &found);
    bool is_kernel = found.count && found.items[0]->kind == NAME_KERNEL;
    bool is_built_in = is_kernel && found.items[0]->unit->kind == UNIT_BUILTIN;
    VEC_FREE(&found);
    if (is_built_in && program->launches)
        error_note(error, "`%s` is built in. To launch it from a kernel, copy it: `edit %s`.", name,
                   name);
    else if (is_kernel)
        error_note(error, "`%s` is a kernel. A function that kernels call is `__device__`.", name);
    return is_kernel;
}

static void suggest_name(SourceProgram *program, const char *name, Error *error) {
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(cuda_words); i++) suggest_offer(&suggestion, cuda_words[i]);
    VEC_EACH (each, &program->reached) {
        const Uses *uses = &(*each)->uses;
        for (size_t i = 0; i < uses->count; i++)
            if (uses->items[i].is_declared) suggest_offer(&suggestion, uses->items[i].name);
    }
    VEC_EACH (unit, &program->store->units) {
        VEC_EACH (each, &(*unit)->declarations) {
            if (store_is_in_force(*each) && (*each)->kind != NAME_KERNEL)
                suggest_offer(&suggestion, declaration_name(*each));
        }
    }
    suggest_note(&suggestion, error);
}

static bool explain_undefined(SourceProgram *program, const char *name, Error *error) {
    const CompilerHooks *hooks = &program->store->hooks;
    if (explain_host(program, name, error) || explain_absent(name, error) ||
        (hooks->explain && hooks->explain(hooks->context, name, error)))
        return true;
    if (explain_kernel(program, name, error)) return true;
    suggest_name(program, name, error);
    return false;
}

void hint_add(SourceProgram *program, const char *message, Error *error) {
    Arena *arena = &program->arena;
    const char *name = quoted_after(arena, message, "identifier \"");
    const char *member = quoted_after(arena, message, "has no member");
    bool is_explained =
        name && strstr(message, "is undefined") && explain_undefined(program, name, error);
    if (member) explain_absent(member, error);
    explain_missing_method(program, message, error);
    bool lacks_something = strstr(message, "is undefined") || strstr(message, "no operator") ||
                           strstr(message, "is not a template");
    if (lacks_something && !is_explained && program->home && program->home->missing)
        error_note(error, "It may be in a header that was not found (%s). Name its folder with -I.",
                   program->home->missing);
    if (member && (strstr(message, "uint3") || strstr(message, "dim3")))
        error_note(error, "Its members are x, y and z.");
    if (strstr(message, "std::vector") || strstr(message, "std::string"))
        explain_absent("vector", error);
    if (strstr(message, "cannot open source file"))
        error_note(error, "`curepl --doctor` shows which of CUDA's headers are installed.");
    if (strstr(message, "texture is not a template")) hint_add_texture_objects(false, error);
    if (strstr(message, "surface is not a template")) hint_add_texture_objects(true, error);
    const char *overloaded = quoted_after(arena, message, "overloaded function \"");
    if (overloaded && strncmp(overloaded, "tex", 3) == 0)
        error_note(error, "A fetch names its type, of at most 32 bits a channel: `%s<float>`.",
                   overloaded);
    cure_add(arena, error);
}
