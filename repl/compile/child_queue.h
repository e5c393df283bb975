// The queue in which a running kernel leaves the work that it asks of the device runtime, for the
// host to carry out once it has ended. This header is also the start of device_runtime.cu.
#pragma once

#define CHILD_QUEUE_VARIABLE "curepl_queue" // which is a ChildQueue

typedef enum QueuedKind {
    QUEUED_LAUNCH, // a copy or a memset too, which is a kernel of the device runtime's own
    QUEUED_RECORD,
    QUEUED_WAIT,
} QueuedKind;

// Why a call was refused.
typedef enum QueueRefusal {
    REFUSED_NOTHING,
    REFUSED_SHAPE,
    REFUSED_KERNEL,
    REFUSED_FULL,
    REFUSED_STREAM_FLAGS,
    REFUSED_EVENT_FLAGS,
    REFUSED_STREAM,
    REFUSED_DIRECTION,
    REFUSED_VALUE,
    REFUSED_MEMORY,
} QueueRefusal;

// The values of cudaStreamLegacy and its kin. Created streams and events have numbers after them.
enum {
    QUEUE_STREAM_LEGACY = 1,
    QUEUE_STREAM_PER_THREAD,
    QUEUE_STREAM_TAIL,
    QUEUE_STREAM_FIRE_AND_FORGET,
    QUEUE_FIRST_HANDLE = 16,
};

// The head of a slot. A launch's parameters follow it, and then a QueuedWord for each 8 bytes.
typedef struct QueuedWork {
    unsigned long long block, stream;
    unsigned long long subject; // a kernel's function pointer, or an event
    unsigned thread;
    unsigned site;  // the number of the call in its module
    unsigned kind;  // a QueuedKind
    unsigned order; // from 1, in which the calls were completed; 0 until then. It is written last.
    unsigned grid[3], threads[3], shared_bytes, param_bytes;
    unsigned refusal, code; // a QueueRefusal and a cudaError_t, in ChildQueue.first_refused
} QueuedWork;

// What some bytes of the parameters would point to.
typedef enum QueuedWord { WORD_ELSEWHERE, WORD_LOCAL, WORD_SHARED } QueuedWord;

typedef struct QueueKernel {
    unsigned long long pointer;
    unsigned param_bytes, most_threads, most_shared_bytes, padding;
} QueueKernel;

// The last error of each thread that has had one is kept in a hash table, which is left half empty.
enum { QUEUE_ERROR_SLOTS = 1 << 14, QUEUE_ERROR_THREADS = QUEUE_ERROR_SLOTS / 2 };

typedef struct ChildQueue {
    unsigned long long kernels, errors, slots; // addresses; `errors` is 0 if no thread asks for its
    unsigned long long first_handle;
    unsigned kernel_count, slot_bytes, param_room, room, pending_limit;

    // What the kernel counts, from 0.
    unsigned taken, completed, handles, erring_threads, refusals;
    QueuedWork first_refused;
} ChildQueue;

#define QUEUE_WORDS_AT(param_room) (sizeof(QueuedWork) + (param_room))
