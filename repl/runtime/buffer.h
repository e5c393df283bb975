// Allocations of device memory. The runtime owns each, and its members are for reading.
#pragma once

#include "base/type.h"
#include "runtime/runtime.h"

// What host code at the prompt asked for it with.
typedef enum BufferOrigin {
    BUFFER_PLAIN, // none of these
    BUFFER_FROM_CUDA_MALLOC,
    BUFFER_PINNED,
    BUFFER_MANAGED,
} BufferOrigin;

typedef struct Buffer {
    char *name;       // for messages
    const Type *type; // of an element
    Shape shape;
    Device *device;
    DeviceAddress address;
    uint64_t bytes;
    uint64_t serial;      // which no other buffer has had
    bool is_fresh;        // nothing has been able to write it yet, so undo needs no copy
    bool is_of_program;   // a program has made it, and only that may free it
    BufferOrigin origin;  // for its maker to set
    size_t texture_count; // of the texture and surface objects over it

    // A __device__ or __constant__ variable lies here, for every kernel.
    char *symbol;               // NULL for any other buffer
    uint64_t identity, lineage; // as its Variable has them, or 0
    uint64_t key;               // which also follows what its initial value points to
    bool is_constant;
    bool is_hidden; // only the PTX knows it, and it is not among the older and newer

    DeviceAddress spares[2]; // memory that held a copy of it, and can hold the next; or 0

    struct Buffer *older, *newer;
} Buffer;

// For qsort and tsearch. A buffer takes in the address just past its end, and two that overlap are
// equal.
static inline int buffer_compare_addresses(const void *left, const void *right) {
    const Buffer *a = left;
    const Buffer *b = right;
    if (a->address + a->bytes < b->address) return -1;
    return b->address + b->bytes < a->address;
}

// Nothing in it is written. With no `name` it is known by a number, and with no `type` its elements
// are bytes.
Buffer *buffer_create(Runtime *runtime, const char *name, const Type *type, const Shape *shape,
                      Error *error);
// The same for the runtime's own files: the result is not registered yet.
Buffer *buffer_allocate(Runtime *runtime, const char *name, const Type *type, const Shape *shape,
                        Error *error);
// Gives it another name, and another type and shape of no more bytes.
void buffer_relabel(Runtime *runtime, Buffer *buffer, const char *name, const Type *type,
                    const Shape *shape);

// A later access through a stale pointer is explained by its name. See also undo_free.
void buffer_free(Runtime *runtime, Buffer *buffer);
void buffer_discard(Runtime *runtime, Buffer *buffer); // one that the user never saw

Buffer *buffer_oldest(Runtime *runtime); // then follow `newer`; NULL if there is none
size_t buffer_count(const Runtime *runtime);
Buffer *buffer_at(Runtime *runtime, DeviceAddress address); // which holds it, or ends there
// The record of the latest freed buffer that held it, or NULL. This looks through them all.
const Buffer *buffer_freed_at(const Runtime *runtime, DeviceAddress address);

// The buffer that holds a device variable, made on first use. The second takes any global or
// constant variable of the PTX, a function's static or a template's instance too.
Buffer *buffer_of_variable(Runtime *runtime, const Variable *variable, Error *error);
Buffer *buffer_of_symbol(Runtime *runtime, const Module *module, const char *symbol, Error *error);
// Gives the variables of `module` their initial values again, where they lie.
bool buffer_reset_variables(Runtime *runtime, const Module *module, Error *error);
// Frees those that hold variables of this name, which then start again from their initial values.
// One that has `kept_identity` stays.
void buffer_forget_variable(Runtime *runtime, const char *name, uint64_t kept_identity);

// Memory for the results of curepl's own kernels, which is in no list. It lasts until the next
// call.
Buffer *buffer_reserve_scratch(Runtime *runtime, uint64_t bytes, Error *error);
Buffer *buffer_scratch(Runtime *runtime); // NULL until one is reserved
// The same for the launches that kernels make. All of it counts as written.
Buffer *buffer_reserve_queue(Runtime *runtime, uint64_t bytes, Error *error);
