// The earlier accesses that the grids of one family have made to global memory.
//
// For each word it keeps the last write and two reads. A race with an access that has been pushed
// out is missed, and none is made up.
#pragma once

#include "base/table.h"
#include "device/event.h"

enum { CELL_BYTES = 4, PAGE_CELLS = 1024 };

// One thread's access to some bytes of a word.
typedef struct CellAccess {
    uint32_t step; // a number that the caller gives to all else about it; 0 for no access
    uint16_t thread;
    uint8_t bytes; // a bit each
} CellAccess;

typedef struct WrittenCell {
    CellAccess access;
    uint8_t value[CELL_BYTES];
} WrittenCell;

typedef struct ReadCell {
    CellAccess accesses[2];
} ReadCell;

typedef struct CellPage {
    uint64_t number;
    WrittenCell *writes; // each is NULL until it is needed
    ReadCell *reads;
} CellPage;

// Start with {.budget = bytes}.
typedef struct GridShadow {
    uint64_t budget;
    Table pages;
    CellPage *latest;
} GridShadow;

bool grid_shadow_spend(GridShadow *shadow, uint64_t bytes); // false if the budget has run out
// The page for that address, with room for an access of that kind. NULL if the budget has run out.
CellPage *grid_shadow_page(GridShadow *shadow, DeviceAddress address, bool is_write);
void grid_shadow_free(GridShadow *shadow);
