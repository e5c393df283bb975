// Elements that live elsewhere, such as a device buffer or a slice of one, fetched in pieces.
#pragma once

#include "base/error.h"
#include "base/shape.h"
#include "base/type.h"

typedef struct Array {
    const Type *type;
    Shape shape;
    // Fetches `count` elements from element number `first`, counting row-major through `shape`.
    // `written` takes one flag (0 or 1) a byte.
    bool (*read)(void *context, uint64_t first, uint64_t count, void *bytes, uint8_t *written,
                 Error *error);
    void *context;
} Array;

// The elements on one line of CSV: a vector is a column, and the rest are rows of the last
// dimension.
static inline uint64_t array_row_length(const Array *array) {
    return array->shape.rank < 2 ? 1 : array->shape.extents[array->shape.rank - 1];
}

// A piece of an array in host memory. Start with {.array = array}.
typedef struct ArrayPiece {
    const Array *array;
    uint64_t first, count;
    uint8_t *bytes, *written;
    uint64_t capacity; // in elements
    bool is_bulk;      // its bytes are only passed on, so that it can be large
} ArrayPiece;

// Each of these gives up after Ctrl-C.
bool array_fetch(ArrayPiece *piece, uint64_t first, uint64_t count, Error *error);
bool array_fetch_next(ArrayPiece *piece, Error *error); // `count` is 0 at the end of the array
void array_piece_free(ArrayPiece *piece);
