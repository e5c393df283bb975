#include "export/expression.h"

#include <float.h>
#include <inttypes.h>

#include "eval/summary.h"
#include "eval/texture_call.h"
#include "eval/value.h"
#include "export/access.h"
#include "export/code.h"
#include "export/definitions.h"
#include "export/fill_kernel.h"
#include "export/symbols.h"
#include "export/textures.h"
#include "export/types.h"
#include "lang/arithmetic.h"

typedef struct HostPrinter {
    Emitter emitter;
    Listing *listing;
} HostPrinter;

static bool is_array(const Expr *expr) {
    return expr->notes.value && value_is_array(expr->notes.value);
}

// The prompt works with a half as a float, where C++ finds too many conversions to choose from.
static const char *promoted(Listing *listing, const Expr *expr) {
    const char *code = expression_code(listing, expr);
    if (!type_is_narrow_float(expr->notes.type) || is_array(expr)) return code;
    return code_cast(listing, "float", code);
}

const char *expression_integer(Listing *listing, const Expr *expr) {
    if (!expr || expr->notes.meaning == MEANS_INDEX) return "0";
    const char *code = promoted(listing, expr);
    return scalar_is_float(expr->notes.type->scalar) ? code_cast(listing, "long", code) : code;
}

// Places

static bool goes_through_pointer(const Expr *selection) {
    const Expr *base = selection->operands[0];
    if (selection->kind == EXPR_MEMBER || is_array(base)) return false;
    return base->notes.type->kind == TYPE_POINTER;
}

static bool is_host_readable(const Buffer *buffer) {
    if (buffer->origin == BUFFER_PINNED || buffer->origin == BUFFER_MANAGED) return true;
    return buffer_is_on_host(buffer);
}

PartSpace expression_space(const Expr *expr) {
    for (; expr_is_selection(expr); expr = expr->operands[0])
        if (goes_through_pointer(expr)) return PART_ANYWHERE;
    const Buffer *buffer = expr->notes.buffer;
    if (buffer) return is_host_readable(buffer) ? PART_ON_HOST : PART_ON_DEVICE;
    if (expr_is(expr, EXPR_UNARY, "*") || is_array(expr)) return PART_ANYWHERE;
    return PART_ON_HOST;
}

// For a bound whose code is printed more than once. One that assigns is kept in a variable.
static const char *bound_once(Listing *listing, const Expr *bound) {
    const char *code = expression_integer(listing, bound);
    if (!expr_assigns(bound)) return code;
    void **item =
        listing_site_item(listing, listing->site, CODE(listing, "%zu", bound->span.offset));
    if (!*item) *item = (void *)listing_new_name(listing, "bound");
    listing_line(listing, "long %s = %s;", (char *)*item, code);
    return *item;
}

// The first element of a place, as the host reaches it.
typedef struct FirstElement {
    FlatBuffer flat;
    const char *subscripts[PLACE_STEP_LIMIT];
} FirstElement;

static FirstElement find_first(Listing *listing, const BufferPlace *place,
                               const char *(*bound)(Listing *listing, const Expr *bound)) {
    FirstElement first = {.flat = access_buffer(listing, place->name->text, place->buffer)};
    if (place->buffer->symbol) first.flat.own_name = NULL;
    for (int i = 0; i < place->step_count; i++)
        first.subscripts[i] = bound(listing, place->steps[i].begin);
    return first;
}

static const char *address_of_first(Listing *listing, const BufferPlace *place,
                                    const FirstElement *first) {
    if (place->step_count > place->buffer->shape.rank)
        return CODE(listing, "&%s",
                    access_element(listing, &first->flat, place, first->subscripts));
    const char *offset = access_offset(listing, &first->flat, place, first->subscripts);
    return code_add(listing, first->flat.pointer, offset);
}

// An index or a slice of an array that has one dimension.
static bool selects_from_row(const Expr *selection) {
    const Expr *base = selection->operands[0];
    if (selection->kind == EXPR_MEMBER || !is_array(base)) return false;
    return base->notes.value->region.shape.rank == 1;
}

static const char *base_of_selection(Listing *listing, const Expr *selection) {
    const Expr *base = selection->operands[0];
    if (goes_through_pointer(selection) || selects_from_row(selection))
        return code_base(listing, expression_code(listing, base));
    return expression_lvalue(listing, base);
}

const char *expression_lvalue(Listing *listing, const Expr *expr) {
    BufferPlace place;
    if (place_of(expr, &place)) {
        FirstElement first = find_first(listing, &place, expression_integer);
        return access_element(listing, &first.flat, &place, first.subscripts);
    }
    if (expr->kind == EXPR_MEMBER)
        return CODE(listing, "%s.%s", base_of_selection(listing, expr), expr->text);
    if (expr_is_selection(expr))
        return CODE(listing, "%s[%s]", base_of_selection(listing, expr),
                    expression_integer(listing, expr->operands[1]));
    if (expr_is(expr, EXPR_UNARY, "*"))
        return CODE(listing, "%s[0]",
                    code_base(listing, expression_code(listing, expr->operands[0])));
    return code_base(listing, expression_code(listing, expr));
}

// A pointer to the first element of an array.
static const char *decayed(Listing *listing, const Expr *expr) {
    BufferPlace place;
    if (place_of(expr, &place)) {
        FirstElement first = find_first(listing, &place, expression_integer);
        return address_of_first(listing, &place, &first);
    }
    const char *pointer = code_declarator(listing, types_code(listing, expr->notes.type), "*");
    return CODE(listing, "(%s)&%s", pointer, expression_lvalue(listing, expr));
}

// Gives the part's counts as code. Those of a diagonal, which has fewer dimensions than it names,
// stay as numbers.
static void find_counts(Listing *listing, const BufferPlace *place, const FirstElement *first,
                        ListedPart *part) {
    const char *counts[PLACE_STEP_LIMIT];
    int rank = 0;
    for (int i = 0; i < place->step_count; i++) {
        const PlaceStep *step = &place->steps[i];
        bool is_named = step->kind == STEP_INDEX && step->begin->notes.meaning == MEANS_INDEX;
        if (step->kind != STEP_RANGE && !is_named) continue;
        const char *end = CODE(listing, "%" PRIu64, step->extent);
        if (i < place->buffer->shape.rank) end = first->flat.extents[i];
        if (step->end) end = bound_once(listing, step->end);
        counts[rank++] = code_subtract(listing, end, first->subscripts[i]);
    }
    if (rank == part->region.shape.rank) memcpy(part->counts, counts, rank * sizeof *counts);
}

ListedPart expression_part(Listing *listing, const Expr *expr, const Region *region) {
    ListedPart part = {.stem = "part",
                       .space = expression_space(expr),
                       .type = types_code(listing, region->type),
                       .region = *region};
    listing->is_specific = true;
    for (int i = 0; i < region->shape.rank; i++)
        part.counts[i] = CODE(listing, "%" PRIu64, region->shape.extents[i]);
    BufferPlace place;
    if (!place_of(expr, &place)) {
        if (expr_assigns(expr))
            listing_refuse(listing, "assigns inside the bounds of a pointer's slice");
        part.first = is_array(expr) ? expression_code(listing, expr) : decayed(listing, expr);
        return part;
    }
    FirstElement first = find_first(listing, &place, bound_once);
    part.stem = symbol_stem(place.name->text);
    part.first = address_of_first(listing, &place, &first);
    if (place.buffer->symbol && part.first == first.flat.pointer)
        part.variable = definitions_code(listing, place.buffer->name);
    find_counts(listing, &place, &first, &part);
    return part;
}

static const char *read_memory(Listing *listing, const Expr *expr) {
    if (is_array(expr)) return decayed(listing, expr);
    const char *element = expression_lvalue(listing, expr);
    if (expression_space(expr) == PART_ON_HOST) return element;
    listing->calls_cuda = true;
    return CODE(listing, "read_element(&%s)", element);
}

// Conversions

// Whether C++ takes it between braces, where it refuses a narrowing conversion.
static bool is_safe_in_list(const Expr *expr, const Type *to) {
    if (expr_is(expr, EXPR_UNARY, "-") && scalar_is_signed(to->scalar)) expr = expr->operands[0];
    if (expr_is(expr, EXPR_UNARY, "-") && scalar_is_float(to->scalar)) expr = expr->operands[0];
    if (expr->kind != EXPR_NUMBER || !scalar_fits(expr->number, to->scalar)) return false;
    if (scalar_is_float(expr->number.kind)) return scalar_is_float(to->scalar);
    if (to->scalar == SCALAR_BOOL) return expr->number.u <= 1;
    if (scalar_is_float(to->scalar)) return expr->number.u <= 1 << FLT_MANT_DIG;
    return true;
}

static bool scalar_needs_cast(const Expr *expr, const Type *to) {
    if (expr->notes.type == to) return false;
    if (expr->notes.is_listed && !is_safe_in_list(expr, to)) return true;
    return !types_converts_freely(to);
}

static bool pointer_needs_cast(Listing *listing, const Expr *expr, const Type *to) {
    const Type *from = expr->notes.type;
    if (expr->kind == EXPR_NUMBER || expr_is(expr, EXPR_NAME, "nullptr")) return false;
    if (expr->kind == EXPR_STRING) return !to->target_is_const;
    if (!is_array(expr)) {
        if (from->kind != TYPE_POINTER) return true;
        if (from->target_is_const && !to->target_is_const) return true;
        from = from->target;
    }
    if (to->target->kind == TYPE_VOID) return false;
    return types_code(listing, from) != types_code(listing, to->target);
}

// To NVRTC an int64_t is a `long long`, and to the host's headers a `long`.
static bool may_point_to_either(const Listing *listing, const Type *pointer) {
    if (!strstr(pointer->name, "long long")) return false;
    return strstr(text_string(&listing->definitions), "int64_t");
}

static const char *join_items(Listing *listing, const Expr *list) {
    Text items = {0};
    for (size_t i = 0; i < list->count; i++)
        code_put_item(&items, expression_item(listing, list->operands[i]));
    return listing_take(listing, &items);
}

// The operands of `list` are its members.
static const char *construct(Listing *listing, const Expr *list, const Type *type,
                             const void *bytes) {
    if (!types_take_lists(listing, type)) return types_literal(listing, type, bytes);
    const char *items = join_items(listing, list);
    if (type == type_builtin("dim3")) return CODE(listing, "dim3(%s)", items);
    if (type->kind == TYPE_STRUCT) return CODE(listing, "%s{%s}", types_code(listing, type), items);
    return code_cast(listing, types_code(listing, type), *items ? items : "0");
}

const char *expression_converted(Listing *listing, const Expr *expr) {
    const Type *to = expr->notes.given_to;
    if (!to || to->kind == TYPE_ARRAY) return expression_code(listing, expr);
    if (expr->kind == EXPR_LIST) return construct(listing, expr, to, expr->notes.given_bytes);
    const char *type = types_code(listing, to);
    const Type *from = expr->notes.type;
    const char *code = from == to ? expression_code(listing, expr) : promoted(listing, expr);
    if (to->kind == TYPE_POINTER && may_point_to_either(listing, to))
        return CODE(listing, "AnyPointer{%s}", code);
    bool needs_cast = false;
    if (to->kind == TYPE_POINTER)
        needs_cast = pointer_needs_cast(listing, expr, to);
    else if (to->kind == TYPE_SCALAR)
        needs_cast = scalar_needs_cast(expr, to);
    else if (to != type_builtin("dim3") && types_code(listing, from) != type)
        return CODE(listing, "same_bytes<%s>(%s)", type, code);
    return needs_cast ? code_cast(listing, type, code) : code;
}

// Whether an item of this type is written `{1, 2}`, without the type's name.
static bool takes_bare_braces(Listing *listing, const Type *type) {
    if (type->kind == TYPE_ARRAY) return true;
    if (type->kind != TYPE_STRUCT || type == type_builtin("dim3")) return false;
    return types_take_lists(listing, type);
}

const char *expression_item(Listing *listing, const Expr *expr) {
    const Type *to = expr->notes.given_to;
    if (expr->kind != EXPR_LIST || !to) return expression_converted(listing, expr);
    if (takes_bare_braces(listing, to)) return CODE(listing, "{%s}", join_items(listing, expr));
    return expression_converted(listing, expr);
}

static const char *cast(Listing *listing, const Expr *expr) {
    const Type *to = expr->type;
    bool takes_one_member = to->count == 1 || to == type_builtin("dim3");
    if (expr->count != 1 || takes_one_member)
        return construct(listing, expr, to, expr->notes.value->bytes);
    const Expr *operand = expr->operands[0];
    if (to->kind == TYPE_STRUCT || operand->kind == EXPR_LIST)
        return expression_converted(listing, operand);
    return code_cast(listing, types_code(listing, to), promoted(listing, operand));
}

// Summaries, calls, names and assignments

static const char *extents_of(Listing *listing, const ListedPart *part, const Type *array) {
    const char *type = array->target->name;
    Text extents = {0};
    for (int i = 0; i < part->region.shape.rank; i++)
        code_put_item(&extents, code_cast(listing, type, part->counts[i]));
    if (!extents.length) text_putc(&extents, '1');
    return CODE(listing, "(Extents<%s, %zu>{{%s}}.items)", type, array->count,
                listing_take(listing, &extents));
}

static const char *summary(Listing *listing, const Expr *expr) {
    const Expr *operand = expr->operands[0];
    bool is_computed = operand->notes.sweep;
    ListedPart part;
    if (is_computed)
        part = fill_kernel_result(listing, &expression_printing, operand);
    else
        part = expression_part(listing, operand, &operand->notes.value->region);
    if (expr->kind == EXPR_SIZEOF) return code_operand(listing, part_bytes(listing, &part));
    const SummaryFunction *function = summary_find(expr->text);
    if (function->gives_shape) return extents_of(listing, &part, expr->notes.value->type);
    const char *type = types_code(listing, expr->notes.value->type);
    if (function->fold == FOLD_NONE) {
        const char *count = part_count(listing, &part);
        long number;
        return code_is_number(count, &number) ? count : code_cast(listing, type, count);
    }
    const char *values;
    if (is_computed)
        values = fill_kernel_gather(listing, &expression_printing, operand, &part);
    else
        values = part_gather(listing, &part);
    if (function->fold == FOLD_SUM || function->gives_place)
        return CODE(listing, "%s_of<%s>(%s)", expr->text, type, values);
    return CODE(listing, "%s_of(%s)", expr->text, values);
}

// C++ may choose another overload for a mixed pair, or none.
static const char *math_call(Listing *listing, const Expr *call) {
    Text arguments = {0};
    for (size_t i = 0; i < call->count; i++) {
        const Expr *operand = call->operands[i];
        const char *code = promoted(listing, operand);
        if (call->count > 1 && operand->notes.type != call->notes.type)
            code = code_cast(listing, call->notes.type->name, code);
        code_put_item(&arguments, code);
    }
    return CODE(listing, "%s(%s)", call->text, listing_take(listing, &arguments));
}

// These take the device variable itself, and not its value or its address.
static const char *symbol_call(Listing *listing, const Expr *call) {
    Text arguments = {0};
    for (size_t i = 0; i < call->count; i++) {
        const Expr *operand = call->operands[i];
        const Buffer *buffer = operand->notes.buffer;
        if (buffer && buffer->symbol)
            code_put_item(&arguments, definitions_code(listing, buffer->name));
        else
            code_put_item(&arguments, expression_converted(listing, operand));
    }
    return CODE(listing, "%s(%s)", call->text, listing_take(listing, &arguments));
}

// A buffer from `alloc` is freed again when another takes its name. NULL for any other pointer.
static const char *free_call(Listing *listing, const Expr *operand) {
    if (!operand->notes.buffer) return NULL;
    const ListedSymbol *symbol = symbol_find(listing, operand->text);
    if (!symbol || symbol->kind != LISTED_BUFFER) return NULL;
    return CODE(listing, "cudaFree(std::exchange(%s, nullptr))", symbol->name);
}

// NULL for a call that is printed as it was written.
static const char *function_call(Listing *listing, const Expr *call) {
    if (arithmetic_arity(call->text)) return math_call(listing, call);
    if (text_starts_with(call->text, "cuda")) listing->calls_cuda = true;
    if (!strcmp(call->text, "cudaFree")) return free_call(listing, call->operands[0]);
    if (word_matches(call->text, "cudaMemcpyToSymbol cudaMemcpyFromSymbol cudaGetSymbol*"))
        return symbol_call(listing, call);
    return NULL;
}

// A name that the prompt treats as a buffer, but that was declared as a C pointer.
static bool is_pointer_variable(Listing *listing, const Expr *expr) {
    if (expr->kind != EXPR_NAME) return false;
    const Buffer *buffer = expr->notes.buffer;
    if (!buffer || buffer->symbol) return false;
    return symbol_use(listing, expr->text)->kind == LISTED_VARIABLE;
}

static const char *name(Listing *listing, const Expr *expr) {
    if (expr->notes.meaning == MEANS_VARIABLE || is_pointer_variable(listing, expr))
        return symbol_use(listing, expr->text)->name;
    if (expr->notes.buffer) return read_memory(listing, expr);
    Compiler *compiler = session_compiler(listing->session);
    if (compiler_name_kind(compiler, expr->text) != NAME_NONE)
        return definitions_code(listing, expr->text);
    if (word_matches(expr->text, "nan inf warpSize"))
        return types_literal(listing, expr->notes.type, expr->notes.value->bytes);
    return expr->text;
}

static const char *address(Listing *listing, const Expr *operand) {
    const Expr *base = expr_base((Expr *)operand);
    if (base->kind == EXPR_NAME) symbol_note_address(listing, base->text);
    if (operand->kind != EXPR_NAME)
        return CODE(listing, "&%s", expression_lvalue(listing, operand));
    if (operand->notes.buffer && !is_pointer_variable(listing, operand))
        return decayed(listing, operand);
    // As in `cudaMalloc(&d, size)`, it may be about to get new memory.
    ListedSymbol *symbol = symbol_use(listing, operand->text);
    symbol_note_made(listing, symbol);
    symbol->has_moved = false;
    listing->is_specific = true;
    return CODE(listing, "&%s", symbol->name);
}

static const char *operation(Listing *listing, const Expr *expr, const char *target) {
    if (expr->kind != EXPR_ASSIGN) {
        bool is_prefix = token_in(expr->tokens.first, "++ --") && expr->kind == EXPR_PREFIX;
        if (is_prefix) return CODE(listing, "%s%s", expr->text, target);
        return CODE(listing, "%s%s", target, expr->text);
    }
    const Expr *source = expr->operands[1];
    if (!strcmp(expr->text, "="))
        return CODE(listing, "%s = %s", target, expression_converted(listing, source));
    const char *value = promoted(listing, source);
    if (!type_is_narrow_float(expr->notes.type))
        return CODE(listing, "%s %s %s", target, expr->text, value);
    value = CODE(listing, "(float)%s %c %s", target, *expr->text, code_operand(listing, value));
    if (!types_converts_freely(expr->notes.type))
        value = code_cast(listing, types_code(listing, expr->notes.type), value);
    return CODE(listing, "%s = %s", target, value);
}

static const char *store(Listing *listing, const Expr *expr, const char *lvalue) {
    if (expression_space(expr->operands[0]) == PART_ON_HOST)
        return operation(listing, expr, lvalue);
    listing->calls_cuda = true;
    if (expr_is(expr, EXPR_ASSIGN, "="))
        return CODE(listing, "write_element(&%s, %s)", lvalue,
                    expression_converted(listing, expr->operands[1]));
    const char *element = listing_temporary(listing, "element");
    return CODE(listing, "change_element(&%s, [&](auto &%s) { return %s; })", lvalue, element,
                operation(listing, expr, element));
}

// Whether `expr` assigns to a variable that `other` names.
static bool assigns_name_in(const Expr *expr, void *other) {
    if (!expr_is_assignment(expr)) return false;
    return expr_has_name(other, expr_base(expr->operands[0])->text);
}

bool expression_depends_on_order(const Expr *assignment) {
    if (assignment->kind != EXPR_ASSIGN || assignment->operands[0]->kind == EXPR_NAME) return false;
    Expr *const *sides = assignment->operands;
    return expr_find(sides[0], assigns_name_in, sides[1]) ||
           expr_find(sides[1], assigns_name_in, sides[0]);
}

static const char *assignment(Listing *listing, const Expr *expr) {
    const Expr *target = expr->operands[0];
    const Expr *base = expr_base((Expr *)target);
    if (base->kind == EXPR_NAME) symbol_note_write(listing, base->text);
    ListedSymbol *variable = target->kind == EXPR_NAME ? symbol_find(listing, target->text) : NULL;
    if (variable) variable->has_moved = true;
    if (variable && is_pointer_variable(listing, target))
        return operation(listing, expr, variable->name);

    const char *lvalue = expression_lvalue(listing, target);
    if (!expression_depends_on_order(expr)) return store(listing, expr, lvalue);
    // The prompt works out the left side first, and C++ the right.
    const char *name = listing_temporary(listing, "target");
    return CODE(listing, "[&](auto &%s) { return %s; }(%s)", name, store(listing, expr, name),
                lvalue);
}

static const char *size_of(Listing *listing, const Expr *expr) {
    if (expr->type) return CODE(listing, "sizeof(%s)", types_code(listing, expr->type));
    const Expr *operand = expr->operands[0];
    bool is_variable = operand->kind == EXPR_NAME && operand->notes.value->owner;
    if (is_variable) return CODE(listing, "sizeof(%s)", symbol_use(listing, operand->text)->name);
    return CODE(listing, "sizeof(%s)", types_code(listing, operand->notes.type));
}

// The prompt keeps the backslash of an unknown escape, as in "C:\data", and C++ does not.
static const char *string(Listing *listing, const Expr *expr) {
    if (!strchr(expr->text, '\\') || strlen(expr->text) != expr->length) return NULL;
    return code_string(listing, expr->text);
}

static const char *texture(Listing *listing, const Expr *call) {
    const Expr *operand = call->operands[0];
    if (!is_array(operand)) return "0";
    ListedPart part = expression_part(listing, operand, &operand->notes.value->region);
    return textures_print_object(listing, call, &part);
}

// NULL for an expression that is printed as it was written.
static const char *own_code(Listing *listing, const Expr *expr) {
    if (texture_call_is_meant(listing->session, expr)) return texture(listing, expr);
    if (expr->notes.meaning == MEANS_SUMMARY) return summary(listing, expr);
    if (expr->notes.meaning == MEANS_DEVICE_VALUE)
        return types_literal(listing, expr->notes.value->type, expr->notes.value->bytes);
    switch (expr->kind) {
    case EXPR_NUMBER: return access_macro(listing, expr);
    case EXPR_STRING: return string(listing, expr);
    case EXPR_NAME: return name(listing, expr);
    case EXPR_INDEX:
    case EXPR_SLICE:
    case EXPR_MEMBER: return read_memory(listing, expr);
    case EXPR_UNARY:
        if (*expr->text == '&') return address(listing, expr->operands[0]);
        return *expr->text == '*' ? read_memory(listing, expr) : NULL;
    case EXPR_ASSIGN:
    case EXPR_PREFIX:
    case EXPR_POSTFIX: return assignment(listing, expr);
    case EXPR_CAST: return cast(listing, expr);
    case EXPR_SIZEOF: return size_of(listing, expr);
    case EXPR_CALL: return function_call(listing, expr);
    default: return NULL;
    }
}

// The emitter asks only about operands, since expression_code has asked about the whole.
static bool put_operand(Emitter *emitter, const Expr *expr) {
    Listing *listing = ((HostPrinter *)emitter)->listing;
    const char *code =
        expr->notes.given_to ? expression_converted(listing, expr) : promoted(listing, expr);
    // A row or a slice is printed as `pointer + offset`.
    bool is_sum = is_array(expr) && expr_is_selection(expr);
    if (is_sum && !expr->is_bracketed) code = code_operand(listing, code);
    // A name or a call may be printed as a negative number, and `a-b` must not become `a--1`.
    bool is_operation = expr->kind == EXPR_UNARY || expr->kind == EXPR_BINARY;
    if (*code == '-' && !is_operation) code = CODE(listing, "(%s)", code);
    access_put_code(emitter->text, expr->tokens.first, code);
    return true;
}

static void put_tokens(Emitter *emitter, TokenRange tokens) {
    access_put_tokens(((HostPrinter *)emitter)->listing, emitter->text, tokens);
}

const char *expression_code(Listing *listing, const Expr *expr) {
    const char *code = own_code(listing, expr);
    if (code) return code;
    Text text = {0};
    HostPrinter printer = {{&text, put_operand, put_tokens, .arena = &listing->scratch}, listing};
    emit_as_usual(&printer.emitter, expr);
    return listing_take(listing, &text);
}

const HostPrinting expression_printing = {expression_code, expression_part};
