#include "ptx/contraction.h"

#include <limits.h>

#include "ptx/flow.h"

enum { MOST_COPIES = 16 }; // a longer chain of them is not followed

// A value, as a copy of what `origin` computes.
typedef struct Term {
    int origin; // or FLOW_NONE
    bool negated, absolute;
    int flushing_block; // of the first neg.ftz on the way from `origin`, or FLOW_NONE
} Term;

typedef struct Value {
    unsigned uses; // of its result and of copies of that, by anything but a copy
    unsigned open; // how many of those are sums that have taken it in, or still could
    unsigned taken;
    bool is_known; // ptxas has worked it out from literals
    Term terms[2]; // of a sum: the products that it could take in
} Value;

typedef struct Pass {
    const PtxFunction *function;
    const PtxInstruction *instructions;
    PtxFlow *flows;
    Value *values;
    Contraction *contractions;
} Pass;

static bool is_literal(const PtxOperand *operand) {
    return operand->kind == PTX_OPERAND_FLOAT || operand->kind == PTX_OPERAND_DOUBLE ||
           operand->kind == PTX_OPERAND_INTEGER;
}

// The hardware changes an operand's sign at no cost, so that counts as a copy too.
static bool is_copy(const PtxInstruction *instruction) {
    PtxOpcode opcode = instruction->opcode;
    if (is_guarded(instruction) || instruction->operand_count != 2) return false;
    if (instruction->operands[0].kind != PTX_OPERAND_REGISTER) return false;
    if (instruction->operands[1].count) return false;
    if (opcode == PTX_OP_MOV) return true;
    bool changes_sign = opcode == PTX_OP_NEG || opcode == PTX_OP_ABS;
    return changes_sign && ptx_type_class(instruction->types[0]) == 'f';
}

static Term follow_copies(const Pass *pass, int at) {
    Term term = {.origin = at, .flushing_block = FLOW_NONE};
    for (int i = 0; i < MOST_COPIES && term.origin != FLOW_NONE; i++) {
        const PtxInstruction *copy = &pass->instructions[term.origin];
        if (!is_copy(copy) || pass->flows[term.origin].writers[1] == FLOW_NONE) break;
        term.negated ^= copy->opcode == PTX_OP_NEG;
        if (copy->opcode == PTX_OP_NEG && ptx_has_modifier(copy, "ftz"))
            term.flushing_block = pass->flows[term.origin].block;
        term.absolute |= copy->opcode == PTX_OP_ABS;
        term.origin = pass->flows[term.origin].writers[1];
    }
    return term;
}

static const PtxInstruction *origin_of(const Pass *pass, int at, int operand) {
    int origin = follow_copies(pass, pass->flows[at].writers[operand]).origin;
    return origin == FLOW_NONE ? NULL : &pass->instructions[origin];
}

static bool is_known(const Pass *pass, int at, int operand) {
    int writer = pass->flows[at].writers[operand];
    const PtxOperand *value = flow_operand(&pass->instructions[at], operand);
    return is_literal(value) || (writer != FLOW_NONE && pass->values[writer].is_known);
}

static bool is_approximate(const PtxInstruction *instruction) {
    if (instruction->types[0] != PTX_F32 || instruction->opcode == PTX_OP_TANH) return false;
    return ptx_has_modifier(instruction, "approx") || ptx_has_modifier(instruction, "full");
}

// Whether ptxas works it out when it knows the sources. It leaves fma and division to the GPU.
static bool may_fold(const PtxInstruction *instruction) {
    static const bool folds[PTX_OP_COUNT] = {
        [PTX_OP_MOV] = true,  [PTX_OP_NEG] = true, [PTX_OP_ABS] = true, [PTX_OP_ADD] = true,
        [PTX_OP_SUB] = true,  [PTX_OP_MUL] = true, [PTX_OP_MIN] = true, [PTX_OP_MAX] = true,
        [PTX_OP_AND] = true,  [PTX_OP_OR] = true,  [PTX_OP_XOR] = true, [PTX_OP_NOT] = true,
        [PTX_OP_SHL] = true,  [PTX_OP_SHR] = true, [PTX_OP_CVT] = true, [PTX_OP_SETP] = true,
        [PTX_OP_SELP] = true, [PTX_OP_SHFL] = true};
    bool is_directed = ptx_has_modifier(instruction, "rz") || ptx_has_modifier(instruction, "rm") ||
                       ptx_has_modifier(instruction, "rp");
    return (folds[instruction->opcode] && !is_directed) || is_approximate(instruction);
}

static bool result_is_known(const Pass *pass, int at) {
    const PtxInstruction *instruction = &pass->instructions[at];
    if (!may_fold(instruction) || is_guarded(instruction) || !flow_operand(instruction, 1))
        return false;
    // A constant is the same in every lane, whichever one a shuffle reads.
    if (instruction->opcode == PTX_OP_SHFL) return is_known(pass, at, 1);
    for (int i = 1; flow_operand(instruction, i); i++)
        if (i == FLOW_OPERANDS || !is_known(pass, at, i)) return false;
    return true;
}

// Whether the machine instruction can name it without a register.
static bool is_constant(const Pass *pass, int at, int operand) {
    if (is_known(pass, at, operand)) return true;
    const PtxInstruction *load = origin_of(pass, at, operand);
    if (!load || load->opcode != PTX_OP_LD || load->operand_count < 2) return false;
    const PtxOperand *address = &load->operands[1];
    if (!address->count || address->items[0].kind != PTX_OPERAND_VARIABLE) return false;
    bool is_argument = pass->function->is_kernel && load->space == PTX_PARAM &&
                       address->items[0].variable->offset < pass->function->param_bytes;
    return is_argument || load->space == PTX_CONST;
}

// What ptxas does with Blackwell's pairs of floats and mixed types is not known.
bool contraction_may_fuse(const PtxInstruction *instruction) {
    if (instruction->types[0] == PTX_F32X2 || instruction->types[1] != PTX_NO_TYPE) return false;
    size_t others = ptx_has_modifier(instruction, "ftz") + ptx_has_modifier(instruction, "sat") +
                    ptx_has_modifier(instruction, "approx") + ptx_has_modifier(instruction, "full");
    return ptx_type_class(instruction->types[0]) == 'f' && instruction->operand_count == 3 &&
           instruction->modifier_count == others;
}

static bool is_product(const Pass *pass, int at) {
    const PtxInstruction *product = &pass->instructions[at];
    bool is_quotient = product->opcode == PTX_OP_DIV && product->types[0] == PTX_F32;
    if (product->opcode != PTX_OP_MUL && !is_quotient) return false;
    if (!contraction_may_fuse(product) || is_guarded(product)) return false;
    if (ptx_has_modifier(product, "sat")) return false;
    return !is_known(pass, at, 1) || !is_known(pass, at, 2);
}

// A product reaches into other blocks only if that keeps no more registers alive.
static bool may_travel(const Pass *pass, int at) {
    if (pass->instructions[at].opcode == PTX_OP_DIV) return is_known(pass, at, 2);
    return is_constant(pass, at, 1) || is_constant(pass, at, 2);
}

static bool may_take(const Pass *pass, int at, Term term) {
    if (term.origin == FLOW_NONE || term.absolute || !is_product(pass, term.origin)) return false;
    const PtxInstruction *sum = &pass->instructions[at];
    const PtxInstruction *product = &pass->instructions[term.origin];
    if (product->types[0] != sum->types[0]) return false;
    if (ptx_has_modifier(product, "ftz") != ptx_has_modifier(sum, "ftz")) return false;
    // A neg.ftz beside the product is a sum with zero, and their fma travels as a constant's does.
    int block = pass->flows[term.origin].block;
    if (pass->flows[at].block == block || term.flushing_block == block) return true;
    return may_travel(pass, term.origin);
}

static void note_sum(Pass *pass, int at) {
    Term terms[] = {follow_copies(pass, pass->flows[at].writers[1]),
                    follow_copies(pass, pass->flows[at].writers[2])};
    for (int side = 0; side < 2 && terms[0].origin != terms[1].origin; side++) {
        if (!may_take(pass, at, terms[side])) continue;
        pass->values[at].terms[side] = terms[side];
        pass->values[terms[side].origin].open++;
    }
}

// ptxas works out an approximate function of a constant, and a reciprocal to divide by, exactly.
static bool is_folded(const Pass *pass, int at) {
    const PtxInstruction *instruction = &pass->instructions[at];
    size_t count = instruction->operand_count;
    if (!is_approximate(instruction) || count < 2 || count > FLOW_OPERANDS) return false;
    return is_known(pass, at, (int)count - 1);
}

static void survey(Pass *pass, int at) {
    const PtxInstruction *instruction = &pass->instructions[at];
    pass->values[at].is_known = result_is_known(pass, at);
    int origin = follow_copies(pass, at).origin;
    pass->values[origin].uses += pass->flows[at].uses - (origin != at);
    pass->values[at].terms[0].origin = pass->values[at].terms[1].origin = FLOW_NONE;
    bool adds = instruction->opcode == PTX_OP_ADD || instruction->opcode == PTX_OP_SUB;
    if (adds && contraction_may_fuse(instruction)) note_sum(pass, at);
    pass->contractions[at].is_unusual = is_folded(pass, at);
}

static bool factors_change(const Pass *pass, int at) {
    for (int i = 1; i <= 2; i++) {
        if (pass->instructions[at].operands[i].kind != PTX_OPERAND_REGISTER) continue;
        int writer = pass->flows[at].writers[i];
        if (writer == FLOW_NONE || pass->flows[writer].is_overwritten) return true;
    }
    return false;
}

static void fuse(Pass *pass, int at, int side) {
    Term term = pass->values[at].terms[side], other = pass->values[at].terms[!side];
    const PtxInstruction *product = &pass->instructions[term.origin];
    bool subtracts = pass->instructions[at].opcode == PTX_OP_SUB;
    bool is_quotient = product->opcode == PTX_OP_DIV;
    bool has_known_divisor = is_quotient && is_folded(pass, term.origin);
    pass->contractions[at] = (Contraction){.product = product,
                                           .addend = 2 - side,
                                           .negate_product = term.negated != (subtracts && side),
                                           .negate_addend = subtracts && !side,
                                           .is_unusual = is_quotient,
                                           .has_known_divisor = has_known_divisor};
    Value *value = &pass->values[term.origin];
    Contraction *fused = &pass->contractions[term.origin];
    fused->is_fused = true;
    fused->factors_change = factors_change(pass, term.origin);
    value->taken++;
    fused->is_dead = value->taken == value->uses;
    if (other.origin != FLOW_NONE) pass->values[other.origin].open--;
}

// The uses of a sum's product, or UINT_MAX unless every one of them can take it in.
static unsigned cost_of(const Pass *pass, Term term) {
    if (term.origin == FLOW_NONE) return UINT_MAX;
    const Value *value = &pass->values[term.origin];
    return value->open == value->uses ? value->uses : UINT_MAX;
}

// Of two products a sum takes the one with fewer uses, or else the left one.
static void fuse_sums(Pass *pass, unsigned most_uses) {
    for (int at = 0; at < (int)pass->function->instruction_count; at++) {
        const Term *terms = pass->values[at].terms;
        int side = cost_of(pass, terms[1]) < cost_of(pass, terms[0]);
        if (!pass->contractions[at].product && cost_of(pass, terms[side]) <= most_uses)
            fuse(pass, at, side);
    }
}

Contraction *contraction_find(const PtxModule *module, const PtxFunction *function) {
    size_t count = function->instruction_count;
    Pass pass = {.function = function,
                 .instructions = function->instructions,
                 .contractions = mem_alloc((count + 1) * sizeof(Contraction))};
    if (module->is_debug) return pass.contractions;
    pass.flows = flow_find(function);
    pass.values = mem_alloc((count + 1) * sizeof(Value));
    for (int at = 0; at < (int)count; at++) survey(&pass, at);
    fuse_sums(&pass, 1);
    fuse_sums(&pass, UINT_MAX - 1);
    free(pass.flows);
    free(pass.values);
    return pass.contractions;
}
