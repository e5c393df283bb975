#include "gpu/rewrite/variables.h"

#include <inttypes.h>
#include <string.h>

#include "gpu/rewrite/pointers.h"

enum {
    GAP_BYTES = 128,
    STATIC_SHARED_LIMIT = 48 << 10,
    RESERVED_SHARED_BYTES = 1024,
    FRAME_ALLOWANCE = 1024
};

static bool is_searched(const Writer *writer, PtxSpace space) {
    return writer->search_spaces & (1U << PTX_GENERIC | 1U << space);
}

static bool is_candidate(const Writer *writer, const PtxVariable *variable, PtxSpace space) {
    return variable->space == space && writer->reach.variables[variable->index] &&
           variable->type != PTX_NO_TYPE && is_searched(writer, space);
}

// Inline assembly may declare one name in several scopes.
static bool can_be_named(const PtxModule *module, const PtxVariable *variable) {
    if (!variable->function) return true;
    if (variable->space != PTX_SHARED) return false;
    for (size_t i = 0; i < module->variable_count; i++)
        if (i != variable->index && strcmp(module->variables[i]->name, variable->name) == 0)
            return false;
    return true;
}

// With dynamic shared memory, the launch may want all that there is.
static bool has_room_for_gaps(const Writer *writer) {
    if (writer->is_tight) return false;
    uint64_t total = 0;
    for (size_t i = 0; i < writer->module->variable_count; i++) {
        const PtxVariable *variable = writer->module->variables[i];
        if (!is_candidate(writer, variable, PTX_SHARED)) continue;
        if (!variable->size) return false;
        total += variable->size + GAP_BYTES + variable->alignment;
    }
    return total <= STATIC_SHARED_LIMIT;
}

static bool is_static_shared(const Writer *writer, const PtxVariable *variable) {
    return variable->space == PTX_SHARED && variable->size &&
           writer->reach.variables[variable->index];
}

// In relocatable code, ptxas merges accesses only as far as the declared alignment allows. Raising
// that must move no variable, or it would hide a misaligned access.
static uint32_t common_alignment(const Writer *writer) {
    uint64_t sizes = 16;
    for (size_t i = 0; i < writer->module->variable_count; i++)
        if (is_static_shared(writer, writer->module->variables[i]))
            sizes |= writer->module->variables[i]->size;
    return sizes & -sizes;
}

void variables_hoist(Writer *writer) {
    const PtxModule *module = writer->module;
    int gap = is_searched(writer, PTX_SHARED) && has_room_for_gaps(writer) ? GAP_BYTES : 0;
    uint32_t alignment = common_alignment(writer);
    for (size_t i = 0; i < module->variable_count; i++) {
        const PtxVariable *variable = module->variables[i];
        if (!is_static_shared(writer, variable) || !can_be_named(module, variable)) continue;
        writer_replace(writer, variable->range);
        writer_insert(writer, module->header_end);
        emit(writer, ".shared .align %u .b8 %s[%" PRIu64 "];", MAX(variable->alignment, alignment),
             variable->name, variable->size + gap);
    }
}

// With %start set to its generic address. An overrun is likelier than an underrun, so the distance
// before counts double.
static void emit_test(Writer *writer, const PtxVariable *variable) {
    if (variable->size)
        emit(writer, "mov.u64 %%end, %" PRIu64 ";", variable->size);
    else
        emit(writer, "mov.u32 %%r, %%dynamic_smem_size; cvt.u64.u32 %%end, %%r;");
    emit(writer,
         "sub.s64 %%offset, %%address, %%start;\n"
         "sub.s64 %%distance, %%last, %%start; sub.s64 %%distance, %%distance, %%end;\n"
         "add.s64 %%distance, %%distance, 1; max.s64 %%distance, %%distance, 0;\n"
         "setp.lt.s64 %%p, %%offset, 0; @%%p mul.lo.s64 %%distance, %%offset, -2;\n"
         "setp.lt.u64 %%p, %%distance, %%nearest; @%%p mov.u64 %%nearest, %%distance;\n"
         "@%%p mov.u64 %%where, %%offset; @%%p mov.u32 %%which, %u;\n"
         "setp.eq.u64 %%p, %%distance, 0; @%%p bra %s;",
         variable->index < UINT16_MAX - 1 ? variable->index + 1 : 0,
         variable->space == PTX_CONST ? "constant" : "inside");
}

static void search_space(Writer *writer, PtxSpace space) {
    const PtxModule *module = writer->module;
    bool is_complete = true;
    for (size_t i = 0; i < module->variable_count; i++) {
        const PtxVariable *variable = module->variables[i];
        if (!is_candidate(writer, variable, space)) continue;
        if (!can_be_named(module, variable) || (!variable->size && space != PTX_SHARED)) {
            is_complete = false;
            continue;
        }
        if (pointers_is_buffer(writer, variable)) continue;
        DeviceAddress stored = pointers_generic_start(writer, variable);
        if (stored) {
            emit(writer, "mov.u64 %%start, %" PRIu64 ";", stored);
            emit_test(writer, variable);
        }
        if (stored && space == PTX_GLOBAL) continue;
        emit(writer, "mov.u64 %%start, %s; cvta.%s.u64 %%start, %%start;", variable->name,
             space_name(space));
        emit_test(writer, variable);
    }
    if (!is_complete)
        emit(writer, "isspacep.%s %%p, %%address; @%%p bra unnamed;", space_name(space));
}

static bool makes_own_room(const PtxInstruction *instruction, bool in_kernel) {
    if (instruction->opcode == PTX_OP_ALLOCA) return true;
    if (in_kernel || instruction->operand_count != 2) return false;
    const PtxOperand *source = &instruction->operands[1];
    return source->kind == PTX_OPERAND_VARIABLE && source->variable->space == PTX_PARAM &&
           !source->variable->is_register;
}

// How far above the kernel's stack pointer local memory can reach, if there is more of it than the
// kernel's own depot; else 0.
static uint64_t other_local_bytes(const Writer *writer, const PtxVariable *depot) {
    const PtxModule *module = writer->module;
    uint64_t bytes = FRAME_ALLOWANCE;
    bool has_others = false;
    for (size_t i = 0; i < module->variable_count; i++) {
        const PtxVariable *variable = module->variables[i];
        if (!writer->reach.variables[i]) continue;
        if (variable->space == PTX_LOCAL || variable->space == PTX_PARAM) bytes += variable->size;
        has_others |= variable->space == PTX_LOCAL && variable != depot;
    }
    for (size_t i = 0; i < module->function_count; i++) {
        const PtxFunction *function = writer_function(writer, i);
        for (size_t at = 0; function && at < function->instruction_count; at++)
            has_others |= makes_own_room(&function->instructions[at], function->is_kernel);
    }
    return has_others ? bytes : 0;
}

static void search_stack(Writer *writer) {
    const PtxVariable *depot = writer_depot(writer, writer->kernel);
    uint64_t other_bytes = other_local_bytes(writer, depot);
    if (depot) {
        emit_template(writer, "mov.u64 %to, <DEPOT>; ld.global.u32 %r, [%to];"
                              "cvt.u64.u32 %start, %r; cvta.local.u64 %start, %start;");
        emit_test(writer, depot);
    }
    if (other_bytes) {
        emit_template(writer, "mov.u64 %to, <STACK_TOP>; ld.global.u32 %r, [%to];");
        emit(writer,
             "cvt.u64.u32 %%end, %%r; cvta.local.u64 %%end, %%end; add.u64 %%end, %%end, %" PRIu64
             ";\n"
             "stacksave.u32 %%r; cvt.u64.u32 %%start, %%r; cvta.local.u64 %%start, %%start;\n"
             "setp.ge.u64 %%p, %%address, %%start; setp.lt.and.u64 %%p, %%last, %%end, %%p;\n"
             "@%%p bra unnamed;",
             other_bytes);
    }
    writer->needs_stack |= depot || other_bytes;
}

static bool has_grid_constant(const PtxFunction *kernel) {
    for (size_t at = 0; at < kernel->instruction_count; at++)
        if (kernel->instructions[at].opcode == PTX_OP_CVTA &&
            kernel->instructions[at].space == PTX_PARAM)
            return true;
    return false;
}

// Cooperative groups keep their barriers in the shared memory that the driver sets aside.
static void search_reserved(Writer *writer) {
    writer->result->hides_events = true;
    emit(writer,
         "mov.u32 %%r, %%reserved_smem_offset_begin; cvt.u64.u32 %%start, %%r;\n"
         "cvta.shared.u64 %%start, %%start; sub.s64 %%offset, %%address, %%start;\n"
         "setp.lt.u64 %%p, %%offset, %d; @%%p bra unnamed;",
         RESERVED_SHARED_BYTES);
}

void variables_emit_search(Writer *writer) {
    search_space(writer, PTX_SHARED);
    if (is_searched(writer, PTX_LOCAL)) search_stack(writer);
    search_space(writer, PTX_GLOBAL);
    search_space(writer, PTX_CONST);
    if (has_grid_constant(writer->kernel))
        emit(writer, "isspacep.param %%p, %%address; @%%p bra unnamed;");
    if (strstr(writer->module->text, "%reserved_smem_offset")) search_reserved(writer);
    if (writer->kernel->has_clusters)
        emit(writer, "isspacep.shared::cluster %%p, %%address; @%%p bra unnamed;");
}
