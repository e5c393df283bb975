// The files of this module turn what an engine found into the tables and drawings of `view`.
#pragma once

#include "runtime/region.h"
#include "view/drawing.h"
#include "view/grid.h"

// Where one statement shows things. It borrows everything.
typedef struct Screen {
    View *view;
    Runtime *runtime; // whose buffers give pointers their names
    Arena *arena;     // for the texts and cells
    Error *error;
} Screen;

static inline bool screen_is_text(Screen screen) {
    return view_format(screen.view) == VIEW_TEXT;
}

// On the screen, or to `path` if that is not NULL.
bool show_grid(Screen screen, const Grid *grid, const char *path);
bool show_figure(Screen screen, Figure figure, const char *path);
void show_confirm_picture(Screen screen, const char *path);
bool show_region(Screen screen, const char *name, const Region *region);
void show_remark(Screen screen, const char *format, ...) PRINTF_LIKE(2, 3);
void show_source_line(Screen screen, const char *name, unsigned line, const char *text);

// A thread's value. A pointer into a buffer reads as `&a[3]`, and NULL `bytes` as `fault`.
Cell show_thread_value(Screen screen, const Type *type, const uint8_t *bytes);
