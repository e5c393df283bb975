// A whole program that samples textures and moves a surface's bytes in many ways, and prints a digest
// of each way's results. textures.txt has what it printed when nvcc built it for an H100.
//
// Its arguments, for a longer comparison, are the number of textures in each family and a seed.
#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

constexpr int THREADS = 256;

struct Place {
    float x, y, z, level;
    int layer;
};

enum Fetch { ONE, TWO, THREE, ONE_LAYERED, TWO_LAYERED, CUBE, CUBE_LAYERED, LINEAR, GATHER };

template <class T> __device__ T at_base(Fetch how, cudaTextureObject_t texture, Place p) {
    switch (how) {
    case ONE: return tex1D<T>(texture, p.x);
    case TWO: return tex2D<T>(texture, p.x, p.y);
    case THREE: return tex3D<T>(texture, p.x, p.y, p.z);
    case ONE_LAYERED: return tex1DLayered<T>(texture, p.x, p.layer);
    case TWO_LAYERED: return tex2DLayered<T>(texture, p.x, p.y, p.layer);
    case CUBE: return texCubemap<T>(texture, p.x, p.y, p.z);
    case CUBE_LAYERED: return texCubemapLayered<T>(texture, p.x, p.y, p.z, p.layer);
    case LINEAR: return tex1Dfetch<T>(texture, p.layer);
    default: return tex2Dgather<T>(texture, p.x, p.y, p.layer & 3);
    }
}

template <class T> __device__ T at_level(Fetch how, cudaTextureObject_t texture, Place p) {
    switch (how) {
    case ONE: return tex1DLod<T>(texture, p.x, p.level);
    case TWO: return tex2DLod<T>(texture, p.x, p.y, p.level);
    case THREE: return tex3DLod<T>(texture, p.x, p.y, p.z, p.level);
    case TWO_LAYERED: return tex2DLayeredLod<T>(texture, p.x, p.y, p.layer, p.level);
    default: return texCubemapLod<T>(texture, p.x, p.y, p.z, p.level);
    }
}

template <class T>
__global__ void sample(Fetch how, bool has_levels, cudaTextureObject_t texture, const Place *places,
                       T *results) {
    Place place = places[threadIdx.x];
    results[threadIdx.x] = has_levels ? at_level<T>(how, texture, place) : at_base<T>(how, texture, place);
}

template <class T>
__device__ T exchange(Fetch how, cudaSurfaceObject_t surface, int x, int y, int z, T value,
                      cudaSurfaceBoundaryMode mode) {
    T old;
    if (how == ONE) {
        surf1Dread(&old, surface, x, mode);
        surf1Dwrite(value, surface, x, mode);
    } else if (how == TWO) {
        surf2Dread(&old, surface, x, y, mode);
        surf2Dwrite(value, surface, x, y, mode);
    } else if (how == THREE) {
        surf3Dread(&old, surface, x, y, z, mode);
        surf3Dwrite(value, surface, x, y, z, mode);
    } else if (how == ONE_LAYERED) {
        surf1DLayeredread(&old, surface, x, z, mode);
        surf1DLayeredwrite(value, surface, x, z, mode);
    } else {
        surf2DLayeredread(&old, surface, x, y, z, mode);
        surf2DLayeredwrite(value, surface, x, y, z, mode);
    }
    return old;
}

// One thread, so that no two accesses race.
template <class T>
__global__ void exchange_all(Fetch how, bool clamps, cudaSurfaceObject_t surface, const int4 *places,
                             int count, T *values) {
    for (int i = 0; i < count; i++) {
        int4 p = places[i];
        int x = p.x * (int)sizeof(T);
        values[i] = clamps ? exchange(how, surface, x, p.y, p.z, values[i], cudaBoundaryModeClamp)
                           : exchange(how, surface, x, p.y, p.z, values[i], cudaBoundaryModeZero);
    }
}

static uint64_t state, digest;
static void *places_on_device, *results_on_device;

static uint32_t noise() {
    uint64_t z = state += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    return (z ^ z >> 27) * 0x94D049BB133111EB >> 32;
}

static int below(int count) {
    return noise() % count;
}

static float from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static void check(cudaError_t code) {
    if (!code) return;
    printf("%s\n", cudaGetErrorName(code));
    exit(EXIT_FAILURE);
}

static void absorb(const std::vector<uint8_t> &bytes) {
    for (uint8_t byte : bytes) digest = (digest ^ byte) * 0x100000001B3;
}

static void absorb_results(size_t size) {
    std::vector<uint8_t> bytes(size);
    check(cudaMemcpy(bytes.data(), results_on_device, size, cudaMemcpyDeviceToHost));
    absorb(bytes);
}

static float special_float() {
    static const uint32_t all[] = {0,          0x80000000, 1,          0x80000001, 0x7F800000,
                                   0xFF800000, 0x7FC12345, 0x7F7FFFFF, 0xFF7FFFFF, 0x00800000,
                                   0x3F800000, 0xBF800000, 0x3F7FFFFF, 0x4B000001, 0xCF000000};
    return from_bits(all[below(sizeof all / sizeof *all)]);
}

// Many lie within a few last places of where a weight or a texel changes.
static float coordinate(int extent, bool is_normalized) {
    if (!below(24)) return special_float();
    int reach = below(4) ? 0 : 2 * extent;
    double texels = below(extent + 2 + 2 * reach) - 1 - reach;
    bool is_on_edge = below(2);
    double step = below(2) ? below(512) / 512.0 : 0;
    texels += is_on_edge ? step : noise() * 0x1p-32;
    float value = (float)(is_normalized ? texels / extent : texels);
    return is_on_edge && value ? from_bits(bits_of(value) + below(5) - 2) : value;
}

static float direction() {
    if (!below(40)) return special_float();
    double length = below(2) ? 1 - below(64) / 256.0 : noise() * 0x1p-32;
    return (float)(below(2) ? length : -length);
}

struct Format {
    const char *name;
    cudaChannelFormatKind kind;
    int bits;
    bool is_normalized, is_srgb;

    bool gives_floats() const { return kind == cudaChannelFormatKindFloat || is_normalized; }
};

static const Format formats[] = {
    {"float", cudaChannelFormatKindFloat, 32},
    {"half", cudaChannelFormatKindFloat, 16},
    {"unorm8", cudaChannelFormatKindUnsigned, 8, true},
    {"snorm8", cudaChannelFormatKindSigned, 8, true},
    {"unorm16", cudaChannelFormatKindUnsigned, 16, true},
    {"snorm16", cudaChannelFormatKindSigned, 16, true},
    {"srgb", cudaChannelFormatKindUnsigned, 8, true, true},
    {"int8", cudaChannelFormatKindSigned, 8},
    {"uint16", cudaChannelFormatKindUnsigned, 16},
    {"int32", cudaChannelFormatKindSigned, 32},
};

// Floats have exponents from a range that may be narrow, wide, or down among the subnormals.
static std::vector<uint8_t> make_texels(const Format &format, size_t size) {
    std::vector<uint8_t> bytes(size);
    int spread = 1 << below(6);
    bool is_tiny = !below(8), has_specials = !below(4);
    for (size_t at = 0; at < size; at += format.bits / 8) {
        uint32_t bits = noise();
        if (format.kind == cudaChannelFormatKindFloat && format.bits == 32) {
            bits = (bits & 0x807FFFFF) | (is_tiny ? below(4) : 110 + below(spread)) << 23;
            if (has_specials && !below(8)) bits = bits_of(special_float());
        } else if (format.kind == cudaChannelFormatKindFloat) {
            bits = (bits & 0x83FF) | (is_tiny ? below(3) : 30 - below(spread) % 31) << 10;
            if (has_specials && !below(8)) bits = (bits & 0x8001) | below(2) * 0x7C00;
        }
        memcpy(&bytes[at], &bits, format.bits / 8);
    }
    return bytes;
}

struct Shape {
    const char *name;
    Fetch how;
    cudaResourceType memory;
    unsigned flags;
};

static const Shape shapes[] = {
    {"1D", ONE, cudaResourceTypeArray},
    {"2D", TWO, cudaResourceTypeArray},
    {"3D", THREE, cudaResourceTypeArray},
    {"1D layered", ONE_LAYERED, cudaResourceTypeArray, cudaArrayLayered},
    {"2D layered", TWO_LAYERED, cudaResourceTypeArray, cudaArrayLayered},
    {"cubemap", CUBE, cudaResourceTypeArray, cudaArrayCubemap},
    {"layered cubemap", CUBE_LAYERED, cudaResourceTypeArray, cudaArrayCubemap | cudaArrayLayered},
    {"gathered", GATHER, cudaResourceTypeArray, cudaArrayTextureGather},
    {"linear", LINEAR, cudaResourceTypeLinear},
    {"pitched", TWO, cudaResourceTypePitch2D},
    {"1D mipmap", ONE, cudaResourceTypeMipmappedArray},
    {"2D mipmap", TWO, cudaResourceTypeMipmappedArray},
    {"3D mipmap", THREE, cudaResourceTypeMipmappedArray},
    {"layered mipmap", TWO_LAYERED, cudaResourceTypeMipmappedArray, cudaArrayLayered},
    {"cube mipmap", CUBE, cudaResourceTypeMipmappedArray, cudaArrayCubemap},
};

// Now and then one axis is long, since that changes how coordinates are rounded.
static cudaExtent make_extent(const Shape &shape) {
    size_t sizes[3];
    for (size_t &size : sizes) size = 1 + below(13);
    if (shape.flags & cudaArrayCubemap)
        return {sizes[0], sizes[0], shape.how == CUBE ? 6u : 18u};
    int dimensions = shape.how == THREE ? 3 : 2;
    if (shape.how == ONE || shape.how == ONE_LAYERED || shape.how == LINEAR) dimensions = 1;
    if (!below(8)) {
        for (size_t &size : sizes) size = 1 + below(2);
        int axis = below(dimensions);
        sizes[axis] = 4000 + below(12000);
    }
    bool has_depth = dimensions == 3 || shape.flags & cudaArrayLayered;
    return {sizes[0], dimensions > 1 ? sizes[1] : 0, has_depth ? sizes[2] : 0};
}

static cudaMemcpy3DParms describe_copy(cudaArray_t array, size_t texel_size, cudaPitchedPtr *host) {
    cudaMemcpy3DParms copy = {};
    cudaExtent &extent = copy.extent;
    check(cudaArrayGetInfo(nullptr, &extent, nullptr, array));
    if (!extent.height) extent.height = 1;
    if (!extent.depth) extent.depth = 1;
    *host = {nullptr, extent.width * texel_size, extent.width, extent.height};
    copy.kind = cudaMemcpyDefault;
    return copy;
}

static void fill_array(cudaArray_t array, const Format &format, size_t texel_size) {
    cudaPitchedPtr host;
    cudaMemcpy3DParms copy = describe_copy(array, texel_size, &host);
    std::vector<uint8_t> texels = make_texels(format, host.pitch * host.ysize * copy.extent.depth);
    host.ptr = texels.data();
    copy.srcPtr = host;
    copy.dstArray = array;
    check(cudaMemcpy3D(&copy));
}

static void absorb_array(cudaArray_t array, size_t texel_size) {
    cudaPitchedPtr host;
    cudaMemcpy3DParms copy = describe_copy(array, texel_size, &host);
    std::vector<uint8_t> texels(host.pitch * host.ysize * copy.extent.depth);
    host.ptr = texels.data();
    copy.dstPtr = host;
    copy.srcArray = array;
    check(cudaMemcpy3D(&copy));
    absorb(texels);
}

static cudaResourceDesc make_resource(const Shape &shape, const Format &format, int channels,
                                      cudaExtent extent, unsigned flags) {
    int bits = format.bits;
    cudaChannelFormatDesc channel = {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0,
                                     channels > 2 ? bits : 0, format.kind};
    size_t texel_size = bits / 8 * channels;
    cudaResourceDesc resource = {shape.memory};
    if (shape.memory == cudaResourceTypeArray) {
        check(cudaMalloc3DArray(&resource.res.array.array, &channel, extent, flags));
        fill_array(resource.res.array.array, format, texel_size);
    } else if (shape.memory == cudaResourceTypeMipmappedArray) {
        int levels = 1;
        while (levels < 4 && extent.width >> levels) levels++;
        check(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &channel, extent, levels, flags));
        for (int number = 0; number < levels; number++) {
            cudaArray_t level;
            check(cudaGetMipmappedArrayLevel(&level, resource.res.mipmap.mipmap, number));
            fill_array(level, format, texel_size);
        }
    } else {
        size_t row = extent.width * texel_size, pitch = (row + 31) / 32 * 32 + 32;
        std::vector<uint8_t> texels = make_texels(format, pitch * (extent.height + 1));
        void *memory;
        check(cudaMalloc(&memory, texels.size()));
        check(cudaMemcpy(memory, texels.data(), texels.size(), cudaMemcpyHostToDevice));
        if (shape.memory == cudaResourceTypeLinear)
            resource.res.linear = {memory, channel, row};
        else
            resource.res.pitch2D = {memory, channel, extent.width, extent.height, pitch};
    }
    return resource;
}

static void free_resource(const cudaResourceDesc &resource) {
    if (resource.resType == cudaResourceTypeArray)
        check(cudaFreeArray(resource.res.array.array));
    else if (resource.resType == cudaResourceTypeMipmappedArray)
        check(cudaFreeMipmappedArray(resource.res.mipmap.mipmap));
    else
        check(cudaFree(resource.res.linear.devPtr));
}

static cudaTextureDesc make_sampling(const Shape &shape, const Format &format) {
    cudaTextureDesc sampling = {};
    for (cudaTextureAddressMode &mode : sampling.addressMode) mode = (cudaTextureAddressMode)below(4);
    for (float &colour : sampling.borderColor) colour = (float)((int)noise() * 0x1.4p-31);
    if (format.gives_floats() && below(4)) sampling.filterMode = cudaFilterModeLinear;
    if (format.is_normalized) sampling.readMode = cudaReadModeNormalizedFloat;
    sampling.sRGB = format.is_srgb;
    sampling.normalizedCoords = below(2);
    sampling.seamlessCubemap = shape.flags & cudaArrayCubemap && below(2);
    if (shape.memory != cudaResourceTypeMipmappedArray) return sampling;
    sampling.normalizedCoords = 1;
    if (format.gives_floats() && below(4)) sampling.mipmapFilterMode = cudaFilterModeLinear;
    sampling.mipmapLevelBias = (below(2000) - 1000) / 1024.0f;
    sampling.minMipmapLevelClamp = below(700) / 1024.0f;
    sampling.maxMipmapLevelClamp = 1 + below(3000) / 1024.0f;
    return sampling;
}

static Place make_place(const Shape &shape, cudaExtent extent, bool is_normalized) {
    Place place;
    size_t sizes[] = {extent.width, extent.height, extent.depth};
    float *axes[] = {&place.x, &place.y, &place.z};
    for (int i = 0; i < 3; i++) {
        int size = sizes[i] ? sizes[i] : 1;
        *axes[i] = shape.flags & cudaArrayCubemap ? direction() : coordinate(size, is_normalized);
    }
    place.level = (below(4000) - 500) / 1024.0f;
    place.layer = below((shape.how == LINEAR ? extent.width : extent.depth) + 4) - 2;
    return place;
}

static void try_texture(const Shape &shape, const Format &format) {
    cudaExtent extent = make_extent(shape);
    cudaResourceDesc resource = make_resource(shape, format, 1 << below(3), extent, shape.flags);
    cudaTextureDesc sampling = make_sampling(shape, format);
    cudaTextureObject_t texture;
    check(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    Place places[THREADS];
    for (Place &place : places) place = make_place(shape, extent, sampling.normalizedCoords);
    check(cudaMemcpy(places_on_device, places, sizeof places, cudaMemcpyHostToDevice));
    const Place *at = (Place *)places_on_device;
    bool has_levels = shape.memory == cudaResourceTypeMipmappedArray;
    if (format.gives_floats())
        sample<<<1, THREADS>>>(shape.how, has_levels, texture, at, (float4 *)results_on_device);
    else
        sample<<<1, THREADS>>>(shape.how, has_levels, texture, at, (int4 *)results_on_device);
    absorb_results(THREADS * sizeof(float4));
    check(cudaDestroyTextureObject(texture));
    free_resource(resource);
}

// The accesses need not have the size of a texel.
template <class T> static void try_surface(const Shape &shape) {
    constexpr int COUNT = 40;
    const Format &format = formats[7 + below(3)];
    int channels = 1 << below(3);
    size_t texel_size = format.bits / 8 * channels;
    cudaExtent extent = make_extent(shape);
    extent.width = (1 + below(5)) * (texel_size < sizeof(T) ? sizeof(T) / texel_size : 1);
    if (shape.flags & cudaArrayCubemap) extent.height = extent.width;
    cudaResourceDesc resource =
        make_resource(shape, format, channels, extent, shape.flags | cudaArraySurfaceLoadStore);
    cudaSurfaceObject_t surface;
    check(cudaCreateSurfaceObject(&surface, &resource));
    int4 places[COUNT];
    for (int4 &place : places)
        place = {below(extent.width * texel_size / sizeof(T) + 3) - 1, below(extent.height + 2) - 1,
                 below(extent.depth + 2) - 1, 0};
    std::vector<uint8_t> values = make_texels(formats[7], COUNT * sizeof(T));
    check(cudaMemcpy(places_on_device, places, sizeof places, cudaMemcpyHostToDevice));
    check(cudaMemcpy(results_on_device, values.data(), values.size(), cudaMemcpyHostToDevice));
    bool clamps = below(2);
    exchange_all<<<1, 1>>>(shape.how, clamps, surface, (int4 *)places_on_device, COUNT,
                           (T *)results_on_device);
    absorb_results(values.size());
    absorb_array(resource.res.array.array, texel_size);
    check(cudaDestroySurfaceObject(surface));
    free_resource(resource);
}

static void print_digest(const char *shape, const char *format) {
    printf("%016llx %s %s\n", (unsigned long long)digest, shape, format);
    digest = 0;
}

int main(int argc, char **argv) {
    int rounds = argc > 1 ? atoi(argv[1]) : 3;
    state = argc > 2 ? atoi(argv[2]) : 0;
    check(cudaMalloc(&places_on_device, THREADS * sizeof(Place)));
    check(cudaMalloc(&results_on_device, THREADS * sizeof(float4)));
    for (const Shape &shape : shapes) {
        for (const Format &format : formats) {
            for (int i = 0; i < rounds; i++) try_texture(shape, format);
            print_digest(shape.name, format.name);
        }
        if (shape.memory != cudaResourceTypeArray || shape.how == GATHER) continue;
        for (int i = 0; i < rounds; i++) {
            try_surface<char>(shape);
            try_surface<uchar2>(shape);
            try_surface<int>(shape);
            try_surface<ushort4>(shape);
            try_surface<uint4>(shape);
        }
        print_digest(shape.name, "surface");
    }
}
