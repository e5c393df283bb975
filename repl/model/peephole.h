// What the instructions of one block save each other.
#pragma once

#include "model/code.h"
#include "model/registers.h"

// Some instructions in a row, by their places in a function.
typedef struct CodeRange {
    const PtxFunction *function;
    const FunctionFacts *facts;
    MachineSite *sites; // the function's
    uint32_t start, end;
} CodeRange;

// Lowers the costs of its sites. One that another takes in is left with none.
void peephole_apply(const CodeRange *range);

// The only instruction that writes an operand, or NULL.
const PtxInstruction *peephole_writer(const CodeRange *range, const PtxOperand *operand);
// The site that a narrow access has become a part of, or its own.
uint32_t peephole_leader(const CodeRange *range, uint32_t place);
