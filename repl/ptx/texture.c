#include "ptx/texture.h"

const PtxOperand *ptx_texture_handle(const PtxInstruction *instruction) {
    bool is_query = instruction->opcode == PTX_OP_TXQ || instruction->opcode == PTX_OP_SUQ;
    if (!is_query && !ptx_reads_texture(instruction) && !ptx_accesses_surface(instruction))
        return NULL;
    const PtxOperand *address = ptx_address(instruction);
    if (!address || address->items->kind != PTX_OPERAND_REGISTER) return NULL;
    PtxType type = instruction->function->registers[address->items->index].type;
    return ptx_type_bits(type) == 64 ? address->items : NULL;
}

bool ptx_texel_address(const PtxInstruction *instruction, PtxTexelAddress *address) {
    static const struct {
        const char *name;
        unsigned dimensions;
        bool has_layer, is_cube;
    } geometries[] = {{"1d", 1, false, false}, {"2d", 2, false, false}, {"3d", 3, false, false},
                      {"a1d", 1, true, false}, {"a2d", 2, true, false}, {"cube", 3, false, true},
                      {"acube", 3, true, true}};
    const PtxOperand *handle = ptx_texture_handle(instruction);
    if (!handle || ptx_address(instruction)->count != 2) return false;
    const PtxOperand *given = handle + 1;
    bool is_vector = given->kind == PTX_OPERAND_VECTOR;
    const PtxOperand *items = is_vector ? given->items : given;
    for (size_t i = 0; i < COUNT_OF(geometries); i++) {
        if (!ptx_has_modifier(instruction, geometries[i].name)) continue;
        bool has_layer = geometries[i].has_layer;
        *address = (PtxTexelAddress){handle, has_layer ? items : NULL, items + has_layer,
                                     geometries[i].dimensions, geometries[i].is_cube};
        return (is_vector ? given->count : 1) >= has_layer + address->dimensions;
    }
    return false;
}

bool ptx_surface_address(const PtxInstruction *instruction, PtxTexelAddress *address) {
    if (instruction->opcode != PTX_OP_SULD && instruction->opcode != PTX_OP_SUST) return false;
    return ptx_has_modifier(instruction, "b") && ptx_texel_address(instruction, address);
}

static bool loads_argument(const PtxInstruction *load) {
    if (load->opcode != PTX_OP_LD || load->space != PTX_PARAM) return false;
    const PtxOperand *address = ptx_address(load);
    if (!address || address->items->kind != PTX_OPERAND_VARIABLE) return false;
    const PtxVariable *variable = address->items->variable;
    if (variable->offset >= load->function->param_bytes) return false;
    return ptx_type_bits(load->types[0]) == 64;
}

// A flag for each register that gets anything but an argument. The caller frees it.
static bool *find_computed(const PtxFunction *kernel) {
    bool *is_computed = mem_alloc(kernel->register_count + 1);
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const PtxOperand *result = ptx_result(&kernel->instructions[i]);
        if (!result || loads_argument(&kernel->instructions[i])) continue;
        if (result->kind == PTX_OPERAND_REGISTER) is_computed[result->index] = true;
        for (uint32_t part = 0; part < result->count; part++)
            if (result->items[part].kind == PTX_OPERAND_REGISTER)
                is_computed[result->items[part].index] = true;
    }
    return is_computed;
}

// `is_computed` is NULL for any function but the kernel.
static void add_uses(PtxTextureUse *use, const PtxFunction *function, const bool *is_computed) {
    for (size_t i = 0; i < function->instruction_count; i++) {
        const PtxInstruction *instruction = &function->instructions[i];
        const PtxOperand *handle = ptx_texture_handle(instruction);
        if (!handle) continue;
        use->has_any = true;
        use->fetches |= ptx_reads_texture(instruction);
        use->writes_surfaces |= !ptx_result(instruction);
        if (ptx_fetches_linear_memory(instruction))
            use->fetches_linear_memory = true;
        else if (ptx_reads_texture(instruction) && ptx_has_modifier(instruction, "1d"))
            use->samples_rows = true;
        if (!is_computed || is_computed[handle->index]) use->takes_only_arguments = false;
    }
}

PtxTextureUse ptx_texture_use(const PtxModule *module, const PtxFunction *kernel) {
    PtxTextureUse use = {.takes_only_arguments = true};
    PtxReach reach = ptx_reach_with_children(module, kernel);
    bool *is_computed = find_computed(kernel);
    for (size_t i = 0; i < module->function_count; i++) {
        const PtxFunction *function = module->functions[i];
        if (reach.functions[i]) add_uses(&use, function, function == kernel ? is_computed : NULL);
    }
    free(is_computed);
    ptx_reach_free(&reach);
    return use;
}
