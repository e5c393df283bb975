// The program curepl-gpu, from its start to its end.

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpu/worker/jit.h"
#include "gpu/worker/request.h"

static Outcome judge(CUresult result) {
    if (result == CUDA_SUCCESS) return OUTCOME_DONE;
    if (result == WORKER_BUSY) return OUTCOME_BUSY;
    CUresult state = card_enter(0);
    if (!state) state = driver.cuStreamQuery(card.stream);
    if (state && state != CUDA_ERROR_NOT_READY && state != WORKER_BUSY) return OUTCOME_BROKEN;
    bool lacks_memory = result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_NOT_READY;
    return lacks_memory ? OUTCOME_NO_MEMORY : OUTCOME_FAILED;
}

static bool answer(Mailbox *mailbox, int received) {
    Request request = {.received = received, .to_send = -1};
    CUresult result = CUDA_SUCCESS;
    for (; mailbox->next < mailbox->count; mailbox->next++) {
        request.command = &mailbox->commands[mailbox->next];
        request.data = mailbox->data + request.command->data_offset;
        if ((result = request_run(&request))) break;
    }
    mailbox->outcome = judge(result);
    mailbox->driver_code = result;
    if (result && result != WORKER_BUSY)
        snprintf(mailbox->message, sizeof mailbox->message, "%s",
                 request.message.length ? request.message.chars : driver_explain(result));
    text_free(&request.message);
    if (received >= 0) close(received);
    bool heard = protocol_ring(WORKER_SOCKET, request.to_send);
    if (request.to_send >= 0) close(request.to_send);
    return heard;
}

static bool start(Mailbox *mailbox, off_t size, Error *error) {
    if (size != sizeof *mailbox || strcmp(mailbox->version, CUREPL_VERSION) != 0)
        return error_set(error, "its worker, " WORKER_NAME ", comes from another build of curepl");
    int version = 0;
    if (!driver_find(&version, error)) return false;
    jit_start(version);
    if (!card_open(mailbox->ordinal, &mailbox->hello, error)) return false;
    jit_meet_card();
    return true;
}

// False if there is nothing to serve.
static bool greet(Mailbox *mailbox, off_t size) {
    Error error = {0};
    bool has_started = start(mailbox, size, &error);
    if (!has_started) {
        mailbox->outcome = error.kind == ERROR_NO_GPU ? OUTCOME_NO_CARD : OUTCOME_BROKEN;
        snprintf(mailbox->message, sizeof mailbox->message, "%s\n%s", error.message,
                 text_string(&error.notes));
    }
    error_clear(&error);
    return protocol_ring(WORKER_SOCKET, -1) && has_started;
}

static void serve(Mailbox *mailbox) {
    for (;;) {
        int received;
        Ring ring = protocol_listen(WORKER_SOCKET, -1, &received);
        if (ring == RING_NEVER || (ring == RING_HEARD && !answer(mailbox, received))) return;
    }
}

// A shell that dies takes the worker with it. If it is dead already, the socket says so.
int main(void) {
    struct stat file;
    Mailbox *mailbox =
        mmap(NULL, sizeof *mailbox, PROT_READ | PROT_WRITE, MAP_SHARED, WORKER_MAILBOX, 0);
    if (mailbox == MAP_FAILED || fstat(WORKER_MAILBOX, &file) != 0) {
        fputs(WORKER_NAME ": curepl starts this program when it needs it. Run `curepl`.\n", stderr);
        return EXIT_FAILURE;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Each hardware queue adds to the time that a context takes, and two streams need few.
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "4", false);
    unsetenv("CUDA_LAUNCH_BLOCKING"); // the worker must stay free to answer while a kernel runs
    if (greet(mailbox, file.st_size)) serve(mailbox);
    _exit(EXIT_SUCCESS);
}
