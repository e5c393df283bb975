// The worker's card: what it is, its reserved addresses, and its context.
#pragma once

#include "gpu/protocol.h"
#include "gpu/worker/driver.h"

typedef struct Card {
    CUdevice device;
    int architecture;
    bool reads_host_memory; // any of it, as Grace Hopper does, so a copy need not be staged
    AddressRange range;
    CUstream stream, aside; // once there is a context
    void *pinned;           // WAIT_FETCH_BYTES
} Card;

extern Card card;

// Fills in `hello`, and starts making the context in the background.
bool card_open(int ordinal, WorkerHello *hello, Error *error);

// Makes the context current in this thread. WORKER_BUSY if it is not there in time.
CUresult card_enter(double seconds);

CUmemAllocationProp card_memory_kind(bool exported);
