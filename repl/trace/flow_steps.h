// The part of a Dataflow that has to do with one array, as steps in time.
#pragma once

#include "trace/dataflow.h"

// Values of one array that were written together, in order of element and then of time.
typedef struct FlowStep {
    uint32_t array;
    uint32_t phase;
    const uint32_t *values;
    size_t count;
} FlowStep;

// It borrows the flow, and lives in an arena.
typedef struct FlowSteps {
    Dataflow *flow;
    uint32_t subject;  // the target, or if that is only read, the first array that it goes into
    bool feeds_itself; // values of the subject come from others of it
    const bool *is_upstream; // for each array, whether it is the subject or goes into it
    const FlowStep *items;
    size_t count;
} FlowSteps;

// There are no steps if the blocks neither wrote the target, nor anything that came from it.
FlowSteps flow_steps_find(Arena *arena, Dataflow *flow);

static inline const DataflowValue *flow_step_value(const FlowSteps *steps, const FlowStep *step,
                                                   size_t index) {
    return &steps->flow->values.items[step->values[index]];
}
