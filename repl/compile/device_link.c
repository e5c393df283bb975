#include "compile/device_link.h"

#include "base/order.h"
#include "compile/embedded.h"
#include "compile/mangled.h"
#include "ptx/ptx.h"

#define CUDAS_PREFIX "__cudaCDP2"

// Text that takes the place of some bytes of the module's, or of none.
typedef struct Splice {
    PtxRange replaced;
    const char *text;
} Splice;

typedef struct Linker {
    const PtxModule *module, *library;
    const PtxFunction **stand_ins; // for each of the module's functions, the library's or NULL
    PtxReach used;                 // of the library
    VEC(Splice) splices;
    Arena arena;
} Linker;

const char *device_link_name(Arena *arena, const char *symbol) {
    if (!text_starts_with(symbol, CUDAS_PREFIX)) return NULL;
    return arena_printf(arena, "cuda%s", symbol + strlen(CUDAS_PREFIX));
}

static const PtxModule *find_library(Compiler *compiler, int architecture, Error *error) {
    if (compiler->device_runtime) return compiler->device_runtime;
    const char *source =
        arena_printf(&compiler->scratch, "%s%s", embedded_find("repl/compile/child_queue.h")->text,
                     embedded_find("repl/compile/device_runtime.cu")->text);
    const char *const options[] = {"-rdc=true", "-w", NULL};
    NvrtcRequest request = {source, .architecture = architecture, .options = options};
    NvrtcResult result;
    bool has_run = nvrtc_compile(compiler->nvrtc, &request, &result, error);
    if (has_run && result.ptx) {
        compiler->device_runtime = ptx_parse(result.ptx, strlen(result.ptx), error);
    } else if (has_run) {
        error_set(error, "this NVRTC cannot compile the runtime for kernels that launch kernels");
        error_note(error, "%s", result.log);
    }
    nvrtc_result_free(&result);
    return compiler->device_runtime;
}

// Its lines are left out, and its strings get names that the module cannot have. Nothing of it is
// visible, so the assembler drops what a kernel does not need.
static void put_from_library(Text *text, const Linker *linker, PtxRange range) {
    const char *end = linker->library->text + range.offset + range.length;
    for (const char *at = linker->library->text + range.offset; at < end; at++) {
        if (text_starts_with(at, "\t.loc\t")) at = strchrnul(at, '\n');
        if (text_starts_with(at, ".visible .func")) at += strlen(".visible ");
        text_putc(text, *at);
        if (text_starts_with(at, "$str")) text_puts(text, "str$curepl$");
    }
}

static void splice_from_library(Linker *linker, PtxRange replaced, PtxRange range,
                                const char *ending) {
    Text text = {0};
    text_putc(&text, '\n');
    put_from_library(&text, linker, range);
    text_printf(&text, "%s\n", ending);
    VEC_PUSH(&linker->splices, (Splice){replaced, arena_take_text(&linker->arena, &text)});
}

static void use_stand_in(Linker *linker, const PtxFunction *external, const PtxFunction *stand_in) {
    const PtxModule *library = linker->library;
    linker->stand_ins[external->index] = stand_in;
    PtxRange head = {stand_in->range.offset, stand_in->body_range.offset - stand_in->range.offset};
    splice_from_library(linker, external->range, head, ";");
    PtxReach reach = ptx_reach_with_children(library, stand_in);
    for (size_t i = 0; i < library->function_count; i++)
        linker->used.functions[i] |= reach.functions[i];
    for (size_t i = 0; i < library->variable_count; i++)
        linker->used.variables[i] |= reach.variables[i];
    ptx_reach_free(&reach);
}

static void find_stand_ins(Linker *linker) {
    for (size_t i = 0; i < linker->module->function_count; i++) {
        const PtxFunction *external = linker->module->functions[i];
        const char *name = device_link_name(&linker->arena, external->name);
        if (!name || external->is_defined) continue;
        name = arena_printf(&linker->arena, "curepl_%s", name);
        const PtxFunction *stand_in = ptx_find_function(linker->library, name);
        if (stand_in) use_stand_in(linker, external, stand_in);
    }
}

// In a -G build, a call goes through a function of CUDA's header that only passes it on. Skipping
// that one gives each of the user's calls a number of its own.
static void skip_wrapper(Linker *linker, const PtxFunction *wrapper) {
    const Mangled *name = mangled_read(&linker->arena, wrapper->name);
    if (!name || !text_starts_with(name->text, "cuda")) return;
    for (size_t i = 0; i < wrapper->instruction_count; i++) {
        const PtxOperand *callee = ptx_callee(&wrapper->instructions[i]);
        if (!callee || callee->kind != PTX_OPERAND_FUNCTION) continue;
        const PtxFunction *external = callee->function;
        const char *wrapped = device_link_name(&linker->arena, external->name);
        bool is_same = wrapped && !strcmp(wrapped, name->text);
        if (is_same && external->param_count == wrapper->param_count)
            linker->stand_ins[wrapper->index] = linker->stand_ins[external->index];
    }
}

// They go after the module's own functions. In the library, each stands before those that use it.
static void add_definitions(Linker *linker) {
    const PtxModule *library = linker->library;
    Text text = {0};
    for (size_t i = 0; i < library->variable_count; i++) {
        const PtxVariable *variable = library->variables[i];
        if (!linker->used.variables[i] || variable->function) continue;
        put_from_library(&text, linker, variable->range);
        text_putc(&text, '\n');
    }
    for (size_t i = 0; i < library->function_count; i++) {
        const PtxFunction *function = library->functions[i];
        if (!linker->used.functions[i] || ptx_find_function(linker->module, function->name))
            continue;
        put_from_library(&text, linker, function->range);
        text_putc(&text, '\n');
    }
    PtxRange end = {linker->module->length, 0};
    VEC_PUSH(&linker->splices, (Splice){end, arena_take_text(&linker->arena, &text)});
}

// The call passes its own number too.
static void redirect(Linker *linker, const PtxInstruction *call, unsigned site) {
    const PtxOperand *callee = ptx_callee(call);
    const PtxOperand *arguments = callee + 1;
    bool has_arguments = arguments < call->operands + call->operand_count;
    Text text = {0};
    text_printf(&text, "{ .param .b32 curepl_site; st.param.b32 [curepl_site], %u;\n\t", site);
    text_append(&text, linker->module->text + call->range.offset,
                callee->range.offset - call->range.offset);
    text_printf(&text, "%s, (", linker->stand_ins[callee->function->index]->name);
    for (size_t i = 0; has_arguments && i < arguments->count; i++)
        text_printf(&text, "%s, ", arguments->items[i].variable->name);
    text_puts(&text, "curepl_site); }");
    VEC_PUSH(&linker->splices, (Splice){call->range, arena_take_text(&linker->arena, &text)});
}

static void redirect_calls(Linker *linker) {
    unsigned site = 0;
    for (size_t f = 0; f < linker->module->function_count; f++) {
        const PtxFunction *function = linker->module->functions[f];
        for (size_t i = 0; i < function->instruction_count; i++) {
            const PtxInstruction *call = &function->instructions[i];
            const PtxOperand *callee = ptx_callee(call);
            if (!callee || callee->kind != PTX_OPERAND_FUNCTION) continue;
            if (linker->stand_ins[callee->function->index]) redirect(linker, call, site++);
        }
    }
}

static int compare_splices(const void *left, const void *right) {
    const Splice *a = left;
    const Splice *b = right;
    return ORDER(a->replaced.offset, b->replaced.offset);
}

static void put_linked(Text *text, Linker *linker) {
    qsort(linker->splices.items, linker->splices.count, sizeof(Splice), compare_splices);
    size_t done = 0;
    VEC_EACH (splice, &linker->splices) {
        text_append(text, linker->module->text + done, splice->replaced.offset - done);
        text_puts(text, splice->text);
        done = splice->replaced.offset + splice->replaced.length;
    }
}

static PtxModule *link_library(const PtxModule *module, const PtxModule *library, Error *error) {
    Linker linker = {.module = module, .library = library};
    linker.stand_ins = ARENA_ARRAY(&linker.arena, const PtxFunction *, module->function_count);
    linker.used.functions = ARENA_ARRAY(&linker.arena, bool, library->function_count);
    linker.used.variables = ARENA_ARRAY(&linker.arena, bool, library->variable_count);
    find_stand_ins(&linker);
    for (size_t i = 0; module->is_debug && i < module->function_count; i++)
        skip_wrapper(&linker, module->functions[i]);
    redirect_calls(&linker);
    add_definitions(&linker);
    Text text = {0};
    put_linked(&text, &linker);
    PtxModule *linked = ptx_parse(text.chars, text.length, error);
    text_free(&text);
    VEC_FREE(&linker.splices);
    arena_free(&linker.arena);
    return linked;
}

PtxModule *device_link_parse(Compiler *compiler, const char *text, size_t length, Error *error) {
    PtxModule *module = ptx_parse(text, length, error);
    if (!module || !strstr(module->text, CUDAS_PREFIX)) return module;
    const PtxModule *library = find_library(compiler, (int)module->architecture, error);
    PtxModule *linked = library ? link_library(module, library, error) : NULL;
    ptx_free(module);
    return linked;
}
