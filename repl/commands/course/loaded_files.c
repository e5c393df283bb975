#include "commands/course/loaded_files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "export/script.h"

enum { MOST_COPIES = 256 }; // each takes a descriptor

static void drop_from(LoadedFiles *loaded, size_t first) {
    while (loaded->files.count > first) {
        LoadedFile *file = &loaded->files.items[--loaded->files.count];
        if (file->copy >= 0) close(file->copy);
        free(file->path);
    }
}

static bool has_room(const LoadedFiles *loaded, off_t bytes) {
    size_t copies = 0;
    VEC_EACH (file, &loaded->files) {
        if (file->copy < 0) continue;
        bytes += file->status.st_size;
        copies++;
    }
    return bytes <= LOADED_FILES_BUDGET && copies < MOST_COPIES;
}

static int copy_of(const LoadedFile *file) {
    int from = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (from < 0) return -1;
    int copy = memfd_create("loaded", MFD_CLOEXEC);
    if (copy >= 0 && sendfile(copy, from, NULL, file->status.st_size) != file->status.st_size) {
        close(copy);
        copy = -1;
    }
    close(from);
    return copy;
}

void loaded_files_add(LoadedFiles *loaded, const char *path, bool wants_copy) {
    drop_from(loaded, loaded->next);
    LoadedFile file = {script_absolute_path(path), -1, {0}};
    bool exists = stat(path, &file.status) == 0;
    if (exists && wants_copy && has_room(loaded, file.status.st_size)) file.copy = copy_of(&file);
    VEC_PUSH(&loaded->files, file);
    loaded->next = loaded->files.count;
}

const char *loaded_files_repeat(LoadedFiles *loaded, const char *path, Arena *arena) {
    char *absolute = script_absolute_path(path);
    size_t at = loaded->next;
    while (at < loaded->files.count && strcmp(loaded->files.items[at].path, absolute) != 0) at++;
    free(absolute);
    if (at == loaded->files.count) return NULL;
    loaded->next = at + 1;
    int copy = loaded->files.items[at].copy;
    return copy < 0 ? path : arena_printf(arena, "/proc/self/fd/%d", copy);
}

static bool is_unchanged(const LoadedFile *file) {
    struct stat now;
    if (stat(file->path, &now) != 0 || now.st_size != file->status.st_size) return false;
    return !memcmp(&now.st_mtim, &file->status.st_mtim, sizeof now.st_mtim);
}

bool loaded_files_check(const LoadedFiles *loaded, Error *error) {
    VEC_EACH (file, &loaded->files) {
        if (file->copy >= 0 || is_unchanged(file)) continue;
        return error_set(error, "cannot go back: \"%s\" has changed since it was loaded",
                         file->path);
    }
    return true;
}

void loaded_files_free(LoadedFiles *loaded) {
    drop_from(loaded, 0);
    VEC_FREE(&loaded->files);
    loaded->next = 0;
}
