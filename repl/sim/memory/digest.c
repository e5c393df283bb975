#include "sim/memory/digest.h"

#include <string.h>

#include "sim/memory/flags.h"

// Independent chains of words, so that the processor overlaps their multiplications.
enum { CHAINS = 4 };

// Each step is one-to-one, so a change of a single word always changes the hash.
static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    return hash ^ hash >> 29;
}

static inline bool is_address(const SimMemory *memory, uint64_t word) {
    uint64_t address = word % WINDOW_START(1);
    if (address - DEVICE_ADDRESS_START >= DEVICE_ADDRESS_END - DEVICE_ADDRESS_START) return false;
    return memory_find_allocation(memory, address) != NULL;
}

// Whether any of the words is an address.
static inline bool add_words(const SimMemory *memory, const uint8_t *bytes,
                             uint64_t chains[CHAINS]) {
    bool holds_address = false;
#pragma GCC unroll 4
    for (size_t i = 0; i < CHAINS; i++) {
        uint64_t word;
        memcpy(&word, bytes + i * sizeof word, sizeof word);
        chains[i] = mix(chains[i], word + 1);
        if (is_address(memory, word)) holds_address = true;
    }
    return holds_address;
}

static void add_bytes(const SimMemory *memory, const uint8_t *bytes, uint64_t size,
                      MemoryDigest *digest) {
    uint64_t chains[CHAINS] = {0};
    uint8_t last[sizeof chains] = {0};
    uint64_t whole = size - size % sizeof chains;
    memcpy(last, bytes + whole, size - whole);
    for (uint64_t at = 0; at < size; at += sizeof chains)
        if (add_words(memory, at < whole ? bytes + at : last, chains)) digest->holds_address = true;
    uint64_t hash = digest->hash;
#pragma GCC unroll 4
    for (size_t i = 0; i < CHAINS; i++) hash = mix(hash, chains[i]);
    digest->hash = hash;
}

MemoryDigest digest_of(const SimMemory *memory, SimAllocation *allocation) {
    uint64_t time = allocation->history.now + memory->clock.era + 1;
    if (allocation->digest_time == time) return allocation->digest;

    MemoryRegion *region = &allocation->region;
    flags_settle(region);
    uint64_t size = region->event.size;
    uint64_t prefix = region->written_prefix;
    MemoryDigest digest = {.hash = mix(size, prefix << 1)};
    add_bytes(memory, region->bytes, size, &digest);
    for (uint64_t word = prefix / FLAG_WORD_BYTES; prefix < size && word * FLAG_WORD_BYTES < size;
         word++)
        digest.hash = mix(digest.hash, flags_word(region, word));
    allocation->digest = digest;
    allocation->digest_time = time;
    return digest;
}
