// Draws all of an array. Where there is no room for a cell an element, a cell stands for several.
#include <inttypes.h>
#include <math.h>

#include "base/interrupt.h"
#include "show/array_parts.h"
#include "show/colouring.h"

// What one cell stands for.
typedef struct Tile {
    uint64_t count, used; // elements, and those that were touched or have a finite value
    double sum;           // of their values or counts
    Use use;              // the most alarming
    bool has_nan;
} Tile;

typedef enum Label { LABEL_FULL, LABEL_THREAD, LABEL_LETTER } Label;

typedef struct Canvas {
    Showing *showing;
    Grid grid;
    Tile *tiles;
    double least, most;
    Label label;
    const uint8_t *series; // of each block, or of each warp if there is one block
    GridKey keys[8];       // one for each sign, and the ends of the scale
    size_t key_count;
} Canvas;

// A single row is folded, and so has room for many more cells.
static void choose_step(Canvas *canvas, const Shape *shape) {
    uint64_t extents[SHAPE_MAX_RANK] = {1, 1, 1, 1};
    for (int i = 0; i < shape->rank; i++) extents[i] = shape->extents[shape->rank - 1 - i];
    bool is_picture = canvas->showing->path;
    bool is_row = shape->rank <= 1;
    uint64_t across = MAX(view_width(canvas->showing->screen.view), 40) / 2 - 5;
    uint64_t down = 32;
    if (is_picture) across = down = 1024;
    if (is_row) across = is_picture ? 1 << 20 : 512;
    uint64_t slices = extents[2] * extents[3];
    down = MAX(down / MIN(slices, down), 4);
    Dim3 step = {1, 1, 1};
    while (extents[0] > across * step.x) step.x *= 2;
    while (extents[1] > down * step.y) step.y *= 2;
    if (is_picture && !is_row) step.x = step.y = MAX(step.x, step.y);
    canvas->grid.step = step;
    canvas->grid.extent = (Dim3){extents[0], extents[1], slices};
    canvas->grid.boxes = (Dim3){extents[3], 1, 1};
    canvas->grid.cells =
        (Dim3){divide_up(extents[0], step.x), divide_up(extents[1], step.y), extents[2]};
}

static Tile *tile_of(const Canvas *canvas, uint64_t element) {
    const Shape *shape = &canvas->showing->target.region.shape;
    const Grid *grid = &canvas->grid;
    uint64_t columns = shape->rank ? shape->extents[shape->rank - 1] : 1;
    uint64_t rows = shape->rank > 1 ? shape->extents[shape->rank - 2] : 1;
    uint64_t row = element / columns;
    uint64_t slice = row / rows;
    return &canvas->tiles[(slice * grid->cells.y + row % rows / grid->step.y) * grid->cells.x +
                          element % columns / grid->step.x];
}

static bool gather_values(Canvas *canvas, Error *error) {
    const Type *type = canvas->showing->values.type;
    ArrayPiece piece = {.array = &canvas->showing->values};
    bool ok;
    while ((ok = array_fetch_next(&piece, error)) && piece.count) {
        for (uint64_t i = 0; i < piece.count; i++) {
            Tile *tile = tile_of(canvas, piece.first + i);
            tile->count++;
            if (memchr(piece.written + i * type->size, 0, type->size)) continue;
            double value =
                scalar_to_double(scalar_load(type->scalar, piece.bytes + i * type->size));
            tile->has_nan |= !isfinite(value);
            tile->used++;
            tile->sum += value;
        }
    }
    array_piece_free(&piece);
    return ok;
}

static bool gather_uses(Canvas *canvas, Error *error) {
    for (uint64_t n = 0, count = region_count(&canvas->showing->target.region); n < count; n++) {
        if (n % 4096 == 0 && interrupt_pending()) return error_interrupted(error);
        Tile *tile = tile_of(canvas, n);
        Use use = show_use_of(canvas->showing, n);
        tile->count++;
        tile->used += use.times != 0;
        tile->sum += use.times;
        if (use.is_shared != tile->use.is_shared ? use.is_shared : use.times > tile->use.times)
            tile->use = use;
    }
    return true;
}

static double mean_of(const Tile *tile) {
    return tile->sum / (double)tile->used;
}

static bool has_blocks(const Showing *showing) {
    return showing->usage.warp_count > showing->trace->block_warps;
}

static uint32_t owner_of(const Showing *showing, uint64_t thread) {
    uint64_t warp = thread / WARP_LANES - showing->usage.first_warp;
    return has_blocks(showing) ? warp / showing->trace->block_warps : warp;
}

static void add_border(Colouring *colouring, const Showing *showing, const Tile *a, const Tile *b) {
    if (!a->used || !b->used) return;
    colouring_add_border(colouring, owner_of(showing, a->use.thread),
                         owner_of(showing, b->use.thread));
}

// What counts is whose elements touch in the array, and not which blocks touch in the grid.
static void choose_series(Canvas *canvas, size_t tile_count) {
    const Showing *showing = canvas->showing;
    const Tile *tiles = canvas->tiles;
    size_t across = canvas->grid.cells.x;
    Colouring colouring = {0};
    for (size_t i = 1; i < tile_count; i++)
        add_border(&colouring, showing, &tiles[i - 1], &tiles[i]);
    for (size_t i = across; i < tile_count; i++)
        add_border(&colouring, showing, &tiles[i - across], &tiles[i]);
    canvas->series = colouring_finish(&colouring, showing->screen.arena, showing->usage.warp_count);
}

static const char *thread_label(const Canvas *canvas, uint64_t thread) {
    static const char letters[] = "0123456789abcdefghijklmnopqrstuvwxyz";
    const Trace *trace = canvas->showing->trace;
    Arena *arena = canvas->showing->screen.arena;
    uint64_t block = trace_block_of(trace, thread);
    uint64_t rank = trace_rank_of(trace, thread);
    bool names_block = has_blocks(canvas->showing);
    if (canvas->label == LABEL_LETTER) {
        uint64_t number = names_block ? block : rank / WARP_LANES;
        return arena_printf(arena, "%c", letters[number % strlen(letters)]);
    }
    Dim3 index = dim3_index(trace->block, rank);
    Text text = {0};
    if (canvas->label == LABEL_FULL && names_block) text_printf(&text, "%" PRIu64 ":", block);
    text_printf(&text, "%u", index.x);
    if (dim3_dimensions(trace->block) > 1) text_printf(&text, ",%u", index.y);
    if (dim3_dimensions(trace->block) > 2) text_printf(&text, ",%u", index.z);
    return arena_take_text(arena, &text);
}

static GridCell note_key(Canvas *canvas, GridCell cell, const char *meaning) {
    for (size_t i = 0; i < canvas->key_count; i++)
        if (canvas->keys[i].meaning == meaning) return cell;
    canvas->keys[canvas->key_count++] = (GridKey){cell, meaning};
    return cell;
}

static GridCell sign(Canvas *canvas, const char *text, GridPaint paint, const char *meaning) {
    return note_key(canvas, (GridCell){.value = cell_text(text), .paint = paint}, meaning);
}

static GridCell heat_cell(Canvas *canvas, const Tile *tile) {
    bool is_value = canvas->showing->by == SHOW_VALUE;
    if (canvas->showing->caption && tile->used < tile->count)
        return sign(canvas, "·", GRID_FAINT, canvas->showing->caption->absent);
    if (is_value && tile->used < tile->count)
        return sign(canvas, "?", GRID_FAINT,
                    canvas->showing->target.is_shared
                        ? "never written, or last changed by an atomic"
                        : "never written");
    if (tile->has_nan) return sign(canvas, "!", GRID_ALARM, "NaN or infinite");
    double mean = mean_of(tile);
    double range = canvas->most - canvas->least;
    GridCell cell = {.paint = GRID_HEAT, .heat = 0.5f};
    if (range > 0 && isfinite(range)) cell.heat = (float)((mean - canvas->least) / range);
    if (canvas->label == LABEL_LETTER) return cell;
    bool is_whole = mean == trunc(mean) && fabs(mean) < 1e15;
    cell.value = is_whole ? cell_number((Scalar){SCALAR_I64, .i = (int64_t)mean}) : cell_real(mean);
    return cell;
}

static GridCell cell_of(Canvas *canvas, const Tile *tile) {
    const Showing *showing = canvas->showing;
    bool writes = showing->by == SHOW_WRITER;
    if (showing->by != SHOW_VALUE && !tile->used) return (GridCell){.paint = GRID_FAINT};
    if (showing->by == SHOW_VALUE || showing->by == SHOW_COUNT) return heat_cell(canvas, tile);
    if (tile->use.is_shared && tile->use.has_store)
        return sign(canvas, "!", GRID_ALARM, "written by several threads");
    if (tile->used < tile->count)
        return sign(canvas, "/", GRID_FAINT, writes ? "partly written" : "partly read");
    if (tile->use.is_shared)
        return sign(canvas, "*", GRID_SERIES,
                    writes ? "updated atomically by several threads" : "read by several threads");
    uint64_t thread = tile->use.thread;

    const char *label = thread_label(canvas, thread);
    GridCell cell = {.value = cell_text(label),
                     .paint = GRID_SERIES,
                     .series = canvas->series[owner_of(showing, thread)]};
    if (!writes || tile->use.times == 1) return cell;
    cell.value = cell_text(
        canvas->label == LABEL_LETTER ? "+" : arena_printf(showing->screen.arena, "%s+", label));
    return note_key(canvas, cell, "written more than once, by one thread");
}

static bool read_cells(void *context, const GridSample *sample, GridCell *cells, Error *error) {
    (void)error;
    Canvas *canvas = context;
    for (size_t box = 0; box < sample->box_count; box++)
        for (size_t i = 0; i < sample->cell_count; i++)
            *cells++ = cell_of(canvas,
                               &canvas->tiles[sample->boxes[box] * dim3_volume(canvas->grid.cells) +
                                              sample->cells[i]]);
    return true;
}

// Takes the fullest labels that leave room for every cell. Trying them also finds the keys.
static void choose_labels(Canvas *canvas, size_t tile_count) {
    const Grid *grid = &canvas->grid;
    const Showing *showing = canvas->showing;
    size_t room = showing->path ? 400 : MAX(view_width(showing->screen.view), 40) - 8;
    bool is_row = dim3_dimensions(grid->cells) == 1;
    bool is_exact = dim3_volume(grid->step) == 1 && tile_count <= 4096;
    size_t across =
        is_row ? MIN(grid->cells.x, MAX(divide_up(grid->cells.x, 32), 8)) : grid->cells.x;
    for (canvas->label = is_exact ? LABEL_FULL : LABEL_LETTER;; canvas->label++) {
        size_t widest = 1;
        canvas->key_count = 0;
        for (size_t i = 0; i < tile_count; i++) {
            Cell value = cell_of(canvas, &canvas->tiles[i]).value;
            bool is_fraction = value.kind == CELL_NUMBER && value.number.kind == SCALAR_F64;
            if (canvas->label != LABEL_LETTER)
                widest = MAX(widest,
                             is_fraction ? 7 : strlen(cell_string(showing->screen.arena, value)));
        }
        if (canvas->label == LABEL_LETTER || across * (widest + 1) <= room) return;
    }
}

static const char *subject_of(const Canvas *canvas) {
    const Showing *showing = canvas->showing;
    Arena *arena = showing->screen.arena;
    if (showing->by == SHOW_VALUE || showing->by == SHOW_COUNT) {
        const char *what = showing->by == SHOW_VALUE ? "value" : "number of reads and writes";
        return dim3_volume(canvas->grid.step) > 1 ? arena_printf(arena, "the mean %s", what)
                                                  : arena_printf(arena, "the %s", what);
    }
    const char *who = showing->by == SHOW_WRITER ? "writer" : "reader";

    if (canvas->label == LABEL_LETTER)
        return arena_printf(arena, "the %s's %s (0-9, a-z, and round again)", who,
                            has_blocks(showing) ? "block" : "warp");
    static const char *const axes[] = {[1] = ".x", [2] = " as x,y", [3] = " as x,y,z"};
    bool names_block = has_blocks(showing) && canvas->label == LABEL_FULL;
    return arena_printf(arena, "the %s's %sthreadIdx%s", who, names_block ? "block:" : "",
                        axes[dim3_dimensions(showing->trace->block)]);
}

static void add_shade(Canvas *canvas, float heat, double value) {
    note_key(canvas, (GridCell){.paint = GRID_HEAT, .heat = heat},
             arena_printf(canvas->showing->screen.arena, "%.6g", value));
}

static void add_scale(Canvas *canvas) {
    if (canvas->least < canvas->most) {
        add_shade(canvas, 0, canvas->least);
        add_shade(canvas, 1, canvas->most);
    } else if (canvas->least == canvas->most && canvas->label == LABEL_LETTER) {
        add_shade(canvas, 0.5f, canvas->most);
    }
}

static void put_trace(Text *title, const Showing *showing) {
    const Trace *trace = showing->trace;
    if (showing->target.is_shared || showing->usage.warp_count < trace_warp_count(trace)) {
        uint64_t block = showing->usage.first_warp / trace->block_warps;
        if (showing->by == SHOW_VALUE) block = trace->first_block;
        text_puts(title, " in block ");
        dim3_put_index(title, trace->grid, dim3_index(trace->grid, block));
    }
    text_printf(title, ", from %s", trace->title);
    if (trace->choice) text_printf(title, " where %s", trace->choice);
}

static const char *title_of(const Showing *showing) {
    Text title = {0};
    text_printf(&title, "%s by %s", showing->target.name, show_by_word(showing->by));
    if (showing->trace) put_trace(&title, showing);
    if (showing->moment) text_printf(&title, ", %s", showing->moment);
    return arena_take_text(showing->screen.arena, &title);
}

static bool finish(Canvas *canvas, size_t tile_count) {
    static const char *const absences[] = {
        [SHOW_WRITER] = "not written", [SHOW_READER] = "not read", [SHOW_COUNT] = "not touched"};
    Showing *showing = canvas->showing;
    for (const Tile *tile = canvas->tiles; tile < canvas->tiles + tile_count; tile++) {
        if (!tile->used || tile->has_nan) continue;
        canvas->least = MIN(canvas->least, mean_of(tile));
        canvas->most = MAX(canvas->most, mean_of(tile));
    }
    if (showing->by == SHOW_WRITER || showing->by == SHOW_READER) choose_series(canvas, tile_count);
    choose_labels(canvas, tile_count);
    bool has_shades =
        canvas->label == LABEL_LETTER || showing->path || view_has_color(showing->screen.view);
    if (has_shades && (showing->by == SHOW_VALUE || showing->by == SHOW_COUNT)) add_scale(canvas);
    Grid *grid = &canvas->grid;
    grid->title = showing->caption ? showing->caption->title : title_of(showing);
    grid->subject = showing->caption ? showing->caption->subject : subject_of(canvas);
    if (dim3_volume(grid->step) > 1)
        grid->subject = arena_printf(showing->screen.arena, "%s, for %" PRIu64 " elements",
                                     grid->subject, dim3_volume(grid->step));
    grid->absent = absences[showing->by];
    grid->keys = canvas->keys;
    grid->key_count = canvas->key_count;
    // What one grid of a family leaves undone, another may do.
    if (showing->by != SHOW_VALUE)
        grid->notes = showing->trace->family.count ? "" : show_findings(showing);
    if (showing->path && (showing->by == SHOW_WRITER || showing->by == SHOW_READER))
        grid->notes = arena_printf(showing->screen.arena, "Colours tell %s apart.\n%s",
                                   has_blocks(showing) ? "blocks" : "warps", grid->notes);
    return show_grid(showing->screen, grid, showing->path);
}

bool show_draw(Showing *showing) {
    enum { TILE_LIMIT = 1 << 22 };
    Error *error = showing->screen.error;
    Canvas canvas = {showing,
                     {.kind = GRID_ARRAY, .read = read_cells, .context = &canvas},
                     .least = INFINITY,
                     .most = -INFINITY};
    const Shape *shape = &showing->target.region.shape;
    choose_step(&canvas, shape);
    if (shape->rank > 0) canvas.grid.first_x = showing->target.region.origin[shape->rank - 1];
    if (shape->rank > 1) canvas.grid.first_y = showing->target.region.origin[shape->rank - 2];
    uint64_t count = dim3_volume(canvas.grid.cells) * canvas.grid.boxes.x;
    if (count <= TILE_LIMIT) canvas.tiles = calloc(count, sizeof(Tile));
    if (!canvas.tiles)
        return error_set(error, "`%s` has too many slices to draw: name some, as in `%s[0]`",
                         showing->target.name, showing->target.name);
    bool ok =
        showing->by == SHOW_VALUE ? gather_values(&canvas, error) : gather_uses(&canvas, error);
    if (ok) ok = finish(&canvas, count);
    free(canvas.tiles);
    return ok;
}
