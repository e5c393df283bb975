#include "program/memory.h"

#include <driver_types.h>
#include <inttypes.h>

#include "program/kernels.h"
#include "program/latest.h"
#include "program/launcher.h"
#include "program/pages.h"
#include "program/textures.h"

static int give_lesson(RunningProgram *program, int code, Error *lesson) {
    code = lessons_of_check(&program->lessons, program->request.site, code, lesson);
    return lessons_have_failed(&program->lessons) ? API_WOULD_CRASH : code;
}

static const char *name_of(const ApiPointer *pointer) {
    return pointer->name ? pointer->name : "the host";
}

// `from` may be NULL.
static void log_bytes(RunningProgram *program, const char *from, const char *to, uint64_t bytes) {
    if (!program->options.is_inspected) return;
    Text detail = {0};
    text_put_bytes(&detail, bytes);
    if (from)
        text_printf(&detail, " from %s to %s", from, to);
    else
        text_printf(&detail, " for %s", to);
    program_log(program, detail.chars);
    text_free(&detail);
}

static const Type *find_type(RunningProgram *program, const char *mangled) {
    static const Type unknown = {.kind = TYPE_VOID};
    const Type *type = table_get(&program->types, mangled);
    if (!type) {
        type = hostbuild_type(program->host, mangled);
        if (!type) type = &unknown;
        const char *key = arena_strdup(&program->arena, mangled);
        *table_place(&program->types, key, strlen(key)) = (void *)type;
    }
    return type == &unknown ? NULL : type;
}

// The payload is the pointer's name and its element's type, with a blank between them.
static const Type *read_label(RunningProgram *program, const char **name) {
    char *blank = strchr(program->payload, ' ');
    *name = blank && blank > program->payload ? program->payload : NULL;
    if (!blank) return NULL;
    *blank = '\0';
    return blank[1] ? find_type(program, blank + 1) : NULL;
}

int memory_serve_allocate(RunningProgram *program) {
    const ProtocolRequest *request = &program->request;
    ProtocolAllocation wanted = request->allocation;
    if (!wanted.bytes) return cudaSuccess;
    const char *name;
    const Type *element = read_label(program, &name);
    if (wanted.texels.width) element = NULL;
    Error error = {0};
    int code = api_check_allocation(program->runtime, request->function, name, element,
                                    wanted.bytes, &error);
    code = give_lesson(program, code, &error);
    if (code) return code;

    ProgramAllocation *allocation =
        allocations_create(&program->allocations, wanted, name, element, &error);
    if (!allocation && error_is_interrupt(&error)) return program_fail(program, &error);
    if (!allocation) return give_lesson(program, cudaErrorMemoryAllocation, &error);
    if (wanted.memory != PROTOCOL_DEVICE) pages_add(program, allocation, true);
    if (wanted.texels.width) program_textures_label_array(program, allocation, &wanted.texels);
    log_bytes(program, NULL, allocation->buffer->name, wanted.bytes);
    program->reply.values[0] = allocation->buffer->address;
    return cudaSuccess;
}

static void release(RunningProgram *program, ProgramAllocation *allocation) {
    pages_remove(program, allocation);
    allocations_free(&program->allocations, allocation, program->request.site);
}

int memory_serve_free(RunningProgram *program) {
    const ProtocolRequest *request = &program->request;
    Error error = {0};
    launcher_finish(program);
    if (!pages_end_epoch(program, &error)) return program_fail(program, &error);
    int code = request->free.is_async ? 0 : launcher_synchronize(program, PROTOCOL_OF_DEVICE, 0);
    if (code) return code;

    ApiPointer pointer = allocations_pointer(&program->allocations, request->free.address);
    ProgramAllocation *allocation = allocations_find(&program->allocations, request->free.address);
    program_log(program, pointer.name ? pointer.name : "");
    code = give_lesson(program, api_check_free(request->function, &pointer, &error), &error);
    if (!code && allocation) release(program, allocation);
    return code;
}

int memory_serve_host_free(RunningProgram *program) {
    ProgramLessons *lessons = &program->lessons;
    ApiPointer pointer = allocations_pointer(&program->allocations, program->request.free.address);
    Error lesson = {0};
    api_explain_host_free(&pointer, &lesson);
    lessons_fail(lessons, lessons_site_in(lessons, &program->process.channel.memory->stack),
                 &lesson);
    return API_WOULD_CRASH;
}

int memory_serve_reset(RunningProgram *program) {
    Error error = {0};
    launcher_synchronize(program, PROTOCOL_OF_DEVICE, 0);
    if (!pages_end_epoch(program, &error)) return program_fail(program, &error);
    program->reply.is_sticky = false;
    program->fault_code = 0;
    program_textures_retire_all(program);
    // Freeing one can release older ones that were kept, so the list is copied first.
    VEC(ProgramAllocation *) live = {0};
    for (ProgramAllocation *each = program->allocations.oldest; each; each = each->newer)
        if (!each->is_freed && !each->buffer->symbol) VEC_PUSH(&live, each);
    VEC_EACH (each, &live) release(program, *each);
    VEC_FREE(&live);
    bool ok = latest_keep_variables(program, &error) && kernels_reset_variables(program, &error);
    return ok ? cudaSuccess : program_fail(program, &error);
}

int memory_serve_locate(RunningProgram *program) {
    ApiPointer pointer = allocations_pointer(&program->allocations, program->request.range.address);
    ProtocolMemory memory = PROTOCOL_PAGEABLE;
    if (pointer.memory == API_DEVICE) memory = PROTOCOL_DEVICE;
    if (pointer.memory == API_PINNED) memory = PROTOCOL_PINNED;
    if (pointer.memory == API_MANAGED) memory = PROTOCOL_MANAGED;
    program->reply.values[0] = memory;
    return cudaSuccess;
}

int memory_serve_info(RunningProgram *program) {
    uint64_t total = runtime_info(program->runtime)->memory_bytes;
    program->reply.values[0] = total - MIN(total, program->allocations.live_bytes);
    program->reply.values[1] = total;
    return cudaSuccess;
}

// From its first byte to its last, or UINT64_MAX if that overflows.
static uint64_t span_of(const ProtocolRows *rows, ProtocolExtent extent) {
    if (!extent.width || !extent.height || !extent.depth) return 0;
    unsigned __int128 span = (unsigned __int128)(extent.depth - 1) * rows->slice_pitch;
    span += (unsigned __int128)(extent.height - 1) * rows->pitch + extent.width;
    return span > UINT64_MAX ? UINT64_MAX : (uint64_t)span;
}

static int check_pitch(RunningProgram *program, const ProtocolRows *rows, ProtocolExtent extent) {
    if (extent.height <= 1 || rows->pitch >= extent.width) return cudaSuccess;
    Error lesson = {0};
    error_set(&lesson, "%s has rows of %" PRIu64 " bytes, and a pitch of only %" PRIu64,
              program->request.function, extent.width, rows->pitch);
    error_note(&lesson, "A pitch is the distance in bytes from one row to the next.");
    return give_lesson(program, cudaErrorInvalidPitchValue, &lesson);
}

static ApiPointer pointer_to(RunningProgram *program, const ProtocolRows *rows) {
    ApiPointer pointer = allocations_pointer(&program->allocations, rows->address);
    if (pointer.memory == API_HOST) pointer.bytes = rows->host_bytes;
    return pointer;
}

// For one side of a copy or a fill, which has been checked.
static bool begin_access(RunningProgram *program, TransferSide side, DeviceAddress address,
                         uint64_t span, bool is_async, Error *error) {
    const ProtocolRequest *request = &program->request;
    if (!span || !protocol_is_on_device(address)) return true;
    allocations_note_transfer(&program->allocations, request, side, address, span);
    const ProgramAllocation *allocation = allocations_find(&program->allocations, address);
    if (is_async && allocation && allocation->page_epochs)
        pending_add(&program->pending, (PendingAccess){.start = address,
                                                       .end = address + span,
                                                       .is_write = side == SIDE_DESTINATION,
                                                       .site = request->site,
                                                       .stream = request->stream});
    if (side == SIDE_SOURCE) return true;
    return latest_keep(program, buffer_at(program->runtime, address), error);
}

// Whether the call comes back only after its stream has done all that went before.
static bool is_blocking(const ProtocolCopy *copy) {
    return !copy->is_async || !protocol_is_on_device(copy->to.address);
}

static int begin_work(RunningProgram *program, bool waits) {
    Error error = {0};
    launcher_finish(program);
    if (!pages_end_epoch(program, &error)) return program_fail(program, &error);
    pending_enter_stream(&program->pending, program->request.stream);
    return waits ? launcher_synchronize(program, PROTOCOL_OF_STREAM, 0) : cudaSuccess;
}

static int begin_copy(RunningProgram *program, ProtocolCopy *copy) {
    int code = begin_work(program, is_blocking(copy));
    if (!code) code = check_pitch(program, &copy->to, copy->extent);
    if (!code) code = check_pitch(program, &copy->from, copy->extent);
    if (code) return code;
    ApiCopy checked = {.function = program->request.function,
                       .to = pointer_to(program, &copy->to),
                       .from = pointer_to(program, &copy->from),
                       .to_bytes = span_of(&copy->to, copy->extent),
                       .from_bytes = span_of(&copy->from, copy->extent),
                       .direction = copy->direction};
    uint64_t bytes = protocol_extent_bytes(copy->extent);
    log_bytes(program, name_of(&checked.from), name_of(&checked.to), bytes);
    Error error = {0};
    code = api_check_copy(&checked, &error);
    if (code == API_WOULD_CRASH && copy->to.pitch == copy->from.pitch && copy->extent.height > 1)
        error_note(&error, "Each side has its own pitch. A host array's is the size of its row.");
    // Reading past the host's memory spoils nothing of the program's, and on a GPU it goes ahead.
    bool has_room = !checked.to.bytes || checked.to_bytes <= checked.to.bytes - checked.to.offset;
    if (code == API_WOULD_CRASH && has_room) code = cudaSuccess;
    code = give_lesson(program, code, &error);
    if (code) return code;

    bool is_async = !is_blocking(copy);
    bool ok = begin_access(program, SIDE_SOURCE, copy->from.address, checked.from_bytes, is_async,
                           &error);
    if (ok)
        ok = begin_access(program, SIDE_DESTINATION, copy->to.address, checked.to_bytes, is_async,
                          &error);
    program->copy = (CopyUnderWay){checked.to.memory, checked.from.memory};
    return ok ? cudaSuccess : program_fail(program, &error);
}

static bool copy_piece(RunningProgram *program, const ProtocolCopy *copy, Error *error) {
    Device *device = program->device;
    bool to_device = protocol_is_on_device(copy->to.address);
    bool from_device = protocol_is_on_device(copy->from.address);
    uint8_t *data = program_data(program);
    bool ok = true;
    for (uint64_t done = 0, bytes; ok && done < copy->piece_bytes; done += bytes) {
        uint64_t offset = copy->piece_offset + done;
        bytes = copy->piece_bytes - done;
        DeviceAddress to = to_device ? protocol_run(&copy->to, copy->extent, offset, &bytes) : 0;
        DeviceAddress from =
            from_device ? protocol_run(&copy->from, copy->extent, offset, &bytes) : 0;
        if (to && from)
            ok = device->ops->copy(device, to, from, bytes, error);
        else if (to)
            ok = device->ops->write(device, to, data + done, NULL, bytes, error);
        else if (from)
            ok = device->ops->read(device, from, data + done, NULL, bytes, error);
    }
    return ok;
}

static bool is_on_host(ApiMemory memory) {
    return memory == API_HOST || memory == API_PINNED;
}

static void time_copy(RunningProgram *program, CopyKind kind, bool is_pinned, uint64_t bytes) {
    timeline_add_copy(&program->timeline, kind, is_pinned, bytes);
    LoggedCall *call = program->calls.open;
    if (call) call->copied = (LoggedCopies){kind, is_pinned, call->copied.bytes + bytes};
}

static void end_copy(RunningProgram *program, const ProtocolCopy *copy) {
    const CopyUnderWay *sides = &program->copy;
    ProgramTimeline *timeline = &program->timeline;
    CopyKind kind = COPY_ON_DEVICE;
    if (is_on_host(sides->from)) kind = COPY_TO_DEVICE;
    if (is_on_host(sides->to)) kind = COPY_TO_HOST;
    bool is_pinned = sides->to == API_PINNED || sides->from == API_PINNED;
    time_copy(program, kind, is_pinned, protocol_extent_bytes(copy->extent));
    if (is_blocking(copy)) timeline_wait_until(timeline, timeline->device_seconds);
}

int memory_serve_copy(RunningProgram *program) {
    ProtocolCopy *copy = &program->request.copy;
    int code = copy->is_first ? begin_copy(program, copy) : cudaSuccess;
    uint64_t total = protocol_extent_bytes(copy->extent);
    if (code || !total) return code;
    bool is_staged =
        protocol_is_on_device(copy->to.address) != protocol_is_on_device(copy->from.address);
    copy->piece_bytes = is_staged ? MIN(copy->piece_bytes, CHANNEL_DATA_BYTES) : total;
    Error error = {0};
    if (!copy_piece(program, copy, &error)) return program_fail(program, &error);
    if (copy->piece_offset + copy->piece_bytes == total) end_copy(program, copy);
    return cudaSuccess;
}

static bool fill(RunningProgram *program, const ProtocolSet *set, Error *error) {
    Device *device = program->device;
    uint64_t total = protocol_extent_bytes(set->extent);
    size_t size = MIN(MAX(set->element_size, 1), sizeof set->value);
    for (uint64_t done = 0, bytes; done < total; done += bytes) {
        bytes = total - done;
        DeviceAddress to = protocol_run(&set->to, set->extent, done, &bytes);
        if (!device->ops->fill(device, to, &set->value, size, bytes / size, error)) return false;
    }
    return true;
}

int memory_serve_set(RunningProgram *program) {
    const ProtocolSet *set = &program->request.set;
    ApiPointer pointer = pointer_to(program, &set->to);
    uint64_t span = span_of(&set->to, set->extent);
    uint64_t bytes = protocol_extent_bytes(set->extent);
    // The host waits only for a fill of memory that it can reach itself.
    int code = begin_work(program, !set->is_async && pointer.memory != API_DEVICE);
    if (!code) code = check_pitch(program, &set->to, set->extent);
    if (code) return code;
    log_bytes(program, NULL, name_of(&pointer), bytes);
    Error error = {0};
    code = api_check_device_range(program->request.function, "destination", &pointer, span, &error);
    code = give_lesson(program, code, &error);
    if (code) return code;

    bool ok = begin_access(program, SIDE_DESTINATION, set->to.address, span, set->is_async, &error);
    if (!ok || !fill(program, set, &error)) return program_fail(program, &error);
    // It moves half the bytes that a copy of its size does.
    time_copy(program, COPY_ON_DEVICE, false, divide_up(bytes, 2));
    return cudaSuccess;
}

// The library would fail, or corrupt other memory, with no word of why.
int memory_serve_check_operand(RunningProgram *program) {
    const ProtocolRequest *request = &program->request;
    ApiPointer pointer = allocations_pointer(&program->allocations, request->range.address);
    Error error = {0};
    int code = api_check_device_range(request->function, program->payload, &pointer,
                                      request->range.bytes, &error);
    return code ? program_fail(program, &error) : cudaSuccess;
}
