// Says in words what a drawing of writers or readers shows, and names the usual cause.
#include <inttypes.h>

#include "show/array_parts.h"
#include "trace/summary.h"

typedef struct Census {
    uint64_t count, untouched, first_untouched, last_untouched;
    uint64_t contested, first_contested; // written by several threads, and not only atomically
} Census;

static Census take_census(const Showing *showing) {
    Census census = {.count = region_count(&showing->target.region)};
    for (uint64_t n = 0; n < census.count; n++) {
        Use use = show_use_of(showing, n);
        if (!use.times) {
            if (!census.untouched) census.first_untouched = n;
            census.last_untouched = n;
            census.untouched++;
        }
        if (showing->by == SHOW_WRITER && use.is_shared && use.has_store) {
            if (!census.contested) census.first_contested = n;
            census.contested++;
        }
    }
    return census;
}

static void put_untouched(Text *text, const Showing *showing, const Census *census,
                          const char *verb, IdleThreads idleness) {
    const Region *region = &showing->target.region;
    if (!census->untouched) {
        text_printf(text, "Every element was %s.\n", verb);
        return;
    }
    bool is_run = census->last_untouched - census->first_untouched + 1 == census->untouched;
    text_printf(text, "%" PRIu64 " of %" PRIu64 " elements %s not %s: %s", census->untouched,
                census->count, census->untouched == 1 ? "was" : "were", verb,
                is_run ? "" : "some from ");
    region_put_element(text, region, census->first_untouched);
    if (census->untouched > 1) {
        text_puts(text, " to ");
        region_put_element(text, region, census->last_untouched);
    }
    text_putc(text, '.');
    bool is_everyone = !showing->trace->chosen &&
                       showing->usage.warp_count == trace_warp_count(showing->trace) &&
                       !showing->target.is_shared;
    if (is_everyone && !census->contested && !idleness.idle &&
        census->untouched + idleness.threads == census->count)
        text_printf(text, " There are only %" PRIu64 " threads: is the grid too small?",
                    idleness.threads);
    text_putc(text, '\n');
}

typedef struct Writers {
    const Trace *trace;
    uint64_t first;
    bool are_twins; // all have one threadIdx
} Writers;

static bool compare_writer(void *context, const Touch *touch) {
    Writers *writers = context;
    return writers->are_twins = trace_rank_of(writers->trace, touch->thread) ==
                                trace_rank_of(writers->trace, writers->first);
}

static void put_contested(Text *text, const Showing *showing, const Census *census) {
    const Region *region = &showing->target.region;
    Use use = show_use_of(showing, census->first_contested);
    TouchFilter filter = showing->usage.filter;
    filter.first_byte = target_offset_of(&showing->target, census->first_contested);
    filter.end_byte = filter.first_byte + region->type->size;
    Writers writers = {showing->trace, use.thread, false};
    Error ignored = {0}; // the scan stops at the first writer that differs
    usage_scan(showing->trace, &filter, compare_writer, &writers, &ignored);
    error_clear(&ignored);
    text_printf(text, "%" PRIu64 " element%s written by several threads: see `who ",
                census->contested, census->contested == 1 ? " was" : "s were");
    region_put_element(text, region, census->first_contested);
    text_printf(
        text, "`.%s\n",
        writers.are_twins
            ? " They are the same thread of different blocks: is blockIdx missing from the index?"
            : "");
}

// A kernel that also runs along rows, as a transpose does, would gain nothing by a swap.
static bool runs_along_rows(const Trace *trace) {
    VEC_EACH (site, &trace->sites) {
        const TraceArray *array = &trace->arrays.items[site->array];
        int64_t stride;
        if (array->space != SPACE_GLOBAL || !summary_stride(&site->worst, &stride)) continue;
        if (stride && (uint64_t)imaxabs(stride) <= MAX(array->subject.element_size, site->size))
            return true;
    }
    return false;
}

static void put_direction(Text *text, const Showing *showing) {
    const Buffer *buffer = showing->target.region.buffer;
    if (showing->by == SHOW_COUNT || buffer->shape.rank < 2) return;
    uint64_t columns = buffer->shape.extents[buffer->shape.rank - 1];
    if (columns < 2 || showing->usage.stride != (int64_t)(columns * buffer->type->size)) return;
    bool may_be_meant = showing->target.is_shared || runs_along_rows(showing->trace);
    text_printf(text, "threadIdx.x runs down the columns of %s, not along its rows%s\n",
                buffer->name, may_be_meant ? "." : ": are row and column swapped?");
}

const char *show_findings(const Showing *showing) {
    static const char *const verbs[] = {
        [SHOW_WRITER] = "written", [SHOW_READER] = "read", [SHOW_COUNT] = "touched"};
    static const char *const idlings[] = {
        [SHOW_WRITER] = "wrote", [SHOW_READER] = "read", [SHOW_COUNT] = "touched"};
    Census census = take_census(showing);
    IdleThreads idleness = usage_idleness(&showing->usage);
    Text text = {0};
    if (showing->trace->choice) text_puts(&text, "This is of the traced threads alone.\n");
    put_untouched(&text, showing, &census, verbs[showing->by], idleness);
    if (census.contested) put_contested(&text, showing, &census);
    if (idleness.idle && idleness.idle < idleness.threads)
        text_printf(&text,
                    "%" PRIu64 " of %" PRIu64 " threads %s none of %s, the first being %s.\n",
                    idleness.idle, idleness.threads, idlings[showing->by],
                    showing->target.region.buffer->name,
                    trace_thread_text(showing->screen.arena, showing->trace, idleness.first_idle));
    put_direction(&text, showing);
    return arena_take_text(showing->screen.arena, &text);
}
