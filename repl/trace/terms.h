// What a register holds, as an expression over the values of a Dataflow. Each instruction that
// computes with such registers makes a new term, and one that only moves keeps the term.
#pragma once

#include "trace/dataflow.h"

enum { TERM_LIMIT = 1 << 22, TERM_PARTS = 3 };

// Terms are numbered from 1. 0 stands for what no loaded value has gone into.
typedef struct Term {
    uint32_t parts[TERM_PARTS];
    uint32_t value; // that it is, in place of parts; or 0
    uint32_t kept;  // the value that it was last stored or shuffled as, or 0
    uint32_t visit;
    ScalarKind kind;
    bool is_literal;
} Term;

// Start with the first member.
typedef struct Terms {
    Dataflow *flow; // is cut when there are too many
    VEC(Term) all;
    uint32_t visits;
} Terms;

uint32_t terms_add(Terms *terms, Term term);
uint32_t terms_of_value(Terms *terms, uint32_t value);
uint32_t terms_join(Terms *terms, uint32_t term, uint32_t other);

// Gives `value`, which is about to be added to the flow, the sources that `term` has.
void terms_find_sources(Terms *terms, uint32_t term, DataflowValue *value);

// A map from numbers to those of terms or values. Zero is the empty one.
typedef struct NumberMap {
    struct NumberSlot {
        uint64_t key; // plus one
        uint32_t number;
    } * slots;
    size_t count, capacity;
} NumberMap;

// Until the next key is added. A new one is 0.
NEVER_NULL uint32_t *number_map_place(NumberMap *map, uint64_t key);
