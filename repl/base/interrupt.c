#include "base/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

#include "base/clock.h"

static atomic_bool pending;
static _Atomic double raised_at;

static void on_signal(int signal) {
    (void)signal;
    interrupt_raise();
}

void interrupt_install(void) {
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_signal}, NULL);
}

void interrupt_raise(void) {
    atomic_store(&raised_at, clock_seconds());
    atomic_store_explicit(&pending, true, memory_order_relaxed);
}

void interrupt_clear(void) {
    atomic_store_explicit(&pending, false, memory_order_relaxed);
}

double interrupt_age(void) {
    return clock_seconds() - atomic_load(&raised_at);
}

bool interrupt_pending(void) {
    return atomic_load_explicit(&pending, memory_order_relaxed);
}
