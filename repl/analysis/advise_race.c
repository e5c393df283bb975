#include "analysis/advise_race.h"

#include "analysis/added_index.h"
#include "analysis/index_math.h"
#include "analysis/origins.h"
#include "analysis/sites.h"
#include "ptx/paths.h"

typedef struct Race {
    const DiagnosticContext *diagnostics;
    RaceReach reach;
    const ThreadAccess *early, *late; // in the order of the PTX
    ContextLine early_line, late_line;
    bool is_on_one_line;
    bool is_in_one_function;
    Text advice;
} Race;

// Writes its advice and gives true, or writes nothing.
typedef bool Diagnosis(Race *race);

static bool say(Race *race, const char *advice) {
    text_puts(&race->advice, advice);
    return true;
}

// Updates

static bool same_address(const PtxInstruction *a, const PtxInstruction *b) {
    const PtxOperand *x = ptx_address(a), *y = ptx_address(b);
    if (!x || !y || !x->count || !y->count || x->value != y->value) return false;
    if (x->items->kind != y->items->kind) return false;
    if (x->items->kind == PTX_OPERAND_VARIABLE) return x->items->variable == y->items->variable;
    return x->items->kind == PTX_OPERAND_REGISTER && x->items->index == y->items->index;
}

static uint64_t seed_load(const PtxInstruction *instruction, const void *load) {
    return instruction == load;
}

typedef enum UpdateKind {
    UPDATE_NONE,
    UPDATE_COMPUTED, // the store writes something computed from the load, as in `x += 1`
    UPDATE_TESTED,   // the load is compared on the way to the store, as in `if (v > x) x = v`
} UpdateKind;

static bool is_block_barrier(const PtxInstruction *instruction, const void *context) {
    (void)context;
    return ptx_is_barrier(instruction);
}

static bool compares(const PtxInstruction *instruction, const uint64_t *origins) {
    if (instruction->opcode != PTX_OP_SETP) return false;
    for (size_t i = 1; i < instruction->operand_count; i++)
        if (origins_of(origins, &instruction->operands[i])) return true;
    return false;
}

static UpdateKind dependence(const PtxInstruction *load, const PtxInstruction *store) {
    if (!ptx_leads_to(load, store, is_block_barrier, NULL)) return UPDATE_NONE;
    uint64_t *origins = origins_trace(load->function, seed_load, load);
    if (!origins) return UPDATE_NONE;
    UpdateKind kind = UPDATE_NONE;
    for (const PtxInstruction *at = load + 1; at < store; at++)
        if (compares(at, origins)) kind = UPDATE_TESTED;
    if (store->operand_count > 1 && origins_of(origins, &store->operands[1]))
        kind = UPDATE_COMPUTED;
    free(origins);
    return kind;
}

// Whether the access is half of a load and a store to one address.
static UpdateKind update_of(const ThreadAccess *party) {
    enum { NEARBY = 24 };
    if (party->op == MEMORY_ATOMIC) return UPDATE_NONE;
    const PtxInstruction *own = party->instruction;
    bool is_load = party->op == MEMORY_LOAD;
    size_t at = ptx_position(own);
    for (int i = 0; i < NEARBY; i++) {
        at += is_load ? 1 : -1;
        if (at >= own->function->instruction_count) break;
        const PtxInstruction *other = &own->function->instructions[at];
        if (ptx_is_barrier(other)) break;
        if (other->opcode != (is_load ? PTX_OP_ST : PTX_OP_LD) || !same_address(own, other))
            continue;
        return is_load ? dependence(own, other) : dependence(other, own);
    }
    return UPDATE_NONE;
}

// The atomic that does what the last step before the store did to its value.
static const char *atomic_for(const PtxInstruction *store) {
    static const char *const names[PTX_OP_COUNT] = {[PTX_OP_OR] = "atomicOr",
                                                    [PTX_OP_AND] = "atomicAnd",
                                                    [PTX_OP_XOR] = "atomicXor",
                                                    [PTX_OP_MIN] = "atomicMin",
                                                    [PTX_OP_MAX] = "atomicMax"};
    const PtxOperand *value = &store->operands[1];
    if (value->kind != PTX_OPERAND_REGISTER) return "atomicAdd";
    for (const PtxInstruction *at = store; at-- > store->function->instructions;) {
        if (!at->operand_count || at->operands->kind != PTX_OPERAND_REGISTER) continue;
        if (at->operands->index != value->index) continue;
        if (!names[at->opcode]) break;
        bool is_float = at->types[0] == PTX_F32 || at->types[0] == PTX_F64;
        return is_float ? "atomicCAS in a loop" : names[at->opcode];
    }
    return "atomicAdd";
}

// What the function has

typedef bool InstructionTest(const PtxInstruction *instruction);

static bool has(const Race *race, InstructionTest *test) {
    const PtxFunction *functions[] = {race->early->instruction->function,
                                      race->late->instruction->function};
    for (size_t f = 0; f < COUNT_OF(functions); f++)
        for (size_t i = 0; i < functions[f]->instruction_count; i++)
            if (test(&functions[f]->instructions[i])) return true;
    return false;
}

static bool is_fence(const PtxInstruction *instruction) {
    return instruction->opcode == PTX_OP_MEMBAR || instruction->opcode == PTX_OP_FENCE;
}

static bool is_device_fence(const PtxInstruction *instruction) {
    return is_fence(instruction) && !ptx_has_modifier(instruction, "cta");
}

static bool is_warp_barrier(const PtxInstruction *instruction) {
    return instruction->opcode == PTX_OP_BAR && ptx_has_modifier(instruction, "warp");
}

static bool is_lock(const PtxInstruction *instruction) {
    if (instruction->opcode != PTX_OP_ATOM) return false;
    bool swaps = ptx_has_modifier(instruction, "cas") || ptx_has_modifier(instruction, "exch");
    return swaps && ptx_leads_to(instruction, instruction, NULL, NULL);
}

static uint64_t seed_signal(const PtxInstruction *instruction, const void *context) {
    (void)context;
    if (instruction->space == PTX_SHARED) return 0;
    return instruction->opcode == PTX_OP_ATOM || ptx_has_modifier(instruction, "volatile");
}

// Whether a thread can learn of another block: it tests what an atomic or a volatile load gave.
static bool has_flag(const Race *race) {
    const PtxFunction *function = race->late->instruction->function;
    uint64_t *origins = origins_trace(function, seed_signal, NULL);
    if (!origins) return false;
    bool found = false;
    for (size_t i = 0; i < function->instruction_count; i++)
        found |= compares(&function->instructions[i], origins);
    free(origins);
    return found;
}

// What the index uses

// Which of threadIdx and blockIdx a register is computed from. What is read from memory is unknown.
static uint64_t seed_position(const PtxInstruction *instruction, const void *kernel) {
    bool is_argument = instruction->space == PTX_PARAM && instruction->function == kernel;
    if (ptx_address(instruction)) return is_argument ? 0 : INPUT_UNKNOWN;
    if (instruction->opcode == PTX_OP_SELP || instruction->opcode == PTX_OP_SHFL)
        return INPUT_UNKNOWN;
    for (size_t i = 1; i < instruction->operand_count; i++) {
        if (instruction->operands[i].kind != PTX_OPERAND_SPECIAL) continue;
        PtxSpecial special = instruction->operands[i].index;
        if (special <= PTX_SPECIAL_TID_Z) return (uint64_t)INPUT_THREAD_X << special;
        if (special >= PTX_SPECIAL_CTAID_X && special <= PTX_SPECIAL_CTAID_Z)
            return (uint64_t)INPUT_BLOCK_X << (special - PTX_SPECIAL_CTAID_X);
        if (special > PTX_SPECIAL_NCTAID_Z) return INPUT_UNKNOWN;
    }
    return 0;
}

static uint64_t differing_axes(Dim3 size, uint64_t a, uint64_t b) {
    Dim3 x = dim3_index(size, a), y = dim3_index(size, b);
    return (x.x != y.x) | (x.y != y.y) << 1 | (x.z != y.z) << 2;
}

// Those of threadIdx and blockIdx that the two addresses are computed from.
static uint64_t used_inputs(const Race *race) {
    const PtxInstruction *early = race->early->instruction, *late = race->late->instruction;
    if (!race->is_in_one_function || !ptx_address(early) || !ptx_address(late))
        return INPUT_UNKNOWN;
    uint64_t *origins =
        origins_trace(early->function, seed_position, race->diagnostics->launch->kernel);
    if (!origins) return INPUT_UNKNOWN;
    uint64_t used =
        origins_of(origins, ptx_address(early)) | origins_of(origins, ptx_address(late));
    free(origins);
    return used;
}

// Names what tells the two threads apart, if the index leaves it out. An index that uses nothing
// of the kind is that of one shared value, and no slip.
static bool say_what_index_ignores(Race *race) {
    const Launch *launch = race->diagnostics->launch;
    uint64_t used = used_inputs(race);
    if (!used || (used & INPUT_UNKNOWN)) return false;
    uint64_t differing = differing_axes(launch->grid, race->early->block, race->late->block);
    differing *= INPUT_BLOCK_X;
    if (!differing)
        differing = differing_axes(launch->block, race->early->thread, race->late->thread);
    if (!(differing & ~used)) return false;
    say(race, "The index does not use ");
    describe_positions(&race->advice, differing & ~used);
    return say(race, ". ");
}

// Diagnoses that hold at any reach

// As in the passes of a sort, each thread works on several elements that its place gives it.
static bool are_partners(const Race *race) {
    if (race->reach == RACE_BETWEEN_BLOCKS) return false;
    uint64_t used = used_inputs(race);
    if (used & INPUT_UNKNOWN || !(used & INPUT_THREAD)) return false;
    return !same_address(race->early->instruction, race->late->instruction);
}

// The load comes straight after the atomic, and was meant to see what that left.
static bool diagnose_reread(Race *race) {
    if (race->reach != RACE_BETWEEN_BLOCKS) return false;
    if (race->early->op != MEMORY_ATOMIC || race->late->op != MEMORY_LOAD) return false;
    const PtxInstruction *atomic = race->early->instruction, *load = race->late->instruction;
    if (!race->is_in_one_function || !same_address(atomic, load)) return false;
    if (!ptx_leads_to(atomic, load, is_block_barrier, NULL)) return false;
    return say(race,
               "Other threads change it between the atomic and the read. For this thread's own "
               "number, use what the atomic returns. For the total, read it once all are done.");
}

static bool diagnose_lost_update(Race *race) {
    UpdateKind early = update_of(race->early), late = update_of(race->late);
    if (!early || !late) return false;
    if (has(race, is_lock)) {
        if (has(race, is_fence))
            return say(race, "A lock needs two fences that reach the other thread: one after it is "
                             "taken, and one before it is given back.");
        return say(race,
                   "A lock needs __threadfence() after it is taken and before it is given back.");
    }
    if (early == UPDATE_TESTED && are_partners(race)) return false;
    bool is_unordered = race->reach == RACE_BETWEEN_BLOCKS && !has_flag(race);
    if (!race->is_on_one_line && !is_unordered && early != UPDATE_TESTED) return false;
    say_what_index_ignores(race);
    if (early == UPDATE_TESTED)
        return say(race, "Another thread can write between the test and the store. Use an atomic, "
                         "such as atomicMin, atomicMax or atomicCAS.");
    const ThreadAccess *store = race->early->op == MEMORY_STORE ? race->early : race->late;
    say(race, "Each reads the old value, so updates are lost. Use an atomic, such as ");
    say(race, atomic_for(store->instruction));
    return say(race, ".");
}

static bool diagnose_two_stores(Race *race) {
    if (race->early->op != MEMORY_STORE || race->late->op != MEMORY_STORE) return false;
    if (!race->is_on_one_line) return false;
    say(race, "Either value may stay. ");
    say_what_index_ignores(race);
    return say(race, "Give each thread its own element, or let only one write.");
}

// Between blocks

static bool diagnose_added_index(Race *race) {
    return race->reach == RACE_BETWEEN_BLOCKS &&
           added_index_advise(race->diagnostics, &race->advice);
}

static bool diagnose_blocks(Race *race) {
    if (race->reach != RACE_BETWEEN_BLOCKS) return false;
    int atomics = (race->early->op == MEMORY_ATOMIC) + (race->late->op == MEMORY_ATOMIC);
    if (atomics == 2)
        return say(
            race,
            "An atomic with block scope is atomic only inside its block. Use the plain form.");
    if (race->diagnostics->launch->is_cooperative)
        return say(race, "__syncthreads() joins only one block. Put grid.sync() between the two, "
                         "where every thread of the grid reaches it.");
    if (atomics == 1 && race->late->op == MEMORY_LOAD && has(race, ptx_is_barrier))
        return say(race, "__syncthreads() joins only one block, and blocks run in any order. Read "
                         "the total in a second launch.");
    if (atomics == 1)
        return say(race,
                   "Blocks run in any order. Set the value before the launch, and read it after.");
    if (has(race, is_device_fence))
        return say(race, "A fence alone does not wait. One block must write the data, fence and "
                         "set a flag, in that order; the other must see the flag, fence and read.");
    if (has(race, is_fence))
        return say(race,
                   "__threadfence_block() reaches only its own block. To hand data to another, "
                   "use __threadfence().");
    if (has_flag(race))
        return say(race, "To hand data to another block, call __threadfence() before setting the "
                         "flag and after seeing it.");
    if (say_what_index_ignores(race))
        return say(race, "Give each block its own elements. To hand data from one block to "
                         "another, use two launches.");
    return say(race, "Blocks run in any order, and no barrier joins them. Write to a second "
                     "buffer, or use two launches.");
}

// Inside a block

// Whether it is a barrier of the kind that can order the two threads.
static bool can_order(const PtxInstruction *instruction, const void *context) {
    const Race *race = context;
    if (ptx_is_barrier(instruction)) return true;
    return race->reach == RACE_IN_WARP && is_warp_barrier(instruction);
}

static bool has_open_path(const Race *race, const ThreadAccess *from, const ThreadAccess *to) {
    return ptx_leads_to(from->instruction, to->instruction, can_order, race);
}

// The first instruction that passes `test` on a way from the early access to the late one, or NULL.
static const PtxInstruction *find_between(const Race *race, InstructionTest *test) {
    if (!race->is_in_one_function) return NULL;
    const PtxInstruction *early = race->early->instruction, *late = race->late->instruction;
    for (const PtxInstruction *at = early; at < late; at++) {
        if (!test(at)) continue;
        if (ptx_leads_to(early, at, NULL, NULL) && ptx_leads_to(at, late, NULL, NULL)) return at;
    }
    return NULL;
}

static const char *barrier_name(const Race *race) {
    return race->reach == RACE_IN_WARP ? "__syncwarp() or __syncthreads()" : "__syncthreads()";
}

static void put_line_of(Race *race, const PtxInstruction *instruction) {
    describe_line_number(&race->advice, context_line(race->diagnostics, instruction),
                         race->early_line);
}

static bool say_barrier_after(Race *race, const ThreadAccess *party) {
    text_printf(&race->advice, "Put %s after the %s", barrier_name(race),
                party->op == MEMORY_LOAD ? "read" : "write");
    put_line_of(race, party->instruction);
    return say(race, ".");
}

// The place in its function that the instruction was inlined at, or else its own.
static PtxLocation outermost_location(const PtxInstruction *instruction) {
    const PtxLocation *location = instruction->location;
    while (location && location->inlined_at) location = location->inlined_at;
    return location ? *location : (PtxLocation){0};
}

static bool diagnose_two_calls(Race *race) {
    const PtxInstruction *early = race->early->instruction, *late = race->late->instruction;
    if (!context_call_line(race->diagnostics, early).name ||
        !context_call_line(race->diagnostics, late).name)
        return false;
    if (early->function != race->diagnostics->launch->kernel) return false;
    PtxLocation first = outermost_location(early), second = outermost_location(late);
    if (first.line == second.line && first.column == second.column) return false;
    if (!race->is_in_one_function || find_between(race, ptx_is_barrier)) return false;
    say(race, "One thread can be in the second call while another is still in the first. ");
    return say_barrier_after(race, race->early);
}

// Whether unrolling left a copy of the late access before the early one.
static bool is_unrolled(const Race *race) {
    const PtxInstruction *early = race->early->instruction, *late = race->late->instruction;
    if (!race->is_in_one_function) return false;
    for (const PtxInstruction *at = early->function->instructions; at < early; at++)
        if (at->opcode == late->opcode && site_same_source(at, late, false)) return true;
    return false;
}

static bool diagnose_next_round(Race *race) {
    if (race->is_on_one_line) return false;
    const ThreadAccess *last; // in a round
    if (find_between(race, ptx_is_barrier)) {
        if (!has_open_path(race, race->late, race->early)) return false;
        last = race->late;
    } else {
        if (context_line_order(race->early_line, race->late_line) < 0) return false;
        if (!is_unrolled(race)) return false;
        last = race->early;
    }
    say(race, "One thread can start the loop's next round while another is still in this one. ");
    return say_barrier_after(race, last);
}

// A function that was not inlined, and that has a barrier on every way between the two.
static bool diagnose_next_call(Race *race) {
    const PtxFunction *function = race->early->instruction->function;
    if (function == race->diagnostics->launch->kernel || !find_between(race, ptx_is_barrier))
        return false;
    if (has_open_path(race, race->early, race->late)) return false;
    say(race, "One thread can be in the next call while another is still in this one");
    describe_calls(&race->advice, race->diagnostics, function);
    say(race, ". ");
    return say_barrier_after(race, race->late);
}

static bool diagnose_skipped_barrier(Race *race) {
    const PtxInstruction *barrier = find_between(race, ptx_is_barrier);
    if (!barrier) return false;
    say(race, "The barrier");
    put_line_of(race, barrier);
    return say(race, " orders the two only if both threads wait at it. It must stand where every "
                     "thread of the block reaches it.");
}

static bool diagnose_warp_barrier(Race *race) {
    const PtxInstruction *barrier = find_between(race, is_warp_barrier);
    if (!barrier) return false;
    if (race->reach == RACE_IN_WARP && has_open_path(race, race->late, race->early)) return false;
    say(race, "The __syncwarp()");
    put_line_of(race, barrier);
    if (race->reach == RACE_IN_WARP)
        return say(race, " does not join these two lanes. Both must reach it, and be in its mask.");
    return say(race, " joins one warp, and these threads are in two. Use __syncthreads().");
}

// A line that reads one element and writes another.
static bool diagnose_one_statement(Race *race) {
    bool reads_first = race->early->op == MEMORY_LOAD;
    const ThreadAccess *load = reads_first ? race->early : race->late;
    const ThreadAccess *store = reads_first ? race->late : race->early;
    if (!race->is_on_one_line || !race->is_in_one_function) return false;
    if (load->op != MEMORY_LOAD || store->op != MEMORY_STORE) return false;
    bool is_step = has_open_path(race, store, load) && (reads_first || is_unrolled(race));
    if (!is_step && dependence(load->instruction, store->instruction) != UPDATE_COMPUTED)
        return false;
    if (race->reach == RACE_IN_WARP) say(race, "A warp's lanes need not run in step. ");
    if (is_step)
        text_printf(&race->advice,
                    "Put %s between the steps, and between a read and another thread's write.",
                    barrier_name(race));
    else
        text_printf(&race->advice, "Read into a variable, call %s, then write.",
                    barrier_name(race));
    return true;
}

static bool diagnose_missing_barrier(Race *race) {
    if (!race->is_in_one_function)
        return say(race,
                   "Only a barrier at which both threads wait, between the two, orders them.");
    if (race->reach == RACE_IN_WARP) say(race, "A warp's lanes need not run in step. ");
    text_printf(&race->advice, "Put %s between the two.", barrier_name(race));
    if (has_open_path(race, race->late, race->early))
        say(race, " The loop's next round needs one too.");
    return true;
}

void advise_race(const DiagnosticContext *diagnostics, const Finding *finding, Error *warning) {
    static Diagnosis *const diagnoses[] = {
        diagnose_added_index,  diagnose_reread,        diagnose_lost_update,
        diagnose_two_stores,   diagnose_blocks,        diagnose_two_calls,
        diagnose_next_round,   diagnose_next_call,     diagnose_skipped_barrier,
        diagnose_warp_barrier, diagnose_one_statement, diagnose_missing_barrier};
    const ThreadAccess *early = &finding->first, *late = &finding->second;
    if (late->instruction->range.offset < early->instruction->range.offset) {
        early = &finding->second;
        late = &finding->first;
    }
    Race race = {.diagnostics = diagnostics,
                 .reach = finding->weight,
                 .early = early,
                 .late = late,
                 .early_line = context_line(diagnostics, early->instruction),
                 .late_line = context_line(diagnostics, late->instruction),
                 .is_in_one_function = early->instruction->function == late->instruction->function};
    race.is_on_one_line = !context_line_order(race.early_line, race.late_line);
    for (size_t i = 0; i < COUNT_OF(diagnoses); i++)
        if (diagnoses[i](&race)) break;
    error_note(warning, "%s", text_string(&race.advice));
    text_free(&race.advice);
}
