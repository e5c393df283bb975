// The kinds of machine instruction that the model tells apart, and which of them PTX turns into.
#pragma once

#include "ptx/ptx.h"

// What can be kept busy. Each scheduler has its own up to PIPE_ACCESS, and an SM its own up to
// PIPE_LINK. The card has one of each of the rest.
typedef enum Pipe {
    PIPE_ISSUE,
    PIPE_FLOAT,
    PIPE_MULTIPLY,
    PIPE_LOGIC,
    PIPE_DOUBLE,
    PIPE_SPECIAL, // and conversions
    PIPE_TENSOR,
    PIPE_ACCESS, // the way to the L1 cache
    PIPE_L1,     // with shared memory and shuffles
    PIPE_CONSTANT,
    PIPE_BARRIER,
    PIPE_LINK, // between an SM and L2
    PIPE_L2,
    PIPE_DRAM,
    PIPE_ATOMIC,  // the part of L2 that is updated most
    PIPE_SERVICE, // printf and malloc
    PIPE_BLOCKS,  // the starting of blocks
    PIPES
} Pipe;

// X(enum suffix, pipe, machine instructions, whether the warp waits for it, as for a subroutine)
#define OPERATIONS(X)                                                                              \
    X(ADD, ISSUE, 1, false) /* and moves: either of two pipes takes them */                        \
    X(FLOAT, FLOAT, 1, false)                                                                      \
    X(HALF, MULTIPLY, 1, false)                                                                    \
    X(MULTIPLY, MULTIPLY, 1, false)                                                                \
    X(MULTIPLY_HIGH, MULTIPLY, 1, false)                                                           \
    X(LOGIC, LOGIC, 1, false)                                                                      \
    X(DOUBLE, DOUBLE, 1, false)                                                                    \
    X(SPECIAL, SPECIAL, 1, false)                                                                  \
    X(CONVERT, SPECIAL, 1, false)                                                                  \
    X(TENSOR, TENSOR, 1, false) /* 16 x 8 x 16 halves */                                           \
    X(SHUFFLE, L1, 1, false)                                                                       \
    X(VOTE, LOGIC, 1, false)                                                                       \
    X(REDUCE, L1, 1, false)                                                                        \
    X(MATCH, L1, 1, false)                                                                         \
    X(DIVIDE, SPECIAL, 22, false)                                                                  \
    X(DIVIDE_AGAIN, LOGIC, 12, false) /* by a number whose reciprocal is at hand */                \
    X(DIVIDE_LONG, MULTIPLY, 75, true)                                                             \
    X(DIVIDE_FLOAT, SPECIAL, 10, true)                                                             \
    X(ROOT_FLOAT, SPECIAL, 10, true)                                                               \
    X(DIVIDE_DOUBLE, DOUBLE, 16, true)                                                             \
    X(ROOT_DOUBLE, DOUBLE, 16, true)                                                               \
    X(INDEX, ISSUE, 1, false) /* threadIdx and its like */                                         \
    X(BRANCH, ISSUE, 2, true)                                                                      \
    X(CALL, ISSUE, 4, true)                                                                        \
    X(FENCE, ISSUE, 3, true)                                                                       \
    X(BARRIER, BARRIER, 1, true)                                                                   \
    X(PRINT, SERVICE, 1, true)                                                                     \
    X(ALLOCATE, SERVICE, 1, true)                                                                  \
    X(LOAD, ISSUE, 1, false) /* what memory costs depends on the addresses */                      \
    X(STORE, ISSUE, 1, false)                                                                      \
    X(ATOMIC, ISSUE, 1, false)                                                                     \
    X(TEXTURE, ISSUE, 1, false)

typedef enum Operation {
#define X(name, pipe, instructions, waits) OPERATION_##name,
    OPERATIONS(X)
#undef X
        OPERATION_COUNT
} Operation;

typedef struct OperationKind {
    Pipe pipe;
    unsigned instructions;
    bool waits;
} OperationKind;

extern const OperationKind operation_kinds[OPERATION_COUNT];

// One PTX instruction in machine code.
typedef struct MachineCost {
    Operation operation;
    unsigned count;   // 0 if it takes no instruction
    unsigned helpers; // simple instructions around those
} MachineCost;

// Of the instruction by itself. code.h knows what its neighbours save.
MachineCost operation_of(const PtxInstruction *instruction);
// A thread's floating-point operations. A multiply-add is two.
unsigned operation_flops(const PtxInstruction *instruction);

static inline bool operation_is_access(Operation operation) {
    return operation >= OPERATION_LOAD && operation <= OPERATION_TEXTURE;
}
