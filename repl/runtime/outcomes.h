// What earlier launches on the simulator left in their buffers. See repeats.h.
#pragma once

#include "base/arena.h"
#include "base/table.h"

// The bytes of one buffer, or NULL if the launch left it as it was.
typedef struct KeptContents {
    uint8_t *bytes;
    uint8_t *written; // their flags, or NULL if all are set
} KeptContents;

typedef struct LaunchOutcome {
    uint64_t key;    // a hash of the launch and of what its buffers held
    uint64_t result; // a hash of what they held afterwards
    double seconds;
    bool is_confirmed;      // by a second run
    KeptContents *contents; // then for each buffer of the footprint
} LaunchOutcome;

// Start from zero.
typedef struct LaunchOutcomes {
    Arena arena;
    Table by_key;
    uint64_t bytes;         // in the arena
    double spent_seconds;   // on hashing, less what has been earned
    bool has_heap_contents; // which no hash covers
} LaunchOutcomes;

static inline void outcomes_forget(LaunchOutcomes *outcomes) {
    table_free(&outcomes->by_key);
    arena_free(&outcomes->arena);
    outcomes->arena = (Arena){0};
    outcomes->bytes = 0;
}
