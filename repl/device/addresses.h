// The addresses that a device gives out. Both devices follow this plan.
//
// The range is cut into slots, and four slots make a place. No 32-bit index reaches from one place
// into the next. An allocation that lies *apart* has a place to itself. When those run short, the
// rest lie *packed* in the first 2 GiB of the other places, with gaps between them. Addresses are
// taken in turn, so a freed one rests for as long as it can.
#pragma once

#include "device/launch.h"

// Linux and the sanitizers put nothing here, so another process can reserve it all.
#define DEVICE_ADDRESS_START UINT64_C(0x110000000000)
#define DEVICE_ADDRESS_END UINT64_C(0x4D0000000000)

enum { SLOT_BITS = 35, SLOT_COUNT = 1920, PLACE_SLOTS = 4, APART_PLACES = 320 };
enum { MOST_HALVINGS = 4 };

// The first place is never given out.
typedef struct AddressRange {
    DeviceAddress base; // aligned to a slot
    unsigned slot_bits;
    unsigned halvings; // of the numbers of slots and places, where addresses are scarce
} AddressRange;

uint64_t addresses_range_bytes(AddressRange range);

// Put this in the struct that owns the addresses. The plan borrows it until it is released.
typedef struct AddressExtent {
    DeviceAddress start;
    uint64_t bytes;
    unsigned places; // that it has to itself
} AddressExtent;

// Start with `range` and `alignment`.
typedef struct AddressPlan {
    AddressRange range;
    uint64_t alignment;
    void *extents; // a tree of <search.h>
    bool is_taken[APART_PLACES];
    uint64_t advances[APART_PLACES]; // how far each place's next tenant lies from its first
    unsigned next_place, places_taken;
    DeviceAddress next_packed;
} AddressPlan;

bool addresses_have_place(const AddressPlan *plan, uint64_t bytes); // the last are for large ones

// These two set `start` from `bytes`, and are false if there is no room.
bool addresses_take_apart(AddressPlan *plan, AddressExtent *extent);
bool addresses_take_packed(AddressPlan *plan, AddressExtent *extent);
// At its own `start`, which may be outside the range. False if some of it is taken.
bool addresses_take_given(AddressPlan *plan, AddressExtent *extent);
void addresses_release(AddressPlan *plan, AddressExtent *extent);

// The extent that holds `address` or ends there, or NULL. Several threads may ask at once.
AddressExtent *addresses_find(const AddressPlan *plan, DeviceAddress address);

// Calls `release` with each AddressExtent that is left.
void addresses_close(AddressPlan *plan, void (*release)(void *extent));
