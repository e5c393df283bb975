// The frames of calls. A block keeps those that have ended, to use again.
#pragma once

#include "sim/engine/state.h"

// `call` is NULL for the kernel's own. NULL if the stack, or the host's memory, is exhausted.
Frame *frame_enter(Gang *gang, const Function *function, const Op *call, Mask lanes);
// A frame stays readable after its last lane has left, until the next is entered.
static inline void frame_leave(Block *block, Frame *frame, Mask lanes) {
    frame->members = mask_without(frame->members, lanes);
    if (mask_any(frame->members)) return;
    frame->caller = block->spare_frames[frame->function->number];
    block->spare_frames[frame->function->number] = frame;
}

void frame_free_spares(Block *block);

static inline const EventCall *frame_call(const Frame *frame) {
    return frame->depth ? &frame->told : NULL;
}

static inline uint8_t *frame_memory(Frame *frame, unsigned lane) {
    frame->is_touched = true;
    return frame->memory + (size_t)lane * frame->function->frame_bytes;
}
