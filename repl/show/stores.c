#include "show/stores.h"

#include <inttypes.h>

static void put_count(Text *text, const BufferStores *stores) {
    const char *name = stores->buffer->name;
    if (!stores->written)
        text_printf(text, "nothing to %s", name);
    else if (!stores->buffer->shape.rank)
        text_puts(text, name);
    else if (stores->elements == 1)
        text_printf(text, "the 1 element of %s", name);
    else if (stores->written == stores->elements)
        text_printf(text, "all %" PRIu64 " elements of %s", stores->elements, name);
    else
        text_printf(text, "%" PRIu64 " of %" PRIu64 " elements of %s", stores->written,
                    stores->elements, name);
}

void show_put_store_counts(Text *text, const StoreLog *log) {
    enum { MOST_NAMED = 4 };
    size_t count = log->buffers.count;
    size_t named = count > MOST_NAMED + 1 ? MOST_NAMED : count;
    for (size_t i = 0; i < named; i++) {
        text_puts(text, "\n  wrote ");
        put_count(text, log->buffers.items[i]);
    }
    size_t others = 0;
    for (size_t i = named; i < count; i++) others += log->buffers.items[i]->written > 0;
    if (others) text_printf(text, "\n  wrote to %zu more buffer%s", others, text_plural(others));
}

Cell show_store_counts_cell(Arena *arena, const StoreLog *log) {
    Field *buffers = ARENA_ARRAY(arena, Field, log->buffers.count + 1);
    for (size_t i = 0; i < log->buffers.count; i++) {
        const BufferStores *stores = log->buffers.items[i];
        Field *counts = ARENA_ARRAY(arena, Field, 3);
        counts[0] = (Field){"written", cell_count(stores->written)};
        counts[1] = (Field){"elements", cell_count(stores->elements)};
        buffers[i] = (Field){stores->buffer->name, cell_fields(counts)};
    }
    return cell_fields(buffers);
}

// One thread's stores to one buffer.
typedef struct ThreadStores {
    uint64_t first; // the element that it wrote first, plus 1; 0 if it wrote none
    bool wrote_others;
} ThreadStores;

typedef struct StoreMap {
    Screen screen;
    const LaunchRequest *launch;
    const BufferStores *stores;
    ThreadStores *threads; // by rank in the grid
    bool any_wrote_others;
} StoreMap;

static void add_store(StoreMap *map, const StoreRun *run, unsigned lane) {
    uint64_t offset = store_run_offset(run, lane);
    uint64_t first = offset / map->stores->element_size + 1;
    uint64_t last = (offset + run->size - 1) / map->stores->element_size + 1;
    uint64_t rank = store_run_rank(run, map->launch->block, lane);
    ThreadStores *thread = &map->threads[rank];
    if (!thread->first) thread->first = first;
    if (first == thread->first && last == first) return;
    thread->wrote_others = true;
    map->any_wrote_others = true;
}

// "5", or "2,3" for [2][3], with a "+" if there are others.
static Cell element_cell(const StoreMap *map, const ThreadStores *thread) {
    Text subscripts = {0};
    shape_put_index(&subscripts, &map->stores->buffer->shape, (int64_t)thread->first - 1);
    Text text = {0};
    for (const char *at = text_string(&subscripts); *at; at++) {
        if (*at == '[' && text.length) text_putc(&text, ',');
        if (*at != '[' && *at != ']') text_putc(&text, *at);
    }
    text_free(&subscripts);
    if (!text.length) text_putc(&text, '0');
    if (thread->wrote_others) text_putc(&text, '+');
    return cell_text(arena_take_text(map->screen.arena, &text));
}

static bool read_cells(void *context, const GridSample *wanted, GridCell *cells, Error *error) {
    (void)error;
    const StoreMap *map = context;
    uint64_t block_threads = dim3_volume(map->launch->block);
    for (size_t box = 0; box < wanted->box_count; box++) {
        const ThreadStores *block = map->threads + wanted->boxes[box] * block_threads;
        for (size_t i = 0; i < wanted->cell_count; i++, cells++) {
            const ThreadStores *thread = &block[wanted->cells[i]];
            if (thread->first)
                cells->value = element_cell(map, thread);
            else
                cells->paint = GRID_FAINT;
        }
    }
    return true;
}

static bool draw_map(StoreMap *map, const char *path) {
    Arena *arena = map->screen.arena;
    const char *name = map->stores->buffer->name;
    Text notes = {0};
    if (map->any_wrote_others)
        text_puts(&notes, "A thread with a + goes on to write other elements.\n");
    text_puts(&notes, "The launch wrote ");
    put_count(&notes, map->stores);
    text_putc(&notes, '.');
    Grid grid = {.kind = GRID_THREADS,
                 .title = arena_printf(arena, "%s: writes to %s", map->launch->title, name),
                 .boxes = map->launch->grid,
                 .cells = map->launch->block,
                 .subject =
                     arena_printf(arena, "the index of the element of %s that it writes", name),
                 .absent = arena_printf(arena, "wrote nothing to %s", name),
                 .notes = arena_take_text(arena, &notes),
                 .read = read_cells,
                 .context = map};
    return show_grid(map->screen, &grid, path);
}

static bool read_row(void *context, uint64_t row, Cell *cells, Error *error) {
    (void)error;
    const StoreMap *map = context;
    Dim3 block = map->launch->block;
    uint64_t block_threads = dim3_volume(block);
    view_thread_cells(cells, block, dim3_index(map->launch->grid, row / block_threads),
                      dim3_index(block, row % block_threads));
    const ThreadStores *thread = &map->threads[row];
    cells += VIEW_THREAD_COLUMNS;
    cells[0] = cell_text(map->stores->buffer->name);
    cells[1] = thread->first ? cell_count(thread->first - 1) : (Cell){0};
    cells[2] = cell_bool(thread->wrote_others);
    return true;
}

static bool list_map(StoreMap *map) {
    const LaunchRequest *launch = map->launch;
    Column columns[] = {
        [VIEW_THREAD_COLUMNS] = {.name = "buffer"}, {.name = "element"}, {.name = "others"}};
    view_thread_columns(columns, launch->grid, launch->block);
    ViewTable table = {
        .name = "map",
        .fields = FIELDS({"grid", cell_dim3(launch->grid)}, {"block", cell_dim3(launch->block)}),
        .columns = columns,
        .column_count = COUNT_OF(columns),
        .row_count = dim3_volume(launch->grid) * dim3_volume(launch->block),
        .read_row = read_row,
        .context = map};
    return view_table(map->screen.view, &table, map->screen.error);
}

static bool show_map(StoreMap *map, const char *path) {
    Error *error = map->screen.error;
    if (map->stores->has_lost_runs) {
        error_raise(error, ERROR_LIMIT, (Span){0}, "%s makes too many stores to map",
                    map->launch->title);
        error_note(error, "Launch fewer blocks, or ask at one line, as in `at 3: i`.");
        return false;
    }
    uint64_t block_threads = dim3_volume(map->launch->block);
    map->threads = calloc(dim3_volume(map->launch->grid), block_threads * sizeof(ThreadStores));
    if (!map->threads) return error_set(error, "the host has no room to map so many threads");
    VEC_EACH (run, &map->stores->runs) {
        for (unsigned lane = 0; lane < store_run_lanes(run); lane++) add_store(map, run, lane);
    }
    bool ok = path || screen_is_text(map->screen) ? draw_map(map, path) : list_map(map);
    free(map->threads);
    return ok;
}

bool show_store_maps(Screen screen, const LaunchRequest *launch, const StoreLog *log,
                     const char *path) {
    if (!log->buffers.count) {
        error_set(screen.error, "%s writes no buffer, so there is nothing to map", launch->title);
        error_note(screen.error, "A map can also show a variable at a line, as in `at 3: i`.");
        return false;
    }
    for (size_t i = 0; i < (path ? 1 : log->buffers.count); i++) {
        StoreMap map = {.screen = screen, .launch = launch, .stores = log->buffers.items[i]};
        if (!show_map(&map, path)) return false;
    }
    return true;
}
