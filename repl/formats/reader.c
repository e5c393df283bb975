#include "formats/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/interrupt.h"

// It stays in the processor's cache between being filled and being sent.
enum { PIECE_BYTES = 1 << 20 };

void reader_error(ArrayReader *reader, const char *format, ...) {
    Text text = {0};
    va_list args;
    va_start(args, format);
    text_vprintf(&text, format, args);
    va_end(args);
    if (reader->transfer->stream.file)
        error_set(reader->error, "the array %s", text.chars);
    else
        error_set(reader->error, "\"%s\" %s", reader->transfer->path, text.chars);
    text_free(&text);
}

bool reader_read(ArrayReader *reader, void *bytes, size_t size) {
    if (fread(bytes, 1, size, reader->file) == size) return true;
    return ferror(reader->file) ? reader_fail(reader, "cannot be read: %s", strerror(errno))
                                : reader_fail(reader, "is cut short");
}

bool reader_expect_rest(ArrayReader *reader, uint64_t size, const char *of) {
    uint64_t left = reader->file_size - ftello(reader->file);
    if (left == size) return true;
    return reader_fail(reader, "is %s: it has %" PRIu64 " byte%s of data, where %s needs %" PRIu64,
                       left < size ? "cut short" : "too long", left, text_plural(left), of, size);
}

static uint64_t product(FileShape shape) {
    uint64_t count = 1;
    for (size_t i = 0; i < shape.rank; i++)
        if (__builtin_mul_overflow(count, shape.extents[i], &count)) return UINT64_MAX;
    return count;
}

// Whether joining neighbouring dimensions of `fine` gives `coarse`. They have the same count.
static bool merges_into(FileShape fine, FileShape coarse) {
    uint64_t have = 1, want = 1;
    for (size_t i = 0, j = 0; j < coarse.rank; j++) {
        want *= coarse.extents[j];
        while (have < want && i < fine.rank) have *= fine.extents[i++];
        if (have != want) return false;
    }
    return true;
}

static const char *describe(ArrayReader *reader, FileShape shape) {
    Text text = {0};
    for (size_t i = 0; i < shape.rank; i++)
        text_printf(&text, "%s%" PRIu64, i ? " x " : "", shape.extents[i]);
    const char *string = arena_printf(&reader->arena, "%s number%s", shape.rank ? text.chars : "1",
                                      text_plural(product(shape)));
    text_free(&text);
    return string;
}

static bool check_fit(ArrayReader *reader, FileShape shape) {
    uint64_t extents[SHAPE_MAX_RANK + 1];
    FileShape own = {extents, reader->shape.rank};
    memcpy(extents, reader->shape.extents, sizeof reader->shape.extents);
    if (reader->element.count > 1) extents[own.rank++] = reader->element.count;
    bool same_count = product(own) == product(shape);
    if (same_count && (merges_into(own, shape) || merges_into(shape, own))) return true;
    reader_error(reader, "holds %s, but `%s` holds %s", describe(reader, shape),
                 reader->transfer->name, describe(reader, own));
    error_note(reader->error, "%sLoad it under a new name to get a buffer of the file's own shape.",
               same_count ? "The count is the same, but the rows would be broken up. " : "");
    return false;
}

static bool adopt_shape(ArrayReader *reader, FileShape shape) {
    if (reader->element.count > 1) shape.rank--;
    if (shape.rank > SHAPE_MAX_RANK) {
        reader_error(reader, "has %zu dimensions, and a buffer has at most %d", shape.rank,
                     SHAPE_MAX_RANK);
        error_note(reader->error,
                   "Allocate `%s` first, with fewer dimensions and as many elements.",
                   reader->transfer->name);
        return false;
    }
    reader->shape = (Shape){MAX(shape.rank, 1), {1}};
    for (size_t i = 0; i < shape.rank; i++) reader->shape.extents[i] = shape.extents[i];
    return true;
}

bool reader_start(ArrayReader *reader, const Type *type, FileShape shape) {
    const ArraySink *sink = reader->sink;
    if (!product(shape)) return reader_fail(reader, "holds no numbers");
    reader->type = sink->type ? sink->type : type;
    reader->shape = sink->shape;
    reader->element = element_of(&reader->arena, reader->type);
    if (!(sink->type ? check_fit(reader, shape) : adopt_shape(reader, shape))) return false;
    reader->capacity = MIN(MAX(PIECE_BYTES / reader->type->size, 1), shape_count(&reader->shape));
    reader->piece = calloc(reader->capacity, reader->type->size);
    if (!reader->piece) return error_set(reader->error, "out of host memory");
    return sink->start(sink->context, reader->type, &reader->shape, reader->error);
}

static bool send(ArrayReader *reader) {
    const ArraySink *sink = reader->sink;
    uint64_t total = shape_count(&reader->shape);
    if (interrupt_pending()) return error_interrupted(reader->error);
    if (reader->held > total - reader->sent)
        return reader_fail(reader, "changed while it was being read");
    if (reader->held &&
        !sink->write(sink->context, reader->sent, reader->held, reader->piece, reader->error))
        return false;
    reader->sent += reader->held;
    reader->held = 0;
    progress_report(reader->transfer->progress, reader->sent, total);
    return true;
}

static bool same_whole_number(Scalar integer, double real) {
    Scalar back = {SCALAR_F64, .f = real};
    return scalar_fits(back, integer.kind) && scalar_convert(back, integer.kind).u == integer.u;
}

const char *reader_objection(ArrayReader *reader, Scalar value, ScalarKind kind) {
    const char *why = NULL;
    bool from_float = scalar_is_float(value.kind);
    if (from_float && !scalar_is_float(kind) && value.f != trunc(value.f))
        why = "is not a whole number, so `%s` cannot hold it";
    else if (!scalar_fits(value, kind))
        why = "is outside the range of `%s`";
    else if (scalar_is_float(kind) && !from_float &&
             !same_whole_number(value, scalar_convert(value, kind).f))
        why = "has more digits than `%s` can keep";
    return why ? arena_printf(&reader->arena, why, type_of_scalar(kind)->name) : NULL;
}

void reader_note_cure(ArrayReader *reader) {
    if (reader->sink->type)
        error_note(reader->error, "Load it under a new name to keep every value, and convert with "
                                  "`fill` if you mean to.");
}

static bool refuse(ArrayReader *reader, Scalar value, const char *objection) {
    Text place = {0}, number = {0};
    shape_put_index(&place, &reader->shape, (int64_t)(reader->sent + reader->held));
    element_put_path(&place, &reader->element, reader->leaf);
    scalar_put(&number, value);
    reader_error(reader, "has %s for `%s%s`, which %s", number.chars, reader->transfer->name,
                 text_string(&place), objection);
    reader_note_cure(reader);
    text_free(&place);
    text_free(&number);
    return false;
}

bool reader_put_exact(ArrayReader *reader, Scalar value) {
    scalar_store(value, reader->piece + reader->held * reader->type->size +
                            element_offset(&reader->element, reader->leaf));
    if (++reader->leaf < reader->element.count) return true;
    reader->leaf = 0;
    return ++reader->held < reader->capacity || send(reader);
}

bool reader_put(ArrayReader *reader, Scalar value) {
    ScalarKind kind = reader_next_kind(reader);
    if (value.kind == kind) return reader_put_exact(reader, value);
    const char *objection = reader_objection(reader, value, kind);
    if (objection) return refuse(reader, value, objection);
    Scalar converted = scalar_convert(value, kind);
    if (scalar_is_float(kind) && scalar_is_float(value.kind))
        reader->rounded |= converted.f != value.f && !isnan(value.f);
    return reader_put_exact(reader, converted);
}

bool reader_put_run(ArrayReader *reader, ScalarKind kind, const void *bytes, uint64_t count) {
    const Element *element = &reader->element;
    const uint8_t *next = bytes;
    size_t size = scalar_size(kind);
    bool is_same = element->is_uniform && element->first == kind && kind != SCALAR_BOOL;
    for (; count && !is_same; count--, next += size)
        if (!reader_put(reader, scalar_load(kind, next))) return false;
    while (count) {
        uint64_t at = reader->held * element->count + reader->leaf;
        uint64_t taken = MIN(count, reader->capacity * element->count - at);
        memcpy(reader->piece + at * size, next, taken * size);
        reader->held = (at + taken) / element->count;
        reader->leaf = (at + taken) % element->count;
        next += taken * size;
        count -= taken;
        if (reader->held == reader->capacity && !send(reader)) return false;
    }
    return true;
}

bool reader_copy_rest(ArrayReader *reader) {
    for (uint64_t total = shape_count(&reader->shape); reader->sent < total;) {
        reader->held = MIN(total - reader->sent, reader->capacity);
        if (!reader_read(reader, reader->piece, reader->held * reader->type->size) || !send(reader))
            return false;
    }
    return true;
}

bool reader_finish(ArrayReader *reader) {
    if (!send(reader)) return false;
    if (reader->rounded)
        text_printf(&reader->transfer->remarks, "; rounded to fit `%s`", reader->type->name);
    if (reader->sent == shape_count(&reader->shape)) return true;
    return reader_fail(reader, "changed while it was being read");
}

void reader_free(ArrayReader *reader) {
    if (reader->file) fclose(reader->file);
    free(reader->piece);
    arena_free(&reader->arena);
}
