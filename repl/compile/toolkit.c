#include "compile/toolkit.h"

#include <glob.h>
#include <string.h>

#include "base/file.h"

#define HOME_FOLDER ".local/share/curepl/cuda"

enum { OLDEST_CARD_IN_13 = 75 };

typedef VEC(const char *) Paths;

// The paths under `root`, which is taken literally, that match `pattern`.
static Paths find_under(Arena *arena, const char *root, const char *pattern) {
    Text whole = {0};
    for (const char *c = root; *c; c++) {
        if (strchr("\\*?[]{},", *c)) text_putc(&whole, '\\');
        text_putc(&whole, *c);
    }
    text_printf(&whole, "/%s", pattern);
    Paths paths = {0};
    glob_t matches;
    if (glob(whole.chars, GLOB_BRACE, NULL, &matches) == 0) {
        for (size_t i = 0; i < matches.gl_pathc; i++)
            VEC_PUSH(&paths, arena_strdup(arena, matches.gl_pathv[i]));
    }
    globfree(&matches);
    text_free(&whole);
    return paths;
}

static const char *first_under(Arena *arena, const char *root, const char *pattern) {
    Paths paths = find_under(arena, root, pattern);
    const char *first = paths.count ? paths.items[0] : NULL;
    VEC_FREE(&paths);
    return first;
}

static const char *folder_of(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? arena_strndup(arena, path, slash - path) : ".";
}

// A folder counts if it has one of these. CUDA 12's wheels keep a folder each, and CUDA 13 moved
// libcu++ and CUB into cccl/.
static void find_includes(Toolkit *toolkit, const char *root) {
    static const char *const marks[] = {"cuda_fp16.h",     "crt",   "cub",
                                        "curand_kernel.h", "nvtx3", "cuda_profiler_api.h"};
    Paths folders = find_under(&toolkit->arena, root,
                               "{include,targets/*/include,{cuda_*,curand,nvtx}/include}{,/cccl}");
    bool found[COUNT_OF(marks)] = {0};
    VEC_EACH (folder, &folders) {
        bool is_new = false;
        for (size_t i = 0; i < COUNT_OF(marks); i++)
            if (!found[i] && first_under(&toolkit->arena, *folder, marks[i]))
                is_new = found[i] = true;
        if (is_new) VEC_PUSH(&toolkit->includes, *folder);
    }
    VEC_FREE(&folders);
}

static bool try_root(Toolkit *toolkit, const char *root, const char *found_by) {
    if (!root || !*root) return false;
    Arena *arena = &toolkit->arena;
    const char *pattern = arena_printf(
        arena, "{lib64,lib,targets/*/lib,lib/*-linux-gnu,cuda_nvrtc/lib}/libnvrtc.so.%s",
        toolkit->newest_major >= 13 ? "1{3,2}" : "12");
    const char *library = first_under(arena, root, pattern);
    char *absolute = library ? realpath(root, NULL) : NULL;
    if (!absolute) return false;
    toolkit->found_by = found_by;
    toolkit->library = arena_printf(arena, "%s%s", absolute, library + strlen(root));
    const char *major = strrchr(library, '.') + 1;
    const char *name = arena_printf(arena, "libnvrtc-builtins.so.%s.[0-9]*", major);
    toolkit->builtins = first_under(arena, folder_of(arena, toolkit->library), name);
    const char *minor = toolkit->builtins ? strstr(strrchr(toolkit->builtins, '/'), major) + 3 : "";
    toolkit->version = (int)(strtol(major, NULL, 10) * 1000 + strtol(minor, NULL, 10) * 10);
    find_includes(toolkit, absolute);
    free(absolute);
    return true;
}

// The last match is tried first, since it has the highest version in its name.
static bool try_matches(Toolkit *toolkit, const char *root, const char *pattern,
                        const char *found_by) {
    if (!root || !*root) return false;
    Paths roots = find_under(&toolkit->arena, root, pattern);
    while (roots.count && !try_root(toolkit, roots.items[roots.count - 1], found_by)) roots.count--;
    VEC_FREE(&roots);
    return toolkit->library != NULL;
}

static bool try_wheels(Toolkit *toolkit, const char *prefix) {
    return try_matches(toolkit, prefix,
                       "{.local/,}lib{,64}/python3*/{site,dist}-packages/nvidia{,/cu13}",
                       "a Python package");
}

// Each folder of PATH is the bin/ of some installation: a toolkit's, or a Python's.
static bool try_path(Toolkit *toolkit) {
    const char *path = getenv("PATH");
    char *rest = arena_strdup(&toolkit->arena, path ? path : "");
    for (const char *bin; (bin = strsep(&rest, ":"));) {
        const char *prefix = *bin == '/' ? folder_of(&toolkit->arena, bin) : NULL;
        if (try_root(toolkit, prefix, "PATH") || try_wheels(toolkit, prefix)) return true;
    }
    return false;
}

static bool try_checkout(Toolkit *toolkit) {
    char *folder = file_program_folder();
    bool is_found =
        try_matches(toolkit, folder, "../.cuda/nvidia{,/cu13}", "the checkout's .cuda folder");
    free(folder);
    return is_found;
}

// Those that pip installed beside curepl's Python module, whether or not the environment is active.
static bool try_own_wheels(Toolkit *toolkit) {
    char *prefix = file_program_prefix();
    bool is_found = try_matches(
        toolkit, prefix, "{.,lib{,64}/python3*/{site,dist}-packages}/curepl/../nvidia{,/cu13}",
        "curepl's Python environment");
    free(prefix);
    return is_found;
}

static bool try_everywhere(Toolkit *toolkit) {
    if (try_root(toolkit, getenv("CUDA_HOME"), "CUDA_HOME")) return true;
    if (try_root(toolkit, getenv("CUDA_PATH"), "CUDA_PATH")) return true;
    if (try_own_wheels(toolkit)) return true;
    if (try_root(toolkit, CUREPL_BUILD_CUDA, "the build")) return true;
    if (try_checkout(toolkit)) return true;
    if (try_root(toolkit, getenv("CONDA_PREFIX"), "the conda environment")) return true;
    if (try_wheels(toolkit, getenv("VIRTUAL_ENV"))) return true;
    if (try_wheels(toolkit, getenv("CONDA_PREFIX"))) return true;
    const char *system = "{.,../opt/cuda,local/cuda-1[23]*,local/cuda}";
    if (try_matches(toolkit, "/usr", system, "the system")) return true;
    if (try_path(toolkit) || try_wheels(toolkit, getenv("HOME"))) return true;
    return try_matches(toolkit, getenv("HOME"), HOME_FOLDER "/nvidia", "curepl's own folder");
}

// CUDA 12.9 serves every driver and card that curepl does. With --target, pip needs no virtual
// environment, and disturbs no package that others depend on.
static void advise(Error *error) {
    error_note(error, "This puts CUDA 12's compiler where curepl looks, and changes nothing else:");
    error_note(error,
               "  pip install -U --target ~/" HOME_FOLDER
               " 'cuda-toolkit[nvrtc,cudart,nvcc,cccl,curand,nvjitlink,nvtx,profiler]==12.9.*'");
}

int toolkit_newest_for(int architecture, int driver_version) {
    return architecture < OLDEST_CARD_IN_13 ? 12 : driver_version / 1000;
}

bool toolkit_refuse(int architecture, int driver_version, Error *error) {
    if (architecture < OLDEST_CARD_IN_13)
        error_set(
            error,
            "NVRTC 13 cannot compile for this card, which is sm_%d, and no NVRTC 12 was found",
            architecture);
    else
        error_set(
            error,
            "the driver, for CUDA %d.%d, cannot run what NVRTC 13 makes, and no NVRTC 12 was found",
            driver_version / 1000, driver_version % 1000 / 10);
    advise(error);
    return false;
}

bool toolkit_find(Toolkit *toolkit, int newest_major, Error *error) {
    *toolkit = (Toolkit){.newest_major = newest_major};
    if (try_everywhere(toolkit)) return true;
    error_set(error, "cannot find NVRTC, the CUDA compiler (libnvrtc.so.13 or libnvrtc.so.12)");
    error_note(error, "It is not in CUDA_HOME, a conda environment, the system's folders or "
                      "Python's packages.");
    advise(error);
    return false;
}

void toolkit_free(Toolkit *toolkit) {
    VEC_FREE(&toolkit->includes);
    arena_free(&toolkit->arena);
    *toolkit = (Toolkit){0};
}
