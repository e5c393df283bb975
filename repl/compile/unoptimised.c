#include "compile/unoptimised.h"

#include "compile/device_link.h"
#include "ptx/ptx.h"

void unoptimised_begin(Compiler *compiler, NvrtcRequest request) {
    if (request.debug) return;
    request.debug = true;
    nvrtc_begin(compiler_second_nvrtc(compiler), &request);
}

static PtxModule *parse_result(Compiler *compiler, const NvrtcResult *result, Error *error) {
    if (result->ptx) return device_link_parse(compiler, result->ptx, strlen(result->ptx), error);
    error_set(error, "it does not compile with -G");
    return NULL;
}

const PtxModule *compiler_unoptimised(Compiler *compiler, Module *module, Error *error) {
    Build *build = (Build *)module;
    if (module->ptx->is_debug) return module->ptx;
    if (build->unoptimised) return build->unoptimised;
    if (!build->request.source) {
        error_set(error, "nvcc built it, and that takes `-G` among its flags");
        return NULL;
    }
    NvrtcRequest request = build->request;
    request.debug = true;
    Nvrtc *second = compiler->second_nvrtc;
    Nvrtc *nvrtc = second && nvrtc_has_begun(second, &request) ? second : compiler->nvrtc;
    NvrtcResult result;
    if (nvrtc_compile(nvrtc, &request, &result, error))
        build->unoptimised = parse_result(compiler, &result, error);
    nvrtc_result_free(&result);
    return build->unoptimised;
}
