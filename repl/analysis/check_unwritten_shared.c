// A read of shared memory that nothing in the block has written.
//
// A number counts as written if any byte of it is, and copying a struct may take its padding along.
#include <string.h>

#include "analysis/check.h"
#include "analysis/explain_undefined.h"
#include "analysis/lanes.h"

enum { PATTERN_SLOTS = 128 };

// An affine access that has been seen. Memory never becomes unwritten, so it need not be again.
typedef struct Pattern {
    const PtxInstruction *instruction;
    const EventRegion *region;
    int64_t base, strides[3];
    EventThreads threads;
} Pattern;

typedef struct BlockState {
    Findings findings;
    uint32_t unwritten; // bytes
    Pattern *patterns;  // NULL until a load has needed it
    uint8_t written[];  // a flag for each byte
} BlockState;

static bool was_seen(BlockState *state, const AccessEvent *access) {
    if (access->offsets) return false;
    if (!state->patterns) state->patterns = mem_alloc(PATTERN_SLOTS * sizeof(Pattern));
    size_t number = access->instruction - access->instruction->function->instructions;
    Pattern *slot =
        &state->patterns[(number + access->base / 4 * 37 + access->threads.first_warp * 11) %
                         PATTERN_SLOTS];
    if (slot->instruction == access->instruction && slot->region == access->region &&
        slot->base == access->base &&
        !memcmp(slot->strides, access->strides, sizeof slot->strides) &&
        !memcmp(&slot->threads, &access->threads, sizeof slot->threads))
        return true;
    *slot = (Pattern){access->instruction, access->region, access->base, {0}, access->threads};
    memcpy(slot->strides, access->strides, sizeof slot->strides);
    return false;
}

static bool any_written(const uint8_t *flags, uint32_t size) {
    return *flags || memchr(flags, 1, size);
}

// The first part of a thread's load that should have been written and was not, or -1.
static int unwritten_part(const Site *site, const uint8_t *flags, uint32_t parts, uint32_t size) {
    for (uint32_t i = 0; i < parts; i++)
        if (site->computed >> i & 1 && !any_written(flags + i * size, size)) return (int)i;
    return any_written(flags, parts * size) ? -1 : 0;
}

static void check_reads(const Check *check, EventBlock *block, const AccessEvent *access,
                        const AccessLanes *lanes) {
    BlockState *state = block->state;
    const PtxInstruction *instruction = access->instruction;
    const Site *site = sites_find(&check->inspection->sites, instruction);
    uint32_t parts = instruction->opcode == PTX_OP_LD ? instruction->vector : 1;
    uint32_t size = access->size / parts;
    if (site_may_copy_padding(site)) return;
    const uint8_t *flags = state->written + access->region->shared_offset;
    for (uint32_t i = 0; i < lanes->count; i++) {
        int part = unwritten_part(site, flags + lanes->offsets[i], parts, size);
        if (part < 0) continue;
        if (site->may_read_unwritten) return;
        findings_add(&state->findings,
                     &(Finding){.explain = explain_undefined,
                                .kind = FINDING_UNWRITTEN_SHARED,
                                .first = {instruction, block->rank, lanes->threads[i], access->op},
                                .cause = finding_cause_in(access->region),
                                .region = *access->region,
                                .offset = lanes->offsets[i] + part * size,
                                .size = size});
        return;
    }
}

static void mark_written(BlockState *state, const AccessEvent *access, const AccessLanes *lanes) {
    uint8_t *flags = state->written + access->region->shared_offset;
    uint32_t fresh = 0, size = access->size;
    for (uint32_t i = 0; i < lanes->count; i++) {
        uint8_t *own = flags + lanes->offsets[i];
        for (uint32_t byte = 0; byte < size; byte++) {
            fresh += !own[byte];
            own[byte] = 1;
        }
    }
    state->unwritten -= fresh;
}

static void see_access(Observer *observer, EventBlock *block, const AccessEvent *access) {
    const Check *check = (Check *)observer;
    BlockState *state = block->state;
    // What is no variable is reserved for cooperative groups, and starts as zero.
    if (!state->unwritten || !access->region->variable) return;
    const uint8_t *flags = state->written + access->region->shared_offset;
    if (!memchr(flags + access->low, 0, MIN(access->high, access->region->size) - access->low))
        return;
    if (access->op == MEMORY_LOAD && was_seen(state, access)) return;
    AccessLanes lanes;
    lanes_of_access(&lanes, access, check->inspection->indices);
    if (access->op != MEMORY_STORE) check_reads(check, block, access, &lanes);
    if (access->op != MEMORY_LOAD) mark_written(state, access, &lanes);
}

static void begin_block(Observer *observer, EventBlock *block) {
    (void)observer;
    BlockState *state = mem_alloc(sizeof *state + block->shared_bytes);
    state->unwritten = block->shared_bytes;
    block->state = state;
}

static void end_block(Observer *observer, EventBlock *block) {
    BlockState *state = block->state;
    check_end_block((Check *)observer, block, &state->findings);
    free(state->patterns);
    free(state);
}

Check *check_unwritten_shared(const Inspection *inspection) {
    if (inspection->launch->screens_shared) return NULL;
    if (!inspection->has_shared || inspection->depth != CHECK_COMPILED) return NULL;
    Check *check = mem_alloc(sizeof *check);
    check->observer = (Observer){.spaces = 1u << SPACE_SHARED,
                                 .block_begin = begin_block,
                                 .block_end = end_block,
                                 .access = see_access};
    return check;
}
