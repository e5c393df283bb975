// The state of one rewriting, and how it changes the text. Private to this folder.
#pragma once

#include "gpu/rewrite/rewrite.h"

// Text that takes the place of some bytes of the module's, or of none.
typedef struct Edit {
    PtxRange replaced;
    size_t start, end; // in Writer.pieces
} Edit;

typedef struct Writer {
    const PtxModule *module;
    const PtxFunction *kernel;
    AddressRange range;
    Rewritten *result;
    const DeviceAddress *storage;
    PtxReach reach;
    bool is_checked, is_traced, has_global_variables;
    bool is_tight;         // it may take no more shared memory than the kernel does
    bool moves_constants;  // generic pointers to constant variables lead to their storage
    const bool *is_taken;  // for each function, whether its address is; NULL until a call needs it
    bool has_own_pointers; // a variable that stays in the image starts with the address of code
    VEC(Edit) edits;
    Text pieces; // what is appended belongs to the last edit
    Arena arena;

    // What the code so far needs of the support routines.
    unsigned search_spaces; // a bit for each PtxSpace named by an access with no known variable
    unsigned allocators;    // a bit for each of allocator.c's wrappers
    bool needs_vprintf;
    bool needs_stack; // the kernel must note where its stack and its depot are
} Writer;

// Starts an edit, to which `emit` adds. Edits at one place keep their order.
void writer_replace(Writer *writer, PtxRange range);
void writer_insert(Writer *writer, size_t offset);
void emit_template(Writer *writer, const char *ptx); // as library_expand
void emit(Writer *writer, const char *format, ...) PRINTF_LIKE(2, 3);
// Emits a call that is made if %curepl_p.
void emit_call(Writer *writer, const char *format, ...) PRINTF_LIKE(2, 3);
void writer_finish(Writer *writer); // makes the result's text

uint32_t writer_add_site(Writer *writer, RewriteSite site);
const char *writer_text(Writer *writer, PtxRange range);
const char *writer_guard(Writer *writer, const PtxInstruction *instruction); // "!%p1", or NULL

// The module's functions that the kernel can reach and that have a body; else NULL.
const PtxFunction *writer_function(const Writer *writer, size_t index);
bool writer_drops(const Writer *writer, const PtxFunction *function); // another kernel

// Calls `visit` with each register that an instruction may write.
void instruction_each_result(const PtxInstruction *instruction,
                             void (*visit)(void *context, uint32_t reg), void *context);
const char *space_name(PtxSpace space); // "shared"

// The array that holds the function's local variables, or NULL.
const PtxVariable *writer_depot(const Writer *writer, const PtxFunction *function);
