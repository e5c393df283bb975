#include "cudart/texture_limits.h"

#include <stddef.h>

#include "cudart/device.h"

#define LIMIT(attribute, member, value)                                                            \
    { cudaDevAttrMax##attribute, value, offsetof(struct cudaDeviceProp, member) }

static const struct {
    enum cudaDeviceAttr attribute;
    int value;
    size_t offset;
} limits[] = {
    LIMIT(Texture1DWidth, maxTexture1D, TEXELS_MOST_WIDTH),
    LIMIT(Texture1DMipmappedWidth, maxTexture1DMipmap, TEXELS_MOST_SIDE),
    LIMIT(Texture2DWidth, maxTexture2D[0], TEXELS_MOST_WIDTH),
    LIMIT(Texture2DHeight, maxTexture2D[1], TEXELS_MOST_HEIGHT),
    LIMIT(Texture2DMipmappedWidth, maxTexture2DMipmap[0], TEXELS_MOST_SIDE),
    LIMIT(Texture2DMipmappedHeight, maxTexture2DMipmap[1], TEXELS_MOST_SIDE),
    LIMIT(Texture2DLinearWidth, maxTexture2DLinear[0], TEXELS_MOST_WIDTH),
    LIMIT(Texture2DLinearHeight, maxTexture2DLinear[1], TEXELS_MOST_PITCHED_HEIGHT),
    LIMIT(Texture2DLinearPitch, maxTexture2DLinear[2], TEXELS_MOST_PITCH),
    LIMIT(Texture2DGatherWidth, maxTexture2DGather[0], TEXELS_MOST_SIDE),
    LIMIT(Texture2DGatherHeight, maxTexture2DGather[1], TEXELS_MOST_SIDE),
    LIMIT(Texture3DWidthAlt, maxTexture3DAlt[0], TEXELS_MOST_VOLUME_SIDE / 2),
    LIMIT(Texture3DHeightAlt, maxTexture3DAlt[1], TEXELS_MOST_VOLUME_SIDE / 2),
    LIMIT(Texture3DDepthAlt, maxTexture3DAlt[2], TEXELS_MOST_VOLUME_SIDE * 2),
    LIMIT(Surface1DWidth, maxSurface1D, TEXELS_MOST_SIDE),
    LIMIT(Surface2DWidth, maxSurface2D[0], TEXELS_MOST_WIDTH),
    LIMIT(Surface2DHeight, maxSurface2D[1], TEXELS_MOST_HEIGHT),
    LIMIT(Texture3DWidth, maxTexture3D[0], TEXELS_MOST_VOLUME_SIDE),
    LIMIT(Texture3DHeight, maxTexture3D[1], TEXELS_MOST_VOLUME_SIDE),
    LIMIT(Texture3DDepth, maxTexture3D[2], TEXELS_MOST_VOLUME_SIDE),
    LIMIT(TextureCubemapWidth, maxTextureCubemap, TEXELS_MOST_SIDE),
    LIMIT(Texture1DLayeredWidth, maxTexture1DLayered[0], TEXELS_MOST_SIDE),
    LIMIT(Texture1DLayeredLayers, maxTexture1DLayered[1], TEXELS_MOST_LAYERS),
    LIMIT(Texture2DLayeredWidth, maxTexture2DLayered[0], TEXELS_MOST_SIDE),
    LIMIT(Texture2DLayeredHeight, maxTexture2DLayered[1], TEXELS_MOST_SIDE),
    LIMIT(Texture2DLayeredLayers, maxTexture2DLayered[2], TEXELS_MOST_LAYERS),
    LIMIT(TextureCubemapLayeredWidth, maxTextureCubemapLayered[0], TEXELS_MOST_SIDE),
    LIMIT(TextureCubemapLayeredLayers, maxTextureCubemapLayered[1],
          TEXELS_MOST_LAYERS / CUBE_FACES * CUBE_FACES),
    LIMIT(Surface3DWidth, maxSurface3D[0], TEXELS_MOST_VOLUME_SIDE),
    LIMIT(Surface3DHeight, maxSurface3D[1], TEXELS_MOST_VOLUME_SIDE),
    LIMIT(Surface3DDepth, maxSurface3D[2], TEXELS_MOST_VOLUME_SIDE),
    LIMIT(SurfaceCubemapWidth, maxSurfaceCubemap, TEXELS_MOST_SIDE),
    LIMIT(Surface1DLayeredWidth, maxSurface1DLayered[0], TEXELS_MOST_SIDE),
    LIMIT(Surface1DLayeredLayers, maxSurface1DLayered[1], TEXELS_MOST_LAYERS),
    LIMIT(Surface2DLayeredWidth, maxSurface2DLayered[0], TEXELS_MOST_SIDE),
    LIMIT(Surface2DLayeredHeight, maxSurface2DLayered[1], TEXELS_MOST_SIDE),
    LIMIT(Surface2DLayeredLayers, maxSurface2DLayered[2], TEXELS_MOST_LAYERS),
    LIMIT(SurfaceCubemapLayeredWidth, maxSurfaceCubemapLayered[0], TEXELS_MOST_SIDE),
    LIMIT(SurfaceCubemapLayeredLayers, maxSurfaceCubemapLayered[1],
          TEXELS_MOST_LAYERS / CUBE_FACES * CUBE_FACES),
};

void texture_limits_put(struct cudaDeviceProp *properties) {
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        *(int *)((char *)properties + limits[i].offset) = limits[i].value;
}

int texture_limits_find(enum cudaDeviceAttr attribute) {
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (limits[i].attribute == attribute) return limits[i].value;
    // NVIDIA's is less than what cudaDeviceGetTexture1DLinearMaxWidth gives.
    return attribute == cudaDevAttrMaxTexture1DLinearWidth ? 1 << 28 : 0;
}

static cudaError_t give_linear_width(size_t *width, int device) {
    cudaError_t code = device_check_number(device);
    return code ? code : CALL_GIVE(width, TEXELS_MOST_LINEAR);
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t *maxWidthInElements,
                                                 const struct cudaChannelFormatDesc *fmtDesc,
                                                 int device) {
    (void)fmtDesc;
    return CALL(give_linear_width(maxWidthInElements, device));
}
