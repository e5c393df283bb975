// Arithmetic of the user's that loses part of its result.
//
// PTX does not tell a signed sum from an unsigned one, and much of this is done on purpose. So each
// loss is only a lead, except an overflow that is then divided or widened as a signed number, and
// that comes of no unsigned variable.
#include <inttypes.h>
#include <math.h>

#include "analysis/check.h"
#include "analysis/lanes.h"

enum { NEARBY = 16 }; // instructions

typedef enum Loss {
    LOSS_NONE,
    LOSS_SIGNED_OVERFLOW,
    LOSS_OVERFLOW,
    LOSS_NARROWED, // to a char or a short
    LOSS_QUOTIENT, // of integers, which then becomes a float
    LOSS_ADDEND,   // that is too small for the float which it is added to
    LOSS_COUNT
} Loss;

// The first loss of each kind. One that has not happened has no instruction.
typedef struct Losses {
    Finding first[LOSS_COUNT];
} Losses;

typedef struct ArithmeticCheck {
    Check check;
    uint8_t *risks; // by site, the Loss that it may have
    Losses losses;
} ArithmeticCheck;

static bool is_register(const PtxOperand *operand, uint32_t index) {
    return operand->kind == PTX_OPERAND_REGISTER && operand->index == index;
}

// The next instruction of the same line that takes the result, or NULL.
static const PtxInstruction *user_of(const PtxInstruction *instruction) {
    const PtxFunction *function = instruction->function;
    const PtxInstruction *end = function->instructions + function->instruction_count;
    for (const PtxInstruction *at = instruction + 1; at < end && at - instruction < NEARBY; at++) {
        if (!site_same_source(instruction, at, true)) break;
        for (size_t i = 1; i < at->operand_count; i++)
            if (is_register(&at->operands[i], instruction->operands->index)) return at;
    }
    return NULL;
}

// The instruction, shortly before `user`, whose result is the register; or NULL.
static const PtxInstruction *maker_of(const PtxInstruction *user, uint32_t index) {
    const PtxInstruction *first = user->function->instructions;
    for (const PtxInstruction *at = user; at > first && user - at < NEARBY;) {
        const PtxOperand *result = ptx_result(--at);
        if (result && is_register(result, index)) return at;
    }
    return NULL;
}

// Whether an unsigned variable, or threadIdx or its kin, makes the whole expression unsigned.
static bool has_unsigned_source(const PtxInstruction *instruction) {
    if (instruction->opcode == PTX_OP_CVT) return false;
    for (size_t i = 1; i < instruction->operand_count; i++) {
        const PtxOperand *source = &instruction->operands[i];
        if (source->kind == PTX_OPERAND_SPECIAL) return true;
        if (source->kind != PTX_OPERAND_REGISTER) continue;
        const PtxRegister *held = &instruction->function->registers[source->index];
        if (held->is_unsigned) return true;
        const PtxInstruction *maker = maker_of(instruction, source->index);
        if (held->source_name || !site_same_source(instruction, maker, true)) continue;
        if (has_unsigned_source(maker)) return true;
    }
    return false;
}

// Whether its own expression goes on to treat the result as a signed number.
static bool is_signed(const PtxInstruction *instruction) {
    const PtxInstruction *user = instruction;
    do {
        if (user->function->registers[user->operands->index].source_name) return false;
        user = user_of(user);
    } while (user && user->opcode == PTX_OP_ADD);
    if (!user) return false;
    if (user->opcode == PTX_OP_DIV || user->opcode == PTX_OP_REM) return user->types[0] == PTX_S32;
    if (user->opcode != PTX_OP_CVT || user->types[1] != PTX_S32) return false;
    return user->types[0] == PTX_S64 || ptx_type_class(user->types[0]) == 'f';
}

static bool becomes_float(const PtxInstruction *instruction) {
    const PtxInstruction *user = user_of(instruction);
    return user && user->opcode == PTX_OP_CVT && ptx_type_class(user->types[0]) == 'f';
}

static Loss risk_of(const PtxInstruction *instruction) {
    PtxOpcode opcode = instruction->opcode;
    PtxType type = instruction->types[0];
    if (opcode == PTX_OP_CVT && type == PTX_U16 && instruction->types[1] == PTX_U32)
        return LOSS_NARROWED;
    if (opcode == PTX_OP_ADD && type == PTX_F32) return LOSS_ADDEND;
    if (type != PTX_S32 && type != PTX_U32) return LOSS_NONE;
    if (opcode == PTX_OP_DIV && becomes_float(instruction)) return LOSS_QUOTIENT;
    bool multiplies = opcode == PTX_OP_MUL && ptx_has_modifier(instruction, "lo");
    if (!multiplies && opcode != PTX_OP_ADD && opcode != PTX_OP_SUB) return LOSS_NONE;
    if (!is_signed(instruction)) return LOSS_OVERFLOW;
    return has_unsigned_source(instruction) ? LOSS_OVERFLOW : LOSS_SIGNED_OVERFLOW;
}

// A char is kept in a register of 16 bits, and cut down when it is stored.
static unsigned narrow_width(const PtxInstruction *conversion) {
    const PtxInstruction *user = user_of(conversion);
    if (!user || user->opcode != PTX_OP_ST) return 16;
    return ptx_type_bits(user->types[0]);
}

static double number_of(const PtxInstruction *instruction, uint64_t bits) {
    if (instruction->types[0] == PTX_U32) return (uint32_t)bits;
    if (instruction->types[0] != PTX_F32) return (int32_t)bits;
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static double exact_result(PtxOpcode opcode, double a, double b) {
    if (opcode == PTX_OP_MUL) return a * b;
    return opcode == PTX_OP_ADD ? a + b : a - b;
}

static bool loses(Loss loss, PtxOpcode opcode, unsigned width, double a, double b) {
    switch (loss) {
    case LOSS_NARROWED: return a >= (1 << width) || a < -(1 << (width - 1));
    case LOSS_QUOTIENT: return b && (int64_t)a % (int64_t)b;
    case LOSS_ADDEND: return fabs(b) >= 1 && isfinite(a) && (float)(a + b) == a;
    default: return fabs(exact_result(opcode, a, b) + 0.5) > 0x1p31;
    }
}

// `flipped` has the bits that differ in a negative number.
static inline int32_t magnitude_of(int32_t value, int32_t flipped) {
    return value ^ (value >> 31 & flipped);
}

// No less than the magnitude of any lane's integer, or than the bits of any lane's float.
static uint64_t bound_of(const StepEvent *step, const uint64_t *values) {
    int32_t flipped = step->instruction->types[0] == PTX_F32 ? INT32_MIN : -1;
    int32_t bound = 0;
    for (size_t warp = 0; warp < EVENT_MAX_WARPS; warp++) {
        const uint64_t *row = values + warp * WARP_LANES;
        if (step->threads.masks[warp] == UINT32_MAX) {
            for (size_t lane = 0; lane < WARP_LANES; lane++)
                bound = MAX(bound, magnitude_of((int32_t)row[lane], flipped));
            continue;
        }
        LANES_EACH (lane, step->threads.masks[warp])
            bound = MAX(bound, magnitude_of((int32_t)row[lane], flipped));
    }
    return (uint64_t)bound + 1;
}

// A quick test, which nearly all arithmetic passes.
static bool is_harmless(const StepEvent *step, Loss loss, const uint64_t *lefts,
                        const uint64_t *rights) {
    enum { FIRST_COARSE_FLOAT = 0x4B800000 }; // 2^24
    if (loss == LOSS_NARROWED || loss == LOSS_QUOTIENT) return false;
    uint64_t left = bound_of(step, lefts);
    if (loss == LOSS_ADDEND) return left <= FIRST_COARSE_FLOAT;
    uint64_t right = bound_of(step, rights);
    return (step->instruction->opcode == PTX_OP_MUL ? left * right : left + right) <= INT32_MAX;
}

static void put_loss(Text *text, const Finding *finding) {
    static const char signs[PTX_OP_COUNT] = {
        [PTX_OP_ADD] = '+', [PTX_OP_SUB] = '-', [PTX_OP_MUL] = '*'};
    double a = finding->numbers[0];
    double b = finding->numbers[1];
    if (finding->weight == LOSS_NARROWED)
        text_printf(text, " put %.0f into %u bits, which cannot hold it", a, finding->size);
    else if (finding->weight == LOSS_QUOTIENT)
        text_printf(text, " divided %.0f by %.0f as integers, and only then made a float of it", a,
                    b);
    else if (finding->weight == LOSS_ADDEND)
        text_printf(text, " added %g to %.9g, which a float is too coarse to show", b, a);
    else
        text_printf(text, " computed %.0f %c %.0f, which overflows an int", a,
                    signs[finding->first.instruction->opcode], b);
}

static void explain(const DiagnosticContext *diagnostics, const Finding *finding, Error *warning) {
    error_set(warning, "integer overflow in %s", diagnostics->title);
    describe_line(warning, diagnostics, finding->first.instruction);
    Text text = {0};
    finding_put_thread(&text, diagnostics, &finding->first);
    put_loss(&text, finding);
    error_note(warning, "%s", text.chars);
    error_note(warning, "Widen an operand first, as in `(long long)a * b`.");
    text_free(&text);
}

static void see_step(Observer *observer, EventBlock *block, const StepEvent *step) {
    const ArithmeticCheck *check = (ArithmeticCheck *)observer;
    const Sites *sites = &check->check.inspection->sites;
    const PtxInstruction *instruction = step->instruction;
    Loss loss = check->risks[sites_find(sites, instruction) - sites->items];
    Finding *first = &((Losses *)block->state)->first[loss];
    if (!loss || first->explain) return;
    if (block->has_turn && check->losses.first[loss].explain) return;

    uint64_t lefts[EVENT_MAX_THREADS];
    uint64_t rights[EVENT_MAX_THREADS];
    step->read(step, &instruction->operands[1], lefts);
    step->read(step, &instruction->operands[instruction->operand_count - 1], rights);
    if (is_harmless(step, loss, lefts, rights)) return;
    unsigned width = loss == LOSS_NARROWED ? narrow_width(instruction) : 0;
    LaneSet lanes = lanes_enabled(step);
    LANE_SET_EACH (lane, &lanes) {
        double a = number_of(instruction, lefts[lane]);
        double b = number_of(instruction, rights[lane]);
        if (!loses(loss, instruction->opcode, width, a, b)) continue;
        uint32_t thread = step->threads.first_warp * WARP_LANES + lane;
        *first = (Finding){.explain = explain,
                           .kind = FINDING_OVERFLOW,
                           .first = {instruction, block->rank, thread, MEMORY_LOAD},
                           .weight = loss,
                           .size = width,
                           .numbers = {a, b}};
        return;
    }
}

static void begin_block(Observer *observer, EventBlock *block) {
    (void)observer;
    block->state = mem_alloc(sizeof(Losses));
}

static void end_block(Observer *observer, EventBlock *block) {
    ArithmeticCheck *check = (ArithmeticCheck *)observer;
    const Losses *losses = block->state;
    for (Loss loss = LOSS_NONE; block->has_turn && loss < LOSS_COUNT; loss++) {
        const Finding *finding = &losses->first[loss];
        if (!finding->explain || check->losses.first[loss].explain) continue;
        check->losses.first[loss] = *finding;
        if (loss == LOSS_SIGNED_OVERFLOW) findings_add(&check->check.findings, finding);
    }
    free(block->state);
}

static void put_leads(const Check *check, Text *leads) {
    const DiagnosticContext *diagnostics = check->inspection->diagnostics;
    for (Loss loss = LOSS_OVERFLOW; loss < LOSS_COUNT; loss++) {
        const Finding *finding = &((const ArithmeticCheck *)check)->losses.first[loss];
        if (!finding->explain) continue;
        finding_put_thread(leads, diagnostics, &finding->first);
        describe_full_line_number(leads, context_line(diagnostics, finding->first.instruction));
        put_loss(leads, finding);
        text_putc(leads, '\n');
    }
}

static void close_check(Check *check) {
    free(((ArithmeticCheck *)check)->risks);
}

Check *check_arithmetic(const Inspection *inspection) {
    if (inspection->depth == CHECK_COMPILED) return NULL;
    const Sites *sites = &inspection->sites;
    ArithmeticCheck *check = mem_alloc(sizeof *check);
    check->risks = mem_alloc(sites->count + 1);
    for (size_t i = 0; i < sites->count; i++)
        if (sites->items[i].is_users) check->risks[i] = risk_of(sites->items[i].instruction);
    check->check.observer =
        (Observer){.block_begin = begin_block, .block_end = end_block, .step = see_step};
    check->check.put_leads = put_leads;
    check->check.close = close_check;
    return &check->check;
}
