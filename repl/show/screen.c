#include "show/screen.h"

#include "view/chart.h"
#include "view/figure.h"

void show_confirm_picture(Screen screen, const char *path) {
    view_confirm(screen.view, "picture", FIELDS({"path", cell_text(path)}), "drew \"%s\"", path);
}

bool show_grid(Screen screen, const Grid *grid, const char *path) {
    if (!path) return view_grid(screen.view, grid, screen.error);
    if (!view_grid_save(screen.view, grid, path, screen.error)) return false;
    show_confirm_picture(screen, path);
    return true;
}

bool show_figure(Screen screen, Figure figure, const char *path) {
    if (!path) {
        if (screen_is_text(screen)) view_figure(screen.view, figure);
        return true;
    }
    if (!view_figure_save(screen.view, figure, path, screen.error)) return false;
    show_confirm_picture(screen, path);
    return true;
}

bool show_region(Screen screen, const char *name, const Region *region) {
    Array array = region_array(region);
    return view_buffer(screen.view, name, &array, region->origin, screen.error);
}

void show_remark(Screen screen, const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    view_remark(screen.view, text_string(&text));
    text_free(&text);
}

void show_source_line(Screen screen, const char *name, unsigned line, const char *text) {
    const char *place = arena_printf(screen.arena, "%s:%u", name, line);
    view_source_line(screen.view, place, text + strspn(text, " \t"));
}

Cell show_thread_value(Screen screen, const Type *type, const uint8_t *bytes) {
    if (!bytes) return cell_text("fault");
    if (type->kind != TYPE_POINTER) return cell_element(type, bytes);
    DeviceAddress address = scalar_load(SCALAR_U64, bytes).u;
    const Buffer *buffer = buffer_at(screen.runtime, address);
    if (!buffer) return cell_element(type, bytes);
    uint64_t element = (address - buffer->address) / buffer->type->size;
    Text text = {0};
    text_printf(&text, "&%s", buffer->name);
    shape_put_index(&text, &buffer->shape, (int64_t)element);
    return cell_text(arena_take_text(screen.arena, &text));
}
