#include "gpu/memory.h"

#include <string.h>

enum {
    PACKED_GAP = (68 << 10) + SLAB_UNIT,
    MOST_SMALL_MAPPINGS = 256,
    MAPPINGS_PER_LAUNCH = 4,
};

struct Mapping {
    AddressExtent extent;
    Slab *slab;
    VEC(Allocation *) tenants; // by address; there is room for about a hundred
    uint64_t next_offset;      // of the open one: where its next tenant may start
    size_t position;           // in GpuMemory.mappings
    unsigned generation;       // of the worker that has it
    uint64_t mapped_bytes;     // by that worker
};

void memory_open(GpuMemory *memory, Link *link) {
    memory->link = link;
    memory->slabs.link = link;
}

Allocation *memory_find(const GpuMemory *memory, DeviceAddress inside) {
    const Mapping *mapping = (const Mapping *)addresses_find(&memory->plan, inside);
    for (size_t i = mapping ? mapping->tenants.count : 0; i--;) {
        Allocation *tenant = mapping->tenants.items[i];
        if (inside - tenant->address <= tenant->bytes) return tenant;
    }
    return NULL;
}

void memory_each(GpuMemory *memory, void (*visit)(void *context, Allocation *allocation),
                 void *context) {
    VEC_EACH (mapping, &memory->mappings) {
        VEC_EACH (tenant, &(*mapping)->tenants) visit(context, *tenant);
    }
}

void memory_note_checked_launch(GpuMemory *memory) {
    memory->small_mappings -= MIN(memory->small_mappings, MAPPINGS_PER_LAUNCH);
}

static Outcome map_slab(GpuMemory *memory, Slab *slab, DeviceAddress address, Error *error) {
    Outcome outcome = slabs_give(&memory->slabs, slab, error);
    if (outcome) return outcome;
    CommandBatch batch = {0};
    batch_add(&batch, (WorkerCommand){COMMAND_MAP, slab->id, .bytes = slab->bytes, .to = address});
    return link_run(memory->link, &batch, error);
}

static Outcome give_mapping(GpuMemory *memory, Mapping *mapping, Error *error) {
    if (mapping->generation != memory->link->generation) mapping->mapped_bytes = 0;
    mapping->generation = memory->link->generation;
    uint64_t offset = 0;
    for (Slab *slab = mapping->slab; slab; offset += slab->bytes, slab = slab->rest) {
        if (offset < mapping->mapped_bytes) continue;
        Outcome outcome = map_slab(memory, slab, mapping->extent.start + offset, error);
        if (outcome) return outcome;
        mapping->mapped_bytes += slab->bytes;
    }
    return OUTCOME_DONE;
}

static Outcome give_control(GpuMemory *memory, Error *error) {
    Link *link = memory->link;
    if (memory->control_generation == link->generation) return OUTCOME_DONE;
    AddressRange range = link->hello.range;
    uint64_t bytes = mem_align_up(sizeof(Control), link->hello.granularity);
    CommandBatch batch = {0};
    batch_add(&batch, (WorkerCommand){COMMAND_CREATE, CONTROL_SLAB, .bytes = bytes});
    batch_add(&batch, (WorkerCommand){COMMAND_MAP, CONTROL_SLAB, .to = range.base, .bytes = bytes});
    batch_set(&batch, range.base, 0, offsetof(Control, packed));
    directory_reset(&memory->directory, range, &batch);
    Outcome outcome = link_run(link, &batch, error);
    if (!outcome) memory->control_generation = link->generation;
    return outcome;
}

static void upload_host_copy(void *batch, Allocation *allocation) {
    if (allocation->host_copy)
        batch_upload(batch, allocation->address, allocation->host_copy, allocation->footprint);
}

static Outcome give_old(GpuMemory *memory, Error *error) {
    if (memory->generation == memory->link->generation) return OUTCOME_DONE;
    if (!link_connect(memory->link, error)) return OUTCOME_FAILED;
    Outcome outcome = give_control(memory, error);
    for (size_t i = 0; !outcome && i < memory->mappings.count; i++)
        outcome = give_mapping(memory, memory->mappings.items[i], error);
    if (outcome) return outcome;
    CommandBatch batch = {0};
    memory_each(memory, upload_host_copy, &batch);
    batch_wait(&batch);
    outcome = link_run(memory->link, &batch, error);
    if (!outcome) memory->generation = memory->link->generation;
    return outcome;
}

static Outcome give_new(GpuMemory *memory, Error *error) {
    if (!memory->unzeroed.count) return OUTCOME_DONE;
    VEC_EACH (allocation, &memory->unzeroed) {
        Outcome outcome = give_mapping(memory, (*allocation)->mapping, error);
        if (outcome) return outcome;
    }
    CommandBatch batch = {0};
    VEC_EACH (allocation, &memory->unzeroed)
        batch_set(&batch, (*allocation)->address, 0, (*allocation)->footprint);
    batch_wait(&batch);
    Outcome outcome = link_run(memory->link, &batch, error);
    if (outcome) return outcome;
    VEC_EACH (allocation, &memory->unzeroed) (*allocation)->unzeroed_at = 0;
    memory->unzeroed.count = 0;
    return OUTCOME_DONE;
}

static Outcome give_all(GpuMemory *memory, Error *error) {
    Outcome outcome = give_old(memory, error);
    return outcome ? outcome : give_new(memory, error);
}

static bool is_worth_another_try(Outcome outcome, Error *error) {
    if (outcome != OUTCOME_LOST || error_is_interrupt(error)) return false;
    error_clear(error);
    return true;
}

static Outcome prepare(GpuMemory *memory, Error *error) {
    Outcome outcome = give_all(memory, error);
    return is_worth_another_try(outcome, error) ? give_all(memory, error) : outcome;
}

bool memory_prepare(GpuMemory *memory, Error *error) {
    return prepare(memory, error) == OUTCOME_DONE;
}

static Outcome run_from_start(GpuMemory *memory, CommandBatch *batch, Error *error) {
    batch->next = 0;
    return prepare(memory, error) ? OUTCOME_FAILED : link_finish(memory->link, batch, error);
}

bool memory_run(GpuMemory *memory, CommandBatch *batch, Error *error) {
    if (!batch->steps.count) return true;
    if (batch_last(batch)->command.kind != COMMAND_DOWNLOAD) batch_wait(batch);
    Outcome outcome = run_from_start(memory, batch, error);
    if (is_worth_another_try(outcome, error)) outcome = run_from_start(memory, batch, error);
    batch_free(batch);
    return outcome == OUTCOME_DONE;
}

static bool refuse_size(const GpuMemory *memory, uint64_t bytes, Error *error) {
    CommandBatch batch = {0};
    batch_add(&batch, (WorkerCommand){.kind = COMMAND_MEMORY});
    Text text = {0};
    text_put_bytes(&text, bytes);
    if (link_finish(memory->link, &batch, error) == OUTCOME_DONE) {
        uint64_t available = batch_last(&batch)->command.bytes;
        text_puts(&text, ", and the GPU has ");
        text_put_bytes(&text, available);
        error_set(error, "out of memory: this needs %s left", text.chars);
        if (available > bytes + bytes / 8 + SHARED_SLAB_BYTES)
            error_note(error, "The driver refused it all the same, as it may under Windows. Free a "
                              "buffer, or close other programs that use the GPU.");
        else if (available >= bytes)
            error_note(error,
                       "A buffer takes an eighth more, to know which bytes have been written.");
    }
    batch_free(&batch);
    text_free(&text);
    return false;
}

static void free_allocation(Allocation *allocation) {
    history_close(&allocation->history);
    free(allocation->host_copy);
    free(allocation);
}

static void free_mapping(void *extent) {
    Mapping *mapping = extent;
    VEC_EACH (tenant, &mapping->tenants) free_allocation(*tenant);
    VEC_FREE(&mapping->tenants);
    free(mapping);
}

static void drop_if_unused(GpuMemory *memory, Mapping *mapping) {
    if (!mapping || mapping->tenants.count || mapping == memory->open) return;
    CommandBatch batch = {0};
    if (mapping->generation == memory->link->generation && mapping->mapped_bytes)
        batch_add(&batch, (WorkerCommand){COMMAND_UNMAP, .to = mapping->extent.start,
                                          .bytes = mapping->mapped_bytes});
    if (!--mapping->slab->mapping_count) slabs_release(&memory->slabs, mapping->slab, &batch);
    link_insist(memory->link, &batch);

    Mapping *last = memory->mappings.items[--memory->mappings.count];
    last->position = mapping->position;
    memory->mappings.items[last->position] = last;
    addresses_release(&memory->plan, &mapping->extent);
    free_mapping(mapping);
}

static void open_mapping(GpuMemory *memory, Mapping *mapping) {
    Mapping *closed = memory->open;
    memory->open = mapping;
    drop_if_unused(memory, closed);
}

static bool take_addresses(GpuMemory *memory, Mapping *mapping, bool may_lie_apart) {
    AddressPlan *plan = &memory->plan;
    plan->range = memory->link->hello.range;
    plan->alignment = memory->link->hello.granularity;
    if (may_lie_apart && addresses_take_apart(plan, &mapping->extent)) return true;
    return !directory_is_full(&memory->directory) && addresses_take_packed(plan, &mapping->extent);
}

// NULL if there are no addresses left.
static Mapping *add_mapping(GpuMemory *memory, uint64_t footprint, bool may_lie_apart,
                            uint64_t *offset) {
    Slab *slab = slabs_take(&memory->slabs, footprint, offset);
    Mapping *mapping = mem_alloc(sizeof *mapping);
    *mapping =
        (Mapping){{.bytes = slab_total_bytes(slab)}, slab, .position = memory->mappings.count};
    if (!take_addresses(memory, mapping, may_lie_apart)) {
        CommandBatch batch = {0};
        slab_put_back(slab, *offset, footprint);
        if (!slab->mapping_count) slabs_release(&memory->slabs, slab, &batch);
        link_insist(memory->link, &batch);
        free(mapping);
        return NULL;
    }
    slab->mapping_count++;
    VEC_PUSH(&memory->mappings, mapping);
    if (!mapping->extent.places) open_mapping(memory, slab->used ? mapping : NULL);
    if (mapping->extent.places && slab->used) memory->small_mappings++;
    return mapping;
}

static Mapping *find_room(GpuMemory *memory, uint64_t footprint, uint64_t *offset) {
    if (footprint > SLAB_SMALL_BYTES) return add_mapping(memory, footprint, true, offset);
    bool may_lie_apart = memory->small_mappings < MOST_SMALL_MAPPINGS &&
                         addresses_have_place(&memory->plan, SHARED_SLAB_BYTES);
    Mapping *open = memory->open;
    if (open && !may_lie_apart && !directory_is_full(&memory->directory)) {
        *offset = open->next_offset;
        if (slab_take_from(open->slab, footprint, offset)) return open;
    }
    return add_mapping(memory, footprint, may_lie_apart, offset);
}

static void refuse_addresses(const GpuMemory *memory, Error *error) {
    error_set(error, "too many buffers: the GPU has no addresses left");
    if (!memory->plan.range.halvings) return;
    Text size = {0};
    text_put_bytes(&size, addresses_range_bytes(memory->plan.range));
    error_set(error, "out of memory: the GPU has no addresses left for this buffer");
    error_note(error, "The driver let curepl reserve only %s of them, gaps included.", size.chars);
    text_free(&size);
}

static Allocation *add_allocation(GpuMemory *memory, uint64_t bytes, Error *error) {
    uint64_t data = mem_align_up(bytes, SLAB_UNIT / 2);
    uint64_t footprint = mem_align_up(data + data / 8 + 1, SLAB_UNIT);
    uint64_t offset;
    Mapping *mapping = find_room(memory, footprint, &offset);
    if (!mapping) {
        refuse_addresses(memory, error);
        return NULL;
    }

    Allocation *allocation = mem_alloc(sizeof *allocation);
    *allocation = (Allocation){.address = mapping->extent.start + offset,
                               .bytes = bytes,
                               .flags = mapping->extent.start + offset + data,
                               .mapping = mapping,
                               .footprint = footprint,
                               .is_packed = !mapping->extent.places,
                               .unzeroed_at = memory->unzeroed.count + 1};
    history_open(&allocation->history, &memory->clock, bytes);
    mapping->next_offset = offset + footprint + PACKED_GAP;
    VEC_PUSH(&mapping->tenants, allocation);
    VEC_PUSH(&memory->unzeroed, allocation);
    directory_add(&memory->directory, memory->plan.range, allocation);
    memory->is_all_written = false;
    return allocation;
}

// Only a new slab can be refused. The first shared one does not wait for the context all the same,
// so that compiling can go on meanwhile.
static bool can_wait(const GpuMemory *memory, const Slab *slab) {
    if (slab->generation) return true;
    return !memory->control_generation && slab->used && slab->id == CONTROL_SLAB + 1;
}

static Outcome keep_host_copy(GpuMemory *memory, Allocation *allocation, Error *error) {
    if (slab_outlives_worker(allocation->mapping->slab)) return OUTCOME_DONE;
    allocation->host_copy = calloc(allocation->footprint, 1);
    if (!allocation->host_copy) {
        error_set(error, "out of memory on the host, which must keep a copy of this buffer");
        return OUTCOME_FAILED;
    }
    memory->host_copies++;
    return OUTCOME_DONE;
}

bool memory_alloc(GpuMemory *memory, uint64_t bytes, DeviceAddress *address, Error *error) {
    if (!link_connect(memory->link, error)) return false;
    if (bytes > memory->link->hello.info.memory_bytes) return refuse_size(memory, bytes, error);
    Allocation *allocation = add_allocation(memory, bytes, error);
    if (!allocation) return false;
    Outcome outcome = OUTCOME_DONE;
    if (!can_wait(memory, allocation->mapping->slab)) outcome = prepare(memory, error);
    if (!outcome) outcome = keep_host_copy(memory, allocation, error);
    if (!outcome) {
        *address = allocation->address;
        return true;
    }
    if (allocation->mapping == memory->open) open_mapping(memory, NULL);
    memory_free(memory, allocation->address);
    return outcome == OUTCOME_NO_MEMORY && refuse_size(memory, bytes, error);
}

void memory_free(GpuMemory *memory, DeviceAddress address) {
    Allocation *allocation = memory_find(memory, address);
    if (!allocation) return;
    if (allocation->unzeroed_at) {
        Allocation *last = memory->unzeroed.items[--memory->unzeroed.count];
        last->unzeroed_at = allocation->unzeroed_at;
        memory->unzeroed.items[last->unzeroed_at - 1] = last;
    }
    if (allocation->host_copy) memory->host_copies--;
    directory_remove(&memory->directory, memory->plan.range, allocation);
    Mapping *mapping = allocation->mapping;
    Allocation **tenant = mapping->tenants.items;
    while (*tenant != allocation) tenant++;
    VEC_REMOVE(&mapping->tenants, tenant);
    slab_put_back(mapping->slab, allocation->address - mapping->extent.start,
                  allocation->footprint);
    free_allocation(allocation);
    drop_if_unused(memory, mapping);
}

void memory_close(GpuMemory *memory) {
    addresses_close(&memory->plan, free_mapping);
    slabs_close(&memory->slabs);
    directory_close(&memory->directory);
    VEC_FREE(&memory->mappings);
    VEC_FREE(&memory->unzeroed);
}

void memory_set_all_written(GpuMemory *memory, Allocation *allocation, bool all_written) {
    if (allocation->all_written == all_written) return;
    allocation->all_written = all_written;
    memory->is_all_written &= all_written;
    directory_note_change(&memory->directory, allocation);
}

void memory_update_host_copy(CommandBatch *batch, Allocation *allocation, uint64_t offset,
                             uint64_t bytes) {
    uint8_t *copy = allocation->host_copy;
    if (!copy) return;
    batch_download(batch, copy + offset, allocation->address + offset, bytes);
    DeviceAddress flags = allocation->flags + offset / 8;
    if (!allocation->all_written)
        batch_download(batch, copy + (flags - allocation->address), flags,
                       (offset % 8 + bytes + 7) / 8);
}
