#include "gpu/slabs.h"

#include <sys/resource.h>
#include <unistd.h>

enum { UNITS = SHARED_SLAB_BYTES / SLAB_UNIT };

// The first unit from `unit` on that is used, or is not. UNITS if there is none.
static size_t next_unit(const Slab *slab, size_t unit, bool is_used) {
    while (unit < UNITS) {
        uint64_t word = is_used ? slab->used[unit / 64] : ~slab->used[unit / 64];
        word >>= unit % 64;
        if (word) return unit + __builtin_ctzll(word);
        unit += 64 - unit % 64;
    }
    return UNITS;
}

static void flip_units(Slab *slab, uint64_t offset, uint64_t bytes) {
    for (size_t unit = offset / SLAB_UNIT; unit < (offset + bytes) / SLAB_UNIT; unit++)
        slab->used[unit / 64] ^= UINT64_C(1) << unit % 64;
}

bool slab_take_from(Slab *slab, uint64_t bytes, uint64_t *offset) {
    size_t start = next_unit(slab, *offset / SLAB_UNIT, false);
    while (start < UNITS) {
        size_t end = next_unit(slab, start, true);
        if ((end - start) * SLAB_UNIT >= bytes) break;
        start = next_unit(slab, end, false);
    }
    if (start == UNITS) return false;
    *offset = start * SLAB_UNIT;
    flip_units(slab, *offset, bytes);
    slab->free_bytes -= bytes;
    return true;
}

void slab_put_back(Slab *slab, uint64_t offset, uint64_t bytes) {
    if (!slab->used) return;
    flip_units(slab, offset, bytes);
    slab->free_bytes += bytes;
    slab->too_many = 0;
}

// WSL exports no allocation of 4 GiB or more, but it does several smaller ones.
static const uint64_t most_slab_bytes = UINT64_C(2) << 30;

uint64_t slab_total_bytes(const Slab *slab) {
    return slab ? slab->bytes + slab_total_bytes(slab->rest) : 0;
}

bool slab_outlives_worker(const Slab *slab) {
    return !slab || (slab->is_exported && slab_outlives_worker(slab->rest));
}

static Slab *add_slab(Slabs *slabs, uint64_t bytes) {
    if (!slabs->by_id.count) VEC_PUSH(&slabs->by_id, NULL); // CONTROL_SLAB
    if (!slabs->spare_ids.count) {
        VEC_PUSH(&slabs->spare_ids, slabs->by_id.count);
        VEC_PUSH(&slabs->by_id, NULL);
    }
    Slab *slab = mem_alloc(sizeof *slab);
    slab->id = slabs->spare_ids.items[--slabs->spare_ids.count];
    slab->bytes = mem_align_up(MIN(bytes, most_slab_bytes), slabs->link->hello.granularity);
    slab->is_exported = slabs->link->hello.can_export;
    slab->fd = -1;
    slabs->by_id.items[slab->id] = slab;
    if (bytes > slab->bytes) slab->rest = add_slab(slabs, bytes - slab->bytes);
    return slab;
}

// A slab that is nearly full is left alone, since each of its few holes would take a mapping.
static bool try_shared(Slab *slab, uint64_t bytes, uint64_t *offset) {
    if (!slab || !slab->used || slab->free_bytes < MAX(bytes, SHARED_SLAB_BYTES / 8)) return false;
    if (slab->too_many && bytes >= slab->too_many) return false;
    *offset = 0;
    if (slab_take_from(slab, bytes, offset)) return true;
    slab->too_many = bytes;
    return false;
}

Slab *slabs_take(Slabs *slabs, uint64_t bytes, uint64_t *offset) {
    *offset = 0;
    if (bytes > SLAB_SMALL_BYTES) return add_slab(slabs, bytes);
    for (size_t tried = 0; tried < slabs->by_id.count; tried++) {
        Slab *slab = slabs->by_id.items[(slabs->last_shared + tried) % slabs->by_id.count];
        if (!try_shared(slab, bytes, offset)) continue;
        slabs->last_shared = slab->id;
        return slab;
    }
    Slab *slab = add_slab(slabs, SHARED_SLAB_BYTES);
    slab->used = mem_alloc(UNITS / 8);
    slab->free_bytes = SHARED_SLAB_BYTES;
    slabs->last_shared = slab->id;
    try_shared(slab, bytes, offset);
    return slab;
}

// Each slab takes a descriptor, and the usual soft limit is 1024.
static void allow_descriptors(size_t slab_count) {
    enum { OTHERS = 512 };
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= slab_count + OTHERS) return;
    limit.rlim_cur = MIN(limit.rlim_max, 2 * (slab_count + OTHERS));
    setrlimit(RLIMIT_NOFILE, &limit);
}

static Outcome send_slab(Link *link, Slab *slab, Error *error) {
    bool exists = slab->fd >= 0;
    CommandBatch batch = {0};
    batch_add(&batch, (WorkerCommand){exists ? COMMAND_IMPORT : COMMAND_CREATE, slab->id,
                                      .bytes = slab->bytes, .value = slab->is_exported});
    if (exists) batch_last(&batch)->send = &slab->fd;
    if (!exists && slab->is_exported) batch_last(&batch)->receive = &slab->fd;
    return link_run(link, &batch, error);
}

Outcome slabs_give(Slabs *slabs, Slab *slab, Error *error) {
    Link *link = slabs->link;
    if (slab->generation == link->generation) return OUTCOME_DONE;
    allow_descriptors(slabs->by_id.count);
    Outcome outcome = send_slab(link, slab, error);
    // A shared slab may have tenants by now, which keep no copies on the host.
    bool can_do_without = slab->is_exported && !slab->generation && !slab->used;
    if (outcome == OUTCOME_NO_MEMORY && can_do_without) {
        error_clear(error);
        slab->is_exported = false;
        outcome = send_slab(link, slab, error);
    }
    if (outcome) return outcome;
    slab->generation = link->generation;
    if (!slab->is_exported || slab->fd >= 0) return OUTCOME_DONE;
    error_set(error, "too many files are open to hold another buffer");
    return OUTCOME_FAILED;
}

static void free_slab(Slab *slab) {
    if (!slab) return;
    if (slab->fd >= 0) close(slab->fd);
    free(slab->used);
    free(slab);
}

void slabs_release(Slabs *slabs, Slab *slab, CommandBatch *batch) {
    bool is_held = slab->fd >= 0 || !slab->is_exported;
    if (slab->used && slab->id == slabs->last_shared && slab->generation && is_held) return;
    if (slab->generation == slabs->link->generation)
        batch_add(batch, (WorkerCommand){COMMAND_RELEASE, .id = slab->id});
    if (slab->rest) slabs_release(slabs, slab->rest, batch);
    slabs->by_id.items[slab->id] = NULL;
    VEC_PUSH(&slabs->spare_ids, slab->id);
    free_slab(slab);
}

void slabs_close(Slabs *slabs) {
    VEC_EACH (slab, &slabs->by_id) free_slab(*slab);
    VEC_FREE(&slabs->by_id);
    VEC_FREE(&slabs->spare_ids);
}
