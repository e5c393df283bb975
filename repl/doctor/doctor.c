#include "doctor/doctor.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "commands/interpreter.h"
#include "compile/toolkit.h"
#include "gpu/gpu.h"
#include "hostbuild/toolchain.h"
#include "view/view.h"

#define VERSION_ARGS(version) (version) / 1000, (version) % 1000 / 10

typedef enum Verdict { FINE, NOTE, PROBLEM } Verdict;

// A part of CUDA: as an extra of NVIDIA's cuda-toolkit wheel, and as conda-forge names it.
typedef struct Package {
    const char *wheel_13, *wheel_12, *conda;
} Package;

typedef struct Doctor {
    Text *report;
    Arena arena;
    Toolkit toolkit;
    GpuProbe probe;
    const DeviceInfo *card; // or NULL
    Error card_error;       // why one that is there does not answer
    int problems;
} Doctor;

// `lines` go under the row before them.
static void add_detail(Doctor *doctor, const char *lines) {
    for (size_t length; *lines; lines += length + (lines[length] == '\n')) {
        length = strcspn(lines, "\n");
        text_printf(doctor->report, "%9s%.*s\n", "", (int)length, lines);
    }
}

PRINTF_LIKE(3, 4) static void add_row(Doctor *doctor, Verdict verdict, const char *format, ...) {
    static const char *const words[] = {[FINE] = "ok", [NOTE] = "note", [PROBLEM] = "PROBLEM"};
    doctor->problems += verdict == PROBLEM;
    text_printf(doctor->report, "%-9s", words[verdict]);
    va_list args;
    va_start(args, format);
    text_vprintf(doctor->report, format, args);
    va_end(args);
    text_putc(doctor->report, '\n');
}

static void add_error(Doctor *doctor, const char *subject, Error *error) {
    add_row(doctor, PROBLEM, "%s: %s", subject, error->message);
    add_detail(doctor, text_string(&error->notes));
    error_clear(error);
}

// The parts must come from where NVRTC did, and be of its release, or they are not found.
static void advise_package(Doctor *doctor, Package package) {
    const Toolkit *toolkit = &doctor->toolkit;
    const char *advice = "Install the whole CUDA toolkit to get it.";
    if (strstr(toolkit->library, "-packages/nvidia/"))
        advice = arena_printf(&doctor->arena, "pip install 'cuda-toolkit[%s]==%d.%d.*'",
                              toolkit->version >= 13000 ? package.wheel_13 : package.wheel_12,
                              VERSION_ARGS(toolkit->version));
    else if (strstr(toolkit->found_by, "conda"))
        advice = arena_printf(&doctor->arena, "conda install -c conda-forge %s", package.conda);
    add_detail(doctor, advice);
}

static const char *find_header(Doctor *doctor, const char *name) {
    VEC_EACH (folder, &doctor->toolkit.includes) {
        const char *path = arena_printf(&doctor->arena, "%s/%s", *folder, name);
        if (access(path, R_OK) == 0) return path;
    }
    return NULL;
}

// 0 if it cannot be told.
static int headers_version(Doctor *doctor) {
    static const char definition[] = "#define CUDA_VERSION ";
    const char *path = find_header(doctor, "cuda.h");
    Text contents = {0};
    Error ignored = {0};
    if (path) file_read(path, 16 << 20, &contents, &ignored);
    const char *found = strstr(text_string(&contents), definition);
    int version = found ? (int)strtol(found + strlen(definition), NULL, 10) : 0;
    error_clear(&ignored);
    text_free(&contents);
    return version;
}

static void examine_headers(Doctor *doctor) {
    static const struct {
        const char *name, *needed_for;
        Package package;
    } headers[] = {
        {"cuda_fp16.h", "half and bfloat16", {"cudart", "cudart", "cuda-cudart-dev"}},
        {"crt/mma.h", "wmma", {"crt", "nvcc", "cuda-crt"}},
        {"cub/cub.cuh", "CUB and cooperative groups", {"cccl", "cccl", "cuda-cccl"}},
        {"curand_kernel.h", "cuRAND", {"curand", "curand", "libcurand-dev"}},
    };
    int version = headers_version(doctor);
    bool agree = !version || version / 1000 == doctor->toolkit.version / 1000;
    if (version)
        add_row(doctor, agree ? FINE : PROBLEM, "headers of CUDA %d.%d", VERSION_ARGS(version));
    VEC_EACH (folder, &doctor->toolkit.includes) add_detail(doctor, *folder);
    if (!agree) add_detail(doctor, "They do not match NVRTC. Install both from one CUDA release.");
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        if (find_header(doctor, headers[i].name)) continue;
        add_row(doctor, NOTE, "no <%s>, which kernels need for %s", headers[i].name,
                headers[i].needed_for);
        advise_package(doctor, headers[i].package);
    }
}

// The one that a session takes: the first that serves the card, or else the first.
static bool find_toolkit(Doctor *doctor, Error *error) {
    const DeviceInfo *card = doctor->card;
    int newest = card ? toolkit_newest_for(card->architecture, card->driver_version) : TOOLKIT_ANY;
    if (toolkit_find(&doctor->toolkit, newest, error)) return true;
    error_clear(error);
    toolkit_free(&doctor->toolkit);
    return toolkit_find(&doctor->toolkit, TOOLKIT_ANY, error);
}

static bool examine_toolkit(Doctor *doctor) {
    Toolkit *toolkit = &doctor->toolkit;
    Error error = {0};
    if (!find_toolkit(doctor, &error)) {
        add_error(doctor, "NVRTC", &error);
        return false;
    }
    add_row(doctor, FINE, "NVRTC %d.%d, found through %s", VERSION_ARGS(toolkit->version),
            toolkit->found_by);
    add_detail(doctor, toolkit->library);
    const char *home = getenv("CUDA_HOME");
    if (home && *home && strcmp(toolkit->found_by, "CUDA_HOME") != 0)
        add_row(doctor, NOTE, "CUDA_HOME is %s, which has no NVRTC %s", home,
                toolkit->newest_major < 13 ? "12, as this GPU needs" : "12 or 13");
    if (!toolkit->builtins) {
        add_row(doctor, PROBLEM, "no libnvrtc-builtins beside NVRTC");
        advise_package(doctor, (Package){"nvrtc", "nvrtc", "cuda-nvrtc"});
    }
    examine_headers(doctor);
    return true;
}

// The kernel's text is new each time, so that NVRTC compiles it and no cache answers.
static void try_kernel(Doctor *doctor, const char *device) {
    const char *script =
        arena_printf(&doctor->arena,
                     "__global__ void add_%d(int *a, int b) { *a += b; }\n"
                     "alloc int a[] = {40}; add_%d<<<1, 1>>>(a, 2); expect a[0] == 42\n",
                     (int)getpid(), (int)getpid());
    char *errors = NULL;
    size_t length;
    FILE *stream = open_memstream(&errors, &length);
    View *view = view_open(&(ViewOptions){.out = stream, .err = stream, .format = VIEW_CSV});
    Error error = {0};
    Interpreter *interpreter =
        interpreter_open(&(InterpreterOptions){.device = device}, view, &error);
    Source source = {"<doctor>", script, strlen(script), 0};
    bool works = interpreter && interpreter_run_source(interpreter, &source) == RUN_OK;
    if (interpreter) interpreter_close(interpreter);
    if (error_is_set(&error)) view_error(view, &error);
    view_close(view);
    fclose(stream);
    add_row(doctor, works ? FINE : PROBLEM, "a kernel %s on the %s", works ? "runs" : "fails",
            strcmp(device, "sim") ? "GPU" : "simulator");
    if (!works) add_detail(doctor, errors);
    error_clear(&error);
    free(errors);
}

static bool has_compiler_for(Doctor *doctor, const DeviceInfo *card) {
    if (doctor->toolkit.version / 1000 <=
        toolkit_newest_for(card->architecture, card->driver_version))
        return true;
    Error error = {0};
    toolkit_refuse(card->architecture, card->driver_version, &error);
    add_error(doctor, "kernels run on the simulator", &error);
    return false;
}

// Whether it can be used.
static bool examine_gpu(Doctor *doctor, bool was_asked_for) {
    const DeviceInfo *card = doctor->card;
    if (!doctor->probe.found) {
        add_row(doctor, was_asked_for ? PROBLEM : NOTE, "no GPU: %s", doctor->probe.text);
        add_detail(doctor, "The simulator needs none. If there is a card, see that `nvidia-smi` "
                           "lists it.");
        return false;
    }
    if (!card) {
        add_error(doctor, doctor->probe.text, &doctor->card_error);
        return false;
    }
    add_row(doctor, FINE, "%s (sm_%d), with a driver for CUDA %d.%d", card->name,
            card->architecture, VERSION_ARGS(card->driver_version));
    if (!has_compiler_for(doctor, card)) return false;
    if (card->has_watchdog)
        add_row(doctor, NOTE,
                "it drives a display, whose watchdog ends any kernel that takes seconds");
    return true;
}

// Its worker ends before the trial's starts, since a card in exclusive mode serves only one.
static void meet_card(Doctor *doctor, const char *name) {
    const char *number = strchr(name, ':');
    Device *device = gpu_find(number ? (int)strtol(number + 1, NULL, 10) : 0, &doctor->probe);
    if (!device) return;
    const DeviceInfo *info = device->ops->info(device, &doctor->card_error);
    if (info) {
        DeviceInfo *card = arena_copy(&doctor->arena, info, sizeof *info);
        card->name = arena_strdup(&doctor->arena, info->name);
        doctor->card = card;
    }
    device->ops->close(device);
}

static void examine_toolchain(Doctor *doctor) {
    Toolchain toolchain;
    Error error = {0};
    if (toolchain_find(&toolchain, doctor->toolkit.newest_major, &error)) {
        add_row(doctor, FINE, "whole programs are built with %s", toolchain.cxx);
        if (!toolchain.nvcc) add_row(doctor, NOTE, "no nvcc, which programs need for Thrust");
    } else {
        add_row(doctor, NOTE, "%s", error.message);
        add_detail(doctor, text_string(&error.notes));
    }
    error_clear(&error);
    toolchain_free(&toolchain);
}

static void examine_history(Doctor *doctor) {
    char *folder = file_user_folder("XDG_STATE_HOME", ".local/state");
    if (folder && access(folder, W_OK) == 0) {
        add_row(doctor, FINE, "the history is kept in %s", folder);
    } else {
        add_row(doctor, NOTE, "the history cannot be kept between runs");
        add_detail(doctor, "Set XDG_STATE_HOME to a folder that you can write to.");
    }
    free(folder);
}

bool doctor_examine(const char *device, Text *report) {
    Doctor doctor = {.report = report};
    bool wants_gpu = strcmp(device, "sim") != 0;
    bool was_asked_for = strcmp(device, "auto") != 0;
    if (wants_gpu) meet_card(&doctor, device);
    bool compiles = examine_toolkit(&doctor);
    if (compiles) try_kernel(&doctor, "sim");
    if (wants_gpu && examine_gpu(&doctor, was_asked_for) && compiles)
        try_kernel(&doctor, was_asked_for ? device : "gpu");
    if (compiles) examine_toolchain(&doctor);
    examine_history(&doctor);
    if (doctor.problems)
        text_printf(report, "\n%d problem%s to mend.\n", doctor.problems,
                    text_plural(doctor.problems));
    else
        text_puts(report, "\ncurepl " CUREPL_VERSION " is ready.\n");
    toolkit_free(&doctor.toolkit);
    arena_free(&doctor.arena);
    return !doctor.problems;
}
