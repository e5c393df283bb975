// The host's side of the queue in which a kernel leaves the launches that it makes.
#pragma once

#include "compile/child_queue.h"
#include "runtime/run.h"

typedef struct DeviceQueue {
    Device *device;
    const KernelSurvey *survey; // of the kernel that the host launched
    DeviceAddress variable;     // the ChildQueue
    DeviceAddress memory;       // the allocation that it points into
    ChildQueue head;            // as the last grid left it
} DeviceQueue;

// On the run's device or replica, for `root` and all that it leads to.
bool device_queue_open(DeviceQueue *queue, const KernelRun *run, const LaunchRequest *root,
                       const KernelSurvey *survey, Error *error);
// Empties it for a grid, which may take `room` slots.
bool device_queue_reset(DeviceQueue *queue, uint32_t room, Error *error);
// After a grid. `*slots` is for the caller to free, and has `device_queue_count` slots.
bool device_queue_read(DeviceQueue *queue, uint8_t **slots, Error *error);
void device_queue_close(DeviceQueue *queue);

static inline size_t device_queue_count(const DeviceQueue *queue) {
    return MIN(queue->head.taken, queue->head.room);
}

// Whether the last grid created that stream or event.
static inline bool device_queue_has_handle(const DeviceQueue *queue, uint64_t handle) {
    return handle - queue->head.first_handle < queue->head.handles;
}

const PtxFunction *device_queue_kernel(const DeviceQueue *queue, uint64_t pointer); // or NULL

static inline Dim3 queued_size(const unsigned size[3]) {
    return (Dim3){size[0], size[1], size[2]};
}
