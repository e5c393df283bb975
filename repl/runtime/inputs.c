#include "runtime/inputs.h"

#include "runtime/footprint.h"

static uint64_t bytes_to_keep(const Footprint *footprint) {
    uint64_t bytes = 0;
    VEC_EACH (buffer, &footprint->used)
        if (!(*buffer)->is_fresh) bytes += (*buffer)->bytes;
    return bytes;
}

static bool keep_buffer(LaunchInputs *inputs, const Buffer *buffer, Error *error) {
    KeptInput input = {mem_strdup(buffer->name), buffer->serial, buffer->address,
                       .bytes = buffer->bytes};
    if (!buffer->is_fresh) input.values = malloc(2 * buffer->bytes + 1);
    if (input.values) input.written = input.values + buffer->bytes;
    VEC_PUSH(&inputs->buffers, input);
    if (buffer->is_fresh) return true;
    inputs->is_too_large = !input.values;
    if (inputs->is_too_large) return true;
    Device *device = buffer->device;
    return device->ops->read(device, buffer->address, input.values, input.written, buffer->bytes,
                             error);
}

bool inputs_keep(LaunchInputs *inputs, Runtime *runtime, const LaunchRequest *request,
                 Error *error) {
    Arena arena = {0};
    Footprint footprint = {0};
    bool ok = runtime_wait_for_device(runtime, error);
    if (ok)
        ok = footprint_find(&footprint, runtime, request, request->kernel->module->ptx, true,
                            &arena, error);
    if (ok && footprint.survey->follows_pointers) footprint_add_everything(&footprint, runtime);
    inputs->is_too_large = bytes_to_keep(&footprint) > INPUTS_BYTE_LIMIT;
    VEC_EACH (buffer, &footprint.used) {
        if (!ok || inputs->is_too_large) break;
        ok = keep_buffer(inputs, *buffer, error);
    }
    footprint_free(&footprint);
    arena_free(&arena);
    return ok;
}

void inputs_free(LaunchInputs *inputs) {
    VEC_EACH (input, &inputs->buffers) {
        free(input->name);
        free(input->values);
    }
    VEC_FREE(&inputs->buffers);
    inputs->is_too_large = false;
}

bool inputs_require(const LaunchInputs *inputs, Runtime *runtime, Error *error) {
    if (inputs->is_too_large) {
        error_set(error, "the traced launch had more than %d MiB of data, so no copy was kept",
                  INPUTS_BYTE_LIMIT >> 20);
        error_note(error, "Trace a smaller one.");
        return false;
    }
    VEC_EACH (input, &inputs->buffers) {
        const Buffer *buffer = buffer_at(runtime, input->address);
        if (buffer && buffer->serial == input->serial) continue;
        error_set(error, "`%s` has been freed or replaced since the trace", input->name);
        error_note(error, "Trace the launch again.");
        return false;
    }
    return true;
}
