// The checks that watch a launch on the simulator. evidence.h turns what they find into warnings.
#pragma once

#include "analysis/findings.h"

// Each is the function check_NAME, in check_NAME.c.
#define CHECKS(EACH)                                                                               \
    EACH(barriers)                                                                                 \
    EACH(skipped_barriers)                                                                         \
    EACH(grid_syncs)                                                                               \
    EACH(masks)                                                                                    \
    EACH(screening)                                                                                \
    EACH(shared_races)                                                                             \
    EACH(global_races)                                                                             \
    EACH(shared_names)                                                                             \
    EACH(unwritten_shared)                                                                         \
    EACH(local_arrays)                                                                             \
    EACH(undefined)                                                                                \
    EACH(nonfinite)                                                                                \
    EACH(formats)                                                                                  \
    EACH(local_pointers)                                                                           \
    EACH(textures)                                                                                 \
    EACH(async_copies)                                                                             \
    EACH(arithmetic)                                                                               \
    EACH(float_order)                                                                              \
    EACH(untouched)                                                                                \
    EACH(unread_shared)                                                                            \
    EACH(coverage)

#define NUMBER(name) CHECK_NUMBER_##name,
enum { CHECKS(NUMBER) CHECKS_MAX_OBSERVERS };
#undef NUMBER

typedef enum CheckDepth {
    CHECK_COMPILED,   // those that watch only memory and synchronisation, and are fast
    CHECK_AS_WRITTEN, // those too that watch each instruction, which needs a -G build
    CHECK_NUMBERS,    // and every NaN and infinity as well
} CheckDepth;

typedef struct Checks Checks;

// For one run of the diagnostic context's launch, which must be checked and outlive them. Only its
// `writable` allocations, the module's variables and the heap are watched for races, with at most
// `memory` bytes. If the launch is screened they find nothing, and have doubts wherever they might.
NEVER_NULL Checks *checks_open(const DiagnosticContext *diagnostics, CheckDepth depth,
                               uint64_t memory);
size_t checks_observers(Checks *checks, Observer *observers[CHECKS_MAX_OBSERVERS]); // how many
void checks_close(Checks *checks);                                                  // NULL is fine

// The rest is for after the launch.

// Whether the same launch should run once more, with the observers that there then are, to see if
// the values of racing loads are used. Until it has, those races count as harmless.
bool checks_want_second_look(Checks *checks);

// Of a screened launch that ended with no doubts: every store and atomic in global memory.
void checks_tell_stores(const Checks *checks,
                        void (*tell)(void *context, const StoredBytes *stored), void *context);

// Fails with the first finding that is an error, if there is one.
bool checks_pass(const Checks *checks, Error *error);
void checks_gather(const Checks *checks, Findings *warnings); // adds the others
NEVER_NULL const DiagnosticContext *checks_diagnostics(const Checks *checks);
CheckDepth checks_depth(const Checks *checks);
bool checks_found(const Checks *checks, FindingKind kind);
// How many blocks, from the first, it takes to include each finding of garbage. 0 if there is none.
uint64_t checks_blocks_with_garbage(const Checks *checks);
// Whether an unoptimised run read garbage, and used none of it.
bool checks_saw_garbage_dropped(const Checks *checks);
bool checks_found_race_between_blocks(const Checks *checks);
// Whether there were races of that kind, and each was a load whose value was thrown away.
bool checks_found_only_harmless(const Checks *checks, FindingKind race_kind);
// Leads are facts about a launch that are no mistake in themselves, but may be why its results are
// wrong. This adds a line for each. The launch must have finished, as for the next.
void checks_put_leads(const Checks *checks, Text *leads);
// Adds such as "scan:4 and scan:9", or nothing if every line was run by some thread.
void checks_put_unrun_lines(const Checks *checks, Text *lines);
// NULL, or what could not be watched and why: "races in global memory: there was too little
// memory".
const char *checks_left_out(const Checks *checks);
