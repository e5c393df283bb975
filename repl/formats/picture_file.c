#include "formats/picture_file.h"

#include "base/file.h"
#include "formats/extension.h"
#include "formats/paint.h"
#include "formats/svg.h"

static bool write_svg(FILE *file, const Picture *picture, Error *error) {
    Text svg = {0};
    bool ok = svg_put_picture(&svg, picture, error);
    fputs(text_string(&svg), file);
    text_free(&svg);
    return ok;
}

bool picture_check_name(const char *path, Error *error) {
    if (extension_is(path, ".svg") || extension_is(path, ".png")) return true;
    return error_set(error, "the name of a picture must end in .svg or .png, but it is \"%s\"",
                     path);
}

bool picture_save(const Picture *picture, const char *path, Error *error) {
    FileWriter writer;
    if (!picture_check_name(path, error)) return false;
    if (!file_writer_open(&writer, path, error)) return false;
    bool ok = extension_is(path, ".svg") ? write_svg(writer.stream, picture, error)
                                         : paint_picture(writer.stream, picture, error);
    if (ok) return file_writer_commit(&writer, error);
    file_writer_abandon(&writer);
    return false;
}
