#include "cudart/transfer.h"

#include "cudart/arrays.h"
#include "cudart/heap.h"
#include "cudart/windows.h"

// A larger copy is checked before the program's memory is read for it.
enum { UNCHECKED_BYTES = 1024, NULL_REACH = 1 << 20 };

// Moves a piece between pageable rows and the channel.
static void stage(const ProtocolCopy *copy, const ProtocolRows *rows) {
    uint8_t *data = call_memory()->data;
    for (uint64_t done = 0, bytes; done < copy->piece_bytes; done += bytes) {
        bytes = copy->piece_bytes - done;
        void *run = (void *)protocol_run(rows, copy->extent, copy->piece_offset + done, &bytes);
        if (rows == &copy->from)
            memcpy(data + done, run, bytes);
        else
            memcpy(run, data + done, bytes);
    }
}

static void copy_on_host(const ProtocolCopy *copy) {
    uint64_t total = protocol_extent_bytes(copy->extent);
    for (uint64_t done = 0, bytes; done < total; done += bytes) {
        bytes = total - done;
        uint64_t to = protocol_run(&copy->to, copy->extent, done, &bytes);
        uint64_t from = protocol_run(&copy->from, copy->extent, done, &bytes);
        memmove((void *)to, (const void *)from, bytes);
    }
}

static cudaError_t copy_in_pieces(ProtocolRequest *request, bool is_upload) {
    ProtocolCopy *copy = &request->copy;
    uint64_t total = protocol_extent_bytes(copy->extent);
    bool is_small_upload = is_upload && total <= UNCHECKED_BYTES && copy->extent.height == 1;
    if (is_small_upload && copy->from.address >= NULL_REACH && call_memory())
        copy->piece_bytes = total;
    for (;;) {
        if (is_upload && copy->piece_bytes) stage(copy, &copy->from);
        cudaError_t code = call_ask(request, NULL, NULL);
        if (code) return code;
        if (!is_upload) stage(copy, &copy->to);
        copy->is_first = false;
        copy->piece_offset += copy->piece_bytes;
        copy->piece_bytes = MIN(total - copy->piece_offset, CHANNEL_DATA_BYTES);
        if (!copy->piece_bytes) return cudaSuccess;
    }
}

static uint64_t room_at(uint64_t address) {
    uint64_t bytes = call_variable_bytes(address);
    return bytes ? bytes : heap_block_bytes(address);
}

cudaError_t transfer_copy(ProtocolCopy copy, ProtocolStream stream) {
    if (arrays_have((void *)copy.to.address) || arrays_have((void *)copy.from.address))
        return call_refuse(cudaErrorInvalidValue,
                           "a CUDA array is no pointer. Use cudaMemcpy2DToArray, "
                           "cudaMemcpy2DFromArray or cudaMemcpy3D");
    windows_close_all();
    copy.is_first = true;
    copy.to.host_bytes = room_at(copy.to.address);
    copy.from.host_bytes = room_at(copy.from.address);
    ProtocolRequest request = {.kind = PROTOCOL_COPY, .stream = stream, .copy = copy};
    bool to_device = protocol_is_on_device(copy.to.address);
    bool from_device = protocol_is_on_device(copy.from.address);
    if (to_device != from_device) return copy_in_pieces(&request, to_device);
    cudaError_t code = call_ask(&request, NULL, NULL);
    if (!code && !to_device) copy_on_host(&copy);
    return code;
}

cudaError_t transfer_set(ProtocolSet set, ProtocolStream stream) {
    windows_close_all();
    ProtocolRequest request = {.kind = PROTOCOL_SET, .stream = stream, .set = set};
    return call_ask(&request, NULL, NULL);
}

static ProtocolRows rows_at(struct cudaPitchedPtr start, struct cudaPos position) {
    uint64_t slice_pitch = start.pitch * start.ysize;
    uint64_t offset = position.z * slice_pitch + position.y * start.pitch + position.x;
    return (ProtocolRows){
        .address = (uintptr_t)start.ptr + offset, .pitch = start.pitch, .slice_pitch = slice_pitch};
}

// An array counts its x in texels. `rows` is set for linear memory already.
static cudaError_t read_side(const ProgramArray *array, struct cudaPitchedPtr memory,
                             struct cudaPos position, ProtocolExtent extent, ProtocolRows *rows) {
    if (array && memory.ptr)
        return call_refuse(cudaErrorInvalidValue, "one side of it has both an array and a pointer");
    if (array) {
        position.x *= texel_bytes(array->layout.format);
        return arrays_rows(array, position, extent, rows);
    }
    if (extent.height * extent.depth > 1 && memory.pitch < extent.width)
        return call_refuse(cudaErrorInvalidValue,
                           "it has rows of %zu bytes, and a pitch of only %zu. With an array, the "
                           "extent's width counts texels, and the pitch bytes",
                           (size_t)extent.width, memory.pitch);
    if (extent.depth > 1 && memory.ysize < extent.height)
        return call_refuse(cudaErrorInvalidPitchValue, "it takes %zu rows of planes that have %zu",
                           (size_t)extent.height, memory.ysize);
    return cudaSuccess;
}

static cudaError_t read_arrays(const struct cudaMemcpy3DParms *given, ProtocolCopy *copy) {
    ProgramArray *to = NULL, *from = NULL;
    cudaError_t code = arrays_check_direction(given->kind, given->dstArray, given->srcArray,
                                              cudaErrorInvalidValue);
    if (!code && given->dstArray) code = arrays_find(given->dstArray, TEXELS_ARRAY, &to);
    if (!code && given->srcArray) code = arrays_find(given->srcArray, TEXELS_ARRAY, &from);
    if (code || (!to && !from)) return code;
    uint32_t size = texel_bytes((to ? to : from)->layout.format);
    if (from && texel_bytes(from->layout.format) != size)
        return call_refuse(cudaErrorInvalidValue, "the texels of its two arrays differ in size");
    copy->extent.width *= size;
    if (copy->extent.width && !protocol_extent_bytes(copy->extent))
        call_warn("this copies nothing, since its extent has a height or a depth of 0, not of 1");
    code = read_side(to, given->dstPtr, given->dstPos, copy->extent, &copy->to);
    return code ? code : read_side(from, given->srcPtr, given->srcPos, copy->extent, &copy->from);
}

cudaError_t transfer_read_parameters(const struct cudaMemcpy3DParms *parameters,
                                     ProtocolCopy *copy) {
    if (!parameters) return call_refuse_null();
    struct cudaExtent extent = parameters->extent;
    *copy = (ProtocolCopy){.to = rows_at(parameters->dstPtr, parameters->dstPos),
                           .from = rows_at(parameters->srcPtr, parameters->srcPos),
                           .extent = {extent.width, extent.height, extent.depth},
                           .direction = parameters->kind};
    return parameters->srcArray || parameters->dstArray ? read_arrays(parameters, copy)
                                                        : cudaSuccess;
}
