// Large arrays that are touched all over cost fewer page faults in huge pages.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

// Asks for them wherever the range holds a whole one. The host may refuse.
static inline void huge_pages_prefer(void *start, size_t bytes) {
    size_t skipped = -(uintptr_t)start % HUGE_PAGE;
    if (bytes < skipped + HUGE_PAGE) return;
    madvise((char *)start + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}
