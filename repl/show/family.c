#include "show/family.h"

#include <inttypes.h>

#include "base/order.h"
#include "trace/usage.h"

enum { ROW_LIMIT = 4000000 };

static uint64_t count_requests(const Trace *trace) {
    uint64_t requests = 0;
    VEC_EACH (site, &trace->sites) requests += site->requests;
    return requests;
}

static bool read_grid(void *context, uint64_t row, Cell *cells, Error *error) {
    (void)error;
    const Trace *grid = ((const Trace *)context)->family.items[row];
    cells[0] = cell_count(grid->child);
    cells[1] = cell_text(grid->title);
    cells[2] = cell_count(count_requests(grid));
    cells[3] = grid->child ? cell_count(grid->parent) : (Cell){0};
    cells[4] = cell_text(grid->launcher ? grid->launcher : "the host");
    return true;
}

static void note_untraced(Screen screen, const Trace *trace) {
    if (trace->untraced_grids)
        show_remark(screen, "The trace leaves out %" PRIu64 " other grid%s.", trace->untraced_grids,
                    text_plural(trace->untraced_grids));
}

bool show_family(Screen screen, const Trace *trace) {
    const Column columns[] = {{.name = "child"},
                              {.name = "launch"},
                              {.name = "requests"},
                              {.name = "parent"},
                              {.name = "launched_by"}};
    ViewTable table = {.name = "grids",
                       .columns = columns,
                       .column_count = COUNT_OF(columns),
                       .row_count = trace->family.count,
                       .read_row = read_grid,
                       .context = (void *)trace};
    if (trace->family.count && !view_table(screen.view, &table, screen.error)) return false;
    note_untraced(screen, trace);
    if (trace->family.count)
        show_remark(screen,
                    "`who` looks in all of these, and `access` and `branches` in %s. "
                    "`trace LAUNCH child N` chooses another.",
                    trace->child ? arena_printf(screen.arena, "child %u", trace->child)
                                 : "the first");
    return true;
}

// Who touched some elements

typedef struct GridTouch {
    const Trace *grid;
    Touch touch;
} GridTouch;

typedef struct GridTouches {
    Screen screen;
    const Region *region;
    const Trace *grid; // that is being looked through
    VEC(GridTouch) touches;
    Text block, thread, element;
} GridTouches;

static bool add_touch(void *context, const Touch *touch) {
    GridTouches *found = context;
    if (!region_overlaps(found->region, touch->offset, touch->site->size)) return true;
    if (found->touches.count == ROW_LIMIT)
        return error_set(found->screen.error, "that is over the limit of %d rows: ask about less",
                         ROW_LIMIT);
    VEC_PUSH(&found->touches, (GridTouch){found->grid, *touch});
    return true;
}

static int compare_touches(const void *left, const void *right) {
    const GridTouch *a = left;
    const GridTouch *b = right;
    if (a->grid != b->grid) return ORDER(a->grid->child, b->grid->child);
    if (a->touch.thread != b->touch.thread) return ORDER(a->touch.thread, b->touch.thread);
    return ORDER(a->touch.order, b->touch.order);
}

static Cell index_cell(Text *text, Dim3 size, uint64_t rank) {
    text_truncate(text, 0);
    dim3_put_index(text, size, dim3_index(size, rank));
    return cell_text(text->chars);
}

static bool read_touch(void *context, uint64_t row, Cell *cells, Error *error) {
    (void)error;
    GridTouches *found = context;
    const Trace *grid = found->touches.items[row].grid;
    const Touch *touch = &found->touches.items[row].touch;
    const ContextLine *line = &grid->lines.items[touch->site->line].source;
    text_truncate(&found->element, 0);
    object_put_element(&found->element, &grid->arrays.items[touch->site->array].subject,
                       (int64_t)touch->offset, touch->site->size);
    cells[0] = cell_count(grid->child);
    cells[1] = cell_text(grid->title);
    cells[2] = index_cell(&found->block, grid->grid, trace_block_of(grid, touch->thread));
    cells[3] = index_cell(&found->thread, grid->block, trace_rank_of(grid, touch->thread));
    cells[4] = cell_text(trace_op_name(touch->site->op));
    cells[5] = cell_text(found->element.chars);
    cells[6] = cell_text(line->name);
    cells[7] = line->line ? cell_count(line->line) : (Cell){0};
    return true;
}

static bool find_touches(GridTouches *found, const Trace *trace) {
    VEC_EACH (grid, &trace->family) {
        const TraceArray *array = trace_find_buffer(*grid, found->region->buffer->address);
        TouchFilter filter = touch_filter(array, USE_ALL);
        found->grid = *grid;
        if (array && !usage_scan(*grid, &filter, add_touch, found, found->screen.error))
            return false;
    }
    if (found->touches.count)
        qsort(found->touches.items, found->touches.count, sizeof(GridTouch), compare_touches);
    return true;
}

bool show_family_touches(Screen screen, const Trace *trace, const TraceTarget *target) {
    GridTouches found = {screen, .region = &target->region};
    bool ok = find_touches(&found, trace);
    const Column columns[] = {{.name = "child"},  {.name = "launch"}, {.name = "block"},
                              {.name = "thread"}, {.name = "op"},     {.name = "element"},
                              {.name = "file"},   {.name = "line"}};
    ViewTable table = {.name = "who",
                       .columns = columns,
                       .column_count = COUNT_OF(columns),
                       .row_count = found.touches.count,
                       .if_empty =
                           arena_printf(screen.arena, "No thread of the %zu grids touched %s.",
                                        trace->family.count, target->name),
                       .read_row = read_touch,
                       .context = &found};
    if (ok) ok = view_table(screen.view, &table, screen.error);
    if (ok) note_untraced(screen, trace);
    VEC_FREE(&found.touches);
    text_free(&found.block);
    text_free(&found.thread);
    text_free(&found.element);
    return ok;
}

// A buffer by the grids that used it

enum { UNUSED = -1 };

typedef struct GridUses {
    const Region *region;
    ShowBy by;
    uint32_t child;  // that is being looked through
    int32_t *values; // for each element of the whole buffer
} GridUses;

static uint64_t element_at(const GridUses *uses, uint64_t offset) {
    return offset / uses->region->buffer->type->size;
}

static bool add_use(void *context, const Touch *touch) {
    GridUses *uses = context;
    uint64_t count = shape_count(&uses->region->buffer->shape);
    uint64_t end = MIN(element_at(uses, touch->offset + touch->site->size - 1) + 1, count);
    for (uint64_t n = element_at(uses, touch->offset); n < end; n++) {
        int32_t *value = &uses->values[n];
        *value = uses->by == SHOW_COUNT ? MAX(*value, 0) + 1 : (int32_t)uses->child;
    }
    return true;
}

static bool read_uses(void *context, uint64_t first, uint64_t count, void *bytes, uint8_t *written,
                      Error *error) {
    (void)error;
    const GridUses *uses = context;
    for (uint64_t i = 0; i < count; i++) {
        int32_t value = uses->values[element_at(uses, region_offset_of(uses->region, first + i))];
        memcpy((int32_t *)bytes + i, &value, sizeof value);
        memset(written + i * sizeof value, value != UNUSED, sizeof value);
    }
    return true;
}

static bool find_uses(GridUses *uses, const Trace *trace, Error *error) {
    static const unsigned kinds[] = {
        [SHOW_WRITER] = USE_WRITES, [SHOW_READER] = USE_READS, [SHOW_COUNT] = USE_ALL};
    const Buffer *buffer = uses->region->buffer;
    uint64_t bytes = shape_count(&buffer->shape) * sizeof *uses->values;
    uses->values = malloc(bytes + 1);
    if (!uses->values) return error_set(error, "the host has no room to draw `%s`", buffer->name);
    memset(uses->values, UNUSED, bytes);
    VEC_EACH (grid, &trace->family) {
        const TraceArray *array = trace_find_buffer(*grid, buffer->address);
        TouchFilter filter = touch_filter(array, kinds[uses->by]);
        uses->child = (*grid)->child;
        if (array && !usage_scan(*grid, &filter, add_use, uses, error)) return false;
    }
    return true;
}

bool show_family_array(Screen screen, const ArrayPicture *picture) {
    static const HeatCaption captions[] = {
        [SHOW_WRITER] = {.subject = "the last child to write it, where 0 is the parent",
                         "not written"},
        [SHOW_READER] = {.subject = "the last child to read it, where 0 is the parent", "not read"},
        [SHOW_COUNT] = {.subject = "the number of reads and writes", "not touched"}};
    const TraceTarget *target = &picture->target;
    GridUses uses = {&target->region, .by = picture->by};
    HeatCaption caption = captions[picture->by];
    caption.title = arena_printf(screen.arena, "%s by %s, from %s and its children", target->name,
                                 show_by_word(picture->by), picture->trace->title);
    HeatMap map = {target->name, target->region, region_array(&target->region),
                   .path = picture->path, .caption = &caption};
    map.values.type = type_of_scalar(SCALAR_I32);
    map.values.read = read_uses;
    map.values.context = &uses;
    bool ok = find_uses(&uses, picture->trace, screen.error) && show_heat_map(screen, &map);
    if (ok) note_untraced(screen, picture->trace);
    free(uses.values);
    return ok;
}
