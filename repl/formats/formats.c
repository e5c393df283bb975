#include "formats/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "formats/codecs.h"
#include "formats/extension.h"

typedef struct Format {
    const char *extension;
    bool (*load)(ArrayReader *reader);
    bool (*save)(ArrayWriter *writer);
} Format;

static const Format formats[] = {
    {".npy", npy_load, npy_save},
    {".npz", npz_load, NULL},
    {".csv", delimited_load, delimited_save},
    {".tsv", delimited_load, delimited_save},
    {".txt", delimited_load, delimited_save},
    {".bin", raw_load, raw_save},
    {".png", png_load, png_save},
    {".pgm", pnm_load, pnm_save},
    {".ppm", pnm_load, pnm_save},
};

void transfer_free(Transfer *transfer) {
    text_free(&transfer->remarks);
}

static const Format *find_format(const char *path, Error *error) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (extension_is(path, formats[i].extension)) return &formats[i];
    error_set(error, "the name \"%s\" does not end in a known format", path);
    error_note(error, "The formats are .npy, .npz, .csv, .tsv, .txt, .bin, .png, .pgm and .ppm.");
    return NULL;
}

// Only raw bytes move without a look at each number.
static bool check_type(const Format *format, const Type *type, Error *error) {
    return !type || format->load == raw_load || element_check(type, error);
}

// Not blocking, or a pipe with no writer would hang before it could be refused.
static bool open_file(ArrayReader *reader) {
    const char *path = reader->transfer->path;
    struct stat status;
    int fd = open(transfer_source(reader->transfer), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &status) != 0 || !(reader->file = fdopen(fd, "r"))) {
        error_set(reader->error, "cannot open \"%s\": %s", path, strerror(errno));
        if (fd >= 0) close(fd);
        return false;
    }
    if (!S_ISREG(status.st_mode))
        return reader_fail(reader, "is %s",
                           S_ISDIR(status.st_mode) ? "a folder" : "not an ordinary file");
    reader->file_size = status.st_size;
    if (!reader->file_size) return reader_fail(reader, "is empty");
    return true;
}

// A file under the wrong name is common, and its reader's complaint would not say so.
static bool check_signature(ArrayReader *reader, const Format *format) {
    static const struct {
        const char *start, *what;
        bool (*load)(ArrayReader *reader);
    } signatures[] = {
        {"\x93NUMPY", "a NumPy array; end its name in .npy", npy_load},
        {"\x89PNG", "a PNG image; end its name in .png", png_load},
        {"\xff\xd8\xff", "a JPEG image; convert it to PNG", NULL},
        {"PK\x03\x04",
         "a zip archive; end its name in .npz if it is NumPy's, and save a spreadsheet as .csv",
         npz_load},
        {"\x1f\x8b", "compressed with gzip; unpack it first", NULL},
        {"MATLAB 5.0 MAT", "a MAT-file; write it with `writematrix` or `save -ascii`", NULL},
    };
    char start[16] = {0};
    if (format->load == raw_load || pread(fileno(reader->file), start, sizeof start, 0) < 0)
        return true;
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (signatures[i].load != format->load &&
            !memcmp(start, signatures[i].start, strlen(signatures[i].start)))
            return reader_fail(reader, "is %s", signatures[i].what);
    return true;
}

static bool load(ArrayReader *reader, const Format *format) {
    if (!open_file(reader)) return false;
    if (!check_signature(reader, format)) return false;
    if (!format->load(reader)) return false;
    return reader_finish(reader);
}

static bool load_stream(Transfer *transfer, const ArraySink *sink, Error *error) {
    if (sink->type && !element_check(sink->type, error)) return false;
    ArrayReader reader = {transfer, sink, .error = error};
    reader.file = transfer->stream.file;
    reader.file_size = transfer->stream.size;
    bool ok = npy_load(&reader) && reader_finish(&reader);
    reader.file = NULL;
    reader_free(&reader);
    return ok;
}

static bool save_stream(Transfer *transfer, const Array *array, Error *error) {
    if (!element_check(array->type, error)) return false;
    ArrayWriter writer = writer_open(transfer, array, transfer->stream.file, error);
    bool ok = npy_save(&writer);
    writer_free(&writer);
    return ok;
}

bool formats_load(Transfer *transfer, const ArraySink *sink, Error *error) {
    if (transfer->stream.file) return load_stream(transfer, sink, error);
    const Format *format = find_format(transfer->path, error);
    if (!format || !check_type(format, sink->type, error)) return false;
    if (transfer->member && format->load != npz_load)
        return error_set(error, "only a .npz archive has arrays to choose from by name");
    ArrayReader reader = {transfer, sink, .error = error};
    bool ok = load(&reader, format);
    reader_free(&reader);
    return ok;
}

bool formats_save(Transfer *transfer, const Array *array, Error *error) {
    if (transfer->stream.file) return save_stream(transfer, array, error);
    const Format *format = find_format(transfer->path, error);
    if (!format || !check_type(format, array->type, error)) return false;
    if (!format->save)
        return error_set(error, "an archive can only be loaded: save each array as .npy");
    FileWriter file;
    if (!file_writer_open(&file, transfer->path, error)) return false;
    ArrayWriter writer = writer_open(transfer, array, file.stream, error);
    bool ok = format->save(&writer);
    writer_free(&writer);
    if (ok) return file_writer_commit(&file, error);
    file_writer_abandon(&file);
    return false;
}
