#include "show/colouring.h"

#include "base/order.h"
#include "view/line.h"

void colouring_add_border(Colouring *colouring, uint32_t owner, uint32_t neighbour) {
    if (owner == neighbour) return;
    uint64_t border = (uint64_t)MAX(owner, neighbour) << 32 | MIN(owner, neighbour);
    size_t count = colouring->borders.count;
    if (count && colouring->borders.items[count - 1] == border) return;
    VEC_PUSH(&colouring->borders, border);
}

// The first from `wanted` on that is not among the bits of `taken`, if there is one.
static uint8_t free_series(size_t wanted, unsigned taken) {
    for (size_t i = 0; i < STYLE_SERIES_COUNT; i++) {
        unsigned series = (wanted + i) % STYLE_SERIES_COUNT;
        if (!(taken >> series & 1)) return series;
    }
    return wanted % STYLE_SERIES_COUNT;
}

const uint8_t *colouring_finish(Colouring *colouring, Arena *arena, size_t owner_count) {
    const uint64_t *borders = colouring->borders.items;
    size_t count = colouring->borders.count;
    if (count) qsort(colouring->borders.items, count, sizeof *borders, order_uint64);
    uint8_t *series = arena_alloc(arena, owner_count);
    size_t next = 0;
    for (size_t owner = 0; owner < owner_count; owner++) {
        unsigned taken = 0;
        for (; next < count && borders[next] >> 32 == owner; next++)
            taken |= 1u << series[(uint32_t)borders[next]];
        series[owner] = free_series(owner, taken);
    }
    VEC_FREE(&colouring->borders);
    return series;
}
