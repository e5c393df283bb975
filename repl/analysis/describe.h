// The words that every message about a launch uses for lines, threads and elements.
#pragma once

#include "analysis/diagnostic_context.h"
#include "device/event.h"

// A buffer or a variable, seen as an array.
typedef struct MemoryObject {
    char name[128];              // "" for a function's local arrays, which PTX lumps together
    const ContextBuffer *buffer; // NULL for a variable that only kernels know
    const Type *type;            // of an element, if it is known
    uint64_t element_size, bytes;
    Shape shape;
    bool is_dynamic; // extern __shared__
} MemoryObject;

MemoryObject object_of_buffer(const ContextBuffer *buffer);
// The PTX variable `symbol`, which has `bytes` bytes, as `instruction` uses it.
MemoryObject object_of_symbol(const DiagnosticContext *diagnostics, const char *symbol,
                              uint64_t bytes, const PtxInstruction *instruction);
// The buffer that an index near `address` was meant for, or NULL if none is near.
const ContextBuffer *context_buffer_near(const DiagnosticContext *diagnostics,
                                         DeviceAddress address);
// Whether one of the launch's arguments points into these bytes.
bool context_is_argument(const Launch *launch, DeviceAddress start, uint64_t bytes);

// Whether the access is CUDA's own, to carry out a grid.sync() or a launch.
bool context_is_of_runtime(const DiagnosticContext *diagnostics, const AccessEvent *access);

int64_t object_index(const MemoryObject *subject, int64_t offset); // of the element, counted flat
// "c[1000]", "A[3][17]", "p[2].mass": what an access of `size` bytes at `offset` reaches.
void object_put_element(Text *text, const MemoryObject *subject, int64_t offset, uint64_t size);

void describe_thread(Text *text, const DiagnosticContext *diagnostics, Dim3 block, Dim3 thread);
// The same from the sizes of any launch, and the ranks in it.
void describe_ranks(Text *text, Dim3 grid, Dim3 block_size, uint64_t block, uint32_t thread);
void describe_origin(Error *error, const DiagnosticContext *diagnostics); // a note, for a child
// "threadIdx.y and blockIdx.y". Bits 0 to 2 are threadIdx's x, y and z, and 3 to 5 are blockIdx's.
void describe_positions(Text *text, uint64_t positions);
// " (24 threads in all)", or nothing for one thread.
void describe_fault_count(Text *text, const DiagnosticContext *diagnostics, const Fault *fault);
const char *describe_verb(MemoryOp op); // "read", "wrote", "atomically updated"

// The line of `instruction`. With none, all of it is zero.
ContextLine context_line(const DiagnosticContext *diagnostics, const PtxInstruction *instruction);
// The kernel's line that called the function which has `instruction`. All of it is zero if the
// kernel has the instruction itself, or if the call is not known.
ContextLine context_call_line(const DiagnosticContext *diagnostics,
                              const PtxInstruction *instruction);
// " (it is called from k:2 and k:3)", or nothing.
void describe_calls(Text *text, const DiagnosticContext *diagnostics, const PtxFunction *function);
int context_line_order(ContextLine a, ContextLine b); // as strcmp
// Adds the note "vec_add:3    c[i] = a[i] + b[i];" if the line is known.
void describe_line(Error *error, const DiagnosticContext *diagnostics,
                   const PtxInstruction *instruction);
void describe_context_line(Error *error, ContextLine line);
void describe_full_line_number(Text *text, ContextLine line); // " on blur.cu:7", or nothing
// " on line 3", " on blur.cu:7" if `other` is in another file, or nothing.
void describe_line_number(Text *text, ContextLine line, ContextLine other);

#define GRID_SYNC_ADVICE                                                                           \
    "Every thread of the grid must reach grid.sync(), and equally often. Put the `if` around the " \
    "work and not around the barrier, and do not return before it."
