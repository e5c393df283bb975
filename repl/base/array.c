#include "base/array.h"

#include <string.h>

#include "base/interrupt.h"

// Small enough that turning a piece into text does not keep Ctrl-C waiting.
enum { PIECE_BYTES = 128 << 10, BULK_PIECE_BYTES = 1 << 20 };

bool array_fetch(ArrayPiece *piece, uint64_t first, uint64_t count, Error *error) {
    const Array *array = piece->array;
    if (interrupt_pending()) return error_interrupted(error);
    if (count > piece->capacity) {
        array_piece_free(piece);
        piece->bytes = calloc(count, 2 * array->type->size);
        if (!piece->bytes) return error_set(error, "out of host memory");
        piece->written = piece->bytes + count * array->type->size;
        piece->capacity = count;
    }
    piece->first = first;
    piece->count = count;
    return !count || array->read(array->context, first, count, piece->bytes, piece->written, error);
}

bool array_fetch_next(ArrayPiece *piece, Error *error) {
    uint64_t first = piece->first + piece->count;
    size_t bytes = piece->is_bulk ? BULK_PIECE_BYTES : PIECE_BYTES;
    uint64_t most = MAX(bytes / piece->array->type->size, 1);
    return array_fetch(piece, first, MIN(shape_count(&piece->array->shape) - first, most), error);
}

void array_piece_free(ArrayPiece *piece) {
    free(piece->bytes);
    *piece = (ArrayPiece){.array = piece->array, .is_bulk = piece->is_bulk};
}
