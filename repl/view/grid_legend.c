// The words around a grid: its heading, its legend and the worked formula.
#include <inttypes.h>
#include <string.h>

#include "view/grid_sheet.h"

static void say(GridSheet *sheet, Style style, Text *text) {
    drawing_caption(&sheet->drawing, CAPTION_PROSE, style, text_string(text));
    text_free(text);
}

static void put_size(Text *text, const char *name, Dim3 size) {
    text_printf(text, "%s%s = ", name, dim3_dimensions(size) == 1 ? ".x" : "");
    dim3_put_index(text, size, size);
}

void grid_draw_heading(GridSheet *sheet) {
    const Grid *grid = sheet->grid;
    drawing_caption(&sheet->drawing, CAPTION_CODE_TITLE, STYLE_BOLD, grid->title);
    if (grid->kind == GRID_ARRAY) return;
    uint64_t blocks = dim3_volume(grid->boxes), threads = dim3_volume(grid->cells);
    Text text = {0};
    put_size(&text, "gridDim", grid->boxes);
    put_size(&text, ", blockDim", grid->cells);
    text_printf(&text, ": %" PRIu64 " block%s of %" PRIu64, blocks, text_plural(blocks), threads);
    if (blocks > 1) text_printf(&text, " = %" PRIu64, blocks * threads);
    text_printf(&text, " thread%s", text_plural(blocks * threads));
    say(sheet, STYLE_PLAIN, &text);
    drawing_space(&sheet->drawing);
}

static void put_warps(Text *text, const GridLayout *layout) {
    uint64_t threads = layout->cells.count, warps = warps_of(threads);
    uint64_t idle = warps * WARP_LANES - threads;
    if (warps == 1)
        text_puts(text, "Each block is one warp");
    else
        text_printf(text, "Each block is %" PRIu64 " warps", warps);
    if (idle)
        text_printf(text, ", %s %" PRIu64 " of its 32 lanes idle.",
                    warps == 1 ? "with" : "the last with", idle);
    else
        text_puts(text, " of 32 threads.");
    if (warps > 1 && WARP_LANES % layout->cells.x.size)
        text_puts(text, " A bar marks one that starts inside a row.");
}

static void describe(GridSheet *sheet) {
    const Grid *grid = sheet->grid;
    Text text = {0};
    if (grid->kind != GRID_ARRAY) {
        drawing_space(&sheet->drawing);
        text_puts(&text, "A box is a block, under its blockIdx. A cell is a thread");
        text_puts(&text, grid->kind == GRID_GLOBAL_INDEX ? ", with its global index." : ".");
        say(sheet, STYLE_DIM, &text);
        const char *how = "";
        if (sheet->shows_rounded) how = " (rounded)";
        if (sheet->shows_truth) how = " (1 is true)";
        if (grid->kind == GRID_THREADS) text_printf(&text, "It holds %s%s.", grid->subject, how);
        say(sheet, STYLE_DIM, &text);
        if (grid_has_outer_axes(&sheet->layout))
            text_puts(&text, "x and y count threads through the whole grid.");
        say(sheet, STYLE_DIM, &text);
        put_warps(&text, &sheet->layout);
    } else if (grid->subject) {
        text_printf(&text, "A cell holds %s%s.", grid->subject,
                    sheet->shows_rounded ? " (rounded)" : "");
    }
    say(sheet, STYLE_DIM, &text);
}

static void draw_key(GridSheet *sheet, const GridKey *key) {
    drawing_key(&sheet->drawing, grid_cell_mark(sheet, &key->cell), key->meaning);
}

void grid_draw_keys(GridSheet *sheet) {
    const Grid *grid = sheet->grid;
    for (size_t i = 0; i < grid->key_count; i++) draw_key(sheet, &grid->keys[i]);
    if (sheet->shows_absent && grid->absent)
        draw_key(sheet, &(GridKey){{.paint = GRID_FAINT}, grid->absent});
    for (const char *note = grid->notes; note && *note;) {
        size_t length = strcspn(note, "\n");
        drawing_caption(&sheet->drawing, CAPTION_PROSE, STYLE_PLAIN,
                        arena_strndup(&sheet->drawing.arena, note, length));
        note += length + (note[length] == '\n');
    }
}

// "name = formula = numbers = result", on two lines where one is too short.
static void draw_step(GridSheet *sheet, const char *name, const char *formula, const char *numbers,
                      const char *result) {
    Drawing *drawing = &sheet->drawing;
    enum { EQUALS = sizeof "  global" };
    const char *left = arena_printf(&drawing->arena, "  %-6s = %s", name, formula);
    const char *right = strcmp(numbers, result)
                            ? arena_printf(&drawing->arena, "= %s = %s", numbers, result)
                            : arena_printf(&drawing->arena, "= %s", result);
    if (strlen(left) + 1 + strlen(right) <= (drawing->is_picture ? 80 : drawing->room)) {
        drawing_hanging_caption(drawing, STYLE_PLAIN, drawing_format(drawing, "%s %s", left, right),
                                EQUALS + 2);
        return;
    }
    drawing_hanging_caption(drawing, STYLE_PLAIN, left, EQUALS + 2);
    drawing_hanging_caption(drawing, STYLE_PLAIN,
                            drawing_format(drawing, "%*s%s", EQUALS, "", right), EQUALS + 2);
}

static const char *number(GridSheet *sheet, uint64_t value) {
    return arena_printf(&sheet->drawing.arena, "%" PRIu64, value);
}

// Returns what to call the rank of `index`, having worked it out unless it is simply x.
static const char *draw_rank(GridSheet *sheet, const char *name, const char *size_name, Dim3 size,
                             Dim3 index) {
    Arena *arena = &sheet->drawing.arena;
    const char *formula = arena_printf(arena, "%sIdx.y", name), *numbers = number(sheet, index.y);
    if (dim3_dimensions(size) == 1) return arena_printf(arena, "%sIdx.x", name);
    if (size.z > 1) {
        formula = arena_printf(arena, "(%sIdx.z * %s.y + %s)", name, size_name, formula);
        numbers = arena_printf(arena, "(%u * %u + %s)", index.z, size.y, numbers);
    }
    draw_step(sheet, name, arena_printf(arena, "%s * %s.x + %sIdx.x", formula, size_name, name),
              arena_printf(arena, "%s * %u + %u", numbers, size.x, index.x),
              number(sheet, dim3_rank(size, index)));
    return name;
}

static void draw_coordinate(GridSheet *sheet, const char *axis, uint32_t block, uint32_t size,
                            uint32_t thread) {
    Arena *arena = &sheet->drawing.arena;
    draw_step(sheet, axis,
              arena_printf(arena, "blockIdx.%s * blockDim.%s + threadIdx.%s", axis, axis, axis),
              arena_printf(arena, "%u * %u + %u", block, size, thread),
              number(sheet, (uint64_t)block * size + thread));
}

static void draw_formula(GridSheet *sheet) {
    static const char *const volumes[] = {"blockDim.x", "blockDim.x * blockDim.y",
                                          "blockDim.x * blockDim.y * blockDim.z"};
    Arena *arena = &sheet->drawing.arena;
    Dim3 grid = sheet->grid->boxes, size = sheet->grid->cells;
    Dim3 block = dim3_index(grid, sheet->marked_box), thread = dim3_index(size, sheet->marked_cell);
    Text text = {0};
    text_puts(&text, "The marked cell is thread ");
    dim3_put_index(&text, size, thread);
    text_puts(&text, " of block ");
    dim3_put_index(&text, grid, block);
    text_putc(&text, ':');
    drawing_space(&sheet->drawing);
    say(sheet, STYLE_PLAIN, &text);
    int dimensions = MAX(dim3_dimensions(grid), dim3_dimensions(size));
    if (dimensions > 1) draw_coordinate(sheet, "x", block.x, size.x, thread.x);
    if (dimensions > 1) draw_coordinate(sheet, "y", block.y, size.y, thread.y);
    if (dimensions > 2) draw_coordinate(sheet, "z", block.z, size.z, thread.z);
    const char *block_rank = draw_rank(sheet, "block", "gridDim", grid, block);
    const char *thread_rank = draw_rank(sheet, "thread", "blockDim", size, thread);
    const char *volume = number(sheet, size.x);
    if (dim3_dimensions(size) > 1) volume = arena_printf(arena, "%s * %u", volume, size.y);
    if (size.z > 1) volume = arena_printf(arena, "%s * %u", volume, size.z);
    draw_step(sheet, "global",
              arena_printf(arena, "%s * %s + %s", block_rank, volumes[dim3_dimensions(size) - 1],
                           thread_rank),
              arena_printf(arena, "%" PRIu64 " * %s + %" PRIu64, sheet->marked_box, volume,
                           sheet->marked_cell),
              grid_sheet_mark(sheet, sheet->marked_box, sheet->marked_cell).text);
}

void grid_draw_legend(GridSheet *sheet) {
    describe(sheet);
    grid_draw_keys(sheet);
    if (sheet->grid->kind == GRID_GLOBAL_INDEX) draw_formula(sheet);
}
