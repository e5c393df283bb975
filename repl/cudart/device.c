#include "cudart/device.h"

#include "cudart/child_limits.h"
#include "cudart/registered.h"
#include "cudart/stream.h"
#include "cudart/windows.h"

enum { HEAP_BYTES = 8 << 20 };

static unsigned device_flags = cudaDeviceMapHost;
static enum cudaFuncCache cache_preference;

// A program reads back what it has set. The device's own limits are fixed.
static size_t limits[] = {[cudaLimitStackSize] = 1024,
                          [cudaLimitPrintfFifoSize] = 1 << 20,
                          [cudaLimitMallocHeapSize] = HEAP_BYTES,
                          [cudaLimitDevRuntimePendingLaunchCount] = 2048,
                          [cudaLimitMaxL2FetchGranularity] = 64,
                          [cudaLimitPersistingL2CacheSize] = 0};

cudaError_t device_check_number(int device) {
    if (!device) return cudaSuccess;
    return call_refuse(cudaErrorInvalidDevice,
                       "there is no device %d, since under curepl a program has only device 0",
                       device);
}

cudaError_t cudaGetDeviceCount(int *count) {
    return CALL_ALWAYS(CALL_GIVE(count, 1));
}

cudaError_t cudaGetDevice(int *device) {
    return CALL_ALWAYS(CALL_GIVE(device, 0));
}

cudaError_t cudaSetDevice(int device) {
    return CALL_ALWAYS(device_check_number(device));
}

cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *prop) {
    return CALL_ALWAYS(prop ? CALL_GIVE(device, 0) : call_refuse_null());
}

static cudaError_t set_flags(unsigned flags) {
    cudaError_t code = call_check_flags(flags, cudaDeviceMask);
    if (!code) device_flags = flags | cudaDeviceMapHost;
    return code;
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
    return CALL(set_flags(flags));
}

cudaError_t cudaGetDeviceFlags(unsigned *flags) {
    return CALL(CALL_GIVE(flags, device_flags));
}

static cudaError_t synchronize_device(void) {
    cudaError_t code = stream_forbid_capture();
    return code ? code : work_synchronize(PROTOCOL_OF_DEVICE, (ProtocolStream){0}, 0);
}

cudaError_t cudaDeviceSynchronize(void) {
    return CALL(synchronize_device());
}

static cudaError_t reset_device(void) {
    windows_close_all();
    registered_forget_all();
    call_forget_errors();
    return call_ask(&(ProtocolRequest){.kind = PROTOCOL_RESET}, NULL, NULL);
}

cudaError_t cudaDeviceReset(void) {
    return CALL_ALWAYS(reset_device());
}

// Only CUDA 12 declares these two.
cudaError_t cudaThreadSynchronize(void) {
    return CALL(synchronize_device());
}

cudaError_t cudaThreadExit(void) {
    return CALL_ALWAYS(reset_device());
}

static cudaError_t refuse_limit(enum cudaLimit limit) {
    return call_refuse(cudaErrorInvalidValue, "%d is not a cudaLimit", limit);
}

static cudaError_t refuse_sync_depth(void) {
    return call_refuse(cudaErrorUnsupportedLimit, "cudaLimitDevRuntimeSyncDepth is gone, since a "
                                                  "kernel can no longer wait for its children");
}

static cudaError_t set_limit(enum cudaLimit limit, size_t value) {
    if ((unsigned)limit >= COUNT_OF(limits)) return refuse_limit(limit);
    if (limit == cudaLimitDevRuntimeSyncDepth) return refuse_sync_depth();
    limits[limit] = value;
    if (limit == cudaLimitDevRuntimePendingLaunchCount) child_limits.pending_launches = value;
    if (limit != cudaLimitMallocHeapSize || value <= HEAP_BYTES) return cudaSuccess;
    call_warn("under curepl the kernels' heap stays at 8 MiB, and past that their "
              "malloc gives a null pointer");
    return cudaSuccess;
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value) {
    return CALL(set_limit(limit, value));
}

static cudaError_t give_limit(size_t *value, enum cudaLimit limit) {
    if ((unsigned)limit >= COUNT_OF(limits)) return refuse_limit(limit);
    if (limit == cudaLimitDevRuntimeSyncDepth) return refuse_sync_depth();
    return CALL_GIVE(value, limits[limit]);
}

cudaError_t cudaDeviceGetLimit(size_t *pValue, enum cudaLimit limit) {
    return CALL(give_limit(pValue, limit));
}

cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache cacheConfig) {
    return CALL(cache_preference = cacheConfig, cudaSuccess);
}

cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache *pCacheConfig) {
    return CALL(CALL_GIVE(pCacheConfig, cache_preference));
}

// Banks have had a fixed size since Maxwell, and asking for another has no effect.
cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig config) {
    (void)config;
    return CALL(cudaSuccess);
}

cudaError_t cudaDeviceGetSharedMemConfig(enum cudaSharedMemConfig *pConfig) {
    return CALL(CALL_GIVE(pConfig, cudaSharedMemBankSizeFourByte));
}

cudaError_t cudaCtxResetPersistingL2Cache(void) {
    return CALL(cudaSuccess);
}

static cudaError_t give_peer_access(int *can_access, int device, int peer) {
    cudaError_t code = device_check_number(device ? device : peer);
    return code ? code : CALL_GIVE(can_access, 0);
}

cudaError_t cudaDeviceCanAccessPeer(int *canAccessPeer, int device, int peerDevice) {
    return CALL_ALWAYS(give_peer_access(canAccessPeer, device, peerDevice));
}

static cudaError_t refuse_peer(int peer, cudaError_t code) {
    if (peer) return device_check_number(peer);
    return call_refuse(code, "a device is not its own peer");
}

cudaError_t cudaDeviceEnablePeerAccess(int peerDevice, unsigned flags) {
    (void)flags;
    return CALL(refuse_peer(peerDevice, cudaErrorPeerAccessUnsupported));
}

cudaError_t cudaDeviceDisablePeerAccess(int peerDevice) {
    return CALL(refuse_peer(peerDevice, cudaErrorPeerAccessNotEnabled));
}

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion) {
    return CALL_ALWAYS(CALL_GIVE(runtimeVersion, CUDART_VERSION));
}

// They do nothing when no profiler is attached.
cudaError_t cudaProfilerStart(void) {
    return CALL(cudaSuccess);
}

cudaError_t cudaProfilerStop(void) {
    return CALL(cudaSuccess);
}
