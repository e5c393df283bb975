// The ops that tell observers of each instruction. Their sources are the registers that an observer
// may ask for.
#include "sim/engine/events.h"
#include "sim/engine/frame.h"
#include "sim/instructions/instructions.h"

enum { MAX_REGISTERS = 8 };

// The PTX's number for each of the op's sources.
typedef struct StepRegisters {
    uint32_t indices[MAX_REGISTERS];
} StepRegisters;

typedef struct RunningStep {
    StepEvent event;
    const Gang *gang;
    const Op *op;
} RunningStep;

static void read_register(const RunningStep *step, uint32_t index, uint64_t *by_lane) {
    const StepRegisters *registers = step->op->detail;
    for (size_t i = 0; i < step->op->source_count; i++) {
        if (registers->indices[i] != index) continue;
        const Operand *source = &step->op->sources[i];
        EACH_BIT (warp, step->gang->warps)
            value_read_warp(step->gang, value_at(step->gang, source), source->width, warp,
                            by_lane + (size_t)warp * WARP_LANES);
        return;
    }
    EACH_LANE (lane, step->gang->active) by_lane[lane] = 0;
}

static void read_operand(const StepEvent *event, const PtxOperand *operand, uint64_t *by_lane) {
    const RunningStep *step = (const RunningStep *)event;
    if (operand->kind == PTX_OPERAND_REGISTER) {
        read_register(step, operand->index, by_lane);
        return;
    }
    uint64_t bits = operand->value;
    if (operand->kind == PTX_OPERAND_FLOAT || operand->kind == PTX_OPERAND_DOUBLE)
        bits = ptx_constant_bits(operand, event->instruction->types[0]);
    EACH_LANE (lane, step->gang->active) by_lane[lane] = bits;
}

static RunningStep make_step(const Gang *gang, const Op *op) {
    StepEvent event = {op->instruction, frame_call(gang->frame), events_threads(gang, gang->active),
                       read_operand};
    return (RunningStep){event, gang, op};
}

static const Op *run_step(Gang *gang, const Op *op) {
    RunningStep step = make_step(gang, op);
    events_step(gang->block, &step.event);
    return op + 1;
}

static const Op *run_step_result(Gang *gang, const Op *op) {
    RunningStep step = make_step(gang, op);
    events_step_result(gang->block, &step.event);
    return op + 1;
}

static void emit(Lowering *lowering, Handler *run, size_t first_operand) {
    const PtxInstruction *instruction = lowering->instruction;
    StepRegisters registers = {0};
    Operands sources = {0};
    for (size_t i = first_operand; i <= instruction->operand_count; i++) {
        bool is_guard = i == instruction->operand_count;
        const PtxOperand *operand = is_guard ? &instruction->guard : &instruction->operands[i];
        if (operand->kind == PTX_OPERAND_VECTOR && operand->count == 1) operand = operand->items;
        if (operand->kind != PTX_OPERAND_REGISTER || sources.count == MAX_REGISTERS) continue;
        PtxOperand plain = {.kind = PTX_OPERAND_REGISTER, .index = operand->index};
        registers.indices[sources.count] = operand->index;
        lower_append(lowering, &sources, lower_source(lowering, &plain, PTX_B64));
    }
    lower_emit(lowering, run, NULL, &sources, LOWER_DETAIL(lowering, registers));
}

void step_lower(Lowering *lowering) {
    emit(lowering, run_step, ptx_result(lowering->instruction) != NULL);
}

void step_lower_result(Lowering *lowering) {
    const PtxInstruction *instruction = lowering->instruction;
    bool is_floating = ptx_result(instruction) && ptx_type_class(instruction->types[0]) == 'f';
    if (is_floating || instruction->opcode == PTX_OP_SHFL) emit(lowering, run_step_result, 0);
}
