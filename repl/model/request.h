// One warp's access, as the caches see it.
#pragma once

#include "trace/traffic.h"

enum { LINE_BYTES = 128, LINE_SECTORS = LINE_BYTES / SECTOR_BYTES, MOST_LINES = 4 * WARP_LANES };

typedef struct RequestLine {
    uint64_t number : 48; // address / LINE_BYTES. In local memory, a word's place in the thread's.
    uint64_t buffer : 8;  // see l2_traffic.h
    uint64_t sectors : 4;
    uint64_t fresh : 4; // those that its block had not read, or not written, before
} RequestLine;

typedef struct MemoryRequest {
    uint32_t site;
    uint8_t space, op; // a MemorySpace and a MemoryOp
    uint8_t line_count;
    uint8_t wavefronts, least_wavefronts; // in L1 or shared memory; addresses in constant memory
    uint8_t sectors, least_sectors;
    uint8_t word; // of a shared atomic: a hash of the first lane's address
    uint16_t asked_bytes;
    uint16_t updates; // turns that L2 takes over a store or an atomic
} MemoryRequest;

typedef struct RequestLines {
    RequestLine items[MOST_LINES];
    uint8_t turns[WARP_LANES][LINE_SECTORS]; // of a global atomic: the most lanes on one word
} RequestLines;

// Only a request to global or local memory has lines.
void request_find_lines(const WarpRequest *lanes, MemoryRequest *request, RequestLines *lines);
// After that.
void request_find_wavefronts(WarpRequest *lanes, MemoryRequest *request);
