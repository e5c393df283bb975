// Questions about a parsed module.
#include <string.h>

#include "base/table.h"
#include "ptx/ptx.h"

const PtxFunction *ptx_find_function(const PtxModule *module, const char *name) {
    for (size_t i = 0; i < module->function_count; i++)
        if (strcmp(module->functions[i]->name, name) == 0) return module->functions[i];
    return NULL;
}

const PtxVariable *ptx_find_variable(const PtxModule *module, const char *name) {
    for (size_t i = 0; i < module->variable_count; i++) {
        const PtxVariable *variable = module->variables[i];
        if (!variable->function && strcmp(variable->name, name) == 0) return variable;
    }
    return NULL;
}

uint64_t ptx_function_pointer(const PtxFunction *function) {
    const char *name = function->alias_of ? function->alias_of->name : function->name;
    return (uint64_t)PTX_FUNCTION_TAG << 60 | table_hash(name, strlen(name)) >> 8 << 4;
}

void ptx_put_initial_value(uint8_t *bytes, const PtxVariable *variable, const uint64_t *addresses) {
    if (variable->initial_size) memcpy(bytes, variable->initial, variable->initial_size);
    for (size_t i = 0; i < variable->relocation_count; i++) {
        const PtxRelocation *relocation = &variable->relocations[i];
        uint64_t address = 0;
        if (relocation->variable) address = addresses[relocation->variable->index];
        if (relocation->function) address = ptx_function_pointer(relocation->function);
        uint64_t value = (address + relocation->addend) >> relocation->shift;
        memcpy(bytes + relocation->offset, &value, relocation->size);
    }
}

bool ptx_is_allocator(const PtxFunction *function) {
    if (function->is_defined) return false;
    return strstr(function->name, "malloc") || strcmp(function->name, "free") == 0;
}

bool ptx_is_device_runtime(const PtxFunction *function) {
    return text_starts_with(function->name, "curepl_cuda");
}

bool ptx_is_literal(const PtxVariable *variable) {
    static const char *const prefixes[] = {"$str", "__unnamed_", "__const_", "__cudart_", "_ZT"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(variable->name, prefixes[i])) return true;
    return false;
}

bool ptx_has_modifier(const PtxInstruction *instruction, const char *modifier) {
    for (size_t i = 0; i < instruction->modifier_count; i++)
        if (strcmp(instruction->modifiers[i], modifier) == 0) return true;
    return false;
}

uint64_t ptx_constant_bits(const PtxOperand *constant, PtxType type) {
    union {
        uint64_t bits;
        float f32;
        double f64;
    } from = {.bits = constant->value}, to = {0};
    if (type == PTX_F32 && constant->kind == PTX_OPERAND_DOUBLE) {
        to.f32 = (float)from.f64;
    } else if (type == PTX_F64 && constant->kind == PTX_OPERAND_FLOAT) {
        to.f64 = from.f32;
    } else {
        to = from;
    }
    return to.bits;
}

bool ptx_is_barrier(const PtxInstruction *instruction) {
    return (instruction->opcode == PTX_OP_BAR || instruction->opcode == PTX_OP_BARRIER) &&
           !ptx_has_modifier(instruction, "warp");
}

const PtxOperand *ptx_result(const PtxInstruction *instruction) {
    if (!instruction->operand_count) return NULL;
    const PtxOperand *first = instruction->operands;
    switch (instruction->opcode) {
    case PTX_OP_BAR:
    case PTX_OP_BARRIER: return ptx_has_modifier(instruction, "red") ? first : NULL;
    case PTX_OP_CALL: return first->kind == PTX_OPERAND_LIST ? first : NULL;
    case PTX_OP_BRX:
    case PTX_OP_NANOSLEEP:
    case PTX_OP_STACKRESTORE: return NULL;
    default: break;
    }
    switch (first->kind) {
    case PTX_OPERAND_REGISTER:
    case PTX_OPERAND_VECTOR:
    case PTX_OPERAND_PAIR: return first;
    default: return NULL;
    }
}

const PtxOperand *ptx_address(const PtxInstruction *instruction) {
    for (size_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == PTX_OPERAND_ADDRESS) return &instruction->operands[i];
    return NULL;
}

const PtxOperand *ptx_callee(const PtxInstruction *call) {
    for (size_t i = 0; call->opcode == PTX_OP_CALL && i < call->operand_count; i++)
        if (call->operands[i].kind != PTX_OPERAND_LIST) return &call->operands[i];
    return NULL;
}

const PtxFunction *ptx_function_moved(const PtxInstruction *instruction) {
    if (instruction->opcode != PTX_OP_MOV || instruction->operand_count != 2) return NULL;
    const PtxOperand *source = &instruction->operands[1];
    return source->kind == PTX_OPERAND_FUNCTION ? source->function : NULL;
}

typedef struct Search {
    const PtxModule *module;
    PtxReach reach;
    VEC(const PtxFunction *) functions; // reached, and not yet looked into
    VEC(const PtxVariable *) variables;
    bool calls_indirectly;
    bool enters_kernels;
} Search;

static void reach_function(Search *search, const PtxFunction *function) {
    if (!function || search->reach.functions[function->index]) return;
    if (function->is_kernel && !search->enters_kernels) return;
    search->reach.functions[function->index] = true;
    VEC_PUSH(&search->functions, function);
}

static void reach_variable(Search *search, const PtxVariable *variable) {
    if (!variable || search->reach.variables[variable->index]) return;
    search->reach.variables[variable->index] = true;
    VEC_PUSH(&search->variables, variable);
}

static void reach_operand(Search *search, const PtxOperand *operand) {
    if (operand->kind == PTX_OPERAND_FUNCTION) reach_function(search, operand->function);
    if (operand->kind == PTX_OPERAND_VARIABLE) reach_variable(search, operand->variable);
    if (operand->kind == PTX_OPERAND_LIST) {
        // Lists may share their items, so going deeper could take exponential time.
        for (size_t i = 0; i < operand->count; i++)
            if (!operand->items[i].count) reach_operand(search, &operand->items[i]);
        return;
    }
    for (size_t i = 0; i < operand->count; i++) reach_operand(search, &operand->items[i]);
}

static void reach_taken_addresses(Search *search) {
    const PtxModule *module = search->module;
    for (size_t v = 0; v < module->variable_count; v++)
        for (size_t i = 0; i < module->variables[v]->relocation_count; i++)
            reach_function(search, module->variables[v]->relocations[i].function);
    for (size_t f = 0; f < module->function_count; f++) {
        for (size_t i = 0; i < module->functions[f]->instruction_count; i++)
            reach_function(search, ptx_function_moved(&module->functions[f]->instructions[i]));
    }
}

static void look_into(Search *search, const PtxFunction *function) {
    reach_function(search, function->alias_of);
    for (size_t i = 0; i < function->instruction_count; i++) {
        const PtxInstruction *instruction = &function->instructions[i];
        for (size_t j = 0; j < instruction->operand_count; j++)
            reach_operand(search, &instruction->operands[j]);
        const PtxOperand *callee = ptx_callee(instruction);
        if (callee && callee->kind == PTX_OPERAND_REGISTER && !search->calls_indirectly) {
            search->calls_indirectly = true;
            reach_taken_addresses(search);
        }
    }
}

static PtxReach find_reach(const PtxModule *module, const PtxFunction *kernel,
                           bool enters_kernels) {
    Search search = {
        .module = module,
        .enters_kernels = true,
        .reach = {mem_alloc(module->function_count), mem_alloc(module->variable_count)}};
    reach_function(&search, kernel);
    search.enters_kernels = enters_kernels;
    while (search.functions.count || search.variables.count) {
        if (search.functions.count) {
            look_into(&search, search.functions.items[--search.functions.count]);
            continue;
        }
        const PtxVariable *variable = search.variables.items[--search.variables.count];
        for (size_t i = 0; i < variable->relocation_count; i++) {
            reach_function(&search, variable->relocations[i].function);
            reach_variable(&search, variable->relocations[i].variable);
        }
    }
    VEC_FREE(&search.functions);
    VEC_FREE(&search.variables);
    return search.reach;
}

PtxReach ptx_reach(const PtxModule *module, const PtxFunction *kernel) {
    return find_reach(module, kernel, false);
}

PtxReach ptx_reach_with_children(const PtxModule *module, const PtxFunction *kernel) {
    return find_reach(module, kernel, true);
}

void ptx_reach_free(PtxReach *reach) {
    free(reach->functions);
    free(reach->variables);
    *reach = (PtxReach){0};
}
