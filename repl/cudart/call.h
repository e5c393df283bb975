// One call of the runtime by the program: its lock, its place in the source, its requests to curepl
// and its error.
//
// All the library's state belongs to the thread that is inside a call.
#pragma once

#include <cuda_runtime_api.h>

#include "cudart/channel.h"

// The body of an API function is `return CALL(work)`. After a kernel has failed, CALL gives the
// sticky error and does not evaluate `work`, while CALL_ALWAYS does.
#define CALL_BEGIN_AS(name) call_begin(name, __builtin_return_address(0))
#define CALL_BEGIN() CALL_BEGIN_AS(__func__)
#define CALL_AS(name, ...)                                                                         \
    call_end(CALL_BEGIN_AS(name) ? (cudaError_t)(__VA_ARGS__) : call_sticky_error())
#define CALL(...) CALL_AS(__func__, __VA_ARGS__)
#define CALL_ALWAYS(...) call_end((CALL_BEGIN(), (cudaError_t)(__VA_ARGS__)))

// What the program called, and from where.
typedef struct CallSite {
    const char *function;
    const void *return_address;
} CallSite;

bool call_begin(const char *function, const void *return_address); // false after a sticky error
cudaError_t call_end(cudaError_t code); // which becomes the thread's last error

// For a signal handler and the like: the lock, with no call in the program's name. They nest.
void call_lock(void);
void call_unlock(void);

CallSite call_site(void);
void call_set_site(CallSite site);         // for the rest of this call
const char *call_function_of_thread(void); // NULL outside a call

// The size of the host variable at `address`, if the build has told of one for this call; else 0.
uint64_t call_variable_bytes(uint64_t address);

// Runs the program's own `function`, while its other threads may call the runtime.
void call_back(void (*function)(void *), void *data);

// These fill in the caller's part of `request`. `reply` may be NULL.
cudaError_t call_ask(ProtocolRequest *request, const void *payload, ProtocolReply *reply);
void call_tell(ProtocolRequest *request, const void *payload);
// Asks, with `text` as the payload.
cudaError_t call_ask_about(ProtocolRequest *request, const char *text, ProtocolReply *reply);

// Has curepl tell the user why the call fails, and gives `code`.
cudaError_t call_refuse(cudaError_t code, const char *format, ...) PRINTF_LIKE(2, 3);
void call_warn(const char *format, ...) PRINTF_LIKE(1, 2); // about a call that goes ahead
cudaError_t call_check_flags(unsigned flags, unsigned allowed);
// Has curepl stop the program.
_Noreturn void call_unsupported(const char *what);

// For a null pointer where the call needs one.
static inline cudaError_t call_refuse_null(void) {
    call_refuse(cudaErrorInvalidValue, "it was given a null pointer");
    return cudaErrorInvalidValue;
}

// Gives `value` to the program through its pointer `to`.
#define CALL_GIVE(to, ...) ((to) ? (*(to) = (__VA_ARGS__), cudaSuccess) : call_refuse_null())

cudaError_t call_sticky_error(void);
cudaError_t call_last_error(bool clears);
void call_forget_errors(void);

void call_connect(ChannelMemory *memory, int socket);
void call_disconnect(void);                // in a process that the program has forked
ChannelMemory *call_memory(void);          // NULL once disconnected
uint64_t call_offset_of(const void *code); // from where the executable was loaded
void call_flush_output(void);
