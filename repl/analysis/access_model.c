#include "analysis/access_model.h"

#include <string.h>

#include "analysis/sites.h"
#include "ptx/paths.h"

// Instructions followed: for the faulting thread, for one range, and for one model in all.
enum { PATH_STEPS = 1 << 19, RANGE_STEPS = 1 << 21, MODEL_STEPS = 1 << 23 };
enum { MAX_MARKED_ELEMENTS = 1 << 20 };

// Following a thread

static const PtxFunction *kernel_of(const AccessModel *model) {
    return model->diagnostics->launch->kernel;
}

// The branch that `instruction` takes, or whether it runs. Unknown values lead towards the access.
static bool passes_guard(const AccessModel *model, const PtxInstruction *instruction) {
    if (instruction->guard.kind == PTX_OPERAND_NONE) return true;
    IndexValue guard = index_math_read(&model->thread, &instruction->guard);
    if (index_value_is_known(&guard)) return guard.bits;
    ptrdiff_t target = ptx_branch_target(instruction);
    if (target < 0) return ptx_address(instruction);
    size_t next = ptx_position(instruction) + 1;
    if (model->distances[target] == model->distances[next]) return (size_t)target > next;
    return model->distances[target] < model->distances[next];
}

// Executes `instruction`, and gives the one that follows it. NULL at the end, or with no steps
// left.
static const PtxInstruction *advance(AccessModel *model, const PtxInstruction *instruction) {
    if (--model->steps_left <= 0) return NULL;
    size_t next = ptx_position(instruction) + 1;
    switch (instruction->opcode) {
    case PTX_OP_BRA:
        if (passes_guard(model, instruction)) next = ptx_branch_target(instruction);
        break;
    case PTX_OP_BRX: model->steps_left = 0; return NULL;
    case PTX_OP_RET:
    case PTX_OP_EXIT:
    case PTX_OP_TRAP:
        if (passes_guard(model, instruction)) return NULL;
        break;
    default: index_math_execute(&model->thread, instruction);
    }
    const PtxFunction *kernel = kernel_of(model);
    return next < kernel->instruction_count ? &kernel->instructions[next] : NULL;
}

static bool points_into_subject(const AccessModel *model, const IndexValue *address) {
    const PtxVariable *variable = address->pointer.variable;
    if (model->local) return variable == model->local->depot;
    const char *symbol = model->fault->symbol;
    const ContextBuffer *buffer = model->subject ? model->subject->buffer : NULL;
    if (!symbol && buffer) symbol = buffer->symbol;
    if (variable) return symbol && !strcmp(variable->name, symbol);
    const ContextArgument *argument = address->pointer.argument;
    return argument && buffer && argument->value - buffer->address <= buffer->bytes;
}

// In bytes from the start of the subject.
static int64_t offset_of(const AccessModel *model, const IndexValue *address) {
    if (model->local) return (int64_t)(address->bits - model->local->variable.offset);
    if (address->pointer.variable) return (int64_t)address->bits;
    return (int64_t)(address->bits - model->subject->buffer->address);
}

static bool is_faulting_address(const AccessModel *model, const IndexValue *address) {
    const Fault *fault = model->fault;
    uint64_t expected = fault->address;
    if (model->local) expected += model->local->variable.offset;
    if (address->pointer.variable && !fault->symbol && points_into_subject(model, address))
        expected -= model->subject->buffer->address;
    return address->bits == expected;
}

// The faulting thread's path

static bool is_same_instruction(const PtxInstruction *instruction, const void *other) {
    return instruction == other;
}

// Whether one way out of `branch` avoids the access, or it closes a loop around the access.
static bool controls_access(AccessModel *model, const PtxInstruction *branch) {
    const PtxInstruction *access = model->fault->instruction;
    ptrdiff_t target = ptx_branch_target(branch);
    if (target < 0) return branch == access || branch->opcode == PTX_OP_RET;
    if ((size_t)target <= ptx_position(access) && access < branch) return true;
    model->steps_left -= (int64_t)kernel_of(model)->instruction_count;
    int32_t *distances = ptx_distances(access, is_same_instruction, branch);
    bool controls =
        distances[target] == PTX_NO_PATH || distances[ptx_position(branch) + 1] == PTX_NO_PATH;
    free(distances);
    return controls;
}

// `conditions` has the latest value of each instruction's guard, or zero.
static void find_guards(AccessModel *model, const IndexValue *conditions) {
    const PtxFunction *kernel = kernel_of(model);
    int most_shared = -1;
    for (size_t i = 0; i < kernel->instruction_count && model->steps_left > 0; i++) {
        const IndexValue *condition = &conditions[i];
        if (!condition->inputs || !controls_access(model, &kernel->instructions[i])) continue;
        model->guard_inputs |= condition->inputs;
        model->guard_ties |= condition->ties;
        int shared = __builtin_popcountll(condition->inputs & model->address.inputs);
        if (shared <= most_shared) continue;
        most_shared = shared;
        model->guard = &kernel->instructions[i];
        model->guard_data_at = condition->data_at;
    }
}

// Whether it is the faulting access, or a copy that unrolling made of it, with a known address.
static bool read_round(const AccessModel *model, const PtxInstruction *at, IndexValue *address) {
    const PtxInstruction *access = model->fault->instruction;
    if (at->opcode != access->opcode || !site_same_source(at, access, false)) return false;
    *address = index_math_read(&model->thread, ptx_address(at));
    return index_value_is_known(address) && points_into_subject(model, address);
}

static bool follow_to_fault(AccessModel *model, IndexValue *conditions) {
    IndexValue round, previous = {.inputs = INPUT_UNKNOWN};
    const PtxInstruction *access = model->fault->instruction;
    const PtxInstruction *at = kernel_of(model)->instructions;
    for (; at && model->path.count < PATH_STEPS; at = advance(model, at)) {
        if (at->guard.kind != PTX_OPERAND_NONE)
            conditions[ptx_position(at)] = index_math_read(&model->thread, &at->guard);
        if (read_round(model, at, &round)) {
            if (index_value_is_known(&previous))
                model->loop_bytes = (int64_t)(round.bits - previous.bits);
            previous = round;
        }
        if (at == access && passes_guard(model, at)) {
            model->address = index_math_read(&model->thread, ptx_address(at));
            if (!index_value_is_known(&model->address)) return true;
            if (is_faulting_address(model, &model->address)) return true;
        }
        VEC_PUSH(&model->path, at);
    }
    return false;
}

void access_model_open(AccessModel *model, const DiagnosticContext *diagnostics, const Fault *fault,
                       const MemoryObject *subject) {
    *model = (AccessModel){.diagnostics = diagnostics, .fault = fault, .subject = subject};
    const PtxFunction *kernel = diagnostics->launch->kernel;
    const PtxInstruction *access = fault->instruction;
    if (diagnostics->elements || access->function != kernel || !ptx_address(access)) return;

    size_t count;
    const ContextArgument *arguments = diagnostics->list_arguments(diagnostics->context, &count);
    model->arguments = mem_alloc((count + 1) * sizeof *arguments);
    for (size_t i = 0; i < count; i++) model->arguments[i] = arguments[i];
    model->thread =
        (IndexThread){.launch = diagnostics->launch,
                      .arguments = model->arguments,
                      .argument_count = count,
                      .block = fault->block,
                      .thread = fault->thread,
                      .registers = mem_alloc((kernel->register_count + 1) * sizeof(IndexValue))};
    if (fault->symbol) model->local = ptx_find_local(diagnostics->ptx, fault->symbol);
    model->distances = ptx_distances(access, NULL, NULL);
    model->steps_left = MODEL_STEPS;

    IndexValue *conditions = mem_alloc(kernel->instruction_count * sizeof *conditions);
    bool is_reached = follow_to_fault(model, conditions);
    if (is_reached) find_guards(model, conditions);
    free(conditions);
    if (!is_reached || model->steps_left <= 0) return;

    model->is_reached = true;
    model->is_in_loop = ptx_leads_to(access, access, NULL, NULL);
    if (!subject) return;
    // A function's local arrays lie together in one variable.
    if (fault->space == SPACE_LOCAL && subject->bytes != fault->symbol_size) return;
    model->is_exact =
        index_value_is_known(&model->address) && points_into_subject(model, &model->address);
}

void access_model_close(AccessModel *model) {
    free(model->arguments);
    free(model->thread.registers);
    free(model->distances);
    VEC_FREE(&model->path);
}

// Steps

static uint32_t *axis_of(Dim3 *vector, int axis) {
    uint32_t *parts[] = {&vector->x, &vector->y, &vector->z};
    return parts[axis];
}

static void add_to_input(AccessModel *model, uint64_t input, int64_t amount) {
    int bit = __builtin_ctzll(input);
    if (input & INPUT_THREAD)
        *axis_of(&model->thread.thread, bit) += amount;
    else if (input & INPUT_BLOCK)
        *axis_of(&model->thread.block, bit - 3) += amount;
    else
        model->arguments[bit - INPUT_FIRST_ARGUMENT].value += amount;
}

// How far the address moves if the faulting thread goes the same way with one input changed.
static int64_t bytes_moved(AccessModel *model, uint64_t input, int64_t amount) {
    model->thread.block = model->fault->block;
    model->thread.thread = model->fault->thread;
    add_to_input(model, input, amount);
    VEC_EACH (instruction, &model->path) index_math_execute(&model->thread, *instruction);
    add_to_input(model, input, -amount);
    IndexValue address = index_math_read(&model->thread, ptx_address(model->fault->instruction));
    return (int64_t)(address.bits - model->address.bits);
}

bool access_model_step(AccessModel *model, uint64_t input, int64_t *step) {
    *step = 0;
    if (!model->is_exact) return false;
    if (!(model->address.inputs & input)) return true;
    int64_t bytes = bytes_moved(model, input, 1);

    // A remainder, a shift or a `min` shows as an uneven step at one of these distances.
    Dim3 thread = model->fault->thread, block = model->fault->block;
    int bit = __builtin_ctzll(input);
    int64_t amounts[] = {2, 2};
    if (input & INPUT_THREAD) {
        Dim3 size = model->diagnostics->launch->block;
        amounts[0] = -(int64_t)*axis_of(&thread, bit);
        amounts[1] = amounts[0] + *axis_of(&size, bit) - 1;
    } else if (input & INPUT_BLOCK) {
        amounts[0] = -(int64_t)*axis_of(&block, bit - 3);
    }
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        if ((uint64_t)bytes_moved(model, input, amounts[i]) != (uint64_t)bytes * amounts[i])
            return false;

    int64_t element_size = (int64_t)model->subject->element_size;
    if (bytes % element_size) return false;
    *step = bytes / element_size;
    return true;
}

// Ranges

typedef struct Survey {
    AccessModel *model;
    bool takes_all_lines;
    bool must_fit;
    bool has_failed;
    bool has_long_threads; // so that only those at the corners of a block are followed
    uint64_t count;        // of the subject's elements
    bool *is_used;         // for each of them; or NULL
    AccessRange range;
} Survey;

static bool is_surveyed(const Survey *survey, const PtxInstruction *instruction) {
    const PtxInstruction *access = survey->model->fault->instruction;
    if (survey->model->local) return instruction == access; // its neighbours share the depot
    if (survey->takes_all_lines) return ptx_address(instruction);
    return instruction->opcode == access->opcode && site_same_source(instruction, access, true);
}

static bool note_access(Survey *survey, const PtxInstruction *instruction) {
    AccessModel *model = survey->model;
    IndexValue address = index_math_read(&model->thread, ptx_address(instruction));
    if (!points_into_subject(model, &address)) return false;
    if (!index_value_is_known(&address)) {
        survey->has_failed = true;
        return false;
    }
    uint64_t size = MAX(ptx_type_size(instruction->types[0]) * instruction->vector, 1);
    int64_t offset = offset_of(model, &address);
    int64_t first = object_index(model->subject, offset);
    int64_t last = object_index(model->subject, (int64_t)(offset + size - 1));
    survey->range.lowest = MIN(survey->range.lowest, first);
    survey->range.highest = MAX(survey->range.highest, last);

    bool fits = first >= 0 && (uint64_t)last < survey->count;
    if (survey->must_fit && !fits) survey->has_failed = true;
    for (int64_t i = first; fits && survey->is_used && i <= last; i++) survey->is_used[i] = true;
    return true;
}

// Whether the thread makes the access.
static bool survey_thread(Survey *survey, Dim3 block, Dim3 thread) {
    AccessModel *model = survey->model;
    model->thread.block = block;
    model->thread.thread = thread;
    uint64_t visits = 0;
    const PtxInstruction *at = kernel_of(model)->instructions;
    for (; at && !survey->has_failed; at = advance(model, at))
        if (is_surveyed(survey, at) && passes_guard(model, at)) visits += note_access(survey, at);
    if (model->steps_left <= 0) survey->has_failed = true;
    if (!visits) return false;

    AccessRange *range = &survey->range;
    range->most_visits = MAX(range->most_visits, visits);
    Dim3 size = model->diagnostics->launch->block;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t start = (uint64_t)*axis_of(&block, axis) * *axis_of(&size, axis);
        uint64_t position = start + *axis_of(&thread, axis);
        range->first[axis] = MIN(range->first[axis], position);
        range->last[axis] = MAX(range->last[axis], position);
    }
    return true;
}

// Follows one thread of `block`, or one block. It gives whether the access is made.
typedef bool Visit(Survey *survey, Dim3 block, Dim3 index);

// The last index along an axis at which the access is made, by bisection from 0.
static uint32_t last_busy(Survey *survey, Visit *visit, Dim3 block, Dim3 size, int axis) {
    Dim3 index = {0};
    uint32_t busy = 0;
    uint32_t idle = dim3_along(size, axis);
    for (uint32_t next = idle - 1; next > busy; next = busy + (idle - busy) / 2) {
        *axis_of(&index, axis) = next;
        if (visit(survey, block, index))
            busy = next;
        else
            idle = next;
    }
    return busy;
}

// Visits the corners of the box in which the access is made.
static bool visit_corners(Survey *survey, Visit *visit, Dim3 block, Dim3 size) {
    Dim3 last;
    for (int axis = 0; axis < 3; axis++)
        *axis_of(&last, axis) = last_busy(survey, visit, block, size, axis);
    Dim3 corners = {1 + (last.x > 0), 1 + (last.y > 0), 1 + (last.z > 0)};
    bool found = false;
    for (uint64_t rank = 0; rank < dim3_volume(corners); rank++) {
        Dim3 at = dim3_index(corners, rank);
        found |= visit(survey, block, (Dim3){at.x * last.x, at.y * last.y, at.z * last.z});
    }
    return found;
}

static bool survey_block(Survey *survey, Dim3 unused, Dim3 block) {
    (void)unused;
    Dim3 size = survey->model->diagnostics->launch->block;
    if (survey->has_long_threads) return visit_corners(survey, survey_thread, block, size);
    bool found = false;
    for (uint64_t rank = 0; rank < dim3_volume(size) && !survey->has_failed; rank++)
        found |= survey_thread(survey, block, dim3_index(size, rank));
    return found;
}

// The first thread and the faulting one show how much of the launch the steps will pay for.
static void survey_launch(Survey *survey) {
    enum { BLOCKS_FOR_CORNERS = 32 };
    AccessModel *model = survey->model;
    Dim3 grid = model->diagnostics->launch->grid;
    int64_t steps_before = model->steps_left;
    survey_thread(survey, (Dim3){0}, (Dim3){0});
    survey_thread(survey, model->fault->block, model->fault->thread);
    uint64_t thread_steps = (steps_before - model->steps_left) / 2 + 1;
    uint64_t blocks = RANGE_STEPS / thread_steps / dim3_volume(model->diagnostics->launch->block);

    if (dim3_volume(grid) <= blocks / 2) {
        for (uint64_t rank = 0; rank < dim3_volume(grid); rank++)
            survey_block(survey, (Dim3){0}, dim3_index(grid, rank));
        survey->range.is_whole = true;
        return;
    }
    survey->has_long_threads = blocks < BLOCKS_FOR_CORNERS;
    visit_corners(survey, survey_block, (Dim3){0}, grid);
}

static bool has_gaps(const Survey *survey) {
    for (uint64_t i = MAX(survey->range.lowest, 0); i < survey->count; i++)
        if (!survey->is_used[i]) return true;
    return false;
}

static AccessRange run_survey(Survey survey) {
    AccessModel *model = survey.model;
    if (!model->is_exact || (model->guard_inputs & INPUT_UNKNOWN)) return (AccessRange){0};
    survey.count = model->subject->bytes / model->subject->element_size;
    if (survey.count <= MAX_MARKED_ELEMENTS) survey.is_used = mem_alloc(survey.count + 1);
    survey.range = (AccessRange){
        .lowest = INT64_MAX, .highest = INT64_MIN, .first = {UINT64_MAX, UINT64_MAX, UINT64_MAX}};

    int64_t held_back = MAX(model->steps_left - RANGE_STEPS, 0);
    model->steps_left -= held_back;
    survey_launch(&survey);
    model->steps_left += held_back;

    AccessRange range = survey.range;
    range.is_known = !survey.has_failed && range.most_visits;
    if (!survey.is_used) range.is_whole = false;
    if (range.is_known && range.is_whole) range.has_gaps = has_gaps(&survey);
    free(survey.is_used);
    return range.is_known ? range : (AccessRange){0};
}

AccessRange access_model_range(AccessModel *model) {
    return run_survey((Survey){.model = model});
}

AccessRange access_model_kernel_range(AccessModel *model) {
    return run_survey((Survey){.model = model, .takes_all_lines = true});
}

AccessRange access_model_try(AccessModel *model, size_t argument, uint64_t value) {
    uint64_t given = model->arguments[argument].value;
    model->arguments[argument].value = value;
    AccessRange range = run_survey((Survey){.model = model, .must_fit = true});
    model->arguments[argument].value = given;
    return range;
}
