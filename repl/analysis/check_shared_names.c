// Two `extern __shared__` arrays that overwrite each other: all of them start at the same byte. It
// is a mistake to write through one name, then through another, and to read back through the first.
#include "analysis/check.h"
#include "analysis/lanes.h"

// The writes to one byte of dynamic shared memory.
typedef struct ByteWrites {
    const PtxVariable *name; // of the latest
    const PtxInstruction *instruction;
    uint32_t names; // a bit for each that has written it, by its index; several may share one
} ByteWrites;

typedef struct NamesBlock {
    Findings findings;
    ByteWrites bytes[];
} NamesBlock;

static void explain(const DiagnosticContext *diagnostics, const Finding *finding, Error *warning) {
    const ThreadAccess *write =
        finding->first.op == MEMORY_LOAD ? &finding->second : &finding->first;
    const ThreadAccess *read =
        finding->first.op == MEMORY_LOAD ? &finding->first : &finding->second;
    ContextLine written = context_line(diagnostics, write->instruction);
    MemoryObject subject = finding_subject(diagnostics, finding);
    MemoryObject other =
        object_of_symbol(diagnostics, finding->name, finding->region.size, write->instruction);
    error_set(warning, "extern __shared__ arrays that overwrite each other in %s",
              diagnostics->title);
    describe_line(warning, diagnostics, finding->first.instruction);
    if (context_line_order(written, context_line(diagnostics, read->instruction)))
        describe_line(warning, diagnostics, finding->second.instruction);
    Text text = {0};
    finding_put_thread(&text, diagnostics, read);
    text_puts(&text, " read ");
    object_put_element(&text, &subject, (int64_t)finding->offset, finding->size);
    text_puts(&text, ", and got what was written to ");
    object_put_element(&text, &other, (int64_t)finding->offset, finding->size);
    describe_line_number(&text, written, context_line(diagnostics, read->instruction));
    error_note(warning, "%s", text.chars);
    error_note(
        warning,
        "`%s` and `%s` are the same memory, as all extern __shared__ arrays are. Declare one, "
        "and make the other a pointer past its end.",
        subject.name, other.name);
    text_free(&text);
}

static void see_access(Observer *observer, EventBlock *block, const AccessEvent *access) {
    const Inspection *inspection = ((Check *)observer)->inspection;
    const PtxVariable *name = access->region->variable;
    if (!name || !name->is_extern) return;
    NamesBlock *state = block->state;
    const PtxInstruction *place =
        sites_users_place(&inspection->sites, access->instruction, access->call);
    uint32_t bit = 1u << name->index % 32;
    AccessLanes lanes;
    lanes_of_access(&lanes, access, inspection->indices);
    for (uint32_t i = 0; i < lanes.count; i++) {
        ByteWrites *first = &state->bytes[lanes.offsets[i]];
        if (access->op != MEMORY_STORE && first->name != name && first->names & bit)
            findings_add(&state->findings,
                         &(Finding){.explain = explain,
                                    .kind = FINDING_SHARED_NAMES,
                                    .first = {first->instruction, block->rank, 0, MEMORY_STORE},
                                    .second = {place, block->rank, lanes.threads[i], MEMORY_LOAD},
                                    .cause = 1,
                                    .region = *access->region,
                                    .offset = lanes.offsets[i],
                                    .size = access->size,
                                    .name = first->name->name});
        for (uint32_t at = 0; access->op != MEMORY_LOAD && at < access->size; at++)
            first[at] = (ByteWrites){name, place, first[at].names | bit};
    }
}

static void begin_block(Observer *observer, EventBlock *block) {
    uint32_t bytes = ((Check *)observer)->inspection->launch->shared_bytes;
    block->state = mem_alloc(sizeof(NamesBlock) + bytes * sizeof(ByteWrites));
}

static size_t count_names(const DiagnosticContext *diagnostics) {
    PtxReach reach = ptx_reach(diagnostics->ptx, diagnostics->launch->kernel);
    size_t count = 0;
    for (size_t i = 0; i < diagnostics->ptx->variable_count; i++) {
        const PtxVariable *variable = diagnostics->ptx->variables[i];
        count += reach.variables[i] && variable->space == PTX_SHARED && variable->is_extern;
    }
    ptx_reach_free(&reach);
    return count;
}

Check *check_shared_names(const Inspection *inspection) {
    if (inspection->depth == CHECK_COMPILED || count_names(inspection->diagnostics) < 2)
        return NULL;
    Check *check = mem_alloc(sizeof *check);
    check->observer = (Observer){.spaces = 1u << SPACE_SHARED,
                                 .block_begin = begin_block,
                                 .block_end = check_end_plain_block,
                                 .access = see_access};
    return check;
}
