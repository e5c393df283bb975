#include "analysis/explain_texture.h"

#include <inttypes.h>

#include "analysis/describe.h"
#include "ptx/texture.h"

const char *texture_name(const DiagnosticContext *diagnostics, const Texture *texture) {
    const ContextBuffer *buffer = context_buffer_near(diagnostics, texture->allocation);
    return buffer ? buffer->name : "its memory";
}

TexelsWords texels_describe(const TexelLayout *layout) {
    bool is_layered = layout->flags & ARRAY_LAYERED;
    if (layout->memory == TEXELS_LINEAR) return (TexelsWords){"linear memory", "1Dfetch"};
    if (layout->memory == TEXELS_PITCHED) return (TexelsWords){"pitched memory", "2D"};
    if (layout->flags & ARRAY_CUBEMAP && is_layered)
        return (TexelsWords){"a layered cubemap", "CubemapLayered"};
    if (layout->flags & ARRAY_CUBEMAP) return (TexelsWords){"a cubemap", "Cubemap"};
    if (is_layered && layout->height) return (TexelsWords){"a 2D layered array", "2DLayered"};
    if (is_layered) return (TexelsWords){"a 1D layered array", "1DLayered"};
    if (layout->depth) return (TexelsWords){"a 3D array", "3D"};
    return layout->height ? (TexelsWords){"a 2D array", "2D"} : (TexelsWords){"a 1D array", "1D"};
}

// Shows the line, and then the note "thread 3 of block 0 DID (24 threads in all)".
static void note_deed(const DiagnosticContext *diagnostics, const Fault *fault, Text *did,
                      Error *error) {
    describe_line(error, diagnostics, fault->instruction);
    describe_context_line(error, context_call_line(diagnostics, fault->instruction));
    Text note = {0};
    describe_thread(&note, diagnostics, fault->block, fault->thread);
    text_printf(&note, " %s", did->chars);
    describe_fault_count(&note, diagnostics, fault);
    error_note(error, "%s", note.chars);
    text_free(&note);
    text_free(did);
}

static const char *kind_name(bool is_surface) {
    return is_surface ? "surface" : "texture";
}

void explain_bad_handle(const DiagnosticContext *diagnostics, const Fault *fault, Error *error) {
    uint64_t handle = fault->address;
    bool wants_surface = ptx_accesses_surface(fault->instruction);
    const char *wanted = kind_name(wants_surface);
    const Texture *texture = diagnostics->find_texture(diagnostics->context, handle);
    const ContextBuffer *pointee = context_buffer_near(diagnostics, handle);
    const char *cure =
        wants_surface ? "Pass what cudaCreateSurfaceObject gave, or at the prompt `surface(a)`."
                      : "Pass what cudaCreateTextureObject gave, or at the prompt `texture(a)`.";
    Text did = {0};
    if (texture && texture_is_surface(handle) != wants_surface) {
        text_printf(&did, "used the %s object of %s as a %s", kind_name(!wants_surface),
                    texture_name(diagnostics, texture), wanted);
    } else if (texture) {
        text_printf(&did, "used the %s object of %s, which has been freed", wanted,
                    texture_name(diagnostics, texture));
        cure = "An object does not keep its memory. Free that after the last launch.";
    } else if (handle / HANDLE_MARK == 1) {
        text_printf(&did, "used a %s object that has been destroyed",
                    kind_name(texture_is_surface(handle)));
        cure = "Destroy it after its last launch. One that is made at the prompt ends with its "
               "buffer.";
    } else if (pointee) {
        text_printf(&did, "used a pointer to %s as a %s object", pointee->name, wanted);
    } else {
        text_printf(&did, "used %#" PRIx64 ", which is no %s object", handle, wanted);
    }
    error_set(error, "bad %s object in %s", wanted, diagnostics->title);
    note_deed(diagnostics, fault, &did, error);
    error_note(error, "%s", cure);
}

static void put_range(Text *did, const char *name, const TexelLayout *layout, SurfaceAxis axis,
                      bool is_layer, int32_t value) {
    if (axis == SURFACE_X) {
        text_printf(did, "x = %d, which counts bytes, but its rows have %u", value,
                    (unsigned)texels_row_bytes(layout));
        return;
    }
    uint32_t count = MAX(axis == SURFACE_Y ? layout->height : layout->depth, 1);
    const char *coordinate = axis == SURFACE_Y ? "y =" : "z =";
    const char *unit = axis == SURFACE_Y ? "row" : "plane";
    if (is_layer) coordinate = unit = "layer";
    text_printf(did, "%s %d, but %s has %u %s%s", coordinate, value, name, count, unit,
                text_plural(count));
}

static void explain_shape(const DiagnosticContext *diagnostics, const Fault *fault,
                          const Texture *surface, Error *error) {
    TexelsWords words = texels_describe(&surface->layout);
    Text did = {0};
    text_printf(&did, "%s %s with other coordinates than %s has", describe_verb(fault->op),
                texture_name(diagnostics, surface), words.description);
    error_set(error, "wrong kind of surface access in %s", diagnostics->title);
    note_deed(diagnostics, fault, &did, error);
    error_note(error, "Use surf%s%s.", words.suffix, fault->op == MEMORY_LOAD ? "read" : "write");
    if (surface->layout.height == 1) error_note(error, "A 1D array has a height of 0, not of 1.");
}

void explain_surface_fault(const DiagnosticContext *diagnostics, const Fault *fault, Error *error) {
    const Texture *surface = surface_of_fault(diagnostics->launch, fault);
    if (!surface) {
        error_set(error, "out-of-bounds surface access in %s", diagnostics->title);
        describe_line(error, diagnostics, fault->instruction);
        return;
    }
    const char *name = texture_name(diagnostics, surface);
    SurfaceAxis axis = surface_fault_axis(fault);
    if (axis == SURFACE_SHAPE) {
        explain_shape(diagnostics, fault, surface, error);
        return;
    }
    if (axis == SURFACE_RAGGED) {
        error_set(error,
                  "%s failed: curepl does not support an access of %u bytes to a surface whose "
                  "rows have %u",
                  diagnostics->title, fault->size, (unsigned)texels_row_bytes(&surface->layout));
        describe_line(error, diagnostics, fault->instruction);
        error_note(error, "Widen %s, or access one texel at a time.", name);
        return;
    }
    int32_t value = (int32_t)fault->address;
    bool is_misaligned = axis == SURFACE_MISALIGNED_X;
    error_set(error, "%s surface %s in %s", is_misaligned ? "misaligned" : "out-of-bounds",
              fault->op == MEMORY_LOAD ? "read" : "write", diagnostics->title);

    Text did = {0};
    text_printf(&did, "%s %s at ", describe_verb(fault->op), name);
    bool is_layer = axis == SURFACE_Z && !ptx_has_modifier(fault->instruction, "3d");
    if (is_misaligned)
        text_printf(&did, "x = %d, which is not a multiple of %u", value, fault->size);
    else
        put_range(&did, name, &surface->layout, axis, is_layer, value);
    note_deed(diagnostics, fault, &did, error);
    if (is_misaligned)
        error_note(error, "A surface's x counts bytes, not elements. Multiply it by %u.",
                   fault->size);
    else
        error_note(error, "Guard the access with an `if`, or give it cudaBoundaryModeZero or "
                          "cudaBoundaryModeClamp.");
}
