#include "show/lanes.h"

#include "show/access_figure.h"

static bool tabulate(Screen screen, const Trace *trace, uint32_t line) {
    Column columns[] = {[VIEW_THREAD_COLUMNS] = {.name = "file"},
                        {.name = "line"},
                        {.name = "space"},
                        {.name = "op"},
                        {.name = "element"},
                        {.name = "bytes"},
                        {.name = "sector"},
                        {.name = "bank"}};
    view_thread_columns(columns, trace->grid, trace->block);
    Cell *cells =
        ARENA_ARRAY(screen.arena, Cell, trace->arrays.count * 3 * WARP_LANES * COUNT_OF(columns));
    Cell *cell = cells;
    VEC_EACH (site, &trace->sites) {
        const TraceArray *array = &trace->arrays.items[site->array];
        if (!access_figure_has(trace, site, line)) continue;
        LANES_EACH (lane, site->worst.mask) {
            uint64_t address = site->worst.addresses[lane];
            show_thread_cells(cell, trace, site->worst_warp * WARP_LANES + lane);
            cell += VIEW_THREAD_COLUMNS;
            *cell++ = cell_text(trace->lines.items[line].source.name);
            *cell++ = cell_count(trace->lines.items[line].source.line);
            *cell++ = cell_text(trace_space_name(array->space));
            *cell++ = cell_text(trace_op_name(site->op));
            *cell++ = cell_text(access_element_at(screen.arena, array, address, site->size));
            *cell++ = cell_count(site->size);
            *cell++ =
                array->space == SPACE_GLOBAL ? cell_count(address / SECTOR_BYTES) : cell_text(NULL);
            *cell++ = array->space == SPACE_SHARED ? cell_count(address / BANK_BYTES % BANK_COUNT)
                                                   : cell_text(NULL);
        }
    }
    ViewTable table = {.name = "lanes",
                       .columns = columns,
                       .column_count = COUNT_OF(columns),
                       .row_count = (cell - cells) / COUNT_OF(columns),
                       .cells = cells};
    return view_table(screen.view, &table, screen.error);
}

bool show_lanes(Screen screen, const Trace *trace, uint32_t line, const char *path) {
    if (!path && !screen_is_text(screen)) return tabulate(screen, trace, line);
    return show_figure(screen, access_figure(screen.arena, trace, line), path);
}
