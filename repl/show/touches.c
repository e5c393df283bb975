#include "show/touches.h"

#include "base/order.h"

enum { ROW_LIMIT = 4000000 };

typedef struct Listing {
    Screen screen;
    const Trace *trace;
    const TraceTarget *target; // that an access must reach, or NULL
    VEC(Touch) touches;
    Text element;
} Listing;

static bool reaches(const Touch *touch, const TraceTarget *target) {
    uint64_t first = MAX(touch->offset, target->base);
    uint64_t end = touch->offset + touch->site->size;
    return end > first && region_overlaps(&target->region, first - target->base, end - first);
}

static bool add_touch(void *context, const Touch *touch) {
    Listing *listing = context;
    if (listing->target && !reaches(touch, listing->target)) return true;
    if (listing->touches.count == ROW_LIMIT)
        return error_set(listing->screen.error, "that is over the limit of %d rows: ask about less",
                         ROW_LIMIT);
    VEC_PUSH(&listing->touches, *touch);
    return true;
}

static int compare_touches(const void *left, const void *right) {
    const Touch *a = left, *b = right;
    if (a->thread != b->thread) return ORDER(a->thread, b->thread);
    return ORDER(a->order, b->order);
}

static bool read_row(void *context, uint64_t row, Cell *cells, Error *error) {
    (void)error;
    Listing *listing = context;
    const Touch *touch = &listing->touches.items[row];
    const TraceArray *array = &listing->trace->arrays.items[touch->site->array];
    const TraceLine *line = &listing->trace->lines.items[touch->site->line];
    text_truncate(&listing->element, 0);
    object_put_element(&listing->element, &array->subject, (int64_t)touch->offset,
                       touch->site->size);
    show_thread_cells(cells, listing->trace, touch->thread);
    cells += VIEW_THREAD_COLUMNS;
    *cells++ = cell_text(trace_op_name(touch->site->op));
    *cells++ = cell_text(listing->element.chars);
    *cells++ = cell_text(trace_space_name(array->space));
    *cells++ = cell_count(touch->site->size);
    *cells++ = cell_text(line->source.name);
    *cells++ = cell_count(line->source.line);
    *cells = cell_text(trace_line_text(line));
    return true;
}

static bool has_wide_access(const Listing *listing) {
    VEC_EACH (touch, &listing->touches)
        if (touch->site->size >
            listing->trace->arrays.items[touch->site->array].subject.element_size)
            return true;
    return false;
}

static void show_lines(const Listing *listing) {
    const Trace *trace = listing->trace;
    bool *is_listed = ARENA_ARRAY(listing->screen.arena, bool, trace->lines.count);
    VEC_EACH (touch, &listing->touches) is_listed[touch->site->line] = true;
    for (uint32_t line = 1; line < trace->lines.count; line++)
        if (is_listed[line]) show_trace_line(listing->screen, &trace->lines.items[line]);
}

static bool list(Listing *listing, const TouchFilter *filter, const char *name,
                 const char *if_empty) {
    Screen screen = listing->screen;
    const Trace *trace = listing->trace;
    bool ok = !filter || usage_scan(trace, filter, add_touch, listing, screen.error);
    if (listing->touches.count)
        qsort(listing->touches.items, listing->touches.count, sizeof(Touch), compare_touches);
    Column columns[] = {[VIEW_THREAD_COLUMNS] = {.name = "op"},
                        {.name = "element"},
                        {.name = "space", .text_hides = true},
                        {.name = "bytes", .text_hides = !has_wide_access(listing)},
                        {.name = "file", .text_hides = !trace_has_many_sources(trace)},
                        {.name = "line"},
                        {.name = "source", .text_hides = true}};
    view_thread_columns(columns, trace->grid, trace->block);
    if (trace->choice)
        if_empty = arena_printf(screen.arena, "%s The trace has only the threads where %s.",
                                if_empty, trace->choice);
    ViewTable table = {.name = name,
                       .columns = columns,
                       .column_count = COUNT_OF(columns),
                       .row_count = listing->touches.count,
                       .if_empty = if_empty,
                       .read_row = read_row,
                       .context = listing};
    ok = ok && view_table(screen.view, &table, screen.error);
    if (ok) show_lines(listing);
    VEC_FREE(&listing->touches);
    text_free(&listing->element);
    return ok;
}

bool show_touches_of_target(Screen screen, const Trace *trace, const TraceTarget *target,
                            TouchFilter threads) {
    const Region *region = &target->region;
    uint64_t count = region_count(region);
    TouchFilter filter = threads;
    filter.array = target->array;
    filter.first_byte = target->base + region->offset;
    filter.end_byte = count ? target_offset_of(target, count - 1) + region->type->size : 0;
    Listing listing = {.screen = screen, .trace = trace, .target = target};
    const char *if_empty =
        arena_printf(screen.arena, "No thread of %s touched %s.", trace->title, target->name);
    return list(&listing, target->array ? &filter : NULL, "who", if_empty);
}

bool show_touches_of_threads(Screen screen, const Trace *trace, TouchFilter threads) {
    const char *who = "those threads";
    if (threads.end_thread == threads.first_thread + 1)
        who = trace_thread_text(screen.arena, trace, threads.first_thread);
    Listing listing = {.screen = screen, .trace = trace};
    return list(&listing, &threads, "touched",
                arena_printf(screen.arena, "No memory was touched by %s.", who));
}
