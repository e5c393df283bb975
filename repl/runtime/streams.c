#include "runtime/streams.h"

#include "base/order.h"

typedef struct StreamKey {
    uint64_t handle, block, thread;
} StreamKey;

typedef struct StreamClock {
    StreamKey key;
    VectorClock *clock;
} StreamClock;

static bool is_tail(const QueuedWork *work) {
    return work->stream == QUEUE_STREAM_TAIL;
}

// The order of the calls suits every stream and event. Tail launches wait for all the rest.
static int compare_items(const void *left, const void *right) {
    const QueuedWork *a = ((const StreamItem *)left)->work;
    const QueuedWork *b = ((const StreamItem *)right)->work;
    if (is_tail(a) != is_tail(b)) return ORDER(is_tail(a), is_tail(b));
    return ORDER(a->order, b->order);
}

void streams_open(GridStreams *streams, uint8_t *slots, size_t count, size_t slot_bytes,
                  NestedRaces *races) {
    streams->slots = slots;
    if (races) streams->done = nested_races_at_end(races);
    for (size_t i = 0; i < count; i++) {
        const QueuedWork *work = (const QueuedWork *)(slots + i * slot_bytes);
        if (!work->order) continue;
        VEC_PUSH(&streams->items,
                 (StreamItem){work, races ? nested_races_at_request(races, i) : NULL});
    }
    if (streams->items.count)
        qsort(streams->items.items, streams->items.count, sizeof(StreamItem), compare_items);
}

static StreamClock *clock_of(GridStreams *streams, StreamKey key) {
    StreamClock *clock = table_find(&streams->clocks, (const char *)&key, sizeof key);
    if (clock) return clock;
    clock = mem_alloc(sizeof *clock);
    clock->key = key;
    *table_place(&streams->clocks, (const char *)&clock->key, sizeof key) = clock;
    return clock;
}

// Each block has a default stream of its own.
static StreamClock *stream_of(GridStreams *streams, const QueuedWork *work) {
    StreamKey key = {.handle = work->stream};
    if (work->stream <= QUEUE_STREAM_LEGACY) key = (StreamKey){0, .block = work->block};
    if (work->stream == QUEUE_STREAM_PER_THREAD)
        key = (StreamKey){work->stream, work->block, work->thread};
    return clock_of(streams, key);
}

static void use_event(GridStreams *streams, const StreamItem *item) {
    StreamClock *stream = stream_of(streams, item->work);
    StreamClock *event = clock_of(streams, (StreamKey){.handle = item->work->subject});
    if (item->work->kind == QUEUED_WAIT) {
        vector_clock_add(&stream->clock, event->clock);
        return;
    }
    vector_clock_drop(&event->clock);
    vector_clock_add(&event->clock, stream->clock);
    vector_clock_add(&event->clock, item->before);
}

const QueuedWork *streams_next_launch(GridStreams *streams, VectorClock **after) {
    for (; streams_pending(streams); streams->next++) {
        const StreamItem *item = &streams->items.items[streams->next];
        if (item->work->kind == QUEUED_LAUNCH) break;
        use_event(streams, item);
    }
    if (!streams_pending(streams)) return NULL;

    const StreamItem *item = &streams->items.items[streams->next++];
    const QueuedWork *work = item->work;
    bool is_alone = is_tail(work) || work->stream == QUEUE_STREAM_FIRE_AND_FORGET;
    streams->latest = is_alone ? NULL : stream_of(streams, work);
    *after = NULL;
    vector_clock_add(after, item->before);
    if (is_tail(work)) vector_clock_add(after, streams->done);
    if (streams->latest) vector_clock_add(after, streams->latest->clock);
    return work;
}

void streams_end_launch(GridStreams *streams, VectorClock *end) {
    vector_clock_add(&streams->done, end);
    if (streams->latest) vector_clock_add(&streams->latest->clock, end);
}

void streams_close(GridStreams *streams) {
    for (size_t i = 0; i < streams->clocks.capacity; i++) {
        StreamClock *clock = streams->clocks.slots[i].value;
        if (!streams->clocks.slots[i].key) continue;
        vector_clock_drop(&clock->clock);
        free(clock);
    }
    table_free(&streams->clocks);
    VEC_EACH (item, &streams->items) vector_clock_drop(&item->before);
    VEC_FREE(&streams->items);
    vector_clock_drop(&streams->done);
    free(streams->slots);
}
