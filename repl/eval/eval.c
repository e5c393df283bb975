#include "eval/eval.h"

#include <math.h>

#include "base/interrupt.h"
#include "compile/hint.h"
#include "eval/assign.h"
#include "eval/call.h"
#include "eval/host_advice.h"
#include "eval/host_names.h"
#include "eval/operator.h"
#include "eval/place.h"
#include "eval/reduce.h"
#include "eval/resolve.h"
#include "eval/select.h"
#include "eval/texture_call.h"
#include "eval/whole.h"
#include "lang/arithmetic.h"

bool eval_scalar(Evaluator *evaluator, Expr *expr, Scalar *scalar) {
    Value value;
    return eval_value(evaluator, expr, &value) && value_scalar(evaluator, &value, scalar);
}

bool eval_integer(Evaluator *evaluator, Expr *expr, const char *what, int64_t *integer) {
    Value value;
    return eval_value(evaluator, expr, &value) && value_integer(evaluator, &value, what, integer);
}

bool eval_truth(Evaluator *evaluator, Expr *expr, bool *truth) {
    Value value;
    return eval_value(evaluator, expr, &value) && value_truth(evaluator, &value, truth);
}

bool eval_region(Evaluator *evaluator, Expr *expr, Region *region) {
    Session *session = evaluator->session;
    if (expr->kind == EXPR_NAME && !names_has_value(session, expr->text))
        return names_unknown(session, "buffer", expr->text, expr->span, evaluator->error);
    Value value;
    if (!eval_value(evaluator, expr, &value)) return false;
    *region = value.region;
    if (!value.bytes) return true;
    if (!value_check_not_freed(evaluator, &value)) return false;
    return error_at(evaluator->error, expr->span, "expected a buffer, but %s",
                    value_describe(evaluator, &value));
}

bool eval_whole(Evaluator *evaluator, Expr *expr, Value *value) {
    Sweep sweep = {.is_elementwise = true};
    if (!eval_for_device(evaluator, expr, &sweep) ||
        !whole_compute(evaluator, expr, &sweep, value)) {
        error_locate(evaluator->error, expr->span);
        return false;
    }
    eval_note(evaluator, expr, value);
    return true;
}

static bool eval_operands(Evaluator *evaluator, Expr *expr, size_t first) {
    for (size_t i = first; i < expr->count; i++) {
        if (interrupt_pending()) return error_interrupted(evaluator->error);
        if (expr->operands[i] && !eval_initializer(evaluator, expr->operands[i])) return false;
    }
    return true;
}

// Each item is read in its turn, since a later one may assign to it: `{n, n++}`.
static bool eval_list_in_order(Evaluator *evaluator, Expr *item) {
    if (item->kind == EXPR_LIST) {
        for (size_t i = 0; i < item->count; i++)
            if (!eval_list_in_order(evaluator, item->operands[i])) return false;
        return true;
    }
    Value value;
    if (!eval_value(evaluator, item, &value)) return false;
    if (value_is_array(&value)) return true;
    if (!value_load(evaluator, &value)) return false;
    value.bytes = arena_copy(evaluator->arena, value.bytes, value.type->size);
    eval_note(evaluator, item, &value);
    return true;
}

bool eval_initializer(Evaluator *evaluator, Expr *expr) {
    if (expr->kind == EXPR_LIST && expr_assigns(expr)) return eval_list_in_order(evaluator, expr);
    if (expr->kind == EXPR_LIST) return eval_operands(evaluator, expr, 0);
    Value value;
    return eval_value(evaluator, expr, &value);
}

bool eval_as(Evaluator *evaluator, Expr *expr, const Type *type, Conversion conversion,
             void *bytes) {
    if (!eval_initializer(evaluator, expr)) return false;
    return initialize(evaluator, expr, type, conversion, bytes);
}

static bool refuse_name(Evaluator *evaluator, const Expr *name, NameKind kind) {
    Error *error = evaluator->error;
    if (kind == NAME_KERNEL) {
        error_at(error, name->span, "`%s` is a kernel, and has no value", name->text);
        error_note(error, "Launch it with `%s<<<blocks, threads>>>(...)`.", name->text);
    } else if (word_matches(name->text, "threadIdx blockIdx blockDim gridDim")) {
        error_at(error, name->span, "`%s` has a value only inside a kernel", name->text);
        error_note(error, "`map <<<4, 8>>> %s.x` shows it for each thread.", name->text);
    } else if (word_matches(name->text, "texture surface") && token_is(name->tokens.end, "<")) {
        error_at(error, name->span, "`%s` is no longer a type", name->text);
        hint_add_texture_objects(*name->text == 's', error);
    } else if (host_advice_applies(name->text)) {
        host_advice_give(name->text, name->span, error);
    } else {
        names_complain(evaluator->session, "variable or buffer", name->text, name->span, error);
    }
    return false;
}

// NAN and the like are macros to the compiler, but need no compilation.
static bool is_standard(Compiler *compiler, const char *name) {
    Definitions defined = compiler_lookup(compiler, name);
    return defined.count && defined.items->origin == ORIGIN_BUILTIN;
}

// False if it is not one of the names that only the host's code has.
static bool find_host_constant(Evaluator *evaluator, const Expr *name, Value *value) {
    Span span = name->span;
    int number;
    const Type *type = host_constant(name->text, &number);
    if (type) {
        *value = value_new(evaluator, type, span);
        memcpy(value->bytes, &number, sizeof number);
    } else if (word_matches(name->text, "nullptr NULL")) {
        *value = value_of_pointer(evaluator, type_builtin("void"), 0, span);
    } else if (!strcmp(name->text, "__FILE__")) {
        *value = value_of_string(evaluator, span.source->name, strlen(span.source->name), span);
    } else if (!strcmp(name->text, "__LINE__")) {
        Scalar line = {SCALAR_I32, .i = span_position(span).line};
        *value = value_of_scalar(evaluator, line, span);
    } else {
        return false;
    }
    return true;
}

static bool eval_constant(Evaluator *evaluator, const Expr *name, Value *value) {
    if (find_host_constant(evaluator, name, value)) return true;
    Compiler *compiler = session_compiler(evaluator->session);
    NameKind kind = compiler_name_kind(compiler, name->text);
    bool is_defined = kind == NAME_MACRO || kind == NAME_CONSTANT;
    Scalar scalar;
    bool is_known = arithmetic_constant(name->text, &scalar);
    if (!is_defined && !is_known) return refuse_name(evaluator, name, kind);
    if (is_defined && !(is_known && is_standard(compiler, name->text))) {
        if (!compiler_value(compiler, name->text, &scalar, evaluator->error)) return false;
    }
    *value = value_of_scalar(evaluator, scalar, name->span);
    return true;
}

// In the body of a file's macro, a constant of that file is not hidden by a variable.
static bool is_files_own(Session *session, const Expr *name, const HostVariable *variable) {
    if (!name->tokens.first->origin || variable->is_const) return false;
    return compiler_name_kind(session_compiler(session), name->text) == NAME_CONSTANT;
}

static bool eval_name(Evaluator *evaluator, Expr *name, Value *value) {
    Session *session = evaluator->session;
    HostVariable *variable = names_variable(session, name->text);
    Buffer *buffer;
    if (!names_look_up_buffer(session, name->text, &buffer, evaluator->error)) return false;
    if (buffer) {
        place_note_buffer(evaluator->arena, name, buffer);
        *value = value_of_region(region_of(buffer), name->span);
        value->owner = variable;
        return true;
    }
    if (!variable || is_files_own(session, name, variable))
        return eval_constant(evaluator, name, value);
    name->notes.meaning = MEANS_VARIABLE;
    *value = value_of_variable(variable, name->span);
    return true;
}

static bool eval_bounds(Evaluator *evaluator, Expr *selection) {
    for (size_t i = 1; i < selection->count; i++) {
        Value bound;
        if (selection->operands[i] && !eval_value(evaluator, selection->operands[i], &bound))
            return false;
    }
    return true;
}

bool eval_selection(Evaluator *evaluator, Expr *expr, Value *value) {
    return eval_bounds(evaluator, expr) && select_part(evaluator, expr, value);
}

static bool eval_address(Evaluator *evaluator, Expr *expr, Value *value) {
    Expr *operand = expr->operands[0];
    if (operand->kind != EXPR_INDEX)
        return eval_value(evaluator, operand, value) &&
               select_address(evaluator, expr->span, value);
    operand->notes = (ExprNotes){0};
    if (!eval_value(evaluator, operand->operands[0], value)) return false;
    if (!eval_bounds(evaluator, operand)) return false;
    return select_element_address(evaluator, operand, expr->span, value);
}

static bool eval_unary(Evaluator *evaluator, Expr *expr, Value *value) {
    if (*expr->text == '&') return eval_address(evaluator, expr, value);
    if (!eval_value(evaluator, expr->operands[0], value)) return false;
    if (*expr->text == '*') return select_pointee(evaluator, expr->span, value);
    return operator_unary(evaluator, expr->text, expr->span, value);
}

static Evaluator unevaluated(const Evaluator *evaluator) {
    Evaluator copy = *evaluator;
    copy.is_unevaluated = true;
    return copy;
}

static bool eval_logical(Evaluator *evaluator, Expr *expr, Value *value) {
    bool left, right;
    if (!eval_truth(evaluator, expr->operands[0], &left)) return false;
    bool is_settled = left == (*expr->text == '|');
    Evaluator second = is_settled ? unevaluated(evaluator) : *evaluator;
    if (!eval_truth(&second, expr->operands[1], &right)) return false;
    Scalar truth = {SCALAR_BOOL, .u = is_settled ? left : right};
    *value = value_of_scalar(evaluator, truth, expr->span);
    return true;
}

static bool compare_as_claim(Evaluator *evaluator, const Expr *expr, const Value *right,
                             Value *value) {
    Scalar a, b;
    if (!value_scalar(evaluator, value, &a) || !value_scalar(evaluator, right, &b)) return false;
    bool keeps_signs = operator_keeps_signs(expr->text, expr->operands[0], expr->operands[1]);
    Scalar truth = {SCALAR_BOOL, .u = arithmetic_holds(expr->text, a, b, keeps_signs)};
    if (isnan(scalar_to_double(a)) || isnan(scalar_to_double(b))) truth.u = expr->holds_for_nan;
    *value = value_of_scalar(evaluator, truth, expr->span);
    return true;
}

static bool eval_binary(Evaluator *evaluator, Expr *expr, Value *value) {
    if (word_matches(expr->text, "&& ||")) return eval_logical(evaluator, expr, value);
    Value right;
    if (!eval_value(evaluator, expr->operands[0], value)) return false;
    if (!eval_value(evaluator, expr->operands[1], &right)) return false;
    if (evaluator->is_claim && expr_is_comparison(expr) && value_is_number(value))
        return compare_as_claim(evaluator, expr, &right, value);
    return operator_binary(evaluator, expr->text, &right, expr->span, value);
}

// The result has the common type of both arms.
static bool eval_conditional(Evaluator *evaluator, Expr *expr, Value *value) {
    bool truth;
    if (!eval_truth(evaluator, expr->operands[0], &truth)) return false;
    if (!eval_value(evaluator, expr->operands[truth ? 1 : 2], value)) return false;
    Evaluator for_type = unevaluated(evaluator);
    Value other;
    if (!eval_value(&for_type, expr->operands[truth ? 2 : 1], &other)) return false;
    if (!value_is_number(value) || !value_is_number(&other)) return true;
    if (other.type->scalar == value->type->scalar) return true;

    Scalar scalar;
    if (!value_scalar(evaluator, value, &scalar)) return false;
    ScalarKind common = arithmetic_common(scalar.kind, other.type->scalar);
    *value = value_of_scalar(evaluator, scalar_convert(scalar, common), expr->span);
    return true;
}

static bool measure(Evaluator *evaluator, Expr *expr, uint64_t *size) {
    Expr *operand = expr->operands[0];
    Evaluator for_type = unevaluated(evaluator);
    Value value;
    if (!eval_value(&for_type, operand, &value)) return false;
    *size = value.type->size;
    if (!value_is_array(&value)) return true;
    // A pointer from `malloc` or `cudaMalloc` follows C.
    if (value.owner) {
        *size = value.owner->type->size;
        return true;
    }
    // The size of a slice depends on its bounds.
    if (operand->kind != EXPR_INDEX && !eval_value(evaluator, operand, &value)) return false;
    *size *= region_count(&value.region);
    expr->notes.meaning = MEANS_SUMMARY;
    return true;
}

static bool eval_sizeof(Evaluator *evaluator, Expr *expr, Value *value) {
    Scalar size = {SCALAR_U64, .u = expr->type ? expr->type->size : 0};
    if (!expr->type && !measure(evaluator, expr, &size.u)) return false;
    *value = value_of_scalar(evaluator, size, expr->span);
    return true;
}

static bool eval_on_device(Evaluator *evaluator, Expr *expr, Value *value) {
    return eval_for_device(evaluator, expr, NULL) && call_on_device(evaluator, expr, value);
}

static bool eval_summary(Evaluator *evaluator, Expr *call, Value *value) {
    Expr *operand = call->operands[0];
    Value elements;
    bool ok = whole_is_computed(evaluator, operand)
                  ? eval_whole(evaluator, operand, &elements)
                  : eval_region(evaluator, operand, &elements.region);
    if (!ok) return false;
    ok = reduce_region(evaluator, summary_find(call->text), &elements.region, call->span, value);
    whole_release(evaluator, operand);
    call->notes.meaning = MEANS_SUMMARY;
    return ok;
}

static bool eval_texture(Evaluator *evaluator, Expr *call, Value *value) {
    for (size_t i = 0; i < call->count; i++) {
        Expr *operand = call->operands[i];
        operand->notes = (ExprNotes){0};
        if (!i && !eval_initializer(evaluator, operand)) return false;
        if (i && texture_call_is_colour(operand) && !eval_operands(evaluator, operand, 0))
            return false;
    }
    return texture_call_run(evaluator, call, value);
}

static bool eval_call(Evaluator *evaluator, Expr *call, Value *value) {
    if (texture_call_is_meant(evaluator->session, call))
        return eval_texture(evaluator, call, value);
    if (resolve_is_summary(evaluator->session, call)) return eval_summary(evaluator, call, value);
    if (!call_is_on_host(evaluator->session, call))
        return call_check_name(evaluator, call) && eval_on_device(evaluator, call, value);
    return eval_operands(evaluator, call, 0) && call_on_host(evaluator, call, value);
}

static bool eval_assignment(Evaluator *evaluator, Expr *expr, Value *value) {
    Value target;
    if (!eval_value(evaluator, expr->operands[0], &target)) return false;
    return eval_operands(evaluator, expr, 1) && assign_evaluate(evaluator, expr, value);
}

static bool dispatch(Evaluator *evaluator, Expr *expr, Value *value) {
    switch (expr->kind) {
    case EXPR_NUMBER: *value = value_of_scalar(evaluator, expr->number, expr->span); return true;
    case EXPR_STRING:
        *value = value_of_string(evaluator, expr->text, expr->length, expr->span);
        return true;
    case EXPR_NAME: return eval_name(evaluator, expr, value);
    case EXPR_UNARY: return eval_unary(evaluator, expr, value);
    case EXPR_BINARY: return eval_binary(evaluator, expr, value);
    case EXPR_CONDITIONAL: return eval_conditional(evaluator, expr, value);
    case EXPR_ASSIGN:
    case EXPR_PREFIX:
    case EXPR_POSTFIX: return eval_assignment(evaluator, expr, value);
    case EXPR_CALL: return eval_call(evaluator, expr, value);
    case EXPR_CAST:
        if (!eval_operands(evaluator, expr, 0)) return false;
        return initialize_construct(evaluator, expr, expr->type, value);
    case EXPR_SIZEOF: return eval_sizeof(evaluator, expr, value);
    case EXPR_INDEX:
    case EXPR_SLICE:
    case EXPR_MEMBER:
        if (!eval_value(evaluator, expr->operands[0], value)) return false;
        return eval_selection(evaluator, expr, value);
    case EXPR_CXX: return eval_on_device(evaluator, expr, value);
    case EXPR_LIST: break;
    }
    return error_set(evaluator->error,
                     "a list in braces has no type of its own, so it cannot stand here");
}

void eval_note(Evaluator *evaluator, Expr *expr, const Value *value) {
    expr->notes.type = value->type;
    // A long list would pay much for what its numbers say themselves.
    if (expr->kind != EXPR_NUMBER)
        expr->notes.value = arena_copy(evaluator->arena, value, sizeof *value);
}

bool eval_value(Evaluator *evaluator, Expr *expr, Value *value) {
    expr->notes = (ExprNotes){0};
    if (!dispatch(evaluator, expr, value)) {
        error_locate(evaluator->error, expr->span);
        return false;
    }
    eval_note(evaluator, expr, value);
    return true;
}

static bool hand_over(Evaluator *evaluator, Expr *expr) {
    if (resolve_is_from_host(expr)) {
        ExprNotes resolved = expr->notes;
        Value value;
        if (!eval_value(evaluator, expr, &value)) return false;
        expr->notes.meaning = resolved.meaning;
        expr->notes.promoted_to = resolved.promoted_to;
        if (resolved.meaning == MEANS_POINTER) expr->notes.type = NULL;
        return true;
    }
    for (size_t i = 0; i < expr->count; i++)
        if (expr->operands[i] && !hand_over(evaluator, expr->operands[i])) return false;
    return true;
}

bool eval_for_device(Evaluator *evaluator, Expr *expr, const Sweep *sweep) {
    return resolve_for_device(evaluator, expr, sweep) && hand_over(evaluator, expr);
}
