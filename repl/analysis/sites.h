// What a kernel does with the values that it loads, read from its PTX.
//
// The compiler widens and hoists loads, and programs poll flags on purpose. The checks tell those
// from mistakes by where the value goes.
#pragma once

#include "analysis/diagnostic_context.h"
#include "device/event.h"
#include "ptx/ptx.h"

// One instruction. A bit of a mask stands for a component of a vector.
typedef struct Site {
    const PtxInstruction *instruction;
    uint8_t needed;   // components that something reads
    uint8_t computed; // those that are not merely copied to memory
    bool is_optional; // its value may be dropped by a `selp` on every path
    bool decides;     // its value steers a branch
    bool is_repeated; // it is in a loop, or is a volatile load peeled from one
    // It may move one piece of a struct that is being copied; and one after the first, which alone
    // is never padding.
    bool is_piece, is_later_piece;
    bool may_read_unwritten;     // shared memory, with no mistake
    bool is_users;               // and not CUDA's, as far as sites_mark_users has told
    const PtxInstruction *place; // itself, or the user's code that it was inlined after; or NULL
} Site;

typedef struct Sites {
    Site *items;
    size_t count;
    size_t *first; // by function
} Sites;

Sites sites_survey(const PtxModule *module, const PtxFunction *kernel);
void sites_mark_users(Sites *sites, const DiagnosticContext *diagnostics);
void sites_free(Sites *sites);

static inline const Site *sites_find(const Sites *sites, const PtxInstruction *instruction) {
    const PtxFunction *function = instruction->function;
    return &sites->items[sites->first[function->index] + (instruction - function->instructions)];
}

// The instruction itself, or else the innermost of the calls that the user's code made.
const PtxInstruction *sites_users_place(const Sites *sites, const PtxInstruction *instruction,
                                        const EventCall *call);
bool sites_have(const Sites *sites, const char *modifier);
// Whether two instructions come from one place, or with `by_line` from one line. Unrolling and
// inlining make copies.
bool site_same_source(const PtxInstruction *a, const PtxInstruction *b, bool by_line);

static inline bool site_may_copy_padding(const Site *site) {
    return site->is_later_piece && !site->computed;
}

// Whether every thread of the block must come to this very barrier.
bool site_must_converge(const PtxInstruction *barrier);
// CUB reads whole tiles, and then ignores the items past the end.
bool site_is_in_cub(const PtxInstruction *instruction);
// False of what a `return` or a closing brace comes to in unoptimised code.
bool site_is_work(const PtxInstruction *instruction);
bool site_is_assembly(const PtxModule *module, const PtxInstruction *instruction); // from an asm
// A load of a fixed shared address that the compiler may have moved out of its condition.
bool site_may_be_hoisted(const Site *site);
