// The calls that allocate and free memory, and that ask about it.
#include "cudart/memory.h"

#include "base/text.h"
#include "cudart/arrays.h"
#include "cudart/registered.h"
#include "cudart/releases.h"
#include "cudart/stream.h"
#include "cudart/windows.h"

enum { PITCH_ALIGNMENT = 512 };

static _Thread_local const char *next_name, *next_type;

// The build calls this before an allocation. `type` is the `typeid` name of an element.
void curepl_name_pointer(const char *name, const char *type) {
    next_name = name;
    next_type = type;
}

cudaError_t memory_allocate(void **pointer, ProtocolAllocation allocation) {
    Text label = {0};
    text_printf(&label, "%s %s", next_name ? next_name : "", next_type ? next_type : "");
    curepl_name_pointer(NULL, NULL);
    ProtocolRequest request = {.kind = PROTOCOL_ALLOCATE, .allocation = allocation};
    ProtocolReply reply = {0};
    cudaError_t code = pointer ? call_ask_about(&request, label.chars, &reply) : call_refuse_null();
    text_free(&label);
    if (pointer) *pointer = (void *)reply.values[0];
    return code;
}

static cudaError_t allocate_now(void **pointer, ProtocolMemory memory, size_t bytes) {
    cudaError_t code = stream_forbid_capture();
    return code ? code : memory_allocate(pointer, (ProtocolAllocation){memory, .bytes = bytes});
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    return CALL(allocate_now(devPtr, PROTOCOL_DEVICE, size));
}

cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned flags) {
    (void)flags;
    return CALL(allocate_now(devPtr, PROTOCOL_MANAGED, size));
}

cudaError_t cudaMallocHost(void **ptr, size_t size) {
    return CALL(allocate_now(ptr, PROTOCOL_PINNED, size));
}

static cudaError_t allocate_pinned(void **pointer, size_t bytes, unsigned flags) {
    cudaError_t code = call_check_flags(flags, cudaHostAllocPortable | cudaHostAllocMapped |
                                                   cudaHostAllocWriteCombined);
    return code ? code : allocate_now(pointer, PROTOCOL_PINNED, bytes);
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags) {
    return CALL(allocate_pinned(pHost, size, flags));
}

static cudaError_t allocate_rows(void **pointer, size_t *pitch, size_t width, size_t rows) {
    if (!pitch) return call_refuse_null();
    *pitch = mem_align_up(width, PITCH_ALIGNMENT);
    ProtocolAllocation allocation = {.memory = PROTOCOL_DEVICE, .pitch = *pitch};
    if (__builtin_mul_overflow(*pitch, rows, &allocation.bytes)) allocation.bytes = UINT64_MAX;
    return memory_allocate(pointer, allocation);
}

cudaError_t cudaMallocPitch(void **devPtr, size_t *pitch, size_t width, size_t height) {
    return CALL(allocate_rows(devPtr, pitch, width, height));
}

static cudaError_t allocate_volume(struct cudaPitchedPtr *volume, struct cudaExtent extent) {
    if (!volume) return call_refuse_null();
    volume->xsize = extent.width;
    volume->ysize = extent.height;
    return allocate_rows(&volume->ptr, &volume->pitch, extent.width, extent.height * extent.depth);
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *pitchedDevPtr, struct cudaExtent extent) {
    return CALL(allocate_volume(pitchedDevPtr, extent));
}

static cudaError_t release(ProtocolRequest *request) {
    if (!request->free.address) return cudaSuccess;
    request->kind = PROTOCOL_FREE;
    windows_close_all();
    return call_ask(request, NULL, NULL);
}

static cudaError_t free_now(void *pointer, bool is_pinned) {
    if (arrays_have(pointer))
        return call_refuse(cudaErrorInvalidValue, "a CUDA array is freed with cudaFreeArray");
    cudaError_t code = stream_forbid_capture();
    return code ? code : release(&(ProtocolRequest){.free = {(uintptr_t)pointer, is_pinned}});
}

cudaError_t memory_release(uint64_t address) {
    return free_now((void *)address, false);
}

cudaError_t cudaFree(void *devPtr) {
    return CALL(free_now(devPtr, false));
}

cudaError_t cudaFreeHost(void *ptr) {
    return CALL(free_now(ptr, true));
}

// Under capture, the memory is allocated once, and serves every launch of the graph.
static cudaError_t allocate_in_stream(void **pointer, size_t bytes, cudaStream_t handle) {
    ProgramStream *stream;
    cudaError_t code = stream_find(handle, &stream);
    return code ? code
                : memory_allocate(pointer, (ProtocolAllocation){PROTOCOL_DEVICE, .bytes = bytes});
}

cudaError_t cudaMallocAsync(void **devPtr, size_t size, cudaStream_t hStream) {
    return CALL(allocate_in_stream(devPtr, size, hStream));
}

cudaError_t cudaMallocFromPoolAsync(void **ptr, size_t size, cudaMemPool_t memPool,
                                    cudaStream_t stream) {
    (void)memPool;
    return CALL(allocate_in_stream(ptr, size, stream));
}

static cudaError_t free_in_stream(void *pointer, cudaStream_t handle) {
    ProgramStream *stream;
    cudaError_t code = stream_find(handle, &stream);
    if (code || stream->capture) return code;
    return release(&(ProtocolRequest){.free = {.address = (uintptr_t)pointer, .is_async = true}});
}

cudaError_t cudaFreeAsync(void *devPtr, cudaStream_t hStream) {
    return CALL(free_in_stream(devPtr, hStream));
}

static cudaError_t give_memory_info(size_t *free_bytes, size_t *total_bytes) {
    ProtocolReply reply;
    cudaError_t code = call_ask(&(ProtocolRequest){.kind = PROTOCOL_MEMORY_INFO}, NULL, &reply);
    if (free_bytes) *free_bytes = reply.values[0];
    if (total_bytes) *total_bytes = reply.values[1];
    return code;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    return CALL(give_memory_info(free, total));
}

static ProtocolMemory locate(const void *pointer) {
    if (registered_has(pointer)) return PROTOCOL_PINNED;
    ProtocolRequest request = {.kind = PROTOCOL_LOCATE, .range = {.address = (uintptr_t)pointer}};
    ProtocolReply reply;
    call_ask(&request, NULL, &reply);
    return reply.values[0];
}

static cudaError_t give_attributes(struct cudaPointerAttributes *attributes, const void *pointer) {
    static const enum cudaMemoryType types[] = {[PROTOCOL_PAGEABLE] = cudaMemoryTypeUnregistered,
                                                [PROTOCOL_DEVICE] = cudaMemoryTypeDevice,
                                                [PROTOCOL_PINNED] = cudaMemoryTypeHost,
                                                [PROTOCOL_MANAGED] = cudaMemoryTypeManaged};
    ProtocolMemory memory = locate(pointer);
    struct cudaPointerAttributes found = {.type = types[memory]};
    if (memory != PROTOCOL_DEVICE) found.hostPointer = (void *)pointer;
    if (memory == PROTOCOL_PAGEABLE)
        found.device = cudaInvalidDeviceId;
    else
        found.devicePointer = (void *)pointer;
    if (!attributes) return call_refuse_null();
    // The program's struct ends here if it was built with CUDA 12's headers.
    memcpy(attributes, &found,
           offsetof(struct cudaPointerAttributes, hostPointer) + sizeof(void *));
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *ptr) {
    return CALL(give_attributes(attributes, ptr));
}

static cudaError_t give_device_pointer(void **device_pointer, void *host_pointer) {
    ProtocolMemory memory = locate(host_pointer);
    if (memory == PROTOCOL_PINNED || memory == PROTOCOL_MANAGED)
        return CALL_GIVE(device_pointer, host_pointer);
    return call_refuse(cudaErrorInvalidValue,
                       "that memory is not from cudaHostAlloc, cudaMallocHost or cudaHostRegister");
}

cudaError_t cudaHostGetDevicePointer(void **pDevice, void *pHost, unsigned flags) {
    (void)flags;
    return CALL(give_device_pointer(pDevice, pHost));
}

// Managed memory moves when it is needed, so hints about it are only checked.
static cudaError_t take_hint(const void *pointer, cudaStream_t handle) {
    ProgramStream *stream;
    if (locate(pointer) != PROTOCOL_MANAGED)
        return call_refuse(cudaErrorInvalidValue, "that memory is not from cudaMallocManaged");
    return handle ? stream_find(handle, &stream) : cudaSuccess;
}

// These are hints, most of whose arguments change nothing here.
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *devPtr, size_t length,
                                     unsigned flags) {
    return CALL(take_hint(devPtr, stream));
}

cudaError_t prefetch_12(const void *devPtr, size_t count, int dstDevice, cudaStream_t stream)
    FORM_12(cudaMemPrefetchAsync);
cudaError_t prefetch_12(const void *devPtr, size_t count, int dstDevice, cudaStream_t stream) {
    return CALL_AS("cudaMemPrefetchAsync", take_hint(devPtr, stream));
}

cudaError_t prefetch_13(const void *devPtr, size_t count, struct cudaMemLocation location,
                        unsigned flags, cudaStream_t stream) FORM_13(cudaMemPrefetchAsync);
cudaError_t prefetch_13(const void *devPtr, size_t count, struct cudaMemLocation location,
                        unsigned flags, cudaStream_t stream) {
    return CALL_AS("cudaMemPrefetchAsync", take_hint(devPtr, stream));
}

// The releases differ only in an argument that follows these.
cudaError_t advise(const void *devPtr, size_t count) FORM_13(cudaMemAdvise);
cudaError_t advise(const void *devPtr, size_t count) {
    return CALL_AS("cudaMemAdvise", take_hint(devPtr, NULL));
}
// NOLINTEND(misc-unused-parameters)
