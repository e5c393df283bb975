#include "show/grade.h"

#include <inttypes.h>

#include "show/access.h"
#include "show/array.h"
#include "show/lanes.h"

static Screen with_error(Screen screen, Error *error) {
    screen.error = error;
    return screen;
}

static void draw_array(Screen screen, const Trace *trace, TraceTarget target, ShowBy by) {
    if (!screen_is_text(screen)) return;
    Error ignored = {0};
    ArrayPicture picture = {target, by, trace, .block = ALL_BLOCKS};
    show_array(with_error(screen, &ignored), &picture);
    error_clear(&ignored);
}

static void draw_result(Screen screen, const Trace *trace, const Region *result, ShowBy by) {
    draw_array(screen, trace, target_of_region(trace, *result, result->buffer->name), by);
}

// Of one site's line, or with NULL of every line.
static void draw_traffic(Screen screen, const Trace *trace, const TraceSite *site) {
    if (!screen_is_text(screen)) return;
    Error ignored = {0};
    if (site)
        show_lanes(with_error(screen, &ignored), trace, site->line, NULL);
    else
        show_access(with_error(screen, &ignored), trace);
    error_clear(&ignored);
}

void show_input(Screen screen, Buffer *buffer) {
    if (!screen_is_text(screen)) return;
    Error ignored = {0};
    Region region = region_of(buffer);
    show_region(with_error(screen, &ignored), buffer->name, &region);
    error_clear(&ignored);
}

void show_writers(Screen screen, const Trace *trace, const Region *result) {
    draw_result(screen, trace, result, SHOW_WRITER);
}

void show_hand_over(Screen screen, const Trace *trace, const Region *result) {
    VEC_EACH (array, &trace->arrays) {
        if (array->space != SPACE_SHARED) continue;
        TraceTarget target = target_of_shared(screen.arena, array);
        const Shape *shape = &array->subject.shape;
        uint64_t threads = dim3_volume(trace->block);
        if (shape->rank == 1 && shape->extents[0] > threads) {
            region_slice(&target.region, 0, threads);
            target.name = arena_printf(screen.arena, "%s[0:%" PRIu64 "]", target.name, threads);
        }
        draw_array(screen, trace, target, SHOW_WRITER);
        draw_array(screen, trace, target, SHOW_READER);
        return;
    }
    draw_result(screen, trace, result, SHOW_COUNT);
}

static const char *element_name(Arena *arena, const Region *region, uint64_t element) {
    Text text = {0};
    region_put_element(&text, region, element);
    return arena_take_text(arena, &text);
}

static void show_bad_traffic(Screen screen, const Trace *trace, const TraceSite *site) {
    const TraceArray *array = &trace->arrays.items[site->array];
    draw_traffic(screen, trace, site);
    error_set(screen.error, "the %s of `%s` on line %s %s", trace_op_name(site->op),
              trace_array_name(array), trace_line_label(screen.arena, trace, site->line),
              array->space == SPACE_SHARED ? "has bank conflicts" : "is not coalesced");
}

void show_breach(Screen screen, const Trace *trace, const Region *result, const Habits *habits,
                 const Breach *breach) {
    Error *error = screen.error;
    if (breach->kind == BREACH_WRITERS) {
        show_writers(screen, trace, result);
        error_set(error, "several threads wrote %s",
                  element_name(screen.arena, result, breach->element));
        error_note(error, "Each element should have a thread of its own. Check the index.");
    } else if (breach->kind == BREACH_ACCESSES) {
        draw_traffic(screen, trace, NULL);
        error_set(error, "%s made %u accesses to global memory, where %" PRId64 " are enough",
                  trace_thread_text(screen.arena, trace, breach->thread), breach->accesses,
                  habits->most_accesses);
        error_note(error, "Share the work among the threads, and keep what is used again.");
    } else {
        show_bad_traffic(screen, trace, breach->site);
    }
}

typedef struct AnswerCells {
    Arena *arena;
    const GradedAnswer *answer;
    const ArrayPiece *piece; // one of its two
} AnswerCells;

// A wrong number is also marked in its text, for a terminal with no colour.
static GridCell answer_cell(const AnswerCells *drawn, uint64_t i) {
    if (!answer_is_written(drawn->piece, i)) return (GridCell){cell_text("?"), .paint = GRID_ALARM};
    Cell number = cell_number(answer_number(drawn->piece, i));
    if (drawn->piece == &drawn->answer->want) return (GridCell){.value = number};
    if (answer_is_right(drawn->answer, i)) return (GridCell){.value = number};
    const char *marked = arena_printf(drawn->arena, "!%s", cell_string(drawn->arena, number));
    return (GridCell){cell_text(marked), .paint = GRID_ALARM};
}

static bool read_cells(void *context, const GridSample *sample, GridCell *cells, Error *error) {
    (void)error;
    for (size_t i = 0; i < sample->cell_count; i++)
        cells[i] = answer_cell(context, sample->cells[i]);
    return true;
}

static void draw_piece(Screen screen, const GradedAnswer *answer, const ArrayPiece *piece,
                       const char *how, const char *notes) {
    if (!screen_is_text(screen)) return;
    const Shape *shape = &answer->region->shape;
    uint32_t extents[3] = {1, 1, 1};
    for (int i = 0; i < shape->rank; i++) extents[MIN(i, 2)] *= shape->extents[shape->rank - 1 - i];
    AnswerCells cells = {screen.arena, answer, piece};
    Grid grid = {.kind = GRID_ARRAY,
                 .title =
                     arena_printf(screen.arena, "%s, as it %s", answer->region->buffer->name, how),
                 .boxes = {1, 1, 1},
                 .cells = {extents[0], extents[1], extents[2]},
                 .notes = notes,
                 .read = read_cells,
                 .context = &cells};
    Error ignored = {0};
    view_grid(screen.view, &grid, &ignored);
    error_clear(&ignored);
}

static const char *number_text(Arena *arena, const ArrayPiece *piece, uint64_t i) {
    if (!answer_is_written(piece, i)) return "unwritten";
    return cell_string(arena, cell_number(answer_number(piece, i)));
}

void show_wrong_answer(Screen screen, const GradedAnswer *answer) {
    draw_piece(screen, answer, &answer->got, "is",
               "! marks a wrong number, and ? an element that no thread wrote.");
    draw_piece(screen, answer, &answer->want, "should be", NULL);
    const Region *region = answer->region;
    uint64_t count = region_count(region);
    uint64_t first = answer->first_wrong;
    error_set(screen.error, "%" PRIu64 " of the %" PRIu64 " element%s of `%s` %s wrong",
              answer->wrong_count, count, text_plural(count), region->buffer->name,
              answer->wrong_count == 1 ? "is" : "are");
    error_note(screen.error, "%s should be %s, but it is %s.",
               element_name(screen.arena, region, first),
               number_text(screen.arena, &answer->want, first),
               number_text(screen.arena, &answer->got, first));
}
