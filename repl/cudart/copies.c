// The calls that copy and fill memory.
#include "cudart/device.h"
#include "cudart/stream.h"
#include "cudart/transfer.h"

// The build calls this before `function`, if that is given `sizeof variable` for its `elements`.
// An array holds its elements itself, and a pointer or a std::vector does not.
void curepl_check_sizeof(const char *function, const char *name, const volatile void *variable,
                         size_t bytes, const volatile void *elements) {
    if ((uintptr_t)elements - (uintptr_t)variable < bytes) return;
    call_begin(function, __builtin_return_address(0));
    call_ask_about(&(ProtocolRequest){.kind = PROTOCOL_SIZEOF, .range.bytes = bytes}, name, NULL);
    call_set_site((CallSite){0});
    call_unlock();
}

static cudaError_t copy_now(ProtocolCopy copy) {
    return stream_submit(NULL, &(StreamWork){WORK_COPY, call_site(), .copy = copy});
}

static cudaError_t copy_in_stream(ProtocolCopy copy, cudaStream_t stream) {
    copy.is_async = true;
    return stream_submit(stream, &(StreamWork){WORK_COPY, call_site(), .copy = copy});
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind) {
    return CALL(copy_now(transfer_plain_copy(dst, src, count, kind)));
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return CALL(copy_in_stream(transfer_plain_copy(dst, src, count, kind), stream));
}

static cudaError_t copy_between_peers(void *to, int to_device, const void *from, int from_device,
                                      size_t bytes, cudaStream_t stream) {
    if (to_device || from_device) return device_check_number(to_device ? to_device : from_device);
    return copy_in_stream(transfer_plain_copy(to, from, bytes, cudaMemcpyDeviceToDevice), stream);
}

cudaError_t cudaMemcpyPeer(void *dst, int dstDevice, const void *src, int srcDevice, size_t count) {
    return CALL(copy_between_peers(dst, dstDevice, src, srcDevice, count, NULL));
}

cudaError_t cudaMemcpyPeerAsync(void *dst, int dstDevice, const void *src, int srcDevice,
                                size_t count, cudaStream_t stream) {
    return CALL(copy_between_peers(dst, dstDevice, src, srcDevice, count, stream));
}

static ProtocolCopy pitched_copy(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                 size_t width, size_t height, enum cudaMemcpyKind direction) {
    ProtocolCopy copy = transfer_plain_copy(to, from, width, direction);
    copy.to.pitch = to_pitch;
    copy.from.pitch = from_pitch;
    copy.extent.height = height;
    return copy;
}

cudaError_t cudaMemcpy2D(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                         size_t height, enum cudaMemcpyKind kind) {
    return CALL(copy_now(pitched_copy(dst, dpitch, src, spitch, width, height, kind)));
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream) {
    ProtocolCopy copy = pitched_copy(dst, dpitch, src, spitch, width, height, kind);
    return CALL(copy_in_stream(copy, stream));
}

// `stream` is NULL for a copy that is not asynchronous.
static cudaError_t submit_copy(ProtocolCopy copy, const cudaStream_t *stream) {
    return stream ? copy_in_stream(copy, *stream) : copy_now(copy);
}

static cudaError_t copy_volume(const struct cudaMemcpy3DParms *parameters,
                               const cudaStream_t *stream) {
    ProtocolCopy copy;
    cudaError_t code = transfer_read_parameters(parameters, &copy);
    return code ? code : submit_copy(copy, stream);
}

cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *p) {
    return CALL(copy_volume(p, NULL));
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *p, cudaStream_t stream) {
    return CALL(copy_volume(p, &stream));
}

// The copy has the symbol where its device address belongs.
static cudaError_t copy_with_symbol(ProtocolCopy copy, bool is_to_symbol, size_t offset,
                                    const cudaStream_t *stream) {
    ProtocolRows *side = is_to_symbol ? &copy.to : &copy.from;
    uint64_t bytes;
    cudaError_t code = symbols_find_variable((const void *)side->address, &side->address, &bytes);
    if (code) return code;
    if (offset > bytes)
        return call_refuse(cudaErrorInvalidValue, "the offset is %zu, and the symbol has %zu bytes",
                           offset, (size_t)bytes);
    side->address += offset;
    int backwards = is_to_symbol ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice;
    if (copy.direction == backwards || copy.direction == cudaMemcpyHostToHost)
        return call_refuse(cudaErrorInvalidMemcpyDirection,
                           "the direction is wrong, since a symbol is on the device");
    return submit_copy(copy, stream);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *src, size_t count, size_t offset,
                               enum cudaMemcpyKind kind) {
    ProtocolCopy copy = transfer_plain_copy((void *)symbol, src, count, kind);
    return CALL(copy_with_symbol(copy, true, offset, NULL));
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *src, size_t count,
                                    size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream) {
    ProtocolCopy copy = transfer_plain_copy((void *)symbol, src, count, kind);
    return CALL(copy_with_symbol(copy, true, offset, &stream));
}

cudaError_t cudaMemcpyFromSymbol(void *dst, const void *symbol, size_t count, size_t offset,
                                 enum cudaMemcpyKind kind) {
    ProtocolCopy copy = transfer_plain_copy(dst, symbol, count, kind);
    return CALL(copy_with_symbol(copy, false, offset, NULL));
}

cudaError_t cudaMemcpyFromSymbolAsync(void *dst, const void *symbol, size_t count, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream) {
    ProtocolCopy copy = transfer_plain_copy(dst, symbol, count, kind);
    return CALL(copy_with_symbol(copy, false, offset, &stream));
}

// Gives each of the answers that is asked for.
static cudaError_t describe_symbol(const void *symbol, void **address, size_t *size) {
    uint64_t device_address, bytes;
    cudaError_t code = symbols_find_variable(symbol, &device_address, &bytes);
    if (code) return code;
    return size ? CALL_GIVE(size, bytes) : CALL_GIVE(address, (void *)device_address);
}

cudaError_t cudaGetSymbolAddress(void **devPtr, const void *symbol) {
    return CALL(describe_symbol(symbol, devPtr, NULL));
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol) {
    return CALL(describe_symbol(symbol, NULL, size));
}

static cudaError_t set_bytes(struct cudaPitchedPtr to, int value, struct cudaExtent extent,
                             const cudaStream_t *stream) {
    ProtocolSet set = {.to = {(uintptr_t)to.ptr, to.pitch, to.pitch * to.ysize, 0},
                       .extent = {extent.width, extent.height, extent.depth},
                       .value = value,
                       .element_size = 1,
                       .is_async = stream != NULL};
    return stream_submit(stream ? *stream : NULL, &(StreamWork){WORK_SET, call_site(), .set = set});
}

static cudaError_t set_rows(void *to, size_t pitch, int value, size_t width, size_t height,
                            const cudaStream_t *stream) {
    return set_bytes((struct cudaPitchedPtr){to, pitch, width, height}, value,
                     (struct cudaExtent){width, height, 1}, stream);
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count) {
    return CALL(set_rows(devPtr, 0, value, count, 1, NULL));
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
    return CALL(set_rows(devPtr, 0, value, count, 1, &stream));
}

cudaError_t cudaMemset2D(void *devPtr, size_t pitch, int value, size_t width, size_t height) {
    return CALL(set_rows(devPtr, pitch, value, width, height, NULL));
}

cudaError_t cudaMemset2DAsync(void *devPtr, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
    return CALL(set_rows(devPtr, pitch, value, width, height, &stream));
}

cudaError_t cudaMemset3D(struct cudaPitchedPtr pitchedDevPtr, int value, struct cudaExtent extent) {
    return CALL(set_bytes(pitchedDevPtr, value, extent, NULL));
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr pitchedDevPtr, int value,
                              struct cudaExtent extent, cudaStream_t stream) {
    return CALL(set_bytes(pitchedDevPtr, value, extent, &stream));
}
