#include "model/peephole.h"

#include "ptx/paths.h"

enum { LOOK_BACK = 256, WIDEST_BYTES = 16 };

static const MachineCost no_cost = {OPERATION_ADD, 0, 0};

const PtxInstruction *peephole_writer(const CodeRange *range, const PtxOperand *operand) {
    if (operand->kind != PTX_OPERAND_REGISTER) return NULL;
    const RegisterFacts *facts = &range->facts->registers[operand->index];
    return facts->writes == 1 ? &range->function->instructions[facts->last_write] : NULL;
}

static const RegisterFacts *result_facts(const CodeRange *range,
                                         const PtxInstruction *instruction) {
    const PtxOperand *result = ptx_result(instruction);
    if (!result || result->kind != PTX_OPERAND_REGISTER) return NULL;
    return &range->facts->registers[result->index];
}

static bool is_sum(const PtxInstruction *instruction) {
    return instruction->opcode == PTX_OP_ADD || instruction->opcode == PTX_OP_SUB;
}

static bool is_bitwise(const PtxInstruction *instruction) {
    PtxOpcode opcode = instruction->opcode;
    return opcode == PTX_OP_AND || opcode == PTX_OP_OR || opcode == PTX_OP_XOR ||
           opcode == PTX_OP_NOT;
}

static bool ends_in_number(const PtxInstruction *instruction) {
    return instruction->operands[instruction->operand_count - 1].kind == PTX_OPERAND_INTEGER;
}

// An index times a size, which each addition of a pointer does for itself.
static bool is_scaled_index(const CodeRange *range, const PtxInstruction *instruction) {
    if (!instruction || instruction->opcode != PTX_OP_MUL) return false;
    const RegisterFacts *result = result_facts(range, instruction);
    if (!result || result->writes != 1 || !ptx_has_modifier(instruction, "wide")) return false;
    return is_sum(&range->function->instructions[result->first_read]);
}

static void fold_address(const CodeRange *range, MachineSite *site) {
    const PtxInstruction *instruction = site->instruction;
    const RegisterFacts *result = result_facts(range, instruction);
    if (!result || !site->cost.count || operation_is_access(site->cost.operation)) return;
    bool is_offset = is_sum(instruction) && ends_in_number(instruction) && result->is_only_address;
    if (is_offset || is_scaled_index(range, instruction)) {
        site->cost = no_cost;
    } else if (result->is_shared_address && ptx_type_bits(instruction->types[0]) == 64) {
        site->cost.count = instruction->opcode != PTX_OP_CVT;
    } else if (is_sum(instruction)) {
        for (size_t i = 1; i < instruction->operand_count; i++)
            if (is_scaled_index(range, peephole_writer(range, &instruction->operands[i])))
                site->cost = (MachineCost){OPERATION_MULTIPLY_HIGH, 1, 0};
    } else if (instruction->opcode == PTX_OP_SHR && ends_in_number(instruction)) {
        if (instruction->operands[2].value >= 32) site->cost.count = 1;
    }
}

// Whether one machine instruction does both.
static bool can_fuse(const PtxInstruction *first, const PtxInstruction *second) {
    if (is_bitwise(second)) return is_bitwise(first) || first->opcode == PTX_OP_SETP;
    if (!is_sum(second)) return false;
    if (ptx_type_class(second->types[0]) == 'f')
        return first->opcode == PTX_OP_MUL && !ptx_has_modifier(first, "rn");
    if (first->opcode == PTX_OP_SHL || first->opcode == PTX_OP_SHR) return ends_in_number(first);
    return is_sum(first) || first->opcode == PTX_OP_MUL;
}

// `has_fused` tells which instructions have all the operands that they can take.
static void fuse(const CodeRange *range, uint32_t place, bool *has_fused) {
    MachineSite *site = &range->sites[place];
    for (size_t i = 1; site->cost.count && i < site->instruction->operand_count; i++) {
        const PtxInstruction *writer = peephole_writer(range, &site->instruction->operands[i]);
        if (!writer || !can_fuse(writer, site->instruction)) continue;
        uint32_t from = ptx_position(writer);
        if (from < range->start || from >= place || has_fused[from - range->start]) continue;
        const RegisterFacts *result = result_facts(range, writer);
        if (!result || result->reads != 1 || !range->sites[from].cost.count) continue;
        if (writer->opcode == PTX_OP_MUL) site->cost = range->sites[from].cost;
        range->sites[from].cost = no_cost;
        has_fused[place - range->start] = true;
        return;
    }
}

static bool is_same_register(const PtxOperand *a, const PtxOperand *b) {
    return a->kind == PTX_OPERAND_REGISTER && b->kind == a->kind && a->index == b->index;
}

static bool is_division(const PtxInstruction *instruction) {
    if (instruction->opcode != PTX_OP_DIV && instruction->opcode != PTX_OP_REM) return false;
    return ptx_type_class(instruction->types[0]) != 'f' && instruction->operand_count == 3;
}

static bool is_invariant(const CodeRange *range, uint32_t place, const PtxOperand *operand) {
    const PlaceFacts *here = &range->facts->places[place];
    const PtxInstruction *writer = peephole_writer(range, operand);
    if (!here->is_in_loop || !writer) return false;
    return ptx_position(writer) < here->loop_start || writer->space == PTX_PARAM;
}

// Half of a division finds the divisor's reciprocal, which need be done only once.
static void share_division(const CodeRange *range, uint32_t place) {
    MachineSite *site = &range->sites[place];
    const PtxOperand *operands = site->instruction->operands;
    if (site->cost.operation != OPERATION_DIVIDE || !is_division(site->instruction)) return;
    if (operands[2].kind == PTX_OPERAND_INTEGER) {
        site->cost = (MachineCost){OPERATION_MULTIPLY_HIGH, 1, 3};
        return;
    }
    if (is_invariant(range, place, &operands[2])) site->cost.operation = OPERATION_DIVIDE_AGAIN;
    for (uint32_t at = place - MIN(place - range->start, LOOK_BACK); at < place; at++) {
        const PtxInstruction *earlier = range->sites[at].instruction;
        if (!is_division(earlier) || !is_same_register(&earlier->operands[2], &operands[2]))
            continue;
        site->cost.operation = OPERATION_DIVIDE_AGAIN;
        if (!is_same_register(&earlier->operands[1], &operands[1])) continue;
        site->cost = (MachineCost){OPERATION_MULTIPLY, 1, 1};
        return;
    }
}

// A move costs nothing, unless its register has other values at other times.
static void keep_move(const CodeRange *range, MachineSite *site) {
    if (site->instruction->opcode != PTX_OP_MOV || site->cost.count) return;
    const RegisterFacts *result = result_facts(range, site->instruction);
    if (result && result->writes > 1) site->cost.count = 1;
}

// Lanes that may part are gathered again where their ways meet.
static void add_reconvergence(const CodeRange *range, MachineSite *site) {
    ptrdiff_t target = ptx_branch_target(site->instruction);
    if (!site->cost.count || target <= (ptrdiff_t)ptx_position(site->instruction)) return;
    if (!registers_vary(range->facts, &site->instruction->guard)) return;
    bool is_exit = (size_t)target == range->function->instruction_count ||
                   range->sites[target].instruction->opcode == PTX_OP_RET;
    if (!is_exit) site->cost.helpers = 1;
}

// A constant at a fixed address is an operand of whatever uses it.
static void fold_constant(MachineSite *site) {
    const PtxOperand *address = ptx_address(site->instruction);
    if (site->instruction->space != PTX_CONST || !address) return;
    if (address->items->kind == PTX_OPERAND_VARIABLE) site->cost = no_cost;
}

static bool skips_l1(const PtxInstruction *instruction) {
    static const char *const modifiers[] = {"volatile", "cg", "cv", "relaxed", "acquire"};
    for (size_t i = 0; instruction->modifier_count && i < COUNT_OF(modifiers); i++)
        if (ptx_has_modifier(instruction, modifiers[i])) return true;
    return false;
}

static void aggregate_atomic(const CodeRange *range, MachineSite *site) {
    const PtxInstruction *instruction = site->instruction;
    const PtxOperand *address = ptx_address(instruction);
    if (site->cost.operation != OPERATION_ATOMIC || !address) return;
    if (registers_vary(range->facts, address) || ptx_type_class(instruction->types[0]) == 'f')
        return;
    if (ptx_has_modifier(instruction, "cas") || ptx_has_modifier(instruction, "exch")) return;
    const PtxOperand *value = &instruction->operands[instruction->operand_count - 1];
    if (ptx_type_bits(instruction->types[0]) == 64 && registers_vary(range->facts, value)) return;
    site->is_aggregated = true;
    site->cost.helpers = 5;
}

static unsigned scalar_shared_bytes(const PtxInstruction *instruction) {
    if (instruction->opcode != PTX_OP_LD && instruction->opcode != PTX_OP_ST) return 0;
    if (instruction->space != PTX_SHARED || instruction->vector > 1) return 0;
    if (instruction->modifier_count || !ptx_address(instruction)) return 0;
    unsigned bytes = ptx_type_size(instruction->types[0]);
    return bytes >= 4 ? bytes : 0;
}

// How far the second access lies beyond the first, if they are alike; else -1.
static int64_t gap_between(const PtxInstruction *first, const PtxInstruction *second) {
    if (second->opcode != first->opcode) return -1;
    if (scalar_shared_bytes(second) != scalar_shared_bytes(first)) return -1;
    const PtxOperand *a = ptx_address(first), *b = ptx_address(second);
    bool is_variable = a->items->kind == PTX_OPERAND_VARIABLE && b->items->kind == a->items->kind;
    bool is_same = is_variable ? a->items->variable == b->items->variable
                               : is_same_register(a->items, b->items);
    return is_same ? b->value - a->value : -1;
}

// Whether an access to shared memory cannot be moved past it.
static bool is_obstacle(const MachineSite *site, const PtxInstruction *access) {
    if (site->cost.operation == OPERATION_BARRIER) return true;
    return site->instruction->space == PTX_SHARED && site->instruction->opcode != access->opcode;
}

// Neighbouring words of shared memory go in one access, if the first is known to be aligned.
static void widen_access(const CodeRange *range, uint32_t place) {
    MachineSite *first = &range->sites[place];
    unsigned bytes = scalar_shared_bytes(first->instruction);
    if (!bytes || !first->cost.count) return;
    unsigned zero_bits = registers_zero_bits(range->facts, ptx_address(first->instruction));
    unsigned most = zero_bits >= 4 ? WIDEST_BYTES : 1u << zero_bits;
    MachineSite *parts[WIDEST_BYTES / 4] = {first};
    for (uint32_t at = place + 1; most > bytes && at < MIN(range->end, place + LOOK_BACK); at++) {
        MachineSite *other = &range->sites[at];
        if (is_obstacle(other, first->instruction)) break;
        int64_t gap = gap_between(first->instruction, other->instruction);
        if (gap > 0 && gap < most && other->cost.count) parts[gap / bytes] = other;
    }
    unsigned count = 1;
    while (count < COUNT_OF(parts) && parts[count]) count++;
    if (count == 3) count = 2;
    if (count > 1) first->width = count * bytes;
    for (unsigned i = 1; i < count; i++) parts[i]->cost.count = 0;
}

uint32_t peephole_leader(const CodeRange *range, uint32_t place) {
    const MachineSite *site = &range->sites[place];
    if (site->cost.count || site->cost.operation != OPERATION_LOAD) return place;
    for (uint32_t at = place; at-- > range->start;) {
        const MachineSite *other = &range->sites[at];
        if (!other->width) continue;
        int64_t gap = gap_between(other->instruction, site->instruction);
        if (gap > 0 && gap < other->width) return at;
    }
    return place;
}

void peephole_apply(const CodeRange *range) {
    bool *has_fused = mem_alloc(range->end - range->start);
    for (uint32_t place = range->start; place < range->end; place++) {
        MachineSite *site = &range->sites[place];
        if (!site->instruction->operand_count) continue;
        site->skips_l1 = skips_l1(site->instruction);
        fold_address(range, site);
        fold_constant(site);
        keep_move(range, site);
        add_reconvergence(range, site);
        fuse(range, place, has_fused);
        share_division(range, place);
        aggregate_atomic(range, site);
        widen_access(range, place);
    }
    free(has_fused);
}
