// What ptxas can tell of a function's registers and branches without running it.
#pragma once

#include "ptx/ptx.h"

// Places are positions among the function's instructions.
typedef struct RegisterFacts {
    uint32_t writes, reads;
    uint32_t last_write, first_read, last_read;
    uint8_t zero_bits;      // at its low end, in every thread
    bool varies;            // between the lanes of a warp
    bool is_shared_address; // so 32 bits of it are enough
    bool is_only_address;   // nothing but loads and stores read it
} RegisterFacts;

typedef struct PlaceFacts {
    bool is_label;
    uint32_t first_source, last_source; // of the branches that lead to it
    bool is_in_loop;
    uint32_t loop_start; // of the innermost
} PlaceFacts;

typedef struct FunctionFacts {
    RegisterFacts *registers;
    PlaceFacts *places; // and one for the function's end
} FunctionFacts;

FunctionFacts registers_survey(const PtxFunction *function, Arena *arena);

enum { MOST_NAMED_REGISTERS = 40 };

// Those in some operands. Any more than fit are left out.
typedef struct NamedRegisters {
    uint32_t items[MOST_NAMED_REGISTERS];
    unsigned count;
} NamedRegisters;

NamedRegisters registers_read_by(const PtxInstruction *instruction);
NamedRegisters registers_written_by(const PtxInstruction *instruction);
unsigned registers_zero_bits(const FunctionFacts *facts, const PtxOperand *operand);
bool registers_vary(const FunctionFacts *facts, const PtxOperand *operand);
