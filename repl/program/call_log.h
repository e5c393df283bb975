// A program's runtime calls, in the order in which each was first made. A call that comes again
// from the same line adds to a count.
#pragma once

#include "base/arena.h"
#include "base/table.h"
#include "device/device.h"

typedef struct LoggedCopies {
    CopyKind kind;
    bool is_pinned;
    uint64_t bytes; // of them all
} LoggedCopies;

typedef struct LoggedCall {
    const char *function;
    uint64_t site;
    const char *detail; // "d_a: 4 KiB"; "" if there is none
    bool varies;        // later ones had other details, which were not kept
    int code;           // the last that was not success, or 0
    uint64_t count;
    LoggedCopies copied;
    uint64_t launches, timed_launches;
    double launch_seconds; // of those that were timed
} LoggedCall;

// Zero is the empty log.
typedef struct CallLog {
    VEC(LoggedCall *) calls;
    LoggedCall *open; // the call that has not yet returned, or NULL
    Table by_detail, by_site;
    Arena arena;
} CallLog;

void call_log_add(CallLog *log, const char *function, uint64_t site, const char *detail);
// It adds the call too, if nothing else has.
void call_log_return(CallLog *log, const char *function, uint64_t site, int code);
void call_log_free(CallLog *log);
