#include "runtime/store_log.h"

#include "analysis/lanes.h"
#include "base/huge_pages.h"
#include "base/order.h"

enum { PAGE_ELEMENTS = 1 << 15, LONG_BACKLOG = 128, MANY_RUNS = 1 << 14 };

typedef struct PendingRun {
    DeviceAddress start; // of the buffer
    StoreRun run;
} PendingRun;

// What blocks have stored, until the log takes many runs at once.
typedef struct StoreBacklog {
    size_t count;
    PendingRun items[LONG_BACKLOG];
} StoreBacklog;

static uint64_t page_count(const BufferStores *stores) {
    return divide_up(stores->elements, PAGE_ELEMENTS);
}

// NULL for memory that is no buffer of the user's.
static BufferStores *stores_of(StoreLog *log, DeviceAddress start) {
    BufferStores *stores = table_find(&log->by_start, (const char *)&start, sizeof start);
    if (stores) return stores;
    Buffer *buffer = buffer_at(log->runtime, start);
    if (!buffer || buffer->address != start || buffer->is_hidden) return NULL;

    stores = mem_alloc(sizeof *stores);
    *stores = (BufferStores){buffer, start, MAX(buffer->type->size, 1), shape_count(&buffer->shape),
                             .has_lost_runs = log->has_lost_runs};
    stores->pages = mem_alloc((page_count(stores) + 1) * sizeof *stores->pages);
    VEC_PUSH(&log->buffers, stores);
    *table_place(&log->by_start, (const char *)&stores->start, sizeof start) = stores;
    return stores;
}

static uint64_t words_in_page(const BufferStores *stores) {
    return divide_up(MIN(stores->elements, PAGE_ELEMENTS), 64);
}

static uint64_t *word_of(BufferStores *stores, uint64_t element) {
    uint64_t **page = &stores->pages[element / PAGE_ELEMENTS];
    if (!*page) *page = mem_alloc(words_in_page(stores) * sizeof **page);
    return *page + element % PAGE_ELEMENTS / 64;
}

// `element` is any of those that the word is for.
static void mark_word(BufferStores *stores, uint64_t element, uint64_t bits) {
    uint64_t *word = word_of(stores, element);
    uint64_t added = bits & ~*word;
    *word |= added;
    stores->written += added == UINT64_MAX ? 64 : __builtin_popcountll(added);
}

static void mark_bytes(BufferStores *stores, uint64_t offset, uint64_t bytes) {
    uint64_t end = MIN(divide_up(offset + bytes, stores->element_size), stores->elements);
    uint64_t element = offset / stores->element_size;
    while (element < end) {
        unsigned count = MIN(64 - element % 64, end - element);
        mark_word(stores, element, bits_below(count) << element % 64);
        element += count;
    }
}

// An access is aligned to its size. So each of these is one element.
static void mark_scattered_elements(BufferStores *stores, const StoreRun *run, uint64_t offset) {
    unsigned shift = __builtin_ctz(run->size);
    for (unsigned lane = 0; lane < run->threads; lane++, offset += run->stride) {
        uint64_t element = offset >> shift;
        uint64_t *word = word_of(stores, element);
        stores->written += ~*word >> element % 64 & 1;
        *word |= UINT64_C(1) << element % 64;
    }
}

static void mark_row(BufferStores *stores, const StoreRun *run, uint64_t offset) {
    if (run->stride == run->size || !run->stride) {
        mark_bytes(stores, offset, run->stride * (run->threads - 1) + run->size);
        return;
    }
    if (run->size == stores->element_size && !(run->size & (run->size - 1))) {
        mark_scattered_elements(stores, run, offset);
        return;
    }
    for (unsigned lane = 0; lane < run->threads; lane++)
        mark_bytes(stores, offset + run->stride * lane, run->size);
}

static void lose_runs(StoreLog *log) {
    log->has_lost_runs = true;
    VEC_EACH (stores, &log->buffers) {
        VEC_FREE(&(*stores)->runs);
        (*stores)->has_lost_runs = true;
    }
}

// Other threads wait for the lock meanwhile, so it must not go on growing a small page at a time.
static void reserve_all_runs(BufferStores *stores) {
    stores->runs.capacity = STORE_LOG_MAX_RUNS + 1;
    size_t bytes = stores->runs.capacity * sizeof(StoreRun);
    stores->runs.items = mem_resize(stores->runs.items, bytes);
    huge_pages_prefer(stores->runs.items, bytes);
}

static void apply(StoreLog *log, BufferStores *stores, const StoreRun *run) {
    for (unsigned row = 0; log->source == STORES_WATCHED && row < run->rows; row++)
        mark_row(stores, run, run->offset + run->row_stride * row);
    if (log->has_lost_runs) return;
    if (stores->runs.count == MANY_RUNS) reserve_all_runs(stores);
    VEC_PUSH(&stores->runs, *run);
    log->run_count += run->rows;
    if (log->run_count > STORE_LOG_MAX_RUNS) lose_runs(log);
}

static void flush(StoreLog *log, StoreBacklog *backlog) {
    BufferStores *stores = NULL;
    pthread_mutex_lock(&log->lock);
    for (PendingRun *pending = backlog->items; pending < backlog->items + backlog->count;
         pending++) {
        if (!stores || stores->start != pending->start) stores = stores_of(log, pending->start);
        if (stores) apply(log, stores, &pending->run);
    }
    pthread_mutex_unlock(&log->lock);
    backlog->count = 0;
}

static void find_listed_run(const uint64_t *offsets, unsigned most, StoreRun *run) {
    run->offset = offsets[0];
    if (most > 1) run->stride = (int64_t)(offsets[1] - offsets[0]);
    while (run->threads < most && offsets[run->threads] == run->offset + run->stride * run->threads)
        run->threads++;
}

// Whole rows of the block go together as far as they are evenly spaced.
static void find_affine_run(const AccessEvent *access, Dim3 block, unsigned most, StoreRun *run) {
    const int64_t *strides = access->strides;
    Dim3 index = run->thread < block.x ? (Dim3){run->thread, 0, 0} : dim3_index(block, run->thread);
    run->offset = access->base + strides[0] * index.x + strides[1] * index.y + strides[2] * index.z;
    run->stride = strides[0];
    run->threads = MIN(most, block.x - index.x);
    if (index.x || most < 2 * block.x) return;
    run->row_stride = block.y > 1 ? strides[1] : strides[2];
    run->rows = most / block.x;
    if (block.y > 1 && strides[2] != strides[1] * block.y)
        run->rows = MIN(run->rows, block.y - index.y);
}

// Makes the run further rows of the one before it, if it can be.
static bool join(PendingRun *earlier, const PendingRun *later, uint64_t block_threads) {
    StoreRun *a = &earlier->run;
    const StoreRun *b = &later->run;
    if (a->instruction != b->instruction || earlier->start != later->start) return false;
    if (a->threads != b->threads || a->stride != b->stride || a->size != b->size) return false;
    uint64_t next_rank = a->block * block_threads + a->thread + store_run_lanes(a);
    if (next_rank != b->block * block_threads + b->thread || a->rows + b->rows > UINT16_MAX)
        return false;
    int64_t row_stride = a->rows > 1 ? a->row_stride : (int64_t)(b->offset - a->offset);
    if (b->offset != a->offset + row_stride * a->rows) return false;
    if (b->rows > 1 && b->row_stride != row_stride) return false;
    a->row_stride = row_stride;
    a->rows += b->rows;
    return true;
}

// Adds the longest run that starts at `lane` and ends by `end`, and returns the lane after it.
static unsigned add_run(StoreLog *log, const EventBlock *block, const AccessEvent *access,
                        unsigned lane, unsigned end) {
    StoreBacklog *backlog = block->scratch;
    if (backlog->count == LONG_BACKLOG) flush(log, backlog);
    PendingRun *pending = &backlog->items[backlog->count++];
    StoreRun *run = &pending->run;
    pending->start = access->region->start;
    *run = (StoreRun){.block = block->rank,
                      .instruction = access->instruction,
                      .thread = access->threads.first_warp * WARP_LANES + lane,
                      .threads = 1,
                      .rows = 1,
                      .size = access->size,
                      .is_atomic = access->op == MEMORY_ATOMIC};
    if (access->offsets) {
        find_listed_run(access->offsets + lane, end - lane, run);
        return lane + run->threads;
    }
    find_affine_run(access, log->block_size, end - lane, run);
    if (backlog->count > 1 && join(pending - 1, pending, dim3_volume(log->block_size)))
        backlog->count--;
    return lane + store_run_lanes(run);
}

static StoreBacklog *new_backlog(void) {
    StoreBacklog *backlog = mem_resize(NULL, sizeof *backlog);
    backlog->count = 0;
    return backlog;
}

static void see_access(Observer *observer, EventBlock *block, const AccessEvent *access) {
    StoreLog *log = (StoreLog *)observer;
    if (access->op == MEMORY_LOAD || access->region->is_heap) return;
    bool has_lost_runs = atomic_load_explicit(&log->has_lost_runs, memory_order_relaxed);
    if (has_lost_runs && log->source != STORES_WATCHED) return;
    if (!block->scratch) block->scratch = new_backlog();

    LaneSet active = lane_set_of(&access->threads);
    LaneSet idle = lane_set_full();
    lane_set_remove(&idle, &active);
    unsigned lane = lane_set_first(&active);
    while (lane < EVENT_MAX_THREADS) {
        unsigned end = lane_set_next(&idle, lane);
        while (lane < end) lane = add_run(log, block, access, lane, end);
        lane = lane_set_next(&active, lane);
    }
}

static void release_backlog(Observer *observer, void *scratch) {
    flush((StoreLog *)observer, scratch);
    free(scratch);
}

Observer *store_log_start(StoreLog *log, Runtime *runtime, Dim3 block_size, StoreSource source) {
    store_log_free(log);
    log->runtime = runtime;
    log->block_size = block_size;
    log->source = source;
    log->has_lost_runs = source == STORES_TOLD;
    pthread_mutex_init(&log->lock, NULL);
    log->observer = (Observer){
        .spaces = 1u << SPACE_GLOBAL, .release_scratch = release_backlog, .access = see_access};
    return &log->observer;
}

static uint64_t unit_count(const StoredBytes *stored) {
    return divide_up(stored->bytes, UINT64_C(1) << stored->unit_bits);
}

// The first unit from `at` on whose bit is as given, or the end.
static uint64_t find_bit(const StoredBytes *stored, uint64_t at, bool is_set) {
    uint64_t count = unit_count(stored);
    for (; at < count; at += 64 - at % 64) {
        uint64_t word = is_set ? stored->bits[at / 64] : ~stored->bits[at / 64];
        word >>= at % 64;
        if (word) return MIN(at + __builtin_ctzll(word), count);
    }
    return count;
}

static bool has_word_for_word(const BufferStores *stores, const StoredBytes *stored) {
    if (stores->element_size != UINT64_C(1) << stored->unit_bits) return false;
    if (stored->offset % (64 * stores->element_size)) return false;
    return stored->offset + stored->bytes <= stores->elements * stores->element_size;
}

static void mark_words(BufferStores *stores, const StoredBytes *stored) {
    uint64_t first = stored->offset >> stored->unit_bits;
    uint64_t count = unit_count(stored);
    for (uint64_t at = 0; at < count; at += 64) {
        uint64_t bits = stored->bits[at / 64] & bits_below(MIN(count - at, 64));
        if (bits) mark_word(stores, first + at, bits);
    }
}

Observer *store_log_resume(StoreLog *log, Dim3 block_size) {
    log->block_size = block_size;
    lose_runs(log);
    return &log->observer;
}

void store_log_add(StoreLog *log, const StoredBytes *stored) {
    uint64_t count = unit_count(stored);
    uint64_t at = stored->bits ? find_bit(stored, 0, true) : 0;
    BufferStores *stores = at < count ? stores_of(log, stored->start) : NULL;
    if (!stores || stores->written == stores->elements) return;
    if (!stored->bits) {
        stores->written = stores->elements;
        return;
    }
    if (has_word_for_word(stores, stored)) {
        mark_words(stores, stored);
        return;
    }
    while (at < count) {
        uint64_t end = find_bit(stored, at, false);
        mark_bytes(stores, stored->offset + (at << stored->unit_bits),
                   (end - at) << stored->unit_bits);
        at = find_bit(stored, end, true);
    }
}

static int compare_ages(const void *left, const void *right) {
    BufferStores *const *a = left;
    BufferStores *const *b = right;
    return ORDER((*a)->buffer->serial, (*b)->buffer->serial);
}

void store_log_finish(StoreLog *log, const BufferSet *expected) {
    VEC_EACH (buffer, expected) stores_of(log, (*buffer)->address);
    if (log->buffers.count)
        qsort(log->buffers.items, log->buffers.count, sizeof(BufferStores *), compare_ages);
    log->is_finished = true;
}

void store_log_free(StoreLog *log) {
    VEC_EACH (stores, &log->buffers) buffer_stores_free(*stores);
    VEC_FREE(&log->buffers);
    table_free(&log->by_start);
    if (log->runtime) pthread_mutex_destroy(&log->lock);
    *log = (StoreLog){0};
}

bool buffer_stores_has(const BufferStores *stores, uint64_t offset) {
    uint64_t element = offset / stores->element_size;
    if (element >= stores->elements) return false;
    if (stores->written == stores->elements) return true;
    const uint64_t *page = stores->pages[element / PAGE_ELEMENTS];
    return page && page[element % PAGE_ELEMENTS / 64] >> element % 64 & 1;
}

void buffer_stores_free(BufferStores *stores) {
    if (!stores) return;
    for (uint64_t i = 0; i < page_count(stores); i++) free(stores->pages[i]);
    free(stores->pages);
    VEC_FREE(&stores->runs);
    free(stores);
}
