#include "probe/sample.h"

#include <inttypes.h>

#include "base/order.h"

enum {
    THREAD_LIMIT = 1 << 26,
    ROW_BYTES_LIMIT = 512 << 20,
    FIRST_ROW_BYTES = 64,
    SPARE_BYTES = 1 << 20
};

// curepl_control in kernels/probe.cuh.
typedef struct SampleControl {
    uint64_t rows, room, rows_at, row_size;
    uint32_t pass, once, most_passes, offsets[PROBE_VALUE_LIMIT + 1];
} SampleControl;

static bool put_code(ProbeBuilder *probe, const SampleQuestion *question) {
    Text *text = &probe->snippet.text;
    text_puts(text, "[&] { if (!curepl_arrive()) return;\n");
    if (question->condition) {
        text_puts(text, "if (!");
        if (!probe_put_expression(probe, question->condition)) return false;
        text_puts(text, ") return;\n");
    }
    text_puts(text, "char *curepl_start = curepl_row();\n");
    for (size_t i = 0; i < question->count; i++) {
        text_printf(text, "curepl_tell<%zu>(", i);
        if (!probe_put_expression(probe, question->expressions[i])) return false;
        text_printf(text, ", curepl_place(curepl_start, %zu));\n", i);
    }
    text_puts(text, "}()");
    return true;
}

static void lay_out(Sample *sample, const Kernel *kernel, size_t count, SampleControl *control) {
    sample->types = kernel->told;
    sample->row_size = sizeof(uint64_t);
    for (size_t i = 0; i < count; i++) {
        control->offsets[i] = sample->row_size;
        sample->offsets[i] = sample->row_size + PROBE_ADDRESS_BYTES;
        sample->row_size = mem_align_up(sample->offsets[i] + sample->types[i]->size, 8);
    }
    control->row_size = sample->row_size;
}

// Nothing that the launch does stands, but for what it leaves in `results`.
static bool launch_and_roll_back(Evaluator *evaluator, LaunchRequest request, const Region *results,
                                 Error *fault) {
    Runtime *runtime = session_runtime(evaluator->session);
    Change change = {.runtime = runtime, .policy = KEEP_ALWAYS};
    Replica replica = {.runtime = runtime};
    Text output = {0};
    request.output = &output;
    // A child has its number from the simulator's order.
    if (request.child || launch_may_outlast_rollback(runtime, request.kernel))
        request.replica = &replica;
    error_clear(fault);
    launch_run(runtime, &request, &change, evaluator->arena, fault);
    change_roll_back(&change, NULL);
    text_free(&output);

    bool ok = true;
    if (error_is_interrupt(fault)) {
        ok = error_interrupted(evaluator->error);
    } else if (replica_has(&replica, results->buffer)) {
        Region simulated = replica_region(&replica, *results);
        ok = region_copy(results, &simulated, evaluator->error);
    }
    replica_close(&replica);
    return ok;
}

// `control->rows` then says how many there are, whether or not they had room.
static bool run(ProbeBuilder *probe, const SampleQuestion *question, uint64_t row_bytes,
                Sample *sample, SampleControl *control) {
    Evaluator *evaluator = probe->evaluator;
    Session *session = evaluator->session;
    uint64_t threads = dim3_volume(probe->launch->grid) * dim3_volume(probe->launch->block);
    *control =
        (SampleControl){.rows_at = mem_align_up(sizeof *control + threads * sizeof(uint32_t), 16),
                        .pass = question->pass,
                        .once = question->once};
    LaunchRequest request;
    if (!probe_compile(probe, false, control->rows_at + row_bytes, &request)) return false;
    lay_out(sample, request.kernel, question->count, control);
    control->room = row_bytes / control->row_size;
    Region scratch = region_of(buffer_scratch(session_runtime(session))), used = scratch;
    region_slice(&used, 0, control->rows_at + row_bytes);
    if (!region_fill(&used, &(uint8_t){0}, evaluator->error) ||
        !region_write(&scratch, 0, sizeof *control, control, NULL, evaluator->error))
        return false;

    if (!launch_and_roll_back(evaluator, request, &used, &sample->fault)) return false;
    return region_read(&scratch, 0, sizeof *control, control, NULL, evaluator->error);
}

static bool fetch_rows(Evaluator *evaluator, const SampleControl *control, Sample *sample) {
    Region scratch = region_of(buffer_scratch(session_runtime(evaluator->session)));
    if (!(sample->rows = malloc(control->rows * control->row_size + 1)))
        return error_set(evaluator->error, "the host has no room for the values");
    if (!region_read(&scratch, control->rows_at, control->rows * control->row_size, sample->rows,
                     NULL, evaluator->error))
        return false;
    sample->row_count = control->rows;
    sample->most_passes = control->most_passes;
    qsort(sample->rows, sample->row_count, sample->row_size, order_uint64);
    return true;
}

static bool gather(ProbeBuilder *probe, const SampleQuestion *question, uint64_t threads,
                   Sample *sample) {
    Error *error = probe->evaluator->error;
    SampleControl control;
    for (uint64_t bytes = MIN(threads * FIRST_ROW_BYTES + SPARE_BYTES, 64 << 20);
         run(probe, question, bytes, sample, &control); bytes = control.rows * control.row_size) {
        if (control.rows <= control.room) return fetch_rows(probe->evaluator, &control, sample);
        if (control.rows <= ROW_BYTES_LIMIT / control.row_size) continue;
        error_set(error,
                  "the line was reached %" PRIu64
                  " times, whose values are over the limit of %d MiB",
                  control.rows, ROW_BYTES_LIMIT >> 20);
        error_note(error, "Choose one pass with `at LINE pass N:`, or some threads with `where`.");
        break;
    }
    return false;
}

bool sample_take(Evaluator *evaluator, const LaunchRequest *launch, const SampleQuestion *question,
                 Sample *sample) {
    *sample = (Sample){0};
    if (dim3_volume(launch->grid) > THREAD_LIMIT / dim3_volume(launch->block))
        return error_set(evaluator->error, "`at` is limited to launches of %d threads",
                         THREAD_LIMIT);
    if (question->count > PROBE_VALUE_LIMIT)
        return error_set(evaluator->error, "`at` takes at most %d expressions", PROBE_VALUE_LIMIT);
    ProbeBuilder probe = {.evaluator = evaluator, .launch = launch, .place = question->place};
    bool ok =
        put_code(&probe, question) &&
        gather(&probe, question, dim3_volume(launch->grid) * dim3_volume(launch->block), sample);
    snippet_free(&probe.snippet);
    return ok;
}

void sample_free(Sample *sample) {
    free(sample->rows);
    error_clear(&sample->fault);
}

static uint64_t key_of(const Sample *sample, uint64_t row) {
    return scalar_load(SCALAR_U64, sample->rows + row * sample->row_size).u;
}

uint64_t sample_rank(const Sample *sample, uint64_t row) {
    return key_of(sample, row) >> 32;
}

uint32_t sample_pass(const Sample *sample, uint64_t row) {
    return (uint32_t)key_of(sample, row);
}

const uint8_t *sample_value(const Sample *sample, uint64_t row, size_t value) {
    const uint8_t *bytes = sample->rows + row * sample->row_size + sample->offsets[value];
    return scalar_load(SCALAR_U64, bytes - PROBE_ADDRESS_BYTES).u ? bytes : NULL;
}

uint64_t sample_find(const Sample *sample, uint64_t rank) {
    uint64_t low = 0, high = sample->row_count;
    while (low < high) {
        uint64_t middle = (low + high) / 2;
        if (sample_rank(sample, middle) < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low < sample->row_count && sample_rank(sample, low) == rank ? low : sample->row_count;
}
