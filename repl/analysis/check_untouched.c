// A lead: the elements of a buffer that a launch leaves out, though it uses the others.
#include <inttypes.h>
#include <pthread.h>

#include "analysis/check.h"
#include "analysis/lanes.h"
#include "base/order.h"

enum { MAX_BUFFERS = 16 };

// What was done to one buffer. A mark has the bit 1 << MemoryOp for each kind of access.
typedef struct BufferMarks {
    DeviceAddress start;
    uint8_t *marks; // by byte; NULL if there was no room
    uint8_t all;    // of them together
    uint64_t stored_bytes;
} BufferMarks;

typedef struct UntouchedCheck {
    Check check;
    pthread_mutex_t lock;
    BufferMarks buffers[MAX_BUFFERS];
    size_t count;
    uint64_t spare_bytes;
} UntouchedCheck;

static BufferMarks *marks_of(UntouchedCheck *check, const EventRegion *region) {
    for (size_t i = 0; i < check->count; i++)
        if (check->buffers[i].start == region->start) return &check->buffers[i];
    if (check->count == MAX_BUFFERS || region->size > check->spare_bytes) return NULL;
    check->spare_bytes -= region->size;
    BufferMarks *added = &check->buffers[check->count++];
    *added = (BufferMarks){.start = region->start, .marks = calloc(region->size, 1)};
    return added;
}

static void mark(BufferMarks *buffer, const AccessEvent *access, const AccessLanes *lanes) {
    uint8_t bit = 1 << access->op;
    buffer->all |= bit;
    if (access->op == MEMORY_STORE) buffer->stored_bytes += (uint64_t)lanes->count * access->size;
    uint32_t size = access->size;
    for (uint32_t i = 0; i < lanes->count; i++) {
        if (i && lanes->offsets[i] == lanes->offsets[i - 1]) continue;
        uint8_t *marks = buffer->marks + lanes->offsets[i];
        uint32_t at = 0;
        for (uint32_t four; at + sizeof four <= size; at += sizeof four) {
            memcpy(&four, marks + at, sizeof four);
            four |= bit * 0x01010101u;
            memcpy(marks + at, &four, sizeof four);
        }
        for (; at < size; at++) marks[at] |= bit;
    }
}

static void see_access(Observer *observer, EventBlock *block, const AccessEvent *access) {
    (void)block;
    if (access->region->is_heap) return;
    UntouchedCheck *check = (UntouchedCheck *)observer;
    AccessLanes lanes;
    lanes_of_access(&lanes, access, check->check.inspection->indices);
    pthread_mutex_lock(&check->lock);
    BufferMarks *buffer = marks_of(check, access->region);
    if (buffer && buffer->marks) mark(buffer, access, &lanes);
    pthread_mutex_unlock(&check->lock);
}

// The elements that have no byte with a certain mark.
typedef struct Gaps {
    uint64_t count, first, last;
} Gaps;

static Gaps find_gaps(const BufferMarks *buffer, const MemoryObject *subject, MemoryOp op) {
    Gaps gaps = {0};
    for (uint64_t index = 0; index < subject->bytes / subject->element_size; index++) {
        const uint8_t *marks = buffer->marks + index * subject->element_size;
        uint8_t all = 0;
        for (uint64_t at = 0; at < subject->element_size; at++) all |= marks[at];
        if (all >> op & 1) continue;
        if (!gaps.count++) gaps.first = index;
        gaps.last = index;
    }
    return gaps;
}

static void put_element(Text *text, const MemoryObject *subject, uint64_t index) {
    uint64_t size = subject->element_size;
    object_put_element(text, subject, (int64_t)(index * size), size);
}

static void put_gaps(Text *leads, const MemoryObject *subject, Gaps gaps) {
    bool is_one_stretch = gaps.last - gaps.first + 1 == gaps.count;
    if (!is_one_stretch)
        text_printf(leads, "%" PRIu64 " of the %" PRIu64 " elements of %s, from ", gaps.count,
                    subject->bytes / subject->element_size, subject->name);
    put_element(leads, subject, gaps.first);
    if (gaps.count == 1) return;
    text_puts(leads, " to ");
    put_element(leads, subject, gaps.last);
}

// `used` elements were not left out, and the buffer had `stores` of whole elements.
static void put_reason(Text *leads, const Launch *launch, uint64_t used, uint64_t stores) {
    uint64_t threads = dim3_volume(launch->grid) * dim3_volume(launch->block);
    if (used < 2) return;
    if (used == threads)
        text_printf(leads, ", and the launch has %" PRIu64 " threads", threads);
    else if (stores > used && stores % used == 0)
        text_printf(leads, ", and the others were written %" PRIu64 " times each", stores / used);
}

// Atomics tend to be sparse, as in a histogram.
static void put_lead(Text *leads, const DiagnosticContext *diagnostics, const BufferMarks *buffer) {
    if (!buffer->marks || buffer->all >> MEMORY_ATOMIC & 1) return;
    MemoryOp op = buffer->stored_bytes ? MEMORY_STORE : MEMORY_LOAD;
    const ContextBuffer *named = context_buffer_near(diagnostics, buffer->start);
    if (!named || named->address != buffer->start || named->is_hidden) return;
    MemoryObject subject = object_of_buffer(named);
    Gaps gaps = find_gaps(buffer, &subject, op);
    if (!gaps.count) return;
    text_printf(leads, "no thread %s ", describe_verb(op));
    put_gaps(leads, &subject, gaps);
    uint64_t used = subject.bytes / subject.element_size - gaps.count;
    put_reason(leads, diagnostics->launch, used, buffer->stored_bytes / subject.element_size);
    text_putc(leads, '\n');
}

static int compare_starts(const void *left, const void *right) {
    const BufferMarks *a = left;
    const BufferMarks *b = right;
    return ORDER(a->start, b->start);
}

static void put_leads(const Check *own, Text *leads) {
    const UntouchedCheck *check = (const UntouchedCheck *)own;
    BufferMarks buffers[MAX_BUFFERS];
    memcpy(buffers, check->buffers, sizeof buffers);
    qsort(buffers, check->count, sizeof *buffers, compare_starts);
    for (size_t i = 0; i < check->count; i++)
        put_lead(leads, own->inspection->diagnostics, &buffers[i]);
}

static void close_check(Check *own) {
    UntouchedCheck *check = (UntouchedCheck *)own;
    for (size_t i = 0; i < check->count; i++) free(check->buffers[i].marks);
    pthread_mutex_destroy(&check->lock);
}

Check *check_untouched(const Inspection *inspection) {
    if (inspection->depth == CHECK_COMPILED) return NULL;
    UntouchedCheck *check = mem_alloc(sizeof *check);
    check->check.observer = (Observer){.spaces = 1u << SPACE_GLOBAL, .access = see_access};
    check->check.put_leads = put_leads;
    check->check.close = close_check;
    check->spare_bytes = inspection->memory / 8;
    pthread_mutex_init(&check->lock, NULL);
    return &check->check;
}
