// A kernel as ptxas is likely to assemble it. PTX is not what runs: addresses are folded, short
// branches become predicates, small loops are unrolled again, and loads are moved ahead. The rules
// were read from the machine code of small kernels.
#pragma once

#include "measure/demand.h"
#include "model/card.h"

// A value is named by a slot: 0 for what is always at hand, then the results of the running
// block's steps, then the registers that carry values from one block to the next.
typedef uint32_t ValueSlot;

enum { NO_ACCESS = UINT32_MAX };

typedef struct MachineStep {
    uint32_t site;
    MachineCost cost;
    uint32_t access; // its place among the block's accesses, or NO_ACCESS
    ValueSlot result;
    uint32_t source_count;
    const ValueSlot *sources;
} MachineStep;

typedef struct ValueExport {
    ValueSlot to, from;
} ValueExport;

// Steps in the order of their issue.
typedef struct MachineSchedule {
    const MachineStep *steps;
    uint32_t step_count;
    const ValueExport *exports; // at its end
    uint32_t export_count;
} MachineSchedule;

// Instructions in a row that a warp runs from first to last, though some may be predicated off.
typedef struct MachineBlock {
    uint32_t start, end; // sites
    uint32_t access_count;
    bool is_poll; // a loop that reads one place until someone else has written it
    MachineSchedule once;
    unsigned copies; // in `unrolled`, or 1 if it is no loop that is unrolled
    MachineSchedule unrolled;
} MachineBlock;

// One instruction that the kernel can reach.
typedef struct MachineSite {
    const PtxInstruction *instruction;
    const MachineBlock *block;
    MachineCost cost;
    uint32_t access; // its place among the accesses of one copy of its block
    uint8_t width;   // bytes, of a load or store that has taken in its neighbours; else 0
    bool skips_l1;
    bool is_aggregated; // an atomic that one lane does for the whole warp
} MachineSite;

typedef struct MachineCode {
    MachineSite *sites;
    uint32_t site_count;
    uint32_t *first_sites; // of each function
    uint32_t slot_count;
    uint32_t most_accesses; // of any schedule
} MachineCode;

// `demand` tells how many loads can be on their way, and whether any array is left in local memory.
MachineCode code_assemble(const PtxModule *module, const PtxFunction *kernel, const CardTable *card,
                          const Demand *demand, Arena *arena);

static inline uint32_t code_site(const MachineCode *code, const PtxInstruction *instruction) {
    const PtxFunction *function = instruction->function;
    return code->first_sites[function->index] + (uint32_t)(instruction - function->instructions);
}

static inline unsigned code_instructions(MachineCost cost) {
    return cost.count * operation_kinds[cost.operation].instructions + cost.helpers;
}
