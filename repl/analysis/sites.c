#include "analysis/sites.h"

#include "analysis/origins.h"

// What may become of a register's value, on any path.
enum { NEEDED = 1, COMPUTED = 2, CERTAIN = 4, DECIDES = 8, EVERY_USE = 15 };

// Facts flow backwards, so code without loops needs one pass. The cap is against hostile PTX.
enum { MAX_PASSES = 32 };

static uint8_t use_of_source(const PtxInstruction *instruction, size_t source, uint8_t result) {
    if (instruction->operands[source].kind == PTX_OPERAND_ADDRESS)
        return NEEDED | COMPUTED | CERTAIN;
    switch (instruction->opcode) {
    case PTX_OP_MOV: return result;
    case PTX_OP_ST: return instruction->space == PTX_PARAM ? EVERY_USE : NEEDED | CERTAIN;
    case PTX_OP_CALL: return EVERY_USE;
    case PTX_OP_SELP: return NEEDED | COMPUTED | (source < 3 ? result & DECIDES : result);
    case PTX_OP_ATOM: return NEEDED | COMPUTED | CERTAIN | result;
    default: return NEEDED | COMPUTED | (ptx_result(instruction) ? result : CERTAIN);
    }
}

static bool spread_uses(uint64_t *uses, const PtxInstruction *instruction) {
    const PtxOperand *result = ptx_result(instruction);
    uint8_t of_result = result ? origins_of(uses, result) : 0;
    bool changed = origins_add(uses, &instruction->guard, EVERY_USE);
    for (size_t i = result != NULL; i < instruction->operand_count; i++)
        changed |=
            origins_add(uses, &instruction->operands[i], use_of_source(instruction, i, of_result));
    return changed;
}

static Site make_site(const uint64_t *uses, const PtxInstruction *instruction) {
    Site site = {.instruction = instruction,
                 .needed = UINT8_MAX,
                 .computed = UINT8_MAX,
                 .is_users = true,
                 .place = instruction};
    const PtxOperand *result = ptx_result(instruction);
    if (!result) return site;
    // Of a shuffle's pair, the value matters here and the predicate does not.
    uint8_t all = origins_of(uses, result->kind == PTX_OPERAND_PAIR ? result->items : result);
    site.is_optional = !(all & CERTAIN);
    site.decides = all & DECIDES;
    if (instruction->opcode == PTX_OP_LD && !(all & COMPUTED)) site.computed = 0;
    if (instruction->opcode != PTX_OP_LD || result->kind != PTX_OPERAND_VECTOR) return site;
    for (size_t i = 0; i < MIN(result->count, 8); i++) {
        uint8_t use = origins_of(uses, &result->items[i]);
        if (!(use & NEEDED)) site.needed &= ~(1u << i);
        if (!(use & COMPUTED)) site.computed &= ~(1u << i);
    }
    return site;
}

static bool same_location(const PtxLocation *a, const PtxLocation *b, bool by_line) {
    if (a->file != b->file || a->line != b->line) return false;
    return by_line || a->column == b->column;
}

bool site_same_source(const PtxInstruction *a, const PtxInstruction *b, bool by_line) {
    if (a == b) return true;
    if (!a || !b || !a->location) return false;
    const PtxLocation *x = a->location;
    const PtxLocation *y = b->location;
    while (x && y && same_location(x, y, by_line)) {
        x = x->inlined_at;
        y = y->inlined_at;
    }
    return !x && !y;
}

static bool jumps_to_label(const PtxInstruction *instruction) {
    if (instruction->opcode != PTX_OP_BRA || !instruction->operand_count) return false;
    return instruction->operands->kind == PTX_OPERAND_LABEL;
}

// Whether a later copy of the instruction lies in a loop.
static bool is_peeled(const Site *sites, size_t at, size_t count) {
    for (size_t later = at + 1; later < count; later++) {
        if (!sites[later].is_repeated) continue;
        if (site_same_source(sites[at].instruction, sites[later].instruction, false)) return true;
    }
    return false;
}

static void mark_loops(Site *sites, size_t count) {
    size_t earliest_target = count;
    for (size_t i = count; i--;) {
        const PtxInstruction *instruction = sites[i].instruction;
        if (jumps_to_label(instruction))
            earliest_target = MIN(earliest_target, instruction->operands->index);
        sites[i].is_repeated = earliest_target <= i;
    }
    for (size_t i = 0; i < count; i++) {
        if (!sites[i].decides || !ptx_has_modifier(sites[i].instruction, "volatile")) continue;
        if (!sites[i].is_repeated) sites[i].is_repeated = is_peeled(sites, i, count);
    }
}

static bool only_prepares(const PtxInstruction *instruction) {
    PtxOpcode opcode = instruction->opcode;
    return opcode == PTX_OP_ADD || opcode == PTX_OP_MOV || opcode == PTX_OP_CVT ||
           opcode == PTX_OP_OR;
}

// The access before this one, if one expression made both with nothing but addresses between.
static Site *previous_piece(Site *sites, size_t at) {
    const PtxInstruction *own = sites[at].instruction;
    while (at && only_prepares(sites[at - 1].instruction)) at--;
    if (!at) return NULL;
    const PtxInstruction *other = sites[at - 1].instruction;
    if (other->opcode != own->opcode || other->space != own->space) return NULL;
    return site_same_source(other, own, false) ? &sites[at - 1] : NULL;
}

// A large struct is copied by a loop of a load, a store and a count.
static void mark_copy_loop(Site *sites, size_t end) {
    enum { LONGEST = 12 };
    const PtxInstruction *branch = sites[end].instruction;
    if (branch->opcode != PTX_OP_BRA || !branch->operand_count) return;
    size_t start = branch->operands->index;
    if (start >= end || end - start > LONGEST) return;
    for (size_t i = start; i < end; i++) {
        const PtxInstruction *instruction = sites[i].instruction;
        if (instruction->opcode == PTX_OP_BRA) return;
        if (instruction->opcode == PTX_OP_LD && instruction->types[0] != PTX_U8) return;
    }
    for (size_t i = start; i < end; i++) sites[i].is_piece = sites[i].is_later_piece = true;
}

static void mark_pieces(Site *sites, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const PtxInstruction *instruction = sites[i].instruction;
        mark_copy_loop(sites, i);
        if (instruction->opcode != PTX_OP_LD && instruction->opcode != PTX_OP_ST) continue;
        Site *previous = previous_piece(sites, i);
        sites[i].is_later_piece = previous != NULL;
        sites[i].is_piece = previous || instruction->vector > 1;
        if (previous) previous->is_piece = true;
    }
}

static bool may_read_unwritten(const Site *site) {
    const PtxInstruction *instruction = site->instruction;
    if (!ptx_address(instruction)) return false;
    if (site_may_copy_padding(site) || site_may_be_hoisted(site)) return true;
    if (instruction->opcode == PTX_OP_MBARRIER) return true;
    return site_is_in_cub(instruction) || ptx_has_modifier(instruction, "exch");
}

static void survey_function(Site *sites, const PtxFunction *function) {
    uint64_t *uses = mem_alloc((function->register_count + 1) * sizeof *uses);
    bool changed = true;
    for (int pass = 0; changed && pass < MAX_PASSES; pass++) {
        changed = false;
        for (size_t i = function->instruction_count; i--;)
            changed |= spread_uses(uses, &function->instructions[i]);
    }
    for (size_t i = 0; i < function->instruction_count; i++)
        sites[i] = make_site(uses, &function->instructions[i]);
    mark_loops(sites, function->instruction_count);
    mark_pieces(sites, function->instruction_count);
    for (size_t i = 0; i < function->instruction_count; i++)
        sites[i].may_read_unwritten = may_read_unwritten(&sites[i]);
    free(uses);
}

Sites sites_survey(const PtxModule *module, const PtxFunction *kernel) {
    PtxReach reach = ptx_reach(module, kernel);
    Sites sites = {.first = mem_alloc(module->function_count * sizeof *sites.first)};
    for (size_t i = 0; i < module->function_count; i++) {
        sites.first[i] = sites.count;
        if (reach.functions[i]) sites.count += module->functions[i]->instruction_count;
    }
    sites.items = mem_alloc((sites.count + 1) * sizeof *sites.items);
    for (size_t i = 0; i < module->function_count; i++)
        if (reach.functions[i]) survey_function(sites.items + sites.first[i], module->functions[i]);
    ptx_reach_free(&reach);
    return sites;
}

void sites_free(Sites *sites) {
    free(sites->items);
    free(sites->first);
    *sites = (Sites){0};
}

bool site_may_be_hoisted(const Site *site) {
    if (!site->is_optional || site->instruction->opcode != PTX_OP_LD) return false;
    const PtxOperand *address = ptx_address(site->instruction);
    if (site->instruction->space != PTX_SHARED || !address || !address->count) return false;
    return address->items->kind == PTX_OPERAND_VARIABLE;
}

// A barrier with a thread count, or a hand-written `barrier.sync`, is meant to be met from several
// places. Cooperative groups use that instruction too, with the rules of __syncthreads().
bool site_must_converge(const PtxInstruction *barrier) {
    size_t plain_operands = ptx_has_modifier(barrier, "red") ? 3 : 1;
    if (barrier->operand_count > plain_operands) return false;
    if (barrier->opcode == PTX_OP_BAR || ptx_has_modifier(barrier, "aligned")) return true;
    for (const PtxLocation *at = barrier->location; at; at = at->inlined_at)
        if (at->file && strstr(at->file, "cooperative_groups")) return true;
    return false;
}

bool site_is_in_cub(const PtxInstruction *instruction) {
    const PtxLocation *location = instruction->location;
    return location && location->file && strstr(location->file, "cub/");
}

bool site_is_work(const PtxInstruction *instruction) {
    PtxOpcode opcode = instruction->opcode;
    if (opcode == PTX_OP_BRA || opcode == PTX_OP_MOV) return false;
    if (opcode == PTX_OP_RET || opcode == PTX_OP_EXIT) return false;
    return instruction->space != PTX_PARAM;
}

bool site_is_assembly(const PtxModule *module, const PtxInstruction *instruction) {
    const char *rest = module->text + instruction->range.offset;
    const char *end =
        module->text + instruction->function->range.offset + instruction->function->range.length;
    const char *mark = memmem(rest, end - rest, " inline asm", strlen(" inline asm"));
    return mark && !strncmp(mark - strlen("end"), "end", strlen("end"));
}

// A function of CUDA's has no line of the user's. The user's may have a header's code inlined,
// which belongs to the line before it.
static void mark_users(Site *sites, const PtxFunction *function,
                       const DiagnosticContext *diagnostics) {
    const PtxLocation *known = NULL;
    const PtxInstruction *latest = NULL; // that has a line of the user's
    bool has_line = false;
    for (size_t i = 0; i < function->instruction_count; i++) {
        const PtxInstruction *instruction = &function->instructions[i];
        ContextLine line;
        if (instruction->location != known)
            has_line = diagnostics->find_line(diagnostics->context, instruction, &line);
        known = instruction->location;
        if (has_line) latest = instruction;
        sites[i].is_users = has_line || (latest && known && !known->line);
        sites[i].place = sites[i].is_users ? instruction : latest;
    }
}

void sites_mark_users(Sites *sites, const DiagnosticContext *diagnostics) {
    for (size_t at = 0; at < sites->count;) {
        const PtxFunction *function = sites->items[at].instruction->function;
        mark_users(&sites->items[at], function, diagnostics);
        at += function->instruction_count;
    }
}

const PtxInstruction *sites_users_place(const Sites *sites, const PtxInstruction *instruction,
                                        const EventCall *call) {
    for (; call && !sites_find(sites, instruction)->place; call = call->caller)
        instruction = call->instruction;
    const PtxInstruction *place = sites_find(sites, instruction)->place;
    return place ? place : instruction;
}

bool sites_have(const Sites *sites, const char *modifier) {
    for (size_t i = 0; i < sites->count; i++)
        if (ptx_has_modifier(sites->items[i].instruction, modifier)) return true;
    return false;
}
