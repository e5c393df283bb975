#include "hostbuild/linking.h"

#include <ctype.h>
#include <libgen.h>

#include "base/file.h"
#include "cxx/token.h"
#include "hostbuild/carried.h"
#include "hostbuild/messages.h"

enum { MAX_ERRORS = 5 };

// `stubs` is the path of a further source file, or NULL.
static bool start(BuildJob *job, const char *output, const char *stubs, BuildTool *linker,
                  Error *error) {
    CarriedFile carried = carried_runtime_library();
    const char *runtime = workspace_put(&job->workspace, carried.bytes, carried.size, ".a", error);
    if (!runtime) return false;
    *linker = (BuildTool){.temporary_folder = job->workspace.scratch};
    tool_add(linker, job->toolchain.cxx, "-pie", "-fPIE", "-pthread", "-o", output);
    if (job->toolchain.has_gold) tool_add(linker, "-fuse-ld=gold");
    if (job->flags.uses_openmp) tool_add(linker, "-fopenmp");
    tool_add_words(linker, &job->flags.compiler);
    VEC_EACH (file, &job->files) tool_add(linker, file->object);
    if (stubs) tool_add(linker, stubs);
    tool_add_words(linker, &job->flags.linker);
    // The runtime library opens cuRAND, which is beside NVRTC or in a package of its own.
    const Toolkit *toolkit = &job->toolchain.toolkit;
    tool_add(linker, "-Xlinker", "-rpath", "-Xlinker",
             dirname(arena_strdup(&job->arena, toolkit->library)));
    VEC_EACH (folder, &toolkit->includes)
        tool_add(linker, "-Xlinker", arena_printf(&job->arena, "-rpath=%s/../lib", *folder));
    // See cudart/releases.h.
    if (toolkit->version < 13000)
        tool_add(linker, "-Wl,--wrap=cudaMemPrefetchAsync,--wrap=cudaGraphAddDependencies");
    // A program with no kernels must still meet curepl when it starts.
    tool_add(linker, "-u", "__cudaRegisterFatBinary", runtime, "-ldl");
    return tool_start(linker, error);
}

bool linking_start(BuildJob *job, const char *output, BuildTool *linker, Error *error) {
    return start(job, output, NULL, linker, error);
}

// NULL if the function is not NVIDIA's. Those are all C functions, whose names have no parameters.
static const char *library_of(const char *symbol) {
    static const struct {
        const char *symbols, *name;
    } libraries[] = {
        {"cublas*", "cuBLAS"},
        {"curand*", "cuRAND"},
        {"cufft*", "cuFFT"},
        {"cusparse*", "cuSPARSE"},
        {"cusolver*", "cuSOLVER"},
        {"cudnn*", "cuDNN"},
        {"nccl*", "NCCL"},
        {"nvrtc*", "NVRTC"},
        {"nvml*", "NVML"},
        {"npp*", "NPP"},
        {"cuda* __cuda*", "the CUDA runtime"},
    };
    if (strchr(symbol, '(') || strchr(symbol, ':')) return NULL;
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (word_matches(symbol, libraries[i].symbols)) return libraries[i].name;
    bool is_drivers = text_starts_with(symbol, "cu") && isupper((unsigned char)symbol[2]);
    return is_drivers ? "CUDA's driver API" : NULL;
}

// The headers add a version to some names, as in cuMemAlloc_v2.
static void put_stub(Text *stubs, const char *symbol) {
    // nvcc leaves this one to its device linker, where kernels launch kernels.
    if (text_starts_with(symbol, "__cudaRegisterLinkedBinary")) {
        text_printf(stubs,
                    "extern \"C\" void **__cudaRegisterFatBinary(void *);\n"
                    "extern \"C\" void %s(void (*then)(void **), void *binary) "
                    "{ then(__cudaRegisterFatBinary(binary)); }\n",
                    symbol);
        return;
    }
    const char *version = strstr(symbol, "_v");
    int length = (int)(version ? (size_t)(version - symbol) : strlen(symbol));
    text_printf(stubs, "extern \"C\" void %s() { curepl_unsupported(\"%.*s, of %s\"); }\n", symbol,
                length, symbol, library_of(symbol));
}

static void describe_undefined(const char *symbol, Span place, Error *error) {
    if (!strcmp(symbol, "main")) {
        error_set(error, "the program has no `main`");
        error_note(error, "Without --run, a file's kernels can be launched from the prompt.");
    } else if (word_matches(symbol, "threadIdx blockIdx blockDim gridDim warpSize")) {
        error_at(error, place, "host code cannot use `%s`", symbol);
        error_note(error, "It has a value only in a __global__ or __device__ function.");
    } else {
        error_at(error, place, "`%s` is declared, but never defined", symbol);
        error_note(error, "Give `curepl --run` the file that defines it, or its library with -l.");
    }
}

// The name in quotes after `words`, or NULL.
static const char *quoted_after(Arena *arena, const char *text, const char *words) {
    const char *start = strstr(text, words);
    if (!start) return NULL;
    start += strlen(words) + 1;
    return arena_strndup(arena, start, strcspn(start, "'"));
}

// Each function of NVIDIA's that is missing gets a stub, and anything else an error.
static void read_log(BuildJob *job, const BuildTool *linker, Text *stubs, Error *error) {
    char *rest = arena_strdup(&job->arena, text_string(&linker->output));
    Table seen = {0};
    int count = 0;
    for (const char *line; count < MAX_ERRORS && (line = strsep(&rest, "\n"));) {
        const char *undefined = quoted_after(&job->arena, line, "undefined reference to ");
        const char *repeated = quoted_after(&job->arena, line, "multiple definition of ");
        const char *library = strstr(line, "cannot find -l");
        const char *subject = undefined ? undefined : repeated;
        if (subject ? !table_add(&seen, subject) : !library) continue;
        if (undefined && library_of(undefined)) {
            put_stub(stubs, undefined);
            continue;
        }
        Error *added = error_append(error);
        count++;
        if (undefined)
            describe_undefined(undefined, messages_find_name(job, line, undefined), added);
        else if (repeated)
            error_set(added, "`%s` is defined in more than one file", repeated);
        else
            error_set(added, "%.*s", (int)strcspn(library, ":"), library);
    }
    table_free(&seen);
}

static bool link_with_stubs(BuildJob *job, const char *output, const Text *stubs, BuildTool *linker,
                            Error *error) {
    const char *path = arena_printf(&job->arena, "%s/stubs.cpp", job->workspace.scratch);
    const char *source = arena_printf(
        &job->arena, "extern \"C\" void curepl_unsupported(const char *);\n%s", stubs->chars);
    tool_free(linker);
    if (!file_write(path, source, strlen(source), error)) return false;
    return start(job, output, path, linker, error) && tool_finish(linker, error);
}

bool linking_finish(BuildJob *job, const char *output, BuildTool *linker, Error *error) {
    if (!tool_finish(linker, error)) return false;
    if (linker->succeeded) return true;
    Text stubs = {0};
    read_log(job, linker, &stubs, error);
    bool ok = !error_is_set(error);
    if (ok && stubs.length) ok = link_with_stubs(job, output, &stubs, linker, error);
    text_free(&stubs);
    return ok && (linker->succeeded || messages_quote_log(linker, error));
}
