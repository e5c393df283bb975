// Arrays in files, by the extension of the name: .npy, .npz, .csv, .tsv, .txt, .bin, .png, .pgm and
// .ppm. docs/files.md gives the rules. Data passes through in small pieces, whatever its size.
#pragma once

#include <stdio.h>

#include "base/array.h"
#include "base/progress.h"

// An open file in .npy format, which need not be able to seek.
typedef struct NpyStream {
    FILE *file;
    uint64_t size; // if it is to be read
} NpyStream;

// One load or save. The caller ends it with transfer_free.
typedef struct Transfer {
    const char *path;
    const char *copy;   // the path that a load reads in its place, or NULL
    const char *name;   // of the buffer, for messages
    const char *member; // the array of an archive that is wanted, or NULL
    NpyStream stream;   // borrowed, and used in place of `path` if it has a file
    Progress progress;
    Text remarks;       // what the user should know of a success, each after "; "
    uint64_t unwritten; // elements that a save found nothing had written
} Transfer;

static inline const char *transfer_source(const Transfer *transfer) {
    return transfer->copy ? transfer->copy : transfer->path;
}

void transfer_free(Transfer *transfer);

// Where a file's elements go.
typedef struct ArraySink {
    // The buffer that the file must fit. With no `type`, the file decides both.
    const Type *type;
    Shape shape;

    // Called once, before any `write`, with the type and shape that the elements will have.
    bool (*start)(void *context, const Type *type, const Shape *shape, Error *error);
    bool (*write)(void *context, uint64_t first, uint64_t count, const void *bytes, Error *error);
    void *context;
    bool may_be_replaced; // by an array of another type or shape than a save of it would give
} ArraySink;

// A failure can come after some elements were written.
bool formats_load(Transfer *transfer, const ArraySink *sink, Error *error);

// A failure leaves any old file as it was.
bool formats_save(Transfer *transfer, const Array *array, Error *error);
