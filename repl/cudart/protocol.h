// What a program asks of curepl, and the answers. Both ends are built together, so nothing here has
// a version.
#pragma once

#include "device/addresses.h"
#include "device/device.h"
#include "device/texture.h"

// The descriptors that a program starts with, after its standard three.
enum {
    PROTOCOL_SOCKET = 3,  // each end wakes the other through it
    PROTOCOL_CHANNEL = 4, // a ChannelMemory
    PROTOCOL_PAGES = 5,   // host copies of pinned and managed memory, at their devices' offsets
    PROTOCOL_LIFELINE =
        6, // a pipe that is never used; its group is killed when curepl's end closes
};

enum { PROTOCOL_NAME_BYTES = 64, PROTOCOL_MAX_PAYLOAD = 32 << 10, PROTOCOL_FRAMES = 24 };

// "Payload" is what follows the request, and "data" is the channel's area for bulk data.
typedef enum ProtocolKind {
    PROTOCOL_DESCRIBE_CARD, // data: ProtocolCard
    PROTOCOL_FIND_KERNEL,   // payload: its name. Gives its number and its count of parameters.
                            // data: a ProtocolParam for each
    PROTOCOL_FIND_VARIABLE, // payload: its name. Gives its address and size
    PROTOCOL_ALLOCATE,      // payload: the pointer's name and type. Gives the address
    PROTOCOL_FREE,
    PROTOCOL_HOST_FREE, // `free.address` was given to the C library's free
    PROTOCOL_SHADOW,    // host code used a device variable, as `range.is_write` says. payload: its
                        // name
    PROTOCOL_SIZEOF,    // the call's size is `range.bytes`, the sizeof a pointer. payload: its name
    PROTOCOL_LOCATE,    // gives the ProtocolMemory that holds `range.address`
    PROTOCOL_MEMORY_INFO, // gives the free and the total bytes
    PROTOCOL_COPY,        // data: the piece, if one side is pageable
    PROTOCOL_SET,
    PROTOCOL_CHECK_OPERAND, // of a library's call. payload: its name
    PROTOCOL_TOUCH,         // a page fault. Gives the address and size of the pages to open
    PROTOCOL_LAUNCH,        // payload: the parameters
    PROTOCOL_RESOURCES,     // of `launch.kernel`. data: ProtocolResources
    PROTOCOL_ALLOW_SHARED,  // lets `launch.kernel` have `launch.shared_bytes`
    PROTOCOL_RECORD,        // an event in the stream
    PROTOCOL_WAIT_EVENT,    // the stream waits for `events[0]`
    PROTOCOL_SYNCHRONIZE,
    PROTOCOL_ELAPSED,        // from `events[0]` to `events[1]`. Gives nanoseconds
    PROTOCOL_CREATE_TEXTURE, // or a surface. payload: a Texture. Gives its handle
    PROTOCOL_DESTROY_TEXTURE,
    PROTOCOL_RESET,
    PROTOCOL_OUTPUT,      // data: what kernels have printed. Gives its size
    PROTOCOL_REFUSED,     // the call fails with `code`. payload: why
    PROTOCOL_WARNING,     // about a call that goes ahead. payload: the message
    PROTOCOL_UNSUPPORTED, // payload: what the program asked for
    PROTOCOL_RETURNED,    // the call returns `code`
    PROTOCOL_KINDS
} ProtocolKind;

typedef enum ProtocolMemory {
    PROTOCOL_PAGEABLE,
    PROTOCOL_DEVICE,
    PROTOCOL_PINNED,
    PROTOCOL_MANAGED,
} ProtocolMemory;

typedef struct ProtocolAllocation {
    ProtocolMemory memory;
    uint64_t bytes;
    uint64_t pitch;     // of its rows, or 0
    TexelLayout texels; // of a CUDA array; else zero
} ProtocolAllocation;

typedef struct ProtocolExtent {
    uint64_t width; // in bytes
    uint64_t height, depth;
} ProtocolExtent;

// One side of a copy.
typedef struct ProtocolRows {
    uint64_t address;
    uint64_t pitch, slice_pitch;
    uint64_t host_bytes; // from `address` to the end of its block or variable, if that is known
} ProtocolRows;

// A copy with a pageable side goes in pieces. They count through the rows as if those were packed.
typedef struct ProtocolCopy {
    ProtocolRows to, from;
    ProtocolExtent extent;
    int direction; // a cudaMemcpyKind
    bool is_async;
    bool is_first; // the copy is checked with this piece, which may be empty
    uint64_t piece_offset, piece_bytes;
} ProtocolCopy;

typedef struct ProtocolSet {
    ProtocolRows to;
    ProtocolExtent extent;
    uint32_t value, element_size;
    bool is_async;
} ProtocolSet;

typedef struct ProtocolLaunch {
    uint32_t kernel;
    Dim3 grid, block;
    bool is_cooperative;
    uint64_t shared_bytes;
    uint64_t pending_limit, child_shared_bytes; // as in a LaunchRequest
} ProtocolLaunch;

typedef enum ProtocolScope {
    PROTOCOL_OF_DEVICE,
    PROTOCOL_OF_STREAM,
    PROTOCOL_OF_EVENT,
} ProtocolScope;

// Streams and events have small numbers, which are used again. The default stream is 0.
typedef struct ProtocolStream {
    uint32_t number;
    bool is_non_blocking; // it does not synchronise with the default stream
} ProtocolStream;

typedef struct ProtocolRequest {
    ProtocolKind kind;
    uint32_t payload_bytes;
    bool wants_reply;
    char function[PROTOCOL_NAME_BYTES]; // that the program called
    uint64_t site;                      // of the call, from where the executable was loaded
    double host_seconds;                // that the program has spent outside the runtime
    ProtocolStream stream;
    union {
        bool is_library; // FIND_KERNEL: one of curepl's own
        bool is_managed; // FIND_VARIABLE
        int code;
        uint32_t events[2];
        uint64_t texture;
        ProtocolAllocation allocation;
        ProtocolCopy copy;
        ProtocolSet set;
        ProtocolLaunch launch;
        struct {
            uint64_t address, bytes;
            bool is_write;
        } range;
        struct {
            uint64_t address;
            bool is_pinned, is_async;
        } free;
        struct {
            uint32_t event;
            bool is_timed;
        } record;
        struct {
            ProtocolScope scope;
            uint32_t event;
        } synchronize;
    };
} ProtocolRequest;

typedef struct ProtocolReply {
    int code;        // a cudaError_t
    bool is_sticky;  // so every later call gives it too
    bool has_output; // ask for it with PROTOCOL_OUTPUT
    bool must_exit;  // after it has printed that
    uint64_t values[2];
} ProtocolReply;

typedef struct ProtocolCard {
    DeviceInfo info; // with every figure, on the simulator too
    char name[256];
} ProtocolCard;

typedef struct ProtocolParam {
    uint32_t offset, size;
} ProtocolParam;

typedef struct ProtocolResources {
    uint64_t registers, shared_bytes, local_bytes, constant_bytes;
    uint64_t architecture, max_block_threads, max_dynamic_shared_bytes;
    uint64_t resident_blocks; // in an SM, with the block and the shared memory that were named
} ProtocolResources;

// Where a thread stood when a signal came. Its frames count as a request's `site` does.
typedef struct ProtocolStack {
    uint32_t count;
    uint64_t frames[PROTOCOL_FRAMES];
} ProtocolStack;

// What a program leaves behind when a signal ends it.
typedef struct ProtocolCrash {
    uint64_t address;
    bool is_stack_overflow;
    char function[PROTOCOL_NAME_BYTES]; // of the runtime, if the thread was in one
    ProtocolStack stack;
} ProtocolCrash;

// It makes a program leave a ProtocolCrash, flush its output and kill its process group.
#define PROTOCOL_STOP_SIGNAL (SIGRTMAX - 1)

static inline bool protocol_is_on_device(uint64_t address) {
    return address >= DEVICE_ADDRESS_START && address < DEVICE_ADDRESS_END;
}

static inline uint64_t protocol_extent_bytes(ProtocolExtent extent) {
    return extent.width * extent.height * extent.depth;
}

// The address of the packed byte `offset`. `*bytes` is cut down to those that follow it with no
// gap.
static inline uint64_t protocol_run(const ProtocolRows *rows, ProtocolExtent extent,
                                    uint64_t offset, uint64_t *bytes) {
    uint64_t row = offset / extent.width;
    uint64_t column = offset % extent.width;
    uint64_t slice_bytes = extent.width * extent.height;
    if (extent.height > 1 && rows->pitch != extent.width)
        *bytes = MIN(*bytes, extent.width - column);
    else if (extent.depth > 1 && rows->slice_pitch != slice_bytes)
        *bytes = MIN(*bytes, slice_bytes - offset % slice_bytes);
    uint64_t slice_start = rows->address + row / extent.height * rows->slice_pitch;
    return slice_start + row % extent.height * rows->pitch + column;
}
