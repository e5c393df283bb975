// Every instruction that the engine has its own code for gives what the reference semantics give:
// with each instruction set, and whether its sources are uniform, affine or different in each lane.
#include <math.h>

#include "sim/semantics/real.h"
#include "sim/semantics/semantics.h"
#include "sim/simd/simd.h"
#include "support/rig.h"
#include "unit.h"

enum { THREADS = 120, ROUNDS = 120, SOURCES = 3 };

typedef struct Case {
    char name[32];
    unsigned result_bits, source_bits[SOURCES], source_count; // 1 bit: a predicate
} Case;

// Each source is base + x * threadIdx.x + y * threadIdx.y, or a word of its own if `scatters`.
typedef struct Inputs {
    uint64_t first, end; // the threads that run the instruction
    struct {
        uint64_t base, x, y, scatters;
    } sources[SOURCES];
    uint64_t own[SOURCES][THREADS];
} Inputs;

static uint64_t random_bits(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return state ^ state >> 29;
}

static uint64_t edge_value(void) {
    static const uint64_t edges[] = {0,
                                     0,
                                     0,
                                     32,
                                     64,
                                     256,
                                     0x8000,
                                     0x10000,
                                     0x80000000,
                                     0x100000000,
                                     0x8000000000000000,
                                     0x3F800000,
                                     0xBF000000,
                                     0x40200000,
                                     0x00800000,
                                     0x4F000000,
                                     0xCF000000,
                                     0x7F800000,
                                     0xFF800000,
                                     0x3FF0000000000000,
                                     0x7FF0000000000000,
                                     0xFFF0000000000000,
                                     0x0010000000000000,
                                     0x3C003C00,
                                     0x7BFF0400,
                                     0x477FF000,
                                     0x33000000,
                                     0xC3000000,
                                     0x41DFFFFFFFC00000};
    uint64_t edge = edges[random_bits() % COUNT_OF(edges)], way = random_bits() % 8;
    return way == 0  ? random_bits()
           : way < 4 ? edge
                     : edge + random_bits() % (way < 7 ? 9 : 200) - 4;
}

static Inputs make_inputs(unsigned round) {
    static const int64_t strides[] = {1, 1, 1, -1, 2, 4, -8, 24, 64, 1 << 28, INT64_C(1) << 60};
    Inputs inputs = {.end = THREADS};
    // One unusual lane may send all to the reference, so many rounds have only a few.
    if (round < 60 ? round > 5 : round % 3 == 0) {
        inputs.first = random_bits() % THREADS;
        inputs.end = inputs.first + 1 + random_bits() % (round < 60 ? 3 : 40);
    }
    for (size_t i = 0; i < SOURCES; i++) {
        inputs.sources[i].scatters = round < 60 && random_bits() % 4;
        for (size_t t = 0; t < THREADS; t++) inputs.own[i][t] = edge_value();
        if (inputs.sources[i].scatters) continue;
        inputs.sources[i].base = edge_value();
        if (random_bits() % 4 < (i ? 1U : 3U))
            inputs.sources[i].x = strides[random_bits() % COUNT_OF(strides)];
        if (random_bits() % 6 == 0)
            inputs.sources[i].y = strides[random_bits() % COUNT_OF(strides)];
    }
    return inputs;
}

static char register_class(unsigned bits) {
    return bits == 1 ? 'p' : bits == 64 ? 'w' : 'n';
}

static void put_source(Text *text, size_t i) {
    size_t at = offsetof(Inputs, sources) + i * 32;
    text_printf(text, "ld.v2.u64 {%%a, %%b}, [%%in+%zu];", at);
    text_printf(text, "mad.lo.s64 %%w%zu, %%x, %%b, %%a; ld.v2.u64 {%%a, %%b}, [%%in+%zu];", i,
                at + 16);
    text_printf(text, "mad.lo.s64 %%w%zu, %%y, %%a, %%w%zu; setp.ne.s64 %%q, %%b, 0;", i, i);
    text_printf(text, "mad.lo.s64 %%a, %%t, 8, %%in; @%%q ld.u64 %%w%zu, [%%a+%zu];", i,
                offsetof(Inputs, own) + i * THREADS * 8);
    text_printf(text,
                "cvt.u32.u64 %%n%zu, %%w%zu; and.b64 %%a, %%w%zu, 1; setp.ne.s64 %%p%zu, %%a, 0;\n",
                i, i, i, i);
}

static PtxModule *make_kernel(const Case *test) {
    Text text = {0};
    text_puts(&text,
              ".version 9.0 .target sm_90 .address_size 64\n"
              ".entry k(.param .u64 in, .param .u64 out) {\n"
              ".reg .b64 %w<4>, %in, %x, %y, %t, %a, %b; .reg .b32 %n<4>; .reg .pred %p<4>, %q;\n"
              "ld.param.u64 %in, [in]; cvt.u64.u32 %x, %tid.x; cvt.u64.u32 %y, %tid.y;\n"
              "cvt.u64.u32 %a, %ntid.x; mad.lo.s64 %t, %y, %a, %x; ld.v2.u64 {%a, %b}, [%in];\n"
              "setp.lt.u64 %q, %t, %a; @%q ret; setp.ge.u64 %q, %t, %b; @%q ret;\n");
    for (size_t i = 0; i < SOURCES; i++) put_source(&text, i);
    text_printf(&text, "%s %%%c3", test->name, register_class(test->result_bits));
    for (size_t i = 0; i < test->source_count; i++)
        text_printf(&text, ", %%%c%zu", register_class(test->source_bits[i]), i);
    text_puts(&text, test->result_bits == 1   ? "; selp.b64 %w3, 1, 0, %p3"
                     : test->result_bits < 64 ? "; cvt.u64.u32 %w3, %n3"
                                              : "; not.pred %q, %q");
    text_puts(&text,
              "; ld.param.u64 %a, [out]; mad.lo.s64 %a, %t, 8, %a; st.u64 [%a], %w3; ret; }");
    PtxModule *ptx = rig_parse(text.chars);
    text_free(&text);
    return ptx;
}

static void check_round(const Case *test, const Semantics *semantics, const Inputs *inputs,
                        Dim3 block, const uint64_t *actual) {
    for (uint64_t t = inputs->first; t < MIN(inputs->end, THREADS); t++) {
        uint64_t in[SOURCES + 1] = {0}, expected;
        for (size_t i = 0; i < SOURCES; i++) {
            in[i] = inputs->sources[i].scatters
                        ? inputs->own[i][t]
                        : inputs->sources[i].base + inputs->sources[i].x * (t % block.x) +
                              inputs->sources[i].y * (t / block.x);
            if (test->source_bits[i] == 1) in[i] &= 1;
        }
        semantics->lane(semantics, in, &expected);
        // A conversion fills a wider register, and other results have only their own bits.
        bool is_short = strncmp(test->name, "cvt", 3) != 0 && !strstr(test->name, "wide") &&
                        strstr(test->name, "16") && !strstr(test->name, "x2");
        unsigned bits = MIN(test->result_bits, is_short ? 16 : 64);
        if ((expected ^ actual[t]) << (64 - bits))
            fail_msg("%s of %lx, %lx, %lx in thread %lu gives %lx, not %lx", test->name, in[0],
                     in[1], in[2], t, actual[t], expected);
    }
}

static Semantics decode_case(const PtxModule *ptx) {
    const PtxFunction *kernel = ptx->functions[0];
    Semantics semantics;
    assert_true(semantics_decode(&kernel->instructions[kernel->instruction_count - 6], &semantics));
    return semantics;
}

static void check_case(const Case *test) {
    PtxModule *ptx = make_kernel(test);
    Semantics semantics = decode_case(ptx);
    Rig rig = rig_open(ptx);
    uint64_t actual[THREADS];
    const uint64_t arguments[] = {rig_buffer(&rig, NULL, sizeof(Inputs)),
                                  rig_buffer(&rig, NULL, sizeof actual)};
    for (unsigned round = 0; round < ROUNDS; round++) {
        Inputs inputs = make_inputs(round);
        Dim3 block = round % 2 ? (Dim3){THREADS, 1, 1} : (Dim3){24, THREADS / 24, 1};
        RIG_CALL(&rig, write, arguments[0], &inputs, NULL, sizeof inputs);
        LaunchResult result =
            rig_launch(&rig, "k", (Launch){.grid = {1, 1, 1}, .block = block}, arguments);
        if (result.status != LAUNCH_FINISHED) fail_msg("%s: %s", test->name, result.fault.message);
        launch_result_free(&result);
        RIG_CALL(&rig, read, arguments[1], actual, NULL, sizeof actual);
        check_round(test, &semantics, &inputs, block, actual);
    }
    rig_close(&rig);
    ptx_free(ptx);
}

// An instruction on floats, with and without .ftz.
static void check_forms(Case test) {
    check_case(&test);
    char *end = strrchr(test.name, '.'), *types = strncmp(test.name, "cvt", 3) == 0 ? end - 4 : end;
    if (strcmp(end, ".f32") != 0 || strstr(test.name, "ftz") || strstr(test.name, "copysign") ||
        strstr(test.name, "16"))
        return;
    memmove(types + 4, types, strlen(types) + 1);
    memcpy(types, ".ftz", 4); // NOLINT(bugprone-not-null-terminated-result)
    check_case(&test);
}

static void check_operations(void) {
#define BITS(T) (#T[0] == 'n' ? 0 : 8 * sizeof(T))
#define X(name, spellings, R, A, B, C, ...)                                                        \
    {spellings, {"", BITS(R), {BITS(A), BITS(B), BITS(C)}, 1 + !!BITS(B) + !!BITS(C)}},
    static const struct {
        const char *spellings;
        Case shape;
    } rows[] = {SIMD_OPERATIONS(X)};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Case test = rows[i].shape;
        int length;
        for (const char *at = rows[i].spellings; sscanf(at, "%31s%n", test.name, &length) == 1;
             at += length)
            if (test.name[0] >= 'a') check_forms(test);
    }
}

static void check_predicates(void) {
    static const char *const conditions[] = {"eq",  "ne",  "lt",  "le",  "gt",  "ge",  "equ",
                                             "neu", "ltu", "leu", "gtu", "geu", "num", "nan"};
    static const char *const types[] = {"f32", "f64", "s16", "u16", "s32", "u32", "s64", "u64"};
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        unsigned bits = types[t][1] == '6' ? 64 : 32;
        for (size_t c = 0; c < (types[t][0] == 'f' ? COUNT_OF(conditions) : 6); c++) {
            Case test = {"", 1, {bits, bits}, 2};
            (void)snprintf(test.name, sizeof test.name, "setp.%s.%s", conditions[c], types[t]);
            check_forms(test);
        }
    }
    static const Case others[] = {
        {"selp.b32", 32, {32, 32, 1}, 3}, {"selp.b64", 64, {64, 64, 1}, 3},
        {"and.pred", 1, {1, 1}, 2},       {"or.pred", 1, {1, 1}, 2},
        {"xor.pred", 1, {1, 1}, 2},       {"not.pred", 1, {1}, 1}};
    for (size_t i = 0; i < COUNT_OF(others); i++) check_case(&others[i]);
}

// Floats from all over the range, straight through the loop. It may leave some to the reference.
static void sweep(const Simd *simd, OperationId id, const char *name) {
    enum { STEP = 40009 };
    Case test = {"", 32, {32}, 1};
    (void)snprintf(test.name, sizeof test.name, "%s", name);
    PtxModule *ptx = make_kernel(&test);
    Semantics semantics = decode_case(ptx);
    Lanes in, out;
    const RegisterValue source = {.lanes = &in, .spread = SPREAD_LANES};
    uint64_t answers = 0;
    for (uint64_t bits = 0; bits <= UINT32_MAX;) {
        for (size_t i = 0; i < GANG_LANES; i++, bits += STEP) in.narrow[i] = bits;
        simd->operations[id].lanes(&out, &source, &source, &source, (1 << GANG_WARPS) - 1);
        for (size_t i = 0; i < GANG_LANES; i++) {
            if (isnan(float_of_bits(out.narrow[i]))) continue;
            uint64_t expected;
            semantics.lane(&semantics, (uint64_t[SOURCES + 1]){in.narrow[i]}, &expected);
            if (out.narrow[i] != (uint32_t)expected)
                fail_msg("%s of %x gives %x, not %lx", name, in.narrow[i], out.narrow[i], expected);
            answers++;
        }
    }
    assert_true(answers > UINT32_MAX / STEP / 3);
    ptx_free(ptx);
}

static void check_special_functions(const Simd *simd) {
    sweep(simd, OPERATION_exp2, "ex2.approx.f32");
    sweep(simd, OPERATION_exp2_flushed, "ex2.approx.ftz.f32");
    sweep(simd, OPERATION_log2, "lg2.approx.f32");
    sweep(simd, OPERATION_reciprocal, "rcp.approx.f32");
    sweep(simd, OPERATION_root, "sqrt.approx.f32");
    sweep(simd, OPERATION_inverse_root, "rsqrt.approx.f32");
    sweep(simd, OPERATION_sine, "sin.approx.f32");
    sweep(simd, OPERATION_cosine, "cos.approx.f32");
}

static void agrees_with_the_reference(void **state) {
    if (!simd_choose(*state)) skip();
    setenv("CUREPL_SIM_SIMD", *state, 1);
    check_operations();
    check_predicates();
    check_special_functions(simd_choose(*state));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        {"portable", agrees_with_the_reference, NULL, NULL, "portable"},
        {"avx2", agrees_with_the_reference, NULL, NULL, "avx2"},
        {"avx512", agrees_with_the_reference, NULL, NULL, "avx512"},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
