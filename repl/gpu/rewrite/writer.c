#include "gpu/rewrite/writer.h"

#include "base/order.h"
#include "gpu/rewrite/library.h"

void writer_replace(Writer *writer, PtxRange range) {
    VEC_PUSH(&writer->edits, (Edit){range, .start = writer->pieces.length});
}

void writer_insert(Writer *writer, size_t offset) {
    writer_replace(writer, (PtxRange){offset, 0});
}

void emit(Writer *writer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&writer->pieces, format, arguments);
    va_end(arguments);
    text_putc(&writer->pieces, '\n');
}

// Unoptimised code does not bring the lanes together again by itself.
void emit_call(Writer *writer, const char *format, ...) {
    bool rejoins = writer->module->is_debug;
    text_printf(&writer->pieces, "%s@%%curepl_p call ",
                rejoins ? "activemask.b32 %curepl_lanes; " : "");
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&writer->pieces, format, arguments);
    va_end(arguments);
    emit(writer, ";%s", rejoins ? " bar.warp.sync %curepl_lanes;" : "");
}

// At one place, what is inserted comes before what replaces.
static int compare_edits(const void *left, const void *right) {
    const Edit *a = left, *b = right;
    if (a->replaced.offset != b->replaced.offset)
        return ORDER(a->replaced.offset, b->replaced.offset);
    if (a->replaced.length != b->replaced.length)
        return ORDER(a->replaced.length, b->replaced.length);
    return ORDER(a->start, b->start);
}

void writer_finish(Writer *writer) {
    Text *ptx = &writer->result->ptx;
    size_t done = 0, count = writer->edits.count;
    for (size_t i = 0; i < count; i++)
        writer->edits.items[i].end =
            i + 1 < count ? writer->edits.items[i + 1].start : writer->pieces.length;
    if (count) qsort(writer->edits.items, writer->edits.count, sizeof(Edit), compare_edits);
    VEC_EACH (edit, &writer->edits) {
        text_append(ptx, writer->module->text + done, edit->replaced.offset - done);
        text_append(ptx, text_string(&writer->pieces) + edit->start, edit->end - edit->start);
        done = edit->replaced.offset + edit->replaced.length;
    }
    text_append(ptx, writer->module->text + done, writer->module->length - done);
}

uint32_t writer_add_site(Writer *writer, RewriteSite site) {
    VEC_PUSH(&writer->result->sites, site);
    return writer->result->sites.count - 1;
}

const char *writer_text(Writer *writer, PtxRange range) {
    return arena_strndup(&writer->arena, writer->module->text + range.offset, range.length);
}

const char *writer_guard(Writer *writer, const PtxInstruction *instruction) {
    const PtxOperand *guard = &instruction->guard;
    return guard->kind == PTX_OPERAND_NONE ? NULL : writer_text(writer, guard->range);
}

const PtxFunction *writer_function(const Writer *writer, size_t index) {
    const PtxFunction *function = writer->module->functions[index];
    bool has_body = function->is_defined && function->body_range.length;
    return writer->reach.functions[index] && has_body ? function : NULL;
}

// Debugging sections name the labels of every function.
bool writer_drops(const Writer *writer, const PtxFunction *function) {
    return function->is_kernel && function != writer->kernel && !writer->module->is_debug;
}

void instruction_each_result(const PtxInstruction *instruction,
                             void (*visit)(void *context, uint32_t reg), void *context) {
    const PtxOperand *result = instruction->operands;
    if (!instruction->operand_count || result->kind == PTX_OPERAND_ADDRESS) return;
    if (result->kind == PTX_OPERAND_REGISTER) visit(context, result->index);
    for (uint32_t i = 0; i < result->count; i++)
        if (result->items[i].kind == PTX_OPERAND_REGISTER) visit(context, result->items[i].index);
}

const char *space_name(PtxSpace space) {
    static const char *const names[] = {
        [PTX_GENERIC] = "",    [PTX_GLOBAL] = "global", [PTX_SHARED] = "shared",
        [PTX_LOCAL] = "local", [PTX_CONST] = "const",   [PTX_PARAM] = "param"};
    return names[space];
}

void emit_template(Writer *writer, const char *ptx) {
    library_expand(&writer->pieces, writer->range, ptx);
}

const PtxVariable *writer_depot(const Writer *writer, const PtxFunction *function) {
    for (size_t i = 0; i < writer->module->variable_count; i++) {
        const PtxVariable *variable = writer->module->variables[i];
        if (variable->function == function && variable->space == PTX_LOCAL &&
            strncmp(variable->name, "__local_depot", 13) == 0)
            return variable;
    }
    return NULL;
}
