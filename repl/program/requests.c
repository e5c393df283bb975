#include "program/requests.h"

#include "base/clock.h"
#include "program/kernels.h"
#include "program/launcher.h"
#include "program/memory.h"
#include "program/pages.h"
#include "program/textures.h"

static int serve_record(RunningProgram *program) {
    const ProtocolRequest *request = &program->request;
    enum { MOST_EVENTS = 1 << 26 };
    if (request->record.event >= MOST_EVENTS) return 0;
    pending_record_event(&program->pending, request->stream, request->record.event);
    if (!request->record.is_timed) return 0;
    launcher_finish(program);
    program->timeline.is_timing = hostbuild_reads_events(program->host);
    timeline_record(&program->timeline, request->record.event);
    return 0;
}

static int serve_wait_event(RunningProgram *program) {
    pending_wait_for_event(&program->pending, program->request.stream, program->request.events[0]);
    return 0;
}

static int serve_synchronize(RunningProgram *program) {
    const ProtocolRequest *request = &program->request;
    return launcher_synchronize(program, request->synchronize.scope, request->synchronize.event);
}

static int serve_elapsed(RunningProgram *program) {
    ProgramTimeline *timeline = &program->timeline;
    const uint32_t *events = program->request.events;
    double seconds = timeline_event(timeline, events[1]) - timeline_event(timeline, events[0]);
    program->reply.values[0] = (uint64_t)(int64_t)(seconds * 1e9);
    timeline->was_read = true;
    if (timeline_has_passed(timeline, events[0]) && timeline_has_passed(timeline, events[1]))
        return 0;
    Error lesson = {0};
    error_set(&lesson, "cudaEventElapsedTime was called before synchronising with its events");
    error_note(&lesson, "On a GPU it may give cudaErrorNotReady, and no time. Call "
                        "cudaEventSynchronize on the second event first.");
    lessons_warn(&program->lessons, program->request.site, &lesson);
    return 0;
}

static int serve_output(RunningProgram *program) {
    Text *output = &program->output;
    size_t bytes = MIN(output->length, CHANNEL_DATA_BYTES);
    if (!bytes) return 0;
    memcpy(program_data(program), output->chars, bytes);
    memmove(output->chars, output->chars + bytes, output->length - bytes);
    text_truncate(output, output->length - bytes);
    program->reply.values[0] = bytes;
    program->reply.has_output = output->length > 0;
    return 0;
}

static int serve_refused(RunningProgram *program) {
    const ProtocolRequest *request = &program->request;
    Error lesson = {0};
    error_set(&lesson, "%s failed: %s", request->function, program->payload);
    return lessons_of_check(&program->lessons, request->site, request->code, &lesson);
}

static int serve_warning(RunningProgram *program) {
    Error lesson = {0};
    error_set(&lesson, "%s", program->payload);
    lessons_warn(&program->lessons, program->request.site, &lesson);
    return 0;
}

static int serve_shadow(RunningProgram *program) {
    ProgramLessons *lessons = &program->lessons;
    bool is_write = program->request.range.is_write;
    Error lesson = {0};
    error_set(&lesson, "the host %s `%s`, which is a variable on the device",
              is_write ? "wrote" : "read", program->payload);
    error_note(&lesson,
               "In host code that name is only a stand-in, which kernels never see. Use %s.",
               is_write ? "cudaMemcpyToSymbol" : "cudaMemcpyFromSymbol");
    uint64_t site = lessons_site_in(lessons, &program->process.channel.memory->stack);
    lessons_warn(lessons, site, &lesson);
    return 0;
}

static int serve_sizeof(RunningProgram *program) {
    const ProtocolRequest *request = &program->request;
    const char *name = program->payload;
    Error lesson = {0};
    error_set(&lesson, "%s is given `sizeof(%s)`, which is %u bytes however much `%s` points to",
              request->function, name, (unsigned)request->range.bytes, name);
    error_note(&lesson, "The size of its elements is their count times `sizeof(%s[0])`.", name);
    lessons_warn(&program->lessons, request->site, &lesson);
    return 0;
}

static int serve_unsupported(RunningProgram *program) {
    ProgramLessons *lessons = &program->lessons;
    Error error = {0};
    error_set(&error, "curepl does not support %s", program->payload);
    uint64_t site = lessons_site_in(lessons, &program->process.channel.memory->stack);
    lessons_fail(lessons, site ? site : program->request.site, &error);
    return API_WOULD_CRASH;
}

static int serve_returned(RunningProgram *program) {
    const ProtocolRequest *request = &program->request;
    call_log_return(&program->calls, request->function, request->site, request->code);
    return 0;
}

typedef struct RequestHandler {
    int (*serve)(RunningProgram *program); // gives the code of the reply
    bool needs_device;
} RequestHandler;

static const RequestHandler handlers[PROTOCOL_KINDS] = {
    [PROTOCOL_DESCRIBE_CARD] = {kernels_serve_describe_card, true},
    [PROTOCOL_FIND_KERNEL] = {kernels_serve_find, true},
    [PROTOCOL_FIND_VARIABLE] = {kernels_serve_find_variable, true},
    [PROTOCOL_ALLOCATE] = {memory_serve_allocate, true},
    [PROTOCOL_FREE] = {memory_serve_free, true},
    [PROTOCOL_HOST_FREE] = {memory_serve_host_free, false},
    [PROTOCOL_SHADOW] = {serve_shadow, false},
    [PROTOCOL_SIZEOF] = {serve_sizeof, false},
    [PROTOCOL_LOCATE] = {memory_serve_locate, false},
    [PROTOCOL_MEMORY_INFO] = {memory_serve_info, true},
    [PROTOCOL_COPY] = {memory_serve_copy, true},
    [PROTOCOL_SET] = {memory_serve_set, true},
    [PROTOCOL_CHECK_OPERAND] = {memory_serve_check_operand, false},
    [PROTOCOL_TOUCH] = {pages_serve_touch, false},
    [PROTOCOL_LAUNCH] = {launcher_serve, true},
    [PROTOCOL_RESOURCES] = {kernels_serve_resources, true},
    [PROTOCOL_ALLOW_SHARED] = {kernels_serve_allow_shared, true},
    [PROTOCOL_RECORD] = {serve_record, true},
    [PROTOCOL_WAIT_EVENT] = {serve_wait_event, false},
    [PROTOCOL_SYNCHRONIZE] = {serve_synchronize, false},
    [PROTOCOL_ELAPSED] = {serve_elapsed, false},
    [PROTOCOL_CREATE_TEXTURE] = {program_textures_serve_create, true},
    [PROTOCOL_DESTROY_TEXTURE] = {program_textures_serve_destroy, true},
    [PROTOCOL_RESET] = {memory_serve_reset, false},
    [PROTOCOL_OUTPUT] = {serve_output, false},
    [PROTOCOL_REFUSED] = {serve_refused, false},
    [PROTOCOL_WARNING] = {serve_warning, false},
    [PROTOCOL_UNSUPPORTED] = {serve_unsupported, false},
    [PROTOCOL_RETURNED] = {serve_returned, false},
};

static int dispatch(RunningProgram *program) {
    const RequestHandler *handler = &handlers[program->request.kind];
    if (handler->needs_device && !program->device) {
        Error error = {0};
        double started = clock_seconds();
        program->device = runtime_wait_for_device(program->runtime, &error);
        if (program->deadline) program->deadline += clock_seconds() - started;
        if (!program->device) return program_fail(program, &error);
    }
    return handler->serve(program);
}

void requests_serve(RunningProgram *program) {
    const ProtocolRequest *request = &program->request;
    ProtocolReply *reply = &program->reply;
    *reply = (ProtocolReply){0};
    program->payload[request->payload_bytes] = '\0';
    program->timeline.own_seconds = request->host_seconds;
    bool is_output = request->kind == PROTOCOL_OUTPUT;
    if (is_output || !lessons_have_failed(&program->lessons)) reply->code = dispatch(program);
}

void requests_reply(RunningProgram *program) {
    ProtocolReply *reply = &program->reply;
    bool is_output = program->request.kind == PROTOCOL_OUTPUT;
    if (!program->request.wants_reply) return;
    // A program that is stopped first prints what its kernels did, which may show why.
    if (lessons_have_failed(&program->lessons) && !is_output)
        *reply = (ProtocolReply){.must_exit = true, .has_output = program->output.length > 0};
    program->options.step_aside(program->options.context);
    channel_reply(&program->process.channel, reply);
}
