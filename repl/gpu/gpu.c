#include "gpu/gpu.h"

#include "gpu/heap.h"
#include "gpu/observe.h"
#include "gpu/queue.h"
#include "gpu/run.h"
#include "gpu/timing.h"
#include "gpu/transfer.h"
#include "ptx/grid_sync.h"

static Gpu *gpu_of(Device *device) {
    return (Gpu *)device;
}

// Once the queued launches have ended.
static Gpu *idle_gpu(Device *device) {
    queue_drain(gpu_of(device));
    return gpu_of(device);
}

static const DeviceInfo *info(Device *device, Error *error) {
    Link *link = &gpu_of(device)->link;
    return link->is_known || link_connect(link, error) ? &link->hello.info : NULL;
}

static bool allocate(Device *device, uint64_t bytes, DeviceAddress *address, Error *error) {
    return memory_alloc(&idle_gpu(device)->memory, bytes, address, error);
}

static void release(Device *device, DeviceAddress address) {
    memory_free(&idle_gpu(device)->memory, address);
}

static bool read_bytes(Device *device, DeviceAddress from, void *to, uint8_t *written,
                       uint64_t bytes, Error *error) {
    return transfer_read(&idle_gpu(device)->memory, from, to, written, bytes, error);
}

static bool write_bytes(Device *device, DeviceAddress to, const void *from, const uint8_t *written,
                        uint64_t bytes, Error *error) {
    return transfer_write(&idle_gpu(device)->memory, to, from, written, bytes, error);
}

static bool fill(Device *device, DeviceAddress to, const void *element, size_t element_size,
                 uint64_t count, Error *error) {
    return transfer_fill(&idle_gpu(device)->memory, to, element, element_size, count, error);
}

static bool copy(Device *device, DeviceAddress to, DeviceAddress from, uint64_t bytes,
                 Error *error) {
    return transfer_copy(&idle_gpu(device)->memory, to, from, bytes, error);
}

static WriteHistory *history(Device *device, DeviceAddress address) {
    return &memory_find(&idle_gpu(device)->memory, address)->history;
}

static bool read_heap(Device *device, HeapImage *image, Error *error) {
    return heap_read(idle_gpu(device), image, error);
}

static bool write_heap(Device *device, const HeapImage *image, Error *error) {
    return heap_write(idle_gpu(device), image, error);
}

// An image has the addresses of its variables, which only a launch tells. Strings seldom need any.
static bool has_variables(const PtxModule *ptx) {
    for (size_t i = 0; i < ptx->variable_count; i++) {
        const PtxVariable *variable = ptx->variables[i];
        if (variable->space != PTX_GLOBAL && variable->space != PTX_CONST) continue;
        if (!ptx_is_literal(variable)) return true;
    }
    return false;
}

static const PtxFunction *only_kernel(const PtxModule *ptx) {
    const PtxFunction *kernel = NULL;
    for (size_t i = 0; i < ptx->function_count; i++) {
        if (!ptx->functions[i]->is_kernel || !ptx->functions[i]->is_defined) continue;
        if (kernel) return NULL;
        kernel = ptx->functions[i];
    }
    return kernel;
}

static DeviceModule *load(Device *device, const PtxModule *ptx) {
    Gpu *gpu = idle_gpu(device);
    GpuModule *module = mem_alloc(sizeof *module);
    module->ptx = ptx;
    Launch likely = {.module = (DeviceModule *)module, .kernel = only_kernel(ptx)};
    if (!likely.kernel || !gpu->link.is_known || has_variables(ptx)) return likely.module;
    ImageForm form = {gpu->likely_form, .is_cooperative = ptx_syncs_grid(ptx, likely.kernel)};
    image_anticipate(&gpu->link, image_of(&gpu->link, &likely, form));
    return likely.module;
}

static void unload(Device *device, DeviceModule *loaded) {
    GpuModule *module = (GpuModule *)loaded;
    VEC_EACH (image, &module->images) image_free(&idle_gpu(device)->link, *image);
    VEC_FREE(&module->images);
    free(module);
}

static bool launch(Device *device, const Launch *launch, LaunchResult *result, Error *error) {
    if (launch->observer_count) return observe_launch(idle_gpu(device), launch, result, error);
    return run_once(&(Run){idle_gpu(device), launch, .result = result}, error);
}

static bool enqueue(Device *device, const Launch *launch, Error *error) {
    return queue_launch(gpu_of(device), launch, error);
}

static void finish(Device *device, LaunchResult *result) {
    queue_finish(gpu_of(device), result);
}

static bool time_launch(Device *device, const Launch *launch, const Timing *timing,
                        LaunchResult *result, Error *error) {
    return info(device, error) && timing_of_launch(idle_gpu(device), launch, timing, result, error);
}

static bool time_copy(Device *device, CopyKind kind, bool pinned, uint64_t bytes,
                      const Timing *timing, Error *error) {
    return timing_of_copy(idle_gpu(device), kind, pinned, bytes, timing, error);
}

static void drop_texture(Device *device, uint64_t handle) {
    card_textures_drop(&idle_gpu(device)->textures, handle);
}

static void close_gpu(Device *device) {
    Gpu *gpu = gpu_of(device);
    link_close(&gpu->link);
    for (int tool = 0; tool < TOOL_COUNT; tool++) image_free(&gpu->link, gpu->tools[tool]);
    card_textures_close(&gpu->textures);
    memory_close(&gpu->memory);
    batch_free(&gpu->queue.batch);
    launch_result_free(&gpu->queue.result);
    free(gpu);
}

Device *gpu_open(int ordinal) {
    static const DeviceOps ops = {.info = info,
                                  .alloc = allocate,
                                  .free = release,
                                  .read = read_bytes,
                                  .write = write_bytes,
                                  .fill = fill,
                                  .copy = copy,
                                  .history = history,
                                  .read_heap = read_heap,
                                  .write_heap = write_heap,
                                  .load = load,
                                  .unload = unload,
                                  .launch = launch,
                                  .enqueue = enqueue,
                                  .finish = finish,
                                  .time_launch = time_launch,
                                  .time_copy = time_copy,
                                  .drop_texture = drop_texture,
                                  .close = close_gpu};
    Gpu *gpu = mem_alloc(sizeof *gpu);
    gpu->device.ops = &ops;
    memory_open(&gpu->memory, &gpu->link);
    gpu->textures.memory = &gpu->memory;
    gpu->likely_form = FORM_CHECKED;
    link_open(&gpu->link, ordinal);
    return &gpu->device;
}
