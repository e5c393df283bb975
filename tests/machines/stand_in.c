// A stand-in for libcuda.so.1, which plays the machine that played.py describes in the environment.
//
// Its memory is real, and can be exported and mapped. It runs no code: it looks at a kernel's name.
// One with "add" in it adds its second argument to the int that its first points at. One with
// "spin" runs until something is uploaded beside it, and one with "crash" faults. The rest do
// nothing.
#include <cuda.h>
#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define MIB (1L << 20)

// NOLINTBEGIN(misc-unused-parameters): the signatures are NVIDIA's
#pragma GCC diagnostic ignored "-Wunused-parameter"

static long setting(const char *name, long otherwise) {
    char variable[64];
    snprintf(variable, sizeof variable, "STAND_IN_%s", name);
    const char *value = getenv(variable);
    return value ? strtol(value, NULL, 10) : otherwise;
}

static bool is_over(const char *limit, size_t bytes) {
    return bytes / MIB >= (size_t)setting(limit, INT64_MAX);
}

// The card

static CUresult init(unsigned flags) {
    if (setting("DIES", 0)) raise(SIGKILL);
    return (CUresult)setting("INIT_ERROR", 0);
}

static CUresult get_version(int *version) {
    *version = (int)setting("DRIVER", 13000);
    return CUDA_SUCCESS;
}

static CUresult get_error_string(CUresult error, const char **text) {
    switch (error) {
    case CUDA_ERROR_OUT_OF_MEMORY: *text = "out of memory"; break;
    case CUDA_ERROR_NO_DEVICE: *text = "no CUDA-capable device is detected"; break;
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION: *text = "unsupported toolchain"; break;
    case CUDA_ERROR_NOT_READY: *text = "device not ready"; break;
    case CUDA_ERROR_ILLEGAL_ADDRESS: *text = "an illegal memory access was encountered"; break;
    case CUDA_ERROR_LAUNCH_TIMEOUT: *text = "the launch timed out and was terminated"; break;
    default: *text = "another error";
    }
    return CUDA_SUCCESS;
}

static CUresult get_count(int *count) {
    *count = 1;
    return CUDA_SUCCESS;
}

static CUresult get_name(char *name, int size, CUdevice device) {
    snprintf(name, size, "Stand-in");
    return CUDA_SUCCESS;
}

static long attribute_of(CUdevice_attribute attribute) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return setting("ARCHITECTURE", 75) / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return setting("ARCHITECTURE", 75) % 10;
    case CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT: return setting("WATCHDOG_MS", 0) != 0;
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED:
        return setting("EXPORTS", 1);
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED: return 1;
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES: return 0;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR:
    case CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY: return 64 << 10;
    default: return 1024;
    }
}

static CUresult get_attribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    *value = (int)attribute_of(attribute);
    return CUDA_SUCCESS;
}

static CUresult retain_context(CUcontext *context, CUdevice device) {
    return (CUresult)setting("CONTEXT_ERROR", 0);
}

// Memory. A handle is the descriptor of a file.

static size_t exported_bytes, resident_bytes;

static size_t size_of(CUmemGenericAllocationHandle handle) {
    return lseek((int)handle, 0, SEEK_END);
}

static CUresult get_total(size_t *bytes, CUdevice device) {
    *bytes = 12288 * MIB;
    return CUDA_SUCCESS;
}

static CUresult get_free(size_t *available, size_t *total) {
    get_total(total, 0);
    *available = *total - resident_bytes;
    return CUDA_SUCCESS;
}

static CUresult get_granularity(size_t *bytes, const CUmemAllocationProp *kind, int option) {
    *bytes = 2 * MIB;
    return CUDA_SUCCESS;
}

static void *map_nothing(CUdeviceptr address, size_t bytes, int flags) {
    return mmap((void *)address, bytes, PROT_NONE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

static CUresult reserve(CUdeviceptr *start, size_t bytes, size_t alignment, CUdeviceptr hint,
                        uint64_t flags) {
    if (is_over("ADDRESSES_MIB", bytes)) return CUDA_ERROR_OUT_OF_MEMORY;
    void *reserved = map_nothing(hint, bytes, 0);
    *start = (CUdeviceptr)reserved;
    return reserved == MAP_FAILED ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

static CUresult free_addresses(CUdeviceptr start, size_t bytes) {
    return munmap((void *)start, bytes) ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

static CUresult create(CUmemGenericAllocationHandle *handle, size_t bytes,
                       const CUmemAllocationProp *kind, uint64_t flags) {
    if (kind->requestedHandleTypes) {
        if (is_over("EACH_EXPORT_MIB", bytes)) return CUDA_ERROR_OUT_OF_MEMORY;
        if (is_over("ALL_EXPORTS_MIB", exported_bytes + bytes)) return CUDA_ERROR_OUT_OF_MEMORY;
        exported_bytes += bytes;
    }
    *handle = memfd_create("stand-in", MFD_CLOEXEC);
    return ftruncate((int)*handle, (off_t)bytes) ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

static CUresult release(CUmemGenericAllocationHandle handle) {
    return close((int)handle) ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

static CUresult export(int *fd, CUmemGenericAllocationHandle handle, int type, uint64_t flags) {
    *fd = dup((int)handle);
    return CUDA_SUCCESS;
}

static CUresult import(CUmemGenericAllocationHandle *handle, void *fd, int type) {
    *handle = dup((int)(intptr_t)fd);
    return CUDA_SUCCESS;
}

static CUresult map(CUdeviceptr address, size_t bytes, size_t offset,
                    CUmemGenericAllocationHandle handle, uint64_t flags) {
    if (bytes != size_of(handle)) return CUDA_ERROR_INVALID_VALUE;
    resident_bytes += bytes;
    void *mapped = mmap((void *)address, bytes, PROT_NONE, MAP_SHARED | MAP_FIXED, (int)handle, 0);
    return mapped == MAP_FAILED ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

static CUresult set_access(CUdeviceptr address, size_t bytes, const CUmemAccessDesc *access,
                           size_t count) {
    if (is_over("RESIDENT_MIB", resident_bytes)) return CUDA_ERROR_NOT_READY;
    return mprotect((void *)address, bytes, PROT_READ | PROT_WRITE) ? CUDA_ERROR_INVALID_VALUE
                                                                    : CUDA_SUCCESS;
}

static CUresult unmap(CUdeviceptr address, size_t bytes) {
    resident_bytes -= bytes;
    return map_nothing(address, bytes, MAP_FIXED) == MAP_FAILED ? CUDA_ERROR_INVALID_VALUE
                                                                : CUDA_SUCCESS;
}

static CUresult allocate_on_host(void **memory, size_t bytes) {
    *memory = malloc(bytes);
    return CUDA_SUCCESS;
}

// Streams. The first that is made runs the kernels.

static int stream_count;
static CUresult sticky_error;
static double spin_start; // 0 while no kernel runs

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static CUresult create_stream(CUstream *stream, unsigned flags) {
    *stream = (CUstream)(intptr_t)++stream_count;
    return CUDA_SUCCESS;
}

static bool passes_kernels(CUstream stream) {
    return (intptr_t)stream > 1 && !setting("SERIAL_STREAMS", 0);
}

static CUresult query(CUstream stream) {
    double watchdog = (double)setting("WATCHDOG_MS", 1000000);
    if (spin_start && milliseconds() > spin_start + watchdog)
        sticky_error = CUDA_ERROR_LAUNCH_TIMEOUT;
    if (sticky_error) return sticky_error;
    return spin_start && !passes_kernels(stream) ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

static CUresult synchronize(CUstream stream) {
    while (query(stream) == CUDA_ERROR_NOT_READY) usleep(1000);
    return query(stream);
}

static CUresult copy(void *to, const void *from, size_t bytes, CUstream stream) {
    memmove(to, from, bytes);
    return sticky_error;
}

static CUresult upload(void *to, const void *from, size_t bytes, CUstream stream) {
    if (passes_kernels(stream)) spin_start = 0;
    return copy(to, from, bytes, stream);
}

// Gibibytes of zeros then take no memory.
static CUresult set_8(void *to, uint8_t value, size_t count, CUstream stream) {
    size_t pages = value ? 0 : count / MIB * MIB;
    if (madvise(to, pages, MADV_REMOVE) != 0) pages = 0;
    memset((char *)to + pages, value, count - pages);
    return sticky_error;
}

static CUresult set_16(uint16_t *to, uint16_t value, size_t count, CUstream stream) {
    for (size_t i = 0; i < count; i++) to[i] = value;
    return sticky_error;
}

static CUresult set_32(uint32_t *to, uint32_t value, size_t count, CUstream stream) {
    for (size_t i = 0; i < count; i++) to[i] = value;
    return sticky_error;
}

// Code

// CUDA 13 changed the format of machine code for the cards that CUDA 12 has too.
static CUresult check_cubin(const unsigned char *header) {
    bool is_of_13 = header[EI_ABIVERSION] >= 8 && setting("ARCHITECTURE", 75) < 100;
    return is_of_13 && setting("DRIVER", 13000) < 13000 ? CUDA_ERROR_INVALID_IMAGE : CUDA_SUCCESS;
}

static CUresult check_ptx(const char *ptx) {
    const char *version = strstr(ptx, ".version "), *target = strstr(ptx, ".target sm_");
    if (!version || !target) return CUDA_ERROR_INVALID_PTX;
    char *dot;
    long number = 10 * strtol(strchr(version, ' '), &dot, 10);
    if (number + strtol(dot + 1, NULL, 10) > setting("PTX", 99))
        return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    bool is_too_new = strtol(strchr(target, '_') + 1, NULL, 10) > setting("ARCHITECTURE", 75);
    return is_too_new ? CUDA_ERROR_INVALID_PTX : CUDA_SUCCESS;
}

static CUresult load(CUmodule *module, const void *image, unsigned count, void *options,
                     void *values) {
    *module = (CUmodule)1;
    return strncmp(image, ELFMAG, SELFMAG) == 0 ? check_cubin(image) : check_ptx(image);
}

static CUresult add_to_link(CUlinkState link, int type, const char *ptx) {
    return check_ptx(ptx);
}

static CUresult complete_link(CUlinkState link, const void **cubin, size_t *size) {
    static const char header[EI_NIDENT] = ELFMAG;
    *cubin = header;
    *size = sizeof header;
    return CUDA_SUCCESS;
}

static CUresult get_function(char **function, CUmodule module, const char *name) {
    *function = strdup(name);
    return CUDA_SUCCESS;
}

static CUresult get_function_attribute(int *value, CUfunction_attribute attribute, char *function) {
    *value = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0;
    return CUDA_SUCCESS;
}

static CUresult launch(const char *name, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                       unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                       CUstream stream, void **params) {
    if (strstr(name, "add")) {
        int *sum, addend;
        memcpy(&sum, params[0], sizeof sum);
        memcpy(&addend, params[1], sizeof addend);
        *sum += addend;
    }
    if (strstr(name, "spin")) spin_start = milliseconds();
    if (strstr(name, "crash")) sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
    return CUDA_SUCCESS;
}

// The look-up

static CUresult succeed(void) {
    return CUDA_SUCCESS;
}

static CUresult refuse(void) {
    return CUDA_ERROR_NOT_SUPPORTED;
}

// clang-format off
static const struct {
    const char *name;
    void *function;
} functions[] = {
    {"cuInit", init}, {"cuDriverGetVersion", get_version}, {"cuGetErrorString", get_error_string},
    {"cuDeviceGetCount", get_count}, {"cuDeviceGet", succeed}, {"cuDeviceGetName", get_name},
    {"cuDeviceGetAttribute", get_attribute}, {"cuDevicePrimaryCtxRetain", retain_context},
    {"cuCtxSetCurrent", succeed}, {"cuCtxSetLimit", succeed}, {"cuDeviceTotalMem", get_total},
    {"cuMemGetInfo", get_free}, {"cuMemGetAllocationGranularity", get_granularity},
    {"cuMemAddressReserve", reserve}, {"cuMemAddressFree", free_addresses}, {"cuMemCreate", create},
    {"cuMemRelease", release}, {"cuMemExportToShareableHandle", export},
    {"cuMemImportFromShareableHandle", import}, {"cuMemMap", map}, {"cuMemSetAccess", set_access},
    {"cuMemUnmap", unmap}, {"cuMemAllocHost", allocate_on_host}, {"cuStreamCreate", create_stream},
    {"cuStreamQuery", query}, {"cuStreamSynchronize", synchronize}, {"cuMemcpyAsync", copy},
    {"cuMemcpyDtoHAsync", copy}, {"cuMemcpyHtoDAsync", upload}, {"cuMemsetD8Async", set_8},
    {"cuMemsetD16Async", set_16}, {"cuMemsetD32Async", set_32}, {"cuEventCreate", succeed},
    {"cuEventRecord", succeed}, {"cuEventElapsedTime", succeed}, {"cuLinkCreate", succeed},
    {"cuLinkAddData", add_to_link}, {"cuLinkComplete", complete_link}, {"cuModuleLoadDataEx", load},
    {"cuModuleUnload", succeed}, {"cuModuleGetFunction", get_function},
    {"cuFuncGetAttribute", get_function_attribute}, {"cuLaunchKernel", launch},
    {"cuArray3DCreate", succeed}, {"cuArrayDestroy", succeed}, {"cuMemcpy3DAsync", succeed},
    {"cuTexObjectCreate", succeed}, {"cuTexObjectDestroy", succeed},
    {"cuGetProcAddress", cuGetProcAddress},
};
// clang-format on

// Like the real one, it gives nothing to a caller that asks for a later release than its own.
EXPORTED CUresult cuGetProcAddress(const char *symbol, void **pfn, int cudaVersion,
                                   cuuint64_t flags, CUdriverProcAddressQueryResult *symbolStatus) {
    *pfn = NULL;
    if (cudaVersion > 12000 && cudaVersion > setting("DRIVER", 13000))
        return CUDA_ERROR_INVALID_VALUE;
    *pfn = refuse;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (strcmp(functions[i].name, symbol) == 0) *pfn = functions[i].function;
    if (symbolStatus) *symbolStatus = CU_GET_PROC_ADDRESS_SUCCESS;
    return CUDA_SUCCESS;
}
// NOLINTEND(misc-unused-parameters)
