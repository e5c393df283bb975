// Compiles and launches conformance kernels for devices.py, without the shell around them.
//
//   launcher compile FILE.cu optimised|debug|fast-math [OPTION...]      prints its PTX
//   launcher run FILE.ptx INPUTS sim|gpu checked|unchecked < LAUNCHES
//
// A launch is a line: KERNEL, three numbers each for the grid and the block, and the bytes of
// output. A kernel whose name starts with `cooperative_` is launched so.
// Its answer is a line "OUTPUT_BYTES TEXT_BYTES", then the output and the scratch memory,
// then the text. The text is what the kernel printed, or with no output, why it failed.
#include <string.h>

#include "base/file.h"
#include "compile/nvrtc.h"
#include "gpu/gpu.h"
#include "ptx/ptx.h"
#include "sim/sim.h"

enum { OUTPUT_BYTES = 1 << 20, SCRATCH_BYTES = 8192, DYNAMIC_SHARED_BYTES = 4096 };
enum { TIMEOUT_SECONDS = 20, EXIT_SKIPPED = 77 };

typedef struct Bench {
    Device *device;
    PtxModule *ptx;
    DeviceModule *module;
    DeviceAddress inputs, output;
    bool checked;
} Bench;

static bool compile(const char *path, const char *mode, char **options, Error *error) {
    Text source = {0};
    if (!file_read(path, PTX_MAX_TEXT, &source, error)) return false;
    NvrtcRequest request = {.source = text_string(&source),
                            .name = path,
                            .architecture = 90,
                            .debug = strcmp(mode, "debug") == 0,
                            .fast_math = strcmp(mode, "fast-math") == 0,
                            .options = (const char *const *)options};
    Nvrtc *nvrtc = nvrtc_open();
    NvrtcResult result = {0};
    bool ok = nvrtc_compile(nvrtc, &request, &result, error) &&
              (result.ptx || error_set(error, "%s", result.log));
    if (ok) fputs(result.ptx, stdout);
    nvrtc_result_free(&result);
    nvrtc_close(nvrtc);
    text_free(&source);
    return ok;
}

static void answer(const void *output, size_t size, const Text *text) {
    printf("%zu %zu\n", size, text->length);
    fwrite(output, 1, size, stdout);
    fwrite(text_string(text), 1, text->length, stdout);
}

static void answer_failure(const LaunchResult *result) {
    const Fault *fault = &result->fault;
    Text text = {0};
    text_printf(&text, "status %d, fault %d at %s in thread %u: %s", result->status, fault->kind,
                fault->instruction ? fault->instruction->name : "no instruction", fault->thread.x,
                fault->message ? fault->message : "");
    answer("", 0, &text);
    text_free(&text);
}

static bool answer_output(Device *device, DeviceAddress address, size_t size, const Text *printed,
                          Error *error) {
    void *output = mem_alloc(size);
    bool ok = device->ops->read(device, address, output, NULL, size, error);
    if (ok) answer(output, size, printed);
    free(output);
    return ok;
}

static bool run_one(const Bench *bench, Launch launch, size_t output_bytes, Error *error) {
    Device *device = bench->device;
    size_t size = output_bytes + SCRATCH_BYTES;
    if (size > OUTPUT_BYTES) return error_set(error, "%s has too much output", launch.kernel->name);
    DeviceAddress params[] = {bench->inputs, bench->output, bench->output + output_bytes};
    launch.params = params;
    LaunchResult result = {0};
    bool ok = device->ops->fill(device, bench->output, "", 1, size, error) &&
              device->ops->launch(device, &launch, &result, error);
    if (ok && result.status == LAUNCH_FINISHED)
        ok = answer_output(device, bench->output, size, &result.output, error);
    else if (ok)
        answer_failure(&result);
    launch_result_free(&result);
    return ok;
}

static bool run_all(const Bench *bench, Error *error) {
    Launch launch = {.module = bench->module,
                     .shared_bytes = DYNAMIC_SHARED_BYTES,
                     .checked = bench->checked,
                     .writable = &bench->output,
                     .writable_count = 1,
                     .timeout = TIMEOUT_SECONDS};
    char name[256];
    size_t output_bytes;
    while (scanf("%255s %u %u %u %u %u %u %zu", name, &launch.grid.x, &launch.grid.y,
                 &launch.grid.z, &launch.block.x, &launch.block.y, &launch.block.z,
                 &output_bytes) == 8) {
        launch.kernel = ptx_find_function(bench->ptx, name);
        if (!launch.kernel) return error_set(error, "there is no kernel %s", name);
        launch.is_cooperative = text_starts_with(name, "cooperative_");
        if (!run_one(bench, launch, output_bytes, error)) return false;
    }
    return true;
}

static bool load(Bench *bench, const char *ptx_path, const char *inputs_path, Error *error) {
    Device *device = bench->device;
    Text text = {0}, inputs = {0};
    bool ok = file_read(ptx_path, PTX_MAX_TEXT, &text, error) &&
              (bench->ptx = ptx_parse(text_string(&text), text.length, error)) &&
              file_read(inputs_path, PTX_MAX_TEXT, &inputs, error) &&
              device->ops->alloc(device, OUTPUT_BYTES, &bench->output, error) &&
              device->ops->alloc(device, inputs.length, &bench->inputs, error) &&
              device->ops->write(device, bench->inputs, inputs.chars, NULL, inputs.length, error);
    if (ok) bench->module = device->ops->load(device, bench->ptx);
    text_free(&text);
    text_free(&inputs);
    return ok;
}

static int run(char **words, Error *error) {
    Bench bench = {.device = strcmp(words[2], "gpu") == 0 ? gpu_open(0) : sim_open(error),
                   .checked = strcmp(words[3], "checked") == 0};
    Device *device = bench.device;
    if (!device) return EXIT_SKIPPED;
    int status = EXIT_SKIPPED;
    if (device->ops->info(device, error))
        status = !(load(&bench, words[0], words[1], error) && run_all(&bench, error));
    if (bench.module) device->ops->unload(device, bench.module);
    device->ops->close(device);
    ptx_free(bench.ptx);
    return status;
}

int main(int argc, char **argv) {
    Error error = {0};
    int status = 2;
    if (argc >= 4 && strcmp(argv[1], "compile") == 0)
        status = !compile(argv[2], argv[3], argv + 4, &error);
    else if (argc == 6 && strcmp(argv[1], "run") == 0)
        status = run(argv + 2, &error);
    else
        error_set(&error, "the arguments are explained at the top of launcher.c");
    if (error_is_set(&error)) fprintf(stderr, "%s\n%s", error.message, text_string(&error.notes));
    error_clear(&error);
    return status;
}
