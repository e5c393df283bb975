// The arrows that lead into one row of a flow.
#pragma once

#include "show/flow_rows.h"

typedef struct FlowLink {
    size_t to;        // a slot of the row
    uint32_t source;  // the value
    size_t from_row;  // among the shown rows
    size_t from;      // a slot of that row, or SIZE_MAX if its column is left out
    int64_t distance; // in columns, from where it ends to where it starts
} FlowLink;

typedef struct FlowLinks {
    VEC(FlowLink) all;
    size_t example; // the one slot whose arrows are drawn, where all would be too many; or SIZE_MAX
    bool is_straight; // it is one step of several, and only copies each value from straight above
    bool has_idle;    // some values of the step are never used, and get no arrows
    uint64_t stride;  // the distance of every arrow that is not straight, if they agree; else 0
    size_t thread_count;
} FlowLinks;

// Into shown row `index`, which is a step. If a value has more than `most`, only an example keeps
// its own. The caller frees `all`.
FlowLinks flow_links_find(const FlowRows *rows, size_t index, size_t most);

static inline bool flow_is_idle(const FlowLinks *links, const DataflowValue *value) {
    return links->has_idle && !value->is_live;
}
