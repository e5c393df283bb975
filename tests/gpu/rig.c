#include "rig.h"

#include <stdio.h>
#include <string.h>

#include "compile/nvrtc.h"
#include "gpu/gpu.h"
#include "sim/sim.h"

Device *device;
Error rig_error;
static Nvrtc *nvrtc;
int rig_architecture = 90;

void rig_open(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "gpu";
    if (argc > 2) cmocka_set_test_filter(argv[2]);
    if (strcmp(name, "gpu") == 0) {
        GpuProbe probe;
        device = gpu_find(0, &probe);
        if (!device) {
            puts(probe.text);
            exit(RIG_SKIPPED);
        }
    } else if (strcmp(name, "sim") == 0 && !(device = sim_open(&rig_error))) {
        exit(EXIT_FAILURE);
    }
    nvrtc = nvrtc_open();
    const DeviceInfo *info = device ? device->ops->info(device, &rig_error) : NULL;
    if (device && !info) {
        puts(rig_error.message);
        exit(EXIT_FAILURE);
    }
    if (info) rig_architecture = info->architecture;
    if (!device && strchr(name, ':'))
        rig_architecture = (int)strtol(strchr(name, ':') + 1, NULL, 10);
}

int rig_close(int status) {
    if (device) device->ops->close(device);
    nvrtc_close(nvrtc);
    error_clear(&rig_error);
    return status;
}

Program rig_compile(const char *before, const char *body, bool debug) {
    Text source = {0};
    text_printf(&source,
                "%s\nextern \"C\" __global__ void k(int *a, int *b, int *u, int n) {\n"
                "const int i = blockIdx.x * blockDim.x + threadIdx.x;\n#line 1\n%s\n}\n",
                before ? before : "", body);
    NvrtcRequest request = {
        .source = source.chars, .name = "test", .architecture = rig_architecture, .debug = debug};
    NvrtcResult result = {0};
    SURELY(nvrtc_compile(nvrtc, &request, &result, &rig_error));
    if (!result.ptx) fail_msg("%s", result.log);
    Program program = {.ptx =
                           ptx_parse(result.ptx, result.ptx ? strlen(result.ptx) : 0, &rig_error)};
    SURELY(program.ptx);
    program.kernel = ptx_find_function(program.ptx, "k");
    if (device) program.module = device->ops->load(device, program.ptx);
    nvrtc_result_free(&result);
    text_free(&source);
    return program;
}

void rig_unload(Program *program) {
    if (program->module) device->ops->unload(device, program->module);
    ptx_free(program->ptx);
}

DeviceAddress rig_alloc(uint64_t bytes) {
    DeviceAddress address = 0;
    SURELY(device->ops->alloc(device, bytes, &address, &rig_error));
    return address;
}

Arguments rig_arguments(void) {
    int counting[RIG_INTS];
    for (int i = 0; i < RIG_INTS; i++) counting[i] = i;
    Arguments arguments = {.n = RIG_INTS};
    arguments.a = rig_alloc(sizeof counting);
    arguments.b = rig_alloc(sizeof counting);
    arguments.u = rig_alloc(sizeof counting);
    SURELY(device->ops->write(device, arguments.a, counting, NULL, sizeof counting, &rig_error));
    SURELY(device->ops->copy(device, arguments.b, arguments.a, sizeof counting, &rig_error));
    return arguments;
}

void rig_free(const Arguments *arguments) {
    device->ops->free(device, arguments->a);
    device->ops->free(device, arguments->b);
    device->ops->free(device, arguments->u);
}

Launch rig_launch(const Program *program, const Arguments *arguments, uint32_t grid,
                  uint32_t block) {
    static DeviceAddress writable[2];
    writable[0] = arguments->a;
    writable[1] = arguments->u;
    return (Launch){.module = program->module,
                    .kernel = program->kernel,
                    .grid = {grid, 1, 1},
                    .block = {block, 1, 1},
                    .params = arguments,
                    .checked = true,
                    .writable = writable,
                    .writable_count = COUNT_OF(writable)};
}

int rig_int_at(DeviceAddress ints, size_t index) {
    int value = 0;
    SURELY(device->ops->read(device, ints + 4 * index, &value, NULL, sizeof value, &rig_error));
    return value;
}
