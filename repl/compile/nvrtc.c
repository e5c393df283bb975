#include "compile/nvrtc.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "compile/cache.h"
#include "compile/helper.h"
#include "compile/toolkit.h"
#include "compile/wire.h"

// Quicker compilations are not worth a file.
static const double CACHE_FROM_SECONDS = 0.08;

enum { MAX_BEGUN = 16 };

// A request that was sent ahead. Its reply is empty until it has been received.
typedef struct BegunRequest {
    Text request, reply;
} BegunRequest;

struct Nvrtc {
    Toolkit toolkit;
    Toolkit passed_over; // callers may still hold its paths
    pid_t helper;        // 0 while there is none
    int socket;
    bool keeps_all;
    pid_t ended;             // a helper that was killed and not yet waited for
    VEC(BegunRequest) begun; // the oldest first
};

__attribute__((constructor)) static void become_helper(void) {
    if (getenv(HELPER_VARIABLE)) helper_main();
}

Nvrtc *nvrtc_open(void) {
    return mem_alloc(sizeof(Nvrtc));
}

static bool find_toolkit(Nvrtc *nvrtc, Error *error) {
    if (nvrtc->toolkit.library) return true;
    toolkit_free(&nvrtc->toolkit);
    return toolkit_find(&nvrtc->toolkit, TOOLKIT_ANY, error);
}

int nvrtc_version(Nvrtc *nvrtc) {
    Error ignored = {0};
    find_toolkit(nvrtc, &ignored);
    error_clear(&ignored);
    return nvrtc->toolkit.version;
}

// The status of the helper that was ended last.
static int reap(Nvrtc *nvrtc) {
    int status = 0;
    if (nvrtc->ended) child_wait(nvrtc->ended, &status);
    nvrtc->ended = 0;
    return status;
}

// Does not wait, since a large process is slow to go.
static void end_helper(Nvrtc *nvrtc) {
    if (!nvrtc->helper) return;
    reap(nvrtc);
    kill(nvrtc->helper, SIGKILL);
    close(nvrtc->socket);
    nvrtc->ended = nvrtc->helper;
    nvrtc->helper = 0;
}

// Gives an errno.
static int spawn_helper(pid_t *pid, int socket) {
    VEC(char *) environment = {0};
    for (char **variable = environ; *variable; variable++) VEC_PUSH(&environment, *variable);
    VEC_PUSH(&environment, HELPER_VARIABLE "=1");
    VEC_PUSH(&environment, NULL);
    char *arguments[] = {"curepl-nvrtc", NULL};
    const int fds[] = {-1, -1, -1, [HELPER_SOCKET] = socket};
    int failure =
        child_start(pid, "/proc/self/exe", arguments, environment.items, fds, COUNT_OF(fds));
    VEC_FREE(&environment);
    return failure;
}

static bool start_helper(Nvrtc *nvrtc, Error *error) {
    if (nvrtc->helper && waitpid(nvrtc->helper, NULL, WNOHANG) == 0) return true;
    if (nvrtc->helper) close(nvrtc->socket);
    nvrtc->helper = 0;
    reap(nvrtc);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set(error, "cannot start the compiler: %s", strerror(errno));
    int failure = spawn_helper(&nvrtc->helper, ends[1]);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        return error_set(error, "cannot start the compiler: %s", strerror(failure));
    }
    nvrtc->socket = ends[0];
    Text paths = {0};
    wire_put(&paths, nvrtc->toolkit.library);
    wire_put(&paths, nvrtc->toolkit.builtins ? nvrtc->toolkit.builtins : "");
    wire_send(nvrtc->socket, &paths);
    text_free(&paths);
    return true;
}

void nvrtc_warm_up(Nvrtc *nvrtc) {
    // The first compilation reports what is wrong.
    Error ignored = {0};
    if (find_toolkit(nvrtc, &ignored)) start_helper(nvrtc, &ignored);
    error_clear(&ignored);
}

const char *nvrtc_library(Nvrtc *nvrtc) {
    return nvrtc_version(nvrtc) ? nvrtc->toolkit.library : NULL;
}

const char *nvrtc_builtins(Nvrtc *nvrtc) {
    return nvrtc_version(nvrtc) ? nvrtc->toolkit.builtins : NULL;
}

const char *const *nvrtc_include_folders(Nvrtc *nvrtc) {
    if (!nvrtc_version(nvrtc)) return NULL;
    Toolkit *toolkit = &nvrtc->toolkit;
    VEC_PUSH(&toolkit->includes, NULL);
    toolkit->includes.count--;
    return toolkit->includes.items;
}

void nvrtc_keep_all(Nvrtc *nvrtc) {
    nvrtc->keeps_all = true;
}

static void forget_begun(Nvrtc *nvrtc, BegunRequest *begun) {
    text_free(&begun->request);
    text_free(&begun->reply);
    VEC_REMOVE(&nvrtc->begun, begun);
}

void nvrtc_stop(Nvrtc *nvrtc) {
    end_helper(nvrtc);
}

bool nvrtc_limit(Nvrtc *nvrtc, int major) {
    if (nvrtc_version(nvrtc) / 1000 <= major) return true;
    Toolkit older;
    Error ignored = {0};
    if (!toolkit_find(&older, major, &ignored)) {
        error_clear(&ignored);
        toolkit_free(&older);
        return false;
    }
    while (nvrtc->begun.count) forget_begun(nvrtc, nvrtc->begun.items);
    end_helper(nvrtc);
    nvrtc->passed_over = nvrtc->toolkit;
    nvrtc->toolkit = older;
    return true;
}

void nvrtc_close(Nvrtc *nvrtc) {
    while (nvrtc->begun.count) forget_begun(nvrtc, nvrtc->begun.items);
    VEC_FREE(&nvrtc->begun);
    end_helper(nvrtc);
    reap(nvrtc);
    toolkit_free(&nvrtc->toolkit);
    toolkit_free(&nvrtc->passed_over);
    free(nvrtc);
}

static void put_list(Text *message, const char *const *list) {
    for (; list && *list; list++) wire_put(message, *list);
}

static void put_request(Text *message, const Toolkit *toolkit, const NvrtcRequest *request) {
    text_printf(message, "%s%d%c", request->assembles ? "sm_" : "", request->architecture, 0);
    wire_put(message, request->name ? request->name : "program.cu");
    wire_put(message, request->source);
    wire_put(message, request->debug ? "-G" : "-lineinfo");
    if (request->assembles) wire_put(message, "--ptxas-options=-v");
    if (request->fast_math) wire_put(message, "--use_fast_math");
    if (request->minimal && toolkit->version >= 12040) wire_put(message, "-minimal");
    // NVRTC's own cache would start the driver.
    if (toolkit->version >= 12090) wire_put(message, "--no-cache");
    VEC_EACH (folder, &toolkit->includes) text_printf(message, "-I%s%c", *folder, 0);
    put_list(message, request->options);
    wire_put(message, "");
    put_list(message, request->expressions);
}

static bool report_end(Nvrtc *nvrtc, Error *error) {
    end_helper(nvrtc);
    if (interrupt_pending()) return error_interrupted(error);
    int status = reap(nvrtc), signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (signal == SIGPROF)
        return error_raise(error, ERROR_LIMIT, (Span){0},
                           "compiling took longer than the limit of %d s", HELPER_SECONDS);
    error_set(error, "the compiler crashed (%s)", signal ? strsignal(signal) : "it exited");
    error_note(error, "Code that nests very deeply, or needs over %d GiB to compile, can do this.",
               HELPER_GIBIBYTES);
    return false;
}

// The key does not tell which headers are installed, and one that is missing may come.
static bool will_hold(const Text *reply) {
    size_t at = 0;
    const char *status = wire_take(reply, &at);
    const char *log = wire_take(reply, &at);
    return strcmp(status, WIRE_FAILED) != 0 && !strstr(log, "open source file");
}

static Text cache_key(const Nvrtc *nvrtc, const Text *request) {
    struct stat library = {0};
    stat(nvrtc->toolkit.library, &library);
    Text key = {0};
    text_printf(&key, "%s %lld %lld\n", nvrtc->toolkit.library, (long long)library.st_size,
                (long long)library.st_mtime);
    text_append(&key, request->chars, request->length);
    return key;
}

static bool read_cache(const Nvrtc *nvrtc, const Text *request, Text *reply) {
    Text key = cache_key(nvrtc, request);
    bool is_found = cache_read(&key, reply);
    text_free(&key);
    return is_found;
}

static bool receive(Nvrtc *nvrtc, const Text *request, Text *reply, Error *error) {
    double start = clock_seconds();
    if (!wire_receive(nvrtc->socket, reply)) return report_end(nvrtc, error);
    bool is_worth_keeping = nvrtc->keeps_all || clock_seconds() - start > CACHE_FROM_SECONDS;
    if (!is_worth_keeping || !will_hold(reply)) return true;
    Text key = cache_key(nvrtc, request);
    cache_write(&key, reply);
    text_free(&key);
    return true;
}

static bool send_request(Nvrtc *nvrtc, const Text *request, Error *error) {
    if (!start_helper(nvrtc, error)) return false;
    return wire_send(nvrtc->socket, request) || report_end(nvrtc, error);
}

static BegunRequest *find_begun(Nvrtc *nvrtc, const Text *request) {
    VEC_EACH (begun, &nvrtc->begun) {
        if (begun->request.length != request->length) continue;
        if (!memcmp(begun->request.chars, request->chars, request->length)) return begun;
    }
    return NULL;
}

static bool ask(Nvrtc *nvrtc, const Text *request, Text *reply, Error *error) {
    BegunRequest *begun = find_begun(nvrtc, request);
    if (!begun && read_cache(nvrtc, request, reply)) return true;
    if (!begun) return send_request(nvrtc, request, error) && receive(nvrtc, request, reply, error);
    bool ok = begun->reply.length || receive(nvrtc, request, &begun->reply, error);
    if (ok) text_append(reply, begun->reply.chars, begun->reply.length);
    forget_begun(nvrtc, begun);
    return ok;
}

// Takes the reply that is awaited, if it has come. False if the helper is still at work.
static bool become_idle(Nvrtc *nvrtc) {
    if (!nvrtc->begun.count) return true;
    BegunRequest *last = &nvrtc->begun.items[nvrtc->begun.count - 1];
    if (last->reply.length) return true;
    if (poll(&(struct pollfd){nvrtc->socket, POLLIN, 0}, 1, 0) <= 0) return false;
    Error ignored = {0};
    if (!receive(nvrtc, &last->request, &last->reply, &ignored)) forget_begun(nvrtc, last);
    error_clear(&ignored);
    return true;
}

// The nvrtc_compile that follows reports whatever goes wrong here.
void nvrtc_begin(Nvrtc *nvrtc, const NvrtcRequest *request) {
    if (!nvrtc_version(nvrtc) || !become_idle(nvrtc)) return;
    BegunRequest begun = {0};
    Error ignored = {0};
    put_request(&begun.request, &nvrtc->toolkit, request);
    if (nvrtc->begun.count == MAX_BEGUN) forget_begun(nvrtc, nvrtc->begun.items);
    bool is_new =
        !find_begun(nvrtc, &begun.request) && !read_cache(nvrtc, &begun.request, &begun.reply);
    text_free(&begun.reply);
    if (is_new && send_request(nvrtc, &begun.request, &ignored))
        VEC_PUSH(&nvrtc->begun, begun);
    else
        text_free(&begun.request);
    error_clear(&ignored);
}

bool nvrtc_has_begun(Nvrtc *nvrtc, const NvrtcRequest *request) {
    Text message = {0};
    put_request(&message, &nvrtc->toolkit, request);
    bool has_begun = find_begun(nvrtc, &message) != NULL;
    text_free(&message);
    return has_begun;
}

static bool read_reply(const Nvrtc *nvrtc, const Text *reply, NvrtcResult *result, Error *error) {
    size_t at = 0;
    const char *status = wire_take(reply, &at), *word;
    result->log = arena_strdup(&result->arena, wire_take(reply, &at));
    if (!strcmp(status, WIRE_FAILED)) {
        error_set(error, "the compiler failed: %s", result->log);
        if ((word = wire_take(reply, &at)) && *word) error_note(error, "%s", word);
        error_note(error, "It is %s, found through %s.", nvrtc->toolkit.library,
                   nvrtc->toolkit.found_by);
        return false;
    }
    if (!strcmp(status, WIRE_ASSEMBLED)) {
        result->cubin_size = reply->length - at;
        result->cubin = arena_copy(&result->arena, reply->chars + at, result->cubin_size);
        return true;
    }
    if ((word = wire_take(reply, &at))) result->ptx = arena_strdup(&result->arena, word);
    size_t count = 0;
    for (size_t next = at; wire_take(reply, &next);) count++;
    result->lowered = ARENA_ARRAY(&result->arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        result->lowered[i] = arena_strdup(&result->arena, wire_take(reply, &at));
    return true;
}

bool nvrtc_compile(Nvrtc *nvrtc, const NvrtcRequest *request, NvrtcResult *result, Error *error) {
    *result = (NvrtcResult){.log = ""};
    if (interrupt_pending()) return error_interrupted(error);
    if (!find_toolkit(nvrtc, error)) return false;
    Text message = {0}, reply = {0};
    put_request(&message, &nvrtc->toolkit, request);
    bool ok = ask(nvrtc, &message, &reply, error) && read_reply(nvrtc, &reply, result, error);
    text_free(&message);
    text_free(&reply);
    return ok;
}

void nvrtc_result_free(NvrtcResult *result) {
    arena_free(&result->arena);
    *result = (NvrtcResult){0};
}
