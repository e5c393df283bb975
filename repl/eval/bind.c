#include "eval/bind.h"

#include "eval/bind_child.h"
#include <driver_types.h>

#include "eval/eval.h"
#include "eval/prompt_program.h"
#include "ptx/texture.h"
#include "runtime/limits.h"

static bool fail_at(Evaluator *evaluator, Span span) {
    error_locate(evaluator->error, span);
    return false;
}

static bool refuse(Evaluator *evaluator, LaunchSyntax *launch, Span span, int code) {
    launch->error_code = code;
    return fail_at(evaluator, span);
}

static bool bind_shared_bytes(Evaluator *evaluator, LaunchSyntax *launch, const DeviceInfo *info,
                              LaunchRequest *request) {
    Expr *expr = launch->shape->operands[2];
    int64_t bytes;
    if (!eval_integer(evaluator, expr, "a size in bytes", &bytes)) return false;
    if (!limits_check_shared(info, bytes, 0, evaluator->error))
        return refuse(evaluator, launch, expr->span, cudaErrorInvalidValue);
    request->shared_bytes = bytes;
    return true;
}

static bool check_stream(Evaluator *evaluator, Expr *expr) {
    bool is_other;
    if (!eval_truth(evaluator, expr, &is_other)) return false;
    if (!is_other) return true;
    return error_at(evaluator->error, expr->span, "only the default stream, 0, can be used");
}

bool bind_shape(Evaluator *evaluator, LaunchSyntax *launch, LaunchRequest *request) {
    Error *error = evaluator->error;
    const Type *dim3 = type_builtin("dim3");
    Expr **items = launch->shape->operands;
    size_t count = launch->shape->count;
    if (!eval_as(evaluator, items[0], dim3, CONVERT_IMPLICIT, &request->grid)) return false;
    if (!eval_as(evaluator, items[1], dim3, CONVERT_IMPLICIT, &request->block)) return false;

    const DeviceInfo *info = runtime_wait_for_info(session_runtime(evaluator->session), error);
    if (!info) return false;
    if (!limits_check_grid(info, request->grid, error))
        return refuse(evaluator, launch, items[0]->span, cudaErrorInvalidValue);
    if (!limits_check_block(info, request->block, error))
        return refuse(evaluator, launch, items[1]->span, cudaErrorInvalidValue);
    if (count > 2 && !bind_shared_bytes(evaluator, launch, info, request)) return false;
    if (count > 3 && !check_stream(evaluator, items[3])) return false;

    request->mode = session_launch_mode(evaluator->session);
    launch_make_title(request, evaluator->arena);
    return true;
}

// The compiler knows only the prompt's constants, so other variables go in by their values.
static const HostVariable *variable_to_substitute(Session *session, const Token *token) {
    if (token->kind != TOKEN_NAME) return NULL;
    if (token_in(token - 1, ". -> ::") || token_is(token + 1, "::")) return NULL;
    const HostVariable *variable = names_variable(session, token->text);
    if (!variable || variable->is_known_to_kernels) return NULL;
    return variable->type->kind == TYPE_SCALAR ? variable : NULL;
}

static Span substituted_arguments(Evaluator *evaluator, TokenRange arguments) {
    const Token *close = arguments.end - 1;
    Text text = {0};
    for (const Token *token = arguments.first + 1; token < close; token++) {
        const HostVariable *variable = variable_to_substitute(evaluator->session, token);
        if (variable)
            scalar_put(&text, scalar_load(variable->type->scalar, variable->bytes));
        else
            text_puts(&text, token->spelling);
        text_putc(&text, ' ');
    }
    text_puts(&text, close->text + 1); // what is left of a `>>`
    Source *source = ARENA_NEW(evaluator->arena, Source);
    *source = (Source){"<template arguments>", arena_strdup(evaluator->arena, text_string(&text)),
                       text.length, 0};
    text_free(&text);
    return (Span){source, 0, source->length};
}

// The text between the angle brackets: as it was written, if that will do, for the sake of carets.
static Span template_text(Evaluator *evaluator, TokenRange arguments) {
    const Token *open = arguments.first;
    const Token *close = arguments.end - 1;
    bool is_as_written = !open->is_expanded && !close->is_expanded;
    for (const Token *token = open; token < close; token++)
        if (variable_to_substitute(evaluator->session, token)) is_as_written = false;
    if (!is_as_written || close->span.length != strlen(close->text))
        return substituted_arguments(evaluator, arguments);
    size_t start = open->span.offset + open->span.length;
    size_t end = close->span.offset + close->span.length - 1;
    return (Span){open->span.source, start, end - start};
}

static KernelCall make_call(Evaluator *evaluator, const LaunchSyntax *launch) {
    KernelCall call = {.name = arena_strdup(evaluator->arena, launch->name.text)};
    if (launch->template_arguments.first)
        call.template_arguments = template_text(evaluator, launch->template_arguments);
    return call;
}

static const Kernel *find_kernel(Evaluator *evaluator, const KernelCall *call, Span span) {
    Compiler *compiler = session_compiler(evaluator->session);
    const Kernel *kernel = compiler_kernel(compiler, call, evaluator->error);
    if (!kernel) error_locate(evaluator->error, span);
    return kernel;
}

static bool bind_programs_launch(Evaluator *evaluator, const LaunchSyntax *launch, bool wants_data,
                                 LaunchRequest *request) {
    return prompt_program_bind(evaluator, wants_data, request) || fail_at(evaluator, launch->span);
}

bool bind_means_program(Session *session, const LaunchSyntax *launch) {
    if (!launch->is_of_program) return false;
    return compiler_name_kind(session_compiler(session), launch->name.text) != NAME_KERNEL;
}

const Kernel *bind_kernel(Evaluator *evaluator, const LaunchSyntax *launch) {
    if (bind_means_program(evaluator->session, launch)) {
        LaunchRequest request;
        return bind_programs_launch(evaluator, launch, false, &request) ? request.kernel : NULL;
    }
    // With no arguments to go by, a built-in template is taken for float.
    static const Source usual = {"<template arguments>", "float", sizeof "float" - 1, 0};
    KernelCall call = make_call(evaluator, launch);
    Definitions found = compiler_lookup(session_compiler(evaluator->session), call.name);
    bool is_builtin_template =
        found.count && found.items->origin == ORIGIN_BUILTIN && found.items->is_template;
    if (is_builtin_template && !call.template_arguments.source)
        call.template_arguments = (Span){&usual, 0, usual.length};
    return find_kernel(evaluator, &call, launch->name.span);
}

// As KernelCall has it.
static const Type *argument_type(Evaluator *evaluator, const Expr *argument) {
    if (argument->kind == EXPR_LIST) return NULL;
    Value value = value_noted(evaluator, argument);
    if (value_is_array(&value)) return type_pointer(evaluator->arena, value.type, false);
    if (expr_is_null(argument)) return NULL;
    return type_keep(evaluator->arena, value.type);
}

static bool evaluate_arguments(Evaluator *evaluator, Expr *list, KernelCall *call) {
    if (!eval_initializer(evaluator, list)) return false;
    const Type **types = ARENA_ARRAY(evaluator->arena, const Type *, list->count + 1);
    for (size_t i = 0; i < list->count; i++) types[i] = argument_type(evaluator, list->operands[i]);
    call->arguments = types;
    call->argument_count = list->count;
    return true;
}

typedef struct PointerCheck {
    Evaluator *evaluator;
    LaunchSyntax *launch;
    const Expr *argument;
} PointerCheck;

static void refuse_host_pointer(Evaluator *evaluator, const Expr *argument, const Buffer *memory) {
    Error *error = evaluator->error;
    error_at(error, argument->span, "`%s` is on the host, where a kernel cannot reach it",
             memory->name);
    if (memory->shape.rank)
        error_note(error,
                   "Pass memory from `cudaMalloc`, after a `cudaMemcpy` of the values to it.");
    else
        error_note(error, "Give it a buffer, as in `alloc %s result[1]`.", memory->type->name);
}

static void check_pointer(void *context, const Type *pointer, uint64_t address) {
    (void)pointer;
    const PointerCheck *check = context;
    Error *error = check->evaluator->error;
    const Buffer *buffer = names_buffer_at(check->evaluator->session, address);
    if (buffer && buffer_is_on_host(buffer)) {
        refuse_host_pointer(check->evaluator, check->argument, buffer);
        check->launch->error_code = cudaErrorIllegalAddress;
    } else if (buffer && buffer->symbol) {
        error_at(error, check->argument->span,
                 "the host cannot pass the address of the device variable `%s`", buffer->name);
        error_note(error,
                   "A kernel can use it by name. To pass its values, `copy` it to a buffer.");
    }
}

static void explain_mismatch(Evaluator *evaluator, const Kernel *kernel, size_t index,
                             const Expr *argument) {
    Error *error = evaluator->error;
    const KernelParam *param = &kernel->params[index];
    if (*param->name)
        error_note(error, "This is argument %zu, `%s`, of %s.", index + 1, param->name,
                   kernel->signature);
    else
        error_note(error, "This is argument %zu of %s.", index + 1, kernel->signature);
    bool may_be_handle =
        param->type == type_builtin("unsigned long long") && argument->notes.buffer;
    if (may_be_handle && ptx_texture_use(kernel->module->ptx, kernel->function).has_any)
        error_note(error, "For an object over it, write `texture(%s)` or `surface(%s)`.",
                   argument->text, argument->text);
    if (argument->kind == EXPR_LIST || param->type->kind != TYPE_POINTER) return;
    const Type *wanted = param->type->target;
    if (wanted->kind == TYPE_ARRAY) return;

    Value value = value_noted(evaluator, argument);
    if (value_is_array(&value) && !region_is_contiguous(&value.region))
        error_note(error, "`copy` the slice into a buffer of its own, and pass that.");
    else if (value_is_array(&value) && !strcmp(value.type->name, wanted->name))
        error_note(error, "Allocate it again.");
    else if (value_is_array(&value))
        error_note(error, "Allocate it as `%s`, or cast it to pass its bytes as they are.",
                   wanted->name);
    else if (value.type->kind == TYPE_SCALAR)
        error_note(error, "A pointer takes a buffer, or the address of an element: `&a[4]`.");
    else if (expr_is(argument, EXPR_UNARY, "&") && argument->operands[0]->notes.buffer)
        error_note(error, "Pass it without the `&`.");
}

static bool convert_argument(Evaluator *evaluator, const Kernel *kernel, LaunchSyntax *launch,
                             size_t index, uint8_t *params) {
    const Expr *argument = launch->arguments->operands[index];
    const Type *type = kernel->params[index].type;
    uint8_t *bytes = arena_alloc(evaluator->arena, type->size);
    if (!initialize(evaluator, argument, type, CONVERT_IMPLICIT, bytes)) {
        explain_mismatch(evaluator, kernel, index, argument);
        return false;
    }
    type_visit_pointers(type, bytes, check_pointer, &(PointerCheck){evaluator, launch, argument});
    const PtxVariable *slot = kernel->function->params[index];
    memcpy(params + slot->offset, bytes, MIN(type->size, slot->size));
    return !error_is_set(evaluator->error);
}

static bool check_count(const Kernel *kernel, const Expr *list, Error *error) {
    size_t least = kernel->param_count;
    while (least && kernel->params[least - 1].default_value) least--;
    if (list->count >= least && list->count <= kernel->param_count) return true;
    error_at(error, list->span, "`%s` takes %zu argument%s, not %zu", kernel->name,
             kernel->param_count, text_plural(kernel->param_count), list->count);
    error_note(error, "It is %s.", kernel->signature);
    return false;
}

static const void *make_params(Evaluator *evaluator, const Kernel *kernel, LaunchSyntax *launch) {
    const Expr *list = launch->arguments;
    if (!check_count(kernel, list, evaluator->error)) return NULL;
    if (!limits_check_params(kernel, evaluator->error)) return NULL;
    uint8_t *params = arena_alloc(evaluator->arena, kernel->function->param_bytes);
    for (size_t i = 0; i < list->count; i++)
        if (!convert_argument(evaluator, kernel, launch, i, params)) return NULL;
    for (size_t i = list->count; i < kernel->param_count; i++)
        memcpy(params + kernel->function->params[i]->offset, kernel->params[i].default_value,
               kernel->params[i].type->size);
    return params;
}

static bool check_cooperative(Evaluator *evaluator, LaunchSyntax *launch,
                              const LaunchRequest *request) {
    Runtime *runtime = session_runtime(evaluator->session);
    if (!limits_check_childless(runtime, request->kernel, evaluator->error))
        return refuse(evaluator, launch, launch->name.span, cudaErrorNotPermitted);
    if (limits_check_residency(runtime, request, evaluator->error)) return true;
    return refuse(evaluator, launch, launch->shape->span, cudaErrorCooperativeLaunchTooLarge);
}

static bool bind_root(Evaluator *evaluator, LaunchSyntax *launch, LaunchRequest *request) {
    Runtime *runtime = session_runtime(evaluator->session);
    *request = (LaunchRequest){.call = make_call(evaluator, launch)};
    launch->is_kept = false;
    launch->error_code = cudaSuccess;
    if (launch->is_of_program) {
        if (!bind_programs_launch(evaluator, launch, true, request)) return false;
        launch->kernel = request->kernel;
        launch->shared_bytes = request->shared_bytes;
        return true;
    }
    // A mistyped kernel is the first thing to say, whatever else is wrong.
    bool is_kernel =
        compiler_name_kind(runtime_compiler(runtime), launch->name.text) == NAME_KERNEL;
    if (!is_kernel && !find_kernel(evaluator, &request->call, launch->name.span)) return false;
    if (!bind_shape(evaluator, launch, request)) return false;
    if (!evaluate_arguments(evaluator, launch->arguments, &request->call)) return false;

    request->kernel = find_kernel(evaluator, &request->call, launch->name.span);
    if (!request->kernel || !runtime_wait_for_device(runtime, evaluator->error)) return false;
    request->params = make_params(evaluator, request->kernel, launch);
    if (!request->params) return false;
    if (!limits_check_kernel(runtime_info(runtime), request, evaluator->error))
        return refuse(evaluator, launch, launch->shape->span, cudaErrorInvalidValue);
    request->is_cooperative = launch_syncs_grid(runtime, request->kernel);
    launch->is_cooperative = request->is_cooperative;
    if (request->is_cooperative && !check_cooperative(evaluator, launch, request)) return false;

    launch_make_title(request, evaluator->arena);
    launch_find_targets(runtime, request, evaluator->arena);
    launch->kernel = request->kernel;
    launch->shared_bytes = request->shared_bytes;
    return true;
}

bool bind_launch(Evaluator *evaluator, LaunchSyntax *launch, LaunchRequest *request) {
    if (!bind_root(evaluator, launch, request)) return false;
    return !launch->child || bind_child(evaluator, launch->child, request);
}
