// Kernel launches, and questions about kernels.
#include "cudart/child_limits.h"
#include "cudart/stream.h"

typedef struct LaunchConfiguration {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
    const void *return_address;
} LaunchConfiguration;

// A launch's arguments are evaluated after its configuration is pushed, and may launch too.
enum { MAX_NESTING = 64 };
static _Thread_local LaunchConfiguration configurations[MAX_NESTING];
static _Thread_local unsigned configuration_count;
static _Thread_local const void *chevrons_site; // of the `<<< >>>` whose stub is running

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
    configurations[configuration_count++ % MAX_NESTING] =
        (LaunchConfiguration){grid, block, shared_bytes, stream, __builtin_return_address(0)};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                       void *stream) {
    if (!configuration_count)
        return CALL(call_refuse(cudaErrorMissingConfiguration,
                                "a kernel was called with no `<<<blocks, threads>>>`"));
    const LaunchConfiguration *configuration = &configurations[--configuration_count % MAX_NESTING];
    *grid = configuration->grid;
    *block = configuration->block;
    *shared_bytes = configuration->shared_bytes;
    *(cudaStream_t *)stream = configuration->stream;
    chevrons_site = configuration->return_address;
    return cudaSuccess;
}

static cudaError_t launch_kernel(const void *function, dim3 grid, dim3 block, void **arguments,
                                 size_t shared_bytes, cudaStream_t stream, bool is_cooperative) {
    static char params[PROTOCOL_MAX_PAYLOAD];
    KernelSymbol *kernel;
    StreamWork work;
    cudaError_t code = symbols_find_kernel(function, &kernel);
    if (!code) code = work_make_launch(&work, kernel, grid, block, shared_bytes, arguments, params);
    if (code) return code;
    work.launch.shape.is_cooperative = is_cooperative;
    return stream_submit(stream, &work);
}

// A stub calls it in the name of the `<<< >>>` that called the stub.
cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream) {
    const void *site = chevrons_site ? chevrons_site : __builtin_return_address(0);
    chevrons_site = NULL;
    if (!call_begin(__func__, site)) return call_end(call_sticky_error());
    return call_end(launch_kernel(func, gridDim, blockDim, args, sharedMem, stream, false));
}

cudaError_t cudaLaunchCooperativeKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                                        size_t sharedMem, cudaStream_t stream) {
    return CALL(launch_kernel(func, gridDim, blockDim, args, sharedMem, stream, true));
}

// A handle is a cudaKernel_t, which CUDA 12.0 does not declare.
cudaError_t __cudaGetKernel(const void **kernel, const void *function) {
    *kernel = function;
    return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared_bytes, cudaStream_t stream) {
    return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

static cudaError_t launch_configured(const cudaLaunchConfig_t *config, const void *function,
                                     void **arguments) {
    if (!config) return call_refuse_null();
    bool is_cooperative = false;
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const cudaLaunchAttribute *attribute = &config->attrs[i];
        if (attribute->id == cudaLaunchAttributeClusterDimension)
            call_unsupported("a launch in clusters");
        if (attribute->id == cudaLaunchAttributeCooperative)
            is_cooperative = attribute->val.cooperative;
    }
    return launch_kernel(function, config->gridDim, config->blockDim, arguments,
                         config->dynamicSmemBytes, config->stream, is_cooperative);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *func, void **args) {
    return CALL(launch_configured(config, func, args));
}

static cudaError_t ask_resources(const void *function, int block_threads, size_t shared_bytes,
                                 ProtocolResources *resources) {
    KernelSymbol *kernel;
    cudaError_t code = symbols_find_kernel(function, &kernel);
    if (code) return code;
    ProtocolRequest request = {.kind = PROTOCOL_RESOURCES,
                               .launch = {.kernel = kernel->number,
                                          .block = {block_threads, 1, 1},
                                          .shared_bytes = shared_bytes}};
    code = call_ask(&request, NULL, NULL);
    memcpy(resources, call_memory()->data, sizeof *resources);
    return code;
}

static cudaError_t give_attributes(struct cudaFuncAttributes *attributes, const void *function) {
    ProtocolResources resources;
    cudaError_t code = ask_resources(function, 1, 0, &resources);
    if (code) return code;
    struct cudaFuncAttributes known = {.sharedSizeBytes = resources.shared_bytes,
                                       .constSizeBytes = resources.constant_bytes,
                                       .localSizeBytes = resources.local_bytes,
                                       .maxThreadsPerBlock = (int)resources.max_block_threads,
                                       .numRegs = (int)resources.registers,
                                       .ptxVersion = (int)resources.architecture,
                                       .binaryVersion = (int)resources.architecture,
                                       .maxDynamicSharedSizeBytes =
                                           (int)resources.max_dynamic_shared_bytes,
                                       .preferredShmemCarveout = cudaSharedmemCarveoutDefault};
    return CALL_GIVE(attributes, known);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func) {
    return CALL(give_attributes(attr, func));
}

static cudaError_t give_occupancy(int *blocks, const void *function, int block_threads,
                                  size_t shared_bytes) {
    if (block_threads < 1)
        return call_refuse(cudaErrorInvalidValue, "a block cannot have %d threads", block_threads);
    ProtocolResources resources;
    cudaError_t code = ask_resources(function, block_threads, shared_bytes, &resources);
    return code ? code : CALL_GIVE(blocks, (int)resources.resident_blocks);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, const void *func,
                                                          int blockSize, size_t dynamicSMemSize) {
    return CALL(give_occupancy(numBlocks, func, blockSize, dynamicSMemSize));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *numBlocks, const void *func,
                                                                   int blockSize,
                                                                   size_t dynamicSMemSize,
                                                                   unsigned flags) {
    (void)flags;
    return CALL(give_occupancy(numBlocks, func, blockSize, dynamicSMemSize));
}

// The other attributes are hints.
static cudaError_t set_attribute(const void *function, enum cudaFuncAttribute attribute,
                                 int value) {
    KernelSymbol *kernel;
    cudaError_t code = symbols_find_kernel(function, &kernel);
    if (code || attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return code;
    kernel->accepted = (ProtocolLaunch){0};
    ProtocolRequest request = {.kind = PROTOCOL_ALLOW_SHARED,
                               .launch = {.kernel = kernel->number, .shared_bytes = value}};
    code = call_ask(&request, NULL, NULL);
    if (!code) child_limits.shared_bytes = MAX(child_limits.shared_bytes, (size_t)value);
    return code;
}

cudaError_t cudaFuncSetAttribute(const void *func, enum cudaFuncAttribute attr, int value) {
    return CALL(set_attribute(func, attr, value));
}

cudaError_t cudaFuncSetCacheConfig(const void *func, enum cudaFuncCache cacheConfig) {
    KernelSymbol *kernel;
    (void)cacheConfig;
    return CALL(symbols_find_kernel(func, &kernel));
}

cudaError_t cudaFuncSetSharedMemConfig(const void *func, enum cudaSharedMemConfig config) {
    KernelSymbol *kernel;
    (void)config;
    return CALL(symbols_find_kernel(func, &kernel));
}
