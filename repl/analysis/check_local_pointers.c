// A pointer to a local variable that one thread hands to another of its block. Every thread has its
// own variable at that address, so the other reaches its own.
#include "analysis/check.h"
#include "analysis/lanes.h"

// A place in shared or global memory that holds such a pointer.
typedef struct StoredPointer {
    const EventRegion *region;
    uint64_t offset;
    ThreadAccess writer;
} StoredPointer;

typedef struct PointersBlock {
    Findings findings;
    VEC(StoredPointer) pointers;
} PointersBlock;

enum { MAX_POINTERS = 1024 };

static void explain(const DiagnosticContext *diagnostics, const Finding *finding, Error *warning) {
    bool writes_first = finding->first.op == MEMORY_STORE;
    const ThreadAccess *writer = writes_first ? &finding->first : &finding->second;
    const ThreadAccess *reader = writes_first ? &finding->second : &finding->first;
    ContextLine written = context_line(diagnostics, writer->instruction);
    ContextLine read = context_line(diagnostics, reader->instruction);
    error_set(warning, "pointer to another thread's local variable in %s", diagnostics->title);
    describe_context_line(warning, written);
    if (context_line_order(written, read)) describe_context_line(warning, read);

    MemoryObject subject = finding_subject(diagnostics, finding);
    Text text = {0};
    finding_put_thread(&text, diagnostics, writer);
    text_puts(&text, " put the address of a local variable in ");
    object_put_element(&text, &subject, (int64_t)finding->offset, finding->size);
    text_puts(&text, ", and ");
    finding_put_thread(&text, diagnostics, reader);
    text_puts(&text, " read it");
    error_note(warning, "%s", text.chars);
    error_note(warning, "No other thread can reach a local variable: each gets its own at that "
                        "address. Make the variable __shared__.");
    text_free(&text);
}

static StoredPointer *find(PointersBlock *state, const EventRegion *region, uint64_t offset) {
    VEC_EACH (pointer, &state->pointers) {
        if (pointer->region == region && pointer->offset == offset) return pointer;
    }
    return NULL;
}

static void see_lane(PointersBlock *state, const AccessEvent *access, ThreadAccess party,
                     uint64_t offset) {
    StoredPointer *known = find(state, access->region, offset);
    if (access->op != MEMORY_LOAD) {
        if (known) *known = state->pointers.items[--state->pointers.count];
        if (access->stores_local_address && state->pointers.count < MAX_POINTERS)
            VEC_PUSH(&state->pointers, (StoredPointer){access->region, offset, party});
        return;
    }
    if (!known || known->writer.thread == party.thread) return;
    findings_add(&state->findings, &(Finding){.explain = explain,
                                              .kind = FINDING_LOCAL_POINTER,
                                              .first = known->writer,
                                              .second = party,
                                              .region = *access->region,
                                              .offset = offset,
                                              .size = access->size});
}

static void see_access(Observer *observer, EventBlock *block, const AccessEvent *access) {
    PointersBlock *state = block->state;
    if (!state->pointers.count && !access->stores_local_address) return;
    if (access->op == MEMORY_LOAD && access->size != sizeof(DeviceAddress)) return;
    const Inspection *inspection = ((Check *)observer)->inspection;
    const PtxInstruction *place =
        sites_users_place(&inspection->sites, access->instruction, access->call);
    AccessLanes lanes;
    lanes_of_access(&lanes, access, inspection->indices);
    for (uint32_t i = 0; i < lanes.count; i++) {
        ThreadAccess party = {place, block->rank, lanes.threads[i], access->op};
        see_lane(state, access, party, lanes.offsets[i]);
    }
}

static void begin_block(Observer *observer, EventBlock *block) {
    (void)observer;
    block->state = mem_alloc(sizeof(PointersBlock));
}

static void end_block(Observer *observer, EventBlock *block) {
    PointersBlock *state = block->state;
    check_end_block((Check *)observer, block, &state->findings);
    VEC_FREE(&state->pointers);
    free(state);
}

Check *check_local_pointers(const Inspection *inspection) {
    if (inspection->depth == CHECK_COMPILED || inspection->block_threads == 1) return NULL;
    Check *check = mem_alloc(sizeof *check);
    check->observer = (Observer){.spaces = 1u << SPACE_SHARED | 1u << SPACE_GLOBAL,
                                 .block_begin = begin_block,
                                 .block_end = end_block,
                                 .access = see_access};
    return check;
}
