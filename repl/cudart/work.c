#include "cudart/work.h"

#include "cudart/child_limits.h"
#include "cudart/registered.h"
#include "cudart/transfer.h"
#include "cudart/windows.h"

ChildLimits child_limits;

cudaError_t work_make_launch(StreamWork *work, KernelSymbol *kernel, dim3 grid, dim3 block,
                             size_t shared_bytes, void *const *arguments, void *params) {
    if (kernel->param_count && !arguments) return call_refuse_null();
    memset(params, 0, kernel->param_bytes);
    for (size_t i = 0; i < kernel->param_count; i++)
        memcpy((char *)params + kernel->params[i].offset, arguments[i], kernel->params[i].size);
    ProtocolLaunch shape = {.kernel = kernel->number,
                            .grid = {grid.x, grid.y, grid.z},
                            .block = {block.x, block.y, block.z},
                            .shared_bytes = shared_bytes};
    *work = (StreamWork){WORK_LAUNCH, call_site(), .launch = {kernel, shape, params}};
    return cudaSuccess;
}

static bool is_within(uint32_t extent, uint32_t limit) {
    return extent && extent <= limit;
}

// Whether it differs from the last that started only in a grid that every device allows.
static bool is_sure_to_start(const KernelSymbol *kernel, const ProtocolLaunch *shape) {
    const ProtocolLaunch *accepted = &kernel->accepted;
    if (shape->is_cooperative) return false;
    if (!accepted->block.x || shape->shared_bytes > accepted->shared_bytes) return false;
    if (memcmp(&shape->block, &accepted->block, sizeof shape->block) != 0) return false;
    if (!is_within(shape->grid.x, INT32_MAX)) return false;
    return is_within(shape->grid.y, UINT16_MAX) && is_within(shape->grid.z, UINT16_MAX);
}

static cudaError_t send_launch(const StreamWork *work, const void *params, ProtocolStream stream) {
    KernelSymbol *kernel = work->launch.kernel;
    ProtocolRequest request = {.kind = PROTOCOL_LAUNCH,
                               .payload_bytes = kernel->param_bytes,
                               .stream = stream,
                               .launch = work->launch.shape};
    request.launch.pending_limit = child_limits.pending_launches;
    request.launch.child_shared_bytes = child_limits.shared_bytes;
    windows_close_all();
    bool may_queue = call_memory() && call_memory()->queues_launches;
    if (may_queue && is_sure_to_start(kernel, &request.launch)) {
        call_tell(&request, params);
        return cudaSuccess;
    }
    cudaError_t code = call_ask(&request, params, NULL);
    if (!code) kernel->accepted = request.launch;
    return code;
}

static cudaError_t launch(const StreamWork *work, ProtocolStream stream) {
    static char params[PROTOCOL_MAX_PAYLOAD];
    size_t bytes = work->launch.kernel->param_bytes;
    memcpy(params, work->launch.params, bytes);
    cudaError_t code = registered_lend(params, bytes, stream);
    if (!code) code = send_launch(work, params, stream);
    cudaError_t later_code = registered_take_back(stream);
    return code ? code : later_code;
}

cudaError_t work_synchronize(ProtocolScope scope, ProtocolStream stream, uint32_t event) {
    ProtocolRequest request = {
        .kind = PROTOCOL_SYNCHRONIZE, .stream = stream, .synchronize = {scope, event}};
    return call_ask(&request, NULL, NULL);
}

static cudaError_t run_host_function(struct cudaHostNodeParams host, ProtocolStream stream) {
    cudaError_t code = work_synchronize(PROTOCOL_OF_STREAM, stream, 0);
    if (!code) call_back(host.fn, host.userData);
    return code;
}

cudaError_t work_do(const StreamWork *work, ProtocolStream stream) {
    switch (work->kind) {
    case WORK_NOTHING: break;
    case WORK_LAUNCH: return launch(work, stream);
    case WORK_COPY: return transfer_copy(work->copy, stream);
    case WORK_SET: return transfer_set(work->set, stream);
    case WORK_HOST_FUNCTION: return run_host_function(work->host, stream);
    }
    return cudaSuccess;
}

StreamWork work_keep(const StreamWork *work) {
    StreamWork kept = *work;
    if (work->kind != WORK_LAUNCH) return kept;
    size_t bytes = work->launch.kernel->param_bytes;
    kept.launch.params = memcpy(mem_alloc(bytes), work->launch.params, bytes);
    return kept;
}

void work_free(StreamWork *kept) {
    if (kept->kind == WORK_LAUNCH) free(kept->launch.params);
    kept->kind = WORK_NOTHING;
}
