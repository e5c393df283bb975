#include "analysis/overrun.h"

#include <inttypes.h>
#include <string.h>

uint64_t overrun_threads_along(const Overrun *overrun, int axis) {
    const Launch *launch = overrun->diagnostics->launch;
    return dim3_along(launch->grid, axis) * dim3_along(launch->block, axis);
}

uint64_t overrun_varying_inputs(const Overrun *overrun) {
    const Launch *launch = overrun->diagnostics->launch;
    uint64_t inputs = 0;
    for (int axis = 0; axis < AXES; axis++) {
        bool thread_counts = !overrun->is_even || overrun->thread_steps[axis];
        bool block_counts = !overrun->is_even || overrun->block_steps[axis];
        if (thread_counts && dim3_along(launch->block, axis) > 1)
            inputs |= (uint64_t)INPUT_THREAD_X << axis;
        if (block_counts && dim3_along(launch->grid, axis) > 1)
            inputs |= (uint64_t)INPUT_BLOCK_X << axis;
    }
    return inputs & overrun->model->address.inputs;
}

uint64_t overrun_untested_inputs(const Overrun *overrun) {
    return overrun_varying_inputs(overrun) & ~overrun->model->guard_inputs;
}

bool overrun_is_one_dimensional(const Overrun *overrun) {
    return overrun->is_even && !(overrun_varying_inputs(overrun) & ~inputs_of_axis(0));
}

// Whether each block along an axis starts where the one before ends, or the index ignores blocks.
static bool blocks_continue(const Overrun *overrun, int axis) {
    if (!(overrun_varying_inputs(overrun) >> axis & INPUT_BLOCK_X)) return true;
    uint64_t threads = dim3_along(overrun->diagnostics->launch->block, axis);
    return (uint64_t)overrun->block_steps[axis] == overrun->thread_steps[axis] * threads;
}

bool overrun_follows_threads(const Overrun *overrun) {
    if (!overrun_is_one_dimensional(overrun) || overrun->thread_steps[0] != 1) return false;
    return blocks_continue(overrun, 0);
}

bool overrun_is_integer_among(const Overrun *overrun, size_t argument, uint64_t inputs) {
    return !overrun->arguments[argument].is_pointer && (inputs & input_of_argument(argument));
}

const char *overrun_argument_equal_to(const Overrun *overrun, int64_t value, uint64_t inputs) {
    for (size_t i = 0; i < overrun->argument_count; i++) {
        const ContextArgument *argument = &overrun->arguments[i];
        if (overrun_is_integer_among(overrun, i, inputs) && argument->value == (uint64_t)value)
            return argument->name;
    }
    return NULL;
}

bool overrun_multiplies_index(const Overrun *overrun, size_t argument) {
    int64_t step;
    if (!overrun_is_integer_among(overrun, argument, overrun->model->address.inputs)) return false;
    if (!access_model_step(overrun->model, input_of_argument(argument), &step)) return false;
    if (step != 1) return step > 1;
    int64_t value = (int64_t)overrun->arguments[argument].value;
    for (int axis = 0; axis < AXES; axis++)
        if (overrun->thread_steps[axis] == value || overrun->block_steps[axis] == value)
            return true;
    return false;
}

static int axis_with_unit_step(const Overrun *overrun) {
    for (int axis = 0; overrun->is_even && axis < AXES; axis++)
        if (overrun->thread_steps[axis] == 1 && overrun_threads_along(overrun, axis) > 1)
            return axis;
    return -1;
}

bool overrun_find_row_axis(const Overrun *overrun, int *axis, int64_t *step) {
    int column_axis = axis_with_unit_step(overrun);
    if (column_axis != 0 && column_axis != 1) return false;
    if (!blocks_continue(overrun, 0) || !blocks_continue(overrun, 1)) return false;
    *axis = 1 - column_axis;
    *step = overrun->thread_steps[*axis];
    return *step > 1 && overrun_threads_along(overrun, *axis) > 1;
}

void overrun_put_element(Overrun *overrun, int64_t index) {
    uint64_t size = overrun->subject->element_size;
    object_put_element(&overrun->advice, overrun->subject, (int64_t)(index * size), size);
}

void overrun_put_number(Overrun *overrun, int64_t value, uint64_t inputs) {
    const char *name = overrun_argument_equal_to(overrun, value, inputs);
    if (name) text_printf(&overrun->advice, "`%s` = ", name);
    text_printf(&overrun->advice, "%" PRId64, value);
}

void overrun_put_test(Overrun *overrun) {
    text_puts(&overrun->advice, "The test");
    describe_line_number(&overrun->advice,
                         context_line(overrun->diagnostics, overrun->model->guard),
                         context_line(overrun->diagnostics, overrun->model->fault->instruction));
}

void overrun_put_bound(Overrun *overrun) {
    const char *name = overrun_argument_equal_to(overrun, overrun->count, UINT64_MAX);
    bool is_n_taken = false;
    for (size_t i = 0; i < overrun->argument_count; i++)
        is_n_taken |= !strcmp(overrun->arguments[i].name, "n");
    if (name)
        text_puts(&overrun->advice, name);
    else if (is_n_taken || overrun->model->fault->space != SPACE_GLOBAL)
        text_printf(&overrun->advice, "%" PRId64, overrun->count);
    else
        text_putc(&overrun->advice, 'n');
}

void overrun_put_guard(Overrun *overrun) {
    text_puts(&overrun->advice, " Guard the access with `if (i < ");
    overrun_put_bound(overrun);
    text_puts(&overrun->advice, ")`.");
}

Overrun overrun_study(AccessModel *model, int64_t index) {
    const MemoryObject *subject = model->subject;
    Overrun overrun = {.model = model,
                       .diagnostics = model->diagnostics,
                       .subject = subject,
                       .arguments = model->arguments,
                       .argument_count = model->thread.argument_count,
                       .index = index,
                       .count = (int64_t)(subject->bytes / subject->element_size),
                       .is_even = model->is_exact};
    for (int axis = 0; axis < AXES; axis++) {
        uint64_t thread = (uint64_t)INPUT_THREAD_X << axis, block = (uint64_t)INPUT_BLOCK_X << axis;
        overrun.is_even &= access_model_step(model, thread, &overrun.thread_steps[axis]);
        overrun.is_even &= access_model_step(model, block, &overrun.block_steps[axis]);
    }
    int64_t loop_step = model->loop_bytes / (int64_t)subject->element_size;
    if (loop_step > 1 && overrun_argument_equal_to(&overrun, loop_step, model->address.inputs))
        overrun.loop_step = loop_step;
    return overrun;
}
