#include "model/code.h"

#include "model/peephole.h"
#include "model/schedule.h"
#include "ptx/paths.h"

enum {
    MOST_PREDICATED = 14, // machine instructions that are cheaper to skip than to jump over
    UNROLLED_COPIES = 4,
    MOST_UNROLLED = 200, // machine instructions, in a loop that uses memory
    MOST_UNROLLED_ARITHMETIC = 80,
    MOST_FLATTENED =
        8192, // machine instructions, in all the passes of a loop that is unrolled whole
    MOST_PARTS = 3,
};

// What a register's value waits for. One that costs nothing stands for its own sources.
typedef struct Parts {
    ValueSlot slots[MOST_PARTS];
    unsigned count;
} Parts;

typedef struct Assembler {
    MachineCode *code;
    const PtxModule *module;
    const CardTable *card;
    const Demand *demand;
    Arena *arena;

    // Of the function at hand.
    CodeRange range;
    uint32_t first_site;
    ValueSlot first_slot;
    Parts *values; // by register

    VEC(MachineStep) steps;
} Assembler;

static bool is_conditional(const PtxInstruction *instruction) {
    return instruction->guard.kind != PTX_OPERAND_NONE;
}

static bool leaves_block(const PtxInstruction *instruction) {
    PtxOpcode opcode = instruction->opcode;
    return opcode == PTX_OP_BRA || opcode == PTX_OP_BRX || opcode == PTX_OP_CALL ||
           opcode == PTX_OP_RET || opcode == PTX_OP_EXIT || opcode == PTX_OP_TRAP;
}

// Where the ways from a short forward branch have all met again; or 0 if it stays a branch.
static uint32_t end_of_predication(const CodeRange *range, uint32_t branch) {
    const PtxInstruction *instructions = range->function->instructions;
    ptrdiff_t end = ptx_branch_target(&instructions[branch]);
    if (end <= branch || (size_t)end >= range->function->instruction_count) return 0;
    if (!is_conditional(&instructions[branch]) || instructions[end].opcode == PTX_OP_RET) return 0;
    unsigned size = 0;
    for (uint32_t at = branch + 1; at < end; at++) {
        const PlaceFacts *place = &range->facts->places[at];
        if (place->is_label && (place->first_source < branch || place->last_source >= at)) return 0;
        ptrdiff_t target = ptx_branch_target(&instructions[at]);
        MachineCost cost = range->sites[at].cost;
        if (target > at)
            end = MAX(end, target);
        else if (leaves_block(&instructions[at]) || operation_kinds[cost.operation].waits)
            return 0;
        else
            size += code_instructions(cost);
        if (size > MOST_PREDICATED) return 0;
    }
    return end;
}

static bool is_entry(const CodeRange *range, uint32_t at) {
    const PlaceFacts *place = &range->facts->places[at];
    return place->is_label && (place->first_source < range->start || place->last_source >= at);
}

// Sets the range's end. Branches that become predicates lose their cost.
static void find_end(CodeRange *range) {
    const PtxFunction *function = range->function;
    uint32_t at = range->start;
    do {
        uint32_t joined = end_of_predication(range, at);
        if (!joined && leaves_block(&function->instructions[at])) {
            at++;
            break;
        }
        for (uint32_t end = joined ? joined : at + 1; at < end; at++)
            if (function->instructions[at].opcode == PTX_OP_BRA) range->sites[at].cost.count = 0;
    } while (at < function->instruction_count && !is_entry(range, at));
    range->end = at;
    // Blocks are laid out anew, so few plain jumps are left.
    const PtxInstruction *last = &function->instructions[at - 1];
    if (last->opcode == PTX_OP_BRA && !is_conditional(last)) range->sites[at - 1].cost.count = 0;
}

// Whether it adds a fixed number to a register.
static bool is_induction(const PtxInstruction *instruction) {
    if (instruction->opcode != PTX_OP_ADD || instruction->operand_count != 3) return false;
    const PtxOperand *operands = instruction->operands;
    return operands[1].kind == PTX_OPERAND_REGISTER && operands[1].index == operands[0].index &&
           operands[2].kind == PTX_OPERAND_INTEGER;
}

static bool counts_passes(const CodeRange *range, const PtxOperand *operand) {
    if (operand->kind != PTX_OPERAND_REGISTER) return false;
    uint32_t at = range->facts->registers[operand->index].last_write;
    return at >= range->start && at < range->end && is_induction(range->sites[at].instruction);
}

// The comparison that ends a loop of one block whose passes can be counted beforehand, or NULL.
static const PtxInstruction *counted_test(const CodeRange *range) {
    const PtxInstruction *branch = range->sites[range->end - 1].instruction;
    if (ptx_branch_target(branch) != range->start) return NULL;
    const PtxInstruction *test = peephole_writer(range, &branch->guard);
    if (!test || test->opcode != PTX_OP_SETP || test->operand_count != 3) return NULL;
    bool is_counted =
        counts_passes(range, &test->operands[1]) || counts_passes(range, &test->operands[2]);
    return is_counted ? test : NULL;
}

static bool forbids_unrolling(const Assembler *assembler) {
    const CodeRange *range = &assembler->range;
    if (!range->start) return false;
    uint32_t from = range->sites[range->start - 1].instruction->range.offset;
    uint32_t to = range->sites[range->start].instruction->range.offset;
    return memmem(assembler->module->text + from, to - from, "nounroll", strlen("nounroll"));
}

static unsigned copies_of(const Assembler *assembler, const MachineBlock *block) {
    const CodeRange *range = &assembler->range;
    if (!counted_test(range) || forbids_unrolling(assembler)) return 1;
    unsigned size = 0;
    for (uint32_t at = range->start; at + 1 < range->end; at++) {
        MachineCost cost = range->sites[at].cost;
        if (operation_kinds[cost.operation].waits) return 1;
        size += code_instructions(cost);
    }
    unsigned most = block->access_count ? MOST_UNROLLED : MOST_UNROLLED_ARITHMETIC;
    return size * UNROLLED_COPIES <= most ? UNROLLED_COPIES : 1;
}

// The passes of a loop whose counter goes from one number to another, or 0.
static double fixed_passes(const CodeRange *range, const PtxInstruction *test) {
    const PtxOperand *counter = &test->operands[1], *last = &test->operands[2];
    if (last->kind != PTX_OPERAND_INTEGER) return 0;
    const RegisterFacts *facts = &range->facts->registers[counter->index];
    int64_t step = range->sites[facts->last_write].instruction->operands[2].value;
    if (facts->writes != 2 || !step) return 0;
    for (uint32_t at = range->start; at-- > 0;) {
        const PtxInstruction *earlier = range->sites[at].instruction;
        const PtxOperand *result = ptx_result(earlier);
        if (!result || result->kind != PTX_OPERAND_REGISTER || result->index != counter->index)
            continue;
        const PtxOperand *first = &earlier->operands[1];
        if (earlier->opcode != PTX_OP_MOV || first->kind != PTX_OPERAND_INTEGER) return 0;
        return ((double)last->value - (double)first->value) / (double)step;
    }
    return 0;
}

// Whether it reads nothing but registers that `is_known`, and numbers.
static bool is_constant(const PtxInstruction *instruction, const bool *is_known) {
    NamedRegisters read = registers_read_by(instruction);
    for (unsigned i = 0; i < read.count; i++)
        if (!is_known[read.items[i]]) return false;
    return read.count > 0;
}

// But for the branch at its end.
static bool is_arithmetic(const CodeRange *range) {
    for (uint32_t at = range->start; at + 1 < range->end; at++) {
        Operation operation = range->sites[at].cost.operation;
        if (operation_is_access(operation) || operation_kinds[operation].waits) return false;
    }
    return true;
}

// A loop of arithmetic with a fixed count is unrolled whole, if it fits. Its counter is then a
// number in each pass, and so is all that follows from it.
static void flatten_loop(const Assembler *assembler) {
    const CodeRange *range = &assembler->range;
    const PtxInstruction *test = counted_test(range);
    if (!test || forbids_unrolling(assembler) || !is_arithmetic(range)) return;
    double passes = fixed_passes(range, test), size = 0;
    if (passes < 1) return;
    bool *is_known = mem_alloc(range->function->register_count);
    bool *is_folded = mem_alloc(range->end - range->start);
    is_known[test->operands[1].index] = true;
    for (uint32_t at = range->start; at < range->end; at++) {
        const MachineSite *site = &range->sites[at];
        bool folds = is_folded[at - range->start] = is_constant(site->instruction, is_known);
        NamedRegisters written = registers_written_by(site->instruction);
        for (unsigned i = 0; i < written.count; i++) is_known[written.items[i]] = folds;
        if (!folds) size += code_instructions(site->cost);
    }
    for (uint32_t at = range->start; passes * size <= MOST_FLATTENED && at < range->end; at++)
        if (is_folded[at - range->start])
            range->sites[at].cost = (MachineCost){OPERATION_ADD, 0, 0};
    free(is_known);
    free(is_folded);
}

static bool is_poll(const CodeRange *range) {
    if (ptx_branch_target(range->sites[range->end - 1].instruction) != range->start) return false;
    for (uint32_t at = range->start; at < range->end; at++) {
        const MachineSite *site = &range->sites[at];
        if (site->cost.operation != OPERATION_LOAD || !site->skips_l1) continue;
        const PtxInstruction *writer =
            peephole_writer(range, ptx_address(site->instruction)->items);
        if (writer && ptx_position(writer) < range->start) return !counted_test(range);
    }
    return false;
}

// What only the last copy of an unrolled loop does.
static bool is_loop_overhead(const CodeRange *range, uint32_t at) {
    const PtxInstruction *instruction = range->sites[at].instruction;
    if (at + 1 == range->end || instruction == counted_test(range)) return true;
    if (!is_induction(instruction)) return false;
    bool is_pointer = ptx_type_bits(instruction->types[0]) == 64;
    const RegisterFacts *counter = &range->facts->registers[instruction->operands->index];
    return is_pointer || counter->is_shared_address || counter->reads <= 2;
}

static Parts parts_of(const Assembler *assembler, uint32_t index) {
    Parts parts = assembler->values[index];
    return parts.count ? parts : (Parts){{assembler->first_slot + index}, 1};
}

typedef struct Sources {
    ValueSlot slots[MOST_NAMED_REGISTERS * MOST_PARTS];
    unsigned count;
} Sources;

static void gather_sources(const Assembler *assembler, const PtxInstruction *instruction,
                           Sources *sources) {
    NamedRegisters read = registers_read_by(instruction);
    sources->count = 0;
    for (unsigned i = 0; i < read.count; i++) {
        Parts parts = parts_of(assembler, read.items[i]);
        for (unsigned j = 0; j < parts.count; j++) {
            bool is_repeat = sources->count && sources->slots[sources->count - 1] == parts.slots[j];
            if (parts.slots[j] && !is_repeat) sources->slots[sources->count++] = parts.slots[j];
        }
    }
}

static Parts add_step(Assembler *assembler, uint32_t at, uint32_t first_access,
                      const Sources *sources) {
    const MachineSite *site = &assembler->range.sites[at];
    MachineStep step = {
        .site = assembler->first_site + at,
        .cost = site->cost,
        .access = site->access == NO_ACCESS ? NO_ACCESS : first_access + site->access,
        .result = assembler->steps.count + 1,
        .source_count = sources->count,
        .sources =
            arena_copy(assembler->arena, sources->slots, sources->count * sizeof(ValueSlot))};
    VEC_PUSH(&assembler->steps, step);
    return (Parts){{step.result}, 1};
}

static void add_instruction(Assembler *assembler, uint32_t at, uint32_t first_access,
                            bool is_free) {
    const CodeRange *range = &assembler->range;
    const PtxInstruction *instruction = range->sites[at].instruction;
    const PtxOperand *wide = ptx_result(range->sites[peephole_leader(range, at)].instruction);
    Sources sources;
    gather_sources(assembler, instruction, &sources);
    Parts result = {.count = MAX(1, MIN(sources.count, MOST_PARTS))};
    if (range->sites[at].cost.count && !is_free)
        result = add_step(assembler, at, first_access, &sources);
    else if (wide && wide != ptx_result(instruction))
        result = parts_of(assembler, wide->index);
    else
        memcpy(result.slots, sources.slots, MIN(sources.count, MOST_PARTS) * sizeof(ValueSlot));
    NamedRegisters written = registers_written_by(instruction);
    for (unsigned i = 0; i < written.count; i++) assembler->values[written.items[i]] = result;
}

static bool outlives_block(const CodeRange *range, uint32_t index) {
    const RegisterFacts *facts = &range->facts->registers[index];
    if (!facts->reads) return false;
    return facts->writes > 1 || facts->first_read <= facts->last_write ||
           facts->last_read >= range->end;
}

// It also forgets the block's values.
static void export_values(Assembler *assembler, MachineSchedule *schedule) {
    const CodeRange *range = &assembler->range;
    VEC(ValueExport) exports = {0};
    for (uint32_t at = range->start; at < range->end; at++) {
        NamedRegisters written = registers_written_by(range->sites[at].instruction);
        for (unsigned i = 0; i < written.count; i++) {
            uint32_t index = written.items[i];
            Parts *value = &assembler->values[index];
            if (value->count && outlives_block(range, index))
                VEC_PUSH(&exports, (ValueExport){assembler->first_slot + index, value->slots[0]});
            value->count = 0;
        }
    }
    schedule->exports =
        arena_copy(assembler->arena, exports.items, exports.count * sizeof(ValueExport));
    schedule->export_count = exports.count;
    VEC_FREE(&exports);
}

static MachineSchedule make_schedule(Assembler *assembler, const MachineBlock *block,
                                     unsigned copies) {
    const CodeRange *range = &assembler->range;
    assembler->steps.count = 0;
    for (unsigned copy = 0; copy < copies; copy++)
        for (uint32_t at = range->start; at < range->end; at++)
            add_instruction(assembler, at, copy * block->access_count,
                            copy + 1 < copies && is_loop_overhead(range, at));
    size_t count = assembler->steps.count;
    MachineStep *steps =
        arena_copy(assembler->arena, assembler->steps.items, count * sizeof *steps);
    schedule_steps(steps, count, assembler->code->sites, assembler->card,
                   assembler->demand->registers);
    MachineSchedule schedule = {.steps = steps, .step_count = count};
    export_values(assembler, &schedule);
    return schedule;
}

static void assemble_block(Assembler *assembler) {
    CodeRange *range = &assembler->range;
    find_end(range);
    peephole_apply(range);
    flatten_loop(assembler);
    MachineBlock *block = ARENA_NEW(assembler->arena, MachineBlock);
    block->start = assembler->first_site + range->start;
    block->end = assembler->first_site + range->end;
    for (MachineSite *site = range->sites + range->start; site < range->sites + range->end;
         site++) {
        bool is_access = site->cost.count && operation_is_access(site->cost.operation);
        site->block = block;
        site->access = is_access ? block->access_count++ : NO_ACCESS;
    }
    block->is_poll = is_poll(range);
    block->copies = copies_of(assembler, block);
    block->once = make_schedule(assembler, block, 1);
    if (block->copies > 1) block->unrolled = make_schedule(assembler, block, block->copies);
    MachineCode *code = assembler->code;
    code->most_accesses = MAX(code->most_accesses, block->copies * block->access_count);
}

static void assemble_function(Assembler *assembler, const PtxFunction *function) {
    FunctionFacts facts = registers_survey(function, assembler->arena);
    assembler->first_site = assembler->code->first_sites[function->index];
    assembler->first_slot = assembler->code->slot_count;
    assembler->code->slot_count += function->register_count;
    assembler->values = ARENA_ARRAY(assembler->arena, Parts, function->register_count);
    CodeRange *range = &assembler->range;
    *range = (CodeRange){function, &facts, .sites = assembler->code->sites + assembler->first_site};
    for (size_t i = 0; i < function->instruction_count; i++) {
        const PtxInstruction *instruction = &function->instructions[i];
        range->sites[i] = (MachineSite){instruction, .cost = operation_of(instruction)};
        bool is_in_registers = instruction->space == PTX_LOCAL && !assembler->demand->local_bytes;
        if (is_in_registers) range->sites[i].cost = (MachineCost){OPERATION_ADD, 0, 0};
    }
    for (; range->start < function->instruction_count; range->start = range->end)
        assemble_block(assembler);
    *range = (CodeRange){0};
}

// No block has more steps than there are instructions in a row without a loop or a call.
static uint32_t most_steps(const PtxFunction *function) {
    uint32_t most = MOST_UNROLLED + UNROLLED_COPIES, length = 0;
    for (size_t i = 0; i < function->instruction_count; i++) {
        const PtxInstruction *instruction = &function->instructions[i];
        length++;
        most = MAX(most, length);
        if (leaves_block(instruction) && ptx_branch_target(instruction) <= (ptrdiff_t)i) length = 0;
    }
    return most;
}

MachineCode code_assemble(const PtxModule *module, const PtxFunction *kernel, const CardTable *card,
                          const Demand *demand, Arena *arena) {
    MachineCode code = {.first_sites = ARENA_ARRAY(arena, uint32_t, module->function_count)};
    PtxReach reach = ptx_reach(module, kernel);
    for (size_t i = 0; i < module->function_count; i++) {
        if (!reach.functions[i]) continue;
        code.first_sites[i] = code.site_count;
        code.site_count += module->functions[i]->instruction_count;
        code.slot_count = MAX(code.slot_count, 1 + most_steps(module->functions[i]));
    }
    code.sites = ARENA_ARRAY(arena, MachineSite, code.site_count + 1);
    Assembler assembler = {&code, module, card, demand, .arena = arena};
    for (size_t i = 0; i < module->function_count; i++)
        if (reach.functions[i]) assemble_function(&assembler, module->functions[i]);
    VEC_FREE(&assembler.steps);
    ptx_reach_free(&reach);
    return code;
}
