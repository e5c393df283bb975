#include "sim/engine/frame.h"

#include <string.h>

#include "sim/engine/value.h"

// A GPU saves registers on the stack too, but has at most this many.
enum { SAVED_REGISTERS = 255 };
// Clearing a frame makes even a read of unwritten local memory repeatable. For big ones it costs
// too much.
enum { CLEARED_BYTES = 4 << 10 };

static size_t memory_bytes(const Block *block, const Function *function) {
    const RunningGrid *grid = block->grid;
    return (size_t)function->frame_bytes *
           MIN(grid->bundle_capacity * grid->block_threads, GANG_LANES);
}

static void fill_presets(const Block *block, Frame *frame, size_t count) {
    const RegisterValue *constants = block->grid->program->constants.items;
    for (const Preset *preset = frame->function->presets; count--; preset++) {
        const RegisterValue *bank = preset->bank == BANK_SPECIAL ? block->specials : constants;
        value_set_affine(&frame->values[preset->slot], &bank[preset->index].affine);
    }
}

static Frame *frame_new(Block *block, const Function *function) {
    Frame *frame = block->spare_frames[function->number];
    if (frame) {
        block->spare_frames[function->number] = frame->caller;
        if (frame->is_touched && function->frame_bytes <= CLEARED_BYTES)
            memset(frame->memory, 0, memory_bytes(block, function));
        frame->is_touched = false;
        fill_presets(block, frame, function->block_preset_count);
        return frame;
    }
    frame = calloc(1, sizeof *frame + function->slot_count * sizeof(RegisterValue));
    if (!frame) return NULL;
    frame->function = function;
    fill_presets(block, frame, function->preset_count);
    frame->memory = calloc(1, memory_bytes(block, function) + 1);
    if (frame->memory) return frame;
    free(frame);
    return NULL;
}

Frame *frame_enter(Gang *gang, const Function *function, const Op *call, Mask lanes) {
    Frame *caller = call ? gang->frame : NULL;
    unsigned stack_bytes = function->frame_bytes, depth = 0;
    if (caller) {
        unsigned registers = caller->function->slot_count - caller->function->preset_count;
        stack_bytes += caller->stack_bytes + 4 * MIN(registers, SAVED_REGISTERS);
        depth = caller->depth + 1;
    }
    if (depth > MAX_CALL_DEPTH || stack_bytes > MAX_STACK_BYTES) return NULL;
    Frame *frame = frame_new(gang->block, function);
    if (!frame) return NULL;
    frame->caller = caller;
    frame->call = call;
    frame->call_path =
        caller ? caller->call_path * 0x100000001B3 + call->instruction->range.offset : 0;
    frame->depth = depth;
    if (caller) frame->told = (EventCall){call->instruction, frame_call(caller), depth};
    frame->stack_bytes = stack_bytes;
    frame->members = lanes;
    for (size_t i = 0; i < function->unset_count; i++)
        value_set_affine(&frame->values[function->unset_slots[i]], &(Affine){0});
    return frame;
}

void frame_free_spares(Block *block) {
    for (size_t i = 0; i < block->grid->program->function_count; i++) {
        for (Frame *frame = block->spare_frames[i], *next; frame; frame = next) {
            next = frame->caller;
            for (size_t slot = 0; slot < frame->function->slot_count; slot++)
                free(frame->values[slot].lanes);
            free(frame->memory);
            free(frame);
        }
    }
}
