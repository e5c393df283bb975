#include "probe/replay.h"

#include "analysis/lanes.h"

enum { VALUE_BYTES = 8 << 20, SMALL_VALUE = 64 };

// curepl_control in kernels/probe.cuh. The steps follow it, and the values follow them.
typedef struct ReplayControl {
    uint64_t warp, last_block, next_warp;
    uint32_t halted, steps, room, waiting, lane;
    uint32_t counts[WARP_LANES], targets[WARP_LANES], latest[WARP_LANES];
    uint32_t offsets[PROBE_VALUE_LIMIT], strides[PROBE_VALUE_LIMIT + 1];
} ReplayControl;

enum {
    VALUES_AT = (sizeof(ReplayControl) + REPLAY_STEP_LIMIT * sizeof(ReplayStep) + 255) / 256 * 256
};

// One run of the launch.
typedef struct Take {
    Observer observer;
    Evaluator *evaluator;
    ProbeBuilder probe;
    LaunchRequest request;
    ReplayControl control;
    Replica *replica;
    ReplayFault fault;
    AccessNotes notes;
} Take;

static uint64_t warps_of_block(const LaunchRequest *launch) {
    return warps_of(dim3_volume(launch->block));
}

static void on_exit_event(Observer *observer, EventBlock *block, const ExitEvent *event) {
    Take *take = (Take *)observer;
    uint32_t thread = lanes_first(&event->threads), lane = thread % WARP_LANES;
    uint64_t warp = block->rank * warps_of_block(&take->request) + thread / WARP_LANES;
    if (!event->faulted || warp > take->fault.warp ||
        (warp == take->fault.warp && lane > take->fault.lane))
        return;
    take->fault.warp = warp;
    take->fault.lane = lane;
}

static void on_access(Observer *observer, EventBlock *block, const AccessEvent *event) {
    access_notes_see(&((Take *)observer)->notes, block, event);
}

static void observe_accesses(Take *take, unsigned spaces) {
    take->observer.spaces = spaces;
    take->observer.access = on_access;
    take->notes = (AccessNotes){take->evaluator->arena, take->probe.launch->block,
                                take->control.warp, .lane = take->control.lane};
}

static Observer *watch(void *context, const DiagnosticContext *diagnostics) {
    (void)diagnostics;
    Take *take = context;
    take->fault.warp = UINT64_MAX;
    return &take->observer;
}

static Take take_start(Evaluator *evaluator, const Replay *replay, uint64_t warp,
                       Replica *replica) {
    // The blocks of a cooperative launch wait for the later ones.
    uint64_t last_block = warp / warps_of_block(replay->launch);
    if (replay->launch->is_cooperative) last_block = UINT64_MAX;
    return (Take){.observer = {.serial = true, .exit = on_exit_event},
                  .evaluator = evaluator,
                  .probe = {.evaluator = evaluator, .launch = replay->launch},
                  .control = {.warp = warp,
                              .last_block = last_block,
                              .next_warp = UINT64_MAX,
                              .room = REPLAY_STEP_LIMIT},
                  .replica = replica,
                  .fault = {.warp = UINT64_MAX}};
}

static void take_end(Take *take) {
    snippet_free(&take->probe.snippet);
    access_notes_free(&take->notes);
    error_clear(&take->fault.error);
}

static bool take_compile(Take *take) {
    return probe_compile(&take->probe, true, VALUES_AT + VALUE_BYTES, &take->request);
}

static bool take_fetch(const Take *take, uint64_t offset, void *bytes, uint64_t size) {
    Device *device = take->replica->device;
    return !size ||
           device->ops->read(
               device, buffer_scratch(session_runtime(take->evaluator->session))->address + offset,
               bytes, NULL, size, take->evaluator->error);
}

// A fault of the kernel's is no failure here. Its warnings and its output are a launch's to give.
static bool take_run(Take *take) {
    Evaluator *evaluator = take->evaluator;
    Session *session = evaluator->session;
    Region scratch = region_of(buffer_scratch(session_runtime(session)));
    if (!region_write(&scratch, 0, sizeof take->control, &take->control, NULL, evaluator->error))
        return false;
    Text output = {0};
    Error warnings = {0};
    take->request.warnings = &warnings;
    take->request.mode.is_strict = false;
    take->request.replica = take->replica;
    take->request.watch = watch;
    take->request.context = take;
    take->request.output = &output;
    launch_run(session_runtime(session), &take->request, NULL, evaluator->arena,
               &take->fault.error);
    error_clear(&warnings);
    text_free(&output);
    if (!error_is_interrupt(&take->fault.error) &&
        replica_has(take->replica, buffer_scratch(session_runtime(session))))
        return take_fetch(take, 0, &take->control, sizeof take->control);
    return error_move(evaluator->error, &take->fault.error);
}

static ReplayStep *take_steps(const Take *take) {
    size_t bytes = take->control.steps * sizeof(ReplayStep);
    ReplayStep *steps = mem_alloc(bytes + sizeof *steps);
    if (take_fetch(take, sizeof take->control, steps, bytes)) return steps;
    free(steps);
    return NULL;
}

void replay_close(Replay *replay) {
    if (replay->kernel) replay->kernel->module->holds--;
    free(replay->steps);
    error_clear(&replay->fault.error);
}

bool replay_follow(Evaluator *evaluator, Replay *replay, uint64_t warp) {
    Replica replica = {.runtime = session_runtime(evaluator->session)};
    Take take = take_start(evaluator, replay, warp, &replica);
    ReplayStep *steps = take_compile(&take) && take_run(&take) ? take_steps(&take) : NULL;
    if (steps) {
        replay_close(replay);
        *replay = (Replay){replay->launch, take.request.kernel, warp,
                           steps,          take.control.steps,  take.fault};
        replay->kernel->module->holds++;
        take.fault.error = (Error){0};
    }
    replica_close(&replica);
    take_end(&take);
    return steps != NULL;
}

bool replay_finish(Evaluator *evaluator, const Replay *replay, ReplayFault *fault,
                   Replica *replica) {
    Take take = take_start(evaluator, replay, UINT64_MAX, replica);
    bool ok = take_compile(&take);
    take.request.runs_to_end = true;
    if (ok) ok = take_run(&take);
    *fault = take.fault;
    take.fault.error = (Error){0};
    take_end(&take);
    return ok;
}

// Another build may group a warp's lanes otherwise, but each lane takes the same steps.
static uint32_t *match_hits(const Replay *replay, const ReplayStep *steps, size_t count) {
    uint32_t *hits = mem_alloc((replay->step_count + 1) * sizeof *hits);
    for (uint32_t bit = 1; bit; bit <<= 1) {
        const ReplayStep *other = steps;
        for (size_t i = 0; i < replay->step_count; i++) {
            if (!(replay->steps[i].mask & bit)) continue;
            while (other < steps + count && !(other->mask & bit)) other++;
            if (other < steps + count) hits[i] |= other++->hits & bit;
        }
    }
    return hits;
}

uint32_t *replay_search(Evaluator *evaluator, const Replay *replay, ProbePlace place,
                        Expr *condition, uint64_t *next_warp) {
    Replica replica = {.runtime = session_runtime(evaluator->session)};
    Take take = take_start(evaluator, replay, replay->warp, &replica);
    take.probe.place = place;
    take.control.last_block = UINT64_MAX;
    text_puts(&take.probe.snippet.text, condition ? "[&] { if " : "[&] {");
    bool ok = !condition || probe_put_expression(&take.probe, condition);
    text_puts(&take.probe.snippet.text, " curepl_hit(); }()");
    ReplayStep *steps = ok && take_compile(&take) && take_run(&take) ? take_steps(&take) : NULL;
    uint32_t *hits = steps ? match_hits(replay, steps, take.control.steps) : NULL;
    *next_warp = take.control.next_warp;
    free(steps);
    replica_close(&replica);
    take_end(&take);
    return hits;
}

static bool put_reading(ProbeBuilder *probe, Expr *const *expressions, size_t count) {
    Text *text = &probe->snippet.text;
    text_puts(text, "[&] { if (!curepl_arrive()) return;\n");
    for (size_t i = 0; i < count; i++) {
        text_printf(text, "curepl_tell<%zu>(", i);
        if (!probe_put_expression(probe, expressions[i])) return false;
        text_printf(text, ", curepl_place(%zu));\n", i);
    }
    text_puts(text, "curepl_leave(); }()");
    return true;
}

// A write shows at the lane's next step, or else at its last.
static uint32_t *place_writes(const Replay *replay, const AccessNotes *notes) {
    uint32_t *hits = mem_alloc((replay->step_count + 1) * sizeof *hits);
    size_t next[WARP_LANES] = {0};
    size_t latest[WARP_LANES] = {0};
    uint32_t passed[WARP_LANES] = {0};
    VEC_EACH (write, &notes->writes) {
        uint32_t lane = write->lane;
        if (!write->steps) continue; // an argument is being stored
        for (; passed[lane] <= write->steps && next[lane] < replay->step_count; next[lane]++) {
            if (!(replay->steps[next[lane]].mask >> lane & 1)) continue;
            latest[lane] = next[lane];
            passed[lane]++;
        }
        hits[latest[lane]] |= 1u << lane;
    }
    return hits;
}

uint32_t *replay_search_writes(Evaluator *evaluator, const Replay *replay,
                               const MemoryPlace *memory, ProbePlace line, Expr *expression,
                               uint64_t *next_warp) {
    Runtime *runtime = session_runtime(evaluator->session);
    Replica replica = {.runtime = runtime};
    Take take = take_start(evaluator, replay, replay->warp, &replica);
    observe_accesses(&take, 1u << SPACE_GLOBAL | 1u << memory->space);
    take.notes.watched = memory;
    take.control.last_block = UINT64_MAX;
    bool ok = true;
    if (memory->space == SPACE_LOCAL) {
        take.probe.place = line;
        ok = put_reading(&take.probe, &expression, 1);
    }
    if (ok) ok = take_compile(&take);
    if (ok) take.notes.counts = buffer_scratch(runtime)->address + offsetof(ReplayControl, counts);
    if (ok) ok = take_run(&take);
    uint32_t *hits = ok ? place_writes(replay, &take.notes) : NULL;
    *next_warp = take.notes.next_writer ? take.notes.next_writer : UINT64_MAX;
    replica_close(&replica);
    take_end(&take);
    return hits;
}

static void aim(ReplayControl *control, const Replay *replay, size_t step, uint32_t lane) {
    uint32_t mask = replay->steps[step].mask;
    for (size_t i = 0; i <= step; i++)
        LANES_EACH (at, replay->steps[i].mask & mask) control->targets[at]++;
    control->waiting = __builtin_popcount(mask);
    control->lane = lane;
}

// The result is how many bytes they take.
static uint64_t lay_out(Take *take, size_t count, ReplayValue *values) {
    uint64_t used = 0;
    for (size_t i = 0; i < count; i++) {
        const Type *type = take->request.kernel->told[i];
        uint64_t size = mem_align_up(PROBE_ADDRESS_BYTES + type->size, 8);
        values[i] = (ReplayValue){
            .type = type,
            .stride = type->kind == TYPE_ARRAY || type->size > SMALL_VALUE ? 0 : size};
        take->control.offsets[i] = VALUES_AT + used;
        take->control.strides[i] = values[i].stride;
        used += values[i].stride ? WARP_LANES * size : size;
    }
    return used;
}

static DeviceAddress told_address(const ReplayValue *value, uint32_t lane) {
    return scalar_load(SCALAR_U64, value->bytes + lane * value->stride - PROBE_ADDRESS_BYTES).u;
}

static void find_written(const Take *take, ReplayValue *value) {
    uint32_t lanes = value->stride ? value->lanes : 1;
    uint8_t *flags =
        arena_alloc(take->evaluator->arena, WARP_LANES * value->stride + value->type->size);
    LANES_EACH (lane, lanes)
        access_notes_get_written(&take->notes, told_address(value, lane),
                                 flags + lane * value->stride, value->type->size);
    value->written = flags;
}

static bool collect(Take *take, uint32_t mask, size_t count, ReplayValue *values) {
    Evaluator *evaluator = take->evaluator;
    uint64_t size = lay_out(take, count, values);
    if (size > VALUE_BYTES)
        return error_set(evaluator->error, "these values are over the limit of %d MiB",
                         VALUE_BYTES >> 20);
    uint8_t *bytes = arena_alloc(evaluator->arena, size);
    Region scratch = region_of(buffer_scratch(session_runtime(evaluator->session)));
    if (!region_write(&scratch, VALUES_AT, size, bytes, NULL, evaluator->error) ||
        !take_run(take) || !take_fetch(take, VALUES_AT, bytes, size))
        return false;
    for (ReplayValue *value = values; value < values + count; value++) {
        value->bytes =
            bytes + take->control.offsets[value - values] - VALUES_AT + PROBE_ADDRESS_BYTES;
        value->address = told_address(value, take->control.lane);
        LANES_EACH (lane, mask) value->lanes |= (uint32_t)(told_address(value, lane) != 0) << lane;
        find_written(take, value);
        if (value->lanes) continue;
        error_set(evaluator->error, "that cannot be worked out here");
        if (error_is_set(&take->fault.error))
            error_note(evaluator->error, "It makes an error: %s.", take->fault.error.message);
        return false;
    }
    values->place = take->notes.told;
    if (values->place.size) values->place.size = values->type->size;
    return true;
}

bool replay_read(Evaluator *evaluator, const Replay *replay, size_t step, uint32_t lane,
                 Expr *const *expressions, size_t count, ReplayValue *values, Replica *replica) {
    if (count > PROBE_VALUE_LIMIT)
        return error_set(evaluator->error, "at most %d values can be printed at once",
                         PROBE_VALUE_LIMIT);
    Take take = take_start(evaluator, replay, replay->warp, replica);
    const Mark *mark = &replay->kernel->marks[replay->steps[step].mark];
    take.probe.place = (ProbePlace){.name = mark->name, .line = mark->line};
    aim(&take.control, replay, step, lane);
    observe_accesses(&take, 1u << SPACE_GLOBAL | 1u << SPACE_SHARED | 1u << SPACE_LOCAL);
    bool ok = put_reading(&take.probe, expressions, count) && take_compile(&take) &&
              collect(&take, replay->steps[step].mask, count, values);
    take_end(&take);
    return ok;
}
