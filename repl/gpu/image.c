#include "gpu/image.h"

#include <string.h>
#include <unistd.h>

Image *image_of_text(const char *ptx, const char *name) {
    static uint32_t last_id;
    Image *image = mem_alloc(sizeof *image);
    *image = (Image){.id = ++last_id, .name = name, .ptx = ptx};
    return image;
}

static Image **find_form(const Launch *launch, ImageForm form) {
    VEC_EACH (known, &gpu_module_of(launch)->images) {
        if ((*known)->name != launch->kernel->name || (*known)->form.kind != form.kind) continue;
        if ((*known)->form.is_cooperative != form.is_cooperative) continue;
        if ((*known)->form.resident_threads == form.resident_threads) return known;
    }
    return NULL;
}

Image *image_find(const Launch *launch, ImageForm form) {
    Image **known = find_form(launch, form);
    if (!known || (*known)->variables.count != launch->variable_count) return NULL;
    for (size_t i = 0; i < launch->variable_count; i++)
        if ((*known)->variables.items[i].storage != launch->variables[i].storage) return NULL;
    return *known;
}

static Image *make_image(const Link *link, const Launch *launch, ImageForm form) {
    const PtxModule *ptx = gpu_module_of(launch)->ptx;
    Image *image = image_of_text(NULL, launch->kernel->name);
    image->form = form;
    image->prints = ptx_find_function(ptx, "vprintf") != NULL;
    DeviceAddress *storage = mem_alloc((ptx->variable_count + 1) * sizeof *storage);
    for (size_t i = 0; i < launch->variable_count; i++) {
        const LaunchVariable *given = &launch->variables[i];
        ImageVariable variable = {ptx_find_variable(ptx, given->symbol), .storage = given->storage};
        if (variable.ptx) storage[variable.ptx->index] = given->storage;
        VEC_PUSH(&image->variables, variable);
    }
    rewrite_kernel(ptx, launch->kernel, form, link->hello.range, storage, &image->rewritten);
    image->ptx = text_string(&image->rewritten.ptx);
    free(storage);
    return image;
}

Image *image_of(Link *link, const Launch *launch, ImageForm form) {
    Image *image = image_find(launch, form);
    if (image) return image;
    image = make_image(link, launch, form);
    Image **outdated = find_form(launch, form);
    if (!outdated) {
        VEC_PUSH(&gpu_module_of(launch)->images, image);
        return image;
    }
    image_free(link, *outdated);
    *outdated = image;
    return image;
}

void image_free(Link *link, Image *image) {
    if (!image) return;
    CommandBatch batch = {0};
    if (link->process.pid && MAX(image->compiling, image->loaded) == link->generation)
        batch_add(&batch, (WorkerCommand){COMMAND_FORGET, .id = image->id});
    link_insist(link, &batch);
    rewritten_free(&image->rewritten);
    text_free(&image->cubin);
    VEC_FREE(&image->variables);
    free(image);
}

// The last step of `batch` takes `bytes` along.
static Outcome run_with_file(Link *link, CommandBatch *batch, const char *bytes, size_t size,
                             Error *error) {
    int file = protocol_make_file(bytes, size);
    batch_last(batch)->send = &file;
    if (file < 0) error_set(error, "cannot make a file in memory for the GPU's worker");
    Outcome outcome = file < 0 ? OUTCOME_FAILED : link_finish(link, batch, error);
    if (file >= 0) close(file);
    batch_free(batch);
    return outcome;
}

static Outcome start_compiling(Link *link, Image *image, Error *error) {
    if (image->cubin.length || image->compiling == link->generation) return OUTCOME_DONE;
    CommandBatch batch = {0};
    batch_add(&batch,
              (WorkerCommand){COMMAND_COMPILE, image->id, .value = image->rewritten.max_registers});
    Outcome outcome = run_with_file(link, &batch, image->ptx, strlen(image->ptx), error);
    if (!outcome) image->compiling = link->generation;
    return outcome;
}

void image_anticipate(Link *link, Image *image) {
    Error ignored = {0};
    // The driver loads what it assembles, and printf's buffer must have its size before that.
    bool is_too_soon = image->prints && image->form.kind == FORM_PLAIN;
    if (link->process.has_greeted && !is_too_soon) start_compiling(link, image, &ignored);
    error_clear(&ignored);
}

static Outcome fetch_cubin(Link *link, Image *image, Error *error) {
    Outcome outcome = start_compiling(link, image, error);
    if (outcome || image->cubin.length) return outcome;
    CommandBatch batch = {0};
    int file = -1;
    batch_add(&batch, (WorkerCommand){COMMAND_CUBIN, .id = image->id});
    batch_last(&batch)->receive = &file;
    outcome = link_run(link, &batch, error);
    if (outcome > OUTCOME_BUSY) image->compiling = 0;
    if (outcome == OUTCOME_FAILED) {
        Error cause = *error;
        *error = (Error){0};
        error_set(error, "the kernel cannot be assembled for this GPU");
        error_note(error, "%s", cause.message);
        text_puts(&error->notes, text_string(&cause.notes));
        error_clear(&cause);
    }
    if (file < 0) return outcome;
    protocol_read_file(file, SIZE_MAX, &image->cubin);
    close(file);
    return outcome;
}

// The assembler may have dropped it.
static Outcome find_constant(Link *link, const Image *image, ImageVariable *variable,
                             Error *error) {
    if (!variable->ptx || variable->ptx->space != PTX_CONST) return OUTCOME_DONE;
    const char *name = variable->ptx->name;
    CommandBatch batch = {0};
    batch_tell(&batch, (WorkerCommand){COMMAND_SYMBOL, .id = image->id}, name, strlen(name) + 1);
    Outcome outcome = link_finish(link, &batch, error);
    variable->constant = batch_last(&batch)->command.to;
    memset(variable->copied, 0, sizeof variable->copied);
    batch_free(&batch);
    return outcome;
}

Outcome image_load(Link *link, Image *image, Error *error) {
    if (image->loaded == link->generation) return OUTCOME_DONE;
    Outcome outcome = fetch_cubin(link, image, error);
    if (outcome) return outcome;
    CommandBatch batch = {0};
    batch_tell(&batch, (WorkerCommand){COMMAND_LOAD, .id = image->id}, image->name,
               strlen(image->name) + 1);
    outcome = run_with_file(link, &batch, text_string(&image->cubin), image->cubin.length, error);
    if (outcome) return outcome;
    batch_ask(&batch, (WorkerCommand){COMMAND_RESOURCES, .id = image->id}, &image->resources,
              sizeof image->resources);
    outcome = link_run(link, &batch, error);
    for (size_t i = 0; !outcome && i < image->variables.count; i++)
        outcome = find_constant(link, image, &image->variables.items[i], error);
    if (!outcome) image->loaded = link->generation;
    return outcome;
}

uint8_t *image_add_launch(const Image *image, CommandBatch *batch, LaunchHeader header,
                          const uint32_t *offsets, size_t param_bytes) {
    size_t offset_bytes = header.param_count * sizeof *offsets;
    size_t size = sizeof header + offset_bytes + param_bytes;
    uint8_t *data = arena_alloc(&batch->arena, size);
    memcpy(data, &header, sizeof header);
    if (offset_bytes) memcpy(data + sizeof header, offsets, offset_bytes);
    batch_add(batch, (WorkerCommand){COMMAND_LAUNCH, image->id, .data_size = size});
    batch_last(batch)->in = data;
    return data + sizeof header + offset_bytes;
}
