#include "model/request.h"

// From the end, since neighbouring lanes are the likeliest to agree.
static RequestLine *line_at(MemoryRequest *request, RequestLines *lines, uint64_t number) {
    for (unsigned i = request->line_count; i--;)
        if (lines->items[i].number == number) return &lines->items[i];
    lines->items[request->line_count] = (RequestLine){.number = number};
    return &lines->items[request->line_count++];
}

// The lanes' local memory is interleaved by words, so one word of a warp fills a line.
static void find_local_lines(const WarpRequest *lanes, MemoryRequest *request,
                             RequestLines *lines) {
    enum { LANES_A_SECTOR = SECTOR_BYTES / BANK_BYTES, MOST_WORDS = MOST_LINES / WARP_LANES };
    unsigned words = MIN(divide_up(lanes->size, BANK_BYTES), MOST_WORDS);
    LANES_EACH (lane, lanes->mask)
        for (unsigned word = 0; word < words; word++)
            line_at(request, lines, lanes->addresses[lane] / BANK_BYTES + word)->sectors |=
                1 << lane / LANES_A_SECTOR;
}

static void find_global_lines(const WarpRequest *lanes, MemoryRequest *request,
                              RequestLines *lines) {
    uint64_t highest = 0, last = UINT64_MAX;
    LANES_EACH (lane, lanes->mask) {
        uint64_t sector = lanes->addresses[lane] / SECTOR_BYTES, number = sector / LINE_SECTORS;
        if (sector == last) continue;
        last = sector;
        if (number > highest) lines->items[request->line_count++] = (RequestLine){.number = number};
        highest = MAX(highest, number);
        line_at(request, lines, number)->sectors |= 1 << sector % LINE_SECTORS;
    }
}

// The words of a sector are updated together, and the lanes on one word in turn.
static void count_turns(const WarpRequest *lanes, MemoryRequest *request, RequestLines *lines) {
    uint8_t on_word[WARP_LANES][LINE_BYTES / BANK_BYTES];
    memset(on_word, 0, request->line_count * sizeof *on_word);
    memset(lines->turns, 0, sizeof lines->turns);
    request->updates = 0;
    LANES_EACH (lane, lanes->mask) {
        uint64_t address = lanes->addresses[lane];
        size_t line = line_at(request, lines, address / LINE_BYTES) - lines->items;
        uint8_t count = ++on_word[line][address % LINE_BYTES / BANK_BYTES];
        uint8_t *turns = &lines->turns[line][address % LINE_BYTES / SECTOR_BYTES];
        request->updates += count > *turns;
        *turns = MAX(*turns, count);
    }
}

void request_find_lines(const WarpRequest *lanes, MemoryRequest *request, RequestLines *lines) {
    if (!traffic_is_in_sectors(lanes->space)) return;
    if (lanes->space == SPACE_LOCAL)
        find_local_lines(lanes, request, lines);
    else
        find_global_lines(lanes, request, lines);
    for (unsigned i = 0; i < request->line_count; i++)
        request->sectors += __builtin_popcount(lines->items[i].sectors);
    request->asked_bytes =
        MIN(__builtin_popcount(lanes->mask) * lanes->size, request->sectors * SECTOR_BYTES);
    request->least_sectors = divide_up(request->asked_bytes, SECTOR_BYTES);
    if (lanes->op == MEMORY_STORE) request->updates = request->sectors;
    if (lanes->op == MEMORY_ATOMIC) count_turns(lanes, request, lines);
}

// L1 has the banks of shared memory, but wide loads gain nothing from lanes that agree.
void request_find_wavefronts(WarpRequest *lanes, MemoryRequest *request) {
    unsigned words = divide_up(lanes->size, BANK_BYTES);
    request->wavefronts = request->least_wavefronts = words;
    if (lanes->space == SPACE_LOCAL) return;
    bool is_global = lanes->space == SPACE_GLOBAL;
    if (is_global && request->line_count == 1) return;
    if (is_global) lanes->op = MEMORY_LOAD;
    Traffic traffic = lanes->space == SPACE_CONSTANT ? traffic_of(lanes) : traffic_in_banks(lanes);
    request->wavefronts = is_global ? MAX(traffic.cost, words) : traffic.cost;
    request->least_wavefronts = is_global ? words : traffic.least;
    request->word = lanes->addresses[__builtin_ctz(lanes->mask)] / BANK_BYTES % 251;
}
