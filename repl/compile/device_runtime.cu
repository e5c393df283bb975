// The device runtime: what a kernel calls to launch kernels, and the calls that go with that. It
// starts nothing, and only fills the queue of child_queue.h.
//
// The function curepl_cudaX stands in for cudaX. It has one more parameter, the number of the call.
// Only those that a module needs are linked into it.

#define CALL extern "C" __device__
#define INLINE static __device__ __forceinline__

typedef unsigned long long Word;

__device__ ChildQueue curepl_queue;

INLINE Word block_rank() {
    return ((Word)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

INLINE unsigned thread_rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

// A thread's last error

enum { CODE_BITS = 16, CODE_MASK = (1 << CODE_BITS) - 1 };

INLINE Word error_key() {
    return (block_rank() * 1024 + thread_rank() + 1) << CODE_BITS;
}

// The thread's entry, or NULL if it has none and is not to get one.
INLINE Word *find_error(bool claims) {
    Word *table = (Word *)curepl_queue.errors;
    Word key = error_key();
    for (Word at = key * 0x9E3779B97F4A7C15 >> 40;; at++) {
        Word *entry = &table[at % QUEUE_ERROR_SLOTS];
        Word known = *(volatile Word *)entry;
        if ((known & ~(Word)CODE_MASK) == key) return entry;
        if (known) continue;
        if (!claims || !atomicCAS(entry, 0, key)) return claims ? entry : nullptr;
    }
}

CALL __noinline__ void curepl_cuda_set_error(cudaError_t code) {
    if (!curepl_queue.errors) return;
    Word *entry = find_error(false);
    if (!entry && atomicAdd(&curepl_queue.erring_threads, 1) < QUEUE_ERROR_THREADS)
        entry = find_error(true);
    if (entry) atomicExch(entry, error_key() | code);
}

INLINE cudaError_t last_error(bool clears) {
    if (!*(volatile unsigned *)&curepl_queue.erring_threads) return cudaSuccess;
    Word *entry = find_error(false);
    if (!entry) return cudaSuccess;
    return (cudaError_t)(atomicAnd(entry, clears ? ~(Word)CODE_MASK : ~(Word)0) & CODE_MASK);
}

CALL cudaError_t curepl_cudaGetLastError(unsigned) { return last_error(true); }
CALL cudaError_t curepl_cudaPeekAtLastError(unsigned) { return last_error(false); }

#define CODES(X)                                                                                   \
    X(cudaSuccess, "no error")                                                                     \
    X(cudaErrorInvalidValue, "invalid argument")                                                   \
    X(cudaErrorMemoryAllocation, "out of memory")                                                  \
    X(cudaErrorInvalidConfiguration, "invalid configuration argument")                             \
    X(cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy")                        \
    X(cudaErrorLaunchPendingCountExceeded,                                                         \
      "launch failed because launch would exceed cudaLimitDevRuntimePendingLaunchCount")           \
    X(cudaErrorInvalidDeviceFunction, "invalid device function")                                   \
    X(cudaErrorUnsupportedLimit, "limit is not supported on this architecture")                    \
    X(cudaErrorInvalidResourceHandle, "invalid resource handle")                                   \
    X(cudaErrorLaunchOutOfResources, "too many resources requested for launch")

CALL const char *curepl_cudaGetErrorName(cudaError_t code, unsigned) {
#define NAME(name, words) if (code == name) return #name;
    CODES(NAME)
    return "unrecognized error code";
}

CALL const char *curepl_cudaGetErrorString(cudaError_t code, unsigned) {
#define WORDS(name, words) if (code == name) return words;
    CODES(WORDS)
    return "unrecognized error code";
}

// The queue

INLINE QueuedWork new_work(QueuedKind kind, Word subject, unsigned site) {
    return {block_rank(), 0, subject, thread_rank(), site, (unsigned)kind};
}

INLINE cudaError_t refuse_work(QueuedWork work, QueueRefusal refusal, cudaError_t code) {
    work.refusal = refusal;
    work.code = code;
    if (!atomicAdd(&curepl_queue.refusals, 1)) curepl_queue.first_refused = work;
    curepl_cuda_set_error(code);
    return code;
}

INLINE cudaError_t refuse(QueueRefusal refusal, cudaError_t code, unsigned site) {
    return refuse_work(new_work(QUEUED_WAIT, 0, site), refusal, code);
}

// NULL if the work is refused.
INLINE QueuedWork *take_slot(QueuedWork work) {
    unsigned number = atomicAdd(&curepl_queue.taken, 1);
    if (number >= curepl_queue.room) {
        refuse_work(work, REFUSED_FULL, cudaErrorLaunchPendingCountExceeded);
        return nullptr;
    }
    QueuedWork *slot = (QueuedWork *)(curepl_queue.slots + (Word)number * curepl_queue.slot_bytes);
    *slot = work;
    return slot;
}

INLINE cudaError_t complete(QueuedWork *slot, cudaStream_t stream) {
    slot->stream = (Word)stream;
    atomicExch(&slot->order, atomicAdd(&curepl_queue.completed, 1) + 1);
    return cudaSuccess;
}

// Launches

INLINE const QueueKernel *find_kernel(Word pointer) {
    const QueueKernel *kernels = (const QueueKernel *)curepl_queue.kernels;
    for (unsigned i = 0; i < curepl_queue.kernel_count; i++)
        if (kernels[i].pointer == pointer) return &kernels[i];
    return nullptr;
}

INLINE bool is_within(dim3 size, unsigned most_x, unsigned most_y, unsigned most_z) {
    return size.x - 1 < most_x && size.y - 1 < most_y && size.z - 1 < most_z;
}

INLINE bool can_launch(const QueueKernel *kernel, dim3 grid, dim3 block, unsigned shared_bytes) {
    if (!is_within(grid, 0x7FFFFFFF, 65535, 65535)) return false;
    if (!is_within(block, 1024, 1024, 64)) return false;
    if (block.x * block.y * block.z > kernel->most_threads) return false;
    return shared_bytes <= kernel->most_shared_bytes;
}

// Gives the place for the parameters, or NULL with `*code` set.
INLINE void *begin_launch(const void *function, dim3 grid, dim3 block, unsigned shared_bytes,
                          unsigned site, cudaError_t *code) {
    QueuedWork work = new_work(QUEUED_LAUNCH, (Word)function, site);
    work.grid[0] = grid.x, work.grid[1] = grid.y, work.grid[2] = grid.z;
    work.threads[0] = block.x, work.threads[1] = block.y, work.threads[2] = block.z;
    work.shared_bytes = shared_bytes;
    const QueueKernel *kernel = find_kernel(work.subject);
    if (!kernel) {
        *code = refuse_work(work, REFUSED_KERNEL, cudaErrorInvalidDeviceFunction);
        return nullptr;
    }
    if (!can_launch(kernel, grid, block, shared_bytes)) {
        *code = refuse_work(work, REFUSED_SHAPE, cudaErrorInvalidConfiguration);
        return nullptr;
    }
    work.param_bytes = kernel->param_bytes;
    QueuedWork *slot = take_slot(work);
    *code = slot ? cudaSuccess : cudaErrorLaunchPendingCountExceeded;
    return slot ? slot + 1 : nullptr;
}

// Only here can a pointer's kind be told, and only the host knows which words are pointers.
INLINE cudaError_t end_launch(void *params, cudaStream_t stream) {
    QueuedWork *slot = (QueuedWork *)params - 1;
    unsigned char *kinds = (unsigned char *)slot + QUEUE_WORDS_AT(curepl_queue.param_room);
#pragma unroll 1
    for (unsigned i = 0; i < slot->param_bytes / sizeof(void *); i++) {
        const void *word = ((const void **)params)[i];
        kinds[i] = WORD_ELSEWHERE;
        if (__isLocal(word)) kinds[i] = WORD_LOCAL;
        if (__isShared(word)) kinds[i] = WORD_SHARED;
    }
    return complete(slot, stream);
}

// The compiler makes these two calls of `<<< >>>`.
CALL void *curepl_cudaGetParameterBufferV2(void *function, dim3 grid, dim3 block,
                                           unsigned shared_bytes, unsigned site) {
    cudaError_t code;
    return begin_launch(function, grid, block, shared_bytes, site, &code);
}

CALL cudaError_t curepl_cudaLaunchDeviceV2(void *params, cudaStream_t stream, unsigned site) {
    if (!params) return refuse(REFUSED_VALUE, cudaErrorInvalidValue, site);
    return end_launch(params, stream);
}

// Streams and events

INLINE Word new_handle() {
    return curepl_queue.first_handle + atomicAdd(&curepl_queue.handles, 1);
}

INLINE bool is_special(cudaStream_t stream) {
    return (Word)stream == QUEUE_STREAM_TAIL || (Word)stream == QUEUE_STREAM_FIRE_AND_FORGET;
}

CALL cudaError_t curepl_cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags,
                                                  unsigned site) {
    if (flags > cudaStreamNonBlocking)
        return refuse(REFUSED_STREAM_FLAGS, cudaErrorInvalidValue, site);
    *stream = (cudaStream_t)new_handle();
    return cudaSuccess;
}

CALL cudaError_t curepl_cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags,
                                                 unsigned site) {
    if (!(flags & cudaEventDisableTiming))
        return refuse(REFUSED_EVENT_FLAGS, cudaErrorInvalidValue, site);
    *event = (cudaEvent_t)new_handle();
    return cudaSuccess;
}

CALL cudaError_t curepl_cudaStreamDestroy(cudaStream_t stream, unsigned site) {
    if ((Word)stream >= QUEUE_FIRST_HANDLE) return cudaSuccess;
    return refuse(REFUSED_VALUE, cudaErrorInvalidValue, site);
}

CALL cudaError_t curepl_cudaEventDestroy(cudaEvent_t, unsigned) { return cudaSuccess; }

INLINE cudaError_t use_event(QueuedKind kind, cudaEvent_t event, cudaStream_t stream,
                             unsigned site) {
    if (is_special(stream)) return refuse(REFUSED_STREAM, cudaErrorInvalidValue, site);
    QueuedWork *slot = take_slot(new_work(kind, (Word)event, site));
    return slot ? complete(slot, stream) : cudaErrorLaunchPendingCountExceeded;
}

CALL cudaError_t curepl_cudaEventRecord(cudaEvent_t event, cudaStream_t stream, unsigned site) {
    return use_event(QUEUED_RECORD, event, stream, site);
}

CALL cudaError_t curepl_cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned,
                                                 unsigned site) {
    return use_event(QUEUED_RECORD, event, stream, site);
}

CALL cudaError_t curepl_cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned,
                                            unsigned site) {
    return use_event(QUEUED_WAIT, event, stream, site);
}

// Memory

CALL cudaError_t curepl_cudaMalloc(void **pointer, size_t bytes, unsigned site) {
    if (!bytes) return refuse(REFUSED_VALUE, cudaErrorInvalidValue, site);
    void *block = malloc(bytes);
    if (!block) return refuse(REFUSED_MEMORY, cudaErrorMemoryAllocation, site);
    *pointer = block;
    return cudaSuccess;
}

CALL cudaError_t curepl_cudaFree(void *pointer, unsigned) {
    free(pointer);
    return cudaSuccess;
}

// A copy, or with no `from` a memset. The messages call these kernels by the names in `curepl`.
struct Rows {
    char *to;
    const char *from;
    size_t to_pitch, from_pitch, width, height, value;
};

#define ROW_PARAMETERS                                                                             \
    char *to, const char *from, size_t to_pitch, size_t from_pitch, size_t width, size_t height,   \
        size_t value
#define EACH_BYTE(i)                                                                               \
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < width * height;                     \
         i += gridDim.x * blockDim.x)

namespace curepl {
__global__ void cudaMemcpyAsync(ROW_PARAMETERS) {
    EACH_BYTE(i) to[i / width * to_pitch + i % width] = from[i / width * from_pitch + i % width];
}

__global__ void cudaMemsetAsync(ROW_PARAMETERS) {
    EACH_BYTE(i) to[i / width * to_pitch + i % width] = value;
}
}

INLINE cudaError_t launch_on_rows(const void *kernel, Rows rows, cudaStream_t stream,
                                  unsigned site) {
    enum { THREADS = 256, MOST_BLOCKS = 1024 };
    if (rows.width > rows.to_pitch || rows.width > rows.from_pitch)
        return refuse(REFUSED_VALUE, cudaErrorInvalidValue, site);
    size_t bytes = rows.width * rows.height;
    if (!bytes) return cudaSuccess;
    unsigned blocks = min((bytes + THREADS - 1) / THREADS, (size_t)MOST_BLOCKS);
    cudaError_t code;
    Rows *params = (Rows *)begin_launch(kernel, blocks, THREADS, 0, site, &code);
    if (!params) return code;
    *params = rows;
    return end_launch(params, stream);
}

INLINE cudaError_t copy_rows(Rows rows, cudaMemcpyKind kind, cudaStream_t stream, unsigned site) {
    if (kind != cudaMemcpyDeviceToDevice && kind != cudaMemcpyDefault)
        return refuse(REFUSED_DIRECTION, cudaErrorInvalidMemcpyDirection, site);
    return launch_on_rows((const void *)curepl::cudaMemcpyAsync, rows, stream, site);
}

CALL cudaError_t curepl_cudaMemcpyAsync(char *to, const char *from, size_t bytes,
                                        cudaMemcpyKind kind, cudaStream_t stream, unsigned site) {
    return copy_rows({to, from, bytes, bytes, bytes, 1}, kind, stream, site);
}

CALL cudaError_t curepl_cudaMemcpy2DAsync(char *to, size_t to_pitch, const char *from,
                                          size_t from_pitch, size_t width, size_t height,
                                          cudaMemcpyKind kind, cudaStream_t stream, unsigned site) {
    return copy_rows({to, from, to_pitch, from_pitch, width, height}, kind, stream, site);
}

INLINE cudaError_t set_rows(char *to, size_t pitch, int value, size_t width, size_t height,
                            cudaStream_t stream, unsigned site) {
    Rows rows = {to, nullptr, pitch, pitch, width, height, (size_t)value};
    return launch_on_rows((const void *)curepl::cudaMemsetAsync, rows, stream, site);
}

CALL cudaError_t curepl_cudaMemsetAsync(char *to, int value, size_t bytes, cudaStream_t stream,
                                        unsigned site) {
    return set_rows(to, bytes, value, bytes, 1, stream, site);
}

CALL cudaError_t curepl_cudaMemset2DAsync(char *to, size_t pitch, int value, size_t width,
                                          size_t height, cudaStream_t stream, unsigned site) {
    return set_rows(to, pitch, value, width, height, stream, site);
}

// The device

CALL cudaError_t curepl_cudaGetDevice(int *device, unsigned) {
    *device = 0;
    return cudaSuccess;
}

CALL cudaError_t curepl_cudaGetDeviceCount(int *count, unsigned) {
    *count = 1;
    return cudaSuccess;
}

CALL cudaError_t curepl_cudaRuntimeGetVersion(int *version, unsigned) {
    *version = 6000; // as CUDA 13's gives
    return cudaSuccess;
}

CALL cudaError_t curepl_cudaDeviceGetLimit(size_t *value, cudaLimit limit, unsigned site) {
    switch (limit) {
    case cudaLimitStackSize: *value = 1024; break;
    case cudaLimitPrintfFifoSize: *value = 1 << 20; break;
    case cudaLimitMallocHeapSize: *value = 8 << 20; break;
    case cudaLimitDevRuntimePendingLaunchCount: *value = curepl_queue.pending_limit; break;
    default: return refuse(REFUSED_VALUE, cudaErrorUnsupportedLimit, site);
    }
    return cudaSuccess;
}
