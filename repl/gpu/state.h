// All that the shell knows of its GPU.
#pragma once

#include "gpu/image.h"
#include "gpu/textures.h"

typedef enum Tool { TOOL_SCAN, TOOL_PAUSE, TOOL_SWEEP, TOOL_MOVE, TOOL_COUNT } Tool;

// What has been set in one worker's context.
typedef struct ContextState {
    unsigned generation;
    bool has_print_buffer;
    uint32_t stack_image; // the recursive image that the stack was last sized for
    bool is_control_used; // findings of an earlier launch are still in the control block
    bool has_heap;        // a kernel may have called malloc
} ContextState;

typedef struct LaunchQueue {
    CommandBatch batch;
    size_t unsent; // launches in it
    Image *image;  // of a launch that has not been waited for, one that prints if any does; or NULL
    LaunchResult result;
} LaunchQueue;

typedef struct Gpu {
    Device device;
    Link link;
    GpuMemory memory;
    CardTextures textures;
    ContextState context;
    Image *tools[TOOL_COUNT];
    FormKind likely_form; // the last launch's
    LaunchQueue queue;
    uint64_t dropped_batches; // that ended before their last step
    uint64_t directory_drops; // as many as that had been, when the directory was last sent
} Gpu;
