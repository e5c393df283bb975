#include "analysis/describe.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "cxx/lexer.h"
#include "ptx/grid_sync.h"

enum { CALLS_FOLLOWED = 3 };

MemoryObject object_of_buffer(const ContextBuffer *buffer) {
    MemoryObject subject = {.buffer = buffer,
                            .type = buffer->type,
                            .element_size = MAX(buffer->type->size, 1),
                            .bytes = buffer->bytes,
                            .shape = buffer->shape};
    snprintf(subject.name, sizeof subject.name, "%s", buffer->name);
    return subject;
}

static bool ends_a_symbol(const char *rest) {
    if (*rest == 'E') rest++;
    if (*rest == '_') rest += strspn(rest, "_0123456789"); // tells apart locals of one name
    return !*rest;
}

// A mangled variable ends with its own name, after that name's length: _ZZ6matmulPfE4tile.
static void put_plain_name(char *name, size_t size, const char *symbol) {
    snprintf(name, size, "%s", symbol);
    if (strncmp(symbol, "_Z", 2) != 0) return;
    for (const char *at = symbol + 2; *at; at++) {
        if (!isdigit((unsigned char)*at)) continue;
        char *start;
        size_t length = strtoul(at, &start, 10);
        if (!length || length > strlen(start) || !ends_a_symbol(start + length)) continue;
        snprintf(name, size, "%.*s", (int)length, start);
        if (at[-1] == 'E') return;
    }
}

static const PtxVariable *find_variable(const DiagnosticContext *diagnostics, const char *symbol) {
    for (size_t i = 0; i < diagnostics->ptx->variable_count; i++)
        if (!strcmp(diagnostics->ptx->variables[i]->name, symbol))
            return diagnostics->ptx->variables[i];
    return NULL;
}

// PTX declares an array as bytes, and a scalar with its type.
static void guess_shape(MemoryObject *subject, const PtxVariable *variable,
                        const PtxInstruction *instruction) {
    uint64_t size = instruction ? MAX(ptx_type_size(instruction->types[0]), 1) : 1;
    if (variable && variable->alignment) size = MIN(size, variable->alignment);
    bool is_scalar =
        variable && variable->type != PTX_B8 && subject->bytes == ptx_type_size(variable->type);
    subject->element_size = is_scalar ? subject->bytes : size;
    subject->shape = (Shape){!is_scalar, {subject->bytes / size}};
}

static bool ask_shape(MemoryObject *subject, const DiagnosticContext *diagnostics,
                      const PtxVariable *variable) {
    const Type *type = diagnostics->find_type(diagnostics->context, variable, subject->name);
    if (!type) return false;
    Shape shape = {0};
    if (subject->is_dynamic)
        shape = (Shape){1, {subject->bytes / type->size}};
    else
        subject->bytes = type->size;
    for (; type->kind == TYPE_ARRAY && shape.rank < SHAPE_MAX_RANK; type = type->target)
        shape.extents[shape.rank++] = type->count;
    subject->type = type;
    subject->element_size = type->size;
    subject->shape = shape;
    return true;
}

// Of the names that have a subscript on the line, exactly one must be an array of the right size.
static bool name_local_array(MemoryObject *subject, const DiagnosticContext *diagnostics,
                             PtxVariable array, const char *line) {
    Arena arena = {0};
    TokenRange tokens = lexer_scan(&arena, line ? line : "");
    MemoryObject named = {0};
    bool is_ambiguous = false;
    array.size = subject->bytes;
    for (const Token *token = tokens.first; token < tokens.end; token++) {
        if (token->kind != TOKEN_NAME || !token_is(token + 1, "[")) continue;
        if (token_is(token, named.name)) continue;
        MemoryObject tried = *subject;
        snprintf(tried.name, sizeof tried.name, "%s", token->text);
        if (!ask_shape(&tried, diagnostics, &array)) continue;
        if (*named.name) is_ambiguous = true;
        named = tried;
    }
    arena_free(&arena);
    if (is_ambiguous) return false;
    if (*named.name) *subject = named;
    return *named.name;
}

static MemoryObject object_of_local(const PtxLocal *local) {
    MemoryObject subject = {
        .element_size = local->element_size, .bytes = local->variable.size, .shape = local->shape};
    snprintf(subject.name, sizeof subject.name, "%s", local->name);
    return subject;
}

MemoryObject object_of_symbol(const DiagnosticContext *diagnostics, const char *symbol,
                              uint64_t bytes, const PtxInstruction *instruction) {
    size_t count;
    const ContextBuffer *buffers = diagnostics->list_buffers(diagnostics->context, &count);
    for (const ContextBuffer *buffer = buffers; buffer < buffers + count; buffer++) {
        if (!buffer->symbol || buffer->is_freed || buffer->is_hidden) continue;
        if (!strcmp(buffer->symbol, symbol)) return object_of_buffer(buffer);
    }
    const PtxLocal *local = ptx_find_local(diagnostics->ptx, symbol);
    if (local) return object_of_local(local);
    const PtxVariable *variable = find_variable(diagnostics, symbol);
    MemoryObject subject = {.bytes = bytes, .is_dynamic = variable && variable->is_extern};
    bool is_local = variable && (variable->space == PTX_LOCAL || variable->space == PTX_PARAM);
    if (!is_local) put_plain_name(subject.name, sizeof subject.name, symbol);
    if (variable && diagnostics->find_type) {
        const char *line = context_line(diagnostics, instruction).text;
        if (is_local && name_local_array(&subject, diagnostics, *variable, line)) return subject;
        if (!is_local && ask_shape(&subject, diagnostics, variable)) return subject;
    }
    guess_shape(&subject, variable, instruction);
    return subject;
}

int64_t object_index(const MemoryObject *subject, int64_t offset) {
    int64_t size = (int64_t)subject->element_size;
    return offset / size - (offset % size < 0);
}

void object_put_element(Text *text, const MemoryObject *subject, int64_t offset, uint64_t size) {
    if (!*subject->name) {
        text_printf(text, "byte %" PRId64 " of a local array", offset);
        return;
    }
    int64_t index = object_index(subject, offset);
    text_puts(text, subject->name);
    if (subject->shape.rank)
        shape_put_index(text, &subject->shape, index);
    else if (index)
        text_printf(text, "[%" PRId64 "]", index);
    if (subject->type)
        type_put_member(text, subject->type, (uint64_t)offset - index * subject->element_size,
                        size);
}

static bool has_subscript_names(const DiagnosticContext *diagnostics) {
    if (!diagnostics->subscripts || !diagnostics->elements->rank) return false;
    for (int i = 0; i < diagnostics->elements->rank; i++)
        if (!diagnostics->subscripts[i]) return false;
    return true;
}

static void put_element_thread(Text *text, const DiagnosticContext *diagnostics, uint64_t rank) {
    const Shape *shape = diagnostics->elements;
    text_puts(text, "the thread for ");
    if (!has_subscript_names(diagnostics)) {
        text_puts(text, "element ");
        shape_put_index(text, shape, (int64_t)rank);
        return;
    }
    uint64_t stride = shape_count(shape);
    for (int i = 0; i < shape->rank; i++) {
        stride = MAX(stride / MAX(shape->extents[i], 1), 1);
        text_printf(text, "%s%s = %" PRIu64, i ? ", " : "", diagnostics->subscripts[i],
                    rank / stride);
        rank %= stride;
    }
}

void describe_ranks(Text *text, Dim3 grid, Dim3 block_size, uint64_t block, uint32_t thread) {
    text_puts(text, "thread ");
    dim3_put_index(text, block_size, dim3_index(block_size, thread));
    text_puts(text, " of block ");
    dim3_put_index(text, grid, dim3_index(grid, block));
}

void describe_thread(Text *text, const DiagnosticContext *diagnostics, Dim3 block, Dim3 thread) {
    const Launch *launch = diagnostics->launch;
    if (diagnostics->elements) {
        uint64_t first = dim3_rank(launch->grid, block) * dim3_volume(launch->block);
        put_element_thread(text, diagnostics, first + dim3_rank(launch->block, thread));
        return;
    }
    describe_ranks(text, launch->grid, launch->block, dim3_rank(launch->grid, block),
                   dim3_rank(launch->block, thread));
}

void describe_origin(Error *error, const DiagnosticContext *diagnostics) {
    if (!diagnostics->launcher) return;
    error_note(error, "That is child %u. %s launched it, in %s.", diagnostics->child,
               diagnostics->parent_title, diagnostics->launcher);
}

bool context_is_of_runtime(const DiagnosticContext *diagnostics, const AccessEvent *access) {
    if (access->region->space != SPACE_GLOBAL) return false;
    if (access->region->is_grid_workspace) return true;
    if (access->order != ORDER_WEAK && ptx_is_grid_sync(access->instruction)) return true;
    if (!diagnostics->queue_memory) return false;
    DeviceAddress start = access->region->start;
    return start == diagnostics->queue_memory || start == diagnostics->queue_variable;
}

void describe_positions(Text *text, uint64_t positions) {
    static const char *const names[] = {"threadIdx.x", "threadIdx.y", "threadIdx.z",
                                        "blockIdx.x",  "blockIdx.y",  "blockIdx.z"};
    const char *separator = "";
    for (size_t bit = 0; bit < COUNT_OF(names); bit++) {
        if (!(positions >> bit & 1)) continue;
        text_printf(text, "%s%s", separator, names[bit]);
        separator = " and ";
    }
}

void describe_fault_count(Text *text, const DiagnosticContext *diagnostics, const Fault *fault) {
    if (fault->thread_count <= 1) return;
    const Launch *launch = diagnostics->launch;
    uint64_t blocks = wave_end(launch, dim3_rank(launch->grid, fault->block));
    text_printf(text, " (%" PRIu64 " threads ", fault->thread_count);
    if (blocks == dim3_volume(launch->grid))
        text_puts(text, "in all)");
    else if (diagnostics->elements)
        text_puts(text, "before it was stopped)");
    else
        text_printf(text, "in the first %" PRIu64 " blocks, where the launch stopped)", blocks);
}

const char *describe_verb(MemoryOp op) {
    static const char *const verbs[] = {
        [MEMORY_LOAD] = "read", [MEMORY_STORE] = "wrote", [MEMORY_ATOMIC] = "atomically updated"};
    return verbs[op];
}

// Code that the compiler has moved has no line. A load belongs with what uses it, and anything else
// with what led to it.
static ContextLine line_nearby(const DiagnosticContext *diagnostics,
                               const PtxInstruction *instruction) {
    enum { NEARBY = 8 };
    const PtxFunction *function = instruction->function;
    ptrdiff_t step = instruction->opcode == PTX_OP_LD ? 1 : -1;
    size_t at = instruction - function->instructions;
    ContextLine line;
    for (int i = 0; i <= NEARBY && at < function->instruction_count; i++, at += step)
        if (diagnostics->find_line(diagnostics->context, &function->instructions[at], &line))
            return line;
    return (ContextLine){0};
}

static bool calls(const PtxInstruction *instruction, const PtxFunction *function) {
    const PtxOperand *callee = ptx_callee(instruction);
    return callee && callee->kind == PTX_OPERAND_FUNCTION && callee->function == function;
}

static ContextLine line_within(const DiagnosticContext *diagnostics,
                               const PtxInstruction *instruction, int depth);

// The line that has all the calls of `function`, if one does.
static ContextLine line_of_calls(const DiagnosticContext *diagnostics, const PtxFunction *function,
                                 int depth) {
    ContextLine line = {0};
    for (size_t f = 0; f < diagnostics->ptx->function_count; f++) {
        const PtxFunction *caller = diagnostics->ptx->functions[f];
        for (size_t i = 0; i < caller->instruction_count; i++) {
            if (!calls(&caller->instructions[i], function)) continue;
            ContextLine of_call = line_within(diagnostics, &caller->instructions[i], depth);
            if (!of_call.name) return (ContextLine){0};
            if (line.name && context_line_order(line, of_call)) return (ContextLine){0};
            line = of_call;
        }
    }
    return line;
}

// Unoptimised code calls even atomicAdd, which has no line of the user's.
static ContextLine line_within(const DiagnosticContext *diagnostics,
                               const PtxInstruction *instruction, int depth) {
    ContextLine line = line_nearby(diagnostics, instruction);
    if (line.name || !depth) return line;
    return line_of_calls(diagnostics, instruction->function, depth - 1);
}

ContextLine context_line(const DiagnosticContext *diagnostics, const PtxInstruction *instruction) {
    return instruction ? line_within(diagnostics, instruction, CALLS_FOLLOWED) : (ContextLine){0};
}

ContextLine context_call_line(const DiagnosticContext *diagnostics,
                              const PtxInstruction *instruction) {
    if (!instruction) return (ContextLine){0};
    ContextLine call = {0};
    if (instruction->function != diagnostics->launch->kernel) {
        call = line_of_calls(diagnostics, instruction->function, CALLS_FOLLOWED);
    } else if (instruction->location) {
        PtxInstruction outermost = *instruction;
        while (outermost.location->inlined_at) outermost.location = outermost.location->inlined_at;
        diagnostics->find_line(diagnostics->context, &outermost, &call);
    }
    return context_line_order(call, context_line(diagnostics, instruction)) ? call
                                                                            : (ContextLine){0};
}

void describe_calls(Text *text, const DiagnosticContext *diagnostics, const PtxFunction *function) {
    enum { MOST_NAMED = 4 };
    const PtxFunction *kernel = diagnostics->launch->kernel;
    ContextLine previous = {0};
    int named = 0;
    for (size_t i = 0; i < kernel->instruction_count && named < MOST_NAMED; i++) {
        if (!calls(&kernel->instructions[i], function)) continue;
        ContextLine line = context_line(diagnostics, &kernel->instructions[i]);
        if (!line.name || !context_line_order(line, previous)) continue;
        text_printf(text, "%s%s:%u", named++ ? " and " : " (it is called from ", line.name,
                    line.line);
        previous = line;
    }
    if (named) text_putc(text, ')');
}

int context_line_order(ContextLine a, ContextLine b) {
    int by_name = strcmp(a.name ? a.name : "", b.name ? b.name : "");
    return by_name ? by_name : (a.line > b.line) - (a.line < b.line);
}

void describe_line(Error *error, const DiagnosticContext *diagnostics,
                   const PtxInstruction *instruction) {
    describe_context_line(error, context_line(diagnostics, instruction));
}

void describe_context_line(Error *error, ContextLine line) {
    if (!line.name) return;
    const char *text = line.text ? line.text + strspn(line.text, " \t") : "";
    error_note(error, "%s:%u    %s", line.name, line.line, text);
}

void describe_full_line_number(Text *text, ContextLine line) {
    if (line.name) text_printf(text, " on %s:%u", line.name, line.line);
}

void describe_line_number(Text *text, ContextLine line, ContextLine other) {
    if (!line.name) return;
    if (other.name && strcmp(line.name, other.name) != 0)
        describe_full_line_number(text, line);
    else
        text_printf(text, " on line %u", line.line);
}
