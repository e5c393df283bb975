// The observer that makes a Dataflow. It needs the simulator's steps.
#pragma once

#include "trace/dataflow.h"

typedef struct FollowRequest {
    uint64_t first_block, block_count; // several only if the kernel has no shared memory
    DataflowArray target;
    const char *shared_name; // of the shared array that holds the target; NULL for a buffer
    uint64_t start;          // the byte of that array at which it starts, or the buffer's address

    // Reads up to DATAFLOW_STRUCT_BYTES of a buffer, as it is at this point of the run. Gives a bit
    // for each that has been written.
    uint16_t (*read_initial)(const void *context, DeviceAddress buffer, uint64_t offset,
                             uint64_t size, void *bytes);
    const void *context;
} FollowRequest;

typedef struct Follower Follower;

// Both arguments must last until the launch ends.
NEVER_NULL Follower *follower_open(const DiagnosticContext *diagnostics,
                                   const FollowRequest *request);
Observer *follower_observer(Follower *follower);
NEVER_NULL Dataflow *follower_finish(Follower *follower); // ends it
