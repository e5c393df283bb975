#include "export/files.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/generated.h"
#include "eval/value.h"
#include "export/buffers.h"
#include "export/code.h"
#include "export/expression.h"
#include "export/script.h"
#include "export/types.h"
#include "formats/dialect.h"
#include "formats/extension.h"
#include "formats/formats.h"
#include "formats/npy_header.h"

enum { MOST_LISTED_BYTES = 16 << 10 };

static const char *stamp_of(Listing *listing, const char *path) {
    struct stat status = {0};
    stat(path, &status);
    return listing_keep(listing, CODE(listing, "%jd %jd %ld", (intmax_t)status.st_size,
                                      (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
}

// The name of the constant that has the raw file's name.
static const char *add_data(Listing *listing, const ListedPart *part) {
    char *absolute = script_absolute_path(listing->stmt->file.path);
    DataFile file = {.path = listing_keep(listing, absolute),
                     .type = type_keep(&listing->arena, part->region.type),
                     .count = region_count(&part->region),
                     .stamp = stamp_of(listing, absolute)};
    free(absolute);
    const char *member = listing->stmt->file.member;
    if (member) file.member = listing_keep(listing, member);
    file.name =
        listing_keep(listing, CODE(listing, "%.*s", SPAN_ARGS(listing->stmt->target->span)));
    const char *key = CODE(listing, "%s %s %s", file.path, file.stamp, part->type);
    void **constant = listing_site_item(listing, listing->site, key);
    if (*constant) return *constant;
    file.constant = listing_new_name(listing, CODE(listing, "%s_file", part->stem));
    VEC_PUSH(&listing->data, file);
    return *constant = (void *)file.constant;
}

void files_print_load(Listing *listing) {
    const Region *region = &listing->stmt->target->notes.value->region;
    ListedPart part = buffers_target(listing, region, NULL);
    if (region_count(region) * region->type->size <= MOST_LISTED_BYTES) {
        part_store_values(listing, &part);
        return;
    }
    const char *bytes = part_bytes(listing, &part);
    const char *room = part_open_room(listing, &part);
    listing_line(listing, "read_file(%s, %s, %s);", add_data(listing, &part), room, bytes);
    part_store(listing, &part, room, PART_ON_HOST, bytes);
    part_close_room(listing, room);
}

// A struct of one kind of number is a further dimension.
static const char *npy_arguments(Listing *listing, const ListedPart *part, const Element *element) {
    Text dtype = {0};
    npy_put_dtype(&dtype, element);
    Text shape = {0};
    for (int i = 0; i < part->region.shape.rank; i++)
        code_put_item(&shape, code_cast(listing, "long", part->counts[i]));
    if (element->is_uniform && element->count > 1)
        code_put_item(&shape, CODE(listing, "%zu", element->count));
    return CODE(listing, "%s, {%s}", code_string(listing, listing_take(listing, &dtype)),
                listing_take(listing, &shape));
}

static void print_writing(Listing *listing, const ListedPart *part, const char *values) {
    const char *path = listing->stmt->file.path;
    Element element = element_of(&listing->scratch, part->region.type);
    const char *start =
        CODE(listing, "%s, %s, %s", code_string(listing, path), values, part_count(listing, part));
    int rank = part->region.shape.rank;
    int depth = element.first == SCALAR_U16 ? 16 : 8;
    if (extension_is(path, ".bin")) {
        listing_line(listing, "save_raw(%s);", start);
    } else if (extension_is(path, ".npy")) {
        listing_line(listing, "save_npy(%s, %s);", start, npy_arguments(listing, part, &element));
    } else if (extension_is(path, ".png")) {
        listing_line(listing, "save_png(%s, %s, %s, %d);", start, part->counts[1], part->counts[0],
                     depth);
    } else if (extension_is(path, ".pgm") || extension_is(path, ".ppm")) {
        listing_line(listing, "save_pnm(%s, %s, %s, %d);", start, part->counts[1], part->counts[0],
                     depth);
    } else {
        char delimiter[] = {dialect_usual_delimiter(path), 0};
        listing_line(listing, "save_text(%s, %s, %s);", start,
                     rank < 2 ? "1" : part->counts[rank - 1], code_string(listing, delimiter));
    }
}

void files_print_save(Listing *listing) {
    const Expr *target = listing->stmt->target;
    ListedPart part = expression_part(listing, target, &target->notes.value->region);
    types_list_fields(listing, part.region.type);
    const char *values = part_open_copy(listing, &part);
    print_writing(listing, &part, values);
    part_close_room(listing, values);
}

typedef struct DataWriter {
    FileWriter file;
    size_t element_size;
} DataWriter;

static bool start_data(void *writer, const Type *type, const Shape *shape, Error *error) {
    (void)writer, (void)type, (void)shape, (void)error;
    return true;
}

static bool write_data(void *context, uint64_t first, uint64_t count, const void *bytes,
                       Error *error) {
    (void)first;
    DataWriter *writer = context;
    if (fwrite(bytes, writer->element_size, count, writer->file.stream) == count) return true;
    return error_set(error, "cannot write \"%s\": %s", writer->file.path, strerror(errno));
}

static bool convert(const DataFile *file, const char *path, Error *error) {
    DataWriter writer = {.element_size = file->type->size};
    if (!file_writer_open(&writer.file, path, error)) return false;
    Transfer transfer = {file->path, .name = file->name, .member = file->member};
    ArraySink sink = {file->type, {1, {file->count}}, start_data, write_data, .context = &writer};
    bool ok = formats_load(&transfer, &sink, error);
    transfer_free(&transfer);
    if (ok) return file_writer_commit(&writer.file, error);
    file_writer_abandon(&writer.file);
    return false;
}

// main.cu gets main.a_file.bin, which it looks for in the folder that it is run from.
bool files_write_data(Listing *listing, const char *path, const char *stem, Text *code,
                      Text *written, Error *error) {
    VEC_EACH (file, &listing->data) {
        if (stamp_of(listing, file->path) != file->stamp)
            return error_set(error,
                             "the program needs \"%s\", which has changed since it was loaded",
                             file->path);
        const char *raw = CODE(listing, "%s.%s.bin", stem, file->constant);
        if (!generated_check_data(raw, path, error) || !convert(file, raw, error)) return false;
        text_printf(code, "\nconst char *%s = %s;\n", file->constant,
                    code_string(listing, basename(raw)));
        code_put_item(written, CODE(listing, "\"%s\"", raw));
    }
    return true;
}
