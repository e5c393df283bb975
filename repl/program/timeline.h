// The times that a program's events get: those of a run with none of curepl's work in it.
//
// The host's clock is the time that the program has spent in its own code, and in waiting for the
// device. The device does its work in order, each piece once the host has asked for it. On the
// simulator, its times are those that the model gives for the default card.
#pragma once

#include "base/table.h"
#include "runtime/launch.h"

// Start with `runtime`.
typedef struct ProgramTimeline {
    Runtime *runtime;
    bool is_timing;                     // an event has been recorded whose time may be read
    bool was_read;                      // the program has asked for an elapsed time
    double own_seconds, waited_seconds; // of the host
    double device_seconds;
    bool follows_launch;   // no event has been recorded since an estimated one
    bool has_launches;     // that are not in `device_seconds` yet
    double kernel_seconds; // what launch_clock said before those
    VEC(double) events;
    Table copy_seconds; // of the copies that have been measured
    Arena arena;
} ProgramTimeline;

void timeline_begin_launch(ProgramTimeline *timeline);
void timeline_end_launches(ProgramTimeline *timeline);                 // once they have all run
void timeline_add_estimate(ProgramTimeline *timeline, double seconds); // of a launch
double timeline_copy_seconds(ProgramTimeline *timeline, CopyKind kind, bool is_pinned,
                             uint64_t bytes);
void timeline_add_copy(ProgramTimeline *timeline, CopyKind kind, bool is_pinned, uint64_t bytes);
void timeline_record(ProgramTimeline *timeline, uint32_t event);
double timeline_event(const ProgramTimeline *timeline, uint32_t event);
// Whether the host has waited for all the work that came before it.
bool timeline_has_passed(const ProgramTimeline *timeline, uint32_t event);
void timeline_wait_until(ProgramTimeline *timeline, double device_seconds); // the host does
void timeline_free(ProgramTimeline *timeline);
