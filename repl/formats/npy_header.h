// The header of a .npy file: a Python dictionary that gives the dtype, the order and the shape.
#pragma once

#include "formats/element.h"
#include "formats/reader.h"

// One number of a dtype. A complex number is two.
typedef struct NpyNumber {
    ScalarKind kind;
    size_t offset, size; // a SCALAR_F64 of more than 8 bytes is a C long double
    bool is_swapped;
} NpyNumber;

enum { NPY_MOST_DIMENSIONS = 64, NPY_MOST_NUMBERS = 1 << 16 };

typedef struct NpyHeader {
    // The caller frees these two.
    VEC(NpyNumber) numbers;
    VEC(const char *) fields; // the names of a record's, without those inside them
    size_t item_size;
    bool is_structured, is_fortran;
    uint64_t extents[NPY_MOST_DIMENSIONS + 1]; // with room for the numbers of an item
    size_t rank;
} NpyHeader;

#define NPY_MAGIC "\x93NUMPY"

bool npy_read_header(ArrayReader *reader, NpyHeader *header);
const char *npy_code(ScalarKind kind); // "f4"; NULL for a float that NumPy lacks
// A `float` holds every value of those.
static inline ScalarKind npy_saved_kind(ScalarKind kind) {
    return npy_code(kind) ? kind : SCALAR_F32;
}

void npy_put_dtype(Text *text, const Element *element); // in Python: "'<f4'"

// What goes before that code in a file written here. A single byte has no order.
static inline char npy_order(ScalarKind kind) {
    return scalar_size(kind) == 1 ? '|' : '<';
}
