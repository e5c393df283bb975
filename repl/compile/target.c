// Which NVRTC compiles for the device, and for which architecture.
#include <string.h>

#include "compile/state.h"
#include "compile/toolkit.h"

// Every NVRTC of CUDA 12 and 13 knows the cards from Turing to Hopper.
enum { TURING = 75, HOPPER = 90 };

bool compiler_serve_card(Compiler *compiler, int architecture, int driver_version, Error *error) {
    int major = toolkit_newest_for(architecture, driver_version);
    if (!nvrtc_limit(compiler->nvrtc, major))
        return toolkit_refuse(architecture, driver_version, error);
    if (compiler->second_nvrtc) nvrtc_limit(compiler->second_nvrtc, major);
    return true;
}

// The PTX of an empty source names the architecture that was taken. 0 if it cannot be had.
static int ask_for_nearest(Compiler *compiler, int architecture) {
    NvrtcRequest request = {.source = "", .architecture = architecture, .minimal = true};
    NvrtcResult result;
    Error ignored = {0};
    nvrtc_compile(compiler->nvrtc, &request, &result, &ignored);
    const char *target = result.ptx ? strstr(result.ptx, ".target sm_") : NULL;
    int nearest = target ? (int)strtol(strchr(target, '_') + 1, NULL, 10) : 0;
    nvrtc_result_free(&result);
    error_clear(&ignored);
    return nearest;
}

int compiler_architecture(Compiler *compiler) {
    const CompilerHooks *hooks = &compiler->store.hooks;
    int wanted = hooks->architecture(hooks->context);
    if (wanted >= TURING && wanted <= HOPPER) return wanted;
    if (!compiler->nearest_architecture)
        compiler->nearest_architecture = ask_for_nearest(compiler, wanted);
    return compiler->nearest_architecture ? compiler->nearest_architecture : wanted;
}

int compiler_cuda_version(Compiler *compiler) {
    const CompilerHooks *hooks = &compiler->store.hooks;
    hooks->architecture(hooks->context); // which NVRTC it is depends on the card
    return nvrtc_version(compiler->nvrtc);
}

Nvrtc *compiler_second_nvrtc(Compiler *compiler) {
    if (compiler->second_nvrtc) return compiler->second_nvrtc;
    compiler->second_nvrtc = nvrtc_open();
    nvrtc_limit(compiler->second_nvrtc, nvrtc_version(compiler->nvrtc) / 1000);
    return compiler->second_nvrtc;
}
