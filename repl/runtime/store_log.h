// Which elements of which buffers a launch wrote, and by which threads. It is an observer on the
// simulator, whose time and memory grow with the stores and not with the buffers.
#pragma once

#include <pthread.h>

#include "base/table.h"
#include "device/event.h"
#include "runtime/buffer_set.h"

// A launch with more runs than this keeps only which elements it wrote.
enum { STORE_LOG_MAX_RUNS = 1 << 18 };

// One instruction's stores by `threads` neighbours in a block, at evenly spaced places. Each
// further row is a run of the same kind by the next threads, which may be those of the next block.
typedef struct StoreRun {
    uint64_t offset; // of the first thread's, in bytes
    int64_t stride, row_stride;
    uint64_t block;
    const PtxInstruction *instruction;
    uint16_t thread, threads;
    uint16_t rows;
    uint8_t size;
    bool is_atomic;
} StoreRun;

typedef struct BufferStores {
    Buffer *buffer; // only until the statement ends
    DeviceAddress start;
    uint64_t element_size, elements;
    uint64_t written;   // elements of which any byte was
    uint64_t **pages;   // a bit for each element; NULL for a page with none set, or if all are
    VEC(StoreRun) runs; // a block's are in the order in which they took effect
    bool has_lost_runs;
} BufferStores;

typedef enum StoreSource {
    STORES_WATCHED,          // its observer sees them
    STORES_TOLD,             // store_log_add gives the elements, and the threads are not known
    STORES_WATCHED_AND_TOLD, // the observer is only for the threads
} StoreSource;

// Start from zero.
typedef struct StoreLog {
    Observer observer;
    Runtime *runtime;
    Dim3 block_size;
    StoreSource source;
    pthread_mutex_t lock;        // of the rest, while the kernel runs
    VEC(BufferStores *) buffers; // by age, once it is finished
    Table by_start;
    size_t run_count;
    atomic_bool has_lost_runs;
    bool is_finished; // it tells of a whole launch that succeeded
} StoreLog;

// Empties the log, for one run of a launch.
NEVER_NULL Observer *store_log_start(StoreLog *log, Runtime *runtime, Dim3 block_size,
                                     StoreSource source);
// For a child's grid. The log then keeps only which elements were written.
NEVER_NULL Observer *store_log_resume(StoreLog *log, Dim3 block_size);
// No byte is told twice.
void store_log_add(StoreLog *log, const StoredBytes *stored);
// Those of `expected` that the launch left alone are added, with nothing written.
void store_log_finish(StoreLog *log, const BufferSet *expected);
void store_log_free(StoreLog *log);

bool buffer_stores_has(const BufferStores *stores, uint64_t offset); // the element with that byte
void buffer_stores_free(BufferStores *stores);                       // NULL is fine

static inline unsigned store_run_lanes(const StoreRun *run) {
    return run->rows * run->threads;
}

// Lanes count on from row to row.
static inline uint64_t store_run_offset(const StoreRun *run, unsigned lane) {
    return run->offset + run->row_stride * (lane / run->threads) +
           run->stride * (lane % run->threads);
}

// Of its thread, in the whole grid.
static inline uint64_t store_run_rank(const StoreRun *run, Dim3 block_size, unsigned lane) {
    return run->block * dim3_volume(block_size) + run->thread + lane;
}
