// The calls for texture and surface objects.
#include <stddef.h>
#include <string.h>

#include "cudart/arrays.h"

// Each release of CUDA has these parts of the two descriptions, and some have more.
#define END_OF(type, member) (offsetof(struct type, member) + sizeof((struct type){0}.member))
static const size_t resource_bytes = END_OF(cudaResourceDesc, res.pitch2D);
static const size_t sampler_bytes = END_OF(cudaTextureDesc, seamlessCubemap);

// As the program described it.
typedef struct KnownObject {
    uint64_t handle; // 0 once it is destroyed
    struct cudaResourceDesc resource;
    struct cudaTextureDesc sampler;
} KnownObject;

static VEC(KnownObject) objects; // by slot

static cudaError_t read_array(const void *handle, TexelMemory memory, TexelLayout *layout) {
    ProgramArray *array;
    cudaError_t code = arrays_find(handle, memory, &array);
    if (!code) *layout = array->layout;
    return code;
}

static cudaError_t read_memory(const struct cudaResourceDesc *resource, TexelLayout *layout) {
    // The two kinds begin alike.
    *layout = (TexelLayout){(uintptr_t)resource->res.linear.devPtr,
                            .memory = (TexelMemory)resource->resType};
    cudaError_t code = arrays_read_format(&resource->res.linear.desc, &layout->format);
    if (code) return code;
    if (!layout->address) return call_refuse_null();
    if (layout->memory == TEXELS_LINEAR) {
        size_t width = resource->res.linear.sizeInBytes / texel_bytes(layout->format);
        layout->width = MIN(width, UINT32_MAX);
    } else {
        layout->width = MIN(resource->res.pitch2D.width, UINT32_MAX);
        layout->height = MIN(resource->res.pitch2D.height, UINT32_MAX);
        layout->pitch = MIN(resource->res.pitch2D.pitchInBytes, UINT32_MAX);
    }
    const char *fault = texels_find_fault(layout);
    return fault ? call_refuse(cudaErrorInvalidValue, "%s", fault) : cudaSuccess;
}

static cudaError_t read_resource(const struct cudaResourceDesc *resource, TexelLayout *layout) {
    switch (resource->resType) {
    case cudaResourceTypeArray: return read_array(resource->res.array.array, TEXELS_ARRAY, layout);
    case cudaResourceTypeMipmappedArray:
        return read_array(resource->res.mipmap.mipmap, TEXELS_MIPMAP, layout);
    case cudaResourceTypeLinear:
    case cudaResourceTypePitch2D: return read_memory(resource, layout);
    }
    return call_refuse(cudaErrorInvalidValue,
                       "%d is no cudaResourceType. Set the whole description to zero first",
                       resource->resType);
}

static cudaError_t check_modes(const struct cudaTextureDesc *given) {
    bool is_known = (unsigned)given->filterMode <= cudaFilterModeLinear;
    for (int axis = 0; axis < 3; axis++)
        is_known &= (unsigned)given->addressMode[axis] <= cudaAddressModeBorder;
    if (is_known) return cudaSuccess;
    return call_refuse(
        cudaErrorInvalidValue,
        "a mode in its cudaTextureDesc is garbage. Set the whole of that to zero first");
}

static cudaError_t check_reading(const Sampler *sampler, TexelFormat format) {
    bool is_integer = format.kind != TEXEL_FLOAT;
    bool can_normalize = is_integer && format.channel_bytes < 4;
    if (sampler->is_linear && is_integer && !(can_normalize && sampler->reads_normalized))
        return call_refuse(cudaErrorInvalidFilterSetting,
                           "linear filtering needs floats, or integers of 8 or 16 bits with "
                           "cudaReadModeNormalizedFloat");
    if (sampler->reads_normalized && !can_normalize)
        return call_refuse(cudaErrorInvalidNormSetting,
                           "cudaReadModeNormalizedFloat is only for integers of 8 or 16 bits");
    return cudaSuccess;
}

static Sampler read_sampler(const struct cudaTextureDesc *given) {
    Sampler sampler = {.level_bias = given->mipmapLevelBias,
                       .least_level = given->minMipmapLevelClamp,
                       .most_level = given->maxMipmapLevelClamp,
                       .anisotropy = MIN(given->maxAnisotropy, 16),
                       .is_linear = given->filterMode == cudaFilterModeLinear,
                       .blends_levels = given->mipmapFilterMode == cudaFilterModeLinear,
                       .blends_levels_fully = given->disableTrilinearOptimization,
                       .has_normalized_coordinates = given->normalizedCoords,
                       .reads_normalized = given->readMode == cudaReadModeNormalizedFloat,
                       .is_srgb = given->sRGB,
                       .is_seamless = given->seamlessCubemap};
    for (int axis = 0; axis < 3; axis++)
        sampler.address_modes[axis] = (AddressMode)given->addressMode[axis];
    memcpy(sampler.border, given->borderColor, sizeof sampler.border);
    return sampler;
}

static cudaError_t create(unsigned long long *handle, const Texture *texture,
                          const struct cudaResourceDesc *resource,
                          const struct cudaTextureDesc *sampler) {
    ProtocolRequest request = {.kind = PROTOCOL_CREATE_TEXTURE, .payload_bytes = sizeof *texture};
    ProtocolReply reply;
    cudaError_t code = call_ask(&request, texture, &reply);
    if (code) return code;
    KnownObject known = {.handle = reply.values[0]};
    memcpy(&known.resource, resource, resource_bytes);
    if (sampler) memcpy(&known.sampler, sampler, sampler_bytes);
    *handle = known.handle;
    while (objects.count <= texture_slot(known.handle)) VEC_PUSH(&objects, (KnownObject){0});
    objects.items[texture_slot(known.handle)] = known;
    return cudaSuccess;
}

static cudaError_t create_texture(cudaTextureObject_t *handle,
                                  const struct cudaResourceDesc *resource,
                                  const struct cudaTextureDesc *sampler,
                                  const struct cudaResourceViewDesc *view) {
    if (!handle || !resource) return call_refuse_null();
    if (!sampler) return call_refuse(cudaErrorInvalidResourceHandle, "it has no cudaTextureDesc");
    if (view) call_unsupported("a texture with a resource view");
    Texture texture = {.sampler = read_sampler(sampler)};
    cudaError_t code = read_resource(resource, &texture.layout);
    if (!code) code = check_reading(&texture.sampler, texture.layout.format);
    if (!code) code = check_modes(sampler);
    if (code) return code;
    return create(handle, &texture, resource, sampler);
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *pTexObject,
                                    const struct cudaResourceDesc *pResDesc,
                                    const struct cudaTextureDesc *pTexDesc,
                                    const struct cudaResourceViewDesc *pResViewDesc) {
    return CALL(create_texture(pTexObject, pResDesc, pTexDesc, pResViewDesc));
}

static cudaError_t create_surface(cudaSurfaceObject_t *handle,
                                  const struct cudaResourceDesc *resource) {
    if (!handle || !resource) return call_refuse_null();
    if (resource->resType != cudaResourceTypeArray)
        return call_refuse(cudaErrorInvalidValue,
                           "a surface needs a CUDA array, from cudaMallocArray");
    Texture surface = {.handle = HANDLE_OF_SURFACE};
    cudaError_t code = read_resource(resource, &surface.layout);
    return code ? code : create(handle, &surface, resource, NULL);
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *pSurfObject,
                                    const struct cudaResourceDesc *pResDesc) {
    return CALL(create_surface(pSurfObject, pResDesc));
}

static KnownObject *find(uint64_t handle) {
    if (!handle || texture_slot(handle) >= objects.count) return NULL;
    KnownObject *known = &objects.items[texture_slot(handle)];
    return known->handle == handle ? known : NULL;
}

// NVIDIA's runtime gives no error for a handle that it does not know.
static cudaError_t destroy(uint64_t handle) {
    KnownObject *known = find(handle);
    if (!known) {
        if (handle)
            call_warn("%s was given an object that is destroyed already, or was never made",
                      call_site().function);
        return cudaSuccess;
    }
    known->handle = 0;
    ProtocolRequest request = {.kind = PROTOCOL_DESTROY_TEXTURE, .texture = handle};
    return call_ask(&request, NULL, NULL);
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texObject) {
    return CALL(destroy(texObject));
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surfObject) {
    return CALL(destroy(surfObject));
}

// Gives the one of the two that is asked for.
static cudaError_t describe(uint64_t handle, struct cudaResourceDesc *resource,
                            struct cudaTextureDesc *sampler) {
    const KnownObject *known = find(handle);
    if (!known)
        return call_refuse(cudaErrorInvalidValue,
                           "that object has been destroyed, or was never made");
    if (resource) memcpy(resource, &known->resource, resource_bytes);
    if (sampler) memcpy(sampler, &known->sampler, sampler_bytes);
    return resource || sampler ? cudaSuccess : call_refuse_null();
}

cudaError_t cudaGetTextureObjectResourceDesc(struct cudaResourceDesc *pResDesc,
                                             cudaTextureObject_t texObject) {
    return CALL(describe(texObject, pResDesc, NULL));
}

cudaError_t cudaGetTextureObjectTextureDesc(struct cudaTextureDesc *pTexDesc,
                                            cudaTextureObject_t texObject) {
    return CALL(describe(texObject, NULL, pTexDesc));
}

cudaError_t cudaGetSurfaceObjectResourceDesc(struct cudaResourceDesc *pResDesc,
                                             cudaSurfaceObject_t surfObject) {
    return CALL(describe(surfObject, pResDesc, NULL));
}
