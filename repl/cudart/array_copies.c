// The copies to and from one plane of a CUDA array.
#include "cudart/arrays.h"
#include "cudart/stream.h"

// An array with a place in it, or else linear memory.
typedef struct CopySide {
    bool is_array;
    const void *start;
    size_t x, y; // in bytes and in rows
    size_t pitch;
} CopySide;

// What is copied: `width` bytes of each of `height` rows. In an older call, `is_flat`, the bytes
// run on from each row to the next.
typedef struct CopyShape {
    size_t width, height;
    bool is_flat;
} CopyShape;

static CopySide in_array(const void *array, size_t x, size_t y) {
    return (CopySide){true, array, x, y, 0};
}

static CopySide in_memory(const void *start, size_t pitch) {
    return (CopySide){.start = start, .pitch = pitch};
}

static CopyShape rows_of(size_t width, size_t height) {
    return (CopyShape){width, height, false};
}

static CopyShape flat(size_t bytes) {
    return (CopyShape){bytes, 1, true};
}

static cudaError_t find_rows(CopySide side, CopyShape shape, ProtocolRows *rows) {
    *rows = (ProtocolRows){(uintptr_t)side.start, .pitch = side.pitch};
    if (!side.is_array) return cudaSuccess;
    ProgramArray *found;
    cudaError_t code = arrays_find(side.start, TEXELS_ARRAY, &found);
    if (code) return code;
    ProtocolExtent extent = {shape.width, shape.height, 1};
    if (!shape.is_flat)
        return arrays_rows(found, (struct cudaPos){side.x, side.y, 0}, extent, rows);

    uint64_t pitch = texels_row_bytes(&found->layout);
    uint64_t size = pitch * MAX(found->layout.height, 1);
    uint64_t offset = side.y * pitch + side.x;
    rows->address = found->layout.address + offset;
    if (offset <= size && shape.width <= size - offset) return cudaSuccess;
    return call_refuse(cudaErrorInvalidValue,
                       "it takes %zu bytes from %zu on, and the array has %zu", shape.width,
                       (size_t)offset, (size_t)size);
}

// `stream` is NULL for a copy that is not asynchronous.
static cudaError_t copy(CopySide to, CopySide from, CopyShape shape, enum cudaMemcpyKind direction,
                        const cudaStream_t *stream) {
    ProtocolCopy copy = {.extent = {shape.width, shape.height, 1},
                         .direction = direction,
                         .is_async = stream != NULL};
    cudaError_t code = arrays_check_direction(direction, to.is_array, from.is_array,
                                              cudaErrorInvalidMemcpyDirection);
    if (!code) code = find_rows(to, shape, &copy.to);
    if (!code) code = find_rows(from, shape, &copy.from);
    if (code) return code;
    return stream_submit(stream ? *stream : NULL,
                         &(StreamWork){WORK_COPY, call_site(), .copy = copy});
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t dst, size_t wOffset, size_t hOffset, const void *src,
                                size_t spitch, size_t width, size_t height,
                                enum cudaMemcpyKind kind) {
    return CALL(copy(in_array(dst, wOffset, hOffset), in_memory(src, spitch),
                     rows_of(width, height), kind, NULL));
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t dst, size_t wOffset, size_t hOffset,
                                     const void *src, size_t spitch, size_t width, size_t height,
                                     enum cudaMemcpyKind kind, cudaStream_t stream) {
    return CALL(copy(in_array(dst, wOffset, hOffset), in_memory(src, spitch),
                     rows_of(width, height), kind, &stream));
}

cudaError_t cudaMemcpy2DFromArray(void *dst, size_t dpitch, cudaArray_const_t src, size_t wOffset,
                                  size_t hOffset, size_t width, size_t height,
                                  enum cudaMemcpyKind kind) {
    return CALL(copy(in_memory(dst, dpitch), in_array(src, wOffset, hOffset),
                     rows_of(width, height), kind, NULL));
}

cudaError_t cudaMemcpy2DFromArrayAsync(void *dst, size_t dpitch, cudaArray_const_t src,
                                       size_t wOffset, size_t hOffset, size_t width, size_t height,
                                       enum cudaMemcpyKind kind, cudaStream_t stream) {
    return CALL(copy(in_memory(dst, dpitch), in_array(src, wOffset, hOffset),
                     rows_of(width, height), kind, &stream));
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t dst, size_t wOffsetDst, size_t hOffsetDst,
                                     cudaArray_const_t src, size_t wOffsetSrc, size_t hOffsetSrc,
                                     size_t width, size_t height, enum cudaMemcpyKind kind) {
    return CALL(copy(in_array(dst, wOffsetDst, hOffsetDst), in_array(src, wOffsetSrc, hOffsetSrc),
                     rows_of(width, height), kind, NULL));
}

cudaError_t cudaMemcpyToArray(cudaArray_t dst, size_t wOffset, size_t hOffset, const void *src,
                              size_t count, enum cudaMemcpyKind kind) {
    return CALL(copy(in_array(dst, wOffset, hOffset), in_memory(src, 0), flat(count), kind, NULL));
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t dst, size_t wOffset, size_t hOffset, const void *src,
                                   size_t count, enum cudaMemcpyKind kind, cudaStream_t stream) {
    return CALL(
        copy(in_array(dst, wOffset, hOffset), in_memory(src, 0), flat(count), kind, &stream));
}

cudaError_t cudaMemcpyFromArray(void *dst, cudaArray_const_t src, size_t wOffset, size_t hOffset,
                                size_t count, enum cudaMemcpyKind kind) {
    return CALL(copy(in_memory(dst, 0), in_array(src, wOffset, hOffset), flat(count), kind, NULL));
}

cudaError_t cudaMemcpyFromArrayAsync(void *dst, cudaArray_const_t src, size_t wOffset,
                                     size_t hOffset, size_t count, enum cudaMemcpyKind kind,
                                     cudaStream_t stream) {
    return CALL(
        copy(in_memory(dst, 0), in_array(src, wOffset, hOffset), flat(count), kind, &stream));
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t dst, size_t wOffsetDst, size_t hOffsetDst,
                                   cudaArray_const_t src, size_t wOffsetSrc, size_t hOffsetSrc,
                                   size_t count, enum cudaMemcpyKind kind) {
    return CALL(copy(in_array(dst, wOffsetDst, hOffsetDst), in_array(src, wOffsetSrc, hOffsetSrc),
                     flat(count), kind, NULL));
}
