#include "gpu/findings.h"

#include <string.h>

enum { DRIVER_LAUNCH_TIMEOUT = 702 }; // a CUresult

// A Finding, taken apart.
typedef struct Story {
    Dim3 block, thread;
    uint64_t address, thread_count;
    const RewriteSite *site;
    const PtxVariable *variable;
    FaultKind kind;
    PtxSpace space;
} Story;

void findings_add_reset(Gpu *gpu, CommandBatch *batch) {
    if (!gpu->context.is_control_used) return;
    AddressRange range = gpu->link.hello.range;
    batch_set(batch, CONTROL_AT(range, status), 0, sizeof(Status));
    batch_set(batch, CONTROL_AT(range, sites), 0, CONTROL_SITES * sizeof(DeviceFinding));
    gpu->context.is_control_used = false;
}

static bool fetch_aside(const Run *run, void *to, DeviceAddress from, size_t size) {
    CommandBatch batch = {.deadline = run->deadline};
    batch_ask(&batch, (WorkerCommand){COMMAND_DOWNLOAD, .aside = true, .from = from}, to, size);
    bool ok = process_advance(&run->gpu->link.process, &batch) == OUTCOME_DONE;
    batch_free(&batch);
    return ok;
}

bool findings_peek(Run *run) {
    return fetch_aside(run, &run->status, CONTROL_AT(run->gpu->link.hello.range, status),
                       sizeof run->status);
}

// False if there is none, or its words are of different threads because they are still at work.
static bool read_story(const Run *run, const DeviceFinding *finding, Story *story) {
    uint64_t tag = finding->words[0] >> FINDING_STORY_BITS, parts[2] = {0};
    for (int i = 0; i < FINDING_WORDS; i++) {
        if (!tag || finding->words[i] >> FINDING_STORY_BITS != tag) return false;
        parts[i / 4] |= (uint64_t)(uint16_t)finding->words[i] << i % 4 * FINDING_STORY_BITS;
    }
    uint64_t key = tag ^ UINT64_MAX >> FINDING_STORY_BITS;
    uint32_t site = parts[1] % (1 << DETAIL_KIND_SHIFT),
             variable = parts[1] >> DETAIL_VARIABLE_SHIFT;
    if (site >= run->image->rewritten.sites.count) return false;
    *story = (Story){.block = dim3_index(run->launch->grid, key / 1024),
                     .thread = dim3_index(run->launch->block, key % 1024),
                     .address = parts[0],
                     .thread_count = MAX(finding->thread_count, 1),
                     .site = &run->image->rewritten.sites.items[site],
                     .kind = parts[1] >> DETAIL_KIND_SHIFT & 15,
                     .space = parts[1] >> DETAIL_SPACE_SHIFT & 15};
    const PtxModule *ptx = gpu_module_of(run->launch)->ptx;
    bool names_variable = variable && variable <= ptx->variable_count;
    story->variable = names_variable ? ptx->variables[variable - 1] : story->site->variable;
    return true;
}

MemorySpace findings_space(PtxSpace space) {
    static const MemorySpace spaces[] = {[PTX_SHARED] = SPACE_SHARED,
                                         [PTX_LOCAL] = SPACE_LOCAL,
                                         [PTX_CONST] = SPACE_CONSTANT,
                                         [PTX_PARAM] = SPACE_PARAM};
    return space < COUNT_OF(spaces) ? spaces[space] : SPACE_GLOBAL;
}

uint64_t findings_size(const Launch *launch, const PtxVariable *variable) {
    return variable->space == PTX_SHARED && !variable->size ? launch->shared_bytes : variable->size;
}

// The story tells the first access of a group, and the one that went wrong may be a later one.
static void blame_variable(const Run *run, const Story *story, const PtxVariable *variable,
                           Fault *fault) {
    const RewriteSite *site = story->site;
    uint64_t size = findings_size(run->launch, variable), offset;
    for (;; site = &run->image->rewritten.sites.items[site->next]) {
        offset = story->address + site->distance;
        bool inside = offset <= size && site->size <= size - offset;
        if (!inside) fault->kind = FAULT_OUT_OF_BOUNDS;
        if (!inside || fault->kind != FAULT_OUT_OF_BOUNDS || !site->next) break;
    }
    fault->instruction = site->instruction;
    fault->op = site->op;
    fault->space = findings_space(variable->space);
    fault->address = offset;
    fault->symbol = variable->name;
    fault->symbol_size = size;
}

static Fault fault_of(const Run *run, const Story *story) {
    const RewriteSite *site = story->site;
    Fault fault = {story->kind,    site->instruction,   story->block,
                   story->thread,  story->thread_count, .space = findings_space(story->space),
                   .op = site->op, .size = site->size,  .address = story->address};
    const PtxVariable *variable = story->variable;
    if (story->kind == FAULT_ASSERT)
        fault.message = variable && variable->initial
                            ? mem_strndup((const char *)variable->initial, variable->initial_size)
                            : mem_strdup("");
    else if (variable)
        blame_variable(run, story, variable, &fault);
    if (fault.kind == FAULT_OTHER && site->instruction->opcode == PTX_OP_CALL)
        fault.message = mem_strdup("a call through a pointer that leads to no function");
    else if (fault.kind == FAULT_OTHER)
        fault.message = mem_strdup("a write to constant memory");
    return fault;
}

static void fetch_sites(Run *run, bool was_stopped) {
    size_t count = MIN(run->image->rewritten.sites.count, CONTROL_SITES);
    DeviceFinding *findings = mem_alloc(count * sizeof *findings);
    bool ok = fetch_aside(run, findings, CONTROL_AT(run->gpu->link.hello.range, sites),
                          count * sizeof *findings);
    for (size_t i = 0; ok && i < count; i++) {
        Story story;
        if (!read_story(run, &findings[i], &story)) continue;
        if (story.kind == FAULT_UNWRITTEN_READ)
            VEC_PUSH(&run->result->unwritten, fault_of(run, &story));
        else if (was_stopped)
            VEC_PUSH(&run->result->places, (LaunchPlace){story.site->instruction, story.block,
                                                         story.thread, story.thread_count});
    }
    free(findings);
}

void findings_fetch(Run *run, bool was_stopped) {
    static const Status clean;
    const Status *status = &run->status;
    if (memcmp(status, &clean, offsetof(Status, stop)) != 0)
        run->gpu->context.is_control_used = true;
    run->result->output_overflowed |= status->prints > CONTROL_PRINTS;
    if (status->site_findings) fetch_sites(run, was_stopped);
    if (!status->fault.words[0]) return;
    Story story;
    run->result->status = LAUNCH_FAULTED;
    if (!read_story(run, &status->fault, &story)) {
        run->result->fault =
            (Fault){FAULT_OTHER, .message = mem_strdup("threads were still faulting")};
        return;
    }
    story.thread_count = MAX((uint16_t)status->fault_wave, 1);
    run->result->fault = fault_of(run, &story);
}

// The driver prints "... Assertion `condition` failed." for each thread.
void findings_from_driver(Run *run, const char *message) {
    static const char before[] = "Assertion `", after[] = "` failed";
    Text printed = {0};
    process_take_text(run->gpu->link.process.errors, 1 << 16, &printed);
    const char *start = strstr(text_string(&printed), before);
    const char *end = start ? strstr(start += strlen(before), after) : NULL;
    run->result->status = LAUNCH_FAULTED;
    run->result->fault = end ? (Fault){FAULT_ASSERT, .message = mem_strndup(start, end - start)}
                             : (Fault){FAULT_OTHER, .message = mem_strdup(message)};
    run->result->fault.driver_code = run->gpu->link.process.mailbox->driver_code;
    if (run->result->fault.driver_code == DRIVER_LAUNCH_TIMEOUT)
        run->result->fault.kind = FAULT_WATCHDOG;
    text_free(&printed);
}
