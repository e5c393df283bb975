// PTX to a cubin through nvJitLink, which needs neither a GPU nor a driver. The library is
// optional.
#pragma once

#include "compile/toolkit.h"

typedef enum Assembly {
    ASSEMBLY_DONE,
    ASSEMBLY_REFUSED,     // the log says what is wrong with the PTX
    ASSEMBLY_UNAVAILABLE, // no library, or one that does not know the architecture
} Assembly;

typedef struct AssemblyRequest {
    const char *ptx;
    int architecture;       // compute capability times ten
    unsigned max_registers; // a thread's; 0 for any number
    const Text *library;    // to link with: NULL, PTX, or what an assembly with `is_library` gave
    bool is_library;        // unavailable in early versions
} AssemblyRequest;

void assembler_open(const Toolkit *toolkit); // takes the library that goes with that NVRTC

// For any thread.
Assembly assembler_run(const AssemblyRequest *request, Text *cubin, Text *log);
