#include "gpu/worker/assembler.h"

#include <dlfcn.h>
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
    int major;
    bool is_open;
} library;

// An older library than NVRTC would refuse its PTX, so the one beside it comes first. Among CUDA
// 12's wheels it has a folder of its own.
static void *open_library(const char *nvrtc) {
    const char *folders[] = {"/", "/../../nvjitlink/lib/", NULL};
    void *handle = NULL;
    for (size_t i = 0; !handle && i < COUNT_OF(folders); i++) {
        Text path = {0};
        if (folders[i])
            text_printf(&path, "%.*s%s", (int)(strrchr(nvrtc, '/') - nvrtc), nvrtc, folders[i]);
        text_printf(&path, "libnvJitLink.so.%d", library.major);
        handle = dlopen(path.chars, RTLD_LAZY);
        text_free(&path);
    }
    return handle;
}

static void *find(void *handle, const char *name) {
    char symbol[64];
    snprintf(symbol, sizeof symbol, "__nvJitLink%s_%d_0", name, library.major);
    void *function = dlsym(handle, symbol);
    library.is_open &= function != NULL;
    return function;
}

void assembler_open(const Toolkit *toolkit) {
    library.major = toolkit->version / 1000;
    void *handle = getenv("CUREPL_GPU_DRIVER_JIT") ? NULL : open_library(toolkit->library);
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
