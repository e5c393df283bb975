// Kernels as textbooks write them, and some awkward ones, for the tests of figures.

__global__ void by_halves(const int *in, int *out) {
    extern __shared__ int s[];
    int t = threadIdx.x;
    s[t] = in[blockIdx.x * blockDim.x + t];
    __syncthreads();
    for (int stride = blockDim.x / 2; stride > 0; stride /= 2) {
        if (t < stride) s[t] += s[t + stride];
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = s[0];
}

__global__ void by_pairs(const int *in, int *out) {
    extern __shared__ int s[];
    int t = threadIdx.x;
    s[t] = in[t];
    __syncthreads();
    for (int stride = 1; stride < blockDim.x; stride *= 2) {
        int i = 2 * stride * t;
        if (i < blockDim.x) s[i] += s[i + stride];
        __syncthreads();
    }
    if (t == 0) *out = s[0];
}

__global__ void in_place(float *x) {
    float *own = x + 2 * blockIdx.x * blockDim.x;
    int i = 2 * threadIdx.x;
    for (int stride = 1; stride <= blockDim.x; stride *= 2) {
        if (threadIdx.x % stride == 0) own[i] += own[i + stride];
        __syncthreads();
    }
}

__global__ void warp_tail(const int *in, int *out) {
    __shared__ int s[16];
    int t = threadIdx.x;
    int sum = in[t] + in[t + 16];
    s[t] = sum;
    __syncthreads();
    if (t >= 8) return;
    for (int stride = 8; stride > 0; stride /= 2) {
        sum += s[t + stride];
        __syncwarp(0xff);
        s[t] = sum;
        __syncwarp(0xff);
    }
    if (t == 0) *out = sum;
}

template <typename T> __global__ void by_shuffles(const T *in, T *out) {
    T sum = in[threadIdx.x];
    for (int offset = blockDim.x / 2; offset > 0; offset /= 2)
        sum += __shfl_down_sync(__activemask(), sum, offset);
    if (threadIdx.x == 0) *out = sum;
}

__global__ void hillis_steele(const int *in, int *out, int n) {
    extern __shared__ int temp[];
    int t = threadIdx.x, to = 0;
    temp[t] = in[t];
    __syncthreads();
    for (int reach = 1; reach < n; reach *= 2) {
        int from = to;
        to = n - from;
        temp[to + t] = temp[from + t] + (t >= reach ? temp[from + t - reach] : 0);
        __syncthreads();
    }
    out[t] = temp[to + t];
}

__global__ void blelloch(int *x, int n) {
    extern __shared__ int s[];
    int t = threadIdx.x, stride = 1;
    s[2 * t] = x[2 * t], s[2 * t + 1] = x[2 * t + 1];
    for (; stride < n; stride *= 2) {
        __syncthreads();
        int i = 2 * stride * (t + 1) - 1;
        if (i < n) s[i] += s[i - stride];
    }
    if (t == 0) s[n - 1] = 0;
    for (stride = n / 2; stride > 0; stride /= 2) {
        __syncthreads();
        int i = 2 * stride * (t + 1) - 1;
        if (i >= n) continue;
        int left = s[i - stride];
        s[i - stride] = s[i];
        s[i] += left;
    }
    __syncthreads();
    x[2 * t] = s[2 * t], x[2 * t + 1] = s[2 * t + 1];
}

__global__ void smooth(const float *in, float *out, int n) {
    extern __shared__ float tile[];
    int t = threadIdx.x, start = blockIdx.x * blockDim.x - 2;
    for (int i = t; i < blockDim.x + 4; i += blockDim.x)
        tile[i] = start + i >= 0 && start + i < n ? in[start + i] : 0;
    __syncthreads();
    out[start + 2 + t] = tile[t] + tile[t + 1] + tile[t + 2] + tile[t + 3] + tile[t + 4];
}

template <int TILE, int R> __global__ void convolve(const float *in, float *out, int n) {
    __shared__ float tile[TILE + 2 * R][TILE + 2 * R];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y - R, col = blockIdx.x * TILE + x - R;
    bool inside = row >= 0 && row < n && col >= 0 && col < n;
    tile[y][x] = inside ? in[row * n + col] : 0;
    __syncthreads();
    if (!inside || x < R || y < R || x >= TILE + R || y >= TILE + R) return;
    float sum = 0;
    for (int i = -R; i <= R; i++)
        for (int j = -R; j <= R; j++) sum += tile[y + i][x + j];
    out[row * n + col] = sum;
}

template <int TILE> __global__ void product(const float *A, const float *B, float *C, int n) {
    __shared__ float As[TILE * TILE], Bs[TILE * TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;
    float dot = 0;
    for (int start = 0; start < n; start += TILE) {
        As[y * TILE + x] = A[row * n + start + x];
        Bs[y * TILE + x] = B[(start + y) * n + col];
        __syncthreads();
        for (int k = 0; k < TILE; k++) dot += As[y * TILE + k] * Bs[k * TILE + x];
        __syncthreads();
    }
    C[row * n + col] = dot;
}

__global__ void cube(const float *in, float *out) {
    __shared__ float box[6][6][6];
    int x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
    int i = ((blockIdx.z * 4 + z) * 10 + blockIdx.y * 4 + y) * 10 + blockIdx.x * 4 + x;
    box[z][y][x] = in[i];
    __syncthreads();
    if (x % 5 && y % 5 && z % 5)
        out[i] = box[z - 1][y][x] + box[z + 1][y][x] + box[z][y - 1][x] + box[z][y + 1][x] +
                 box[z][y][x - 1] + box[z][y][x + 1];
}

__global__ void reverse(double *a_buffer_with_a_name_that_goes_on_and_on_and_on_for_a_while) {
    __shared__ double the_shared_copy_of_that_buffer_whose_name_is_just_as_long[12];
    double *x = a_buffer_with_a_name_that_goes_on_and_on_and_on_for_a_while;
    the_shared_copy_of_that_buffer_whose_name_is_just_as_long[threadIdx.x] = x[threadIdx.x]; // </text><b>"&
    __syncthreads();
    x[threadIdx.x] = the_shared_copy_of_that_buffer_whose_name_is_just_as_long[11 - threadIdx.x];
}

__global__ void count(const int *in, int *bins) {
    atomicAdd(&bins[in[blockIdx.x * blockDim.x + threadIdx.x] % 4], 1);
}

__global__ void strided(const float *in, float *out, int stride, int offset) {
    float value = in[threadIdx.x * stride + offset];
    out[threadIdx.x] = value;
}

__global__ void sides(float *x) {
    int t = threadIdx.x;
    if (t % 2 == 0) {
        x[t] = sinf(x[t]);
    } else {
        for (int i = 0; i < t / 8; i++)
            atomicAdd(&x[t], i);
    }
    x[t + 32] = 1;
}
