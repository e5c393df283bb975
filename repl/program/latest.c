#include "program/latest.h"

#include "runtime/textures.h"

// A larger input has no copy unless the program itself writes it.
enum { LARGEST_INPUT_KEPT = 256 << 20 };

void latest_forget(RunningProgram *program) {
    LatestLaunch *latest = &program->latest;
    change_let_stand(&latest->before);
    free(latest->params);
    *latest = (LatestLaunch){.before = {.runtime = program->runtime, .policy = KEEP_IF_ROOM}};
}

void latest_begin(RunningProgram *program) {
    const ProtocolRequest *request = &program->request;
    LatestLaunch *latest = &program->latest;
    latest->is_known = true;
    latest->before.policy = launch_keep_policy(program->mode);
    latest->shape = request->launch;
    latest->site = request->site;
    latest->params = mem_alloc(request->payload_bytes);
    latest->param_bytes = request->payload_bytes;
    memcpy(latest->params, program->payload, request->payload_bytes);
    if (program->allocations.newest)
        latest->newest_serial = program->allocations.newest->buffer->serial;
}

static bool is_argument(const RunningProgram *program, const Buffer *buffer) {
    const LatestLaunch *latest = &program->latest;
    for (size_t at = 0; at + sizeof(DeviceAddress) <= latest->param_bytes; at += 8) {
        DeviceAddress address = scalar_load(SCALAR_U64, (const char *)latest->params + at).u;
        if (address - buffer->address <= buffer->bytes) return true;
        if (textures_buffer(program->runtime, address) == buffer) return true;
    }
    return false;
}

bool latest_keep(RunningProgram *program, Buffer *buffer, Error *error) {
    LatestLaunch *latest = &program->latest;
    bool is_newer = buffer->serial > latest->newest_serial && !buffer->symbol;
    if (latest->has_run && !latest->lost && !is_newer)
        return change_keep(&latest->before, buffer, error);
    buffer->is_fresh = false;
    return true;
}

bool latest_keep_variables(RunningProgram *program, Error *error) {
    if (!program->latest.has_run) return true;
    for (Buffer *each = buffer_oldest(program->runtime); each; each = each->newer)
        if (each->symbol && !latest_keep(program, each, error)) return false;
    return true;
}

bool latest_keep_inputs(RunningProgram *program, Error *error) {
    const LatestLaunch *latest = &program->latest;
    if (!latest->has_run || latest->before.policy == KEEP_NEVER) return true;
    for (ProgramAllocation *each = program->allocations.oldest; each; each = each->newer) {
        Buffer *buffer = each->buffer;
        if (buffer->bytes > LARGEST_INPUT_KEPT || !is_argument(program, buffer)) continue;
        if (!latest_keep(program, buffer, error)) return false;
    }
    return latest_keep_variables(program, error);
}

void latest_before_release(void *context, const Buffer *buffer) {
    RunningProgram *program = context;
    LatestLaunch *latest = &program->latest;
    if (!latest->is_known) return;
    bool is_in_change = change_find(&latest->before, buffer) || change_why_unkept(&latest->before);
    if (!is_in_change && !is_argument(program, buffer)) return;
    change_let_stand(&latest->before);
    latest->lost = "the program has since freed more than is kept";
}
