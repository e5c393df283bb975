// Turning a PTX instruction into ops. Nothing here fails: what cannot be run is noted in the
// program as a refusal, and the ops are then never used.
#pragma once

#include "sim/engine/program.h"
#include "sim/semantics/contraction.h"
#include "sim/semantics/semantics.h"

typedef VEC(Op) OpList;

typedef struct Factors {
    Operand items[2];
    bool are_chosen;
} Factors;

// Until the function is finished, a slot is the number of a register: those of the PTX, then their
// upper halves if they have 128 bits, then temporaries. A `target` is the index of an op.
typedef struct Lowering {
    Program *program;
    const Function *function;
    const PtxInstruction *instruction;
    const Contraction *contractions;
    Factors *factors;         // of each multiplication that is fused into a later addition
    const uint32_t *mentions; // of each PTX register
    OpList ops;
    VEC(uint32_t) label_uses; // ops whose `target` is as yet the index of a PTX instruction
    uint32_t register_count;
    VEC(uint32_t) last_writes;    // by register: the index of the last op to write it, plus one
    uint32_t first_certain;       // threads come to the next op only through those from here on
    uint32_t known_constants[64]; // by a hash of their bits: the slots of recent ones, plus one
    Operand carry, allocated;     // the carry flag, and how many bytes alloca has given
} Lowering;

typedef struct Operands {
    Operand items[SEMANTICS_MAX_SOURCES];
    size_t count;
} Operands;

#define OPERANDS(...) (&(Operands){{__VA_ARGS__}, COUNT_OF(((Operand[]){__VA_ARGS__}))})
// A copy of a variable that lasts as long as the program.
#define LOWER_DETAIL(lowering, value)                                                              \
    arena_copy(&(lowering)->program->arena, &(value), sizeof(value))

static inline Width width_of(PtxType type) {
    return type == PTX_PRED           ? WIDTH_PREDICATE
           : ptx_type_bits(type) > 32 ? WIDTH_WIDE
                                      : WIDTH_NARROW;
}

void lower_refuse(Lowering *lowering, const char *feature); // NULL: this form of this instruction
// Operand number `index` of the instruction. If it has none, or not of that kind, it is refused.
const PtxOperand *lower_operand(Lowering *lowering, size_t index);
const PtxOperand *lower_address_operand(Lowering *lowering, size_t index);

Operand lower_temporary(Lowering *lowering, Width width);
Operand lower_constant(Lowering *lowering, uint64_t bits, Width width);
Operand lower_launch_constant(Lowering *lowering); // which each launch sets
// `type` is that of a literal. It may emit ops that compute the value.
Operand lower_source(Lowering *lowering, const PtxOperand *operand, PtxType type);
Operand lower_result(Lowering *lowering, const PtxOperand *operand, PtxType type);
// These append each part of a {vector}, a p|q pair or a 128-bit register, or else the operand.
void lower_sources(Lowering *lowering, Operands *list, const PtxOperand *operand, PtxType type);
void lower_results(Lowering *lowering, Operands *list, const PtxOperand *operand, PtxType type);
void lower_append(Lowering *lowering, Operands *list, Operand operand);

// The op that must have given a register the value it has now, if its own sources still have
// theirs. Otherwise NULL. It lasts until the next op is emitted.
const Op *lower_definition(const Lowering *lowering, Operand value);
// False unless it is a constant.
bool lower_literal(const Lowering *lowering, Operand operand, uint64_t *bits);

// Gives a constant the width, and tells whether a register has it.
bool operand_takes_width(Operand *operand, Width width);

// Either list may be NULL. The op stays where it is until the next is emitted.
Op *lower_emit(Lowering *lowering, Handler *run, const Operands *results, const Operands *sources,
               const void *detail);
