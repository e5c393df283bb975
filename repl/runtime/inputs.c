#include "runtime/inputs.h"

#include "runtime/footprint.h"

static uint64_t bytes_to_keep(const Footprint *footprint) {
    uint64_t bytes = 0;
    VEC_EACH (buffer, &footprint->used)
        if (!(*buffer)->is_fresh) bytes += (*buffer)->bytes;
    return bytes;
}

static bool read_buffer(KeptInput *input, Device *device, Error *error) {
    if (!device->ops->read(device, input->address, input->values, input->written, input->bytes,
                           error))
        return false;
    if (memchr(input->written, 0, input->bytes)) return true;
    free(input->written);
    input->written = NULL;
    return true;
}

static bool keep_buffer(LaunchInputs *inputs, const Buffer *buffer, Error *error) {
    VEC_PUSH(&inputs->buffers, (KeptInput){mem_strdup(buffer->name), buffer->serial,
                                           buffer->address, .bytes = buffer->bytes});
    if (buffer->is_fresh) return true;
    KeptInput *input = &inputs->buffers.items[inputs->buffers.count - 1];
    input->values = malloc(buffer->bytes + 1);
    input->written = malloc(buffer->bytes + 1);
    inputs->is_too_large = !input->values || !input->written;
    return inputs->is_too_large || read_buffer(input, buffer->device, error);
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
        free(input->written);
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
