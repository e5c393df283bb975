// The error codes of the calls for arrays, textures and surfaces, and the limits that they have.
// texture_codes.txt is what nvcc's build printed, with CUDA 13 on an H200.
#include <cstdio>

#define SHOW(...) printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(__VA_ARGS__))

using Format = cudaChannelFormatDesc;

static const Format floats = {32, 0, 0, 0, cudaChannelFormatKindFloat};
static const Format halves = {16, 0, 0, 0, cudaChannelFormatKindFloat};
static const Format bytes = {8, 0, 0, 0, cudaChannelFormatKindUnsigned};
static const Format ints = {32, 0, 0, 0, cudaChannelFormatKindSigned};
static const cudaMemcpyKind up = cudaMemcpyHostToDevice, down = cudaMemcpyDeviceToHost;
static char host[1024], *device;
static cudaArray_t array;
static cudaTextureObject_t object;

static cudaError_t with_format(Format format) {
    return cudaMallocArray(&array, &format, 4, 4);
}

static cudaError_t with_shape(size_t width, size_t height, size_t depth, unsigned flags = 0) {
    return cudaMalloc3DArray(&array, &bytes, {width, height, depth}, flags);
}

static cudaError_t level_of(unsigned levels, unsigned level) {
    cudaMipmappedArray_t mipmap;
    cudaMallocMipmappedArray(&mipmap, &bytes, {8, 8, 0}, levels);
    return cudaGetMipmappedArrayLevel(&array, mipmap, level);
}

static void arrays() {
    SHOW(with_format({32, 32, 32, 0, cudaChannelFormatKindFloat}));
    SHOW(with_format({8, 0, 0, 0, cudaChannelFormatKindFloat}));
    SHOW(with_format({64, 0, 0, 0, cudaChannelFormatKindFloat}));
    SHOW(with_format({8, 16, 0, 0, cudaChannelFormatKindUnsigned}));
    SHOW(with_format({8, 0, 8, 0, cudaChannelFormatKindUnsigned}));
    SHOW(with_format(cudaCreateChannelDesc<double>()));
    SHOW(cudaMallocArray(nullptr, &floats, 4, 4));
    SHOW(cudaMallocArray(&array, &floats, 0, 4));
    SHOW(cudaMallocArray(&array, &floats, 4, 4, cudaArrayLayered));
    SHOW(cudaMallocArray(&array, &floats, 4, 0, cudaArrayTextureGather));
    SHOW(cudaMallocArray(&array, &floats, 4, 4, 0x1000));
    SHOW(with_shape(4, 0, 4));
    SHOW(with_shape(4, 0, 4, cudaArrayLayered));
    SHOW(with_shape(4, 4, 5, cudaArrayCubemap));
    SHOW(with_shape(4, 5, 6, cudaArrayCubemap));
    SHOW(with_shape(4, 4, 12, cudaArrayCubemap));
    SHOW(with_shape(4, 4, 12, cudaArrayCubemap | cudaArrayLayered));
    SHOW(with_shape(4, 4, 7, cudaArrayCubemap | cudaArrayLayered));
    SHOW(with_shape(131072, 0, 0));
    SHOW(with_shape(131073, 0, 0));
    SHOW(with_shape(1, 65537, 0));
    SHOW(with_shape(16385, 1, 1));
    SHOW(with_shape(1, 1, 16385));
    SHOW(with_shape(1, 1, 32769));
    SHOW(with_shape(1, 1, 2049, cudaArrayLayered));
    SHOW(with_shape(32769, 0, 0, cudaArraySurfaceLoadStore));
    SHOW(level_of(4, 3));
    SHOW(level_of(9, 4));
    SHOW(level_of(0, 0));
    SHOW(cudaFreeArray(nullptr));
    SHOW(cudaGetChannelDesc((Format *)host, nullptr));
}

static cudaResourceDesc in_array(Format format) {
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaMallocArray(&resource.res.array.array, &format, 8, 8);
    return resource;
}

static cudaResourceDesc linear(void *start, Format format, size_t size) {
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {start, format, size};
    return resource;
}

static cudaResourceDesc pitched(void *start, size_t width, size_t height, size_t pitch) {
    cudaResourceDesc resource = {cudaResourceTypePitch2D};
    resource.res.pitch2D = {start, floats, width, height, pitch};
    return resource;
}

static cudaError_t texture_over(cudaResourceDesc resource, int filter = 0, int read = 0, int address = 0) {
    cudaTextureDesc sampling = {};
    sampling.filterMode = (cudaTextureFilterMode)filter;
    sampling.readMode = (cudaTextureReadMode)read;
    sampling.addressMode[0] = (cudaTextureAddressMode)address;
    return cudaCreateTextureObject(&object, &resource, &sampling, nullptr);
}

static cudaError_t surface_over(cudaResourceDesc resource) {
    return cudaCreateSurfaceObject(&object, &resource);
}

static void objects() {
    SHOW(texture_over(in_array(floats), cudaFilterModeLinear, cudaReadModeNormalizedFloat));
    SHOW(texture_over(in_array(halves), cudaFilterModePoint, cudaReadModeNormalizedFloat));
    SHOW(texture_over(in_array(bytes), cudaFilterModeLinear));
    SHOW(texture_over(in_array(bytes), cudaFilterModeLinear, cudaReadModeNormalizedFloat));
    SHOW(texture_over(in_array(ints), cudaFilterModePoint, cudaReadModeNormalizedFloat));
    SHOW(texture_over(in_array(ints), cudaFilterModeLinear, cudaReadModeNormalizedFloat));
    SHOW(texture_over(in_array(floats), 2));
    SHOW(texture_over(in_array(floats), 0, 0, 7));
    SHOW(texture_over(linear(device + 256, floats, 64)));
    SHOW(texture_over(linear(device + 512, floats, 64)));
    SHOW(texture_over(linear(nullptr, floats, 64)));
    SHOW(texture_over(linear(device, floats, 0)));
    SHOW(texture_over(linear(device, floats, 1 << 20)));
    SHOW(texture_over(linear(device, bytes, 1ull << 31)));
    SHOW(texture_over(linear(device, {}, 64)));
    SHOW(texture_over(pitched(device, 4, 8, 16)));
    SHOW(texture_over(pitched(device, 9, 8, 32)));
    SHOW(texture_over(pitched(device + 32, 8, 8, 32)));
    SHOW(texture_over(pitched(device, 8, 65001, 32)));
    SHOW(texture_over({cudaResourceTypeArray}));
    SHOW(texture_over({(cudaResourceType)9}));
    SHOW(surface_over(linear(device, floats, 64)));
    SHOW(surface_over(in_array(floats)));
    SHOW(cudaDestroySurfaceObject(object));

    cudaResourceDesc resource = in_array(floats), told;
    cudaTextureDesc sampling;
    SHOW(cudaCreateTextureObject(&object, &resource, nullptr, nullptr));
    SHOW(texture_over(resource, cudaFilterModeLinear, 0, cudaAddressModeBorder));
    SHOW(cudaGetTextureObjectResourceDesc(&told, object));
    SHOW(cudaGetTextureObjectTextureDesc(&sampling, object));
    printf("%d %d %d\n", told.res.array.array == resource.res.array.array, sampling.filterMode,
           sampling.addressMode[0]);
    SHOW(cudaDestroyTextureObject(object));
    SHOW(cudaDestroyTextureObject(object));
    SHOW(cudaGetTextureObjectResourceDesc(&told, object));
}

static cudaError_t copy_volume(size_t pitch, size_t rows, cudaExtent extent, cudaPos to = {},
                               cudaMemcpyKind kind = up) {
    cudaMemcpy3DParms copy = {};
    cudaMalloc3DArray(&copy.dstArray, &floats, {4, 4, 4});
    copy.srcPtr = {host, pitch, 4, rows};
    copy.dstPos = to;
    copy.extent = extent;
    copy.kind = kind;
    return cudaMemcpy3D(&copy);
}

static void copies() {
    cudaArray_t wide = in_array(floats).res.array.array, narrow = in_array(bytes).res.array.array;
    for (int i = 0; i < 256; i++) host[i] = i;
    SHOW(cudaMemcpy2DToArray(wide, 0, 0, host, 32, 32, 8, up));
    SHOW(cudaMemcpy2DToArray(wide, 0, 0, host, 32, 32, 9, up));
    SHOW(cudaMemcpy2DToArray(wide, 4, 0, host, 32, 32, 8, up));
    SHOW(cudaMemcpy2DToArray(wide, 0, 0, host, 16, 32, 8, up));
    SHOW(cudaMemcpy2DToArray(wide, 0, 0, host, 32, 32, 8, down));
    SHOW(cudaMemcpy2DToArray(wide, 0, 0, host, 32, 32, 8, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy2DToArray(nullptr, 0, 0, host, 32, 32, 8, up));
    SHOW(cudaMemcpy2DFromArray(host, 32, wide, 0, 0, 32, 8, up));
    SHOW(cudaMemcpy2DArrayToArray(narrow, 0, 0, wide, 8, 0, 8, 8, up));
    SHOW(cudaMemcpy2DArrayToArray(narrow, 0, 0, wide, 8, 0, 8, 8));
    SHOW(cudaMemcpyToArray(wide, 0, 0, host, 260, up));
    SHOW(cudaMemcpyToArray(narrow, 6, 1, host + 1, 4, up));
    SHOW(cudaMemcpyFromArray(host, narrow, 4, 1, 8, down));
    SHOW(cudaMemcpy2DFromArray(host + 8, 2, wide, 4, 2, 2, 2, down));
    for (int i = 0; i < 12; i++) printf("%d%c", host[i], i < 11 ? ' ' : '\n');
    SHOW(copy_volume(16, 4, {4, 4, 4}));
    SHOW(copy_volume(64, 4, {16, 4, 4}));
    SHOW(copy_volume(4, 4, {4, 4, 4}));
    SHOW(copy_volume(16, 3, {4, 4, 4}));
    SHOW(copy_volume(16, 4, {4, 4, 4}, {0, 0, 1}));
    SHOW(copy_volume(16, 4, {4, 4, 0}));
    SHOW(copy_volume(16, 4, {4, 4, 4}, {}, down));
    SHOW(cudaMemcpy(wide, host, 4, up));
    SHOW(cudaFree(wide));
}

static void limits() {
    cudaDeviceProp p;
    cudaGetDeviceProperties(&p, 0);
    printf("%d %d %d %d %d\n", p.maxTexture1D, p.maxTexture2D[1], p.maxTexture2DLinear[2],
           p.maxTexture3DAlt[2], p.maxSurfaceCubemapLayered[1]);
    for (int attribute = cudaDevAttrMaxTexture2DGatherWidth; attribute <= 74; attribute++) {
        int value;
        cudaDeviceGetAttribute(&value, (cudaDeviceAttr)attribute, 0);
        if (attribute != cudaDevAttrPciDomainId) printf("%d%c", value, attribute < 74 ? ' ' : '\n');
    }
}

int main() {
    cudaMalloc(&device, 4096);
    arrays();
    objects();
    copies();
    limits();
}
