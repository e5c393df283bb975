// The worker's side of images: making cubins in the background, loading and launching them.
#include <string.h>

#include "gpu/worker/jit.h"
#include "gpu/worker/latch.h"
#include "gpu/worker/request.h"

typedef struct Job {
    Latch done;
    pthread_t thread;
    Text ptx;
    JitResult result;
    unsigned max_registers;
} Job;

typedef struct Loaded {
    uint32_t id;
    Job *job; // until its cubin is fetched
    CUmodule module;
    CUfunction function;
    uint32_t shared_bytes; // the most dynamic shared memory that it has been allowed
} Loaded;

static VEC(Loaded) images;
static VEC(Job *) abandoned;

static Loaded *find(uint32_t id) {
    VEC_EACH (image, &images) {
        if (image->id == id) return image;
    }
    VEC_PUSH(&images, (Loaded){.id = id});
    return &images.items[images.count - 1];
}

static void *assemble(void *argument) {
    Job *job = argument;
    jit_assemble(&job->ptx, job->max_registers, &job->result);
    latch_open(&job->done);
    return NULL;
}

static void free_job(Job *job) {
    pthread_join(job->thread, NULL);
    text_free(&job->ptx);
    if (job->result.module && !card_enter(0)) driver.cuModuleUnload(job->result.module);
    text_free(&job->result.cubin);
    text_free(&job->result.log);
    free(job);
}

static CUresult compile(Loaded *image, const Request *request) {
    if (image->job) return CUDA_SUCCESS;
    Job *job = mem_alloc(sizeof *job);
    job->done = (Latch)LATCH_INITIALIZER;
    job->max_registers = request->command->value;
    protocol_read_file(request->received, SIZE_MAX, &job->ptx);
    if (pthread_create(&job->thread, NULL, assemble, job)) {
        text_free(&job->ptx);
        free(job);
        return CUDA_ERROR_OPERATING_SYSTEM;
    }
    image->job = job;
    return CUDA_SUCCESS;
}

static CUresult fetch_cubin(Loaded *image, Request *request) {
    Job *job = image->job;
    if (!job) return image->module ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
    if (!latch_wait(&job->done, REQUEST_PATIENCE)) return WORKER_BUSY;
    JitResult *result = &job->result;
    if (result->cubin.length)
        request->to_send = protocol_make_file(result->cubin.chars, result->cubin.length);
    bool ok = result->module || request->to_send >= 0;
    if (!ok) text_puts(&request->message, text_string(&result->log));
    image->module = result->module;
    result->module = NULL;
    free_job(job);
    image->job = NULL;
    return ok ? CUDA_SUCCESS : CUDA_ERROR_INVALID_PTX;
}

static CUresult forget(Loaded *image) {
    if (image->job) VEC_PUSH(&abandoned, image->job);
    CUresult result = image->module ? driver.cuModuleUnload(image->module) : CUDA_SUCCESS;
    *image = images.items[--images.count];
    for (size_t i = abandoned.count; i--;) {
        if (!latch_wait(&abandoned.items[i]->done, 0)) continue;
        free_job(abandoned.items[i]);
        abandoned.items[i] = abandoned.items[--abandoned.count];
    }
    return result;
}

static CUresult load(Loaded *image, const Request *request) {
    Text cubin = {0};
    protocol_read_file(request->received, SIZE_MAX, &cubin);
    CUresult result = CUDA_SUCCESS;
    if (!image->module)
        result = driver.cuModuleLoadDataEx(&image->module, text_string(&cubin), 0, NULL, NULL);
    text_free(&cubin);
    return result ? result
                  : driver.cuModuleGetFunction(&image->function, image->module, request->data);
}

static CUresult describe(const Loaded *image, KernelResources *resources) {
    const struct {
        CUfunction_attribute attribute;
        uint32_t *value;
    } wanted[] = {{CU_FUNC_ATTRIBUTE_NUM_REGS, &resources->registers},
                  {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, &resources->local_bytes},
                  {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &resources->max_block_threads}};
    CUresult result = CUDA_SUCCESS;
    for (size_t i = 0; !result && i < COUNT_OF(wanted); i++)
        result =
            driver.cuFuncGetAttribute((int *)wanted[i].value, wanted[i].attribute, image->function);
    return result;
}

static CUresult find_symbol(const Loaded *image, const Request *request) {
    CUdeviceptr address = 0;
    size_t size = 0;
    CUresult result = driver.cuModuleGetGlobal(&address, &size, image->module, request->data);
    request->command->to = address;
    request->command->bytes = size;
    return result == CUDA_ERROR_NOT_FOUND ? CUDA_SUCCESS : result;
}

static CUresult start_kernel(CUfunction function, const LaunchHeader *header, void **params) {
    Dim3 grid = header->grid, block = header->block;
    if (header->is_cooperative)
        return driver.cuLaunchCooperativeKernel(function, grid.x, grid.y, grid.z, block.x, block.y,
                                                block.z, header->shared_bytes, card.stream, params);
    return driver.cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                 header->shared_bytes, card.stream, params, NULL);
}

static CUresult launch(Loaded *image, LaunchHeader *header) {
    if (header->shared_bytes > image->shared_bytes) {
        CUresult result = driver.cuFuncSetAttribute(
            image->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, header->shared_bytes);
        if (result) return result;
        image->shared_bytes = header->shared_bytes;
    }
    uint32_t *offsets = (uint32_t *)(header + 1);
    void **params = mem_alloc((header->param_count + 1) * sizeof *params);
    for (uint32_t i = 0; i < header->param_count; i++)
        params[i] = (char *)(offsets + header->param_count) + offsets[i];
    CUresult result = start_kernel(image->function, header, params);
    free(params);
    return result;
}

CUresult request_run_for_image(Request *request) {
    Loaded *image = find(request->command->id);
    switch (request->command->kind) {
    case COMMAND_COMPILE: return compile(image, request);
    case COMMAND_FORGET: return forget(image);
    case COMMAND_CUBIN: return fetch_cubin(image, request);
    case COMMAND_LOAD: return load(image, request);
    case COMMAND_RESOURCES: return describe(image, request->data);
    case COMMAND_SYMBOL: return find_symbol(image, request);
    case COMMAND_LAUNCH: return launch(image, request->data);
    default: return CUDA_ERROR_INVALID_VALUE;
    }
}
