// The RunningProgram, for the files of this module.
#pragma once

#include "program/allocations.h"
#include "program/call_log.h"
#include "program/forecast.h"
#include "program/pending.h"
#include "program/process.h"
#include "program/timeline.h"

typedef struct ProgramKernel {
    char *registered; // NULL for one of curepl's own
    const Kernel *kernel;
    uint64_t most_shared_bytes; // dynamic
    uint64_t passes;            // its launches so far, with one at which the program is paused
    bool talks_to_host; // with atomics or fences of system scope, so the host need not wait for it
    bool is_assembled;
    ProtocolResources resources;
} ProgramKernel;

// The launch at which the program stands, or the last that it made.
typedef struct LatestLaunch {
    bool is_known;
    ProtocolLaunch shape;
    uint64_t site;

    void *params;
    size_t param_bytes;
    uint64_t newest_serial; // of the allocations that there were
    bool has_run;
    Change before;    // what has been written since it started
    const char *lost; // why its data is gone, or NULL
} LatestLaunch;

typedef struct PageWindow {
    ProgramAllocation *allocation;
    DeviceAddress start, end;
} PageWindow;

// See pages.h.
typedef struct HostPages {
    bool is_in_use;
    uint64_t epoch; // from 1
    VEC(PageWindow) written;
    PageWindow recent[8]; // a ring; only their addresses stay good
    uint64_t window_count;
    void *staging;
} HostPages;

typedef struct CopyUnderWay {
    ApiMemory to, from;
} CopyUnderWay;

typedef enum ProgramPause { PAUSE_NONE, PAUSE_BEFORE_LAUNCH, PAUSE_AFTER_LAUNCH } ProgramPause;

struct RunningProgram {
    Runtime *runtime;
    Device *device; // NULL until a call needs it
    HostProgram *host;
    ProgramOptions options;
    LaunchMode mode;
    double deadline; // by clock_seconds, or 0
    ProgramProcess process;

    ProtocolRequest request; // that is being served
    _Alignas(16) char payload[PROTOCOL_MAX_PAYLOAD + 1];
    ProtocolReply reply;
    CopyUnderWay copy;

    ProgramStop stop;   // with no kernel if there is none
    ProgramPause pause; // at `request`, which has had no reply
    int exit_status;

    VEC(ProgramKernel) kernels;
    Table types; // of allocations, by their `typeid` names; void where there is none
    uint64_t last_launch_site;
    int fault_code; // of a kernel that failed, until the device is reset
    bool has_faulted, has_ignored_fault;
    Text output; // of kernels, not yet given to the program
    uint64_t output_site;

    ProgramLessons lessons;
    ProgramAllocations allocations;
    VEC(ProgramAllocation *) managed_variables;
    VEC(uint64_t) textures; // the latest handle in each slot, or 0
    VEC(uint64_t) destroyed_textures;
    HostPages pages;
    PendingWork pending;
    ProgramTimeline timeline;
    LaunchForecasts forecasts;
    CallLog calls;
    LatestLaunch latest;
    Arena arena;
};

// Stops the program with `error`, at the line of its request. The result is for a handler to give.
static inline int program_fail(RunningProgram *program, Error *error) {
    lessons_fail(&program->lessons, program->request.site, error);
    return API_WOULD_CRASH;
}

static inline uint8_t *program_data(const RunningProgram *program) {
    return program->process.channel.memory->data;
}

// Adds the request to the log, if one is kept.
static inline void program_log(RunningProgram *program, const char *detail) {
    if (program->options.is_inspected)
        call_log_add(&program->calls, program->request.function, program->request.site, detail);
}
