// The line that first makes a NaN or an infinity out of other values.
//
// Programs make them on purpose too, as in 1 / (1 + expf(-x)). So one is told only if such a number
// then leaves its block or becomes an integer, or if plain arithmetic overflowed. Halves overflow
// so soon that they are watched at every depth.
#include <float.h>
#include <math.h>

#include "analysis/check.h"
#include "analysis/lanes.h"

enum { MAX_SOURCES = 3, MAX_THREADS = 1024 };

// Each may follow from the one before.
typedef enum NumberClass { NUMBER_FINITE, NUMBER_INFINITE, NUMBER_NAN } NumberClass;

// The arguments of the function of the math library that a thread is in.
typedef struct MathCall {
    double arguments[MAX_SOURCES];
    unsigned count;
} MathCall;

typedef struct NumbersBlock {
    Findings findings;
    Finding first[NUMBER_NAN + 1]; // that made one of each class; with no instruction if none has
    MathCall *calls;               // by thread; NULL until one is made
} NumbersBlock;

typedef struct NonfiniteCheck {
    Check check;
    bool *is_math; // by function
} NonfiniteCheck;

// The threads of one event.
typedef struct NumberStep {
    const NonfiniteCheck *check;
    const EventBlock *block;
    const StepEvent *event;
    LaneSet lanes;
} NumberStep;

static PtxType element_type(PtxType type) {
    if (type == PTX_F16X2) return PTX_F16;
    if (type == PTX_F32X2) return PTX_F32;
    return type == PTX_BF16X2 ? PTX_BF16 : type;
}

static bool is_number(PtxType type) {
    PtxType element = element_type(type);
    return element == PTX_F16 || element == PTX_BF16 || element == PTX_F32 || element == PTX_F64;
}

static double number_of(PtxType type, uint64_t bits) {
    unsigned width = ptx_type_bits(type);
    unsigned exponent_width = type == PTX_F64 ? 11 : type == PTX_F16 ? 5 : 8;
    int fraction_width = (int)(width - 1 - exponent_width);
    uint64_t fraction = bits & bits_below(fraction_width);
    int exponent = (int)(bits >> fraction_width & bits_below(exponent_width));
    double sign = bits >> (width - 1) & 1 ? -1 : 1;
    if ((uint64_t)exponent == bits_below(exponent_width)) return fraction ? NAN : sign * INFINITY;
    if (exponent) fraction |= UINT64_C(1) << fraction_width;
    int bias = (int)bits_below(exponent_width - 1);
    return sign * ldexp((double)fraction, MAX(exponent, 1) - bias - fraction_width);
}

static uint64_t exponent_bits(PtxType type) {
    switch (type) {
    case PTX_F64: return UINT64_C(0x7FF) << 52;
    case PTX_F32: return 0x7F800000;
    case PTX_F16: return 0x7C00;
    default: return 0x7F80;
    }
}

static bool is_finite(PtxType type, uint64_t bits) {
    return (bits & exponent_bits(type)) != exponent_bits(type);
}

// A quick test of whole warps, whose idle lanes may hold anything.
static bool are_all_finite(const StepEvent *event, const uint64_t *values, uint64_t exponent) {
    bool has_other = false;
    for (size_t warp = 0; warp < EVENT_MAX_WARPS; warp++) {
        if (!event->threads.masks[warp]) continue;
        for (size_t lane = 0; lane < WARP_LANES; lane++)
            has_other |= (values[warp * WARP_LANES + lane] & exponent) == exponent;
    }
    return !has_other;
}

static NumberClass class_of(double number) {
    if (isnan(number)) return NUMBER_NAN;
    return isinf(number) ? NUMBER_INFINITE : NUMBER_FINITE;
}

static void put_operation(Text *text, const Finding *finding) {
    static const char *const signs[PTX_OP_COUNT] = {
        [PTX_OP_ADD] = "+", [PTX_OP_SUB] = "-", [PTX_OP_MUL] = "*", [PTX_OP_DIV] = "/"};
    const PtxInstruction *instruction = finding->use.instruction;
    const double *in = finding->numbers;
    const char *sign = signs[instruction->opcode];
    if (instruction->opcode == PTX_OP_RCP) {
        text_printf(text, "1 / %g", in[0]);
    } else if (sign) {
        text_printf(text, "%g %s %g", in[0], sign, in[1]);
    } else if (instruction->opcode == PTX_OP_CVT) {
        text_printf(text, "%g", in[0]);
    } else {
        bool is_call = instruction->opcode == PTX_OP_ST;
        const char *name = is_call ? instruction->function->name : instruction->name;
        text_printf(text, "%.*s(", (int)strcspn(name, "."), name);
        for (size_t i = 0; i < finding->count; i++) text_printf(text, i ? ", %g" : "%g", in[i]);
        text_putc(text, ')');
    }
}

static const char *cure_for(const Finding *finding, PtxType type) {
    if (finding->weight == NUMBER_NAN)
        return "Whatever is computed from a NaN is NaN too. Treat those values apart.";
    PtxOpcode opcode = finding->use.instruction->opcode;
    if (opcode == PTX_OP_RCP || (opcode == PTX_OP_DIV && finding->numbers[1] == 0))
        return "Test the divisor, or add a small number to it.";
    if (finding->count == 1 && finding->numbers[0] == 0)
        return "That function is infinite at 0. Test its argument, or add a small number to it.";
    if (type == PTX_F16) return "A half holds at most 65504. Compute and sum in float.";
    return "Keep the values in range: scale them, subtract the maximum, or use a wider type.";
}

static void explain(const DiagnosticContext *diagnostics, const Finding *finding, Error *warning) {
    PtxType type = element_type(finding->use.instruction->types[0]);
    bool is_nan = finding->weight == NUMBER_NAN;
    const char *heading = is_nan ? "first NaN" : "first infinity";
    error_set(warning, "%s in %s", !is_nan && type == PTX_F16 ? "overflow of a half" : heading,
              diagnostics->title);
    describe_line(warning, diagnostics, finding->first.instruction);
    Text text = {0};
    finding_put_thread(&text, diagnostics, &finding->first);
    text_printf(&text, " made %s from ", is_nan ? "NaN" : "inf");
    put_operation(&text, finding);
    error_note(warning, "%s", text.chars);
    error_note(warning, "%s", cure_for(finding, type));
    text_free(&text);
}

static void report(NumbersBlock *state, NumberClass class) {
    const Finding *finding = &state->first[class], *infinity = &state->first[NUMBER_INFINITE];
    if (!finding->explain || state->findings.list.count) return;
    for (size_t i = 0; infinity->explain && i < finding->count; i++)
        if (isinf(finding->numbers[i]) && infinity->offset)
            return findings_add(&state->findings, infinity);
    findings_add(&state->findings, finding);
}

static bool overflows_plainly(const PtxInstruction *instruction) {
    PtxOpcode opcode = instruction->opcode;
    if (ptx_type_bits(element_type(instruction->types[0])) == 16) return true;
    return opcode == PTX_OP_ADD || opcode == PTX_OP_SUB || opcode == PTX_OP_MUL ||
           opcode == PTX_OP_FMA;
}

// The largest number stands in for infinity, as in a mask of -FLT_MAX, and may well turn into it.
static bool has_stand_in(const double *in, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fabs(in[i]) == FLT_MAX || fabs(in[i]) == DBL_MAX) return true;
    return false;
}

// `result` came of `count` numbers.
static void judge(const NumberStep *step, unsigned lane, double result, const double *in,
                  size_t count) {
    NumbersBlock *state = step->block->state;
    NumberClass class = class_of(result);
    for (size_t i = 0; i < count; i++)
        if (class_of(in[i]) >= class) return;
    const StepEvent *event = step->event;
    const Sites *sites = &step->check->check.inspection->sites;
    Finding finding = {.explain = explain,
                       .kind = FINDING_NONFINITE,
                       .first = {sites_users_place(sites, event->instruction, event->call),
                                 step->block->rank, event->threads.first_warp * WARP_LANES + lane,
                                 MEMORY_LOAD},
                       .weight = class,
                       .count = count,
                       .use = {.instruction = event->instruction}};
    memcpy(finding.numbers, in, count * sizeof *in);
    bool is_plain = overflows_plainly(event->instruction) && !has_stand_in(in, count);
    if (is_plain && class == NUMBER_INFINITE && !state->findings.list.count)
        findings_add(&state->findings, &finding);
    // An infinity that comes after the first NaN is not its cause.
    finding.offset = !state->first[NUMBER_NAN].explain;
    if (!state->first[class].explain) state->first[class] = finding;
    if (ptx_type_bits(element_type(event->instruction->types[0])) == 16) report(state, class);
}

static PtxType source_type(const PtxInstruction *instruction) {
    return instruction->opcode == PTX_OP_CVT ? instruction->types[1] : instruction->types[0];
}

// Unoptimised code puts a literal into a register just before its use.
static bool is_literal(const PtxInstruction *user, const PtxOperand *operand) {
    if (operand->kind != PTX_OPERAND_REGISTER) return true;
    const PtxInstruction *first = user->function->instructions;
    for (const PtxInstruction *at = user; at-- > first && at->opcode == PTX_OP_MOV;) {
        if (at->operands->kind == PTX_OPERAND_REGISTER && at->operands->index == operand->index)
            return at->operands[1].kind != PTX_OPERAND_REGISTER;
    }
    return false;
}

// `1.0f / 0.0f` is a way to spell a constant.
static bool has_only_literals(const PtxInstruction *instruction) {
    for (size_t i = 1; i < instruction->operand_count; i++)
        if (!is_literal(instruction, &instruction->operands[i])) return false;
    return true;
}

static void judge_part(const NumberStep *step, const uint64_t *results, unsigned shift) {
    const PtxInstruction *instruction = step->event->instruction;
    PtxType type = element_type(instruction->types[0]),
            from = element_type(source_type(instruction));
    if (are_all_finite(step->event, results, exponent_bits(type) << shift)) return;
    if (has_only_literals(instruction)) return;
    size_t count = MIN(instruction->operand_count - 1, MAX_SOURCES);
    uint64_t sources[MAX_SOURCES][EVENT_MAX_THREADS];
    for (size_t i = 0; i < count; i++)
        step->event->read(step->event, &instruction->operands[i + 1], sources[i]);
    LANE_SET_EACH (lane, &step->lanes) {
        if (is_finite(type, results[lane] >> shift)) continue;
        double in[MAX_SOURCES];
        unsigned source_shift = from == type ? shift : 0;
        for (size_t i = 0; i < count; i++)
            in[i] = number_of(from, sources[i][lane] >> source_shift);
        judge(step, lane, number_of(type, results[lane] >> shift), in, count);
    }
}

static bool computes(const PtxInstruction *instruction, CheckDepth depth) {
    PtxOpcode opcode = instruction->opcode;
    if (!is_number(instruction->types[0]) || !is_number(source_type(instruction))) return false;
    if (opcode == PTX_OP_MOV || opcode == PTX_OP_SELP || opcode == PTX_OP_SET ||
        ptx_address(instruction))
        return false;
    if (opcode != PTX_OP_CVT && ptx_type_bits(instruction->types[1]) == 16) return false; // mixed
    if (instruction->operands->kind != PTX_OPERAND_REGISTER) return false;
    if (depth == CHECK_NUMBERS) return true;
    return element_type(instruction->types[0]) == PTX_F16 && opcode != PTX_OP_CVT;
}

// How many of the functions that the threads are in are the math library's. What happens inside one
// is its own affair.
static unsigned count_math_calls(const NonfiniteCheck *check, const StepEvent *event) {
    unsigned count = check->is_math[event->instruction->function->index];
    for (const EventCall *call = event->call; call; call = call->caller)
        count += check->is_math[call->instruction->function->index];
    return count;
}

static bool is_parameter(const PtxInstruction *access, const PtxVariable *const *list,
                         size_t count) {
    const PtxOperand *address = ptx_address(access);
    if (!address || !is_number(access->types[0]) || address->items->kind != PTX_OPERAND_VARIABLE)
        return false;
    for (size_t i = 0; i < count; i++)
        if (list[i] == address->items->variable) return true;
    return false;
}

static MathCall *math_calls(const NumberStep *step) {
    NumbersBlock *state = step->block->state;
    if (!state->calls) state->calls = mem_alloc(MAX_THREADS * sizeof(MathCall));
    return state->calls + (size_t)step->event->threads.first_warp * WARP_LANES;
}

static void keep_argument(const NumberStep *step) {
    const PtxInstruction *load = step->event->instruction;
    MathCall *calls = math_calls(step);
    uint64_t values[EVENT_MAX_THREADS];
    step->event->read(step->event, load->operands, values);
    LANE_SET_EACH (lane, &step->lanes) {
        MathCall *call = &calls[lane];
        if (call->count < MAX_SOURCES)
            call->arguments[call->count++] = number_of(load->types[0], values[lane]);
    }
}

static void judge_return(const NumberStep *step) {
    const PtxInstruction *store = step->event->instruction;
    MathCall *calls = math_calls(step);
    uint64_t values[EVENT_MAX_THREADS];
    step->event->read(step->event, &store->operands[1], values);
    LANE_SET_EACH (lane, &step->lanes) {
        const MathCall *call = &calls[lane];
        if (call->count && !is_finite(store->types[0], values[lane]))
            judge(step, lane, number_of(store->types[0], values[lane]), call->arguments,
                  call->count);
    }
}

static void see_result(Observer *observer, EventBlock *block, const StepEvent *event) {
    const NonfiniteCheck *check = (NonfiniteCheck *)observer;
    const PtxInstruction *instruction = event->instruction;
    const PtxFunction *function = instruction->function;
    NumberStep step = {check, block, event, lane_set_of(&event->threads)};
    CheckDepth depth = check->check.inspection->depth;
    unsigned math_depth = count_math_calls(check, event);
    if (depth == CHECK_NUMBERS && math_depth == 1 && check->is_math[function->index] &&
        is_parameter(instruction, function->params, function->param_count))
        keep_argument(&step);
    if (math_depth || !computes(instruction, depth)) return;
    uint64_t results[EVENT_MAX_THREADS];
    event->read(event, instruction->operands, results);
    judge_part(&step, results, 0);
    if (element_type(instruction->types[0]) != instruction->types[0])
        judge_part(&step, results, ptx_type_bits(instruction->types[0]) / 2);
}

// The number in `operand` leaves the block, or becomes an integer.
static void see_escape(const NumberStep *step, const PtxOperand *operand, PtxType type) {
    NumbersBlock *state = step->block->state;
    if (!state->first[NUMBER_INFINITE].explain && !state->first[NUMBER_NAN].explain) return;
    if (operand->kind != PTX_OPERAND_REGISTER || (type != PTX_F32 && type != PTX_F64)) return;
    uint64_t values[EVENT_MAX_THREADS];
    step->event->read(step->event, operand, values);
    LANE_SET_EACH (lane, &step->lanes) {
        if (!is_finite(type, values[lane])) report(state, class_of(number_of(type, values[lane])));
    }
}

static void see_step(Observer *observer, EventBlock *block, const StepEvent *event) {
    const NonfiniteCheck *check = (NonfiniteCheck *)observer;
    const PtxInstruction *instruction = event->instruction;
    const PtxFunction *function = instruction->function;
    NumberStep step = {check, block, event, lane_set_of(&event->threads)};
    if (check->is_math[function->index] && count_math_calls(check, event) == 1) {
        if (instruction == function->instructions) {
            LANE_SET_EACH (lane, &step.lanes) math_calls(&step)[lane].count = 0;
        }
        if (is_parameter(instruction, function->results, function->result_count))
            judge_return(&step);
    } else if (instruction->opcode == PTX_OP_ATOM) {
        see_escape(&step, &instruction->operands[2], instruction->types[0]);
    } else if (instruction->opcode == PTX_OP_CVT && !count_math_calls(check, event)) {
        if (instruction->types[0] != PTX_F32 && instruction->types[0] != PTX_F64)
            see_escape(&step, &instruction->operands[1], instruction->types[1]);
    }
}

static void see_access(Observer *observer, EventBlock *block, const AccessEvent *access) {
    NumbersBlock *state = block->state;
    if (!state->first[NUMBER_INFINITE].explain && !state->first[NUMBER_NAN].explain) return;
    PtxType type = access->instruction->types[0];
    if (!access->values || (type != PTX_F32 && type != PTX_F64)) return;
    (void)observer;
    LaneSet lanes = lane_set_of(&access->threads);
    LANE_SET_EACH (lane, &lanes) {
        for (size_t at = 0; at < access->size; at += ptx_type_size(type)) {
            uint64_t bits = 0;
            memcpy(&bits, access->values + (size_t)lane * access->size + at, ptx_type_size(type));
            if (!is_finite(type, bits)) report(state, class_of(number_of(type, bits)));
        }
    }
}

static void begin_block(Observer *observer, EventBlock *block) {
    (void)observer;
    block->state = mem_alloc(sizeof(NumbersBlock));
}

static void end_block(Observer *observer, EventBlock *block) {
    Check *check = (Check *)observer;
    NumbersBlock *state = block->state;
    if (check->findings.list.count) findings_free(&state->findings);
    check_end_block(check, block, &state->findings);
    free(state->calls);
    free(state);
}

// The math library's functions have C names, and touch nothing but their arguments and tables.
static bool *find_math_functions(const Inspection *inspection) {
    const PtxModule *module = inspection->diagnostics->ptx;
    bool *is_math = mem_alloc(module->function_count + 1);
    for (size_t i = 0; i < module->function_count; i++)
        is_math[i] = !text_starts_with(module->functions[i]->name, "_Z");
    for (size_t i = 0; i < inspection->sites.count; i++) {
        const Site *site = &inspection->sites.items[i];
        PtxOpcode opcode = site->instruction->opcode;
        if (site->is_users || opcode == PTX_OP_ATOM || opcode == PTX_OP_SHFL)
            is_math[site->instruction->function->index] = false;
    }
    return is_math;
}

static void close_check(Check *check) {
    free(((NonfiniteCheck *)check)->is_math);
}

Check *check_nonfinite(const Inspection *inspection) {
    if (inspection->depth == CHECK_COMPILED) return NULL;
    NonfiniteCheck *check = mem_alloc(sizeof *check);
    Observer *observer = &check->check.observer;
    *observer =
        (Observer){.block_begin = begin_block, .block_end = end_block, .step_result = see_result};
    if (inspection->depth == CHECK_NUMBERS) {
        observer->spaces = 1u << SPACE_GLOBAL;
        observer->access = see_access;
        observer->step = see_step;
    }
    check->check.close = close_check;
    check->is_math = find_math_functions(inspection);
    return &check->check;
}
