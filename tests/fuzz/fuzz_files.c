// Reads the input as a data file. Its first byte chooses the format, and its second the buffer.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "formats/formats.h"

enum { MOST_BYTES = 1 << 20 };

typedef struct Store {
    uint8_t *bytes;
    uint64_t count, written;
    size_t size;
} Store;

static bool start(void *context, const Type *type, const Shape *shape, Error *error) {
    Store *store = context;
    *store = (Store){.count = shape_count(shape), .size = type->size};
    if (store->count > MOST_BYTES / type->size) return error_set(error, "too large");
    store->bytes = mem_alloc(store->count * store->size);
    return true;
}

static bool put(void *context, uint64_t first, uint64_t count, const void *bytes, Error *error) {
    Store *store = context;
    (void)error;
    if (first != store->written) abort();
    memcpy(store->bytes + first * store->size, bytes, count * store->size);
    store->written += count;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const extensions[] = {"npy", "csv", "tsv", "txt",
                                             "bin", "png", "pgm", "ppm"};
    static const char *const types[] = {"",     "float",  "int",  "unsigned char",
                                        "half", "double", "bool", "short3"};
    if (size < 2) return 0;
    const char *folder = getenv("TMPDIR");
    Text path = {0};
    text_printf(&path, "%s/curepl-fuzz-%d.%s", folder ? folder : "/tmp", (int)getpid(),
                extensions[data[0] % COUNT_OF(extensions)]);
    FILE *file = fopen(path.chars, "w");
    if (!file || fwrite(data + 2, 1, size - 2, file) != size - 2 || fclose(file) != 0) abort();

    Store store = {0};
    Transfer transfer = {path.chars, .name = "a"};
    ArraySink sink = {
        type_builtin(types[data[1] % COUNT_OF(types)]), {2, {2, 3}}, start, put, .context = &store};
    Error error = {0};
    bool ok = formats_load(&transfer, &sink, &error);
    if (ok == error_is_set(&error) || (ok && store.written != store.count)) abort();

    unlink(path.chars);
    error_clear(&error);
    transfer_free(&transfer);
    text_free(&path);
    free(store.bytes);
    return 0;
}
