// The earlier accesses that the grids of one family have made to global memory.
//
// For each word it keeps the last write, two reads, and one more read of each grid that nothing has
// waited for. A race with an access that has been pushed out is missed, and none is made up.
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
    uint32_t older; // the first of a list of them, counted from 1; 0 for none
} ReadCell;

typedef struct OlderRead {
    CellAccess access;
    uint32_t next;
} OlderRead;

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
    VEC(OlderRead) older_reads;
} GridShadow;

bool grid_shadow_spend(GridShadow *shadow, uint64_t bytes); // false if the budget has run out
// The page for that address, with room for an access of that kind. NULL if the budget has run out.
CellPage *grid_shadow_page(GridShadow *shadow, DeviceAddress address, bool is_write);
// Adds `read` to the cell's list. False if the budget has run out.
bool grid_shadow_keep_older(GridShadow *shadow, ReadCell *cell, CellAccess read);
void grid_shadow_free(GridShadow *shadow);
