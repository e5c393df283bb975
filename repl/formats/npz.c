// Reads one array of a .npz archive, which is a zip file of .npy files.
#include <dlfcn.h>
#include <errno.h>
#include <zip.h>

#include "base/interrupt.h"
#include "formats/codecs.h"
#include "formats/extension.h"

// The library brings OpenSSL with it, so it waits for the first archive.
#define ZIP_FUNCTIONS(X)                                                                           \
    X(discard)                                                                                     \
    X(fclose)                                                                                      \
    X(file_strerror)                                                                               \
    X(fopen_index)                                                                                 \
    X(fread)                                                                                       \
    X(get_name)                                                                                    \
    X(get_num_entries)                                                                             \
    X(open)                                                                                        \
    X(strerror)

#define DECLARE(name) __typeof__(zip_##name) *name; // NOLINT(bugprone-macro-parentheses)
static struct {
    bool is_loaded;
    ZIP_FUNCTIONS(DECLARE)
} libzip;

static bool load_libzip(Error *error) {
    if (libzip.is_loaded) return true;
    void *library = dlopen(ZIP_SONAME, RTLD_LAZY);
    if (!library) {
        error_set(error, "a .npz file needs the libzip library: %s", dlerror());
        error_note(error, "Install it, or save the array as .npy.");
        return false;
    }
#define LOOK_UP(name) *(void **)&libzip.name = dlsym(library, "zip_" #name);
    ZIP_FUNCTIONS(LOOK_UP)
    libzip.is_loaded = true;
    return true;
}

typedef struct ArchivedArray {
    const char *name; // with no extension
    zip_uint64_t entry;
} ArchivedArray;

typedef VEC(ArchivedArray) ArchivedArrays;

static ArchivedArrays list_arrays(zip_t *archive, Arena *arena) {
    ArchivedArrays arrays = {0};
    zip_int64_t count = libzip.get_num_entries(archive, 0);
    for (zip_int64_t entry = 0; entry < count; entry++) {
        const char *name = libzip.get_name(archive, entry, 0);
        if (!name || !extension_is(name, ".npy")) continue;
        name = arena_strndup(arena, name, strlen(name) - strlen(".npy"));
        VEC_PUSH(&arrays, (ArchivedArray){name, entry});
    }
    return arrays;
}

static void note_names(Error *error, const ArchivedArrays *arrays) {
    enum { MOST_NAMED = 12 };
    Text names = {0};
    for (size_t i = 0; i < MIN(arrays->count, MOST_NAMED); i++)
        text_printf(&names, "%s\"%s\"", i ? ", " : "", arrays->items[i].name);
    if (arrays->count > MOST_NAMED)
        text_printf(&names, " and %zu more", arrays->count - MOST_NAMED);
    error_note(error, "It has %s.", names.chars);
    text_free(&names);
}

// With no name given, it is the one that has the buffer's name, or the only one.
static const ArchivedArray *choose_array(ArrayReader *reader, const ArchivedArrays *arrays) {
    const Transfer *transfer = reader->transfer;
    VEC_EACH (array, arrays) {
        if (!strcmp(array->name, transfer->member ? transfer->member : transfer->name))
            return array;
    }
    if (!transfer->member && arrays->count == 1) return arrays->items;
    if (!arrays->count) {
        reader_error(reader, "holds no NumPy array");
        return NULL;
    }
    if (transfer->member)
        reader_error(reader, "has no array named \"%s\"", transfer->member);
    else
        reader_error(reader, "has several arrays: put the name of one after the file's");
    note_names(reader->error, arrays);
    return NULL;
}

static bool refuse_room(ArrayReader *reader) {
    return reader_fail(reader, "cannot be unpacked into a temporary file: %s", strerror(errno));
}

// The library tests the checksum at the end.
static bool unpack(ArrayReader *reader, zip_file_t *packed, FILE *unpacked) {
    enum { PIECE_BYTES = 1 << 20 };
    void *piece = arena_alloc(&reader->arena, PIECE_BYTES);
    for (;;) {
        if (interrupt_pending()) return error_interrupted(reader->error);
        zip_int64_t size = libzip.fread(packed, piece, PIECE_BYTES);
        if (size < 0) return reader_fail(reader, "is damaged: %s", libzip.file_strerror(packed));
        if (!size) return !fflush(unpacked) || refuse_room(reader);
        if (fwrite(piece, size, 1, unpacked) != 1) return refuse_room(reader);
    }
}

// The reader goes on with the array's own file.
static bool take_out(ArrayReader *reader, zip_t *archive, const ArchivedArray *array) {
    FILE *unpacked = tmpfile();
    if (!unpacked) return refuse_room(reader);
    fclose(reader->file);
    reader->file = unpacked;
    zip_file_t *packed = libzip.fopen_index(archive, array->entry, 0);
    if (!packed) return reader_fail(reader, "cannot be unpacked: %s", libzip.strerror(archive));
    bool ok = unpack(reader, packed, unpacked);
    libzip.fclose(packed);
    reader->file_size = ftello(unpacked);
    rewind(unpacked);
    return ok;
}

bool npz_load(ArrayReader *reader) {
    if (!load_libzip(reader->error)) return false;
    zip_t *archive = libzip.open(transfer_source(reader->transfer), ZIP_RDONLY, &(int){0});
    if (!archive) return reader_fail(reader, "is no zip archive, or is cut short");
    ArchivedArrays arrays = list_arrays(archive, &reader->arena);
    const ArchivedArray *array = choose_array(reader, &arrays);
    bool ok = array && take_out(reader, archive, array);
    if (ok) text_printf(&reader->transfer->remarks, "; its array \"%s\"", array->name);
    VEC_FREE(&arrays);
    libzip.discard(archive);
    return ok && npy_load(reader);
}
