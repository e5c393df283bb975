// Ctrl-C is a flag. The signal handler raises it, and all long work polls it, from any thread.
#pragma once

#include <stdbool.h>

void interrupt_install(void); // SIGINT raises the flag, and blocking calls return EINTR
void interrupt_raise(void);   // safe in a signal handler
void interrupt_clear(void);
bool interrupt_pending(void);
double interrupt_age(void); // the seconds since it was last raised
