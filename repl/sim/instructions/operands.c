// The operands of a PTX instruction, as the slots and constants of ops.
#include <string.h>

#include "sim/instructions/instructions.h"

static PtxType register_type(const Lowering *lowering, const PtxOperand *operand) {
    return lowering->function->ptx->registers[operand->index].type;
}

static Operand register_of(Lowering *lowering, const PtxOperand *operand) {
    PtxType type = register_type(lowering, operand);
    if (!type) lower_refuse(lowering, "vector registers");
    return (Operand){.slot = operand->index, .width = width_of(type)};
}

static Operand register_source(Lowering *lowering, const PtxOperand *operand) {
    Operand source = register_of(lowering, operand);
    if (source.width == WIDTH_PREDICATE)
        return operand->negated ? predicate_lower_not(lowering, source) : source;
    if (!operand->value) return source;
    Operand sum = lower_temporary(lowering, source.width);
    operation_emit(lowering, source.width ? OPERATION_add64 : OPERATION_add32, sum,
                   OPERANDS(source, lower_constant(lowering, operand->value, source.width)));
    return sum;
}

// In a launch without clusters, each block is a cluster of its own.
static Operand named_source(Lowering *lowering, const char *name) {
    unsigned axis = name[strlen(name) - 1] - 'x';
    if (axis < 3 && text_starts_with(name, "%clusterid."))
        return special_lower(lowering, PTX_SPECIAL_CTAID_X + axis);
    if (axis < 3 && text_starts_with(name, "%nclusterid."))
        return special_lower(lowering, PTX_SPECIAL_NCTAID_X + axis);
    if (text_starts_with(name, "%is_explicit_cluster"))
        return lower_constant(lowering, 0, WIDTH_PREDICATE);
    bool is_one = text_starts_with(name, "%cluster_ncta");
    bool is_zero = text_starts_with(name, "%cluster_cta") || text_starts_with(name, "%envreg") ||
                   text_starts_with(name, "%pm");
    if (!is_zero && !is_one)
        lower_refuse(lowering, arena_printf(&lowering->program->arena, "`%s`", name));
    return lower_constant(lowering, is_one, WIDTH_WIDE);
}

Operand lower_source(Lowering *lowering, const PtxOperand *operand, PtxType type) {
    Width literal_width = type == PTX_PRED ? WIDTH_PREDICATE : WIDTH_WIDE;
    switch (operand->kind) {
    case PTX_OPERAND_REGISTER: return register_source(lowering, operand);
    case PTX_OPERAND_INTEGER:
    case PTX_OPERAND_FLOAT:
    case PTX_OPERAND_DOUBLE:
        return lower_constant(lowering, ptx_constant_bits(operand, type), literal_width);
    case PTX_OPERAND_SPECIAL: return special_lower(lowering, operand->index);
    case PTX_OPERAND_VARIABLE:
        return address_lower_variable(lowering, operand->variable, operand->value);
    case PTX_OPERAND_FUNCTION:
        return lower_constant(lowering, ptx_function_pointer(operand->function), WIDTH_WIDE);
    case PTX_OPERAND_NAME: return named_source(lowering, operand->name);
    default: lower_refuse(lowering, NULL); return lower_constant(lowering, 0, literal_width);
    }
}

Operand lower_result(Lowering *lowering, const PtxOperand *operand, PtxType type) {
    if (operand->kind == PTX_OPERAND_REGISTER) return register_of(lowering, operand);
    if (operand->kind != PTX_OPERAND_SINK) lower_refuse(lowering, NULL);
    return lower_temporary(lowering, width_of(type));
}

static void append_parts(Lowering *lowering, Operands *list, const PtxOperand *operand,
                         PtxType type, Operand (*lower)(Lowering *, const PtxOperand *, PtxType)) {
    if (operand->kind == PTX_OPERAND_VECTOR || operand->kind == PTX_OPERAND_PAIR) {
        for (size_t i = 0; i < operand->count; i++)
            lower_append(lowering, list, lower(lowering, &operand->items[i], type));
        return;
    }
    Operand low = lower(lowering, operand, type);
    lower_append(lowering, list, low);
    if (type != PTX_B128 || operand->kind != PTX_OPERAND_REGISTER) return;
    uint32_t high = operand->index + lowering->function->ptx->register_count;
    lower_append(lowering, list, (Operand){.slot = high, .width = WIDTH_WIDE});
}

void lower_sources(Lowering *lowering, Operands *list, const PtxOperand *operand, PtxType type) {
    append_parts(lowering, list, operand, type, lower_source);
}

void lower_results(Lowering *lowering, Operands *list, const PtxOperand *operand, PtxType type) {
    append_parts(lowering, list, operand, type, lower_result);
}
