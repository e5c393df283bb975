// A lead: a value that is left in shared memory and never read, as when a tree of sums drops one.
// Blocks are much alike in this, so only the first is watched.
#include <inttypes.h>

#include "analysis/check.h"
#include "analysis/lanes.h"

// The latest write to a byte, until that is read.
typedef struct UnreadByte {
    const PtxInstruction *instruction; // NULL if there is none
    const EventRegion *region;
    uint32_t thread, size;
} UnreadByte;

typedef struct UnreadCheck {
    Check check;
    Finding first; // with no instruction if every value was read
} UnreadCheck;

// A write is kept at its first byte. Reading any part of it counts.
static void mark_read(UnreadByte *bytes, uint64_t start, uint32_t size) {
    enum { WIDEST = 16 };
    for (uint64_t at = start - start % WIDEST; at < start + size; at++)
        if (at + bytes[at].size > start) bytes[at].instruction = NULL;
}

static void see_access(Observer *observer, EventBlock *block, const AccessEvent *access) {
    if (!block->state) return;
    const Inspection *inspection = ((Check *)observer)->inspection;
    const Site *site = sites_find(&inspection->sites, access->instruction);
    UnreadByte *bytes = block->state;
    AccessLanes lanes;
    lanes_of_access(&lanes, access, inspection->indices);
    for (uint32_t i = 0; i < lanes.count; i++) {
        uint64_t start = access->region->shared_offset + lanes.offsets[i];
        mark_read(bytes, start, access->size);
        if (access->op == MEMORY_STORE && site->is_users && !site->is_piece)
            bytes[start] =
                (UnreadByte){access->instruction, access->region, lanes.threads[i], access->size};
    }
}

static void begin_block(Observer *observer, EventBlock *block) {
    (void)observer;
    if (!block->rank) block->state = mem_alloc((block->shared_bytes + 1) * sizeof(UnreadByte));
}

static void end_block(Observer *observer, EventBlock *block) {
    Finding *first = &((UnreadCheck *)observer)->first;
    const UnreadByte *bytes = block->state;
    for (uint32_t at = 0; bytes && at < block->shared_bytes; at++) {
        const UnreadByte *byte = &bytes[at];
        if (!byte->instruction || first->count++) continue;
        first->first = (ThreadAccess){byte->instruction, block->rank, byte->thread, MEMORY_STORE};
        first->region = *byte->region;
        first->offset = at - byte->region->shared_offset;
        first->size = byte->size;
    }
    free(block->state);
}

static void put_leads(const Check *check, Text *leads) {
    const DiagnosticContext *diagnostics = check->inspection->diagnostics;
    const Finding *first = &((const UnreadCheck *)check)->first;
    if (!first->count || !first->region.variable) return;
    MemoryObject subject = finding_subject(diagnostics, first);
    finding_put_thread(leads, diagnostics, &first->first);
    describe_full_line_number(leads, context_line(diagnostics, first->first.instruction));
    text_puts(leads, " wrote a value to ");
    object_put_element(leads, &subject, (int64_t)first->offset, first->size);
    text_puts(leads, " that nothing read");
    if (first->count > 1)
        text_printf(leads, " (%" PRIu64 " such values in its block)", first->count);
    text_putc(leads, '\n');
}

Check *check_unread_shared(const Inspection *inspection) {
    if (inspection->depth == CHECK_COMPILED || !inspection->has_shared) return NULL;
    UnreadCheck *check = mem_alloc(sizeof *check);
    check->check.observer = (Observer){.spaces = 1u << SPACE_SHARED,
                                       .block_begin = begin_block,
                                       .block_end = end_block,
                                       .access = see_access};
    check->check.put_leads = put_leads;
    return &check->check;
}
