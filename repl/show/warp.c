#include "show/warp.h"

#include <inttypes.h>

#include "show/array.h"
#include "trace/trace.h"
#include "view/chart.h"

enum { LISTED_AROUND = 5 };

const char *show_lane_name(Arena *arena, const Debugger *debugger, uint32_t lane) {
    const Trace shape = {.grid = debugger->launch.grid,
                         .block = debugger->launch.block,
                         .block_warps = debugger_block_warps(debugger)};
    Text text = {0};
    trace_put_thread(&text, &shape, debugger->replay.warp * WARP_LANES + lane);
    return arena_take_text(arena, &text);
}

static Dim3 block_index(const Debugger *debugger) {
    return dim3_index(debugger->launch.grid,
                      debugger->replay.warp / debugger_block_warps(debugger));
}

static uint64_t warp_in_block(const Debugger *debugger) {
    return debugger->replay.warp % debugger_block_warps(debugger);
}

static void draw_active_lanes(Screen screen, const Debugger *debugger) {
    uint32_t count = debugger_lane_count(debugger);
    ChartCell cells[WARP_LANES];
    for (uint32_t lane = 0; lane < count; lane++) {
        bool is_active = debugger_is_active(debugger, debugger->step, lane);
        cells[lane] = (ChartCell){.is_set = is_active, .paint = GRID_SERIES};
    }
    const char *focus = show_lane_name(screen.arena, debugger, debugger->lane);
    if (!cells[debugger->lane].is_set) focus = arena_printf(screen.arena, "%s, inactive", focus);
    const char *label = arena_printf(screen.arena, "warp %" PRIu64, warp_in_block(debugger));
    ChartRow row = {label, cells, .trailer = focus};
    Chart chart = {
        .corner = "", .column_count = count, .rows = &row, .row_count = 1, .is_solid = true};
    view_chart(screen.view, &chart);
}

static const char *const reason_names[] = {
    [STOP_STEP] = "step",
    [STOP_BREAKPOINT] = "breakpoint",
    [STOP_FAULT] = "fault",
    [STOP_START] = "start",
    [STOP_LIMIT] = "limit",
    [STOP_WARP_FINISHED] = "warp_finished",
    [STOP_WARP_LIMIT] = "warp_limit",
    [STOP_LAUNCH_FINISHED] = "finished",
    [STOP_LAUNCH_FAILED] = "failed",
};

// The lane's step before this one has written it.
static const char *describe_watchpoint(Arena *arena, const Debugger *debugger,
                                       const Breakpoint *watchpoint) {
    size_t step = debugger->step;
    while (step && !debugger_is_active(debugger, --step, debugger->lane)) continue;
    return arena_printf(arena, "stopped at watchpoint %u: %s wrote %s on line %u",
                        watchpoint->number, show_lane_name(arena, debugger, debugger->lane),
                        question_text(arena, watchpoint->watched),
                        debugger_mark(debugger, step)->line);
}

static const char *describe_stop(Arena *arena, const Debugger *debugger) {
    const char *thread = show_lane_name(arena, debugger, debugger->lane);
    const Breakpoint *breakpoint = debugger_stopped_by(debugger);
    if (breakpoint && breakpoint->watched) return describe_watchpoint(arena, debugger, breakpoint);
    switch (debugger->stop.reason) {
    case STOP_STEP: return "stopped at a step";
    case STOP_BREAKPOINT:
        return arena_printf(arena, "stopped at breakpoint %u", debugger->stop.breakpoint);
    case STOP_FAULT: return "stopped at the statement that faults";
    case STOP_START: return "stopped at the first step";
    case STOP_LIMIT:
        return arena_printf(arena, "stopped at the limit of %d steps", REPLAY_STEP_LIMIT);
    case STOP_WARP_FINISHED: return arena_printf(arena, "the warp of %s has finished", thread);
    case STOP_WARP_LIMIT:
        return arena_printf(arena, "the warp of %s has reached the debugger's limit of steps",
                            thread);
    case STOP_LAUNCH_FINISHED: return "the launch finished; `back` and `focus` still work";
    case STOP_LAUNCH_FAILED: break;
    }
    return "the launch failed; `back` and `focus` still work";
}

static void confirm_place(Screen screen, const Debugger *debugger, const Mark *mark) {
    DebuggerStop stop = debugger->stop;
    Cell breakpoint = stop.breakpoint ? cell_count(stop.breakpoint) : cell_text(NULL);
    const Field *fields =
        FIELDS({"reason", cell_text(reason_names[stop.reason])}, {"breakpoint", breakpoint},
               {"file", cell_text(mark->name)}, {"line", cell_count(mark->line)},
               {"blockIdx", cell_dim3(block_index(debugger))},
               {"warp", cell_count(warp_in_block(debugger))}, {"lane", cell_count(debugger->lane)},
               {"mask", cell_count(debugger->replay.steps[debugger->step].mask)});
    view_confirm(screen.view, "stop", fields, "%s", describe_stop(screen.arena, debugger));
}

void show_stop(Screen screen, const Debugger *debugger) {
    DebuggerStop stop = debugger->stop;
    if (stop.fault) view_warning(screen.view, stop.fault);
    if (debugger->step == debugger->replay.step_count) {
        view_confirm(screen.view, "stop", FIELDS({"reason", cell_text(reason_names[stop.reason])}),
                     "%s", describe_stop(screen.arena, debugger));
        return;
    }
    const Mark *mark = debugger_mark(debugger, debugger->step);
    if (stop.reason != STOP_STEP || !screen_is_text(screen)) confirm_place(screen, debugger, mark);
    if (!screen_is_text(screen)) return;
    show_source_line(screen, mark->name, mark->line, mark->text);
    draw_active_lanes(screen, debugger);
}

static void put_lines_around(Text *text, const Definition *definition, unsigned present) {
    Source source = {"", definition->text, strlen(definition->text), definition->line - 1};
    if (!source_line(&source, present).source) return;
    unsigned first = present > LISTED_AROUND ? present - LISTED_AROUND : 1;
    for (unsigned line = first; line <= present + LISTED_AROUND; line++) {
        Span span = source_line(&source, line);
        if (!span.source) continue;
        text_printf(text, "%s%4u  %.*s\n", line == present ? "=>" : "  ", line, SPAN_ARGS(span));
    }
}

bool show_listing(Screen screen, const Debugger *debugger, Compiler *compiler) {
    size_t steps = debugger->replay.step_count;
    if (!steps) return error_set(screen.error, "this warp takes no step");
    const Mark *mark = debugger_mark(debugger, MIN(debugger->step, steps - 1));
    Definitions overloads = compiler_lookup(compiler, mark->function);
    Text text = {0};
    for (size_t i = 0; i < overloads.count && !text.length; i++)
        put_lines_around(&text, &overloads.items[i], mark->line);
    if (!text.length) text_printf(&text, "=>%4u  %s\n", mark->line, mark->text);
    view_text(screen.view, "source", text.chars);
    text_free(&text);
    return true;
}

static Cell lane_cell(Screen screen, const ReplayValue *value, uint32_t lane) {
    Cell cell = show_thread_value(screen, value->type, warp_value_bytes(value, lane));
    if (cell.kind == CELL_ELEMENT) cell.element.written = value->written + lane * value->stride;
    return cell;
}

static const char *name_of(Screen screen, const WarpValues *warp, size_t index) {
    if (!index && warp->label) return warp->label;
    return question_text(screen.arena, warp->expressions[index]);
}

// An array, or the buffer that a pointer stands for.
typedef struct WholeValue {
    Region region;
    ReplayValue told; // with no `bytes` if the region is in a buffer
} WholeValue;

static bool read_told(void *context, uint64_t first, uint64_t count, void *bytes, uint8_t *written,
                      Error *error) {
    (void)error;
    const WholeValue *whole = context;
    size_t size = whole->region.type->size;
    memcpy(bytes, whole->told.bytes + first * size, count * size);
    memcpy(written, whole->told.written + first * size, count * size);
    return true;
}

static Array elements_of(WholeValue *whole) {
    if (!whole->told.bytes) return region_array(&whole->region);
    return (Array){whole->region.type, whole->region.shape, read_told, whole};
}

// False if each lane has its own value. An array that lies in a buffer is read from there.
static bool find_whole(Screen screen, const WarpValues *warp, const ReplayValue *value,
                       WholeValue *whole) {
    if (value->stride) {
        Buffer *buffer = warp_value_buffer(warp, value);
        if (buffer)
            *whole = (WholeValue){.region = replica_region(&warp->replica, region_of(buffer))};
        return buffer != NULL;
    }
    Buffer *shaped = ARENA_NEW(screen.arena, Buffer);
    shaped->type = value->type;
    while (shaped->type->kind == TYPE_ARRAY && shaped->shape.rank < SHAPE_MAX_RANK) {
        shaped->shape.extents[shaped->shape.rank++] = shaped->type->count;
        shaped->type = shaped->type->target;
    }
    *whole = (WholeValue){.region = region_of(shaped)};
    Buffer *buffer = buffer_at(screen.runtime, value->address);
    if (!buffer) {
        whole->told = *value;
        return true;
    }
    whole->region.device = buffer->device;
    whole->region.buffer = buffer;
    whole->region.offset = value->address - buffer->address;
    whole->region = replica_region(&warp->replica, whole->region);
    return true;
}

// The values that are shown side by side, a lane a column.
typedef struct LaneRows {
    const char *names[PROBE_VALUE_LIMIT];
    const ReplayValue *values[PROBE_VALUE_LIMIT];
    size_t count;
} LaneRows;

static void add_row(LaneRows *rows, const char *name, const ReplayValue *value) {
    rows->names[rows->count] = name;
    rows->values[rows->count++] = value;
}

static void draw_rows(Screen screen, const WarpValues *warp, const LaneRows *rows) {
    const char *headings[WARP_LANES];
    for (int lane = 0; lane < WARP_LANES; lane++)
        headings[lane] = arena_printf(screen.arena, "%d", lane);
    ChartRow *drawn = ARENA_ARRAY(screen.arena, ChartRow, rows->count);
    for (size_t i = 0; i < rows->count; i++) {
        ChartCell *cells = ARENA_ARRAY(screen.arena, ChartCell, WARP_LANES);
        LANES_EACH (lane, warp->mask) {
            const char *text = cell_string(screen.arena, lane_cell(screen, rows->values[i], lane));
            GridPaint paint = lane == warp->debugger->lane ? GRID_SERIES : GRID_PLAIN;
            cells[lane] = (ChartCell){true, text, paint, 0};
        }
        drawn[i] = (ChartRow){.label = rows->names[i], .cells = cells};
    }
    Chart chart = {.corner = "lane",
                   .headings = headings,
                   .column_count = debugger_lane_count(warp->debugger),
                   .rows = drawn,
                   .row_count = rows->count};
    view_chart(screen.view, &chart);
}

static bool tabulate_rows(Screen screen, const WarpValues *warp, const LaneRows *rows) {
    const Debugger *debugger = warp->debugger;
    Dim3 block = debugger->launch.block;
    size_t width = VIEW_THREAD_COLUMNS + rows->count;
    Column *columns = ARENA_ARRAY(screen.arena, Column, width);
    view_thread_columns(columns, debugger->launch.grid, block);
    for (size_t i = 0; i < rows->count; i++) columns[VIEW_THREAD_COLUMNS + i].name = rows->names[i];

    Cell *cells = ARENA_ARRAY(screen.arena, Cell, WARP_LANES * width);
    Cell *row = cells;
    LANES_EACH (lane, warp->mask) {
        Dim3 thread = dim3_index(block, warp_in_block(debugger) * WARP_LANES + lane);
        view_thread_cells(row, block, block_index(debugger), thread);
        for (size_t i = 0; i < rows->count; i++)
            row[VIEW_THREAD_COLUMNS + i] = lane_cell(screen, rows->values[i], lane);
        row += width;
    }
    ViewTable table = {.name = "threads",
                       .columns = columns,
                       .column_count = width,
                       .row_count = __builtin_popcount(warp->mask),
                       .cells = cells};
    return view_table(screen.view, &table, screen.error);
}

static void show_uniform(Screen screen, const WarpValues *warp, const char *name,
                         const ReplayValue *value) {
    Cell cell = lane_cell(screen, value, warp->lane);
    show_remark(screen, "%s = %s", name, cell_string(screen.arena, cell));
}

static bool show_rows(Screen screen, const WarpValues *warp, const LaneRows *rows) {
    if (!rows->count) return true;
    if (!screen_is_text(screen)) return tabulate_rows(screen, warp, rows);
    for (size_t i = 0; i < rows->count; i++) {
        if (warp_value_is_uniform(warp, rows->values[i])) continue;
        draw_rows(screen, warp, rows);
        return true;
    }
    for (size_t i = 0; i < rows->count; i++)
        show_uniform(screen, warp, rows->names[i], rows->values[i]);
    return true;
}

bool show_warp_values(Screen screen, const WarpValues *warp) {
    LaneRows rows = {0};
    for (size_t i = 0; i < warp->count; i++) {
        const ReplayValue *value = &warp->values[i];
        const char *name = name_of(screen, warp, i);
        WholeValue whole;
        if (!find_whole(screen, warp, value, &whole)) {
            add_row(&rows, name, value);
            continue;
        }
        Array elements = elements_of(&whole);
        if (!view_buffer(screen.view, name, &elements, NULL, screen.error)) return false;
    }
    return show_rows(screen, warp, &rows);
}

static const char *describe_moment(Arena *arena, const WarpValues *warp) {
    const Debugger *debugger = warp->debugger;
    const Mark *mark = debugger_mark(debugger, debugger->step);
    unsigned pass = 0;
    for (size_t step = 0; step <= debugger->step; step++) {
        const Mark *other = debugger_mark(debugger, step);
        if (other->line != mark->line || strcmp(other->name, mark->name) != 0) continue;
        if (debugger_is_active(debugger, step, warp->lane)) pass++;
    }
    return arena_printf(arena, "at %s:%u pass %u, for %s", mark->name, mark->line, pass,
                        show_lane_name(arena, debugger, warp->lane));
}

bool show_warp_picture(Screen screen, const WarpValues *warp, const char *path) {
    const char *name = name_of(screen, warp, 0);
    WholeValue whole;
    if (!find_whole(screen, warp, warp->values, &whole)) {
        if (!path) return show_warp_values(screen, warp);
        return error_set(screen.error, "only an array makes a picture, and `%s` is a `%s`", name,
                         warp->values->type->name);
    }
    HeatMap map = {name, whole.region, elements_of(&whole), describe_moment(screen.arena, warp),
                   .path = path};
    return show_heat_map(screen, &map);
}

bool show_warp_values_briefly(Screen screen, const WarpValues *warp) {
    LaneRows rows = {0};
    for (size_t i = 0; i < warp->count; i++) {
        const ReplayValue *value = &warp->values[i];
        const char *name = question_text(screen.arena, warp->expressions[i]);
        if (!value->stride)
            show_remark(screen, "%s: %s", name, value->type->name);
        else if (screen_is_text(screen) && warp_value_is_uniform(warp, value))
            show_uniform(screen, warp, name, value);
        else
            add_row(&rows, name, value);
    }
    return show_rows(screen, warp, &rows);
}
