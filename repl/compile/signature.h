// The Kernels of a Build, from the compiler's answers. Each is made once, and lives in its build.
#pragma once

#include "compile/ask.h"

const Kernel *signature_read_kernel(Compiler *compiler, Build *build, KernelAnswers asked,
                                    const Declarations *candidates, bool is_probed, Error *error);
const Kernel *signature_of_generated(Build *build, const char *name, const char *symbol);
const Kernel *signature_keep_kernel(Build *build, Kernel *kernel); // which has all but a signature
const Kernel *signature_known_kernel(const Build *build, const PtxFunction *function); // or NULL
