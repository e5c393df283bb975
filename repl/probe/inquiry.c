#include "probe/inquiry.h"

#include <inttypes.h>

#include "compile/embedded.h"
#include "eval/constant.h"
#include "eval/emit.h"
#include "eval/eval.h"
#include "ptx/ptx.h"

bool probe_find_place(Evaluator *evaluator, const LineSyntax *line, ProbePlace *place) {
    int64_t number;
    if (!eval_integer(evaluator, line->number, "a line's number", &number)) return false;
    if (number < 1 || number > INT32_MAX)
        return error_at(evaluator->error, line->number->span, "lines are counted from 1");
    *place = (ProbePlace){line->name, number, line->span};
    return true;
}

bool probe_find_pass(Evaluator *evaluator, Expr *expr, uint32_t *pass) {
    int64_t number;
    if (!eval_integer(evaluator, expr, "a pass", &number)) return false;
    if (number < 1 || number > INT32_MAX)
        return error_at(evaluator->error, expr->span, "passes are counted from 1");
    *pass = number;
    return true;
}

static bool has_word(const char *text, const char *word, Arena *arena) {
    Source source = {"", text, strlen(text), 0};
    Lexer lexer = lexer_over((Span){&source, 0, source.length});
    for (Token token; (token = lexer_next(&lexer, arena)).kind != TOKEN_END;)
        if (token_is(&token, word)) return true;
    return false;
}

// A line of the file at `path` may lie in a function or a method, and not in the kernel.
static bool is_helpers_own(const ProbeBuilder *probe, const char *path, const char *word) {
    static const NameKind kinds[] = {NAME_FUNCTION, NAME_TYPE};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        Definitions all = compiler_list(session_compiler(probe->evaluator->session), kinds[i]);
        for (const Definition *at = all.items; at < all.items + all.count; at++) {
            Source source = {"", at->text, strlen(at->text), at->line - 1};
            if (at->path && !strcmp(basename(at->path), basename(path)) &&
                source_line(&source, probe->place.line).source &&
                has_word(at->text, word, probe->evaluator->arena))
                return true;
        }
    }
    return false;
}

// A kernel cannot see the prompt's names, so one that its text has is its own.
static bool is_kernels_own(const ProbeBuilder *probe, const char *word) {
    Compiler *compiler = session_compiler(probe->evaluator->session);
    const char *name = probe->place.name, *path = NULL;
    if (name && compiler_name_kind(compiler, name) == NAME_NONE) path = name;
    if (!name || path) name = probe->launch->call.name;
    Definitions defined = compiler_lookup(compiler, name);
    for (size_t i = 0; i < defined.count; i++)
        if (has_word(defined.items[i].text, word, probe->evaluator->arena)) return true;
    if (!path && defined.count) path = defined.items->path;
    return path && is_helpers_own(probe, path, word);
}

typedef struct ProbeWriter {
    Emitter emitter;
    ProbeBuilder *probe;
} ProbeWriter;

static void put_tokens(Emitter *emitter, TokenRange tokens) {
    snippet_put_span(&((ProbeWriter *)emitter)->probe->snippet, token_range_span(tokens));
}

// A name of the prompt's goes in as a constant.
static bool put_own(Emitter *emitter, const Expr *expr) {
    if (expr->kind != EXPR_NAME) return false;
    const ProbeBuilder *probe = ((ProbeWriter *)emitter)->probe;
    const HostVariable *variable = names_variable(probe->evaluator->session, expr->text);
    const Buffer *buffer = names_buffer(probe->evaluator->session, expr->text);
    bool is_prompts =
        buffer ? !buffer_is_on_host(buffer) : variable && !variable->is_known_to_kernels;
    if (!is_prompts || is_kernels_own(probe, expr->text)) return false;
    if (buffer) {
        const Type *row = type_of_row(emitter->arena, buffer->type, &buffer->shape);
        constant_put(emitter->text, type_pointer(emitter->arena, row, false), &buffer->address);
    } else {
        constant_put(emitter->text, variable->type, variable->bytes);
    }
    return true;
}

static void forget_notes(Expr *expr) {
    expr->notes = (ExprNotes){0};
    for (size_t i = 0; i < expr->count; i++)
        if (expr->operands[i]) forget_notes(expr->operands[i]);
}

static bool is_dynamic_shared(const ProbeBuilder *probe, const Expr *expr) {
    if (expr->kind != EXPR_NAME) return false;
    const PtxVariable *variable = ptx_find_variable(probe->launch->kernel->module->ptx, expr->text);
    return variable && variable->space == PTX_SHARED && variable->is_extern;
}

static bool open_slice(ProbeBuilder *probe, Expr *slice) {
    enum { SLICE_LIMIT = 1 << 20 };
    Evaluator *evaluator = probe->evaluator;
    Expr *from = slice->operands[1];
    Expr *to = slice->operands[2];
    int64_t begin = 0;
    int64_t end = 0;
    if (from && !eval_integer(evaluator, from, "a bound", &begin)) return false;
    if (to && !eval_integer(evaluator, to, "a bound", &end)) return false;
    if (begin < 0 || end <= begin || end - begin > SLICE_LIMIT) {
        Span brackets =
            token_range_span((TokenRange){slice->operands[0]->tokens.end, slice->tokens.end});
        return error_at(evaluator->error, brackets,
                        "a slice here has an end, and from 1 to %d elements", SLICE_LIMIT);
    }
    text_printf(&probe->snippet.text, "curepl_slice<%" PRId64 ">(%" PRId64 " + ", end - begin,
                begin);
    return true;
}

bool probe_put_expression(ProbeBuilder *probe, Expr *expression) {
    Text *text = &probe->snippet.text;
    if (is_dynamic_shared(probe, expression)) {
        text_printf(text, "curepl_slice<%u / sizeof(*%s)>(", probe->launch->shared_bytes,
                    expression->text);
    } else if (expression->kind == EXPR_SLICE) {
        if (!open_slice(probe, expression)) return false;
        expression = expression->operands[0];
    } else {
        text_putc(text, '(');
    }
    forget_notes(expression);
    ProbeWriter writer = {{text, put_own, put_tokens, .arena = probe->evaluator->arena}, probe};
    emit_operand(&writer.emitter, expression);
    text_putc(text, ')');
    return true;
}

bool probe_compile(ProbeBuilder *probe, bool marks, uint64_t bytes, LaunchRequest *probed) {
    Evaluator *evaluator = probe->evaluator;
    const Buffer *scratch =
        buffer_reserve_scratch(session_runtime(evaluator->session), bytes, evaluator->error);
    if (!scratch) return false;
    *probed = *probe->launch;
    probed->is_generated = true;
    if (!probed->root &&
        launch_may_have_children(session_runtime(evaluator->session), probed->kernel))
        probed->root = probe->launch;
    probed->mode.checking = CHECKING_BOUNDS;
    KernelCall call = probed->call;
    call.debug = marks;
    unsigned later_count = 0;
    Probe code = {.prelude =
                      arena_printf(evaluator->arena, "#define CUREPL_CONTROL %#" PRIx64 "ul\n%s%s",
                                   scratch->address, marks ? "#define CUREPL_DEBUGGING\n" : "",
                                   embedded_find("kernels/probe.cuh")->text),
                  .marks = marks,
                  .name = probe->place.name,
                  .line = probe->place.line,
                  .expression = probe->place.line ? &probe->snippet : NULL,
                  .later_count = &later_count};
    call.probe = &code;
    while (!(probed->kernel =
                 compiler_kernel(session_compiler(evaluator->session), &call, evaluator->error)) &&
           !marks && evaluator->error->kind == ERROR_UNKNOWN_NAME && code.later++ < later_count)
        error_clear(evaluator->error);
    if (!probed->kernel) error_locate(evaluator->error, probe->place.span);
    return probed->kernel != NULL;
}
