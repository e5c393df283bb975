// A program is built with the headers of whichever CUDA serves the card, which need not be those
// that this library was built with. So it has both forms of the few calls that CUDA 13 changed.
#pragma once

#include "cudart/call.h"

// The symbol of a function. With CUDA 12's headers, hostbuild has the linker wrap the name.
#define FORM_13(name) __asm__(#name)
#define FORM_12(name) __asm__("__wrap_" #name)

// Writes `properties` as that major release lays the struct out. What only CUDA 12 has is taken
// from `attribute`.
void releases_put_properties(void *to, int major, const struct cudaDeviceProp *properties,
                             size_t (*attribute)(enum cudaDeviceAttr which));
