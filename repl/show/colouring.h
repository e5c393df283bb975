// Gives colours to the owners of cells, such as blocks, so that those which touch differ.
#pragma once

#include "base/arena.h"

// Zero is the empty one. Owners are numbered from 0.
typedef struct Colouring {
    VEC(uint64_t)
    borders; // each has the higher owner in its upper half, and the lower in its lower
} Colouring;

void colouring_add_border(Colouring *colouring, uint32_t owner, uint32_t neighbour);
// A series of view/line.h for each owner. The first few all differ. It ends the colouring.
NEVER_NULL const uint8_t *colouring_finish(Colouring *colouring, Arena *arena, size_t owner_count);
