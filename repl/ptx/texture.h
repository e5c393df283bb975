// The instructions that use a texture or a surface object.
#pragma once

#include "ptx/ptx.h"

// What `[handle, {coordinates}]` holds.
typedef struct PtxTexelAddress {
    const PtxOperand *handle;
    const PtxOperand *layer; // or NULL
    const PtxOperand *coordinates;
    unsigned dimensions; // of `coordinates`
    bool is_cube;
} PtxTexelAddress;

static inline bool ptx_reads_texture(const PtxInstruction *instruction) {
    return instruction->opcode == PTX_OP_TEX || instruction->opcode == PTX_OP_TLD4;
}

// As tex1Dfetch does.
static inline bool ptx_fetches_linear_memory(const PtxInstruction *instruction) {
    if (instruction->opcode != PTX_OP_TEX || instruction->types[1] != PTX_S32) return false;
    return ptx_has_modifier(instruction, "1d");
}

static inline bool ptx_accesses_surface(const PtxInstruction *instruction) {
    PtxOpcode opcode = instruction->opcode;
    return opcode == PTX_OP_SULD || opcode == PTX_OP_SUST || opcode == PTX_OP_SURED;
}

// The register that holds the object which an instruction uses, or NULL.
const PtxOperand *ptx_texture_handle(const PtxInstruction *instruction);
// False for any other instruction, and for a form that CUDA C++ cannot give.
bool ptx_texel_address(const PtxInstruction *instruction, PtxTexelAddress *address);
// The same for a load or a store of a surface's bytes, and false for anything else.
bool ptx_surface_address(const PtxInstruction *instruction, PtxTexelAddress *address);

typedef struct PtxTextureUse {
    bool has_any;
    bool fetches, writes_surfaces;
    bool fetches_linear_memory, samples_rows; // with tex1Dfetch, and with tex1D
    bool takes_only_arguments; // each handle is loaded straight from a parameter of the kernel
} PtxTextureUse;

PtxTextureUse ptx_texture_use(const PtxModule *module, const PtxFunction *kernel);
