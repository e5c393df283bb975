// A launch in the user's terms: what a message needs to name threads, lines and elements.
#pragma once

#include "base/type.h"
#include "device/device.h"

typedef struct PtxVariable PtxVariable;

typedef struct ContextBuffer {
    const char *name;
    const Type *type; // of an element
    Shape shape;
    DeviceAddress address;
    uint64_t bytes;
    const char *symbol; // of a __device__ or __constant__ variable, as the PTX names it; else NULL
    bool is_freed;
    bool is_hidden; // a variable that only the PTX knows, such as a string; its type is bytes
} ContextBuffer;

// An integer or a pointer that the kernel is given, by itself or as a member of a struct.
typedef struct ContextArgument {
    const char *name;      // "n", "span.data"
    uint32_t offset, size; // in the kernel's parameters
    uint64_t value;        // a signed one is extended
    bool is_pointer;
} ContextArgument;

typedef struct ContextLine {
    const char *name; // a typed definition's or a file's: "vec_add", "blur.cu"
    unsigned line;
    const char *text;
} ContextLine;

// It borrows everything.
typedef struct DiagnosticContext {
    const char *title; // "vec_add<<<4, 256>>>", or for a generated kernel its command: "fill"
    const Launch *launch;
    const PtxModule *ptx;
    struct CodeNotes *code_notes; // of the launch's kernel

    // In a kernel of `fill` or `expect`, the thread of rank n in the grid works on element n of
    // `elements`, whose subscripts have the names `subscripts` (if not NULL). Otherwise NULL.
    const Shape *elements;
    const char *const *subscripts;

    // Where kernels launch kernels, the grids have numbers in the order in which they run. The one
    // that the host launched has 0.
    uint32_t child, parent;
    const char *launcher, *parent_title; // of a child: "thread 0 of block 0 on parent:3"; or NULL
    DeviceAddress queue_variable, queue_memory; // the device runtime's own; or 0

    // The live buffers, and then those lately freed, the latest first.
    const ContextBuffer *(*list_buffers)(void *context, size_t *count);
    const ContextArgument *(*list_arguments)(void *context, size_t *count);
    bool (*find_line)(void *context, const PtxInstruction *instruction, ContextLine *line);
    // The type of a __shared__ variable (of an element, if it is dynamic), or of the array `name`
    // if that is all of a function's local memory. It may be NULL, or give NULL.
    const Type *(*find_type)(void *context, const PtxVariable *variable, const char *name);
    // The live object of that handle, even if its memory has been freed; or NULL.
    const Texture *(*find_texture)(void *context, uint64_t handle);
    void *context;
} DiagnosticContext;
