// Which lines of a text are still there after an edit, and where they have gone.
#pragma once

#include "base/source.h"

typedef struct MappedLine {
    size_t before, after; // the offsets of its start. One that is gone has that of the change.
    bool is_kept;
} MappedLine;

typedef struct LineDiff {
    MappedLine *lines; // of the old text, and then one for its end
    size_t line_count;
    size_t first_change; // the offset up to which the two have the same lines
} LineDiff;

LineDiff line_diff_between(const Source *before, const Source *after);
size_t line_diff_map(const LineDiff *diff, size_t offset);
void line_diff_free(LineDiff *diff);
