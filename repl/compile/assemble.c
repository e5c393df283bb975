#include "compile/build.h"

static bool explain_refusal(const Kernel *kernel, int architecture, const char *log, Error *error) {
    if (strstr(log, "gpu-architecture"))
        return error_set(error, "this version of NVRTC cannot compile for sm_%d", architecture);
    error_set(error, "`%s` cannot be compiled for sm_%d", kernel->name, architecture);
    const char *cause = strstr(log, "error");
    if (cause) error_note(error, "%.*s", (int)strcspn(cause, "\n"), cause);
    return false;
}

bool compiler_assemble(Compiler *compiler, const Kernel *kernel, int architecture, Text *cubin,
                       Text *log, Error *error) {
    NvrtcRequest request = ((const Build *)kernel->module)->request;
    if (!request.source)
        return error_set(error, "nvcc built `%s`, so it cannot be compiled again", kernel->name);
    request.architecture = architecture;
    request.assembles = true;
    NvrtcResult result;
    bool ok = nvrtc_compile(compiler->nvrtc, &request, &result, error) &&
              (result.cubin || explain_refusal(kernel, architecture, result.log, error));
    if (ok) {
        text_append(cubin, (const char *)result.cubin, result.cubin_size);
        text_puts(log, result.log);
    }
    nvrtc_result_free(&result);
    return ok;
}

const char *compiler_library_path(Compiler *compiler) {
    return nvrtc_library(compiler->nvrtc);
}
