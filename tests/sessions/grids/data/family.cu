__global__ void number(int *a, int first) {
    a[first + threadIdx.x] = first + threadIdx.x;
}

__global__ void total(const int *a, int *sum, int n) {
    int s = 0;
    for (int i = 0; i < n; i++) s += a[i];
    *sum = s;
    printf("the sum is %d\n", s);
}

__global__ void parent(int *a, int *sum, int parts) {
    for (int part = 0; part < parts; part++) number<<<1, 4>>>(a, 4 * part);
    total<<<1, 1, 0, cudaStreamTailLaunch>>>(a, sum, 4 * parts);
}

__global__ void peeks(int *a, int *sum) {
    number<<<1, 4>>>(a, 0);
    *sum = a[3];
}

__global__ void two_blocks(int *a) {
    if (blockIdx.x == 0) number<<<1, 4>>>(a, 0);
    if (blockIdx.x == 1) cudaMemsetAsync(a, 9, 4, 0);
}

__global__ void hands_over(int *a, int *sum, bool waits) {
    a[threadIdx.x] = 1;
    if (waits) __syncthreads();
    if (threadIdx.x == 0) total<<<1, 1>>>(a, sum, blockDim.x);
}

__device__ __noinline__ void start(int *a) {
    number<<<1, 4>>>(a, 0);
}

__global__ void gives_own(bool is_shared) {
    __shared__ int tile[4];
    int own[4];
    start(is_shared ? tile : own);
}

__global__ void uses_stream(cudaStream_t stream, int *a) {
    number<<<1, 4, 0, stream>>>(a, 0);
}

__global__ void gives_stream(int *a) {
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    uses_stream<<<1, 1>>>(stream, a);
}

__global__ void too_wide(int *a) {
    number<<<1, 2048>>>(a, 0);
}

__global__ void reverse(int *a) {
    __shared__ int tile[64];
    tile[threadIdx.x] = threadIdx.x;
    a[threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void unset(int *a) {
    int sum;
    for (int i = 0; i < 4; i++) sum += i * a[i];
    a[0] = sum;
}

__global__ void faulty_children(int *a) {
    reverse<<<1, 64>>>(a);
    unset<<<1, 1>>>(a);
}

__global__ void copy_one(int *to, const int *from) { *to = *from; }

// Of three readers, the writer waits for the first and the last.
__global__ void forgets_a_reader(int *a) {
    copy_one<<<1, 1>>>(a + 1, a);
    copy_one<<<1, 1, 0, cudaStreamFireAndForget>>>(a + 2, a);
    cudaStream_t side;
    cudaEvent_t done;
    cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&done, cudaEventDisableTiming);
    copy_one<<<1, 1, 0, side>>>(a + 3, a);
    cudaEventRecord(done, side);
    cudaStreamWaitEvent(0, done, 0);
    copy_one<<<1, 1>>>(a, a + 4);
}

__global__ void waits_for_child(int *a) {
    number<<<1, 1>>>(a, 7);
    while (((volatile int *)a)[7] != 7) continue;
}
