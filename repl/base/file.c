#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/decoder.h"
#include "base/interrupt.h"
#include "base/notebook.h"

// These are paths and not inodes, since an editor gives a file a new inode each time it saves.
static VEC(char *) protected_paths;
static pthread_mutex_t protected_lock = PTHREAD_MUTEX_INITIALIZER;

static bool read_all(int fd, const char *path, size_t limit, Text *contents, Error *error) {
    char chunk[1 << 16];
    for (size_t total = 0; total <= limit;) {
        ssize_t got = read(fd, chunk, sizeof chunk);
        if (interrupt_pending()) return error_interrupted(error);
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) return error_set(error, "cannot read \"%s\": %s", path, strerror(errno));
        text_append(contents, chunk, got);
        if (got == 0) return true;
        total += got;
    }
    Text size = {0};
    text_put_bytes(&size, limit);
    error_set(error, "\"%s\" is larger than the limit of %s", path, size.chars);
    text_free(&size);
    return false;
}

bool file_read(const char *path, size_t limit, Text *contents, Error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return error_set(error, "cannot open \"%s\": %s", path, strerror(errno));
    bool ok = read_all(fd, path, limit, contents, error);
    close(fd);
    return ok;
}

bool file_read_text(const char *path, size_t limit, Text *text, Error *error) {
    Text bytes = {0};
    bool ok = file_read(path, limit, &bytes, error);
    if (ok) ok = decoder_decode(path, bytes.chars, bytes.length, text, error);
    text_free(&bytes);
    if (!ok) return false;
    if (strlen(text_string(text)) < text->length)
        return error_set(error, "\"%s\" is not a text file", path);
    return true;
}

bool file_read_source(const char *path, size_t limit, Text *text, Error *error) {
    file_protect(path);
    if (!file_read_text(path, limit, text, error)) return false;
    notebook_disarm_magics(text);
    return notebook_check_is_none(path, text_string(text), error);
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

void file_protect(const char *path) {
    char *real = realpath(path, NULL);
    if (!real) return;
    pthread_mutex_lock(&protected_lock);
    bool is_known = false;
    VEC_EACH (known, &protected_paths) is_known |= !strcmp(*known, real);
    if (!is_known) VEC_PUSH(&protected_paths, mem_strdup(real));
    pthread_mutex_unlock(&protected_lock);
    free(real);
}

static bool is_protected(const struct stat *file) {
    if (!S_ISREG(file->st_mode)) return false;
    bool found = false;
    pthread_mutex_lock(&protected_lock);
    VEC_EACH (path, &protected_paths) {
        struct stat other;
        found |= stat(*path, &other) == 0 && is_same_file(file, &other);
    }
    pthread_mutex_unlock(&protected_lock);
    return found;
}

bool file_check_unprotected(const char *path, Error *error) {
    struct stat old;
    if (stat(path, &old) != 0 || !is_protected(&old)) return true;
    error_set(error, "\"%s\" is a source file or script that this session has read", path);
    error_note(error, "It was not replaced. Choose another name.");
    return false;
}

static bool fail(FileWriter *writer, Error *error) {
    error_set(error, "cannot write \"%s\": %s", writer->path, strerror(errno ? errno : EIO));
    file_writer_abandon(writer);
    return false;
}

// Gives the temporary file a free name beside the target. That is a link to `unnamed`, or a new
// file if that is -1. The result is the file's descriptor, or -1.
static int name_temporary(FileWriter *writer, int unnamed) {
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", unnamed);
    for (unsigned attempt = 0;; attempt++) {
        Text name = {0};
        text_printf(&name, "%s.%d-%u.part", writer->target, (int)getpid(), attempt);
        int fd = -1;
        if (unnamed < 0)
            fd = open(name.chars, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        else if (linkat(AT_FDCWD, link, AT_FDCWD, name.chars, AT_SYMLINK_FOLLOW) == 0)
            fd = unnamed;
        if (fd >= 0) writer->temporary = text_release(&name);
        text_free(&name);
        if (fd >= 0 || errno != EEXIST) return fd;
    }
}

// Takes the descriptor, which may be -1.
static FILE *open_stream(int fd) {
    if (fd < 0) return NULL;
    FILE *stream = fdopen(fd, "w");
    if (!stream) close(fd);
    return stream;
}

static FILE *open_temporary(FileWriter *writer) {
    char *copy = mem_strdup(writer->target);
    int fd = open(dirname(copy), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    free(copy);
    if (fd < 0) fd = name_temporary(writer, -1);
    return open_stream(fd);
}

// Standard output or error, if that goes to this very file; else -1.
static int standard_stream_to(const struct stat *file) {
    struct stat own;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &own) == 0 && is_same_file(&own, file)) return fd;
    return -1;
}

static FILE *open_existing(FileWriter *writer, const struct stat *old) {
    int standard = standard_stream_to(old);
    if (standard >= 0) {
        fflush(NULL);
        return open_stream(fcntl(standard, F_DUPFD_CLOEXEC, 0));
    }
    if (!S_ISREG(old->st_mode)) return fopen(writer->path, "we");
    if (access(writer->path, W_OK) != 0) return NULL;
    // Replace what a link points at, and not the link.
    writer->target = realpath(writer->path, NULL);
    if (!writer->target) return NULL;
    FILE *stream = open_temporary(writer);
    if (stream) fchmod(fileno(stream), old->st_mode & 0777);
    return stream;
}

bool file_writer_open(FileWriter *writer, const char *path, Error *error) {
    *writer = (FileWriter){0};
    if (!file_check_unprotected(path, error)) return false;
    writer->path = mem_strdup(path);
    struct stat old;
    if (stat(path, &old) == 0) {
        writer->stream = open_existing(writer, &old);
    } else {
        writer->target = mem_strdup(path);
        writer->stream = open_temporary(writer);
    }
    return writer->stream || fail(writer, error);
}

bool file_writer_commit(FileWriter *writer, Error *error) {
    FILE *stream = writer->stream;
    if (fflush(stream) != 0 || ferror(stream)) return fail(writer, error);
    bool is_unnamed = writer->target && !writer->temporary;
    if (is_unnamed && name_temporary(writer, fileno(stream)) < 0) return fail(writer, error);
    writer->stream = NULL;
    if (fclose(stream) != 0) return fail(writer, error);
    if (writer->temporary && rename(writer->temporary, writer->target) != 0)
        return fail(writer, error);
    free(writer->temporary);
    writer->temporary = NULL;
    file_writer_abandon(writer);
    return true;
}

bool file_write(const char *path, const char *bytes, size_t size, Error *error) {
    FileWriter writer;
    if (!file_writer_open(&writer, path, error)) return false;
    fwrite(bytes, 1, size, writer.stream);
    return file_writer_commit(&writer, error);
}

void file_writer_abandon(FileWriter *writer) {
    if (writer->stream) fclose(writer->stream);
    if (writer->temporary) unlink(writer->temporary);
    free(writer->path);
    free(writer->target);
    free(writer->temporary);
    *writer = (FileWriter){0};
}

char *file_user_folder(const char *variable, const char *under_home) {
    const char *base = getenv(variable), *home = getenv("HOME");
    Text path = {0};
    // The XDG specification has relative paths ignored.
    if (base && *base == '/')
        text_printf(&path, "%s/curepl/", base);
    else if (home && *home)
        text_printf(&path, "%s/%s/curepl/", home, under_home);
    else
        return NULL;
    for (char *slash = path.chars; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path.chars, 0700);
        *slash = '/';
    }
    text_truncate(&path, path.length - 1);
    if (access(path.chars, X_OK) == 0) return text_release(&path);
    text_free(&path);
    return NULL;
}

char *file_program_folder(void) {
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    char *slash = length > 0 ? memrchr(path, '/', length) : NULL;
    if (!slash) return NULL;
    *slash = '\0';
    return mem_strdup(path);
}

char *file_program_prefix(void) {
    static const char *const endings[] = {"/bin", "/libexec/curepl"};
    char *folder = file_program_folder();
    for (size_t i = 0; folder && i < COUNT_OF(endings); i++) {
        if (strlen(folder) < strlen(endings[i])) continue;
        char *ending = folder + strlen(folder) - strlen(endings[i]);
        if (strcmp(ending, endings[i]) != 0) continue;
        *ending = '\0';
        return folder;
    }
    free(folder);
    return NULL;
}
