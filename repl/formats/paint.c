#include "formats/paint.h"

#include <cairo/cairo.h>
#include <dlfcn.h>
#include <math.h>
#include <unistd.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "formats/png.h"

enum {
    // A picture of ordinary size gets two pixels for each of its own, to stay sharp on a slide.
    LONGEST_DOUBLED = 2600,
    LONGEST_SIDE = 32767, // cairo's limit
};

// Loading cairo and what it needs takes longer than all the rest of the program's start, so it
// waits for the first picture.
#define CAIRO_FUNCTIONS(X)                                                                         \
    X(arc)                                                                                         \
    X(close_path)                                                                                  \
    X(create)                                                                                      \
    X(curve_to)                                                                                    \
    X(destroy)                                                                                     \
    X(fill_preserve)                                                                               \
    X(font_options_create)                                                                         \
    X(font_options_destroy)                                                                        \
    X(font_options_set_antialias)                                                                  \
    X(font_options_set_hint_metrics)                                                               \
    X(get_source)                                                                                  \
    X(image_surface_create_for_data)                                                               \
    X(line_to)                                                                                     \
    X(move_to)                                                                                     \
    X(new_path)                                                                                    \
    X(paint)                                                                                       \
    X(pattern_set_filter)                                                                          \
    X(rectangle)                                                                                   \
    X(restore)                                                                                     \
    X(save)                                                                                        \
    X(scale)                                                                                       \
    X(select_font_face)                                                                            \
    X(set_dash)                                                                                    \
    X(set_font_options)                                                                            \
    X(set_font_size)                                                                               \
    X(set_line_cap)                                                                                \
    X(set_line_width)                                                                              \
    X(set_source_rgb)                                                                              \
    X(set_source_surface)                                                                          \
    X(show_text)                                                                                   \
    X(status)                                                                                      \
    X(status_to_string)                                                                            \
    X(stroke_preserve)                                                                             \
    X(surface_destroy)                                                                             \
    X(translate)

#define DECLARE(name) __typeof__(cairo_##name) *name; // NOLINT(bugprone-macro-parentheses)
static struct {
    bool is_loaded;
    CAIRO_FUNCTIONS(DECLARE)
} cairo;

// A wheel brings its fonts, and then needs no set-up of the system's. cairo links fontconfig.
static void use_own_fonts(void *library) {
    void *(*create)(void);
    int (*parse)(void *config, const char *xml, int complains);
    int (*add_folder)(void *config, const char *folder);
    int (*set_current)(void *config);
    *(void **)&create = dlsym(library, "FcConfigCreate");
    *(void **)&parse = dlsym(library, "FcConfigParseAndLoadFromMemory");
    *(void **)&add_folder = dlsym(library, "FcConfigAppFontAddDir");
    *(void **)&set_current = dlsym(library, "FcConfigSetCurrent");
    char *prefix = file_program_prefix();
    if (!prefix) return;
    Text folder = {0};
    text_printf(&folder, "%s/libexec/curepl/fonts", prefix);
    if (parse && access(folder.chars, F_OK) == 0) {
        void *config = create();
        parse(config, "<fontconfig><cachedir prefix='xdg'>fontconfig</cachedir></fontconfig>", 0);
        if (add_folder(config, folder.chars)) set_current(config);
    }
    text_free(&folder);
    free(prefix);
}

static bool load_cairo(Error *error) {
    if (cairo.is_loaded) return true;
    void *library = dlopen("libcairo.so.2", RTLD_LAZY);
    if (!library) {
        error_set(error, "a PNG picture needs the cairo library: %s", dlerror());
        error_note(error, "Install it (libcairo2 on Debian), or end the name in .svg.");
        return false;
    }
#define LOOK_UP(name) *(void **)&cairo.name = dlsym(library, "cairo_" #name);
    CAIRO_FUNCTIONS(LOOK_UP)
    use_own_fonts(library);
    cairo.is_loaded = true;
    return true;
}

// A Color is cairo's RGB24. The surface borrows the pixels.
static cairo_surface_t *surface_of(const PictureImage *image) {
    int width = (int)image->width;
    return cairo.image_surface_create_for_data((unsigned char *)image->pixels, CAIRO_FORMAT_RGB24,
                                               width, (int)image->height,
                                               width * (int)sizeof(Color));
}

static void set_color(cairo_t *canvas, Color color) {
    cairo.set_source_rgb(canvas, (color >> 16 & 0xff) / 255.0, (color >> 8 & 0xff) / 255.0,
                         (color & 0xff) / 255.0);
}

static void trace_box(cairo_t *canvas, const PictureShape *box) {
    Point from = box->points[0];
    Point to = box->points[1];
    double radius = box->radius;
    if (radius == 0) {
        cairo.rectangle(canvas, from.x, from.y, to.x - from.x, to.y - from.y);
        return;
    }
    cairo.arc(canvas, to.x - radius, to.y - radius, radius, 0, M_PI / 2);
    cairo.arc(canvas, from.x + radius, to.y - radius, radius, M_PI / 2, M_PI);
    cairo.arc(canvas, from.x + radius, from.y + radius, radius, M_PI, 3 * M_PI / 2);
    cairo.arc(canvas, to.x - radius, from.y + radius, radius, 3 * M_PI / 2, 2 * M_PI);
    cairo.close_path(canvas);
}

static void trace_path(cairo_t *canvas, const PictureShape *path) {
    const Point *points = path->points;
    cairo.move_to(canvas, points[0].x, points[0].y);
    if (path->kind == SHAPE_CURVE) {
        cairo.curve_to(canvas, points[1].x, points[1].y, points[2].x, points[2].y, points[3].x,
                       points[3].y);
        return;
    }
    for (size_t i = 1; i < picture_point_count(path); i++)
        cairo.line_to(canvas, points[i].x, points[i].y);
}

static void paint_outline(cairo_t *canvas, const PictureShape *shape) {
    static const double dash = 6;
    cairo.new_path(canvas);
    if (shape->kind == SHAPE_BOX)
        trace_box(canvas, shape);
    else
        trace_path(canvas, shape);
    bool has_inside = shape->kind == SHAPE_BOX || shape->kind == SHAPE_POLYGON;
    if (has_inside && shape->fill != COLOR_NONE) {
        set_color(canvas, shape->fill);
        cairo.fill_preserve(canvas);
    }
    if (shape->thickness == 0) return;
    set_color(canvas, shape->stroke);
    cairo.set_line_width(canvas, shape->thickness);
    cairo.set_dash(canvas, &dash, shape->is_dashed, 0);
    cairo.stroke_preserve(canvas);
}

static void paint_text(cairo_t *canvas, const PictureShape *shape) {
    PictureFont font = shape->font;
    cairo.select_font_face(canvas, font.is_mono ? "DejaVu Sans Mono" : "DejaVu Sans",
                           CAIRO_FONT_SLANT_NORMAL,
                           font.is_bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo.set_font_size(canvas, font.size);
    set_color(canvas, shape->fill);
    cairo.move_to(canvas, shape->points[0].x, picture_baseline(shape));
    cairo.show_text(canvas, shape->text);
}

static void paint_image(cairo_t *canvas, const PictureShape *shape) {
    const PictureImage *image = shape->image;
    cairo_surface_t *surface = surface_of(image);
    cairo.save(canvas);
    cairo.translate(canvas, shape->points[0].x, shape->points[0].y);
    cairo.scale(canvas, image->scale, image->scale);
    cairo.set_source_surface(canvas, surface, 0, 0);
    cairo.pattern_set_filter(cairo.get_source(canvas), CAIRO_FILTER_NEAREST);
    cairo.paint(canvas);
    cairo.restore(canvas);
    cairo.surface_destroy(surface);
}

// The desktop's settings for a screen would give letters coloured edges and rounded widths.
static void set_font_options(cairo_t *canvas) {
    cairo_font_options_t *options = cairo.font_options_create();
    cairo.font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo.font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo.set_font_options(canvas, options);
    cairo.font_options_destroy(options);
}

static bool paint_shapes(cairo_t *canvas, const Picture *picture, Error *error) {
    set_font_options(canvas);
    cairo.set_line_cap(canvas, CAIRO_LINE_CAP_ROUND);
    set_color(canvas, picture->paper);
    cairo.paint(canvas);
    VEC_EACH (shape, &picture->shapes) {
        if (interrupt_pending()) return error_interrupted(error);
        if (shape->kind == SHAPE_TEXT)
            paint_text(canvas, shape);
        else if (shape->kind == SHAPE_IMAGE)
            paint_image(canvas, shape);
        else
            paint_outline(canvas, shape);
    }
    cairo_status_t status = cairo.status(canvas);
    if (status == CAIRO_STATUS_SUCCESS) return true;
    return error_set(error, "cannot paint the picture: %s", cairo.status_to_string(status));
}

static bool give_row(void *context, uint32_t row, uint8_t *samples, Error *error) {
    const PictureImage *image = context;
    const Color *pixels = image->pixels + (size_t)row * image->width;
    for (uint32_t x = 0; x < image->width; x++)
        for (int shift = 16; shift >= 0; shift -= 8) *samples++ = pixels[x] >> shift;
    if (interrupt_pending()) return error_interrupted(error);
    return true;
}

bool paint_write_png(FILE *file, const PictureImage *image, Error *error) {
    Raster raster = {image->width, image->height, .channels = 3, .sample_size = 1};
    return png_write(file, &raster, give_row, (void *)image, error);
}

bool paint_picture(FILE *file, const Picture *picture, Error *error) {
    uint32_t longest = MAX(picture->width, picture->height);
    if (longest > LONGEST_SIDE) {
        error_set(error, "the picture is %u x %u pixels, and a PNG's limit is %d on a side",
                  picture->width, picture->height, LONGEST_SIDE);
        error_note(error, "End the name in .svg, or draw a part.");
        return false;
    }
    if (!load_cairo(error)) return false;
    uint32_t zoom = longest <= LONGEST_DOUBLED ? 2 : 1;
    PictureImage image = {NULL, picture->width * zoom, picture->height * zoom, .scale = 1};
    Color *pixels = calloc((size_t)image.width * image.height, sizeof(Color));
    if (!pixels) return error_set(error, "out of host memory");
    image.pixels = pixels;

    cairo_surface_t *surface = surface_of(&image);
    cairo_t *canvas = cairo.create(surface);
    cairo.scale(canvas, zoom, zoom);
    bool ok = paint_shapes(canvas, picture, error);
    cairo.destroy(canvas);
    cairo.surface_destroy(surface);
    if (ok) ok = paint_write_png(file, &image, error);
    free(pixels);
    return ok;
}
