#include "gpu/rewrite/textures.h"

#include <inttypes.h>

#include "gpu/rewrite/library.h"
#include "ptx/texture.h"

// One instruction.
typedef struct TextureSite {
    Writer *writer;
    const PtxInstruction *instruction;
    const char *handle;
    uint32_t number; // in a checked form
    uint32_t size;   // of a surface's access
} TextureSite;

// The thread ends with that fault, at the address in %curepl_a, if %curepl_p.
static void emit_fault(const TextureSite *site, FaultKind kind) {
    const char *guard = writer_guard(site->writer, site->instruction);
    if (guard) emit(site->writer, "and.pred %%curepl_p, %%curepl_p, %s;", guard);
    emit_call(site->writer, "curepl_fail, (%%curepl_a, %u, 0)", library_detail(site->number, kind));
}

static void check_handle(const TextureSite *site) {
    const PtxInstruction *instruction = site->instruction;
    bool wants_surface = ptx_accesses_surface(instruction) || instruction->opcode == PTX_OP_SUQ;
    emit(site->writer,
         "mov.b64 %%curepl_a, %s; ld.global.nc.u64 %%curepl_b, [%%curepl_entry+%zu];\n"
         "setp.ne.u64 %%curepl_p, %%curepl_a, %%curepl_b; and.b64 %%curepl_b, %%curepl_b, %d;\n"
         "setp.ne.or.u64 %%curepl_p, %%curepl_b, %d, %%curepl_p;",
         site->handle, offsetof(TextureEntry, handle), HANDLE_MARK | HANDLE_OF_SURFACE,
         HANDLE_MARK | (wants_surface ? HANDLE_OF_SURFACE : 0));
    emit_fault(site, FAULT_BAD_HANDLE);
}

// For the coordinate in %curepl_r, if %curepl_p.
static void emit_surface_fault(const TextureSite *site, SurfaceAxis axis) {
    emit(site->writer,
         "mad.lo.u32 %%curepl_low, %%curepl_slot, %d, %d;\n"
         "mov.b64 %%curepl_a, {%%curepl_r, %%curepl_low};",
         1 << (SURFACE_SLOT_SHIFT - SURFACE_AXIS_SHIFT), axis);
    emit_fault(site, FAULT_SURFACE);
}

// Takes one more coordinate into the offset in %curepl_texel, as a digit below the others.
static void add_axis(const TextureSite *site, SurfaceAxis axis, const PtxOperand *coordinate) {
    Writer *writer = site->writer;
    uint32_t size = axis == SURFACE_X ? site->size : 1;
    emit(writer, "mov.b32 %%curepl_r, %s;",
         coordinate ? writer_text(writer, coordinate->range) : "0");
    if (size > 1) {
        emit(writer,
             "and.b32 %%curepl_low, %%curepl_r, %u; setp.ne.u32 %%curepl_p, %%curepl_low, 0;",
             size - 1);
        emit_surface_fault(site, SURFACE_MISALIGNED_X);
    }
    emit(writer,
         "ld.global.nc.u32 %%curepl_low, [%%curepl_entry+%zu]; cvt.u64.u32 %%curepl_b, "
         "%%curepl_low;\n"
         "and.b32 %%curepl_low, %%curepl_low, %d;",
         offsetof(TextureEntry, extents) + axis * sizeof(uint32_t), -(int)size);
    // A layer has no sign.
    bool is_layer = axis == SURFACE_Z && !ptx_has_modifier(site->instruction, "3d");
    if (ptx_has_modifier(site->instruction, "clamp"))
        emit(writer,
             "sub.s32 %%curepl_last, %%curepl_low, %u; min.%c32 %%curepl_r, %%curepl_r, "
             "%%curepl_last;\n"
             "max.s32 %%curepl_r, %%curepl_r, 0;",
             size, is_layer ? 'u' : 's');
    emit(writer, "setp.ge.u32 %%curepl_p, %%curepl_r, %%curepl_low;\n"
                 "and.pred %%curepl_inside, %%curepl_inside, !%%curepl_p;\n"
                 "cvt.u64.u32 %%curepl_c, %%curepl_r;\n"
                 "mad.lo.u64 %%curepl_texel, %%curepl_texel, %%curepl_b, %%curepl_c;");
    if (ptx_has_modifier(site->instruction, "trap")) emit_surface_fault(site, axis);
}

static void locate_texel(const TextureSite *site, const PtxTexelAddress *address) {
    const PtxOperand *coordinates = address->coordinates;
    emit(site->writer,
         "ld.global.nc.u32 %%curepl_r, [%%curepl_entry+%zu]; and.b32 %%curepl_r, %%curepl_r, %u;\n"
         "setp.eq.u32 %%curepl_p, %%curepl_r, 0;",
         offsetof(TextureEntry, shapes),
         surface_shape_bit(address->dimensions, address->layer != NULL));
    emit_surface_fault(site, SURFACE_SHAPE);
    emit(site->writer, "mov.u64 %%curepl_texel, 0; setp.eq.u32 %%curepl_inside, 0, 0;");
    add_axis(site, SURFACE_Z, address->dimensions > 2 ? &coordinates[2] : address->layer);
    add_axis(site, SURFACE_Y, address->dimensions > 1 ? &coordinates[1] : NULL);
    add_axis(site, SURFACE_X, &coordinates[0]);
    emit(site->writer,
         "ld.global.nc.u64 %%curepl_b, [%%curepl_entry+%zu];\n"
         "add.u64 %%curepl_texel, %%curepl_texel, %%curepl_b;",
         offsetof(TextureEntry, address));
    emit(site->writer,
         "and.b64 %%curepl_b, %%curepl_texel, %u;"
         "setp.ne.and.u64 %%curepl_p, %%curepl_b, 0, %%curepl_inside;",
         site->size - 1);
    emit_surface_fault(site, SURFACE_RAGGED);
}

// The allocation gets the same values as the card's array, and so needs no copy afterwards.
static void write_through(const TextureSite *site) {
    const PtxInstruction *store = site->instruction;
    Writer *writer = site->writer;
    const char *guard = writer_guard(writer, store);
    const char *vector =
        store->vector > 1 ? arena_printf(&writer->arena, ".v%u", store->vector) : "";
    writer_insert(writer, store->range.offset + store->range.length);
    if (guard) emit(writer, "and.pred %%curepl_inside, %%curepl_inside, %s;", guard);
    emit(writer, "@%%curepl_inside st.global%s.%s [%%curepl_texel], %s;", vector,
         ptx_type_name(store->types[0]), writer_text(writer, store->operands[1].range));
}

static void add_checks(TextureSite *site) {
    const PtxInstruction *instruction = site->instruction;
    Writer *writer = site->writer;
    MemoryOp op = ptx_result(instruction) ? MEMORY_LOAD : MEMORY_STORE;
    site->size = ptx_type_size(instruction->types[0]) * instruction->vector;
    site->number = writer_add_site(writer, (RewriteSite){instruction, op, .size = site->size});
    check_handle(site);
    PtxTexelAddress address;
    if (ptx_surface_address(instruction, &address)) {
        locate_texel(site, &address);
        if (op == MEMORY_STORE) write_through(site);
        return;
    }
    writer->result->hides_events = true;
    writer->result->writes_unseen |= op == MEMORY_STORE;
}

static void rewrite_instruction(Writer *writer, const PtxInstruction *instruction,
                                const PtxOperand *handle) {
    TextureSite site = {writer, instruction, .handle = writer_text(writer, handle->range)};
    size_t member = offsetof(TextureEntry, card_handle);
    if (ptx_fetches_linear_memory(instruction)) member = offsetof(TextureEntry, linear_handle);
    writer_insert(writer, instruction->range.offset);
    emit(writer,
         "cvt.u32.u64 %%curepl_slot, %s; and.b32 %%curepl_slot, %%curepl_slot, %d;\n"
         "mad.wide.u32 %%curepl_entry, %%curepl_slot, %zu, %" PRIu64 ";\n"
         "ld.global.nc.u64 %%curepl_handle, [%%curepl_entry+%zu];",
         site.handle, TEXTURE_SLOTS - 1, sizeof(TextureEntry),
         (uint64_t)CONTROL_AT(writer->range, textures), member);
    if (writer->is_checked) add_checks(&site);
    writer_replace(writer, handle->range);
    emit(writer, "%%curepl_handle");
}

static void rewrite_function(Writer *writer, const PtxFunction *function) {
    bool has_registers = false;
    for (size_t i = 0; i < function->instruction_count; i++) {
        const PtxOperand *handle = ptx_texture_handle(&function->instructions[i]);
        if (!handle) continue;
        if (!has_registers) {
            writer_insert(writer, function->body_range.offset + 1);
            emit(writer, "\n.reg .b64 %%curepl_entry, %%curepl_handle, %%curepl_texel;\n"
                         ".reg .b32 %%curepl_slot, %%curepl_last; .reg .pred %%curepl_inside;");
        }
        has_registers = true;
        rewrite_instruction(writer, &function->instructions[i], handle);
    }
}

void textures_rewrite(Writer *writer) {
    for (size_t i = 0; i < writer->module->function_count; i++)
        if (writer_function(writer, i)) rewrite_function(writer, writer->module->functions[i]);
}
