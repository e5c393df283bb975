#include "show/image.h"

#include <inttypes.h>
#include <math.h>

#include "view/image.h"

enum { COLORS = 3 };

// The pixels that one of those drawn stands for.
typedef struct Patch {
    double sums[COLORS];
    uint64_t count;
    bool is_missing; // a channel is unwritten or not finite
} Patch;

typedef struct Imaging {
    const Region *region;
    ScalarKind kind;
    uint64_t channels;
    uint64_t width, height; // of the buffer
    uint64_t step;          // the side of a patch
    uint32_t columns, rows; // of patches
    Patch *patches;
    double least, most;
    uint64_t missing;
} Imaging;

static uint64_t channels_of(const Region *region) {
    const Type *type = region->type;
    if (type->kind == TYPE_SCALAR && region->shape.rank == 3) return region->shape.extents[2];
    bool is_vector = type->kind == TYPE_STRUCT && type_builtin(type->name) == type;
    return is_vector && region->shape.rank == 2 ? type->count : 0;
}

bool show_is_image(const Region *region) {
    uint64_t channels = channels_of(region);
    return region_count(region) && (channels == 3 || channels == 4);
}

// `number` counts through every channel of every pixel.
static void add_number(Imaging *imaging, uint64_t number, const uint8_t *bytes,
                       const uint8_t *written) {
    uint64_t channel = number % imaging->channels;
    if (channel >= COLORS) return;
    uint64_t pixel = number / imaging->channels;
    uint64_t row = pixel / imaging->width / imaging->step;
    Patch *patch =
        &imaging->patches[row * imaging->columns + pixel % imaging->width / imaging->step];
    double value = scalar_to_double(scalar_load(imaging->kind, bytes));
    if (!isfinite(value) || memchr(written, 0, scalar_size(imaging->kind))) {
        patch->is_missing = true;
        imaging->missing++;
        return;
    }
    patch->sums[channel] += value;
    if (!channel) patch->count++;
    imaging->least = MIN(imaging->least, value);
    imaging->most = MAX(imaging->most, value);
}

static bool gather(Imaging *imaging, Error *error) {
    Array array = region_array(imaging->region);
    ArrayPiece piece = {.array = &array};
    size_t size = scalar_size(imaging->kind);
    uint64_t each = array.type->size / size;
    bool ok = array_fetch_next(&piece, error);
    while (ok && piece.count) {
        for (uint64_t i = 0; i < piece.count * each; i++)
            add_number(imaging, piece.first * each + i, piece.bytes + i * size,
                       piece.written + i * size);
        ok = array_fetch_next(&piece, error);
    }
    array_piece_free(&piece);
    return ok;
}

// Values that fit a usual range are drawn in it, and others are stretched over their own.
static void choose_range(Imaging *imaging) {
    if (imaging->least < 0 || imaging->most > UINT8_MAX) return;
    bool is_fraction = scalar_is_float(imaging->kind) || imaging->kind == SCALAR_BOOL;
    imaging->least = 0;
    imaging->most = is_fraction && imaging->most <= 1 ? 1 : UINT8_MAX;
}

static Color color_of(const Imaging *imaging, const Patch *patch) {
    if (patch->is_missing) return VIEW_IMAGE_MISSING;
    Color color = 0;
    for (int i = 0; i < COLORS; i++) {
        double mean = patch->sums[i] / (double)patch->count;
        double share = (mean - imaging->least) / (imaging->most - imaging->least);
        color = color << 8 | (Color)lround(UINT8_MAX * fmin(fmax(share, 0), 1));
    }
    return color;
}

static const char *describe(Arena *arena, const Imaging *imaging, const char *name) {
    Text notes = {0};
    text_printf(&notes, "Red, green and blue run from %.6g to %.6g.", imaging->least,
                imaging->most);
    if (imaging->channels > COLORS) text_puts(&notes, " The fourth channel is left out.");
    if (imaging->step > 1)
        text_printf(&notes, " A dot is the mean of %" PRIu64 " x %" PRIu64 " pixels.",
                    imaging->step, imaging->step);
    if (imaging->missing)
        text_printf(&notes,
                    " Magenta, or ?, marks the %" PRIu64 " value%s unwritten or not finite.",
                    imaging->missing, imaging->missing > 1 ? "s that are" : " that is");
    if (imaging->region->type->kind == TYPE_SCALAR)
        text_printf(&notes, " `show %s by value` draws the numbers.", name);
    return arena_take_text(arena, &notes);
}

static bool draw(Screen screen, Imaging *imaging, const char *name, const char *path) {
    size_t count = (size_t)imaging->columns * imaging->rows;
    Color *pixels = ARENA_ARRAY(screen.arena, Color, count);
    for (size_t i = 0; i < count; i++) pixels[i] = color_of(imaging, &imaging->patches[i]);
    ViewImage image = {
        .title = arena_printf(screen.arena, "%s as an image, %" PRIu64 " wide and %" PRIu64 " high",
                              name, imaging->width, imaging->height),
        .pixels = pixels,
        .width = imaging->columns,
        .height = imaging->rows,
        .has_missing = imaging->missing > 0,
        .notes = describe(screen.arena, imaging, name)};
    if (!path) {
        view_image(screen.view, &image);
        return true;
    }
    if (!view_image_save(screen.view, &image, path, screen.error)) return false;
    show_confirm_picture(screen, path);
    return true;
}

bool show_image(Screen screen, const char *name, const Region *region, const char *path) {
    Imaging imaging = {.region = region,
                       .kind = type_first_number(region->type),
                       .channels = MAX(channels_of(region), COLORS),
                       .width = region->shape.extents[1],
                       .height = region->shape.extents[0],
                       .least = INFINITY,
                       .most = -INFINITY};
    uint32_t across = path ? VIEW_IMAGE_SAVED_SIDE : view_image_columns(screen.view);
    uint32_t down = path ? VIEW_IMAGE_SAVED_SIDE : VIEW_IMAGE_ROWS;
    imaging.step = MAX(divide_up(imaging.width, across), divide_up(imaging.height, down));
    imaging.columns = divide_up(imaging.width, imaging.step);
    imaging.rows = divide_up(imaging.height, imaging.step);
    imaging.patches = calloc((size_t)imaging.columns * imaging.rows, sizeof(Patch));
    if (!imaging.patches) return error_set(screen.error, "the host has no room to draw `%s`", name);
    bool ok = gather(&imaging, screen.error);
    choose_range(&imaging);
    if (ok) ok = draw(screen, &imaging, name, path);
    free(imaging.patches);
    return ok;
}
