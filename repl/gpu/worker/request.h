// One command as the worker carries it out.
#pragma once

#include "gpu/worker/card.h"

typedef struct Request {
    WorkerCommand *command;
    void *data;   // its bytes in the mailbox
    int received; // the descriptor that came along, or -1
    int to_send;  // one to send back and close, or -1
    Text message; // more than the CUresult says about a failure
} Request;

// No command keeps the shell waiting much longer than this, so the shell can attend to Ctrl-C.
#define REQUEST_PATIENCE 0.008

// Each gives WORKER_BUSY for OUTCOME_BUSY.
CUresult request_run(Request *request);
CUresult request_run_for_image(Request *request);
CUresult request_run_for_texture(Request *request);
