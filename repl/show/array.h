// A buffer or a shared array, by its values or by who touched it.
#pragma once

#include "show/screen.h"
#include "show/target.h"

typedef enum ShowBy { SHOW_VALUE, SHOW_WRITER, SHOW_READER, SHOW_COUNT, SHOW_WAYS } ShowBy;

static inline const char *show_by_word(ShowBy by) {
    static const char *const words[SHOW_WAYS] = {"value", "writer", "reader", "count"};
    return words[by];
}

#define ALL_BLOCKS UINT64_MAX

typedef struct ArrayPicture {
    TraceTarget target;
    ShowBy by;
    const Trace *trace; // NULL for a buffer's values
    uint64_t block;     // its rank; ALL_BLOCKS gives a shared array the first traced block
    const char *path;   // of a file, or NULL for the screen
} ArrayPicture;

bool show_array(Screen screen, const ArrayPicture *picture);

// For a heat map of something other than an array's values.
typedef struct HeatCaption {
    const char *title;
    const char *subject, *absent; // as a Grid's
} HeatCaption;

// Values that no trace has.
typedef struct HeatMap {
    const char *name;
    Region region; // gives the shape, and is not read
    Array values;
    const char *moment; // for the title
    const char *path;
    const HeatCaption *caption; // or NULL
} HeatMap;

bool show_heat_map(Screen screen, const HeatMap *map);
