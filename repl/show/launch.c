#include "show/launch.h"

#include <inttypes.h>

#include "trace/usage.h"
#include "view/chart.h"

typedef struct Counts {
    const Trace *trace;
    uint32_t *accesses; // by thread, as trace.h numbers them
    uint64_t busy;
} Counts;

static bool count_touch(void *context, const Touch *touch) {
    Counts *counts = context;
    counts->busy += !counts->accesses[touch->thread]++;
    return true;
}

static uint64_t thread_at(const Trace *trace, uint64_t block, uint64_t rank) {
    return block * trace->block_warps * WARP_LANES + rank;
}

static bool read_cells(void *context, const GridSample *sample, GridCell *cells, Error *error) {
    (void)error;
    const Counts *counts = context;
    for (size_t box = 0; box < sample->box_count; box++) {
        for (size_t i = 0; i < sample->cell_count; i++) {
            uint32_t count =
                counts->accesses[thread_at(counts->trace, sample->boxes[box], sample->cells[i])];
            *cells++ =
                count ? (GridCell){.value = cell_count(count)} : (GridCell){.paint = GRID_FAINT};
        }
    }
    return true;
}

static bool read_thread(void *context, uint64_t row, Cell *cells, Error *error) {
    (void)error;
    const Counts *counts = context;
    uint64_t each = dim3_volume(counts->trace->block);
    uint64_t thread = thread_at(counts->trace, row / each, row % each);
    show_thread_cells(cells, counts->trace, thread);
    cells[VIEW_THREAD_COLUMNS] = cell_count(counts->accesses[thread]);
    return true;
}

static bool present(Screen screen, Counts *counts, const char *path) {
    const Trace *trace = counts->trace;
    uint64_t threads = dim3_volume(trace->grid) * dim3_volume(trace->block);
    if (!path && !screen_is_text(screen)) {
        Column columns[] = {[VIEW_THREAD_COLUMNS] = {.name = "accesses"}};
        view_thread_columns(columns, trace->grid, trace->block);
        ViewTable table = {.name = "accesses",
                           .columns = columns,
                           .column_count = COUNT_OF(columns),
                           .row_count = threads,
                           .read_row = read_thread,
                           .context = counts};
        return view_table(screen.view, &table, screen.error);
    }
    Grid grid = {.kind = GRID_THREADS,
                 .title = trace->title,
                 .boxes = trace->grid,
                 .cells = trace->block,
                 .subject = "its number of accesses",
                 .absent = trace->chosen ? "idle, or not traced" : "idle",
                 .notes = arena_printf(screen.arena,
                                       "%" PRIu64 " of %" PRIu64 " thread%s touched memory.",
                                       counts->busy, threads, text_plural(threads)),
                 .read = read_cells,
                 .context = counts};
    return show_grid(screen, &grid, path);
}

bool show_threads(Screen screen, const Trace *trace, const char *path) {
    Counts counts = {.trace = trace,
                     .accesses = calloc(trace_warp_count(trace), WARP_LANES * sizeof(uint32_t))};
    TouchFilter filter = touch_filter(NULL, USE_ALL);
    if (!counts.accesses)
        return error_set(screen.error, "the host has no room to go through the trace");
    bool ok = usage_scan(trace, &filter, count_touch, &counts, screen.error) &&
              present(screen, &counts, path);
    free(counts.accesses);
    return ok;
}

static bool read_ranks(void *trace, const GridSample *sample, GridCell *cells, Error *error) {
    (void)error;
    uint64_t threads = dim3_volume(((const Trace *)trace)->block);
    for (size_t box = 0; box < sample->box_count; box++)
        for (size_t i = 0; i < sample->cell_count; i++)
            cells++->value = cell_count(sample->boxes[box] * threads + sample->cells[i]);
    return true;
}

bool show_put_launch_map(Text *svg, const Trace *trace, Error *error) {
    Grid grid = {GRID_GLOBAL_INDEX, trace->title,       trace->grid,
                 trace->block,      .read = read_ranks, .context = (void *)trace};
    return view_grid_put_svg(svg, &grid, error);
}

typedef struct Schedule {
    const Trace *trace;
    uint64_t start_ns, end_ns;
    uint32_t multiprocessors;
} Schedule;

static bool read_block(void *context, uint64_t row, Cell *cells, Error *error) {
    (void)error;
    const Schedule *schedule = context;
    const TraceBlock *block = &schedule->trace->blocks.items[row];
    Dim3 index = dim3_index(schedule->trace->grid, block->rank);
    const uint64_t numbers[] = {index.x,
                                index.y,
                                index.z,
                                block->multiprocessor,
                                block->start_ns - schedule->start_ns,
                                block->end_ns - schedule->start_ns};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) cells[i] = cell_count(numbers[i]);
    return true;
}

// A cell shows how many blocks a multiprocessor held during that part of the launch.
static void draw_schedule(Screen screen, const Schedule *schedule) {
    enum { COLUMNS = 48, ROWS = 12 };
    unsigned(*held)[COLUMNS] = arena_alloc(screen.arena, schedule->multiprocessors * sizeof *held);
    uint64_t *ran = ARENA_ARRAY(screen.arena, uint64_t, schedule->multiprocessors);
    uint64_t length = schedule->end_ns - schedule->start_ns + 1;
    VEC_EACH (block, &schedule->trace->blocks) {
        ran[block->multiprocessor]++;
        for (uint64_t column = 0; column < COLUMNS; column++) {
            uint64_t moment = schedule->start_ns + (2 * column + 1) * length / 2 / COLUMNS;
            held[block->multiprocessor][column] +=
                block->start_ns <= moment && moment <= block->end_ns;
        }
    }
    ChartRow rows[ROWS + 1];
    size_t used = 0;
    for (uint32_t sm = 0; sm < schedule->multiprocessors; sm++) {
        if (!ran[sm] || used++ >= ROWS) continue;
        ChartCell *cells = ARENA_ARRAY(screen.arena, ChartCell, COLUMNS);
        for (size_t i = 0; i < COLUMNS; i++)
            cells[i] =
                (ChartCell){held[sm][i] > 0,
                            held[sm][i] > 9 ? NULL : arena_printf(screen.arena, "%u", held[sm][i]),
                            GRID_SERIES, used};
        rows[used - 1] = (ChartRow){arena_printf(screen.arena, "%u", sm), cells,
                                    .trailer = arena_printf(screen.arena, "%" PRIu64 " block%s",
                                                            ran[sm], text_plural(ran[sm]))};
    }
    rows[ROWS] =
        (ChartRow){.trailer = arena_printf(screen.arena, "%zu more", used - MIN(used, ROWS))};
    const char *const headings[COLUMNS] = {"time"};
    const char *title = arena_printf(
        screen.arena, "Blocks held by each of %zu multiprocessor%s, over %.1f us with tracing",
        used, text_plural(used), (double)length / 1000);
    view_chart(screen.view,
               &(Chart){title, "SM", headings, COLUMNS, rows, MIN(used, ROWS + 1), true});
}

bool show_blocks(Screen screen, const Trace *trace) {
    if (trace->lost_blocks)
        return error_set(screen.error, "a trace places at most %d blocks: narrow it with `where`",
                         TRACE_BLOCK_LIMIT);
    Schedule schedule = {.trace = trace, .start_ns = UINT64_MAX};
    VEC_EACH (block, &trace->blocks) {
        schedule.start_ns = MIN(schedule.start_ns, block->start_ns);
        schedule.end_ns = MAX(schedule.end_ns, block->end_ns);
        schedule.multiprocessors = MAX(schedule.multiprocessors, block->multiprocessor + 1);
    }
    Column columns[VIEW_THREAD_COLUMNS];
    view_thread_columns(columns, trace->grid, trace->block);
    columns[3] = (Column){.name = "multiprocessor"};
    columns[4] = (Column){.name = "start_ns"};
    columns[5] = (Column){.name = "end_ns"};
    ViewTable table = {
        .name = "blocks",
        .columns = columns,
        .column_count = 6,
        .row_count = trace->blocks.count,
        .if_empty =
            "Only a GPU can tell where and when a block ran, and this trace is the simulator's.",
        .read_row = read_block,
        .context = &schedule};
    if (!view_table(screen.view, &table, screen.error)) return false;
    if (trace->blocks.count && screen_is_text(screen)) draw_schedule(screen, &schedule);
    return true;
}
