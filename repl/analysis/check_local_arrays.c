// An index that runs from one local array into another. A device sees only that it stays inside the
// function's local memory.
#include "analysis/check.h"
#include "analysis/explain_access.h"
#include "analysis/lanes.h"
#include "analysis/locals.h"

static void explain(const DiagnosticContext *diagnostics, const Finding *finding, Error *error) {
    const ThreadAccess *party = &finding->first;
    explain_access(diagnostics,
                   &(Fault){.kind = FAULT_OUT_OF_BOUNDS,
                            .instruction = party->instruction,
                            .block = dim3_index(diagnostics->launch->grid, party->block),
                            .thread = dim3_index(diagnostics->launch->block, party->thread),
                            .space = SPACE_LOCAL,
                            .op = party->op,
                            .size = finding->size,
                            .address = finding->offset,
                            .symbol = finding->region.variable->name,
                            .symbol_size = finding->region.size},
                   error);
}

static void see_access(Observer *observer, EventBlock *block, const AccessEvent *access) {
    const Inspection *inspection = ((Check *)observer)->inspection;
    const Sites *sites = &inspection->sites;
    LocalArray array =
        inspection->code->local_arrays[sites_find(sites, access->instruction) - sites->items];
    if (!array.end || !access->region->variable ||
        (access->low >= array.start && access->high <= array.end))
        return;
    AccessLanes lanes;
    lanes_of_access(&lanes, access, inspection->indices);
    for (uint32_t i = 0; i < lanes.count; i++) {
        if (lanes.offsets[i] >= array.start && lanes.offsets[i] + access->size <= array.end)
            continue;
        check_add_to_block(block, &(Finding){.explain = explain,
                                             .first = {access->instruction, block->rank,
                                                       lanes.threads[i], access->op},
                                             .kind = FINDING_BOUNDS,
                                             .region = *access->region,
                                             .offset = lanes.offsets[i],
                                             .size = access->size});
        return;
    }
}

Check *check_local_arrays(const Inspection *inspection) {
    if (!inspection->code->local_arrays) return NULL;
    Check *check = mem_alloc(sizeof *check);
    check->observer = (Observer){
        .spaces = 1u << SPACE_LOCAL, .block_end = check_end_plain_block, .access = see_access};
    return check;
}
