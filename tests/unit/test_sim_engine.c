// How the simulator schedules threads and blocks, and how its launches fail.
#include "base/file.h"
#include "base/interrupt.h"
#include "device/event.h"
#include "support/rig.h"
#include "unit.h"

enum { WORDS = 4096 };

static PtxModule *optimised, *debuggable;

typedef struct Run {
    LaunchResult result;
    DeviceAddress buffer;
    int32_t words[WORDS];
} Run;

static Launch shape(uint32_t blocks, uint32_t threads) {
    return (Launch){
        .grid = {blocks, 1, 1}, .block = {threads, 1, 1}, .checked = true, .timeout = 60};
}

// The result lasts until the next.
static const Run *run_in(const PtxModule *ptx, const char *kernel, Launch launch, int n) {
    static Run run;
    launch_result_free(&run.result);
    memset(run.words, 0, sizeof run.words);
    Rig rig = rig_open(ptx);
    run.buffer = rig_buffer(&rig, run.words, sizeof run.words);
    run.result = rig_launch(&rig, kernel, launch, (uint64_t[]){run.buffer, n});
    RIG_CALL(&rig, read, run.buffer, run.words, NULL, sizeof run.words);
    rig_close(&rig);
    return &run;
}

static void expect_first_word(const char *kernel, Launch launch, int n, int32_t expected) {
    for (int debug = 0; debug < 2; debug++) {
        const Run *run = run_in(debug ? debuggable : optimised, kernel, launch, n);
        assert_int_equal(run->result.status, LAUNCH_FINISHED);
        assert_int_equal(run->words[0], expected);
    }
}

TEST(threads_that_wait_for_each_other_finish) {
    expect_first_word("lock_in_a_warp", shape(3, 300), 0, 900);
    uint32_t chain = 0;
    for (uint32_t thread = 300; thread--;) chain = chain * 3 + thread;
    expect_first_word("hand_down", shape(1, 300), 0, (int32_t)chain);
    expect_first_word("wait_for_later_blocks", shape(100, 40), 0, 100 * 40 * 100);
    expect_first_word("produce_and_consume", shape(2, 64), 10, 2 * 32 * 55);
}

TEST(lanes_meet_again) {
    expect_first_word("meet_from_two_places", shape(1, 320), 0, 320);
    expect_first_word("come_together", shape(1, 320), 3, 320);
    expect_first_word("leave_before_a_barrier", shape(1, 600), 0, 200 * 100);
}

TEST(calls_have_their_own_frames) {
    expect_first_word("call_virtually", shape(2, 40), 0, 2 * (30 * 3 + 10 * 4));
    expect_first_word("recurse", shape(1, 270), 0, 27 * 88);
    expect_first_word("allocate_on_the_stack", shape(1, 10), 1, 3 * 55);
    expect_first_word("exhaust_the_heap", shape(1, 1), 0, 3 * 8);
}

// Hashes what it is told of global memory, in the order of turns.
typedef struct Witness {
    Observer observer;
    uint64_t hash, turns;
} Witness;

static void witness_access(Observer *observer, EventBlock *block, const AccessEvent *event) {
    (void)observer;
    block->state = (void *)((uintptr_t)block->state * 31 + event->low);
}

static void witness_turn(Observer *observer, EventBlock *block) {
    Witness *witness = (Witness *)observer;
    witness->turns += block->rank == witness->turns;
}

static void witness_end(Observer *observer, EventBlock *block) {
    Witness *witness = (Witness *)observer;
    witness->hash = witness->hash * 31 + (uintptr_t)block->state;
}

static Witness watch(const char *threads, int takes_tickets, const Run **run) {
    Witness witness = {.observer = {.spaces = 1 << SPACE_GLOBAL,
                                    .access = witness_access,
                                    .block_turn = witness_turn,
                                    .block_end = witness_end}};
    Launch launch = shape(3000, 64);
    launch.observers = (Observer *[]){&witness.observer};
    launch.observer_count = 1;
    setenv("CUREPL_SIM_THREADS", threads, 1);
    *run = run_in(optimised, "show_the_order", launch, takes_tickets);
    return witness;
}

TEST(host_threads_change_nothing) {
    for (int takes_tickets = 0; takes_tickets < 2; takes_tickets++) {
        const Run *run;
        Witness alone = watch("1", takes_tickets, &run);
        Run expected = *run;
        char *output = mem_strdup(run->result.output.chars);
        assert_memory_equal(output, "0 1 2 3 ", 8);
        assert_int_equal(run->words[1], 3000 * 64 - 1);

        Witness together = watch("5", takes_tickets, &run);
        assert_int_equal(together.turns, 3000);
        assert_int_equal(together.hash, alone.hash);
        run = run_in(optimised, "show_the_order", shape(3000, 64), takes_tickets);
        assert_memory_equal(run->words, expected.words, sizeof expected.words);
        assert_string_equal(run->result.output.chars, output);
        free(output);
    }
}

TEST(a_block_sees_its_own_atomics) {
    setenv("CUREPL_SIM_THREADS", "4", 1);
    const Run *run = run_in(optimised, "read_own_atomics", shape(2000, 32), 20);
    for (size_t block = 0; block < 2000; block++)
        assert_int_equal(run->words[2001 + block], 32 * 20);
}

static const Fault *fault_of(const char *kernel, Launch launch, int n, FaultKind kind) {
    const Run *run = run_in(optimised, kernel, launch, n);
    assert_int_equal(run->result.status, LAUNCH_FAULTED);
    assert_int_equal(run->result.fault.kind, kind);
    return &run->result.fault;
}

// On one host thread, only bundles make blocks run side by side.
static const Run *run_bundled_and_alone(const char *kernel, Dim3 block, int n, Run *alone) {
    Launch launch = {.grid = {2501, 9, 1}, .block = block, .checked = true, .is_serial = true};
    setenv("CUREPL_SIM_THREADS", "1", 1);
    *alone = *run_in(optimised, kernel, launch, n);
    launch.is_serial = false;
    const Run *bundled = run_in(optimised, kernel, launch, n);
    unsetenv("CUREPL_SIM_THREADS");
    assert_false(alone->result.was_parallel);
    assert_true(bundled->result.was_parallel);
    return bundled;
}

static void expect_same_in_bundles(const char *kernel, Dim3 block) {
    Run alone;
    const Run *bundled = run_bundled_and_alone(kernel, block, 1, &alone);
    assert_int_equal(bundled->result.status, LAUNCH_FINISHED);
    assert_int_not_equal(alone.words[100], 0);
    assert_memory_equal(bundled->words, alone.words, sizeof alone.words);
}

static void expect_same_fault_in_bundles(const char *kernel, FaultKind kind, uint32_t thread) {
    Run alone;
    const Run *bundled = run_bundled_and_alone(kernel, (Dim3){32, 1, 1}, 8 * 2501 + 13, &alone);
    const Fault *fault = &bundled->result.fault;
    assert_int_equal(fault->kind, kind);
    assert_memory_equal(&fault->block, (&(Dim3){13, 8, 0}), sizeof(Dim3));
    assert_memory_equal(&fault->thread, (&(Dim3){thread, 0, 0}), sizeof(Dim3));
    assert_int_equal(fault->thread_count, alone.result.fault.thread_count);
    assert_int_equal(fault->address, alone.result.fault.address);
    assert_int_equal(bundled->result.places.count, alone.result.places.count);
}

TEST(bundles_change_nothing) {
    expect_same_in_bundles("work_apart", (Dim3){32, 1, 1});
    expect_same_in_bundles("work_apart", (Dim3){24, 4, 1});
    expect_same_in_bundles("work_together", (Dim3){32, 1, 1});
    expect_same_in_bundles("work_together", (Dim3){8, 8, 1});
    expect_same_fault_in_bundles("overrun_late", FAULT_OUT_OF_BOUNDS, 7);
    expect_same_fault_in_bundles("hang_late", FAULT_DEADLOCK, 0);
}

TEST(one_stray_index_is_found_among_good_ones) {
    const Run *run = run_in(optimised, "gather_with_a_stray", shape(1, 200), 1005);
    assert_int_equal(run->result.status, LAUNCH_FINISHED);
    assert_int_equal(run->words[2077], 25);
    const int strays[] = {-1, WORDS, INT32_MAX, INT32_MIN};
    for (size_t i = 0; i < COUNT_OF(strays); i++) {
        run = run_in(optimised, "gather_with_a_stray", shape(1, 200), strays[i]);
        assert_int_equal(run->result.fault.thread.x, 77);
        assert_int_equal(run->result.fault.thread_count, 1);
        assert_int_equal(run->result.fault.address, run->buffer + 4 * (int64_t)strays[i]);
    }
}

static void expect_overrun(const char *kernel, int n, MemorySpace space, int64_t offset,
                           uint32_t thread, uint64_t count) {
    const Fault *fault = fault_of(kernel, shape(1, 8), n, FAULT_OUT_OF_BOUNDS);
    assert_int_equal(fault->space, space);
    assert_non_null(fault->symbol);
    assert_int_equal(fault->address, offset);
    assert_int_equal(fault->thread.x, thread);
    assert_int_equal(fault->thread_count, count);
}

TEST(an_overrun_names_its_first_thread) {
    setenv("CUREPL_SIM_THREADS", "3", 1);
    const Run *run = run_in(optimised, "overrun_global", shape(2000, 256), 6);
    assert_int_equal(run->result.fault.address, run->buffer + sizeof run->words);
    assert_int_equal(run->result.fault.block.x, 15);
    assert_int_equal(run->result.fault.thread.x, 250);
    assert_int_equal(run->result.fault.thread_count, (1 << WAVE_THREAD_BITS) - (WORDS - 6));

    expect_overrun("overrun_shared", 27, SPACE_SHARED, 128, 5, 3);
    expect_overrun("overrun_shared", -2, SPACE_SHARED, -8, 0, 2);
    expect_overrun("overrun_shared", 1 << 20, SPACE_SHARED, 4 << 20, 0, 8);
    expect_overrun("overrun_local", 1, SPACE_LOCAL, 32, 7, 1);
    expect_overrun("overrun_constant", 2, SPACE_CONSTANT, 32, 6, 2);
}

TEST(other_faults_have_their_kinds) {
    assert_int_equal(fault_of("misalign", shape(1, 8), 2, FAULT_MISALIGNED)->thread_count, 4);
    fault_of("use_after_free", shape(1, 1), 0, FAULT_OUT_OF_BOUNDS);
    fault_of("recurse", shape(1, 2), 100000, FAULT_STACK_OVERFLOW);
    fault_of("allocate_on_the_stack", shape(1, 2), 100000, FAULT_STACK_OVERFLOW);
    fault_of("fault_with_the_lock", shape(2, 2), WORDS, FAULT_OUT_OF_BOUNDS);
    assert_int_equal(
        fault_of("wait_at_two_barriers", shape(2, 64), 0, FAULT_DEADLOCK)->thread_count, 128);
    const Fault *stray = fault_of("sample", shape(1, 1), 7, FAULT_BAD_HANDLE);
    assert_int_equal(stray->address, 7);
    assert_int_equal(stray->instruction->opcode, PTX_OP_TEX);

    Launch launch = shape(1, 1);
    launch.writable = (DeviceAddress[]){0};
    fault_of("overrun_global", launch, 0, FAULT_NOT_WRITABLE);
}

TEST(a_host_address_leads_nowhere) {
    static int victim;
    const int *address = &victim;
    Rig rig = rig_open(optimised);
    Launch unchecked = {.grid = {1, 1, 1}, .block = {1, 1, 1}};
    LaunchResult result = rig_launch(&rig, "point_anywhere", unchecked,
                                     (uint64_t[]){rig_buffer(&rig, &address, sizeof address), 0});
    assert_int_equal(result.fault.address, (uintptr_t)&victim);
    assert_int_equal(victim, 0);
    launch_result_free(&result);
    rig_close(&rig);
}

TEST(written_flags_follow_stores_and_copies) {
    Rig rig = rig_open(optimised);
    DeviceAddress buffer = rig_buffer(&rig, NULL, 64), copy = rig_buffer(&rig, (char[64]){0}, 64);
    RIG_CALL(&rig, fill, buffer + 32, &(int32_t){7}, 4, 2);
    LaunchResult result = rig_launch(&rig, "read_next", shape(1, 5), (uint64_t[]){buffer, 8});
    assert_int_equal(result.unwritten.count, 1);
    assert_int_equal(result.unwritten.items->address, buffer + 40);
    assert_int_equal(result.unwritten.items->thread_count, 3);

    uint8_t bytes[64], flags[64];
    RIG_CALL(&rig, copy, copy, buffer, 48);
    RIG_CALL(&rig, read, copy, bytes, flags, 64);
    for (size_t i = 0; i < 64; i++)
        assert_int_equal(flags[i], i < 20 || (i >= 32 && i < 40) || i >= 48);
    assert_int_equal(bytes[4], 7);
    launch_result_free(&result);
    rig_close(&rig);
}

static void press_control_c(void *receiver, uint64_t done, uint64_t total) {
    (void)done;
    *(uint64_t *)receiver = total;
    interrupt_raise();
}

TEST(an_endless_launch_can_be_stopped) {
    Launch launch = shape(3, 40);
    launch.timeout = 0.1;
    const Run *run = run_in(optimised, "spin", launch, 0);
    assert_int_equal(run->result.status, LAUNCH_TIMED_OUT);
    assert_true(run->result.places.count > 0);
    assert_string_equal(run->result.places.items->instruction->function->name, "spin");

    uint64_t total = 0;
    launch = shape(3, 40);
    launch.progress = (Progress){press_control_c, &total};
    run = run_in(optimised, "spin", launch, 0);
    interrupt_clear();
    assert_int_equal(run->result.status, LAUNCH_INTERRUPTED);
    assert_int_equal(total, 3);
}

int main(void) {
    Text source = {0};
    Error error = {0};
    bool is_read = file_read("test_sim_engine.cu", 1 << 20, &source, &error);
    rig_require(is_read, error.message);
    optimised = rig_compile(source.chars, false);
    debuggable = rig_compile(source.chars, true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_that_wait_for_each_other_finish),
        cmocka_unit_test(lanes_meet_again),
        cmocka_unit_test(calls_have_their_own_frames),
        cmocka_unit_test(host_threads_change_nothing),
        cmocka_unit_test(a_block_sees_its_own_atomics),
        cmocka_unit_test(bundles_change_nothing),
        cmocka_unit_test(one_stray_index_is_found_among_good_ones),
        cmocka_unit_test(an_overrun_names_its_first_thread),
        cmocka_unit_test(other_faults_have_their_kinds),
        cmocka_unit_test(a_host_address_leads_nowhere),
        cmocka_unit_test(written_flags_follow_stores_and_copies),
        cmocka_unit_test(an_endless_launch_can_be_stopped),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ptx_free(optimised);
    ptx_free(debuggable);
    text_free(&source);
    return failures;
}
