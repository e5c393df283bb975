#include "sim/instructions/lowering.h"

#include <string.h>

void lower_refuse(Lowering *lowering, const char *feature) {
    Program *program = lowering->program;
    if (program->refusal) return;
    program->refused = lowering->instruction;
    program->refusal = feature ? feature
                               : arena_printf(&program->arena, "the instruction `%s`",
                                              lowering->instruction->name);
}

const PtxOperand *lower_operand(Lowering *lowering, size_t index) {
    static const PtxOperand zero = {.kind = PTX_OPERAND_INTEGER};
    if (index < lowering->instruction->operand_count)
        return &lowering->instruction->operands[index];
    lower_refuse(lowering, NULL);
    return &zero;
}

const PtxOperand *lower_address_operand(Lowering *lowering, size_t index) {
    static const PtxOperand zero = {.kind = PTX_OPERAND_INTEGER},
                            null = {.kind = PTX_OPERAND_ADDRESS, .count = 1, .items = &zero};
    const PtxOperand *operand = lower_operand(lowering, index);
    if (operand->kind == PTX_OPERAND_ADDRESS && operand->count == 1) return operand;
    lower_refuse(lowering, NULL);
    return &null;
}

Operand lower_temporary(Lowering *lowering, Width width) {
    return (Operand){.slot = lowering->register_count++, .width = width};
}

Operand lower_launch_constant(Lowering *lowering) {
    VEC_PUSH(&lowering->program->constants, (RegisterValue){0});
    return (Operand){
        .slot = lowering->program->constants.count - 1, .bank = BANK_CONSTANT, .width = WIDTH_WIDE};
}

// Equal constants mostly share a slot, so that frames are small.
Operand lower_constant(Lowering *lowering, uint64_t bits, Width width) {
    Program *program = lowering->program;
    RegisterValue value = {.affine = {.base = bits}};
    if (width == WIDTH_PREDICATE) value.mask = mask_filled(bits != 0);
    uint32_t *known = &lowering->known_constants[bits * 0x9E3779B97F4A7C15 >> 58];
    if (!*known || !mask_equal(program->constants.items[*known - 1].mask, value.mask)) {
        VEC_PUSH(&program->constants, value);
        *known = program->constants.count;
    }
    return (Operand){.slot = *known - 1, .bank = BANK_CONSTANT, .width = width};
}

bool lower_literal(const Lowering *lowering, Operand operand, uint64_t *bits) {
    if (operand.bank != BANK_CONSTANT) return false;
    *bits = lowering->program->constants.items[operand.slot].affine.base;
    return true;
}

static uint32_t last_write(const Lowering *lowering, Operand value) {
    if (value.bank != BANK_FRAME || value.slot >= lowering->last_writes.count) return 0;
    return lowering->last_writes.items[value.slot];
}

const Op *lower_definition(const Lowering *lowering, Operand value) {
    uint32_t written = last_write(lowering, value);
    if (written <= lowering->first_certain) return NULL;
    const Op *op = &lowering->ops.items[written - 1];
    for (size_t i = 0; i < op->source_count; i++)
        if (last_write(lowering, op->sources[i]) >= written) return NULL;
    return op;
}

// Reading the original of a copy often leaves the copy unused.
static Operand original_of(const Lowering *lowering, Operand value) {
    const Op *op = lower_definition(lowering, value);
    if (!op || op->flow != FLOW_COPY) return value;
    return op->sources->bank == BANK_FRAME && op->sources->width == value.width ? *op->sources
                                                                                : value;
}

static void note_writes(Lowering *lowering, const Op *op) {
    while (lowering->last_writes.count < lowering->register_count)
        VEC_PUSH(&lowering->last_writes, 0);
    for (size_t i = 0; i < op->result_count; i++)
        lowering->last_writes.items[op->results[i].slot] = lowering->ops.count;
}

bool operand_takes_width(Operand *operand, Width width) {
    if (operand->bank != BANK_FRAME && operand->width != WIDTH_PREDICATE &&
        width != WIDTH_PREDICATE)
        operand->width = width;
    return operand->width == width;
}

Op *lower_emit(Lowering *lowering, Handler *run, const Operands *results, const Operands *sources,
               const void *detail) {
    Op op = {.run = run,
             .detail = detail,
             .instruction = lowering->instruction,
             .operation = OPERATION_COUNT,
             .result_count = results ? results->count : 0,
             .source_count = sources ? sources->count : 0};
    op.results = ARENA_ARRAY(&lowering->program->arena, Operand, op.result_count + op.source_count);
    op.sources = op.results + op.result_count;
    if (results) memcpy(op.results, results->items, op.result_count * sizeof(Operand));
    for (size_t i = 0; i < op.source_count; i++)
        op.sources[i] = original_of(lowering, sources->items[i]);
    VEC_PUSH(&lowering->ops, op);
    note_writes(lowering, &op);
    return &lowering->ops.items[lowering->ops.count - 1];
}

void lower_append(Lowering *lowering, Operands *list, Operand operand) {
    if (list->count < COUNT_OF(list->items)) {
        list->items[list->count++] = operand;
    } else {
        lower_refuse(lowering, NULL);
    }
}
