// What a kernel's code tells of the memory that it uses. It is worked out at the first launch.
#pragma once

#include "ptx/texture.h"
#include "runtime/variables.h"

typedef struct KernelSurvey {
    const PtxFunction *function; // of the kernel, in the PTX that was surveyed
    const Module *owner;
    struct CodeNotes *code_notes;  // for the checks to fill in
    Module module;                 // the owner's variables, with that PTX
    VEC(ModuleVariable) variables; // those that it reaches and that need a buffer
    uint64_t stored_words;         // of its parameters, as analysis/stores.h gives them
    uint64_t inspected_words;      // likewise
    unsigned read_positions;       // of threadIdx and blockIdx, as describe_positions takes them
    bool follows_pointers;         // that it finds in memory
    bool calls_allocator;          // malloc or free
    bool syncs_grid;
    PtxTextureUse textures;

    // Where it launches kernels, all of the above but `read_positions` takes in theirs.
    bool has_queue;                            // it calls the device runtime
    bool reads_errors;                         // with cudaGetLastError or its like
    VEC(const PtxFunction *) kernels;          // itself, and those that it may lead to
    VEC(const PtxInstruction *) runtime_calls; // all in its module, by their numbers
} KernelSurvey;

NEVER_NULL const KernelSurvey *survey_of(Runtime *runtime, const Kernel *kernel,
                                         const PtxModule *ptx);
void survey_forget_module(Runtime *runtime, const Module *module);
