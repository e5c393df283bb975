#include "eval/texture_call.h"

#include "eval/host_memory.h"
#include "runtime/textures.h"

typedef struct TextureCall {
    Evaluator *evaluator;
    const Expr *expr;
    Region region;
    Texture texture;
    unsigned mode_count;                       // of the address modes that it names
    const Expr *filter, *repeating, *as_float; // the words that were given for these, or NULL
} TextureCall;

static const char *const mode_words[] = {[ADDRESS_WRAP] = "wrap",
                                         [ADDRESS_CLAMP] = "clamp",
                                         [ADDRESS_MIRROR] = "mirror",
                                         [ADDRESS_BORDER] = "border"};

bool texture_call_is_meant(Session *session, const Expr *expr) {
    if (expr->kind != EXPR_CALL || !word_matches(expr->text, "texture surface")) return false;
    NameKind kind = compiler_name_kind(session_compiler(session), expr->text);
    return kind == NAME_NONE || kind == NAME_HOST;
}

static bool is_surface(const TextureCall *call) {
    return texture_is_surface(call->texture.handle);
}

static bool read_region(TextureCall *call) {
    Evaluator *evaluator = call->evaluator;
    Error *error = evaluator->error;
    const Expr *operand = call->expr->operands[0];
    if (operand->kind == EXPR_LIST) return error_at(error, operand->span, "expected a buffer");
    Value value = value_noted(evaluator, operand);
    if (!value_check_not_freed(evaluator, &value)) return false;
    if (!value_is_array(&value))
        return error_at(error, operand->span, "expected a buffer, but %s",
                        value_describe(evaluator, &value));
    call->region = value.region;
    const Buffer *buffer = value.region.buffer;
    if (buffer_is_on_host(buffer))
        return error_at(error, operand->span, "`%s` is on the host, where a kernel cannot reach it",
                        buffer->name);
    if (value.region.shape.rank > 3)
        return error_at(error, operand->span, "a %s has at most three dimensions",
                        call->expr->text);
    if (region_is_contiguous(&value.region)) return true;
    error_at(error, operand->span, "the elements of a %s must lie side by side", call->expr->text);
    error_note(error, "`copy` the slice into a buffer of its own.");
    return false;
}

static bool is_channel(ScalarKind kind) {
    if (scalar_is_float(kind)) return kind == SCALAR_F16 || kind == SCALAR_F32;
    return scalar_size(kind) <= 4;
}

static bool find_format(Arena *arena, const Type *type, TexelFormat *format) {
    size_t count = type_number_count(type);
    if (count != 1 && count != 2 && count != 4) return false;
    const TypeLeaf *leaves = type_leaves(arena, type, &count);
    ScalarKind kind = leaves->scalar;
    for (size_t i = 0; i < count; i++)
        if (leaves[i].scalar != kind) return false;
    *format = (TexelFormat){TEXEL_UNSIGNED, count, scalar_size(kind)};
    if (scalar_is_signed(kind)) format->kind = TEXEL_SIGNED;
    if (scalar_is_float(kind)) format->kind = TEXEL_FLOAT;
    return is_channel(kind) && texel_bytes(*format) == type->size;
}

// A surface only moves bytes, so any element of a texel's size will do.
static bool read_format(TextureCall *call) {
    const Type *type = call->region.type;
    TexelFormat *format = &call->texture.layout.format;
    if (find_format(call->evaluator->arena, type, format)) return true;
    uint32_t channel_bytes = MIN(type->size, 4);
    *format = (TexelFormat){TEXEL_UNSIGNED, type->size / channel_bytes, channel_bytes};
    bool has_texels_size = type->size <= TEXEL_MAX_BYTES && !(type->size & (type->size - 1));
    if (is_surface(call) && has_texels_size) return true;
    Error *error = call->evaluator->error;
    error_at(error, call->expr->operands[0]->span, "a %s cannot have elements of `%s`",
             call->expr->text, type->name);
    error_note(error, "A texel is 1, 2 or 4 numbers of one type: float, half, or an integer of at "
                      "most 32 bits.");
    return false;
}

// An integer texture takes the colour's bits as they are.
static bool read_colour(TextureCall *call, const Expr *colour) {
    Evaluator *evaluator = call->evaluator;
    Texture *texture = &call->texture;
    if (colour->count != 1 && colour->count != texture->layout.format.channels)
        return error_at(evaluator->error, colour->span,
                        "a border takes one number, or one for each channel");
    bool is_float = texture->layout.format.kind == TEXEL_FLOAT || texture->sampler.reads_normalized;
    for (size_t channel = 0; channel < texture->layout.format.channels; channel++) {
        const Expr *operand = colour->operands[MIN(channel, colour->count - 1)];
        if (operand->kind == EXPR_LIST)
            return error_at(evaluator->error, operand->span, "expected a number");
        Value value = value_noted(evaluator, operand);
        Scalar number;
        if (!value_scalar(evaluator, &value, &number)) return false;
        number = scalar_convert(number, is_float ? SCALAR_F32 : SCALAR_I64);
        if (!is_float) number = scalar_convert(number, SCALAR_U32);
        scalar_store(number, &texture->sampler.border[channel]);
    }
    return true;
}

// The last one holds for the axes that follow.
static bool add_mode(TextureCall *call, const Expr *word, AddressMode mode) {
    unsigned dimensions = call->region.shape.rank;
    if (call->mode_count == dimensions)
        return error_at(call->evaluator->error, word->span,
                        "there can be only one address mode for each dimension");
    for (unsigned axis = call->mode_count++; axis < dimensions; axis++)
        call->texture.sampler.address_modes[axis] = mode;
    if (mode == ADDRESS_WRAP || mode == ADDRESS_MIRROR) call->repeating = word;
    return true;
}

static bool refuse_word(const TextureCall *call, const Expr *word) {
    Error *error = call->evaluator->error;
    error_at(error, word->span, "`%.*s` is no word of `%s`", SPAN_ARGS(word->span),
             call->expr->text);
    if (is_surface(call))
        error_note(error, "After the buffer it takes only `layered` or `cubemap`.");
    else
        error_note(error, "They are point or linear; clamp, wrap, mirror or border; normalized; "
                          "as_float; layered or cubemap.");
    return false;
}

static bool read_word(TextureCall *call, const Expr *word) {
    Sampler *sampler = &call->texture.sampler;
    if (word->kind != EXPR_NAME && !texture_call_is_colour(word)) return refuse_word(call, word);
    if (word_matches(word->text, "layered cubemap")) {
        call->texture.layout.flags |= *word->text == 'l' ? ARRAY_LAYERED : ARRAY_CUBEMAP;
        return true;
    }
    if (is_surface(call)) return refuse_word(call, word);
    for (AddressMode mode = 0; mode < COUNT_OF(mode_words); mode++)
        if (!strcmp(word->text, mode_words[mode])) return add_mode(call, word, mode);
    if (word_matches(word->text, "point linear")) {
        if (call->filter)
            return error_at(call->evaluator->error, word->span, "a texture has only one filter");
        call->filter = word;
        sampler->is_linear = *word->text == 'l';
    } else if (!strcmp(word->text, "normalized")) {
        sampler->has_normalized_coordinates = true;
    } else if (!strcmp(word->text, "as_float")) {
        call->as_float = word;
    } else {
        return refuse_word(call, word);
    }
    return true;
}

// Integers can be filtered only as floats.
static bool choose_reading(TextureCall *call) {
    Texture *texture = &call->texture;
    TexelFormat format = texture->layout.format;
    const Expr *word = texture->sampler.is_linear ? call->filter : call->as_float;
    if (!word || format.kind == TEXEL_FLOAT) return true;
    texture->sampler.reads_normalized = true;
    if (format.channel_bytes < 4) return true;
    return error_at(call->evaluator->error, word->span,
                    "`%s` needs floats, or integers of 8 or 16 bits, and these are `%s`",
                    word->text, call->region.type->name);
}

static bool read_words(TextureCall *call) {
    Sampler *sampler = &call->texture.sampler;
    Expr *const *words = call->expr->operands;
    for (int axis = 0; axis < 3 && !is_surface(call); axis++)
        sampler->address_modes[axis] = ADDRESS_CLAMP;
    for (size_t i = 1; i < call->expr->count; i++)
        if (!read_word(call, words[i])) return false;
    if (!choose_reading(call)) return false;
    for (size_t i = 1; i < call->expr->count; i++)
        if (texture_call_is_colour(words[i]) && !read_colour(call, words[i])) return false;
    if (!call->repeating || sampler->has_normalized_coordinates) return true;
    Error *warning = error_append(session_warnings(call->evaluator->session));
    error_at(warning, call->repeating->span, "`%s` clamps here, as it does in CUDA",
             call->repeating->text);
    error_note(warning, "Only coordinates from 0 to 1 can repeat. Add `normalized`.");
    return true;
}

// One dimension is for tex1D and for tex1Dfetch, as far as its length and its start allow.
static void choose_memory(TexelLayout *layout) {
    TexelLayout linear = *layout;
    linear.memory = TEXELS_LINEAR;
    if (texels_find_fault(&linear)) return;
    if (texels_find_fault(layout))
        *layout = linear;
    else
        layout->flags |= ARRAY_ALSO_LINEAR;
}

static bool lay_out(TextureCall *call) {
    const Shape *shape = &call->region.shape;
    TexelLayout *layout = &call->texture.layout;
    uint32_t extents[3] = {0};
    for (int i = 0; i < shape->rank; i++)
        extents[i] = MIN(shape->extents[shape->rank - 1 - i], UINT32_MAX);
    bool has_rows_as_layers = shape->rank == 2 && layout->flags & ARRAY_LAYERED;
    layout->address = region_address(&call->region);
    layout->width = region_count(&call->region) ? extents[0] : 0;
    layout->height = has_rows_as_layers ? 0 : extents[1];
    layout->depth = extents[has_rows_as_layers ? 1 : 2];
    if (is_surface(call)) layout->flags |= ARRAY_SURFACE;
    if (shape->rank == 1 && !layout->flags) choose_memory(layout);
    const char *fault = texels_find_fault(layout);
    if (!fault) return true;
    Span span = call->expr->operands[0]->span;
    return error_at(call->evaluator->error, span, "`%.*s` cannot be a %s: %s", SPAN_ARGS(span),
                    call->expr->text, fault);
}

bool texture_call_run(Evaluator *evaluator, const Expr *expr, Value *value) {
    if (!expr->count)
        return error_set(evaluator->error, "`%s` takes a buffer, as in `%s(image)`", expr->text,
                         expr->text);
    *value = value_new(evaluator, type_builtin("unsigned long long"), expr->span);
    if (evaluator->is_unevaluated) return true;
    TextureCall call = {.evaluator = evaluator, .expr = expr};
    if (!strcmp(expr->text, "surface")) call.texture.handle = HANDLE_OF_SURFACE;
    if (!read_region(&call) || !read_format(&call)) return false;
    if (!read_words(&call) || !lay_out(&call)) return false;
    uint64_t handle = textures_share(session_runtime(evaluator->session), call.region.buffer,
                                     call.texture, evaluator->error);
    memcpy(value->bytes, &handle, sizeof handle);
    return handle != 0;
}
