#include "gpu/link.h"

#include <pthread.h>
#include <string.h>

#include "base/interrupt.h"

// A failure shows again when link_connect tries.
static void start_quietly(Link *link) {
    Error ignored = {0};
    process_start(&link->process, link->ordinal, link->hello.range, &ignored);
    error_clear(&ignored);
}

void link_open(Link *link, int ordinal) {
    *link = (Link){.ordinal = ordinal, .generation = 1};
    start_quietly(link);
}

static void *reap(void *pid) {
    process_reap((pid_t)(intptr_t)pid);
    return NULL;
}

// The driver takes a tenth of a second to clear up after a worker, and no one need wait for that.
static void reap_later(pid_t pid) {
    pthread_t thread;
    if (pid && pthread_create(&thread, NULL, reap, (void *)(intptr_t)pid) == 0)
        pthread_detach(thread);
}

void link_close(Link *link) {
    reap_later(link->dying);
    reap_later(process_kill(&link->process));
}

static void drop(Link *link) {
    process_reap(link->dying);
    link->dying = process_kill(&link->process);
    link->generation++;
}

void link_replace(Link *link) {
    drop(link);
    start_quietly(link);
}

// The first line of the worker's words is the message, and the rest are notes.
static void explain(const Link *link, Outcome outcome, Error *error) {
    const char *message = process_explain(&link->process, outcome);
    size_t length = strcspn(message, "\n");
    ErrorKind kind = outcome == OUTCOME_NO_CARD ? ERROR_NO_GPU : ERROR_FAILED;
    error_raise(error, kind, (Span){0}, "%.*s", (int)length, message);
    for (const char *line = message + length; *line; line += length) {
        length = strcspn(++line, "\n");
        if (length) error_note(error, "%.*s", (int)length, line);
    }
}

bool link_connect(Link *link, Error *error) {
    enum { TRIES = 2 };
    Outcome outcome = link->process.has_greeted ? OUTCOME_DONE : OUTCOME_LOST;
    for (int i = 0; outcome == OUTCOME_LOST && i < TRIES; i++) {
        if (!link->process.pid &&
            !process_start(&link->process, link->ordinal, link->hello.range, error))
            return false;
        outcome = process_greet(&link->process);
        if (outcome == OUTCOME_BUSY) return error_interrupted(error);
        if (outcome == OUTCOME_DONE) break;
        if (outcome != OUTCOME_LOST || i == TRIES - 1) explain(link, outcome, error);
        drop(link);
    }
    process_reap(link->dying);
    link->dying = 0;
    if (outcome != OUTCOME_DONE || link->is_known) return outcome == OUTCOME_DONE;
    link->hello = link->process.mailbox->hello;
    link->hello.info.name = link->hello.name;
    return link->is_known = true;
}

void link_fail(Link *link, Outcome outcome, Error *error) {
    if (outcome == OUTCOME_BUSY || (outcome == OUTCOME_LOST && interrupt_pending()))
        error_interrupted(error);
    else
        explain(link, outcome, error);
    if (outcome == OUTCOME_BROKEN || outcome == OUTCOME_LOST) link_replace(link);
}

// Copies that are under way are soon over, and it is simpler for all if they are not left behind.
static bool may_give_up(const CommandBatch *batch) {
    return batch->next == 0 || batch->steps.items[batch->next].command.kind != COMMAND_WAIT;
}

Outcome link_finish(Link *link, CommandBatch *batch, Error *error) {
    if (!link_connect(link, error))
        return error_is_interrupt(error) ? OUTCOME_BUSY : OUTCOME_FAILED;
    Outcome outcome;
    while ((outcome = process_advance(&link->process, batch)) == OUTCOME_BUSY &&
           !(interrupt_pending() && may_give_up(batch)))
        progress_report(link->progress, 0, 0);
    if (outcome) link_fail(link, outcome, error);
    return outcome;
}

Outcome link_run(Link *link, CommandBatch *batch, Error *error) {
    Outcome outcome = link_finish(link, batch, error);
    batch_free(batch);
    return outcome;
}

void link_insist(Link *link, CommandBatch *batch) {
    Error ignored = {0};
    unsigned generation = link->generation;
    if (batch->steps.count && link_run(link, batch, &ignored) && link->generation == generation)
        link_replace(link);
    error_clear(&ignored);
}
