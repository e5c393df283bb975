// The Compiler, for the files of this module.
#pragma once

#include "compile/nvrtc.h"
#include "compile/store.h"

typedef struct Build Build;

// Where the last typed definition ended.
typedef struct LastDefinition {
    const char *text; // of its source, which may be gone
    unsigned lines_before, line;
    size_t end;
    uint64_t tail_hash;
} LastDefinition;

// A kernel or a variable that has been used, and whose code takes the address of a function.
typedef struct PointerSource {
    const char *name;
    const char *instance; // "make<Circle>" for a template; else NULL
} PointerSource;

struct Compiler {
    Store store;
    Nvrtc *nvrtc;
    Nvrtc *second_nvrtc;       // for unoptimised twins; NULL until one is wanted
    PtxModule *device_runtime; // NULL until a kernel calls it
    int nearest_architecture;  // to the device's, of those that NVRTC knows; 0 until it is asked
    CompilerOptions options;
    VEC(char *) flags; // NULL-terminated once there is one

    VEC(Build *) builds;
    uint64_t uses; // of builds, to tell which was used last

    // Questions and their answers, until a name that was relied on changes or a module is retired.
    Table answers;
    Arena questions;
    Table relied_on; // every name that a program has used; its keys are in `types`

    VEC(PointerSource) pointer_sources; // their strings are in `types`

    Arena types;   // lasts until compiler_close
    Arena scratch; // lasts until compiler_collect

    Table builtin_macros; // the names that NVRTC's own header may define; its keys are in `types`
    bool has_builtin_macros;

    Error warnings;
    Table warned; // its keys are in `types`

    char *folder;               // or NULL
    uint64_t followed_revision; // as the last look at the files left it
    bool has_had_failure;       // some unit has had one

    VEC(Override) overrides;
    Arena override_arena;
    bool overrides_are_applied;
    Table inner_constants; // the names that any unit has had as such; its keys are in `types`

    LastDefinition last_definition;
    uint64_t batch;
    bool batch_is_open; // the next typed function may still overload the last
};

static inline void compiler_forget_answers(Compiler *compiler) {
    table_free(&compiler->answers);
    arena_free(&compiler->questions);
}

static inline void compiler_keep_answer(Compiler *compiler, const char *question,
                                        const void *answer) {
    const char *kept = arena_strdup(&compiler->questions, question);
    *table_place(&compiler->answers, kept, strlen(kept)) = (void *)answer;
}

NEVER_NULL Nvrtc *compiler_second_nvrtc(Compiler *compiler);
