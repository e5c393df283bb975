// What the device says of itself. A feature that curepl cannot serve is reported as absent.
#include "cudart/device.h"
#include "cudart/releases.h"
#include "cudart/texture_limits.h"

enum { DEFAULT_SHARED_BYTES = 48 << 10, POLICY_WINDOW_BYTES = 128 << 20 };

static const ProtocolCard *find_card(void) {
    static ProtocolCard card;
    if (card.name[0]) return &card;
    call_ask(&(ProtocolRequest){.kind = PROTOCOL_DESCRIBE_CARD}, NULL, NULL);
    return memcpy(&card, call_memory()->data, sizeof card);
}

int device_architecture(void) {
    return find_card()->info.architecture;
}

static struct cudaDeviceProp make_properties(const ProtocolCard *card) {
    const DeviceInfo *info = &card->info;
    // Such hints change no result, so they are accepted, within an H100's limits, and ignored.
    bool has_cache_hints = info->architecture >= 80;
    struct cudaDeviceProp properties = {
        .major = info->architecture / 10,
        .minor = info->architecture % 10,
        .totalGlobalMem = info->memory_bytes,
        .totalConstMem = info->constant_bytes,
        .memoryBusWidth = (int)info->memory_bus_bits,
        .l2CacheSize = (int)info->cache_bytes,
        .persistingL2CacheMaxSize = has_cache_hints ? (int)(info->cache_bytes / 8 * 5) : 0,
        .accessPolicyMaxWindowSize = has_cache_hints ? POLICY_WINDOW_BYTES : 0,
        .memPitch = INT32_MAX,
        .textureAlignment = TEXTURE_ALIGNMENT,
        .texturePitchAlignment = TEXTURE_PITCH_ALIGNMENT,
        .surfaceAlignment = TEXTURE_ALIGNMENT,

        .warpSize = WARP_LANES,
        .maxThreadsPerBlock = (int)info->max_block_threads,
        .maxThreadsDim = {(int)info->max_block.x, (int)info->max_block.y, (int)info->max_block.z},
        .maxGridSize = {(int)info->max_grid.x, (int)info->max_grid.y, (int)info->max_grid.z},
        .regsPerBlock = (int)info->multiprocessor_registers,
        .sharedMemPerBlock = DEFAULT_SHARED_BYTES,
        .sharedMemPerBlockOptin = info->max_shared_bytes,
        .reservedSharedMemPerBlock = info->reserved_shared_bytes,

        .multiProcessorCount = (int)info->multiprocessors,
        .maxThreadsPerMultiProcessor = (int)info->multiprocessor_threads,
        .maxBlocksPerMultiProcessor = (int)info->multiprocessor_blocks,
        .regsPerMultiprocessor = (int)info->multiprocessor_registers,
        .sharedMemPerMultiprocessor = info->multiprocessor_shared_bytes,

        .asyncEngineCount = 2,
        .concurrentKernels = 1,
        .cooperativeLaunch = 1,
        .streamPrioritiesSupported = 1,
        .computePreemptionSupported = 1,
        .globalL1CacheSupported = 1,
        .localL1CacheSupported = 1,
        .unifiedAddressing = 1,
        .canMapHostMemory = 1,
        .hostRegisterSupported = 1,
        .canUseHostPointerForRegisteredMem = 1,
        .managedMemory = 1,
        .concurrentManagedAccess = 1,
        .memoryPoolsSupported = 1,
    };
    texture_limits_put(&properties);
    memcpy(properties.name, card->name, sizeof properties.name);
    return properties;
}

// Those that are not named are of features that are absent.
static size_t attribute_of(enum cudaDeviceAttr attribute) {
    const ProtocolCard *card = find_card();
    struct cudaDeviceProp p = make_properties(card);
    switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: return p.major;
    case cudaDevAttrComputeCapabilityMinor: return p.minor;
    case cudaDevAttrClockRate: return card->info.clock_khz;
    case cudaDevAttrMemoryClockRate: return card->info.memory_clock_khz;
    case cudaDevAttrKernelExecTimeout: return card->info.has_watchdog;
    case cudaDevAttrTotalConstantMemory: return p.totalConstMem;
    case cudaDevAttrGlobalMemoryBusWidth: return p.memoryBusWidth;
    case cudaDevAttrL2CacheSize: return p.l2CacheSize;
    case cudaDevAttrMaxPersistingL2CacheSize: return p.persistingL2CacheMaxSize;
    case cudaDevAttrMaxAccessPolicyWindowSize: return p.accessPolicyMaxWindowSize;
    case cudaDevAttrMaxPitch: return p.memPitch;
    case cudaDevAttrTextureAlignment: return p.textureAlignment;
    case cudaDevAttrTexturePitchAlignment: return p.texturePitchAlignment;
    case cudaDevAttrSurfaceAlignment: return p.surfaceAlignment;
    case cudaDevAttrWarpSize: return p.warpSize;
    case cudaDevAttrMaxThreadsPerBlock: return p.maxThreadsPerBlock;
    case cudaDevAttrMaxBlockDimX: return p.maxThreadsDim[0];
    case cudaDevAttrMaxBlockDimY: return p.maxThreadsDim[1];
    case cudaDevAttrMaxBlockDimZ: return p.maxThreadsDim[2];
    case cudaDevAttrMaxGridDimX: return p.maxGridSize[0];
    case cudaDevAttrMaxGridDimY: return p.maxGridSize[1];
    case cudaDevAttrMaxGridDimZ: return p.maxGridSize[2];
    case cudaDevAttrMaxRegistersPerBlock: return p.regsPerBlock;
    case cudaDevAttrMaxSharedMemoryPerBlock: return p.sharedMemPerBlock;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return p.sharedMemPerBlockOptin;
    case cudaDevAttrReservedSharedMemoryPerBlock: return p.reservedSharedMemPerBlock;
    case cudaDevAttrMultiProcessorCount: return p.multiProcessorCount;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return p.maxThreadsPerMultiProcessor;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return p.maxBlocksPerMultiProcessor;
    case cudaDevAttrMaxRegistersPerMultiprocessor: return p.regsPerMultiprocessor;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return p.sharedMemPerMultiprocessor;
    case cudaDevAttrAsyncEngineCount: return p.asyncEngineCount;
    case cudaDevAttrGpuOverlap: return p.asyncEngineCount > 0;
    case cudaDevAttrConcurrentKernels: return p.concurrentKernels;
    case cudaDevAttrCooperativeLaunch: return p.cooperativeLaunch;
    case cudaDevAttrStreamPrioritiesSupported: return p.streamPrioritiesSupported;
    case cudaDevAttrComputePreemptionSupported: return p.computePreemptionSupported;
    case cudaDevAttrGlobalL1CacheSupported: return p.globalL1CacheSupported;
    case cudaDevAttrLocalL1CacheSupported: return p.localL1CacheSupported;
    case cudaDevAttrUnifiedAddressing: return p.unifiedAddressing;
    case cudaDevAttrCanMapHostMemory: return p.canMapHostMemory;
    case cudaDevAttrHostRegisterSupported: return p.hostRegisterSupported;
    case cudaDevAttrCanUseHostPointerForRegisteredMem: return p.canUseHostPointerForRegisteredMem;
    case cudaDevAttrManagedMemory: return p.managedMemory;
    case cudaDevAttrConcurrentManagedAccess: return p.concurrentManagedAccess;
    case cudaDevAttrMemoryPoolsSupported: return p.memoryPoolsSupported;
    default: return texture_limits_find(attribute);
    }
}

static cudaError_t give_properties(void *to, int device, int major) {
    cudaError_t code = device_check_number(device);
    if (code) return code;
    if (!to) return call_refuse_null();
    struct cudaDeviceProp properties = make_properties(find_card());
    releases_put_properties(to, major, &properties, attribute_of);
    return cudaSuccess;
}

// CUDA 12's headers give this one a name of its own.
cudaError_t get_properties_12(void *to, int device) __asm__("cudaGetDeviceProperties_v2");
cudaError_t get_properties_12(void *to, int device) {
    CALL_BEGIN_AS("cudaGetDeviceProperties");
    return call_end(give_properties(to, device, 12));
}

cudaError_t get_properties_13(void *to, int device) FORM_13(cudaGetDeviceProperties);
cudaError_t get_properties_13(void *to, int device) {
    CALL_BEGIN_AS("cudaGetDeviceProperties");
    return call_end(give_properties(to, device, 13));
}

static cudaError_t give_attribute(int *value, enum cudaDeviceAttr attribute, int device) {
    if ((int)attribute < 1 || attribute >= cudaDevAttrMax)
        return call_refuse(cudaErrorInvalidValue, "%d is not a cudaDeviceAttr", attribute);
    cudaError_t code = device_check_number(device);
    return code ? code : CALL_GIVE(value, (int)attribute_of(attribute));
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device) {
    return CALL_ALWAYS(give_attribute(value, attr, device));
}

static int driver_version(void) {
    const DeviceInfo *info = &find_card()->info;
    return info->is_simulator ? CUDART_VERSION : info->driver_version;
}

cudaError_t cudaDriverGetVersion(int *driverVersion) {
    return CALL_ALWAYS(CALL_GIVE(driverVersion, driver_version()));
}
