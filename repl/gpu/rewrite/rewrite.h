// Rewrites a kernel's PTX for an image of its own. But for FORM_PLAIN, it then checks itself as it
// runs, and reports to the control block.
#pragma once

#include "gpu/control.h"
#include "ptx/ptx.h"

typedef enum FormKind { FORM_PLAIN, FORM_CHECKED, FORM_TRACED } FormKind;

typedef struct ImageForm {
    FormKind kind;
    // If not 0, a multiprocessor must hold so many of its threads. It then takes few enough
    // registers, and no more shared memory than the kernel does.
    uint32_t resident_threads;
    bool is_cooperative;
} ImageForm;

// Registers are given out to whole warps, four at a time, in multiples of 8 a thread.
static inline uint32_t registers_for_threads(uint32_t threads) {
    enum { MULTIPROCESSOR_HAS = 64 << 10, THREAD_MAY_HAVE = 255 };
    return MIN(MULTIPROCESSOR_HAS / mem_align_up(threads, 128) / 8 * 8, THREAD_MAY_HAVE);
}

// Those of the log are listed with their word.
typedef enum RewriteSiteKind {
    SITE_CHECK,   // reports only to the control block
    SITE_START,   // the time
    SITE_EXIT,    // the time
    SITE_RUN,     // none; the site's `size` counts its instructions
    SITE_BRANCH,  // the lanes that take it
    SITE_BARRIER, // its number
    // The rest have a word for each lane.
    SITE_ACCESS,             // where
    SITE_VALUE_LOW,          // the first 8 bytes that the next SITE_ACCESS_WITH_VALUES stores
    SITE_VALUE_HIGH,         // and 8 more
    SITE_ACCESS_WITH_VALUES, // where
} RewriteSiteKind;

// A place that the rewritten code can report from.
typedef struct RewriteSite {
    const PtxInstruction *instruction;
    MemoryOp op;
    uint32_t size;
    // The variable that an address is known to come from, or an assert's text. Else NULL.
    const PtxVariable *variable;
    // Accesses through one register may be tested together, at the first of them. Each names the
    // next (0: none), and says how far it lies from the first.
    uint32_t next;
    int64_t distance;
    RewriteSiteKind kind;
} RewriteSite;

static inline bool site_logs_each_lane(const RewriteSite *site) {
    return site->kind >= SITE_ACCESS;
}

typedef struct Rewritten {
    Text ptx;
    VEC(RewriteSite) sites;
    unsigned max_registers; // to assemble it with; 0 for any number
    bool may_recurse, calls_allocator;
    uint64_t largest_frame; // of the local variables of a function that the kernel calls
    bool hides_events;      // some instruction touches more memory than its log would tell
    bool writes_unseen;     // some instruction writes global memory and keeps no written flags
} Rewritten;

// `storage` is NULL, or has an address or 0 for each of the module's variables.
void rewrite_kernel(const PtxModule *module, const PtxFunction *kernel, ImageForm form,
                    AddressRange range, const DeviceAddress *storage, Rewritten *rewritten);

static inline void rewritten_free(Rewritten *rewritten) {
    text_free(&rewritten->ptx);
    VEC_FREE(&rewritten->sites);
}
