// The messages for a FAULT_BAD_HANDLE and a FAULT_SURFACE.
#pragma once

#include "analysis/diagnostic_context.h"

void explain_bad_handle(const DiagnosticContext *diagnostics, const Fault *fault, Error *error);
void explain_surface_fault(const DiagnosticContext *diagnostics, const Fault *fault, Error *error);

// Of the buffer that holds its texels.
const char *texture_name(const DiagnosticContext *diagnostics, const Texture *texture);
