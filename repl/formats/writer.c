#include "formats/writer.h"

#include <errno.h>
#include <string.h>

ArrayWriter writer_open(Transfer *transfer, const Array *array, FILE *file, Error *error) {
    ArrayWriter writer = {transfer, array, file, error, .piece = {.array = array}};
    writer.element = element_of(&writer.arena, array->type);
    return writer;
}

void writer_free(ArrayWriter *writer) {
    array_piece_free(&writer->piece);
    arena_free(&writer->arena);
}

bool writer_write(ArrayWriter *writer, const void *bytes, size_t size) {
    if (!size || fwrite(bytes, 1, size, writer->file) == size) return true;
    return error_set(writer->error, "cannot write \"%s\": %s", writer->transfer->path,
                     strerror(errno));
}

static bool fetch(ArrayWriter *writer) {
    ArrayPiece *piece = &writer->piece;
    size_t size = writer->array->type->size;
    if (!array_fetch_next(piece, writer->error)) return false;
    writer->at = 0;
    if (piece->count && memchr(piece->written, 0, piece->count * size))
        for (uint64_t i = 0; i < piece->count; i++)
            writer->transfer->unwritten +=
                !type_is_written(writer->array->type, piece->written + i * size);
    progress_report(writer->transfer->progress, piece->first, shape_count(&writer->array->shape));
    return true;
}

bool writer_copy_all(ArrayWriter *writer) {
    writer->piece.is_bulk = true;
    do {
        if (!fetch(writer) || !writer_write(writer, writer->piece.bytes,
                                            writer->piece.count * writer->array->type->size))
            return false;
    } while (writer->piece.count);
    return true;
}

const uint8_t *writer_next(ArrayWriter *writer, ScalarKind *kind) {
    if (writer->leaf == writer->element.count) writer->leaf = 0, writer->at++;
    if (writer->at == writer->piece.count && !fetch(writer)) return NULL;
    *kind = element_kind(&writer->element, writer->leaf);
    size_t offset = element_offset(&writer->element, writer->leaf++);
    return writer->piece.bytes + writer->at * writer->array->type->size + offset;
}

const char *writer_last_name(ArrayWriter *writer) {
    Text place = {0};
    shape_put_index(&place, &writer->array->shape, (int64_t)(writer->piece.first + writer->at));
    element_put_path(&place, &writer->element, writer->leaf - 1);
    const char *name =
        arena_printf(&writer->arena, "%s%s", writer->transfer->name, text_string(&place));
    text_free(&place);
    return name;
}
