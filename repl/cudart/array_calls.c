// The calls that allocate and free CUDA arrays, and that ask about them.
#include "cudart/arrays.h"
#include "cudart/memory.h"
#include "cudart/stream.h"

static uint32_t saturate(size_t size) {
    return MIN(size, UINT32_MAX);
}

static uint32_t count_levels(const TexelLayout *layout, unsigned wanted) {
    bool has_layers = layout->flags & (ARRAY_LAYERED | ARRAY_CUBEMAP);
    uint32_t largest = MAX(MAX(layout->width, layout->height), has_layers ? 0 : layout->depth);
    uint32_t most = 32 - __builtin_clz(largest | 1);
    return MIN(MAX(wanted, 1), most);
}

// `layout` lacks its format and its address.
static cudaError_t allocate(void *handle, const struct cudaChannelFormatDesc *format,
                            TexelLayout layout) {
    if (!handle) return call_refuse_null();
    *(void **)handle = NULL;
    if (layout.flags & (cudaArraySparse | cudaArrayDeferredMapping))
        call_unsupported("sparse arrays, or those whose memory is mapped later");
    cudaError_t code = stream_forbid_capture();
    if (!code)
        code = call_check_flags(layout.flags,
                                ARRAY_LAYERED | ARRAY_SURFACE | ARRAY_CUBEMAP | ARRAY_GATHER);
    if (!code) code = arrays_read_format(format, &layout.format);
    if (code) return code;
    const char *fault = texels_find_fault(&layout);
    if (fault) return call_refuse(cudaErrorInvalidValue, "%s", fault);

    void *address;
    code = memory_allocate(
        &address, (ProtocolAllocation){PROTOCOL_DEVICE, texels_bytes(&layout), .texels = layout});
    layout.address = (uintptr_t)address;
    if (!code) *(void **)handle = arrays_add(layout, false);
    return code;
}

static TexelLayout layout_of(struct cudaExtent extent, unsigned flags) {
    return (TexelLayout){.memory = TEXELS_ARRAY,
                         .width = saturate(extent.width),
                         .height = saturate(extent.height),
                         .depth = saturate(extent.depth),
                         .flags = flags};
}

cudaError_t cudaMallocArray(cudaArray_t *array, const struct cudaChannelFormatDesc *desc,
                            size_t width, size_t height, unsigned flags) {
    return CALL(allocate(array, desc, layout_of((struct cudaExtent){width, height, 0}, flags)));
}

cudaError_t cudaMalloc3DArray(cudaArray_t *array, const struct cudaChannelFormatDesc *desc,
                              struct cudaExtent extent, unsigned flags) {
    return CALL(allocate(array, desc, layout_of(extent, flags)));
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t *mipmappedArray,
                                     const struct cudaChannelFormatDesc *desc,
                                     struct cudaExtent extent, unsigned numLevels, unsigned flags) {
    TexelLayout layout = layout_of(extent, flags);
    layout.memory = TEXELS_MIPMAP;
    layout.levels = count_levels(&layout, numLevels);
    return CALL(allocate(mipmappedArray, desc, layout));
}

static cudaError_t give_level(cudaArray_t *level, const void *handle, unsigned number) {
    ProgramArray *mipmap;
    cudaError_t code = arrays_find(handle, TEXELS_MIPMAP, &mipmap);
    if (code) return code;
    if (number >= mipmap->layout.levels)
        return call_refuse(cudaErrorInvalidValue, "it asks for level %u, and the last is %u",
                           number, mipmap->layout.levels - 1);
    if (!mipmap->levels[number])
        mipmap->levels[number] = arrays_add(texels_level(&mipmap->layout, number), true);
    return CALL_GIVE(level, mipmap->levels[number]);
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t *levelArray,
                                       cudaMipmappedArray_const_t mipmappedArray, unsigned level) {
    return CALL(give_level(levelArray, mipmappedArray, level));
}

static cudaError_t release(const void *handle, TexelMemory memory) {
    if (!handle) return cudaSuccess;
    ProgramArray *array;
    cudaError_t code = arrays_find(handle, memory, &array);
    if (code) return code;
    if (array->is_level)
        return call_refuse(cudaErrorInvalidValue, "a level is freed only with its whole mipmap");
    code = memory_release(array->layout.address);
    if (!code) arrays_remove(handle);
    return code;
}

cudaError_t cudaFreeArray(cudaArray_t array) {
    return CALL(release(array, TEXELS_ARRAY));
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t mipmappedArray) {
    return CALL(release(mipmappedArray, TEXELS_MIPMAP));
}

// Gives each of the answers that is asked for.
static cudaError_t describe(const void *handle, struct cudaChannelFormatDesc *format,
                            struct cudaExtent *extent, unsigned *flags) {
    ProgramArray *array;
    cudaError_t code = arrays_find(handle, TEXELS_ARRAY, &array);
    if (code) return code;
    const TexelLayout *layout = &array->layout;
    if (format) *format = arrays_describe_format(layout->format);
    if (extent) *extent = (struct cudaExtent){layout->width, layout->height, layout->depth};
    if (flags) *flags = layout->flags;
    return cudaSuccess;
}

cudaError_t cudaArrayGetInfo(struct cudaChannelFormatDesc *desc, struct cudaExtent *extent,
                             unsigned *flags, cudaArray_t array) {
    return CALL(describe(array, desc, extent, flags));
}

cudaError_t cudaGetChannelDesc(struct cudaChannelFormatDesc *desc, cudaArray_const_t array) {
    return CALL(desc ? describe(array, desc, NULL, NULL) : call_refuse_null());
}

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                   enum cudaChannelFormatKind f) {
    return (struct cudaChannelFormatDesc){x, y, z, w, f};
}
