// The commands for CUDA arrays, and for texture and surface objects.
#include <string.h>

#include "gpu/worker/request.h"

static CUarray_format format_of(TexelFormat format) {
    static const CUarray_format formats[][3] = {
        [TEXEL_SIGNED] = {CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT16,
                          CU_AD_FORMAT_SIGNED_INT32},
        [TEXEL_UNSIGNED] = {CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT16,
                            CU_AD_FORMAT_UNSIGNED_INT32},
        [TEXEL_FLOAT] = {0, CU_AD_FORMAT_HALF, CU_AD_FORMAT_FLOAT}};
    return formats[format.kind][format.channel_bytes / 2];
}

static CUresult create_array(const TexelLayout *layout, uint64_t *handle) {
    CUDA_ARRAY3D_DESCRIPTOR array = {layout->width,           layout->height,
                                     layout->depth,           format_of(layout->format),
                                     layout->format.channels, layout->flags & ~ARRAY_ALSO_LINEAR};
    if (layout->levels)
        return driver.cuMipmappedArrayCreate((CUmipmappedArray *)handle, &array, layout->levels);
    return driver.cuArray3DCreate((CUarray *)handle, &array);
}

static CUresult copy_level(const TexelLayout *layout, CUarray array, bool is_to_array) {
    CUDA_MEMCPY3D copy = {.WidthInBytes = texels_row_bytes(layout),
                          .Height = MAX(layout->height, 1),
                          .Depth = MAX(layout->depth, 1)};
    if (is_to_array) {
        copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
        copy.srcDevice = layout->address;
        copy.srcPitch = copy.WidthInBytes;
        copy.srcHeight = copy.Height;
        copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
        copy.dstArray = array;
    } else {
        copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
        copy.srcArray = array;
        copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
        copy.dstDevice = layout->address;
        copy.dstPitch = copy.WidthInBytes;
        copy.dstHeight = copy.Height;
    }
    return driver.cuMemcpy3DAsync(&copy, card.stream);
}

static CUresult copy_array(const TexelLayout *layout, uint64_t handle, bool is_to_array) {
    if (!layout->levels) return copy_level(layout, (CUarray)handle, is_to_array);
    CUresult result = CUDA_SUCCESS;
    for (uint32_t number = 0; !result && number < layout->levels; number++) {
        CUarray array;
        TexelLayout level = texels_level(layout, number);
        result = driver.cuMipmappedArrayGetLevel(&array, (CUmipmappedArray)handle, number);
        if (!result) result = copy_level(&level, array, is_to_array);
    }
    return result;
}

static CUDA_RESOURCE_DESC describe_resource(const TexelLayout *layout, uint64_t array) {
    CUDA_RESOURCE_DESC resource;
    memset(&resource, 0, sizeof resource);
    resource.resType = (CUresourcetype)layout->memory;
    switch (layout->memory) {
    case TEXELS_ARRAY: resource.res.array.hArray = (CUarray)array; break;
    case TEXELS_MIPMAP: resource.res.mipmap.hMipmappedArray = (CUmipmappedArray)array; break;
    case TEXELS_LINEAR:
        resource.res.linear.devPtr = layout->address;
        resource.res.linear.format = format_of(layout->format);
        resource.res.linear.numChannels = layout->format.channels;
        resource.res.linear.sizeInBytes = texels_row_bytes(layout);
        break;
    case TEXELS_PITCHED:
        resource.res.pitch2D.devPtr = layout->address;
        resource.res.pitch2D.format = format_of(layout->format);
        resource.res.pitch2D.numChannels = layout->format.channels;
        resource.res.pitch2D.width = layout->width;
        resource.res.pitch2D.height = layout->height;
        resource.res.pitch2D.pitchInBytes = layout->pitch;
        break;
    }
    return resource;
}

static CUDA_TEXTURE_DESC describe_sampler(const Sampler *sampler) {
    CUDA_TEXTURE_DESC texture = {.filterMode = sampler->is_linear,
                                 .maxAnisotropy = sampler->anisotropy,
                                 .mipmapFilterMode = sampler->blends_levels,
                                 .mipmapLevelBias = sampler->level_bias,
                                 .minMipmapLevelClamp = sampler->least_level,
                                 .maxMipmapLevelClamp = sampler->most_level};
    for (int axis = 0; axis < 3; axis++)
        texture.addressMode[axis] = (CUaddress_mode)sampler->address_modes[axis];
    memcpy(texture.borderColor, sampler->border, sizeof texture.borderColor);
    if (!sampler->reads_normalized) texture.flags |= CU_TRSF_READ_AS_INTEGER;
    if (sampler->has_normalized_coordinates) texture.flags |= CU_TRSF_NORMALIZED_COORDINATES;
    if (sampler->is_srgb) texture.flags |= CU_TRSF_SRGB;
    if (sampler->blends_levels_fully) texture.flags |= CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION;
    if (sampler->is_seamless) texture.flags |= CU_TRSF_SEAMLESS_CUBEMAP;
    return texture;
}

static CUresult create_object(const Texture *texture, WorkerCommand *command) {
    CUDA_RESOURCE_DESC resource = describe_resource(&texture->layout, command->value);
    CUDA_TEXTURE_DESC sampler = describe_sampler(&texture->sampler);
    CUtexObject handle = 0;
    CUresult result = texture_is_surface(texture->handle)
                          ? driver.cuSurfObjectCreate(&handle, &resource)
                          : driver.cuTexObjectCreate(&handle, &resource, &sampler, NULL);
    command->to = handle;
    return result;
}

static CUresult destroy_array(const TexelLayout *layout, uint64_t handle) {
    if (layout->levels) return driver.cuMipmappedArrayDestroy((CUmipmappedArray)handle);
    return driver.cuArrayDestroy((CUarray)handle);
}

CUresult request_run_for_texture(Request *request) {
    WorkerCommand *command = request->command;
    switch (command->kind) {
    case COMMAND_ARRAY: return create_array(request->data, &command->to);
    case COMMAND_TO_ARRAY: return copy_array(request->data, command->value, true);
    case COMMAND_FROM_ARRAY: return copy_array(request->data, command->value, false);
    case COMMAND_DROP_ARRAY: return destroy_array(request->data, command->value);
    case COMMAND_TEXTURE: return create_object(request->data, command);
    default:
        if (command->id) return driver.cuSurfObjectDestroy(command->value);
        return driver.cuTexObjectDestroy(command->value);
    }
}
