#include "sim/engine/rendezvous.h"

#include <string.h>

#include "sim/engine/events.h"
#include "sim/engine/gang.h"
#include "sim/engine/value.h"

// Lanes of one warp at one kind of instruction.
typedef struct Meeting {
    unsigned warp;
    uint32_t lanes;
    uint32_t masks[WARP_LANES];
    uint8_t sources[WARP_LANES]; // of a shuffle, for observers
} Meeting;

void rendezvous_shuffle_sources(const WarpOperation *shuffle, LaneValues *in, LaneValues *out) {
    for (size_t lane = 0; lane < WARP_LANES; lane++) {
        in[0][lane] = lane;
        in[3][lane] = UINT32_MAX;
    }
    shuffle->semantics.warp(&shuffle->semantics, UINT32_MAX, in, out);
}

static void find_sources(const Gang *gang, Meeting *meeting, const Frame *frame, const Op *op,
                         uint32_t lanes) {
    LaneValues in[4], out[2];
    for (size_t i = 1; i <= 2; i++)
        value_read_warp(gang, &frame->values[op->sources[i].slot], op->sources[i].width,
                        meeting->warp, in[i]);
    rendezvous_shuffle_sources(op->detail, in, out);
    EACH_BIT (bit, lanes) meeting->sources[bit] = out[0][bit];
}

static void put_masks(Meeting *meeting, uint32_t lanes, uint32_t mask) {
    if (lanes == UINT32_MAX) {
        for (size_t lane = 0; lane < WARP_LANES; lane++) meeting->masks[lane] = mask;
        return;
    }
    EACH_BIT (bit, lanes) meeting->masks[bit] = mask;
}

static void join(const Gang *gang, Meeting *meeting, const Frame *frame, const Op *op,
                 uint32_t lanes) {
    const WarpOperation *operation = op->detail;
    meeting->lanes |= lanes;
    if (operation->is_shuffle && gang->block->views) find_sources(gang, meeting, frame, op, lanes);
    if (!operation->has_member_mask) {
        put_masks(meeting, lanes, UINT32_MAX);
        return;
    }
    const Operand *source = &op->sources[op->source_count - 1];
    const RegisterValue *value = &frame->values[source->slot];
    if (value_is_uniform(value)) {
        put_masks(meeting, lanes, value->affine.base);
        return;
    }
    EACH_BIT (bit, lanes)
        meeting->masks[bit] =
            value_lane(gang, value, source->width, meeting->warp * WARP_LANES + bit);
}

static uint32_t satisfied_lanes(const Gang *gang, const Meeting *meeting) {
    uint32_t missing = gang->live.warps[meeting->warp] & ~meeting->lanes, lanes = 0;
    if (!missing) return meeting->lanes;
    EACH_BIT (bit, meeting->lanes) lanes |= (uint32_t) !(meeting->masks[bit] & missing) << bit;
    return lanes;
}

static void tell(const Gang *gang, const Meeting *meeting, const Frame *frame, const Op *op) {
    const WarpOperation *operation = op->detail;
    events_warp_sync(gang->block,
                     &(WarpSyncEvent){.instruction = op->instruction,
                                      .call = frame->call ? frame->call->instruction : NULL,
                                      .warp = gang->first_thread / WARP_LANES + meeting->warp,
                                      .lanes = meeting->lanes,
                                      .live = gang->live.warps[meeting->warp],
                                      .masks = meeting->masks,
                                      .sources = operation->is_shuffle ? meeting->sources : NULL,
                                      .orders_memory = operation->orders_memory});
}

// Whether observers are told even when all 32 lanes of a warp are there.
static bool is_always_told(const Gang *gang, const Op *op) {
    const WarpOperation *operation = op->detail;
    if (gang->block->grid->observers_take_turns || operation->orders_memory) return true;
    if (!operation->has_member_mask) return false;
    const RegisterValue *members = value_at(gang, &op->sources[op->source_count - 1]);
    return !value_is_uniform(members) || (uint32_t)members->affine.base != UINT32_MAX;
}

bool rendezvous_gather(Gang *gang, const Op *op) {
    Mask late = {0};
    bool tells_all = gang->block->views && is_always_told(gang, op);
    EACH_BIT (warp, gang->warps) {
        uint32_t lanes = gang->active.warps[warp];
        if (lanes == gang->live.warps[warp] && !gang->block->views) continue;
        if (lanes == UINT32_MAX && !tells_all) continue;
        Meeting meeting = {.warp = warp};
        join(gang, &meeting, gang->frame, op, lanes);
        if (satisfied_lanes(gang, &meeting) != lanes) {
            late.warps[warp] = lanes;
        } else if (gang->block->views) {
            tell(gang, &meeting, gang->frame, op);
        }
    }
    if (mask_equal(late, gang->active)) {
        gang_park(gang, op, PATH_AT_WARP);
        return false;
    }
    if (mask_any(late)) gang_split(gang, &late, op, PATH_AT_WARP);
    return true;
}

const Op *rendezvous_run(Gang *gang, const Op *op) {
    const Semantics *semantics = &((const WarpOperation *)op->detail)->semantics;
    if (!rendezvous_gather(gang, op)) return NULL;
    if (!semantics->warp) return op + 1;
    LaneValues in[SEMANTICS_MAX_SOURCES], out[SEMANTICS_MAX_RESULTS];
    uint64_t results[SEMANTICS_MAX_RESULTS][GANG_LANES];
    memset(out, 0, op->result_count * sizeof *out);
    EACH_BIT (warp, gang->warps) {
        for (size_t i = 0; i < op->source_count; i++)
            value_read_warp(gang, value_at(gang, &op->sources[i]), op->sources[i].width, warp,
                            in[i]);
        semantics->warp(semantics, gang->active.warps[warp], in, out);
        for (size_t i = 0; i < op->result_count; i++)
            memcpy(&results[i][warp * WARP_LANES], out[i], sizeof out[i]);
        // A matrix product, which has many sources, takes as long as thousands of simple ops.
        gang->worker->fuel -= op->source_count > 5 ? 1000 : 4;
    }
    for (size_t i = 0; i < op->result_count; i++)
        result_put_each(gang, &op->results[i], results[i]);
    return op + 1;
}

// The parser interns names, so equal instructions have the same pointer.
static uint32_t lanes_like(const Path *path, const Op *op, unsigned warp) {
    bool is_alike = path->state == PATH_AT_WARP &&
                    path->op->instruction->name == op->instruction->name &&
                    path->op->source_count == op->source_count;
    return is_alike ? path->lanes.warps[warp] : 0;
}

static void read_sources(const Gang *gang, const Path *path, unsigned warp, uint32_t lanes,
                         LaneValues *in) {
    for (size_t i = 0; i < path->op->source_count; i++) {
        const Operand *source = &path->op->sources[i];
        const RegisterValue *value = &path->frame->values[source->slot];
        EACH_BIT (bit, lanes)
            in[i][bit] = value_lane(gang, value, source->width, warp * WARP_LANES + bit);
    }
}

static void complete(Gang *gang, size_t index, unsigned warp, uint32_t lanes, uint32_t present,
                     const LaneValues *in) {
    const Path *path = &gang->paths.items[index];
    const Semantics *semantics = &((const WarpOperation *)path->op->detail)->semantics;
    LaneValues out[SEMANTICS_MAX_RESULTS] = {0};
    if (semantics->warp) semantics->warp(semantics, present, in, out);
    for (size_t i = 0; i < path->op->result_count; i++) {
        const Operand *result = &path->op->results[i];
        value_write_warp(gang, &path->frame->values[result->slot], result->width, warp, lanes,
                         out[i]);
    }
    Mask mask = {0};
    mask.warps[warp] = lanes;
    gang_release(gang, index, mask);
}

static bool meet(Gang *gang, const Op *op, unsigned warp) {
    Meeting meeting = {.warp = warp};
    VEC_EACH (path, &gang->paths)
        if (lanes_like(path, op, warp))
            join(gang, &meeting, path->frame, path->op, path->lanes.warps[warp]);
    uint32_t present = meeting.lanes;
    meeting.lanes = satisfied_lanes(gang, &meeting);
    if (!meeting.lanes) return false;

    LaneValues in[SEMANTICS_MAX_SOURCES];
    memset(in, 0, op->source_count * sizeof *in);
    VEC_EACH (path, &gang->paths) {
        uint32_t lanes = lanes_like(path, op, warp);
        if (lanes) read_sources(gang, path, warp, lanes, in);
        if (gang->block->views && lanes & meeting.lanes & -meeting.lanes)
            tell(gang, &meeting, path->frame, path->op);
    }
    for (size_t i = 0; i < gang->paths.count; i++) {
        uint32_t lanes = lanes_like(&gang->paths.items[i], op, warp) & meeting.lanes;
        if (lanes) complete(gang, i, warp, lanes, present, in);
    }
    return true;
}

bool rendezvous_resolve(Gang *gang) {
    bool has_met = false;
    for (size_t i = 0; i < gang->paths.count; i++) {
        Path path = gang->paths.items[i];
        if (path.state != PATH_AT_WARP) continue;
        EACH_BIT (warp, mask_warps(&path.lanes)) has_met |= meet(gang, path.op, warp);
    }
    if (has_met) gang_drop_empty_paths(gang);
    return has_met;
}
