__global__ void along(cudaTextureObject_t line, const float *x, float *out) {
    out[threadIdx.x] = tex1D<float>(line, x[threadIdx.x]);
}

__global__ void fetch(cudaTextureObject_t line, float *out) {
    out[threadIdx.x] = tex1Dfetch<float>(line, threadIdx.x);
}

__global__ void blur(cudaTextureObject_t image, float *out) {
    int x = threadIdx.x, y = threadIdx.y;
    out[y * blockDim.x + x] = tex2D<float>(image, x + 1.0f, y + 1.0f);
}

__global__ void double_it(cudaSurfaceObject_t image) {
    int x = threadIdx.x * sizeof(float), y = threadIdx.y;
    surf2Dwrite(2 * surf2Dread<float>(image, x, y), image, x, y);
}

__global__ void number(cudaSurfaceObject_t image) {
    int x = threadIdx.x, y = threadIdx.y;
    surf2Dwrite(10.0f * y + x, image, x * sizeof(float), y, cudaBoundaryModeZero);
}

struct Pair {
    cudaTextureObject_t first, second;
};

__global__ void add_pair(Pair pair, float *out) {
    float x = threadIdx.x;
    out[threadIdx.x] = tex2D<float>(pair.first, x, 0) + tex2D<float>(pair.second, x, 1);
}

__global__ void pick(const cudaTextureObject_t *textures, float *out) {
    out[threadIdx.x] = tex2D<float>(textures[threadIdx.x % 2], threadIdx.x, 0);
}

__global__ void mark(const cudaSurfaceObject_t *surfaces) {
    surf2Dwrite(-1.0f, surfaces[threadIdx.x], 0, 0);
}
