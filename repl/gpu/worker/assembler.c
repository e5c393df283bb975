#include "gpu/worker/assembler.h"

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

// Declared here because nvJitLink.h, like the library, need not be installed.
typedef struct Link Link;
enum { INPUT_CUBIN = 1, INPUT_PTX = 2 };

typedef struct Product {
    int (*size)(Link *link, size_t *size);
    int (*get)(Link *link, void *bytes);
} Product;

static struct {
    int (*create)(Link **link, uint32_t count, const char **options);
    int (*add)(Link *link, int type, const void *data, size_t size, const char *name);
    int (*complete)(Link *link);
    int (*destroy)(Link **link);
    Product cubin, errors;
    bool is_open;
} library;

// An older library than NVRTC would refuse its PTX, so the one beside it comes first.
static void *open_library(void) {
    void *handle = NULL;
    const char *folders[] = {CUDA_LIBRARY_DIR "/", ""};
    for (size_t i = 0; !handle && i < COUNT_OF(folders); i++) {
        Text path = {0};
        text_printf(&path, "%slibnvJitLink.so.%d", folders[i], CUDA_VERSION / 1000);
        handle = dlopen(path.chars, RTLD_LAZY);
        text_free(&path);
    }
    return handle;
}

static void *find(void *handle, const char *name) {
    char symbol[64];
    snprintf(symbol, sizeof symbol, "__nvJitLink%s_%d_0", name, CUDA_VERSION / 1000);
    void *function = dlsym(handle, symbol);
    library.is_open &= function != NULL;
    return function;
}

static void load(void) {
    void *handle = getenv("CUREPL_GPU_DRIVER_JIT") ? NULL : open_library();
    if (!handle) return;
    library.is_open = true;
    library.create = find(handle, "Create");
    library.add = find(handle, "AddData");
    library.complete = find(handle, "Complete");
    library.destroy = find(handle, "Destroy");
    library.cubin = (Product){find(handle, "GetLinkedCubinSize"), find(handle, "GetLinkedCubin")};
    library.errors = (Product){find(handle, "GetErrorLogSize"), find(handle, "GetErrorLog")};
}

static void take(Link *link, const Product *product, Text *text) {
    size_t size = 0;
    if (product->size(link, &size) != 0 || !size) return;
    char *bytes = mem_alloc(size + 1);
    if (product->get(link, bytes) == 0)
        text_append(text, bytes, product == &library.cubin ? size : strlen(bytes));
    free(bytes);
}

// With its cache on, the library would start the driver. Early versions have no such option.
static Link *create(const AssemblyRequest *request) {
    char target[32], registers[32];
    snprintf(target, sizeof target, "-arch=sm_%d", request->architecture);
    snprintf(registers, sizeof registers, "-maxrregcount=%u", request->max_registers);
    const char *options[4] = {target};
    uint32_t needed = 1;
    if (request->max_registers) options[needed++] = registers;
    if (request->is_library) options[needed++] = "-r";
    options[needed] = "-no-cache";
    for (uint32_t count = needed + 1; count >= needed; count--) {
        Link *link = NULL;
        if (library.create(&link, count, options) == 0) return link;
        if (link) library.destroy(&link);
    }
    return NULL;
}

Assembly assembler_run(const AssemblyRequest *request, Text *cubin, Text *log) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    Link *link = library.is_open ? create(request) : NULL;
    if (!link) return ASSEMBLY_UNAVAILABLE;
    const Text *other = request->library;
    bool is_elf = other && other->chars[0] == 0x7F;
    bool done = !library.add(link, INPUT_PTX, request->ptx, strlen(request->ptx) + 1, "kernel") &&
                !(other && library.add(link, is_elf ? INPUT_CUBIN : INPUT_PTX, other->chars,
                                       other->length + !is_elf, "library")) &&
                !library.complete(link);
    take(link, done ? &library.cubin : &library.errors, done ? cubin : log);
    library.destroy(&link);
    return done ? ASSEMBLY_DONE : ASSEMBLY_REFUSED;
}
