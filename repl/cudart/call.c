#include "cudart/call.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

extern const char __executable_start[];

// It is recursive because a call may store its result in managed memory, and so fault.
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static Channel channel;
static cudaError_t sticky_error;
static double host_seconds, left_at;

static _Thread_local unsigned depth;
static _Thread_local CallSite site;
static _Thread_local cudaError_t last_error;
static _Thread_local Text device_output; // it is printed once the lock is released

typedef struct NotedVariable {
    uint64_t address, bytes;
} NotedVariable;

static _Thread_local NotedVariable variables[2]; // a copy's destination and source

// The build calls this before a copy. `bytes` is SIZE_MAX where the compiler does not know it.
void curepl_note_variable(int side, const volatile void *address, size_t bytes) {
    variables[side] = (NotedVariable){(uintptr_t)address, bytes == SIZE_MAX ? 0 : bytes};
}

uint64_t call_variable_bytes(uint64_t address) {
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (variables[i].address == address) return variables[i].bytes;
    return 0;
}

void call_connect(ChannelMemory *memory, int socket) {
    channel = (Channel){.memory = memory, .socket = socket, .watched = -1};
    left_at = clock_seconds();
}

void call_disconnect(void) {
    if (channel.memory) close(channel.socket);
    channel.memory = NULL;
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

ChannelMemory *call_memory(void) {
    return channel.memory;
}

uint64_t call_offset_of(const void *code) {
    return (uintptr_t)code - (uintptr_t)__executable_start;
}

// A thread that holds stdout may be waiting for the runtime, so this one does not wait for stdout.
void call_flush_output(void) {
    if (!__fpending(stdout) || ftrylockfile(stdout)) return;
    fflush_unlocked(stdout);
    funlockfile(stdout);
}

static void print_device_output(void) {
    if (!device_output.length) return;
    Text output = device_output;
    device_output = (Text){0};
    fwrite(output.chars, 1, output.length, stdout);
    text_free(&output);
}

void call_lock(void) {
    pthread_mutex_lock(&lock);
    if (!depth++) host_seconds += clock_seconds() - left_at;
}

void call_unlock(void) {
    if (!--depth) left_at = clock_seconds();
    pthread_mutex_unlock(&lock);
}

bool call_begin(const char *function, const void *return_address) {
    call_lock();
    site = (CallSite){function, return_address};
    return !sticky_error;
}

cudaError_t call_end(cudaError_t code) {
    if (code) last_error = code;
    if (channel.memory && channel.memory->logs_calls)
        call_tell(&(ProtocolRequest){.kind = PROTOCOL_RETURNED, .code = code}, NULL);
    site = (CallSite){0};
    memset(variables, 0, sizeof variables);
    call_unlock();
    print_device_output();
    return code;
}

CallSite call_site(void) {
    return site;
}

void call_set_site(CallSite new_site) {
    site = new_site;
}

const char *call_function_of_thread(void) {
    return site.function;
}

void call_back(void (*function)(void *), void *data) {
    CallSite caller = site;
    site = (CallSite){0};
    call_unlock();
    print_device_output();
    function(data);
    call_lock();
    site = caller;
}

static _Noreturn void leave(void) {
    print_device_output();
    call_flush_output();
    kill(0, SIGKILL);
    _exit(1);
}

static void require_connection(void) {
    if (channel.memory) return;
    fprintf(stderr, "curepl: error: %s was called in a forked process, which is not supported\n",
            site.function ? site.function : "the CUDA runtime");
    _exit(1);
}

void call_tell(ProtocolRequest *request, const void *payload) {
    require_connection();
    int program_errno = errno;
    if (site.function) strncpy(request->function, site.function, PROTOCOL_NAME_BYTES - 1);
    request->site = call_offset_of(site.return_address) - 1;
    request->host_seconds = host_seconds;
    if (!channel_send(&channel, request, payload)) leave();
    errno = program_errno;
}

static ProtocolReply exchange(ProtocolRequest *request, const void *payload) {
    require_connection();
    int program_errno = errno;
    uint64_t replies = atomic_load(&channel.memory->server.replies);
    request->wants_reply = true;
    call_tell(request, payload);
    if (!channel_await_reply(&channel, replies)) leave();
    errno = program_errno;
    return channel.memory->reply;
}

static void fetch_device_output(void) {
    ProtocolReply reply;
    do {
        reply = exchange(&(ProtocolRequest){.kind = PROTOCOL_OUTPUT}, NULL);
        text_append(&device_output, (const char *)channel.memory->data, reply.values[0]);
    } while (reply.has_output);
}

cudaError_t call_ask(ProtocolRequest *request, const void *payload, ProtocolReply *reply) {
    // What the program has printed comes before anything that curepl says of this call. A page
    // fault may be inside printf itself.
    if (request->kind != PROTOCOL_TOUCH) call_flush_output();
    ProtocolReply answer = exchange(request, payload);
    if (answer.has_output) fetch_device_output();
    if (answer.must_exit) leave();
    if (answer.is_sticky) sticky_error = answer.code;
    if (reply) *reply = answer;
    return answer.code;
}

cudaError_t call_ask_about(ProtocolRequest *request, const char *text, ProtocolReply *reply) {
    request->payload_bytes = MIN(strlen(text), PROTOCOL_MAX_PAYLOAD);
    return call_ask(request, text, reply);
}

cudaError_t call_refuse(cudaError_t code, const char *format, ...) {
    Text why = {0};
    va_list args;
    va_start(args, format);
    text_vprintf(&why, format, args);
    va_end(args);
    call_ask_about(&(ProtocolRequest){.kind = PROTOCOL_REFUSED, .code = code}, why.chars, NULL);
    text_free(&why);
    return code;
}

void call_warn(const char *format, ...) {
    Text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    call_ask_about(&(ProtocolRequest){.kind = PROTOCOL_WARNING}, message.chars, NULL);
    text_free(&message);
}

cudaError_t call_check_flags(unsigned flags, unsigned allowed) {
    if (!(flags & ~allowed)) return cudaSuccess;
    return call_refuse(cudaErrorInvalidValue, "it does not take the flags 0x%x", flags & ~allowed);
}

void call_unsupported(const char *what) {
    call_ask_about(&(ProtocolRequest){.kind = PROTOCOL_UNSUPPORTED}, what, NULL);
    leave();
}

cudaError_t call_sticky_error(void) {
    return sticky_error;
}

cudaError_t call_last_error(bool clears) {
    cudaError_t code = last_error;
    if (clears) last_error = cudaSuccess;
    return code;
}

void call_forget_errors(void) {
    sticky_error = last_error = cudaSuccess;
}
