#include "runtime/diagnostic_context.h"

#include <string.h>

#include "ptx/ptx.h"
#include "runtime/registry.h"
#include "runtime/survey.h"

typedef struct ContextSource {
    Runtime *runtime;
    const LaunchRequest *request;
    Arena *arena;
    ContextBuffer *buffers; // NULL until they are asked for, which most launches never do
    size_t buffer_count;
} ContextSource;

static bool find_line(void *context, const PtxInstruction *instruction, ContextLine *line) {
    const ContextSource *source = context;
    SourceLine found;
    if (!module_source_line(source->request->kernel->module, instruction, &found)) return false;
    *line = (ContextLine){found.name, found.line, found.text};
    return true;
}

static const Type *find_type(void *context, const PtxVariable *variable, const char *name) {
    const ContextSource *source = context;
    return compiler_local_type(source->runtime->compiler, source->request->kernel, variable, name);
}

static const Texture *find_texture(void *context, uint64_t handle) {
    const TextureObject *object = textures_find(((const ContextSource *)context)->runtime, handle);
    return object ? &object->texture : NULL;
}

static void add_buffer(ContextSource *source, const Buffer *buffer, DeviceAddress address,
                       bool is_freed) {
    source->buffers[source->buffer_count++] = (ContextBuffer){.name = buffer->name,
                                                              .type = buffer->type,
                                                              .shape = buffer->shape,
                                                              .address = address,
                                                              .bytes = buffer->bytes,
                                                              .symbol = buffer->symbol,
                                                              .is_freed = is_freed,
                                                              .is_hidden = buffer->is_hidden};
}

static void gather_buffers(ContextSource *source) {
    const Runtime *runtime = source->runtime;
    const LaunchRequest *request = source->request;
    size_t most = runtime->buffer_count + runtime->variables.count + runtime->freed.count + 1;
    source->buffers = ARENA_ARRAY(source->arena, ContextBuffer, most);
    for (const Buffer *buffer = runtime->oldest; buffer; buffer = buffer->newer)
        add_buffer(source, buffer, buffer->address, false);
    for (size_t i = 0; i < runtime->variables.capacity; i++) {
        const TableSlot *slot = &runtime->variables.slots[i];
        const Buffer *buffer = slot->value;
        if (slot->key && buffer->is_hidden) add_buffer(source, buffer, buffer->address, false);
    }
    if (request->moved) add_buffer(source, request->moved, request->moved_to, false);
    for (size_t age = 0; age < runtime->freed.count; age++) {
        const Buffer *freed = registry_freed(runtime, age);
        add_buffer(source, freed, freed->address, true);
    }
}

static const ContextBuffer *list_buffers(void *context, size_t *count) {
    ContextSource *source = context;
    if (!source->buffers) gather_buffers(source);
    *count = source->buffer_count;
    return source->buffers;
}

typedef VEC(ContextArgument) ArgumentList;

static void add_arguments(ArgumentList *list, const ContextSource *source, size_t index) {
    const Kernel *kernel = source->request->kernel;
    const KernelParam *param = &kernel->params[index];
    const char *name = param->name;
    if (!*name) name = arena_printf(source->arena, "#%zu", index + 1);
    size_t count;
    const TypeLeaf *leaves = type_leaves(source->arena, param->type, &count);
    for (const TypeLeaf *leaf = leaves; leaf < leaves + count; leaf++) {
        if (scalar_is_float(leaf->scalar)) continue;
        size_t offset = kernel->function->params[index]->offset + leaf->offset;
        Scalar value = scalar_load(leaf->scalar, (const char *)source->request->params + offset);
        ContextArgument argument = {.name = arena_printf(source->arena, "%s%s", name, leaf->path),
                                    .offset = offset,
                                    .size = scalar_size(leaf->scalar),
                                    .value = value.u,
                                    .is_pointer = leaf->is_pointer};
        VEC_PUSH(list, argument);
    }
}

static const ContextArgument *list_arguments(void *context, size_t *count) {
    const ContextSource *source = context;
    ArgumentList list = {0};
    // The parameters of a kernel of `fill` or `expect` are not the user's.
    size_t param_count = source->request->elements ? 0 : source->request->kernel->param_count;
    for (size_t i = 0; i < param_count; i++) add_arguments(&list, source, i);
    *count = list.count;
    const ContextArgument *kept = arena_copy(source->arena, list.items, list.count * sizeof *kept);
    VEC_FREE(&list);
    return kept;
}

DiagnosticContext *diagnostic_context_make(Runtime *runtime, const LaunchRequest *request,
                                           const Launch *launch, const PtxModule *ptx,
                                           Arena *arena) {
    ContextSource source = {.runtime = runtime, .request = request, .arena = arena};
    DiagnosticContext diagnostics = {.title = request->title,
                                     .launch = launch,
                                     .ptx = ptx,
                                     .code_notes =
                                         survey_of(runtime, request->kernel, ptx)->code_notes,
                                     .elements = request->elements,
                                     .subscripts = request->subscripts,
                                     .list_buffers = list_buffers,
                                     .list_arguments = list_arguments,
                                     .find_line = find_line,
                                     .find_type = find_type,
                                     .find_texture = find_texture,
                                     .context = arena_copy(arena, &source, sizeof source)};
    return arena_copy(arena, &diagnostics, sizeof diagnostics);
}
