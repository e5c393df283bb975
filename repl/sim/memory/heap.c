#include "sim/memory/heap.h"

#include <string.h>

#include "sim/memory/flags.h"
#include "sim/memory/pages.h"

// An address holds a region's number, and a generation that tells its uses apart.
enum { HEAP_BYTES = 8 << 20, GRAIN = 16, MAX_REGIONS = HEAP_BYTES / GRAIN };
enum { NUMBER_SHIFT = 25, GENERATION_SHIFT = 44, GENERATIONS = 1 << 15 };

// Each size class has room for a full heap. The last stretch stays unused: a kernel that races with
// a free may pair one block's bytes with another's size, and must still stay inside the mapping.
// The written flags follow, at the same offsets.
#define CLASS_BYTES ((size_t)2 * HEAP_BYTES)
#define MAPPED_BYTES (CLASS_BYTES * (HEAP_SIZE_CLASSES + 1))

static unsigned class_of(uint64_t size) {
    unsigned class = 0;
    while ((uint64_t)GRAIN << class < size) class ++;
    return class;
}

static uint8_t *take_bytes(Heap *heap, unsigned class) {
    __typeof__(heap->classes[0]) *sized = &heap->classes[class];
    if (sized->spare.count) return sized->spare.items[--sized->spare.count];
    uint8_t *bytes = heap->bytes + class * CLASS_BYTES + sized->used;
    sized->used += (size_t)GRAIN << class;
    return bytes;
}

static bool map_pages(Heap *heap) {
    if (!heap->regions) heap->regions = pages_map(MAX_REGIONS * sizeof(MemoryRegion));
    if (!heap->bytes) heap->bytes = pages_map(2 * MAPPED_BYTES);
    return heap->regions && heap->bytes;
}

static MemoryRegion block_region(uint64_t start, uint64_t size, uint8_t *bytes) {
    return (MemoryRegion){
        .event = {.space = SPACE_GLOBAL, .size = size, .start = start, .is_heap = true},
        .bytes = bytes,
        .is_writable = true,
        .flags = (_Atomic uint64_t *)(bytes + MAPPED_BYTES)};
}

uint64_t heap_alloc(Heap *heap, uint64_t size) {
    if (!size || size > HEAP_BYTES - heap->used_bytes || !map_pages(heap)) return 0;
    uint64_t number = heap->spare_regions.count
                          ? heap->spare_regions.items[--heap->spare_regions.count]
                          : heap->region_count++;
    MemoryRegion *region = &heap->regions[number];
    uint64_t generation = ((region->event.start >> GENERATION_SHIFT) + 1) % GENERATIONS;
    uint64_t start =
        HEAP_START + (generation << GENERATION_SHIFT) + (number << NUMBER_SHIFT) + HEAP_BYTES;
    *region = block_region(start, size, take_bytes(heap, class_of(size)));
    memset(region->bytes, 0, size);
    memset((void *)region->flags, 0, flags_bytes(size));
    heap->is_all_written = false;
    heap->used_bytes += mem_align_up(size, GRAIN);
    return start;
}

static size_t number_of(uint64_t address) {
    return (address >> NUMBER_SHIFT) % MAX_REGIONS;
}

const MemoryRegion *heap_find(const Heap *heap, uint64_t address) {
    return heap->regions ? &heap->regions[number_of(address)] : NULL;
}

bool heap_free(Heap *heap, uint64_t address) {
    if (region_holds(&heap->foreign, address)) return true;
    MemoryRegion *region = (MemoryRegion *)heap_find(heap, address);
    if (!region || region->event.start != address || !region->event.size) return false;
    VEC_PUSH(&heap->classes[class_of(region->event.size)].spare, region->bytes);
    VEC_PUSH(&heap->spare_regions, number_of(address));
    heap->used_bytes -= mem_align_up(region->event.size, GRAIN);
    region->event.size = 0;
    return true;
}

void heap_mark_all_written(Heap *heap) {
    if (heap->is_all_written) return;
    for (size_t i = 0; i < heap->region_count; i++)
        flags_mark(&heap->regions[i], 0, heap->regions[i].event.size);
    heap->is_all_written = true;
}

static void save_block(const MemoryRegion *region, HeapImage *image) {
    VEC_PUSH(&image->blocks, (HeapBlock){region->event.start, region->event.size});
    text_append(&image->contents, (const char *)region->bytes, region->event.size);
    text_append(&image->contents, (const char *)region->flags, flags_bytes(region->event.size));
}

void heap_save(const Heap *heap, HeapImage *image) {
    for (size_t i = 0; i < heap->region_count; i++) save_block(&heap->regions[i], image);
}

static void make_empty(Heap *heap) {
    if (heap->region_count) memset(heap->regions, 0, heap->region_count * sizeof(MemoryRegion));
    heap->region_count = 0;
    heap->used_bytes = 0;
    heap->is_all_written = false;
    heap->spare_regions.count = 0;
    for (size_t i = 0; i < HEAP_SIZE_CLASSES; i++) {
        heap->classes[i].used = 0;
        heap->classes[i].spare.count = 0;
    }
    free(heap->foreign.bytes);
    heap->foreign = (MemoryRegion){0};
}

// A simulator's blocks come in the order of their numbers. NULL if the host has no room.
static MemoryRegion *restore_block(Heap *heap, const HeapBlock *block) {
    if (block->address < HEAP_START) {
        uint8_t *bytes = aligned_alloc(CACHE_LINE, mem_align_up(block->bytes, CACHE_LINE));
        if (!bytes) return NULL;
        heap->foreign =
            (MemoryRegion){.event = {SPACE_GLOBAL, block->bytes, block->address, .is_heap = true},
                           .bytes = bytes,
                           .is_writable = true,
                           .written_prefix = UINT64_MAX};
        return &heap->foreign;
    }
    if (!map_pages(heap)) return NULL;
    size_t number = heap->region_count++;
    uint8_t *bytes = heap->bytes;
    if (block->bytes)
        bytes = take_bytes(heap, class_of(block->bytes));
    else
        VEC_PUSH(&heap->spare_regions, number);
    heap->used_bytes += mem_align_up(block->bytes, GRAIN);
    heap->regions[number] = block_region(block->address, block->bytes, bytes);
    return &heap->regions[number];
}

bool heap_restore(Heap *heap, const HeapImage *image) {
    make_empty(heap);
    const char *contents = text_string(&image->contents);
    VEC_EACH (block, &image->blocks) {
        MemoryRegion *region = restore_block(heap, block);
        if (!region) return false;
        memcpy(region->bytes, contents, block->bytes);
        contents += block->bytes;
        if (!region->flags) continue;
        memcpy((void *)region->flags, contents, flags_bytes(block->bytes));
        contents += flags_bytes(block->bytes);
    }
    return true;
}

void heap_close(Heap *heap) {
    free(heap->foreign.bytes);
    pages_unmap(heap->regions, MAX_REGIONS * sizeof(MemoryRegion));
    pages_unmap(heap->bytes, 2 * MAPPED_BYTES);
    VEC_FREE(&heap->spare_regions);
    for (size_t i = 0; i < HEAP_SIZE_CLASSES; i++) VEC_FREE(&heap->classes[i].spare);
}
