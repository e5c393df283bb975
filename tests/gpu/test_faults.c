// Checked launches: each of cases.h ends as it says.
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "cases.h"
#include "gpu/rewrite/library.h"
#include "gpu/rewrite/rewrite.h"
#include "gpu/tools.h"
#include "gpu/worker/assembler.h"
#include "rig.h"

static void put_address(Text *text, const Fault *fault, const Arguments *arguments) {
    static const char *const spaces[] = {"global", "shared", "local", "constant", "param"};
    const DeviceAddress starts[] = {arguments->a, arguments->b, arguments->u};
    if (fault->symbol) {
        text_printf(text, "%s%+" PRId64 " of %" PRIu64, spaces[fault->space], fault->address,
                    fault->symbol_size);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        int64_t offset = (int64_t)(fault->address - starts[i]);
        if (llabs(offset) > 1LL << 35) continue;
        text_printf(text, "%c%+" PRId64, "abu"[i], offset);
        return;
    }
    text_printf(text, "%" PRIu64, fault->address);
}

static unsigned line_of(const PtxInstruction *instruction) {
    const PtxLocation *location = instruction ? instruction->location : NULL;
    while (location && location->inlined_at) location = location->inlined_at;
    return location ? location->line : 0;
}

static void put_fault(Text *text, const Fault *fault, const Arguments *arguments) {
    static const char *const kinds[] = {"outside",        "misaligned", "refused",
                                        "unwritten",      "assert",     "trap",
                                        "stack overflow", "deadlock",   "other"};
    static const char *const ops[] = {"load", "store", "atomic"};
    text_printf(text, "%s%s%s: ", kinds[fault->kind], fault->message ? " " : "",
                fault->message ? fault->message : "");
    if (fault->kind <= FAULT_UNWRITTEN_READ) {
        text_printf(text, "%s %u at ", ops[fault->op], fault->size);
        put_address(text, fault, arguments);
        text_puts(text, ", ");
    }
    text_printf(text, "%u, %u.%u x%" PRIu64, line_of(fault->instruction), fault->block.x,
                fault->thread.x, fault->thread_count);
}

typedef struct Ending {
    Text story, output;
    int a[RIG_INTS];
} Ending;

static void run(const Case *test, const Program *program, bool checked, Ending *ending) {
    Arguments arguments = rig_arguments();
    Launch launch = rig_launch(program, &arguments, test->grid, test->block);
    launch.checked = checked;
    launch.shared_bytes = test->shared_bytes;
    launch.timeout = 20;
    LaunchResult result = {0};
    SURELY(device->ops->launch(device, &launch, &result, &rig_error));
    if (result.status == LAUNCH_FAULTED)
        put_fault(&ending->story, &result.fault, &arguments);
    else if (result.unwritten.count)
        put_fault(&ending->story, result.unwritten.items, &arguments);
    else
        text_puts(&ending->story, result.status == LAUNCH_FINISHED ? "finished" : "stopped");
    text_puts(&ending->output, text_string(&result.output));
    SURELY(device->ops->read(device, arguments.a, ending->a, NULL, sizeof ending->a, &rig_error));
    launch_result_free(&result);
    rig_free(&arguments);
}

static const AddressRange any_range = {.base = 1ULL << 44, .slot_bits = 35};
static Text library;

static void open_assembler(void) {
    Toolkit toolkit;
    SURELY(toolkit_find(&toolkit, TOOLKIT_ANY, &rig_error));
    assembler_open(&toolkit);
    toolkit_free(&toolkit);
}

// False for a library, if this nvJitLink cannot make one.
static bool assemble(AssemblyRequest request, Text *cubin) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_assembler);
    Text log = {0};
    request.architecture = rig_architecture;
    Assembly assembly = assembler_run(&request, cubin, &log);
    if (assembly == ASSEMBLY_UNAVAILABLE && request.is_library) return false;
    if (assembly == ASSEMBLY_UNAVAILABLE) {
        puts("no nvJitLink that knows this architecture is installed");
        exit(rig_close(RIG_SKIPPED));
    }
    if (assembly != ASSEMBLY_DONE) fail_msg("%s", text_string(&log));
    text_free(&log);
    return true;
}

static const Text *assembled_library(void) {
    if (library.length) return &library;
    Text ptx = {0};
    library_put_module(&ptx, any_range);
    AssemblyRequest request = {ptx.chars, .max_registers = LIBRARY_REGISTERS, .is_library = true};
    if (!assemble(request, &library)) text_puts(&library, ptx.chars);
    text_free(&ptx);
    return &library;
}

static void assemble_rewritten(const Program *program, FormKind kind, bool has_storage) {
    Rewritten rewritten = {0};
    Text cubin = {0};
    DeviceAddress *storage = mem_alloc((program->ptx->variable_count + 1) * sizeof *storage);
    for (size_t i = 0; has_storage && i < program->ptx->variable_count; i++) {
        const PtxVariable *variable = program->ptx->variables[i];
        if (variable->space == PTX_GLOBAL || variable->space == PTX_CONST)
            storage[i] = any_range.base + ((i + 1) << SLOT_BITS);
    }
    rewrite_kernel(program->ptx, program->kernel, (ImageForm){.kind = kind}, any_range, storage,
                   &rewritten);
    free(storage);
    assemble((AssemblyRequest){rewritten.ptx.chars, .max_registers = rewritten.max_registers,
                               .library = assembled_library()},
             &cubin);
    rewritten_free(&rewritten);
    text_free(&cubin);
}

static void ends_as_it_says(void **state) {
    const Case *test = *state;
    if (rig_architecture < 80 && strstr(test->name, "asynchronous copy")) skip();
    if (rig_architecture < 72 && strstr(test->body, "wmma")) skip();
    Program program = rig_compile(test->before, test->body, test->debug);
    Ending checked = {0}, plain = {0};
    if (device) {
        run(test, &program, true, &checked);
        assert_string_equal(checked.story.chars, test->ending);
    } else {
        assemble_rewritten(&program, FORM_CHECKED, true);
        assemble_rewritten(&program, FORM_TRACED, false);
    }
    if (device && strcmp(test->ending, "finished") == 0) {
        run(test, &program, false, &plain);
        assert_string_equal(plain.story.chars, "finished");
        assert_memory_equal(checked.a, plain.a, sizeof plain.a);
        assert_string_equal(checked.output.chars, plain.output.chars);
        assert_string_equal(plain.output.chars, strstr(test->body, "printf") ? "2 two 2.0\n" : "");
    }
    Text *texts[] = {&checked.story, &checked.output, &plain.story, &plain.output};
    for (size_t i = 0; i < COUNT_OF(texts); i++) text_free(texts[i]);
    rig_unload(&program);
}

TEST(the_library_and_the_tools_assemble) {
    if (device) skip();
    Text ptx = {0}, cubin = {0};
    library_put_module(&ptx, any_range);
    for (Tool tool = 0; tool < TOOL_COUNT; tool++)
        assemble((AssemblyRequest){tools_ptx(tool), .library = tool ? NULL : &ptx}, &cubin);
    text_free(&ptx);
    text_free(&cubin);
}

int main(int argc, char **argv) {
    rig_open(argc, argv);
    struct CMUnitTest tests[COUNT_OF(cases) + 1] = {
        cmocka_unit_test(the_library_and_the_tools_assemble)};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        tests[i + 1] =
            (struct CMUnitTest){cases[i].name, ends_as_it_says, .initial_state = (void *)&cases[i]};
    return rig_close(cmocka_run_group_tests(tests, NULL, NULL));
}
