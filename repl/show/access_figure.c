#include "show/access_figure.h"

#include "base/order.h"
#include "show/trace_text.h"
#include "trace/summary.h"
#include "view/chart.h"
#include "view/unicode.h"

enum { SECTOR_WORDS = SECTOR_BYTES / BANK_BYTES, LONGEST_NAME = 16 };
// In a picture, more sectors than this stand upright, side by side.
enum { MOST_LYING_SECTORS = 8 };
// The columns of a picture: labels on the left, and then the lanes.
enum { LEFT = 12, WIDTH = DRAWING_SLIDE_COLUMNS - LEFT };

typedef struct AccessedLine {
    const Trace *trace;
    uint32_t line;
} AccessedLine;

// Where one request's lanes fall. A row is a sector, or the words that the banks serve at one time.
typedef struct Landing {
    Drawing *drawing;
    const Trace *trace;
    const TraceSite *site;
    const TraceArray *array;
    ChartCell (*cells)[BANK_COUNT];
    uint64_t sectors[WARP_LANES];
    size_t row_count;
    struct {
        size_t row, column; // of its first word
    } lanes[WARP_LANES];
} Landing;

static uint32_t waste_of(const TraceSite *site) {
    return site->worst_traffic.cost - site->worst_traffic.least;
}

bool access_figure_has(const Trace *trace, const TraceSite *site, uint32_t line) {
    if (site->line != line) return false;
    VEC_EACH (other, &trace->sites) {
        if (other->line != line || other->array != site->array || other->op != site->op) continue;
        if (waste_of(other) > waste_of(site)) return false;
        if (waste_of(other) == waste_of(site) && other < site) return false;
    }
    return true;
}

const char *access_element_at(Arena *arena, const TraceArray *array, uint64_t address,
                              uint64_t size) {
    Text text = {0};
    object_put_element(&text, &array->subject,
                       (int64_t)(address - (array->space == SPACE_SHARED ? array->address : 0)),
                       size);
    return arena_take_text(arena, &text);
}

// A cell shows the lowest lane that wants its word, with a `+` if others do too.
static void land(Landing *landing, size_t row, size_t column, uint32_t lane, bool is_alarm) {
    ChartCell *cell = &landing->cells[row][column];
    if (!cell->is_set)
        *cell = (ChartCell){true, drawing_format(landing->drawing, "%u", lane),
                            .paint = is_alarm ? GRID_ALARM : GRID_SERIES};
    else if (!strchr(cell->text, '+'))
        cell->text = drawing_format(landing->drawing, "%s+", cell->text);
    landing->row_count = MAX(landing->row_count, row + 1);
}

static void land_in_sectors(Landing *landing) {
    const WarpRequest *request = &landing->site->worst;
    uint64_t *sectors = landing->sectors;
    size_t count = 0;
    LANES_EACH (lane, request->mask) sectors[count++] = request->addresses[lane] / SECTOR_BYTES;
    qsort(sectors, count, sizeof *sectors, order_uint64);
    size_t different = 0;
    for (size_t i = 0; i < count; i++)
        if (!i || sectors[i] != sectors[i - 1]) sectors[different++] = sectors[i];

    for (size_t row = 0; row < different && request->space == SPACE_GLOBAL; row++)
        for (size_t word = 0; word < SECTOR_WORDS; word++)
            landing->cells[row][word].paint = GRID_ALARM;
    LANES_EACH (lane, request->mask) {
        uint64_t address = request->addresses[lane];
        size_t row = 0;
        while (sectors[row] != address / SECTOR_BYTES) row++;
        landing->lanes[lane].row = row;
        landing->lanes[lane].column = address % SECTOR_BYTES / BANK_BYTES;
        for (uint64_t at = address; at < address + request->size; at += BANK_BYTES)
            land(landing, row, at % SECTOR_BYTES / BANK_BYTES, lane, false);
    }
}

// Each bank's different words stack up, and the tallest stack is how long the request takes.
static void land_in_banks(Landing *landing) {
    const WarpRequest *request = &landing->site->worst;
    uint64_t words[WARP_LANES][BANK_COUNT] = {0};
    LANES_EACH (lane, request->mask) {
        uint64_t address = request->addresses[lane];
        for (uint64_t at = address; at < address + request->size; at += BANK_BYTES) {
            size_t word = at / BANK_BYTES;
            size_t bank = word % BANK_COUNT;
            size_t depth = 0;
            while (landing->cells[depth][bank].is_set &&
                   (words[depth][bank] != word || request->op == MEMORY_ATOMIC))
                depth++;
            words[depth][bank] = word;
            land(landing, depth, bank, lane, depth >= landing->site->worst_traffic.least);
            if (at != address) continue;
            landing->lanes[lane].row = depth;
            landing->lanes[lane].column = bank;
        }
    }
}

static const char *const *numbered(Drawing *drawing, size_t count, size_t step) {
    const char **headings = ARENA_ARRAY(&drawing->arena, const char *, count);
    for (size_t i = 0; i < count; i++) headings[i] = drawing_format(drawing, "%zu", i * step);
    return headings;
}

static const char *sector_name(const Landing *landing, size_t row) {
    const char *name = access_element_at(&landing->drawing->arena, landing->array,
                                         landing->sectors[row] * SECTOR_BYTES,
                                         landing->array->subject.element_size);
    const char *subscripts = strchr(name, '[');
    bool is_long = subscripts && subscripts - name > LONGEST_NAME;
    return drawing_format(landing->drawing, "%s", is_long ? subscripts : name);
}

// With a row for each of the landing's, or for the first few and the last.
static Chart chart_of(const Landing *landing, size_t most_rows) {
    Drawing *drawing = landing->drawing;
    bool has_banks = landing->array->space == SPACE_SHARED;
    size_t columns = has_banks ? BANK_COUNT : SECTOR_WORDS;
    ChartRow *rows = ARENA_ARRAY(&drawing->arena, ChartRow, WARP_LANES);
    for (size_t row = 0; row < landing->row_count; row++) {
        const char *noun = drawing->is_picture ? "turn " : "";
        rows[row].label =
            has_banks ? drawing_format(drawing, "%s%zu", noun, row + 1) : sector_name(landing, row);
        rows[row].cells = landing->cells[row];
    }
    Chart chart = {.corner = has_banks ? "bank" : "byte",
                   .headings = numbered(drawing, columns, has_banks ? 1 : BANK_BYTES),
                   .column_count = columns,
                   .rows = rows,
                   .row_count = landing->row_count};
    if (chart.row_count <= most_rows + most_rows / 3) return chart;
    rows[most_rows - 2] =
        (ChartRow){.trailer = drawing_format(drawing, "%zu more", chart.row_count - most_rows + 1)};
    rows[most_rows - 1] = rows[chart.row_count - 1];
    chart.row_count = most_rows;
    return chart;
}

// Another access of the line that goes to the very same places, as in `s[i] += 1`; or NULL.
static const TraceSite *twin_of(const Trace *trace, const TraceSite *site) {
    VEC_EACH (other, &trace->sites) {
        if (other == site || other->array != site->array || other->size != site->size) continue;
        if (other->worst_warp != site->worst_warp || other->worst.mask != site->worst.mask)
            continue;
        if (other->worst_traffic.cost != site->worst_traffic.cost) continue;
        bool is_alike = true;
        LANES_EACH (lane, site->worst.mask)
            is_alike &= other->worst.addresses[lane] == site->worst.addresses[lane];
        if (is_alike && access_figure_has(trace, other, site->line)) return other;
    }
    return NULL;
}

// A picture draws twins as one.
static bool is_drawn(const Drawing *drawing, const Trace *trace, const TraceSite *site,
                     uint32_t line) {
    if (!access_figure_has(trace, site, line)) return false;
    const TraceSite *twin = drawing->is_picture ? twin_of(trace, site) : NULL;
    return !twin || twin > site;
}

static const char *heading_of(const Landing *landing) {
    Drawing *drawing = landing->drawing;
    const TraceSite *site = landing->site;
    Traffic traffic = site->worst_traffic;
    const TraceSite *twin = drawing->is_picture ? twin_of(landing->trace, site) : NULL;
    const char *op = trace_op_name(site->op);
    if (twin) op = drawing_format(drawing, "%s and %s", op, trace_op_name(twin->op));
    const char *ideal =
        waste_of(site) ? drawing_format(drawing, ", where %u would do", traffic.least) : "";
    return drawing_format(drawing, "%s of %s by %s: %u %s%s%s", op,
                          drawing_cut(drawing, trace_array_name(landing->array), 32),
                          trace_warp_text(&drawing->arena, landing->trace, site->worst_warp),
                          traffic.cost,
                          traffic_is_in_sectors(landing->array->space) ? "sector" : "wavefront",
                          text_plural(traffic.cost), ideal);
}

static const char *rule_of(const Landing *landing) {
    Traffic traffic = landing->site->worst_traffic;
    switch (landing->array->space) {
    case SPACE_SHARED: return "A bank serves its words one row at a time.";
    case SPACE_CONSTANT: return "Constant memory serves one address at a time.";
    case SPACE_LOCAL: return "Each lane has its own copy, which the hardware interleaves by words.";
    default:
        return drawing_format(landing->drawing,
                              "A sector is fetched whole: %u of these %u bytes are used.",
                              traffic.bytes, traffic.cost * SECTOR_BYTES);
    }
}

static void draw_text(const Landing *landing) {
    Chart chart = chart_of(landing, 12);
    chart.title = heading_of(landing);
    chart_draw_text(landing->drawing, &chart);
    drawing_paragraph(landing->drawing, STYLE_PLAIN,
                      drawing_format(landing->drawing, "Numbers are lanes. %s", rule_of(landing)));
}

// An arrow from each lane ends at `row`, over its column of `columns`.
static void draw_lanes(const Landing *landing, double top, double row, const double *columns) {
    Drawing *drawing = landing->drawing;
    ChartCell *cells = ARENA_ARRAY(&drawing->arena, ChartCell, WARP_LANES);
    ChartPlace place = {top, LEFT, .pitch = (double)WIDTH / WARP_LANES};
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
        if (landing->site->worst.mask >> lane & 1)
            cells[lane] = landing->cells[landing->lanes[lane].row][landing->lanes[lane].column];
        cells[lane].text = drawing_format(drawing, "%u", lane);
        if (!cells[lane].is_set) continue;
        double middle = chart_column(place, lane) + place.pitch / 2;
        drawing_add(
            drawing,
            (DrawingMark){MARK_ARROW, top + 0.5, middle - 0.5,
                          .style = cells[lane].paint == GRID_ALARM ? STYLE_ERROR : STYLE_SERIES,
                          .end = {row - 0.55, columns[lane] - 0.5}, .is_curved = true});
    }
    ChartRow lanes = {.label = "lane", .cells = cells};
    chart_draw_picture(drawing,
                       &(Chart){.column_count = WARP_LANES, .rows = &lanes, .row_count = 1}, place);
}

static double draw_banks(const Landing *landing, double top, double fall) {
    ChartPlace place = {top + fall + 1, LEFT, .pitch = (double)WIDTH / BANK_COUNT};
    double columns[WARP_LANES] = {0};
    LANES_EACH (lane, landing->site->worst.mask)
        columns[lane] = chart_column(place, landing->lanes[lane].column) + place.pitch / 2;
    draw_lanes(landing, top, top + fall, columns);
    Chart chart = chart_of(landing, 7);
    return chart_draw_picture(landing->drawing, &chart, place);
}

// Under each sector that has room for it, its first element. `span` is a sector's columns.
static void name_sectors(const Landing *landing, ChartPlace place, size_t span, double row) {
    const float scale = 0.9f;
    double taken = -1;
    for (size_t sector = 0; sector < landing->row_count; sector++) {
        double column = chart_column(place, sector * span);
        if (column <= taken) continue;
        const char *name = sector_name(landing, sector);
        drawing_add(landing->drawing,
                    (DrawingMark){MARK_LINE, row - 0.5, column - 0.4, .style = STYLE_DIM,
                                  .end = {row + 0.3, column - 0.4}});
        drawing_add(landing->drawing,
                    (DrawingMark){MARK_TEXT, row + 0.05, column + 0.5, .style = STYLE_DIM,
                                  .text = name, .scale = scale});
        taken = column + (double)unicode_width(name) * scale + 1.5;
    }
}

static Chart arrange_sectors(const Landing *landing, size_t span) {
    Drawing *drawing = landing->drawing;
    size_t columns = landing->row_count * span;
    size_t row_count = SECTOR_WORDS / span;
    ChartRow *rows = ARENA_ARRAY(&drawing->arena, ChartRow, row_count);
    for (size_t row = 0; row < row_count; row++) {
        ChartCell *cells = ARENA_ARRAY(&drawing->arena, ChartCell, columns);
        for (size_t column = 0; column < columns; column++)
            cells[column] = landing->cells[column / span][row * span + column % span];
        const char *label =
            span > 1 ? "sectors" : drawing_format(drawing, "byte %zu", row * BANK_BYTES);
        rows[row] = (ChartRow){label, cells, .height = span > 1 ? 1.3 : 0.85};
    }
    return (Chart){.column_count = columns, .rows = rows, .row_count = row_count};
}

static double draw_sectors(const Landing *landing, double top, double fall) {
    size_t span = landing->row_count <= MOST_LYING_SECTORS ? SECTOR_WORDS : 1;
    Chart chart = arrange_sectors(landing, span);
    ChartPlace place = {top + fall, LEFT, .group = span};
    double gaps = chart_column(place, chart.column_count - 1) - LEFT;
    place.pitch = (WIDTH - gaps) / (double)chart.column_count;
    if (span > 1) place.pitch = MIN(place.pitch, (double)WIDTH / WARP_LANES);
    place.column += (WIDTH - gaps - place.pitch * (double)chart.column_count) / 2;
    double columns[WARP_LANES] = {0};
    LANES_EACH (lane, landing->site->worst.mask) {
        size_t column = landing->lanes[lane].row * span + landing->lanes[lane].column % span;
        columns[lane] = chart_column(place, column) + place.pitch / 2;
    }
    draw_lanes(landing, top, place.row, columns);
    double bottom = chart_draw_picture(landing->drawing, &chart, place);
    name_sectors(landing, place, span, bottom);
    return bottom + 1;
}

static void draw_picture(const Landing *landing, bool is_alone) {
    Drawing *drawing = landing->drawing;
    double top = drawing->rows;
    drawing_add(drawing, (DrawingMark){MARK_TEXT, top, 2, .style = STYLE_BOLD,
                                       .text = heading_of(landing), .is_prose = true});
    drawing_add(drawing, (DrawingMark){MARK_TEXT, top + 0.95, 2, .style = STYLE_DIM,
                                       .text = rule_of(landing), .is_prose = true});
    double fall = is_alone ? 5 : 3.2;
    bool has_banks = landing->array->space == SPACE_SHARED;
    double bottom =
        has_banks ? draw_banks(landing, top + 2.2, fall) : draw_sectors(landing, top + 2.2, fall);
    drawing->rows = (size_t)(bottom + 1.2);
}

// The line's access that is the furthest from what it could be.
static const AccessSummary *worst_summary(Drawing *drawing, const AccessedLine *accessed) {
    size_t count;
    const AccessSummary *all = summary_of_accesses(accessed->trace, &drawing->arena, &count);
    const AccessSummary *worst = NULL;
    for (const AccessSummary *at = all; at < all + count; at++) {
        if (at->line != accessed->line) continue;
        if (!worst || summary_excess(at) > summary_excess(worst)) worst = at;
    }
    return worst;
}

static void add_keys(Drawing *drawing) {
    bool has_waste = false;
    bool has_conflict = false;
    bool has_sharing = false;
    VEC_EACH (mark, &drawing->marks) {
        if (mark->kind != MARK_PATCH) continue;
        has_waste |= mark->is_hatched;
        has_conflict |= mark->style == STYLE_ERROR && !mark->is_hatched;
        has_sharing |= strchr(mark->text, '+') != NULL;
    }
    drawing_key(drawing, (DrawingMark){MARK_PATCH, .style = STYLE_SERIES},
                "a word that a lane uses");
    if (has_sharing)
        drawing_key(drawing, (DrawingMark){MARK_PATCH, .style = STYLE_SERIES, .text = "0+"},
                    "several lanes use it");
    if (has_waste)
        drawing_key(drawing, (DrawingMark){MARK_PATCH, .style = STYLE_ERROR, .is_hatched = true},
                    "moved, but not used");
    if (has_conflict)
        drawing_key(drawing, (DrawingMark){MARK_PATCH, .style = STYLE_ERROR}, "waits for its bank");
}

static void add_captions_above(Drawing *drawing, const AccessedLine *accessed,
                               const AccessSummary *worst) {
    const TraceLine *line = &accessed->trace->lines.items[accessed->line];
    if (drawing->is_picture) {
        drawing_caption(
            drawing, CAPTION_TITLE, STYLE_BOLD,
            drawing_format(drawing, "%s %s of `%s`: %s", trace_space_title(worst->space),
                           trace_op_name(worst->op),
                           trace_array_name(&accessed->trace->arrays.items[worst->worst->array]),
                           worst->verdict));
        drawing_caption(drawing, CAPTION_CODE, STYLE_DIM, accessed->trace->title);
    }
    drawing_caption(drawing, CAPTION_CODE, STYLE_PLAIN,
                    drawing_format(drawing, "%s:%u    %s", line->source.name, line->source.line,
                                   trace_line_text(line)));
}

static void draw(const void *subject, Drawing *drawing) {
    const AccessedLine *accessed = subject;
    const Trace *trace = accessed->trace;
    const AccessSummary *worst = worst_summary(drawing, accessed);
    add_captions_above(drawing, accessed, worst);
    size_t count = 0;
    VEC_EACH (site, &trace->sites) count += is_drawn(drawing, trace, site, accessed->line);
    VEC_EACH (site, &trace->sites) {
        if (!is_drawn(drawing, trace, site, accessed->line)) continue;
        Landing landing = {drawing, trace, site, &trace->arrays.items[site->array],
                           .cells =
                               arena_alloc(&drawing->arena, WARP_LANES * sizeof *landing.cells)};
        if (landing.array->space == SPACE_SHARED)
            land_in_banks(&landing);
        else
            land_in_sectors(&landing);
        if (drawing->is_picture)
            draw_picture(&landing, count == 1);
        else
            draw_text(&landing);
    }
    if (!drawing->is_picture) return;
    add_keys(drawing);
    if (worst->advice) drawing_caption(drawing, CAPTION_PROSE, STYLE_PLAIN, worst->advice);
}

Figure access_figure(Arena *arena, const Trace *trace, uint32_t line) {
    AccessedLine accessed = {trace, line};
    return (Figure){draw, arena_copy(arena, &accessed, sizeof accessed)};
}
