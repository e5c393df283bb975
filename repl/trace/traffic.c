#include "trace/traffic.h"

typedef struct Set {
    uint64_t items[WARP_LANES];
    uint32_t count;
} Set;

// From the end, since neighbouring lanes are the likeliest to agree.
static bool set_add(Set *set, uint64_t item) {
    for (uint32_t i = set->count; i-- > 0;)
        if (set->items[i] == item) return false;
    set->items[set->count++] = item;
    return true;
}

// How many different values address / unit has. Addresses mostly rise, which needs no set.
static uint32_t count_units(const WarpRequest *request, uint64_t unit) {
    int shift = __builtin_ctzll(unit);
    uint32_t count = 0;
    uint64_t last = 0;
    bool rises = true;
    LANES_EACH (lane, request->mask) {
        uint64_t next = request->addresses[lane] >> shift;
        rises &= next >= last;
        count += !count || next != last;
        last = next;
    }
    if (rises) return count;
    Set set;
    set.count = 0;
    LANES_EACH (lane, request->mask) set_add(&set, request->addresses[lane] >> shift);
    return set.count;
}

// The lanes' local memory is interleaved by words, so one word of eight lanes fills a sector.
static Traffic local_traffic(const WarpRequest *request) {
    enum { LANES_A_SECTOR = SECTOR_BYTES / BANK_BYTES };
    uint32_t words = divide_up(request->size, BANK_BYTES);
    uint32_t lanes = __builtin_popcount(request->mask);
    Set set;
    set.count = 0;
    LANES_EACH (lane, request->mask)
        set_add(&set, request->addresses[lane] / BANK_BYTES * WARP_LANES + lane / LANES_A_SECTOR);
    return (Traffic){set.count * words, divide_up(lanes, LANES_A_SECTOR) * words,
                     lanes * request->size};
}

// Whether each lane wants what the lane at `lane ^ distance` does, where both are active.
static bool lanes_pair_up(const WarpRequest *request, uint32_t distance) {
    LANES_EACH (lane, request->mask) {
        uint32_t partner = lane ^ distance;
        bool is_active = request->mask >> partner & 1;
        if (is_active && request->addresses[lane] != request->addresses[partner]) return false;
    }
    return true;
}

// A bank gives one word a wavefront, to every lane that wants it. Atomics on one word take turns.
static uint32_t deepest_bank(const WarpRequest *request, uint32_t lanes) {
    uint32_t depths[BANK_COUNT] = {0}, deepest = 0;
    uint64_t words[BANK_COUNT][WARP_LANES];
    LANES_EACH (lane, lanes) {
        uint64_t word = request->addresses[lane] / BANK_BYTES;
        uint32_t bank = word % BANK_COUNT;
        uint32_t at = request->op == MEMORY_ATOMIC ? depths[bank] : 0;
        while (at < depths[bank] && words[bank][at] != word) at++;
        if (at == depths[bank]) words[bank][depths[bank]++] = word;
        deepest = MAX(deepest, depths[bank]);
    }
    return deepest;
}

// A wavefront moves 128 bytes, so wide accesses go by half or quarter warps. A load whose lanes
// pair up goes by groups twice as large.
Traffic traffic_in_banks(const WarpRequest *request) {
    uint32_t groups = divide_up(request->size, BANK_BYTES);
    bool is_wide_load = groups > 1 && request->op == MEMORY_LOAD;
    if (is_wide_load && (lanes_pair_up(request, 1) || lanes_pair_up(request, 2))) groups /= 2;
    Traffic traffic = {0};
    for (uint32_t width = WARP_LANES / groups, first = 0; first < WARP_LANES; first += width) {
        uint32_t lanes = request->mask & (uint32_t)(((1ull << width) - 1) << first);
        traffic.cost += deepest_bank(request, lanes);
        traffic.least += lanes != 0;
    }
    return traffic;
}

Traffic traffic_of(const WarpRequest *request) {
    if (request->space == SPACE_LOCAL) return local_traffic(request);
    uint32_t places = count_units(request, request->size), bytes = places * request->size;
    if (request->space == SPACE_SHARED) {
        Traffic traffic = traffic_in_banks(request);
        traffic.bytes = bytes;
        return traffic;
    }
    // Constant memory answers for one address at a time.
    if (request->space != SPACE_GLOBAL) return (Traffic){places, 1, bytes};
    return (Traffic){count_units(request, SECTOR_BYTES), divide_up(bytes, SECTOR_BYTES), bytes};
}
