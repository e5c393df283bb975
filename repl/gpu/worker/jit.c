#include "gpu/worker/jit.h"

#include <string.h>

#include "compile/toolkit.h"
#include "gpu/rewrite/library.h"
#include "gpu/worker/assembler.h"
#include "gpu/worker/card.h"
#include "gpu/worker/latch.h"

static Latch card_known = LATCH_INITIALIZER;
static int driver_version;
static Text library_ptx, library_cubin; // early versions of nvJitLink cannot make the second

// A driver loads no machine code from a later major release than its own.
static void open_assembler(void) {
    Toolkit toolkit;
    Error ignored = {0};
    if (toolkit_find(&toolkit, driver_version / 1000, &ignored)) assembler_open(&toolkit);
    toolkit_free(&toolkit);
    error_clear(&ignored);
}

static Assembly assemble(const AssemblyRequest *request, Text *cubin, Text *log) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_assembler);
    return assembler_run(request, cubin, log);
}

static void assemble_library(void) {
    Text log = {0};
    library_put_module(&library_ptx, card.range);
    assemble(&(AssemblyRequest){library_ptx.chars, card.architecture, LIBRARY_REGISTERS,
                                .is_library = true},
             &library_cubin, &log);
    text_free(&log);
}

static const Text *find_library(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, assemble_library);
    return library_cubin.length ? &library_cubin : &library_ptx;
}

// The assembler's first run costs several later ones.
static void *warm_up(void *unused) {
    const char *ptx = ".version 7.0\n.target sm_75\n.address_size 64\n.entry k() { ret; }";
    Text cubin = {0}, log = {0};
    assemble(&(AssemblyRequest){ptx, .architecture = 75}, &cubin, &log);
    text_free(&cubin);
    text_free(&log);
    while (!latch_wait(&card_known, 1)) continue;
    find_library();
    return unused;
}

void jit_start(int version) {
    driver_version = version;
    pthread_t thread;
    if (!pthread_create(&thread, NULL, warm_up, NULL)) pthread_detach(thread);
}

void jit_meet_card(void) {
    latch_open(&card_known);
}

static CUresult add_input(CUlinkState link, const Text *ptx, unsigned max_registers) {
    CUjit_option option = CU_JIT_MAX_REGISTERS;
    void *value = (void *)(uintptr_t)max_registers;
    return driver.cuLinkAddData(link, CU_JIT_INPUT_PTX, ptx->chars, ptx->length + 1, "kernel",
                                max_registers != 0, &option, &value);
}

// A driver that is older than the compiler refuses the PTX for its version alone, though the code
// seldom needs anything new.
static bool lower_version(Text *ptx) {
    char *directive = strstr(ptx->chars, "\n.version ");
    char *dot = directive ? strchr(directive + 2, '.') : NULL;
    if (!dot) return false;
    if (dot[1] > '0') {
        dot[1]--;
        return true;
    }
    if (dot[-1] <= '8') return false; // every driver of CUDA 12 knows 8.0
    dot[-1]--;
    dot[1] = '8';
    return true;
}

// The options that have the driver put its complaints into `errors`.
typedef struct Complaints {
    char errors[4096];
    CUjit_option options[2];
    void *values[2];
} Complaints;

static CUresult link_with_library(const Text *ptx, unsigned max_registers, Complaints *complaints,
                                  Text *cubin) {
    CUlinkState link = NULL;
    void *bytes = NULL;
    size_t size = 0;
    CUresult result = driver.cuLinkCreate(COUNT_OF(complaints->options), complaints->options,
                                          complaints->values, &link);
    if (!result) result = add_input(link, ptx, max_registers);
    if (!result) result = add_input(link, &library_ptx, LIBRARY_REGISTERS);
    if (!result) result = driver.cuLinkComplete(link, &bytes, &size);
    if (!result) text_append(cubin, bytes, size);
    if (link) driver.cuLinkDestroy(link);
    return result;
}

static bool assemble_with_driver(Text *ptx, unsigned max_registers, JitResult *assembled) {
    CUresult result;
    while ((result = card_enter(1)) == WORKER_BUSY) continue;
    Complaints complaints = {
        .options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES}};
    for (bool goes_on = !result; goes_on;
         goes_on = result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION && lower_version(ptx)) {
        complaints.values[0] = complaints.errors;
        complaints.values[1] = (void *)sizeof complaints.errors;
        result = library_is_needed(ptx->chars)
                     ? link_with_library(ptx, max_registers, &complaints, &assembled->cubin)
                     : driver.cuModuleLoadDataEx(&assembled->module, ptx->chars,
                                                 COUNT_OF(complaints.options), complaints.options,
                                                 complaints.values);
    }
    if (result) assembled->module = NULL;
    if (result && !assembled->log.length)
        text_printf(&assembled->log, "%s\n%s", driver_explain(result), complaints.errors);
    return !result;
}

// nvJitLink needs no context and no new driver, but makes only relocatable code, which is slower
// than what nvcc makes of a whole program. So an untouched kernel goes to the driver first.
void jit_assemble(const Text *ptx, unsigned max_registers, JitResult *result) {
    if (!ptx->length) return;
    AssemblyRequest request = {ptx->chars, card.architecture, .max_registers = max_registers};
    if (library_is_needed(ptx->chars)) request.library = find_library();
    Text copy = {0};
    text_puts(&copy, ptx->chars);
    bool done = !request.library && assemble_with_driver(&copy, max_registers, result);
    done = done || assemble(&request, &result->cubin, &result->log) == ASSEMBLY_DONE;
    if (!done && request.library) assemble_with_driver(&copy, max_registers, result);
    text_free(&copy);
}
