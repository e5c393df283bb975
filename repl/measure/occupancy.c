#include "measure/occupancy.h"

#include "base/shape.h"

static const Architecture architectures[] = {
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

// The register file is split among four schedulers, and a warp takes its part in units of 256.
static uint32_t room_in_registers(uint32_t block_warps, uint32_t registers) {
    enum { SCHEDULERS = 4, UNIT = 256 };
    if (!registers) return UINT32_MAX;
    uint32_t each = MULTIPROCESSOR_REGISTERS / SCHEDULERS / mem_align_up(registers * 32ULL, UNIT);
    return each * SCHEDULERS / block_warps;
}

// From Ampere on, the system keeps 1 KiB beside each block's own, and the unit is smaller.
static uint32_t room_in_shared(const Architecture *architecture, uint64_t bytes) {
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
                 [RESOURCE_REGISTERS] = room_in_registers(block_warps, registers),
                 [RESOURCE_SHARED] = room_in_shared(architecture, shared_bytes)},
        .blocks = UINT32_MAX};
    for (int i = 0; i < RESOURCE_COUNT; i++)
        occupancy.blocks = MIN(occupancy.blocks, occupancy.room[i]);
    occupancy.warps = occupancy.blocks * block_warps;
    occupancy.share = (double)occupancy.warps / most_warps;
    return occupancy;
}
