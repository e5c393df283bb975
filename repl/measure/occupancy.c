#include "measure/occupancy.h"

#include "base/shape.h"

static const Architecture architectures[] = {
    {50, "GTX 750", 2048, 32, 64},      {52, "GTX 900", 2048, 32, 96},
    {60, "P100", 2048, 32, 64},         {61, "P40, GTX 10", 2048, 32, 96},
    {70, "V100", 2048, 32, 96},         {75, "T4, RTX 20", 1024, 16, 64},
    {80, "A100", 2048, 32, 164},        {86, "A10, RTX 30", 1536, 16, 100},
    {87, "Jetson Orin", 1536, 16, 164}, {89, "L4, RTX 40", 1536, 24, 100},
    {90, "H100, H200", 2048, 32, 228},  {100, "B200", 2048, 32, 228},
    {103, "B300", 2048, 32, 228},       {110, "Jetson Thor", 1536, 24, 228},
    {120, "RTX 50", 1536, 24, 100},     {121, "GB10", 1536, 24, 100},
};

const Architecture *architecture_at(size_t index) {
    return index < COUNT_OF(architectures) ? &architectures[index] : NULL;
}

const Architecture *architecture_find(int number) {
    for (size_t i = 0; i < COUNT_OF(architectures); i++)
        if (architectures[i].number == number) return &architectures[i];
    return NULL;
}

const Architecture *architecture_or_hopper(int number) {
    const Architecture *architecture = architecture_find(number);
    return architecture ? architecture : architecture_find(90);
}

// The register file is split among the schedulers, and a warp takes its part in units of 256.
static uint32_t warps_in_registers(uint32_t schedulers, uint32_t registers) {
    enum { UNIT = 256 };
    uint32_t each = MULTIPROCESSOR_REGISTERS / schedulers / mem_align_up(registers * 32ULL, UNIT);
    return each * schedulers;
}

// A P100 has two schedulers, yet refuses a block that would not fit the four of every other card.
static uint32_t room_in_registers(const Architecture *architecture, uint32_t block_warps,
                                  uint32_t registers) {
    if (!registers) return UINT32_MAX;
    if (warps_in_registers(4, registers) < block_warps) return 0;
    return warps_in_registers(architecture->number == 60 ? 2 : 4, registers) / block_warps;
}

// From Ampere on, the system keeps 1 KiB beside each block's own, and the unit is smaller.
static uint32_t room_in_shared(const Architecture *architecture, uint64_t bytes) {
    if (architecture->number < 70 && bytes > 48 << 10) return 0; // no block can opt in to more
    uint64_t taken =
        architecture->number >= 80 ? mem_align_up(bytes + 1024, 128) : mem_align_up(bytes, 256);
    return taken ? architecture->shared_kib * 1024ULL / taken : UINT32_MAX;
}

Occupancy occupancy_of(const Architecture *architecture, uint32_t block_threads, uint32_t registers,
                       uint64_t shared_bytes) {
    uint32_t block_warps = warps_of(block_threads), most_warps = architecture->threads / WARP_LANES;
    Occupancy occupancy = {
        .room = {[RESOURCE_WARPS] = most_warps / block_warps,
                 [RESOURCE_BLOCKS] = architecture->blocks,
                 [RESOURCE_REGISTERS] = room_in_registers(architecture, block_warps, registers),
                 [RESOURCE_SHARED] = room_in_shared(architecture, shared_bytes)},
        .blocks = UINT32_MAX};
    for (int i = 0; i < RESOURCE_COUNT; i++)
        occupancy.blocks = MIN(occupancy.blocks, occupancy.room[i]);
    occupancy.warps = occupancy.blocks * block_warps;
    occupancy.share = (double)occupancy.warps / most_warps;
    return occupancy;
}
