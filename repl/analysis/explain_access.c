#include "analysis/explain_access.h"

#include <inttypes.h>

#include "analysis/advise_index.h"
#include "analysis/advise_pointer.h"
#include "analysis/advise_value.h"
#include "analysis/locals.h"
#include "ptx/texture.h"

// No allocation lies this near to address 0, so a null pointer with an index is known by its size.
#define NULL_REACH (INT64_C(1) << 32)

typedef struct Access {
    const DiagnosticContext *diagnostics;
    const Fault *fault;
    MemoryObject subject;
    int64_t offset;
    AccessModel model;
    Text what; // the note that says who did it, while it is being written
    Error *error;
} Access;

// The part of the faulting variable that the instruction was meant for.
static LocalArray meant_part(const Fault *fault) {
    const PtxFunction *function = fault->instruction->function;
    LocalArray *arrays = fault->space == SPACE_LOCAL ? locals_find(function) : NULL;
    LocalArray part =
        arrays ? arrays[fault->instruction - function->instructions] : (LocalArray){0};
    free(arrays);
    return part;
}

static bool find_subject(Access *access) {
    const Fault *fault = access->fault;
    access->offset = (int64_t)fault->address;
    if (fault->cause) return false;
    if (fault->symbol) {
        LocalArray part = fault->instruction ? meant_part(fault) : (LocalArray){0};
        uint64_t bytes = part.end ? part.end - part.start : fault->symbol_size;
        access->subject =
            object_of_symbol(access->diagnostics, fault->symbol, bytes, fault->instruction);
        access->offset -= part.start;
        return true;
    }
    const ContextBuffer *buffer = context_buffer_near(access->diagnostics, fault->address);
    if (!buffer || fault->space != SPACE_GLOBAL) return false;
    access->subject = object_of_buffer(buffer);
    if (buffer->is_hidden)
        access->subject = object_of_symbol(access->diagnostics, buffer->symbol, buffer->bytes,
                                           fault->instruction);
    access->offset = (int64_t)(fault->address - buffer->address);
    return true;
}

// Shows the line, and starts the note: "thread 3 of block 0 wrote ".
static void begin_notes(Access *access) {
    const Fault *fault = access->fault;
    describe_line(access->error, access->diagnostics, fault->instruction);
    describe_context_line(access->error,
                          context_call_line(access->diagnostics, fault->instruction));
    describe_thread(&access->what, access->diagnostics, fault->block, fault->thread);
    text_printf(&access->what, " %s ", describe_verb(fault->op));
}

// The heading is such as "out-of-bounds write to shared memory in TITLE". `memory` may be NULL.
static void begin(Access *access, const char *adjective, const char *memory) {
    static const char *const nouns[] = {"read", "write", "atomic"};
    static const char *const links[] = {" of ", " to ", " on "};
    MemoryOp op = access->fault->op;
    error_set(access->error, "%s%s%s%s in %s", adjective, nouns[op], memory ? links[op] : "",
              memory ? memory : "", access->diagnostics->title);
    begin_notes(access);
}

static void put_element(Access *access) {
    object_put_element(&access->what, &access->subject, access->offset, access->fault->size);
}

static void finish(Access *access) {
    uint64_t count = access->fault->thread_count;
    // A thread goes on after an unwritten read. The count is of one instruction's, and a line may
    // have several.
    if (count > 1 && access->fault->kind == FAULT_UNWRITTEN_READ)
        text_printf(&access->what, " (at least %" PRIu64 " reads)", count);
    else
        describe_fault_count(&access->what, access->diagnostics, access->fault);
    error_note(access->error, "%s", text_string(&access->what));
}

static void put_size(Text *text, const MemoryObject *subject) {
    uint64_t count = subject->bytes / subject->element_size;
    text_printf(text, ", but %s ", subject->name);
    if (subject->shape.rank < 2) {
        text_printf(text, "has %" PRIu64 " element%s", count, text_plural(count));
        return;
    }
    text_puts(text, "is ");
    shape_put(text, &subject->shape);
}

static void explain_index(Access *access) {
    const MemoryObject *subject = &access->subject;
    static const char *const memories[SPACE_PARAM + 1] = {[SPACE_SHARED] = "shared memory",
                                                          [SPACE_LOCAL] = "local memory",
                                                          [SPACE_CONSTANT] = "constant memory"};
    begin(access, "out-of-bounds ", memories[access->fault->space]);
    if (access->offset >= 0 && (uint64_t)access->offset < subject->bytes)
        text_printf(&access->what, "%u bytes from ", access->fault->size);
    put_element(access);
    put_size(&access->what, subject);
    finish(access);
    advise_out_of_bounds(&access->model, object_index(subject, access->offset), access->error);
}

static void explain_local(Access *access) {
    begin(access, "out-of-bounds ", "local memory");
    put_element(access);
    text_printf(&access->what, ", which has %" PRIu64 " bytes", access->subject.bytes);
    finish(access);
    error_note(access->error, "Check the index against the size of the array that the function "
                              "declares.");
}

// How many elements the launch should have given an `extern __shared__` array. 0 if it gave a
// likely number, so that the index is at fault.
static uint64_t dynamic_elements_needed(Access *access) {
    const Launch *launch = access->diagnostics->launch;
    int64_t index = object_index(&access->subject, access->offset);
    if (!access->subject.is_dynamic || index < 0 || index_is_wrapped(index)) return 0;
    if (access->model.address.inputs & INPUT_BLOCK && access->fault->block.x) return 0;
    if (access->model.address.data_at && launch->shared_bytes) return 0;
    uint64_t threads = dim3_volume(launch->block);
    uint64_t given = access->subject.bytes / access->subject.element_size;
    AccessRange range = access_model_kernel_range(&access->model);
    if (!range.is_known) return given < threads ? (uint64_t)index + 1 : 0;
    uint64_t needed = range.highest + 1;
    return given < threads || needed >= 2 * given ? needed : 0;
}

static void explain_dynamic(Access *access, uint64_t needed) {
    uint32_t given = access->diagnostics->launch->shared_bytes;
    error_set(access->error, "too little dynamic shared memory in %s", access->diagnostics->title);
    begin_notes(access);
    put_element(access);
    text_printf(&access->what, ", but the launch gave it %u byte%s", given, text_plural(given));
    finish(access);
    error_note(access->error,
               "The third launch parameter is in bytes. This launch needs at least "
               "<<<grid, block, %" PRIu64 " * %" PRIu64 ">>>.",
               needed, access->subject.element_size);
}

// Adds the note "It went through POINTER, WHICH", if the pointer has a name.
static bool note_pointer(Access *access, const char *which) {
    Text pointer = {0};
    bool is_named = advise_put_pointer(&pointer, &access->model);
    if (is_named) error_note(access->error, "It went through %s, %s", pointer.chars, which);
    text_free(&pointer);
    return is_named;
}

static void explain_freed(Access *access) {
    begin(access, "", "freed memory");
    put_element(access);
    text_printf(&access->what, ", but %s was freed", access->subject.name);
    finish(access);
    if (!note_pointer(access, "which outlived its buffer."))
        error_note(access->error, "A pointer outlived its buffer.");
    error_note(access->error,
               "After `free`, or another `alloc` of the same name, store the pointer again.");
}

static void explain_heap_overrun(Access *access) {
    const Fault *fault = access->fault;
    begin(access, "out-of-bounds ", "heap memory");
    text_printf(&access->what, "%u byte%s at byte %" PRId64 " of %" PRIu64 " from malloc or new",
                fault->size, text_plural(fault->size), fault->heap_offset, fault->symbol_size);
    finish(access);
    error_note(access->error, "Check the index against the size that was asked for. malloc counts "
                              "bytes, and new[] counts elements.");
}

// False if the simulator has told no more than the address.
static bool explain_by_cause(Access *access) {
    const char *memory, *what, *cure;
    switch (access->fault->cause) {
    case CAUSE_HEAP_OVERRUN: explain_heap_overrun(access); return true;
    case CAUSE_HEAP_FREED:
        memory = "freed memory";
        what = "memory from malloc or new that had been freed";
        cure = "Free it after its last use. If threads share it, let them meet at a barrier first.";
        break;
    case CAUSE_STALE_LOCAL:
        memory = "a stale local variable";
        what = "a local variable of another thread, or of a function that has returned";
        cure = "A local variable ends with its function. Let the caller own the storage, or use "
               "shared or global memory.";
        break;
    case CAUSE_STALE_SHARED:
        memory = "stale shared memory";
        what = "shared memory through a pointer that outlived its block";
        cure = "Shared memory ends with its block. Copy the values to global memory.";
        break;
    default: return false;
    }
    begin(access, "", memory);
    text_puts(&access->what, what);
    finish(access);
    error_note(access->error, "%s", cure);
    return true;
}

static bool uses_heap(const DiagnosticContext *diagnostics) {
    return ptx_find_function(diagnostics->ptx, "malloc") != NULL;
}

static void explain_null(Access *access) {
    begin(access, "null pointer ", NULL);
    text_printf(&access->what, "address %" PRId64, (int64_t)access->fault->address);
    finish(access);
    const ContextArgument *argument = advise_pointer_argument(&access->model);
    if (argument && !argument->value) {
        error_note(access->error,
                   "The launch gave nullptr for `%s`. Pass a buffer, or test the pointer before "
                   "using it.",
                   argument->name);
        return;
    }
    if (note_pointer(access, "which does not point at a buffer.")) return;
    if (uses_heap(access->diagnostics))
        error_note(access->error, "malloc and new give nullptr when the device's heap of 8 MiB is "
                                  "full. Test what they give, and free it after use.");
    else
        error_note(access->error,
                   "Give a buffer to every pointer that the kernel uses, those in structs too.");
}

static void explain_stray(Access *access) {
    if (explain_by_cause(access)) return;
    int64_t address = (int64_t)access->fault->address;
    if (access->fault->space == SPACE_GLOBAL && address > -NULL_REACH && address < NULL_REACH) {
        explain_null(access);
        return;
    }
    begin(access, "out-of-bounds ", NULL);
    text_puts(&access->what, "an address that belongs to no buffer or variable");
    finish(access);

    const ContextArgument *argument = advise_pointer_argument(&access->model);
    const ContextBuffer *meant =
        argument ? context_buffer_near(access->diagnostics, argument->value) : NULL;
    if (meant) {
        error_note(access->error, "The argument `%s` points at %s, so the index is far off.",
                   argument->name, meant->name);
    } else if (argument) {
        error_note(access->error,
                   "The argument `%s` is 0x%" PRIx64
                   ", which is not device memory. A kernel cannot "
                   "follow a pointer to the host's memory.",
                   argument->name, argument->value);
    } else if (uses_heap(access->diagnostics)) {
        error_note(access->error, "Memory from malloc was used past its size or after free, or the "
                                  "pointer was never set.");
    } else if (!note_pointer(access, "which is unset, stale or the host's, unless the index is far "
                                     "off.")) {
        error_note(access->error,
                   "The pointer was never set or is stale, or the index is far off.");
    }
}

static void explain_misaligned(Access *access, bool has_subject) {
    uint32_t size = access->fault->size;
    begin(access, "misaligned ", NULL);
    text_printf(&access->what, "%u bytes at ", size);
    if (has_subject && *access->subject.name)
        text_printf(&access->what, "byte %" PRId64 " of %s", access->offset, access->subject.name);
    else
        text_puts(&access->what, "an address");
    text_printf(&access->what, ", which is not a multiple of %u", size);
    finish(access);
    error_note(access->error, "A pointer that is cast to a wider type must be aligned for that "
                              "type. Round the offset, or use narrower accesses.");
}

static void explain_unwritten_read(Access *access, bool has_subject) {
    begin(access, "", "unwritten memory");
    if (has_subject)
        put_element(access);
    else
        text_puts(&access->what, "memory");
    text_puts(&access->what, ", which nothing has written");
    finish(access);
    int64_t index = has_subject ? object_index(&access->subject, access->offset) : 0;
    if (has_subject && advise_row_step(&access->model, index, access->error)) return;
    if (ptx_texture_handle(access->fault->instruction))
        error_note(access->error, "Its texels start as garbage. Fill them first, or check how much "
                                  "was copied: the width of a 2D copy is in bytes.");
    else if (access->diagnostics->elements || !has_subject)
        error_note(access->error, "If a kernel was to write it, its grid may be too small.");
    else
        error_note(access->error,
                   "New device memory holds garbage. Set it first, with cudaMemset or `fill %s = "
                   "0`, or check the grid that was to write it.",
                   access->subject.name);
}

static void explain_read_only(Access *access) {
    begin(access, "", "read-only memory");
    put_element(access);
    text_puts(&access->what, ", which this launch may only read");
    finish(access);
}

static void explain_bounds(Access *access) {
    uint64_t needed = dynamic_elements_needed(access);
    if (needed)
        explain_dynamic(access, needed);
    else
        explain_index(access);
}

void explain_access(const DiagnosticContext *diagnostics, const Fault *fault, Error *error) {
    Access access = {.diagnostics = diagnostics, .fault = fault, .error = error};
    bool found = find_subject(&access);
    const MemoryObject *subject = &access.subject;
    access_model_open(&access.model, diagnostics, fault, found ? subject : NULL);
    if (fault->kind == FAULT_MISALIGNED)
        explain_misaligned(&access, found);
    else if (fault->kind == FAULT_UNWRITTEN_READ)
        explain_unwritten_read(&access, found);
    else if (!found)
        explain_stray(&access);
    else if (fault->kind == FAULT_NOT_WRITABLE)
        explain_read_only(&access);
    else if (subject->buffer && subject->buffer->is_freed)
        explain_freed(&access);
    else if (!*subject->name)
        explain_local(&access);
    else
        explain_bounds(&access);
    access_model_close(&access.model);
    text_free(&access.what);
}
