#include "runtime/survey.h"

#include "analysis/code_notes.h"
#include "analysis/stores.h"
#include "compile/child_queue.h"
#include "ptx/escape.h"
#include "ptx/grid_sync.h"
#include "runtime/state.h"

// A literal that is only read can stay in its module.
static bool needs_buffer(const PtxModule *ptx, const PtxReach *reach, const PtxVariable *variable) {
    if (!reach->variables[variable->index] || !variables_can_be_stored(variable)) return false;
    if (!ptx_is_literal(variable) || variable->relocation_count) return true;
    return ptx_address_escapes(ptx, reach, variable);
}

static bool follows_pointers(const Kernel *kernel, const KernelSurvey *survey) {
    for (size_t i = 0; i < kernel->param_count; i++) {
        const Type *type = kernel->params[i].type;
        if (type_holds_pointers(type->kind == TYPE_POINTER ? type->target : type)) return true;
    }
    VEC_EACH (variable, &survey->variables) {
        if (variable->named && type_holds_pointers(variable->named->type)) return true;
        if (!strcmp(variable->ptx->name, CHILD_QUEUE_VARIABLE)) continue;
        if (!variable->named && !ptx_is_literal(variable->ptx)) return true;
    }
    return false;
}

// A lane's number tells threads apart along every axis, and so may a register that is not known.
static unsigned positions_in(const PtxOperand *operand) {
    enum { OF_THREADS = 07, ALL = 077 };
    if (operand->kind == PTX_OPERAND_NAME && *operand->name == '%') return ALL;
    unsigned positions = 0;
    for (uint32_t i = 0; i < operand->count; i++) positions |= positions_in(&operand->items[i]);
    if (operand->kind != PTX_OPERAND_SPECIAL) return positions;
    switch (operand->index) {
    case PTX_SPECIAL_TID_X:
    case PTX_SPECIAL_TID_Y:
    case PTX_SPECIAL_TID_Z: return 1u << (operand->index - PTX_SPECIAL_TID_X);
    case PTX_SPECIAL_CTAID_X:
    case PTX_SPECIAL_CTAID_Y:
    case PTX_SPECIAL_CTAID_Z: return 8u << (operand->index - PTX_SPECIAL_CTAID_X);
    case PTX_SPECIAL_LANEID:
    case PTX_SPECIAL_WARPID: return OF_THREADS;
    default: return 0;
    }
}

static unsigned positions_read_by(const PtxFunction *function) {
    unsigned positions = 0;
    for (size_t i = 0; i < function->instruction_count; i++) {
        const PtxInstruction *instruction = &function->instructions[i];
        for (size_t at = 0; at < instruction->operand_count; at++)
            positions |= positions_in(&instruction->operands[at]);
    }
    return positions;
}

static unsigned positions_read_by_kernel(const PtxModule *ptx, const PtxFunction *kernel) {
    PtxReach reach = ptx_reach(ptx, kernel);
    unsigned positions = 0;
    for (size_t i = 0; i < ptx->function_count; i++) {
        const PtxFunction *function = ptx->functions[i];
        if (reach.functions[i] && !ptx_is_device_runtime(function))
            positions |= positions_read_by(function);
    }
    ptx_reach_free(&reach);
    return positions;
}

static void list_runtime_calls(KernelSurvey *survey, const PtxFunction *function) {
    for (size_t i = 0; i < function->instruction_count; i++) {
        const PtxOperand *callee = ptx_callee(&function->instructions[i]);
        if (!callee || callee->kind != PTX_OPERAND_FUNCTION) continue;
        if (ptx_is_device_runtime(callee->function))
            VEC_PUSH(&survey->runtime_calls, &function->instructions[i]);
    }
}

static void survey_launches(KernelSurvey *survey, const PtxModule *ptx, const PtxReach *reach) {
    const PtxVariable *queue = ptx_find_variable(ptx, CHILD_QUEUE_VARIABLE);
    survey->has_queue = queue && reach->variables[queue->index];
    for (size_t i = 0; survey->has_queue && i < ptx->function_count; i++) {
        const PtxFunction *function = ptx->functions[i];
        if (!ptx_is_device_runtime(function)) list_runtime_calls(survey, function);
        if (!reach->functions[i]) continue;
        if (function->is_kernel && function->is_defined) VEC_PUSH(&survey->kernels, function);
        survey->reads_errors |=
            ptx_is_device_runtime(function) && strstr(function->name, "LastError");
    }
}

static KernelSurvey *make_survey(const Kernel *kernel, const PtxModule *ptx,
                                 const PtxFunction *function) {
    PtxReach reach = ptx_reach_with_children(ptx, function);
    KernelSurvey *survey = mem_alloc(sizeof *survey);
    survey->function = function;
    survey->owner = kernel->module;
    survey->code_notes = mem_alloc(sizeof *survey->code_notes);
    survey->module = *kernel->module;
    survey->module.ptx = ptx;
    for (size_t i = 0; i < ptx->variable_count; i++) {
        if (!needs_buffer(ptx, &reach, ptx->variables[i])) continue;
        VEC_PUSH(&survey->variables, variables_describe(&survey->module, ptx->variables[i]));
    }
    for (size_t i = 0; i < ptx->function_count; i++) {
        if (!reach.functions[i]) continue;
        survey->calls_allocator |= ptx_is_allocator(ptx->functions[i]);
    }
    survey->read_positions = positions_read_by_kernel(ptx, function);
    survey_launches(survey, ptx, &reach);
    survey->stored_words = stores_through_params(kernel->function);
    survey->inspected_words = stores_inspected_params(kernel->function);
    survey->follows_pointers = follows_pointers(kernel, survey);
    survey->syncs_grid = ptx_syncs_grid(ptx, function);
    survey->textures = ptx_texture_use(ptx, function);
    // Unoptimised code gets the same handles by longer ways.
    if (survey->textures.has_any && function != kernel->function)
        survey->textures.takes_only_arguments =
            ptx_texture_use(kernel->module->ptx, kernel->function).takes_only_arguments;
    ptx_reach_free(&reach);
    return survey;
}

const KernelSurvey *survey_of(Runtime *runtime, const Kernel *kernel, const PtxModule *ptx) {
    const PtxFunction *function = kernel->function;
    if (ptx != kernel->module->ptx) function = ptx_find_function(ptx, function->name);
    KernelSurvey *survey = table_find(&runtime->surveys, (const char *)&function, sizeof function);
    if (survey) return survey;
    survey = make_survey(kernel, ptx, function);
    *table_place(&runtime->surveys, (const char *)&survey->function, sizeof function) = survey;
    return survey;
}

void survey_forget_module(Runtime *runtime, const Module *module) {
    VEC(KernelSurvey *) found = {0};
    for (size_t i = 0; i < runtime->surveys.capacity; i++) {
        const TableSlot *slot = &runtime->surveys.slots[i];
        KernelSurvey *survey = slot->value;
        if (slot->key && survey->owner == module) VEC_PUSH(&found, survey);
    }
    VEC_EACH (each, &found) {
        KernelSurvey *survey = *each;
        table_remove(&runtime->surveys, (const char *)&survey->function, sizeof survey->function);
        VEC_FREE(&survey->variables);
        code_notes_free(survey->code_notes);
        free(survey->code_notes);
        VEC_FREE(&survey->kernels);
        VEC_FREE(&survey->runtime_calls);
        free(survey);
    }
    VEC_FREE(&found);
}
