// A read of shared memory that an asynchronous copy may not have filled yet. The simulator copies
// at once, so only this check shows a missing wait.
//
// A thread's copies fall into numbered groups. The thread may read a group once it has waited for
// it, and others may once they have synchronised after that.
#include "analysis/check.h"
#include "analysis/lanes.h"

enum { MAX_THREADS = 1024 };

// Counts of one thread's groups.
typedef struct CopyGroups {
    uint32_t committed, awaited, published;
} CopyGroups;

// The latest write to a byte of shared memory.
typedef struct CopiedByte {
    const PtxInstruction *copy; // NULL if it was not asynchronous
    uint32_t thread, group;
} CopiedByte;

typedef struct CopiesBlock {
    Findings findings;
    CopyGroups groups[MAX_THREADS];
    CopiedByte bytes[];
} CopiesBlock;

// A finding's weight.
typedef enum Omission { NO_BARRIER, NO_WAIT } Omission;

static void explain(const DiagnosticContext *diagnostics, const Finding *finding, Error *warning) {
    bool reads_first = finding->first.op == MEMORY_LOAD;
    const ThreadAccess *reader = reads_first ? &finding->first : &finding->second;
    const ThreadAccess *copier = reads_first ? &finding->second : &finding->first;
    ContextLine read = context_line(diagnostics, reader->instruction);
    ContextLine copied = context_line(diagnostics, copier->instruction);
    error_set(warning, "read before an asynchronous copy has ended in %s", diagnostics->title);
    describe_context_line(warning, copied);
    if (context_line_order(copied, read)) describe_context_line(warning, read);

    MemoryObject subject = finding_subject(diagnostics, finding);
    Text text = {0};
    finding_put_thread(&text, diagnostics, reader);
    text_puts(&text, " read ");
    object_put_element(&text, &subject, (int64_t)finding->offset, finding->size);
    text_puts(&text, ", which ");
    finding_put_thread(&text, diagnostics, copier);
    text_puts(&text, " may still have been copying");
    error_note(warning, "%s", text.chars);
    if (finding->weight == NO_WAIT)
        error_note(warning,
                   "A barrier does not wait for a copy. Commit it and wait for it, as with "
                   "__pipeline_wait_prior(0), before the read.");
    else
        error_note(warning, "A thread waits only for its own copies. Put __syncthreads() after the "
                            "wait.");
    text_free(&text);
}

static bool is_grouped_copy(const PtxInstruction *instruction) {
    return instruction->opcode == PTX_OP_CP && !ptx_has_modifier(instruction, "bulk");
}

static void check_read(CopiesBlock *state, const AccessEvent *access, ThreadAccess reader,
                       uint64_t offset) {
    const CopiedByte *byte = &state->bytes[access->region->shared_offset + offset];
    if (!byte->copy) return;
    const CopyGroups *groups = &state->groups[byte->thread];
    uint32_t ended = byte->thread == reader.thread ? groups->awaited : groups->published;
    if (byte->group < ended) return;
    Finding finding = {.explain = explain,
                       .kind = FINDING_EARLY_READ,
                       .first = {byte->copy, reader.block, byte->thread, MEMORY_STORE},
                       .second = reader,
                       .weight = byte->group < groups->awaited ? NO_BARRIER : NO_WAIT,
                       .cause = finding_cause_in(access->region),
                       .region = *access->region,
                       .offset = offset,
                       .size = access->size};
    findings_add(&state->findings, &finding);
}

static void see_access(Observer *observer, EventBlock *block, const AccessEvent *access) {
    const Inspection *inspection = ((Check *)observer)->inspection;
    CopiesBlock *state = block->state;
    const PtxInstruction *place =
        sites_users_place(&inspection->sites, access->instruction, access->call);
    const PtxInstruction *copy = is_grouped_copy(access->instruction) ? place : NULL;
    AccessLanes lanes;
    lanes_of_access(&lanes, access, inspection->indices);
    for (uint32_t i = 0; i < lanes.count; i++) {
        uint32_t thread = lanes.threads[i];
        if (access->op == MEMORY_LOAD)
            check_read(state, access, (ThreadAccess){place, block->rank, thread, MEMORY_LOAD},
                       lanes.offsets[i]);
        if (access->op != MEMORY_STORE) continue;
        CopiedByte *bytes = &state->bytes[access->region->shared_offset + lanes.offsets[i]];
        for (uint32_t at = 0; at < access->size; at++)
            bytes[at] = (CopiedByte){copy, thread, state->groups[thread].committed};
    }
}

// Copies that an mbarrier tracks are left to the check for races.
static void apply(CopyGroups *groups, const PtxInstruction *instruction) {
    if (instruction->opcode != PTX_OP_CP) {
        groups->published = groups->awaited;
    } else if (ptx_has_modifier(instruction, "commit_group")) {
        groups->committed++;
    } else if (ptx_has_modifier(instruction, "wait_group")) {
        uint32_t left = MIN((uint32_t)instruction->operands->value, groups->committed);
        groups->awaited = MAX(groups->awaited, groups->committed - left);
    } else if (ptx_has_modifier(instruction, "wait_all")) {
        groups->awaited = ++groups->committed;
    } else if (ptx_has_modifier(instruction, "mbarrier")) {
        groups->published = groups->awaited = ++groups->committed;
    }
}

static bool synchronises(const PtxInstruction *instruction) {
    PtxOpcode opcode = instruction->opcode;
    if (opcode == PTX_OP_MEMBAR || opcode == PTX_OP_FENCE || opcode == PTX_OP_ATOM) return true;
    return opcode == PTX_OP_BAR || opcode == PTX_OP_MBARRIER || ptx_is_barrier(instruction);
}

static void see_step(Observer *observer, EventBlock *block, const StepEvent *step) {
    (void)observer;
    if (!is_grouped_copy(step->instruction) && !synchronises(step->instruction)) return;
    CopiesBlock *state = block->state;
    CopyGroups *groups = state->groups + (size_t)step->threads.first_warp * WARP_LANES;
    LaneSet lanes = lanes_enabled(step);
    LANE_SET_EACH (lane, &lanes) apply(&groups[lane], step->instruction);
}

static void begin_block(Observer *observer, EventBlock *block) {
    (void)observer;
    block->state = mem_alloc(sizeof(CopiesBlock) + block->shared_bytes * sizeof(CopiedByte));
}

Check *check_async_copies(const Inspection *inspection) {
    if (inspection->depth == CHECK_COMPILED || !sites_have(&inspection->sites, "async"))
        return NULL;
    Check *check = mem_alloc(sizeof *check);
    check->observer = (Observer){.spaces = 1u << SPACE_SHARED,
                                 .block_begin = begin_block,
                                 .block_end = check_end_plain_block,
                                 .access = see_access,
                                 .step = see_step};
    return check;
}
