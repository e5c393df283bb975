// A warp operation whose member mask or width is wrong. One that waits for a lane which never comes
// is a deadlock, and the device reports that.
#include "analysis/check.h"
#include "analysis/explain_undefined.h"
#include "analysis/lanes.h"

// A finding's weight. Its masks[0] is the mask that the thread gave.
typedef enum Mistake {
    ABSENT_SOURCE, // masks[1] is the lane
    MASKS_DIFFER,  // masks[1] is the other's
    NOT_A_MEMBER,
    BAD_WIDTH, // `offset` is the width
} Mistake;

static void explain(const DiagnosticContext *diagnostics, const Finding *finding, Error *warning) {
    const ThreadAccess *party = &finding->first;
    Text text = {0};
    finding_put_thread(&text, diagnostics, party);
    text_printf(&text, " gave the mask 0x%08x", finding->masks[0]);
    if (finding->weight == NOT_A_MEMBER) {
        text_printf(&text, ", which leaves out its own lane, %u", party->thread % WARP_LANES);
    } else {
        text_printf(&text, ", but another lane of that mask gave 0x%08x", finding->masks[1]);
    }
    error_set(warning, "wrong warp mask in %s", diagnostics->title);
    describe_line(warning, diagnostics, party->instruction);
    error_note(warning, "%s", text.chars);
    error_note(warning,
               "Every lane that takes part must give the same mask, which names them all.");
    text_free(&text);
}

static void add(EventBlock *block, const WarpSyncEvent *event, Mistake mistake, uint32_t lane,
                uint32_t detail) {
    const PtxInstruction *at =
        event->call && event->call->location ? event->call : event->instruction;
    bool is_absent = mistake == ABSENT_SOURCE;
    check_add_to_block(
        block, &(Finding){.explain = is_absent ? explain_undefined : explain,
                          .kind = is_absent ? FINDING_ABSENT_LANE : FINDING_MASK,
                          .cause = 1,
                          .first = {at, block->rank, event->warp * WARP_LANES + lane, MEMORY_LOAD},
                          .weight = mistake,
                          .masks = {event->masks[lane], detail}});
}

// A mask may name lanes that have exited, and a tree of shuffles reads past its last lane without
// using what it gets. In a tree over 2^n lanes, none of that reaches the first lane.
static bool may_use_absent(const Check *check, const WarpSyncEvent *event, uint32_t group) {
    if (check->inspection->depth != CHECK_COMPILED) return false; // the value itself is followed
    if (sites_find(&check->inspection->sites, event->instruction)->is_optional) return false;
    uint32_t count = __builtin_popcount(group);
    bool first_is_sound = group >> event->sources[__builtin_ctz(group)] & 1;
    return (count & (count - 1)) || !first_is_sound ||
           !ptx_has_modifier(event->instruction, "down");
}

static void see_group(const Check *check, EventBlock *block, const WarpSyncEvent *event,
                      uint32_t group) {
    uint32_t first = __builtin_ctz(group), wrong = 0;
    LANES_EACH (lane, group) wrong |= event->masks[lane] ^ group;
    if (!wrong) return;
    LANES_EACH (lane, group) {
        uint32_t mask = event->masks[lane], met = mask & event->lanes;
        if (!(mask >> lane & 1))
            add(block, event, NOT_A_MEMBER, lane, 0);
        else if (met & ~group)
            add(block, event, MASKS_DIFFER, lane, event->masks[__builtin_ctz(met & ~group)]);
        else if (met != group)
            add(block, event, MASKS_DIFFER, first, mask);
        else if (event->sources && (mask & ~group) >> event->sources[lane] & 1 &&
                 may_use_absent(check, event, group))
            add(block, event, ABSENT_SOURCE, lane, event->sources[lane]);
    }
}

static bool is_whole_warp(const WarpSyncEvent *event) {
    uint32_t common = event->lanes;
    if (common != UINT32_MAX) return false;
    for (size_t lane = 0; lane < WARP_LANES; lane++) common &= event->masks[lane];
    return common == UINT32_MAX;
}

static void see_warp_sync(Observer *observer, EventBlock *block, const WarpSyncEvent *event) {
    if (is_whole_warp(event)) return;
    for (uint32_t rest = event->lanes; rest;)
        see_group((Check *)observer, block, event, lanes_take_group(event, &rest));
}

static void explain_width(const DiagnosticContext *diagnostics, const Finding *finding,
                          Error *warning) {
    error_set(warning, "wrong shuffle width in %s", diagnostics->title);
    describe_line(warning, diagnostics, finding->first.instruction);
    Text text = {0};
    finding_put_thread(&text, diagnostics, &finding->first);
    error_note(warning, "%s gave the width %d", text.chars, (int)finding->offset);
    error_note(warning,
               "The width must be a power of two, up to 32. For other groups, leave it out "
               "and work out the source lane.");
    text_free(&text);
}

// CUDA's shuffles put 32 less the width above the first byte of their fourth operand, and 0 or 31
// into it. CUB has its own use for that operand.
static void see_step(Observer *observer, EventBlock *block, const StepEvent *step) {
    if (step->instruction->opcode != PTX_OP_SHFL) return;
    const Sites *sites = &((Check *)observer)->inspection->sites;
    if (sites_find(sites, step->instruction)->is_users) return;
    uint64_t values[EVENT_MAX_THREADS];
    step->read(step, &step->instruction->operands[3], values);
    LaneSet lanes = lane_set_of(&step->threads);
    LANE_SET_EACH (lane, &lanes) {
        int32_t width = WARP_LANES - ((int32_t)values[lane] >> 8);
        uint8_t last_lane = values[lane];
        if (last_lane && last_lane != WARP_LANES - 1) continue;
        if (width > 0 && WARP_LANES % width == 0) continue;
        ThreadAccess party = {sites_users_place(sites, step->instruction, step->call), block->rank,
                              step->threads.first_warp * WARP_LANES + lane, MEMORY_LOAD};
        check_add_to_block(block, &(Finding){.explain = explain_width,
                                             .kind = FINDING_MASK,
                                             .first = party,
                                             .weight = BAD_WIDTH,
                                             .offset = width});
        return;
    }
}

Check *check_masks(const Inspection *inspection) {
    if (!inspection->code->has_sync) return NULL;
    Check *check = mem_alloc(sizeof *check);
    check->observer = (Observer){.block_end = check_end_plain_block, .warp_sync = see_warp_sync};
    if (inspection->depth != CHECK_COMPILED) check->observer.step = see_step;
    return check;
}
