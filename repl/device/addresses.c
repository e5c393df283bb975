#include "device/addresses.h"

#include <search.h>

enum {
    LARGE_BYTES = 16 << 20,
    PLACES_FOR_LARGE = 64,
    APART_GAP = 4 << 20,            // after a place's last tenant
    PACKED_GAP = (257 << 10) + 512, // odd, so that an index of 2^n seldom lands in a neighbour
};

_Static_assert(DEVICE_ADDRESS_START + ((uint64_t)SLOT_COUNT << SLOT_BITS) == DEVICE_ADDRESS_END,
               "the slots fill the range");

uint64_t addresses_range_bytes(AddressRange range) {
    return (uint64_t)(SLOT_COUNT >> range.halvings) << range.slot_bits;
}

static unsigned apart_places(const AddressPlan *plan) {
    return APART_PLACES >> plan->range.halvings;
}

static uint64_t slot_bytes(const AddressPlan *plan) {
    return UINT64_C(1) << plan->range.slot_bits;
}

static uint64_t place_bytes(const AddressPlan *plan) {
    return PLACE_SLOTS * slot_bytes(plan);
}

static DeviceAddress place_start(const AddressPlan *plan, unsigned place) {
    return plan->range.base + (place + 1) * place_bytes(plan);
}

static unsigned place_of(const AddressPlan *plan, DeviceAddress address) {
    return (address - plan->range.base) / place_bytes(plan) - 1;
}

// An extent takes in the address just past its end. Two that overlap are equal.
static int compare_extents(const void *left, const void *right) {
    const AddressExtent *a = left;
    const AddressExtent *b = right;
    if (a->start + a->bytes < b->start) return -1;
    return b->start + b->bytes < a->start;
}

static AddressExtent *find_overlap(const AddressPlan *plan, DeviceAddress start, uint64_t bytes) {
    AddressExtent wanted = {.start = start, .bytes = bytes};
    AddressExtent **found = tfind(&wanted, &plan->extents, compare_extents);
    return found ? *found : NULL;
}

AddressExtent *addresses_find(const AddressPlan *plan, DeviceAddress address) {
    return find_overlap(plan, address, 0);
}

bool addresses_take_given(AddressPlan *plan, AddressExtent *extent) {
    AddressExtent **found = tsearch(extent, &plan->extents, compare_extents);
    return found && *found == extent;
}

static bool places_are_free(const AddressPlan *plan, unsigned first, uint64_t count) {
    if (first + count > apart_places(plan)) return false;
    return !memchr(plan->is_taken + first, true, count);
}

// Each place starts at a different offset, so that an index of 2^n does not land in the next one.
static uint64_t take_offset(AddressPlan *plan, unsigned place, uint64_t bytes) {
    uint64_t first = (uint64_t)(place * 0x9E37 % 256) * APART_GAP;
    uint64_t *advance = &plan->advances[place];
    if (first + *advance + bytes > slot_bytes(plan)) *advance = 0;
    if (first + bytes > slot_bytes(plan)) return 0;
    uint64_t offset = mem_align_up(first + *advance, plan->alignment);
    *advance += mem_align_up(bytes + APART_GAP, plan->alignment);
    return offset;
}

bool addresses_have_place(const AddressPlan *plan, uint64_t bytes) {
    if (bytes >= LARGE_BYTES) return plan->places_taken < apart_places(plan);
    return plan->places_taken < (unsigned)(APART_PLACES - PLACES_FOR_LARGE) >> plan->range.halvings;
}

bool addresses_take_apart(AddressPlan *plan, AddressExtent *extent) {
    uint64_t count = divide_up(extent->bytes + slot_bytes(plan), place_bytes(plan));
    if (!addresses_have_place(plan, extent->bytes)) return false;
    for (unsigned tried = 0; tried < apart_places(plan); tried++) {
        unsigned place = (plan->next_place + tried) % apart_places(plan);
        if (!places_are_free(plan, place, count)) continue;
        extent->start = place_start(plan, place) + take_offset(plan, place, extent->bytes);
        if (!addresses_take_given(plan, extent)) continue;
        extent->places = count;
        memset(plan->is_taken + place, true, count);
        plan->places_taken += count;
        plan->next_place = place + count;
        return true;
    }
    return false;
}

// The part of a place that packed extents use. A 32-bit index that has wrapped lands beyond it.
static uint64_t band_bytes(const AddressPlan *plan) {
    return MIN(UINT64_C(1) << 31, slot_bytes(plan));
}

bool addresses_take_packed(AddressPlan *plan, AddressExtent *extent) {
    uint64_t gap = MAX(PACKED_GAP, MIN(extent->bytes, APART_GAP));
    unsigned first = apart_places(plan);
    unsigned bands = addresses_range_bytes(plan->range) / place_bytes(plan) - 1 - first;
    DeviceAddress start = MAX(plan->next_packed, place_start(plan, first));
    for (unsigned bands_tried = 0; bands_tried <= bands;) {
        unsigned place = place_of(plan, start);
        if (start + extent->bytes > place_start(plan, place) + band_bytes(plan)) {
            start = place_start(plan, first + (place - first + 1) % bands);
            bands_tried++;
            continue;
        }
        const AddressExtent *other = find_overlap(plan, start - gap / 2, extent->bytes + gap);
        if (other) {
            start = mem_align_up(other->start + other->bytes + gap, plan->alignment);
            continue;
        }
        extent->start = start;
        plan->next_packed = mem_align_up(start + extent->bytes + gap, plan->alignment);
        return addresses_take_given(plan, extent);
    }
    return false;
}

void addresses_release(AddressPlan *plan, AddressExtent *extent) {
    tdelete(extent, &plan->extents, compare_extents);
    if (!extent->places) return;
    memset(plan->is_taken + place_of(plan, extent->start), false, extent->places);
    plan->places_taken -= extent->places;
}

void addresses_close(AddressPlan *plan, void (*release)(void *extent)) {
    tdestroy(plan->extents, release);
    plan->extents = NULL;
}
