// Where each value that some blocks wrote came from: a graph whose nodes are the successive values
// of elements, and the values that lanes passed to each other.
#pragma once

#include "trace/trace.h"

enum { DATAFLOW_VALUE_LIMIT = 1 << 20 };
enum { DATAFLOW_STRUCT_BYTES = 16, DATAFLOW_FIELDS = 4 }; // the most of a struct that has values

// The first two of a Dataflow's arrays.
enum {
    DATAFLOW_TARGET, // the one that was asked about
    DATAFLOW_LANES,  // registers that were shuffled; an element is a thread
};

typedef struct DataflowArray {
    const char *name;
    MemorySpace space;
    Shape shape;
    const Type *type; // of an element, or NULL
    uint64_t element_size;
} DataflowArray;

typedef VEC(uint32_t) ValueList;

// Values are numbered from 1, and each comes after its sources.
typedef struct DataflowValue {
    uint32_t array;
    uint64_t element;
    Scalar number;
    bool is_known;
    uint8_t bytes[DATAFLOW_STRUCT_BYTES]; // of a struct, which has no `number`
    uint16_t known_bytes;                 // a bit for each
    bool is_initial; // it was there before; the rest then tells of its first load
    bool is_copy;    // of its one source
    bool is_atomic;
    bool is_read;
    bool is_live;    // it is stored in global memory, or goes into something that is
    uint64_t thread; // as trace.h numbers them
    uint32_t line;
    uint32_t phase; // the barriers that its block had passed
    uint32_t level; // the steps before it in that phase
    uint32_t tick;  // the times that its warp had met, at __syncwarp or a shuffle
    uint32_t first_source, source_count;
    uint32_t visit; // for searches
} DataflowValue;

typedef struct Dataflow {
    Trace *trace; // for its shape and its lines
    VEC(DataflowArray) arrays;
    VEC(DataflowValue) values;
    ValueList sources;
    uint64_t first_block, block_count;
    bool is_cut;              // it reached a limit, and lacks what came later
    bool misses_other_blocks; // which run at the same time, and may write what these read
    uint32_t visits;
} Dataflow;

void dataflow_free(Dataflow *flow); // NULL is fine

static inline const uint32_t *dataflow_sources(const Dataflow *flow, const DataflowValue *value) {
    return value->source_count ? flow->sources.items + value->first_source : NULL;
}

static inline bool dataflow_is_global(const Dataflow *flow, uint32_t array) {
    MemorySpace space = flow->arrays.items[array].space;
    return space == SPACE_GLOBAL || space == SPACE_CONSTANT;
}

// Adds to `found` what `value` came from, by any path: the nearest values of `array`, or with
// DATAFLOW_INPUTS the initial values, or with DATAFLOW_ANYWHERE all on the way.
enum { DATAFLOW_INPUTS = INT32_MAX, DATAFLOW_ANYWHERE = INT32_MAX - 1 };
void dataflow_trace_back(Dataflow *flow, uint32_t value, uint32_t array, ValueList *found);

// The value of a scalar, or of one number in a struct.
typedef struct DataflowField {
    Scalar number;
    bool is_known;
} DataflowField;

// Gives how many there are: none for a pointer, or for a struct that is too large.
size_t dataflow_fields(const Dataflow *flow, const DataflowValue *value,
                       DataflowField fields[DATAFLOW_FIELDS]);

// "tile[3][4]", or "lanes[37]" for the register of a thread.
void dataflow_put_place(Text *text, const Dataflow *flow, const DataflowValue *value);
