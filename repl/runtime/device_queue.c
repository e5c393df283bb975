#include "runtime/device_queue.h"

#include "ptx/ptx.h"
#include "runtime/state.h"

enum { ERROR_TABLE_BYTES = QUEUE_ERROR_SLOTS * sizeof(uint64_t) };

// The addresses are offsets. The result is the size of all that they lead to.
static uint64_t lay_out(DeviceQueue *queue, uint32_t pending_limit) {
    const KernelSurvey *survey = queue->survey;
    ChildQueue *head = &queue->head;
    *head = (ChildQueue){.first_handle = QUEUE_FIRST_HANDLE,
                         .kernel_count = survey->kernels.count,
                         .pending_limit = pending_limit};
    VEC_EACH (kernel, &survey->kernels)
        head->param_room = MAX(head->param_room, mem_align_up((*kernel)->param_bytes, 16));
    head->slot_bytes = mem_align_up(QUEUE_WORDS_AT(head->param_room) + head->param_room / 8, 16);
    head->errors = mem_align_up(head->kernel_count * sizeof(QueueKernel), 16);
    head->slots = head->errors + (survey->reads_errors ? ERROR_TABLE_BYTES : 0);
    return head->slots + (uint64_t)pending_limit * head->slot_bytes;
}

static uint32_t most_shared_bytes(const PtxFunction *kernel, const LaunchRequest *root) {
    enum { DEFAULT_BYTES = 48 << 10 };
    return MAX(DEFAULT_BYTES - MIN(kernel->shared_bytes, DEFAULT_BYTES), root->child_shared_bytes);
}

static bool write_kernels(const DeviceQueue *queue, const DeviceInfo *info,
                          const LaunchRequest *root, Error *error) {
    size_t count = queue->head.kernel_count;
    QueueKernel *table = mem_alloc(count * sizeof *table);
    for (size_t i = 0; i < count; i++) {
        const PtxFunction *kernel = queue->survey->kernels.items[i];
        uint64_t bound = dim3_volume(kernel->max_threads);
        table[i] = (QueueKernel){.pointer = ptx_function_pointer(kernel),
                                 .param_bytes = kernel->param_bytes,
                                 .most_threads = bound ? bound : info->max_block_threads,
                                 .most_shared_bytes = most_shared_bytes(kernel, root)};
    }
    Device *device = queue->device;
    bool ok =
        device->ops->write(device, queue->head.kernels, table, NULL, count * sizeof *table, error);
    free(table);
    return ok;
}

static bool clear_errors(const DeviceQueue *queue, Error *error) {
    if (!queue->head.errors) return true;
    Device *device = queue->device;
    return device->ops->fill(device, queue->head.errors, &(uint8_t){0}, 1, ERROR_TABLE_BYTES,
                             error);
}

bool device_queue_open(DeviceQueue *queue, const KernelRun *run, const LaunchRequest *root,
                       const KernelSurvey *survey, Error *error) {
    Runtime *runtime = run->runtime;
    *queue = (DeviceQueue){run->replica ? run->replica->device : runtime->device, .survey = survey};
    uint64_t bytes = lay_out(queue, launch_pending_limit(root));
    Buffer *memory = buffer_reserve_queue(runtime, bytes, error);
    if (!memory || (run->replica && !replica_add(run->replica, memory, error))) return false;
    Buffer *variable = buffer_of_symbol(runtime, &survey->module, CHILD_QUEUE_VARIABLE, error);
    if (!variable) return false;

    queue->variable = variable->address;
    queue->memory = memory->address;
    queue->head.kernels = memory->address;
    queue->head.errors = survey->reads_errors ? queue->head.errors + memory->address : 0;
    queue->head.slots += memory->address;
    return write_kernels(queue, runtime_info(runtime), root, error) && clear_errors(queue, error);
}

static bool write_head(const DeviceQueue *queue, Error *error) {
    Device *device = queue->device;
    return device->ops->write(device, queue->variable, &queue->head, NULL, sizeof queue->head,
                              error);
}

bool device_queue_reset(DeviceQueue *queue, uint32_t room, Error *error) {
    ChildQueue *head = &queue->head;
    if (head->erring_threads && !clear_errors(queue, error)) return false;
    head->first_handle += head->handles;
    head->room = room;
    memset(&head->taken, 0, sizeof *head - offsetof(ChildQueue, taken));
    return write_head(queue, error);
}

bool device_queue_read(DeviceQueue *queue, uint8_t **slots, Error *error) {
    Device *device = queue->device;
    ChildQueue *head = &queue->head;
    size_t counted_at = offsetof(ChildQueue, taken);
    if (!device->ops->read(device, queue->variable + counted_at, (char *)head + counted_at, NULL,
                           sizeof *head - counted_at, error))
        return false;
    size_t bytes = device_queue_count(queue) * head->slot_bytes;
    if (!bytes) return true;
    *slots = mem_resize(NULL, bytes);
    return device->ops->read(device, head->slots, *slots, NULL, bytes, error);
}

// So that code which runs with no one to serve it finds no room, and no address.
void device_queue_close(DeviceQueue *queue) {
    if (!queue->variable) return;
    Error ignored = {0};
    queue->head = (ChildQueue){0};
    write_head(queue, &ignored);
    error_clear(&ignored);
}

const PtxFunction *device_queue_kernel(const DeviceQueue *queue, uint64_t pointer) {
    VEC_EACH (kernel, &queue->survey->kernels) {
        if (ptx_function_pointer(*kernel) == pointer) return *kernel;
    }
    return NULL;
}
