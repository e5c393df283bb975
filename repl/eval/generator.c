#include "eval/generator.h"

#include <inttypes.h>

#include "compile/embedded.h"
#include "ptx/texture.h"

// Of curepl_result and curepl_n, the first two members.
enum { RESULT_OFFSET = 0, NUMBER_OFFSET = 8 };

// Generated code knows a type only by its name, and so by its latest definition.
static void note_if_outdated(Generator *generator, const Type *type) {
    while (type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY) type = type->target;
    const Type *latest = names_type(generator->evaluator->session, type->name);
    if (latest && !type_compatible(latest, type)) generator->outdated = type;
}

static bool refuse_outdated(const Generator *generator) {
    Error *error = generator->evaluator->error;
    error_set(error, "this uses data that was made when `%s` had another definition",
              generator->outdated->name);
    error_note(error, "Allocate or declare it again. To keep its values, `fill` a new buffer field "
                      "by field, as in `fill b.x = a.x`.");
    return false;
}

size_t generator_add_member(Generator *generator, const char *name, const Type *type,
                            const void *bytes) {
    Text *arguments = &generator->arguments;
    while (arguments->length % type->align) text_putc(arguments, 0);
    generator->alignment = MAX(generator->alignment, type->align);
    size_t offset = arguments->length;
    text_append(arguments, bytes, type->size);
    text_printf(&generator->members, "curepl_same<%s> %s;\n", type->name, name);
    table_add(&generator->names, name);
    note_if_outdated(generator, type);
    return offset;
}

size_t generator_add_number(Generator *generator, const char *name, uint64_t number) {
    return generator_add_member(generator, name, type_of_scalar(SCALAR_U64), &number);
}

void generator_set(Generator *generator, size_t offset, const void *bytes, size_t size) {
    memcpy(generator->arguments.chars + offset, bytes, size);
}

static void add_pointer(Generator *generator, const char *name, const Type *target,
                        DeviceAddress address) {
    const Type *pointer = type_pointer(generator->evaluator->arena, target, false);
    generator_add_member(generator, name, pointer, &address);
}

const char *generator_fresh_name(const Generator *generator) {
    return arena_printf(generator->evaluator->arena, "curepl_%zu", generator->names.count);
}

static const Type *index_type(const Generator *generator) {
    return generator->sweep ? sweep_index_type(generator->sweep) : type_of_scalar(SCALAR_I64);
}

static void add_sweep(Generator *generator, const Sweep *sweep) {
    uint64_t count = shape_count(&sweep->shape);
    uint64_t zero = 0;
    generator_add_member(generator, "curepl_count", index_type(generator), &count);
    for (int i = 0; i < sweep->shape.rank; i++)
        if (sweep->subscripts[i])
            generator_add_member(generator, sweep->subscripts[i], index_type(generator), &zero);
}

Generator generator_start(Evaluator *evaluator, const char *title, const Sweep *sweep,
                          GeneratorChecks checks) {
    static const Type checker = {.kind = TYPE_STRUCT,
                                 .name = "curepl_checker",
                                 .size = sizeof(CheckedState),
                                 .align = _Alignof(CheckedState)};
    Generator generator = {
        .evaluator = evaluator, .title = title, .sweep = sweep, .checks = checks};
    add_pointer(&generator, "curepl_result", type_builtin("char"), 0);
    generator_add_member(&generator, "curepl_n", index_type(&generator), &(uint64_t){0});
    if (checks != GENERATE_PLAIN)
        generator.checker_offset =
            generator_add_member(&generator, "curepl_check", &checker, &(CheckedState){0});
    if (sweep) add_sweep(&generator, sweep);
    return generator;
}

void generator_free(Generator *generator) {
    Runtime *runtime = session_runtime(generator->evaluator->session);
    VEC_EACH (buffer, &generator->staged) buffer_discard(runtime, *buffer);
    VEC_FREE(&generator->staged);
    VEC_FREE(&generator->sites);
    snippet_free(&generator->snippet);
    text_free(&generator->members);
    text_free(&generator->arguments);
    table_free(&generator->names);
}

static bool stage(Generator *generator, const Buffer *on_host, DeviceAddress *address) {
    Evaluator *evaluator = generator->evaluator;
    Buffer *copy = buffer_create(session_runtime(evaluator->session), on_host->name, on_host->type,
                                 &on_host->shape, evaluator->error);
    if (!copy) return false;
    VEC_PUSH(&generator->staged, copy);
    *address = copy->address;
    Region to = region_of(copy);
    Region from = region_of(names_buffer_at(evaluator->session, on_host->address));
    return region_copy(&to, &from, evaluator->error);
}

bool generator_reach(Generator *generator, const Buffer *buffer, DeviceAddress *address) {
    if (buffer_is_on_host(buffer)) return stage(generator, buffer, address);
    bool is_moved = generator->moved && generator->moved->address == buffer->address;
    *address = is_moved ? generator->moved_to : buffer->address;
    return true;
}

// The index in one dimension of element curepl_n.
static void put_index(Text *text, const Shape *shape, int dimension) {
    uint64_t inner = 1;
    for (int i = dimension + 1; i < shape->rank; i++) inner *= shape->extents[i];
    text_printf(text, "curepl_unsigned(curepl_n) / %" PRIu64 "u", MAX(inner, 1));
    if (dimension) text_printf(text, " %% %" PRIu64 "u", MAX(shape->extents[dimension], 1));
}

const char *generator_add_region(Generator *generator, const Region *region, DeviceAddress base) {
    Arena *arena = generator->evaluator->arena;
    const char *name = generator_fresh_name(generator);
    add_pointer(generator, name, region->type, base + region->offset);
    if (region_is_contiguous(region)) return arena_printf(arena, "%s[curepl_n]", name);

    Text offset = {0};
    for (int i = 0; i < region->shape.rank; i++) {
        text_puts(&offset, " + ");
        put_index(&offset, &region->shape, i);
        text_printf(&offset, " * %" PRIu64 "ul", region->strides[i]);
    }
    const char *element =
        arena_printf(arena, "(*(decltype(%s))((char *)%s%s))", name, name, offset.chars);
    text_free(&offset);
    return element;
}

size_t generator_add_site(Generator *generator, CheckedSite site) {
    VEC_PUSH(&generator->sites, site);
    return generator->sites.count - 1;
}

static void put_sweep(Text *text, const Generator *generator) {
    const Sweep *sweep = generator->sweep;
    text_puts(text, "curepl_n += (decltype(curepl_n))blockIdx.x * blockDim.x + threadIdx.x;\n"
                    "if (curepl_n >= curepl_count) return;\n");
    if (generator->checks != GENERATE_PLAIN) text_puts(text, "curepl_check.element = curepl_n;\n");
    for (int i = 0; i < sweep->shape.rank; i++) {
        if (!sweep->subscripts[i]) continue;
        text_printf(text, "%s = ", sweep->subscripts[i]);
        put_index(text, &sweep->shape, i);
        text_puts(text, ";\n");
    }
}

// Which helpers are needed is known only now.
static void put_heading(Generator *generator) {
    Text heading = {0};
    text_puts(&heading, embedded_find("kernels/generated.cuh")->text);
    if (generator->has_halves) text_puts(&heading, embedded_find("kernels/promoted.cuh")->text);
    if (generator->checks != GENERATE_PLAIN)
        text_puts(&heading, embedded_find("kernels/checked.cuh")->text);
    text_printf(&heading, "struct curepl_scope {\n%s", text_string(&generator->members));
    snippet_put_before(&generator->snippet, heading.chars);
    text_free(&heading);
}

bool generator_compile(Generator *generator, const char *body) {
    Evaluator *evaluator = generator->evaluator;
    if (generator->outdated) return refuse_outdated(generator);
    put_heading(generator);
    Text *text = &generator->snippet.text;
    text_puts(text, "__device__ void curepl_run() {\n");
    if (generator->sweep) put_sweep(text, generator);
    text_printf(text, "%s\n}\n};\n", body);
    text_puts(text, "extern \"C\" __global__ void curepl_kernel(curepl_scope curepl_it) { "
                    "curepl_it.curepl_run(); }\n");

    size_t count = generator->value_count;
    const char **typedefs = ARENA_ARRAY(evaluator->arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        typedefs[i] = arena_printf(evaluator->arena, "curepl_type%zu", i);
        text_printf(text, "typedef decltype(((curepl_scope *)0)->curepl_value%zu()) %s;\n", i,
                    typedefs[i]);
    }
    while (generator->arguments.length % generator->alignment) text_putc(&generator->arguments, 0);
    generator->types = ARENA_ARRAY(evaluator->arena, const Type *, count + 1);
    generator->kernel =
        compiler_generate(session_compiler(evaluator->session), &generator->snippet,
                          "curepl_kernel", typedefs, generator->types, evaluator->error);
    return generator->kernel != NULL;
}

void generator_sweep_shape(const Generator *generator, Dim3 *grid, Dim3 *block) {
    uint64_t count = MAX(shape_count(&generator->sweep->shape), 1);
    *block = (Dim3){MIN(count, SWEEP_BLOCK_THREADS), 1, 1};
    *grid = (Dim3){divide_up(count, block->x), 1, 1};
}

void generator_start_at(Generator *generator, uint64_t n) {
    generator_set(generator, NUMBER_OFFSET, &n, index_type(generator)->size);
}

// The scratch buffer holds the checker's records, and then the result.
enum { RESULT_AT = 256 };
_Static_assert(sizeof(CheckedRecords) <= RESULT_AT, "the records come before the result");

static bool prepare_scratch(Generator *generator, const void *result, size_t bytes,
                            Region *scratch) {
    Evaluator *evaluator = generator->evaluator;
    Runtime *runtime = session_runtime(evaluator->session);
    Buffer *buffer = buffer_reserve_scratch(runtime, RESULT_AT + bytes, evaluator->error);
    if (!buffer) return false;
    *scratch = region_of(buffer);
    DeviceAddress result_address = buffer->address + RESULT_AT;
    generator_set(generator, RESULT_OFFSET, &result_address, sizeof result_address);
    if (bytes && !region_write(scratch, RESULT_AT, bytes, result, NULL, evaluator->error))
        return false;
    if (!generator->sites.count) return true;

    CheckedRecords records;
    memset(&records, 0xff, sizeof records);
    generator_set(generator, generator->checker_offset, &buffer->address, sizeof buffer->address);
    return region_write(scratch, 0, sizeof records, &records, NULL, evaluator->error);
}

// What the checker noticed comes first, since it may be why the launch failed.
static bool report_checks(Generator *generator, const Region *scratch) {
    Evaluator evaluator = *generator->evaluator;
    if (!generator->sites.count || error_is_interrupt(evaluator.error)) return true;
    Error found = {0};
    evaluator.error = &found;
    CheckedRecords records;
    if (region_read(scratch, 0, sizeof records, &records, NULL, &found) &&
        checked_report(&evaluator, &records, generator->sites.items, generator->sweep,
                       generator->title))
        return true;
    return error_move(generator->evaluator->error, &found);
}

// A fetch that does not suit its texture is no fault, so only the simulator's checks can tell of
// it.
static bool fetches_texels(const Kernel *kernel) {
    return ptx_texture_use(kernel->module->ptx, kernel->function).fetches;
}

static LaunchRequest make_request(const Generator *generator, Dim3 grid, Dim3 block) {
    LaunchRequest request = {.title = generator->title,
                             .kernel = generator->kernel,
                             .grid = grid,
                             .block = block,
                             .params = generator->arguments.chars,
                             .mode = session_launch_mode(generator->evaluator->session),
                             .is_generated = true,
                             .moved = generator->moved,
                             .moved_to = generator->moved_to};
    request.mode.checking = fetches_texels(generator->kernel) ? CHECKING_USUAL : CHECKING_BOUNDS;
    if (generator->sweep) {
        request.elements = &generator->sweep->shape;
        request.subscripts = generator->sweep->subscripts;
    }
    return request;
}

static bool run(Generator *generator, const LaunchRequest *request, Change *change, void *result,
                size_t bytes) {
    Evaluator *evaluator = generator->evaluator;
    Region scratch;
    if (!prepare_scratch(generator, result, bytes, &scratch)) return false;
    Fault fault = {0};
    LaunchRequest noted = *request;
    noted.fault = &fault;
    bool ok = launch_run(change->runtime, &noted, change, evaluator->arena, evaluator->error);
    if (fault.kind == FAULT_TRAP && generator->has_thread_summary)
        error_note(evaluator->error, "So does a summary of slices that differ in length or are "
                                     "empty, and a sum that overflows.");
    if (!report_checks(generator, &scratch) || !ok) return false;
    return !bytes || region_read(&scratch, RESULT_AT, bytes, result, NULL, evaluator->error);
}

bool generator_launch(Generator *generator, Buffer *target, Change *change) {
    Dim3 grid, block;
    generator_sweep_shape(generator, &grid, &block);
    LaunchRequest request = make_request(generator, grid, block);
    request.targets = &target;
    request.target_count = 1;
    return run(generator, &request, change, NULL, 0);
}

bool generator_compute(Generator *generator, Buffer *result, Error *warnings) {
    Dim3 grid, block;
    generator_sweep_shape(generator, &grid, &block);
    LaunchRequest request = make_request(generator, grid, block);
    request.targets = &result;
    request.target_count = 1;
    request.mode.is_strict = false;
    request.warnings = warnings;
    // With no copy of it, the result is all that is not rolled back.
    Change change = {.runtime = session_runtime(generator->evaluator->session),
                     .policy = KEEP_NEVER};
    change_keep(&change, result, generator->evaluator->error);
    change.policy = KEEP_ALWAYS;
    bool ok = run(generator, &request, &change, NULL, 0);
    change_roll_back(&change, NULL);
    return ok;
}

bool generator_query(Generator *generator, Dim3 grid, Dim3 block, void *result, size_t bytes) {
    LaunchRequest request = make_request(generator, grid, block);
    request.mode.is_strict = true;
    Change change = {.runtime = session_runtime(generator->evaluator->session),
                     .policy = KEEP_ALWAYS};
    bool ok = run(generator, &request, &change, result, bytes);
    change_roll_back(&change, NULL);
    return ok;
}
