#include "analysis/added_index.h"

#include "analysis/code_notes.h"
#include "analysis/describe.h"
#include "analysis/origins.h"
#include "ptx/paths.h"

// The terms of a sum, along one axis.
enum { THREAD = 1, BLOCK = 2, BLOCK_SIZE = 4, ALL_TERMS = 7 };
// Origins: a sum of all three, and one of threadIdx and blockIdx alone.
enum { FROM_WHOLE_SUM = 1, FROM_WINDOW = 2 };

static uint8_t terms_of(const uint8_t *registers, const PtxOperand *operand, int axis) {
    if (operand->kind == PTX_OPERAND_REGISTER) return registers[operand->index];
    if (operand->kind != PTX_OPERAND_SPECIAL) return 0;
    switch (operand->index - axis) {
    case PTX_SPECIAL_TID_X: return THREAD;
    case PTX_SPECIAL_CTAID_X: return BLOCK;
    case PTX_SPECIAL_NTID_X: return BLOCK_SIZE;
    default: return 0;
    }
}

// Sets the terms that each instruction's result is a plain sum of. Gives the first with all three.
static const PtxInstruction *find_sums(const PtxFunction *kernel, int axis, uint8_t *sums) {
    uint8_t *registers = mem_alloc(kernel->register_count + 1);
    const PtxInstruction *whole = NULL;
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const PtxInstruction *instruction = &kernel->instructions[i];
        const PtxOperand *result = ptx_result(instruction);
        if (!result || result->kind != PTX_OPERAND_REGISTER) continue;
        PtxOpcode opcode = instruction->opcode;
        bool adds = opcode == PTX_OP_MOV || opcode == PTX_OP_CVT || opcode == PTX_OP_ADD;
        for (size_t j = 1; adds && j < instruction->operand_count; j++)
            sums[i] |= terms_of(registers, &instruction->operands[j], axis);
        registers[result->index] = sums[i];
        if (sums[i] == ALL_TERMS && !whole) whole = instruction;
    }
    free(registers);
    return whole;
}

static uint64_t seed_sum(const PtxInstruction *instruction, const void *context) {
    const uint8_t *sums = context;
    uint8_t terms = sums[ptx_position(instruction)];
    if (terms == ALL_TERMS) return FROM_WHOLE_SUM;
    return terms == (THREAD | BLOCK) ? FROM_WINDOW : 0;
}

// A kernel that gives each block a sliding window uses the shorter sum as an index too.
static bool is_only_index(const PtxFunction *kernel, const uint8_t *sums) {
    uint64_t *origins = origins_trace(kernel, seed_sum, sums);
    if (!origins) return false;
    uint64_t used = 0;
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const PtxOperand *address = ptx_address(&kernel->instructions[i]);
        if (address) used |= origins_of(origins, address);
    }
    free(origins);
    return used == FROM_WHOLE_SUM;
}

static const PtxInstruction *seek_slip(const PtxFunction *kernel, int *axis) {
    for (*axis = 0; *axis < 3; ++*axis) {
        uint8_t *sums = mem_alloc(kernel->instruction_count + 1);
        const PtxInstruction *sum = find_sums(kernel, *axis, sums);
        if (sum && !is_only_index(kernel, sums)) sum = NULL;
        free(sums);
        if (sum) return sum;
    }
    return NULL;
}

static const PtxInstruction *find_slip(const DiagnosticContext *diagnostics, int *axis) {
    CodeNotes *notes = diagnostics->code_notes;
    if (diagnostics->elements) return NULL;
    if (!notes->has_sought_slip)
        notes->slip = seek_slip(diagnostics->launch->kernel, &notes->slip_axis);
    notes->has_sought_slip = true;
    *axis = notes->slip_axis;
    return notes->slip;
}

static void put_advice(Text *advice, int axis) {
    char name = "xyz"[axis];
    text_printf(advice,
                "An index adds blockIdx.%c to blockDim.%c. The usual one multiplies them: "
                "`blockIdx.%c * blockDim.%c + threadIdx.%c`.",
                name, name, name, name, name);
}

bool added_index_advise(const DiagnosticContext *diagnostics, Text *advice) {
    int axis;
    if (!find_slip(diagnostics, &axis)) return false;
    put_advice(advice, axis);
    return true;
}

void added_index_warn(const DiagnosticContext *diagnostics, Error *warnings) {
    int axis;
    const PtxInstruction *sum = find_slip(diagnostics, &axis);
    if (!sum) return;
    Error *warning = error_append(warnings);
    error_set(warning, "`+` in place of `*` in an index of %s", diagnostics->title);
    describe_line(warning, diagnostics, sum);
    Text advice = {0};
    put_advice(&advice, axis);
    error_note(warning, "%s", advice.chars);
    text_free(&advice);
}
