// The times of copies, as one table.
#pragma once

#include "show/screen.h"
#include "timing/ceiling.h"

// `times` has one for each of `timed_copies`. `card` is what they were estimated for, or NULL.
bool show_transfers(Screen screen, uint64_t bytes, bool is_cold, const Spread *times,
                    const char *card);
