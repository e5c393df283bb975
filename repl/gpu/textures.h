// The card's own texture and surface objects, which are made when a launch first needs them.
//
// A kernel finds the card's handle for one of ours in the control block. A CUDA array has a layout
// that only the card knows, so the worker keeps one as a copy of the allocation that holds its
// texels. Before a launch, it is brought up to date; after one that wrote it, it is copied back.
#pragma once

#include "gpu/memory.h"

typedef struct CardArray {
    TexelLayout layout;
    uint64_t handle;    // the driver's
    size_t users;       // the objects over it
    uint64_t copied[3]; // the state of its allocation when the two were last the same
    bool is_ahead;      // a kernel may have written it since
} CardArray;

typedef struct CardTexture {
    TextureEntry entry; // zero if the worker has none in this slot
    CardArray *array;   // NULL over linear or pitched memory
} CardTexture;

// Start with `memory`.
typedef struct CardTextures {
    GpuMemory *memory;
    unsigned generation; // of the worker that has them
    VEC(CardTexture) slots;
    VEC(CardArray *) arrays;
    uint64_t doubts; // it grows when any array may have come to differ from its allocation
} CardTextures;

bool card_textures_are_ready(const CardTextures *textures, const Launch *launch);
Outcome card_textures_make(CardTextures *textures, const Launch *launch, Error *error);

// Adds the steps that go before the launch, which is ready.
void card_textures_add_updates(CardTextures *textures, const Launch *launch, CommandBatch *batch);
// For a kernel that writes only the card's arrays, as an unchecked one does.
void card_textures_expect_writes(CardTextures *textures, const Launch *launch);
// Adds those that must follow it before any allocation is read or written.
void card_textures_add_write_backs(CardTextures *textures, CommandBatch *batch);
// After a batch that did not run to its end.
void card_textures_doubt(CardTextures *textures);

void card_textures_drop(CardTextures *textures, uint64_t handle);
void card_textures_close(CardTextures *textures); // only the shell's records
