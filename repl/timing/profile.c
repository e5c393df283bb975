#include "timing/profile.h"

#include "runtime/pressure.h"

typedef struct Profiling {
    EstimateOptions options;
    Estimator *estimator;
} Profiling;

Demand profile_guess_demand(const Kernel *kernel) {
    enum { USUAL_REGISTERS = 32, MOST_REGISTERS = 255 };
    unsigned pressure = pressure_estimate(kernel->module->ptx, kernel->function);
    // Any array is taken to stay in local memory.
    return (Demand){MIN(MAX(pressure, USUAL_REGISTERS), MOST_REGISTERS), .local_bytes = 1};
}

// False if the assembler could not tell, so that the registers are a guess.
static bool find_demand(Runtime *runtime, const Kernel *kernel, EstimateOptions *options) {
    if (options->demand.registers) return true;
    const PtxModule *ptx = kernel->module->ptx;
    Text cubin = {0}, log = {0};
    Error ignored = {0};
    bool is_known =
        compiler_assemble(runtime_compiler(runtime), kernel, options->card->architecture, &cubin,
                          &log, &ignored) &&
        demand_read(ptx, kernel->function, text_string(&log), &options->demand, &ignored);
    error_clear(&ignored);
    text_free(&cubin);
    text_free(&log);
    if (!is_known) options->demand = profile_guess_demand(kernel);
    return is_known;
}

static Observer *watch(void *context, const DiagnosticContext *diagnostics) {
    Profiling *profiling = context;
    estimator_close(profiling->estimator);
    profiling->estimator =
        estimator_open(diagnostics->ptx, diagnostics->launch, &profiling->options);
    return estimator_observer(profiling->estimator);
}

static bool run_sample(Runtime *runtime, LaunchRequest request, Arena *arena, Error *error) {
    Change change = {.runtime = runtime, .policy = KEEP_ALWAYS};
    Replica replica = {.runtime = runtime};
    if (!runtime_info(runtime)->is_simulator) request.replica = &replica;
    bool ok = launch_run(runtime, &request, &change, arena, error);
    change_roll_back(&change, ok ? NULL : error);
    replica_close(&replica);
    return ok;
}

bool profile_estimate(Runtime *runtime, const LaunchRequest *request, EstimateOptions options,
                      Estimate *estimate, Arena *arena, Error *error) {
    if (!runtime_wait_for_device(runtime, error)) return false;
    bool knows_registers = find_demand(runtime, request->kernel, &options);
    Profiling profiling = {.options = options};
    Text unwanted = {0};
    Fault fault = {0};
    LaunchRequest sampled = *request;
    sampled.mode.checking = CHECKING_BOUNDS;
    sampled.may_queue = sampled.may_recall = sampled.is_timed = false;
    sampled.watch = watch;
    sampled.context = &profiling;
    sampled.output = &unwanted;
    sampled.fault = &fault;
    bool ok = run_sample(runtime, sampled, arena, error);
    // A block may have been waiting for one that was left out.
    if (!ok && fault_is_hang(fault.kind)) {
        error_clear(error);
        profiling.options.runs_all = true;
        ok = run_sample(runtime, sampled, arena, error);
    }
    if (ok) estimator_finish(profiling.estimator, estimate, arena);
    if (ok && !knows_registers) estimate->omissions |= OMITS_REGISTERS;
    if (ok && launch_may_have_children(runtime, request->kernel))
        estimate->omissions |= OMITS_CHILD_GRIDS;
    estimator_close(profiling.estimator);
    text_free(&unwanted);
    return ok;
}
