#include "gpu/rewrite/accesses.h"

#include <stdio.h>
#include <string.h>

#include "ptx/texture.h"

// cp.async [shared], [global], size, and perhaps a smaller size to read or a reason to read
// nothing.
static size_t of_async_copy(Writer *writer, AccessInstruction base,
                            AccessInstruction found[MAX_ACCESSES]) {
    const PtxInstruction *instruction = base.instruction;
    const PtxOperand *operands = instruction->operands;
    if (instruction->operand_count < 3 || operands[2].kind != PTX_OPERAND_INTEGER) return 0;
    found[0] = (AccessInstruction){instruction, &operands[1], PTX_GLOBAL, MEMORY_LOAD,
                                   .size = operands[2].value};
    found[1] = (AccessInstruction){instruction, &operands[0], PTX_SHARED, MEMORY_STORE,
                                   .size = operands[2].value};
    if (instruction->operand_count - ptx_has_modifier(instruction, "L2::cache_hint") < 4) return 2;
    const PtxOperand *amount = &operands[3];
    const char *text = writer_text(writer, amount->range);
    if (amount->kind == PTX_OPERAND_INTEGER && amount->value == operands[2].value) return 2;
    if (amount->kind == PTX_OPERAND_REGISTER &&
        instruction->function->registers[amount->index].type == PTX_PRED) {
        found[0].setup = arena_printf(
            &writer->arena, "not.pred %%curepl_when, %s; mov.u64 %%curepl_shift, 0;", text);
        return 2;
    }
    found[0].size = 1;
    found[0].is_sample = true;
    found[0].setup =
        arena_printf(&writer->arena,
                     "mov.u32 %%curepl_r, %s; setp.ne.u32 %%curepl_when, %%curepl_r, 0;"
                     "mad.wide.u32 %%curepl_shift, %%curepl_r, 1, -1;",
                     text);
    return 2;
}

// Eight lanes give the rows of each matrix.
static size_t of_matrix_rows(Writer *writer, AccessInstruction base,
                             AccessInstruction found[MAX_ACCESSES]) {
    const PtxInstruction *instruction = base.instruction;
    int lanes = ptx_has_modifier(instruction, "x1")   ? 8
                : ptx_has_modifier(instruction, "x2") ? 16
                                                      : 32;
    base.size = 16;
    base.op = instruction->opcode == PTX_OP_LDMATRIX ? MEMORY_LOAD : MEMORY_STORE;
    base.setup = arena_printf(&writer->arena,
                              "mov.u32 %%curepl_r, %%laneid; mov.u64 %%curepl_shift, 0;"
                              "setp.lt.u32 %%curepl_when, %%curepl_r, %d;",
                              lanes);
    found[0] = base;
    return 1;
}

// A wmma tile is held to its first and last byte.
static size_t of_tile(Writer *writer, AccessInstruction base,
                      AccessInstruction found[MAX_ACCESSES]) {
    const PtxInstruction *instruction = base.instruction;
    unsigned m = 0, n = 0, k = 0;
    for (size_t i = 0; !k && i < instruction->modifier_count; i++)
        sscanf(instruction->modifiers[i], "m%un%uk%u", &m, &n, &k);
    unsigned rows = ptx_has_modifier(instruction, "b") ? k : m;
    unsigned columns = ptx_has_modifier(instruction, "a") ? k : n;
    bool by_rows = ptx_has_modifier(instruction, "row");
    unsigned lines = by_rows ? rows : columns, length = by_rows ? columns : rows;
    unsigned bits = ptx_type_bits(instruction->types[0]);
    base.op = ptx_has_modifier(instruction, "store") ? MEMORY_STORE : MEMORY_LOAD;
    base.size = 1;
    base.is_sample = true;
    writer->result->writes_unseen |= base.op == MEMORY_STORE && base.space != PTX_SHARED;
    const char *stride = instruction->operand_count > 2
                             ? writer_text(writer, instruction->operands[2].range)
                             : arena_printf(&writer->arena, "%u", length);
    found[0] = found[1] = base;
    found[1].setup =
        arena_printf(&writer->arena,
                     "mov.u32 %%curepl_r, %s; mad.wide.u32 %%curepl_shift, %%curepl_r, %u, %u;"
                     "shr.u64 %%curepl_shift, %%curepl_shift, 3; setp.eq.u32 %%curepl_when, 0, 0;",
                     stride, (lines - 1) * bits, length * bits - 1);
    return k ? 2 : 0;
}

// The card writes its own array, and the checks follow that in the allocation which it stands for.
static size_t of_surface(AccessInstruction base, AccessInstruction found[MAX_ACCESSES]) {
    static const PtxOperand zero = {.kind = PTX_OPERAND_INTEGER};
    static const PtxOperand origin = {.kind = PTX_OPERAND_ADDRESS, .count = 1, .items = &zero};
    PtxTexelAddress unused;
    if (!ptx_surface_address(base.instruction, &unused)) return 0;
    base.address = &origin;
    base.space = PTX_GLOBAL;
    base.op = base.instruction->opcode == PTX_OP_SULD ? MEMORY_LOAD : MEMORY_STORE;
    base.setup = "mov.u64 %curepl_shift, %curepl_texel; mov.pred %curepl_when, %curepl_inside;";
    found[0] = base;
    return 1;
}

static size_t of_special(Writer *writer, AccessInstruction base,
                         AccessInstruction found[MAX_ACCESSES]) {
    switch (base.instruction->opcode) {
    case PTX_OP_CP: return of_async_copy(writer, base, found);
    case PTX_OP_LDMATRIX:
    case PTX_OP_STMATRIX: return of_matrix_rows(writer, base, found);
    case PTX_OP_SULD:
    case PTX_OP_SUST: return of_surface(base, found);
    case PTX_OP_WMMA: return of_tile(writer, base, found);
    default: return 0;
    }
}

size_t accesses_of(Writer *writer, const PtxInstruction *instruction,
                   AccessInstruction found[MAX_ACCESSES]) {
    AccessInstruction access = {instruction, ptx_address(instruction), instruction->space,
                                .size = ptx_type_size(instruction->types[0]) * instruction->vector};
    if (!access.address) return 0;
    if (ptx_has_modifier(instruction, "bulk") || instruction->opcode == PTX_OP_MULTIMEM) {
        writer->result->writes_unseen = writer->result->hides_events = true;
        return 0;
    }
    if (strstr(instruction->name, "shared::cluster")) return 0;
    switch (instruction->opcode) {
    case PTX_OP_LD:
    case PTX_OP_LDU: access.op = MEMORY_LOAD; break;
    case PTX_OP_ST: access.op = MEMORY_STORE; break;
    case PTX_OP_ATOM:
    case PTX_OP_RED:
    case PTX_OP_MBARRIER: access.op = MEMORY_ATOMIC; break;
    default: return of_special(writer, access, found);
    }
    access.overwrites = ptx_has_modifier(instruction, "exch");
    found[0] = access;
    return access.size && access.size <= 32;
}
