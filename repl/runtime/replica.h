// A copy of buffers on a simulator, at their own addresses. A launch can run there under any
// observer, whichever device the runtime has, and changes nothing of the user's.
#pragma once

#include "runtime/change.h"
#include "runtime/kept_inputs.h"
#include "runtime/region.h"

// Start with {.runtime = runtime}, and name it in a LaunchRequest. The launch fills it, and it then
// holds the results until it is closed. One can be open at a time.
typedef struct Replica {
    Runtime *runtime;
    const Change *before;       // if not NULL, buffers are copied as they were before this
    const LaunchInputs *inputs; // if not NULL, those that are among these get what they had
    Device *device;
    DeviceModule *module;
    BufferSet buffers;
    uint64_t copied_bytes; // to fill it, in all its launches
} Replica;

// Empties it, and gives it the module and a copy of the kernels' heap.
bool replica_start(Replica *replica, const PtxModule *ptx, Error *error);
bool replica_add(Replica *replica, Buffer *buffer, Error *error);
bool replica_has(const Replica *replica, const Buffer *buffer);
// The same elements in the replica, if it has their buffer.
Region replica_region(const Replica *replica, Region region);
void replica_close(Replica *replica);
