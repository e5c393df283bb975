// The messages for a FAULT_BAD_HANDLE and a FAULT_SURFACE.
#pragma once

#include "analysis/diagnostic_context.h"
#include "device/texture.h"

void explain_bad_handle(const DiagnosticContext *diagnostics, const Fault *fault, Error *error);
void explain_surface_fault(const DiagnosticContext *diagnostics, const Fault *fault, Error *error);

typedef struct TexelsWords {
    const char *description; // "a 2D layered array"
    const char *suffix;      // of the functions that reach it: "2DLayered"
} TexelsWords;

TexelsWords texels_describe(const TexelLayout *layout);
// Of the buffer that holds its texels.
const char *texture_name(const DiagnosticContext *diagnostics, const Texture *texture);
