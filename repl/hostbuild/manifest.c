// A manifest is a list of strings: the executable; each dependency and its stamp, then ""; whether
// it reads a clock; and for each input file its PTX, and the two names of each kernel, then "".
#include "hostbuild/manifest.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "compile/cache.h"
#include "compile/wire.h"
#include "hostbuild/searches.h"

enum { MAX_HASHED_BYTES = 16 << 20 };

static void put_words(Text *key, const WordList *words) {
    VEC_EACH (word, words) wire_put(key, *word);
    wire_put(key, "");
}

// How curepl builds a program changes with curepl itself.
static void put_key(Text *key, const BuildJob *job) {
    struct stat self = {0};
    stat("/proc/self/exe", &self);
    char *folder = getcwd(NULL, 0);
    const BuildFlags *flags = &job->flags;
    text_printf(key, "program %jd %jd.%ld\n%s%s\n%d %d %d %d %s\n", (intmax_t)self.st_size,
                (intmax_t)self.st_mtime, self.st_mtim.tv_nsec, job->toolchain.identity,
                folder ? folder : "", job->architecture, flags->uses_openmp, flags->debug,
                flags->fast_math, flags->standard ? flags->standard : "");
    free(folder);
    put_words(key, &flags->preprocessor);
    put_words(key, &flags->compiler);
    put_words(key, &flags->linker);
    VEC_EACH (file, &job->files) {
        wire_put(key, file->name);
        wire_put(key, file->preamble);
        if (file->source) text_printf(key, "%u %s", file->source->lines_before, file->source->text);
    }
}

// The system's files are many, and are known by their times. The user's are known by their bytes,
// since some file systems cannot tell the times of two quick edits apart.
static const char *stamp_of(Arena *arena, const char *path, bool is_system) {
    Text bytes = {0};
    Error ignored = {0};
    const char *stamp = "missing";
    struct stat status;
    if (!is_system && file_read(path, MAX_HASHED_BYTES, &bytes, &ignored))
        stamp = arena_printf(arena, "bytes %" PRIx64, table_hash(bytes.chars, bytes.length));
    else if (stat(path, &status) == 0)
        stamp = arena_printf(arena, "time %jd %jd", (intmax_t)status.st_mtime,
                             (intmax_t)status.st_size);
    error_clear(&ignored);
    text_free(&bytes);
    return stamp;
}

static bool dependencies_hold(BuildJob *job, const Text *manifest, size_t *at) {
    for (const char *path; *(path = wire_take(manifest, at));) {
        const char *stamp = wire_take(manifest, at);
        const char *now = stamp_of(&job->arena, path, text_starts_with(stamp, "time"));
        if (strcmp(stamp, now) != 0) return false;
    }
    return true;
}

static const char *take(BuildJob *job, const Text *manifest, size_t *at) {
    return arena_strdup(&job->arena, wire_take(manifest, at));
}

static bool read_manifest(BuildJob *job, const Text *manifest) {
    size_t at = 0;
    const char *executable = take(job, manifest, &at);
    if (!dependencies_hold(job, manifest, &at) || !workspace_has(executable)) return false;
    job->executable = executable;
    const char *timers = wire_take(manifest, &at);
    job->uses_clock = strstr(timers, "clock");
    job->reads_events = strstr(timers, "events");
    VEC_EACH (file, &job->files) {
        const char *ptx = take(job, manifest, &at);
        file->ptx = *ptx ? ptx : NULL;
        for (const char *registered; *(registered = take(job, manifest, &at));)
            VEC_PUSH(&file->kernels, (KernelName){registered, take(job, manifest, &at)});
    }
    return true;
}

bool manifest_recall(BuildJob *job) {
    Text key = {0};
    Text manifest = {0};
    put_key(&key, job);
    bool holds = cache_read(&key, &manifest) && read_manifest(job, &manifest);
    text_free(&manifest);
    text_free(&key);
    return holds;
}

static bool changed_since(const char *path, struct timespec start) {
    struct stat status;
    if (stat(path, &status) != 0) return false;
    if (status.st_ctime != start.tv_sec) return status.st_ctime > start.tv_sec;
    return status.st_ctim.tv_nsec > start.tv_nsec;
}

// False if one was edited during the build, so that the compiler may have read an older version.
static bool put_dependencies(Text *stamps, BuildJob *job, struct timespec start) {
    Table seen = {0};
    bool are_settled = true;
    VEC_EACH (path, &job->dependencies) {
        if (text_starts_with(*path, job->workspace.folder) || !table_add(&seen, *path)) continue;
        wire_put(stamps, *path);
        wire_put(stamps, stamp_of(&job->arena, *path, toolchain_is_system(&job->toolchain, *path)));
        if (changed_since(*path, start)) are_settled = false;
    }
    wire_put(stamps, "");
    table_free(&seen);
    return are_settled;
}

static void put_files(Text *manifest, const BuildJob *job) {
    static const char *const timers[2][2] = {{"", "events"}, {"clock", "clock events"}};
    wire_put(manifest, timers[job->uses_clock][job->reads_events]);
    VEC_EACH (file, &job->files) {
        wire_put(manifest, file->ptx ? file->ptx : "");
        VEC_EACH (kernel, &file->kernels) {
            wire_put(manifest, kernel->registered);
            wire_put(manifest, kernel->demangled);
        }
        wire_put(manifest, "");
    }
}

bool manifest_keep(BuildJob *job, const char *linked, struct timespec start, Error *error) {
    Text key = {0};
    Text stamps = {0};
    put_key(&key, job);
    searches_add_places(job);
    bool are_settled = put_dependencies(&stamps, job, start);
    const uint64_t hashes[] = {table_hash(key.chars, key.length),
                               table_hash(stamps.chars, stamps.length), are_settled};
    job->executable = workspace_path(&job->workspace, table_hash(hashes, sizeof hashes), "");
    bool ok = workspace_move_in(linked, job->executable, error);
    if (ok && are_settled) {
        Text manifest = {0};
        wire_put(&manifest, job->executable);
        text_append(&manifest, stamps.chars, stamps.length);
        put_files(&manifest, job);
        cache_write(&key, &manifest);
        text_free(&manifest);
    }
    text_free(&stamps);
    text_free(&key);
    return ok;
}

// Takes one word of a make rule, without its escapes. False at the end.
static bool take_word(const char **rule, Text *word) {
    const char *at = *rule;
    while (isspace((unsigned char)*at) || text_starts_with(at, "\\\n")) at++;
    text_truncate(word, 0);
    for (; *at && !isspace((unsigned char)*at); at++) {
        if (text_starts_with(at, "\\ ") || text_starts_with(at, "\\#") ||
            text_starts_with(at, "$$"))
            at++;
        text_putc(word, *at);
    }
    *rule = at;
    return word->length > 0;
}

void manifest_read_dependencies(BuildJob *job, const char *rule_path) {
    Text rule = {0};
    Text word = {0};
    Error ignored = {0};
    file_read(rule_path, MAX_HASHED_BYTES, &rule, &ignored);
    bool is_target = true;
    for (const char *at = text_string(&rule); take_word(&at, &word);) {
        if (!is_target) VEC_PUSH(&job->dependencies, arena_strdup(&job->arena, word.chars));
        if (word.chars[word.length - 1] == ':') is_target = false;
    }
    error_clear(&ignored);
    text_free(&word);
    text_free(&rule);
}
