#include "commands/course/line_diff.h"

// Between the first change and the last. With more lines than this, all of them count as changed.
enum { MOST_LINES_COMPARED = 4096 };

typedef VEC(Span) Lines;

// Lines `first` to `end` of a text.
typedef struct LineRange {
    const Span *lines;
    size_t first, end;
} LineRange;

// An empty line stands for the end.
static Lines split(const Source *source) {
    Lines lines = {0};
    for (size_t at = 0; at < source->length;) {
        size_t length = strcspn(source->text + at, "\n");
        VEC_PUSH(&lines, (Span){source, at, length});
        at += length + 1;
    }
    VEC_PUSH(&lines, (Span){source, source->length, 0});
    return lines;
}

static bool is_same(Span a, Span b) {
    return a.length == b.length && !memcmp(span_chars(a), span_chars(b), a.length);
}

static void keep(LineDiff *diff, size_t line, Span now) {
    diff->lines[line].after = now.offset;
    diff->lines[line].is_kept = true;
}

// By their longest common subsequence.
static void match_middle(LineDiff *diff, LineRange old, LineRange edited) {
    size_t rows = old.end - old.first;
    size_t columns = edited.end - edited.first;
    if (MAX(rows, columns) > MOST_LINES_COMPARED) return;
    const Span *a = old.lines + old.first;
    const Span *b = edited.lines + edited.first;
    size_t width = columns + 1;
    uint16_t *common = mem_alloc((rows + 1) * width * sizeof *common); // from each pair on
    for (size_t i = rows; i--;) {
        for (size_t j = columns; j--;) {
            uint16_t *here = &common[i * width + j];
            *here = is_same(a[i], b[j]) ? here[width + 1] + 1 : MAX(here[width], here[1]);
        }
    }
    size_t change = b[0].offset;
    for (size_t i = 0, j = 0; i < rows;) {
        const uint16_t *here = &common[i * width + j];
        if (j < columns && is_same(a[i], b[j])) {
            keep(diff, old.first + i++, b[j++]);
            change = b[j].offset;
        } else if (j == columns || here[width] >= here[1]) {
            diff->lines[old.first + i++].after = change;
        } else {
            j++;
        }
    }
    free(common);
}

LineDiff line_diff_between(const Source *before, const Source *after) {
    Lines old = split(before);
    Lines edited = split(after);
    size_t shorter = MIN(old.count, edited.count) - 1;
    size_t head = 0;
    while (head < shorter && is_same(old.items[head], edited.items[head])) head++;
    size_t tail = 1;
    while (head + tail <= shorter &&
           is_same(old.items[old.count - 1 - tail], edited.items[edited.count - 1 - tail]))
        tail++;

    LineDiff diff = {mem_alloc(old.count * sizeof *diff.lines), old.count, old.items[head].offset};
    for (size_t i = 0; i < old.count; i++)
        diff.lines[i] = (MappedLine){old.items[i].offset, edited.items[head].offset, false};
    for (size_t i = 0; i < head; i++) keep(&diff, i, edited.items[i]);
    for (size_t i = 1; i <= tail; i++) keep(&diff, old.count - i, edited.items[edited.count - i]);
    match_middle(&diff, (LineRange){old.items, head, old.count - tail},
                 (LineRange){edited.items, head, edited.count - tail});
    VEC_FREE(&old);
    VEC_FREE(&edited);
    return diff;
}

size_t line_diff_map(const LineDiff *diff, size_t offset) {
    const MappedLine *line = &diff->lines[diff->line_count - 1];
    while (line->before > offset) line--;
    return line->is_kept ? line->after + (offset - line->before) : line->after;
}

void line_diff_free(LineDiff *diff) {
    free(diff->lines);
}
