#include "gpu/rewrite/pointers.h"

#include <inttypes.h>

#include "gpu/rewrite/allocator.h"
#include "gpu/rewrite/indirect.h"
#include "gpu/rewrite/origins.h"

static DeviceAddress storage_of(const Writer *writer, const PtxVariable *variable) {
    return writer->storage ? writer->storage[variable->index] : 0;
}

bool pointers_is_buffer(const Writer *writer, const PtxVariable *variable) {
    if (variable->space != PTX_GLOBAL || !storage_of(writer, variable)) return false;
    return !ptx_is_literal(variable);
}

DeviceAddress pointers_generic_start(const Writer *writer, const PtxVariable *variable) {
    if (variable->space == PTX_CONST && !writer->moves_constants) return 0;
    return storage_of(writer, variable);
}

static bool is_needless(const Writer *writer, const PtxVariable *variable) {
    if (variable->function || variable->is_extern || variable->type == PTX_NO_TYPE) return false;
    bool is_reached = writer->reach.variables[variable->index];
    if (variable->space == PTX_GLOBAL) return !is_reached || storage_of(writer, variable);
    // Its initial value may name a kernel that the image leaves out.
    return variable->space == PTX_CONST && !is_reached && variable->relocation_count;
}

// Debugging sections and code that is not reached still name a variable, so a stub stays.
static void shrink_variables(Writer *writer) {
    for (size_t i = 0; i < writer->module->variable_count; i++) {
        const PtxVariable *variable = writer->module->variables[i];
        if (!is_needless(writer, variable)) continue;
        writer_replace(writer, variable->range);
        emit(writer, ".%s .align 8 .b8 %s[8];", space_name(variable->space), variable->name);
    }
}

static bool is_in_register(const Writer *writer, const PtxVariable *variable) {
    return variable->space == PTX_GLOBAL && storage_of(writer, variable);
}

const char *pointers_name(Writer *writer, const PtxVariable *variable) {
    if (!is_in_register(writer, variable)) return variable->name;
    return arena_printf(&writer->arena, "%%curepl_v%u", variable->index);
}

// A register with the storage's address can stand wherever the variable's name stood.
static void declare_registers(Writer *writer, const PtxFunction *function) {
    writer_insert(writer, function->body_range.offset + 1);
    emit(writer, "\n.reg .b64 %%curepl_code, %%curepl_own; .reg .pred %%curepl_match;");
    for (size_t i = 0; i < writer->module->variable_count; i++) {
        const PtxVariable *variable = writer->module->variables[i];
        if (!writer->reach.variables[i] || !is_in_register(writer, variable)) continue;
        const char *name = pointers_name(writer, variable);
        emit(writer, ".reg .b64 %s; mov.b64 %s, %" PRIu64 ";", name, name,
             storage_of(writer, variable));
    }
}

static void rename_variables(Writer *writer, const PtxOperand *operands, size_t count) {
    for (const PtxOperand *operand = operands; operand < operands + count; operand++) {
        if (operand->kind == PTX_OPERAND_ADDRESS)
            rename_variables(writer, operand->items, operand->count);
        if (operand->kind != PTX_OPERAND_VARIABLE) continue;
        if (!is_in_register(writer, operand->variable)) continue;
        writer_replace(writer, (PtxRange){operand->range.offset, strlen(operand->variable->name)});
        emit(writer, "%s", pointers_name(writer, operand->variable));
    }
}

static bool converts_constant_address(const PtxInstruction *instruction) {
    if (instruction->space != PTX_CONST) return false;
    return instruction->opcode == PTX_OP_CVTA || instruction->opcode == PTX_OP_ISSPACEP;
}

// The stored variable that it makes a generic address in, or NULL if it does anything else.
static const PtxVariable *constant_of(const Writer *writer, const PtxInstruction *conversion,
                                      const PtxVariable *const *origins) {
    if (conversion->opcode != PTX_OP_CVTA || ptx_has_modifier(conversion, "to")) return NULL;
    if (conversion->guard.kind != PTX_OPERAND_NONE || conversion->operand_count != 2) return NULL;
    const PtxVariable *variable = origin_of(origins, &conversion->operands[1]);
    return variable && storage_of(writer, variable) ? variable : NULL;
}

static bool can_move_constants_of(Writer *writer, const PtxFunction *function) {
    const PtxVariable **origins = NULL;
    for (size_t at = 0; at < function->instruction_count; at++) {
        const PtxInstruction *instruction = &function->instructions[at];
        if (!converts_constant_address(instruction)) continue;
        if (!origins) origins = origins_find(function, &writer->arena);
        if (!constant_of(writer, instruction, origins)) return false;
    }
    return true;
}

// Constant memory is the image's own, so a generic pointer into it leads to the storage instead.
static void move_constant(Writer *writer, const PtxInstruction *conversion,
                          const PtxVariable *const *origins) {
    const PtxVariable *variable = constant_of(writer, conversion, origins);
    const char *result = writer_text(writer, conversion->operands[0].range);
    writer_replace(writer, conversion->range);
    emit(writer, "mov.u64 %s, %s; mov.u64 %%curepl_code, %s;", result,
         writer_text(writer, conversion->operands[1].range), variable->name);
    emit(writer, "sub.s64 %s, %s, %%curepl_code; add.s64 %s, %s, %" PRIu64 ";", result, result,
         result, result, storage_of(writer, variable));
}

static void rewrite_call(Writer *writer, const PtxInstruction *call, const PtxOperand *callee) {
    if (callee->kind == PTX_OPERAND_REGISTER) indirect_resolve(writer, call);
    allocator_redirect(writer, callee);
}

static void rewrite_function(Writer *writer, const PtxFunction *function) {
    const PtxVariable **origins = NULL;
    declare_registers(writer, function);
    for (size_t at = 0; at < function->instruction_count; at++) {
        const PtxInstruction *instruction = &function->instructions[at];
        const PtxOperand *callee = ptx_callee(instruction);
        rename_variables(writer, instruction->operands, instruction->operand_count);
        if (callee) rewrite_call(writer, instruction, callee);
        if (!writer->moves_constants || !converts_constant_address(instruction)) continue;
        if (!origins) origins = origins_find(function, &writer->arena);
        move_constant(writer, instruction, origins);
    }
}

// Code that is not reached may name a kernel that the image leaves out.
static void number_functions(Writer *writer, const PtxFunction *function) {
    if (writer_drops(writer, function)) return;
    for (size_t at = 0; at < function->instruction_count; at++) {
        const PtxInstruction *instruction = &function->instructions[at];
        const PtxFunction *moved = ptx_function_moved(instruction);
        if (!moved) continue;
        writer_replace(writer, instruction->operands[1].range);
        emit(writer, "%" PRIu64, ptx_function_pointer(moved));
    }
}

void pointers_rewrite(Writer *writer) {
    const PtxModule *module = writer->module;
    writer->moves_constants = true;
    for (size_t i = 0; i < module->function_count; i++) {
        const PtxFunction *function = writer_function(writer, i);
        if (function && !can_move_constants_of(writer, function)) writer->moves_constants = false;
    }
    shrink_variables(writer);
    for (size_t i = 0; i < module->function_count; i++)
        number_functions(writer, module->functions[i]);
    for (size_t i = 0; i < module->function_count; i++)
        if (writer_function(writer, i)) rewrite_function(writer, module->functions[i]);
}
