#include "export/textures.h"

#include "eval/value.h"
#include "export/code.h"
#include "export/types.h"
#include "ptx/texture.h"
#include "runtime/textures.h"

typedef struct ObjectPrinter {
    Listing *listing;
    const Expr *call;
    const ListedPart *part;
    const Texture *texture;
    const char *width, *height, *depth; // "0" for one that it lacks
    const char *row_bytes;
} ObjectPrinter;

// The same in every pass of a loop.
static const char *name_for(const ObjectPrinter *printer, const char *role) {
    Listing *listing = printer->listing;
    const char *key = CODE(listing, "%s %zu", role, printer->call->span.offset);
    void **name = listing_site_item(listing, listing->site, key);
    if (!*name)
        *name =
            (void *)listing_new_name(listing, CODE(listing, "%s_%s", printer->part->stem, role));
    return *name;
}

static const char *format_code(Listing *listing, TexelFormat format) {
    static const char *const kinds[] = {"Signed", "Unsigned", "Float"};
    unsigned bits[4] = {0};
    for (uint32_t i = 0; i < format.channels; i++) bits[i] = 8 * format.channel_bytes;
    return CODE(listing, "cudaCreateChannelDesc(%u, %u, %u, %u, cudaChannelFormatKind%s)", bits[0],
                bits[1], bits[2], bits[3], kinds[format.kind]);
}

static const char *flags_code(Listing *listing, uint32_t flags) {
    static const char *const names[] = {"cudaArrayLayered", "cudaArraySurfaceLoadStore",
                                        "cudaArrayCubemap"};
    Text code = {0};
    for (size_t bit = 0; bit < COUNT_OF(names); bit++)
        if (flags >> bit & 1) text_printf(&code, "%s%s", code.length ? " | " : ", ", names[bit]);
    return listing_take(listing, &code);
}

static void print_copy(const ObjectPrinter *printer, bool is_to_array) {
    Listing *listing = printer->listing;
    const TexelLayout *layout = &printer->texture->layout;
    const char *array = name_for(printer, "array");
    const char *memory = printer->part->first;
    const char *row = printer->row_bytes;
    const char *rows = layout->height ? printer->height : "1";
    const char *kind = "cudaMemcpyDeviceToDevice";
    if (!layout->depth && is_to_array) {
        listing_call(listing, "cudaMemcpy2DToArray(%s, 0, 0, %s, %s, %s, %s, %s)", array, memory,
                     row, row, rows, kind);
        return;
    }
    if (!layout->depth) {
        listing_call(listing, "cudaMemcpy2DFromArray(%s, %s, %s, 0, 0, %s, %s, %s)", memory, row,
                     array, row, rows, kind);
        return;
    }
    const char *copy = name_for(printer, is_to_array ? "upload" : "download");
    listing_line(listing, "cudaMemcpy3DParms %s = {};", copy);
    listing_line(listing, "%s.%sArray = %s;", copy, is_to_array ? "dst" : "src", array);
    listing_line(listing, "%s.%sPtr = make_cudaPitchedPtr(%s, %s, %s, %s);", copy,
                 is_to_array ? "src" : "dst", memory, row, printer->width, rows);
    listing_line(listing, "%s.extent = make_cudaExtent(%s, %s, %s);", copy, printer->width, rows,
                 printer->depth);
    listing_line(listing, "%s.kind = %s;", copy, kind);
    listing_call(listing, "cudaMemcpy3D(&%s)", copy);
}

static void print_array(const ObjectPrinter *printer) {
    Listing *listing = printer->listing;
    const TexelLayout *layout = &printer->texture->layout;
    const char *array = name_for(printer, "array");
    const char *format = name_for(printer, "format");
    const char *resource = name_for(printer, "resource");
    const char *flags = flags_code(listing, layout->flags);
    listing_line(listing, "cudaChannelFormatDesc %s = %s;", format,
                 format_code(listing, layout->format));
    listing_line(listing, "cudaArray_t %s;", array);
    if (layout->depth)
        listing_call(listing, "cudaMalloc3DArray(&%s, &%s, make_cudaExtent(%s, %s, %s)%s)", array,
                     format, printer->width, printer->height, printer->depth, flags);
    else
        listing_call(listing, "cudaMallocArray(&%s, &%s, %s, %s%s)", array, format, printer->width,
                     printer->height, flags);
    print_copy(printer, true);
    listing_line(listing, "cudaResourceDesc %s = {cudaResourceTypeArray};", resource);
    listing_line(listing, "%s.res.array.array = %s;", resource, array);
}

static void print_linear(const ObjectPrinter *printer) {
    Listing *listing = printer->listing;
    const char *resource = name_for(printer, "resource");
    listing_line(listing, "cudaResourceDesc %s = {cudaResourceTypeLinear};", resource);
    listing_line(listing, "%s.res.linear.devPtr = %s;", resource, printer->part->first);
    listing_line(listing, "%s.res.linear.desc = %s;", resource,
                 format_code(listing, printer->texture->layout.format));
    listing_line(listing, "%s.res.linear.sizeInBytes = %s;", resource, printer->row_bytes);
}

static void print_border(const ObjectPrinter *printer, const char *name) {
    Listing *listing = printer->listing;
    const Texture *texture = printer->texture;
    bool is_float = texture->layout.format.kind == TEXEL_FLOAT || texture->sampler.reads_normalized;
    for (int channel = 0; channel < 4; channel++) {
        const float *colour = &texture->sampler.border[channel];
        if (!scalar_load(SCALAR_U32, colour).u) continue;
        const char *code =
            types_literal(listing, type_of_scalar(is_float ? SCALAR_F32 : SCALAR_U32), colour);
        if (!is_float) code = CODE(listing, "same_bytes<float>((unsigned)%s)", code);
        listing_line(listing, "%s.borderColor[%d] = %s;", name, channel, code);
    }
}

static const char *print_sampler(const ObjectPrinter *printer) {
    static const char *const modes[] = {"Wrap", "Clamp", "Mirror", "Border"};
    Listing *listing = printer->listing;
    const Sampler *sampler = &printer->texture->sampler;
    const char *name = name_for(printer, "sampling");
    listing_line(listing, "cudaTextureDesc %s = {};", name);
    for (int axis = 0; axis < printer->part->region.shape.rank; axis++)
        listing_line(listing, "%s.addressMode[%d] = cudaAddressMode%s;", name, axis,
                     modes[sampler->address_modes[axis]]);
    if (sampler->is_linear) listing_line(listing, "%s.filterMode = cudaFilterModeLinear;", name);
    if (sampler->has_normalized_coordinates)
        listing_line(listing, "%s.normalizedCoords = 1;", name);
    if (sampler->reads_normalized)
        listing_line(listing, "%s.readMode = cudaReadModeNormalizedFloat;", name);
    print_border(printer, name);
    return name;
}

// In CUDA one object cannot serve both tex1D and tex1Dfetch, as it does at the prompt.
static bool is_linear(const ObjectPrinter *printer) {
    const Texture *texture = printer->texture;
    const Stmt *stmt = printer->listing->stmt;
    if (!(texture->layout.flags & ARRAY_ALSO_LINEAR))
        return texture->layout.memory == TEXELS_LINEAR;
    PtxTextureUse use = {0};
    if (stmt->launch) {
        const Kernel *kernel = stmt->launch->kernel;
        use = ptx_texture_use(kernel->module->ptx, kernel->function);
    } else {
        const char *text = CODE(printer->listing, "%.*s", SPAN_ARGS(stmt->span));
        use.fetches_linear_memory = strstr(text, "tex1Dfetch");
        use.samples_rows = strstr(text, "tex1D<");
    }
    if (!use.fetches_linear_memory || !use.samples_rows) return use.fetches_linear_memory;
    if (!texture->sampler.is_linear && !texture->sampler.has_normalized_coordinates)
        listing_refuse(printer->listing, "has a texture that may be for tex1D or for tex1Dfetch");
    return false;
}

static bool may_keep_handle(const Stmt *stmt) {
    if (stmt->launch || stmt->kind == STMT_PRINT) return false;
    if (stmt->kind != STMT_FILL) return true;
    const Type *type = stmt->target->notes.type;
    return !type || (type->size >= sizeof(uint64_t) && !scalar_is_float(type_first_number(type)));
}

static void print_ending(const ObjectPrinter *printer, const char *object, bool has_array) {
    Listing *listing = printer->listing;
    Text before = listing->lines;
    listing->lines = listing->closing_lines;
    bool is_surface = texture_is_surface(printer->texture->handle);
    if (is_surface) print_copy(printer, false);
    listing_call(listing, "cudaDestroy%sObject(%s)", is_surface ? "Surface" : "Texture", object);
    if (has_array) listing_call(listing, "cudaFreeArray(%s)", name_for(printer, "array"));
    listing->closing_lines = listing->lines;
    listing->lines = before;
}

const char *textures_print_object(Listing *listing, const Expr *call, const ListedPart *part) {
    uint64_t handle = scalar_load(SCALAR_U64, call->notes.value->bytes).u;
    const TextureObject *found = textures_find(session_runtime(listing->session), handle);
    if (!found) return "0"; // it stood where nothing is evaluated
    if (may_keep_handle(listing->stmt)) {
        listing_refuse(listing, "keeps an object, which follows its buffer only at the prompt");
        return "0";
    }
    const TexelLayout *layout = &found->texture.layout;
    int last = part->region.shape.rank - 1;
    ObjectPrinter printer = {listing,
                             call,
                             part,
                             &found->texture,
                             .width = part->counts[last],
                             .height = layout->height ? part->counts[last - 1] : "0",
                             .depth = layout->depth ? part->counts[0] : "0"};
    printer.row_bytes =
        code_multiply(listing, printer.width, CODE(listing, "sizeof(%s)", part->type));
    bool has_array = !is_linear(&printer);
    (has_array ? print_array : print_linear)(&printer);

    const char *object = name_for(&printer, call->text);
    const char *resource = name_for(&printer, "resource");
    if (texture_is_surface(handle)) {
        listing_line(listing, "cudaSurfaceObject_t %s;", object);
        listing_call(listing, "cudaCreateSurfaceObject(&%s, &%s)", object, resource);
    } else {
        const char *sampler = print_sampler(&printer);
        listing_line(listing, "cudaTextureObject_t %s;", object);
        listing_call(listing, "cudaCreateTextureObject(&%s, &%s, &%s, nullptr)", object, resource,
                     sampler);
    }
    print_ending(&printer, object, has_array);
    return object;
}
