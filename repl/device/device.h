// What the simulator and the GPU have in common: memory, modules and launches.
//
// A device never prints. It is used from one thread. Every operation gives up with
// error_interrupted() soon after Ctrl-C.
#pragma once

#include "device/heap.h"
#include "device/history.h"

typedef struct PtxModule PtxModule;

typedef struct DeviceInfo {
    const char *name; // "NVIDIA H100 80GB HBM3", "simulator"
    bool is_simulator;
    int architecture;         // compute capability times ten: 90
    int driver_version;       // as CUDA counts, 13000; 0 on the simulator
    unsigned multiprocessors; // on the simulator, host threads
    uint64_t memory_bytes;
    uint32_t max_block_threads;
    Dim3 max_block, max_grid;
    uint32_t max_shared_bytes; // a block's, static and dynamic together, with the opt-in

    // A GPU's alone; 0 on the simulator.
    uint32_t multiprocessor_threads, multiprocessor_blocks; // resident at once, at most
    uint32_t multiprocessor_registers, multiprocessor_shared_bytes;
    uint32_t reserved_shared_bytes; // what the driver takes of a multiprocessor's for each block
    uint32_t constant_bytes, cache_bytes;
    bool has_watchdog; // it drives a display, so the system ends kernels that take seconds
    uint32_t clock_khz, memory_clock_khz, memory_bus_bits;
} DeviceInfo;

typedef struct TimingRestore {
    DeviceAddress to, from;
    uint64_t bytes;
} TimingRestore;

// Runs to time with device events, one after another. None is a warm-up: drop those you don't want.
typedef struct Timing {
    bool cold_cache; // L2 is emptied before each run
    size_t count;
    double *seconds;               // takes one for each run
    const TimingRestore *restores; // copied before each run, and not timed
    size_t restore_count;
} Timing;

typedef enum CopyKind { COPY_TO_DEVICE, COPY_TO_HOST, COPY_ON_DEVICE } CopyKind;

typedef struct MemoryDigest {
    uint64_t hash;      // of an allocation's bytes and their written flags
    bool holds_address; // of any allocation, in an aligned word
} MemoryDigest;

typedef struct Device Device;

typedef struct DeviceOps {
    // Waits until the device has said what it is, which is sooner than it can run a kernel.
    // NULL if it cannot be used at all.
    const DeviceInfo *(*info)(Device *device, Error *error);

    // New memory is zero, unwritten and aligned to 512, and lies where addresses.h says. With
    // *address not 0 the simulator takes that address, to hold a copy of another device's memory.
    bool (*alloc)(Device *device, uint64_t bytes, DeviceAddress *address, Error *error);
    void (*free)(Device *device, DeviceAddress address);

    // Each range lies inside one allocation. Beside every byte the device keeps whether anything
    // has written it. `written` is one flag (0 or 1) a byte, or NULL: `read` then skips the flags,
    // and `write` sets them all. `fill` sets them, and `copy` carries them along. A copy of one
    // whole allocation to another costs only as much as has been written since they were equal.
    bool (*read)(Device *device, DeviceAddress from, void *to, uint8_t *written, uint64_t bytes,
                 Error *error);
    bool (*write)(Device *device, DeviceAddress to, const void *from, const uint8_t *written,
                  uint64_t bytes, Error *error);
    bool (*fill)(Device *device, DeviceAddress to, const void *element, size_t element_size,
                 uint64_t count, Error *error);
    bool (*copy)(Device *device, DeviceAddress to, DeviceAddress from, uint64_t bytes,
                 Error *error);
    // Of the allocation that starts at `address`. With it, a copy on another device is as cheap.
    WriteHistory *(*history)(Device *device, DeviceAddress address);

    // A simulator takes any device's heap. A GPU takes only its own, and fails with ERROR_LIMIT
    // if a kernel has called malloc or free since it was read.
    bool (*read_heap)(Device *device, HeapImage *image, Error *error);
    bool (*write_heap)(Device *device, const HeapImage *image, Error *error);

    // `ptx` must outlive the module. Loading is cheap, and may start work in the background; what
    // the device cannot run is reported when a kernel that needs it is launched.
    DeviceModule *(*load)(Device *device, const PtxModule *ptx);
    void (*unload)(Device *device, DeviceModule *module);

    // False if the kernel could not be started. Otherwise `result` tells how it ended, and the
    // device is ready for the next operation with every allocation still there.
    bool (*launch)(Device *device, const Launch *launch, LaunchResult *result, Error *error);

    // Of the allocation that starts at `address`. NULL on a GPU.
    MemoryDigest (*digest)(Device *device, DeviceAddress address);
    // Both NULL on a GPU. The first is a `copy` of a whole allocation, of which each part is put
    // off until it is needed. Before a kernel may use `to`, or it is backed up to again, end it: if
    // it is not wanted, it then holds anything. Freeing `from` completes it.
    void (*back_up)(Device *device, DeviceAddress to, DeviceAddress from);
    void (*end_backup)(Device *device, DeviceAddress to, bool is_wanted);

    // The rest but `close` are NULL on the simulator.

    // `enqueue` starts an unchecked launch that has no observers and no time-out, and does not wait
    // for it. Other operations take effect after it. `finish` waits for all such launches, and
    // tells how they ended together: after one has failed, the later ones are dropped.
    bool (*enqueue)(Device *device, const Launch *launch, Error *error);
    void (*finish)(Device *device, LaunchResult *result);

    // `time_launch` is an unchecked `launch`, repeated, whose printf is dropped. `time_copy` has
    // its own memory.
    bool (*time_launch)(Device *device, const Launch *launch, const Timing *timing,
                        LaunchResult *result, Error *error);
    bool (*time_copy)(Device *device, CopyKind kind, bool pinned, uint64_t bytes,
                      const Timing *timing, Error *error);

    // Before a texture or surface object is destroyed, or its memory freed.
    void (*drop_texture)(Device *device, uint64_t handle);

    void (*close)(Device *device);
} DeviceOps;

struct Device {
    const DeviceOps *ops;
};
