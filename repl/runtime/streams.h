// The work that one grid has left in the queue, in an order that its streams allow, and what each
// launch of it is sure to come after.
#pragma once

#include "analysis/nested_races.h"
#include "base/table.h"
#include "compile/child_queue.h"

typedef struct StreamItem {
    const QueuedWork *work;
    VectorClock *before; // the call that asked for it
} StreamItem;

// Start from zero. With no race check, all its clocks are NULL.
typedef struct GridStreams {
    uint8_t *slots;
    VEC(StreamItem) items;
    size_t next;
    Table clocks;               // a StreamClock for each stream and event
    struct StreamClock *latest; // of the stream that has the launch under way, or NULL
    VectorClock *done;          // the grid, and all of its work that has ended
} GridStreams;

// Takes over `slots`, of which there are `count`. `races` has just watched the grid, or is NULL.
void streams_open(GridStreams *streams, uint8_t *slots, size_t count, size_t slot_bytes,
                  NestedRaces *races);
// The next launch, or NULL if none is left. `*after` is then a new reference.
const QueuedWork *streams_next_launch(GridStreams *streams, VectorClock **after);
// That launch has ended, with all that it led to.
void streams_end_launch(GridStreams *streams, VectorClock *end);
void streams_close(GridStreams *streams);

static inline size_t streams_pending(const GridStreams *streams) {
    return streams->items.count - streams->next;
}
