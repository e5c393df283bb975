#include "hostbuild/toolchain.h"

#include <sys/stat.h>
#include <unistd.h>

// As the shell would find it. NULL if there is none.
static const char *find_program(Arena *arena, const char *name) {
    if (strchr(name, '/')) return access(name, X_OK) == 0 ? name : NULL;
    const char *search = getenv("PATH");
    char *rest = arena_strdup(arena, search ? search : "/usr/bin");
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        const char *path = arena_printf(arena, "%s/%s", folder, name);
        if (*folder && access(path, X_OK) == 0) return path;
    }
    return NULL;
}

static bool find_cxx(Toolchain *toolchain, Error *error) {
    Arena *arena = &toolchain->toolkit.arena;
    const char *chosen = getenv("CXX");
    if (chosen && *chosen) {
        toolchain->cxx = find_program(arena, chosen);
        if (toolchain->cxx) return true;
        error_set(error, "cannot find the C++ compiler \"%s\", which CXX names", chosen);
    } else {
        toolchain->cxx = find_program(arena, "g++");
        if (!toolchain->cxx) toolchain->cxx = find_program(arena, "c++");
        if (toolchain->cxx) return true;
        error_set(error, "running host code needs a C++ compiler, and there is none");
    }
    error_note(error, "Install one with `sudo apt install g++` (on Fedora, `sudo dnf install "
                      "gcc-c++`). Kernels work without it.");
    return false;
}

// The toolkit's own comes first, since it goes with the headers.
static const char *find_nvcc(Toolkit *toolkit) {
    Arena *arena = &toolkit->arena;
    int folder_length = (int)(strrchr(toolkit->library, '/') - toolkit->library);
    const char *own = arena_printf(arena, "%.*s/../bin/nvcc", folder_length, toolkit->library);
    const char *found = find_program(arena, own);
    return found ? found : find_program(arena, "nvcc");
}

static void put_identity(Text *identity, const char *path) {
    struct stat status;
    if (!path || stat(path, &status) != 0) return;
    text_printf(identity, "%s %jd %jd\n", path, (intmax_t)status.st_size,
                (intmax_t)status.st_mtime);
}

static const char *identity_of(Toolchain *toolchain) {
    static const char *const settings[] = {"CPATH",        "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH",
                                           "LIBRARY_PATH", "NVCC_CCBIN",     "NVCC_APPEND_FLAGS"};
    Text identity = {0};
    put_identity(&identity, toolchain->cxx);
    put_identity(&identity, toolchain->nvcc);
    put_identity(&identity, toolchain->toolkit.library);
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *value = getenv(settings[i]);
        if (value) text_printf(&identity, "%s=%s\n", settings[i], value);
    }
    return arena_take_text(&toolchain->toolkit.arena, &identity);
}

bool toolchain_find(Toolchain *toolchain, int newest_cuda, Error *error) {
    *toolchain = (Toolchain){0};
    if (!toolkit_find(&toolchain->toolkit, newest_cuda, error) || !find_cxx(toolchain, error))
        return false;
    toolchain->nvcc = find_nvcc(&toolchain->toolkit);
    toolchain->has_gold = find_program(&toolchain->toolkit.arena, "ld.gold") != NULL;
    toolchain->identity = identity_of(toolchain);
    toolchain_add_system_folder(toolchain, "/usr/include");
    toolchain_add_system_folder(toolchain, "/usr/lib");
    VEC_EACH (folder, &toolchain->toolkit.includes) toolchain_add_system_folder(toolchain, *folder);
    return true;
}

void toolchain_free(Toolchain *toolchain) {
    VEC_FREE(&toolchain->system_folders);
    toolkit_free(&toolchain->toolkit);
}

void toolchain_add_system_folder(Toolchain *toolchain, const char *folder) {
    char *real = realpath(folder, NULL);
    if (real)
        VEC_PUSH(&toolchain->system_folders, arena_printf(&toolchain->toolkit.arena, "%s/", real));
    free(real);
}

bool toolchain_is_system(const Toolchain *toolchain, const char *path) {
    char *real = realpath(path, NULL);
    if (!real) return false;
    bool is_system = strstr(real, "/include/c++/") != NULL;
    VEC_EACH (folder, &toolchain->system_folders) is_system |= text_starts_with(real, *folder);
    free(real);
    return is_system;
}
