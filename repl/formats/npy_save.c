// Writes .npy files. A struct of one kind of number is a further dimension, and any other is a
// record.
#include <inttypes.h>
#include <string.h>

#include "formats/codecs.h"
#include "formats/npy_header.h"

enum { HEADER_ALIGNMENT = 64 };

static void put_dtype(Text *text, ScalarKind kind) {
    text_printf(text, "'%c%s'", npy_order(npy_saved_kind(kind)), npy_code(npy_saved_kind(kind)));
}

void npy_put_dtype(Text *text, const Element *element) {
    if (element->is_uniform) put_dtype(text, element->first);
    for (size_t i = 0; !element->is_uniform && i < element->count; i++) {
        const char *path = element->leaves[i].path;
        text_printf(text, "%s('%s', ", i ? ", " : "[", path + (*path == '.'));
        put_dtype(text, element->leaves[i].scalar);
        text_puts(text, i + 1 < element->count ? ")" : ")]");
    }
}

static void put_dictionary(Text *text, const ArrayWriter *writer) {
    const Element *element = &writer->element;
    const Shape *shape = &writer->array->shape;
    text_puts(text, "{'descr': ");
    npy_put_dtype(text, element);
    text_puts(text, ", 'fortran_order': False, 'shape': (");
    int rank = shape->rank + (element->is_uniform && element->count > 1);
    for (int i = 0; i < rank; i++)
        text_printf(text, "%s%" PRIu64, i ? ", " : "",
                    i < shape->rank ? shape->extents[i] : element->count);
    text_puts(text, rank == 1 ? ",), }" : "), }");
}

// The oldest version that can hold it: 2 allows a long header, and 3 one in UTF-8.
static bool write_header(ArrayWriter *writer) {
    Text text = {0};
    put_dictionary(&text, writer);
    uint8_t version[2] = {text.length < UINT16_MAX - HEADER_ALIGNMENT ? 1 : 2};
    for (size_t i = 0; i < text.length; i++)
        if (text.chars[i] & 0x80) version[0] = 3;
    size_t length_size = version[0] == 1 ? 2 : 4,
           before = strlen(NPY_MAGIC) + sizeof version + length_size;
    while ((before + text.length + 1) % HEADER_ALIGNMENT) text_putc(&text, ' ');
    text_putc(&text, '\n');
    Text header = {0};
    text_puts(&header, NPY_MAGIC);
    text_append(&header, (const char *)version, sizeof version);
    text_append(&header, (const char *)&(uint32_t){text.length}, length_size);
    text_append(&header, text.chars, text.length);
    bool ok = writer_write(writer, header.chars, header.length);
    text_free(&header);
    text_free(&text);
    return ok;
}

bool npy_save(ArrayWriter *writer) {
    const Element *element = &writer->element;
    if (!write_header(writer)) return false;
    // The reader of a stream gets the header by itself, and can make room for the rest.
    if (writer->transfer->stream.file) fflush(writer->file);
    if (element->is_uniform && npy_code(element->first)) return writer_copy_all(writer);
    for (uint64_t left = shape_count(&writer->array->shape) * element->count; left; left--) {
        ScalarKind kind;
        const uint8_t *bytes = writer_next(writer, &kind);
        if (!bytes) return false;
        float widened;
        if (npy_saved_kind(kind) != kind) {
            widened = (float)scalar_load(kind, bytes).f;
            bytes = (const uint8_t *)&widened;
        }
        if (!writer_write(writer, bytes, scalar_size(npy_saved_kind(kind)))) return false;
    }
    return true;
}
