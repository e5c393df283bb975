#include "sim/translate/registers.h"

#include "sim/instructions/instructions.h"
#include "sim/translate/graph.h"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_REGISTER(operand, first, count)                                                       \
    for (Operand *operand = (first); (count) && operand < (first) + (count); operand++)            \
        if (operand->bank == BANK_FRAME)
// NOLINTEND(bugprone-macro-parentheses)
#define EACH_SOURCE(operand, op) EACH_REGISTER(operand, (op)->sources, (op)->source_count)
#define EACH_RESULT(operand, op) EACH_REGISTER(operand, (op)->results, (op)->result_count)
#define EACH_OPERAND(operand, op)                                                                  \
    EACH_REGISTER(operand, (op)->results, (op)->result_count + (op)->source_count)

void registers_fold_constants(Arena *scratch, Lowering *lowering) {
    uint32_t *writes = ARENA_ARRAY(scratch, uint32_t, lowering->register_count);
    const Operand **copies = ARENA_ARRAY(scratch, const Operand *, lowering->register_count);
    VEC_EACH (op, &lowering->ops)
        EACH_RESULT (result, op) writes[result->slot]++;
    // The second pass is for uses that stand before their definition.
    for (int pass = 0; pass < 2; pass++) {
        VEC_EACH (op, &lowering->ops) {
            EACH_SOURCE (source, op) {
                const Operand *copy = copies[source->slot];
                if (copy)
                    *source =
                        (Operand){.slot = copy->slot, .bank = copy->bank, .width = source->width};
            }
            if (pass || op->flow != FLOW_COPY || op->sources->bank == BANK_FRAME ||
                writes[op->results->slot] > 1)
                continue;
            copies[op->results->slot] = op->sources;
            op->run = NULL;
        }
    }
}

void registers_drop_unused(Arena *scratch, Lowering *lowering) {
    uint32_t *reads = ARENA_ARRAY(scratch, uint32_t, lowering->register_count);
    VEC_EACH (op, &lowering->ops)
        EACH_SOURCE (source, op) reads[source->slot] += op->run != NULL;
    for (size_t i = lowering->ops.count; i--;) {
        Op *op = &lowering->ops.items[i];
        if (!op->run || !op->is_pure || reads[op->results->slot]) continue;
        op->run = NULL;
        EACH_SOURCE (source, op) reads[source->slot]--;
    }
}

void registers_loosen_nans(Arena *scratch, Lowering *lowering) {
    bool *shows_bits = ARENA_ARRAY(scratch, bool, lowering->register_count);
    VEC_EACH (op, &lowering->ops)
        EACH_SOURCE (source, op) shows_bits[source->slot] |= op->run && !op->reads_floats;
    VEC_EACH (op, &lowering->ops)
        if (op->is_pure && !shows_bits[op->results->slot]) operation_loosen(op);
}

typedef struct Link {
    uint32_t node;
    struct Link *next;
} Link;

typedef struct Register {
    Link *reads;  // the nodes that read it before they write it
    Link *writes; // those that write it
    uint32_t last_op;
    Liveness live; // empty if it never outlasts a node
    uint32_t slot; // plus one
} Register;

static void add_node(Arena *arena, Link **list, uint32_t node) {
    if (*list && (*list)->node == node) return;
    Link *link = ARENA_NEW(arena, Link);
    *link = (Link){node, *list};
    *list = link;
}

static void find_uses(Arena *arena, const OpList *ops, Graph graph, Register *registers) {
    for (uint32_t node = 0; node < graph.count; node++) {
        for (uint32_t i = graph.nodes[node].first; i < graph.nodes[node].end; i++) {
            const Op *op = &ops->items[i];
            EACH_SOURCE (source, op) {
                Register *reg = &registers[source->slot];
                if (!reg->writes || reg->writes->node != node) add_node(arena, &reg->reads, node);
            }
            EACH_RESULT (result, op) add_node(arena, &registers[result->slot].writes, node);
            EACH_OPERAND (operand, op) registers[operand->slot].last_op = i;
        }
    }
}

// Marks hold the number, plus one, of the last register that was written in or live into a node.
typedef struct Search {
    Graph graph;
    uint32_t *written, *live, *stack;
} Search;

static Liveness find_liveness(const Search *search, const Register *reg, uint32_t mark) {
    Liveness live = {UINT32_MAX, 0};
    uint32_t depth = 0;
    for (const Link *link = reg->writes; link; link = link->next)
        search->written[link->node] = mark;
    for (const Link *link = reg->reads; link; link = link->next)
        search->live[search->stack[depth++] = link->node] = mark;
    while (depth) {
        const Node *node = &search->graph.nodes[search->stack[--depth]];
        live = (Liveness){MIN(live.from, node->first), MAX(live.to, node->first + 1)};
        for (size_t i = 0; i < node->predecessor_count; i++) {
            uint32_t before = node->predecessors[i];
            if (search->live[before] != mark && search->written[before] != mark)
                search->live[search->stack[depth++] = before] = mark;
        }
    }
    return live;
}

// Registers that never outlast a node share slots, so that few sets of lanes are in the cache.
static uint32_t give_slots(const OpList *ops, Register *registers) {
    uint32_t slot_count = 0;
    VEC(uint32_t) spare = {0};
    for (uint32_t i = 0; i < ops->count; i++) {
        const Op *op = &ops->items[i];
        EACH_OPERAND (operand, op) {
            Register *reg = &registers[operand->slot];
            if (reg->slot) continue;
            reg->slot = spare.count && !reg->live.to ? spare.items[--spare.count] : ++slot_count;
        }
        EACH_OPERAND (operand, op) {
            Register *reg = &registers[operand->slot];
            if (!reg->live.to && reg->last_op == i) {
                VEC_PUSH(&spare, reg->slot);
                reg->last_op = UINT32_MAX;
            }
            operand->slot = reg->slot - 1;
            operand->live = reg->live;
        }
    }
    VEC_FREE(&spare);
    return slot_count;
}

// The slots of constants and special registers in one function's frame.
typedef struct Presets {
    VEC(Preset) list;
    uint32_t first_slot;
    uint32_t *slots[BANK_SPECIAL + 1]; // by bank and index, plus one
} Presets;

static void preset_operand(Presets *presets, Operand *operand) {
    uint32_t *slot = &presets->slots[operand->bank][operand->slot];
    if (!*slot) {
        *slot = presets->first_slot + presets->list.count + 1;
        VEC_PUSH(&presets->list, (Preset){*slot - 1, operand->slot, operand->bank});
    }
    operand->slot = *slot - 1;
    operand->bank = BANK_FRAME;
}

static bool differs_by_block(const Operand *operand) {
    if (operand->bank != BANK_SPECIAL) return false;
    return operand->slot - PTX_SPECIAL_CTAID_X < 3 || operand->slot == PTX_SPECIAL_SMID;
}

static void give_presets(Arena *scratch, Lowering *lowering, Function *function) {
    Operand zero = lower_constant(lowering, 0, WIDTH_WIDE);
    Presets presets = {.first_slot = function->slot_count};
    presets.slots[BANK_CONSTANT] =
        ARENA_ARRAY(scratch, uint32_t, lowering->program->constants.count);
    presets.slots[BANK_SPECIAL] = ARENA_ARRAY(scratch, uint32_t, PTX_SPECIAL_COUNT);
    VEC_EACH (op, &lowering->ops)
        for (size_t i = 0; i < op->source_count; i++)
            if (differs_by_block(&op->sources[i])) preset_operand(&presets, &op->sources[i]);
    function->block_preset_count = presets.list.count;
    preset_operand(&presets, &zero);
    VEC_EACH (op, &lowering->ops) {
        for (size_t i = 0; i < op->source_count; i++)
            if (op->sources[i].bank != BANK_FRAME) preset_operand(&presets, &op->sources[i]);
        for (size_t i = 0; i < COUNT_OF(op->source_offsets); i++) {
            const Operand *source = i < op->source_count ? &op->sources[i] : &zero;
            op->source_offsets[i] = source->slot * sizeof(RegisterValue);
        }
        if (op->result_count) op->result_offset = op->results->slot * sizeof(RegisterValue);
    }
    function->preset_count = presets.list.count;
    function->slot_count += presets.list.count;
    function->presets = arena_copy(&lowering->program->arena, presets.list.items,
                                   presets.list.count * sizeof(Preset));
    VEC_FREE(&presets.list);
}

void registers_assign(Arena *scratch, Lowering *lowering, Function *function) {
    Graph graph = graph_build(scratch, &lowering->ops);
    Register *registers = ARENA_ARRAY(scratch, Register, lowering->register_count);
    find_uses(scratch, &lowering->ops, graph, registers);
    Search search = {graph, ARENA_ARRAY(scratch, uint32_t, graph.count),
                     ARENA_ARRAY(scratch, uint32_t, graph.count),
                     ARENA_ARRAY(scratch, uint32_t, graph.count)};
    for (uint32_t i = 0; i < lowering->register_count; i++)
        registers[i].live = find_liveness(&search, &registers[i], i + 1);
    function->slot_count = give_slots(&lowering->ops, registers);

    uint32_t *unset = ARENA_ARRAY(&lowering->program->arena, uint32_t, function->slot_count);
    for (uint32_t i = 0; i < lowering->register_count; i++)
        if (registers[i].live.from == 0) unset[function->unset_count++] = registers[i].slot - 1;
    function->unset_slots = unset;
    give_presets(scratch, lowering, function);
}
