#include "program/timeline.h"

#include "model/card.h"

typedef struct MeasuredCopy {
    struct {
        uint64_t bytes;
        uint32_t kind, is_pinned;
    } key;
    double seconds;
} MeasuredCopy;

static double host_seconds(const ProgramTimeline *timeline) {
    return timeline->own_seconds + timeline->waited_seconds;
}

// The device has been idle until now.
static void catch_up(ProgramTimeline *timeline) {
    timeline->device_seconds = MAX(timeline->device_seconds, host_seconds(timeline));
}

void timeline_begin_launch(ProgramTimeline *timeline) {
    if (timeline->has_launches) return;
    catch_up(timeline);
    timeline->kernel_seconds = launch_clock(timeline->runtime);
    timeline->has_launches = true;
}

void timeline_end_launches(ProgramTimeline *timeline) {
    if (!timeline->has_launches) return;
    timeline->device_seconds += launch_clock(timeline->runtime) - timeline->kernel_seconds;
    timeline->has_launches = false;
}

// A program's data takes a longer way through curepl, so the card times a plain copy of that size.
static void measure_copy(Device *device, MeasuredCopy *copy) {
    double seconds[2];
    Timing timing = {.count = COUNT_OF(seconds), .seconds = seconds};
    Error ignored = {0};
    if (device->ops->time_copy(device, copy->key.kind, copy->key.is_pinned, copy->key.bytes,
                               &timing, &ignored))
        copy->seconds = seconds[1];
    error_clear(&ignored);
}

double timeline_copy_seconds(ProgramTimeline *timeline, CopyKind kind, bool is_pinned,
                             uint64_t bytes) {
    MeasuredCopy copy = {{bytes, kind, is_pinned},
                         card_copy_seconds(known_cards[0].card, kind, is_pinned, bytes)};
    Error ignored = {0};
    Device *device = runtime_wait_for_device(timeline->runtime, &ignored);
    error_clear(&ignored);
    if (!device || !device->ops->time_copy) return copy.seconds;
    Table *table = &timeline->copy_seconds;
    MeasuredCopy *known = table_find(table, (const char *)&copy.key, sizeof copy.key);
    if (known) return known->seconds;
    known = arena_copy(&timeline->arena, &copy, sizeof copy);
    measure_copy(device, known);
    *table_place(table, (const char *)&known->key, sizeof known->key) = known;
    return known->seconds;
}

void timeline_add_copy(ProgramTimeline *timeline, CopyKind kind, bool is_pinned, uint64_t bytes) {
    if (!timeline->is_timing || !bytes) return;
    catch_up(timeline);
    timeline->device_seconds += timeline_copy_seconds(timeline, kind, is_pinned, bytes);
}

void timeline_add_estimate(ProgramTimeline *timeline, double seconds) {
    catch_up(timeline);
    timeline->device_seconds += seconds;
    timeline->follows_launch = true;
}

void timeline_record(ProgramTimeline *timeline, uint32_t event) {
    // An event waits for a kernel's end, which another kernel partly overlaps.
    const CardTable *card = known_cards[0].card;
    if (timeline->follows_launch)
        timeline->device_seconds += card->launch_seconds - card->queued_launch_seconds;
    timeline->follows_launch = false;
    catch_up(timeline);
    while (timeline->events.count <= event) VEC_PUSH(&timeline->events, 0);
    timeline->events.items[event] = timeline->device_seconds;
}

double timeline_event(const ProgramTimeline *timeline, uint32_t event) {
    return event < timeline->events.count ? timeline->events.items[event] : 0;
}

bool timeline_has_passed(const ProgramTimeline *timeline, uint32_t event) {
    const double rounding = 1e-9;
    return timeline_event(timeline, event) <= host_seconds(timeline) + rounding;
}

void timeline_wait_until(ProgramTimeline *timeline, double device_seconds) {
    timeline->waited_seconds += MAX(device_seconds - host_seconds(timeline), 0);
}

void timeline_free(ProgramTimeline *timeline) {
    VEC_FREE(&timeline->events);
    table_free(&timeline->copy_seconds);
    arena_free(&timeline->arena);
}
