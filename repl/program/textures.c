#include "program/textures.h"

#include <driver_types.h>

#include "runtime/textures.h"

enum { MOST_DESTROYED_KEPT = 1024 };

static const Type *type_of_texel(TexelFormat format) {
    static const char *const names[][3][3] = {
        [TEXEL_SIGNED] = {{"int8_t", "char2", "char4"},
                          {"short", "short2", "short4"},
                          {"int", "int2", "int4"}},
        [TEXEL_UNSIGNED] = {{"uint8_t", "uchar2", "uchar4"},
                            {"uint16_t", "ushort2", "ushort4"},
                            {"unsigned", "uint2", "uint4"}},
        [TEXEL_FLOAT] = {{NULL}, {"half", "half2", "ushort4"}, {"float", "float2", "float4"}}};
    return type_builtin(names[format.kind][format.channel_bytes / 2][format.channels / 2]);
}

void program_textures_label_array(RunningProgram *program, ProgramAllocation *array,
                                  const TexelLayout *layout) {
    Buffer *buffer = array->buffer;
    const Type *type = type_of_texel(layout->format);
    Shape shape = {0};
    if (layout->depth) shape.extents[shape.rank++] = layout->depth;
    if (layout->height) shape.extents[shape.rank++] = layout->height;
    shape.extents[shape.rank++] = layout->width;
    if (layout->levels) shape = (Shape){1, {buffer->bytes / type->size}};
    buffer_relabel(program->runtime, buffer, buffer->name, type, &shape);
    array->is_typed = true;
}

static uint64_t span_of(const TexelLayout *layout) {
    if (layout->memory != TEXELS_PITCHED) return texels_bytes(layout);
    return (uint64_t)(layout->height - 1) * layout->pitch + texels_row_bytes(layout);
}

// NVIDIA's runtime accepts all of these. It is false if no fetch could work.
static bool check_memory(RunningProgram *program, const TexelLayout *layout, Error *lesson) {
    const char *function = program->request.function;
    ApiPointer pointer = allocations_pointer(&program->allocations, layout->address);
    bool is_pitched = layout->memory == TEXELS_PITCHED;
    if (api_check_device_range(function, "memory", &pointer, 1, lesson)) return false;
    if (is_pitched && !(layout->width && layout->height))
        return error_set(lesson, "%s was given pitched memory with no width or no height",
                         function);
    if (is_pitched && layout->pitch < texels_row_bytes(layout)) {
        error_set(lesson, "%s has rows of %u bytes, and a pitch of only %u", function,
                  (unsigned)texels_row_bytes(layout), layout->pitch);
        error_note(lesson, "The width counts texels, and the pitch bytes.");
        return true;
    }
    api_check_device_range(function, "memory", &pointer, span_of(layout), lesson);
    return true;
}

int program_textures_serve_create(RunningProgram *program) {
    Texture wanted;
    memcpy(&wanted, program->payload, sizeof wanted);
    Error lesson = {0};
    if (!check_memory(program, &wanted.layout, &lesson)) return program_fail(program, &lesson);
    lessons_warn(&program->lessons, program->request.site, &lesson);

    Buffer *buffer = buffer_at(program->runtime, wanted.layout.address);
    program_log(program, buffer->name);
    uint64_t handle = textures_create(program->runtime, buffer, wanted, &lesson);
    if (!handle) return program_fail(program, &lesson);
    while (program->textures.count <= texture_slot(handle)) VEC_PUSH(&program->textures, 0);
    program->textures.items[texture_slot(handle)] = handle;
    program->reply.values[0] = handle;
    return cudaSuccess;
}

static void retire(RunningProgram *program, uint64_t handle) {
    if (program->options.is_inspected && program->destroyed_textures.count < MOST_DESTROYED_KEPT)
        VEC_PUSH(&program->destroyed_textures, handle);
    else
        textures_destroy(program->runtime, handle);
}

int program_textures_serve_destroy(RunningProgram *program) {
    uint64_t handle = program->request.texture;
    const Buffer *buffer = textures_buffer(program->runtime, handle);
    program_log(program, buffer ? buffer->name : "");
    retire(program, handle);
    return cudaSuccess;
}

void program_textures_retire_all(RunningProgram *program) {
    VEC_EACH (handle, &program->textures) retire(program, *handle);
    VEC_FREE(&program->textures);
}

void program_textures_end_destroyed(RunningProgram *program) {
    VEC_EACH (handle, &program->destroyed_textures) textures_destroy(program->runtime, *handle);
    VEC_FREE(&program->destroyed_textures);
}

void program_textures_end_all(RunningProgram *program) {
    program_textures_retire_all(program);
    program_textures_end_destroyed(program);
}
