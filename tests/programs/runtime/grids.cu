// Cooperative launches, and kernels that launch kernels. Nothing that it prints depends on timing.
// grids.txt is what nvcc's build printed, with CUDA 13 on a Hopper card.
#include <cooperative_groups.h>
#include <cstdio>
#include <cstring>

namespace cg = cooperative_groups;

enum { CELLS = 1024 };
static int *cells;

static void finish(const char *what, int count) {
    int host[CELLS];
    cudaError_t launched = cudaGetLastError();
    cudaError_t ended = cudaDeviceSynchronize();
    cudaMemcpy(host, cells, sizeof host, cudaMemcpyDeviceToHost);
    printf("%s: %d %d:", what, launched, ended);
    for (int i = 0; i < count; i++) printf(" %d", host[i]);
    printf("\n");
    cudaMemset(cells, 0, sizeof host);
}

// Cooperative launches

__global__ void everyone_agrees(int *out) {
    if (threadIdx.x == 0) atomicAdd(&out[1], 1);
    cg::this_grid().sync();
    if (blockIdx.x == 0 && threadIdx.x == 0) out[0] = out[1] == gridDim.x;
}

template <int N> __global__ void many_registers(int *out) {
    __shared__ int own[256];
    int held[N] = {}, sum = 0;
    if (blockIdx.x == 0)
        for (int i = 0; i < N; i++) held[i] = ((volatile int *)out)[8 + i];
    own[threadIdx.x] = 1;
    cg::this_grid().sync();
    if (blockIdx.x || threadIdx.x) return;
    for (int i = 0; i < N; i++) sum = sum * held[i] + held[N - 1 - i];
    out[0] = sum + own[blockDim.x - 1];
}

__global__ void nothing() {}

__global__ void syncs_and_launches(int *) {
    cg::this_grid().sync();
    nothing<<<1, 1>>>();
}

static void fill_the_card(const char *what, void (*kernel)(int *), int threads, size_t bytes) {
    int each, multiprocessors;
    void *arguments[] = {&cells};
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads, bytes);
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
    for (int more = 0; more < 2; more++) {
        int blocks = each * multiprocessors + more;
        cudaLaunchCooperativeKernel((void *)kernel, blocks, threads, arguments, bytes);
        finish(what, 1);
    }
}

static void cooperate() {
    int is_supported;
    cudaDeviceProp properties;
    cudaGetDeviceProperties(&properties, 0);
    cudaDeviceGetAttribute(&is_supported, cudaDevAttrCooperativeLaunch, 0);
    printf("supported: %d %d\n", is_supported, properties.cooperativeLaunch);
    fill_the_card("threads", everyone_agrees, 672, 0);
    fill_the_card("shared memory", everyone_agrees, 32, 40000);
    fill_the_card("registers", many_registers<100>, 192, 0);

    void *arguments[] = {&cells};
    cudaLaunchCooperativeKernel((void *)everyone_agrees, 1, 32, arguments, 60000);
    finish("too much shared memory", 1);
    cudaLaunchCooperativeKernel((void *)everyone_agrees, 1, 2048, arguments);
    finish("too many threads", 1);
    cudaLaunchCooperativeKernel((void *)syncs_and_launches, 1, 1, arguments);
    finish("with children", 1);

    cudaLaunchAttribute attribute = {cudaLaunchAttributeCooperative};
    attribute.val.cooperative = 1;
    cudaLaunchConfig_t config = {dim3(5), dim3(64), 0, nullptr, &attribute, 1};
    cudaLaunchKernelEx(&config, everyone_agrees, cells);
    finish("attribute", 2);
}

// Order

__global__ void append(int *list, int digit) {
    *list = *list * 10 + digit;
}

__global__ void append_with_children(int *list, int digit) {
    *list = *list * 10 + digit;
    append<<<1, 1, 0, cudaStreamTailLaunch>>>(list, digit + 2);
    append<<<1, 1>>>(list, digit + 1);
}

__global__ void order(int *lists) {
    append_with_children<<<1, 1, 0, cudaStreamTailLaunch>>>(lists, 5);
    append<<<1, 1, 0, cudaStreamTailLaunch>>>(lists, 8);
    append_with_children<<<1, 1>>>(lists, 1);
    append<<<1, 1, 0, cudaStreamLegacy>>>(lists, 4);

    cudaStream_t first, second;
    cudaEvent_t event;
    cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    append_with_children<<<1, 1, 0, first>>>(lists + 1, 1);
    cudaEventRecord(event, first);
    cudaStreamWaitEvent(second, event, 0);
    append<<<1, 1, 0, second>>>(lists + 1, 4);
    cudaEventDestroy(event);
    cudaStreamDestroy(first);
    cudaStreamDestroy(second);

    append_with_children<<<1, 1, 0, cudaStreamFireAndForget>>>(lists + 2, 1);
    append<<<1, 1, 0, cudaStreamTailLaunch>>>(lists + 2, 4);
}

__global__ void own_streams(int *lists) {
    int *list = lists + blockIdx.x * blockDim.x + threadIdx.x;
    for (int digit = 1; digit < 4; digit++)
        append<<<1, 1, 0, cudaStreamPerThread>>>(list, digit + threadIdx.x);
}

// Arguments and recursion

struct Span {
    char tag;
    int *data;
    double scale;
};

template <class T> __global__ void scale(short first, Span span, T offset) {
    extern __shared__ int mirror[];
    mirror[threadIdx.x] = threadIdx.x * span.scale + offset;
    __syncthreads();
    span.data[first + blockIdx.y * blockDim.x + threadIdx.x] = mirror[2 - threadIdx.x] + span.tag;
}

__global__ void announce(const char *word, int number) {
    printf("%s %d\n", word, number);
}

__global__ void arguments(int *out) {
    scale<<<dim3(1, 2), 3, 12>>>(0, Span{1, out, 2.5}, 0.75f);
    scale<long><<<1, 3, 12>>>(6, Span{2, out, -1}, 100);
    announce<<<1, 1>>>("child", 7);
}

__global__ void sort(int *data, int count) {
    if (count < 2) return;
    int below = 0;
    for (int i = 0; i < count; i++) {
        if (i < count - 1 && data[i] >= data[count - 1]) continue;
        int moved = data[i];
        data[i] = data[below];
        data[below++] = moved;
    }
    sort<<<1, 1, 0, cudaStreamFireAndForget>>>(data, below - 1);
    sort<<<1, 1, 0, cudaStreamFireAndForget>>>(data + below, count - below);
}

__global__ void shuffle_and_sort(int *data) {
    data[threadIdx.x] = threadIdx.x * 7 % 19;
    __syncthreads();
    if (threadIdx.x == 0) sort<<<1, 1>>>(data, blockDim.x);
}

// Errors and limits

#define NOTE(...) (__VA_ARGS__), *codes++ = cudaGetLastError()

__global__ void __launch_bounds__(64) bounded() {}

__global__ void refusals(int *codes) {
    cudaStream_t stream;
    cudaEvent_t event;
    void *block;
    NOTE(nothing<<<0, 1>>>());
    NOTE(nothing<<<1, 1025>>>());
    NOTE(nothing<<<dim3(1, 65536), 1>>>());
    NOTE(nothing<<<1, 1, 49152>>>());
    NOTE(nothing<<<1, 1, 49153>>>());
    NOTE(bounded<<<1, 65>>>());
    NOTE(cudaStreamCreateWithFlags(&stream, 7));
    NOTE(cudaStreamDestroy(0));
    NOTE(cudaEventCreateWithFlags(&event, 0));
    NOTE(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    NOTE(cudaEventRecord(event, cudaStreamTailLaunch));
    NOTE(cudaMalloc(&block, 0));
    NOTE(cudaMalloc(&block, 1 << 30));
    NOTE(cudaMemcpyAsync(codes, codes, 4, cudaMemcpyHostToDevice, 0));
}

__global__ void own_errors(int *codes) {
    if (threadIdx.x == 1) nothing<<<0, 1>>>();
    nothing<<<1, 1>>>();
    __syncthreads();
    codes[threadIdx.x] = cudaPeekAtLastError() * 100;
    codes[threadIdx.x] += cudaGetLastError() * 10;
    codes[threadIdx.x] += cudaGetLastError();
}

__global__ void descend(int *out, int depth, bool is_tail) {
    out[0] = depth;
    if (depth == 60) return;
    descend<<<1, 1, 0, is_tail ? cudaStreamTailLaunch : 0>>>(out, depth + 1, is_tail);
    cudaError_t code = cudaGetLastError();
    if (code) printf("%s: %s\n", cudaGetErrorName(code), cudaGetErrorString(code));
}

__global__ void many_tails(int *out) {
    for (int i = 0; i < 60; i++) {
        nothing<<<1, 1, 0, cudaStreamTailLaunch>>>();
        out[cudaGetLastError() != cudaSuccess]++;
    }
}

// Memory

__global__ void release(int *block) {
    cudaFree(block);
}

__global__ void copies(int *out) {
    int *block;
    cudaMalloc(&block, 4 * sizeof(int));
    for (int i = 0; i < 4; i++) block[i] = 10 + i;
    cudaMemcpyAsync(out, block, 8, cudaMemcpyDeviceToDevice, 0);
    cudaMemcpy2DAsync(out + 2, 4, block, 8, 4, 2, cudaMemcpyDeviceToDevice, 0);
    release<<<1, 1, 0, cudaStreamTailLaunch>>>(block);
}

static void launch_children() {
    order<<<1, 1>>>(cells);
    finish("order", 3);
    own_streams<<<2, 3>>>(cells);
    finish("own streams", 6);
    arguments<<<1, 1>>>(cells);
    finish("arguments", 9);
    shuffle_and_sort<<<1, 19>>>(cells);
    finish("sorted", 19);
    copies<<<1, 1>>>(cells);
    finish("copies", 4);
    refusals<<<1, 1>>>(cells);
    finish("refusals", 14);
    own_errors<<<1, 3>>>(cells);
    finish("own errors", 3);

    printf("sync depth: %d\n", cudaDeviceSetLimit(cudaLimitDevRuntimeSyncDepth, 4));
    cudaGetLastError();
    cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, 50);
    descend<<<1, 1>>>(cells, 0, false);
    finish("depth", 1);
    descend<<<1, 1>>>(cells, 0, true);
    finish("depth of tails", 1);
    many_tails<<<1, 1>>>(cells);
    finish("tails", 2);
}

int main(int argc, char **) {
    cudaMalloc(&cells, CELLS * sizeof(int));
    cudaMemset(cells, 0, CELLS * sizeof(int));
    if (argc > 1) {
        everyone_agrees<<<2, 32>>>(cells);
        printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
        return 0;
    }
    cooperate();
    launch_children();
}
