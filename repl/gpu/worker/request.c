#include "gpu/worker/request.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

static VEC(CUmemGenericAllocationHandle) slabs;
static CUevent events[WORKER_EVENTS];

static CUmemGenericAllocationHandle *slab_of(const WorkerCommand *command) {
    while (slabs.count <= command->id) VEC_PUSH(&slabs, 0);
    return &slabs.items[command->id];
}

static CUresult create(Request *request) {
    const WorkerCommand *command = request->command;
    CUmemAllocationProp kind = card_memory_kind(command->value);
    CUresult result = driver.cuMemCreate(slab_of(command), command->bytes, &kind, 0);
    if (result || !command->value) return result;
    result = driver.cuMemExportToShareableHandle(&request->to_send, *slab_of(command),
                                                 CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
    if (result) driver.cuMemRelease(*slab_of(command));
    return result;
}

static CUresult map(const WorkerCommand *command) {
    CUresult result = driver.cuMemMap(command->to, command->bytes, 0, *slab_of(command), 0);
    if (result) return result;
    CUmemAccessDesc access = {card_memory_kind(false).location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    result = driver.cuMemSetAccess(command->to, command->bytes, &access, 1);
    if (result) driver.cuMemUnmap(command->to, command->bytes);
    return result;
}

// The pages are touched, or a timed copy would count their faults.
static CUresult allocate_on_host(WorkerCommand *command) {
    void *memory = NULL;
    CUresult result = CUDA_SUCCESS;
    if (command->value)
        result = driver.cuMemAllocHost(&memory, command->bytes);
    else if (!(memory = malloc(command->bytes)))
        result = CUDA_ERROR_OUT_OF_MEMORY;
    if (!result) memset(memory, 1, command->bytes);
    command->to = (uintptr_t)memory;
    return result;
}

static CUresult free_on_host(const WorkerCommand *command) {
    if (command->value) return driver.cuMemFreeHost((void *)command->to);
    free((void *)command->to);
    return CUDA_SUCCESS;
}

static CUresult set(const WorkerCommand *command) {
    size_t count = command->bytes / command->id;
    switch (command->id) {
    case 1: return driver.cuMemsetD8Async(command->to, command->value, count, card.stream);
    case 2: return driver.cuMemsetD16Async(command->to, command->value, count, card.stream);
    default: return driver.cuMemsetD32Async(command->to, command->value, count, card.stream);
    }
}

// The mailbox is pageable, so a driver that stages it has read it by the time that an upload
// returns.
static CUresult transfer(const Request *request) {
    const WorkerCommand *command = request->command;
    CUstream stream = command->aside ? card.aside : card.stream;
    bool up = command->kind == COMMAND_UPLOAD;
    CUresult result =
        up ? driver.cuMemcpyHtoDAsync(command->to, request->data, command->data_size, stream)
           : driver.cuMemcpyDtoHAsync(request->data, command->from, command->data_size, stream);
    bool may_go_on = up && !command->aside && !card.reads_host_memory;
    return result || may_go_on ? result : driver.cuStreamSynchronize(stream);
}

static CUresult record(CUevent *event) {
    CUresult result = *event ? CUDA_SUCCESS : driver.cuEventCreate(event, CU_EVENT_DEFAULT);
    return result ? result : driver.cuEventRecord(*event, card.stream);
}

static CUresult elapsed(const CUevent *pair, double *seconds) {
    float milliseconds = 0;
    CUresult result = driver.cuEventElapsedTime(&milliseconds, pair[0], pair[1]);
    *seconds = milliseconds * 1e-3;
    return result;
}

// Synchronising is what makes the driver print for the kernel, even for one that has faulted.
static CUresult wait_for_stream(const Request *request) {
    const double spin_seconds = 2e-3;
    const WorkerCommand *command = request->command;
    if (command->data_size && !command->is_repeated) {
        CUresult result =
            driver.cuMemcpyDtoHAsync(card.pinned, command->from, command->data_size, card.stream);
        if (result) return result;
    }
    double start = clock_seconds();
    while (driver.cuStreamQuery(card.stream) == CUDA_ERROR_NOT_READY) {
        double waited = clock_seconds() - start;
        if (waited > REQUEST_PATIENCE) return WORKER_BUSY;
        if (waited > spin_seconds) usleep(100);
    }
    CUresult result = driver.cuStreamSynchronize(card.stream);
    memcpy(request->data, card.pinned, command->data_size);
    fflush(stdout);
    return result;
}

static CUresult free_memory(WorkerCommand *command) {
    size_t available = 0, total = 0;
    CUresult result = driver.cuMemGetInfo(&available, &total);
    command->bytes = available;
    return result;
}

CUresult request_run(Request *request) {
    WorkerCommand *command = request->command;
    CUresult result = command->kind > COMMAND_FORGET ? card_enter(REQUEST_PATIENCE) : CUDA_SUCCESS;
    if (result) return result;
    switch (command->kind) {
    case COMMAND_CREATE: return create(request);
    case COMMAND_IMPORT:
        return driver.cuMemImportFromShareableHandle(slab_of(command),
                                                     (void *)(intptr_t)request->received,
                                                     CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    case COMMAND_RELEASE: return driver.cuMemRelease(*slab_of(command));
    case COMMAND_MAP: return map(command);
    case COMMAND_UNMAP: return driver.cuMemUnmap(command->to, command->bytes);
    case COMMAND_HOST_ALLOC: return allocate_on_host(command);
    case COMMAND_HOST_FREE: return free_on_host(command);
    case COMMAND_SET: return set(command);
    case COMMAND_COPY:
        return driver.cuMemcpyAsync(command->to, command->from, command->bytes, card.stream);
    case COMMAND_UPLOAD:
    case COMMAND_DOWNLOAD: return transfer(request);
    case COMMAND_RECORD: return record(&events[command->id]);
    case COMMAND_ELAPSED: return elapsed(&events[command->id], request->data);
    case COMMAND_WAIT: return wait_for_stream(request);
    case COMMAND_STACK: return driver.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, command->bytes);
    case COMMAND_PRINTF: return driver.cuCtxSetLimit(CU_LIMIT_PRINTF_FIFO_SIZE, command->bytes);
    case COMMAND_MEMORY: return free_memory(command);
    case COMMAND_ARRAY:
    case COMMAND_TO_ARRAY:
    case COMMAND_FROM_ARRAY:
    case COMMAND_DROP_ARRAY:
    case COMMAND_TEXTURE:
    case COMMAND_DROP_TEXTURE: return request_run_for_texture(request);
    default: return request_run_for_image(request);
    }
}
