#include "sim/memory/memory.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sim/memory/flags.h"
#include "sim/memory/pages.h"

// A 32-bit index of 16-byte elements reaches 2^36 bytes. The odd part keeps an index that is a
// power of two from landing in a neighbour.
#define PRIVATE_START (UINT64_C(1) << 52)
#define PRIVATE_SPACING ((UINT64_C(1) << 38) + (UINT64_C(0x9E37) << 20))
enum { PRIVATE_PLACES = 1 << 20, ALIGNMENT = 512, SMALL_BYTES = 64 << 10 };
enum { HEADROOM_BYTES = 128 << 20 };

// A container may have less than the host.
static uint64_t host_bytes(void) {
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE), limit;
    char line[32];
    FILE *file = fopen("/sys/fs/cgroup/memory.max", "re");
    if (!file) return bytes;
    if (fgets(line, sizeof line, file) && (limit = strtoull(line, NULL, 10)))
        bytes = MIN(bytes, limit);
    (void)fclose(file);
    return bytes;
}

static bool address_space_is_limited(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

// Flags and checks take memory too, and a host that runs out of it kills the shell.
void memory_init(SimMemory *memory) {
    *memory =
        (SimMemory){.plan = {.range = {DEVICE_ADDRESS_START, SLOT_BITS}, .alignment = ALIGNMENT},
                    .capacity = host_bytes() / 16 * 7,
                    .has_address_limit = address_space_is_limited()};
}

static void *host_alloc(uint64_t size) {
    if (size < SMALL_BYTES) return lines_alloc(size);
    void *pages = pages_map(size);
    if (pages) huge_pages_prefer(pages, size);
    return pages;
}

static void host_free(void *bytes, uint64_t size) {
    if (size < SMALL_BYTES) {
        free(bytes);
    } else {
        pages_unmap(bytes, size);
    }
}

void memory_free_allocation(SimAllocation *allocation) {
    host_free(allocation->region.bytes, allocation->extent.bytes);
    host_free((void *)allocation->region.flags, flags_bytes(allocation->extent.bytes));
    VEC_FREE(&allocation->backups);
    history_close(&allocation->history);
    free(allocation);
}

static void free_extent(void *allocation) {
    memory_free_allocation(allocation);
}

void memory_destroy(SimMemory *memory) {
    addresses_close(&memory->plan, free_extent);
    VEC_FREE(&memory->variables);
    VEC_FREE(&memory->backups);
    heap_close(&memory->heap);
}

static SimAllocation *out_of_memory(const SimMemory *memory, uint64_t size, Error *error) {
    Text text = {0};
    text_put_bytes(&text, size);
    if (size > memory->capacity - memory->used_bytes) {
        text_puts(&text, ", and the simulator has ");
        text_put_bytes(&text, memory->capacity - memory->used_bytes);
        text_puts(&text, " left");
    } else {
        text_puts(&text, ", which the system refused");
    }
    error_format(error, ERROR_FAILED, (Span){0}, "out of memory: this needs %s",
                 text_string(&text));
    text_free(&text);
    return NULL;
}

static bool take_address(SimMemory *memory, AddressExtent *extent, Error *error) {
    AddressPlan *plan = &memory->plan;
    uint64_t given = extent->start;
    if (!given) {
        if (addresses_take_apart(plan, extent) || addresses_take_packed(plan, extent)) return true;
        return error_set(error, "too many buffers: the simulator has no addresses left");
    }
    bool is_valid = given < HEAP_START - extent->bytes && given % 16 == 0;
    if (is_valid && addresses_take_given(plan, extent)) return true;
    return error_set(error, "the simulator cannot use address 0x%" PRIx64, given);
}

// Buffers must not take the last of the address space, which the shell needs to go on.
static bool leaves_headroom(const SimMemory *memory, uint64_t size) {
    if (!memory->has_address_limit) return true;
    void *trial = pages_map(2 * size + HEADROOM_BYTES);
    pages_unmap(trial, 2 * size + HEADROOM_BYTES);
    return trial != NULL;
}

SimAllocation *memory_add(SimMemory *memory, uint64_t size, uint64_t address, Error *error) {
    if (size > memory->capacity - memory->used_bytes) return out_of_memory(memory, size, error);
    if (!leaves_headroom(memory, size)) return out_of_memory(memory, size, error);
    SimAllocation *allocation = mem_alloc(sizeof *allocation);
    MemoryRegion *region = &allocation->region;
    allocation->extent = (AddressExtent){.start = address, .bytes = size};
    history_open(&allocation->history, &memory->clock, size);
    region->bytes = host_alloc(size);
    region->flags = host_alloc(flags_bytes(size));
    if (!region->bytes || !region->flags) {
        memory_free_allocation(allocation);
        return out_of_memory(memory, size, error);
    }
    if (!take_address(memory, &allocation->extent, error)) {
        memory_free_allocation(allocation);
        return NULL;
    }

    uint64_t start = allocation->extent.start;
    region->event = (EventRegion){.space = SPACE_GLOBAL, .size = size, .start = start};
    allocation->constant.event = (EventRegion){
        .space = SPACE_CONSTANT, .size = size, .start = WINDOW_START(WINDOW_CONSTANT) + start};
    allocation->constant.bytes = region->bytes;
    memory->used_bytes += size;
    memory->is_all_written = false;
    return allocation;
}

uint64_t memory_private_address(SimMemory *memory) {
    for (;;) {
        uint64_t place = memory->private_count++ % PRIVATE_PLACES;
        uint64_t address = PRIVATE_START + place * PRIVATE_SPACING;
        if (!memory_find_allocation(memory, address)) return address;
    }
}

SimAllocation *memory_take_out(SimMemory *memory, uint64_t address) {
    SimAllocation *allocation = memory_find_allocation(memory, address);
    if (!allocation) return NULL;
    memory->used_bytes -= allocation->extent.bytes;
    addresses_release(&memory->plan, &allocation->extent);
    allocation->extent.places = 0;
    return allocation;
}

bool memory_put_back(SimMemory *memory, SimAllocation *allocation) {
    if (allocation->extent.bytes > memory->capacity - memory->used_bytes) return false;
    if (!addresses_take_given(&memory->plan, &allocation->extent)) return false;
    memory->used_bytes += allocation->extent.bytes;
    memory->is_all_written = false;
    return true;
}

void memory_drop(SimMemory *memory, uint64_t address) {
    SimAllocation *allocation = memory_take_out(memory, address);
    if (allocation) memory_free_allocation(allocation);
}

SimAllocation *memory_find_allocation(const SimMemory *memory, uint64_t address) {
    return (SimAllocation *)addresses_find(&memory->plan, address);
}

SimAllocation *memory_range(const SimMemory *memory, uint64_t address, uint64_t size,
                            Error *error) {
    SimAllocation *allocation = memory_find_allocation(memory, address);
    if (allocation && size <= allocation->extent.start + allocation->extent.bytes - address)
        return allocation;
    error_set(error, "no allocation holds %" PRIu64 " bytes at 0x%" PRIx64, size, address);
    return NULL;
}

static const MemoryRegion *nearest_variable(const SimMemory *memory, uint64_t address) {
    const MemoryRegion *nearest = NULL;
    uint64_t least = PRIVATE_SPACING / 2;
    VEC_EACH (variable, &memory->variables) {
        uint64_t middle = (*variable)->event.start + (*variable)->event.size / 2;
        uint64_t distance = MAX(address, middle) - MIN(address, middle);
        if (distance >= least) continue;
        least = distance;
        nearest = *variable;
    }
    return nearest;
}

const MemoryRegion *memory_nearest(SimMemory *memory, uint64_t address) {
    const SimAllocation *allocation = memory_find_allocation(memory, address % WINDOW_START(1));
    if (!allocation) return nearest_variable(memory, address);
    if (!allocation->is_foreseen && allocation->extent.start < PRIVATE_START)
        atomic_store_explicit(&memory->has_strayed, true, memory_order_relaxed);
    return address >> WINDOW_SHIFT == WINDOW_CONSTANT ? &allocation->constant : &allocation->region;
}

static void mark_node_written(const void *node, VISIT visit, int depth) {
    (void)depth;
    SimAllocation *allocation = *(SimAllocation *const *)node;
    if (visit == postorder || visit == leaf)
        flags_write(&allocation->region, 0, allocation->extent.bytes, NULL);
}

void memory_mark_all_written(SimMemory *memory) {
    if (!memory->is_all_written) twalk(memory->plan.extents, mark_node_written);
    memory->is_all_written = true;
}

void memory_copy(MemoryRegion *to, uint64_t offset, const MemoryRegion *from, uint64_t from_offset,
                 uint64_t size) {
    memmove(to->bytes + offset, from->bytes + from_offset, size);
    if (from_offset + size <= from->written_prefix) {
        flags_write(to, offset, size, NULL);
        return;
    }
    uint8_t *flags = mem_alloc(size);
    flags_read(from, from_offset, size, flags);
    flags_write(to, offset, size, flags);
    free(flags);
}
