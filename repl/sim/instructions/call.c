// Calls and returns. Arguments and results are copied between the two frames' memory.
#include <string.h>

#include "sim/engine/findings.h"
#include "sim/engine/frame.h"
#include "sim/engine/gang.h"
#include "sim/engine/turn.h"
#include "sim/instructions/instructions.h"
#include "sim/instructions/runtime.h"

// A call through a pointer has that as its source.
typedef struct Call {
    const PtxOperand *results, *arguments; // lists of the caller's .param variables
    const Function *callee;
    const RuntimeFunction *runtime;
} Call;

static void copy_variable(const Mask *lanes, Frame *to, const PtxVariable *to_variable,
                          const Frame *from, const PtxVariable *from_variable) {
    size_t size = MIN(to_variable->size, from_variable->size), done = 0;
    size_t to_step = to->function->frame_bytes, from_step = from->function->frame_bytes;
    uint8_t *into = frame_memory(to, 0) + to_variable->offset;
    const uint8_t *bytes = from->memory + from_variable->offset;
    size_t first = mask_first(lanes), end = mask_last(lanes) + 1;
    bool is_dense = mask_count(*lanes) == end - first;
    for (; is_dense && done + 4 <= size; done += 4)
        for (size_t lane = first; lane < end; lane++)
            memcpy(into + lane * to_step + done, bytes + lane * from_step + done, 4);
    for (; done + 4 <= size; done += 4)
        EACH_LANE (lane, *lanes)
            memcpy(into + lane * to_step + done, bytes + lane * from_step + done, 4);
    for (; done < size; done++)
        EACH_LANE (lane, *lanes) into[lane * to_step + done] = bytes[lane * from_step + done];
}

static void enter(Gang *gang, const Op *op, const Function *callee, Mask lanes) {
    const Call *call = op->detail;
    Frame *frame = frame_enter(gang, callee, op, lanes);
    if (!frame) {
        findings_fault(gang, op, lanes, (Fault){.kind = FAULT_STACK_OVERFLOW});
        return;
    }
    for (size_t i = 0; i < MIN(call->arguments->count, callee->ptx->param_count); i++)
        copy_variable(&lanes, frame, callee->ptx->params[i], gang->frame,
                      call->arguments->items[i].variable);
    gang_add_path(gang, &lanes, frame, callee->ops, PATH_READY);
    worker_spend(gang->worker, callee->op_count + callee->frame_bytes / 4);
}

static const Op *run_call(Gang *gang, const Op *op) {
    enter(gang, op, ((const Call *)op->detail)->callee, gang->active);
    return NULL;
}

static const Function *function_of(const Program *program, const PtxFunction *ptx) {
    const Function *function = program->functions[(ptx->alias_of ? ptx->alias_of : ptx)->index];
    return function && !function->ptx->is_kernel ? function : NULL;
}

static const Function *function_at(const Program *program, uint64_t address) {
    for (size_t i = 0; i < program->module->function_count; i++)
        if (program->functions[i] && program->functions[i]->address == address)
            return function_of(program, program->functions[i]->ptx);
    return NULL;
}

static const Op *run_indirect_call(Gang *gang, const Op *op) {
    const Program *program = gang->block->grid->program;
    for (Mask left = gang->active; mask_any(left);) {
        uint64_t address = operand_lane(gang, op->sources, mask_first(&left));
        Mask lanes = {0};
        EACH_LANE (lane, left)
            if (operand_lane(gang, op->sources, lane) == address) mask_add(&lanes, lane);
        left = mask_without(left, lanes);
        const Function *callee = function_at(program, address);
        if (callee) {
            enter(gang, op, callee, lanes);
        } else {
            findings_fault(
                gang, op, lanes,
                (Fault){.kind = FAULT_OTHER,
                        .message = "a call through a pointer that leads to no function"});
        }
    }
    return NULL;
}

static const Op *run_runtime_call(Gang *gang, const Op *op) {
    const Call *call = op->detail;
    Worker *worker = gang->worker;
    worker->needs_turns |= call->runtime->needs_turn;
    if (call->runtime->needs_turn && !worker_take_turn(worker))
        return gang_park(gang, op, PATH_READY);
    EACH_LANE (lane, gang->active) {
        if (!worker_spend(worker, 1)) return gang_park(gang, op, PATH_READY);
        uint8_t *memory = frame_memory(gang->frame, lane);
        RuntimeCall one = {.gang = gang, .op = op, .lane = lane};
        for (size_t i = 0; i < MIN(call->arguments->count, RUNTIME_MAX_ARGUMENTS); i++) {
            const PtxVariable *argument = call->arguments->items[i].variable;
            memcpy(&one.arguments[i], memory + argument->offset, MIN(argument->size, 8));
        }
        call->runtime->run(&one);
        if (!call->results->count) continue;
        const PtxVariable *result = call->results->items->variable;
        memcpy(memory + result->offset, &one.result, MIN(result->size, 8));
    }
    return gang->warps ? op + 1 : NULL;
}

static const PtxOperand *variable_list(Lowering *lowering, const PtxOperand *list) {
    static const PtxOperand none = {.kind = PTX_OPERAND_LIST};
    if (!list || list->kind != PTX_OPERAND_LIST) return &none;
    for (size_t i = 0; i < list->count; i++) {
        const PtxOperand *item = &list->items[i];
        if (item->kind != PTX_OPERAND_VARIABLE ||
            lowering->program->addresses[item->variable->index] >> WINDOW_SHIFT != WINDOW_LOCAL ||
            item->variable->space != PTX_PARAM ||
            item->variable->function != lowering->function->ptx)
            lower_refuse(lowering, "calls that pass registers");
    }
    return list;
}

static void refuse_function(Lowering *lowering, const char *name) {
    lower_refuse(lowering, arena_printf(&lowering->program->arena,
                                        "calls of `%s`, which is not defined here", name));
}

// call {(results), }callee{, (arguments)}{, prototype}
void call_lower(Lowering *lowering) {
    const PtxInstruction *instruction = lowering->instruction;
    const PtxOperand *callee = ptx_callee(instruction);
    if (!callee) {
        lower_refuse(lowering, NULL);
        return;
    }
    const PtxOperand *first = instruction->operands, *end = first + instruction->operand_count;
    Call call = {variable_list(lowering, callee > first ? first : NULL),
                 variable_list(lowering, callee + 1 < end ? callee + 1 : NULL), NULL, NULL};
    Operands sources = {0};
    Handler *run = run_indirect_call;
    if (callee->kind == PTX_OPERAND_FUNCTION) {
        call.callee = function_of(lowering->program, callee->function);
        if (!call.callee) call.runtime = runtime_find(callee->function->name);
        if (!call.callee && !call.runtime) refuse_function(lowering, callee->function->name);
        run = call.callee ? run_call : run_runtime_call;
    } else {
        lower_append(lowering, &sources, lower_source(lowering, callee, PTX_U64));
    }
    lower_emit(lowering, run, NULL, &sources, LOWER_DETAIL(lowering, call))->flow = FLOW_PAUSE;
}

static const Op *run_return(Gang *gang, const Op *op) {
    (void)op;
    Frame *frame = gang->frame, *caller = frame->caller;
    const PtxFunction *ptx = frame->function->ptx;
    const PtxOperand *results = ((const Call *)frame->call->detail)->results;
    for (size_t i = 0; i < MIN(results->count, ptx->result_count); i++)
        copy_variable(&gang->active, caller, results->items[i].variable, frame, ptx->results[i]);
    gang_add_path(gang, &gang->active, caller, frame->call + 1, PATH_READY);
    frame_leave(gang->block, frame, gang->active);
    return NULL;
}

void call_lower_return(Lowering *lowering) {
    if (lowering->function->ptx->is_kernel) {
        control_lower_exit(lowering);
    } else {
        lower_emit(lowering, run_return, NULL, NULL, NULL)->flow = FLOW_END;
    }
}
