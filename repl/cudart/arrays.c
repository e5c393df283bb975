#include "cudart/arrays.h"

#include "cudart/handles.h"

static HandleTable arrays = {.tag = 'A'};

void *arrays_add(TexelLayout layout, bool is_level) {
    ProgramArray *array = mem_alloc(sizeof *array);
    array->layout = layout;
    array->is_level = is_level;
    return handles_add(&arrays, array);
}

void arrays_remove(const void *handle) {
    ProgramArray *array = handles_find(&arrays, handle);
    for (int level = 0; level < ARRAY_MOST_LEVELS; level++)
        if (array->levels[level]) arrays_remove(array->levels[level]);
    handles_remove(&arrays, handle);
    free(array);
}

bool arrays_have(const void *handle) {
    return handles_find(&arrays, handle) != NULL;
}

cudaError_t arrays_find(const void *handle, TexelMemory memory, ProgramArray **array) {
    *array = handles_find(&arrays, handle);
    if (*array && (*array)->layout.memory == memory) return cudaSuccess;
    call_refuse(cudaErrorInvalidResourceHandle, "that %s has been freed, or was never allocated",
                memory == TEXELS_ARRAY ? "CUDA array" : "mipmapped array");
    return cudaErrorInvalidResourceHandle;
}

// NULL if textures have such a format.
static const char *find_fault(const struct cudaChannelFormatDesc *given, TexelFormat format) {
    struct cudaChannelFormatDesc regular = arrays_describe_format(format);
    if (given->f == cudaChannelFormatKindNone)
        return "its type of element is one that textures lack, such as double or float3";
    if (format.channels == 3) return "a texel has 1, 2 or 4 channels, and not 3";
    if (given->x != 8 && given->x != 16 && given->x != 32) return "a channel has 8, 16 or 32 bits";
    if (given->y != regular.y || given->z != regular.z || given->w != regular.w)
        return "all of a texel's channels have the same size";
    if (format.kind == TEXEL_FLOAT && given->x == 8) return "a float channel has 16 or 32 bits";
    return NULL;
}

cudaError_t arrays_read_format(const struct cudaChannelFormatDesc *given, TexelFormat *format) {
    if (!given) return call_refuse_null();
    if (given->f > cudaChannelFormatKindNone)
        call_unsupported("texels that are packed, compressed or of a `Normalized` channel kind");
    uint32_t channels = 1 + (given->y != 0) + (given->z != 0) + (given->w != 0);
    *format = (TexelFormat){(TexelKind)given->f, channels, given->x / 8};
    const char *fault = find_fault(given, *format);
    return fault ? call_refuse(cudaErrorInvalidChannelDescriptor, "%s", fault) : cudaSuccess;
}

struct cudaChannelFormatDesc arrays_describe_format(TexelFormat format) {
    int bits[4] = {0};
    for (uint32_t i = 0; i < format.channels; i++) bits[i] = 8 * (int)format.channel_bytes;
    return (struct cudaChannelFormatDesc){bits[0], bits[1], bits[2], bits[3],
                                          (enum cudaChannelFormatKind)format.kind};
}

cudaError_t arrays_check_direction(int direction, bool is_to_array, bool is_from_array,
                                   cudaError_t code) {
    bool is_to_host = direction == cudaMemcpyHostToHost || direction == cudaMemcpyDeviceToHost;
    bool is_from_host = direction == cudaMemcpyHostToHost || direction == cudaMemcpyHostToDevice;
    if (!(is_to_array && is_to_host) && !(is_from_array && is_from_host)) return cudaSuccess;
    return call_refuse(code, "the direction is wrong, since a CUDA array is on the device");
}

static cudaError_t check_axis(size_t start, size_t count, size_t size, const char *units) {
    if (start <= size && count <= size - start) return cudaSuccess;
    return call_refuse(cudaErrorInvalidValue, "it takes %zu %s from %zu on, and the array has %zu",
                       count, units, start, size);
}

cudaError_t arrays_rows(const ProgramArray *array, struct cudaPos position, ProtocolExtent extent,
                        ProtocolRows *rows) {
    const TexelLayout *layout = &array->layout;
    uint64_t pitch = texels_row_bytes(layout);
    uint64_t height = MAX(layout->height, 1);
    uint64_t offset = (position.z * height + position.y) * pitch + position.x;
    *rows = (ProtocolRows){layout->address + offset, pitch, .slice_pitch = pitch * height};
    if (!protocol_extent_bytes(extent)) return cudaSuccess;
    cudaError_t code = check_axis(position.x, extent.width, pitch, "bytes of a row");
    if (!code) code = check_axis(position.y, extent.height, height, "rows");
    if (!code) code = check_axis(position.z, extent.depth, MAX(layout->depth, 1), "planes");
    return code;
}
