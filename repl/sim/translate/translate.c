#include "sim/translate/translate.h"

#include <string.h>

#include "sim/instructions/instructions.h"
#include "sim/translate/graph.h"
#include "sim/translate/loops.h"
#include "sim/translate/registers.h"
#include "sim/translate/traits.h"
#include "sim/translate/variables.h"

typedef struct Survey {
    uint32_t *mentions; // of each register
    bool *starts_run;   // for each instruction, and the end
    bool *has_label;
} Survey;

static void survey_operand(const Survey *survey, const PtxOperand *operand, unsigned depth) {
    if (operand->kind == PTX_OPERAND_REGISTER) survey->mentions[operand->index]++;
    if (operand->kind == PTX_OPERAND_LABEL)
        survey->starts_run[operand->index] = survey->has_label[operand->index] = true;
    for (size_t i = 0; depth < 2 && i < operand->count; i++)
        survey_operand(survey, &operand->items[i], depth + 1);
}

static Survey survey_function(Arena *scratch, const PtxFunction *function) {
    Survey survey = {ARENA_ARRAY(scratch, uint32_t, function->register_count),
                     ARENA_ARRAY(scratch, bool, function->instruction_count + 1),
                     ARENA_ARRAY(scratch, bool, function->instruction_count + 1)};
    survey.starts_run[0] = survey.starts_run[function->instruction_count] = true;
    for (size_t i = 0; i < function->instruction_count; i++) {
        const PtxInstruction *instruction = &function->instructions[i];
        survey_operand(&survey, &instruction->guard, 0);
        for (size_t j = 0; j < instruction->operand_count; j++)
            survey_operand(&survey, &instruction->operands[j], 0);
        PtxOpcode opcode = instruction->opcode;
        survey.starts_run[i + 1] |= opcode == PTX_OP_BRA || opcode == PTX_OP_BRX ||
                                    opcode == PTX_OP_CALL || opcode == PTX_OP_RET ||
                                    opcode == PTX_OP_EXIT || opcode == PTX_OP_TRAP;
    }
    return survey;
}

static void lower_run_count(Lowering *lowering, const Survey *survey, size_t index) {
    if (!lowering->program->extra_events.runs || !survey->starts_run[index]) return;
    uint32_t count = 1;
    while (!survey->starts_run[index + count]) count++;
    control_emit_count(lowering, count);
}

// A function may run off its end, and may have no instruction to blame for what happens there.
static void lower_end(Lowering *lowering) {
    const PtxFunction *ptx = lowering->function->ptx;
    PtxInstruction ret = {.opcode = PTX_OP_RET, .name = "ret", .function = ptx};
    if (!lowering->instruction) lowering->instruction = LOWER_DETAIL(lowering, ret);
    call_lower_return(lowering);
}

static void lower_instructions(Arena *scratch, Lowering *lowering) {
    const PtxFunction *ptx = lowering->function->ptx;
    Survey survey = survey_function(scratch, ptx);
    int32_t *starts = ARENA_ARRAY(scratch, int32_t, ptx->instruction_count + 1);
    lowering->mentions = survey.mentions;
    for (size_t i = 0; i < ptx->instruction_count; i++) {
        lowering->instruction = &ptx->instructions[i];
        if (survey.has_label[i] || lowering->first_certain == UINT32_MAX)
            lowering->first_certain = lowering->ops.count;
        lower_run_count(lowering, &survey, i);
        if (lowering->program->extra_events.steps) step_lower(lowering);
        instruction_lower(lowering);
        if (lowering->program->refusal) return;
        traits_note(lowering, starts[i]);
        starts[i + 1] = (int32_t)lowering->ops.count;
    }
    lower_end(lowering);
    VEC_EACH (use, &lowering->label_uses)
        lowering->ops.items[*use].target = starts[lowering->ops.items[*use].target];
    if (ptx->unknown_directive)
        lower_refuse(lowering, arena_printf(&lowering->program->arena, "the directive `%s`",
                                            ptx->unknown_directive));
}

static void finish_function(Arena *scratch, Lowering *lowering, Function *function) {
    OpList *ops = &lowering->ops;
    registers_fold_constants(scratch, lowering);
    registers_drop_unused(scratch, lowering);
    registers_loosen_nans(scratch, lowering);
    graph_lay_out(scratch, ops);
    Loop *loops = loops_find(scratch, lowering);
    registers_assign(scratch, lowering, function);
    loops_keep_carried(loops, ops);
    function->loops = loops;
    for (size_t i = 0; i < ops->count; i++) ops->items[i].target -= (int32_t)i;
    function->ops = arena_copy(&lowering->program->arena, ops->items, ops->count * sizeof(Op));
    function->op_count = ops->count;
}

static void translate_function(Program *program, Function *function) {
    const PtxFunction *ptx = function->ptx;
    Arena scratch = {0};
    Contraction *contractions = contraction_find(program->module, ptx);
    Lowering lowering = {.program = program,
                         .function = function,
                         .contractions = contractions,
                         .factors = ARENA_ARRAY(&scratch, Factors, ptx->instruction_count),
                         .register_count = 2 * ptx->register_count};
    lowering.carry = lower_temporary(&lowering, WIDTH_PREDICATE);
    lowering.allocated = lower_temporary(&lowering, WIDTH_WIDE);
    lower_instructions(&scratch, &lowering);
    if (!program->refusal) finish_function(&scratch, &lowering, function);
    VEC_FREE(&lowering.ops);
    VEC_FREE(&lowering.label_uses);
    VEC_FREE(&lowering.last_writes);
    free(contractions);
    arena_free(&scratch);
}

static void list_functions(Program *program, const PtxReach *reach) {
    const PtxModule *module = program->module;
    program->functions = ARENA_ARRAY(&program->arena, Function *, module->function_count);
    for (size_t i = 0; i < module->function_count; i++) {
        const PtxFunction *ptx = module->functions[i];
        if (!reach->functions[i] || !ptx->is_defined) continue;
        program->functions[i] = ARENA_NEW(&program->arena, Function);
        *program->functions[i] = (Function){
            .ptx = ptx, .address = ptx_function_pointer(ptx), .number = program->function_count++};
    }
}

Program *translate_kernel(const PtxModule *module, const PtxFunction *kernel, const PtxReach *reach,
                          const uint64_t *addresses, ExtraEvents extra_events) {
    Program *program = mem_alloc(sizeof *program);
    *program = (Program){.module = module, .extra_events = extra_events};
    program->addresses =
        arena_copy(&program->arena, addresses, module->variable_count * sizeof *addresses);
    list_functions(program, reach);
    program->kernel = program->functions[kernel->index];
    variables_place(program, reach);
    if (kernel->has_clusters) program->refusal = "thread block clusters";
    for (size_t i = 0; i < program->module->function_count && !program->refusal; i++)
        if (program->functions[i]) translate_function(program, program->functions[i]);
    if (program->refusal && !program->refused && kernel->instruction_count)
        program->refused = kernel->instructions;
    return program;
}

void translate_free(Program *program) {
    VEC_FREE(&program->constants);
    VEC_FREE(&program->param_constants);
    VEC_FREE(&program->shared);
    arena_free(&program->arena);
    free(program);
}
