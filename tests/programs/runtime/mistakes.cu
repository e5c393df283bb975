// Mistakes in host code. The first argument names one. The line that curepl must name has a comment.
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>
#include <vector>

struct Holder {
    float *data;
};

__global__ void negate(float *p, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) p[i] = -p[i];
}

__global__ void follow(Holder *holder) { holder->data[0] = 1; }
__global__ void greet() { printf("from the device\n"); }
__global__ void insist(int n) { assert(n > 0); }

__device__ int counter = 1, totals[3000];
__constant__ Holder settings;

const int N = 64;
static float host[N] = {1, 2, 3};

static float *filled() {
    float *d;
    cudaMalloc(&d, sizeof host);
    cudaMemcpy(d, host, sizeof host, cudaMemcpyHostToDevice);
    return d;
}

static void host_pointer() {
    negate<<<1, N>>>(host, N); // host_pointer
}

static void pointer_in_struct() {
    Holder holder = {host}, *on_device;
    cudaMalloc(&on_device, sizeof holder);
    cudaMemcpy(on_device, &holder, sizeof holder, cudaMemcpyHostToDevice);
    follow<<<1, 1>>>(on_device); // pointer_in_struct
}

static void device_read() {
    float *d = filled();
    printf("before\n");
    printf("%g\n", d[3]); // device_read
}

static void device_written() {
    memset(filled(), 0, rand() % 2 + 100); // device_written
}

static void wrong_direction() {
    cudaMemcpy(host, filled(), sizeof host, cudaMemcpyHostToDevice); // wrong_direction
}

static void past_allocation() {
    float *d;
    cudaMalloc(&d, N);
    cudaMemcpy(d, host, N * sizeof(float), cudaMemcpyHostToDevice); // past_allocation
}

static void past_host_block() {
    float *h = (float *)malloc(N);
    cudaMemcpy(h, filled(), sizeof host, cudaMemcpyDeviceToHost); // past_host_block
}

static void past_host_array() {
    float few[4];
    cudaMemcpy(few, filled(), sizeof host, cudaMemcpyDeviceToHost); // past_host_array
}

static void past_cast_array() {
    float few[2][2];
    cudaMemcpy((void *)&few[0][0], filled(), sizeof host, cudaMemcpyDeviceToHost); // past_cast_array
}

static void devices_pitch() {
    float rows[4][4], *d = filled();
    cudaMemcpy2D(rows, 64, d, 64, sizeof rows[0], 4, cudaMemcpyDeviceToHost); // devices_pitch
}

static void address_of_pointer() {
    float *h = host, *d = filled();
    cudaMemcpy(d, &h, 64, cudaMemcpyHostToDevice); // address_of_pointer
}

static void variable_read() {
    printf("%d\n", totals[2999]); // variable_read
}

static void variable_written() {
    for (int i = 0; i < 3; i++) settings.data = host; // variable_written
}

static void size_of_pointer() {
    float *h = host;
    cudaMemcpy(h, filled(), sizeof(h), cudaMemcpyDeviceToHost); // size_of_pointer
}

static void size_of_vector() {
    std::vector<float> v(N);
    cudaMemcpy(filled(), v.data(), sizeof v, cudaMemcpyHostToDevice); // size_of_vector
}

static void wrong_free() {
    delete[] filled(); // wrong_free
}

static void time_too_soon() {
    float *d, ms;
    cudaEvent_t start, stop;
    cudaMalloc(&d, 4 << 20);
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    cudaEventRecord(start);
    for (int i = 0; i < 20; i++) cudaMemsetAsync(d, 0, 4 << 20);
    cudaEventRecord(stop);
    cudaEventElapsedTime(&ms, start, stop); // time_too_soon
}

static void larger_heap() {
    cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20); // larger_heap
}

static void shared_with_a_process() {
    cudaIpcMemHandle_t handle;
    cudaIpcGetMemHandle(&handle, filled()); // shared_with_a_process
}

static void short_copy() {
    float *d = filled();
    cudaMemcpy(host, d, N, cudaMemcpyDeviceToHost); // short_copy
    cudaFree(d);
}

static void short_allocation() {
    float *d;
    cudaMalloc(&d, N);
    cudaMemset(d, 0, N);
    negate<<<1, N>>>(d, N); // short_allocation
    printf("not reached\n");
}

static void copy_after_free() {
    float *d = filled();
    cudaFree(d);
    cudaMemcpy(host, d, sizeof host, cudaMemcpyDeviceToHost); // copy_after_free
}

static void launch_after_free() {
    float *d = filled();
    cudaFree(d);
    negate<<<1, N>>>(d, N); // launch_after_free
}

static void double_free() {
    float *d = filled();
    cudaFree(d);
    cudaFree(d); // double_free
}

static void refused_launch() {
    float *d = filled();
    for (int i = 0; i < 50; i++) negate<<<1, 2000 + i>>>(d, N); // refused_launch
}

static void unwritten_read() {
    for (int i = 1; i < 20; i++) {
        float *d;
        cudaMalloc(&d, sizeof host);
        negate<<<1, i>>>(d, N); // unwritten_read
        cudaFree(d);
    }
}

static void managed_too_soon() {
    float *m;
    cudaMallocManaged(&m, sizeof host);
    memcpy(m, host, sizeof host);
    negate<<<1, N>>>(m, N);
    printf("%g\n", m[1]); // managed_too_soon
}

static void copy_read_too_soon() {
    float *pinned;
    cudaStream_t used, other;
    cudaStreamCreate(&used);
    cudaStreamCreate(&other);
    cudaMallocHost(&pinned, sizeof host);
    cudaMemcpyAsync(pinned, filled(), sizeof host, cudaMemcpyDeviceToHost, used);
    cudaStreamSynchronize(other);
    printf("%g\n", pinned[2]); // copy_read_too_soon
}

static void copy_overwritten() {
    float *pinned;
    cudaMallocHost(&pinned, sizeof host);
    pinned[0] = 1;
    cudaMemcpyAsync(filled(), pinned, sizeof host, cudaMemcpyHostToDevice);
    pinned[0] += 1; // copy_overwritten
}

static void lost_printf() {
    greet<<<1, 1>>>(); // lost_printf
}

static void noticed_assert() {
    insist<<<1, 1>>>(0); // noticed_assert
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}

static void null_pointer() {
    printf("before\n");
    volatile int *volatile none = nullptr;
    none[2] = 1; // null_pointer
}

static void large_array() {
    volatile float values[1 << 24];
    values[0] = 1;
}

static void unsupported() {
    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMallocArray(&array, &format, 4, 4, cudaArraySparse); // unsupported
}

static void hang() {
    if (!fork()) sleep(100);
    printf("hanging %d\n", getpid());
    fflush(stdout);
    for (;;) pause(); // hang
}

int main(int argc, char **argv) {
#define MISTAKE(name)                                                                              \
    if (argc > 1 && !strcmp(argv[1], #name)) name()
    MISTAKE(host_pointer);
    MISTAKE(pointer_in_struct);
    MISTAKE(device_read);
    MISTAKE(device_written);
    MISTAKE(wrong_direction);
    MISTAKE(past_allocation);
    MISTAKE(past_host_block);
    MISTAKE(past_host_array);
    MISTAKE(past_cast_array);
    MISTAKE(devices_pitch);
    MISTAKE(address_of_pointer);
    MISTAKE(variable_read);
    MISTAKE(variable_written);
    MISTAKE(size_of_pointer);
    MISTAKE(size_of_vector);
    MISTAKE(wrong_free);
    MISTAKE(time_too_soon);
    MISTAKE(larger_heap);
    MISTAKE(shared_with_a_process);
    MISTAKE(short_copy);
    MISTAKE(short_allocation);
    MISTAKE(copy_after_free);
    MISTAKE(launch_after_free);
    MISTAKE(double_free);
    MISTAKE(refused_launch);
    MISTAKE(unwritten_read);
    MISTAKE(managed_too_soon);
    MISTAKE(copy_read_too_soon);
    MISTAKE(copy_overwritten);
    MISTAKE(lost_printf);
    MISTAKE(noticed_assert);
    MISTAKE(null_pointer);
    MISTAKE(large_array);
    MISTAKE(unsupported);
    MISTAKE(hang);
}
