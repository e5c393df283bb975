#include "show/trace_text.h"

bool trace_has_many_sources(const Trace *trace) {
    const TraceLine *lines = trace->lines.items;
    return trace->lines.count > 1 &&
           strcmp(lines[1].source.name, lines[trace->lines.count - 1].source.name) != 0;
}

const char *trace_line_label(Arena *arena, const Trace *trace, uint32_t line) {
    ContextLine source = trace->lines.items[line].source;
    if (line && trace_has_many_sources(trace))
        return arena_printf(arena, "%s:%u", source.name, source.line);
    return arena_printf(arena, "%u", source.line);
}

const char *trace_line_text(const TraceLine *line) {
    return line->source.text + strspn(line->source.text, " \t");
}

void show_trace_line(Screen screen, const TraceLine *line) {
    show_source_line(screen, line->source.name, line->source.line, line->source.text);
}

const char *trace_space_title(MemorySpace space) {
    static const char *const titles[] = {[SPACE_GLOBAL] = "Global",
                                         [SPACE_SHARED] = "Shared",
                                         [SPACE_LOCAL] = "Local",
                                         [SPACE_CONSTANT] = "Constant",
                                         [SPACE_PARAM] = "Parameter"};
    return titles[space];
}

const char *trace_warp_text(Arena *arena, const Trace *trace, uint64_t warp) {
    Text text = {0};
    trace_put_warp(&text, trace, warp);
    return arena_take_text(arena, &text);
}

const char *trace_thread_text(Arena *arena, const Trace *trace, uint64_t thread) {
    Text text = {0};
    trace_put_thread(&text, trace, thread);
    return arena_take_text(arena, &text);
}

void show_thread_cells(Cell *cells, const Trace *trace, uint64_t thread) {
    view_thread_cells(cells, trace->block, dim3_index(trace->grid, trace_block_of(trace, thread)),
                      dim3_index(trace->block, trace_rank_of(trace, thread)));
}
