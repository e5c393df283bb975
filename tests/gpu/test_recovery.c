// What only a GPU has: hardware faults, lost workers, stopping a kernel, and timing.
#include <signal.h>
#include <string.h>
#include <sys/time.h>

#include "base/interrupt.h"
#include "gpu/state.h"
#include "rig.h"

// No test may leave a kernel running for ever, whatever becomes of the code that should stop it.
#define SPIN "for (long long end = clock64() + 8000000000; clock64() < end;) {}"

static pid_t worker(void) {
    return ((Gpu *)device)->link.process.pid;
}

static LaunchResult run(const Launch *launch, LaunchStatus status) {
    LaunchResult result = {0};
    SURELY(device->ops->launch(device, launch, &result, &rig_error));
    assert_int_equal(result.status, status);
    return result;
}

// `b` is never writable, so it must have come through whatever happened.
static void assert_works(const Arguments *arguments) {
    Program program = rig_compile(NULL, "if (i < n) a[i] = 2 * b[i];", false);
    Launch launch = rig_launch(&program, arguments, 4, 256);
    LaunchResult result = run(&launch, LAUNCH_FINISHED);
    assert_int_equal(result.unwritten.count, 0);
    assert_int_equal(rig_int_at(arguments->a, 999), 1998);
    launch_result_free(&result);
    rig_unload(&program);
}

static LaunchResult survive(const char *body, bool checked, uint32_t grid, double timeout,
                            LaunchStatus status) {
    Arguments arguments = rig_arguments();
    Program program = rig_compile(NULL, body, false);
    Launch launch = rig_launch(&program, &arguments, grid, 64);
    launch.checked = checked;
    launch.timeout = timeout;
    if (status == LAUNCH_INTERRUPTED)
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {.tv_sec = 1}}, NULL);
    LaunchResult result = run(&launch, status);
    interrupt_clear();
    assert_works(&arguments);
    rig_unload(&program);
    rig_free(&arguments);
    return result;
}

TEST(a_hardware_fault_costs_only_the_worker) {
    pid_t before = worker();
    LaunchResult result = survive("((int *)(size_t)n)[i] = 1;", false, 1, 0, LAUNCH_FAULTED);
    assert_non_null(strstr(result.fault.message, "illegal memory access"));
    assert_int_not_equal(worker(), before);
    launch_result_free(&result);
}

TEST(an_unchecked_assert_is_told_with_what_was_printed) {
    LaunchResult result = survive("if (!i) printf(\"first\\n\");\n__syncthreads(); assert(n < 5);",
                                  false, 1, 0, LAUNCH_FAULTED);
    assert_int_equal(result.fault.kind, FAULT_ASSERT);
    assert_string_equal(result.fault.message, "n < 5");
    assert_string_equal(text_string(&result.output), "first\n");
    launch_result_free(&result);
}

TEST(a_checked_loop_stops_in_place_and_says_where) {
    pid_t before = worker();
    LaunchResult result = survive("if (i >= 70) " SPIN, true, 2, 0.1, LAUNCH_TIMED_OUT);
    assert_int_equal(worker(), before);
    assert_int_equal(result.places.count, 1);
    assert_int_equal(result.places.items->thread.x, 6);
    assert_int_equal(result.places.items->thread_count, 58);
    launch_result_free(&result);
}

TEST(a_huge_grid_stops_and_says_where) {
    LaunchResult result =
        survive("if (blockIdx.x < 20000) " SPIN, true, INT32_MAX, 0, LAUNCH_INTERRUPTED);
    assert_int_equal(result.places.count, 1);
    launch_result_free(&result);
}

TEST(an_unchecked_loop_is_ended_with_its_worker) {
    LaunchResult result = survive(SPIN, false, 1, 0, LAUNCH_INTERRUPTED);
    launch_result_free(&result);
}

TEST(threads_that_wait_for_a_faulted_one_are_stopped) {
    LaunchResult result = survive("if (i < 32) a[n] = 1; else " SPIN, true, 1, 0, LAUNCH_FAULTED);
    assert_int_equal(result.fault.kind, FAULT_OUT_OF_BOUNDS);
    assert_int_equal(result.places.count, 1);
    launch_result_free(&result);
}

TEST(a_barrier_for_the_whole_grid_needs_a_cooperative_launch) {
    Arguments arguments = rig_arguments();
    Program program = rig_compile("#include <cooperative_groups.h>",
                                  "cooperative_groups::this_grid().sync();", false);
    Launch launch = rig_launch(&program, &arguments, 2, 64);
    LaunchResult result = run(&launch, LAUNCH_FAULTED);
    assert_int_equal(result.fault.kind, FAULT_TRAP);
    launch_result_free(&result);
    launch.is_cooperative = true;
    result = run(&launch, LAUNCH_FINISHED);
    launch_result_free(&result);
    rig_unload(&program);
    rig_free(&arguments);
}

TEST(a_killed_worker_is_replaced_unnoticed) {
    Arguments arguments = rig_arguments();
    Program program = rig_compile(NULL, "if (i < 10) a[i] += 5, u[i] = 1;", false);
    Launch launch = rig_launch(&program, &arguments, 1, 32);
    for (int round = 0; round < 3; round++) {
        if (round) kill(worker(), SIGKILL);
        LaunchResult result = run(&launch, LAUNCH_FINISHED);
        launch_result_free(&result);
    }
    kill(worker(), SIGKILL);
    int values[2];
    uint8_t written[sizeof values];
    SURELY(device->ops->read(device, arguments.u + 36, values, written, sizeof values, &rig_error));
    assert_true(values[0] == 1 && written[3] && !written[4]);
    kill(worker(), SIGKILL);
    device->ops->free(device, rig_alloc(100 << 20));
    assert_int_equal(rig_int_at(arguments.a, 1), 16);
    rig_unload(&program);
    rig_free(&arguments);
}

TEST(a_block_with_too_many_registers_is_refused) {
    Arguments arguments = rig_arguments();
    Program program = rig_compile(
        NULL,
        "int v[100];\n#pragma unroll\nfor (int j = 0; j < 100; j++) v[j] = ((volatile int "
        "*)b)[j];\n"
        "#pragma unroll\nfor (int j = 0; j < 100; j++) ((volatile int *)a)[j] = v[99 - j];",
        false);
    Launch launch = rig_launch(&program, &arguments, 1, 1024);
    LaunchResult result = {0};
    assert_false(device->ops->launch(device, &launch, &result, &rig_error));
    assert_non_null(strstr(rig_error.message, "too many resources"));
    error_clear(&rig_error);
    rig_unload(&program);
    rig_free(&arguments);
}

TEST(timed_runs_each_start_from_what_is_restored) {
    enum { RUNS = 150 };
    Arguments arguments = rig_arguments();
    Program program = rig_compile(NULL, "a[1] += 10; u[0] += 1;", false);
    Launch launch = rig_launch(&program, &arguments, 1, 1);
    double seconds[RUNS] = {0};
    TimingRestore restore = {arguments.a, arguments.b, 8};
    Timing timing = {true, RUNS, seconds, &restore, 1};
    LaunchResult result = {0};
    SURELY(device->ops->time_launch(device, &launch, &timing, &result, &rig_error));
    assert_int_equal(rig_int_at(arguments.a, 1), 11);
    assert_int_equal(rig_int_at(arguments.u, 0), RUNS);
    for (int i = 0; i < RUNS; i++) assert_true(seconds[i] > 0);
    for (int way = 0; way < 6; way++) {
        seconds[2] = 0;
        SURELY(device->ops->time_copy(device, way / 2, way % 2, 1 << 20,
                                      &(Timing){.count = 3, .seconds = seconds}, &rig_error));
        assert_true(seconds[2] > 0);
    }
    launch_result_free(&result);
    rig_unload(&program);
    rig_free(&arguments);
}

static void on_alarm(int number) {
    (void)number;
    interrupt_raise(); // NOLINT(bugprone-signal-handler): it only sets a flag
}

int main(int argc, char **argv) {
    rig_open(argc, argv);
    signal(SIGALRM, on_alarm);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hardware_fault_costs_only_the_worker),
        cmocka_unit_test(an_unchecked_assert_is_told_with_what_was_printed),
        cmocka_unit_test(a_checked_loop_stops_in_place_and_says_where),
        cmocka_unit_test(a_huge_grid_stops_and_says_where),
        cmocka_unit_test(an_unchecked_loop_is_ended_with_its_worker),
        cmocka_unit_test(threads_that_wait_for_a_faulted_one_are_stopped),
        cmocka_unit_test(a_barrier_for_the_whole_grid_needs_a_cooperative_launch),
        cmocka_unit_test(a_killed_worker_is_replaced_unnoticed),
        cmocka_unit_test(a_block_with_too_many_registers_is_refused),
        cmocka_unit_test(timed_runs_each_start_from_what_is_restored),
    };
    return rig_close(cmocka_run_group_tests(tests, NULL, NULL));
}
