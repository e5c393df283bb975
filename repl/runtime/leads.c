#include "runtime/leads.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/describe.h"
#include "runtime/state.h"

enum { MAX_KEPT = 32 };

static char *make_notes(const char *title, const char *lines) {
    Text notes = {0};
    text_printf(&notes, "In %s:", title);
    while (*lines) {
        int length = (int)strcspn(lines, "\n");
        text_printf(&notes, "\n- %.*s", length, lines);
        lines += length + 1;
    }
    return text_release(&notes);
}

static void free_leads(BufferLeads *leads) {
    free(leads->notes);
    free(leads->title);
    buffer_stores_free(leads->stores);
}

static void drop(Runtime *runtime, BufferLeads *leads) {
    free_leads(leads);
    size_t later = runtime->leads.items + --runtime->leads.count - leads;
    memmove(leads, leads + 1, later * sizeof *leads);
}

static BufferLeads *find(Runtime *runtime, const Buffer *buffer) {
    VEC_EACH (leads, &runtime->leads) {
        if (leads->serial == buffer->serial) return leads;
    }
    return NULL;
}

static BufferLeads *find_or_add(Runtime *runtime, const Buffer *buffer) {
    BufferLeads *leads = find(runtime, buffer);
    if (leads) return leads;
    if (runtime->leads.count == MAX_KEPT) drop(runtime, runtime->leads.items);
    VEC_PUSH(&runtime->leads, (BufferLeads){.serial = buffer->serial});
    return &runtime->leads.items[runtime->leads.count - 1];
}

void leads_keep(Runtime *runtime, const char *title, const char *lines, const BufferSet *targets) {
    for (size_t i = 0; i < MIN(targets->count, MAX_KEPT); i++) {
        leads_forget(runtime, targets->items[i]);
        find_or_add(runtime, targets->items[i])->notes = make_notes(title, lines);
    }
}

void leads_keep_stores(Runtime *runtime, const LaunchRequest *request) {
    StoreLog *log = request->stores;
    for (size_t i = 0; log->is_finished && i < MIN(log->buffers.count, MAX_KEPT); i++) {
        BufferLeads *leads = find_or_add(runtime, log->buffers.items[i]->buffer);
        buffer_stores_free(leads->stores);
        free(leads->title);
        leads->stores = log->buffers.items[i];
        log->buffers.items[i] = NULL;
        leads->title = mem_strdup(request->title);
        leads->module = request->kernel->module;
        leads->grid = request->grid;
        leads->block = request->block;
    }
}

void leads_forget(Runtime *runtime, const Buffer *buffer) {
    BufferLeads *leads = find(runtime, buffer);
    if (leads) drop(runtime, leads);
}

void leads_forget_module(Runtime *runtime, const Module *module) {
    VEC_EACH (leads, &runtime->leads) {
        if (leads->module == module) leads->module = NULL;
    }
}

// The stores to some bytes.
typedef struct Writers {
    uint64_t count;
    const StoreRun *last;
    unsigned row;
    uint64_t block;
    uint32_t thread;
    bool is_unordered; // on a GPU, another may have been the last
} Writers;

// Blocks take effect in order of rank.
static void add_writer(Writers *writers, Dim3 block_size, const StoreRun *run, unsigned lane) {
    uint64_t rank = store_run_rank(run, block_size, lane);
    uint64_t block = rank / dim3_volume(block_size);
    unsigned row = lane / run->threads;
    if (writers->count++) {
        bool is_same_row = writers->last == run && writers->row == row;
        writers->is_unordered |= is_same_row || writers->block != block || run->is_atomic;
        if (block < writers->block) return;
    }
    writers->last = run;
    writers->row = row;
    writers->block = block;
    writers->thread = rank % dim3_volume(block_size);
}

static Writers find_writers(const BufferLeads *leads, uint64_t offset, uint64_t size) {
    Writers writers = {0};
    VEC_EACH (run, &leads->stores->runs) {
        for (unsigned row = 0; row < run->rows; row++) {
            uint64_t start = run->offset + run->row_stride * row;
            for (unsigned lane = 0; lane < run->threads; lane++, start += run->stride)
                if (start < offset + size && offset < start + run->size)
                    add_writer(&writers, leads->block, run, row * run->threads + lane);
        }
    }
    return writers;
}

static void note_writers(const BufferLeads *leads, const char *element, Writers writers,
                         Error *error) {
    Text thread = {0};
    text_puts(&thread, "thread ");
    dim3_put_index(&thread, leads->block, dim3_index(leads->block, writers.thread));
    text_puts(&thread, " of block ");
    dim3_put_index(&thread, leads->grid, dim3_index(leads->grid, writers.block));
    if (writers.is_unordered)
        error_note(error, "%s was written %" PRIu64 " times in %s, once by %s.", element,
                   writers.count, leads->title, thread.chars);
    else
        error_note(error, "%s was %swritten by %s in %s.", element,
                   writers.count > 1 ? "last " : "", thread.chars, leads->title);
    text_free(&thread);
    SourceLine line;
    if (leads->module && module_source_line(leads->module, writers.last->instruction, &line))
        describe_context_line(error, (ContextLine){line.name, line.line, line.text});
}

bool leads_note_writer(Runtime *runtime, const Region *region, uint64_t n, Error *error) {
    const BufferLeads *leads = find(runtime, region->buffer);
    if (!leads || !leads->stores) return false;
    uint64_t offset = region_offset_of(region, n);
    if (leads->stores->has_lost_runs && buffer_stores_has(leads->stores, offset)) return false;
    Text element = {0};
    region_put_element(&element, region, n);
    Writers writers = find_writers(leads, offset, region->type->size);
    if (writers.count)
        note_writers(leads, element.chars, writers, error);
    else
        error_note(error, "%s did not change %s, which is as it was before that launch.",
                   leads->title, element.chars);
    text_free(&element);
    return true;
}

void leads_note(Runtime *runtime, const Buffer *buffer, Error *error) {
    const BufferLeads *leads = find(runtime, buffer);
    if (leads && leads->notes && !strstr(text_string(&error->notes), leads->notes))
        error_note(error, "%s", leads->notes);
}

void leads_close(Runtime *runtime) {
    VEC_EACH (leads, &runtime->leads) free_leads(leads);
    VEC_FREE(&runtime->leads);
}
