#include "gpu/rewrite/support.h"

#include "gpu/rewrite/variables.h"

#define FIND ".func (.reg .b64 %place) curepl_find"
#define VPRINTF ".func (.param .b32 result) curepl_vprintf(.param .b64 format, .param .b64 values)"

// It looks among the module's variables, and leaves other addresses to curepl_search. It gives the
// place as a log has it.
static const char find_begin[] = FIND LIBRARY_SEARCH_BEGIN
    ".reg .b64 %distance, %nearest, %where; .reg .b32 %which;\n"
    "mov.u64 %nearest, <REACH>; mov.u32 %which, 0; mov.u64 %where, %address;";

static const char find_end[] = LIBRARY_IS_DRIVERS
    "setp.lt.and.u64 %p, %nearest, <REACH>, !%p; @%p bra blame;\n"
    "call curepl_search, (%address, %site, %how); mov.u64 %place, %address; ret;\n"
    "unnamed: isspacep.local %p, %address; selp.u32 %which, 0xFFFF, 0, %p;\n"
    "mov.u64 %where, %address; @%p and.b64 %where, %where, 0xFFFFFF;\n"
    "inside: cvt.u64.u32 %place, %which; shl.b64 %place, %place, <LOG_VARIABLE_SHIFT>;\n"
    "or.b64 %place, %place, %where;\n"
    "@!%misaligned ret; or.b64 %detail, %detail, <MISALIGNED>; bra blame;\n"
    "constant: @!%writes bra inside; or.b64 %detail, %detail, <OTHER>;\n"
    "blame: cvt.u64.u32 %to, %which; shl.b64 %to, %to, <VARIABLE_SHIFT>;\n"
    "or.b64 %detail, %detail, %to; call curepl_report, (%where, %detail); ret; }";

// When the driver's buffer overflows it loses lines without a word, and takes many seconds over it.
// The count is read with a plain load. Before an atomic or volatile one the assembler puts a YIELD,
// which lets a warp's other lanes run ahead of `if (lane == 0) printf(...)`.
static const char counted_vprintf[] =
    VPRINTF " {\n"
            ".reg .b64 %format, %values, %to; .reg .b32 %r; .reg .pred %p;\n"
            "ld.param.b64 %format, [format]; ld.param.b64 %values, [values]; mov.u32 %r, -1;\n"
            "mov.u64 %to, <PRINTS>; red.global.add.u64 [%to], 1; ld.global.u64 %to, [%to];\n"
            "setp.gt.u64 %p, %to, <PRINT_LIMIT>; @%p bra done;\n"
            "{ .param .b64 first; .param .b64 second; .param .b32 out;\n"
            "st.param.b64 [first], %format; st.param.b64 [second], %values;\n"
            "call (out), vprintf, (first, second); ld.param.b32 %r, [out]; }\n"
            "done: st.param.b32 [result], %r; ret; }";

void support_emit_search(Writer *writer, const AccessInstruction *access, uint32_t site) {
    bool reads = access->op != MEMORY_STORE && !access->overwrites;
    uint32_t how = access->size | (reads ? HOW_READS : 0) |
                   (access->op != MEMORY_LOAD ? HOW_WRITES : 0) |
                   access->space << DETAIL_SPACE_SHIFT;
    bool needs_find = access->space != PTX_GLOBAL || writer->has_global_variables;
    if (needs_find) writer->search_spaces |= 1U << access->space;
    emit_call(writer, "%s, (%%curepl_a, %u, %u)",
              needs_find ? "(%curepl_a), curepl_find" : "curepl_search", site, how);
}

// Declarations go before the module's own text, and definitions after it, where all is declared.
void support_add(Writer *writer) {
    writer_insert(writer, writer->module->header_end);
    library_put_declarations(&writer->pieces);
    if (writer->needs_vprintf) emit(writer, "%s;", VPRINTF);
    if (writer->search_spaces)
        emit(writer, "%s(.reg .b64 %%address, .reg .b32 %%site, .reg .b32 %%how);", FIND);
    variables_hoist(writer);
    writer_insert(writer, writer->module->length);
    emit(writer, " ");
    if (writer->needs_vprintf) emit_template(writer, counted_vprintf);
    if (!writer->search_spaces) return;
    emit_template(writer, find_begin);
    variables_emit_search(writer);
    emit_template(writer, find_end);
}
