#include "analysis/grid_shadow.h"

bool grid_shadow_spend(GridShadow *shadow, uint64_t bytes) {
    if (bytes > shadow->budget) return false;
    shadow->budget -= bytes;
    return true;
}

static CellPage *find_page(GridShadow *shadow, uint64_t number) {
    CellPage *page = table_find(&shadow->pages, (const char *)&number, sizeof number);
    if (page) return page;
    page = mem_alloc(sizeof *page);
    page->number = number;
    *table_place(&shadow->pages, (const char *)&page->number, sizeof number) = page;
    return page;
}

static void *take_cells(GridShadow *shadow, size_t size) {
    return grid_shadow_spend(shadow, PAGE_CELLS * size) ? calloc(PAGE_CELLS, size) : NULL;
}

CellPage *grid_shadow_page(GridShadow *shadow, DeviceAddress address, bool is_write) {
    uint64_t number = address / CELL_BYTES / PAGE_CELLS;
    if (!shadow->latest || shadow->latest->number != number)
        shadow->latest = find_page(shadow, number);
    CellPage *page = shadow->latest;
    if (is_write) {
        if (!page->writes) page->writes = take_cells(shadow, sizeof(WrittenCell));
        return page->writes ? page : NULL;
    }
    if (!page->reads) page->reads = take_cells(shadow, sizeof(ReadCell));
    return page->reads ? page : NULL;
}

bool grid_shadow_keep_older(GridShadow *shadow, ReadCell *cell, CellAccess read) {
    if (shadow->older_reads.count == UINT32_MAX) return false;
    if (!grid_shadow_spend(shadow, 2 * sizeof(OlderRead))) return false;
    VEC_PUSH(&shadow->older_reads, (OlderRead){read, cell->older});
    cell->older = shadow->older_reads.count;
    return true;
}

void grid_shadow_free(GridShadow *shadow) {
    VEC_FREE(&shadow->older_reads);
    for (size_t i = 0; i < shadow->pages.capacity; i++) {
        CellPage *page = shadow->pages.slots[i].value;
        if (!shadow->pages.slots[i].key) continue;
        free(page->writes);
        free(page->reads);
        free(page);
    }
    table_free(&shadow->pages);
    shadow->latest = NULL;
}
