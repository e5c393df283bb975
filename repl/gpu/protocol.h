// What the shell and its worker say to each other.
//
// The shell puts commands in a mailbox that both have mapped, and rings through a socket. The
// worker carries them out in order and rings back. It keeps nothing that the shell could not give
// again.
#pragma once

#include "device/addresses.h"
#include "device/device.h"
#include "device/texture.h"

#define WORKER_NAME "curepl-gpu"
enum { WORKER_SOCKET = 3, WORKER_MAILBOX = 4 }; // the descriptors that a worker starts with

enum { WAIT_FETCH_BYTES = 256 };
enum { MAILBOX_COMMANDS = 512, MAILBOX_DATA = 8 << 20, WORKER_EVENTS = 128 };

// Work on the GPU is queued on one stream, and only COMMAND_WAIT and COMMAND_DOWNLOAD wait for it.
typedef enum WorkerCommandKind {
    COMMAND_COMPILE, // starts image `id` from the PTX sent along, with at most `value` registers
    COMMAND_FORGET,  // image `id`
    // The rest need the context, and are busy until it is there.
    COMMAND_CUBIN,      // busy until image `id` is made. Sends back its cubin, if it has one
    COMMAND_LOAD,       // image `id`, if need be from the cubin sent along. In: a kernel's name
    COMMAND_RESOURCES,  // of image `id`. Out: KernelResources
    COMMAND_SYMBOL,     // in image `id`. In: its name. `to` and `bytes` are set, or 0
    COMMAND_LAUNCH,     // image `id`. In: LaunchHeader
    COMMAND_CREATE,     // slab `id` of `bytes`. If `value`, sends back a descriptor of it
    COMMAND_IMPORT,     // slab `id` from the descriptor that is sent along
    COMMAND_RELEASE,    // slab `id`
    COMMAND_MAP,        // the `bytes` of slab `id` at `to`
    COMMAND_UNMAP,      // `bytes` at `to`
    COMMAND_HOST_ALLOC, // `bytes` of the worker's memory, pinned if `value`. `to` is set
    COMMAND_HOST_FREE,  // `to`, with the same `bytes` and `value`
    COMMAND_SET,        // `bytes` at `to`, to elements of `id` bytes (1, 2 or 4) with `value`
    COMMAND_COPY,       // `bytes` from `from` to `to`
    COMMAND_UPLOAD,     // to `to`. In: the bytes
    COMMAND_DOWNLOAD,   // from `from`. Out: the bytes
    COMMAND_RECORD,     // event `id`
    COMMAND_ELAPSED,    // from event `id` to the next. Out: a double, in seconds
    COMMAND_WAIT,       // busy while the stream is. Out, if asked for: a few bytes at `from`
    COMMAND_STACK,      // gives each thread `bytes` of stack
    COMMAND_PRINTF,     // gives printf a buffer of `bytes`, if it is not too late
    COMMAND_MEMORY,     // `bytes` is set to the free memory
    // These take a TexelLayout in, and the driver's handle of the array as `value`.
    COMMAND_ARRAY, // makes one. `to` is set to its handle
    COMMAND_TO_ARRAY,
    COMMAND_FROM_ARRAY,
    COMMAND_DROP_ARRAY,
    COMMAND_TEXTURE,      // In: a Texture, over the array `value` if it has one. `to` is set
    COMMAND_DROP_TEXTURE, // `value`, which is a surface if `id`
} WorkerCommandKind;

typedef struct WorkerCommand {
    WorkerCommandKind kind;
    uint32_t id;
    bool aside;       // an upload or download that passes a running kernel
    bool is_repeated; // it was busy
    uint64_t to, from, bytes, value;
    uint32_t data_offset, data_size; // in the mailbox
} WorkerCommand;

typedef struct KernelResources {
    uint32_t registers, local_bytes; // a thread's
    uint32_t max_block_threads;
} KernelResources;

// Then come the parameters' offsets, a uint32_t each, and then the parameters.
typedef struct LaunchHeader {
    Dim3 grid, block;
    uint32_t shared_bytes, param_count;
    bool is_cooperative;
} LaunchHeader;

typedef enum Outcome {
    OUTCOME_DONE,
    OUTCOME_BUSY, // after waiting a short while. Send that command again
    OUTCOME_FAILED,
    OUTCOME_NO_MEMORY,
    OUTCOME_BROKEN,  // the context is of no more use
    OUTCOME_LOST,    // no answer came: the worker is dead
    OUTCOME_NO_CARD, // in place of a greeting
} Outcome;

// A worker's first answer, which it gives before it has a context.
typedef struct WorkerHello {
    DeviceInfo info; // with no name
    char name[256];
    AddressRange range; // the shell's to set, unless this is the first worker
    uint64_t granularity;
    bool can_export;
} WorkerHello;

// The first fields keep their places in every version, so that a worker can refuse another's shell.
typedef struct Mailbox {
    Outcome outcome;
    char message[4096];
    char version[32]; // the shell's
    int ordinal;
    WorkerHello hello;
    uint32_t count;
    uint32_t next;   // the command being carried out, or that `outcome` is about
    int driver_code; // a CUresult
    WorkerCommand commands[MAILBOX_COMMANDS];
    _Alignas(64) uint8_t data[MAILBOX_DATA];
} Mailbox;

// `fd` goes along unless it is -1. False if the other side is gone.
bool protocol_ring(int socket, int fd);

typedef enum Ring { RING_HEARD, RING_NOT_YET, RING_NEVER } Ring;

// Waits up to `milliseconds` (-1: for ever), or until a signal. `*fd` is what came along, or -1.
Ring protocol_listen(int socket, int milliseconds, int *fd);

// What is too large for the mailbox travels as a file in memory. -1 on failure.
int protocol_make_file(const char *bytes, size_t size);
void protocol_read_file(int fd, size_t limit, Text *contents);
