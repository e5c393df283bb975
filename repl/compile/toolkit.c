#include "compile/toolkit.h"

#include <glob.h>
#include <string.h>

#include "base/file.h"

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
    const char *library = first_under(
        arena, root, "{lib64,lib,targets/*/lib,lib/*-linux-gnu,cuda_nvrtc/lib}/libnvrtc.so.1{3,2}");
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
    bool is_found = try_matches(toolkit, folder, "../.cuda", "the checkout's .cuda folder");
    free(folder);
    return is_found;
}

bool toolkit_find(Toolkit *toolkit, Error *error) {
    *toolkit = (Toolkit){0};
    if (try_root(toolkit, getenv("CUDA_HOME"), "CUDA_HOME") ||
        try_root(toolkit, getenv("CUDA_PATH"), "CUDA_PATH") ||
        try_root(toolkit, CUREPL_BUILD_CUDA, "the build") || try_checkout(toolkit) ||
        try_root(toolkit, getenv("CONDA_PREFIX"), "the conda environment") ||
        try_wheels(toolkit, getenv("VIRTUAL_ENV")) || try_wheels(toolkit, getenv("CONDA_PREFIX")) ||
        try_matches(toolkit, "/usr", "{.,../opt/cuda,local/cuda-1[23]*,local/cuda}",
                    "the system") ||
        try_path(toolkit) || try_wheels(toolkit, getenv("HOME")))
        return true;
    error_set(error, "cannot find NVRTC, the CUDA compiler (libnvrtc.so.13 or libnvrtc.so.12)");
    error_note(error, "It is not in CUDA_HOME, a conda environment, the system's folders or "
                      "Python's packages.");
    error_note(error, "Install the CUDA toolkit, or just the parts that curepl needs:");
    error_note(error, "  pip install 'cuda-toolkit[nvrtc,cudart,crt,cccl]==13.0.*'");
    return false;
}

void toolkit_free(Toolkit *toolkit) {
    VEC_FREE(&toolkit->includes);
    arena_free(&toolkit->arena);
    *toolkit = (Toolkit){0};
}
