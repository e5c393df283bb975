#include "show/array_parts.h"

static bool read_shared(void *context, uint64_t first, uint64_t count, void *bytes,
                        uint8_t *written, Error *error) {
    (void)error;
    const TraceTarget *target = context;
    size_t size = target->region.type->size;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t offset = target_offset_of(target, first + i);
        memcpy((uint8_t *)bytes + i * size, target->array->values + offset, size);
        memcpy(written + i * size, target->array->known + offset, size);
    }
    return true;
}

typedef struct Rows {
    const Showing *showing;
    Text element;
} Rows;

static bool read_row(void *context, uint64_t row, Cell *cells, Error *error) {
    (void)error;
    Rows *rows = context;
    Use use = show_use_of(rows->showing, row);
    text_truncate(&rows->element, 0);
    region_put_element(&rows->element, &rows->showing->target.region, row);
    cells[0] = cell_text(rows->element.chars);
    cells[1] = cell_count(use.times);
    cells[2] = cell_bool(use.is_shared);
    memset(cells + 3, 0, VIEW_THREAD_COLUMNS * sizeof *cells);
    if (use.times) show_thread_cells(cells + 3, rows->showing->trace, use.thread);
    return true;
}

static bool tabulate(Showing *showing) {
    Screen screen = showing->screen;
    const Region *region = &showing->target.region;
    if (showing->by == SHOW_VALUE)
        return view_buffer(screen.view, showing->target.name, &showing->values, region->origin,
                           screen.error);
    Column columns[3 + VIEW_THREAD_COLUMNS] = {
        {.name = "element"}, {.name = "count"}, {.name = "several_threads"}};
    view_thread_columns(columns + 3, showing->trace->grid, showing->trace->block);
    Rows rows = {.showing = showing};
    ViewTable table = {.name = "show",
                       .columns = columns,
                       .column_count = COUNT_OF(columns),
                       .row_count = region_count(region),
                       .read_row = read_row,
                       .context = &rows};
    bool ok = view_table(screen.view, &table, screen.error);
    text_free(&rows.element);
    return ok;
}

static bool open_values(Showing *showing, uint64_t block) {
    Screen screen = showing->screen;
    TraceTarget *target = &showing->target;
    const Type *type = target->region.type;
    showing->values = region_array(&target->region);
    if (type->kind != TYPE_SCALAR) {
        error_set(screen.error, "a heat map needs numbers, but the elements are `%s`", type->name);
        if (type->kind == TYPE_STRUCT && type->count)
            error_note(screen.error, "Name a field, as in `show %s.%s`.", target->name,
                       type->fields->name);
        return false;
    }
    if (!target->is_shared) {
        if (block == ALL_BLOCKS) return true;
        return error_set(screen.error, "a buffer's values are the same in every block");
    }
    showing->values.read = read_shared;
    showing->values.context = target;
    if (block == showing->trace->first_block) return true;
    error_set(screen.error, "a trace keeps the shared values of its first block only");
    Dim3 grid = showing->trace->grid;
    Dim3 index = dim3_index(grid, block);
    Text test = {0};
    text_printf(&test, "blockIdx.x == %u", index.x);
    if (grid.y > 1) text_printf(&test, " && blockIdx.y == %u", index.y);
    if (grid.z > 1) text_printf(&test, " && blockIdx.z == %u", index.z);
    error_note(screen.error, "Choose another with `trace ... where %s`.", test.chars);
    text_free(&test);
    return false;
}

static bool open_usage(Showing *showing, uint64_t block) {
    static const unsigned uses[] = {
        [SHOW_WRITER] = USE_WRITES, [SHOW_READER] = USE_READS, [SHOW_COUNT] = USE_ALL};
    const TraceArray *array = showing->target.array;
    TouchFilter filter = touch_filter(array, array ? uses[showing->by] : 0);
    if (block != ALL_BLOCKS) touch_filter_block(&filter, showing->trace, block);
    return usage_open(&showing->usage, showing->trace, &filter, showing->screen.error);
}

bool show_array(Screen screen, const ArrayPicture *picture) {
    const TraceTarget *target = &picture->target;
    if (!region_count(&target->region))
        return error_set(screen.error, "`%s` is empty", target->name);
    uint64_t block = picture->block;
    if (target->is_shared && block == ALL_BLOCKS) block = picture->trace->first_block;

    Showing showing = {screen, *target, picture->by, picture->trace, .path = picture->path};
    bool ok = showing.by == SHOW_VALUE ? open_values(&showing, block) : open_usage(&showing, block);
    bool is_drawn = showing.path || screen_is_text(screen);
    if (ok) ok = is_drawn ? show_draw(&showing) : tabulate(&showing);
    usage_close(&showing.usage);
    return ok;
}

bool show_heat_map(Screen screen, const HeatMap *map) {
    bool has_numbers = map->values.type->kind == TYPE_SCALAR;
    if (map->path && !has_numbers)
        return error_set(screen.error, "a heat map needs numbers, but the elements are `%s`",
                         map->values.type->name);
    Showing showing = {screen,
                       {.region = map->region, .name = map->name},
                       SHOW_VALUE,
                       .path = map->path,
                       .moment = map->moment,
                       .caption = map->caption,
                       .values = map->values};
    bool is_drawn = map->path || (has_numbers && screen_is_text(screen));
    return is_drawn ? show_draw(&showing) : tabulate(&showing);
}
