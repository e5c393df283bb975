// Each function counts in registers, and adds them to a table in global memory as it returns. The
// table has many slots for each counter, so that threads do not all queue for one address.
#include "measure/work.h"

#include <inttypes.h>
#include <stdio.h>

#include "ptx/ptx.h"

enum { SLOTS = 1024 };

// The counters are the flops, and then these for each buffer.
enum { READ_BYTES, READ_END, WRITTEN_BYTES, WRITTEN_END, PER_BUFFER };

static size_t counter_count(const Work *work) {
    return PRECISIONS + work->buffer_count * PER_BUFFER;
}

static bool is_maximum(size_t counter) {
    return counter >= PRECISIONS && (counter - PRECISIONS) % 2 == READ_END;
}

typedef struct Rewriter {
    const PtxModule *module;
    const Work *work;
    DeviceAddress table;
    Text text;
    uint32_t copied; // of the module's text
} Rewriter;

static void copy_up_to(Rewriter *rewriter, uint32_t offset) {
    text_append(&rewriter->text, rewriter->module->text + rewriter->copied,
                offset - rewriter->copied);
    rewriter->copied = offset;
}

static const char *register_name(const PtxInstruction *instruction, const PtxOperand *operand) {
    return instruction->function->registers[operand->index].name;
}

// Sets %work_runs to whether the instruction takes effect.
static void put_guard(Text *text, const PtxInstruction *instruction) {
    const PtxOperand *guard = &instruction->guard;
    if (guard->kind == PTX_OPERAND_NONE)
        text_puts(text, "mov.pred %work_runs, 1;\n");
    else
        text_printf(text, "%s.pred %%work_runs, %s;\n", guard->negated ? "not" : "mov",
                    register_name(instruction, guard));
}

// A warp shares the 2mnk operations of a matrix instruction.
static unsigned matrix_flops(const PtxInstruction *instruction) {
    unsigned m, n, k;
    for (size_t i = 0; i < instruction->modifier_count; i++)
        // NOLINTNEXTLINE(cert-err34-c): these are the small numbers of a shape
        if (sscanf(instruction->modifiers[i], "m%un%uk%u", &m, &n, &k) == 3) return m * n * k / 16;
    return 0;
}

static unsigned flops_of(const PtxInstruction *instruction) {
    PtxType type = instruction->types[0];
    unsigned lanes = type == PTX_F16X2 || type == PTX_BF16X2 || type == PTX_F32X2 ? 2 : 1;
    if (ptx_type_class(type) != 'f') return 0;
    switch (instruction->opcode) {
    case PTX_OP_FMA:
    case PTX_OP_MAD: return 2 * lanes;
    case PTX_OP_ADD:
    case PTX_OP_SUB:
    case PTX_OP_MUL:
    case PTX_OP_DIV:
    case PTX_OP_RCP:
    case PTX_OP_SQRT:
    case PTX_OP_RSQRT:
    case PTX_OP_EX2:
    case PTX_OP_LG2:
    case PTX_OP_SIN:
    case PTX_OP_COS:
    case PTX_OP_TANH: return lanes;
    case PTX_OP_MMA: return matrix_flops(instruction);
    case PTX_OP_WMMA: return ptx_has_modifier(instruction, "mma") ? matrix_flops(instruction) : 0;
    default: return 0;
    }
}

static void count_flops(Rewriter *rewriter, const PtxInstruction *instruction) {
    unsigned flops = flops_of(instruction);
    if (!flops) return;
    PtxType type = flops > 2 ? PTX_NO_TYPE : instruction->types[0];
    if (instruction->types[0] == PTX_F32X2) type = PTX_F32;
    Precision precision = type == PTX_F32   ? PRECISION_FLOAT
                          : type == PTX_F64 ? PRECISION_DOUBLE
                                            : PRECISION_OTHER;
    put_guard(&rewriter->text, instruction);
    text_printf(&rewriter->text, "@%%work_runs add.u64 %%work%d, %%work%d, %u;\n", precision,
                precision, flops);
}

// `way` is READ_BYTES or WRITTEN_BYTES.
static void count_bytes(Rewriter *rewriter, const PtxInstruction *instruction,
                        const PtxOperand *address, uint64_t size, size_t way) {
    if (address->kind != PTX_OPERAND_ADDRESS || address->items->kind != PTX_OPERAND_REGISTER ||
        ptx_type_bits(instruction->function->registers[address->items->index].type) != 64)
        return;
    put_guard(&rewriter->text, instruction);
    for (size_t i = 0; i < rewriter->work->buffer_count; i++) {
        const WorkBuffer *buffer = &rewriter->work->buffers[i];
        size_t bytes = PRECISIONS + i * PER_BUFFER + way, end = bytes + READ_END;
        text_printf(&rewriter->text,
                    "add.s64 %%work_at, %s, %" PRId64 ";\n"
                    "setp.le.and.u64 %%work_if, %%work_at, %" PRIu64 ", %%work_runs;\n"
                    "@%%work_if add.u64 %%work%zu, %%work%zu, %" PRIu64 ";\n"
                    "@%%work_if max.u64 %%work%zu, %%work%zu, %%work_at;\n",
                    register_name(instruction, address->items),
                    (int64_t)(address->value + size - buffer->start), buffer->size, bytes, bytes,
                    size, end, end);
    }
}

static void count_access(Rewriter *rewriter, const PtxInstruction *instruction) {
    const PtxOperand *operands = instruction->operands;
    PtxOpcode opcode = instruction->opcode;
    if (opcode == PTX_OP_CP && instruction->operand_count > 2 &&
        operands[2].kind == PTX_OPERAND_INTEGER)
        count_bytes(rewriter, instruction, &operands[1], operands[2].value, READ_BYTES);
    if (instruction->space != PTX_GLOBAL && instruction->space != PTX_GENERIC) return;
    bool is_atomic = opcode == PTX_OP_ATOM || opcode == PTX_OP_RED;
    bool reads = is_atomic || opcode == PTX_OP_LD || opcode == PTX_OP_LDU;
    bool writes = is_atomic || opcode == PTX_OP_ST;
    uint64_t size = (uint64_t)ptx_type_size(instruction->types[0]) * instruction->vector;
    for (size_t i = 0; i < instruction->operand_count; i++) {
        if (reads) count_bytes(rewriter, instruction, &operands[i], size, READ_BYTES);
        if (writes) count_bytes(rewriter, instruction, &operands[i], size, WRITTEN_BYTES);
    }
}

static void put_totals(Rewriter *rewriter, const PtxInstruction *last) {
    Text *text = &rewriter->text;
    put_guard(text, last);
    text_printf(text,
                "mov.u32 %%work_slot0, %%ctaid.x; mov.u32 %%work_slot1, %%tid.x;\n"
                "mad.lo.u32 %%work_slot0, %%work_slot0, 32, %%work_slot1;\n"
                "and.b32 %%work_slot0, %%work_slot0, %d;\n"
                "mad.wide.u32 %%work_at, %%work_slot0, 8, %" PRIu64 ";\n",
                SLOTS - 1, rewriter->table);
    for (size_t i = 0; i < counter_count(rewriter->work); i++)
        text_printf(text,
                    "setp.ne.and.u64 %%work_if, %%work%zu, 0, %%work_runs;\n"
                    "@%%work_if red.global.%s.u64 [%%work_at+%zu], %%work%zu;\n",
                    i, is_maximum(i) ? "max" : "add", i * SLOTS * sizeof(uint64_t), i);
}

// The counters take registers, so the kernel's own bounds give way to the block that will run it.
static void put_bounds(Rewriter *rewriter, const PtxFunction *kernel, Dim3 block) {
    copy_up_to(rewriter, kernel->param_range.offset + kernel->param_range.length);
    text_printf(&rewriter->text, "\n.maxntid %u, %u, %u\n", block.x, block.y, block.z);
    rewriter->copied = kernel->body_range.offset;
}

static void rewrite_function(Rewriter *rewriter, const PtxFunction *function) {
    size_t counters = counter_count(rewriter->work);
    copy_up_to(rewriter, function->body_range.offset + 1);
    text_printf(&rewriter->text,
                "\n.reg .b64 %%work<%zu>, %%work_at;\n.reg .b32 %%work_slot<2>;\n"
                ".reg .pred %%work_runs, %%work_if;\n",
                counters);
    for (size_t i = 0; i < counters; i++)
        text_printf(&rewriter->text, "mov.u64 %%work%zu, 0;\n", i);
    for (size_t i = 0; i < function->instruction_count; i++) {
        const PtxInstruction *instruction = &function->instructions[i];
        copy_up_to(rewriter, instruction->range.offset);
        count_flops(rewriter, instruction);
        count_access(rewriter, instruction);
        if (instruction->opcode == PTX_OP_RET || instruction->opcode == PTX_OP_EXIT)
            put_totals(rewriter, instruction);
    }
}

// The defined function that comes next in the text, or NULL.
static const PtxFunction *next_function(const Rewriter *rewriter) {
    const PtxFunction *next = NULL;
    for (size_t i = 0; i < rewriter->module->function_count; i++) {
        const PtxFunction *function = rewriter->module->functions[i];
        if (function->instruction_count && function->body_range.offset > rewriter->copied &&
            (!next || function->body_range.offset < next->body_range.offset))
            next = function;
    }
    return next;
}

static PtxModule *rewrite(Rewriter *rewriter, const Launch *launch, Error *error) {
    for (const PtxFunction *function; (function = next_function(rewriter));) {
        if (function == launch->kernel) put_bounds(rewriter, function, launch->block);
        rewrite_function(rewriter, function);
    }
    copy_up_to(rewriter, rewriter->module->length);
    PtxModule *counting = ptx_parse(rewriter->text.chars, rewriter->text.length, error);
    text_free(&rewriter->text);
    return counting;
}

static bool run(Device *device, const PtxModule *counting, Launch launch, DeviceAddress table,
                Error *error) {
    DeviceAddress *writable = mem_alloc((launch.writable_count + 1) * sizeof *writable);
    for (size_t i = 0; i < launch.writable_count; i++) writable[i] = launch.writable[i];
    writable[launch.writable_count++] = table;
    launch.writable = writable;
    launch.module = device->ops->load(device, counting);
    launch.kernel = ptx_find_function(counting, launch.kernel->name);
    launch.checked = false;
    LaunchResult result = {0};
    bool ok = device->ops->launch(device, &launch, &result, error);
    if (ok && result.status != LAUNCH_FINISHED)
        ok = result.status == LAUNCH_INTERRUPTED
                 ? error_interrupted(error)
                 : error_set(error, "the run that counts bytes and operations did not finish");
    launch_result_free(&result);
    device->ops->unload(device, launch.module);
    free(writable);
    return ok;
}

static uint64_t total(const uint64_t *table, size_t counter) {
    uint64_t value = 0;
    for (const uint64_t *slot = table + counter * SLOTS; slot < table + (counter + 1) * SLOTS;
         slot++)
        value = is_maximum(counter) ? MAX(value, *slot) : value + *slot;
    return value;
}

static void read_totals(const uint64_t *table, Work *work) {
    for (size_t i = 0; i < PRECISIONS; i++) work->flops[i] = total(table, i);
    for (size_t i = 0; i < work->buffer_count; i++) {
        size_t first = PRECISIONS + i * PER_BUFFER;
        work->buffers[i].read =
            MIN(total(table, first + READ_BYTES), total(table, first + READ_END));
        work->buffers[i].written =
            MIN(total(table, first + WRITTEN_BYTES), total(table, first + WRITTEN_END));
    }
}

bool work_count(Device *device, const PtxModule *module, const Launch *launch, Work *work,
                Error *error) {
    Rewriter rewriter = {.module = module, .work = work};
    uint64_t bytes = counter_count(work) * SLOTS * sizeof(uint64_t);
    if (!device->ops->alloc(device, bytes, &rewriter.table, error)) return false;
    uint64_t *table = mem_alloc(bytes);
    PtxModule *counting = rewrite(&rewriter, launch, error);
    bool ok = counting && run(device, counting, *launch, rewriter.table, error) &&
              device->ops->read(device, rewriter.table, table, NULL, bytes, error);
    if (ok) read_totals(table, work);
    ptx_free(counting);
    free(table);
    device->ops->free(device, rewriter.table);
    return ok;
}
