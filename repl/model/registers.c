#include "model/registers.h"

#include "ptx/paths.h"

enum { ALL_BITS = 32, VARIABLE_ZERO_BITS = 4, MOST_PASSES = 8 };

static bool has_items(const PtxOperand *operand) {
    return operand->kind >= PTX_OPERAND_ADDRESS && operand->kind <= PTX_OPERAND_LIST;
}

static void collect(NamedRegisters *list, const PtxOperand *operand) {
    if (operand->kind == PTX_OPERAND_REGISTER && list->count < MOST_NAMED_REGISTERS)
        list->items[list->count++] = operand->index;
    for (size_t i = 0; has_items(operand) && i < operand->count; i++)
        collect(list, &operand->items[i]);
}

NamedRegisters registers_read_by(const PtxInstruction *instruction) {
    NamedRegisters list = {.count = 0};
    collect(&list, &instruction->guard);
    for (size_t i = ptx_result(instruction) ? 1 : 0; i < instruction->operand_count; i++)
        collect(&list, &instruction->operands[i]);
    return list;
}

NamedRegisters registers_written_by(const PtxInstruction *instruction) {
    NamedRegisters list = {.count = 0};
    if (ptx_result(instruction)) collect(&list, ptx_result(instruction));
    return list;
}

static unsigned zero_bits_of(int64_t value) {
    return (uint32_t)value ? __builtin_ctz(value) : ALL_BITS;
}

unsigned registers_zero_bits(const FunctionFacts *facts, const PtxOperand *operand) {
    switch (operand->kind) {
    case PTX_OPERAND_REGISTER: return facts->registers[operand->index].zero_bits;
    case PTX_OPERAND_INTEGER: return zero_bits_of(operand->value);
    case PTX_OPERAND_VARIABLE: return MIN(VARIABLE_ZERO_BITS, zero_bits_of(operand->value));
    case PTX_OPERAND_ADDRESS: {
        unsigned base = registers_zero_bits(facts, operand->items);
        return MIN(base, zero_bits_of(operand->value));
    }
    default: return 0;
    }
}

static unsigned result_zero_bits(const FunctionFacts *facts, const PtxInstruction *instruction) {
    unsigned bits[3] = {0};
    for (size_t i = 1; i < instruction->operand_count && i <= COUNT_OF(bits); i++)
        bits[i - 1] = registers_zero_bits(facts, &instruction->operands[i]);
    const PtxOperand *last = &instruction->operands[instruction->operand_count - 1];
    switch (instruction->opcode) {
    case PTX_OP_MOV:
    case PTX_OP_CVT:
    case PTX_OP_CVTA: return bits[0];
    case PTX_OP_ADD:
    case PTX_OP_SUB:
    case PTX_OP_OR: return MIN(bits[0], bits[1]);
    case PTX_OP_AND: return MAX(bits[0], bits[1]);
    case PTX_OP_MUL: return bits[0] + bits[1];
    case PTX_OP_MAD: return MIN(bits[0] + bits[1], bits[2]);
    case PTX_OP_SHL: return bits[0] + (last->kind == PTX_OPERAND_INTEGER ? last->value & 31 : 0);
    default: return 0;
    }
}

bool registers_vary(const FunctionFacts *facts, const PtxOperand *operand) {
    if (operand->kind == PTX_OPERAND_REGISTER) return facts->registers[operand->index].varies;
    if (operand->kind == PTX_OPERAND_SPECIAL)
        return operand->index <= PTX_SPECIAL_TID_Z || operand->index >= PTX_SPECIAL_LANEID;
    for (size_t i = 0; has_items(operand) && i < operand->count; i++)
        if (registers_vary(facts, &operand->items[i])) return true;
    return false;
}

static bool result_varies(const FunctionFacts *facts, const PtxInstruction *instruction) {
    if (instruction->opcode == PTX_OP_ATOM || instruction->space == PTX_LOCAL) return true;
    if (instruction->space == PTX_PARAM && !instruction->function->is_kernel) return true;
    for (size_t i = 1; i < instruction->operand_count; i++)
        if (registers_vary(facts, &instruction->operands[i])) return true;
    return false;
}

// False if nothing was learnt.
static bool propagate(FunctionFacts *facts, const PtxInstruction *instruction) {
    NamedRegisters written = registers_written_by(instruction);
    bool has_changed = false;
    for (unsigned i = 0; i < written.count; i++) {
        RegisterFacts *result = &facts->registers[written.items[i]];
        unsigned zero_bits = result_zero_bits(facts, instruction);
        bool varies = result_varies(facts, instruction);
        has_changed |= zero_bits < result->zero_bits || varies > result->varies;
        result->zero_bits = MIN(result->zero_bits, zero_bits);
        result->varies |= varies;
    }
    return has_changed;
}

static void count_uses(FunctionFacts *facts, const PtxInstruction *instruction) {
    uint32_t place = ptx_position(instruction);
    const PtxOperand *address = ptx_address(instruction);
    NamedRegisters read = registers_read_by(instruction);
    for (unsigned i = 0; i < read.count; i++) {
        RegisterFacts *source = &facts->registers[read.items[i]];
        if (!source->reads++) source->first_read = place;
        source->last_read = place;
        source->is_only_address &= address && address->items->index == read.items[i];
    }
    NamedRegisters written = registers_written_by(instruction);
    for (unsigned i = 0; i < written.count; i++) {
        facts->registers[written.items[i]].writes++;
        facts->registers[written.items[i]].last_write = place;
    }
}

// Instructions are visited backwards, so that uses come before what they use.
static void mark_shared_addresses(FunctionFacts *facts, const PtxInstruction *instruction) {
    NamedRegisters sources = {.count = 0};
    const PtxOperand *result = ptx_result(instruction), *address = ptx_address(instruction);
    if (address) {
        if (instruction->space == PTX_SHARED || instruction->space == PTX_LOCAL ||
            instruction->space == PTX_CONST)
            collect(&sources, address);
    } else if (result && result->kind == PTX_OPERAND_REGISTER) {
        if (facts->registers[result->index].is_shared_address)
            sources = registers_read_by(instruction);
    }
    for (unsigned i = 0; i < sources.count; i++)
        facts->registers[sources.items[i]].is_shared_address = true;
}

static void note_branch(FunctionFacts *facts, const PtxInstruction *instruction) {
    ptrdiff_t target = ptx_branch_target(instruction);
    if (target < 0) return;
    uint32_t place = ptx_position(instruction);
    PlaceFacts *label = &facts->places[target];
    if (!label->is_label) label->first_source = place;
    label->is_label = true;
    label->last_source = place;
}

static void find_loops(FunctionFacts *facts, size_t count) {
    VEC(uint32_t) open = {0};
    for (uint32_t place = 0; place < count; place++) {
        PlaceFacts *here = &facts->places[place];
        while (open.count && facts->places[open.items[open.count - 1]].last_source < place)
            open.count--;
        if (here->is_label && here->last_source >= place) VEC_PUSH(&open, place);
        here->is_in_loop = open.count > 0;
        if (open.count) here->loop_start = open.items[open.count - 1];
    }
    VEC_FREE(&open);
}

FunctionFacts registers_survey(const PtxFunction *function, Arena *arena) {
    size_t count = function->instruction_count;
    FunctionFacts facts = {ARENA_ARRAY(arena, RegisterFacts, function->register_count),
                           ARENA_ARRAY(arena, PlaceFacts, count + 1)};
    for (size_t i = 0; i < function->register_count; i++)
        facts.registers[i] = (RegisterFacts){.zero_bits = ALL_BITS, .is_only_address = true};
    for (size_t i = 0; i < count; i++) {
        count_uses(&facts, &function->instructions[i]);
        note_branch(&facts, &function->instructions[i]);
        mark_shared_addresses(&facts, &function->instructions[count - 1 - i]);
    }
    find_loops(&facts, count);
    bool has_changed = true;
    for (int pass = 0; has_changed && pass < MOST_PASSES; pass++) {
        has_changed = false;
        for (size_t i = 0; i < count; i++)
            has_changed |= propagate(&facts, &function->instructions[i]);
    }
    return facts;
}
